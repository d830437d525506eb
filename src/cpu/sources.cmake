set(kernel_sources
  cpu/kernels/avx2.c
  cpu/kernels/avx512.c
  cpu/kernels/neon.c
  cpu/kernels/portable.c
)
target_sources(pitchview_core PRIVATE
  ${kernel_sources}
  cpu/cells.c
  cpu/chain.c
  cpu/cpu.c
  cpu/direct.c
  cpu/feed.c
  cpu/fuse.c
  cpu/tile_shape.c
  cpu/isa.c
  cpu/kernels/current.c
  cpu/layout.c
  cpu/pattern.c
  cpu/pipeline.c
  cpu/prefetch.c
  cpu/reader.c
  cpu/reference.c
  cpu/rule_chain.c
  cpu/run.c
  cpu/scale_writer.c
  cpu/scales.c
  cpu/source.c
  cpu/threads.c
  cpu/work.c
  cpu/writer.c
)

# The kernels count on full unrolling and on vectorized plain loops, and nobody reads the
# exception flags that they raise.
set_source_files_properties(${kernel_sources} PROPERTIES
                            COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math")

# Only these files use more than the base instruction set, and isa.c guards them.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PITCHVIEW_X86_64)
if(PITCHVIEW_X86_64)
  set(avx2 -mavx2 -mfma -mf16c -mbmi2 -mtune=haswell)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  set_property(SOURCE cpu/kernels/avx2.c APPEND PROPERTY COMPILE_OPTIONS ${avx2})
  set_property(SOURCE cpu/kernels/avx512.c APPEND PROPERTY COMPILE_OPTIONS ${avx512})
endif()

set(PITCHVIEW_OPENMP AUTO CACHE STRING "Use threads through OpenMP: AUTO, ON or OFF")
set_property(CACHE PITCHVIEW_OPENMP PROPERTY STRINGS AUTO ON OFF)
if(PITCHVIEW_OPENMP STREQUAL "AUTO")
  find_package(OpenMP COMPONENTS C)
elseif(PITCHVIEW_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS C)
endif()
if(PITCHVIEW_OPENMP AND OpenMP_C_FOUND)
  target_link_libraries(pitchview_core PRIVATE OpenMP::OpenMP_C)
  list(APPEND PITCHVIEW_LIBRARIES OpenMP::OpenMP_C)
endif()
