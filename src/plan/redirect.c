/* Moves an operand into a buffer, and makes the plan that copies between the two places. */
#include "plan/indices.h"
#include "plan/records.h"

pvi_operand pvi_dense_operand(const pvi_plan *plan, pvi_format format, void *buffer) {
    pvi_operand dense = {.data = buffer, .format = format};
    for (int64_t axis = 0, step = format.bits; axis < plan->rank; step *= plan->extent[axis++]) {
        dense.step[axis] = step;
        dense.block[axis] = 1;
    }
    return dense;
}

/* Describes an operand as a plain array with no blocks, and gives its extents. Along the axis of
 * the indices those count positions if `is_whole`, and otherwise steps. Returns how many axes make
 * a row of records. */
static int as_array(pvi_operand *array, int64_t *extent, const pvi_plan *plan, int role,
                    bool is_whole) {
    const int fixed_axes = pvi_holds_records(plan, role) ? plan->row_axis + 1 : 0;
    if (fixed_axes > 0) {
        pvi_records_as_bytes(array, extent, plan);
    } else {
        *array = plan->operand[role];
    }
    for (int axis = fixed_axes; axis < plan->rank; axis++) {
        const int64_t count = is_whole ? pvi_positions_of(plan, role, axis) : plan->extent[axis];
        extent[axis] = array->step[axis] == 0
                           ? 1
                           : pvi_ceil_div(array->phase[axis] + count, array->block[axis]);
        array->block[axis] = 1;
        array->phase[axis] = 0;
    }
    return fixed_axes;
}

/* How an array is packed: in the axis order of its old steps, but for the first `fixed_axes`, which
 * are the innermost in any case. */
typedef struct packing {
    const pvi_operand *old;
    const int64_t *extent;
    int rank;
    int fixed_axes;
    int byte_axis; /* Each of its positions starts on a byte. It may be -1. */
} packing;

/* Steps that an index places are written by different threads, so they must not share a byte. */
static int byte_axis_of(const pvi_plan *plan, int role, bool is_whole) {
    const bool is_placed = is_whole && pvi_index_of(plan, role) != PVI_NO_INDEX &&
                           plan->operand[role].step[plan->index_axis] != 0;
    return is_placed ? plan->index_axis : -1;
}

/* Every axis lies inside the one after the last. */
static bool is_inside(const packing *self, int inner, int axis) {
    if (axis == self->rank || inner < self->fixed_axes) {
        return true;
    }
    const int64_t inner_step = pvi_abs(self->old->step[inner]);
    const int64_t step = pvi_abs(self->old->step[axis]);
    return inner_step < step || (inner_step == step && inner < axis);
}

/* A source that overlaps itself can have more bits than its span, and even overflow. The size that
 * this then gives makes the allocation fail. */
static int64_t times(int64_t bits, int64_t count) {
    return pvi_mul_fits(bits, count, &bits) ? pvi_min(bits, INT64_MAX - 7) : INT64_MAX - 7;
}

/* The bits of all that lies inside an axis. */
static int64_t packed_step(const packing *self, int axis) {
    const int byte_axis = self->byte_axis;
    const bool is_rounded =
        byte_axis >= 0 && (axis == byte_axis || is_inside(self, byte_axis, axis));
    int64_t bits = self->old->format.bits;
    for (int inner = 0; is_rounded && inner < self->rank; inner++) {
        bits = is_inside(self, inner, byte_axis) ? times(bits, self->extent[inner]) : bits;
    }
    bits = is_rounded ? pvi_round_up(bits, 8) : bits;
    for (int inner = 0; inner < self->rank; inner++) {
        if (is_inside(self, inner, axis) && !(is_rounded && is_inside(self, inner, byte_axis))) {
            bits = times(bits, self->extent[inner]);
        }
    }
    return bits;
}

static int64_t packed_bytes(const pvi_plan *plan, int role, bool is_whole) {
    pvi_operand array;
    int64_t extent[PVI_MAX_AXES];
    const int fixed_axes = as_array(&array, extent, plan, role, is_whole);
    const packing how = {&array, extent, plan->rank, fixed_axes,
                         byte_axis_of(plan, role, is_whole)};
    return pvi_ceil_div(packed_step(&how, plan->rank), 8);
}

int64_t pvi_plan_packed_bytes(const pvi_plan *plan, int role) {
    return packed_bytes(plan, role, false);
}

int64_t pvi_plan_whole_bytes(const pvi_plan *plan, int role) {
    return packed_bytes(plan, role, true);
}

int64_t pvi_box_buffer_bytes(const pvi_grid *grid, const pvi_plan *plan, int64_t align_bytes) {
    int64_t bytes = 0;
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        const pvi_operand *operand = &plan->operand[role];
        if (!pvi_plan_has(plan, role) || role == PVI_ORDINAL) {
            continue;
        }
        const bool has_records = pvi_holds_records(plan, role);
        int64_t bits = has_records ? 8 * pvi_row_bytes(plan, grid->size) : operand->format.bits;
        for (int axis = has_records ? plan->row_axis + 1 : 0; axis < plan->rank; axis++) {
            bits *= operand->step[axis] == 0
                        ? 1
                        : pvi_min(grid->size[axis], grid->size[axis] / operand->block[axis] + 2);
        }
        bytes += pvi_round_up(pvi_ceil_div(bits, 8), align_bytes);
    }
    return bytes;
}

/* Gives an operand dense steps, in the directions of its old ones. The steps of an index always run
 * forward. */
static void pack_operand(pvi_operand *packed, const packing *how, const pvi_plan *copy) {
    const pvi_operand *old = how->old;
    packed->start = 0;
    for (int axis = how->fixed_axes; axis < copy->rank; axis++) {
        const int64_t step = old->step[axis] == 0 ? 0 : packed_step(how, axis);
        const bool runs_back = old->step[axis] < 0 && !pvi_is_index_axis(copy, axis);
        packed->step[axis] = runs_back ? -step : step;
        packed->start += runs_back ? (copy->extent[axis] - 1) * step : 0;
    }
}

/* The copy skips the steps that the plan does, and its operand `placed` takes over the index. */
static void hand_over_indices(pvi_plan *copy, int placed, pvi_plan *plan, int role) {
    copy->lists = plan->lists & PVI_INDEX_LISTS;
    copy->index_axis = plan->index_axis;
    copy->has_joined_results = plan->has_joined_results;
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        if (pvi_plan_has_list(plan, which)) {
            copy->list[which] = plan->list[which];
            copy->list[which].roles = (plan->list[which].roles >> role & 1) << placed;
        }
    }
    pvi_plan_unplace(plan, role);
}

static void redirect(pvi_plan *plan, int role, void *buffer, pvi_plan *copy, bool is_whole) {
    const bool written = role == PVI_DST || (role == PVI_LOW && plan->low_is_dst);
    *copy = (pvi_plan){
        .rank = plan->rank,
        .roles = 1U << PVI_DST | 1U << PVI_SRC,
        .specializes = plan->specializes,
        .threads = plan->threads,
        .levels = plan->levels,
    };
    pvi_operand *operand = &plan->operand[role];
    pvi_operand *old = &copy->operand[written ? PVI_DST : PVI_SRC];
    pvi_operand *packed = &copy->operand[written ? PVI_SRC : PVI_DST];
    const int fixed_axes = as_array(old, copy->extent, plan, role, is_whole);
    if (!is_whole && pvi_plan_is_indexed(plan) && old->step[plan->index_axis] != 0) {
        hand_over_indices(copy, written ? PVI_DST : PVI_SRC, plan, role);
    }
    *packed = *old;
    const packing how = {old, copy->extent, plan->rank, fixed_axes,
                         byte_axis_of(plan, role, is_whole)};
    pack_operand(packed, &how, copy);
    operand->data = packed->data = buffer;
    operand->start = packed->start;
    for (int axis = fixed_axes; axis < plan->rank; axis++) {
        operand->step[axis] = packed->step[axis];
    }
    copy->conv = (pvi_conversion){.from = old->format, .to = old->format, .action = PVI_KEEP_BITS};
    pvi_plan_simplify(copy);
}

void pvi_plan_redirect(pvi_plan *plan, int role, void *buffer, pvi_plan *copy) {
    redirect(plan, role, buffer, copy, false);
}

void pvi_plan_redirect_whole(pvi_plan *plan, int role, void *buffer, pvi_plan *copy) {
    redirect(plan, role, buffer, copy, true);
}

void pvi_plan_reverse_copy(pvi_plan *copy) {
    const pvi_operand dst = copy->operand[PVI_DST];
    copy->operand[PVI_DST] = copy->operand[PVI_SRC];
    copy->operand[PVI_SRC] = dst;
    for (int which = 0; which < PVI_INDEX_COUNT; which++) {
        uint32_t *roles = &copy->list[which].roles;
        *roles = (*roles >> PVI_DST & 1) << PVI_SRC | (*roles >> PVI_SRC & 1) << PVI_DST;
    }
    pvi_plan_simplify(copy);
}
