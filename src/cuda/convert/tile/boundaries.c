/* Where tiles meet in the destination: they overlap to write whole sectors, or take turns. */
#include "cuda/convert/tile/shape.h"
#include "plan/ownership.h"

enum {
    LEAST_OVERLAPPED_BITS = 512 /* a shorter line is written in units */
};

/* Whether no byte holds the ends of two runs; a run is a line taken to the array's full extent. */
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

/* Where a tile would end inside a sector, it converts a little of the next, and writes to the
 * sector's end. Those components are converted twice, which counting and work in place forbid. */
static void overlap_tiles(pvi_tiling *tiling) {
    const pvi_tile_row_shape row = pvi_tiling_row(tiling, &tiling->out);
    const int axis = row.open_axis;
    if (axis < 0 || tiling->keeps_gaps || tiling->plan->clipped || is_in_place(tiling) ||
        pvi_tiling_alignment(tiling, &tiling->out, false) >= PVI_CHUNK_BITS) {
        return;
    }
    const int64_t tile = tiling->tile[axis];
    const int64_t overlap =
        pvi_round_up(pvi_ceil_div(PVI_SECTOR_BITS, tiling->out.step[axis]), tile >= 512 ? 32 : 1);
    if (3 * overlap <= tile && row.span > LEAST_OVERLAPPED_BITS) {
        tiling->boundary_axis = axis;
        tiling->overlap = overlap;
    }
}

/* Two threads must not write one byte. Where lines end inside bytes, their axis is cut into
 * stretches of a byte or more, and neighbouring stretches take turns. */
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
    if (*tile >= extent) {
        pvi_tiling_set_tile(tiling, axis, pvi_ceil_div(extent, 2));
    }
    /* A step holds at most 7 bits that are not dst's, so 15 bits of steps hold a byte that is. */
    enum {
        LEAST_BITS = 15
    };
    while (*tile * step >= LEAST_BITS && !apart && ((extent - 1) % *tile + 1) * step < LEAST_BITS) {
        *tile -= pvi_tiling_fragment_extent(tiling, axis);
    }
    if (*tile * step < LEAST_BITS || *tile >= extent) {
        return false;
    }
    /* The last stretch of a run neighbours the first of the next. */
    tiling->passes = apart || pvi_ceil_div(extent, *tile) % 2 == 0 ? 2 : 3;
    return true;
}

bool pvi_tiling_set_boundaries(pvi_tiling *tiling) {
    overlap_tiles(tiling);
    return choose_passes(tiling);
}
