# The kernels, and the code that chooses among them. The tests build both for the host too.

file(GLOB_RECURSE PITCHVIEW_KERNEL_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cu)
file(GLOB_RECURSE PITCHVIEW_LAUNCH_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/convert/*.c
     ${CMAKE_CURRENT_LIST_DIR}/device/*.c ${CMAKE_CURRENT_LIST_DIR}/reduce/*.c)
