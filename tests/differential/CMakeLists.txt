pitchview_add_test(differential GPU EMULATED
                   SOURCES directed.c draw_array_rows.c draw_arrays.c draw_call.c draw_data.c
                           draw_dense_rows.c draw_formats.c draw_index_data.c draw_layout.c
                           draw_narrow.c draw_permuted.c draw_scales.c instance.c main.c sweep.c ways.c)

# A sanitizer is three times slower, so it draws half as many cases, and others than the plain build.
if(PITCHVIEW_SANITIZE)
  foreach(name differential differential.emulated)
    if(TEST ${name})
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT PV_SEED=4 PV_CASES=2400)
    endif()
  endforeach()
endif()

# With so little staging, a small array crosses the bus in many chunks.
if(TARGET test_differential_emulated)
  pitchview_test_entry(differential.chunked emulated test_differential_emulated --gpu random_calls)
  pitchview_test_entry(differential.chunked.formats emulated test_differential_emulated --gpu formats)
  pitchview_test_entry(differential.chunked.arrays emulated test_differential_emulated --gpu "arrays_*")
  set_tests_properties(differential.chunked differential.chunked.formats differential.chunked.arrays
                       PROPERTIES
                       ENVIRONMENT "PITCHVIEW_STAGING_BYTES=16K;PV_SEED=2;PV_CASES=2000")
endif()

# Kernels that are compiled for the job, through the stand-in for NVRTC: see emulator/nvrtc.c. A
# plain call's kernel stays in the cache, so no entry has more cases than that holds.
function(add_compiled_entry name pattern cases)
  pitchview_test_entry(differential.compiled.${name} emulated test_differential_emulated --gpu ${pattern})
  set_tests_properties(differential.compiled.${name} PROPERTIES ENVIRONMENT
    "PV_COMPILE=1;PV_SEED=3;PV_CASES=${cases};PITCHVIEW_NVRTC=$<TARGET_FILE:nvrtc_stand_in>;${ARGN}")
endfunction()

if(TARGET test_differential_emulated)
  add_compiled_entry(calls random_calls 400)
  add_compiled_entry(kinds "*_*es" 400)
  add_compiled_entry(rows dense_rows 600 PV_WAY=plain)
  add_compiled_entry(formats formats 400)
  add_compiled_entry(arrays "arrays_*" 600)
  add_compiled_entry(host.arrays "arrays_*" 12 PV_WAY=plain PVE_NVRTC=host)
  add_compiled_entry(host.formats formats 24 PV_WAY=plain PVE_NVRTC=host)
  add_compiled_entry(host.calls random_calls 12 PV_WAY=plain PVE_NVRTC=host)
  add_compiled_entry(host.kinds "*_*es" 20 PV_WAY=plain PVE_NVRTC=host)
  if(PITCHVIEW_HAVE_CUDA)
    find_package(CUDAToolkit REQUIRED)
  endif()
  if(TARGET CUDA::nvrtc)
    add_compiled_entry(nvrtc.calls random_calls 40 PV_WAY=plain PVE_NVRTC=$<TARGET_FILE:CUDA::nvrtc>)
    add_compiled_entry(nvrtc.formats formats 60 PV_WAY=plain PVE_NVRTC=$<TARGET_FILE:CUDA::nvrtc>)
    add_compiled_entry(nvrtc.arrays "arrays_*" 40 PV_WAY=plain PVE_NVRTC=$<TARGET_FILE:CUDA::nvrtc>)
    add_compiled_entry(nvrtc.kinds "*_*es" 80 PV_WAY=plain PVE_NVRTC=$<TARGET_FILE:CUDA::nvrtc>)
  endif()
endif()
