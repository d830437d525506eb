# Each folder here with a CMakeLists.txt is a group of tests.

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_subdirectory(support)
file(GLOB groups CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM groups REPLACE "/.*" "")
list(REMOVE_ITEM groups support)
foreach(group ${groups})
  add_subdirectory(${group})
endforeach()
