/* The stage that looks codes up in the caller's table. It reads no byte but the entries'. */
#ifndef PVI_CPU_KERNELS_USER_TABLE_H
#define PVI_CPU_KERNELS_USER_TABLE_H

#include "codec/bits.h"
#include "cpu/kernels/streaming.h"

/* Lanes past the count may hold anything, so each index is masked. */
SPECIALIZED uint32_t index_at(const uint8_t *in, int64_t i, int in_bytes, uint32_t mask) {
    return (in_bytes == 1 ? in[i] : ((const any_u16 *)in)[i]) & mask;
}

/* Gathers the entries for one vector of results. */
SPECIALIZED vu8 entries_at(const uint8_t *entries, const uint8_t *in, int in_bytes, int out_bytes,
                           uint32_t mask) {
    vu64 words;
    for (int word = 0; word < BYTES / 8; word++) {
        uint64_t joined = 0;
        for (int k = 0; k < 8 / out_bytes; k++) {
            uint64_t entry = 0;
            memcpy(&entry,
                   entries +
                       (size_t)out_bytes * index_at(in, word * (8 / out_bytes) + k, in_bytes, mask),
                   (size_t)out_bytes);
            joined |= entry << 8 * out_bytes * k;
        }
        words[word] = joined;
    }
    return (vu8)words;
}

SPECIALIZED void look_up_dense(uint8_t *out, const uint8_t *in, int64_t count,
                               const pvi_stage *stage, int in_bytes, int out_bytes) {
    const uint8_t *entries = stage->list.data + (stage->list.start >> 3);
    const uint32_t mask = (uint32_t)pvi_mask(stage->list.index_bits);
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += PVI_LINE_BYTES / out_bytes) {
        vu8 result[LINE_VECTORS];
        prefetch_lines(&ahead, 1);
        for (int64_t j = 0; j < LINE_VECTORS; j++) {
            result[j] = entries_at(entries, in + (i + j * BYTES / out_bytes) * in_bytes, in_bytes,
                                   out_bytes, mask);
        }
        store_results(out + i * out_bytes, result, LINE_VECTORS, streams);
    }
}

SPECIALIZED void look_up_dense_from(uint8_t *out, const uint8_t *in, int64_t count,
                                    const pvi_stage *stage, int in_bytes) {
    if (stage->lane_log2 == 0) {
        look_up_dense(out, in, count, stage, in_bytes, 1);
    } else if (stage->lane_log2 == 1) {
        look_up_dense(out, in, count, stage, in_bytes, 2);
    } else if (stage->lane_log2 == 2) {
        look_up_dense(out, in, count, stage, in_bytes, 4);
    } else {
        look_up_dense(out, in, count, stage, in_bytes, 8);
    }
}

static void look_up_list(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_list_args list = stage->list;
    const int in_bytes = 1 << pvi_lane_log2(list.index_bits);
    if (!pvi_list_is_lanes(&list)) {
        const uint32_t mask = (uint32_t)pvi_mask(list.index_bits);
        for (int64_t i = 0; i < count; i++) {
            const uint64_t entry = pvi_load_code(
                list.data, list.start + index_at(in, i, in_bytes, mask) * list.step, list.format);
            memcpy((uint8_t *)out + (i << stage->lane_log2), &entry, (size_t)1 << stage->lane_log2);
        }
    } else if (in_bytes == 1) {
        look_up_dense_from(out, in, count, stage, 1);
    } else {
        look_up_dense_from(out, in, count, stage, 2);
    }
}

#endif
