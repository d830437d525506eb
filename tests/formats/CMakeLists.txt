pitchview_add_test(formats SOURCES camera.c main.c GPU EMULATED)
