cmake_minimum_required(VERSION 3.22)

file(STRINGS include/pitchview/version.h version_lines REGEX "^#define PV_VERSION_[A-Z]+ [0-9]+")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(pitchview VERSION ${version} LANGUAGES C
        DESCRIPTION "Exact, fast conversion of strided arrays of any element width")

set(PITCHVIEW_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set_property(CACHE PITCHVIEW_CUDA PROPERTY STRINGS AUTO ON OFF)
option(PITCHVIEW_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PITCHVIEW_BENCH "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PITCHVIEW_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(PITCHVIEW_WERROR "Treat warnings as errors" OFF)
set(PITCHVIEW_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(cmake/flags.cmake)
include(cmake/cuda.cmake)

add_subdirectory(src)

if(PITCHVIEW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PITCHVIEW_BENCH)
  add_subdirectory(bench)
endif()
if(PITCHVIEW_EXAMPLES)
  add_subdirectory(examples)
endif()
