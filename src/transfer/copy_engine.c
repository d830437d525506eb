/* Recognises the plans that are pitched copies, and weighs the copy engine against a kernel. */
#include "transfer/copy_engine.h"

#include "base/order.h"
#include "transfer/side.h"

/* The shortest rows that are given to the copy engine. It takes 2 to 5 ns for a row however short
 * that is, while PCIe carries about 40 bytes a nanosecond. */
enum {
    LONG_ROW_BYTES = 512,
    /* If the host's rows are padded, the alternatives cost more, so shorter rows are worth it: an
     * upload would carry the padding along, and a kernel's writes to part of a cache line cost more
     * than the copy engine's shortest rows. */
    PADDED_UPLOAD_ROW_BYTES = 96,
    PADDED_DOWNLOAD_ROW_BYTES = 1,
    PAGE_BITS = 8 * 4096
};

static bool is_plain_copy(const pvi_plan *plan) {
    return pvi_plan_moves_bits(plan) && !plan->clipped && !plan->lists &&
           plan->operand[PVI_DST].format.bits == plan->operand[PVI_SRC].format.bits;
}

static bool find_pitch(const pvi_operand *operand, int axis, int64_t row_bytes, int64_t *pitch) {
    *pitch = operand->step[axis] / 8;
    return operand->step[axis] % 8 == 0 && *pitch >= row_bytes && *pitch <= INT32_MAX;
}

static bool rows_are_long_enough(const pvi_pitched_copy *rows, int side) {
    if ((side == PVI_DST ? rows->dst_pitch : rows->src_pitch) == rows->row_bytes) {
        return rows->row_bytes >= LONG_ROW_BYTES;
    }
    return rows->row_bytes >=
           (side == PVI_DST ? PADDED_DOWNLOAD_ROW_BYTES : PADDED_UPLOAD_ROW_BYTES);
}

bool pvi_plan_as_pitched_copy(const pvi_plan *plan, int side, pvi_pitched_copy *rows) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    if (!is_plain_copy(plan)) {
        return false;
    }
    /* Where there are gaps between the elements, each is a row. */
    const int bits = dst->format.bits;
    const int outer = dst->step[0] == bits && src->step[0] == bits;
    const int64_t row_bits = outer ? plan->extent[0] * bits : bits;
    if (plan->rank > outer + 1 || ((dst->start | src->start | row_bits) & 7) != 0) {
        return false;
    }
    *rows = (pvi_pitched_copy){dst->data + dst->start / 8, src->data + src->start / 8, row_bits / 8,
                               .count = plan->rank > outer ? plan->extent[outer] : 1};
    return rows->count == 1 ||
           (rows->count <= INT32_MAX && find_pitch(dst, outer, rows->row_bytes, &rows->dst_pitch) &&
            find_pitch(src, outer, rows->row_bytes, &rows->src_pitch) &&
            rows_are_long_enough(rows, side));
}

bool pvi_packs_by_copy_engine(const pvi_plan *plan, int side, int role) {
    pvi_plan packed = *plan;
    pvi_plan copy;
    pvi_pitched_copy rows;
    pvi_plan_redirect(&packed, role, plan->operand[role].data, &copy);
    return pvi_plan_as_pitched_copy(&copy, side, &rows);
}

static pvi_span span_of(const pvi_plan *plan, int role) {
    int64_t first_bit, end_bit;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    return (pvi_span){plan->operand[role].data + (first_bit >> 3),
                      ((end_bit + 7) >> 3) - (first_bit >> 3)};
}

/* The distance from the start of one span to the start of another. */
static int64_t distance_bytes(pvi_span from, pvi_span to) {
    return (int64_t)((uintptr_t)to.first - (uintptr_t)from.first);
}

uint32_t pvi_interleaved_pieces(const pvi_plan *plan, int role) {
    if (pvi_side_has_low(plan, PVI_SRC)) {
        const pvi_span high = span_of(plan, PVI_SRC);
        const pvi_span low = span_of(plan, PVI_LOW);
        const int64_t distance = distance_bytes(high, low);
        if (distance < high.bytes && -distance < low.bytes) {
            return 1U << PVI_SRC | 1U << PVI_LOW;
        }
    }
    return 1U << role;
}

/* Whether an operand has a gap of a page or more. Such a page need not be pinned or even mapped. */
static bool skips_a_page(const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, operand->step, plan->rank);
    const int fixed_axes = pvi_holds_records(plan, role) ? plan->row_axis + 1 : 0;
    int64_t span_bits =
        fixed_axes > 0 ? 8 * pvi_row_bytes(plan, plan->extent) : operand->format.bits;
    for (int place = 0; place < plan->rank; place++) {
        const int64_t step = order[place] < fixed_axes ? 0 : pvi_abs(operand->step[order[place]]);
        if (step - span_bits >= PAGE_BITS) {
            return true;
        }
        span_bits += step * (plan->extent[order[place]] - 1);
    }
    return false;
}

bool pvi_uploads_as_span(const pvi_plan *plan, uint32_t pieces, pvi_span *span) {
    const int role = __builtin_ctz(pieces);
    const bool is_pair = pieces != 1U << role;
    int64_t packed_bytes = pvi_plan_packed_bytes(plan, role);
    *span = span_of(plan, role);
    if (is_pair) {
        const pvi_span low = span_of(plan, PVI_LOW);
        const int64_t distance = distance_bytes(*span, low);
        span->bytes = pvi_max(span->bytes, distance + low.bytes) - pvi_min(distance, 0);
        span->first = distance < 0 ? low.first : span->first;
        packed_bytes += pvi_plan_packed_bytes(plan, PVI_LOW);
    }
    if (span->bytes > 2 * packed_bytes || skips_a_page(plan, role) ||
        (is_pair && skips_a_page(plan, PVI_LOW))) {
        return false;
    }
    /* The copy engine is faster on one long row than on many, by more than a little padding
     * costs. */
    return is_pair || span->bytes - packed_bytes <= packed_bytes / 16 ||
           !pvi_packs_by_copy_engine(plan, PVI_SRC, role);
}
