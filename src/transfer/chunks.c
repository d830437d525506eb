#include "transfer/chunks.h"

#include "base/order.h"
#include "plan/scales.h"

enum {
    /* A job smaller than this many slots is still cut this often, so that its stages overlap. */
    STAGES = 4,
    /* A cut at a multiple of this many indices keeps the alignment of even 1-bit rows. */
    ROUND_INDICES = 1024,
    SLACK_BYTES = PVI_PIECE_ALIGN_BYTES + 2
};

static bool takes_room(const pvi_plan *plan, int side, int axis) {
    return plan->operand[side].step[axis] != 0 ||
           (pvi_side_has_low(plan, side) && plan->operand[PVI_LOW].step[axis] != 0);
}

/* The fewest indices that a chunk may have on an axis. */
static int64_t grain_of(const pvi_plan *plan, int axis, bool whole_blocks) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    if (!whole_blocks) {
        return 1;
    }
    return scale->step[axis] == 0 ? plan->extent[axis]
                                  : pvi_min(scale->block[axis], plan->extent[axis]);
}

/* Rounds down by at most an eighth, to a multiple of a power of two. */
static int64_t round_off(int64_t count) {
    int64_t unit = ROUND_INDICES;
    while (unit > 1 && unit > count / 8) {
        unit /= 2;
    }
    return count - count % unit;
}

static int64_t count_on(const pvi_chunks *chunks, int axis) {
    return (chunks->plan->extent[axis] + chunks->phase[axis] - 1) / chunks->length[axis] + 1;
}

/* Starts from one grain on each axis, and grows the fastest first while there is room. */
static bool cut(pvi_chunks *chunks, bool whole_blocks, int64_t budget_bytes) {
    const pvi_plan *plan = chunks->plan;
    const int side = chunks->side;
    const int bits = plan->operand[side].format.bits +
                     (pvi_side_has_low(plan, side) ? plan->operand[PVI_LOW].format.bits : 0);
    int64_t room = 8 * budget_bytes / bits;
    for (int axis = 0; axis < plan->rank; axis++) {
        room /= takes_room(plan, side, axis) ? grain_of(plan, axis, whole_blocks) : 1;
    }
    if (room == 0) {
        return false;
    }
    chunks->count = 1;
    chunks->most_bytes = budget_bytes + SLACK_BYTES;
    for (int place = 0; place < plan->rank; place++) {
        const int axis = chunks->order[place];
        chunks->length[axis] = plan->extent[axis];
        chunks->phase[axis] = 0;
        if (!takes_room(plan, side, axis)) {
            continue;
        }
        const int64_t grain = grain_of(plan, axis, whole_blocks);
        const int64_t grains = (plan->extent[axis] - 1) / grain + 1;
        if (grains <= room) {
            room /= grains;
            continue;
        }
        chunks->length[axis] = round_off(room) * grain;
        chunks->phase[axis] = whole_blocks ? plan->operand[PVI_SCALE_ROLE].phase[axis] : 0;
        chunks->count *= count_on(chunks, axis);
        room = 1;
    }
    return true;
}

bool pvi_chunks_cut(pvi_chunks *chunks, const pvi_plan *plan, int side, bool whole_blocks,
                    int64_t slot_bytes) {
    *chunks = (pvi_chunks){.plan = plan, .side = side};
    pvi_order_by_step(chunks->order, plan->operand[side].step, plan->rank);
    const int64_t most = slot_bytes - SLACK_BYTES;
    const int64_t wanted = pvi_max(pvi_side_bytes(plan, side) / STAGES, slot_bytes / STAGES);
    return cut(chunks, whole_blocks, pvi_min(wanted, most)) || cut(chunks, whole_blocks, most);
}

void pvi_chunk_at(const pvi_chunks *chunks, int64_t number, pvi_plan *chunk) {
    const pvi_plan *plan = chunks->plan;
    *chunk = *plan;
    for (int place = 0; place < plan->rank; place++) {
        const int axis = chunks->order[place];
        const int64_t count = count_on(chunks, axis);
        const int64_t start = number % count * chunks->length[axis] - chunks->phase[axis];
        const int64_t first = pvi_max(start, 0);
        const int64_t end = pvi_min(start + chunks->length[axis], plan->extent[axis]);
        pvi_plan_crop(chunk, axis, first, end - first);
        number /= count;
    }
    pvi_plan_simplify(chunk);
}
