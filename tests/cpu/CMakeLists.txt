pitchview_add_test(cpu SOURCES codes.c direct.c environment.c jobs.c large.c layouts.c levels.c
                               main.c overlap.c schedules.c swizzles.c threads.c workspace.c)
target_link_options(test_cpu PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign
                    LINKER:--wrap=aligned_alloc,--wrap=free,--wrap=pthread_create)
target_compile_definitions(test_cpu_objects PRIVATE PVI_HAVE_THREADS=${PITCHVIEW_HAVE_THREADS}
                           $<$<BOOL:${CMAKE_CROSSCOMPILING}>:PVT_CROSS_COMPILED>)

# The library uses no OpenMP, but must suit programs that do.
find_package(OpenMP QUIET COMPONENTS C)
target_link_libraries(test_cpu_objects PUBLIC $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)

function(pitchview_loading_test name)
  add_executable(test_${name} loading.c)
  add_dependencies(test_${name} pitchview)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(test_${name} PRIVATE PkgConfig::cmocka ${CMAKE_DL_LIBS} ${ARGN})
  pitchview_test_entry(${name} cpu test_${name} $<TARGET_FILE:pitchview>)
endfunction()

# Neither a sanitizer nor QEMU can start a thread in the child of a process that has several.
if(NOT PITCHVIEW_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  pitchview_loading_test(loading)
  if(OpenMP_C_FOUND)
    pitchview_loading_test(loading_openmp OpenMP::OpenMP_C)
  endif()
endif()

# The variable is read once, so each value takes a process.
foreach(value scalar neon AVX2 avx512 unknown)
  pitchview_test_entry(cpu.isa.${value} cpu test_cpu "the_environment_caps*")
  set_tests_properties(cpu.isa.${value} PROPERTIES ENVIRONMENT PITCHVIEW_ISA=${value})
endforeach()
