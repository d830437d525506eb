# The examples use the public API alone. Each checks its own result, so each is a test too.

function(pitchview_add_example source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pitchview::pitchview m)
endfunction()

# pitchview_test_example(NAME LABEL COMMAND...)
function(pitchview_test_example name label)
  add_test(NAME example.${name} COMMAND ${ARGN})
  set_tests_properties(example.${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 300)
endfunction()

pitchview_add_example(demo.c)

foreach(name 01_padded_image 04_camera_frame 06_quantize_weights)
  pitchview_add_example(${name}.c)
  pitchview_test_example(${name} cpu ${name})
endforeach()

pitchview_add_example(02_radio_streams.c)
pitchview_test_example(02_radio_streams gpu 02_radio_streams)

# This one runs on a GPU if it finds one, and reads a sample file if PV_SAMPLES is set.
pitchview_add_example(07_vdif_threads.c)
pitchview_test_example(07_vdif_threads cpu 07_vdif_threads)
pitchview_test_example(07_vdif_threads.made_up cpu 07_vdif_threads)
set_property(TEST example.07_vdif_threads.made_up PROPERTY ENVIRONMENT PV_SAMPLES=)
set_property(TEST example.07_vdif_threads example.07_vdif_threads.made_up
             APPEND PROPERTY LABELS gpu)
if(TARGET pitchview_emulated)
  add_executable(07_vdif_threads_emulated 07_vdif_threads.c)
  target_link_libraries(07_vdif_threads_emulated PRIVATE pitchview_emulated m)
  pitchview_test_example(07_vdif_threads.emulated emulated 07_vdif_threads_emulated)
endif()

# These run on a GPU if they find one, too.
foreach(name 08_requantize_spectrum 09_letterbox_batch 10_paged_kv_cache)
  pitchview_add_example(${name}.c)
  pitchview_test_example(${name} cpu ${name})
  set_property(TEST example.${name} APPEND PROPERTY LABELS gpu)
  if(TARGET pitchview_emulated)
    add_executable(${name}_emulated ${name}.c)
    target_link_libraries(${name}_emulated PRIVATE pitchview_emulated m)
    pitchview_test_example(${name}.emulated emulated ${name}_emulated)
  endif()
endforeach()

if(PITCHVIEW_HAVE_CUDA)
  pitchview_add_example(03_own_kernel.cu)
  pitchview_test_example(03_own_kernel gpu 03_own_kernel)
else()
  pitchview_test_example(03_own_kernel gpu sh -c "echo skipped: built without CUDA && exit 77")
endif()

if(NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  pitchview_add_example(05_mpi_rows.c)
  target_link_libraries(05_mpi_rows PRIVATE MPI::MPI_C)
  pitchview_test_example(05_mpi_rows mpi ${CMAKE_CURRENT_SOURCE_DIR}/test_mpi_rows.sh
                         ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:05_mpi_rows>)
else()
  pitchview_test_example(05_mpi_rows mpi sh -c "echo skipped: MPI was not found && exit 77")
endif()
