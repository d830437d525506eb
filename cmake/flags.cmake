# Compiler settings for every target of this project. They stay out of a parent project.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

set(host "$<COMPILE_LANGUAGE:C,CXX>")
# Each arithmetic step rounds once, so the compiler must neither fuse nor reorder them.
add_compile_options("$<${host}:-ffp-contract=off;-fno-fast-math;-fno-math-errno>"
                    "$<${host}:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wvla;-Wformat=2>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
# With any of -ffast-math, -funsafe-math-optimizations and -Ofast, which a parent project may set, the
# linker adds code that makes the whole process flush subnormals to zero. These three undo them.
add_link_options(-fno-fast-math -fno-unsafe-math-optimizations -O2)
# A large frame touches each of its pages, so that it cannot jump over a thread's guard page.
add_compile_options("$<${host}:-fstack-clash-protection>")
# A parent project that names no build type still gets a fast library.
add_compile_options("$<$<CONFIG:>:-O3;-DNDEBUG>")
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:_DEFAULT_SOURCE>")
if(PITCHVIEW_WERROR)
  add_compile_options("$<${host}:-Werror>")
endif()
if(PITCHVIEW_SANITIZE)
  add_compile_options("$<${host}:-fsanitize=${PITCHVIEW_SANITIZE};-fno-sanitize-recover=all>"
                      "$<${host}:-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${PITCHVIEW_SANITIZE})
endif()
