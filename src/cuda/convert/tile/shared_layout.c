/* Lays out each side's rows in shared memory, and makes the thread maps by which they are loaded
 * and stored, with their heads and tails. */
#include "cuda/convert/tile/builder.h"
#include "cuda/tuning.h"

/* The pitch of rows in a shared tile that need not be aligned as global memory is. To avoid bank
 * conflicts, it is an odd number of the units that items are written in. */
static int64_t free_pitch(const pvi_tile_builder *b, int64_t span) {
    const int64_t unit = span >= PVI_CHUNK_BITS || b->tiling->writes_dense ? PVI_CHUNK_BITS
                         : b->tiling->out.width == 64                      ? 64
                                                                           : 32;
    const int64_t units = pvi_ceil_div(span, unit);
    return unit * (units > 2 ? units | 1 : units);
}

/* Makes a thread map over rows of `units` units. count[1] onward hold the rows on each of the
 * side's axes, and count[0] is set here. With a `first_axis` of 1, a thread keeps to the same unit
 * of each row. */
static void map_rows(pvi_thread_map *map, const pvi_tile_rows *rows, int64_t *count, uint32_t units,
                     int first_axis) {
    count[0] = units;
    const int strided = pvi_make_thread_map(map, count, first_axis, PVI_TILE_ROW_CURSOR_COST) - 1;
    const int axis = strided < 0 ? 0 : rows->order[strided];
    map->global_stride = strided < 0 ? 0 : map->stride * rows->step[axis];
    map->shared_stride = strided < 0 ? 0 : (int32_t)map->stride * rows->shared_step[axis];
}

/* Whether the sectors at the ends of rows are worth prefetching. They are not if all of a sector is
 * written at about the same time, because the cache then puts the parts together. */
static bool should_prefetch(const pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    return !b->over_pcie && !tiling->keeps_gaps &&
           (tiling->passes > 1 || pvi_tiling_has_partial_sectors(tiling));
}

static void set_prefetching(const pvi_tile_builder *b, const int64_t *count) {
    pvi_tile_row_ends *ends = &b->args->ends;
    const pvi_tile_rows *rows = &b->args->out;
    /* A prefetch brings at least two sectors, which may serve several rows. */
    const int64_t spacing =
        count[1] > 1 ? pvi_max(2L * PVI_SECTOR_BITS / rows->step[rows->order[0]], 1) : 1;
    int64_t prefetched[1 + PVI_TILE_AXES];
    memcpy(prefetched, count, sizeof prefetched);
    prefetched[1] = pvi_ceil_div(count[1], spacing);
    map_rows(&ends->end_map, rows, prefetched, 2, 1);
    ends->prefetch_spacing = (uint16_t)spacing;
    if (ends->end_map.strides[1]) {
        ends->end_map.stride *= (uint32_t)spacing;
        ends->end_map.global_stride *= spacing;
    }
}

static void set_runs(const pvi_tile_builder *b, int64_t *count) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tile_row_ends *ends = &b->args->ends;
    const int64_t bytes = pvi_ceil_div(pvi_tiling_written_span(tiling) + 7, 8);
    ends->run_bits = (uint16_t)tiling->run_bits;
    ends->run_pitch =
        pvi_make_divisor(tiling->out.step[tiling->out.order[tiling->out.row_axes - 1]]);
    ends->units = (uint16_t)(pvi_ceil_div(bytes, (int64_t)PVI_RUN_BYTES * PVI_WARP_THREADS) *
                             PVI_WARP_THREADS);
    map_rows(&ends->unit_map, &b->args->out, count, ends->units, 0);
}

static void set_overlap(const pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tile_row_ends *ends = &b->args->ends;
    const int axis = tiling->boundary_axis;
    ends->cut_length =
        (uint32_t)(pvi_tiling_advance(tiling, axis) * tiling->out.step[axis] + PVI_SECTOR_BITS - 1);
    for (int i = 0; i < PVI_TILE_AXES; i++) {
        ends->overlaps[i] = b->axes[i] == axis;
    }
}

/* Chooses how the heads and tails of the destination's rows are written. */
static void set_ends(const pvi_tile_builder *b, int64_t *count) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tile_row_ends *ends = &b->args->ends;
    if (tiling->run_bits != 0) {
        set_runs(b, count);
        return;
    }
    const int64_t alignment = pvi_tiling_alignment(tiling, &tiling->out, true);
    if (alignment < PVI_SECTOR_BITS && should_prefetch(b)) {
        set_prefetching(b, count);
    }
    if (alignment >= PVI_CHUNK_BITS && tiling->overlap == 0) {
        return;
    }
    const bool in_bits = alignment < 8;
    const int64_t unit = in_bits ? 32 : pvi_min(alignment, 32);
    const int64_t span = pvi_tiling_written_span(tiling);
    const int64_t short_span = span + (in_bits ? unit - alignment : 0);
    ends->unit_bits = in_bits ? 1 : (uint8_t)unit;
    ends->is_short =
        tiling->overlap == 0 &&
        span <= PVI_TILE_SHORT_ROW_BITS + (in_bits ? 0 : PVI_TILE_SHORT_ROW_UNITS * unit);
    ends->units = (uint16_t)pvi_ceil_div(ends->is_short ? short_span : 2L * PVI_CHUNK_BITS, unit);
    map_rows(&ends->unit_map, &b->args->out, count, ends->units, 1);
    if (tiling->overlap != 0) {
        set_overlap(b);
    }
}

/* Numbers the rows in the side's own order of axes, so that neighbouring threads are near in
 * memory. `crossed` holds the rows on each of the tile's axes. */
static void order_rows(const pvi_tile_builder *b, pvi_tile_rows *rows, const pvi_side *side,
                       const int64_t *crossed, int64_t *count) {
    int place = 0;
    for (int rank = 0; rank < side->moving_axes; rank++) {
        for (int i = 0; i < PVI_TILE_AXES; i++) {
            if (b->axes[i] == side->order[rank] && crossed[i] > 1) {
                rows->order[place++] = (uint8_t)i;
                count[place] = crossed[i];
            }
        }
    }
}

/* The bits modulo which a row's place in shared memory equals its global address. The larger this
 * is, the faster the copies, and the more padding a row needs. */
static int64_t congruence_of(int64_t span) {
    return span >= 2L * PVI_CACHE_LINE_BITS ? PVI_CACHE_LINE_BITS
           : span >= 2L * PVI_SECTOR_BITS   ? PVI_SECTOR_BITS
                                            : PVI_CHUNK_BITS;
}

void pvi_tile_set_rows(pvi_tile_builder *b, pvi_tile_rows *rows, const pvi_side *side,
                       bool congruent, int64_t shared_step[PVI_KERNEL_AXES]) {
    const pvi_tile_row_shape row = pvi_tiling_row(b->tiling, side);
    /* The most bits that can lie before a row in its first chunk. */
    const int64_t slack = pvi_max(PVI_CHUNK_BITS - pvi_tiling_alignment(b->tiling, side, false), 0);
    const int64_t modulus = congruent ? congruence_of(row.span) : 1;
    bool within[PVI_KERNEL_AXES] = {false};
    int64_t below = 0;
    memset(shared_step, 0, PVI_KERNEL_AXES * sizeof shared_step[0]);
    for (int i = 0; i < row.axes; i++) {
        const int axis = side->order[i];
        within[axis] = true;
        shared_step[axis] = b->tiling->tile[axis] > 1 ? side->step[axis] : 0;
        below -= pvi_min((b->tiling->tile[axis] - 1) * side->step[axis], 0);
    }
    int64_t span = row.span;
    int64_t crossed[PVI_TILE_AXES] = {1, 1, 1, 1};
    for (int i = 0; i < PVI_KERNEL_AXES && b->axes[i] >= 0; i++) {
        const int axis = b->axes[i];
        rows->step[i] = side->step[axis];
        if (i >= PVI_TILE_AXES) {
            continue;
        }
        const bool crosses = !within[axis] && side->step[axis] != 0 && pvi_tile_on(b, i) > 1;
        if (crosses) {
            const int64_t least = span + slack; /* No two rows may share a chunk. */
            shared_step[axis] = congruent ? least + pvi_modulo(side->step[axis] - least, modulus)
                                          : free_pitch(b, span);
            span += (pvi_tile_on(b, i) - 1) * shared_step[axis];
        }
        rows->within[i] = within[axis];
        crossed[i] = crosses ? pvi_tile_on(b, i) : 1;
        rows->shared_step[i] = (int32_t)shared_step[axis];
    }
    below = pvi_round_up(below, pvi_max(modulus, PVI_CHUNK_BITS));
    const int64_t bits = span + (congruent ? 2 * modulus : 0);
    rows->shared_start = (int32_t)(8 * pvi_tile_reserve(b, pvi_ceil_div(bits, 8)) + below);
    rows->data = side->data;
    rows->start = side->start;
    rows->width = (uint32_t)side->width;
    rows->congruence = (uint16_t)(modulus - 1);
    rows->big_endian = side->big_endian;
    rows->most_chunks = (uint32_t)pvi_ceil_div(row.span + slack, PVI_CHUNK_BITS);
    int64_t count[1 + PVI_TILE_AXES] = {1, 1, 1, 1, 1};
    order_rows(b, rows, side, crossed, count);
    if (side == &b->tiling->out) {
        set_ends(b, count);
    }
    map_rows(&rows->map, rows, count, rows->most_chunks, 0);
    int64_t first_bit = side->start;
    int64_t end_bit = side->start + side->width;
    for (int axis = 0; axis < b->plan->rank; axis++) {
        *(side->step[axis] < 0 ? &first_bit : &end_bit) +=
            (b->plan->extent[axis] - 1) * side->step[axis];
    }
    rows->first_byte = first_bit >> 3;
    rows->end_byte = (end_bit + 7) >> 3;
}
