# The library over an emulated CUDA runtime (see emulator.h). It needs no CUDA toolkit: the real
# wrappers are compiled against the stand-in headers in include/.

set(wrappers ${PROJECT_SOURCE_DIR}/src/cuda/runtime)
add_library(pitchview_emulated STATIC $<TARGET_OBJECTS:pitchview_core>
  ${wrappers}_device.c ${wrappers}_memory.c ${wrappers}_stream.c
  calls.c copies.c events.c memory.c operands.c queues.c streams.c
)
target_include_directories(pitchview_emulated PUBLIC ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(pitchview_emulated PRIVATE include)

get_directory_property(libraries DIRECTORY ${PROJECT_SOURCE_DIR}/src DEFINITION PITCHVIEW_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "cudart")
if(libraries MATCHES "OpenMP::")
  find_package(OpenMP QUIET COMPONENTS C)
endif()
target_link_libraries(pitchview_emulated PRIVATE ${libraries})
# See operands.c.
target_link_options(pitchview_emulated INTERFACE LINKER:--wrap=pvi_gpu_run,--wrap=pvi_gpu_scales)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cmake)
  include(kernels.cmake)
else()
  target_sources(pitchview_emulated PRIVATE reference_kernels.c)
endif()
