# The library over an emulated CUDA runtime (see emulator.h). It needs no CUDA toolkit: the real
# wrappers are compiled against the stand-in headers in include/.

add_library(pitchview_emulated STATIC $<TARGET_OBJECTS:pitchview_core>
  calls.c contexts.c copies.c events.c kernels.c memory.c modules.c operands.c queues.c streams.c
)
target_include_directories(pitchview_emulated PUBLIC ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(pitchview_emulated PRIVATE include)

get_directory_property(libraries DIRECTORY ${PROJECT_SOURCE_DIR}/src DEFINITION PITCHVIEW_LIBRARIES)
list(FILTER libraries EXCLUDE REGEX "cudart|amdhip")
target_link_libraries(pitchview_emulated PRIVATE ${libraries} ${CMAKE_DL_LIBS})
# See operands.c.
target_link_options(pitchview_emulated INTERFACE LINKER:--wrap=pvi_gpu_run)

# The kernels are the library's own, compiled as plain C++. They build slowly when optimised.
enable_language(CXX)
include(${PROJECT_SOURCE_DIR}/src/cuda/kernel_files.cmake)
set_source_files_properties(${PITCHVIEW_KERNEL_FILES} PROPERTIES LANGUAGE CXX)
set_source_files_properties(${PITCHVIEW_KERNEL_FILES} PROPERTIES
                            COMPILE_OPTIONS "-O1;-g1;-fno-exceptions;-fno-strict-aliasing")
target_sources(pitchview_emulated PRIVATE ${PITCHVIEW_KERNEL_FILES} ${PITCHVIEW_RUNTIME_FILES})

# The stand-in for NVRTC. Its host mode compiles as this build does, sanitizers included.
add_library(nvrtc_stand_in MODULE nvrtc.c)
target_include_directories(nvrtc_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(nvrtc_stand_in PRIVATE ${CMAKE_DL_LIBS})
string(JOIN " " host_compiler "'${CMAKE_CXX_COMPILER}'" ${CMAKE_CXX_FLAGS} -std=c++17 -shared -fPIC
       -ffp-contract=off -fno-exceptions -fno-strict-aliasing -Wl,-Bsymbolic
       -DPVI_WARP_THREADS=${PITCHVIEW_WARP_THREADS} "'-I${PROJECT_SOURCE_DIR}/include'" "'-I${PROJECT_SOURCE_DIR}/src'")
target_compile_definitions(nvrtc_stand_in PRIVATE PVE_HOST_COMPILER="${host_compiler}")
