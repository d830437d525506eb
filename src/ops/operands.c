/* Checks that a call's views fit each other. */
#include "ops/call.h"

#include <inttypes.h>

pv_status pvi_check_same_shape(const pv_view *a, const char *a_name, const pv_view *b,
                               const char *b_name, int free_axis) {
    bool same = a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++) {
        same = a->extent[axis] == b->extent[axis] || axis == free_axis;
    }
    if (!same) {
        char a_shape[PVI_SHAPE_TEXT_BYTES];
        char b_shape[PVI_SHAPE_TEXT_BYTES];
        return PVI_FAIL(PV_ERR_SHAPE, "%s has extents %s and %s has %s; they must be equal%s",
                        a_name, pvi_shape_text(a, a_shape), b_name, pvi_shape_text(b, b_shape),
                        free_axis == PVI_NO_AXIS ? "" : ", but on index_axis");
    }
    return PV_OK;
}

static pv_status check_both_complex(pv_dtype a, const char *a_name, pv_dtype b,
                                    const char *b_name) {
    if (pv_dtype_is_complex(a) != pv_dtype_is_complex(b)) {
        char a_type[PV_DTYPE_NAME_SIZE];
        char b_type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE,
                        "%s is %s and %s is %s; both must be complex or neither (see "
                        "pv_view_as_real)",
                        a_name, pv_dtype_name(a, a_type), b_name, pv_dtype_name(b, b_type));
    }
    return PV_OK;
}

/* It is not inlined, since most small calls skip it. */
__attribute__((noinline)) static pv_status check_indexed_sides(pvi_call *call) {
    const pv_view *dst = call->dst;
    if (dst && dst->rank != call->src->rank) {
        return pvi_check_same_shape(dst, "dst", call->src, "src", PVI_NO_AXIS);
    }
    PVI_TRY(pvi_call_check_indices(call, dst, call->src));
    PVI_TRY(dst ? pvi_check_same_shape(dst, "dst", call->src, "src", call->opt->index_axis)
                : PV_OK);
    return pvi_call_place_params(call);
}

pv_status pvi_call_check_arrays(pvi_call *call, bool has_dst, bool has_src) {
    if (has_dst) {
        PVI_TRY(pvi_view_measure_output(call->dst, "dst", &call->measure[PVI_DST]));
        call->target = call->dst->dtype;
        call->count = call->measure[PVI_DST].count;
    }
    if (!has_src) {
        return PV_OK;
    }
    PVI_TRY(pvi_view_measure(call->src, "src", &call->measure[PVI_SRC]));
    call->count = call->measure[PVI_SRC].count;
    if (pvi_has_index(call->opt)) {
        PVI_TRY(check_indexed_sides(call));
    } else if (has_dst) {
        PVI_TRY(pvi_check_same_shape(call->dst, "dst", call->src, "src", PVI_NO_AXIS));
    }
    return check_both_complex(call->target, has_dst ? "dst" : "target", call->src->dtype, "src");
}

static pv_status find_packed_side(pvi_call *call) {
    if (call->op == PV_OP_CONVERT &&
        pv_dtype_bits(call->target) == pv_dtype_bits(call->src->dtype)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "low_bits belongs to the narrower side, but dst and src are equally wide; "
                        "use pv_unpack or pv_pack");
    }
    call->low_is_dst = pvi_packs(call->op, call->target, call->src->dtype);
    return PV_OK;
}

/* Without its high piece, only the type of a low piece matters. Padding and indices then leave its
 * shape open. */
static pv_status check_low_shape(const pvi_call *call) {
    const pv_view *low = call->opt->low_bits;
    if (call->low_is_dst && call->dst && pvi_has_index(call->opt)) {
        return pvi_check_same_shape(low, "low_bits", call->dst, "dst", PVI_NO_AXIS);
    }
    const bool is_open = !call->dst && ((call->opt->flags & PV_PAD) || pvi_has_index(call->opt));
    return is_open ? PV_OK : pvi_check_same_shape(low, "low_bits", call->src, "src", PVI_NO_AXIS);
}

static pv_status check_low_bits(pvi_call *call) {
    const pv_view *low = call->opt->low_bits;
    pvi_measure *measure = &call->measure[PVI_LOW];
    PVI_TRY(find_packed_side(call));
    PVI_TRY(call->low_is_dst && call->dst ? pvi_view_measure_output(low, "low_bits", measure)
                                          : pvi_view_measure(low, "low_bits", measure));
    PVI_TRY(check_low_shape(call));
    PVI_TRY(check_both_complex(low->dtype, "low_bits", call->src->dtype, "src"));
    const pv_dtype high = call->low_is_dst ? call->target : call->src->dtype;
    if (pv_dtype_kind(low->dtype) != PV_KIND_UINT || !pv_dtype_is_integer(high) ||
        pvi_format_of(high).bits + pvi_format_of(low->dtype).bits > 32) {
        char high_type[PV_DTYPE_NAME_SIZE];
        char low_type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE,
                        "low_bits is %s under %s; it must be unsigned, under an integer, with at "
                        "most 32 bits in the two",
                        pv_dtype_name(low->dtype, low_type), pv_dtype_name(high, high_type));
    }
    const pv_view *side = call->low_is_dst ? call->dst : call->src;
    if (side &&
        (low->space != side->space || (low->space >= PV_DEVICE && low->device != side->device))) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "low_bits is in %s memory and its high bits in %s memory; the two must be "
                        "in one space, on one device",
                        pvi_space_name(low->space), pvi_space_name(side->space));
    }
    return PV_OK;
}

static pv_status check_param_axis(const pv_param *param, const char *name, const pvi_call *call,
                                  int axis) {
    const int64_t block = param->block[axis];
    const bool has_axis = axis < param->view->rank;
    if (block < 0 || (block > 1 && !has_axis)) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "%s has block size %" PRId64 " on axis %d; it must be positive, and on one "
                        "of the %d axes of its view",
                        name, block, axis, param->view->rank);
    }
    if (!has_axis) {
        return PV_OK;
    }
    const int64_t entries = param->view->extent[axis];
    const bool has_steps = pvi_has_index(call->opt) && axis == call->opt->index_axis;
    const int64_t extent = has_steps ? call->positions[call->param_side] : call->src->extent[axis];
    const int64_t needed = pvi_ceil_div(extent, pvi_max(block, 1));
    if (has_steps && block > 1) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "%s has block size %" PRId64 " on index_axis %d; steps that are placed one "
                        "by one cannot share a block",
                        name, block, axis);
    }
    if (entries != 1 && entries != needed) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "%s has %" PRId64 " entries on axis %d; for extent %" PRId64
                        " and block size %" PRId64 " it must have 1 or %" PRId64,
                        name, entries, axis, extent, pvi_max(block, 1), needed);
    }
    return PV_OK;
}

static pv_status check_param_view(pvi_call *call, int which) {
    const pv_param *param = pvi_call_param(call, which);
    const pv_view *view = param->view;
    const char *name = pvi_param_name(which);
    pvi_measure *measure = &call->measure[PVI_FIRST_PARAM + which];
    PVI_TRY(call->written >> which & 1 ? pvi_view_measure_output(view, name, measure)
                                       : pvi_view_measure(view, name, measure));
    if (pv_dtype_is_complex(view->dtype)) {
        char type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE, "%s is %s; it must be real", name,
                        pv_dtype_name(view->dtype, type));
    }
    if (which == PVI_GLOBAL_SCALE && view->rank != 0) {
        return PVI_FAIL(PV_ERR_SHAPE, "global_scale has rank %d; it must have rank 0", view->rank);
    }
    if (view->rank != 0 && view->rank != call->src->rank) {
        return PVI_FAIL(PV_ERR_SHAPE,
                        "%s has rank %d; it must have rank 0 or src's rank %d, with extent 1 on "
                        "the axes that it repeats along",
                        name, view->rank, call->src->rank);
    }
    for (int axis = 0; axis < PV_MAX_RANK; axis++) {
        PVI_TRY(check_param_axis(param, name, call, axis));
    }
    return PV_OK;
}

static pv_status check_clipped(const pv_view *clipped) {
    pvi_measure measure;
    PVI_TRY(pvi_view_measure_output(clipped, "clipped", &measure));
    if (clipped->dtype != PV_U64 || clipped->rank != 0 || clipped->bit_offset != 0 ||
        (uintptr_t)clipped->data % sizeof(uint64_t) != 0) {
        char text[PV_DESCRIPTION_SIZE];
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "clipped is %s at %p; it must be a u64 of rank 0, aligned to 8 bytes",
                        pv_view_describe(clipped, text, sizeof text), clipped->data);
    }
    return PV_OK;
}

pv_status pvi_call_check_operands(pvi_call *call) {
    if (call->opt->low_bits) {
        PVI_TRY(check_low_bits(call));
    }
    for (int param = 0; call->given >> param != 0; param++) {
        if (pvi_call_param(call, param)->kind == PV_PARAM_VIEW) {
            PVI_TRY(check_param_view(call, param));
        }
    }
    PVI_TRY(call->opt->table ? pvi_call_check_table(call) : PV_OK);
    return pvi_call_counts(call) ? check_clipped(call->opt->clipped) : PV_OK;
}
