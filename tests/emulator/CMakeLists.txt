# The library over an emulated CUDA runtime (see emulator.h). It needs no CUDA toolkit: the real
# wrappers are compiled against the stand-in headers in include/.

add_library(pitchview_emulated STATIC $<TARGET_OBJECTS:pitchview_core>
  calls.c copies.c events.c kernels.c memory.c operands.c queues.c streams.c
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
target_link_options(pitchview_emulated INTERFACE LINKER:--wrap=pvi_gpu_run)

# The kernels are the library's own, compiled as plain C++. They build slowly when optimised.
enable_language(CXX)
include(${PROJECT_SOURCE_DIR}/src/cuda/kernel_files.cmake)
set_source_files_properties(${PITCHVIEW_KERNEL_FILES} PROPERTIES LANGUAGE CXX)
set_source_files_properties(${PITCHVIEW_KERNEL_FILES} PROPERTIES
                            COMPILE_OPTIONS "-O1;-g1;-fno-exceptions;-fno-strict-aliasing")
target_sources(pitchview_emulated PRIVATE ${PITCHVIEW_KERNEL_FILES} ${PITCHVIEW_RUNTIME_FILES})
