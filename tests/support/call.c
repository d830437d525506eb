#include "support/call.h"

#include "support/codes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *const pvt_op_names[PVT_OP_COUNT] = {
    "pv_convert",       "pv_unpack", "pv_pack",   "pv_promote", "pv_quantize",      "pv_copy",
    "pv_quantize_auto", "pv_decode", "pv_encode", "pv_fill",    "pv_compute_scales"};

const char *const pvt_role_names[PVT_ROLE_COUNT] = {
    "dst",          "src",       "low_bits",  "scale", "zero_point", "offset",
    "global_scale", "src_index", "dst_index", "table", "clipped"};

int pvt_packed_side(const pvt_call *call) {
    if (call->op == PV_OP_CONVERT) {
        return pv_dtype_bits(call->target) < pv_dtype_bits(call->view[PVT_SRC].dtype) ? PVT_DST
                                                                                      : PVT_SRC;
    }
    return call->op == PV_OP_UNPACK || call->op == PV_OP_PROMOTE || call->op == PV_OP_DECODE
               ? PVT_SRC
               : PVT_DST;
}

int pvt_param_side(const pvt_call *call) {
    const bool equally_wide =
        pv_dtype_bits(call->target) == pv_dtype_bits(call->view[PVT_SRC].dtype);
    return equally_wide && !pvt_has_format(call) ? PVT_SRC : pvt_packed_side(call);
}

int pvt_indexed_side(const pvt_call *call, int role) {
    const pv_view *view = &call->view[role];
    if (role <= PVT_LOW) {
        return role == PVT_LOW ? pvt_packed_side(call) : role;
    }
    const bool varies =
        role <= PVT_OFFSET && view->rank > 0 && view->extent[call->opt.index_axis] != 1;
    return varies ? pvt_param_side(call) : -1;
}

pv_view pvt_converted_shape(const pvt_call *call) {
    const bool has_dst_shape = call->op == PV_OP_DECODE || call->op == PVT_OP_FILL;
    pv_view shape = call->view[has_dst_shape ? PVT_DST : PVT_SRC];
    memset(shape.pitch, 0, sizeof shape.pitch);
    for (int role = PVT_SRC_INDEX; role <= PVT_DST_INDEX; role++) {
        if (pvt_has(call, role)) {
            shape.extent[call->opt.index_axis] = call->view[role].extent[0];
        }
    }
    /* Only a view with data is valid, and so can be counted. */
    shape.data = (void *)call;
    return shape;
}

bool pvt_is_written(const pvt_call *call, int role) {
    if (role == PVT_LOW) {
        return pvt_packed_side(call) == PVT_DST;
    }
    return role == PVT_DST || role == PVT_CLIPPED ||
           (role >= PVT_SCALE && role <= PVT_GLOBAL_SCALE && pvt_computes_scales(call));
}

pv_dtype pvt_whole_type(const pvt_call *call, int side) {
    const pv_dtype high =
        pv_dtype_component(side == PVT_DST ? call->target : call->view[PVT_SRC].dtype);
    if (!pvt_has(call, PVT_LOW) || side != pvt_packed_side(call)) {
        return high;
    }
    const int bits = pv_dtype_bits(high) + pvt_code_bits(call->view[PVT_LOW].dtype);
    return pv_dtype_kind(high) == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits);
}

static const pv_view *view_or_null(const pvt_call *call, int role) {
    return pvt_has(call, role) ? &call->view[role] : NULL;
}

pv_options pvt_call_options(const pvt_call *call) {
    pv_options opt = call->opt;
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        pvt_param(&opt, role)->view = view_or_null(call, role);
    }
    opt.low_bits = view_or_null(call, PVT_LOW);
    opt.clipped = view_or_null(call, PVT_CLIPPED);
    opt.src_index = view_or_null(call, PVT_SRC_INDEX);
    opt.dst_index = view_or_null(call, PVT_DST_INDEX);
    opt.table = view_or_null(call, PVT_TABLE);
    opt.levels = opt.level_count ? call->levels : NULL;
    return opt;
}

pv_job pvt_call_job(const pvt_call *call, pv_options *opt) {
    *opt = pvt_call_options(call);
    return (pv_job){.op = call->op,
                    .method = call->op == PV_OP_QUANTIZE_AUTO ? call->method : 0,
                    .dst = &call->view[PVT_DST],
                    .src = &call->view[PVT_SRC],
                    .opt = opt,
                    .format = pvt_has_format(call) ? call->format : NULL};
}

pv_bindings pvt_call_bindings(const pvt_call *call, unsigned roles) {
    void *data[PVT_ROLE_COUNT];
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        data[role] = pvt_has(call, role) && (roles >> role & 1) ? call->view[role].data : NULL;
    }
    /* The plan of a call that ignores its counter has none. */
    data[PVT_CLIPPED] = pvt_counts(call) ? data[PVT_CLIPPED] : NULL;
    return (pv_bindings){.dst = data[PVT_DST],
                         .src = data[PVT_SRC],
                         .low_bits = data[PVT_LOW],
                         .scale = data[PVT_SCALE],
                         .zero_point = data[PVT_ZERO_POINT],
                         .offset = data[PVT_OFFSET],
                         .global_scale = data[PVT_GLOBAL_SCALE],
                         .clipped = data[PVT_CLIPPED],
                         .src_index = data[PVT_SRC_INDEX],
                         .dst_index = data[PVT_DST_INDEX],
                         .table = data[PVT_TABLE]};
}

pv_status pvt_call_run(const pvt_call *call) {
    const pv_view *dst = &call->view[PVT_DST];
    const pv_view *src = &call->view[PVT_SRC];
    const pv_options opt = pvt_call_options(call);
    switch (call->op) {
    case PVT_OP_FILL:
        return pv_fill(dst, call->fill, NULL);
    case PVT_OP_SCALES:
        return pv_compute_scales(src, call->target, call->method, &opt, NULL);
    case PV_OP_QUANTIZE_AUTO:
        return pv_quantize_auto(dst, src, call->method, &opt, NULL);
    case PV_OP_DECODE:
        return pv_decode(dst, src, call->format, &opt, NULL);
    case PV_OP_ENCODE:
        return pv_encode(dst, src, call->format, &opt, NULL);
    default:
        return pv_run(call->op, dst, src, &opt, NULL);
    }
}

static void print_operand(const pvt_call *call, int role) {
    const bool is_param = role >= PVT_SCALE && role <= PVT_GLOBAL_SCALE;
    const pv_param *param = is_param ? pvt_param(&call->opt, role) : NULL;
    if (param && param->kind == PV_PARAM_VALUE) {
        (void)fprintf(stderr, "  %-12s %.17g\n", pvt_role_names[role], param->value);
    }
    if (!pvt_has(call, role)) {
        return;
    }
    const pv_view *view = &call->view[role];
    char text[PV_DESCRIPTION_SIZE];
    (void)fprintf(stderr, "  %-12s %s, at %p", pvt_role_names[role],
                  pv_view_describe(view, text, sizeof text), view->data);
    for (int axis = 0; param && axis < view->rank && axis < PV_MAX_RANK; axis++) {
        (void)fprintf(stderr, "%s %" PRId64, axis ? "" : ", blocks", param->block[axis]);
    }
    (void)fputc('\n', stderr);
}

void pvt_call_print(const pvt_call *call) {
    const pv_options *opt = &call->opt;
    char name[PV_DTYPE_NAME_SIZE];
    (void)fprintf(stderr, "  %s to %s: flags 0x%x, rounding %d, %d levels, %d threads",
                  pvt_op_names[call->op], pv_dtype_name(call->target, name), opt->flags,
                  opt->rounding, opt->level_count, opt->threads);
    if (call->op == PVT_OP_FILL) {
        (void)fprintf(stderr, ", value %.17g", call->fill);
    } else if (pvt_computes_scales(call)) {
        (void)fprintf(stderr, ", method %d", call->method);
    } else if (pvt_has_format(call)) {
        (void)fprintf(stderr, ", format %s", call->format);
    }
    if (opt->flags & PV_PAD) {
        (void)fprintf(stderr, ", padded with %.17g", opt->pad_value);
    }
    if (opt->flags & PV_MISSING) {
        (void)fprintf(stderr, ", missing %" PRId64, opt->missing);
    }
    if (pvt_has_index(call)) {
        (void)fprintf(stderr, ", indexed on axis %d", opt->index_axis);
    }
    (void)fputc('\n', stderr);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        print_operand(call, role);
    }
}
