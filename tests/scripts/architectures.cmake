# The architectures of a release, for the lists that three toolkits give.

cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/cuda_architectures.cmake)

function(expect known wanted)
  pitchview_nearest_architectures(chosen "${PITCHVIEW_RELEASE_ARCHITECTURES}" "${known}")
  if(NOT chosen STREQUAL wanted)
    message(FATAL_ERROR "Of ${known}, a release takes ${chosen} and not ${wanted}")
  endif()
endfunction()

expect("75;80;86;87;89;90" "75;80;86;87;89;90")
expect("75;80;86;87;89;90;100;101;120" "75;80;86;87;89;90;100;101;120")
expect("75;80;86;87;88;89;90;100;103;110;120;121" "75;80;86;87;89;90;100;110;120")
