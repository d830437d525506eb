/* The stages that use a table: from a code to its entry, and from a value to the rank of its
 * nearest level. */
#ifndef PVI_CPU_KERNELS_LOOKUP_H
#define PVI_CPU_KERNELS_LOOKUP_H

#include "cpu/kernels/narrow.h"
#include "cpu/kernels/streaming.h"
#include "cpu/kernels/transpose.h"
#include "cpu/tuning.h"

static void look_up_8(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const vu8 table = broadcast_segment(stage->table.entries);
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += PVI_LINE_BYTES) {
        vu8 entries[LINE_VECTORS];
        prefetch_lines(&ahead, 1);
        for (int64_t j = 0; j < LINE_VECTORS; j++) {
            entries[j] = shuffle(table, load((const uint8_t *)in + i + j * BYTES));
        }
        store_results((uint8_t *)out + i, entries, LINE_VECTORS, streams);
    }
}

/* Looks up entries of several bytes. One shuffle finds each byte of the entries, and the results
 * are then interleaved. */
SPECIALIZED void look_up_planes(uint8_t *out, const uint8_t *in, int64_t count,
                                const pvi_stage *stage, int64_t lane_bytes) {
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    vu8 table[8];
    for (int64_t k = 0; k < lane_bytes; k++) {
        table[k] = broadcast_segment((const uint8_t *)stage->table.entries + k * PVI_TABLE_ENTRIES);
    }
    for (int64_t first = 0; first < count; first += PVI_LINE_BYTES) {
        prefetch_lines(&ahead, 1);
        for (int64_t i = first; i < first + PVI_LINE_BYTES; i += BYTES) {
            vu8 bytes[8];
            for (int64_t k = 0; k < lane_bytes; k++) {
                bytes[k] = shuffle(table[k], load(in + i));
            }
            interleave(bytes, lane_bytes, 1);
            store_in_segment_order(out + i * lane_bytes, bytes, lane_bytes, streams);
        }
    }
}

static void look_up_16(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    look_up_planes(out, in, count, stage, 2);
}

static void look_up_32(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    look_up_planes(out, in, count, stage, 4);
}

static void look_up_64(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    look_up_planes(out, in, count, stage, 8);
}

/* Looks up a table of 256 bytes as 16 rows of 16. A shuffle gives 0 for a negative index, so if
 * each row is stored as its XOR with the row before, the rows up to the index's own combine to its
 * entry. */
static void look_up_byte_by_rows(uint8_t *out, const uint8_t *in, int64_t count,
                                 const uint8_t *table, const pvi_stage *stage) {
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    vu8 rows[16];
    for (int64_t row = 0; row < 16; row++) {
        rows[row] = broadcast_segment(table + 16 * row);
        rows[row] ^= row % 8 == 0 ? (vu8){0} : broadcast_segment(table + 16 * (row - 1));
    }
    for (int64_t i = 0; i < count; i += BYTES) {
        prefetch_lines(&ahead, i % PVI_LINE_BYTES == 0);
        const vu8 code = load(in + i);
        vu8 index = code & 0x7f;
        vu8 low = {0};
        vu8 high = {0};
#pragma GCC unroll 8
        for (int row = 0; row < 8; row++, index -= 16) {
            low ^= shuffle(rows[row], index);
            high ^= shuffle(rows[8 + row], index);
        }
        store_result(out + i, low ^ ((low ^ high) & (vu8)((vi8)code < 0)), streams);
    }
}

static void look_up_byte(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const uint8_t *table = stage->table.entries;
    if (SEGMENTS > 1) { /* This is x86, whose shuffles ignore bits 4 to 6 of an index. */
        look_up_byte_by_rows(out, in, count, table, stage);
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        ((uint8_t *)out)[i] = table[((const uint8_t *)in)[i]];
    }
}

static void look_up_f32(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const float *table = stage->table.entries;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        ((any_f32 *)out)[i] = table[((const uint8_t *)in)[i]];
    }
}

/* Returns each lane's node of one level of a search tree. The low bits of its number choose a lane,
 * and the high ones a vector. */
SPECIALIZED vf32 node_at(const float *tree, int level, vi32 number) {
    const int64_t vectors = pvi_max((1 << level) / LANES, 1);
    vi32 pending[PVI_TUNE_TREE_VECTORS];
    vi32 node = {0};
#pragma GCC unroll 16
    for (int64_t k = 0; k < vectors; k++) {
        node = permute_i32((vi32)load(tree + (1 << level) + k * LANES), number);
        const int joins = __builtin_ctzll(~(uint64_t)k);
#pragma GCC unroll 4
        for (int bit = 0; bit < joins; bit++) {
            const vi32 is_set = (vi32)((vu32)number << (31 - bit - __builtin_ctzll(LANES)));
            node = choose_by_sign(is_set, node, pending[bit]);
        }
        pending[joins] = node;
    }
    return (vf32)node;
}

/* Walks a tree one value at a time, for several at once so that their loads overlap. */
static void descend_singly(uint8_t *out, const any_f32 *in, int64_t count, const float *tree,
                           int depth) {
    enum {
        TOGETHER = 8
    };
    for (int64_t i = 0; i < count; i += TOGETHER) {
        float value[TOGETHER];
        uint32_t node[TOGETHER];
        for (int j = 0; j < TOGETHER; j++) {
            value[j] = isnan(in[i + j]) ? 0 : in[i + j];
            node[j] = 1;
        }
        for (int level = 0; level < depth; level++) {
            for (int j = 0; j < TOGETHER; j++) {
                node[j] += node[j] + (value[j] > tree[node[j]]);
            }
        }
        for (int j = 0; j < TOGETHER; j++) {
            out[i + j] = (uint8_t)(node[j] - (1U << depth));
        }
    }
}

/* Counts the thresholds below each value in its own leaf, which is one vector of those in order. */
SPECIALIZED vu8 rank_in_leaves(const vf32 *value, const vi32 *leaf, const float *in_order) {
    float values[BYTES];
    uint32_t first[BYTES];
    uint8_t set_bytes[BYTES];
    for (int64_t j = 0; j < 4; j++) {
        store(values + j * LANES, (vu8)value[j]);
        store(first + j * LANES, (vu8)(leaf[j] * (int32_t)LANES));
    }
    __asm__("" : "+m"(values), "+m"(first)); /* Loading is faster than taking out of vectors. */
#pragma GCC unroll 16
    for (int64_t i = 0; i < BYTES; i++) {
        const vi32 is_below = (vf32)load(in_order + first[i]) < values[i];
        set_bytes[i] = (uint8_t)__builtin_popcountll(low_bits((vu8)is_below));
    }
    return load(set_bytes) >> 2;
}

SPECIALIZED void rank_in_tree(uint8_t *out, const any_f32 *in, int64_t count,
                              const pvi_stage *stage, int depth) {
    const float *tree = stage->table.entries;
    if (!SPECIAL_LOOPS) {
        descend_singly(out, in, count, tree, depth);
        return;
    }
    const bool has_leaves = 1 << (depth - 1) > PVI_TUNE_TREE_VECTORS * LANES;
    const int leaf_depth = has_leaves ? __builtin_ctzll(LANES) : 0;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += BYTES) {
        vf32 value[4];
        vi32 rank[4];
        prefetch_lines(&ahead, SEGMENTS);
        for (int64_t j = 0; j < 4; j++) {
            value[j] = (vf32)load(in + i + j * LANES);
            value[j] = (vf32)((vi32)value[j] & ~is_nan_f32(value[j]));
            rank[j] = -(value[j] > tree[1]);
        }
#pragma GCC unroll 8
        for (int level = 1; level < depth - leaf_depth; level++) {
            for (int64_t j = 0; j < 4; j++) {
                rank[j] += rank[j] - (value[j] > node_at(tree, level, rank[j]));
            }
        }
        const vi8 lowered =
            narrow_i32_twice(rank[0] - 128, rank[1] - 128, rank[2] - 128, rank[3] - 128);
        const vu8 top = (vu8)lowered ^ 0x80;
        store_result(out + i,
                     has_leaves ? (vu8)((vu16)top << leaf_depth) +
                                      rank_in_leaves(value, rank, tree + (1 << depth))
                                : top,
                     streams);
    }
}

static void rank_f32(void *out, const void *in, int64_t count, const pvi_stage *stage) {
#pragma GCC unroll 8
    for (int depth = 1; depth <= 8; depth++) {
        if (stage->table.count == 1 << depth) {
            rank_in_tree(out, in, count, stage, depth);
        }
    }
}

/* A value that is not near a threshold has the rank that its position gives. The others are
 * compared with that threshold, which for NaN is done with 0. */
static void rank_evenly(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const float *thresholds = stage->table.entries;
    const int last = stage->table.count - 1;
    const float first = thresholds[0];
    const float gain = pvi_level_gain(first, thresholds[last], last + 1);
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += BYTES) {
        vi32 rank[4];
        prefetch_lines(&ahead, SEGMENTS);
        for (int64_t j = 0; j < 4; j++) {
            vf32 value = (vf32)load((const any_f32 *)in + i + j * LANES);
            value = (vf32)((vi32)value & ~is_nan_f32(value));
            const vf32 position = min_f32(max_f32((value - first) * gain, splat_f32(-0.25F)),
                                          splat_f32((float)last + 0.25F));
            const vi32 nearest = round_to_i32(position);
            const vf32 beyond = position - __builtin_convertvector(nearest, vf32);
            const vi32 is_near = (vf32)((vi32)beyond & INT32_MAX) <= PVI_LEVEL_MARGIN;
            vi32 is_above = beyond > 0;
            if (__builtin_expect(any_set((vi8)is_near), 0)) {
                vf32 threshold;
                for (int k = 0; k < LANES; k++) {
                    threshold[k] = thresholds[nearest[k]];
                }
                is_above = value > threshold;
            }
            rank[j] = nearest - is_above - 128;
        }
        store_result((uint8_t *)out + i,
                     (vu8)narrow_i32_twice(rank[0], rank[1], rank[2], rank[3]) ^ 0x80, streams);
    }
}

static void rank_f64(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    for (int64_t i = 0; i < count; i++) {
        const double value = ((const any_f64 *)in)[i];
        ((uint8_t *)out)[i] = (uint8_t)pvi_nearest_level(stage->table.entries, stage->table.count,
                                                         isnan(value) ? 0 : value);
    }
}

#endif
