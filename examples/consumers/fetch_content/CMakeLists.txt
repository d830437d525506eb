cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)

set(PITCHVIEW_URL ${PROJECT_SOURCE_DIR}/../../.. CACHE STRING "The git URL of pitchview")
set(PITCHVIEW_TAG main CACHE STRING "A tag, branch or commit")

# [use]
include(FetchContent)
FetchContent_Declare(pitchview GIT_REPOSITORY ${PITCHVIEW_URL} GIT_TAG ${PITCHVIEW_TAG})
FetchContent_MakeAvailable(pitchview)
add_executable(app ../app.c)
target_link_libraries(app PRIVATE pitchview::pitchview)
# [use]

add_executable(app_static ../app.c)
target_link_libraries(app_static PRIVATE pitchview::pitchview_static)
