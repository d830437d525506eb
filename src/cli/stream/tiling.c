/* Chooses the shape of the tiles and the order of their loops, and steps through them. */
#include "cli/stream/tiling.h"

#include "cli/stream/take.h"

enum {
    /* To get longer runs, a tile may grow by this many times its preferred size. */
    MAX_GROWTH = 16,
    /* Runs are long enough once this many of them fill a tile of the preferred size. */
    GOOD_RUNS_PER_TILE = 16,
    /* Writes are tiny if it takes more than this many to fill such a tile. */
    MAX_WRITES_PER_TILE = 16384,
    /* Reads are tiny below this size, if the whole input takes more than MANY_READS of them. */
    TINY_READ_BYTES = 256,
    MANY_READS = 1 << 16
};

static int64_t work_extent(const tiling_needs *needs, int axis) {
    const input *in = needs->in;
    return axis == 0 && in->is_open_ended
               ? MAX_BITS
               : max_of(max_of(in->data.extent[axis], needs->padded[axis]), 1);
}

/* The first tile, less its padding. */
static box unpadded_tile(const tiling *tiles, const input *in) {
    box tile = whole_box(tiles->rank, tiles->size);
    for (int axis = in->is_open_ended; axis < tile.rank; axis++) {
        tile.count[axis] = min_of(tile.count[axis], max_of(in->data.extent[axis], 1));
    }
    return tile;
}

static int64_t tile_bytes(const tiling *tiles, const tiling_needs *needs) {
    const box tile = whole_box(tiles->rank, tiles->size);
    const box read = unpadded_tile(tiles, needs->in);
    int64_t total = capped_product(box_size(&tile), needs->extra_bytes_per_element);
    total += input_tile_bytes(needs->in, &read);
    total += needs->out ? output_tile_bytes(needs->out, &tile) : 0;
    for (int i = 0; i < PARAM_COUNT; i++) {
        total += needs->params[i] ? input_tile_bytes(needs->params[i], &read) : 0;
        /* Computed parameters are made in one buffer and converted into another. */
        total += needs->computed[i] ? 2 * output_tile_bytes(needs->computed[i], &read) : 0;
        total = min_of(total, MAX_BITS);
    }
    /* An input with a pitch of 0 takes next to no memory. Its tiles are still limited, so that the
     * progress bar moves. */
    return max_of(total, box_size(&tile) / 8);
}

static bool writes_a_pipe(const tiling_needs *needs) {
    bool found = needs->out && !sink_can_go_back(&needs->out->to);
    for (int i = 0; i < PARAM_COUNT; i++) {
        found |= needs->computed[i] && !sink_can_go_back(&needs->computed[i]->to);
    }
    return found;
}

static int64_t least_common_multiple(int64_t size, int64_t grain) {
    int64_t factor = 1;
    while (size % grain * factor % grain != 0) {
        factor++;
    }
    return capped_product(size, factor);
}

static int64_t smallest_size(const tiling *tiles, const tiling_needs *needs, int axis) {
    const int64_t extent = work_extent(needs, axis);
    const int64_t block = tiles->block[axis];
    /* A pipe of unknown length may end in the middle of a record (one index of the first axis), so
     * a tile holds whole records, and no part of one is written early. */
    if (axis > 0 && needs->in->is_open_ended) {
        return extent;
    }
    int64_t size = needs->whole_blocks ? block : 1;
    const int64_t grain = least_common_multiple(
        array_grain(&needs->in->data, axis), needs->out ? array_grain(&needs->out->data, axis) : 1);
    if (grain > 1) {
        size = least_common_multiple(block < extent ? block : size, grain);
    }
    return min_of(size, extent);
}

/* Makes every axis whole that lies inside the outermost one on which the tile has several indices.
 */
static void make_slab(tiling *tiles, const tiling_needs *needs) {
    bool is_inner = false;
    for (int place = 0; place < tiles->rank; place++) {
        const int axis = tiles->order[place];
        tiles->size[axis] = is_inner ? work_extent(needs, axis) : tiles->size[axis];
        is_inner |= tiles->size[axis] > 1;
    }
}

/* Doubles the innermost axis of `order` that is not whole, and returns false if there is none. */
static bool grow(tiling *tiles, const tiling_needs *needs, const int *order) {
    for (int place = tiles->rank - 1; place >= 0; place--) {
        const int axis = order[place];
        const int64_t size = tiles->size[axis];
        if (size < work_extent(needs, axis)) {
            const int64_t doubled = min_of(2 * size, work_extent(needs, axis));
            tiles->size[axis] =
                size < tiles->block[axis] ? min_of(doubled, tiles->block[axis]) : doubled;
            return true;
        }
    }
    return false;
}

/* Tells whether a pipe can feed the tiles: none begins earlier in the input than the one before it.
 */
static bool reads_forward(const tiling *tiles, const tiling_needs *needs) {
    const array *data = &needs->in->data;
    int64_t inner_bits = 0; /* the most that the inner loops have moved on by */
    for (int place = tiles->rank - 1; place >= 0; place--) {
        const int axis = tiles->order[place];
        const int64_t size = tiles->size[axis];
        const int64_t step_bits = data->stored.step_bits[axis];
        const bool is_taken = needs->in->take && needs->in->take->axis == axis;
        /* Indices that stream move the window on within a tile too. */
        if (size == work_extent(needs, axis) && !(is_taken && take_streams(needs->in))) {
            continue;
        }
        /* The last tile in a block may be a short one, and an index may repeat. */
        const int64_t least_move = size < tiles->block[axis] ? 1 : size;
        const bool flips_rows =
            data->type.format && axis == data->row_axis && needs->in->crop[axis].step < 0;
        if (step_bits < 0 || flips_rows ||
            capped_product(is_taken ? 0 : least_move, step_bits) < inner_bits) {
            return false;
        }
        inner_bits += (data->stored.extent[axis] - 1) * step_bits;
    }
    return true;
}

/* Grows the tile until it has the preferred size and long runs, or would break a limit. */
static void grow_for_speed(tiling *tiles, const tiling_needs *needs, bool is_slab) {
    /* The limit counts from the smallest tile, which may be large already: to read one column of a
     * frame from a pipe, the window holds the whole frame. */
    const int64_t most_bytes =
        min_of(tile_bytes(tiles, needs) + MAX_GROWTH * needs->preferred_bytes, needs->limit_bytes);
    int input_order[PV_MAX_RANK];
    layout_order(&needs->in->data.stored, input_order);
    for (;;) {
        const box tile = whole_box(tiles->rank, tiles->size);
        const box read = unpadded_tile(tiles, needs->in);
        const int64_t read_bytes = input_run_bytes(needs->in, &read);
        const int64_t written_bytes = needs->out ? output_run_bytes(needs->out, &tile) : read_bytes;
        if (tile_bytes(tiles, needs) >= needs->preferred_bytes &&
            min_of(read_bytes, written_bytes) >= needs->preferred_bytes / GOOD_RUNS_PER_TILE) {
            return;
        }
        tiling larger = *tiles;
        const bool for_input = !is_slab && read_bytes < written_bytes;
        if (!grow(&larger, needs, for_input ? input_order : tiles->order) ||
            tile_bytes(&larger, needs) > most_bytes ||
            (!source_can_go_back(&needs->in->from) && !reads_forward(&larger, needs))) {
            return;
        }
        *tiles = larger;
    }
}

/* Tells whether the tiles would need a write for every few bytes, although the output's layout
 * allows longer ones. */
static bool makes_tiny_writes(const tiling *tiles, const tiling_needs *needs) {
    if (!needs->out || needs->in->is_open_ended) {
        return false;
    }
    const box tile = whole_box(tiles->rank, tiles->size);
    const box whole = whole_box(tiles->rank, needs->in->data.extent);
    return box_size(&whole) > 0 && output_run_bytes(needs->out, &tile) <
                                       min_of(needs->preferred_bytes / MAX_WRITES_PER_TILE,
                                              output_run_bytes(needs->out, &whole));
}

bool tiling_makes_tiny_reads(const tiling *tiles, const input *in) {
    const box whole = whole_box(tiles->rank, in->data.extent);
    if (in->from.is_pipe || box_size(&whole) == 0) {
        return false;
    }
    const box tile = unpadded_tile(tiles, in);
    const int64_t read_bytes = input_run_bytes(in, &tile);
    return read_bytes < min_of(TINY_READ_BYTES, input_run_bytes(in, &whole)) &&
           input_tile_bytes(in, &whole) / MANY_READS > read_bytes;
}

static int64_t live_grain_of(const tiling *tiles, const tiling_needs *needs) {
    for (int axis = 1; axis < tiles->rank; axis++) {
        if (tiles->size[axis] < work_extent(needs, axis)) {
            return 0;
        }
    }
    if (tiles->rank == 0 || tiles->order[0] != 0 || needs->in->take || needs->padded[0] > 0) {
        return 0;
    }
    return max_of(smallest_size(tiles, needs, 0),
                  tiles->size[0] >= tiles->block[0] ? tiles->block[0] : 1);
}

bool tiling_choose(tiling *tiles, const tiling_needs *needs) {
    const bool reads_a_pipe = !source_can_go_back(&needs->in->from);
    const bool is_slab = needs->slab || reads_a_pipe || writes_a_pipe(needs);
    const bool output_leads = needs->out && (writes_a_pipe(needs) || !reads_a_pipe);
    *tiles = (tiling){.rank = needs->in->data.rank};
    layout_order(output_leads ? &needs->out->data.stored : &needs->in->data.stored, tiles->order);
    for (int axis = 0; axis < tiles->rank; axis++) {
        tiles->block[axis] = max_of(needs->block[axis], 1);
        tiles->padded[axis] = needs->padded[axis];
        tiles->size[axis] = smallest_size(tiles, needs, axis);
    }
    if (is_slab) {
        make_slab(tiles, needs);
    }
    while (reads_a_pipe && !reads_forward(tiles, needs)) {
        (void)grow(tiles, needs,
                   tiles->order); /* A single tile of the whole array always reads forward. */
    }
    if (tile_bytes(tiles, needs) > needs->limit_bytes) {
        return false;
    }
    grow_for_speed(tiles, needs, is_slab);
    tiles->live_grain = reads_a_pipe ? live_grain_of(tiles, needs) : 0;
    return !reads_a_pipe || output_leads || !makes_tiny_writes(tiles, needs);
}

static void cut_axis(const tiling *tiles, const int64_t *extent, int axis, int64_t first,
                     box *tile) {
    const int64_t block = tiles->block[axis];
    const int64_t size = tiles->size[axis];
    tile->first[axis] = first;
    tile->count[axis] =
        min_of(size < block ? min_of(size, block - first % block) : size, extent[axis] - first);
}

box tiling_first(const tiling *tiles, const int64_t *extent) {
    box tile = {.rank = tiles->rank};
    for (int axis = 0; axis < tiles->rank; axis++) {
        cut_axis(tiles, extent, axis, 0, &tile);
    }
    return tile;
}

bool tiling_next(const tiling *tiles, const int64_t *extent, box *tile) {
    for (int place = tiles->rank - 1; place >= 0; place--) {
        const int axis = tiles->order[place];
        const int64_t end = tile->first[axis] + tile->count[axis];
        cut_axis(tiles, extent, axis, end < extent[axis] ? end : 0, tile);
        if (end < extent[axis]) {
            return true;
        }
    }
    return false;
}
