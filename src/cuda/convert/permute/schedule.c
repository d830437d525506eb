/* Schedules a plan on the permute kernel; args.h describes it. */
#include "cuda/convert/permute/builder.h"
#include "cuda/tuning.h"
#include "plan/ownership.h"

enum {
    LEAST_SHARING_RUN_BITS = 64 /* The word at each end of the span then holds a single run. */
};

static bool is_in_place(const pvi_plan *plan) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const pvi_operand *dst = &plan->operand[PVI_DST];
    return src->data + (src->start >> 3) == dst->data + (dst->start >> 3);
}

/* Tiles overlap, so some components are converted twice. That rules out counting, and working in
 * place. */
static bool suits(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    return plan->roles == (1U << PVI_DST | 1U << PVI_SRC) && plan->rank <= PVI_KERNEL_AXES &&
           !plan->clipped && !is_in_place(plan) && conv->level_count <= PVI_ROW_LEVELS &&
           dst->format.bits == conv->to.bits && dst->step[0] == conv->to.bits &&
           pvi_is_power_of_two(conv->to.bits) &&
           pvi_operand_alignment(plan, PVI_DST, 1, conv->to.bits) == conv->to.bits &&
           plan->operand[PVI_SRC].format.bits == conv->from.bits;
}

static int count_dense_axes(const pvi_plan *plan) {
    const int64_t *step = plan->operand[PVI_DST].step;
    int axes = 1;
    while (axes < plan->rank && step[axes] == step[axes - 1] * plan->extent[axes - 1]) {
        axes++;
    }
    return axes;
}

/* The tile kernel copies four bytes in each register, and is quicker to write short padded runs. */
static bool tiles_are_faster(const pvi_plan *plan) {
    const int last = count_dense_axes(plan) - 1;
    const int64_t run_bits = plan->operand[PVI_DST].step[last] * plan->extent[last];
    return (pvi_plan_moves_bits(plan) && plan->conv.to.bits == 8) ||
           (last + 1 < plan->rank && run_bits < PVI_PERMUTE_LEAST_PADDED_BITS);
}

static void describe_array(pvi_permute_array *array, const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t skew = (int64_t)((uintptr_t)operand->data % (PVI_SECTOR_BITS / 8));
    int64_t first_bit, end_bit;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    array->data = operand->data - skew;
    array->start = operand->start + 8 * skew;
    array->first_byte = (first_bit >> 3) + skew;
    array->end_byte = ((end_bit + 7) >> 3) + skew;
    memcpy(array->step, operand->step, (size_t)plan->rank * sizeof array->step[0]);
}

static int32_t unit_bytes_for(int bits) {
    return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
}

/* Returns false for a conversion that the kernel does not have. */
static bool set_conversion(pvi_permute_args *args, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    pvi_permute_shape *shape = &args->shape;
    pvi_bytecode_begin(&args->bytecode, plan);
    pvi_bytecode_add_program(&args->bytecode, plan);
    memcpy(args->levels, plan->levels->value, (size_t)conv->level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, (size_t)conv->level_count);
    shape->from_bits = conv->from.bits;
    shape->to_bits = conv->to.bits;
    shape->src_big_endian = plan->operand[PVI_SRC].format.big_endian;
    shape->dst_big_endian = plan->operand[PVI_DST].format.big_endian;
    shape->in_f64 = args->bytecode.in_f64;
    shape->converts_first = unit_bytes_for(conv->to.bits) <= unit_bytes_for(conv->from.bits);
    shape->unit_bytes = unit_bytes_for(shape->converts_first ? conv->to.bits : conv->from.bits);
    shape->first_unit_byte = args->bytecode.needs_tables ? PVI_TABLES_BYTES + 16 : 0;
    return args->bytecode.rows_can_run;
}

/* Decides how the ends of runs are written. Returns false if two tiles would share a byte that an
 * atomic operation on its word must not reach. */
static bool set_run_ends(const pvi_permute_builder *b) {
    const pvi_plan *plan = b->plan;
    pvi_permute_shape *shape = b->shape;
    pvi_grid runs;
    pvi_grid_begin(&runs, plan->rank, plan->extent);
    int64_t span = shape->to_bits;
    bool has_padding_bytes = false;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (axis < shape->run_axes) {
            pvi_grid_set_size(&runs, axis, plan->extent[axis]);
        }
        has_padding_bytes |= b->dst->step[axis] - span >= 8;
        span += (plan->extent[axis] - 1) * b->dst->step[axis];
    }
    const int64_t run_bits = runs.count * shape->to_bits;
    const bool is_padded = shape->run_axes == b->dense_axes;
    /* Without padding, the next run of the same tile fills the rest of a sector in time. */
    shape->prefetches = shape->run_axes < plan->rank && shape->row_alignment < PVI_SECTOR_BITS &&
                        (is_padded ? run_bits < PVI_PERMUTE_PARTIAL_PADDED_BITS
                                   : run_bits < PVI_PERMUTE_PARTIAL_DENSE_BITS &&
                                         shape->tile[shape->run_axes] == 1);
    shape->shares_bytes = !pvi_grid_owns_bytes(&runs, &plan->operand[PVI_DST]);
    return !shape->shares_bytes || (!has_padding_bytes && run_bits >= LEAST_SHARING_RUN_BITS);
}

/* The first of some axes that has several tiles. */
static int first_cut_axis(const pvi_permute_builder *b, const int32_t *order) {
    for (int place = 0; place < b->plan->rank; place++) {
        const int axis = order ? order[place] : place;
        if (pvi_permute_tiles_on(b, axis) > 1) {
            return axis;
        }
    }
    return 0;
}

/* Tiles that are neighbours in either array share sectors and pages, so both kinds should be near
 * in number. Returns the tiles. */
static int64_t number_tiles(pvi_permute_args *args, const pvi_permute_builder *b) {
    const int out = first_cut_axis(b, NULL);
    const int in = first_cut_axis(b, args->shape.src_order);
    const bool in_leads = pvi_permute_tiles_on(b, in) < pvi_permute_tiles_on(b, out) &&
                          pvi_permute_tiles_on(b, out) > PVI_PERMUTE_NEAR_TILES;
    int32_t *order = args->shape.tile_order;
    *order++ = in_leads ? in : out;
    if (in != out) {
        *order++ = in_leads ? out : in;
    }
    int64_t tiles = 1;
    for (int axis = 0; axis < b->plan->rank; axis++) {
        if (axis != in && axis != out) {
            *order++ = axis;
        }
        args->extent[axis] = (uint32_t)b->plan->extent[axis];
        args->tiles[axis] = pvi_make_divisor(pvi_permute_tiles_on(b, axis));
        tiles *= pvi_permute_tiles_on(b, axis);
    }
    return tiles;
}

/* The components that a tile may have. A small job gets smaller tiles, in steps of two, so that it
 * still fills the GPU. */
static int64_t tile_budget(const pvi_plan *plan, const pvi_permute_shape *shape) {
    int64_t budget = pvi_min(PVI_PERMUTE_SHARED_BYTES / shape->unit_bytes,
                             8L * PVI_PERMUTE_TILE_BYTES / (shape->from_bits + shape->to_bits));
    while (budget >= 2L * PVI_PERMUTE_LEAST_TILE &&
           pvi_plan_count(plan) < budget * PVI_TILE_BUSY_TILES) {
        budget /= 2;
    }
    /* The tests' switch gives small jobs several tiles on each axis. */
    return pvi_is_always_large() ? budget / 8 : budget;
}

pv_status pvi_schedule_permute(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    static const uint16_t addresses[] = {offsetof(pvi_permute_args, src.data),
                                         offsetof(pvi_permute_args, dst.data)};
    pvi_permute_args args;
    pvi_begin_args(scheduler, &args, sizeof args);
    *taken = false;
    if (!suits(plan) || tiles_are_faster(plan) || !set_conversion(&args, plan)) {
        return PV_OK;
    }
    describe_array(&args.src, plan, PVI_SRC);
    describe_array(&args.dst, plan, PVI_DST);
    pvi_permute_builder b = {plan, &args.src, &args.dst, &args.shape, count_dense_axes(plan)};
    args.shape.rank = plan->rank;
    args.shape.resident_blocks = PVI_PERMUTE_RESIDENT_BLOCKS;
    pvi_permute_choose_pieces(&b);
    if (!pvi_permute_choose_tile(&b, tile_budget(plan, &args.shape)) || !set_run_ends(&b)) {
        return PV_OK;
    }
    pvi_permute_choose_loads(&b);
    const int64_t shared_bytes = pvi_permute_lay_out(&b);
    *taken = shared_bytes <= pvi_max(scheduler->target.shared_bytes, PVI_PLAIN_SHARED_BYTES);
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_PERMUTE, 0, 0},
        .blocks = (uint32_t)number_tiles(&args, &b),
        .shared_bytes = (uint32_t)shared_bytes,
        .args = &args,
        .args_bytes = sizeof args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return *taken ? scheduler->emit(scheduler, &launch) : PV_OK;
}
