# These take minutes and 9 GB, so they are a target and not a test: `--target exhaustive`.

pitchview_test_program(test_exhaustive pitchview_static main.c huge.c patterns.c)
add_custom_target(exhaustive COMMAND test_exhaustive USES_TERMINAL)
if(TARGET pitchview_emulated)
  pitchview_test_program(test_exhaustive_emulated pitchview_emulated main.c huge.c patterns.c)
  set_target_properties(test_exhaustive_emulated PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# A thin slice keeps the program itself working.
pitchview_test_entry(exhaustive.slice cpu test_exhaustive --cpu every_f32_pattern)
set_tests_properties(exhaustive.slice PROPERTIES ENVIRONMENT "PV_STRIDE=4099;PV_THREADS=1")
