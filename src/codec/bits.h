/* Reading and writing one code at any bit position. Only the code's own bytes are touched. */
#ifndef PVI_CODEC_BITS_H
#define PVI_CODEC_BITS_H

#include "codec/format.h"

/* The part of a code that lies in one byte. */
typedef struct pvi_bit_piece {
    int count;
    int byte_shift;
    int code_shift;
} pvi_bit_piece;

/* The piece that starts `done` bits into the code and `skip` bits into its byte. */
PVI_INLINE pvi_bit_piece pvi_piece_at(pvi_format format, int done, int skip) {
    pvi_bit_piece piece;
    piece.count = format.bits - done < 8 - skip ? format.bits - done : 8 - skip;
    piece.byte_shift = format.big_endian ? 8 - skip - piece.count : skip;
    piece.code_shift = format.big_endian ? format.bits - done - piece.count : done;
    return piece;
}

/* `bit` counts from the start of `data`, and may be negative. */
PVI_INLINE uint64_t pvi_load_code(const uint8_t *data, int64_t bit, pvi_format format) {
    const uint8_t *byte = data + (bit >> 3);
    uint64_t code = 0;
    for (int done = 0, skip = (int)(bit & 7); done < format.bits; skip = 0, byte++) {
        const pvi_bit_piece piece = pvi_piece_at(format, done, skip);
        code |= (uint64_t)((uint32_t)*byte >> piece.byte_shift & ((1U << piece.count) - 1))
                << piece.code_shift;
        done += piece.count;
    }
    return code;
}

/* Bits of `code` above the format's width are dropped; the other bits of a shared byte are kept. */
PVI_INLINE void pvi_store_code(uint8_t *data, int64_t bit, pvi_format format, uint64_t code) {
    uint8_t *byte = data + (bit >> 3);
    for (int done = 0, skip = (int)(bit & 7); done < format.bits; skip = 0, byte++) {
        const pvi_bit_piece piece = pvi_piece_at(format, done, skip);
        const uint32_t mask = ((1U << piece.count) - 1) << piece.byte_shift;
        const uint32_t kept = piece.count == 8 ? 0 : *byte & ~mask;
        *byte = (uint8_t)(kept | ((uint32_t)(code >> piece.code_shift) << piece.byte_shift & mask));
        done += piece.count;
    }
}

#endif
