/* Random calls that the library must accept. */
#include "differential/trial.h"

#include "base/integers.h"

#include <math.h>

static const pv_dtype common_integers[] = {PV_I1,  PV_U1,  PV_U2,  PV_I2,  PV_U4,  PV_I4,  PV_I4,
                                           PV_U8,  PV_U8,  PV_I8,  PV_I8,  PV_U10, PV_U12, PV_U14,
                                           PV_I12, PV_U16, PV_I16, PV_I16, PV_I24, PV_I32};
static const pv_dtype common_floats[] = {PV_F32, PV_F32, PV_F32, PV_F16, PV_BF16};
static const pv_dtype all_floats[] = {PV_F16,      PV_BF16,   PV_F32,  PV_F64,  PV_F64,
                                      PV_E4M3FN,   PV_E4M3FN, PV_E5M2, PV_E2M1, PV_E2M1,
                                      PV_E4M3FNUZ, PV_E2M3,   PV_E3M2, PV_E8M0, PV_E5M2FNUZ};

static pv_dtype draw_order(pvt_rng *rng) {
    return pvt_chance(rng, 15) ? PV_BE : 0;
}

static pv_dtype draw_integer(pvt_rng *rng) {
    if (pvt_chance(rng, 70)) {
        return PVT_PICK(rng, common_integers) | draw_order(rng);
    }
    const int bits = pvt_chance(rng, 15) ? 64 : (int)pvt_between(rng, 1, 32);
    return (pvt_chance(rng, 50) ? pv_uint(bits) : pv_int(bits)) | draw_order(rng);
}

static pv_dtype draw_float(pvt_rng *rng) {
    return pvt_chance(rng, 70) ? PVT_PICK(rng, common_floats)
                               : PVT_PICK(rng, all_floats) | draw_order(rng);
}

pv_dtype pvt_draw_type(pvt_rng *rng, int integer_percent) {
    return pvt_chance(rng, integer_percent) ? draw_integer(rng) : draw_float(rng);
}

/* What data is stored in. */
static pv_dtype draw_packed_type(pvt_rng *rng) {
    return pvt_chance(rng, 70) ? draw_integer(rng) : PVT_PICK(rng, all_floats) | draw_order(rng);
}

static void draw_types(pvt_call *call, pvt_rng *rng) {
    pv_dtype from = pvt_draw_type(rng, 45);
    pv_dtype to = pvt_draw_type(rng, 45);
    if (call->op == PV_OP_UNPACK || call->op == PV_OP_PACK) {
        const pv_dtype a = draw_integer(rng);
        const pv_dtype b = draw_integer(rng);
        from = (pv_dtype_bits(a) < pv_dtype_bits(b)) == (call->op == PV_OP_UNPACK) ? a : b;
        to = a ^ b ^ from;
    } else if (call->op == PV_OP_PROMOTE) {
        from = draw_packed_type(rng);
        to = pvt_draw_type(rng, 10);
    } else if (call->op == PV_OP_QUANTIZE || pvt_computes_scales(call)) {
        from = pvt_draw_type(rng, 12);
        to = draw_packed_type(rng);
    } else if (call->op == PV_OP_COPY || pvt_chance(rng, 8)) {
        to = from ^ (call->op == PV_OP_COPY ? 0 : draw_order(rng));
    }
    const pv_dtype complex = pvt_chance(rng, 20) ? PV_COMPLEX : 0;
    call->target = to | complex;
    call->view[PVT_DST].dtype = call->op == PVT_OP_SCALES ? 0 : to | complex;
    call->view[PVT_SRC].dtype = call->op == PVT_OP_FILL ? 0 : from | complex;
}

static int64_t draw_length(pvt_rng *rng, int64_t low, int64_t high) {
    static const int64_t multiples[] = {1, 1, 1, 4, 16, 32, 32, 128};
    return pvi_round_up(pvt_size_between(rng, low, high), PVT_PICK(rng, multiples));
}

static void append_axis(pv_view *shape, int64_t extent) {
    shape->extent[shape->rank++] = extent;
}

/* Axes that hold about `count` elements between them. */
static void append_outer_axes(pv_view *shape, pvt_rng *rng, int64_t count) {
    if (count >= 4 && pvt_chance(rng, 35)) {
        const int64_t planes = pvt_size_between(rng, 2, count / 2);
        append_axis(shape, planes);
        count /= planes;
    }
    if (count > 1 || pvt_chance(rng, 50)) {
        append_axis(shape, pvi_max(count, 1));
    }
}

static void append_box(pv_view *shape, pvt_rng *rng, int rank, int64_t count) {
    for (int left = rank; left > 0; left--) {
        const int64_t longest = (int64_t)(2 * pow((double)count, 1.0 / left));
        const int64_t extent = pvt_between(rng, 1, pvi_max(longest, 1));
        append_axis(shape, extent);
        count = pvi_max(count / extent, 1);
    }
}

static void append_group(pv_view *shape, pvt_rng *rng, int64_t count) {
    static const int64_t groups[] = {2, 2, 3, 4, 4, 4, 16, 16, 32, 32};
    const int64_t group = PVT_PICK(rng, groups);
    append_outer_axes(shape, rng, pvi_max(count / group, 2));
    if (group >= 16 && pvt_chance(rng, 50)) {
        append_axis(shape, 2);
    }
    append_axis(shape, group);
}

static pv_view draw_shape(pvt_rng *rng, pvt_style style) {
    const int64_t count = pvt_chance(rng, 3) ? pvt_size_between(rng, 30000, 300000)
                                             : pvt_size_between(rng, 300, 12000);
    pv_view shape = {0};
    if (style == PVT_TINY) {
        append_box(&shape, rng, (int)pvt_between(rng, 0, PV_MAX_RANK),
                   pvt_size_between(rng, 1, 400));
        if (pvt_chance(rng, 4)) {
            shape.extent[pvt_between(rng, 0, pvi_max(shape.rank - 1, 0))] = 0;
        }
    } else if (style == PVT_BOX) {
        append_box(&shape, rng, (int)pvt_between(rng, 2, 6), count);
    } else if (style == PVT_RECORDS) {
        append_group(&shape, rng, count);
    } else {
        const int64_t side = (int64_t)sqrt((double)count);
        int64_t row = draw_length(rng, 60, count);
        row = style == PVT_NARROW ? pvt_size_between(rng, 2, 20) : row;
        row = style == PVT_TRANSPOSED ? draw_length(rng, side / 2, 2 * side) : row;
        const int64_t rows = count / pvi_max(row, 1) + (style == PVT_ROWS ? 0 : 2);
        append_outer_axes(&shape, rng, pvt_chance(rng, 50) ? rows : rows - rows % 16 + (rows < 16));
        append_axis(&shape, row);
    }
    return shape;
}

static void draw_low_bits(pvt_call *call, pvt_rng *rng) {
    static const int splits[][2] = {{8, 2}, {8, 4}, {8, 6}, {1, 4}, {2, 4}, {4, 4}};
    const int side = pvt_packed_side(call);
    const pv_dtype old = side == PVT_DST ? call->target : call->view[PVT_SRC].dtype;
    const int other = pvt_code_bits(side == PVT_DST ? call->view[PVT_SRC].dtype : call->target);
    const int *split = PVT_PICK(rng, splits);
    const bool usual = pvt_chance(rng, 70);
    const int high = usual ? split[0] : (int)pvt_between(rng, 1, 16);
    const int low = usual ? split[1] : (int)pvt_between(rng, 1, 16);
    if (call->op <= PV_OP_PACK && high + low > other) {
        return;
    }
    const pv_dtype type =
        (pvt_chance(rng, 75) ? pv_uint(high) : pv_int(high)) | (old & (PV_COMPLEX | PV_BE));
    call->view[side].dtype = pvt_has(call, side) ? type : 0;
    call->target = side == PVT_DST ? type : call->target;
    call->view[PVT_LOW].dtype = (pv_uint(low) | (old & (PV_COMPLEX | PV_BE))) ^ draw_order(rng);
}

static void draw_levels(pvt_call *call, pvt_rng *rng) {
    const pv_dtype coded = pvt_whole_type(call, pvt_packed_side(call));
    if (!pv_dtype_is_integer(coded) || pv_dtype_bits(coded) > 8) {
        return;
    }
    const int manner = (int)pvt_between(rng, 0, 3);
    call->opt.level_count = 1 << pv_dtype_bits(coded);
    for (int code = 0; code < call->opt.level_count; code++) {
        const double even = code - (call->opt.level_count - 1) / 2.0;
        const double awkward = (float)pvt_awkward_number(rng);
        const double choices[] = {even / 2.95, (double)pvt_between(rng, -6, 6),
                                  pvt_fraction(rng) * 8 - 4, isfinite(awkward) ? awkward : even};
        call->levels[code] = (float)choices[manner];
    }
    /* Computed scales need a level that is not zero. */
    call->levels[0] = fabsf(call->levels[0]) < 0.01F ? -1.5F : call->levels[0];
}

/* Per tensor, row, column or block, or any mixture. */
static void draw_blocks(pv_view *view, int64_t *block, const pv_view *shape, pvt_rng *rng) {
    static const int64_t usual[] = {16, 32, 32, 32, 64, 128};
    const int manner = (int)pvt_between(rng, 0, 9);
    view->rank = manner == 0 ? 0 : shape->rank;
    for (int axis = 0; axis < view->rank; axis++) {
        const bool is_last = axis == shape->rank - 1;
        bool varies = manner <= 2 ? !is_last : is_last || manner >= 5;
        block[axis] = manner >= 5 && is_last ? PVT_PICK(rng, usual) : pvt_between(rng, 0, 1);
        if (manner >= 8) {
            varies = pvt_chance(rng, 70);
            block[axis] =
                pvt_chance(rng, 40) ? 1 : pvt_size_between(rng, 1, shape->extent[axis] + 2);
        }
        view->extent[axis] =
            varies ? pvi_ceil_div(shape->extent[axis], pvi_max(block[axis], 1)) : 1;
    }
}

static void draw_param_view(pvt_call *call, int role, pvt_rng *rng, const pv_view *shape) {
    pv_param *param = pvt_param(&call->opt, role);
    pv_view *view = &call->view[role];
    param->kind = PV_PARAM_VIEW;
    if (role != PVT_GLOBAL_SCALE && pvt_has(call, PVT_SCALE) &&
        (pvt_computes_scales(call) || pvt_chance(rng, 70))) {
        *view = call->view[PVT_SCALE];
        *param = call->opt.scale;
    } else if (role != PVT_GLOBAL_SCALE) {
        draw_blocks(view, param->block, shape, rng);
    }
    view->dtype = pvt_draw_type(rng, role == PVT_ZERO_POINT ? 60 : 8);
    if (role == PVT_SCALE && pvt_chance(rng, 15)) {
        view->dtype = pvt_chance(rng, 50) ? PV_E8M0 : PV_E4M3FN;
    }
}

static double draw_scale(pvt_rng *rng) {
    static const double usual[] = {1, 0.5, 0.25, 2, 14, 3, 0.1, 1 / 255.0, 0.02, -0.75};
    if (pvt_chance(rng, 60)) {
        return PVT_PICK(rng, usual);
    }
    const int reach = pvt_chance(rng, 85) ? 10 : 125;
    const int exponent = (int)pvt_between(rng, -reach - reach / 8, reach);
    return ldexp(pvt_chance(rng, 20) ? 2 - 0x1p-23 : 1 + pvt_fraction(rng), exponent);
}

static double draw_shift(pvt_rng *rng) {
    static const double usual[] = {0, -0.0, 1, 8, 8, 128, -3, 127.5, 7.5, 0.3, -2.25, 1e7, 3e9};
    return PVT_PICK(rng, usual);
}

static void draw_params(pvt_trial *trial, pvt_rng *rng, const pv_view *shape) {
    static const int percent[] = {
        [PVT_SCALE] = 85, [PVT_ZERO_POINT] = 40, [PVT_OFFSET] = 15, [PVT_GLOBAL_SCALE] = 10};
    const double global_scale = 0.25 + pvt_fraction(rng);
    const double zero_point = draw_shift(rng);
    const double numbers[] = {trial->typical, zero_point, draw_shift(rng), global_scale};
    const int view_percent = pvt_chance(rng, 50) ? 75 : 0;
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        if (!pvt_chance(rng, percent[role])) {
            continue;
        }
        if (pvt_chance(rng, view_percent)) {
            draw_param_view(&trial->call, role, rng, shape);
        } else {
            *pvt_param(&trial->call.opt, role) = (pv_param)PV_VALUE(numbers[role - PVT_SCALE]);
        }
    }
    trial->call.opt.flags |= pvt_chance(rng, 15) ? PV_SCALE_IS_GAIN : 0;
}

static void draw_computed_params(pvt_call *call, pvt_rng *rng, const pv_view *shape) {
    const pv_dtype target = pvt_whole_type(call, PVT_DST);
    const bool to_whole =
        pv_dtype_is_integer(target) && (target & ~PV_BE) != PV_I1 && call->opt.level_count == 0;
    call->method = (pv_method)pvt_between(rng, PV_METHOD_ABSMAX, PV_METHOD_POW2);
    if ((call->method == PV_METHOD_MINMAX && !to_whole) || pv_dtype_kind(target) == PV_KIND_F64) {
        call->method = PV_METHOD_ABSMAX;
    }
    draw_param_view(call, PVT_SCALE, rng, shape);
    const bool in_powers = call->method >= PV_METHOD_MX && pvt_chance(rng, 60);
    call->view[PVT_SCALE].dtype = in_powers ? PV_E8M0 : draw_float(rng);
    if (call->method == PV_METHOD_MINMAX || pvt_chance(rng, 5)) {
        draw_param_view(call, PVT_ZERO_POINT, rng, shape);
        call->view[PVT_ZERO_POINT].dtype = to_whole && pvt_chance(rng, 70) ? target : PV_F32;
    } else if (to_whole && pv_dtype_bits(target) > 2 && pvt_chance(rng, 20)) {
        call->opt.zero_point = (pv_param)PV_VALUE(pvt_chance(rng, 50) ? 2 : 1.5);
    }
    if (pvt_chance(rng, 15)) {
        draw_param_view(call, PVT_GLOBAL_SCALE, rng, shape);
        call->view[PVT_GLOBAL_SCALE].dtype = draw_float(rng);
        call->view[PVT_GLOBAL_SCALE].flags = pvt_chance(rng, 30) ? PV_READ_ONLY : 0;
    } else if (pvt_chance(rng, 8)) {
        call->opt.global_scale = (pv_param)PV_VALUE(0.25 + pvt_fraction(rng));
    }
    pvt_draw_range_method(call, rng);
}

/* These are drawn whether or not the types have a use for them. */
static void draw_writing(pvt_call *call, pvt_rng *rng) {
    pv_options *opt = &call->opt;
    const bool may_align = (call->op == PV_OP_UNPACK || call->op == PV_OP_PACK) &&
                           pv_dtype_kind(call->target) == pv_dtype_kind(call->view[PVT_SRC].dtype);
    opt->flags |= may_align && pvt_chance(rng, 40) ? PV_ALIGN_MSB : 0;
    opt->flags |= pvt_chance(rng, pv_dtype_is_complex(call->target) ? 35 : 3) ? PV_CONJUGATE : 0;
    if (pvt_chance(rng, 50)) {
        return;
    }
    opt->flags |= pvt_chance(rng, 30) ? PV_SYMMETRIC : 0;
    opt->flags |= pvt_chance(rng, 30) ? PV_NO_SATURATE : 0;
    opt->flags |= pvt_chance(rng, 12) ? PV_MATH_F64 : 0;
    opt->rounding = pvt_chance(rng, 40) ? 0 : (int32_t)pvi_min(pvt_between(rng, 1, 6), 5);
    opt->seed = pvt_bits(rng);
    opt->first_index = pvt_chance(rng, 50) ? 0 : pvt_bits(rng);
    call->view[PVT_CLIPPED].dtype = pvt_chance(rng, 35) ? PV_U64 : 0;
}

static void draw_options(pvt_trial *trial, pvt_rng *rng, pvt_style style, const pv_view *shape) {
    pvt_call *call = &trial->call;
    if (pvt_chance(rng, style == PVT_RECORDS ? 45 : 4)) {
        draw_low_bits(call, rng);
    }
    draw_writing(call, rng);
    if (call->op <= PV_OP_PACK) {
        return;
    }
    if (pvt_chance(rng, 22)) {
        draw_levels(call, rng);
    }
    if (pvt_computes_scales(call)) {
        draw_computed_params(call, rng, shape);
    } else {
        draw_params(trial, rng, shape);
    }
}

void pvt_draw_call(pvt_trial *trial, pvt_rng *rng, pvt_style style) {
    static const int weights[PVT_OP_COUNT] = {
        [PV_OP_CONVERT] = 18, [PV_OP_UNPACK] = 8,    [PV_OP_PACK] = 7,
        [PV_OP_PROMOTE] = 22, [PV_OP_QUANTIZE] = 23, [PV_OP_COPY] = 7,
        [PVT_OP_FILL] = 3,    [PVT_OP_SCALES] = 3,   [PV_OP_QUANTIZE_AUTO] = 9};
    pvt_call *call = &trial->call;
    for (int64_t left = pvt_between(rng, 0, 99); left >= weights[call->op]; call->op++) {
        left -= weights[call->op];
    }
    draw_types(call, rng);
    trial->typical = draw_scale(rng);
    const pv_view shape = draw_shape(rng, style);
    if (call->op == PVT_OP_FILL) {
        call->fill = pvt_awkward_number(rng);
    } else if (call->op != PV_OP_COPY) {
        draw_options(trial, rng, style, &shape);
    }
    for (int role = PVT_DST; role <= PVT_LOW; role++) {
        const pv_dtype dtype = call->view[role].dtype;
        call->view[role] = shape;
        call->view[role].dtype = dtype;
    }
    call->opt.threads =
        (int32_t)(pvt_chance(rng, 75) ? pvt_between(rng, 0, 1) : pvt_between(rng, 2, 3));
    trial->as_large = pvt_chance(rng, 50);
}

void pvt_draw_call_that(pvt_trial *trial, pvt_rng *rng, pvt_style style,
                        bool (*suits)(const pvt_call *)) {
    const pvt_trial blank = *trial;
    do {
        *trial = blank;
        pvt_draw_call(trial, rng, style);
    } while (!suits(&trial->call));
}
