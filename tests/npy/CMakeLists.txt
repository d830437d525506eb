pitchview_add_test(npy SOURCES files.c headers.c main.c replacing.c scratch.c GPU EMULATED)
