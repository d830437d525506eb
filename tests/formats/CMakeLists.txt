pitchview_add_test(formats SOURCES camera.c known.c main.c names.c refusals.c GPU EMULATED)

# After a change to the table, replace the page by this program's output.
pitchview_test_program(format_reference "pitchview_test_support;pitchview_static" reference.c)
pitchview_test_entry(formats.reference cpu sh -c "$* \"$0\" | diff \"$0\" -"
                     ${PROJECT_SOURCE_DIR}/docs/formats.md ${CMAKE_CROSSCOMPILING_EMULATOR}
                     $<TARGET_FILE:format_reference>)
