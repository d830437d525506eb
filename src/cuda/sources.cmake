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

if(NOT PITCHVIEW_HAVE_CUDA AND NOT PITCHVIEW_HIP)
  target_sources(pitchview_gpu PRIVATE cuda/absent.c)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/kernel_files.cmake)
if(PITCHVIEW_HIP)
  list(TRANSFORM PITCHVIEW_RUNTIME_FILES REPLACE "/driver\\.c$" "/driver_hip.c")
  target_sources(pitchview_gpu PRIVATE ${PITCHVIEW_RUNTIME_FILES})
  target_compile_definitions(pitchview_gpu PRIVATE PVI_HIP __HIP_PLATFORM_AMD__)
  target_include_directories(pitchview_gpu SYSTEM PRIVATE ${PITCHVIEW_HIP_INCLUDE})
  pitchview_compile_hip(PITCHVIEW_KERNEL_OBJECTS ${PITCHVIEW_KERNEL_FILES})
  add_custom_target(pitchview_hip_kernels DEPENDS ${PITCHVIEW_KERNEL_OBJECTS})
  add_dependencies(pitchview_gpu pitchview_hip_kernels)
  list(APPEND PITCHVIEW_LIBRARIES ${PITCHVIEW_HIP_LIBRARY} ${CMAKE_DL_LIBS})
  return()
endif()
target_sources(pitchview_gpu PRIVATE ${PITCHVIEW_KERNEL_FILES} ${PITCHVIEW_RUNTIME_FILES})
target_include_directories(pitchview_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# The static runtime loads the driver on first use, so the library loads where there is none.
list(APPEND PITCHVIEW_LIBRARIES CUDA::cudart_static ${CMAKE_DL_LIBS})
