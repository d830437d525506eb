# The DLPack header, over the system's dlpack.h and over that of version 1 which Python's package has.

find_path(PITCHVIEW_DLPACK_INCLUDE dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h")

function(add_dlpack_tests name include_folder)
  if(NOT include_folder)
    pitchview_test_entry(${name} cpu sh -c "echo skipped: that dlpack.h is not here && exit 77")
    return()
  endif()
  pitchview_add_test(${name} SOURCES tensors.c)
  target_include_directories(test_${name}_objects SYSTEM PRIVATE ${include_folder})
endfunction()

add_dlpack_tests(dlpack "${PITCHVIEW_DLPACK_INCLUDE}")
add_dlpack_tests(dlpack1 "${PITCHVIEW_DLPACK1_INCLUDE}")
