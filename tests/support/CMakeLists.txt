# What every test program shares, and the function that adds one.

add_library(pitchview_test_support STATIC
            asserts.c backend.c buffers.c call.c codes.c oracle.c oracle_formats.c oracle_scales.c
            oracle_steps.c oracle_values.c random.c)
target_include_directories(pitchview_test_support PUBLIC
                           ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(pitchview_test_support PUBLIC PkgConfig::cmocka m)
# See backend.c.
target_link_options(pitchview_test_support INTERFACE
                    LINKER:--wrap=pvi_cpu_run,--undefined=pvt_use_backend)

# The programs share one folder with a copy of cmocka, so that it runs on another machine as it is.
set(program_folder ${PROJECT_BINARY_DIR}/tests/bin)
file(MAKE_DIRECTORY ${program_folder})
if(cmocka_LINK_LIBRARIES MATCHES "^[^;]*\\.so$")
  file(REAL_PATH ${cmocka_LINK_LIBRARIES} cmocka_file)
  configure_file(${cmocka_file} ${program_folder}/libcmocka.so.0 COPYONLY)
endif()

# pitchview_test_program(NAME LIBRARY SOURCE...) builds tests/bin/NAME, with no CTest entry.
function(pitchview_test_program name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE pitchview_test_support ${library} Threads::Threads)
  set_target_properties(${name} PROPERTIES BUILD_RPATH "$ORIGIN"
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

function(pitchview_test_entry name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${label} TIMEOUT 900)
endfunction()

# Runs pytest, with the arguments that follow, on the Python package as this build has it.
function(pitchview_add_pytest name)
  pitchview_test_entry(${name} python ${Python3_EXECUTABLE} -B -m pytest -q ${ARGN})
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PV_SKIP_STATUS=77")
  if(name MATCHES "\\.gpu$")
    set_property(TEST ${name} APPEND PROPERTY LABELS gpu)
  endif()
endfunction()

# pitchview_add_test(NAME SOURCES file... [GPU] [EMULATED] [LIBRARIES library...])
#
# Builds tests/bin/test_NAME, which sees the library's internals, and adds the CTest entry NAME.
#   GPU       The program takes --cpu or --gpu (see backend.h). NAME passes the first, and the entry
#             NAME.gpu the second, which is reported as skipped where there is no GPU.
#   EMULATED  Also builds test_NAME_emulated over the emulated GPU, as the entry NAME.emulated.
function(pitchview_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;EMULATED" "" "SOURCES;LIBRARIES")
  add_library(test_${name}_objects OBJECT ${arg_SOURCES})
  target_link_libraries(test_${name}_objects PUBLIC pitchview_test_support ${arg_LIBRARIES})

  pitchview_test_program(test_${name} "test_${name}_objects;pitchview_static")
  if(arg_GPU)
    pitchview_test_entry(${name} cpu test_${name} --cpu)
    pitchview_test_entry(${name}.gpu gpu test_${name} --gpu)
  else()
    pitchview_test_entry(${name} cpu test_${name})
  endif()
  if(arg_EMULATED AND TARGET pitchview_emulated)
    pitchview_test_program(test_${name}_emulated "test_${name}_objects;pitchview_emulated")
    pitchview_test_entry(${name}.emulated emulated test_${name}_emulated --gpu)
  endif()
endfunction()
