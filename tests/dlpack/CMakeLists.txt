# The DLPack header, over the system's dlpack.h and over another of version 1, if one is named.

find_path(PITCHVIEW_DLPACK_INCLUDE dlpack/dlpack.h DOC "The folder that holds dlpack/dlpack.h")
set(PITCHVIEW_DLPACK1_INCLUDE "" CACHE PATH "A folder that holds dlpack/dlpack.h of version 1")
find_package(Python3 COMPONENTS Interpreter)

function(add_dlpack_tests name include_folder)
  if(NOT include_folder)
    pitchview_test_entry(${name} cpu sh -c "echo skipped: that dlpack.h is not here && exit 77")
    return()
  endif()
  pitchview_add_test(${name} SOURCES tensors.c)
  add_library(${name}_bridge MODULE bridge.c)
  target_link_libraries(${name}_bridge PRIVATE pitchview)
  foreach(target test_${name}_objects ${name}_bridge)
    target_include_directories(${target} SYSTEM PRIVATE ${include_folder})
  endforeach()

  if(NOT Python3_FOUND)
    pitchview_test_entry(${name}.numpy python sh -c "echo skipped: no Python && exit 77")
    return()
  endif()
  foreach(peer numpy torch cupy)
    pitchview_test_entry(${name}.${peer} python ${Python3_EXECUTABLE}
                         ${CMAKE_CURRENT_SOURCE_DIR}/exchange.py ${peer}
                         $<TARGET_FILE:${name}_bridge>)
    set_property(TEST ${name}.${peer} PROPERTY ENVIRONMENT
                 PITCHVIEW_LIBRARY=$<TARGET_FILE:pitchview>)
  endforeach()
  set_property(TEST ${name}.torch ${name}.cupy APPEND PROPERTY LABELS gpu)
endfunction()

add_dlpack_tests(dlpack "${PITCHVIEW_DLPACK_INCLUDE}")
add_dlpack_tests(dlpack1 "${PITCHVIEW_DLPACK1_INCLUDE}")
