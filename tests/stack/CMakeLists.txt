# The random calls are drawn, and checked, by the differential test's code.
pitchview_add_test(stack GPU EMULATED
                   SOURCES main.c scenarios.c small_stack.c ../differential/draw_arrays.c
                           ../differential/draw_call.c ../differential/draw_data.c
                           ../differential/draw_formats.c ../differential/draw_index_data.c
                           ../differential/draw_layout.c ../differential/draw_scales.c
                           ../differential/instance.c)
if(PITCHVIEW_SANITIZE)
  target_compile_definitions(test_stack_objects PRIVATE PVT_SANITIZED)
endif()
if(TARGET test_stack_emulated)
  pitchview_test_entry(stack.compiled emulated test_stack_emulated --gpu "random_calls*")
  set_tests_properties(stack.compiled PROPERTIES
                       ENVIRONMENT "PITCHVIEW_NVRTC=$<TARGET_FILE:nvrtc_stand_in>")
endif()
