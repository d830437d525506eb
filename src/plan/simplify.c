/* The passes that bring a plan to its fewest axes, as NumPy's iterator does: they drop axes of
 * extent 1, flip and sort the rest, and merge those that continue each other. Each visits only the
 * operands that are present, because a small call spends much of its time here. */
#include "plan/indices.h"

typedef struct operand_list {
    int count;
    pvi_operand *at[PVI_ROLE_COUNT];
    const pvi_operand *parity; /* The ordinal's operand, if only its parity matters. */
    const pvi_operand *records;
    int fixed_axes; /* So many axes make a row of records, and stay as they are. */
} operand_list;

static void list_operands(operand_list *list, pvi_plan *plan) {
    list->count = 0;
    for (uint32_t left = plan->roles; left != 0; left &= left - 1) {
        list->at[list->count++] = &plan->operand[__builtin_ctz(left)];
    }
    list->parity = plan->conv.rounding == PV_ROUND_STOCHASTIC ? NULL : &plan->operand[PVI_ORDINAL];
    list->records = plan->record ? &plan->operand[plan->record_role] : NULL;
    list->fixed_axes = plan->record ? plan->row_axis + 1 : 0;
}

static void swap(int64_t *values, int a, int b) {
    const int64_t held = values[a];
    values[a] = values[b];
    values[b] = held;
}

/* Marks a pass that most plans skip. If it were inlined, they would pay for its set-up. */
#define OUT_OF_LINE __attribute__((noinline))

OUT_OF_LINE static void swap_axes(pvi_plan *plan, const operand_list *list, int a, int b) {
    swap(plan->extent, a, b);
    if (pvi_is_index_axis(plan, a) || pvi_is_index_axis(plan, b)) {
        plan->index_axis ^= (uint8_t)(a ^ b);
    }
    for (int i = 0; i < list->count; i++) {
        swap(list->at[i]->step, a, b);
        swap(list->at[i]->block, a, b);
        swap(list->at[i]->phase, a, b);
    }
}

static bool is_placed(const pvi_plan *plan, const pvi_operand *operand, int axis) {
    return pvi_is_index_axis(plan, axis) &&
           pvi_index_of(plan, (int)(operand - plan->operand)) != PVI_NO_INDEX;
}

/* On the axis of the indices, it is those that turn, in place of the operands that they place. */
OUT_OF_LINE static void flip_axis(pvi_plan *plan, const operand_list *list, int axis) {
    if (is_placed(plan, list->at[0], axis)) {
        return;
    }
    for (int which = 0; pvi_is_index_axis(plan, axis) && which < PVI_INDEX_COUNT; which++) {
        pvi_list *index = &plan->list[which];
        if (pvi_plan_has_list(plan, which)) {
            index->start += (plan->extent[axis] - 1) * index->step;
            index->step = -index->step;
            index->is_reversed ^= 1;
        }
    }
    for (int i = 0; i < list->count; i++) {
        pvi_operand *operand = list->at[i];
        if (is_placed(plan, operand, axis)) {
            continue;
        }
        const int64_t block = operand->block[axis];
        const int64_t last = operand->phase[axis] + plan->extent[axis] - 1;
        operand->start += last / block * operand->step[axis];
        operand->step[axis] = -operand->step[axis];
        operand->phase[axis] = block - 1 - last % block;
    }
}

/* Gives step 0 to each parameter that has a single block along the axis. */
OUT_OF_LINE static void drop_idle_blocks(const pvi_plan *plan, const operand_list *list, int axis) {
    for (int i = 0; i < list->count; i++) {
        pvi_operand *operand = list->at[i];
        if (operand != list->records &&
            plan->extent[axis] <= operand->block[axis] - operand->phase[axis]) {
            operand->step[axis] = 0;
            operand->block[axis] = 1;
            operand->phase[axis] = 0;
        }
    }
}

/* Keeps the axes longer than 1, sorted by the steps of the first operand, which become positive. */
static void order_axes(pvi_plan *plan, const operand_list *list) {
    const int64_t *lead = list->at[0]->step;
    int kept = 0;
    for (int axis = 0; axis < plan->rank; axis++) {
        const bool has_steps = pvi_is_index_axis(plan, axis);
        if (plan->extent[axis] == 1 && axis >= list->fixed_axes && !has_steps) {
            continue;
        }
        if (plan->roles >> PVI_FIRST_PARAM && !has_steps) {
            drop_idle_blocks(plan, list, axis);
        }
        if (lead[axis] < 0 && axis >= list->fixed_axes) {
            flip_axis(plan, list, axis);
        }
        if (axis != kept) {
            swap_axes(plan, list, axis, kept);
        }
        for (int place = kept++;
             place > list->fixed_axes && pvi_abs(lead[place - 1]) > pvi_abs(lead[place]); place--) {
            swap_axes(plan, list, place - 1, place);
        }
    }
    plan->rank = kept;
}

/* Whether, for every operand, axis `outer` continues where axis `inner` ends. */
static bool can_merge(const pvi_plan *plan, const operand_list *list, int inner, int outer) {
    const int64_t extent = plan->extent[inner];
    if (pvi_is_index_axis(plan, inner) || pvi_is_index_axis(plan, outer)) {
        return false;
    }
    for (int i = 0; i < list->count; i++) {
        const pvi_operand *operand = list->at[i];
        const int64_t step = operand->step[inner];
        const int64_t block = operand->block[inner];
        bool continues;
        if (operand == list->parity) {
            continues = ((operand->step[outer] ^ (step & extent)) & 1) == 0;
        } else if (step == 0 && (operand >= &plan->operand[PVI_FIRST_PARAM] ||
                                 (operand == list->records && inner < plan->row_axis))) {
            /* The inner axis becomes part of the block. */
            continues = operand->block[outer] < INT64_MAX / 2 / extent;
        } else {
            const int64_t entries = block == 1 ? extent : extent / block;
            continues = operand->block[outer] == 1 && operand->phase[inner] == 0 &&
                        entries * block == extent && operand->step[outer] == step * entries;
        }
        if (!continues) {
            return false;
        }
    }
    return true;
}

static void merge(pvi_plan *plan, const operand_list *list, int inner, int outer) {
    for (int i = 0; i < list->count; i++) {
        pvi_operand *operand = list->at[i];
        if (operand != list->parity && operand->step[inner] == 0 && operand->step[outer] != 0) {
            operand->step[inner] = operand->step[outer];
            operand->block[inner] = operand->block[outer] * plan->extent[inner];
            operand->phase[inner] = operand->phase[outer] * plan->extent[inner];
        }
    }
    plan->extent[inner] *= plan->extent[outer];
    if (outer == 1) {
        plan->row_axis = 0;
    }
}

static void merge_axes(pvi_plan *plan, const operand_list *list) {
    int last = 0;
    for (int axis = 1; axis < plan->rank; axis++) {
        if (can_merge(plan, list, last, axis)) {
            merge(plan, list, last, axis);
        } else if (++last != axis) {
            swap_axes(plan, list, axis, last);
        }
    }
    plan->rank = last + 1;
}

/* Makes a plan of one component into a dense row of length 1. */
OUT_OF_LINE static void make_unit_row(pvi_plan *plan, const operand_list *list) {
    plan->rank = 1;
    plan->extent[0] = 1;
    for (int i = 0; i < list->count; i++) {
        pvi_operand *operand = list->at[i];
        operand->step[0] = operand < &plan->operand[PVI_ORDINAL] ? operand->format.bits : 0;
        operand->block[0] = 1;
        operand->phase[0] = 0;
    }
}

/* Whether a plan has just dst and src, on axes that are sorted and longer than 1. Most plans do. */
static bool is_ordered_pair(const pvi_plan *plan) {
    const int64_t *step = plan->operand[PVI_DST].step;
    if (plan->roles != (1U << PVI_DST | 1U << PVI_SRC) || plan->rank == 0 || plan->record ||
        plan->lists) {
        return false;
    }
    int64_t below = 0;
    for (int axis = 0; axis < plan->rank; below = step[axis++]) {
        if (plan->extent[axis] == 1 || step[axis] <= below) {
            return false;
        }
    }
    return true;
}

/* A faster merge_axes() for such a plan, which has no blocks. */
static void merge_pair(pvi_plan *plan) {
    int64_t *dst = plan->operand[PVI_DST].step;
    int64_t *src = plan->operand[PVI_SRC].step;
    int last = 0;
    for (int axis = 1; axis < plan->rank; axis++) {
        if (dst[axis] == dst[last] * plan->extent[last] &&
            src[axis] == src[last] * plan->extent[last]) {
            plan->extent[last] *= plan->extent[axis];
        } else if (++last != axis) {
            plan->extent[last] = plan->extent[axis];
            dst[last] = dst[axis];
            src[last] = src[axis];
        }
    }
    plan->rank = last + 1;
}

OUT_OF_LINE static void simplify_any(pvi_plan *plan) {
    operand_list list;
    list_operands(&list, plan);
    if (list.count == 0) {
        return;
    }
    order_axes(plan, &list);
    if (plan->rank == 0) {
        make_unit_row(plan, &list);
    } else {
        merge_axes(plan, &list);
    }
}

void pvi_plan_simplify(pvi_plan *plan) {
    if (is_ordered_pair(plan)) {
        merge_pair(plan);
    } else {
        simplify_any(plan);
    }
}
