/* The sizes of vectors, cache lines and pages that hold for every instruction set. */
#ifndef PVI_CPU_SIMD_SIZES_H
#define PVI_CPU_SIMD_SIZES_H

enum {
    /* A segment is 128 bits of a vector, which x86 manuals call a 128-bit lane. Byte shuffles,
     * packs and interleaves work within each segment. */
    PVI_SEGMENT_BYTES = 16,
    PVI_MAX_F32_LANES = 16, /* The width of the widest vector. */
    PVI_LINE_BYTES = 64,    /* A cache line. */
    PVI_PAGE_BYTES = 4096   /* The smallest page on any system. */
};

#endif
