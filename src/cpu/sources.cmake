set(kernel_sources
  cpu/kernels/avx2.c
  cpu/kernels/avx512.c
  cpu/kernels/neon.c
  cpu/kernels/portable.c
)
set(cpu_sources
  cpu/cpu.c
  cpu/isa.c
  cpu/kernels/current.c
  cpu/reduce/outputs.c
  cpu/reduce/reducer.c
  cpu/reduce/rows.c
  cpu/reduce/scales.c
  cpu/reduce/stats.c
  cpu/reference.c
  cpu/run/bind.c
  cpu/run/convert.c
  cpu/run/direct.c
  cpu/run/gather.c
  cpu/indexed.c
  cpu/run/joiner.c
  cpu/run/last_stage.c
  cpu/run/param_loader.c
  cpu/run/pieces.c
  cpu/run/pipeline.c
  cpu/run/pipeline_bind.c
  cpu/run/pipeline_prefetch.c
  cpu/run/prefetch.c
  cpu/run/reader.c
  cpu/run/record_tile.c
  cpu/run/records.c
  cpu/run/source.c
  cpu/run/step_copy.c
  cpu/run/swizzle.c
  cpu/run/transposer.c
  cpu/run/workers.c
  cpu/run/workspace.c
  cpu/run/writer.c
  cpu/schedule/bit_shuffle.c
  cpu/schedule/chain.c
  cpu/schedule/chunks.c
  cpu/schedule/direct.c
  cpu/schedule/fuse.c
  cpu/schedule/layout.c
  cpu/schedule/padding.c
  cpu/schedule/params.c
  cpu/schedule/parts.c
  cpu/schedule/passes.c
  cpu/schedule/pattern.c
  cpu/schedule/pipeline.c
  cpu/schedule/prefetching.c
  cpu/schedule/reading.c
  cpu/schedule/record_tables.c
  cpu/schedule/reduction.c
  cpu/schedule/scales.c
  cpu/schedule/stats.c
  cpu/schedule/steps.c
  cpu/schedule/swizzle.c
  cpu/schedule/swizzle_lines.c
  cpu/schedule/tile_shape.c
  cpu/schedule/transposing.c
  cpu/schedule/turning.c
  cpu/schedule/writing.c
  cpu/pool.c
  cpu/threads.c
)
target_sources(pitchview_core PRIVATE ${cpu_sources} ${kernel_sources})

# The kernels count on full unrolling and on vectorized plain loops, and nobody reads the
# exception flags that they raise.
set_source_files_properties(${kernel_sources} PROPERTIES
                            COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-fno-trapping-math")

# On Zen 3 a short loop runs up to a fifth slower where it crosses a cache line, which would otherwise
# change with each edit.
set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS
             "$<$<C_COMPILER_ID:GNU>:-falign-loops=64>")

# A call must fit a small stack. Frames are larger without optimization, and under sanitizers.
if(NOT PITCHVIEW_SANITIZE)
  set_property(SOURCE ${cpu_sources} ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS
               "$<$<NOT:$<CONFIG:Debug>>:-Wframe-larger-than=10240>")
endif()

# Only these files use more than the base instruction set, and isa.c guards them.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PITCHVIEW_X86_64)
if(PITCHVIEW_X86_64)
  set(avx2 -mavx2 -mfma -mf16c -mbmi2 -mtune=haswell)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  set_property(SOURCE cpu/kernels/avx2.c APPEND PROPERTY COMPILE_OPTIONS ${avx2})
  set_property(SOURCE cpu/kernels/avx512.c APPEND PROPERTY COMPILE_OPTIONS ${avx512})
endif()

option(PITCHVIEW_AVX512 "Build the kernels for AVX-512" ON)
if(NOT PITCHVIEW_AVX512)
  set_property(SOURCE cpu/isa.c cpu/kernels/avx512.c cpu/kernels/current.c APPEND PROPERTY
               COMPILE_DEFINITIONS PVI_WITHOUT_AVX512)
endif()

# PITCHVIEW_OPENMP is the option's older name.
set(PITCHVIEW_OPENMP AUTO CACHE STRING "OFF has the effect of PITCHVIEW_THREADS=OFF")
option(PITCHVIEW_THREADS "Share large CPU jobs among threads" ON)
set(PITCHVIEW_HAVE_THREADS $<AND:$<BOOL:${PITCHVIEW_THREADS}>,$<BOOL:${PITCHVIEW_OPENMP}>>
    CACHE INTERNAL "")
set_property(SOURCE cpu/threads.c APPEND PROPERTY
             COMPILE_DEFINITIONS PVI_HAVE_THREADS=${PITCHVIEW_HAVE_THREADS})
