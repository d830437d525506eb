pitchview_add_test(differential GPU EMULATED
                   SOURCES draw_call.c draw_data.c draw_layout.c main.c sweep.c trial.c)
