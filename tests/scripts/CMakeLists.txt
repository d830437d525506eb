# The build's own scripts.

pitchview_test_entry(architectures cpu ${CMAKE_COMMAND} -P
                     ${CMAKE_CURRENT_SOURCE_DIR}/architectures.cmake)
