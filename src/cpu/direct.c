#include "cpu/direct.h"

#include "cpu/chain.h"
#include "cpu/layout.h"

enum {
    MAX_BOX_COUNT = 512,
    MAX_ROW_COUNT = 32 * 1024 /* beyond this, threads and prefetching begin to pay */
};

static bool has_plain_rows(const pvi_plan *plan, const pvi_operand *operand) {
    const int64_t row_step = plan->rank > 1 ? operand->step[1] : 0;
    return pvi_is_lane_format(operand->format) && operand->step[0] == operand->format.bits &&
           ((operand->start | row_step) & 7) == 0;
}

typedef struct numbers {
    pvi_real value[PVI_GLOBAL_SCALE];
    pvi_broadcast spread[PVI_GLOBAL_SCALE];
} numbers;

static void spread_numbers(pvi_chain_inputs *inputs, numbers *held, const pvi_conversion *conv) {
    memset((void *)inputs->param, 0, sizeof inputs->param);
    for (int param = 0; conv->action > PVI_EXACT && param < PVI_GLOBAL_SCALE; param++) {
        if (conv->has[param]) {
            held->spread[param] =
                pvi_hold_uniform(&held->value[param], conv->number[param], conv->in_f64);
            inputs->param[param] = &held->spread[param];
        }
    }
}

/* Converts the rows from `first` on, as one box. */
static void convert_rest(const pvi_plan *plan, const pvi_chain *chain, int64_t first,
                         int64_t row_count) {
    _Alignas(PVI_LINE_BYTES) uint8_t memory[2][MAX_BOX_COUNT * 8];
    uint8_t *const buffers[2] = {memory[0], memory[1]};
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const int64_t length = plan->extent[0] - first;
    const int64_t count = length * row_count;

    pvi_rows rows = {buffers[0], src->data + (src->start >> 3) + (first << chain->first_lane_log2),
                     length << chain->first_lane_log2, row_count > 1 ? src->step[1] >> 3 : 0,
                     row_count};
    chain->kernels->copy_rows(&rows, rows.out_pitch);
    rows.out = dst->data + (dst->start >> 3) + (first << chain->lane_log2);
    rows.in_pitch = length << chain->lane_log2;
    rows.out_pitch = row_count > 1 ? dst->step[1] >> 3 : rows.in_pitch;
    const bool is_direct = rows.out_pitch == rows.in_pitch && count % PVI_UNROLL == 0;
    rows.in = pvi_chain_run(chain, buffers[0], count, buffers, is_direct ? rows.out : NULL);
    if (rows.in != rows.out) {
        chain->kernels->copy_rows(&rows, rows.in_pitch);
    }
}

bool pvi_run_direct_rows(const pvi_plan *plan) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const int64_t row_count = plan->rank > 1 ? plan->extent[1] : 1;
    const bool is_one_box = plan->extent[0] * row_count <= MAX_BOX_COUNT;
    if (plan->roles != (1U << PVI_DST | 1U << PVI_SRC) || plan->rank > 2 ||
        (!is_one_box && (plan->rank > 1 || plan->extent[0] > MAX_ROW_COUNT)) || plan->clipped ||
        plan->conv.has[PVI_GLOBAL_SCALE] || plan->conv.to.bits != dst->format.bits ||
        !has_plain_rows(plan, src) || !has_plain_rows(plan, dst)) {
        return false;
    }
    numbers held;
    pvi_chain_inputs inputs;
    pvi_chain chain;
    spread_numbers(&inputs, &held, &plan->conv);
    pvi_chain_begin(&chain, pvi_kernels_current(), src->format.bits);
    if (!pvi_chain_rule(&chain, plan, &inputs, false) || (!is_one_box && chain.count != 1)) {
        return false;
    }
    int64_t done = 0;
    if (!is_one_box) {
        done = plan->extent[0] & -PVI_UNROLL;
        chain.stage->run(dst->data + (dst->start >> 3), src->data + (src->start >> 3), done,
                         chain.stage);
    }
    if (done < plan->extent[0]) {
        convert_rest(plan, &chain, done, row_count);
    }
    return true;
}
