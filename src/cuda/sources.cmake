# Scheduling is plain C that calls no CUDA, so every build has it and can explain a call on a GPU.
file(GLOB_RECURSE scheduling_files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/convert/*.c
     ${CMAKE_CURRENT_LIST_DIR}/device/*.c ${CMAKE_CURRENT_LIST_DIR}/reduce/*.c)
target_sources(pitchview_core PRIVATE
  ${scheduling_files}
  cuda/addresses.c
  cuda/batch.c
  cuda/gpu.c
  cuda/gpu_schedule.c
  cuda/indexed.c
  cuda/jit/source.c
  cuda/kept_job.c
  cuda/launch_list.c
  cuda/pairs.c
  cuda/recent_calls.c
  cuda/scheduling.c
  cuda/shape_key.c
)

if(NOT PITCHVIEW_HAVE_CUDA)
  target_sources(pitchview_gpu PRIVATE cuda/absent.c)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/kernel_files.cmake)
target_sources(pitchview_gpu PRIVATE ${PITCHVIEW_KERNEL_FILES} ${PITCHVIEW_RUNTIME_FILES})
target_include_directories(pitchview_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# The static runtime loads the driver on first use, so the library loads where there is none.
list(APPEND PITCHVIEW_LIBRARIES CUDA::cudart_static ${CMAKE_DL_LIBS})
