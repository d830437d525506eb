/* Reading and writing one code at any bit position. A code is the bit pattern that stores one
 * number. Only the bytes that hold some of its bits are touched. */
#ifndef PVI_CODEC_BITS_H
#define PVI_CODEC_BITS_H

#include "codec/format.h"

/* The part of a code that lies in one byte. */
typedef struct pvi_byte_part {
    int count;      /* How many bits it has. */
    int byte_shift; /* The position of its lowest bit in the byte. */
    int code_shift; /* The position of that bit in the code. */
} pvi_byte_part;

/* Finds the part that starts `done` bits into the code and `skip` bits into its byte. */
PVI_INLINE pvi_byte_part pvi_byte_part_at(pvi_format format, int done, int skip) {
    pvi_byte_part part;
    part.count = format.bits - done < 8 - skip ? format.bits - done : 8 - skip;
    part.byte_shift = format.big_endian ? 8 - skip - part.count : skip;
    part.code_shift = format.big_endian ? format.bits - done - part.count : done;
    return part;
}

/* Reads the code at position `bit`, which counts from the start of `data` and may be negative. */
PVI_INLINE uint64_t pvi_load_code(const uint8_t *data, int64_t bit, pvi_format format) {
    const uint8_t *byte = data + (bit >> 3);
    uint64_t code = 0;
    for (int done = 0, skip = (int)(bit & 7); done < format.bits; skip = 0, byte++) {
        const pvi_byte_part part = pvi_byte_part_at(format, done, skip);
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): at most 8 bits
        code |= (uint64_t)((uint32_t)*byte >> part.byte_shift & ((1U << part.count) - 1))
                << part.code_shift;
        done += part.count;
    }
    return code;
}

/* Writes a code. Bits of `code` above the format's width are dropped, and the other bits of a
 * shared byte are kept. */
PVI_INLINE void pvi_store_code(uint8_t *data, int64_t bit, pvi_format format, uint64_t code) {
    uint8_t *byte = data + (bit >> 3);
    for (int done = 0, skip = (int)(bit & 7); done < format.bits; skip = 0, byte++) {
        const pvi_byte_part part = pvi_byte_part_at(format, done, skip);
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): at most 8 bits
        const uint32_t mask = ((1U << part.count) - 1) << part.byte_shift;
        const uint32_t kept = part.count == 8 ? 0 : *byte & ~mask;
        *byte = (uint8_t)(kept | ((uint32_t)(code >> part.code_shift) << part.byte_shift & mask));
        done += part.count;
    }
}

#endif
