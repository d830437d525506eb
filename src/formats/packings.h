/* The named camera packings, such as MIPI's RAW10. Each stores a group of pixels in a few bytes. */
#ifndef PVI_FORMATS_PACKINGS_H
#define PVI_FORMATS_PACKINGS_H

#include <pitchview/status.h>

enum {
    PVI_PACKING_HIGH_BITS = 8
};

/* The layout of a group. Each pixel has a byte with its high bits, and its low bits are packed into
 * the group's other bytes. Starts count from the group's first bit, and steps go from one pixel to
 * the next. */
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
pv_status pvi_find_packing(const pvi_packing **packing, const char *name);

/* Gives the bytes of the whole groups that hold a row of `width` pixels. */
pv_status pvi_packing_row_bytes(const pvi_packing *packing, int64_t width, int64_t *row_bytes);

#endif
