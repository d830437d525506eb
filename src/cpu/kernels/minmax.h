/* The kernel that finds the minimum and maximum, or the amax, of blocks of f16, bf16 or f32. It
 * compares the codes as integers, and decodes only the results. Taking a value twice does no harm,
 * so a last load that would pass the end of a block is moved back. */
#ifndef PVI_CPU_KERNELS_MINMAX_H
#define PVI_CPU_KERNELS_MINMAX_H

#include "cpu/kernels/floats.h"
#include "cpu/kernels/halves.h"
#include "cpu/tuning.h"

/* Maps a code to a key that is compared as a signed integer: (code & mask) + add. The keys of the
 * finite values of the wanted sign rise from `zero` to the top of the lane, and all other keys lie
 * below `zero`. */
typedef struct key_map {
    vu8 mask;
    vu8 add;
    vu8 zero;
} key_map;

SPECIALIZED vu8 in_lanes_of(uint32_t value, int64_t code_bytes) {
    return code_bytes == 2 ? (vu8)((vu16){0} + (uint16_t)value) : (vu8)((vu32){0} + value);
}

SPECIALIZED vu8 larger_keys(vu8 a, vu8 b, int64_t code_bytes) {
    return code_bytes == 2 ? (vu8)max_i16((vi16)a, (vi16)b) : (vu8)max_i32((vi32)a, (vi32)b);
}

SPECIALIZED vu8 keys_of(vu8 codes, const key_map *how, int64_t code_bytes) {
    codes &= how->mask;
    return code_bytes == 2 ? (vu8)((vu16)codes + (vu16)how->add)
                           : (vu8)((vu32)codes + (vu32)how->add);
}

SPECIALIZED vu8 max_with_codes(vu8 keys, vu8 codes, const key_map *how, int64_t code_bytes) {
    return larger_keys(keys, keys_of(codes, how, code_bytes), code_bytes);
}

/* Decodes the first `count` keys of a vector, and raises as many running maxima to them. */
SPECIALIZED void update_maxima(float *maxima, vu8 keys, int64_t count, const key_map *how,
                               int kind) {
    const int64_t code_bytes = kind == PVI_LANE_F32 ? 4 : 2;
    const vu8 codes =
        code_bytes == 2 ? (vu8)((vu16)keys - (vu16)how->zero) : (vu8)((vu32)keys - (vu32)how->zero);
    for (int64_t i = 0; i < BYTES / code_bytes; i += LANES) {
        const vi32 value =
            (vi32)load_floats((const uint8_t *)&codes, i, kind) & first_lanes_f32(count - i);
        store(maxima + i, (vu8)max_f32((vf32)value, (vf32)load(maxima + i)));
    }
}

/* A transposing reduction: afterwards lane j of each segment of keys[0] holds the largest key in
 * that segment of keys[j]. */
SPECIALIZED void fold_keys(vu8 *keys, int64_t code_bytes) {
#pragma GCC unroll 3
    for (int64_t half = PVI_SEGMENT_BYTES / code_bytes / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
        for (int64_t j = 0; j < half; j++) {
            keys[j] = larger_keys(zip_low(keys[j], keys[j + half], (int)code_bytes),
                                  zip_high(keys[j], keys[j + half], (int)code_bytes), code_bytes);
        }
    }
}

/* Returns a vector whose segment k holds the lane-wise maximum over the segments of keys[k]. */
SPECIALIZED vu8 fold_segments(const vu8 *keys, int64_t code_bytes) {
    vu8 largest = {0};
#pragma GCC unroll 4
    for (int place = 0; place < SEGMENTS; place++) {
        segment parts[SEGMENTS];
        for (int64_t k = 0; k < SEGMENTS; k++) {
            parts[k] = extract_segment(keys[k], place);
        }
        largest = place == 0 ? join_segments(parts)
                             : larger_keys(largest, join_segments(parts), code_bytes);
    }
    return largest;
}

/* Reduces up to one vector's worth of blocks. Each block accumulates in a segment of its own, so
 * that one transposing reduction serves them all. */
SPECIALIZED void minmax_few_blocks(float *maxima, const uint8_t *codes, int64_t block_bytes,
                                   int64_t count, const key_map *how, int kind) {
    const int64_t code_bytes = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t side = PVI_SEGMENT_BYTES / code_bytes;
    vu8 keys[PVI_SEGMENT_BYTES / 2];
    for (int64_t j = 0; j < side; j++) {
        keys[j] = how->zero;
    }
    for (int64_t next = 0; next < block_bytes; next += PVI_SEGMENT_BYTES) {
        const uint8_t *in = codes + pvi_min(next, block_bytes - PVI_SEGMENT_BYTES);
#pragma GCC unroll 8
        for (int64_t j = 0; j < side; j++) {
            segment parts[SEGMENTS];
            for (int64_t k = 0; k < SEGMENTS; k++) {
                parts[k] = load_segment(in + pvi_min(k * side + j, count - 1) * block_bytes);
            }
            keys[j] = max_with_codes(keys[j], join_segments(parts), how, code_bytes);
        }
    }
    fold_keys(keys, code_bytes);
    update_maxima(maxima, keys[0], count, how, kind);
}

/* Reduces exactly one vector's worth of blocks, each of which is loaded as whole vectors. */
SPECIALIZED void minmax_vector_blocks(float *maxima, const uint8_t *codes, int64_t block_bytes,
                                      const key_map *how, int kind) {
    const int64_t code_bytes = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t side = PVI_SEGMENT_BYTES / code_bytes;
    vu8 keys[PVI_SEGMENT_BYTES / 2];
#pragma GCC unroll 8
    for (int64_t j = 0; j < side; j++) {
        vu8 of_block[SEGMENTS];
        for (int64_t k = 0; k < SEGMENTS; k++) {
            const uint8_t *in = codes + (k * side + j) * block_bytes;
            of_block[k] = keys_of(load(in), how, code_bytes);
            for (int64_t i = BYTES; i < block_bytes; i += BYTES) {
                of_block[k] = max_with_codes(of_block[k], load(in + i), how, code_bytes);
            }
        }
        keys[j] = fold_segments(of_block, code_bytes);
    }
    fold_keys(keys, code_bytes);
    update_maxima(maxima, larger_keys(keys[0], how->zero, code_bytes), BYTES, how, kind);
}

/* Reduces short blocks. The usual lengths, 16 and 32, get code of their own with constant
 * addresses. */
SPECIALIZED void minmax_short_blocks(float *maxima, const pvi_code_blocks *blocks,
                                     const key_map *how, int kind) {
    const int64_t code_bytes = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t block_bytes = blocks->length * code_bytes;
    const int64_t count = pvi_min(blocks->count, BYTES / code_bytes);
    for (int64_t next = 0; next < blocks->count; next += count) {
        const int64_t first = pvi_min(next, blocks->count - count);
        const uint8_t *codes = blocks->codes + first * block_bytes;
        pvi_prefetch_row(codes, blocks->ahead_bytes, count * block_bytes);
        const bool is_full = SPECIAL_LOOPS && count == BYTES / code_bytes;
        if (is_full && blocks->length == 16 && 16 * code_bytes >= BYTES) {
            minmax_vector_blocks(maxima + first, codes, 16 * code_bytes, how, kind);
        } else if (is_full && blocks->length == 32) {
            minmax_vector_blocks(maxima + first, codes, 32 * code_bytes, how, kind);
        } else if (is_full && block_bytes % BYTES == 0) {
            minmax_vector_blocks(maxima + first, codes, block_bytes, how, kind);
        } else {
            minmax_few_blocks(maxima + first, codes, block_bytes, count, how, kind);
        }
    }
}

SPECIALIZED void minmax_long_blocks(float *maxima, const pvi_code_blocks *blocks,
                                    const key_map *how, int kind) {
    const int64_t code_bytes = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t block_bytes = blocks->length * code_bytes;
    const uintptr_t ahead_bytes = (uintptr_t)blocks->ahead_bytes;
    for (int64_t block = 0; block < blocks->count; block++) {
        const uint8_t *in = blocks->codes + block * block_bytes;
        vu8 keys = how->zero;
        for (int64_t next = 0; next < block_bytes; next += PVI_LINE_BYTES) {
            const uint8_t *line = in + pvi_min(next, block_bytes - PVI_LINE_BYTES);
            pvi_prefetch_to_l2((uintptr_t)line + ahead_bytes);
            for (int64_t j = 0; j < PVI_LINE_BYTES; j += BYTES) {
                keys = max_with_codes(keys, load(line + j), how, code_bytes);
            }
        }
        float found[BYTES / 2] = {0};
        update_maxima(found, keys, BYTES, how, kind);
        const float largest = largest_f32(max_f32((vf32)load(found), (vf32)load(found + LANES)));
        maxima[block] = largest > maxima[block] ? largest : maxima[block];
    }
}

/* Reduces blocks that have one value in each row, as a scale for each column does. x * 0 + x turns
 * Inf into NaN, which max_f32() passes over. */
SPECIALIZED void minmax_single_codes(pvi_minmax ranges, const pvi_code_blocks *blocks, int kind) {
    const uint8_t *codes = blocks->codes;
    const int64_t count = blocks->count;
    const uintptr_t ahead = (uintptr_t)codes + (uintptr_t)blocks->ahead_bytes;
    const int32_t mask = ranges.negated_min ? -1 : INT32_MAX;
    for (int64_t next = 0; next < count; next += PVI_MAX_F32_LANES) {
        const int64_t first = pvi_min(next, count - PVI_MAX_F32_LANES);
        pvi_prefetch_to_l2(ahead + (uintptr_t)first * (kind == PVI_LANE_F32 ? 4 : 2));
        for (int64_t j = 0; j < PVI_MAX_F32_LANES; j += LANES) {
            vf32 value = (vf32)((vi32)load_floats(codes, first + j, kind) & mask);
            value = exact_product_plus(value, splat_f32(0), value);
            float *max = (float *)ranges.max + first + j;
            store(max, (vu8)max_f32(value, (vf32)load(max)));
            if (ranges.negated_min) {
                float *negated_min = (float *)ranges.negated_min + first + j;
                store(negated_min, (vu8)max_f32(-value, (vf32)load(negated_min)));
            }
        }
    }
}

SPECIALIZED void minmax_codes_as(pvi_minmax ranges, pvi_code_blocks blocks, int kind) {
    if (blocks.length == 1) {
        minmax_single_codes(ranges, &blocks, kind);
        return;
    }
    const int64_t code_bytes = kind == PVI_LANE_F32 ? 4 : 2;
    const uint32_t sign = 1U << (8 * code_bytes - 1);
    const uint32_t zero =
        1U << blocks.format.mantissa_bits; /* Adding it carries Inf and NaN into the sign bit. */
    const bool is_long = blocks.length * code_bytes >=
                         (blocks.count == 1 ? PVI_LINE_BYTES : PVI_TUNE_LONG_BLOCK_BYTES);
    for (uint32_t end = 0; end < (ranges.negated_min ? 2 : 1); end++) {
        const key_map how = {in_lanes_of(ranges.negated_min ? UINT32_MAX : sign - 1, code_bytes),
                             in_lanes_of(zero + end * sign, code_bytes),
                             in_lanes_of(zero, code_bytes)};
        float *maxima = end == 0 ? ranges.max : ranges.negated_min;
        if (is_long) {
            minmax_long_blocks(maxima, &blocks, &how, kind);
        } else {
            minmax_short_blocks(maxima, &blocks, &how, kind);
        }
        blocks.ahead_bytes = 0;
    }
}

static void minmax_codes(pvi_minmax ranges, const pvi_code_blocks *blocks) {
    if (blocks->format.bits == 32) {
        minmax_codes_as(ranges, *blocks, PVI_LANE_F32);
    } else if (blocks->format.kind == PV_KIND_F16) {
        minmax_codes_as(ranges, *blocks, PVI_LANE_F16);
    } else {
        minmax_codes_as(ranges, *blocks, PVI_LANE_BF16);
    }
}

#endif
