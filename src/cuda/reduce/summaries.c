/* Chooses the kernel that reduces a plan's blocks to summaries, tells it where the outputs are, and
 * adds the launch that joins the parts of blocks. */
#include "cuda/reduce/summaries.h"

#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/tuning.h"

int64_t pvi_choose_parts(pvi_shared_work work, int64_t cycle) {
    const int64_t wave = PVI_REDUCE_WAVE_THREAD_BLOCKS;
    const int64_t least =
        pvi_max(pvi_round_up(pvi_ceil_div(work.turns, work.most_turns), cycle), 1);
    const int64_t most = work.turns / work.least_turns;
    const int64_t first_waves = pvi_ceil_div(least * work.count, wave);
    int64_t best = least;
    int64_t best_cost = INT64_MAX;
    for (int64_t waves = first_waves; waves < first_waves + PVI_REDUCE_TRIED_WAVES; waves++) {
        const int64_t parts =
            pvi_max(pvi_min(waves * wave / work.count, most) / cycle * cycle, least);
        const int64_t cost = pvi_ceil_div(parts * work.count, wave) *
                             (pvi_ceil_div(work.turns, parts) + work.ending_turns);
        best = cost < best_cost ? parts : best;
        best_cost = pvi_min(cost, best_cost);
    }
    return pvi_min(best, work.turns);
}

pvi_blanking pvi_blanking_of(const pvi_plan *plan, const pvi_scale_config *config) {
    /* The values of short codes are looked up, and have NaN in the missing one's place. */
    return (pvi_blanking){!config->measures, plan->conv.from_missing && plan->conv.from.bits > 8,
                          (double)plan->conv.missing};
}

/* ---- Dense sources ---- */

static pvi_half_codes half_codes_of(const pvi_conversion *conv, const pvi_scale_config *config) {
    const uint32_t both = 0x00010001;
    const pvi_format from = conv->from;
    const bool is_float = pvi_is_float(from);
    const uint32_t highest =
        is_float ? 0x8000 + (uint32_t)pvi_encode_value(from, INFINITY) - !config->measures : 0xffff;
    const uint64_t missing = pvi_encode_value(from, (double)conv->missing);
    return (pvi_half_codes){.sign_selector = is_float ? PVI_SIGNS_OF_HALVES : PVI_NO_SIGNS,
                            .lowest = both * (0xffff - highest),
                            .highest = both * highest,
                            .missing = both * (uint32_t)(missing & 0xffff),
                            .missing_mask = both * (is_float && missing == 0 ? 0x7fff : 0xffff),
                            .none_missing = both * !conv->from_missing,
                            .nothing = from.family == PVI_SIGNED ? both << 15 : 0};
}

static void set_decoding(pvi_dense_source *src, const pvi_conversion *conv,
                         const pvi_scale_config *config) {
    const int bits = conv->from.bits;
    if (conv->from.family != PVI_UNSIGNED && bits <= 32) {
        src->flip = UINT32_MAX / (uint32_t)pvi_mask(bits) << (bits - 1);
    }
    if (bits == 16) {
        src->halves = half_codes_of(conv, config);
    }
}

static int summing_of(const pvi_conversion *conv, const pvi_scale_config *config) {
    const bool has_levels = config->measures && conv->level_count != 0;
    if (conv->from.bits <= 2) {
        return PVI_SUMS_BITS;
    }
    if (conv->from.bits == 16) {
        return PVI_SUMS_HALVES;
    }
    if (conv->from.bits <= 8 && !pvi_is_float(conv->from) && !has_levels && !conv->from_missing) {
        return PVI_SUMS_BYTES;
    }
    return pvi_fits_f32(conv->from) ? PVI_SUMS_FLOATS : PVI_SUMS_DOUBLES;
}

static bool is_dense(const pvi_plan *plan) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int bits = src->format.bits;
    bool fits = plan->rank <= PVI_ROW_AXES && pvi_is_power_of_two(bits) && src->step[0] == bits &&
                pvi_operand_alignment(plan, PVI_SRC, 1, bits) == bits &&
                !pvi_is_long_integer(src->format) && !pvi_plan_has(plan, PVI_LOW) &&
                !plan->conv.conjugate && pvi_total_blocks(plan) < PVI_LAUNCH_COMPONENTS;
    for (int axis = 0; fits && axis < plan->rank; axis++) {
        fits = plan->operand[PVI_SCALE_ROLE].phase[axis] == 0;
    }
    return fits;
}

bool pvi_make_dense_source(pvi_dense_source *src, pvi_kernel *kernel, const pvi_plan *plan,
                           const pvi_scale_config *config) {
    if (!pvi_plan_reaches(plan, PVI_REDUCE_DENSE_COMPONENTS) || !is_dense(plan)) {
        return false;
    }
    const pvi_kernel_array array = pvi_kernel_array_of(plan, PVI_SRC);
    src->data = array.data;
    src->first_byte = array.first_byte;
    src->end_byte = array.end_byte;
    src->start = array.start;
    src->blanking = pvi_blanking_of(plan, config);
    set_decoding(src, &plan->conv, config);
    for (int axis = 0; axis < PVI_ROW_AXES; axis++) {
        src->step[axis] = axis < plan->rank ? plan->operand[PVI_SRC].step[axis] : 0;
        src->extent[axis] = pvi_extent_on(plan, axis);
        src->block[axis] = pvi_block_extent(plan, axis);
        src->block_count[axis] =
            pvi_make_divisor(pvi_ceil_div(src->extent[axis], src->block[axis]));
    }
    kernel->from_bits = plan->conv.from.bits;
    kernel->to_bits = (uint8_t)summing_of(&plan->conv, config);
    if (kernel->from_bits <= 8 && kernel->to_bits != PVI_SUMS_BYTES) {
        pvi_values_of_codes(src->values, plan, config);
    }
    return true;
}

/* ---- Finishing ---- */

static void set_output(pvi_output_array *array, const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    const int bits = operand->format.bits;
    array->data = operand->data;
    array->start = operand->start;
    array->format = operand->format;
    const bool is_unit = pvi_is_power_of_two(bits) && !operand->format.big_endian &&
                         pvi_operand_alignment(plan, role, 0, bits) == bits;
    array->unit_bits = is_unit ? (uint32_t)bits : 0;
    for (int axis = 0, kept = 0; axis < plan->rank; axis++) {
        if (pvi_block_count(plan, axis) > 1) {
            array->step[kept++] = operand->step[axis];
        }
    }
}

static void set_finishing(pvi_finishing *finishing, const pvi_plan *plan,
                          const pvi_scale_config *config, void *scratch) {
    finishing->config = *config;
    finishing->from = plan->conv.from;
    finishing->blocks = pvi_total_blocks(plan);
    for (int axis = 0; axis < plan->rank; axis++) {
        finishing->block_count[finishing->rank] = pvi_block_count(plan, axis);
        finishing->rank += pvi_block_count(plan, axis) > 1;
    }
    finishing->rank = (int32_t)pvi_max(finishing->rank, 1);
    finishing->partial = finishing->parts > 1 ? scratch : NULL;
    finishing->global_number = 1;
    if (plan->conv.has[PVI_GLOBAL_SCALE]) {
        finishing->global_number = plan->conv.number[PVI_GLOBAL_SCALE];
        finishing->global_scale = pvi_param_source_of(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
    }
    for (int output = 0; output < PVI_MAX_OUTPUTS; output++) {
        if (pvi_writes_output(config, output)) {
            set_output(&finishing->output[output], plan, PVI_FIRST_PARAM + output);
        }
    }
}

static pv_status join_parts(const pvi_finishing *finishing, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {PVI_FINISHING_ADDRESSES(pvi_join_args)};
    const pvi_join_args args = {
        *finishing,
        pvi_team_shift_for(finishing->parts, PVI_JOIN_LEAST_PARTS << finishing->parts_are_counts)};
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_REDUCE_JOIN, 0, 0},
        .blocks = (uint32_t)pvi_ceil_div(finishing->blocks << args.team_shift, PVI_BLOCK_THREADS),
        .shared_bytes = PVI_SUMMARIES_SHARED_BYTES,
        .args = &args,
        .args_bytes = sizeof args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}

/* ---- The entry points ---- */

static void shape_launch(pvi_summary_launch *made, const pvi_plan *plan,
                         const pvi_scale_config *config) {
    memset(made, 0, sizeof *made);
    if (!(pvi_block_extent(plan, 0) > 1 ? pvi_shape_runs : pvi_shape_columns)(made, plan, config)) {
        memset(made, 0, sizeof *made);
        pvi_shape_general(made, plan, config);
    }
    made->launch.args = &made->args;
}

int64_t pvi_summaries_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config) {
    pvi_summary_launch made;
    shape_launch(&made, plan, config);
    return pvi_partial_bytes(&made.args.finishing, pvi_total_blocks(plan));
}

pv_status pvi_schedule_summaries(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler) {
    pvi_summary_launch made;
    shape_launch(&made, plan, config);
    set_finishing(&made.args.finishing, plan, config, scratch);
    if (made.launch.kernel.family == PVI_KERNEL_REDUCE_GENERAL) {
        pvi_note_reason(scheduler, "the faster reductions need dense rows on at most 3 axes, of "
                                   "aligned codes whose width is a power of two");
    }
    PVI_TRY(scheduler->emit(scheduler, &made.launch));
    return made.args.finishing.parts > 1 ? join_parts(&made.args.finishing, scheduler) : PV_OK;
}
