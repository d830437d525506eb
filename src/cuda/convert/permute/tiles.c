/* Chooses the permute kernel's tile, by a model in which each row costs a fixed amount on both
 * sides, and how its rows are cut into vectors. */
#include "cuda/convert/permute/builder.h"
#include "cuda/tuning.h"

static int64_t advance_on(const pvi_permute_shape *shape, int axis) {
    return shape->tile[axis] - (axis == shape->run_axes - 1 ? shape->overlap : 0);
}

static int64_t tiles_on(const pvi_permute_shape *shape, const pvi_plan *plan, int axis) {
    return 1 + pvi_ceil_div(plan->extent[axis] - shape->tile[axis], advance_on(shape, axis));
}

int64_t pvi_permute_tiles_on(const pvi_permute_builder *b, int axis) {
    return tiles_on(b->shape, b->plan, axis);
}

/* The alignment of both ends of the runs that span so many axes. */
static int32_t run_alignment(const pvi_permute_builder *b, int axes) {
    const int64_t step = b->dst_step[axes - 1];
    int64_t bits = b->args->dst.start | step * b->plan->extent[axes - 1];
    for (int axis = axes; axis < b->plan->rank; axis++) {
        bits |= b->dst_step[axis];
    }
    return (int32_t)pvi_alignment_of(bits, PVI_SECTOR_BITS);
}

/* Tiles overlap by a whole index of a run's last axis, which is too much if they have few. */
static bool is_worth_joining(const pvi_permute_builder *b, const pvi_permute_shape *shape,
                             int axis) {
    const bool is_long = b->dst_step[axis] >= PVI_PERMUTE_LEAST_PADDED_BITS;
    return shape->tile[axis] >=
           pvi_min(is_long ? PVI_PERMUTE_JOINED_ROWS : 2, b->plan->extent[axis]);
}

/* A row goes on through the dense axes that the tile has whole. But it ends before the source's
 * major axis where that has planes, or where that costs no partial sector, so that shared memory
 * can have padding there. */
static void set_run_axes(const pvi_permute_builder *b, pvi_permute_shape *shape) {
    int axes = 1;
    while (axes < b->dense_axes && shape->tile[axes - 1] == b->plan->extent[axes - 1] &&
           is_worth_joining(b, shape, axes) &&
           !(axes == shape->major_axis &&
             (shape->planes > 1 || run_alignment(b, axes) >= PVI_CHUNK_BITS))) {
        axes++;
    }
    shape->run_axes = axes;
    shape->run_step = (int32_t)b->dst_step[axes - 1];
    shape->row_alignment = run_alignment(b, axes);
}

/* A short row is all small vectors, and a longer one has at most a few parts at its ends. */
static void set_compiled_vectors(pvi_permute_shape *shape, int64_t row_bits, bool is_cut) {
    const int64_t part_bits = pvi_max(shape->row_alignment, 8);
    int64_t bits = pvi_permute_built_form(PVI_WORD_BITS, shape->to_bits).vector_bits;
    if (!is_cut && row_bits < PVI_PERMUTE_SHORT_ROW_PARTS * part_bits) {
        bits = pvi_min(bits, part_bits);
    }
    while (bits > part_bits && 4 * bits * bits > PVI_PERMUTE_END_WEIGHT * part_bits * row_bits &&
           !is_cut) {
        bits /= 2;
    }
    shape->form.vector_bits = (int32_t)bits;
    shape->form.part_bits = (int32_t)pvi_min(part_bits, bits);
    shape->form.place_bits =
        shape->row_alignment >= 8 && (!is_cut || shape->run_step % 8 == 0) ? 8 : 1;
}

static void set_vectors(const pvi_permute_builder *b, pvi_permute_shape *shape) {
    const int axis = shape->run_axes - 1;
    const int64_t row_bits = (int64_t)shape->tile[axis] * shape->run_step;
    const bool is_cut = shape->tile[axis] < b->plan->extent[axis];
    if (b->is_compiled) {
        set_compiled_vectors(shape, row_bits, is_cut);
    }
    int64_t bits = shape->form.vector_bits;
    const int64_t granules = is_cut ? PVI_PERMUTE_ROW_GRANULES : PVI_PERMUTE_UNCUT_GRANULES;
    while (bits < PVI_SECTOR_BITS && row_bits >= granules * 2 * bits &&
           (!is_cut || bits < PVI_PERMUTE_GRANULE_ITEMS * (int64_t)shape->to_bits)) {
        bits *= 2;
    }
    shape->granule_bits = (int32_t)bits;
    const bool meets_on_granules = shape->row_alignment >= bits && row_bits % bits == 0;
    shape->overlap =
        is_cut && !meets_on_granules ? (int32_t)pvi_ceil_div(bits, shape->run_step) : 0;
    const int64_t before = is_cut ? 0 : pvi_max(bits - shape->row_alignment, 0);
    shape->row_vectors = (int32_t)(pvi_round_up(row_bits + before, bits) / shape->form.vector_bits);
}

/* Shortens the tiles on an axis that has few of them, so that the last repeats little. */
static void even_out(const pvi_permute_builder *b, pvi_permute_shape *shape, int axis) {
    const int64_t tiles = tiles_on(shape, b->plan, axis);
    const int64_t overlap = shape->tile[axis] - advance_on(shape, axis);
    int64_t grain = shape->piece[axis];
    if (axis == shape->run_axes - 1 && overlap == 0) {
        grain = pvi_max(grain, shape->granule_bits /
                                   pvi_alignment_of(shape->run_step, shape->granule_bits));
    }
    if (tiles > 1 && tiles <= PVI_PERMUTE_EVEN_TILES) {
        const int64_t even = pvi_ceil_div(b->plan->extent[axis] - overlap, tiles) + overlap;
        shape->tile[axis] = (int32_t)pvi_min(pvi_round_up(even, grain), shape->tile[axis]);
    }
}

/* Lengthens the tile along some axes in turn, until it has `wanted` components on those, or
 * `budget` in all. */
static void grow(const pvi_permute_builder *b, pvi_permute_shape *shape, const int32_t *order,
                 int64_t wanted, int64_t budget) {
    for (int place = 0; place < shape->rank; place++) {
        const int axis = order ? order[place] : place;
        int64_t others = 1;
        for (int other = 0; other < shape->rank; other++) {
            others *= other == axis ? 1 : shape->tile[other];
        }
        const int64_t extent = b->plan->extent[axis];
        int64_t tile = pvi_min(wanted, budget / others);
        int64_t grain = shape->piece[axis];
        while (grain * 8 <= tile && grain < PVI_TILE_EXTENT_GRAIN) {
            grain *= 2;
        }
        tile = tile >= extent ? extent : tile / grain * grain;
        shape->tile[axis] = (int32_t)pvi_max(tile, shape->tile[axis]);
        if (shape->tile[axis] < extent) {
            return;
        }
        wanted /= extent;
    }
}

/* The components that a tile has in one stretch of an array, across any short gaps. */
static int64_t stretch(const pvi_permute_builder *b, const pvi_permute_shape *shape,
                       const int64_t *steps, const int32_t *order) {
    int64_t count = 1;
    int64_t span = 0;
    for (int place = 0; place < shape->rank; place++) {
        const int axis = order ? order[place] : place;
        const int64_t step = pvi_abs(steps[axis]);
        if (step - span > PVI_PERMUTE_GAP_BITS) {
            break;
        }
        count *= shape->tile[axis];
        span = step * shape->tile[axis];
        if (shape->tile[axis] < b->plan->extent[axis]) {
            break;
        }
    }
    return count;
}

/* The cost of a component, as bytes that memory could have moved instead. */
static double cost_of(const pvi_permute_builder *b, const pvi_permute_shape *shape) {
    double repeats = 1;
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        count *= shape->tile[axis];
        repeats *= (double)(tiles_on(shape, b->plan, axis) * shape->tile[axis]) /
                   (double)b->plan->extent[axis];
    }
    const int axis = shape->run_axes - 1;
    const double row_items = (double)shape->tile[axis] * shape->run_step / shape->to_bits;
    const double ends =
        shape->row_alignment == PVI_SECTOR_BITS
            ? 0
            : PVI_PERMUTE_END_COST / (row_items * (double)tiles_on(shape, b->plan, axis));
    const int repeat_percent =
        b->is_compiled ? PVI_PERMUTE_REPEAT_PERCENT : PVI_PERMUTE_BUILT_REPEAT_PERCENT;
    return (repeats - 1) * (shape->from_bits / 8.0 + 1) * repeat_percent / 100 + ends +
           PVI_PERMUTE_SRC_ROW_COST / (double)stretch(b, shape, b->src_step, shape->src_order) +
           PVI_PERMUTE_DST_ROW_COST / (double)stretch(b, shape, b->dst_step, NULL) +
           PVI_PERMUTE_TILE_COST / count;
}

/* Returns false if the tile is too short for its overlap, or has too many rows. */
static bool set_rows(const pvi_permute_builder *b, pvi_permute_shape *shape) {
    set_run_axes(b, shape);
    set_vectors(b, shape);
    return 2 * shape->overlap <= shape->tile[shape->run_axes - 1] &&
           pvi_permute_rows_of(shape) <= PVI_PERMUTE_MOST_ROWS;
}

static bool try_tile(const pvi_permute_builder *b, pvi_permute_shape *shape, int64_t row_items,
                     int64_t budget) {
    memcpy(shape->tile, shape->piece, sizeof shape->tile);
    grow(b, shape, NULL, row_items, budget);
    grow(b, shape, shape->src_order, budget, budget);
    if (!set_rows(b, shape)) {
        return false;
    }
    for (int axis = 0; axis < shape->rank; axis++) {
        even_out(b, shape, axis);
    }
    return set_rows(b, shape);
}

bool pvi_permute_choose_tile(const pvi_permute_builder *b, int64_t budget) {
    pvi_permute_shape trial = *b->shape;
    double least = INFINITY;
    for (int64_t row_items = budget; row_items >= 8; row_items = row_items * 4 / 5) {
        const double cost = try_tile(b, &trial, row_items, budget) ? cost_of(b, &trial) : INFINITY;
        if (cost < least) {
            least = cost;
            *b->shape = trial;
        }
    }
    return least < INFINITY;
}
