/* Chooses the size of a transfer's chunks, and finds the plan of each. */
#include "transfer/chunks.h"

#include "base/order.h"
#include "plan/scales.h"

enum {
    /* Even a side that would fit fewer slots is cut into about this many chunks, so that copying
     * one overlaps with converting another. A chunk is not cut below this fraction of a slot. */
    MIN_CHUNKS = 4,
    /* A cut at a multiple of this many indices keeps the alignment of even 1-bit rows. */
    ROUND_INDICES = 1024,
    /* What a chunk may need beyond its bits: padding before the low piece, and rounding each piece
     * up to a byte. */
    SLACK_BYTES = PVI_PIECE_ALIGN_BYTES + 2,
    /* The most that either side of a group of records takes. It fits the smallest slot. */
    GROUP_BYTES = sizeof(double) * PVI_LONG_RECORD
};

/* Whether a longer chunk on this axis needs more memory. It does not if the side is broadcast. */
static bool takes_room(const pvi_plan *plan, int side, int axis) {
    return plan->operand[side].step[axis] != 0 ||
           (pvi_side_has_low(plan, side) && plan->operand[PVI_LOW].step[axis] != 0);
}

static void cut_records(pvi_chunks *chunks, int64_t budget_bytes) {
    const pvi_plan *plan = chunks->plan;
    const int64_t values = 8 * budget_bytes / plan->operand[chunks->side].format.bits;
    pvi_grid_of_records(&chunks->grid, plan,
                        chunks->side == plan->record_role
                            ? (pvi_record_limits){.values = INT64_MAX, .bytes = budget_bytes}
                            : (pvi_record_limits){.values = values, .bytes = INT64_MAX});
}

/* Sizes the chunks to a budget. It starts from one index, or one block, on each axis, and grows the
 * side's fastest axes first. It returns false if not even that much fits. */
static bool cut_array(pvi_chunks *chunks, int64_t budget_bytes) {
    const pvi_plan *plan = chunks->plan;
    const int side = chunks->side;
    const int bits = plan->operand[side].format.bits +
                     (pvi_side_has_low(plan, side) ? plan->operand[PVI_LOW].format.bits : 0);
    pvi_grid *grid = &chunks->grid;
    int64_t room = 8 * budget_bytes / bits;
    if (chunks->whole_blocks) {
        pvi_grid_of_blocks(grid, plan);
        for (int axis = 0; axis < plan->rank; axis++) {
            room /= takes_room(plan, side, axis) ? pvi_block_extent(plan, axis) : 1;
        }
    } else {
        pvi_grid_begin(grid, plan->rank, plan->extent);
    }
    if (room == 0) {
        return false;
    }
    pvi_order_by_step(grid->order, plan->operand[side].step, plan->rank);
    for (int place = 0; place < plan->rank; place++) {
        const int axis = grid->order[place];
        if (takes_room(plan, side, axis)) {
            room = pvi_grid_grow(grid, axis, room, ROUND_INDICES);
        } else {
            pvi_grid_set_size(grid, axis, grid->extent[axis]);
        }
    }
    return true;
}

static bool cut(pvi_chunks *chunks, int64_t budget_bytes) {
    if (chunks->plan->record) {
        budget_bytes = pvi_max(budget_bytes, GROUP_BYTES);
        cut_records(chunks, budget_bytes);
    } else if (!cut_array(chunks, budget_bytes)) {
        return false;
    }
    chunks->count = pvi_grid_box_count(&chunks->grid);
    chunks->most_bytes = budget_bytes + SLACK_BYTES;
    return true;
}

bool pvi_chunks_cut(pvi_chunks *chunks, const pvi_plan *plan, int side, bool whole_blocks,
                    int64_t slot_bytes) {
    *chunks = (pvi_chunks){.plan = plan, .side = side, .whole_blocks = whole_blocks};
    const int64_t most = slot_bytes - SLACK_BYTES;
    const int64_t wanted =
        pvi_max(pvi_side_bytes(plan, side) / MIN_CHUNKS, slot_bytes / MIN_CHUNKS);
    return cut(chunks, pvi_min(wanted, most)) || cut(chunks, most);
}

void pvi_chunk_at(const pvi_chunks *chunks, int64_t number, pvi_plan *chunk) {
    pvi_box box;
    pvi_grid_box(&chunks->grid, number, &box);
    if (chunks->whole_blocks) {
        const pvi_box blocks = box;
        pvi_region_of_blocks(&box, chunks->plan, &blocks);
    }
    pvi_plan_of_box(chunk, chunks->plan, &box);
}
