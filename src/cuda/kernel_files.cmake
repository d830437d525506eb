# The kernels, and the code that chooses among them. The tests build both for the host too.

file(GLOB PITCHVIEW_KERNEL_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/kernels/*.cu)
file(GLOB PITCHVIEW_LAUNCH_FILES CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/launch/*.c)
