pitchview_add_test(unit SOURCES main.c overlap.c types.c)
