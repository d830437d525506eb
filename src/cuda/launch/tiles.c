/* Arguments for the tile kernel: where a tiling's images lie in shared memory. */
#include "base/error.h"
#include "cuda/launch/launch.h"
#include "cuda/launch/tiling.h"

#include <stddef.h>
#include <stdlib.h>

enum {
    BUSY_BLOCKS = 6144,  /* a block takes more tiles only while this many blocks remain */
    LARGE_JOB = 1 << 21, /* a smaller one has small tiles anyway, and spares asking the GPU */
    LEAST_SHARED_BYTES = 32 * 1024
};

typedef struct builder {
    pvi_tiles_args *args;
    const pvi_plan *plan;
    const pvi_tiling *tiling;
    int axes[PVI_KERNEL_AXES]; /* the plan's axis for each of the kernel's, or -1 */
    int stride_axis;           /* of the slots' walk */
    int lane_spacing;          /* between the lanes, along their axis */
    int64_t used_bytes;
    uint32_t shared_limit;
} builder;

static int64_t tile_on(const builder *b, int i) {
    return b->axes[i] < 0 ? 1 : b->tiling->tile[b->axes[i]];
}

/* Returns the first byte. */
static int64_t reserve(builder *b, int64_t bytes) {
    const int64_t first = b->used_bytes;
    b->used_bytes += pvi_round_up(bytes, PVI_CHUNK_BITS / 8) + PVI_IMAGE_MARGIN_BYTES;
    return first;
}

/* The box's axes come first, in the source's order, so that neighbouring threads read neighbouring
 * words of its image. */
static void order_axes(builder *b) {
    const pvi_tiling *tiling = b->tiling;
    const int *order = tiling->inputs > 0 ? tiling->in[0].order : tiling->out.order;
    int count = 0;
    for (int in_box = 1; in_box >= 0; in_box--) {
        for (int i = 0; i < b->plan->rank; i++) {
            if ((tiling->tile[order[i]] > 1) == in_box) {
                b->axes[count++] = order[i];
            }
        }
    }
    while (count < PVI_KERNEL_AXES) {
        b->axes[count++] = -1;
    }
}

static bool is_unit_width(int bits) {
    return bits >= 8 && pvi_is_power_of_two(bits);
}

static bool writes_units(const builder *b) {
    const pvi_tiling *tiling = b->tiling;
    return !tiling->writes_dense && !tiling->merges_rows && !tiling->keeps_gaps &&
           !b->plan->low_is_dst && is_unit_width((int)tiling->out.width);
}

static void set_slots(builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tiles_args *args = b->args;
    const int along = tiling->lanes / tiling->minor_lanes;
    /* Lanes that are written one by one are spread over the tile, so that at each write it is
     * neighbouring threads that have neighbouring components. */
    const bool spreads = writes_units(b);
    b->lane_spacing = spreads ? (int)(tiling->tile[tiling->lane_axis] / along) : 1;
    args->lane_spacing = pvi_make_divisor(b->lane_spacing);
    args->minor_shift = (uint32_t)__builtin_ctz((unsigned)tiling->minor_lanes);
    int64_t count[1 + PVI_BOX_AXES] = {1};
    for (int i = 0; i < PVI_BOX_AXES; i++) {
        const bool has_lanes = b->axes[i] == tiling->lane_axis;
        count[1 + i] = b->axes[i] == 0 && tiling->minor_lanes > 1
                           ? 1
                           : tile_on(b, i) / (has_lanes ? along : 1);
        args->slot_spacing[i] = has_lanes && !spreads ? (uint32_t)along : 1;
        args->off_lane_axis[i] = has_lanes ? 0 : UINT32_MAX;
    }
    b->stride_axis = pvi_make_walk(&args->slots, count, 1, 1) - 1;
    args->slots.stride *= args->slot_spacing[b->stride_axis];
    args->slot_limit = (uint32_t)(count[1 + b->stride_axis] * args->slot_spacing[b->stride_axis]);
}

/* A lane's distance from its slot's first, given steps on the plan's axes. */
static int64_t lane_offset(const builder *b, const int64_t *step, int lane) {
    return (lane & (b->tiling->minor_lanes - 1)) * step[0] +
           (int64_t)(lane >> b->args->minor_shift) * b->lane_spacing * step[b->tiling->lane_axis];
}

/* The pitch of lines in an image that only shared memory's banks constrain: an odd number of the
 * units that lanes are written in. */
static int64_t free_pitch(const builder *b, int64_t span) {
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

static void set_ends(const builder *b, int64_t span, int64_t *count) {
    const pvi_tiling *tiling = b->tiling;
    pvi_line_ends *ends = &b->args->ends;
    const int64_t alignment = pvi_tiling_alignment(tiling, &tiling->out, true);
    if (alignment == PVI_CHUNK_BITS) {
        return;
    }
    const int64_t unit = pvi_min(pvi_max(alignment, 8), 32);
    ends->unit_bits = alignment < 8 ? 1 : (uint32_t)unit;
    ends->is_short = span <= 2 * PVI_SECTOR_BITS;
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

/* Lays out a side's image, and gives its steps on the plan's axes. */
static void set_lines(builder *b, pvi_lines *lines, const pvi_side *side, bool congruent,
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
        const bool crosses = !within[axis] && side->step[axis] != 0 && tile_on(b, i) > 1;
        if (crosses) {
            const int64_t least = span + slack; /* so that no two lines share a chunk */
            image_step[axis] = congruent
                                   ? least + pvi_modulo(side->step[axis] - least, PVI_CHUNK_BITS)
                                   : free_pitch(b, span);
            span += (tile_on(b, i) - 1) * image_step[axis];
        }
        lines->within[i] = within[axis];
        count[1 + i] = crosses ? tile_on(b, i) : 1;
        lines->image_step[i] = (int32_t)image_step[axis];
    }
    below = pvi_round_up(below, PVI_CHUNK_BITS);
    const int64_t bits = span + (congruent ? 2 * PVI_CHUNK_BITS : 0);
    lines->image_start = (int32_t)(8 * reserve(b, pvi_ceil_div(bits, 8)) + below);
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

static void set_access(const builder *b, pvi_access *access, int role, const int64_t *image_step) {
    const pvi_format format = b->plan->operand[role].format;
    access->bits = format.bits;
    access->big_endian = format.big_endian;
    for (int i = 0; i < PVI_BOX_AXES && b->axes[i] >= 0; i++) {
        access->step[i] = (int32_t)image_step[b->axes[i]];
    }
    access->stride = (int32_t)((uint32_t)access->step[b->stride_axis] * b->args->slots.stride);
    for (int lane = 0; lane < b->tiling->lanes; lane++) {
        access->lane[lane] = (int32_t)lane_offset(b, image_step, lane);
    }
}

static void use_bytes(pvi_access *access, uint32_t mode) {
    access->mode = mode;
    for (int lane = 0; lane < PVI_MAX_LANES; lane++) {
        access->lane[lane] /= 8;
    }
}

/* 0 to 3 for 8 to 64 bits. */
static uint32_t unit_number(uint32_t bits) {
    return (uint32_t)__builtin_ctz(bits) - 3;
}

static uint32_t stream_mode(const pvi_access *access, uint32_t spacing) {
    return (access->big_endian ? PVI_ACCESS_BIG_STREAM : PVI_ACCESS_STREAM) +
           (spacing == 64 ? 33 : spacing);
}

/* Reads lanes that are evenly spaced as a stream, and lets the program cut off what lies between.
 */
static bool read_as_stream(const builder *b, pvi_access *access) {
    const int32_t step = access->lane[1];
    const uint32_t spacing = (uint32_t)pvi_abs(step);
    if (spacing < access->bits || (spacing > 32 && (spacing != 64 || access->bits != 64))) {
        return false;
    }
    for (int lane = 2; lane < b->tiling->lanes; lane++) {
        if (access->lane[lane] != lane * step) {
            return false;
        }
    }
    access->mode = stream_mode(access, spacing);
    if (step < 0) {
        access->start = access->lane[b->tiling->lanes - 1];
        pvi_program_add(&b->args->program, PVI_REVERSE_LANES, 0);
    }
    access->in_chunks =
        step > 0 && pvi_tiling_alignment(b->tiling, &b->tiling->in[0], false) == PVI_CHUNK_BITS;
    for (int i = 0; i < PVI_BOX_AXES; i++) {
        const bool has_slots = b->axes[i] != 0 || b->tiling->minor_lanes == 1;
        const int64_t between = (int64_t)access->step[i] * b->args->slot_spacing[i];
        access->in_chunks &= access->step[i] >= 0 && (!has_slots || between % PVI_CHUNK_BITS == 0);
    }
    if (spacing > access->bits) {
        pvi_program_add(&b->args->program, access->big_endian ? PVI_SHIFT_RIGHT : PVI_MASK,
                        access->big_endian ? spacing - access->bits
                                           : (uint32_t)pvi_mask((int)access->bits));
    }
    return true;
}

static bool is_aligned(const builder *b, int role, int first_axis, int64_t bits) {
    return pvi_is_power_of_two(bits) &&
           pvi_operand_alignment(b->plan, role, first_axis, bits) == bits;
}

static void choose_reading(const builder *b, pvi_access *access) {
    const uint32_t bits = access->bits;
    if (read_as_stream(b, access)) {
        return;
    }
    const bool in_pairs = b->tiling->minor_lanes > 1 && access->lane[1] == (int32_t)bits &&
                          bits >= 4 && bits <= 16 && !access->big_endian &&
                          is_aligned(b, PVI_SRC, 1, 2 * (int64_t)bits);
    if (in_pairs) {
        use_bytes(access, PVI_ACCESS_PAIRS_U8 + unit_number(2 * bits));
    } else if (!is_aligned(b, PVI_SRC, 0, bits)) {
        access->mode = PVI_ACCESS_ANY;
    } else if (bits >= 8) {
        use_bytes(access, PVI_ACCESS_U8 + unit_number(bits));
        if (access->big_endian && bits > 8) {
            pvi_program_add(&b->args->program, PVI_SWAP_BYTES, bits);
        }
    } else if ((access->lane[1] | access->lane[b->tiling->minor_lanes]) % 8 == 0) {
        use_bytes(access, PVI_ACCESS_SAME_PHASE);
    } else {
        access->mode = PVI_ACCESS_IN_BYTE;
    }
}

static void set_inputs(builder *b) {
    pvi_tiles_args *args = b->args;
    int64_t image_step[PVI_KERNEL_AXES];
    set_lines(b, &args->in, &b->tiling->in[0], true, image_step);
    set_access(b, &args->read, PVI_SRC, image_step);
    choose_reading(b, &args->read);
    if (b->tiling->inputs == 2) {
        pvi_access *access = &args->extra.low.access;
        args->reads_low = true;
        set_lines(b, &args->extra.low.in, &b->tiling->in[1], true, image_step);
        set_access(b, access, PVI_LOW, image_step);
        access->mode = access->bits < 8 && is_aligned(b, PVI_LOW, 0, access->bits)
                           ? PVI_ACCESS_IN_BYTE
                           : PVI_ACCESS_ANY;
        pvi_program_add(&args->program, PVI_APPEND_LOW_PIECE, 0);
    }
}

static void choose_writing(const builder *b, pvi_access *access) {
    if (b->tiling->writes_dense || b->tiling->merges_rows) {
        access->mode = stream_mode(access, access->bits);
    } else if (writes_units(b)) {
        use_bytes(access, PVI_ACCESS_U8 + unit_number(access->bits));
        if (access->shift != 0) {
            pvi_program_add(&b->args->program, PVI_SHIFT_RIGHT, access->shift);
        }
        if (access->big_endian && access->bits > 8) {
            pvi_program_add(&b->args->program, PVI_SWAP_BYTES, access->bits);
        }
    }
}

static void set_output(builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tiles_args *args = b->args;
    const int64_t first_byte = b->used_bytes;
    int64_t image_step[PVI_KERNEL_AXES];
    set_lines(b, &args->out, &tiling->out, tiling->keeps_gaps, image_step);
    const bool merges = !tiling->writes_dense && !tiling->keeps_gaps && !writes_units(b);
    args->writes_low = b->plan->low_is_dst;
    for (uint32_t which = 0; which <= args->writes_low; which++) {
        const int role = which == 0 ? PVI_DST : PVI_LOW;
        const pvi_operand *piece = &b->plan->operand[role];
        pvi_access *access = which == 0 ? &args->write : &args->extra.low.access;
        memcpy(image_step, piece->step, (size_t)tiling->group_axes * sizeof image_step[0]);
        set_access(b, access, role, image_step);
        access->mode = PVI_ACCESS_ANY;
        access->merges = merges;
        access->shift = which == 0 ? b->plan->dst_shift : 0;
        access->start =
            (int32_t)(8 * (int64_t)((uintptr_t)piece->data - (uintptr_t)tiling->out.data) +
                      piece->start - tiling->out.start);
    }
    args->needs_valid = args->program.counts || !tiling->writes_dense;
    if (merges) {
        args->clear_first_byte = (uint32_t)first_byte;
        args->clear_chunks = (uint32_t)((b->used_bytes - first_byte) / (PVI_CHUNK_BITS / 8));
    }
    choose_writing(b, &args->write);
}

static void set_param_image(builder *b, int which) {
    const pvi_tiling *tiling = b->tiling;
    const int role = PVI_FIRST_PARAM + which;
    pvi_param_image *image = &b->args->image[which];
    int64_t step[PVI_KERNEL_AXES] = {0};
    int shift[PVI_KERNEL_AXES] = {0};
    int64_t bytes = tiling->entry_bytes;
    int64_t slot_entries = 1; /* along the lanes' axis, where those are kept apart */
    for (int i = 0; i < PVI_BOX_AXES; i++) {
        const int axis = b->axes[i];
        int64_t entries = 1;
        if (axis >= 0 && pvi_plan_has(b->plan, role) && b->plan->operand[role].step[axis] != 0) {
            const int slot_shift = __builtin_ctz(b->args->slot_spacing[i]);
            const bool is_spread = axis == tiling->lane_axis && slot_shift == 0;
            shift[axis] = is_spread ? 0 : pvi_tiling_param_shift(tiling, role, axis);
            image->shift[i] = (uint8_t)pvi_max(shift[axis], slot_shift);
            step[axis] = bytes;
            image->step[i] = (uint16_t)bytes;
            entries = ((tiling->tile[axis] - 1) >> image->shift[i]) + 1;
            slot_entries <<= image->shift[i] - shift[axis];
            image->axes |= (uint32_t)(tiling->tile[axis] > 1) << i;
        }
        image->entries[i] = pvi_make_divisor(entries);
        bytes *= entries;
    }
    step[tiling->lane_axis] = slot_entries > 1 ? bytes : step[tiling->lane_axis];
    image->first_axis = image->axes ? (uint32_t)__builtin_ctz(image->axes) : 0;
    image->group_entries = pvi_make_divisor(bytes / tiling->entry_bytes);
    image->lane_shift = (uint32_t)shift[tiling->lane_axis];
    for (int lane = 0; lane < tiling->lanes; lane++) {
        const int64_t along = (int64_t)(lane >> b->args->minor_shift) * b->lane_spacing;
        const int64_t offset = ((lane & (tiling->minor_lanes - 1)) >> shift[0]) * step[0] +
                               (along >> image->lane_shift) * step[tiling->lane_axis];
        image->lane[lane] = (uint16_t)offset;
        image->lanes_differ |= offset != 0;
    }
    image->count = (uint32_t)(bytes * slot_entries / tiling->entry_bytes);
    image->start_byte = (uint32_t)reserve(b, bytes * slot_entries);
    b->args->has_param_images = true;
}

static bool set_params(builder *b) {
    if (!pvi_make_kernel_params(b->args->param, &b->args->global_scale, b->plan, b->axes)) {
        return false;
    }
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        if (b->args->param[which].source.data ||
            (which == PVI_SCALE && b->args->global_scale.data)) {
            set_param_image(b, which);
        }
    }
    return true;
}

static void set_index(const builder *b) {
    const pvi_operand *index = &b->plan->operand[PVI_INDEX];
    pvi_tiles_args *args = b->args;
    args->index_start = index->start;
    for (int i = 0; i < b->plan->rank; i++) {
        args->index_step[i] = index->step[b->axes[i]];
    }
    args->index_lane[0] = index->step[0];
    args->index_lane[1] = index->step[b->tiling->lane_axis] * b->lane_spacing;
    for (int lane = 0; lane < b->tiling->lanes; lane++) {
        args->odd_lanes |= (uint32_t)(lane_offset(b, index->step, lane) & 1) << lane;
    }
}

static void add_rule(pvi_tiles_args *args, const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    args->clipped = plan->clipped;
    args->has_lookup = pvi_plan_is_table(plan) && rule->from.bits <= PVI_LOOKUP_BITS &&
                       rule->to.bits <= 32 && rule->action != PVI_KEEP_BITS &&
                       !pvi_plan_has(plan, PVI_LOW);
    if (!args->has_lookup) {
        pvi_program_add_rule(&args->program, plan);
        memcpy(args->extra.levels.value, plan->levels.value,
               (size_t)rule->level_count * sizeof(float));
        memcpy(args->extra.levels.code, plan->levels.code, (size_t)rule->level_count);
        return;
    }
    for (uint32_t code = 0; code >> rule->from.bits == 0; code++) {
        for (uint32_t odd = 0; odd <= rule->conjugate; odd++) {
            args->extra.lookup[odd << PVI_LOOKUP_BITS | code] =
                (uint32_t)pvi_table_entry(plan, code, odd);
        }
    }
    if (rule->conjugate) {
        pvi_program_add(&args->program, PVI_MARK_IMAGINARY, 1U << PVI_LOOKUP_BITS);
    }
    pvi_program_add(&args->program, PVI_LOOK_UP, 0);
}

/* Fills in all but which tiles a launch takes. False if that is too much for the kernel. */
static bool lay_out(builder *b) {
    pvi_tiles_args *args = b->args;
    memset(args, 0, offsetof(pvi_tiles_args, program));
    if (pvi_plan_has(b->plan, PVI_LOW)) {
        memset(&args->extra.low, 0, sizeof args->extra.low);
    }
    b->used_bytes = PVI_TILE_HEADER_BYTES + PVI_IMAGE_MARGIN_BYTES;
    pvi_program_begin(&args->program, b->plan);
    order_axes(b);
    set_slots(b);
    if (b->tiling->inputs > 0) {
        set_inputs(b);
    } else {
        args->read.mode = PVI_ACCESS_STREAM + 1; /* the cheapest read; a fill drops its result */
    }
    add_rule(args, b->plan);
    set_output(b);
    if (pvi_plan_has(b->plan, PVI_INDEX)) {
        set_index(b);
    }
    const bool fits = set_params(b) && b->used_bytes <= b->shared_limit;
    args->shared_bytes = (uint32_t)b->used_bytes;
    return fits;
}

/* Tiles are numbered in the destination's order, so that writes to one sector meet in the cache. */
static void set_turn(const builder *b, int turn) {
    const pvi_tiling *tiling = b->tiling;
    int64_t inside = 1;
    for (int axis = 0; axis < PVI_KERNEL_AXES; axis++) {
        int i = 0;
        if (axis >= b->plan->rank) {
            b->args->axis[axis] =
                (pvi_tile_axis){.extent = 1, .tile = 1}; /* its origin has no step */
            continue;
        }
        while (b->axes[i] != axis) {
            i++;
        }
        const int64_t advance = pvi_tiling_advance(tiling, axis);
        int64_t tiles =
            1 + pvi_ceil_div(pvi_max(b->plan->extent[axis] - tiling->tile[axis], 0), advance);
        int64_t first = 0;
        int64_t stride = 1;
        if (tiling->turns > 1 && axis == tiling->turn_axis) {
            /* The even tiles and then the odd ones, or where they overlap all of them. Either way,
             * the last can have a turn alone. */
            stride = tiling->overlap != 0 ? 1 : 2;
            first = turn == stride ? tiles - 1 : turn;
            tiles =
                turn == stride ? 1 : pvi_ceil_div(tiles - (tiling->turns > stride) - turn, stride);
        }
        bool has_params = false;
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            has_params |= b->args->param[which].source.data && b->args->param[which].step[i] != 0;
        }
        b->args->axis[i] = (pvi_tile_axis){.extent = (uint32_t)b->plan->extent[axis],
                                           .tile = (uint32_t)tiling->tile[axis],
                                           .param_weight = has_params ? (uint32_t)inside : 0,
                                           .first_origin = (uint32_t)(first * advance),
                                           .origin_step = (uint32_t)(stride * advance),
                                           .tiles = pvi_make_divisor(tiles),
                                           .tiles_inside = pvi_make_divisor(inside)};
        inside *= tiles;
    }
    b->args->tiles = (uint32_t)inside;
    b->args->block_tiles =
        (uint32_t)pvi_min(pvi_max(inside / BUSY_BLOCKS, pvi_cpu_is_always_large() ? 3 : 1), 4);
    if (getenv("PV_TUNE_TILES"))
        b->args->block_tiles = atoi(getenv("PV_TUNE_TILES")); // TUNING
}

/* Rows that were merged although each has its own scale: if their length is odd, a tile would need
 * an entry for every component, so they are taken apart again. */
static bool split_odd_blocks(pvi_plan *split, const pvi_plan *plan) {
    int64_t length = 0;
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (!pvi_plan_has(plan, role) || param->block[0] == 1) {
            continue;
        }
        if (param->phase[0] != 0 || (length != 0 && length != param->block[0])) {
            return false;
        }
        length = param->block[0];
    }
    if (length <= 2 || length % 16 == 0 || plan->extent[0] % length != 0 ||
        plan->rank == PVI_KERNEL_AXES) {
        return false;
    }
    *split = *plan;
    pvi_plan_split_first_axis(split, length);
    return true;
}

pv_status pvi_run_tiles(const pvi_plan *plan, pv_stream stream, bool *taken) {
    *taken = false;
    if (plan->rank > PVI_KERNEL_AXES ||
        (pvi_plan_has(plan, PVI_LOW) && plan->rule.level_count != 0)) {
        return PV_OK;
    }
    pvi_plan split;
    if (split_odd_blocks(&split, plan)) {
        plan = &split;
    }
    pvi_tiles_args args;
    pvi_tiling tiling;
    builder b = {.args = &args, .plan = plan, .tiling = &tiling};
    const bool is_wide = pvi_plan_is_wide(plan);
    b.shared_limit = LEAST_SHARED_BYTES;
    if (pvi_plan_reaches(plan, LARGE_JOB)) {
        PVI_TRY(pvi_tile_shared_limit(&b.shared_limit));
        b.shared_limit = (uint32_t)pvi_max(b.shared_limit, LEAST_SHARED_BYTES);
    }
    if (getenv("PV_TUNE_BUDGET"))
        b.shared_limit = atoi(getenv("PV_TUNE_BUDGET")); // TUNING
    const int64_t first_budget = b.shared_limit - PVI_TILE_HEADER_BYTES - 512;
    /* The budget is spent on an estimate, so the true layout may call for a smaller one. */
    for (int64_t budget = first_budget; !*taken && budget > 1024; budget = budget * 7 / 8) {
        if (!pvi_choose_tiling(&tiling, plan, is_wide, budget)) {
            return PV_OK;
        }
        *taken = lay_out(&b);
    }
    for (int turn = 0; *taken && turn < tiling.turns; turn++) {
        set_turn(&b, turn);
        PVI_TRY(is_wide ? pvi_launch_tiles_wide(&args, stream)
                        : pvi_launch_tiles_narrow(&args, stream));
    }
    return PV_OK;
}
