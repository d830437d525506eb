pitchview_add_test(cpu SOURCES codes.c direct.c environment.c jobs.c large.c levels.c main.c
                               schedules.c threads.c workspace.c)
target_link_options(test_cpu PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign
                    LINKER:--wrap=aligned_alloc,--wrap=free)
if(PITCHVIEW_OPENMP)
  find_package(OpenMP QUIET COMPONENTS C)
  target_link_libraries(test_cpu_objects PUBLIC $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
endif()

# The variable is read once, so each value takes a process.
foreach(value scalar neon AVX2 avx512 unknown)
  pitchview_test_entry(cpu.isa.${value} cpu test_cpu "the_environment_caps*")
  set_tests_properties(cpu.isa.${value} PROPERTIES ENVIRONMENT PITCHVIEW_ISA=${value})
endforeach()
