/* The bounds of wide loads, and the slowest way to read: one code at a time. */
#include "cpu/run/source.h"

void pvi_source_confine(pvi_source *source, const pvi_operand *operand, int rank,
                        const pvi_box *region) {
    int64_t first_bit = operand->start;
    int64_t end_bit = operand->start + operand->format.bits;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t first = region->first[axis];
        const int64_t near = pvi_operand_offset(operand, axis, first);
        const int64_t far = pvi_operand_offset(operand, axis, first + region->extent[axis] - 1);
        first_bit += pvi_min(near, far);
        end_bit += pvi_max(near, far);
    }
    source->span = (pvi_bounds){first_bit >> 3, (end_bit + 7) >> 3};
}

static inline bool is_within_span(const pvi_source *source, pvi_bounds loads, int64_t bit) {
    return (bit >> 3) + loads.first >= source->span.first &&
           (bit >> 3) + loads.end <= source->span.end;
}

int64_t pvi_rows_to_load(const pvi_source *source, const pvi_loaded_rows *given, int64_t bit,
                         int64_t most) {
    const pvi_loaded_rows rows = *given;
    int64_t count = is_within_span(source, rows.loads, bit) ? most : 0;
    while (count > 0 && !is_within_span(source, rows.loads, bit + (count - 1) * rows.step)) {
        count--;
    }
    for (int64_t i = 0; !source->gapless && i < count; i++) {
        const uintptr_t row = (uintptr_t)source->data + (uintptr_t)((bit + i * rows.step) >> 3);
        if ((((row + (uintptr_t)rows.own.first) ^ (row + (uintptr_t)rows.loads.first)) |
             ((row + (uintptr_t)rows.own.end - 1) ^ (row + (uintptr_t)rows.loads.end - 1))) >=
            PVI_PAGE_BYTES) {
            count = i;
        }
    }
    for (int64_t i = 0; rows.ahead_bytes != 0 && i < count; i++, bit += rows.step) {
        pvi_prefetch_beyond(source->data + ((bit >> 3) + rows.own.first),
                            rows.own.end - rows.own.first,
                            (pvi_ahead){rows.ahead_bytes, rows.ahead_bytes});
    }
    return count;
}

/* Loads a code with one word where that word may be read, and otherwise byte by byte. */
static inline uint64_t code_at(const pvi_source *source, int64_t bit) {
    const int bits = source->format.bits;
    const uint8_t *byte = source->data + (bit >> 3);
    if (bits > 32 || (bit >> 3) + 8 > source->span.end ||
        (uintptr_t)byte % PVI_PAGE_BYTES > PVI_PAGE_BYTES - 8) {
        return pvi_load_code(source->data, bit, source->format);
    }
    uint64_t word = 0;
    memcpy(&word, byte, sizeof word);
    word = source->format.big_endian ? __builtin_bswap64(word) << (bit & 7)
                                     : word << (64 - bits - (bit & 7));
    return word >> (64 - bits);
}

void pvi_source_read_each(const pvi_source *source, uint8_t *out, int64_t bit, int64_t step,
                          int64_t count) {
    const pvi_source held = *source; /* Otherwise each store might change it. */
    const int lane_log2 = pvi_lane_log2(held.format.bits);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t code = code_at(&held, bit + i * step);
        memcpy(out + (i << lane_log2), &code, sizeof code);
    }
}
