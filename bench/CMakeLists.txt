# The benchmarks use the public API alone. docs/benchmarks.md says how to run them.

find_package(OpenMP COMPONENTS C QUIET)
find_package(Threads REQUIRED)

# The tables of jobs leave most members at their default of zero.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-missing-field-initializers>)
# The programs find the library from wherever the build folder is copied to.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_library(bench_harness OBJECT
  harness/arena.c harness/check.c harness/command.c harness/dense_copy.c harness/failure.c
  harness/job.c harness/machine.c harness/model.c harness/numbers.c harness/pattern.c
  harness/reader.c harness/report.c harness/runner.c harness/sectors.c harness/spec.c
  harness/spec_text.c harness/timing.c
  suites/calls.c suites/copies.c suites/layouts.c suites/neighbours.c suites/pairs.c
  suites/transfers.c suites/workloads.c)
target_include_directories(bench_harness PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bench_harness PUBLIC m $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)

add_executable(pitchview-bench main.c)
target_link_libraries(pitchview-bench PRIVATE bench_harness pitchview::pitchview)
if(PITCHVIEW_HAVE_CUDA)
  target_sources(pitchview-bench PRIVATE baseline/gpu_cuda.cu)
  target_link_libraries(pitchview-bench PRIVATE CUDA::cudart_static)
else()
  target_sources(pitchview-bench PRIVATE baseline/gpu_portable.c)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_package(Volk CONFIG QUIET)
endif()
if(TARGET Volk::volk)
  add_executable(pitchview-bench-volk volk.c baseline/gpu_portable.c)
  target_link_libraries(pitchview-bench-volk PRIVATE bench_harness pitchview::pitchview Volk::volk)
endif()

if(PITCHVIEW_TESTS)
  pitchview_test_program(test_bench_harness "bench_harness;pitchview_static"
                         test_harness.c baseline/gpu_portable.c)
  pitchview_test_entry(bench_harness cpu test_bench_harness)

  # These check every output at a tiny size. No time can make them fail.
  set(smoke all --size 0.0001 --repeats 1)
  pitchview_test_entry(bench_smoke cpu pitchview-bench ${smoke})
  pitchview_test_entry(bench_smoke.gpu gpu pitchview-bench ${smoke} --device cuda)
  set_tests_properties(bench_smoke.gpu PROPERTIES SKIP_REGULAR_EXPRESSION "error: PV_ERR_NO_DEVICE")
  if(TARGET pitchview-bench-volk)
    pitchview_test_entry(bench_smoke.volk cpu pitchview-bench-volk ${smoke})
  endif()
  find_package(Python3 3.10 COMPONENTS Interpreter QUIET)
  if(Python3_FOUND)
    pitchview_test_entry(bench_smoke.peers python ${Python3_EXECUTABLE}
                         ${CMAKE_CURRENT_SOURCE_DIR}/peers/compare.py --build ${PROJECT_BINARY_DIR}
                         --peers numpy,numpy.tuned --size 0.001 --repeats 1)
    set_tests_properties(bench_smoke.peers PROPERTIES
                         SKIP_REGULAR_EXPRESSION "No module named '(numpy|ml_dtypes)'")
  endif()
  if(TARGET pitchview_emulated)
    add_executable(pitchview-bench-emulated main.c baseline/gpu_portable.c)
    target_link_libraries(pitchview-bench-emulated PRIVATE bench_harness pitchview_emulated)
    pitchview_test_entry(bench_smoke.emulated emulated pitchview-bench-emulated ${smoke}
                         --device cuda)
  endif()
endif()
