# Each folder here with a CMakeLists.txt is a group of tests.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# The link options of a program that has runtime/failing_host.c.
set(PITCHVIEW_FAILING_HOST LINKER:--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=realloc
                           LINKER:--wrap=free,--wrap=mmap,--wrap=pve_new)

file(GLOB groups CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM groups REPLACE "/.*" "")
# The other groups use these two, so they come first.
foreach(shared emulator support)
  if(shared IN_LIST groups)
    list(REMOVE_ITEM groups ${shared})
    list(PREPEND groups ${shared})
  endif()
endforeach()
foreach(group ${groups})
  add_subdirectory(${group})
endforeach()
