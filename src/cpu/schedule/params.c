/* Makes the chain that decodes a parameter's entries, and the grid in which they are read. */
#include "cpu/schedule/params.h"

void pvi_schedule_param_decoder(pvi_param_schedule *schedule, const pvi_kernels *kernels,
                                const pvi_plan *plan, int param) {
    const pvi_format format = plan->operand[PVI_FIRST_PARAM + param].format;
    const bool in_f64 = plan->conv.in_f64;
    pvi_chain *decoder = &schedule->decoder;
    schedule->param = param;
    schedule->inverts = param == PVI_SCALE && pvi_scale_is_inverted(plan);
    schedule->has_global = param == PVI_SCALE && plan->conv.has[PVI_GLOBAL_SCALE];
    pvi_chain_begin(decoder, kernels, format.bits);
    if (schedule->inverts) {
        /* The inverse of an e8m0 has the code 254 - code. Modulo 256, that also keeps a NaN. */
        pvi_chain_add(decoder, kernels->clamp[0], 0)->clamp =
            (pvi_clamp_args){{0xff, 0xff}, {0xff, 0xff}, 0, 0xff};
    }
    pvi_chain_decode(decoder, format, in_f64, true);
    if (schedule->has_global) {
        pvi_stage *product = pvi_chain_add_float(decoder, kernels->floats[in_f64].arithmetic,
                                                 decoder->lane_log2, in_f64);
        product->floats.scale.param = PVI_GLOBAL_SCALE;
    }
}

void pvi_schedule_param_reading(pvi_param_schedule *schedule, const pvi_plan *plan,
                                const pvi_grid *tiles, bool prepare) {
    const int role = PVI_FIRST_PARAM + schedule->param;
    const pvi_operand *operand = &plan->operand[role];
    pvi_grid entries = *tiles;
    schedule->is_reusable = true;
    for (int axis = 0; axis < tiles->rank; axis++) {
        /* A tile that covers only a part of the axis may start anywhere in a block. */
        const int64_t block = operand->block[axis];
        const bool is_whole = tiles->whole >> axis & 1;
        const int64_t skipped = is_whole ? operand->phase[axis] : block - 1;
        entries.size[axis] =
            operand->step[axis] == 0 ? 1 : pvi_ceil_div(skipped + tiles->size[axis], block);
        schedule->is_reusable &= block == 1 || is_whole || tiles->size[axis] == 1;
    }
    pvi_schedule_reading(&schedule->reading, plan, role, &entries, prepare);
}
