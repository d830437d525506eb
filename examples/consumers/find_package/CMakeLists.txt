cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES C)

# [use]
find_package(pitchview 0.1 REQUIRED)
add_executable(app ../app.c)
target_link_libraries(app PRIVATE pitchview::pitchview)
# [use]

# [static]
find_package(pitchview 0.1 REQUIRED COMPONENTS static)
add_executable(app_static ../app.c)
target_link_libraries(app_static PRIVATE pitchview::pitchview_static)
# [static]
