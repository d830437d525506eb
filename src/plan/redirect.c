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

static int64_t packed_bytes(const pvi_plan *plan, int role, bool is_whole) {
    pvi_operand array;
    int64_t extent[PVI_MAX_AXES];
    (void)as_array(&array, extent, plan, role, is_whole);
    int64_t bits = array.format.bits;
    for (int axis = 0; axis < plan->rank; axis++) {
        /* A source that overlaps itself can have more bits than its span, and even overflow. This
         * size makes the allocation fail. */
        if (!pvi_mul_fits(bits, extent[axis], &bits)) {
            return INT64_MAX / 8;
        }
    }
    return pvi_ceil_div(bits, 8);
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

/* Gives an operand dense steps, in the same axis order and directions as its old ones. The first
 * `fixed_axes` are the innermost in any case, and the steps of an index always run forward. */
static void pack_operand(pvi_operand *packed, const pvi_operand *old, const pvi_plan *copy,
                         int fixed_axes) {
    packed->start = 0;
    for (int axis = fixed_axes; axis < copy->rank; axis++) {
        const int64_t old_step = pvi_abs(old->step[axis]);
        int64_t step = old_step == 0 ? 0 : old->format.bits;
        for (int other = 0; other < copy->rank; other++) {
            const int64_t other_step = pvi_abs(old->step[other]);
            const bool inside = other < fixed_axes || other_step < old_step ||
                                (other_step == old_step && other < axis);
            step *= inside ? copy->extent[other] : 1;
        }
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
    pack_operand(packed, old, copy, fixed_axes);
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
