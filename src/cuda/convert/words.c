/* Rewrites copies so that a kernel moves words, and not the elements in them. */
#include "codec/bits.h"
#include "cuda/convert/convert.h"
#include "cuda/device/args.h"
#include "cuda/tuning.h"
#include "plan/indices.h"

static bool copies_rows(const pvi_plan *plan) {
    const int bits = plan->operand[PVI_DST].format.bits;
    return pvi_plan_moves_bits(plan) && bits == plan->conv.to.bits && !pvi_is_index_axis(plan, 0) &&
           plan->operand[PVI_DST].step[0] == bits;
}

/* The code of a wider format that holds padding in all but its first `skipped` components. */
static uint64_t padding_as(pvi_format wider, const pvi_plan *plan, int64_t skipped) {
    const pvi_format format = plan->operand[PVI_DST].format;
    uint8_t bytes[PVI_WORD_BITS / 8] = {0};
    for (int64_t i = skipped; i < wider.bits / format.bits; i++) {
        pvi_store_code(bytes, i * format.bits, format, plan->conv.fill[i % 2]);
    }
    return pvi_load_code(bytes, 0, wider);
}

bool pvi_copy_in_words(pvi_plan *wider, const pvi_plan *plan, bool needs_alignment,
                       int64_t known_bits) {
    const int bits = plan->operand[PVI_DST].format.bits;
    if (!copies_rows(plan) || bits == PVI_WORD_BITS || plan->operand[PVI_SRC].step[0] != bits) {
        return false;
    }
    const int64_t row_bits = plan->extent[0] * bits;
    int64_t unit = pvi_alignment_of(row_bits | plan->padding * bits, PVI_WORD_BITS);
    if (needs_alignment || row_bits < PVI_WORD_COPY_ROW_BITS) {
        unit = pvi_operand_alignment(plan, PVI_DST, 1, pvi_min(unit, known_bits));
        unit = pvi_operand_alignment(plan, PVI_SRC, 1, unit);
    }
    if (unit == bits || (unit < bits && !(needs_alignment && unit >= 8) && unit != PVI_WORD_BITS) ||
        (plan->padding != 0 && unit % bits != 0)) {
        return false;
    }
    *wider = *plan;
    wider->padding = 0;
    pvi_plan_regroup_copy(wider, wider, (int)unit);
    if (plan->padding == 0) {
        return true;
    }
    wider->conv.fill[0] = wider->conv.fill[1] = padding_as(wider->conv.to, plan, 0);
    return pvi_plan_pad_rows(wider, row_bits / unit, plan->padding * bits / unit);
}

bool pvi_padded_rows_as_words(pvi_plan *words, const pvi_plan *plan) {
    const pvi_format format = plan->operand[PVI_DST].format;
    const int64_t length = plan->extent[0];
    const int64_t word_bits = (length + plan->padding) * format.bits;
    const int64_t src_step = plan->operand[PVI_SRC].step[0];
    /* Bytes that run backwards are those of a big-endian number. */
    const bool is_reversed =
        src_step == -8 && format.bits == 8 && pvi_operand_alignment(plan, PVI_SRC, 1, 8) == 8;
    if (!copies_rows(plan) || format.big_endian || word_bits > PVI_WORD_BITS ||
        !pvi_is_power_of_two(word_bits) || (src_step != format.bits && !is_reversed)) {
        return false;
    }
    *words = *plan;
    pvi_operand *dst = &words->operand[PVI_DST];
    pvi_operand *src = &words->operand[PVI_SRC];
    dst->format = pvi_format_of(pv_uint((int)word_bits));
    src->format = pvi_format_of(pv_uint((int)length * format.bits));
    src->format.big_endian = is_reversed && length > 1;
    src->start += is_reversed ? (length - 1) * src_step : 0;
    words->extent[0] = 1;
    words->padding = 0;
    words->conv = (pvi_conversion){.from = src->format,
                                   .to = dst->format,
                                   .action = PVI_PROMOTE,
                                   .in_integers = true,
                                   .addend = {padding_as(dst->format, plan, length), 0}};
    pvi_plan_simplify(words);
    return true;
}
