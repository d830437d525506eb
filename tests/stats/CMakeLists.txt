pitchview_add_test(stats GPU EMULATED SOURCES cases.c draw.c main.c oracle.c random.c refusals.c)
