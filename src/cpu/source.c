#include "cpu/source.h"

/* The empty bits between one index of an axis and the next, if the axes nest. */
static int64_t gap_bits(const pvi_plan *plan, const pvi_operand *operand, int axis) {
    const int64_t step = pvi_abs(operand->step[axis]);
    int64_t gap = step;
    for (int inner = 0; inner < plan->rank; inner++) {
        if (pvi_abs(operand->step[inner]) < step) {
            gap -= pvi_abs(pvi_operand_offset(operand, inner, plan->extent[inner] - 1));
        }
    }
    return gap;
}

void pvi_source_measure(pvi_source *source, const pvi_plan *plan, int role) {
    int64_t first_bit = 0;
    int64_t end_bit = 0;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    source->span = (pvi_bounds){first_bit >> 3, (end_bit + 7) >> 3};
    source->gapless = true;
    for (int axis = 0; axis < plan->rank; axis++) {
        source->gapless &= gap_bits(plan, &plan->operand[role], axis) / 8 < PVI_PAGE_BYTES;
    }
}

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
    const pvi_source held = *source; /* the stores could otherwise change it */
    const int lane_log2 = pvi_lane_log2(held.format.bits);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t code = code_at(&held, bit + i * step);
        memcpy(out + (i << lane_log2), &code, sizeof code);
    }
}
