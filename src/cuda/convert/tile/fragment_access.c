/* Chooses how a fragment's items are read from the source's shared tile, and written to the
 * destination's. fragment.cuh has the code for each pvi_access_mode. */
#include "cuda/convert/tile/builder.h"

static void set_access(const pvi_tile_builder *b, pvi_access *access, int role,
                       const int64_t *shared_step) {
    const pvi_format format = b->plan->operand[role].format;
    access->bits = format.bits * (uint32_t)b->tiling->swar.count;
    access->big_endian = format.big_endian;
    for (int i = 0; i < PVI_TILE_AXES && b->axes[i] >= 0; i++) {
        access->step[i] = (int32_t)shared_step[b->axes[i]];
    }
    access->stride =
        (int32_t)((uint32_t)access->step[b->stride_axis] * b->args->fragment_map.stride);
    for (int item = 0; item < b->tiling->items; item++) {
        access->item[item] = (int32_t)pvi_tile_item_offset(b, shared_step, item);
    }
}

/* Sets a mode whose item offsets are in bytes. */
static void use_bytes(pvi_access *access, uint32_t mode) {
    access->mode = mode;
    for (int item = 0; item < PVI_MAX_ITEMS; item++) {
        access->item[item] /= 8;
    }
}

/* Maps units of 8, 16, 32 and 64 bits to 0, 1, 2 and 3. */
static uint32_t unit_number(uint32_t bits) {
    return (uint32_t)__builtin_ctz(bits) - 3;
}

static uint32_t stream_mode(const pvi_access *access, uint32_t spacing) {
    return (access->big_endian ? PVI_ACCESS_BIG_STREAM : PVI_ACCESS_STREAM) +
           (spacing == 64 ? 33 : spacing);
}

/* Tries to read evenly spaced items as a bit stream. It adds bytecode that reverses them, or drops
 * the bits between them, where that is needed. */
static bool read_as_stream(const pvi_tile_builder *b, pvi_access *access) {
    const int32_t step = access->item[1];
    const uint32_t spacing = (uint32_t)pvi_abs(step);
    if (spacing < access->bits || (spacing > 32 && (spacing != 64 || access->bits != 64))) {
        return false;
    }
    for (int item = 2; item < b->tiling->items; item++) {
        if (access->item[item] != item * step) {
            return false;
        }
    }
    access->mode = stream_mode(access, spacing);
    if (step < 0) {
        access->start += access->item[b->tiling->items - 1];
        pvi_bytecode_add(&b->args->bytecode, PVI_REVERSE_ITEMS, 0);
    }
    access->in_chunks =
        step > 0 && pvi_tiling_alignment(b->tiling, &b->tiling->in[0], false) >= PVI_CHUNK_BITS;
    for (int i = 0; i < PVI_TILE_AXES; i++) {
        const bool has_fragments = b->axes[i] != 0 || b->tiling->minor_items == 1;
        const int64_t between = (int64_t)access->step[i] * b->args->fragment_spacing[i];
        access->in_chunks &=
            access->step[i] >= 0 && (!has_fragments || between % PVI_CHUNK_BITS == 0);
    }
    if (spacing > access->bits) {
        pvi_bytecode_add(&b->args->bytecode, access->big_endian ? PVI_SHIFT_RIGHT : PVI_MASK,
                         access->big_endian ? spacing - access->bits
                                            : (uint32_t)pvi_mask((int)access->bits));
    }
    return true;
}

static bool is_aligned(const pvi_tile_builder *b, int role, int first_axis, int64_t bits) {
    return pvi_is_power_of_two(bits) &&
           pvi_operand_alignment(b->plan, role, first_axis, bits) == bits;
}

/* Whether an item's width is a power of two, and every item starts at a multiple of it. */
static bool has_aligned_items(const pvi_tile_builder *b, const pvi_access *access) {
    const pvi_swar swar = b->tiling->swar;
    const pvi_side *side = &b->tiling->in[0];
    int64_t bits = side->start + access->start;
    for (int axis = 0; axis < b->plan->rank; axis++) {
        const bool is_swar_axis = axis == swar.axis && swar.count > 1;
        bits |= side->step[axis] * (is_swar_axis ? pvi_tiling_advance(b->tiling, axis) : 1);
    }
    return pvi_is_power_of_two(access->bits) && bits % access->bits == 0;
}

static void choose_reading(const pvi_tile_builder *b, pvi_access *access) {
    const uint32_t bits = access->bits;
    if (read_as_stream(b, access)) {
        return;
    }
    const bool in_pairs = b->tiling->minor_items > 1 && access->item[1] == (int32_t)bits &&
                          bits >= 4 && bits <= 16 && !access->big_endian &&
                          is_aligned(b, PVI_SRC, 1, 2 * (int64_t)bits);
    if (in_pairs) {
        use_bytes(access, PVI_ACCESS_PAIRS_U8 + unit_number(2 * bits));
    } else if (!has_aligned_items(b, access)) {
        access->mode = PVI_ACCESS_ANY;
    } else if (bits >= 8) {
        use_bytes(access, PVI_ACCESS_U8 + unit_number(bits));
        if (access->big_endian && bits > 8) {
            pvi_bytecode_add(&b->args->bytecode, PVI_SWAP_BYTES, bits);
        }
    } else if ((access->item[1] | access->item[b->tiling->minor_items]) % 8 == 0) {
        use_bytes(access, PVI_ACCESS_SAME_PHASE);
    } else {
        access->mode = PVI_ACCESS_IN_BYTE;
    }
}

void pvi_tile_set_inputs(pvi_tile_builder *b) {
    pvi_tile_args *args = b->args;
    int64_t shared_step[PVI_KERNEL_AXES];
    pvi_tile_set_rows(b, &args->in, &b->tiling->in[0], true, shared_step);
    set_access(b, &args->read, PVI_SRC, shared_step);
    const pvi_swar swar = b->tiling->swar;
    args->read.start = (int32_t)pvi_min((swar.count - 1) * shared_step[swar.axis], 0);
    choose_reading(b, &args->read);
    if (b->tiling->inputs == 2) {
        pvi_access *access = &args->extra.low.access;
        args->reads_low = true;
        pvi_tile_set_rows(b, &args->extra.low.in, &b->tiling->in[1], true, shared_step);
        set_access(b, access, PVI_LOW, shared_step);
        access->mode = access->bits < 8 && is_aligned(b, PVI_LOW, 0, access->bits)
                           ? PVI_ACCESS_IN_BYTE
                           : PVI_ACCESS_ANY;
        pvi_bytecode_add(&args->bytecode, PVI_APPEND_LOW_PIECE, 0);
    }
}

/* Sets up a transpose of SWAR items: each of an item's bytes goes to a different row. */
static void write_planes(const pvi_tile_builder *b, pvi_access *access,
                         const int64_t *shared_step) {
    const pvi_swar swar = b->tiling->swar;
    const bool is_reversed = (b->tiling->in[0].step[swar.axis] < 0) != access->big_endian;
    access->mode = swar.count == 2 ? PVI_ACCESS_2_PLANES : PVI_ACCESS_4_PLANES;
    for (int plane = 0; plane < swar.count; plane++) {
        const int index = is_reversed ? swar.count - 1 - plane : plane;
        access->item[plane] = (int32_t)(index * shared_step[swar.axis] / 8);
    }
}

static void choose_writing(const pvi_tile_builder *b, pvi_access *access) {
    const uint32_t half_kind = b->tiling->writes_dense && !access->big_endian
                                   ? pvi_bytecode_take_half_encoding(&b->args->bytecode)
                                   : 0;
    if (half_kind != 0) {
        access->mode = half_kind == PV_KIND_F16 ? PVI_ACCESS_ENCODE_F16 : PVI_ACCESS_ENCODE_BF16;
    } else if (b->tiling->writes_dense || b->tiling->merges_packed) {
        access->mode = stream_mode(access, access->bits);
    } else if (pvi_tile_writes_units(b)) {
        use_bytes(access, PVI_ACCESS_U8 + unit_number(access->bits));
        if (access->shift != 0) {
            pvi_bytecode_add(&b->args->bytecode, PVI_SHIFT_RIGHT, access->shift);
        }
        if (access->big_endian && access->bits > 8) {
            pvi_bytecode_add(&b->args->bytecode, PVI_SWAP_BYTES, access->bits);
        }
    }
}

void pvi_tile_set_output(pvi_tile_builder *b) {
    const pvi_tiling *tiling = b->tiling;
    pvi_tile_args *args = b->args;
    const int64_t first_byte = b->used_bytes;
    int64_t shared_step[PVI_KERNEL_AXES];
    pvi_tile_set_rows(b, &args->out, &tiling->out, tiling->keeps_gaps, shared_step);
    const bool merges = !tiling->writes_dense && !tiling->keeps_gaps && !pvi_tile_writes_units(b);
    args->writes_low = b->plan->low_is_dst;
    for (uint32_t which = 0; which <= args->writes_low; which++) {
        const int role = which == 0 ? PVI_DST : PVI_LOW;
        const pvi_operand *piece = &b->plan->operand[role];
        pvi_access *access = which == 0 ? &args->write : &args->extra.low.access;
        memcpy(shared_step, piece->step, (size_t)tiling->group_axes * sizeof shared_step[0]);
        set_access(b, access, role, shared_step);
        access->mode = PVI_ACCESS_ANY;
        access->clears = tiling->merges_packed && tiling->keeps_gaps;
        access->merges = merges || access->clears;
        const bool joins = merges && !access->big_endian &&
                           access->item[1] == (int32_t)access->bits &&
                           (tiling->minor_items == 2 || tiling->minor_items == 4) &&
                           (uint32_t)tiling->minor_items * access->bits <= 32;
        access->joined = joins ? (uint16_t)tiling->minor_items : 0;
        access->shift = which == 0 ? b->plan->dst_shift : 0;
        access->start =
            (int32_t)(8 * (int64_t)((uintptr_t)piece->data - (uintptr_t)tiling->out.data) +
                      piece->start - tiling->out.start);
    }
    args->needs_valid = args->bytecode.counts || !tiling->writes_dense;
    if (merges) {
        args->clear_first_byte = (uint16_t)first_byte;
        args->clear_chunks = (uint16_t)((b->used_bytes - first_byte) / (PVI_CHUNK_BITS / 8));
    }
    if (tiling->swar.count > 1 && tiling->swar.axis != 0) {
        write_planes(b, &args->write, shared_step);
    } else {
        choose_writing(b, &args->write);
    }
}
