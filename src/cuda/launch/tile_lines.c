/* Where a side's lines lie in shared memory, and how threads move them. */
#include "cuda/launch/tile_builder.h"

/* The pitch of lines in an image that only shared memory's banks constrain: an odd number of the
 * units that lanes are written in. */
static int64_t free_pitch(const pvi_tile_builder *b, int64_t span) {
    const int64_t unit = span >= PVI_CHUNK_BITS || b->tiling->writes_dense ? PVI_CHUNK_BITS
                         : b->tiling->out.width == 64                      ? 64
                                                                           : 32;
    const int64_t units = pvi_ceil_div(span, unit);
    return unit * (units > 2 ? units | 1 : units);
}

/* `count` holds the lines on each of the box's axes, after a first entry that is set here. */
static void walk_lines(pvi_walk *walk, const pvi_lines *lines, int64_t *count, uint32_t units) {
    count[0] = units;
    const int strided = pvi_make_walk(walk, count, 0, 4) - 1;
    walk->global_stride = strided < 0 ? 0 : walk->stride * lines->step[strided];
    walk->image_stride = strided < 0 ? 0 : (int32_t)walk->stride * lines->image_step[strided];
}

static void set_ends(const pvi_tile_builder *b, int64_t span, int64_t *count) {
    const pvi_tiling *tiling = b->tiling;
    pvi_line_ends *ends = &b->args->ends;
    const int64_t alignment = pvi_tiling_alignment(tiling, &tiling->out, true);
    if (alignment == PVI_CHUNK_BITS) {
        return;
    }
    const int64_t unit = pvi_min(pvi_max(alignment, 8), 32);
    ends->unit_bits = alignment < 8 ? 1 : (uint32_t)unit;
    ends->is_short = span <= 2 * (int64_t)PVI_SECTOR_BITS;
    ends->units = (uint32_t)pvi_ceil_div(
        ends->is_short ? span + (alignment < 8 ? 7 : 0) : PVI_SECTOR_BITS, unit);
    walk_lines(&ends->walk, &b->args->out, count, ends->units);
    for (uint32_t i = 0; tiling->overlap != 0 && i < PVI_BOX_AXES; i++) {
        if (b->axes[i] == tiling->turn_axis) {
            const int64_t advance = pvi_tiling_advance(tiling, tiling->turn_axis);
            ends->cut_length =
                (uint32_t)(advance * tiling->out.step[tiling->turn_axis] + PVI_SECTOR_BITS - 1);
            ends->overlaps[i] = 1;
        }
    }
}

void pvi_tile_set_lines(pvi_tile_builder *b, pvi_lines *lines, const pvi_side *side, bool congruent,
                        int64_t image_step[PVI_KERNEL_AXES]) {
    const pvi_line_shape line = pvi_tiling_line(b->tiling, side);
    /* The most bits that can lie before a line in its first chunk. */
    const int64_t slack = PVI_CHUNK_BITS - pvi_tiling_alignment(b->tiling, side, false);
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
    int64_t count[1 + PVI_BOX_AXES] = {1, 1, 1, 1, 1};
    for (int i = 0; i < PVI_KERNEL_AXES && b->axes[i] >= 0; i++) {
        const int axis = b->axes[i];
        lines->step[i] = side->step[axis];
        if (i >= PVI_BOX_AXES) {
            continue;
        }
        const bool crosses = !within[axis] && side->step[axis] != 0 && pvi_tile_on(b, i) > 1;
        if (crosses) {
            const int64_t least = span + slack; /* so that no two lines share a chunk */
            image_step[axis] = congruent
                                   ? least + pvi_modulo(side->step[axis] - least, PVI_CHUNK_BITS)
                                   : free_pitch(b, span);
            span += (pvi_tile_on(b, i) - 1) * image_step[axis];
        }
        lines->within[i] = within[axis];
        count[1 + i] = crosses ? pvi_tile_on(b, i) : 1;
        lines->image_step[i] = (int32_t)image_step[axis];
    }
    below = pvi_round_up(below, PVI_CHUNK_BITS);
    const int64_t bits = span + (congruent ? 2 * PVI_CHUNK_BITS : 0);
    lines->image_start = (int32_t)(8 * pvi_tile_reserve(b, pvi_ceil_div(bits, 8)) + below);
    lines->data = side->data;
    lines->start = side->start;
    lines->width = (uint32_t)side->width;
    lines->congruent = congruent;
    lines->big_endian = side->big_endian;
    lines->most_chunks = (uint32_t)pvi_ceil_div(line.span + slack, PVI_CHUNK_BITS);
    if (side == &b->tiling->out) {
        set_ends(b, line.span, count);
    }
    walk_lines(&lines->walk, lines, count, lines->most_chunks);
    int64_t first_bit = side->start;
    int64_t end_bit = side->start + side->width;
    for (int axis = 0; axis < b->plan->rank; axis++) {
        *(side->step[axis] < 0 ? &first_bit : &end_bit) +=
            (b->plan->extent[axis] - 1) * side->step[axis];
    }
    lines->first_byte = first_bit >> 3;
    lines->end_byte = (end_bit + 7) >> 3;
}
