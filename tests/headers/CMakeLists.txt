# One source, built as C and as C++, since the headers take another route in each.

enable_language(CXX)
file(CONFIGURE OUTPUT const_pointers.cpp
     CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/const_pointers.c\"\n")

add_executable(const_pointers_c const_pointers.c)
add_executable(const_pointers_cpp ${CMAKE_CURRENT_BINARY_DIR}/const_pointers.cpp)
foreach(language c cpp)
  target_link_libraries(const_pointers_${language} PRIVATE pitchview)
  pitchview_test_entry(headers.${language} cpu const_pointers_${language})
endforeach()
