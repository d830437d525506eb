/* pvi_apply(), as a chain. */
#include "cpu/chain.h"

static bool is_wide(const pvi_chain *chain) {
    return chain->lane_log2 == 3;
}

static const pvi_float_kernels *real_kernels(const pvi_chain *chain) {
    return &chain->kernels->floats[is_wide(chain)];
}

static pvi_stage *add_on_reals(pvi_chain *chain, pvi_stage_kernel *run) {
    return pvi_chain_add_real(chain, run, chain->lane_log2, is_wide(chain));
}

static void set_spread(const pvi_broadcast **place, const pvi_broadcast *given) {
    *place = given ? given : *place;
}

/* ---- Tables ---- */

static void set_entry(pvi_chain_inputs *inputs, int entry, uint64_t value) {
    for (int k = 0; k < 8; k++) {
        inputs->planes[k][entry] = (uint8_t)(value >> 8 * k);
    }
}

static void add_look_up(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2, const void *entries,
                        int count) {
    pvi_chain_add(chain, run, lane_log2)->table = (pvi_table_args){entries, count};
}

/* Whether the result depends on the code alone. */
static bool is_uniform(const pvi_plan *plan) {
    return plan->roles >> PVI_ORDINAL == 0 && !plan->clipped;
}

/* Replaces a chain from bytes to bytes by a table of its results. */
__attribute__((noinline)) static void tabulate(pvi_chain *chain, const pvi_conversion *conv,
                                               pvi_chain_inputs *inputs) {
    _Alignas(PVI_LINE_BYTES) uint8_t memory[2][sizeof inputs->byte_table * 8];
    uint8_t *const buffers[2] = {memory[0], memory[1]};
    for (size_t code = 0; code < sizeof inputs->byte_table; code++) {
        memory[0][code] = (uint8_t)(code & pvi_mask(conv->from.bits));
    }
    pvi_chain_run(chain, memory[0], sizeof inputs->byte_table, buffers, inputs->byte_table);
    chain->count = 0;
    add_look_up(chain, chain->kernels->look_up_byte, 0, inputs->byte_table, 0);
}

/* The place of code `number` in a group of `count`. */
static int place_in_group(pvi_format format, int number, int count) {
    return (format.big_endian ? count - 1 - number : number) * format.bits;
}

static void add_table(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs) {
    const pvi_conversion *conv = &plan->conv;
    const int count = pvi_codes_in_group(plan);
    pvi_inputs in = {.level_values = plan->levels->value, .level_codes = plan->levels->code};
    memcpy(in.param, conv->number, sizeof in.param);
    uint64_t results[PVI_TABLE_ENTRIES] = {0};
    for (uint64_t code = 0; code <= pvi_mask(conv->from.bits); code++) {
        results[code] = pvi_apply(conv, &in, code).code;
    }
    const int entry_count = 1 << conv->from.bits * count;
    for (int entry = 0; entry < entry_count; entry++) {
        uint64_t value = 0;
        for (int i = 0; i < count; i++) {
            const uint64_t code = (uint64_t)entry >> place_in_group(conv->from, i, count);
            value |= (results[code & pvi_mask(conv->from.bits)] & pvi_mask(conv->to.bits))
                     << place_in_group(conv->to, i, count);
        }
        set_entry(inputs, entry, value);
    }
    const int lane_log2 = pvi_lane_log2(conv->to.bits * count);
    add_look_up(chain, chain->kernels->look_up[lane_log2], lane_log2, inputs->planes, entry_count);
}

static void decode_levels(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs) {
    const int count = plan->conv.level_count;
    if (count > PVI_TABLE_ENTRIES) {
        add_look_up(chain, chain->kernels->look_up_f32, 2, plan->levels->value, count);
    } else {
        for (int code = 0; code < count; code++) {
            set_entry(inputs, code, pvi_f32_bits(plan->levels->value[code]));
        }
        add_look_up(chain, chain->kernels->look_up[2], 2, inputs->planes, count);
    }
    if (plan->conv.in_f64) {
        pvi_chain_add(chain, chain->kernels->widen, 3);
    }
}

static void encode_levels(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs) {
    const pvi_kernels *kernels = chain->kernels;
    const float *sorted = plan->levels->value;
    const int count = plan->conv.level_count;
    if (is_wide(chain)) {
        add_look_up(chain, kernels->rank_f64, 0, sorted, count);
    } else {
        for (int i = 0; i < count - 1; i++) {
            inputs->thresholds[i] = pvi_level_threshold(sorted[i], sorted[i + 1]);
        }
        add_look_up(chain, kernels->rank_f32, 0, inputs->thresholds, count - 1);
    }
    add_look_up(chain, count > PVI_TABLE_ENTRIES ? kernels->look_up_byte : kernels->look_up[0], 0,
                plan->levels->code, count);
}

/* ---- Arithmetic ---- */

/* (x - subtract) * or / scale + add, where any may be NULL. The decoder takes on what it can. */
static void add_arithmetic(pvi_chain *chain, const pvi_broadcast *subtract,
                           const pvi_broadcast *scale, bool divide, const pvi_broadcast *add) {
    if (!subtract && !scale && !add) {
        return;
    }
    divide = divide && scale;
    pvi_stage *stage = add || divide ? NULL : pvi_chain_last_if(chain, chain->kernels->decode);
    stage = stage ? stage : add_on_reals(chain, real_kernels(chain)->arithmetic);
    set_spread(&stage->floats.subtract, subtract);
    set_spread(&stage->floats.scale, scale);
    set_spread(&stage->floats.add, add);
    stage->floats.divide = divide;
    stage->floats.only_scales = !subtract && !add;
    stage->floats.scales = true;
}

static void add_conjugation(pvi_chain *chain, const pvi_conversion *conv) {
    if (conv->conjugate) {
        pvi_chain_add(chain, real_kernels(chain)->negate_odd, chain->lane_log2);
    }
}

static void add_float_rounding(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->rounding == PV_ROUND_STOCHASTIC) {
        if (!is_wide(chain) && conv->to.family == PVI_FLOAT_POWER) {
            pvi_chain_add(chain, chain->kernels->widen, 3);
        }
        pvi_stage *stage = add_on_reals(chain, real_kernels(chain)->round_to_format);
        stage->floats.format = conv->to;
        stage->floats.randoms = &inputs->randoms;
    }
    if (plan->clipped) {
        pvi_stage *stage = add_on_reals(chain, real_kernels(chain)->check);
        pvi_set_range(&stage->floats, conv->to, false, is_wide(chain));
        stage->clipped = &inputs->clipped;
    }
}

/* For integers, i1 and levels, where there is more to do than the encoder does by itself. */
static void add_integer_rounding(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs) {
    const pvi_conversion *conv = &plan->conv;
    const bool quantizes = conv->action == PVI_QUANTIZE;
    const pvi_broadcast *zero_point = quantizes ? inputs->param[PVI_ZERO_POINT] : NULL;
    if (!zero_point && !plan->clipped && conv->rounding == PV_ROUND_EVEN) {
        return;
    }
    pvi_stage *stage = add_on_reals(chain, real_kernels(chain)->round);
    set_spread(&stage->floats.add, zero_point);
    stage->clipped = plan->clipped ? &inputs->clipped : NULL;
    if (conv->to.family == PVI_SIGN || (quantizes && conv->level_count)) {
        stage->floats.rounding = PVI_NO_ROUNDING;
        stage->floats.low = -INFINITY;
        stage->floats.high = INFINITY;
    } else {
        stage->floats.rounding = conv->rounding;
        stage->floats.randoms = &inputs->randoms;
        pvi_set_range(&stage->floats, conv->to, conv->symmetric, is_wide(chain));
    }
}

/* Whether an exact value needs f64 on its way, so as to be rounded only once. An integer that f32
 * cannot hold overflows every float with fewer exponent bits. */
static bool exact_needs_f64(const pvi_conversion *conv) {
    return conv->from.bits == 64 ||
           (!pvi_fits_f32(conv->from) && conv->to.bits != 32 && conv->to.bias >= 127);
}

__attribute__((noinline)) static void add_through_reals(pvi_chain *chain, const pvi_plan *plan,
                                                        pvi_chain_inputs *inputs) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_broadcast *const *param = inputs->param;
    const bool divides = pvi_divides(conv) && !pvi_scale_is_inverted(plan);
    const bool is_exact = conv->action == PVI_EXACT;
    if (conv->action == PVI_PROMOTE && conv->level_count) {
        decode_levels(chain, plan, inputs);
    } else {
        pvi_chain_decode(chain, conv->from, is_exact ? exact_needs_f64(conv) : conv->in_f64,
                         !is_exact || conv->to.bits == 64);
    }
    if (conv->action == PVI_PROMOTE) {
        add_arithmetic(chain, param[PVI_ZERO_POINT], param[PVI_SCALE], divides, param[PVI_OFFSET]);
    }
    add_conjugation(chain, conv);
    if (conv->action == PVI_QUANTIZE) {
        add_arithmetic(chain, param[PVI_OFFSET], param[PVI_SCALE], divides,
                       pvi_is_float(conv->to) ? param[PVI_ZERO_POINT] : NULL);
    }
    (pvi_is_float(conv->to) ? add_float_rounding : add_integer_rounding)(chain, plan, inputs);
    if (conv->action == PVI_QUANTIZE && conv->level_count) {
        encode_levels(chain, plan, inputs);
    } else {
        pvi_chain_encode(chain, conv->to, conv->symmetric, conv->saturate);
        pvi_chain_fuse(chain, plan);
    }
}

bool pvi_chain_rule(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs,
                    bool prepare) {
    const pvi_conversion *conv = &plan->conv;
    inputs->clipped = 0;
    if (conv->action == PVI_KEEP_BITS || conv->action == PVI_FILL) {
        return true;
    }
    if (prepare && conv->from.bits <= 4 && is_uniform(plan)) {
        add_table(chain, plan, inputs);
    } else if (conv->action == PVI_EXACT && !pvi_is_float(conv->from) && !pvi_is_float(conv->to)) {
        return pvi_chain_integers(chain, conv, plan->clipped ? &inputs->clipped : NULL);
    } else if (conv->action == PVI_EXACT && conv->to.kind == PV_KIND_F32 && !plan->clipped &&
               !conv->conjugate) {
        pvi_chain_decode(chain, conv->from, false, false);
    } else {
        add_through_reals(chain, plan, inputs);
        if (prepare && conv->from.bits <= 8 && conv->to.bits <= 8 && is_uniform(plan)) {
            tabulate(chain, conv, inputs);
        }
    }
    return true;
}
