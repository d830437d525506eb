/* Where a side's lines lie in shared memory, and how threads move them. */
#include "cuda/convert/tile/builder.h"

/* Up to the sum of these, a line costs less as units than as a middle and two ends. */
enum {
    SHORT_LINE_BITS = 3 * PVI_CHUNK_BITS,
    SHORT_LINE_UNITS = 16
};

/* The pitch of lines in an image that only shared memory's banks constrain: an odd number of the
 * units that items are written in. */
static int64_t free_pitch(const pvi_tile_builder *b, int64_t span) {
    const int64_t unit = span >= PVI_CHUNK_BITS || b->tiling->writes_dense ? PVI_CHUNK_BITS
                         : b->tiling->out.width == 64                      ? 64
                                                                           : 32;
    const int64_t units = pvi_ceil_div(span, unit);
    return unit * (units > 2 ? units | 1 : units);
}

/* `count` holds the lines on each of the side's axes, after a first entry that is set here. With a
 * `first_axis` of 1, a thread keeps to one unit of each line. */
static void walk_lines(pvi_walk *walk, const pvi_lines *lines, int64_t *count, uint32_t units,
                       int first_axis) {
    count[0] = units;
    const int strided = pvi_make_walk(walk, count, first_axis, 3) - 1;
    const int axis = strided < 0 ? 0 : lines->order[strided];
    walk->global_stride = strided < 0 ? 0 : walk->stride * lines->step[axis];
    walk->image_stride = strided < 0 ? 0 : (int32_t)walk->stride * lines->image_step[axis];
}

/* Whether ends are worth fetching. Parts of a sector that are written at about the same time are
 * put together in the cache without that. */
static bool should_fetch(const pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    return !b->over_pcie && !tiling->keeps_gaps &&
           (tiling->turns > 1 || pvi_tiling_has_lone_ends(tiling));
}

static void set_fetching(const pvi_tile_builder *b, const int64_t *count) {
    pvi_line_ends *ends = &b->args->ends;
    const pvi_lines *lines = &b->args->out;
    /* A fetch brings at least two sectors, which may serve several lines. */
    const int64_t spacing =
        count[1] > 1 ? pvi_max(2L * PVI_SECTOR_BITS / lines->step[lines->order[0]], 1) : 1;
    int64_t fetched[1 + PVI_BOX_AXES];
    memcpy(fetched, count, sizeof fetched);
    fetched[1] = pvi_ceil_div(count[1], spacing);
    walk_lines(&ends->end_walk, lines, fetched, 2, 1);
    ends->fetch_spacing = (uint16_t)spacing;
    if (ends->end_walk.strides[1]) {
        ends->end_walk.stride *= (uint32_t)spacing;
        ends->end_walk.global_stride *= spacing;
    }
}

static void set_runs(const pvi_tile_builder *b, int64_t *count) {
    const pvi_tiling *tiling = b->tiling;
    pvi_line_ends *ends = &b->args->ends;
    const int64_t bytes = pvi_ceil_div(pvi_tiling_written_span(tiling) + 7, 8);
    ends->run_bits = (uint16_t)tiling->run_bits;
    ends->run_pitch =
        pvi_make_divisor(tiling->out.step[tiling->out.order[tiling->out.line_axes - 1]]);
    ends->units = (uint16_t)(pvi_ceil_div(bytes, (int64_t)PVI_RUN_BYTES * PVI_WARP_THREADS) *
                             PVI_WARP_THREADS);
    walk_lines(&ends->unit_walk, &b->args->out, count, ends->units, 0);
}

static void set_overlap(const pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_line_ends *ends = &b->args->ends;
    const int axis = tiling->turn_axis;
    ends->cut_length =
        (uint32_t)(pvi_tiling_advance(tiling, axis) * tiling->out.step[axis] + PVI_SECTOR_BITS - 1);
    for (int i = 0; i < PVI_BOX_AXES; i++) {
        ends->overlaps[i] = b->axes[i] == axis;
    }
}

static void set_ends(const pvi_tile_builder *b, int64_t *count) {
    const pvi_tiling *tiling = b->tiling;
    pvi_line_ends *ends = &b->args->ends;
    if (tiling->run_bits != 0) {
        set_runs(b, count);
        return;
    }
    const int64_t alignment = pvi_tiling_alignment(tiling, &tiling->out, true);
    if (alignment < PVI_SECTOR_BITS && should_fetch(b)) {
        set_fetching(b, count);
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
        tiling->overlap == 0 && span <= SHORT_LINE_BITS + (in_bits ? 0 : SHORT_LINE_UNITS * unit);
    ends->units = (uint16_t)pvi_ceil_div(ends->is_short ? short_span : 2L * PVI_CHUNK_BITS, unit);
    walk_lines(&ends->unit_walk, &b->args->out, count, ends->units, 1);
    if (tiling->overlap != 0) {
        set_overlap(b);
    }
}

/* Numbers the lines in the side's own order, so that neighbouring threads are near in memory.
 * `crossed` holds the lines on each of the box's axes. */
static void order_lines(const pvi_tile_builder *b, pvi_lines *lines, const pvi_side *side,
                        const int64_t *crossed, int64_t *count) {
    int place = 0;
    for (int rank = 0; rank < side->moving_axes; rank++) {
        for (int i = 0; i < PVI_BOX_AXES; i++) {
            if (b->axes[i] == side->order[rank] && crossed[i] > 1) {
                lines->order[place++] = (uint8_t)i;
                count[place] = crossed[i];
            }
        }
    }
}

/* What a line's image equals its address modulo. Copies are faster the more the two agree. */
static int64_t congruence_of(int64_t span) {
    return span >= 2L * PVI_CACHE_LINE_BITS ? PVI_CACHE_LINE_BITS
           : span >= 2L * PVI_SECTOR_BITS   ? PVI_SECTOR_BITS
                                            : PVI_CHUNK_BITS;
}

void pvi_tile_set_lines(pvi_tile_builder *b, pvi_lines *lines, const pvi_side *side, bool congruent,
                        int64_t image_step[PVI_KERNEL_AXES]) {
    const pvi_line_shape line = pvi_tiling_line(b->tiling, side);
    /* The most bits that can lie before a line in its first chunk. */
    const int64_t slack = pvi_max(PVI_CHUNK_BITS - pvi_tiling_alignment(b->tiling, side, false), 0);
    const int64_t modulus = congruent ? congruence_of(line.span) : 1;
    bool within[PVI_KERNEL_AXES] = {false};
    int64_t below = 0;
    memset(image_step, 0, PVI_KERNEL_AXES * sizeof image_step[0]);
    for (int i = 0; i < line.axes; i++) {
        const int axis = side->order[i];
        within[axis] = true;
        image_step[axis] = b->tiling->tile[axis] > 1 ? side->step[axis] : 0;
        below -= pvi_min((b->tiling->tile[axis] - 1) * side->step[axis], 0);
    }
    int64_t span = line.span;
    int64_t crossed[PVI_BOX_AXES] = {1, 1, 1, 1};
    for (int i = 0; i < PVI_KERNEL_AXES && b->axes[i] >= 0; i++) {
        const int axis = b->axes[i];
        lines->step[i] = side->step[axis];
        if (i >= PVI_BOX_AXES) {
            continue;
        }
        const bool crosses = !within[axis] && side->step[axis] != 0 && pvi_tile_on(b, i) > 1;
        if (crosses) {
            const int64_t least = span + slack; /* so that no two lines share a chunk */
            image_step[axis] = congruent ? least + pvi_modulo(side->step[axis] - least, modulus)
                                         : free_pitch(b, span);
            span += (pvi_tile_on(b, i) - 1) * image_step[axis];
        }
        lines->within[i] = within[axis];
        crossed[i] = crosses ? pvi_tile_on(b, i) : 1;
        lines->image_step[i] = (int32_t)image_step[axis];
    }
    below = pvi_round_up(below, pvi_max(modulus, PVI_CHUNK_BITS));
    const int64_t bits = span + (congruent ? 2 * modulus : 0);
    lines->image_start = (int32_t)(8 * pvi_tile_reserve(b, pvi_ceil_div(bits, 8)) + below);
    lines->data = side->data;
    lines->start = side->start;
    lines->width = (uint32_t)side->width;
    lines->congruence = (uint32_t)modulus - 1;
    lines->big_endian = side->big_endian;
    lines->most_chunks = (uint32_t)pvi_ceil_div(line.span + slack, PVI_CHUNK_BITS);
    int64_t count[1 + PVI_BOX_AXES] = {1, 1, 1, 1, 1};
    order_lines(b, lines, side, crossed, count);
    if (side == &b->tiling->out) {
        set_ends(b, count);
    }
    walk_lines(&lines->walk, lines, count, lines->most_chunks, 0);
    int64_t first_bit = side->start;
    int64_t end_bit = side->start + side->width;
    for (int axis = 0; axis < b->plan->rank; axis++) {
        *(side->step[axis] < 0 ? &first_bit : &end_bit) +=
            (b->plan->extent[axis] - 1) * side->step[axis];
    }
    lines->first_byte = first_bit >> 3;
    lines->end_byte = (end_bit + 7) >> 3;
}
