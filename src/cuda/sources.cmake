if(NOT PITCHVIEW_HAVE_CUDA)
  target_sources(pitchview_gpu PRIVATE cuda/runtime/absent.c)
  return()
endif()

target_sources(pitchview_gpu PRIVATE
  cuda/runtime/device.c
  cuda/runtime/memory.c
  cuda/runtime/stream.c
)
target_include_directories(pitchview_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# The static runtime loads the driver on first use, so the library loads where there is none.
list(APPEND PITCHVIEW_LIBRARIES CUDA::cudart_static ${CMAKE_DL_LIBS})

include(${CMAKE_CURRENT_LIST_DIR}/kernel_files.cmake)
target_sources(pitchview_gpu PRIVATE ${PITCHVIEW_KERNEL_FILES} ${PITCHVIEW_LAUNCH_FILES})
