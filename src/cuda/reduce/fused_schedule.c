/* Schedules a plan on the fused kernels: tests whether it suits them, cuts its rows into spans, and
 * shares those among thread blocks. */
#include "cuda/reduce/reduce.h"
#include "cuda/tuning.h"

enum {
    SHORTEST_BLOCK = 8, /* These two bound the blocks that the kernels take. */
    LONGEST_BLOCK = 1 << 16,
    /* A group reduces by shuffles, so it is at most a warp. */
    WIDEST_GROUP_SHIFT = PVI_WARP_THREADS == 64 ? 6 : 5
};

/* Chooses how many rounds a thread block takes. It never has more blocks than threads, since one
 * thread computes each block's scale. */
static int64_t choose_rounds(const pvi_fused_args *args, const pvi_plan *plan,
                             int64_t span_fragments) {
    int64_t best = pvi_ceil_div(span_fragments, PVI_BLOCK_THREADS);
    if (span_fragments == 1 || args->is_paired ||
        !pvi_plan_reaches(plan, PVI_FUSED_BUSY_COMPONENTS)) {
        return best;
    }
    /* From 16 bits to 4 the kernel is bound by instructions, so it gains from sharing its set-up
     * between two rounds. */
    if (plan->conv.from.bits == 16 && plan->conv.to.bits == 4) {
        best = pvi_max(best, PVI_FUSED_16_TO_4_ROUNDS);
    }
    /* A further round is taken only if it keeps a quarter more of the threads busy. */
    for (int64_t rounds = best + 1; rounds <= PVI_FUSED_MOST_ROUNDS; rounds++) {
        const int64_t taken = rounds * PVI_BLOCK_THREADS / span_fragments;
        const int64_t best_taken = best * PVI_BLOCK_THREADS / span_fragments;
        best = 4 * taken * best > 5 * best_taken * rounds ? rounds : best;
    }
    return best;
}

static uint32_t choose_group_shift(int64_t filled) {
    uint32_t shift = 0;
    while (shift < WIDEST_GROUP_SHIFT && filled >> (shift + 1) >= PVI_FUSED_LEAST_ENTRIES) {
        shift++;
    }
    return shift;
}

static void share_out(pvi_fused_args *args, const pvi_plan *plan) {
    const int64_t filled = pvi_ceil_div(args->span_length, PVI_FUSED_ITEMS);
    const uint32_t shift = args->is_paired ? 0 : choose_group_shift(filled);
    const int64_t fragments = pvi_max(pvi_round_up(filled, (int64_t)1 << shift), 1);
    const int64_t all_fragments = choose_rounds(args, plan, fragments) * PVI_BLOCK_THREADS;
    const int64_t row_spans = pvi_ceil_div(args->row_length, pvi_max(args->span_length, 1));
    args->spans = (uint32_t)(row_spans * pvi_extent_on(plan, 1) * pvi_extent_on(plan, 2));
    args->spans_at_once = (uint32_t)(all_fragments / fragments);
    args->last_round_fragment = (uint32_t)all_fragments - PVI_BLOCK_THREADS;
    if (pvi_plan_has(plan, PVI_DST)) {
        const int fragment_bytes = PVI_FUSED_ITEMS / 8 * plan->conv.from.bits;
        args->cached_fragments =
            (uint32_t)pvi_min(args->last_round_fragment, PVI_FUSED_CACHE_BYTES / fragment_bytes);
    }
    args->group_shift = shift;
    args->block_entries = (uint32_t)(fragments >> shift);
    args->entries = (uint32_t)all_fragments << args->is_paired >> shift;
    args->span_fragments = pvi_make_divisor(fragments);
    args->row_spans = pvi_make_divisor(row_spans);
    args->plane_rows = pvi_make_divisor(pvi_extent_on(plan, 1));
}

static bool set_spans(pvi_fused_args *args, const pvi_plan *plan) {
    const int64_t length = pvi_block_extent(plan, 0);
    if (pvi_plan_count(plan) >= PVI_LAUNCH_COMPONENTS || length < SHORTEST_BLOCK ||
        length > LONGEST_BLOCK || pvi_block_extent(plan, 1) != 1 ||
        pvi_block_extent(plan, 2) != 1) {
        return false;
    }
    args->row_length = (uint32_t)plan->extent[0];
    args->block_length = (uint32_t)length;
    args->is_paired = length % PVI_FUSED_ITEMS == PVI_HALF_ITEMS && length < plan->extent[0] &&
                      length <= PVI_FUSED_LONGEST_PAIRED_BLOCK;
    args->span_length = args->block_length << args->is_paired;
    return true;
}

/* The components from one span of a row to the next; 0 if a row has only one. */
static int64_t span_step(const pvi_fused_args *args) {
    return args->span_length < args->row_length ? args->span_length : 0;
}

static bool set_quantizing(pvi_fused_args *args, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const int bits = conv->to.bits;
    const int64_t span_bits = span_step(args) * bits | PVI_CHUNK_BITS;
    const int64_t alignment_bits = pvi_operand_alignment(plan, PVI_DST, 1, span_bits & -span_bits);
    if ((bits != 4 && bits != 8) || dst->format.bits != bits || dst->step[0] != bits ||
        alignment_bits < 32 || conv->level_count > PVI_ROW_LEVELS ||
        !pvi_make_pitched_array(&args->dst, plan, PVI_DST, span_step(args) * bits)) {
        return false;
    }
    args->dst_big_endian = dst->format.big_endian;
    args->dst_alignment = (uint32_t)alignment_bits / 8;
    args->clipped = plan->clipped;
    memcpy(args->levels, plan->levels->value, (size_t)conv->level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, (size_t)conv->level_count);
    pvi_choose_fast_path(&args->fast_path, plan);
    pvi_bytecode_begin(&args->bytecode, plan);
    pvi_bytecode_add_program(&args->bytecode, plan);
    return args->bytecode.rows_can_run && !args->bytecode.in_f64;
}

/* Whether an output is absent, or lies in the format of its codes. */
static bool is_in_place(const pvi_plan *plan, const pvi_scale_config *config, int output) {
    return !pvi_writes_output(config, output) ||
           pvi_same_codes(config->format[output], plan->operand[PVI_FIRST_PARAM + output].format);
}

static bool set_reading(pvi_fused_args *args, const pvi_plan *plan,
                        const pvi_scale_config *config) {
    return !config->measures && config->method != PV_METHOD_RANGE &&
           is_in_place(plan, config, PVI_SCALE) && is_in_place(plan, config, PVI_ZERO_POINT) &&
           set_spans(args, plan) && pvi_make_float_rows(&args->src, plan, span_step(args)) &&
           pvi_make_scale_store(&args->scale_store, plan);
}

/* The kernel for long spans keeps in shared memory its cached fragments, its min/max entries, and a
 * Divider for each block. */
static uint32_t long_spans_shared_bytes(const pvi_fused_args *args, int from_bits) {
    return args->cached_fragments * (uint32_t)(PVI_FUSED_ITEMS / 8 * from_bits) +
           args->entries * PVI_MINMAX_BYTES +
           (args->spans_at_once << args->is_paired) * PVI_DIVIDER_BYTES;
}

static pv_status emit(const pvi_fused_args *args, const pvi_plan *plan, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {
        PVI_REDUCE_ADDRESSES(pvi_fused_args), offsetof(pvi_fused_args, dst.data),
        offsetof(pvi_fused_args, clipped), PVI_INDEX_ADDRESSES(pvi_fused_args, indices)};
    const uint8_t from_bits = plan->conv.from.bits;
    const bool is_short = args->span_length <= PVI_FUSED_ITEMS;
    const pvi_launch launch = {
        .kernel = {is_short ? PVI_KERNEL_FUSED_SHORT : PVI_KERNEL_FUSED_LONG, from_bits,
                   pvi_plan_has(plan, PVI_DST) ? plan->conv.to.bits : 8},
        .blocks = (uint32_t)pvi_ceil_div(args->spans, args->spans_at_once),
        .shared_bytes =
            PVI_FUSED_TABLES_BYTES + (is_short ? 0 : long_spans_shared_bytes(args, from_bits)),
        .args = args,
        .args_bytes = sizeof *args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}

bool pvi_fused_finds_scales(const pvi_plan *plan, const pvi_scale_config *config) {
    pvi_fused_args args;
    return set_reading(&args, plan, config);
}

bool pvi_fused_takes_steps(const pvi_plan *plan, const pvi_scale_config *config) {
    pvi_fused_args args = {0};
    return pvi_plan_has(plan, PVI_DST) && plan->index_axis != 0 &&
           plan->operand[PVI_SCALE_ROLE].step[plan->index_axis] != 0 &&
           pvi_positions_of(plan, PVI_SRC, plan->index_axis) > 0 &&
           pvi_kernels_take_positions(plan) && set_reading(&args, plan, config) &&
           set_quantizing(&args, plan);
}

pv_status pvi_schedule_fused(const pvi_plan *plan, const pvi_scale_config *config,
                             pvi_scheduler *scheduler, bool *taken) {
    const bool quantizes = pvi_plan_has(plan, PVI_DST);
    pvi_fused_args args = {0};
    *taken = set_reading(&args, plan, config) && (!quantizes || set_quantizing(&args, plan));
    if (!*taken) {
        return PV_OK;
    }
    pvi_set_scale_config(&args.scale_store, plan, config);
    share_out(&args, plan);
    args.indices = pvi_kernel_indices_of(plan);
    return emit(&args, plan, scheduler);
}
