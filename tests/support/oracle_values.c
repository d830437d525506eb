/* What the oracle makes of one component. */
#include "support/oracle.h"

bool pvt_is_wide(const pvt_call *call) {
    return pvt_code_bits(call->target) == 64 || pvt_code_bits(call->view[PVT_SRC].dtype) == 64 ||
           pvt_code_bits(call->view[PVT_TABLE].dtype) == 64 || (call->opt.flags & PV_MATH_F64);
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
    if (pvt_has(call, PVT_TABLE)) {
        conv.from = pvi_format_of(call->view[PVT_TABLE].dtype);
    }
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
static int sort_levels(pvi_levels *sorted, const float *levels, int count, int left_out) {
    for (int kept = 0;; kept++) {
        int best = -1;
        for (int code = 0; code < count; code++) {
            const bool is_new =
                code != left_out && (kept == 0 || levels[code] > sorted->value[kept - 1]);
            best = is_new && (best < 0 || levels[code] < levels[best]) ? code : best;
        }
        if (best < 0) {
            return kept;
        }
        sorted->value[kept] = levels[best];
        sorted->code[kept] = (uint8_t)best;
    }
}

bool pvt_holds_missing(pv_dtype dtype, int64_t missing) {
    if (!pv_dtype_is_integer(dtype) || pvt_is_sign(dtype)) {
        return false;
    }
    return pvt_code_bits(dtype) == 64 ||
           (missing >= pvt_lowest_integer(dtype) && missing <= pvt_highest_integer(dtype));
}

static bool is_whole_param(const pvt_call *call, int role) {
    const double number = pvt_param(&call->opt, role)->value;
    return pvt_has(call, role) ? pv_dtype_is_integer(call->view[role].dtype)
                               : isfinite(number) && number == floor(number);
}

bool pvt_adds_integers(const pvt_call *call) {
    const pv_options *opt = &call->opt;
    return (call->op == PV_OP_PROMOTE || call->op == PV_OP_QUANTIZE) &&
           pv_dtype_is_integer(call->view[PVT_SRC].dtype) && pv_dtype_is_integer(call->target) &&
           opt->scale.kind == PV_PARAM_ABSENT && opt->global_scale.kind == PV_PARAM_ABSENT &&
           opt->level_count == 0 && !pvt_has(call, PVT_TABLE) &&
           is_whole_param(call, PVT_ZERO_POINT) && is_whole_param(call, PVT_OFFSET);
}

void pvt_converter_for(pvt_converter *converter, const pvt_call *call) {
    const pv_options *opt = &call->opt;
    converter->conv = pvt_rule_of(call);
    converter->from = pvt_whole_type(call, PVT_SRC);
    converter->to = pvt_whole_type(call, PVT_DST);
    converter->adds_integers = pvt_adds_integers(call);
    converter->reads_missing =
        (opt->flags & PV_MISSING) && pvt_holds_missing(converter->from, opt->missing);
    converter->writes_missing = (opt->flags & PV_MISSING) && pv_dtype_is_integer(converter->to);
    memcpy(converter->levels.value, call->levels, sizeof call->levels);
    if (converter->conv.action == PVI_QUANTIZE) {
        const int left_out =
            converter->writes_missing ? (int)pvt_code_of_integer(converter->to, opt->missing) : -1;
        converter->conv.level_count =
            sort_levels(&converter->levels, call->levels, opt->level_count, left_out);
    }
}

/* ---- Exact integers ---- */

/* Far beyond any integer type, and far within pvt_wide. */
static const double huge = 0x1p100;

static pvt_wide whole_param(const pvt_call *call, int role, const pvt_cursor *at) {
    if (!pvt_has(call, role)) {
        return (pvt_wide)pvt_param(&call->opt, role)->value;
    }
    const pvt_cursor entry = pvt_entry_for(call, role, at);
    return pvt_integer_of(call->view[role].dtype, pvt_get(&call->view[role], &entry));
}

/* The offset less the zero point. Huge doubles differ either exactly or by a huge amount. */
static pvt_wide whole_shift(const pvt_call *call, const pvt_cursor *at) {
    const double offset = call->opt.offset.value;
    const double zero_point = call->opt.zero_point.value;
    if (fabs(offset) >= huge || fabs(zero_point) >= huge) {
        return (pvt_wide)fmax(fmin(offset - zero_point, huge), -huge);
    }
    return whole_param(call, PVT_OFFSET, at) - whole_param(call, PVT_ZERO_POINT, at);
}

static pvt_wide lowest_in_effect(const pvt_converter *converter) {
    const pvt_wide lowest = pvt_lowest_integer(converter->to);
    return lowest < -1 && converter->conv.symmetric ? lowest + 1 : lowest;
}

static pvi_coded add_integers(const pvt_converter *converter, const pvt_call *call,
                              const pvt_cursor *at, uint64_t code) {
    const int sign = converter->conv.conjugate && at->part ? -1 : 1;
    const pvt_wide x = pvt_integer_of(converter->from, code);
    const pvt_wide shift = whole_shift(call, at);
    const bool promotes = call->op == PV_OP_PROMOTE || call->op == PV_OP_DECODE;
    const pvt_wide sum = promotes ? sign * (x + shift) : sign * x - shift;
    const pvt_wide low = lowest_in_effect(converter);
    const pvt_wide high = pvt_highest_integer(converter->to);
    const pvt_wide kept = sum < low ? low : sum > high ? high : sum;
    return pvi_make_coded(pvt_code_of_integer(converter->to, kept),
                          kept != sum && !pvt_is_sign(converter->to));
}

/* ---- Missing values ---- */

/* Whether it is NaN that the conversion has to store. */
static bool gives_nan(pvi_conversion conv, const pvi_inputs *in, uint64_t code) {
    const bool quantizes = conv.action == PVI_QUANTIZE;
    /* The fraction of an infinite zero point is NaN. */
    if (quantizes && conv.level_count == 0 && isinf(in->param[PVI_ZERO_POINT])) {
        return true;
    }
    conv.to = pvi_format_of(PV_F64);
    conv.rounding = PV_ROUND_EVEN;
    conv.level_count = quantizes ? 0 : conv.level_count;
    return isnan(pvt_value_of(PV_F64, pvi_apply(&conv, in, code).code));
}

static pvi_coded converted_nan(const pvt_converter *converter) {
    const pvi_conversion conv = {.from = pvi_format_of(PV_F64),
                                 .to = converter->conv.to,
                                 .action = PVI_EXACT,
                                 .saturate = converter->conv.saturate};
    return pvi_apply(&conv, &(pvi_inputs){.ordinal = 0}, pvi_f64_bits(NAN));
}

static pvi_coded kept_off_the_ends(const pvt_converter *converter, pvi_coded coded) {
    const pvt_wide value = pvt_integer_of(converter->to, coded.code);
    const int inward = value == pvt_highest_integer(converter->to) ? -1
                       : value == lowest_in_effect(converter)      ? 1
                                                                   : 0;
    return pvi_make_coded(pvt_code_of_integer(converter->to, value + inward),
                          coded.clipped || inward != 0);
}

/* ---- Any component ---- */

pvi_coded pvt_convert_one(const pvt_converter *converter, const pvt_call *call,
                          const pvt_cursor *at, uint64_t code) {
    const pvi_conversion *conv = &converter->conv;
    const uint64_t no_data =
        converter->writes_missing ? pvt_code_of_integer(converter->to, call->opt.missing) : 0;
    if (converter->reads_missing &&
        code == pvt_code_of_integer(converter->from, call->opt.missing)) {
        return converter->writes_missing ? pvi_make_coded(no_data, true) : converted_nan(converter);
    }
    if (pvt_has(call, PVT_TABLE)) {
        code = pvt_get(&call->view[PVT_TABLE], &(pvt_cursor){.index = {(int64_t)code}});
    }
    pvi_inputs in = {.ordinal = (uint64_t)at->number,
                     .level_values = converter->levels.value,
                     .level_codes = converter->levels.code};
    for (int param = 0; param < PVI_PARAM_COUNT; param++) {
        if (conv->has[param]) {
            in.param[param] = pvt_param_value(call, PVT_SCALE + param, at, conv->in_f64);
        }
    }
    const pvi_coded coded = converter->adds_integers ? add_integers(converter, call, at, code)
                                                     : pvi_apply(conv, &in, code);
    if (!converter->writes_missing) {
        return coded;
    }
    if (!converter->adds_integers && gives_nan(*conv, &in, code)) {
        return pvi_make_coded(no_data, true);
    }
    return coded.code == no_data ? kept_off_the_ends(converter, coded) : coded;
}
