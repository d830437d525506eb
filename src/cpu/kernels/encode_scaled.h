/* Finds the scales and the codes of scaled records, in the arithmetic of codec/scaled.h. Vectors
 * take the usual records, a *group* of one for each lane at a time. The scalar functions then redo
 * the others. */
#ifndef PVI_CPU_KERNELS_ENCODE_SCALED_H
#define PVI_CPU_KERNELS_ENCODE_SCALED_H

#include "cpu/kernels/minmax.h"
#include "cpu/kernels/narrow.h"

typedef struct record_group {
    const any_f32 *values;
    uint8_t *codes;
    int64_t count;
    float scale[LANES];
    float offset[LANES];
    float gain[LANES];
    vi32 is_unusual;
} record_group;

/* ---- Scales ---- */

/* Maps the bits of an f32 to an integer of the same order, and back. */
static inline vi32 ordered_bits(vi32 bits) {
    return bits ^ (vi32)((vu32)(bits >> 31) >> 1);
}

static inline vf32 magnitudes(vf32 value) {
    return (vf32)((vi32)value & INT32_MAX);
}

/* Reduces a record to two vectors of integers. The largest of each stands for an extreme. */
SPECIALIZED void find_keys(vu8 *high, vu8 *low, const any_f32 *values, int64_t length, int rule,
                           pvi_prefetch_cursor *ahead) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; i += LANES) {
        const vi32 bits = (vi32)load(values + i);
        const vi32 up = rule == PVI_MIN_TO_MAX   ? ordered_bits(bits)
                        : rule == PVI_SIGNED_MAX ? bits
                                                 : bits & INT32_MAX;
        const vi32 down = rule == PVI_MIN_TO_MAX ? ~up : bits ^ INT32_MIN;
        *high = (vu8)(i == 0 ? up : max_i32((vi32)*high, up));
        *low = (vu8)(i == 0 ? down : max_i32((vi32)*low, down));
        prefetch_near(ahead, i % PVI_SHORT_RECORD == 0);
    }
}

/* Returns the largest magnitude of each record, or under a rule with signs its greatest value, and
 * then the least in `least`. A record with NaN gets NaN in one of them. */
SPECIALIZED vf32 find_extremes(const record_group *group, vf32 *least, int64_t length, int rule,
                               bool is_full, pvi_prefetch_cursor *ahead) {
    const int64_t side = PVI_SEGMENT_BYTES / 4;
    vu8 high[PVI_SEGMENT_BYTES / 4];
    vu8 low[PVI_SEGMENT_BYTES / 4];
#pragma GCC unroll 4
    for (int64_t j = 0; j < side; j++) {
        vu8 record_high[SEGMENTS] = {{0}};
        vu8 record_low[SEGMENTS] = {{0}};
#pragma GCC unroll 4
        for (int64_t k = 0; k < SEGMENTS; k++) {
            const any_f32 *values =
                group->values +
                (is_full ? k * side + j : pvi_min(k * side + j, group->count - 1)) * length;
            find_keys(&record_high[k], &record_low[k], values, length, rule, ahead);
        }
        high[j] = fold_segments(record_high, 4);
        low[j] = fold_segments(record_low, 4);
    }
    fold_keys(high, 4);
    fold_keys(low, 4);
    if (rule == PVI_MIN_TO_MAX) {
        *least = (vf32)ordered_bits(~(vi32)low[0]);
        return (vf32)ordered_bits((vi32)high[0]);
    }
    /* As integers, the values of the other sign are negative. */
    *least = (vf32)(max_i32((vi32)low[0], (vi32){0}) | INT32_MIN);
    return (vf32)max_i32((vi32)high[0], (vi32){0});
}

/* As pvi_power_for(), for finite magnitudes. */
static inline void find_powers(record_group *group, vf32 magnitude) {
    const vi32 bits = (vi32)magnitude;
    const vf32 fraction = (vf32)((bits & 0x7fffff) | 0x3f000000);
    const vf32 exponent = floor_f32(__builtin_convertvector((bits >> 23) - 126, vf32) +
                                    (fraction - 1) * PVI_LOG2_OF_E);
    const vf32 byte = max_f32(exponent + 125, (vf32){0});
    store(group->scale, (vu8)byte);
    store(group->offset, (vu8){0});
    store(group->gain, (vu8)((vu32)(254 - __builtin_convertvector(byte, vi32)) << 23));
    group->is_unusual = ~(magnitude <= PVI_LARGEST_F32) | (byte >= PVI_LARGEST_POWER);
}

/* As pvi_record_scale_for(). Where the order of a record's values settles a sign, it is unusual. */
SPECIALIZED void find_scales(record_group *group, int64_t length, pvi_quantizer quantizer,
                             pvi_prefetch_cursor *ahead) {
    vf32 least;
    vf32 span = SPECIAL_LOOPS && group->count == LANES
                    ? find_extremes(group, &least, length, quantizer.rule, true, ahead)
                    : find_extremes(group, &least, length, quantizer.rule, false, ahead);
    vf32 offset = {0};
    vi32 is_unusual = {0};
    if (quantizer.rule == PVI_POWER_OF_TWO) {
        find_powers(group, span);
        return;
    }
    if (quantizer.rule == PVI_SIGNED_MAX) {
        const vi32 below = (vi32)magnitudes(least);
        is_unusual = (below == (vi32)span) & (below != 0);
        span = (vf32)select_i32(below > (vi32)span, (vi32)least, (vi32)span);
    } else if (quantizer.rule == PVI_MIN_TO_MAX) {
        is_unusual = (vi32)least == INT32_MIN;
        offset = least;
        span -= least;
    }
    const vf32 scale = span / quantizer.divisor;
    const vf32 gain = (vf32)((vi32)(1 / scale) & (scale != 0));
    store(group->scale, (vu8)scale);
    store(group->offset, (vu8)offset);
    store(group->gain, (vu8)gain);
    group->is_unusual = is_unusual | ~((magnitudes(gain) <= PVI_LARGEST_F32) &
                                       (magnitudes(scale) < PVI_F16_OVERFLOW) &
                                       (magnitudes(offset) < PVI_F16_OVERFLOW));
}

/* ---- Codes ---- */

/* The thresholds of e2m1 are whole quarters. This factor counts the quarters that lie strictly
 * below a magnitude. */
#define NEARLY_FOUR 0x1.fffffep1F

SPECIALIZED vi32 round_product(vf32 product, pvi_quantizer quantizer) {
    if (quantizer.rule == PVI_POWER_OF_TWO) {
        return __builtin_convertvector(product * NEARLY_FOUR, vi32);
    }
    const vf32 half = quantizer.rule == PVI_ABS_MAX
                          ? (vf32)(((vi32)product & INT32_MIN) | (vi32)splat_f32(PVI_NEARLY_HALF))
                          : splat_f32((float)quantizer.zero + 0.5F);
    return __builtin_convertvector(product + half, vi32);
}

SPECIALIZED vu8 codes_of_rounded(vi8 whole, pvi_quantizer quantizer) {
    if (quantizer.rule == PVI_POWER_OF_TWO) {
        const segment of_quarters = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5, 6, 6};
        const vi8 is_negative = whole < 0;
        const vu8 size = (vu8)(whole ^ is_negative) - (vu8)is_negative;
        return shuffle(broadcast_segment((const uint8_t *)&of_quarters),
                       min_u8(size, 15 + (vu8){0})) -
               (vu8)((vi8)size >= 20) + (vu8)(is_negative & 8);
    }
    return quantizer.rule == PVI_ABS_MAX ? (vu8)whole + (uint8_t)quantizer.zero
                                         : min_u8((vu8)whole, (uint8_t)quantizer.top + (vu8){0});
}

SPECIALIZED void find_codes(const record_group *group, int64_t length, pvi_quantizer quantizer,
                            pvi_prefetch_cursor *ahead) {
    const any_f32 *values = group->values;
    uint8_t *codes = group->codes;
    for (uint64_t i = 0, end = (uint64_t)(group->count * length); i < end; i += PVI_LINE_BYTES) {
        prefetch_near(ahead, PVI_LINE_BYTES / PVI_SHORT_RECORD);
#pragma GCC unroll 4
        for (uint64_t first = 0; first < PVI_LINE_BYTES; first += BYTES) {
            vi32 whole[4];
            for (uint64_t j = 0; j < 4; j++) {
                const uint64_t record =
                    i / (uint64_t)length + (first + j * LANES) / (uint64_t)length;
                vf32 value = (vf32)load(values + i + first + j * LANES);
                value -= quantizer.rule == PVI_MIN_TO_MAX ? group->offset[record] : 0;
                whole[j] = round_product(value * group->gain[record], quantizer);
            }
            store(codes + i + first,
                  codes_of_rounded(narrow_i32_twice(whole[0], whole[1], whole[2], whole[3]),
                                   quantizer));
        }
    }
}

/* ---- Records ---- */

/* Returns how many values were clipped. */
__attribute__((noinline)) static int64_t encode_unusual(record_group *group, int64_t number,
                                                        const pvi_record *record) {
    const pvi_quantizer quantizer = pvi_quantizer_of(&record->scaled);
    const any_f32 *values = group->values + number * record->length;
    pvi_extremes extremes = pvi_no_extremes(quantizer.rule);
    for (int64_t i = 0; i < record->length; i++) {
        extremes =
            pvi_join_extremes(quantizer.rule, extremes, (pvi_extremes){values[i], values[i]});
    }
    const pvi_record_scale scale = pvi_record_scale_for(quantizer, extremes);
    group->scale[number] = scale.scale;
    group->offset[number] = scale.offset;
    int64_t clipped = 0;
    for (int64_t i = 0; i < record->length; i++) {
        group->codes[number * record->length + i] =
            (uint8_t)pvi_scaled_code(quantizer, scale, values[i]);
        clipped += pvi_scaled_is_clipped(scale, values[i]);
    }
    return clipped;
}

/* Redoes the unusual records, stores the scales, and returns how many values were clipped. */
static int64_t finish_group(const pvi_scaling_tile *tile, record_group *group, int64_t first) {
    int64_t clipped = 0;
    for (int64_t i = 0; any_set((vi8)group->is_unusual) && i < group->count; i++) {
        clipped += group->is_unusual[i] ? encode_unusual(group, i, tile->record) : 0;
    }
    uint8_t *scales = (uint8_t *)(tile->stored->scale + first);
    if (tile->record->scaled.rule == PVI_POWER_OF_TWO) {
        const vi32 bytes = __builtin_convertvector((vf32)load(group->scale), vi32);
        store(scales, (vu8)narrow_i32(bytes, bytes));
    } else {
        store_f16(scales, (vf32)load(group->scale));
    }
    store_f16((uint8_t *)(tile->stored->offset + first), (vf32)load(group->offset));
    return clipped;
}

/* One group's codes are found while the divisions of the next are under way. */
SPECIALIZED int64_t encode_groups(const pvi_scaling_tile *tile, int64_t length, int rule) {
    pvi_quantizer quantizer = pvi_quantizer_of(&tile->record->scaled);
    quantizer.rule = rule;
    pvi_prefetch_cursor ahead = tile->ahead;
    record_group groups[2];
    int64_t clipped = 0;
    for (int64_t first = 0, turn = 0; first < tile->count + LANES; first += LANES, turn ^= 1) {
        if (first < tile->count) {
            groups[turn].values = (const any_f32 *)tile->values + first * length;
            groups[turn].codes = tile->codes + first * length;
            groups[turn].count = pvi_min(tile->count - first, LANES);
            find_scales(&groups[turn], length, quantizer, &ahead);
        }
        if (first > 0) {
            find_codes(&groups[turn ^ 1], length, quantizer, &ahead);
            clipped += finish_group(tile, &groups[turn ^ 1], first - LANES);
        }
    }
    const pvi_planes code = tile->record->scaled.code;
    for (int64_t i = 0, end = code.high.bits != 0 ? tile->count * length : 0; i < end; i += BYTES) {
        const uint64_t bits = low_bits((vu8)((vu16)load(tile->codes + i) >> code.low.bits));
        memcpy(tile->stored->high_bits + i / 8, &bits, BYTES / 8);
    }
    return clipped;
}

static int64_t encode_records(const pvi_scaling_tile *tile) {
    const int rule = tile->record->scaled.rule;
    if (tile->record->length != PVI_SHORT_RECORD) {
        return encode_groups(tile, PVI_LONG_RECORD, PVI_ABS_MAX);
    }
    return rule == PVI_SIGNED_MAX   ? encode_groups(tile, PVI_SHORT_RECORD, PVI_SIGNED_MAX)
           : rule == PVI_ABS_MAX    ? encode_groups(tile, PVI_SHORT_RECORD, PVI_ABS_MAX)
           : rule == PVI_MIN_TO_MAX ? encode_groups(tile, PVI_SHORT_RECORD, PVI_MIN_TO_MAX)
                                    : encode_groups(tile, PVI_SHORT_RECORD, PVI_POWER_OF_TWO);
}

#endif
