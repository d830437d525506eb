/* The operations on 128-bit segments, for instruction sets whose vectors are just one. Where a
 * vector has several, each segment of a result comes from the same segment of the operands, as in
 * x86's shuffles. */
#ifndef PVI_CPU_SIMD_ONE_SEGMENT_H
#define PVI_CPU_SIMD_ONE_SEGMENT_H

#include "cpu/simd/types.h"

/* Loads each segment of a vector from an address of its own, `pitch` bytes after the one before. */
static inline vu8 load_segments(const uint8_t *from, int64_t pitch) {
    (void)pitch; /* There is no second segment. */
    return load(from);
}

static inline vu8 broadcast_segment(const uint8_t *from) {
    return load(from);
}

/* Stores the segments `pitch` bytes apart, in order, so that they may overlap. */
static inline void store_segments(uint8_t *to, int64_t pitch, vu8 value) {
    (void)pitch;
    store(to, value);
}

static inline segment extract_segment(vu8 value, int place) {
    (void)place;
    return value;
}

static inline vu8 join_segments(const segment *parts) {
    return parts[0];
}

#if defined(__clang__) || __GNUC__ >= 12
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (segment){__VA_ARGS__})
#endif

/* Interleaves the units in the low halves of two segments. */
SPECIALIZED vu8 zip_low(vu8 a, vu8 b, int unit_bytes) {
    switch (unit_bytes) {
    case 1:
        return PICK(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2:
        return PICK(a, b, 0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
    case 4:
        return PICK(a, b, 0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23);
    default:
        return PICK(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23);
    }
}

SPECIALIZED vu8 zip_high(vu8 a, vu8 b, int unit_bytes) {
    switch (unit_bytes) {
    case 1:
        return PICK(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    case 2:
        return PICK(a, b, 8, 9, 24, 25, 10, 11, 26, 27, 12, 13, 28, 29, 14, 15, 30, 31);
    case 4:
        return PICK(a, b, 8, 9, 10, 11, 24, 25, 26, 27, 12, 13, 14, 15, 28, 29, 30, 31);
    default:
        return PICK(a, b, 8, 9, 10, 11, 12, 13, 14, 15, 24, 25, 26, 27, 28, 29, 30, 31);
    }
}

/* Exchanges each two neighbouring units, which have from 8 bytes up to half a vector. */
SPECIALIZED vu8 swap_long_units(vu8 value, int unit_bytes) {
    (void)unit_bytes; /* Half a vector has 8. */
    return (vu8)(vu64){((vu64)value)[1], ((vu64)value)[0]};
}

#endif
