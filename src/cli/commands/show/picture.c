/* Sizes the picture for --png, maps its values to 8 bits, and writes it with libpng. */
#include "cli/commands/show/picture.h"

#include "cli/base/sizes.h"

#include <math.h>

#ifdef PITCHVIEW_HAS_PNG
#include <png.h>
#endif

enum {
    MAX_SIDE_PIXELS = 16384 /* Many viewers refuse more. */
};

#ifdef PITCHVIEW_HAS_PNG

static const bool has_png = true;

static outcome write_png(picture *image, const uint8_t *pixels) {
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->columns,
                     .height = (png_uint_32)image->rows,
                     .format = image->channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    png_alloc_size_t size_bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
    pv_buffer file;
    TRY(check_data(pv_alloc(&file, PV_U8, PV_HOST, 0, 1, (int64_t[]){(int64_t)size_bytes}, 0),
                   NULL));
    outcome result = png_image_write_to_memory(&png, file.memory, &size_bytes, 0, pixels, 0, NULL)
                         ? sink_write(&image->to, file.memory, 0, 8 * (int64_t)size_bytes)
                         : FAIL("cannot encode %s: %s", image->to.name, png.message);
    result = result == DONE ? sink_finish(&image->to, (int64_t)size_bytes) : result;
    (void)pv_free(&file);
    return result;
}

#else

static const bool has_png = false;

static outcome write_png(picture *image, const uint8_t *pixels) {
    (void)pixels;
    return FAIL("cannot encode %s without libpng", image->to.name);
}

#endif

outcome picture_begin(picture *image, const char *path, int64_t rows, int64_t columns,
                      int64_t channels, int64_t limit_bytes) {
    if (!has_png) {
        return FAIL("--png needs libpng, which this build lacks; install it (libpng-dev on Debian) "
                    "and build again");
    }
    image->channels = channels;
    image->row_stride = ceil_div(rows, MAX_SIDE_PIXELS);
    image->column_stride = ceil_div(columns, MAX_SIDE_PIXELS);
    for (;;) {
        image->rows = ceil_div(rows, image->row_stride);
        image->columns = ceil_div(columns, image->column_stride);
        if (image->rows * image->columns * channels * (int64_t)sizeof(double) <= limit_bytes) {
            break;
        }
        /* The two strides stay close, to keep the proportions. */
        const bool thins_rows =
            image->columns == 1 || (image->rows > 1 && image->row_stride <= image->column_stride);
        ++*(thins_rows ? &image->row_stride : &image->column_stride);
    }
    const int64_t extent[] = {image->rows, image->columns, channels};
    TRY(check_data(pv_alloc(&image->values, PV_F64, PV_HOST, 0, 3, extent, 0), NULL));
    return sink_open(&image->to, path);
}

outcome picture_finish(picture *image) {
    const double *values = image->values.memory;
    const int64_t count = pv_view_count(&image->values.view);
    image->black = INFINITY;
    image->white = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            image->black = fmin(image->black, values[i]);
            image->white = fmax(image->white, values[i]);
        }
    }
    /* The values are halved, so that the difference of two finite ones is finite. The pixels
     * overwrite values that have already been read. */
    const double half_span = image->white / 2 - image->black / 2;
    uint8_t *pixels = image->values.memory;
    for (int64_t i = 0; i < count; i++) {
        const double part = (values[i] / 2 - image->black / 2) / half_span;
        pixels[i] = part > 0 ? (uint8_t)lrint(255 * fmin(part, 1)) : 0;
    }
    return write_png(image, pixels);
}

void picture_close(picture *image) {
    (void)pv_free(&image->values);
    sink_close(&image->to);
}
