#include "cli/stream/tiling.h"

enum {
    /* For longer runs, a tile may grow by this many times its usual size. */
    MOST_GROWTH = 16,
    /* Runs are long enough once so few of them fill a usual tile. */
    FEW_RUNS = 16,
    /* They are too short to write one by one if it takes more than this many. */
    CRUMBS = 16384,
    /* Reads are too short below this, if there are many. */
    SHORT_READ_BYTES = 256,
    MANY_READS = 1 << 16
};

static int64_t work_extent(const tiling_rules *rules, int axis) {
    const input *in = rules->in;
    return axis == 0 && in->is_open_ended ? MAX_BITS : max_of(in->data.extent[axis], 1);
}

static int64_t tile_bytes(const tiling *plan, const tiling_rules *rules) {
    const box tile = whole_box(plan->rank, plan->size);
    int64_t total = capped_product(box_size(&tile), rules->scratch_bytes);
    total += input_tile_bytes(rules->in, &tile);
    total += rules->out ? output_tile_bytes(rules->out, &tile) : 0;
    for (int i = 0; i < MAX_SIDE_ARRAYS; i++) {
        total += rules->params[i] ? input_tile_bytes(rules->params[i], &tile) : 0;
        /* They are computed in one buffer and converted into another. */
        total += rules->results[i] ? 2 * output_tile_bytes(rules->results[i], &tile) : 0;
    }
    /* A view that only repeats itself takes no memory, but should still show progress. */
    return max_of(total, box_size(&tile) / 8);
}

static bool writes_a_pipe(const tiling_rules *rules) {
    bool found = rules->out && !sink_can_go_back(&rules->out->to);
    for (int i = 0; i < MAX_SIDE_ARRAYS; i++) {
        found |= rules->results[i] && !sink_can_go_back(&rules->results[i]->to);
    }
    return found;
}

static bool holds_packed_rows(const array *data, int axis) {
    return data->type.packing && data->row_axis == axis;
}

static int64_t smallest_size(const tiling *plan, const tiling_rules *rules, int axis) {
    const int64_t extent = work_extent(rules, axis);
    const int64_t block = plan->block[axis];
    /* Half a record must not be written, only for the pipe to end in its other half. */
    if (axis > 0 && rules->in->is_open_ended) {
        return extent;
    }
    int64_t size = rules->needs_whole_blocks ? block : 1;
    if (holds_packed_rows(&rules->in->data, axis) ||
        (rules->out && holds_packed_rows(&rules->out->data, axis))) {
        size = block < extent ? block : size;
        while (size < extent && size % GROUP_PIXELS != 0) {
            size *= 2;
        }
    }
    return min_of(size, extent);
}

static void make_slab(tiling *plan, const tiling_rules *rules) {
    bool is_inner = false;
    for (int place = 0; place < plan->rank; place++) {
        const int axis = plan->order[place];
        plan->size[axis] = is_inner ? work_extent(rules, axis) : plan->size[axis];
        is_inner |= plan->size[axis] > 1;
    }
}

/* Doubles the innermost axis of `order` that is not whole, and returns false if there is none. */
static bool grow(tiling *plan, const tiling_rules *rules, const int *order) {
    for (int place = plan->rank - 1; place >= 0; place--) {
        const int axis = order[place];
        const int64_t size = plan->size[axis];
        if (size < work_extent(rules, axis)) {
            const int64_t doubled = min_of(2 * size, work_extent(rules, axis));
            plan->size[axis] =
                size < plan->block[axis] ? min_of(doubled, plan->block[axis]) : doubled;
            return true;
        }
    }
    return false;
}

/* Whether no tile begins earlier in the input than the one before it. */
static bool reads_forward(const tiling *plan, const tiling_rules *rules) {
    const array *data = &rules->in->data;
    int64_t inner_bits = 0; /* the most that the inner loops have moved on by */
    for (int place = plan->rank - 1; place >= 0; place--) {
        const int axis = plan->order[place];
        const int64_t size = plan->size[axis];
        const int64_t step_bits = data->stored.step_bits[axis];
        if (size == work_extent(rules, axis)) {
            continue;
        }
        /* The last tile in a block may be a short one. */
        const int64_t least_move = size < plan->block[axis] ? 1 : size;
        if (step_bits < 0 || capped_product(least_move, step_bits) < inner_bits) {
            return false;
        }
        inner_bits += (data->stored.extent[axis] - 1) * step_bits;
    }
    return true;
}

static void grow_for_speed(tiling *plan, const tiling_rules *rules, bool is_slab) {
    /* One column of a frame may already hold all of that frame in a pipe's window. */
    const int64_t most_bytes =
        min_of(tile_bytes(plan, rules) + MOST_GROWTH * rules->usual_bytes, rules->limit_bytes);
    int input_order[PV_MAX_RANK];
    layout_order(&rules->in->data.stored, input_order);
    for (;;) {
        const box tile = whole_box(plan->rank, plan->size);
        const int64_t read_bytes = input_run_bytes(rules->in, &tile);
        const int64_t written_bytes = rules->out ? output_run_bytes(rules->out, &tile) : read_bytes;
        if (tile_bytes(plan, rules) >= rules->usual_bytes &&
            min_of(read_bytes, written_bytes) >= rules->usual_bytes / FEW_RUNS) {
            return;
        }
        tiling larger = *plan;
        const bool for_input = !is_slab && read_bytes < written_bytes;
        if (!grow(&larger, rules, for_input ? input_order : plan->order) ||
            tile_bytes(&larger, rules) > most_bytes ||
            (!source_can_go_back(&rules->in->from) && !reads_forward(&larger, rules))) {
            return;
        }
        *plan = larger;
    }
}

/* Whether the tiles, and not the output's own padding, make for a system call every few bytes. */
static bool scatters_crumbs(const tiling *plan, const tiling_rules *rules) {
    if (!rules->out || rules->in->is_open_ended) {
        return false;
    }
    const box tile = whole_box(plan->rank, plan->size);
    const box whole = whole_box(plan->rank, rules->in->data.extent);
    return box_size(&whole) > 0 &&
           output_run_bytes(rules->out, &tile) <
               min_of(rules->usual_bytes / CRUMBS, output_run_bytes(rules->out, &whole));
}

bool tiling_gathers_crumbs(const tiling *plan, const input *in) {
    const box whole = whole_box(plan->rank, in->data.extent);
    if (in->from.is_pipe || box_size(&whole) == 0) {
        return false;
    }
    const box tile = whole_box(plan->rank, plan->size);
    const int64_t read_bytes = input_run_bytes(in, &tile);
    return read_bytes < min_of(SHORT_READ_BYTES, input_run_bytes(in, &whole)) &&
           input_tile_bytes(in, &whole) / MANY_READS > read_bytes;
}

bool tiling_plan(tiling *plan, const tiling_rules *rules) {
    const bool reads_a_pipe = !source_can_go_back(&rules->in->from);
    const bool is_slab = rules->needs_slab || reads_a_pipe || writes_a_pipe(rules);
    const bool output_leads = rules->out && (writes_a_pipe(rules) || !reads_a_pipe);
    *plan = (tiling){.rank = rules->in->data.rank};
    layout_order(output_leads ? &rules->out->data.stored : &rules->in->data.stored, plan->order);
    for (int axis = 0; axis < plan->rank; axis++) {
        plan->block[axis] = max_of(rules->block[axis], 1);
        plan->size[axis] = smallest_size(plan, rules, axis);
    }
    if (is_slab) {
        make_slab(plan, rules);
    }
    while (reads_a_pipe && !reads_forward(plan, rules)) {
        (void)grow(plan, rules, plan->order); /* One whole tile reads forward. */
    }
    if (tile_bytes(plan, rules) > rules->limit_bytes) {
        return false;
    }
    grow_for_speed(plan, rules, is_slab);
    return !reads_a_pipe || output_leads || !scatters_crumbs(plan, rules);
}

static void cut_axis(const tiling *plan, const int64_t *extent, int axis, int64_t first,
                     box *tile) {
    const int64_t block = plan->block[axis];
    const int64_t size = plan->size[axis];
    tile->first[axis] = first;
    tile->count[axis] =
        min_of(size < block ? min_of(size, block - first % block) : size, extent[axis] - first);
}

box tiling_first(const tiling *plan, const int64_t *extent) {
    box tile = {.rank = plan->rank};
    for (int axis = 0; axis < plan->rank; axis++) {
        cut_axis(plan, extent, axis, 0, &tile);
    }
    return tile;
}

bool tiling_next(const tiling *plan, const int64_t *extent, box *tile) {
    for (int place = plan->rank - 1; place >= 0; place--) {
        const int axis = plan->order[place];
        const int64_t end = tile->first[axis] + tile->count[axis];
        cut_axis(plan, extent, axis, end < extent[axis] ? end : 0, tile);
        if (end < extent[axis]) {
            return true;
        }
    }
    return false;
}
