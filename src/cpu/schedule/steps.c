/* Maps the steps of a program to stages. One stage often does several neighbouring steps, and where
 * the source has few codes, a lookup replaces them all. */
#include "cpu/schedule/steps.h"

#include "program/lookup.h"

/* A walk along the steps of a program. */
typedef struct builder {
    pvi_chain *chain;
    pvi_chain_constants *constants;
    const pvi_plan *plan;
    const pvi_conversion *conv; /* The plan's, from the table's entries on. */
    const pvi_step *next;
    const pvi_step *end;
} builder;

/* Consumes and returns the next step if it is of the given kind, and otherwise returns NULL. */
static const pvi_step *take(builder *build, pvi_step_kind kind) {
    return build->next < build->end && build->next->kind == kind ? build->next++ : NULL;
}

static bool holds_f64(const pvi_chain *chain) {
    return chain->lane_log2 == PVI_F64_LOG2;
}

static const pvi_float_kernels *float_kernels(const pvi_chain *chain) {
    return &chain->kernels->floats[holds_f64(chain)];
}

static pvi_stage *add_on_floats(pvi_chain *chain, pvi_stage_kernel *run) {
    return pvi_chain_add_float(chain, run, chain->lane_log2, holds_f64(chain));
}

/* Gives a stage the parameter of a step, if there is a step and it has one. */
static void set_param(const builder *build, pvi_broadcast *operand, const pvi_step *step) {
    if (step && step->param != PVI_NO_PARAM) {
        const pvi_conversion *conv = &build->plan->conv;
        *operand =
            pvi_broadcast_scalar(&build->constants->number[step->param],
                                 pvi_param_number(conv, step->param), conv->in_f64, step->param);
    }
}

/* ---- Tables ---- */

static void set_entry(pvi_chain_constants *constants, int entry, uint64_t value) {
    for (int k = 0; k < 8; k++) {
        constants->planes[k][entry] = (uint8_t)(value >> 8 * k);
    }
}

static void add_look_up(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2, const void *entries,
                        int count) {
    pvi_chain_add(chain, run, lane_log2)->table = (pvi_table_args){entries, count};
}

/* Appends one lookup for a whole conversion from at most 4 bits. Where src's elements are wider
 * than the conversion's codes, each holds several of those; see group_codes() in passes.c. */
static void add_nibble_table(pvi_chain *chain, pvi_chain_constants *constants,
                             const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const int codes =
        pvi_plan_has(plan, PVI_LOW) ? 1 : plan->operand[PVI_SRC].format.bits / conv->from.bits;
    const int entry_count = 1 << conv->from.bits * codes;
    uint64_t entries[PVI_TABLE_ENTRIES];
    pvi_fill_lookup(entries, plan,
                    (pvi_lookup_layout){.codes = codes,
                                        .src_msb_first = conv->from.big_endian,
                                        .dst_msb_first = conv->to.big_endian});
    for (int entry = 0; entry < entry_count; entry++) {
        set_entry(constants, entry, entries[entry]);
    }
    const int lane_log2 = pvi_lane_log2(conv->to.bits * codes);
    add_look_up(chain, chain->kernels->look_up[lane_log2], lane_log2, constants->planes,
                entry_count);
}

/* Replaces a chain from bytes to bytes by a table of its results. Running the chain on 256 lanes is
 * far quicker than the scalar calls of pvi_fill_lookup(), which a small job could not afford. */
__attribute__((noinline)) static void tabulate(pvi_chain *chain, pvi_chain_constants *constants,
                                               int from_bits) {
    _Alignas(PVI_LINE_BYTES) uint8_t memory[2][sizeof constants->byte_table * 8];
    uint8_t *const buffers[2] = {memory[0], memory[1]};
    for (size_t code = 0; code < sizeof constants->byte_table; code++) {
        memory[0][code] = (uint8_t)(code & pvi_mask(from_bits));
    }
    pvi_chain_run(chain, memory[0], sizeof constants->byte_table, buffers, constants->byte_table);
    chain->count = 0;
    add_look_up(chain, chain->kernels->look_up_byte, 0, constants->byte_table, 0);
}

/* A run points the stage at the table. */
static void add_list(pvi_chain *chain, const pvi_plan *plan) {
    const pvi_list *table = &plan->list[PVI_TABLE];
    pvi_chain_add(chain, chain->kernels->look_up_list, pvi_lane_log2(table->format.bits))->list =
        (pvi_list_args){NULL, table->start, table->step, table->format, plan->conv.from.bits};
}

static void decode_levels(pvi_chain *chain, pvi_chain_constants *constants, const pvi_plan *plan) {
    const int count = plan->conv.level_count;
    if (count > PVI_TABLE_ENTRIES) {
        add_look_up(chain, chain->kernels->look_up_f32, PVI_F32_LOG2, plan->levels->value, count);
    } else {
        for (int code = 0; code < count; code++) {
            set_entry(constants, code, pvi_f32_bits(plan->levels->value[code]));
        }
        add_look_up(chain, chain->kernels->look_up[PVI_F32_LOG2], PVI_F32_LOG2, constants->planes,
                    count);
    }
    if (plan->conv.in_f64) {
        pvi_chain_add(chain, chain->kernels->widen, PVI_F64_LOG2);
    }
}

/* In the search tree, the root is entry 1, and the children of entry n are 2n and 2n + 1. It is
 * filled up to a power of two with thresholds that no value passes. The same thresholds follow it
 * in order. */
static void add_ranking(pvi_chain *chain, float *thresholds, const float *sorted, int count) {
    if (pvi_even_level_gain(sorted, count) != 0) {
        for (int i = 1; i < count; i++) {
            thresholds[i - 1] = pvi_level_threshold(sorted[i - 1], sorted[i]);
        }
        add_look_up(chain, chain->kernels->rank_evenly, 0, thresholds, count - 1);
        return;
    }
    int leaves = 2;
    while (leaves < count) {
        leaves *= 2;
    }
    for (int i = 1; i < leaves; i++) {
        thresholds[(leaves + i) >> (__builtin_ctz((unsigned)i) + 1)] = thresholds[leaves + i - 1] =
            i < count ? pvi_level_threshold(sorted[i - 1], sorted[i]) : INFINITY;
    }
    thresholds[2 * leaves - 1] = INFINITY;
    add_look_up(chain, chain->kernels->rank_f32, 0, thresholds, leaves);
}

static void encode_levels(pvi_chain *chain, pvi_chain_constants *constants, const pvi_plan *plan) {
    const pvi_kernels *kernels = chain->kernels;
    const float *sorted = plan->levels->value;
    const int count = plan->conv.level_count;
    if (holds_f64(chain)) {
        add_look_up(chain, kernels->rank_f64, 0, sorted, count);
    } else {
        add_ranking(chain, constants->thresholds, sorted, count);
    }
    if (pvi_codes_are_ranks(plan->levels, count)) {
        return;
    }
    add_look_up(chain, count > PVI_TABLE_ENTRIES ? kernels->look_up_byte : kernels->look_up[0], 0,
                plan->levels->code, count);
}

/* ---- Steps on floats ---- */

/* Whether an exact value needs f64 on its way, so as to be rounded only once. An integer that f32
 * cannot hold overflows every float with fewer exponent bits. */
static bool exact_needs_f64(const pvi_conversion *conv) {
    return conv->from.bits == 64 ||
           (!pvi_fits_f32(conv->from) &&
            (!pvi_is_float(conv->to) || (conv->to.bits != 32 && conv->to.bias >= 127)));
}

static void add_decoding(pvi_chain *chain, const pvi_conversion *conv) {
    const bool is_exact = conv->action == PVI_EXACT;
    pvi_chain_decode(chain, conv->from, is_exact ? exact_needs_f64(conv) : conv->in_f64,
                     !is_exact || conv->to.bits == 64);
}

/* The comparison needs floats that hold every integer exactly. */
static void add_decoding_or_nan(pvi_chain *chain, const pvi_conversion *conv) {
    const bool is_exact = conv->action == PVI_EXACT;
    pvi_chain_decode(chain, conv->from, !pvi_fits_f32(conv->from) || (!is_exact && conv->in_f64),
                     true);
    add_on_floats(chain, float_kernels(chain)->mark_missing)->floats.missing =
        (double)conv->missing;
    if (holds_f64(chain) && !is_exact && !conv->in_f64) {
        pvi_chain_add(chain, chain->kernels->narrow, PVI_F32_LOG2);
    }
}

static void set_result_bounds(pvi_stage *stage, const pvi_conversion *conv) {
    const pvi_clip_bounds bounds = pvi_result_bounds(conv, stage->lane_log2 == PVI_F64_LOG2);
    stage->floats.low = bounds.low;
    stage->floats.high = bounds.high;
}

static void add_placing_of_missing(pvi_chain *chain, const pvi_conversion *conv) {
    if (!holds_f64(chain) && !pvi_fits_f32(conv->to)) {
        pvi_chain_add(chain, chain->kernels->widen, PVI_F64_LOG2);
    }
    pvi_stage *stage = add_on_floats(chain, float_kernels(chain)->place_missing);
    stage->floats.missing = (double)conv->missing;
    set_result_bounds(stage, conv);
}

/* Consumes a subtraction, a scaling and an addition, any of which may be missing, as one stage. A
 * decoder just before takes them on if it can. */
static void add_arithmetic(builder *build) {
    pvi_chain *chain = build->chain;
    const pvi_step *subtract = take(build, PVI_STEP_SUBTRACT);
    const pvi_step *quotient = take(build, PVI_STEP_DIVIDE);
    const pvi_step *scale = quotient ? quotient : take(build, PVI_STEP_MULTIPLY);
    const pvi_step *add = take(build, PVI_STEP_ADD);
    const bool divide = quotient && !pvi_scale_is_inverted(build->plan);
    pvi_stage *stage = add || divide ? NULL : pvi_chain_last_if(chain, chain->kernels->decode);
    stage = stage ? stage : add_on_floats(chain, float_kernels(chain)->arithmetic);
    set_param(build, &stage->floats.subtract, subtract);
    set_param(build, &stage->floats.scale, scale);
    set_param(build, &stage->floats.add, add);
    stage->floats.divide = divide;
    stage->floats.only_scales = !subtract && !add;
    stage->floats.scales = true;
}

/* Consumes the steps that prepare a value for an integer, i1 or a level, as one stage: NaN to 0,
 * the zero point with or without rounding, and the count. */
static void add_rounding(builder *build) {
    const pvi_conversion *conv = &build->plan->conv;
    pvi_stage *stage = add_on_floats(build->chain, float_kernels(build->chain)->round);
    (void)take(build, PVI_STEP_ZERO_NAN);
    const pvi_step *round = take(build, PVI_STEP_ROUND);
    set_param(build, &stage->floats.add, round ? round : take(build, PVI_STEP_ADD));
    (void)take(build, round ? PVI_STEP_COUNT_CLIPPED : PVI_STEP_ZERO_NAN);
    stage->counts = build->plan->clipped != NULL;
    if (round) {
        stage->floats.rounding = conv->rounding;
        stage->floats.keeps_nan = conv->to_missing;
        set_result_bounds(stage, conv);
    } else {
        stage->floats.rounding = PVI_NO_ROUNDING;
        stage->floats.low = -INFINITY;
        stage->floats.high = INFINITY;
    }
}

static void add_rounding_to_float(pvi_chain *chain, pvi_format to) {
    if (!holds_f64(chain) && to.family == PVI_FLOAT_POWER) {
        pvi_chain_add(chain, chain->kernels->widen, PVI_F64_LOG2);
    }
    add_on_floats(chain, float_kernels(chain)->round_to_format)->floats.format = to;
}

static void add_count(pvi_chain *chain, const pvi_conversion *conv) {
    pvi_stage *stage = add_on_floats(chain, float_kernels(chain)->check);
    set_result_bounds(stage, conv);
    stage->counts = true;
}

/* Consumes the next step, and any that follow it into the same stage. */
static void add_next(builder *build) {
    pvi_chain *chain = build->chain;
    const pvi_plan *plan = build->plan;
    const pvi_conversion *conv = build->conv;
    switch ((pvi_step_kind)build->next->kind) {
    case PVI_STEP_SUBTRACT:
    case PVI_STEP_MULTIPLY:
    case PVI_STEP_DIVIDE:
    case PVI_STEP_ADD:
        add_arithmetic(build);
        return;
    case PVI_STEP_ZERO_NAN:
    case PVI_STEP_ROUND:
        add_rounding(build);
        return;
    case PVI_STEP_FILL: /* The pipeline fills a buffer once, and writes it for every tile. */
        break;
    case PVI_STEP_CONVERT_INTEGER:
        pvi_chain_integers(chain, conv, plan->clipped != NULL);
        break;
    case PVI_STEP_LOOK_UP:
        add_list(chain, plan);
        break;
    case PVI_STEP_OFFSET_INTEGER:
        pvi_chain_offset(chain, conv, plan->clipped != NULL);
        break;
    case PVI_STEP_DECODE_OR_NAN:
        add_decoding_or_nan(chain, conv);
        break;
    case PVI_STEP_DECODE:
        add_decoding(chain, conv);
        break;
    case PVI_STEP_DECODE_LEVEL:
        decode_levels(chain, build->constants, plan);
        break;
    case PVI_STEP_CONJUGATE:
        pvi_chain_add(chain, float_kernels(chain)->negate_odd, chain->lane_log2);
        break;
    case PVI_STEP_ROUND_TO_FLOAT:
        add_rounding_to_float(chain, conv->to);
        break;
    case PVI_STEP_COUNT_CLIPPED:
        add_count(chain, conv);
        break;
    case PVI_STEP_ENCODE:
    case PVI_STEP_ENCODE_OR_MISSING:
        if (conv->to_missing) {
            add_placing_of_missing(chain, conv);
        }
        pvi_chain_encode(chain, conv->to, conv->symmetric && !conv->to_missing, conv->saturate);
        pvi_chain_fuse(chain, plan);
        break;
    case PVI_STEP_ENCODE_LEVEL:
        encode_levels(chain, build->constants, plan);
        break;
    }
    build->next++;
}

void pvi_chain_conversion(pvi_chain *chain, pvi_chain_constants *constants, const pvi_plan *plan,
                          const pvi_program *program, bool prepare) {
    const pvi_conversion *conv = &plan->conv;
    /* A stage's table cannot tell real parts from imaginary ones. */
    const bool may_look_up =
        prepare && program->length > 0 && pvi_plan_fits_lookup(plan) && !conv->conjugate;
    if (may_look_up && conv->from.bits <= 4) {
        add_nibble_table(chain, constants, plan);
        return;
    }
    builder build = {chain, constants, plan, conv, program->step, program->step + program->length};
    pvi_conversion of_entries;
    if (pvi_has_table(conv)) {
        of_entries = pvi_conversion_of_values(conv);
        build.conv = &of_entries;
    }
    while (build.next < build.end) {
        add_next(&build);
    }
    if (may_look_up && conv->from.bits <= 8 && conv->to.bits <= 8 &&
        program->step[0].kind != PVI_STEP_CONVERT_INTEGER) {
        tabulate(chain, constants, conv->from.bits);
    }
}

/* Whether the odd lanes of every tile are the imaginary parts. */
static bool lanes_alternate(const pvi_plan *plan) {
    const pvi_operand *ordinal = &plan->operand[PVI_ORDINAL];
    int64_t odd = ordinal->start | plan->extent[0] | ~ordinal->step[0];
    for (int axis = 1; axis < plan->rank; axis++) {
        odd |= ordinal->step[axis];
    }
    return (odd & 1) == 0;
}

const char *pvi_chain_obstacle(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const char *obstacle = pvi_plan_has(plan, PVI_DST) ? pvi_program_obstacle(plan) : NULL;
    if (obstacle || !pvi_plan_has(plan, PVI_ORDINAL)) {
        return obstacle;
    }
    if ((conv->conjugate || conv->action == PVI_FILL) && !lanes_alternate(plan)) {
        return "real and imaginary parts do not alternate along the fastest axis";
    }
    const pvi_conversion values = pvi_conversion_of_values(conv);
    return pvi_converts_integers(conv) && pvi_plan_has(plan, PVI_DST) &&
                   pvi_integer_working_bits(&values) > 64
               ? "the conjugate of these integers needs more than 64 bits"
               : NULL;
}
