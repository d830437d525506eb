pitchview_add_test(unit SOURCES main.c types.c)
