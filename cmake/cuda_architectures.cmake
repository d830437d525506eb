# Chooses the GPU architectures. Each one compiles every kernel again, so the default is few.

# A Jetson runs no other chip's code: Orin is 87, and Thor is 110, or before CUDA 13, 101.
set(PITCHVIEW_RELEASE_ARCHITECTURES 75 80 86 87 89 90 100 101 110 120)
set(PITCHVIEW_TUNED_ARCHITECTURE 90)

# The architectures that nvcc knows and that we support, in rising order.
function(pitchview_known_architectures out)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" known "${text}")
  list(FILTER known EXCLUDE REGEX "^([1-6][0-9]|7[0-4])$")
  if(NOT known)
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} lists no architecture from sm_75 on; install a "
                        "newer CUDA toolkit, or pass -DPITCHVIEW_CUDA=OFF")
  endif()
  list(SORT known COMPARE NATURAL)
  set(${out} ${known} PARENT_SCOPE)
endfunction()

# The architectures of this machine's GPUs. CMake's "native" fails where there is none.
function(pitchview_present_architectures out)
  set(present "")
  if(NOT CMAKE_CROSSCOMPILING)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    RESULT_VARIABLE failed OUTPUT_VARIABLE text ERROR_QUIET TIMEOUT 30)
    if(NOT failed)
      string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${text}")
      list(TRANSFORM present REPLACE "\\." "")
    endif()
  endif()
  set(${out} "${present}" PARENT_SCOPE)
endfunction()

# For each wanted architecture, the newest known one whose code runs on it, if there is one.
function(pitchview_nearest_architectures out wanted known)
  set(chosen "")
  foreach(target IN LISTS wanted)
    set(nearest "")
    foreach(candidate IN LISTS known)
      if(candidate LESS_EQUAL target)
        set(nearest ${candidate})
      endif()
    endforeach()
    list(APPEND chosen ${nearest})
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  list(SORT chosen COMPARE NATURAL)
  set(${out} "${chosen}" PARENT_SCOPE)
endfunction()

# Sets CMAKE_CUDA_ARCHITECTURES, unless the user has.
function(pitchview_choose_architectures)
  if(NOT PITCHVIEW_CUDA_RELEASE AND (CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS}))
    message(STATUS "pitchview: building CUDA kernels for the architectures given")
    return()
  endif()
  pitchview_known_architectures(known)
  if(PITCHVIEW_CUDA_RELEASE)
    set(wanted ${PITCHVIEW_RELEASE_ARCHITECTURES})
    set(reason "a release")
  else()
    pitchview_present_architectures(wanted)
    set(reason "this machine's GPUs")
  endif()
  pitchview_nearest_architectures(chosen "${wanted}" "${known}")
  if(NOT chosen)
    pitchview_nearest_architectures(chosen ${PITCHVIEW_TUNED_ARCHITECTURE} "${known}")
    set(reason "no GPU of sm_75 or later is here; set CMAKE_CUDA_ARCHITECTURES for another")
  endif()
  list(JOIN chosen ", sm_" names)
  message(STATUS "pitchview: building CUDA kernels for sm_${names}, with PTX for later ones "
                 "(${reason})")
  # A bare number is machine code and PTX, which only the newest needs.
  list(POP_BACK chosen newest)
  list(TRANSFORM chosen APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} ${newest} PARENT_SCOPE)
endfunction()
