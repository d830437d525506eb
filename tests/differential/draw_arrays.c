/* Adds padding, indices, a table, a missing value or whole offsets to a call that has its types and
 * extents, and draws whole calls with those in any layout. */
#include "differential/trial.h"

#include "base/integers.h"

#include <math.h>

/* ---- Padding ---- */

/* Sets one extent of a side, and of its low bits. */
static void set_extent(pvt_call *call, int side, int axis, int64_t extent) {
    call->view[side].extent[axis] = extent;
    if (pvt_packed_side(call) == side) {
        call->view[PVT_LOW].extent[axis] = extent;
    }
}

void pvt_pad_axis(pvt_call *call, int axis, int64_t extent) {
    set_extent(call, PVT_DST, axis, extent);
}

void pvt_draw_pad_value(pvt_call *call, pvt_rng *rng) {
    static const double usual[] = {0, 0, 1, -1, 114, 255, 0.5, -0.0, NAN};
    call->opt.flags |= PV_PAD;
    call->opt.pad_value = pvt_chance(rng, 75) ? PVT_PICK(rng, usual) : pvt_awkward_number(rng);
}

static void empty_source(pvt_call *call, int axis) {
    set_extent(call, PVT_SRC, axis, 0);
    for (int role = PVT_SCALE; role <= PVT_OFFSET; role++) {
        call->view[role].extent[axis] = call->view[role].extent[axis] == 1;
    }
}

static void draw_padding(pvt_call *call, pvt_rng *rng) {
    const pv_view *dst = &call->view[PVT_DST];
    const int64_t first = pvt_between(rng, 0, PV_MAX_RANK);
    double growth = 1;
    pvt_draw_pad_value(call, rng);
    for (int i = 0; i < dst->rank && growth < 3; i++) {
        const int axis = (int)((first + i) % dst->rank);
        const int64_t extent = dst->extent[axis];
        const int64_t longer[] = {extent + 1, pvi_round_up(extent + 1, 4),
                                  pvi_round_up(extent, extent > 8 ? 32 : 8),
                                  extent + pvt_size_between(rng, 1, extent + 2)};
        if (pvt_chance(rng, i == 0 ? 95 : 40)) {
            pvt_pad_axis(call, axis, PVT_PICK(rng, longer));
            growth *= (double)(dst->extent[axis] + 1) / (double)(extent + 1);
        }
    }
    if (dst->rank > 0 && pvt_chance(rng, 4)) {
        empty_source(call, (int)pvt_between(rng, 0, dst->rank - 1));
    }
}

/* ---- Indices ---- */

/* Most types hold every position. One that does not makes the index repeat. */
static pv_dtype draw_index_type(int64_t positions, pvt_rng *rng) {
    static const pv_dtype usual[] = {PV_I32, PV_I32, PV_I64, PV_I64, PV_U32,
                                     PV_U64, PV_I16, PV_U16, PV_U8,  PV_I8};
    const bool may_be_narrow = pvt_chance(rng, 15);
    pv_dtype type;
    do {
        const int bits = (int)pvt_between(rng, 1, 32);
        type = pvt_chance(rng, 75)   ? PVT_PICK(rng, usual)
               : pvt_chance(rng, 50) ? pv_int(bits)
                                     : pv_uint(bits);
    } while ((!may_be_narrow && (pvt_highest_integer(type) < positions || pvt_is_sign(type))) ||
             (positions == 0 && pvt_lowest_integer(type) == 0));
    return type | (pvt_chance(rng, 10) ? PV_BE : 0);
}

/* A computed scale with one entry for one position could be meant for all steps, or for that one.
 * So those calls never get just one. */
static int64_t draw_positions(const pvt_call *call, int64_t steps, pvt_rng *rng) {
    const int64_t fewest = pvt_computes_scales(call) ? 2 : 1;
    if (pvt_chance(rng, 2)) {
        return 0;
    }
    if (pvt_chance(rng, 30)) {
        return pvi_max(pvt_size_between(rng, 1, steps + 1), fewest);
    }
    return pvi_max(steps + (pvt_chance(rng, 30) ? 0 : pvt_between(rng, 1, steps + 3)), fewest);
}

/* A parameter that varies along the axis gets an entry for each position, since blocks cannot. */
static void fit_params(pvt_call *call, int axis) {
    for (int role = PVT_SCALE; role <= PVT_OFFSET; role++) {
        pv_view *view = &call->view[role];
        if (pvt_has(call, role) && view->rank > 0) {
            int64_t *block = &pvt_param(&call->opt, role)->block[axis];
            *block = pvi_min(*block, 1);
            view->extent[axis] =
                view->extent[axis] == 1 ? 1 : call->view[pvt_param_side(call)].extent[axis];
        }
    }
}

void pvt_draw_indices(pvt_call *call, int axis, pvt_rng *rng) {
    const int64_t steps = call->view[PVT_SRC].extent[axis];
    const int64_t drawn = pvt_chance(rng, 20) ? 3 : pvt_between(rng, 1, 2);
    const int64_t sides = pvt_has(call, PVT_DST) ? drawn : 1 << PVT_SRC;
    call->opt.index_axis = axis;
    for (int side = PVT_DST; side <= PVT_SRC; side++) {
        if (sides >> side & 1) {
            const int64_t positions = draw_positions(call, steps, rng);
            set_extent(call, side, axis, positions);
            call->view[pvt_index_role(side)] =
                (pv_view){.dtype = draw_index_type(positions, rng), .rank = 1, .extent = {steps}};
        }
    }
    fit_params(call, axis);
    /* A call that encodes has been fitted to its counter already. */
    if (pvt_chance(rng, 30) && call->op != PV_OP_ENCODE) {
        call->view[PVT_CLIPPED].dtype = PV_U64;
    }
}

static int indexable_axes(const pvt_call *call) {
    return call->view[PVT_SRC].rank - pvt_has_format(call);
}

/* ---- Tables ---- */

/* The type of a side's whole codes, or 0 for a format that has none. */
static pv_dtype code_type(const pvt_call *call, int side) {
    if (!pvt_has_format(call) || side != pvt_packed_side(call)) {
        return pvt_whole_type(call, side);
    }
    pv_format_info info;
    assert_ok(pv_format_describe(&info, call->format));
    return info.flags & PV_FORMAT_PLAIN ? info.value_dtype : 0;
}

static bool takes_table(const pvt_call *call) {
    const bool suits_op = call->op == PV_OP_CONVERT || call->op == PV_OP_PROMOTE ||
                          (call->op == PV_OP_DECODE && !(call->opt.flags & PV_ALIGN_MSB));
    const pv_dtype from = code_type(call, PVT_SRC);
    return suits_op && call->opt.level_count == 0 && pv_dtype_is_integer(from) &&
           pv_dtype_bits(from) <= 16;
}

void pvt_draw_table(pvt_call *call, int same_type_percent, pvt_rng *rng) {
    const pv_dtype type = pvt_chance(rng, same_type_percent) ? pv_dtype_component(call->target)
                                                             : pvt_draw_type(rng, 40);
    const int64_t entries = (int64_t)1 << pv_dtype_bits(code_type(call, PVT_SRC));
    call->view[PVT_TABLE] = (pv_view){.dtype = type, .rank = 1, .extent = {entries}};
}

/* ---- Missing values ---- */

static pv_dtype holder_of_missing(const pvt_call *call) {
    const pv_dtype to = code_type(call, PVT_DST);
    return to == 0 || pv_dtype_is_integer(to) ? to : code_type(call, PVT_SRC);
}

/* Computed scales need two values beside the missing one, and a positive one even after a zero
 * point. */
static bool leaves_too_few(const pvt_call *call) {
    const pv_dtype to = code_type(call, PVT_DST);
    return pvt_computes_scales(call) && pv_dtype_is_integer(to) &&
           pv_dtype_bits(to) <= (pv_dtype_kind(to) == PV_KIND_UINT ? 1 : 3);
}

bool pvt_takes_missing(const pvt_call *call) {
    return call->op != PV_OP_COPY && !leaves_too_few(call) && code_type(call, PVT_SRC) != 0 &&
           pvt_holds_missing(holder_of_missing(call), 0);
}

/* At or next to an end of a type's range, near zero, or anywhere. */
static int64_t draw_integer_of(pv_dtype type, pvt_rng *rng) {
    const pvt_wide low = pvt_lowest_integer(type);
    const pvt_wide high = pvt_highest_integer(type);
    const pvt_wide anywhere = low + pvt_bits(rng) % (high - low + 1);
    const pvt_wide choices[] = {low,  low,      low, low + 1, high,    high,
                                high, high - 1, 0,   -1,      anywhere};
    return (int64_t)PVT_PICK(rng, choices);
}

void pvt_draw_missing(pvt_call *call, pvt_rng *rng) {
    const pv_dtype holder = holder_of_missing(call);
    const pv_dtype from = code_type(call, PVT_SRC);
    int64_t missing;
    do {
        missing =
            draw_integer_of(pv_dtype_is_integer(from) && pvt_chance(rng, 35) ? from : holder, rng);
        if (pv_dtype_kind(holder) == PV_KIND_INT && pvt_chance(rng, 20)) {
            call->opt.flags |= PV_SYMMETRIC;
            missing = (int64_t)pvt_lowest_integer(holder) + pvt_chance(rng, 70);
        }
    } while (!pvt_holds_missing(holder, missing) ||
             (pvt_is_sign(from) && (missing == 1 || missing == -1)));
    call->opt.flags |= PV_MISSING;
    call->opt.missing = missing;
    /* Computed scales need the other levels to span a range. */
    if (pvt_computes_scales(call) && call->opt.level_count != 0) {
        const uint64_t code = pvt_code_of_integer(holder, missing);
        call->levels[code ^ 1] = -1.5F;
        call->levels[code ^ 2] = 0.75F;
    }
}

/* ---- Whole offsets ---- */

static bool is_between_integers(const pvt_call *call) {
    return (call->op == PV_OP_PROMOTE || call->op == PV_OP_QUANTIZE) &&
           pv_dtype_is_integer(call->view[PVT_SRC].dtype) && pv_dtype_is_integer(call->target);
}

static double draw_whole_number(pv_dtype type, pvt_rng *rng) {
    static const double large[] = {0x1p15, 0x1p24 + 1, 0x1p31, 0x1p31 + 1, 0x1p32 - 1, 0x1p32,
                                   0x1p53, 0x1p63,     0x1p64, 0x1.8p64,   0x1p65,     1e300};
    /* Sums with this one are the first that the arithmetic type would round. */
    const double limit = pvt_code_bits(type) == 64 ? 0x1p53 : 0x1p24;
    const double choices[] = {limit + (double)pvt_between(rng, -100, 100), PVT_PICK(rng, large),
                              ldexp(1, pvt_code_bits(type) - 1), (double)pvt_between(rng, 0, 200),
                              (double)(pvt_bits(rng) >> pvt_between(rng, 0, 63))};
    const double size = PVT_PICK(rng, choices);
    return pvt_chance(rng, 50) ? size : -size;
}

static void draw_whole_offsets(pvt_call *call, pvt_rng *rng) {
    static const pv_dtype usual[] = {PV_I32, PV_U32, PV_I64, PV_U64, PV_I16, PV_U16, PV_I32, PV_U8};
    for (int side = PVT_DST; side <= PVT_SRC && !pvt_has(call, PVT_LOW); side++) {
        pv_dtype *type = &call->view[side].dtype;
        *type = pvt_chance(rng, 60) ? PVT_PICK(rng, usual) | (*type & (PV_COMPLEX | PV_BE)) : *type;
    }
    call->target = call->view[PVT_DST].dtype;
    call->opt.level_count = 0;
    const int64_t chosen = pvt_between(rng, 1, 3);
    for (int role = PVT_ZERO_POINT; role <= PVT_OFFSET; role++) {
        pv_param *param = pvt_param(&call->opt, role);
        call->view[role] = (pv_view){0};
        *param = (pv_param){0};
        if (!(chosen >> (role - PVT_ZERO_POINT) & 1)) {
            continue;
        }
        if (pvt_has(call, PVT_SCALE)) {
            *param = call->opt.scale;
            call->view[role] = call->view[PVT_SCALE];
            call->view[role].dtype =
                pvt_chance(rng, 50) ? PVT_PICK(rng, usual) : pvt_draw_type(rng, 100);
        } else {
            *param = (pv_param)PV_VALUE(draw_whole_number(call->target, rng));
        }
    }
    /* The two may cancel, or nearly. */
    if (chosen == 3 && !pvt_has(call, PVT_SCALE) && pvt_chance(rng, 35)) {
        call->opt.offset.value = call->opt.zero_point.value + (double)pvt_between(rng, -2048, 2048);
    }
    call->view[PVT_SCALE] = call->view[PVT_GLOBAL_SCALE] = (pv_view){0};
    call->opt.scale = call->opt.global_scale = (pv_param){0};
}

/* ---- Whole calls ---- */

static bool takes(const pvt_call *call, unsigned options) {
    return call->op != PVT_OP_FILL &&
           (!(options & PVT_PADDED) || call->op <= PV_OP_QUANTIZE_AUTO) &&
           (!(options & PVT_INDEXED) || indexable_axes(call) > 0) &&
           (!(options & PVT_WITH_TABLE) || takes_table(call)) &&
           (!(options & PVT_WITH_MISSING) || pvt_takes_missing(call)) &&
           (!(options & PVT_WHOLE_OFFSETS) || is_between_integers(call));
}

void pvt_draw_arrays_trial(pvt_trial *trial, pvt_rng *rng, unsigned options) {
    static const pvt_style styles[] = {PVT_TINY,   PVT_TINY,    PVT_ROWS, PVT_ROWS,      PVT_NARROW,
                                       PVT_NARROW, PVT_RECORDS, PVT_BOX,  PVT_TRANSPOSED};
    const pvt_trial blank = *trial;
    pvt_call *call = &trial->call;
    pvt_style style = PVT_PICK(rng, styles);
    do {
        *trial = blank;
        if (options & PVT_IN_FORMAT) {
            style = pvt_draw_format_call(trial, rng);
        } else {
            pvt_draw_call(trial, rng, style);
        }
    } while (!takes(call, options));
    if (options & PVT_WHOLE_OFFSETS) {
        draw_whole_offsets(call, rng);
    }
    if (options & PVT_WITH_TABLE) {
        pvt_draw_table(call, 35, rng);
    }
    if (options & PVT_WITH_MISSING) {
        pvt_draw_missing(call, rng);
    }
    if (options & PVT_PADDED) {
        draw_padding(call, rng);
    }
    if (options & PVT_INDEXED) {
        pvt_draw_indices(call, (int)pvt_between(rng, 0, indexable_axes(call) - 1), rng);
    }
    pvt_draw_layout(trial, rng, style);
}
