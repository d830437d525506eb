/* Lanes are the form in which kernels hand components to each other. A component's lane is the
 * fewest of 1, 2, 4 or 8 bytes that hold its code, little-endian. Lanes that were read from memory
 * are zero above the code; lanes that are to be written may hold anything there. */
#ifndef PVI_CPU_KERNELS_LANES_H
#define PVI_CPU_KERNELS_LANES_H

#include "codec/format.h"
#include "cpu/simd/sizes.h"

enum {
    /* Kernels have no remainder loops. Unless one says that it is exact, it may round its count up
     * to a multiple of this many lanes, for reading and for writing. */
    PVI_UNROLL = 64
};

static inline int64_t pvi_padded_count(int64_t count) {
    return (count + PVI_UNROLL - 1) & -PVI_UNROLL;
}

/* Returns log2 of the bytes in the lane of a code of so many bits. */
static inline int pvi_lane_log2(int bits) {
    return 29 - __builtin_clz((unsigned)(bits - 1) | 7);
}

/* Repeats the low `lane_bits` bits of a value across a 64-bit word. */
static inline uint64_t pvi_repeat_lane(uint64_t value, int lane_bits) {
    for (value &= pvi_mask(lane_bits); lane_bits < 64; lane_bits *= 2) {
        value |= value << lane_bits;
    }
    return value;
}

/* Whether the `unpack` kernel takes dense codes of a format. */
static inline bool pvi_has_unpack_kernel(pvi_format format) {
    return format.bits <= 4 && format.bits != 3;
}

/* Whether dense codes of a format lie in memory just as lanes do. */
static inline bool pvi_is_lane_format(pvi_format format) {
    return format.bits == 8 ||
           (!format.big_endian && (format.bits & (format.bits - 1)) == 0 && format.bits > 8);
}

#endif
