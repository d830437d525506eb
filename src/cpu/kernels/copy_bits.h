/* The kernel that copies rows which start or end within bytes. The bytes at their ends keep their
 * other bits, and no byte between the rows is touched. */
#ifndef PVI_CPU_KERNELS_COPY_BITS_H
#define PVI_CPU_KERNELS_COPY_BITS_H

enum {
    MAX_FIELD_BITS = 56 /* A field this long and its offset in a byte fit a 64-bit word. */
};

/* Takes a field that starts `in_skip` bits into a byte, and positions it as it will lie in a
 * little-endian word loaded from its first byte in the output, which it starts `skip` bits into. */
SPECIALIZED uint64_t place_field(const uint8_t *in, int in_skip, int skip, bool big_endian) {
    const uint64_t word =
        big_endian ? __builtin_bswap64(*(const any_u64 *)in) : *(const any_u64 *)in;
    const int left = big_endian ? in_skip - skip : skip - in_skip;
    const uint64_t turned = word << (left & 63) | word >> (-left & 63);
    return big_endian ? __builtin_bswap64(turned) : turned;
}

SPECIALIZED uint64_t field_mask(int skip, int64_t bits, bool big_endian) {
    const uint64_t ones = ((uint64_t)1 << bits) - 1;
    return big_endian ? __builtin_bswap64(ones << (63 - bits) << 1 >> skip) : ones << skip;
}

SPECIALIZED uint64_t merged(const uint8_t *old, uint64_t field, uint64_t mask, size_t size) {
    uint64_t word = 0;
    memcpy(&word, old, size);
    return word ^ ((word ^ field) & mask);
}

/* Writes fields that all start at the same bits of a byte, and so touch `size` + `last` bytes each:
 * in one word, or in two that overlap. */
SPECIALIZED void write_fields_in(pvi_bit_rows rows, size_t size, int64_t last, bool big_endian) {
    const int skip = (int)(rows.out_bit & 7);
    const uint64_t mask = field_mask(skip, rows.bits, big_endian);
    uint8_t *out = rows.out + (rows.out_bit >> 3);
    const uint8_t *in = rows.in + (rows.in_bit >> 3);
    for (; rows.count > 0; rows.count--, out += rows.out_step >> 3, in += rows.in_step >> 3) {
        const uint64_t field = place_field(in, (int)(rows.in_bit & 7), skip, big_endian);
        const uint64_t first = merged(out, field, mask, size);
        if (last != 0) {
            const uint64_t second = merged(out + last, field >> 8 * last, mask >> 8 * last, size);
            memcpy(out + last, &second, size);
        }
        memcpy(out, &first, size);
    }
}

SPECIALIZED void write_like_fields(pvi_bit_rows rows, bool big_endian) {
    const int64_t bytes = ((rows.out_bit & 7) + rows.bits + 7) >> 3;
    if (bytes == 1) {
        write_fields_in(rows, 1, 0, big_endian);
    } else if (bytes == 2) {
        write_fields_in(rows, 2, 0, big_endian);
    } else if (bytes == 3) {
        write_fields_in(rows, 2, 1, big_endian);
    } else if (bytes == 4) {
        write_fields_in(rows, 4, 0, big_endian);
    } else {
        write_fields_in(rows, 4, bytes - 4, big_endian);
    }
}

/* Writes fewer than 8 bits, within one byte. */
SPECIALIZED void write_in_byte(uint8_t *out, int skip, const uint8_t *in, int in_skip, int64_t bits,
                               bool big_endian) {
    *out = (uint8_t)merged(out, place_field(in, in_skip, skip, big_endian),
                           field_mask(skip, bits, big_endian), 1);
}

/* Copies `size` bytes of a stream that starts `skip` bits into `in`. Each takes its low bits from
 * one byte and its high bits from the neighbouring one. */
SPECIALIZED void copy_shifted(uint8_t *out, const uint8_t *in, int skip, size_t size,
                              bool big_endian) {
    const uint8_t *low = in + big_endian;
    const uint8_t *high = in + !big_endian;
    const int down = big_endian ? 8 - skip : skip;
    const uint64_t low_mask = 0x0101010101010101U * (0xffU >> down);
    if (size <= sizeof(uint64_t)) {
        const uint64_t word = (*(const any_u64 *)low >> down & low_mask) |
                              (*(const any_u64 *)high << (8 - down) & ~low_mask);
        memcpy(out, &word, size);
        return;
    }
    const bool is_full = size == (size_t)BYTES;
    const vu64 lows = (vu64)(is_full ? load(low) : broadcast_segment(low));
    const vu64 highs = (vu64)(is_full ? load(high) : broadcast_segment(high));
    const vu8 bytes = (vu8)((lows >> down & low_mask) | (highs << (8 - down) & ~low_mask));
    if (is_full) {
        store(out, bytes);
    } else {
        store_segment(out, extract_segment(bytes, 0));
    }
}

/* Writes rows that all start at the same bits of a byte, and have at least `size` whole bytes. The
 * last move overlaps the one before. */
SPECIALIZED void write_long_rows(pvi_bit_rows rows, size_t size, bool big_endian) {
    const int64_t head = -rows.out_bit & 7;
    const int64_t bytes = (rows.bits - head) >> 3;
    const int64_t tail = (rows.bits - head) & 7;
    const int64_t last = bytes - (int64_t)size;
    const int skip = (int)((rows.in_bit + head) & 7);
    const uint8_t *in = rows.in + ((rows.in_bit + head) >> 3);
    uint8_t *out = rows.out + ((rows.out_bit + head) >> 3);
    for (; rows.count > 0; rows.count--, out += rows.out_step >> 3, in += rows.in_step >> 3) {
        if (head != 0) {
            write_in_byte(out - 1, (int)(rows.out_bit & 7), in - (skip < head),
                          (int)(rows.in_bit & 7), head, big_endian);
        }
        for (int64_t i = 0; i < last; i += (int64_t)size) {
            copy_shifted(out + i, in + i, skip, size, big_endian);
        }
        copy_shifted(out + last, in + last, skip, size, big_endian);
        if (tail != 0) {
            write_in_byte(out + bytes, 0, in + bytes, skip, tail, big_endian);
        }
    }
}

SPECIALIZED void write_like_rows(pvi_bit_rows rows, bool big_endian) {
    const int64_t whole = (rows.bits - (-rows.out_bit & 7)) >> 3;
    if (whole >= BYTES) {
        write_long_rows(rows, BYTES, big_endian);
    } else if (whole >= PVI_SEGMENT_BYTES) {
        write_long_rows(rows, PVI_SEGMENT_BYTES, big_endian);
    } else if (whole >= 8) {
        write_long_rows(rows, 8, big_endian);
    } else if (rows.bits > MAX_FIELD_BITS) {
        write_long_rows(rows, 4, big_endian);
    } else {
        write_like_fields(rows, big_endian);
    }
}

/* Takes one pass for each bit that the rows start at. The masks are then constant, and a byte that
 * two rows share is not loaded right after it was stored. */
SPECIALIZED void copy_bit_rows_as(pvi_bit_rows rows, bool big_endian) {
    const int passes_log2 = 3 - __builtin_ctzll((uint64_t)(rows.out_step | rows.in_step | 8));
    pvi_bit_rows pass = rows;
    pass.out_step *= 1 << passes_log2;
    pass.in_step *= 1 << passes_log2;
    for (int64_t first = 0; first < pvi_min(1 << passes_log2, rows.count); first++) {
        pass.count = ((rows.count - first - 1) >> passes_log2) + 1;
        write_like_rows(pass, big_endian);
        pass.out_bit += rows.out_step;
        pass.in_bit += rows.in_step;
    }
}

static void copy_bit_rows(const pvi_bit_rows *rows, bool big_endian) {
    if (big_endian) {
        copy_bit_rows_as(*rows, true);
    } else {
        copy_bit_rows_as(*rows, false);
    }
}

#endif
