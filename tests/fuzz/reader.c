/* Turns the bytes of an input into the descriptors of a call. */
#include "fuzz/reader.h"

#include "base/integers.h"
#include "support/oracle.h"
#include "support/support.h"

#include <stdio.h>
#include <string.h>

uint64_t take(reader *in, int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes && in->left > 0; i++, in->left--) {
        value |= (uint64_t)*in->data++ << 8 * i;
    }
    return value;
}

bool rarely(reader *in) {
    return take(in, 1) == 255;
}

int64_t take_number(reader *in, int64_t limit) {
    const int64_t choice = (int64_t)take(in, 1);
    if (choice < 252) {
        return choice % limit;
    }
    if (choice == 255) {
        return (int64_t)take(in, 8);
    }
    const uint64_t detail = take(in, 1);
    const uint64_t number = ((uint64_t)1 << detail % 64) + detail / 64 - 2;
    return (int64_t)(choice == 254 ? 0 - number : number);
}

static double take_real(reader *in) {
    return rarely(in) ? pvi_bits_f64(take(in, 8)) : 1 + (int8_t)take(in, 1) / 8.0;
}

pv_dtype take_type(reader *in, pv_dtype complex) {
    static const pv_dtype floats[] = {PV_F32,    PV_F16,  PV_BF16,     PV_F64,
                                      PV_E4M3FN, PV_E5M2, PV_E4M3FNUZ, PV_E5M2FNUZ,
                                      PV_E2M3,   PV_E3M2, PV_E2M1,     PV_E8M0};
    const uint64_t choice = take(in, 1);
    const uint64_t detail = take(in, 1);
    const int bits = detail % 33 == 32 ? 64 : (int)(detail % 33) + 1;
    const pv_dtype kinds[] = {floats[detail % PVT_COUNT(floats)], pv_uint(bits), pv_int(bits)};
    if (choice == 255) {
        return (pv_dtype)take(in, 4) | 1;
    }
    return kinds[choice % 3] | (choice & 4 ? PV_BE : 0) |
           (choice == 254 ? complex ^ PV_COMPLEX : complex);
}

/* Dense steps in some order, each then padded, flipped or replaced. The sums wrap on purpose. */
static void take_steps(reader *in, pv_view *view) {
    const int first = (int)take(in, 1);
    uint64_t span = (uint64_t)pv_dtype_bits(view->dtype);
    for (int place = view->rank - 1; place >= 0; place--) {
        const int axis = (place + first) % view->rank;
        const uint64_t manner = take(in, 1);
        const uint64_t step = (manner & 1 ? 0 : span) + (uint64_t)take_number(in, 70);
        view->pitch[axis] = (int64_t)(manner & 2 ? 0 - step : step) >> 3;
        view->pitch_bits[axis] = (uint8_t)((manner & 2 ? 0 - step : step) & 7);
        span = step * (uint64_t)view->extent[axis];
    }
}

static void take_view(reader *in, pv_view *view, int role) {
    const uint64_t where = take(in, 1);
    const int64_t part = where & 1 ? (int64_t)(where >> 1) % PVT_ROLE_COUNT : role;
    const uint64_t start = take(in, 1);
    view->data = in->arena + part * PART_BYTES + PART_BYTES / 4 + start / 8;
    view->bit_offset = (uint8_t)(start % 8);
    view->flags = where == 254 ? PV_READ_ONLY : 0;
    take_steps(in, view);
    if (rarely(in)) {
        /* Any one byte of the descriptor, but for the pointer. */
        const size_t byte = sizeof view->data + take(in, 1) % (sizeof *view - sizeof view->data);
        ((uint8_t *)view)[byte] = (uint8_t)take(in, 1);
        view->dtype += view->dtype == 0;
    }
}

static void take_param(reader *in, pvt_call *call, int role, const pv_view *shape) {
    pv_param *param = pvt_param(&call->opt, role);
    pv_view *view = &call->view[role];
    const uint64_t manner = take(in, 1);
    param->kind = (int32_t)(manner % 3);
    if (role == PVT_SCALE && pvt_computes_scales(call) && manner < 240) {
        param->kind = PV_PARAM_VIEW;
    }
    if (param->kind == PV_PARAM_VALUE) {
        param->value = take_real(in);
    }
    if (param->kind != PV_PARAM_VIEW) {
        return;
    }
    view->dtype = take_type(in, 0);
    view->rank = manner & 4 ? 0 : shape->rank;
    for (int axis = 0; axis < view->rank; axis++) {
        param->block[axis] = take_number(in, 40);
        const bool varies = take(in, 1) % 2 == 0 && shape->extent[axis] >= 0;
        view->extent[axis] =
            varies ? pvi_ceil_div(shape->extent[axis], pvi_max(param->block[axis], 1)) : 1;
    }
    take_view(in, view, role);
}

static void take_levels(reader *in, pvt_call *call, uint64_t extras) {
    call->opt.level_count = extras & 4 ? 2 << (extras >> 3) % 8 : 0;
    for (int code = 0; code < call->opt.level_count; code++) {
        call->levels[code] = code < 4 ? (float)take_real(in) : (float)(code * 7 % 23 - 11);
    }
}

/* `shapes` are those of dst and src. */
static void take_options(reader *in, pvt_call *call, const pv_view *shapes) {
    pv_options *opt = &call->opt;
    const int values = call->op == PV_OP_DECODE ? PVT_DST : PVT_SRC;
    const pv_view *shape = &shapes[pvt_has_index(call) ? pvt_param_side(call) : values];
    const uint64_t extras = take(in, 1);
    opt->flags |= (uint32_t)take_number(in, 64);
    opt->rounding = (int32_t)take_number(in, 6);
    opt->threads = (int32_t)(take(in, 1) % 3);
    opt->seed = (uint64_t)take_number(in, 9);
    opt->first_index = (uint64_t)take_number(in, 9);
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        take_param(in, call, role, shape);
    }
    if (extras & 1) {
        call->view[PVT_LOW] = shapes[pvt_packed_side(call)];
        call->view[PVT_LOW].dtype = take_type(in, shape->dtype);
        take_view(in, &call->view[PVT_LOW], PVT_LOW);
    }
    if (extras & 2) {
        call->view[PVT_CLIPPED].dtype = PV_U64;
        take_view(in, &call->view[PVT_CLIPPED], PVT_CLIPPED);
    }
    take_levels(in, call, extras);
}

static void take_padding(reader *in, pvt_call *call, pv_view *dst_shape) {
    call->opt.flags |= PV_PAD;
    call->opt.pad_value = take_real(in);
    for (int axis = 0; axis < dst_shape->rank; axis++) {
        const uint64_t extra = (uint64_t)take_number(in, dst_shape->rank < 3 ? 20 : 3);
        dst_shape->extent[axis] = (int64_t)((uint64_t)dst_shape->extent[axis] + extra);
    }
}

static void take_index(reader *in, pvt_call *call, int side, pv_view *shape) {
    static const pv_dtype usual[] = {PV_I32, PV_I64, PV_U8, PV_I8, PV_U64, PV_I16};
    const int role = pvt_index_role(side);
    const int32_t axis = call->opt.index_axis;
    const uint64_t choice = take(in, 1) % 8;
    pv_view *index = &call->view[role];
    index->dtype = choice < PVT_COUNT(usual) ? usual[choice] : take_type(in, 0);
    index->rank = 1;
    if (axis >= 0 && axis < shape->rank) {
        index->extent[0] = shape->extent[axis];
        shape->extent[axis] = take(in, 1) % 2 ? take_number(in, 40) : shape->extent[axis];
    }
    take_view(in, index, role);
}

/* Takes the padding and the indices, which change the shapes of dst and src. */
static void take_placing(reader *in, pvt_call *call, pv_view *shapes) {
    const uint64_t manner = take(in, 1);
    const uint64_t sides = manner % 8 < 4 ? manner % 4 : 0;
    if (manner % 8 == 4 || manner % 8 == 5 || manner >= 250) {
        take_padding(in, call, &shapes[PVT_DST]);
    }
    if (sides != 0 || manner == 248) {
        call->opt.index_axis = (int32_t)take_number(in, pvi_max(shapes->rank, 1));
    }
    for (int side = PVT_DST; side <= PVT_SRC; side++) {
        if (sides >> side & 1) {
            take_index(in, call, side, &shapes[side]);
        }
    }
}

static void take_table(reader *in, pvt_call *call) {
    pv_format_info info = {.value_dtype = call->view[PVT_SRC].dtype};
    if (pvt_has_format(call)) {
        (void)pv_format_describe(&info, call->format);
    }
    const bool has_low = pvt_has(call, PVT_LOW) && pvt_packed_side(call) == PVT_SRC;
    const int bits =
        pvt_code_bits(info.value_dtype) + has_low * pvt_code_bits(call->view[PVT_LOW].dtype);
    pv_view *table = &call->view[PVT_TABLE];
    *table = (pv_view){.dtype = take_type(in, 0), .rank = 1, .extent = {1L << pvi_min(bits, 20)}};
    take_view(in, table, PVT_TABLE);
}

static void take_meanings(reader *in, pvt_call *call) {
    const uint64_t manner = take(in, 1);
    if (manner % 4 == 1) {
        take_table(in, call);
    }
    if (manner / 4 % 4 == 1) {
        call->opt.flags |= PV_MISSING;
        call->opt.missing = take_number(in, 252);
    }
}

/* Few random options suit their call, so most inputs have the plainest mismatches taken out. */
static void suit_options_to_op(pvt_call *call) {
    pv_options *opt = &call->opt;
    const bool computes = pvt_computes_scales(call);
    const bool has_arithmetic =
        computes || pvt_has_format(call) || call->op == PV_OP_PROMOTE || call->op == PV_OP_QUANTIZE;
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        if (!has_arithmetic ||
            (computes && role == PVT_OFFSET && call->method != PV_METHOD_RANGE)) {
            *pvt_param(opt, role) = (pv_param){0};
            call->view[role] = (pv_view){0};
        }
    }
    opt->level_count = has_arithmetic ? opt->level_count : 0;
    opt->flags &= has_arithmetic && !computes ? ~0U : ~(uint32_t)PV_SCALE_IS_GAIN;
    opt->flags &= call->op == PV_OP_UNPACK || call->op == PV_OP_PACK || pvt_has_format(call)
                      ? ~0U
                      : ~(uint32_t)PV_ALIGN_MSB;
    if (computes && call->method == PV_METHOD_RANGE && pvt_has(call, PVT_OFFSET)) {
        memcpy(opt->offset.block, opt->scale.block, sizeof opt->offset.block);
    }
    if (call->op == PV_OP_COPY) {
        opt->flags &= PV_PAD;
        opt->missing = opt->rounding = 0;
    }
}

/* A named format, or a record whose ranges follow each other with gaps. */
static void take_format(reader *in, char *text) {
    const uint64_t choice = take(in, 1);
    const char *name = pv_format_name((int32_t)(choice % 64));
    if (name) {
        (void)sprintf(text, "%s", name);
        return;
    }
    const int bytes = 1 + (int)take(in, 1) % 20;
    text += sprintf(text, "record:%d", bytes);
    for (int first = 0, last = 0; first < 8 * bytes; first = last + 1 + (int)take(in, 1) % 3) {
        const uint64_t manner = take(in, 1);
        last = (int)pvi_min(first + 1 + (int)(manner / 4 % 20), 8 * bytes - 1);
        const char *before = first == 0   ? (manner & 1 ? ":i" : ":u")
                             : manner & 2 ? "+"
                             : manner & 1 ? ",i"
                                          : ",u";
        text += sprintf(text, "%s%d-%d", before, first, last);
    }
}

/* Rows of bytes for an array of values. Scaled formats need whole blocks, so this may change that.
 */
static void take_rows(reader *in, pvt_call *call, pv_view *shape) {
    const int role = pvt_packed_side(call);
    const int last = shape->rank - 1;
    const int parts = shape->dtype & PV_COMPLEX ? 2 : 1;
    pv_view *bytes = &call->view[role];
    pv_format_info info = {0};
    take_format(in, call->format);
    (void)pv_format_describe(&info, call->format);
    if (info.flags & PV_FORMAT_SCALED) {
        shape->extent[last] = (1 + (shape->extent[last] & 1)) * info.group_values / parts;
    }
    *bytes = *shape;
    bytes->dtype = PV_U8;
    (void)pv_format_row_bytes(call->format,
                              (int64_t)((uint64_t)shape->extent[last] * (uint64_t)parts),
                              &bytes->extent[last]);
    take_view(in, bytes, role);
    if (!rarely(in)) {
        bytes->pitch[last] = 1;
        bytes->pitch_bits[last] = 0;
    }
}

static pv_view take_shape(reader *in) {
    pv_view shape = {.dtype = take(in, 1) & 1 ? PV_COMPLEX : 0};
    shape.rank = (int32_t)(take(in, 1) % (PV_MAX_RANK + 1));
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.extent[axis] = take_number(in, shape.rank < 3 ? 252 : 7);
        shape.extent[axis] ^= shape.extent[axis] >> 1 == 0; /* so that 0 gives 1 */
    }
    return shape;
}

void take_measuring(reader *in, pvt_call *call) {
    static const int roles[] = {PVT_SRC,   PVT_LOW,  MIN_ROLE,  MAX_ROLE,
                                MEAN_ROLE, STD_ROLE, COUNT_ROLE};
    const pv_view shape = take_shape(in);
    const uint64_t reduced = take(in, 1);
    const uint64_t absent = (take(in, 1) << 1) ^ 2;
    for (int i = 0; i < PVT_COUNT(roles); i++) {
        pv_view *view = &call->view[roles[i]];
        if (absent >> i & 1) {
            continue;
        }
        *view = shape;
        view->dtype = take_type(in, 0);
        for (int axis = 0; i >= 2 && axis < shape.rank; axis++) {
            view->extent[axis] = reduced >> axis & 1 ? 1 : shape.extent[axis];
        }
        view->rank = i >= 2 && reduced == 255 ? 0 : shape.rank;
        take_view(in, view, roles[i]);
    }
    const uint64_t extras = take(in, 1);
    take_levels(in, call, extras);
    call->opt.threads = (int32_t)(take(in, 1) % 3);
    call->opt.flags = rarely(in) ? (uint32_t)take(in, 2) : extras & 1 ? PV_MISSING : 0;
    call->opt.missing = extras & 1 ? take_number(in, 252) : 0;
}

void take_call(reader *in, pvt_call *call) {
    call->op = (int)(take(in, 1) % PVT_OP_COUNT);
    call->method = (pv_method)take_number(in, PV_METHOD_RANGE + 1);
    const pv_view shape = take_shape(in);
    pv_view shapes[] = {shape, shape};
    if (call->op != PVT_OP_FILL) {
        take_placing(in, call, shapes);
    }
    const bool has_rows = pvt_has_format(call) && shape.rank > 0;
    if (has_rows) {
        const int side = pvt_packed_side(call);
        take_rows(in, call, &shapes[side]);
        shapes[PVT_DST + PVT_SRC - side].extent[shape.rank - 1] =
            shapes[side].extent[shape.rank - 1];
    }
    for (int role = PVT_DST; role <= PVT_SRC; role++) {
        if (has_rows && role == pvt_packed_side(call)) {
            continue;
        }
        call->view[role] = shapes[role];
        call->view[role].dtype = take_type(in, shape.dtype);
        take_view(in, &call->view[role], role);
    }
    call->target = call->view[PVT_DST].dtype;
    if (call->op == PVT_OP_FILL) {
        call->fill = take_real(in);
        call->view[PVT_SRC] = (pv_view){0};
        return;
    }
    if (call->op == PVT_OP_SCALES) {
        call->view[PVT_DST] = (pv_view){0};
    }
    take_options(in, call, shapes);
    take_meanings(in, call);
    if (!rarely(in)) {
        suit_options_to_op(call);
    }
}
