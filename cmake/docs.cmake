# The target `docs` builds the site into docs/html, and fails on any warning.

find_package(Doxygen QUIET)
find_package(Python3 QUIET COMPONENTS Interpreter)
find_file(PITCHVIEW_LUNR lunr.min.js PATHS /usr/share/javascript/lunr NO_CMAKE_FIND_ROOT_PATH)
if(NOT DOXYGEN_FOUND OR NOT Python3_FOUND OR NOT PITCHVIEW_LUNR)
  add_custom_target(docs
    COMMAND ${CMAKE_COMMAND} -E echo "The site needs doxygen, python3 and libjs-lunr; install them, then run cmake again"
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
  return()
endif()

set(site ${PROJECT_SOURCE_DIR}/docs/site)

# The site lists pages and topics in this order, and any others after them.
set(pages getting-started views numbers arrays statistics memory cpu plans compiled-kernels
          formats recipes command python building interop porting benchmarks gpu-performance
          cpu-performance architecture contributing)
set(headers wrap convert options scales stats formats view dtype buffer device camera npy dlpack
            status version)
list(TRANSFORM pages REPLACE ".+" "docs/\\0.md")
list(TRANSFORM headers REPLACE ".+" "include/pitchview/\\0.h")
file(GLOB present CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} docs/*.md include/pitchview/*.h)
set(inputs README.md ${pages} ${headers} ${present})
list(REMOVE_DUPLICATES inputs)

file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/examples examples/[0-9]*.c*)
list(TRANSFORM examples REPLACE ".+" "/** @example \\0 */\n")
list(JOIN examples "" examples)
file(WRITE ${PROJECT_BINARY_DIR}/docs/examples.dox "${examples}")

set(DOXYGEN_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/docs)
set(DOXYGEN_USE_MDFILE_AS_MAINPAGE README.md)
set(DOXYGEN_FILTER_PATTERNS "*.md=${Python3_EXECUTABLE} ${site}/filter_markdown.py"
                            "*.h=${Python3_EXECUTABLE} ${site}/filter_header.py")
set(DOXYGEN_TOC_INCLUDE_HEADINGS 0)
set(DOXYGEN_EXAMPLE_PATH examples)
set(DOXYGEN_IMAGE_PATH docs/img)
set(DOXYGEN_EXTENSION_MAPPING cu=C++)
set(DOXYGEN_STRIP_FROM_PATH include .)
set(DOXYGEN_STRIP_FROM_INC_PATH include)

set(DOXYGEN_OPTIMIZE_OUTPUT_FOR_C YES)
set(DOXYGEN_TYPEDEF_HIDES_STRUCT YES)
set(DOXYGEN_JAVADOC_AUTOBRIEF YES)
set(DOXYGEN_EXTRACT_STATIC YES)
set(DOXYGEN_INLINE_GROUPED_CLASSES YES)
set(DOXYGEN_SORT_MEMBER_DOCS NO)
set(DOXYGEN_MAX_INITIALIZER_LINES 0)
set(DOXYGEN_ENUM_VALUES_PER_LINE 0)
set(DOXYGEN_MACRO_EXPANSION YES)
set(DOXYGEN_EXPAND_ONLY_PREDEF YES)
set(DOXYGEN_PREDEFINED PV_API= "PV_INLINE=static inline" DLPACK_MAJOR_VERSION=1)

set(DOXYGEN_QUIET YES)
set(DOXYGEN_WARN_IF_UNDOCUMENTED YES)
set(DOXYGEN_WARN_AS_ERROR FAIL_ON_WARNINGS)

set(DOXYGEN_HAVE_DOT NO)
set(DOXYGEN_GENERATE_TREEVIEW YES)
set(DOXYGEN_TREEVIEW_WIDTH 320)
set(DOXYGEN_LAYOUT_FILE ${site}/layout.xml)
set(DOXYGEN_ALWAYS_DETAILED_SEC YES)
set(DOXYGEN_SEARCHENGINE NO)
set(DOXYGEN_HTML_EXTRA_FILES ${PITCHVIEW_LUNR} ${site}/search.js ${site}/sidebar.js)
find_file(PITCHVIEW_DOXYGEN_THEME doxygen-awesome.css PATHS /usr/share/doxygen-awesome-css)
if(PITCHVIEW_DOXYGEN_THEME)
  list(APPEND DOXYGEN_HTML_EXTRA_STYLESHEET ${PITCHVIEW_DOXYGEN_THEME})
endif()
list(APPEND DOXYGEN_HTML_EXTRA_STYLESHEET ${site}/style.css)

doxygen_add_docs(docs ${inputs} ${site}/topics.dox ${PROJECT_BINARY_DIR}/docs/examples.dox
                 COMMENT "Writing the site to ${DOXYGEN_OUTPUT_DIRECTORY}/html/index.html")
add_custom_command(TARGET docs POST_BUILD VERBATIM
                   COMMAND Python3::Interpreter ${site}/index_site.py ${DOXYGEN_OUTPUT_DIRECTORY}/html)
