/* A slice of an array as a PNG file, stretched from its lowest value to its highest. */
#ifndef CLI_COMMANDS_SHOW_PICTURE_H
#define CLI_COMMANDS_SHOW_PICTURE_H

#include "cli/stream/sink.h"

/* A zeroed picture owns nothing. */
typedef struct picture {
    int64_t rows;
    int64_t columns;
    int64_t channels;      /* 1 for grey, 3 for RGB */
    int64_t row_stride;    /* only every so many rows of a large slice are drawn */
    int64_t column_stride; /* likewise for columns */
    pv_buffer values;      /* `f64`, rows x columns x channels, for the caller to fill */
    double black;
    double white;
    sink to;
} picture;

outcome picture_begin(picture *image, const char *path, int64_t rows, int64_t columns,
                      int64_t channels, int64_t limit_bytes);

/* Sets `black` and `white` and writes the file, which appears once sink_publish_all() is called. */
outcome picture_finish(picture *image);

void picture_close(picture *image);

#endif
