/* Compares the bytes of src and dst on the two sides of each cut between slabs. */
#include "plan/slabs.h"

enum {
    GRAIN = 64 /* Slabs of many indices have a multiple of this, which keeps them aligned. */
};

/* An operand's span in bits, counted from dst's `data`. */
typedef struct span {
    int64_t first;
    int64_t end;
} span;

static span span_of(const pvi_plan *plan, int role) {
    span bits;
    pvi_plan_span(plan, role, &bits.first, &bits.end);
    const uint64_t skew =
        8 * ((uintptr_t)plan->operand[role].data - (uintptr_t)plan->operand[PVI_DST].data);
    return (span){(int64_t)((uint64_t)bits.first + skew), (int64_t)((uint64_t)bits.end + skew)};
}

/* Bits of the two orders lie differently in a byte, so only whole bytes are told apart. */
static bool ends_before(int64_t end_bit, int64_t first_bit) {
    return (end_bit + 7) >> 3 <= first_bit >> 3;
}

static bool only_src_overlaps(const pvi_plan *plan) {
    const span dst = span_of(plan, PVI_DST);
    bool is_apart = true;
    for (int role = PVI_LOW; role < PVI_ROLE_COUNT; role++) {
        if (role != PVI_ORDINAL && pvi_plan_has(plan, role)) {
            const span other = span_of(plan, role);
            is_apart &= ends_before(other.end, dst.first) || ends_before(dst.end, other.first);
        }
    }
    return is_apart;
}

/* Whether at each cut, the bytes of one operand below it lie before those of another above it. The
 * gap changes evenly from cut to cut, so the first and the last decide. */
static bool are_cuts_clean(const pvi_plan *plan, int lower, int upper, int64_t size) {
    const int axis = plan->rank - 1;
    const int64_t extent = plan->extent[axis];
    const int64_t lower_step = plan->operand[lower].step[axis];
    const int64_t upper_step = plan->operand[upper].step[axis];
    const int64_t first = span_of(plan, upper).first;
    const int64_t end = span_of(plan, lower).end - extent * lower_step;
    const int64_t gap = first - end - ((first | size * upper_step) % 8 == 0 ? 0 : 7);
    const int64_t last_cut = (extent - 1) / size * size;
    return gap + size * (upper_step - lower_step) >= 0 &&
           gap + last_cut * (upper_step - lower_step) >= 0;
}

bool pvi_find_slabs(pvi_slabs *slabs, const pvi_plan *plan, int64_t bytes) {
    const int axis = plan->rank - 1;
    if (!pvi_plan_has(plan, PVI_SRC) || plan->lists || plan->record || plan->low_is_dst ||
        plan->padding != 0 || plan->operand[PVI_SRC].step[axis] <= 0 || !only_src_overlaps(plan)) {
        return false;
    }
    pvi_grid *grid = &slabs->grid;
    pvi_grid_begin(grid, plan->rank, plan->extent);
    for (int inner = 0; inner < axis; inner++) {
        pvi_grid_set_size(grid, inner, plan->extent[inner]);
    }
    const int64_t count = 8 * bytes / plan->operand[PVI_DST].format.bits;
    (void)pvi_grid_grow(grid, axis, pvi_max(count / grid->count, 1), GRAIN);
    const int64_t size = grid->size[axis];
    if (size >= plan->extent[axis]) {
        return false;
    }
    slabs->goes_down = !are_cuts_clean(plan, PVI_DST, PVI_SRC, size);
    return !slabs->goes_down || are_cuts_clean(plan, PVI_SRC, PVI_DST, size);
}
