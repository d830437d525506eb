/* The kernels that treat each value of a plain record in its own way, or by a law. */
#ifndef PVI_CPU_KERNELS_RECORD_LANES_H
#define PVI_CPU_KERNELS_RECORD_LANES_H

#include "codec/g711.h"

static inline int64_t next_phase(int64_t phase, int64_t period) {
    return phase + BYTES - (phase + BYTES >= period ? period : 0);
}

SPECIALIZED vu8 equal_lanes(vu8 a, vu8 b, int lane_bytes) {
    return lane_bytes == 1   ? (vu8)(a == b)
           : lane_bytes == 2 ? (vu8)((vu16)a == (vu16)b)
           : lane_bytes == 4 ? (vu8)((vu32)a == (vu32)b)
                             : (vu8)((vu64)a == (vu64)b);
}

SPECIALIZED vu8 clamp_unsigned(vu8 value, vu8 low, vu8 high, int lane_bytes) {
    if (lane_bytes == 8) {
        const vi64 raised = select_i64((vu64)value < (vu64)low, (vi64)low, (vi64)value);
        return (vu8)select_i64((vu64)raised > (vu64)high, (vi64)high, raised);
    }
    return lane_bytes == 1   ? clamp_u8(value, low, high)
           : lane_bytes == 2 ? (vu8)clamp_u16((vu16)value, (vu16)low, (vu16)high)
                             : (vu8)clamp_u32((vu32)value, (vu32)low, (vu32)high);
}

SPECIALIZED vu8 repeat_in_lanes(uint64_t value, int lane_bytes) {
    return (vu8)(pvi_repeat_lane(value, 8 * lane_bytes) + (vu64){0});
}

SPECIALIZED void saturate_lanes_of(uint8_t *out, const uint8_t *in, int64_t bytes,
                                   const pvi_lane_bounds *bounds, int lane_bytes) {
    const vu8 flip =
        repeat_in_lanes((uint64_t)bounds->is_signed << (8 * lane_bytes - 1), lane_bytes);
    const int64_t period = bounds->low.period;
    for (int64_t i = 0, phase = 0; i < bytes; i += BYTES, phase = next_phase(phase, period)) {
        store(out + i, flip ^ clamp_unsigned(load(in + i) ^ flip, load(bounds->low.bytes + phase),
                                             load(bounds->high.bytes + phase), lane_bytes));
    }
}

static void saturate_lanes(uint8_t *out, const uint8_t *in, int64_t bytes,
                           const pvi_lane_bounds *bounds, int lane_bytes) {
    if (lane_bytes <= 2) {
        lane_bytes == 1 ? saturate_lanes_of(out, in, bytes, bounds, 1)
                        : saturate_lanes_of(out, in, bytes, bounds, 2);
    } else {
        lane_bytes == 4 ? saturate_lanes_of(out, in, bytes, bounds, 4)
                        : saturate_lanes_of(out, in, bytes, bounds, 8);
    }
}

static int64_t count_saturated(const uint8_t *after, const uint8_t *before, int64_t bytes,
                               const pvi_record *record) {
    const int lane_bytes = record->lane_bytes;
    const uint64_t limit = record->skips_limits ? pvi_mask(8 * lane_bytes - 1) : 0;
    const vu8 highest = repeat_in_lanes(limit, lane_bytes);
    const vu8 lowest = repeat_in_lanes(0 - limit, lane_bytes);
    int64_t changed_bytes = 0;
    for (int64_t i = 0; i < bytes; i += BYTES) {
        const vu8 lanes = load(before + i);
        const vu8 passed = equal_lanes(lanes, load(after + i), lane_bytes) |
                           equal_lanes(lanes, highest, lane_bytes) |
                           equal_lanes(lanes, lowest, lane_bytes);
        changed_bytes +=
            __builtin_popcountll(low_bits(~passed) & pvi_mask((int)pvi_min(bytes - i, BYTES)));
    }
    return changed_bytes / lane_bytes;
}

static void keep_bits(uint8_t *fresh, const uint8_t *old, int64_t bytes,
                      const pvi_repeating *kept) {
    const int64_t period = kept->period;
    for (int64_t i = 0, phase = 0; i < bytes; i += BYTES, phase = next_phase(phase, period)) {
        store(fresh + i, load(fresh + i) | (load(old + i) & load(kept->bytes + phase)));
    }
}

/* ---- The functions of codec/g711.h, in lanes of 16 bits. A product stands for a shift. ---- */

/* Looks up the low byte of each lane, which is below 16. */
static inline vu16 look_up_word(segment table, vu16 index) {
    return (vu16)shuffle(broadcast_segment((const uint8_t *)&table), (vu8)(index | 0x8000));
}

SPECIALIZED vu16 expand_lanes(vu16 code, int law) {
    const bool is_mu = law == PVI_MU_LAW;
    const vu16 plain = code ^ (uint16_t)(is_mu ? PVI_MU_INVERTED : PVI_A_INVERTED);
    const vu16 exponent = plain >> 4 & 7;
    const vu16 power = look_up_word((segment){is_mu ? 1 : 2, 2, 4, 8, 16, 32, 64, 128}, exponent);
    const vu16 normal = ((plain & 15) * 8 + 132) * power;
    const vu16 magnitude =
        is_mu ? normal - PVI_MU_BIAS : normal - ((vu16)(exponent == 0) & PVI_A_LEAST_NORMAL);
    const vu16 is_negative = (vu16)((vi16)code < 0x80);
    return (magnitude ^ is_negative) - is_negative;
}

SPECIALIZED vu16 compress_lanes(vu16 sample, int law) {
    const bool is_mu = law == PVI_MU_LAW;
    const vi16 folded = (vi16)sample ^ ((vi16)sample >> 15);
    const vu16 biased = (vu16)(is_mu ? add_saturating(folded, PVI_MU_BIAS + (vi16){0}) : folded);
    const segment of_low = {0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4};
    const segment of_high = {0, 5, 6, 6, 7, 7, 7, 7};
    const vu16 exponent = (vu16)max_i16((vi16)look_up_word(of_low, biased >> 8 & 15),
                                        (vi16)look_up_word(of_high, biased >> 12));
    const vu16 power = look_up_word((segment){is_mu ? 128 : 64, 64, 32, 16, 8, 4, 2, 1}, exponent);
    const vu16 plain = (biased * power >> 10 & 15) | exponent << 4 | (sample >> 8 & 0x80);
    return plain ^ (uint16_t)(0x80 | (is_mu ? PVI_MU_INVERTED : PVI_A_INVERTED));
}

static void compress_samples(uint8_t *out, const uint8_t *in, int64_t bytes, int law) {
    for (int64_t i = 0; i < bytes; i += BYTES) {
        const vu16 sample = (vu16)load(in + i);
        store(out + i, (vu8)(law == PVI_MU_LAW ? compress_lanes(sample, PVI_MU_LAW)
                                               : compress_lanes(sample, PVI_A_LAW)));
    }
}

#endif
