# The random calls are drawn, and checked, by the differential test's code.
pitchview_add_test(stack GPU EMULATED
                   SOURCES main.c scenarios.c small_stack.c ../differential/draw_call.c
                           ../differential/draw_data.c ../differential/draw_layout.c
                           ../differential/instance.c)
if(PITCHVIEW_SANITIZE)
  target_compile_definitions(test_stack_objects PRIVATE PVT_SANITIZED)
endif()
