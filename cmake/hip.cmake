# The back end for AMD's cards. hipcc is called by hand, since before 3.28 CMake's own HIP language
# does not find Debian's packages.

set(PITCHVIEW_HIP_ARCHITECTURES gfx90a CACHE STRING "The AMD GPUs to build for, such as gfx90a;gfx942")

find_program(PITCHVIEW_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
find_path(PITCHVIEW_HIP_INCLUDE hip/hip_runtime_api.h HINTS ENV ROCM_PATH PATHS /opt/rocm
          PATH_SUFFIXES include)
find_library(PITCHVIEW_HIP_LIBRARY amdhip64 HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES lib)
if(NOT PITCHVIEW_HIPCC OR NOT PITCHVIEW_HIP_INCLUDE OR NOT PITCHVIEW_HIP_LIBRARY)
  message(FATAL_ERROR "PITCHVIEW_HIP is ON, but hipcc or HIP's runtime was not found; install "
                      "Debian's hipcc, libamdhip64-dev and rocm-device-libs, or set ROCM_PATH")
endif()

# The schedules are made for one size of warp. CDNA and GCN have 64 threads, and RDNA 32.
set(wide ${PITCHVIEW_HIP_ARCHITECTURES})
list(FILTER wide INCLUDE REGEX "^gfx9")
if(wide AND NOT wide STREQUAL PITCHVIEW_HIP_ARCHITECTURES)
  message(FATAL_ERROR "PITCHVIEW_HIP_ARCHITECTURES is '${PITCHVIEW_HIP_ARCHITECTURES}', but gfx9 "
                      "has warps of 64 threads and the others of 32; make a build for each kind")
endif()
set(PITCHVIEW_WARP_THREADS 32)
if(wide)
  set(PITCHVIEW_WARP_THREADS 64)
endif()
add_compile_definitions(PVI_WARP_THREADS=${PITCHVIEW_WARP_THREADS})
message(STATUS "pitchview: building HIP kernels for ${PITCHVIEW_HIP_ARCHITECTURES}")

# Compiles the kernel files that follow, and sets OUT to their objects.
function(pitchview_compile_hip out)
  list(TRANSFORM PITCHVIEW_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  separate_arguments(given UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
  # The last four keep each step's rounding as it is on a CPU.
  set(flags -x hip -std=c++17 -O3 -DNDEBUG -fPIC -fvisibility=hidden -fno-exceptions
            -fno-threadsafe-statics -fno-strict-aliasing ${targets} ${given}
            -DPVI_WARP_THREADS=${PITCHVIEW_WARP_THREADS} $<$<BOOL:${PITCHVIEW_WERROR}>:-Werror>
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -include hip/hip_runtime.h
            -fno-fast-math -ffp-contract=off -fno-gpu-flush-denormals-to-zero
            -fhip-fp32-correctly-rounded-divide-sqrt)
  set(objects "")
  foreach(source ${ARGN})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
    string(MAKE_C_IDENTIFIER ${name} object)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${object}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
      COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd
              ${PITCHVIEW_HIPCC} ${flags} -MD -MF ${object}.d -c ${source} -o ${object}
      COMMENT "Building HIP object ${name}" VERBATIM COMMAND_EXPAND_LISTS)
    list(APPEND objects ${object})
  endforeach()
  set(${out} ${objects} PARENT_SCOPE)
endfunction()
