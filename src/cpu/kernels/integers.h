/* The stages from integer lanes to integer lanes. */
#ifndef PVI_CPU_KERNELS_INTEGERS_H
#define PVI_CPU_KERNELS_INTEGERS_H

#include "cpu/kernels/streaming.h"

/* Returns a vector with pair[0] in the even lanes and pair[1] in the odd ones. */
static inline vu64 alternating(const uint64_t *pair, int lane_bits) {
    if (lane_bits < 64) {
        const uint64_t both = (pair[0] & pvi_mask(lane_bits)) | pair[1] << lane_bits;
        return (vu64){0} + pvi_repeat_lane(both, 2 * lane_bits);
    }
    return (vu64)broadcast_segment((const uint8_t *)pair);
}

static inline vu64 clamp_u64(vu64 value, vu64 low, vu64 high) {
    value = (vu64)select_i64(value < low, (vi64)low, (vi64)value);
    return (vu64)select_i64(value > high, (vi64)high, (vi64)value);
}

#define LANE_BITS 8
#include "cpu/kernels/integer_lanes.h"
#define LANE_BITS 16
#include "cpu/kernels/integer_lanes.h"
#define LANE_BITS 32
#include "cpu/kernels/integer_lanes.h"
#define LANE_BITS 64
#include "cpu/kernels/integer_lanes.h"

/* Shifts lanes of any size as 64-bit words, and clears the bits that crossed from one lane to the
 * next. */
static void shift_lanes(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_shift_args shift = stage->shift;
    const int lane_bits = 8 << stage->lane_log2;
    const uint64_t kept =
        pvi_repeat_lane(pvi_mask(lane_bits) << shift.left >> shift.right, lane_bits);
    for (int64_t i = 0; i < count << stage->lane_log2; i += BYTES) {
        const vu64 words = (vu64)load((const uint8_t *)in + i);
        store((uint8_t *)out + i, (vu8)(words << shift.left >> shift.right & kept));
    }
}

static void join_pieces(void *lanes, const void *low, int64_t bytes, int low_bit_count) {
    for (int64_t i = 0; i < bytes; i += BYTES) {
        const vu8 high = (vu8)((vu64)load((uint8_t *)lanes + i) << low_bit_count);
        store((uint8_t *)lanes + i, high | load((const uint8_t *)low + i));
    }
}

#endif
