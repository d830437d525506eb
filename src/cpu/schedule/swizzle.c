/* Finds whether a plan only moves bytes, the record that repeats in it, and the order of work. */
#include "cpu/schedule/swizzle.h"

#include "base/large.h"
#include "base/order.h"
#include "cpu/schedule/reading.h"
#include "cpu/tuning.h"
#include "program/program.h"

/* ---- One element ---- */

/* Whether each result is its code, shifted: no value saturates, and no sign is extended. */
static bool only_shifts(const pvi_conversion *conv) {
    if (conv->action == PVI_KEEP_BITS) {
        return true;
    }
    if (!pvi_converts_integers(conv) || conv->conjugate || conv->symmetric || conv->from_missing) {
        return false;
    }
    const int bits = conv->from.bits + conv->shift;
    const bool to_signed = conv->to.family == PVI_SIGNED;
    return conv->from.family == PVI_UNSIGNED
               ? bits + to_signed <= conv->to.bits
               : conv->from.family == PVI_SIGNED && to_signed && bits == conv->to.bits;
}

/* Whether each code lies across a 16-bit word of its own, as in P010, and still fits it once it is
 * shifted. Then it sets how the word is shifted. */
static bool shifts_words(pvi_word_shift *words, const pvi_plan *plan, int shift) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int bits = src->format.bits;
    const int skip = (int)(src->start & 7);
    if (src->format.family != PVI_UNSIGNED || src->format.big_endian || skip + bits <= 8 ||
        skip + bits > 16 || bits + shift > 16 || pvi_step_bits(src, 0, plan->rank) % 16 != 0) {
        return false;
    }
    *words =
        (pvi_word_shift){(int)pvi_max(shift - skip, 0), (int)pvi_max(skip - shift, 0),
                         (uint16_t)(pvi_mask(bits + shift) & ~pvi_mask((int)pvi_max(shift, 0)))};
    return true;
}

/* The place in memory of a code's byte, counting from its least significant. */
static int byte_place(pvi_format format, int bytes, int rank) {
    return format.big_endian ? bytes - 1 - rank : rank;
}

/* Sets the record to one element. Returns false if that is not made of bytes of the source. */
static bool map_element(pvi_swizzle_schedule *swizzle, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    if (plan->roles != (1U << PVI_DST | 1U << PVI_SRC) || plan->record || plan->lists ||
        !only_shifts(conv) || dst->format.bits != conv->to.bits ||
        src->format.bits != conv->from.bits ||
        (dst->format.bits | dst->start | pvi_step_bits(dst, 0, plan->rank)) % 8 != 0) {
        return false;
    }
    int shift = conv->action == PVI_KEEP_BITS ? 0 : conv->shift;
    int src_bytes = src->format.bits / 8;
    swizzle->words = (pvi_word_shift){0};
    if ((src->format.bits | src->start | pvi_step_bits(src, 0, plan->rank) | shift) % 8 != 0) {
        if (!shifts_words(&swizzle->words, plan, shift)) {
            return false;
        }
        shift = 0;
        src_bytes = 2;
    }
    const int bytes = dst->format.bits / 8;
    for (int rank = 0; rank < bytes; rank++) {
        const int src_rank = rank - shift / 8;
        swizzle->source[byte_place(dst->format, bytes, rank)] =
            src_rank < 0 || src_rank >= src_bytes ? PVI_CONSTANT_BYTE
                                                  : byte_place(src->format, src_bytes, src_rank);
        swizzle->fill[rank] = 0;
    }
    swizzle->record_bytes = bytes;
    return true;
}

/* ---- The record ---- */

static void add_axis(pvi_swizzle_schedule *swizzle, const pvi_plan *plan, int axis) {
    const int64_t bytes = swizzle->record_bytes;
    const int64_t step = plan->operand[PVI_SRC].step[axis] / 8;
    swizzle->record_bytes *= plan->extent[axis];
    for (int64_t i = bytes; i < swizzle->record_bytes; i++) {
        const int64_t before = swizzle->source[i - bytes];
        swizzle->source[i] = before == PVI_CONSTANT_BYTE ? before : before + step;
        swizzle->fill[i] = swizzle->fill[i - bytes];
    }
    const pvi_format format = plan->operand[PVI_DST].format;
    for (int64_t i = 0; axis == 0 && i < plan->padding; i++, swizzle->record_bytes += bytes) {
        for (int rank = 0; rank < bytes; rank++) {
            const int64_t place = swizzle->record_bytes + byte_place(format, (int)bytes, rank);
            swizzle->source[place] = PVI_CONSTANT_BYTE;
            swizzle->fill[place] = (uint8_t)(plan->conv.fill[i % 2] >> 8 * rank);
        }
    }
}

/* Adds axes to the record while it stays short and dense. Returns the first that it leaves. */
static int add_axes(pvi_swizzle_schedule *swizzle, const pvi_plan *plan) {
    const int64_t *step = plan->operand[PVI_DST].step;
    int axis = 0;
    for (; axis < plan->rank - 1 && step[axis] == 8 * swizzle->record_bytes; axis++) {
        const int64_t length = plan->extent[axis] + (axis == 0 ? plan->padding : 0);
        if (length > PVI_SWIZZLE_RECORD_BYTES / swizzle->record_bytes ||
            step[axis + 1] != step[axis] * length) {
            break;
        }
        add_axis(swizzle, plan, axis);
    }
    return axis;
}

/* In place, a line's loads must not see what another line has written. */
static bool may_be_in_place(const pvi_plan *plan) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    return dst->format.bits == src->format.bits &&
           memcmp(dst->step, src->step, (size_t)plan->rank * sizeof dst->step[0]) == 0;
}

/* Finds where a record's sources end, and returns the bytes that they span. */
static int64_t measure_record(pvi_swizzle_schedule *swizzle) {
    int64_t first = 0;
    swizzle->record_end = 0;
    for (int64_t i = 0; i < swizzle->record_bytes; i++) {
        if (swizzle->source[i] != PVI_CONSTANT_BYTE) {
            first = pvi_min(first, swizzle->source[i]);
            swizzle->record_end = pvi_max(swizzle->record_end, swizzle->source[i] + 1);
        }
    }
    return swizzle->record_end - first;
}

/* Tries the first bytes of the record as one, with rows along an axis. */
static bool try_rows(pvi_swizzle_schedule *swizzle, const pvi_plan *plan, int axis,
                     const pvi_work *work) {
    const int64_t bytes = plan->operand[PVI_DST].step[axis] / 8;
    const int64_t step = plan->operand[PVI_SRC].step[axis] / 8;
    const int64_t common = pvi_alignment_of(bytes, PVI_LINE_BYTES);
    swizzle->row_axis = axis;
    swizzle->record_bytes = bytes;
    swizzle->record_step = step;
    swizzle->period_records = PVI_LINE_BYTES / common;
    swizzle->line_count = bytes / common;
    const int64_t span = measure_record(swizzle);
    swizzle->has_compact_rows = span + pvi_abs(step) < PVI_PAGE_BYTES;
    if (step == 0 || pvi_abs(step) > PVI_TUNE_SWIZZLE_SPREAD * bytes ||
        (span > PVI_TUNE_SWIZZLE_SPREAD * bytes && bytes > PVI_TUNE_SWIZZLE_PLANES_BYTES) ||
        swizzle->line_count > (may_be_in_place(plan) ? 1 : PVI_SWIZZLE_LINES) ||
        plan->extent[axis] < swizzle->period_records ||
        (work->bytes < swizzle->line_count * PVI_TUNE_SWIZZLE_LINE_BYTES &&
         !pvi_is_always_large()) ||
        !pvi_make_swizzle_lines(swizzle)) {
        return false;
    }
    swizzle->excess_records = pvi_ceil_div(swizzle->excess_bytes, pvi_abs(step));
    return plan->extent[axis] >= swizzle->period_records + swizzle->excess_records;
}

/* ---- The order of work ---- */

static void order_axes(pvi_swizzle_schedule *swizzle, const pvi_plan *plan) {
    const int64_t *step = plan->operand[PVI_SRC].step;
    int order[PVI_MAX_AXES];
    pvi_order_by_step(order, step, plan->rank);
    swizzle->channel_axis = PVI_NO_AXIS;
    swizzle->outer_count = 0;
    for (int i = 0; i < plan->rank; i++) {
        const int axis = order[i];
        if (axis <= swizzle->row_axis) {
            continue;
        }
        if (swizzle->channel_axis == PVI_NO_AXIS && step[axis] != 0 &&
            pvi_abs(step[axis]) < pvi_abs(step[swizzle->row_axis])) {
            swizzle->channel_axis = axis;
        } else {
            swizzle->outer_axis[swizzle->outer_count++] = axis;
        }
    }
}

/* Whether src's order would write short rows far apart. The pipeline's tiles suit both sides. */
static bool scatters_short_rows(const pvi_swizzle_schedule *swizzle, const pvi_plan *plan) {
    const int64_t row_bytes = plan->extent[swizzle->row_axis] * swizzle->record_bytes;
    return swizzle->outer_count > 1 && swizzle->outer_axis[0] > swizzle->outer_axis[1] &&
           row_bytes < PVI_TUNE_SWIZZLE_SCATTERED_ROW_BYTES;
}

/* How far ahead an operand is prefetched: by some rows, or along a long one. */
static int64_t bytes_ahead(const pvi_swizzle_schedule *swizzle, const pvi_plan *plan, int role) {
    const int64_t *step = plan->operand[role].step;
    const int64_t row_bytes =
        plan->extent[swizzle->row_axis] * pvi_abs(step[swizzle->row_axis] / 8);
    const int64_t pitch = swizzle->outer_count > 0 ? step[swizzle->outer_axis[0]] / 8 : 0;
    if (pitch != 0 && row_bytes <= PVI_TUNE_SWIZZLE_ROW_AHEAD_BYTES) {
        return pitch * pvi_ceil_div(PVI_TUNE_SWIZZLE_AHEAD_BYTES, row_bytes);
    }
    return step[swizzle->row_axis] < 0 ? -PVI_TUNE_SWIZZLE_AHEAD_BYTES
                                       : PVI_TUNE_SWIZZLE_AHEAD_BYTES;
}

static void schedule_memory(pvi_swizzle_schedule *swizzle, const pvi_plan *plan,
                            pvi_job_size size) {
    const int64_t step = swizzle->record_step;
    const int64_t length = plan->extent[swizzle->row_axis];
    /* A job that takes one pass need not stay in the first-level cache. */
    const bool has_one_pass = swizzle->line_count == 1 && swizzle->channel_axis == PVI_NO_AXIS;
    const int64_t band_bytes = size >= PVI_JOB_LARGE ? PVI_TUNE_SWIZZLE_PREFETCHED_BAND_BYTES
                               : has_one_pass        ? PVI_TUNE_PREFETCH_BYTES
                                                     : PVI_TUNE_SWIZZLE_BAND_BYTES;
    swizzle->band_records = pvi_max(band_bytes / pvi_max(pvi_abs(step), swizzle->record_bytes) /
                                        swizzle->period_records,
                                    2) *
                            swizzle->period_records;
    swizzle->gapless = pvi_is_gapless(plan, PVI_SRC);
    swizzle->may_stream = size == PVI_JOB_HUGE && swizzle->kernels->stream &&
                          length * swizzle->record_bytes >= PVI_TUNE_MIN_STREAMED_ROW_BYTES;
    swizzle->ahead_bytes = 0;
    if (size >= PVI_JOB_LARGE) {
        swizzle->ahead_bytes = bytes_ahead(swizzle, plan, PVI_SRC);
        swizzle->out_ahead_bytes = bytes_ahead(swizzle, plan, PVI_DST);
    }
}

static void cut_parts(pvi_work *work, const pvi_swizzle_schedule *swizzle, const pvi_plan *plan) {
    pvi_grid *parts = &work->parts;
    pvi_grid_begin(parts, plan->rank, plan->extent);
    for (int axis = 0; axis < plan->rank; axis++) {
        if (axis < swizzle->row_axis || axis == swizzle->channel_axis) {
            pvi_grid_set_size(parts, axis, plan->extent[axis]);
        }
    }
    int64_t room = pvi_max(pvi_part_size(work, plan) / parts->count, 1);
    room = pvi_grid_grow(parts, swizzle->row_axis, room, PVI_LINE_BYTES);
    for (int i = 0; i < swizzle->outer_count; i++) {
        room = pvi_grid_grow(parts, swizzle->outer_axis[i], room, 1);
    }
    work->rounds = 1;
    work->apart_roles = 0;
}

bool pvi_schedule_swizzle(pvi_swizzle_schedule *swizzle, const pvi_plan *plan, pvi_work *work,
                          bool is_reused) {
    const pvi_kernels *kernels = pvi_kernels_current();
    if (!is_reused) {
        swizzle->lines_key.kernels = NULL;
    }
    swizzle->kernels = kernels->swizzle ? kernels : kernels->narrower;
    if (!swizzle->kernels || work->size == PVI_JOB_TINY || !map_element(swizzle, plan)) {
        return false;
    }
    int axis = add_axes(swizzle, plan);
    if (plan->operand[PVI_DST].step[axis] != 8 * swizzle->record_bytes) {
        return false;
    }
    const int lowest = plan->padding != 0;
    while (axis >= lowest && !try_rows(swizzle, plan, axis, work)) {
        axis--;
    }
    if (axis < lowest) {
        return false;
    }
    order_axes(swizzle, plan);
    if (work->size >= PVI_JOB_LARGE && scatters_short_rows(swizzle, plan)) {
        return false;
    }
    schedule_memory(swizzle, plan, work->size);
    if (work->threads > 1) {
        cut_parts(work, swizzle, plan);
    }
    return true;
}
