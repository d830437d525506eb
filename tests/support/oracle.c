#include "support/oracle.h"

#include <stdlib.h>

bool pvt_is_wide(const pvt_call *call) {
    return pvt_code_bits(call->target) == 64 || pvt_code_bits(call->view[PVT_SRC].dtype) == 64 ||
           (call->opt.flags & PV_MATH_F64);
}

pvt_cursor pvt_entry_for(const pvt_call *call, int role, const pvt_cursor *at) {
    const pv_view *view = &call->view[role];
    const int64_t *block = pvt_param(&call->opt, role)->block;
    pvt_cursor entry = {0};
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->extent[axis] > 1) {
            entry.index[axis] = block[axis] > 1 ? at->index[axis] / block[axis] : at->index[axis];
        }
        entry.number = entry.number * view->extent[axis] + entry.index[axis];
    }
    return entry;
}

double pvt_param_value(const pvt_call *call, int role, const pvt_cursor *at, bool in_f64) {
    if (!pvt_has(call, role)) {
        const double number = pvt_param(&call->opt, role)->value;
        return in_f64 ? number : pvi_nearest_f32(number);
    }
    const pvt_cursor entry = pvt_entry_for(call, role, at);
    return pvi_decode(pvi_format_of(call->view[role].dtype), pvt_get(&call->view[role], &entry),
                      in_f64);
}

static int msb_width(pvi_format format) {
    return format.family == PVI_SIGN ? 2 : format.bits;
}

pvi_conversion pvt_rule_of(const pvt_call *call) {
    const pv_options *opt = &call->opt;
    pvi_conversion conv = {.to = pvi_format_of(pvt_whole_type(call, PVT_DST)), .action = PVI_EXACT};
    conv.from = pvi_format_of(call->op == PVT_OP_FILL ? PV_F64 : pvt_whole_type(call, PVT_SRC));
    conv.in_f64 = pvt_is_wide(call);
    conv.gain = (opt->flags & PV_SCALE_IS_GAIN) != 0;
    conv.conjugate = (opt->flags & PV_CONJUGATE) && pv_dtype_is_complex(call->target);
    conv.saturate = conv.to.bits <= 8;
    conv.level_count = opt->level_count;
    if (opt->flags & PV_ALIGN_MSB) {
        conv.shift = (int8_t)(msb_width(conv.to) - msb_width(conv.from));
    }
    for (int param = 0; param < PVI_PARAM_COUNT; param++) {
        conv.has[param] = pvt_param(opt, PVT_SCALE + param)->kind != PV_PARAM_ABSENT;
        if (conv.has[param] || opt->level_count) {
            conv.action = call->op == PV_OP_PROMOTE ? PVI_PROMOTE : PVI_QUANTIZE;
        }
    }
    if (call->op == PV_OP_COPY) {
        conv.action = PVI_KEEP_BITS;
    } else if (call->op != PV_OP_PROMOTE) {
        const bool stochastic = opt->rounding == PV_ROUND_STOCHASTIC && conv.to.bits <= 16;
        conv.rounding = (uint8_t)(!pvi_is_float(conv.to) || stochastic ? opt->rounding : 0);
        conv.key = pvi_mix(opt->seed);
        conv.first_index = opt->first_index;
        conv.symmetric = (opt->flags & PV_SYMMETRIC) != 0;
        conv.saturate &= conv.to.bits < 8 || !(opt->flags & PV_NO_SATURATE);
    }
    return conv;
}

/* By selection: the lowest level above the last one taken, with its lowest code. */
static int sort_levels(pvi_levels *sorted, const float *levels, int count) {
    for (int kept = 0;; kept++) {
        int best = -1;
        for (int code = 0; code < count; code++) {
            const bool is_new = kept == 0 || levels[code] > sorted->value[kept - 1];
            best = is_new && (best < 0 || levels[code] < levels[best]) ? code : best;
        }
        if (best < 0) {
            return kept;
        }
        sorted->value[kept] = levels[best];
        sorted->code[kept] = (uint8_t)best;
    }
}

static int low_width(const pvt_call *call, int side) {
    const bool split = pvt_has(call, PVT_LOW) && pvt_packed_side(call) == side;
    return split ? pvt_code_bits(call->view[PVT_LOW].dtype) : 0;
}

static uint64_t source_code(const pvt_call *call, const pvt_cursor *at) {
    if (call->op == PVT_OP_FILL) {
        return pvi_f64_bits(at->part ? 0 : call->fill);
    }
    const int low_bits = low_width(call, PVT_SRC);
    const uint64_t high = pvt_get(&call->view[PVT_SRC], at);
    return low_bits ? high << low_bits | pvt_get(&call->view[PVT_LOW], at) : high;
}

void pvt_converter_for(pvt_converter *converter, const pvt_call *call) {
    converter->conv = pvt_rule_of(call);
    memcpy(converter->levels.value, call->levels, sizeof call->levels);
    if (converter->conv.action == PVI_QUANTIZE) {
        converter->conv.level_count =
            sort_levels(&converter->levels, call->levels, call->opt.level_count);
    }
}

pvi_coded pvt_convert_one(const pvt_converter *converter, const pvt_call *call,
                          const pvt_cursor *at, uint64_t code) {
    const pvi_conversion *conv = &converter->conv;
    pvi_inputs in = {.ordinal = (uint64_t)at->number,
                     .level_values = converter->levels.value,
                     .level_codes = converter->levels.code};
    for (int param = 0; param < PVI_PARAM_COUNT; param++) {
        if (conv->has[param]) {
            in.param[param] = pvt_param_value(call, PVT_SCALE + param, at, conv->in_f64);
        }
    }
    return pvi_apply(conv, &in, code);
}

/* Returns how many were clipped. */
static uint64_t compute_codes(const pvt_call *call, uint64_t *codes) {
    pvt_converter converter;
    pvt_converter_for(&converter, call);
    uint64_t clipped = 0;
    pvt_cursor at = {0};
    do {
        const pvi_coded coded = pvt_convert_one(&converter, call, &at, source_code(call, &at));
        codes[at.number] = coded.code;
        clipped += coded.clipped;
    } while (pvt_advance(&at, &call->view[PVT_DST]));
    return clipped;
}

static void store_codes(const pvt_call *call, const uint64_t *codes) {
    const int low_bits = low_width(call, PVT_DST);
    pvt_cursor at = {0};
    do {
        pvt_put(&call->view[PVT_DST], &at, codes[at.number] >> low_bits);
        if (low_bits) {
            pvt_put(&call->view[PVT_LOW], &at, codes[at.number]);
        }
    } while (pvt_advance(&at, &call->view[PVT_DST]));
}

void pvt_oracle_run(const pvt_call *call) {
    if (pvt_computes_scales(call)) {
        pvt_oracle_scales(call);
    }
    const int64_t count =
        call->op == PVT_OP_SCALES
            ? 0
            : pvt_component_count(&call->view[call->op == PV_OP_ENCODE ? PVT_SRC : PVT_DST]);
    if (count <= 0) {
        return;
    }
    /* Every input is read before any output is written, which is what overlap must look like. */
    uint64_t *codes = calloc((size_t)count, sizeof *codes);
    if (!codes) {
        abort();
    }
    const uint64_t clipped =
        (pvt_has_format(call) ? pvt_oracle_format : compute_codes)(call, codes);
    if (!pvt_has_format(call)) {
        store_codes(call, codes);
    }
    free(codes);
    if (pvt_counts(call)) {
        const pvt_cursor only = {0};
        const pv_view *counter = &call->view[PVT_CLIPPED];
        pvt_put(counter, &only, pvt_get(counter, &only) + clipped);
    }
}

void pvt_excuse_nans(const pvt_call *got, const pvt_call *wanted) {
    const pv_view *dst = &got->view[PVT_DST];
    if (!pvt_has(got, PVT_DST) || got->op == PV_OP_COPY || pv_dtype_is_integer(dst->dtype) ||
        pv_view_count(dst) == 0) {
        return;
    }
    pvt_cursor at = {0};
    do {
        const uint64_t code = pvt_get(dst, &at);
        const uint64_t right = pvt_get(&wanted->view[PVT_DST], &at);
        if (code != right && isnan(pvt_value_of(dst->dtype, code)) &&
            isnan(pvt_value_of(dst->dtype, right))) {
            pvt_put(dst, &at, right);
        }
    } while (pvt_advance(&at, dst));
}
