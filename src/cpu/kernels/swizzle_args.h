/* The arguments of the kernel that rearranges bytes, from memory to memory. */
#ifndef PVI_CPU_KERNELS_SWIZZLE_ARGS_H
#define PVI_CPU_KERNELS_SWIZZLE_ARGS_H

#include "cpu/kernels/args.h"

enum {
    PVI_SWIZZLE_LOADS = 4, /* The most loads that one segment of the result is merged from. */
    PVI_SHIFTED_LOADS = 2, /* The same, where words are shifted. */
    PVI_LINE_SEGMENTS = PVI_LINE_BYTES / PVI_SEGMENT_BYTES
};

/* Where the loads for a line lie. The more regular they are, the fewer addresses the loop holds. */
typedef enum pvi_load_shape {
    PVI_LOADS_DENSE, /* They follow each other from offset[0][0] on, segment by segment. */
    /* They follow each other a vector at a time, and each segment of them gives one piece of the
     * result. The pieces are merged in the order that a pack operation leaves. With several
     * loads there is no fill. */
    PVI_LOADS_PACKED,
    PVI_LOADS_PAIRED, /* Each two segments share theirs. */
    PVI_LOADS_APART
} pvi_load_shape;

/* How one cache line's worth of results is made. Each segment is the OR of its fill and of a
 * shuffle of each of its loads. */
typedef struct pvi_swizzle_line {
    uint8_t shuffle[PVI_SWIZZLE_LOADS][PVI_LINE_BYTES];
    uint8_t fill[PVI_LINE_BYTES];
    int64_t offset[PVI_SWIZZLE_LOADS][PVI_LINE_SEGMENTS];
    int loads;
    pvi_load_shape shape;
} pvi_swizzle_line;

/* Unless `mask` is 0, each 16-bit word that is loaded is first shifted and masked. */
typedef struct pvi_word_shift {
    int left;
    int right;
    uint16_t mask;
} pvi_word_shift;

/* One line of each period of some rows. The steps are from a period to the next. */
typedef struct pvi_swizzle_run {
    pvi_rows rows;
    int64_t periods;
    int64_t out_step;
    int64_t in_step;
    /* Unless these are 0, one more period starts this far into each row, and overlaps the last. */
    int64_t out_last;
    int64_t in_last;
    pvi_word_shift words;
    /* Unless the step is 0, each period prefetches. Both count from the row's own loads. */
    int64_t ahead_bytes;
    int64_t ahead_step;
    int64_t out_ahead_bytes; /* The same for the lines that plain stores will write. */
    bool streams; /* The stores are non-temporal, and aligned to lines. Then it also prefetches. */
} pvi_swizzle_run;

#endif
