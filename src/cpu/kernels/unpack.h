/* The kernels from packed codes to lanes: `unpack` for dense codes of 1, 2 or 4 bits, and `gather`
 * for codes in any pattern that a pvi_shuffle describes. */
#ifndef PVI_CPU_KERNELS_UNPACK_H
#define PVI_CPU_KERNELS_UNPACK_H

SPECIALIZED vu8 unpack_vector(const uint8_t *in, int bits, bool big_endian) {
    if (bits == 1) {
        const vu8 bit = (vu8)((vu64){0} + (big_endian ? 0x0102040810204080U : 0x8040201008040201U));
        return (vu8)((load_eightfold(in) & bit) == bit) & 1;
    }
    if (bits == 2) {
        const vu32 byte = (vu32)load_u8_as_i32(in);
        const vu32 halves = big_endian ? byte >> 4 | byte << 16 : byte | byte << 12;
        return (vu8)(big_endian ? halves >> 2 | halves << 8 : halves | halves << 6) & 3;
    }
    const vu16 byte = load_u8_as_u16(in);
    return (vu8)(big_endian ? byte >> 4 | byte << 8 : byte | byte << 4) & 15;
}

SPECIALIZED void unpack_as(uint8_t *out, const uint8_t *in, int64_t count, int bits,
                           bool big_endian) {
    for (int64_t i = 0; i < count; i += PVI_UNROLL, in += PVI_UNROLL * bits / 8) {
        for (int64_t j = 0; j < PVI_UNROLL; j += BYTES) {
            store(out + i + j, unpack_vector(in + j * bits / 8, bits, big_endian));
        }
    }
}

SPECIALIZED void unpack_in_order(uint8_t *out, const uint8_t *in, int64_t count, int bits,
                                 bool big_endian) {
    if (bits == 1) {
        unpack_as(out, in, count, 1, big_endian);
    } else if (bits == 2) {
        unpack_as(out, in, count, 2, big_endian);
    } else {
        unpack_as(out, in, count, 4, big_endian);
    }
}

static void unpack(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format) {
    if (format.big_endian) {
        unpack_in_order(out, in, count, format.bits, true);
    } else {
        unpack_in_order(out, in, count, format.bits, false);
    }
}

/* The variants of the gather's loop, from the cheapest. The numbers are the bits of a lane. */
typedef enum gather_kind {
    GATHER_BYTES,
    GATHER_SHIFTED,
    GATHER_8,
    GATHER_16,
    GATHER_16_SPILLING,
    GATHER_32
} gather_kind;

typedef struct gatherer {
    vu8 shuffle[2];
    vu8 factor[2];
    int bits;
    int shift;
} gatherer;

SPECIALIZED vu8 gather_vector(vu8 bytes, const gatherer *how, gather_kind kind) {
    const vu8 first = shuffle(bytes, how->shuffle[0]);
    const vu8 second = shuffle(bytes, how->shuffle[1]);
    if (kind == GATHER_BYTES) {
        return first;
    }
    if (kind == GATHER_SHIFTED) {
        return (vu8)((vu16)first >> how->shift) & (uint8_t)pvi_mask(how->bits);
    }
    if (kind == GATHER_32) {
        const vu32 factor = (vu32)how->factor[0];
        const vu32 below = (vu32)((vu16)second * (vu16)factor) >> 8;
        return (vu8)(((vu32)first * factor | below) >> (32 - how->bits));
    }
    const vu16 field = (vu16)first * (vu16)how->factor[0];
    const vu16 other = (vu16)second * (vu16)how->factor[1];
    if (kind == GATHER_8) {
        return (vu8)(field >> (16 - how->bits) | other >> (16 - how->bits) << 8);
    }
    return (vu8)((kind == GATHER_16 ? field : field | other >> 8) >> (16 - how->bits));
}

static inline gatherer gatherer_of(const pvi_shuffle *masks) {
    return (gatherer){{broadcast_segment(masks->shuffle[0]), broadcast_segment(masks->shuffle[1])},
                      {broadcast_segment(masks->factor[0]), broadcast_segment(masks->factor[1])},
                      masks->bits,
                      masks->shift};
}

enum {
    HELD_LOADS = 4 /* The masks of so many stay in registers. */
};

/* Merges the shuffles of the rows that are `pitch` apart. The first `held` are in `how`. */
SPECIALIZED vu8 merge_loads(const uint8_t *in, int64_t pitch, const pvi_shuffle *masks,
                            const gatherer *how, const int64_t *offset, int held,
                            gather_kind kind) {
    vu8 lanes = {0};
#pragma GCC unroll 4
    for (int k = 0; k < held; k++) {
        lanes |= gather_vector(load_segments(in + offset[k], pitch), &how[k], kind);
    }
    for (int k = 0; held == 0 && k < masks->loads; k++) {
        const gatherer later = gatherer_of(&masks[k]);
        lanes |= gather_vector(load_segments(in + masks[k].offset_bytes, pitch), &later, kind);
    }
    return lanes;
}

SPECIALIZED void gather_with(pvi_rows rows, pvi_row_sets sets, const pvi_shuffle *masks, int held,
                             gather_kind kind) {
    gatherer how[HELD_LOADS];
    int64_t offset[HELD_LOADS];
    for (int k = 0; k < held; k++) {
        how[k] = gatherer_of(&masks[k]);
        offset[k] = masks[k].offset_bytes;
    }
    for (; sets.count > 0; sets.count--, rows.in += sets.in_pitch, rows.out += sets.out_pitch) {
        const uint8_t *in = rows.in;
        uint8_t *out = rows.out;
        int64_t left = rows.count;
        for (; left >= SEGMENTS; left -= SEGMENTS) {
            const vu8 lanes = merge_loads(in, rows.in_pitch, masks, how, offset, held, kind);
            if (rows.out_pitch == PVI_SEGMENT_BYTES) {
                store(out, lanes);
            } else {
                store_segments(out, rows.out_pitch, lanes);
            }
            in += SEGMENTS * rows.in_pitch;
            out += SEGMENTS * rows.out_pitch;
        }
        for (; left > 0; left--, in += rows.in_pitch, out += rows.out_pitch) {
            store_segment(out,
                          extract_segment(merge_loads(in, 0, masks, how, offset, held, kind), 0));
        }
    }
}

SPECIALIZED void gather_as(pvi_rows rows, pvi_row_sets sets, const pvi_shuffle *masks,
                           gather_kind kind) {
    const int loads = masks->loads;
    if (loads == 1) {
        gather_with(rows, sets, masks, 1, kind);
    } else if (SPECIAL_LOOPS && loads == 2) {
        gather_with(rows, sets, masks, 2, kind);
    } else if (SPECIAL_LOOPS && kind == GATHER_BYTES && loads == 3) {
        gather_with(rows, sets, masks, 3, kind);
    } else if (SPECIAL_LOOPS && kind == GATHER_BYTES && loads == HELD_LOADS) {
        gather_with(rows, sets, masks, HELD_LOADS, kind);
    } else {
        gather_with(rows, sets, masks, 0, kind);
    }
}

static void gather(const pvi_rows *rows, const pvi_row_sets *sets, const pvi_shuffle *masks) {
    if (masks->whole_bytes) {
        gather_as(*rows, *sets, masks, GATHER_BYTES);
    } else if (masks->shift >= 0) {
        gather_as(*rows, *sets, masks, GATHER_SHIFTED);
    } else if (masks->bits <= 8) {
        gather_as(*rows, *sets, masks, GATHER_8);
    } else if (masks->bits > 16) {
        gather_as(*rows, *sets, masks, GATHER_32);
    } else if (masks->spills) {
        gather_as(*rows, *sets, masks, GATHER_16_SPILLING);
    } else {
        gather_as(*rows, *sets, masks, GATHER_16);
    }
}

#endif
