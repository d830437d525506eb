# The command, run as a user would run it, with NumPy as the oracle.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  pitchview_test_entry(cli python sh -c "echo skipped: Python was not found && exit 77")
  return()
endif()

function(pitchview_cli_test name program)
  pitchview_test_entry(${name} python
                       ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT PITCHVIEW_COMMAND=$<TARGET_FILE:${program}>)
endfunction()

set(on_each_device test_values test_scales test_tiles test_formats
                   test_arrays.KnownResults test_arrays.Ranges)
pitchview_cli_test(cli pitchview_cli ${on_each_device} test_calls test_files test_headers
                   test_pipes test_show test_spellings test_arrays.Choosing)
pitchview_cli_test(cli.models pitchview_cli test_models)
pitchview_cli_test(cli.memory pitchview_cli test_memory)
pitchview_cli_test(cli.samples pitchview_cli test_samples)
pitchview_cli_test(cli.gpu pitchview_cli --gpu ${on_each_device})
pitchview_cli_test(cli.samples.gpu pitchview_cli --gpu test_samples)
set_property(TEST cli.gpu cli.samples.gpu APPEND PROPERTY LABELS gpu)

add_executable(pitchview_cli_emulated ${PROJECT_SOURCE_DIR}/src/cli/main.c
                                      failing.c ../runtime/failing_host.c)
target_link_options(pitchview_cli_emulated PRIVATE ${PITCHVIEW_FAILING_HOST})
target_link_libraries(pitchview_cli_emulated PRIVATE pitchview_cli_objects pitchview_emulated)
# A sanitized process starts slowly, and the entry `cli` has already run the command's side of these.
if(PITCHVIEW_SANITIZE)
  set(on_each_device test_values)
endif()
pitchview_cli_test(cli.emulated pitchview_cli_emulated --gpu ${on_each_device} test_faults)
set_property(TEST cli.emulated APPEND PROPERTY LABELS emulated)
set_property(TEST cli.emulated APPEND PROPERTY ENVIRONMENT PV_CASES=60)
