all: app app_static

# [use]
libdir = $(shell pkg-config --variable=libdir pitchview)
shared = $(shell pkg-config --cflags --libs pitchview) -Wl,-rpath,$(libdir)
static = $(subst -lpitchview,-l:libpitchview.a,$(shell pkg-config --static --cflags --libs pitchview))

app: ../app.c
	$(CC) $< $(shared) -o $@

app_static: ../app.c
	$(CC) $< $(static) -o $@
# [use]
