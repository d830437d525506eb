/* The stage that looks codes up in the caller's table. It reads no byte but the entries'. */
#ifndef PVI_CPU_KERNELS_USER_TABLE_H
#define PVI_CPU_KERNELS_USER_TABLE_H

#include "codec/bits.h"
#include "cpu/kernels/lookup.h"

SPECIALIZED uint32_t index_at(const uint8_t *in, int64_t i, int in_bytes) {
    return in_bytes == 1 ? in[i] : ((const any_u16 *)in)[i];
}

/* Entries are loaded straight into their lanes. The gather instructions would be no faster, and on
 * several Xeons their microcode makes them ten times slower. */
#define DEFINE_ENTRIES_OF(bits)                                                                    \
    SPECIALIZED segment entries_of_##bits(const uint8_t *entries, const uint8_t *in,               \
                                          int in_bytes) {                                          \
        uint##bits##_t __attribute__((vector_size(PVI_SEGMENT_BYTES))) lanes = {0};                \
        _Pragma("GCC unroll 16") for (int i = 0; i < 8 * PVI_SEGMENT_BYTES / (bits); i++) {        \
            uint##bits##_t entry;                                                                  \
            memcpy(&entry, entries + sizeof entry * index_at(in, i, in_bytes), sizeof entry);      \
            lanes[i] = entry;                                                                      \
        }                                                                                          \
        return (segment)lanes;                                                                     \
    }
DEFINE_ENTRIES_OF(8)
DEFINE_ENTRIES_OF(16)
DEFINE_ENTRIES_OF(32)
DEFINE_ENTRIES_OF(64)
#undef DEFINE_ENTRIES_OF

/* Looks up one vector of results. */
SPECIALIZED vu8 entries_at(const uint8_t *entries, const uint8_t *in, int in_bytes, int out_bytes) {
    segment parts[SEGMENTS];
#pragma GCC unroll 4
    for (int64_t k = 0; k < SEGMENTS; k++) {
        const uint8_t *index = in + k * (PVI_SEGMENT_BYTES / out_bytes) * in_bytes;
        parts[k] = out_bytes == 1   ? entries_of_8(entries, index, in_bytes)
                   : out_bytes == 2 ? entries_of_16(entries, index, in_bytes)
                   : out_bytes == 4 ? entries_of_32(entries, index, in_bytes)
                                    : entries_of_64(entries, index, in_bytes);
    }
    return join_segments(parts);
}

SPECIALIZED void look_up_dense(uint8_t *out, const uint8_t *in, int64_t count,
                               const pvi_stage *stage, int in_bytes, int out_bytes) {
    const uint8_t *entries = stage->list.data + (stage->list.start >> 3);
    __asm__("" : "+r"(entries)); /* GCC would otherwise add its two parts for each entry. */
    const uint16_t mask =
        (uint16_t)(pvi_mask(stage->list.index_bits) * (in_bytes == 1 ? 0x101 : 1));
    const int64_t line_lanes = PVI_LINE_BYTES / out_bytes;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t first = 0; first < count; first += PVI_UNROLL) {
        /* Lanes past the count may hold anything, so the indices are masked. */
        _Alignas(PVI_LINE_BYTES) uint8_t index[2 * PVI_UNROLL];
        for (int64_t i = 0; i < (int64_t)PVI_UNROLL * in_bytes; i += BYTES) {
            store(index + i, (vu8)((vu16)load(in + first * in_bytes + i) & mask));
        }
        __asm__("" : "+m"(index)); /* Loading them is faster than taking them out of vectors. */
        for (int64_t i = 0; i < PVI_UNROLL; i += line_lanes) {
            vu8 result[LINE_VECTORS];
            prefetch_lines(&ahead, 1);
            for (int64_t j = 0; j < LINE_VECTORS; j++) {
                result[j] = entries_at(entries, index + (i + j * BYTES / out_bytes) * in_bytes,
                                       in_bytes, out_bytes);
            }
            store_results(out + (first + i) * out_bytes, result, LINE_VECTORS, streams);
        }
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
                list.data, list.start + (index_at(in, i, in_bytes) & mask) * list.step,
                list.format);
            memcpy((uint8_t *)out + (i << stage->lane_log2), &entry, (size_t)1 << stage->lane_log2);
        }
    } else if (SEGMENTS > 1 && list.index_bits == 8 && stage->lane_log2 == 0) {
        look_up_byte_by_rows(out, in, count, list.data + (list.start >> 3), stage);
    } else if (in_bytes == 1) {
        look_up_dense_from(out, in, count, stage, 1);
    } else {
        look_up_dense_from(out, in, count, stage, 2);
    }
}

#endif
