/* Schedules a plan on the permute kernel; args.h describes it. */
#include "cuda/convert/permute/builder.h"
#include "cuda/tuning.h"

/* Tiles overlap, so some components are converted twice. That rules out counting, and working in
 * place. */
static bool suits(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    return plan->roles == (1U << PVI_DST | 1U << PVI_SRC) && plan->rank <= PVI_KERNEL_AXES &&
           !plan->lists && !plan->clipped && !pvi_is_in_place(plan) &&
           conv->level_count <= PVI_ROW_LEVELS && dst->format.bits == conv->to.bits &&
           dst->step[0] == conv->to.bits && pvi_is_power_of_two(conv->to.bits) &&
           pvi_operand_alignment(plan, PVI_DST, 1, conv->to.bits) == conv->to.bits &&
           plan->operand[PVI_SRC].format.bits == conv->from.bits;
}

/* The tile kernel copies four bytes in each register, and is quicker to write short padded runs. */
static bool tiles_are_faster(const pvi_plan *plan) {
    const int axes = pvi_dense_axes(plan);
    const int64_t run_bits = pvi_run_length(plan, axes) * plan->conv.to.bits;
    return (pvi_plan_moves_bits(plan) && plan->conv.to.bits == 8) ||
           (axes < plan->rank && run_bits < PVI_PERMUTE_LEAST_PADDED_BITS);
}

/* If nothing is transposed, a built-in instance pays only for some widths, in rows that are long
 * enough for its pieces and short enough for its tile to have several. */
static bool is_worth_building_in(const pvi_permute_builder *b) {
    const pvi_permute_shape *shape = b->shape;
    const int64_t length = b->plan->extent[0];
    const bool is_along_row = shape->major_axis == (shape->minor_axis == 0 ? 1 : 0);
    return !is_along_row || shape->from_bits == 64 || pvi_is_always_large() ||
           (pvi_is_power_of_two(shape->from_bits) && pvi_abs(b->src_step[0]) == shape->from_bits &&
            length < PVI_PERMUTE_BUILT_LONG_ROW && shape->from_bits != shape->to_bits &&
            (length >= PVI_PERMUTE_BUILT_SHORT_ROW || shape->to_bits < 8));
}

/* The components that a tile may have. A small job gets smaller tiles, in steps of two, so that it
 * still fills the GPU. */
static int64_t tile_budget(const pvi_permute_builder *b) {
    const pvi_plan *plan = b->plan;
    const pvi_permute_shape *shape = b->shape;
    const int64_t shared =
        b->is_compiled ? PVI_PERMUTE_SHARED_BYTES : PVI_PERMUTE_BUILT_SHARED_BYTES;
    const int64_t moved = shape->planes > 1 ? PVI_PERMUTE_PLANE_TILE_BYTES
                          : b->is_compiled  ? PVI_PERMUTE_TILE_BYTES
                                            : PVI_PERMUTE_BUILT_TILE_BYTES;
    int64_t budget = pvi_min(shared * shape->planes / shape->form.unit_bytes,
                             8 * moved / (shape->from_bits + shape->to_bits));
    while (budget >= 2L * PVI_PERMUTE_LEAST_TILE &&
           pvi_plan_count(plan) < budget * PVI_TILE_BUSY_TILES) {
        budget /= 2;
    }
    /* The tests' switch gives small jobs several tiles on each axis. */
    return pvi_is_always_large() ? budget / 8 : budget;
}

/* Returns false if the kernel has no shape for the plan. */
static bool choose_shape(const pvi_permute_builder *b, pvi_kernel *kernel) {
    pvi_permute_choose_axes(b);
    if ((!b->is_compiled && !is_worth_building_in(b)) || !pvi_permute_set_conversion(b, kernel)) {
        return false;
    }
    pvi_permute_choose_pieces(b);
    if (!pvi_permute_choose_tile(b, tile_budget(b))) {
        return false;
    }
    const pvi_run_sharing sharing = pvi_sharing_of_runs(b->plan, b->shape->run_axes);
    b->args->rows.merges = sharing == PVI_RUNS_MERGE_BYTES;
    return sharing != PVI_RUNS_NEED_PASSES && pvi_permute_choose_loads(b);
}

pv_status pvi_schedule_permute(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    static const uint16_t addresses[] = {offsetof(pvi_permute_args, src.data),
                                         offsetof(pvi_permute_args, dst.data)};
    *taken = false;
    if (!suits(plan) || tiles_are_faster(plan)) {
        return PV_OK;
    }
    pvi_permute_args args;
    memset(&args, 0, sizeof args);
    args.src = pvi_kernel_array_of(plan, PVI_SRC);
    args.dst = pvi_kernel_array_of(plan, PVI_DST);
    pvi_permute_shape shape = {
        .rank = plan->rank, .from_bits = plan->conv.from.bits, .to_bits = plan->conv.to.bits};
    const pvi_permute_builder b = {.plan = plan,
                                   .src_step = plan->operand[PVI_SRC].step,
                                   .dst_step = plan->operand[PVI_DST].step,
                                   .args = &args,
                                   .shape = &shape,
                                   .dense_axes = pvi_dense_axes(plan),
                                   .is_compiled = scheduler->target.is_compiled};
    pvi_launch launch = {.args = &args,
                         .args_bytes = sizeof args,
                         .address_count = PVI_COUNT_OF(addresses),
                         .addresses = addresses};
    if (!choose_shape(&b, &launch.kernel)) {
        return PV_OK;
    }
    const int64_t shared_bytes = pvi_permute_lay_out(&b);
    *taken = shared_bytes <= pvi_max(scheduler->target.shared_bytes, PVI_PLAIN_SHARED_BYTES);
    launch.shared_bytes = (uint32_t)shared_bytes;
    launch.blocks = (uint32_t)pvi_permute_describe(&b);
    return *taken ? scheduler->emit(scheduler, &launch) : PV_OK;
}
