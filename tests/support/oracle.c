/* The oracle's walk over a call's arrays, and its padding. */
#include "support/oracle.h"

#include <stdlib.h>

static int low_width(const pvt_call *call, int side) {
    const bool split = pvt_has(call, PVT_LOW) && pvt_packed_side(call) == side;
    return split ? pvt_code_bits(call->view[PVT_LOW].dtype) : 0;
}

uint64_t pvt_get_whole(const pvt_call *call, int side, const pvt_cursor *at) {
    const int low_bits = low_width(call, side);
    const uint64_t high = pvt_get(&call->view[side], at);
    return low_bits ? high << low_bits | pvt_get(&call->view[PVT_LOW], at) : high;
}

void pvt_put_whole(const pvt_call *call, int side, const pvt_cursor *at, uint64_t code) {
    const int low_bits = low_width(call, side);
    pvt_put(&call->view[side], at, code >> low_bits);
    if (low_bits) {
        pvt_put(&call->view[PVT_LOW], at, code);
    }
}

static uint64_t source_code(const pvt_call *call, const pvt_cursor *at) {
    return call->op == PVT_OP_FILL ? pvi_f64_bits(at->part ? 0 : call->fill)
                                   : pvt_get_whole(call, PVT_SRC, at);
}

static void convert_codes(const pvt_call *call, const pv_view *shape, uint64_t *codes,
                          bool *clipped) {
    pvt_converter converter;
    pvt_converter_for(&converter, call);
    pvt_cursor at = {0};
    do {
        const pvi_coded coded = pvt_convert_one(&converter, call, &at, source_code(call, &at));
        codes[at.number] = coded.code;
        clipped[at.number] = coded.clipped;
    } while (pvt_advance(&at, shape));
    at = (pvt_cursor){0};
    do {
        pvt_put_whole(call, PVT_DST, &at, codes[at.number]);
    } while (pvt_advance(&at, shape));
}

void pvt_oracle_convert(const pvt_call *call, bool *clipped) {
    const pv_view shape = pvt_converted_shape(call);
    const int64_t count = pvt_component_count(&shape);
    if (count <= 0) {
        return;
    }
    /* Every input is read before any output is written, which is what overlap must look like. */
    uint64_t *codes = pvt_new_zeros(count, sizeof *codes);
    if (pvt_has_format(call)) {
        pvt_oracle_format(call, codes, clipped);
    } else {
        convert_codes(call, &shape, codes, clipped);
    }
    free(codes);
}

void pvt_oracle_scales_of_data(const pvt_call *call, const bool *skipped) {
    const pv_view *src = &call->view[PVT_SRC];
    const pv_options *opt = &call->opt;
    if (!(opt->flags & PV_MISSING) && !skipped) {
        pvt_oracle_scales(call);
        return;
    }
    pvt_call data = *call;
    if ((opt->flags & PV_MISSING) && opt->level_count) {
        /* The missing code's level is not in the target's range, so it repeats another's. */
        const uint64_t code = pvt_code_of_integer(pvt_whole_type(call, PVT_DST), opt->missing);
        data.levels[code] = data.levels[code ^ 1];
    }
    /* No scale counts a NaN, so one stands in for each value that is left out. */
    const bool reads_missing =
        (opt->flags & PV_MISSING) && pvt_holds_missing(src->dtype, opt->missing);
    const bool is_wide = pvt_is_wide(call);
    pv_view *values = &data.view[PVT_SRC];
    *values = pvt_new_array(src, (is_wide ? PV_F64 : PV_F32) | (src->dtype & PV_COMPLEX));
    const pvi_format format = pvi_format_of(src->dtype);
    pvt_cursor at = {0};
    for (bool more = pv_view_count(src) > 0; more; more = pvt_advance(&at, src)) {
        const uint64_t code = pvt_get(src, &at);
        const bool is_left_out =
            (skipped && skipped[at.index[opt->index_axis]]) ||
            (reads_missing && code == pvt_code_of_integer(src->dtype, opt->missing));
        const double value = is_left_out ? NAN : pvi_decode(format, code, is_wide);
        pvt_put(values, &at, is_wide ? pvi_f64_bits(value) : pvi_f32_bits((float)value));
    }
    pvt_oracle_scales(&data);
    free(values->data);
}

static uint64_t pad_code(const pvt_call *call, int part) {
    const pv_dtype type = pvt_whole_type(call, PVT_DST);
    const double value = part ? 0 : call->opt.pad_value;
    if (isnan(value) && (call->opt.flags & PV_MISSING) && pv_dtype_is_integer(type)) {
        return pvt_code_of_integer(type, call->opt.missing);
    }
    const pvi_conversion fill = pvt_rule_of(&(pvt_call){.op = PVT_OP_FILL, .target = type});
    return pvi_apply(&fill, &(pvi_inputs){.ordinal = 0}, pvi_f64_bits(value)).code;
}

static void pad(const pvt_call *call) {
    const pv_view *dst = &call->view[PVT_DST];
    const uint64_t codes[] = {pad_code(call, 0), pad_code(call, 1)};
    pvt_cursor at = {0};
    for (bool more = pv_view_count(dst) > 0; more; more = pvt_advance(&at, dst)) {
        bool is_beyond = false;
        for (int axis = 0; axis < dst->rank; axis++) {
            is_beyond |= at.index[axis] >= call->view[PVT_SRC].extent[axis];
        }
        if (is_beyond) {
            pvt_put_whole(call, PVT_DST, &at, codes[at.part]);
        }
    }
}

static pvt_clips run_without_indices(const pvt_call *call) {
    pvt_clips clips = {0, 0};
    if (pvt_computes_scales(call)) {
        pvt_oracle_scales_of_data(call, NULL);
    }
    if (call->op == PVT_OP_SCALES) {
        return clips;
    }
    const pv_view shape = pvt_converted_shape(call);
    const int64_t count = pvt_component_count(&shape);
    bool *clipped = pvt_new_zeros(count, sizeof *clipped);
    pvt_oracle_convert(call, clipped);
    for (int64_t i = 0; i < count && pvt_counts_values(call); i++) {
        clips.most += clipped[i];
    }
    free(clipped);
    if (call->opt.flags & PV_PAD) {
        pad(call);
    }
    return clips;
}

uint64_t pvt_oracle_run(const pvt_call *call) {
    const pvt_clips clips = (pvt_has_index(call) ? pvt_oracle_steps : run_without_indices)(call);
    if (!pvt_counts(call)) {
        return 0;
    }
    const pvt_cursor only = {0};
    const pv_view *counter = &call->view[PVT_CLIPPED];
    pvt_put(counter, &only, pvt_get(counter, &only) + clips.most);
    return clips.doubtful;
}

bool pvt_same_result(const pvt_call *call, uint64_t a, uint64_t b) {
    return a == b || (call->op != PV_OP_COPY && isnan(pvt_value_of(call->target, a)) &&
                      isnan(pvt_value_of(call->target, b)));
}

static void excuse_nans(const pv_view *got, const pv_view *wanted, pv_dtype dtype) {
    if (pv_dtype_is_integer(got->dtype) || pv_view_count(got) == 0) {
        return;
    }
    pvt_cursor at = {0};
    do {
        const uint64_t right = pvt_get(wanted, &at);
        if (isnan(pvt_value_of(dtype, right)) && isnan(pvt_value_of(dtype, pvt_get(got, &at)))) {
            pvt_put(got, &at, right);
        }
    } while (pvt_advance(&at, got));
}

/* A computed offset is NaN where the scale in effect has overflowed. */
void pvt_excuse_nans(const pvt_call *got, const pvt_call *wanted) {
    if (pvt_has(got, PVT_DST) && got->op != PV_OP_COPY) {
        excuse_nans(&got->view[PVT_DST], &wanted->view[PVT_DST], got->target);
    }
    if (pvt_computes_scales(got) && pvt_has(got, PVT_OFFSET)) {
        const pv_view *offset = &got->view[PVT_OFFSET];
        excuse_nans(offset, &wanted->view[PVT_OFFSET], offset->dtype);
    }
}
