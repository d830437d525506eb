# libFuzzer targets. Build them in a folder of their own, with Clang:
#
#   CC=clang CXX=clang++ cmake -B build-fuzz -DPITCHVIEW_FUZZ=ON -DPITCHVIEW_CUDA=OFF \
#       -DPITCHVIEW_SANITIZE=address,undefined
#   cmake --build build-fuzz --target fuzzers && ctest --test-dir build-fuzz -L fuzz
#
# CTest makes a short, seeded run. For a long one:
#
#   mkdir corpus && TMPDIR=/dev/shm build-fuzz/tests/bin/fuzz_command_line -max_total_time=600 \
#       -max_len=512 -close_fd_mask=3 corpus tests/fuzz/seeds/command_line

# Every configuration has this target, so that clang-tidy finds the flags for this folder.
add_library(fuzz_reader OBJECT EXCLUDE_FROM_ALL arena.c reader.c)
target_link_libraries(fuzz_reader PRIVATE pitchview_test_support)

option(PITCHVIEW_FUZZ "Build the libFuzzer targets; needs Clang and a sanitizer" OFF)
if(NOT PITCHVIEW_FUZZ)
  return()
endif()
if(NOT CMAKE_C_COMPILER_ID MATCHES Clang OR NOT PITCHVIEW_SANITIZE)
  message(FATAL_ERROR "PITCHVIEW_FUZZ needs CC=clang and -DPITCHVIEW_SANITIZE=address,undefined")
endif()

target_compile_options(pitchview_core PRIVATE -fsanitize=fuzzer-no-link)
# The vector kernels are long unrolled loops with few branches to discover. They keep only the checks
# of addresses, since with all the rest Clang takes minutes over each.
file(GLOB kernels ${PROJECT_SOURCE_DIR}/src/cpu/kernels/*.c)
set_property(SOURCE ${kernels} TARGET_DIRECTORY pitchview_core APPEND PROPERTY COMPILE_OPTIONS
             -fno-sanitize=fuzzer-no-link,undefined)
target_compile_options(fuzz_reader PRIVATE -fsanitize=fuzzer-no-link)
add_custom_target(fuzzers)

# pitchview_add_fuzzer(NAME RUNS LIBRARY...) builds tests/bin/fuzz_NAME from NAME.c.
function(pitchview_add_fuzzer name runs)
  pitchview_test_program(fuzz_${name} "${ARGN};pitchview_static" ${name}.c)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})

  # A folder would be written to, and the next run would differ; files are only read.
  file(GLOB seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}/*)
  if(seeds)
    list(JOIN seeds , seeds)
    set(seeds -seed_inputs=${seeds})
  endif()
  pitchview_test_entry(fuzz.${name} fuzz fuzz_${name} -seed=1 -runs=${runs} -len_control=0
                       -max_len=512 -timeout=20 ${seeds})
endfunction()

pitchview_add_fuzzer(type_name 200000)
pitchview_add_fuzzer(format_text 200000)
pitchview_add_fuzzer(call 60000 fuzz_reader)
pitchview_add_fuzzer(measure 40000 fuzz_reader)
pitchview_add_fuzzer(npy_header 200000)

# The same calls through the GPU's planners and kernels too. It builds slowly, so it is made only
# when named.
pitchview_test_program(fuzz_call_emulated "fuzz_reader;pitchview_emulated" EXCLUDE_FROM_ALL call.c)
target_compile_options(fuzz_call_emulated PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_call_emulated PRIVATE -fsanitize=fuzzer -fsanitize-link-c++-runtime)
target_compile_options(pitchview_emulated
                       PRIVATE $<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
target_link_options(pitchview_emulated INTERFACE -fsanitize=fuzzer-no-link)

target_compile_options(pitchview_cli_objects PRIVATE -fsanitize=fuzzer-no-link)
pitchview_add_fuzzer(command_line 10000 pitchview_cli_objects)
pitchview_add_fuzzer(model_header 100000 pitchview_cli_objects)
target_link_options(pitchview_cli PRIVATE -fsanitize=fuzzer-no-link)
