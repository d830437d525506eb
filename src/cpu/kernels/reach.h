/* The reach of blocks of f16, bf16 or f32, from their codes. To take a value twice does no harm, so
 * a last vector or window that would stick out is moved back. */
#ifndef PVI_CPU_KERNELS_REACH_H
#define PVI_CPU_KERNELS_REACH_H

#include "cpu/kernels/halves.h"
#include "cpu/kernels/reals.h"

enum {
    LONG_BLOCK_BYTES = 1024
};

/* The key of a code is (code & mask) + add, as a signed integer. The keys of the finite values that
 * count rise from `zero` to the top of the lane, and all others lie below. */
typedef struct keyer {
    vu8 mask;
    vu8 add;
    vu8 zero;
} keyer;

SPECIALIZED vu8 in_lanes_of(uint32_t value, int64_t size) {
    return size == 2 ? (vu8)((vu16){0} + (uint16_t)value) : (vu8)((vu32){0} + value);
}

SPECIALIZED vu8 larger_keys(vu8 a, vu8 b, int64_t size) {
    return size == 2 ? (vu8)max_i16((vi16)a, (vi16)b) : (vu8)max_i32((vi32)a, (vi32)b);
}

SPECIALIZED vu8 keys_of(vu8 codes, const keyer *how, int64_t size) {
    codes &= how->mask;
    return size == 2 ? (vu8)((vu16)codes + (vu16)how->add) : (vu8)((vu32)codes + (vu32)how->add);
}

SPECIALIZED vu8 take_codes(vu8 keys, vu8 codes, const keyer *how, int64_t size) {
    return larger_keys(keys, keys_of(codes, how, size), size);
}

/* Takes the first `count` keys of a vector into as many entries of a reach. */
SPECIALIZED void take_keys(float *reach, vu8 keys, int64_t count, const keyer *how, int kind) {
    const int64_t size = kind == PVI_LANE_F32 ? 4 : 2;
    const vu8 codes =
        size == 2 ? (vu8)((vu16)keys - (vu16)how->zero) : (vu8)((vu32)keys - (vu32)how->zero);
    for (int64_t i = 0; i < BYTES / size; i += LANES) {
        const vi32 value =
            (vi32)load_reals((const uint8_t *)&codes, i, kind) & first_lanes_f32(count - i);
        store(reach + i, (vu8)max_f32((vf32)value, (vf32)load(reach + i)));
    }
}

/* Afterwards lane j of each window of keys[0] is the largest in that window of keys[j]. */
SPECIALIZED void fold_keys(vu8 *keys, int64_t size) {
#pragma GCC unroll 3
    for (int64_t half = PVI_WINDOW_BYTES / size / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
        for (int64_t j = 0; j < half; j++) {
            keys[j] = larger_keys(zip_low(keys[j], keys[j + half], (int)size),
                                  zip_high(keys[j], keys[j + half], (int)size), size);
        }
    }
}

/* Window k of the result has the largest keys among the windows of keys[k]. */
SPECIALIZED vu8 fold_windows(const vu8 *keys, int64_t size) {
    vu8 largest = {0};
#pragma GCC unroll 4
    for (int place = 0; place < WINDOWS; place++) {
        window parts[WINDOWS];
        for (int64_t k = 0; k < WINDOWS; k++) {
            parts[k] = window_of(keys[k], place);
        }
        largest =
            place == 0 ? join_windows(parts) : larger_keys(largest, join_windows(parts), size);
    }
    return largest;
}

/* A block to each window, so that one fold serves up to a vector of them. */
SPECIALIZED void reach_few_blocks(float *reach, const uint8_t *codes, int64_t block_bytes,
                                  int64_t count, const keyer *how, int kind) {
    const int64_t size = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t side = PVI_WINDOW_BYTES / size;
    vu8 keys[PVI_WINDOW_BYTES / 2];
    for (int64_t j = 0; j < side; j++) {
        keys[j] = how->zero;
    }
    for (int64_t next = 0; next < block_bytes; next += PVI_WINDOW_BYTES) {
        const uint8_t *in = codes + pvi_min(next, block_bytes - PVI_WINDOW_BYTES);
#pragma GCC unroll 8
        for (int64_t j = 0; j < side; j++) {
            window parts[WINDOWS];
            for (int64_t k = 0; k < WINDOWS; k++) {
                parts[k] = load_window(in + pvi_min(k * side + j, count - 1) * block_bytes);
            }
            keys[j] = take_codes(keys[j], join_windows(parts), how, size);
        }
    }
    fold_keys(keys, size);
    take_keys(reach, keys[0], count, how, kind);
}

/* The same for a vector of blocks that are whole vectors, which are loaded as such. */
SPECIALIZED void reach_vector_blocks(float *reach, const uint8_t *codes, int64_t block_bytes,
                                     const keyer *how, int kind) {
    const int64_t size = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t side = PVI_WINDOW_BYTES / size;
    vu8 keys[PVI_WINDOW_BYTES / 2];
#pragma GCC unroll 8
    for (int64_t j = 0; j < side; j++) {
        vu8 of_block[WINDOWS];
        for (int64_t k = 0; k < WINDOWS; k++) {
            const uint8_t *in = codes + (k * side + j) * block_bytes;
            of_block[k] = keys_of(load(in), how, size);
            for (int64_t i = BYTES; i < block_bytes; i += BYTES) {
                of_block[k] = take_codes(of_block[k], load(in + i), how, size);
            }
        }
        keys[j] = fold_windows(of_block, size);
    }
    fold_keys(keys, size);
    take_keys(reach, larger_keys(keys[0], how->zero, size), BYTES, how, kind);
}

/* The usual lengths are constants, which leaves no addresses to compute. */
SPECIALIZED void reach_short_blocks(float *reach, const pvi_code_blocks *blocks, const keyer *how,
                                    int kind) {
    const int64_t size = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t block_bytes = blocks->run * size;
    const int64_t count = pvi_min(blocks->count, BYTES / size);
    for (int64_t next = 0; next < blocks->count; next += count) {
        const int64_t first = pvi_min(next, blocks->count - count);
        const uint8_t *codes = blocks->codes + first * block_bytes;
        pvi_prefetch_row(codes, blocks->ahead_bytes, count * block_bytes);
        const bool is_full = SPECIAL_LOOPS && count == BYTES / size;
        if (is_full && blocks->run == 16 && 16 * size >= BYTES) {
            reach_vector_blocks(reach + first, codes, 16 * size, how, kind);
        } else if (is_full && blocks->run == 32) {
            reach_vector_blocks(reach + first, codes, 32 * size, how, kind);
        } else if (is_full && block_bytes % BYTES == 0) {
            reach_vector_blocks(reach + first, codes, block_bytes, how, kind);
        } else {
            reach_few_blocks(reach + first, codes, block_bytes, count, how, kind);
        }
    }
}

SPECIALIZED void reach_long_blocks(float *reach, const pvi_code_blocks *blocks, const keyer *how,
                                   int kind) {
    const int64_t size = kind == PVI_LANE_F32 ? 4 : 2;
    const int64_t block_bytes = blocks->run * size;
    const uintptr_t ahead_bytes = (uintptr_t)blocks->ahead_bytes;
    for (int64_t block = 0; block < blocks->count; block++) {
        const uint8_t *in = blocks->codes + block * block_bytes;
        vu8 keys = how->zero;
        for (int64_t next = 0; next < block_bytes; next += PVI_LINE_BYTES) {
            const uint8_t *line = in + pvi_min(next, block_bytes - PVI_LINE_BYTES);
            pvi_prefetch_line((uintptr_t)line + ahead_bytes);
            for (int64_t j = 0; j < PVI_LINE_BYTES; j += BYTES) {
                keys = take_codes(keys, load(line + j), how, size);
            }
        }
        float found[BYTES / 2] = {0};
        take_keys(found, keys, BYTES, how, kind);
        const float largest = largest_f32(max_f32((vf32)load(found), (vf32)load(found + LANES)));
        reach[block] = largest > reach[block] ? largest : reach[block];
    }
}

/* x * 0 + x makes a NaN of Inf, and the maximum passes over a NaN. */
SPECIALIZED void reach_single_codes(pvi_reach reach, const pvi_code_blocks *blocks, int kind) {
    const uint8_t *codes = blocks->codes;
    const int64_t count = blocks->count;
    const uintptr_t ahead = (uintptr_t)codes + (uintptr_t)blocks->ahead_bytes;
    const int32_t mask = reach.below ? -1 : INT32_MAX;
    for (int64_t next = 0; next < count; next += PVI_GRANULE) {
        const int64_t first = pvi_min(next, count - PVI_GRANULE);
        pvi_prefetch_line(ahead + (uintptr_t)first * (kind == PVI_LANE_F32 ? 4 : 2));
        for (int64_t j = 0; j < PVI_GRANULE; j += LANES) {
            vf32 value = (vf32)((vi32)load_reals(codes, first + j, kind) & mask);
            value = exact_product_plus(value, splat_f32(0), value);
            float *above = (float *)reach.above + first + j;
            store(above, (vu8)max_f32(value, (vf32)load(above)));
            if (reach.below) {
                float *below = (float *)reach.below + first + j;
                store(below, (vu8)max_f32(-value, (vf32)load(below)));
            }
        }
    }
}

SPECIALIZED void reach_codes_as(pvi_reach reach, pvi_code_blocks blocks, int kind) {
    if (blocks.run == 1) {
        reach_single_codes(reach, &blocks, kind);
        return;
    }
    const int64_t size = kind == PVI_LANE_F32 ? 4 : 2;
    const uint32_t sign = 1U << (8 * size - 1);
    const uint32_t zero = 1U << blocks.format.mantissa_bits; /* takes Inf to the sign's place */
    const bool is_long =
        blocks.run * size >= (blocks.count == 1 ? PVI_LINE_BYTES : LONG_BLOCK_BYTES);
    for (uint32_t end = 0; end < (reach.below ? 2 : 1); end++) {
        const keyer how = {in_lanes_of(reach.below ? UINT32_MAX : sign - 1, size),
                           in_lanes_of(zero + end * sign, size), in_lanes_of(zero, size)};
        float *entries = end == 0 ? reach.above : reach.below;
        if (is_long) {
            reach_long_blocks(entries, &blocks, &how, kind);
        } else {
            reach_short_blocks(entries, &blocks, &how, kind);
        }
        blocks.ahead_bytes = 0;
    }
}

static void reach_codes(pvi_reach reach, const pvi_code_blocks *blocks) {
    if (blocks->format.bits == 32) {
        reach_codes_as(reach, *blocks, PVI_LANE_F32);
    } else if (blocks->format.kind == PV_KIND_F16) {
        reach_codes_as(reach, *blocks, PVI_LANE_F16);
    } else {
        reach_codes_as(reach, *blocks, PVI_LANE_BF16);
    }
}

#endif
