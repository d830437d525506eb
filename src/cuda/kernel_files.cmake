# The kernels, and the C files that call CUDA or name a kernel. The tests build both for the host too.

file(GLOB_RECURSE PITCHVIEW_KERNEL_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu)
file(GLOB PITCHVIEW_RUNTIME_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/runtime/*.c
     ${CMAKE_CURRENT_LIST_DIR}/entries.c)
list(FILTER PITCHVIEW_RUNTIME_FILES EXCLUDE REGEX "/driver_hip\\.c$")
foreach(name cache compiler constants nvrtc)
  list(APPEND PITCHVIEW_RUNTIME_FILES ${CMAKE_CURRENT_LIST_DIR}/jit/${name}.c)
endforeach()

# The headers that NVRTC reads are part of the library.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.c)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h
     ${PROJECT_SOURCE_DIR}/src/*.h
     ${PROJECT_SOURCE_DIR}/src/*.cuh)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_LIST_DIR}/jit/embed.cmake
  DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/jit/embed.cmake ${CMAKE_CURRENT_LIST_DIR}/jit/source.c
  COMMENT "Embedding the kernels' headers" VERBATIM)
list(APPEND PITCHVIEW_RUNTIME_FILES ${embedded})
