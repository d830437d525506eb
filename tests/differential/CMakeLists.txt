pitchview_add_test(differential GPU EMULATED
                   SOURCES directed.c draw_call.c draw_data.c draw_dense_rows.c draw_layout.c
                           draw_narrow.c draw_scales.c instance.c main.c sweep.c ways.c)

# With so little staging, a small array crosses the bus in many chunks.
if(TARGET test_differential_emulated)
  pitchview_test_entry(differential.chunked emulated test_differential_emulated --gpu random_calls)
  set_tests_properties(differential.chunked PROPERTIES
                       ENVIRONMENT "PITCHVIEW_STAGING_BYTES=16K;PV_SEED=2;PV_CASES=2000")
endif()
