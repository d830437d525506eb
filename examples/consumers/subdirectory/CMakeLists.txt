cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)

set(PITCHVIEW_SOURCE ${PROJECT_SOURCE_DIR}/../../.. CACHE PATH "A checkout of pitchview")

# [use]
add_subdirectory(${PITCHVIEW_SOURCE} pitchview EXCLUDE_FROM_ALL)
add_executable(app ../app.c)
target_link_libraries(app PRIVATE pitchview::pitchview)
# [use]

add_executable(app_static ../app.c)
target_link_libraries(app_static PRIVATE pitchview::pitchview_static)
