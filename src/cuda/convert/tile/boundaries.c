/* Handles the boundaries between tiles in the destination. Tiles overlap so that each writes whole
 * sectors, and tiles that would share a byte go in separate colouring passes. */
#include "cuda/convert/tile/shape.h"
#include "cuda/tuning.h"
#include "plan/ownership.h"

/* Whether no byte holds bits of two runs. A run is a row taken to the array's full extent. */
static bool runs_are_apart(const pvi_tiling *tiling, int row_axes, bool *start_on_bytes) {
    const pvi_side *out = &tiling->out;
    bool same_phase = true;
    for (int i = row_axes; i < out->moving_axes; i++) {
        same_phase &= out->step[out->order[i]] % 8 == 0;
    }
    *start_on_bytes = same_phase && out->start % 8 == 0;
    pvi_grid runs;
    pvi_grid_begin(&runs, tiling->plan->rank, tiling->plan->extent);
    for (int i = 0; i < row_axes; i++) {
        pvi_grid_set_size(&runs, out->order[i], runs.extent[out->order[i]]);
    }
    return pvi_boxes_own_bytes(&runs, (pvi_strided_bits){out->start, out->width, out->step});
}

static bool is_in_place(const pvi_tiling *tiling) {
    return tiling->inputs > 0 && tiling->in[0].data + (tiling->in[0].start >> 3) ==
                                     tiling->out.data + (tiling->out.start >> 3);
}

/* Makes a tile that would end inside a sector convert a little of the next tile, and write up to
 * the sector's end. Those components are converted twice, so this is not done in place, or when
 * clipped components are counted. */
static void overlap_tiles(pvi_tiling *tiling) {
    const pvi_tile_row_shape row = pvi_tiling_row(tiling, &tiling->out);
    const int axis = row.open_axis;
    if (axis < 0 || tiling->keeps_gaps || tiling->plan->clipped || is_in_place(tiling) ||
        pvi_tiling_alignment(tiling, &tiling->out, false) >= PVI_CHUNK_BITS) {
        return;
    }
    const int64_t tile = tiling->tile[axis];
    const int64_t overlap =
        pvi_round_up(pvi_ceil_div(PVI_SECTOR_BITS, tiling->out.step[axis]),
                     tile >= PVI_TILE_ROUND_OVERLAP_EXTENT ? PVI_TILE_EXTENT_GRAIN : 1);
    if (PVI_TILE_OVERLAP_RATIO * overlap <= tile && row.span > PVI_TILE_OVERLAP_ROW_BITS) {
        tiling->boundary_axis = axis;
        tiling->overlap = overlap;
    }
}

/* Keeps two thread blocks from writing one byte at the same time. Where rows end inside bytes,
 * their outermost axis is cut into tiles of a byte or more, and neighbouring tiles go in different
 * passes. Returns false if the axis is too short for that. */
static bool choose_passes(pvi_tiling *tiling) {
    pvi_side *out = &tiling->out;
    const int row_axes = pvi_tiling_row(tiling, out).axes;
    bool start_on_bytes;
    const bool apart = runs_are_apart(tiling, row_axes, &start_on_bytes);
    tiling->passes = 1;
    if (row_axes == 0) {
        return apart;
    }
    if (tiling->overlap != 0) {
        tiling->passes = apart ? 1 : 2;
        return true;
    }
    const int axis = tiling->boundary_axis = out->order[row_axes - 1];
    const int64_t extent = tiling->plan->extent[axis];
    const int64_t step = out->step[axis];
    int64_t *tile = &tiling->tile[axis];
    if (apart &&
        (*tile >= extent || tiling->run_bits != 0 || (start_on_bytes && *tile * step % 8 == 0))) {
        return true;
    }
    if (axis == 0 && tiling->minor_items > 1) {
        return false; /* Each fragment holds all of this axis. */
    }
    if (*tile >= extent) {
        pvi_tiling_set_tile(tiling, axis, pvi_ceil_div(extent, 2));
    }
    /* A gap within a row has at most 7 bits, so 15 bits of a row include a byte's worth of the
     * destination's own. */
    enum {
        LEAST_BITS = 15
    };
    while (*tile * step >= LEAST_BITS && !apart && ((extent - 1) % *tile + 1) * step < LEAST_BITS) {
        *tile -= pvi_tiling_fragment_extent(tiling, axis);
    }
    if (*tile * step < LEAST_BITS || *tile >= extent) {
        return false;
    }
    /* The last tile of a run may share a byte with the first of the next run. With an odd number of
     * tiles those two have one colour, so the last needs a third pass. */
    tiling->passes = apart || pvi_ceil_div(extent, *tile) % 2 == 0 ? 2 : 3;
    return true;
}

bool pvi_tiling_set_boundaries(pvi_tiling *tiling) {
    overlap_tiles(tiling);
    return choose_passes(tiling);
}
