<doxygenlayout version="1.0">
  <!-- The site's tabs, and a topic's page with its rules and its functions first. -->
  <navindex>
    <tab type="mainpage" visible="yes" title="Overview"/>
    <tab type="pages" visible="yes" title="Manual" intro="Start with the first two pages."/>
    <tab type="modules" visible="yes" title="API by task"
         intro="Each topic begins with what its functions share: ownership, errors and waiting."/>
    <tab type="examples" visible="yes" title="Examples" intro="Each of these runs as a test."/>
    <tab type="files" visible="yes" title="Headers">
      <tab type="filelist" visible="yes" title="Headers" intro="The public headers."/>
      <tab type="globals" visible="yes" title="Index of names" intro=""/>
    </tab>
  </navindex>
  <group>
    <detaileddescription title="Overview"/>
    <memberdecl>
      <functions title=""/>
      <classes visible="yes" title=""/>
      <typedefs title=""/>
      <enums title=""/>
      <defines title=""/>
    </memberdecl>
    <memberdef>
      <functions title=""/>
      <inlineclasses title=""/>
      <typedefs title=""/>
      <enums title=""/>
      <defines title=""/>
    </memberdef>
  </group>
</doxygenlayout>
