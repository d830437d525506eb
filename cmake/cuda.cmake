# Decides whether the CUDA back end is built, and sets PITCHVIEW_HAVE_CUDA.

include(${CMAKE_CURRENT_LIST_DIR}/cuda_architectures.cmake)

# Sets CMAKE_CUDA_COMPILER if there is an nvcc that works. NVIDIA's packages leave it off PATH.
function(pitchview_find_nvcc)
  if(CMAKE_CUDA_COMPILER)
    return()
  endif()
  # Forget an earlier failure: the toolkit may have been installed since.
  unset(CMAKE_CUDA_COMPILER CACHE)
  if(NOT DEFINED ENV{CUDACXX})
    find_program(nvcc nvcc NO_CACHE HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
                 PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
    if(NOT nvcc)
      return()
    endif()
    set(ENV{CUDACXX} ${nvcc})
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    message(WARNING "$ENV{CUDACXX} cannot compile a test program; it may need an older g++")
  endif()
endfunction()

string(TOUPPER "${PITCHVIEW_CUDA}" cuda_choice)
if(NOT cuda_choice MATCHES "^(AUTO|ON|OFF)$")
  message(FATAL_ERROR "PITCHVIEW_CUDA is '${PITCHVIEW_CUDA}'; it must be AUTO, ON or OFF")
endif()

set(PITCHVIEW_HAVE_CUDA OFF)
set(PITCHVIEW_WARP_THREADS 32)
if(PITCHVIEW_HIP)
  if(cuda_choice STREQUAL "ON")
    message(FATAL_ERROR "PITCHVIEW_CUDA and PITCHVIEW_HIP are both ON; a build has one vendor")
  endif()
  return()
endif()
if(cuda_choice STREQUAL "OFF")
  message(STATUS "pitchview: building for the CPU only, as PITCHVIEW_CUDA is OFF")
  return()
endif()

pitchview_find_nvcc()
if(NOT CMAKE_CUDA_COMPILER)
  if(cuda_choice STREQUAL "ON")
    message(FATAL_ERROR "PITCHVIEW_CUDA is ON, but no working nvcc was found; install the CUDA "
                        "toolkit, or name it with -DCMAKE_CUDA_COMPILER=/path/to/nvcc")
  endif()
  message(STATUS "pitchview: building for the CPU only, as no working nvcc was found")
  return()
endif()

set(PITCHVIEW_HAVE_CUDA ON)
pitchview_choose_architectures()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
  message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_CUDA_COMPILER_VERSION}; install 12.0 "
                      "or later, or pass -DPITCHVIEW_CUDA=OFF")
endif()
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(device "$<COMPILE_LANGUAGE:CUDA>")
# These undo a parent project's --use_fast_math.
add_compile_options("$<${device}:--fmad=false;--ftz=false;--prec-div=true;--prec-sqrt=true>")
if(PITCHVIEW_PORTABLE_INTRINSICS)
  add_compile_definitions(PVI_PORTABLE_INTRINSICS)
endif()
# The host side of a kernel must not need the C++ runtime: users link with a C compiler.
add_compile_options("$<${device}:-Xcompiler=-fno-exceptions>"
                    "$<${device}:-Xcompiler=-fno-threadsafe-statics,-fstack-clash-protection>")
# The kernels choose their steps with large switches, which should each be one jump.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
  add_compile_options("$<${device}:--jump-table-density=50>")
endif()
# This makes the library far smaller. The driver unpacks the kernels as it loads them.
add_compile_options("$<${device}:-Xfatbin=-compress-all>")
if(PITCHVIEW_WERROR)
  add_compile_options("$<${device}:--Werror=all-warnings>")
endif()
