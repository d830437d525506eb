# The kernels, and the C files that call CUDA or name a kernel. The tests build both for the host too.

file(GLOB_RECURSE PITCHVIEW_KERNEL_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu)
file(GLOB PITCHVIEW_RUNTIME_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/runtime/*.c
     ${CMAKE_CURRENT_LIST_DIR}/entries.c)
