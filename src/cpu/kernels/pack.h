/* The kernel that packs lanes into a dense stream of codes, of any width and in either bit
 * order. */
#ifndef PVI_CPU_KERNELS_PACK_H
#define PVI_CPU_KERNELS_PACK_H

#include "cpu/kernels/narrow.h"

static const segment byte_positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

static inline vu8 in_every_segment(segment value) {
    return broadcast_segment((const uint8_t *)&value);
}

static void pack_single_bits(uint8_t *out, const uint8_t *in, int64_t count, bool big_endian) {
    const vu8 order = in_every_segment(byte_positions ^ 7);
    for (int64_t i = 0; i < count; i += BYTES, out += BYTES / 8) {
        const uint64_t bits = low_bits(big_endian ? shuffle(load(in + i), order) : load(in + i));
        memcpy(out, &bits, BYTES / 8);
    }
}

/* Joins each two neighbouring bytes, which hold a code of 2 or 4 bits each, into one byte with
 * both. The multiplication puts the pair in the high byte of a 16-bit lane. */
SPECIALIZED vu8 join_neighbours(vu8 a, vu8 b, int bits, bool big_endian) {
    const uint8_t mask = (uint8_t)pvi_mask(bits);
    const uint16_t factor = (uint16_t)(big_endian ? 1 + (256 << bits) : 256 + (1 << bits));
    return (vu8)narrow_i16((vi16)((vu16)(a & mask) * factor) >> 8,
                           (vi16)((vu16)(b & mask) * factor) >> 8);
}

static void pack_nibbles(uint8_t *out, const uint8_t *in, int64_t count, bool big_endian) {
    for (int64_t i = 0; i < count; i += 2 * BYTES, out += BYTES) {
        const vu8 second =
            2 * BYTES <= PVI_UNROLL || i + BYTES < count ? load(in + i + BYTES) : (vu8){0};
        store(out, join_neighbours(load(in + i), second, 4, big_endian));
    }
}

static void pack_bit_pairs(uint8_t *out, const uint8_t *in, int64_t count, bool big_endian) {
    for (int64_t i = 0; i < count; i += 4 * BYTES, out += BYTES) {
        vu8 part[4];
        for (int64_t j = 0; j < 4; j++) {
            part[j] = i + j * BYTES < count ? load(in + i + j * BYTES) : (vu8){0};
        }
        store(out,
              join_neighbours(join_neighbours(part[0], part[1], 2, big_endian),
                              join_neighbours(part[2], part[3], 2, big_endian), 4, big_endian));
    }
}

/* Packs codes of 16, 24, 32 or 64 bits, which takes only a byte shuffle. */
static void pack_whole_bytes(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format) {
    static const segment thirds = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    static const segment thirds_reversed = {2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12};
    const int64_t bytes = count << pvi_lane_log2(format.bits);
    if (format.bits == 24) {
        const vu8 order = in_every_segment(format.big_endian ? thirds_reversed : thirds);
        for (int64_t i = 0; i < bytes; i += BYTES, out += 12 * SEGMENTS) {
            store_segments(out, 12, shuffle(load(in + i), order));
        }
        return;
    }
    const uint8_t reversal = (uint8_t)(format.big_endian ? format.bits / 8 - 1 : 0);
    const vu8 order = in_every_segment(byte_positions ^ reversal);
    for (int64_t i = 0; i < bytes; i += BYTES) {
        store(out + i, shuffle(load(in + i), order));
    }
}

/* In each field of 2 * `half` bits, joins the low `bits` bits of the two halves into one run of
 * bits. */
SPECIALIZED vu64 join_halves(vu64 value, int half, int bits, bool big_endian) {
    const uint64_t mask = pvi_mask(bits) * (~(uint64_t)0 / pvi_mask(2 * half));
    return big_endian ? (value & mask) << bits | (value >> half & mask)
                      : (value & mask) | (value >> (half - bits) & mask << bits);
}

/* Packs codes that cross byte boundaries. Neighbours are joined until each 64-bit word holds one
 * run of bits. The two runs of a segment then make whole bytes; they meet at a byte boundary or in
 * the middle of a byte. */
SPECIALIZED void pack_joining(uint8_t *out, const uint8_t *in, int64_t count, int bits,
                              int lane_bits, bool big_endian) {
    const int run_bits = 64 / lane_bits * bits;
    const uint8_t meeting = (uint8_t)(run_bits / 8);
    const uint8_t reversal = big_endian ? 7 : 0;
    const vu8 places = in_every_segment(byte_positions);
    const vu8 first_order = (places ^ reversal) | (vu8)(places > 7);
    const vu8 second_order = (((places - meeting) ^ reversal) + 8) | (vu8)(places - meeting > 7);
    vu64 shift = {0};
    for (int i = 0; i < BYTES / 8; i++) {
        const int skipped = i % 2 * (run_bits % 8);
        shift[i] = (uint64_t)(big_endian ? 64 - run_bits - skipped : skipped);
    }
    const int64_t pitch = run_bits / 4;
    for (int64_t i = 0; i < count * (lane_bits / 8); i += BYTES, out += pitch * SEGMENTS) {
        vu64 runs = (vu64)load(in + i);
        runs = lane_bits <= 8 ? join_halves(runs, 8, run_bits / 8, big_endian) : runs;
        runs = lane_bits <= 16 ? join_halves(runs, 16, run_bits / 4, big_endian) : runs;
        runs = join_halves(runs, 32, run_bits / 2, big_endian) << shift;
        store_segments(out, pitch,
                       shuffle((vu8)runs, first_order) | shuffle((vu8)runs, second_order));
    }
}

/* Packs codes one by one. This is for odd widths above 16, where the four codes of a segment do not
 * fill whole bytes. */
SPECIALIZED void pack_serially(uint8_t *out, const any_u32 *in, int64_t count, int bits,
                               bool big_endian) {
    uint64_t held = 0;
    int held_bits = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t code = in[i] & pvi_mask(bits);
        held |= code << (big_endian ? 64 - held_bits - bits : held_bits);
        held_bits += bits;
        *(any_u64 *)out = big_endian ? __builtin_bswap64(held) : held;
        out += held_bits / 8;
        held = big_endian ? held << (held_bits & ~7) : held >> (held_bits & ~7);
        held_bits &= 7;
    }
}

SPECIALIZED void pack_across_bytes(uint8_t *out, const uint8_t *in, int64_t count, int bits,
                                   bool big_endian) {
    if (bits < 8) {
        pack_joining(out, in, count, bits, 8, big_endian);
    } else if (bits < 16) {
        pack_joining(out, in, count, bits, 16, big_endian);
    } else if (bits % 2 == 0) {
        pack_joining(out, in, count, bits, 32, big_endian);
    } else {
        pack_serially(out, (const any_u32 *)in, count, bits, big_endian);
    }
}

/* It is not inlined, so that the other widths do not pay for its large frame. */
__attribute__((noinline)) static void pack_other_widths(uint8_t *out, const uint8_t *in,
                                                        int64_t count, pvi_format format) {
    if (format.big_endian) {
        pack_across_bytes(out, in, count, format.bits, true);
    } else {
        pack_across_bytes(out, in, count, format.bits, false);
    }
}

static void pack(uint8_t *out, const uint8_t *in, int64_t count, pvi_format format) {
    if (format.bits == 1) {
        pack_single_bits(out, in, count, format.big_endian);
    } else if (format.bits == 2) {
        pack_bit_pairs(out, in, count, format.big_endian);
    } else if (format.bits == 4) {
        pack_nibbles(out, in, count, format.big_endian);
    } else if (format.bits % 8 == 0) {
        pack_whole_bytes(out, in, count, format);
    } else {
        pack_other_widths(out, in, count, format);
    }
}

#endif
