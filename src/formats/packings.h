/* The table of named camera packings. Each stores a group of pixels in a few bytes. */
#ifndef PVI_FORMATS_PACKINGS_H
#define PVI_FORMATS_PACKINGS_H

#include <pitchview/status.h>

enum {
    PVI_PACKING_HIGH_BITS = 8
};

/* A group holds a byte with the high bits of each pixel, and the low bits in what is left. */
typedef struct pvi_packing {
    const char *name;
    int group_pixels;
    int group_bytes;
    int high_step_bits;
    int low_bits;
    int low_start_bits;
    int low_step_bits;
} pvi_packing;

/* Finds a packing by its name, in any letter case. */
pv_status pvi_find_packing(const pvi_packing **layout, const char *packing);

/* Gives the bytes of the whole groups that hold a row of `width` pixels. */
pv_status pvi_packing_row_bytes(const pvi_packing *layout, int64_t width, int64_t *row_bytes);

#endif
