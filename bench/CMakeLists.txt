# The benchmarks use the public API alone. docs/benchmarks.md says how to run them.

find_package(OpenMP COMPONENTS C QUIET)
find_package(Threads REQUIRED)

# The tables of jobs leave most members at their default of zero.
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-missing-field-initializers>)
# The programs find the library from wherever the build folder is copied to.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_library(bench_harness OBJECT
  baseline/loops.c
  harness/arena.c harness/batch.c harness/check.c harness/command.c harness/dense_copy.c
  harness/empty_launch.c harness/failure.c harness/index.c harness/job.c harness/machine.c
  harness/model.c harness/numbers.c harness/packets.c harness/pattern.c harness/pool.c
  harness/reader.c harness/report.c harness/runner.c harness/sectors.c harness/spec.c harness/spec_text.c
  harness/timing.c
  suites/arrays.c
  suites/batches/draw.c suites/batches/measure_lists.c suites/batches/measure_plans.c
  suites/batches/rows.c
  suites/formats/format_job.c suites/formats/formats.c
  suites/calls.c suites/copies.c suites/drawn_job.c suites/everyday.c suites/halves.c
  suites/layouts.c suites/neighbours.c suites/pairs.c suites/statistics.c suites/threads.c
  suites/transfers.c suites/workloads.c)
target_include_directories(bench_harness PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bench_harness PUBLIC m $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)

# The plain loops are a baseline, so they get the best code that the compiler has for this machine.
set(loop_options -O3)
if(NOT CMAKE_CROSSCOMPILING)
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-march=native PITCHVIEW_HAVE_MARCH_NATIVE)
  if(PITCHVIEW_HAVE_MARCH_NATIVE)
    list(APPEND loop_options -march=native)
  endif()
endif()
set_source_files_properties(baseline/loops.c PROPERTIES COMPILE_OPTIONS "${loop_options}")

add_executable(pitchview-bench main.c)
target_link_libraries(pitchview-bench PRIVATE bench_harness pitchview::pitchview)
if(PITCHVIEW_HAVE_CUDA)
  target_sources(pitchview-bench PRIVATE baseline/gpu_cuda.cu)
  target_link_libraries(pitchview-bench PRIVATE CUDA::cudart_static)
else()
  target_sources(pitchview-bench PRIVATE baseline/gpu_portable.c)
endif()

# cuBLAS is large, so only this program loads it.
if(TARGET CUDA::cublas AND PITCHVIEW_HAVE_CUDA)
  add_executable(pitchview-bench-nvidia nvidia.c baseline/gpu_cuda.cu baseline/nvidia.cu)
  target_link_libraries(pitchview-bench-nvidia PRIVATE bench_harness pitchview::pitchview
                        CUDA::cublas CUDA::cudart_static)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_package(Volk CONFIG QUIET)
endif()
if(TARGET Volk::volk)
  add_executable(pitchview-bench-volk volk.c baseline/gpu_portable.c)
  target_link_libraries(pitchview-bench-volk PRIVATE bench_harness pitchview::pitchview Volk::volk)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_library(PITCHVIEW_LIBYUV yuv)
  find_path(PITCHVIEW_LIBYUV_INCLUDE libyuv.h)
endif()
if(PITCHVIEW_LIBYUV AND PITCHVIEW_LIBYUV_INCLUDE)
  add_executable(pitchview-bench-libyuv libyuv.c baseline/gpu_portable.c)
  target_include_directories(pitchview-bench-libyuv SYSTEM PRIVATE ${PITCHVIEW_LIBYUV_INCLUDE})
  target_link_libraries(pitchview-bench-libyuv PRIVATE bench_harness pitchview::pitchview
                        ${PITCHVIEW_LIBYUV})
endif()

add_executable(pitchview-bench-ggml ggml.c baseline/gpu_portable.c)
target_link_libraries(pitchview-bench-ggml PRIVATE bench_harness pitchview::pitchview ${CMAKE_DL_LIBS})

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(ffmpeg QUIET IMPORTED_TARGET libavcodec libavutil)
endif()
if(TARGET PkgConfig::ffmpeg)
  add_executable(pitchview-bench-ffmpeg ffmpeg.c baseline/gpu_portable.c)
  target_link_libraries(pitchview-bench-ffmpeg PRIVATE bench_harness pitchview::pitchview
                        PkgConfig::ffmpeg)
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
  if(TARGET pitchview-bench-nvidia)
    pitchview_test_entry(bench_smoke.nvidia gpu pitchview-bench-nvidia ${smoke} --device cuda)
    set_tests_properties(bench_smoke.nvidia PROPERTIES
                         SKIP_REGULAR_EXPRESSION "error: PV_ERR_NO_DEVICE")
  endif()
  if(TARGET pitchview-bench-volk)
    pitchview_test_entry(bench_smoke.volk cpu pitchview-bench-volk ${smoke})
  endif()
  if(TARGET pitchview-bench-libyuv)
    pitchview_test_entry(bench_smoke.libyuv cpu pitchview-bench-libyuv ${smoke})
  endif()
  if(TARGET pitchview-bench-ffmpeg)
    pitchview_test_entry(bench_smoke.ffmpeg cpu pitchview-bench-ffmpeg ${smoke})
  endif()
  pitchview_test_entry(bench_smoke.ggml cpu pitchview-bench-ggml ${smoke})
  set_tests_properties(bench_smoke.ggml PROPERTIES SKIP_REGULAR_EXPRESSION "this needs ggml")
  if(TARGET pitchview_python AND NOT PITCHVIEW_SANITIZE)
    find_package(Python3 COMPONENTS Interpreter)
    set(python ${Python3_EXECUTABLE} -B)
    set(peers ${CMAKE_CURRENT_SOURCE_DIR}/peers)
    set(tiny --build ${PROJECT_BINARY_DIR} --size 0.001 --repeats 1)
    pitchview_test_entry(bench_smoke.peers python ${python} ${peers}/compare.py ${tiny}
                         --peers numpy,numpy.tuned)
    pitchview_test_entry(bench_smoke.peers.arrays python ${python} ${peers}/compare.py arrays
                         ${tiny} --peers numpy)
    pitchview_test_entry(bench_smoke.peers.formats python ${python} ${peers}/compare.py formats
                         ${tiny})
    pitchview_test_entry(bench_smoke.peers.calls python ${python} ${peers}/call_cost.py numpy
                         --repeats 1)
    set_tests_properties(bench_smoke.peers bench_smoke.peers.arrays bench_smoke.peers.formats
                         bench_smoke.peers.calls PROPERTIES
                         ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                         SKIP_REGULAR_EXPRESSION "No module named '(numpy|ml_dtypes|gguf|baseband)'")
  endif()
  if(TARGET pitchview_emulated)
    add_executable(pitchview-bench-emulated main.c baseline/gpu_portable.c)
    target_link_libraries(pitchview-bench-emulated PRIVATE bench_harness pitchview_emulated)
    pitchview_test_entry(bench_smoke.emulated emulated pitchview-bench-emulated ${smoke}
                         --device cuda)
  endif()
endif()
