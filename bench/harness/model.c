/* The manual's formulas in plain arithmetic, which give the check its expected values. */
#include "harness/model.h"

#include "harness/numbers.h"

#include <math.h>

static pv_dtype with_low_bits(pv_dtype high, pv_dtype low) {
    const int bits = pv_dtype_bits(high) + pv_dtype_bits(low);
    if (!low) {
        return pv_dtype_component(high);
    }
    return pv_dtype_kind(high) == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits);
}

pv_dtype model_src_type(const job_spec *spec) {
    return with_low_bits(spec->src.dtype, spec_packs(spec) ? 0 : spec->low.dtype);
}

pv_dtype model_dst_type(const job_spec *spec) {
    return with_low_bits(spec->dst.dtype, spec_packs(spec) ? spec->low.dtype : 0);
}

static bool has(const job_spec *spec, int role) {
    return spec->param[role].dtype || spec->param[role].value != 0;
}

/* Rounds one step's result to the arithmetic type. For + - * / on floats, going by way of a double
 * changes nothing. */
static double step(const job_spec *spec, double value) {
    const bool wide = pv_dtype_bits(model_src_type(spec)) == 64 ||
                      pv_dtype_bits(model_dst_type(spec)) == 64 || (spec->flags & PV_MATH_F64);
    /* Through memory, because GCC 12 can drop a rounding that is widened again at once. */
    volatile float narrow = (float)value;
    return wide ? value : narrow;
}

static double apply_scale(const job_spec *spec, double x, const double *param) {
    if (!has(spec, SCALE)) {
        return x;
    }
    double scale = step(spec, param[SCALE]);
    if (has(spec, GLOBAL_SCALE)) {
        scale = step(spec, scale * step(spec, param[GLOBAL_SCALE]));
    }
    const bool divides = spec_packs(spec) != ((spec->flags & PV_SCALE_IS_GAIN) != 0);
    return step(spec, divides ? x / scale : x * scale);
}

static double add_param(const job_spec *spec, double x, int role, double value) {
    return has(spec, role) ? step(spec, x + step(spec, value)) : x;
}

static double nearest_level(const job_spec *spec, double value) {
    double best = spec->levels[0];
    for (int code = 1; code < 1 << pv_dtype_bits(spec->dst.dtype); code++) {
        const double level = spec->levels[code];
        const double gain = fabs(best - value) - fabs(level - value);
        best = gain > 0 || (gain == 0 && level < best) ? level : best;
    }
    return best;
}

static expectation to_whole(const job_spec *spec, double t, double zero_point) {
    const pv_dtype dtype = model_dst_type(spec);
    double high = highest_value(dtype);
    double low = fmax(lowest_value(dtype), spec->flags & PV_SYMMETRIC ? -high : -INFINITY);
    if (spec->flags & PV_MISSING) {
        const double missing = (double)spec->missing;
        if (isnan(t)) {
            return (expectation){missing, missing, true};
        }
        high -= high == missing;
        low += low == missing;
    }
    const bool either = spec->rounding == PV_ROUND_STOCHASTIC;
    const double whole = floor(zero_point);
    t = zero_point == whole ? t : step(spec, t + (zero_point - whole));
    const double below = round_whole(t, either ? PV_ROUND_DOWN : spec->rounding) + whole;
    const double above = either ? ceil(t) + whole : below;
    /* Adding 0 turns -0 into 0. */
    return (expectation){fmin(fmax(below, low), high) + 0.0, fmin(fmax(above, low), high) + 0.0,
                         below < low || below > high};
}

/* `zero_point` is 0 except when quantizing. */
static expectation store(const job_spec *spec, double t, double zero_point) {
    const pv_dtype dtype = model_dst_type(spec);
    const bool to_level = spec->levels && spec_packs(spec);
    const bool to_sign = (dtype & ~(pv_dtype)PV_BE) == PV_I1;
    if (pv_dtype_is_integer(dtype) && !to_level && !to_sign) {
        return to_whole(spec, t, zero_point);
    }
    t = spec_packs(spec) ? add_param(spec, t, ZERO_POINT, zero_point) : t;
    if (to_level || to_sign) {
        const double value = to_level ? nearest_level(spec, t) : t >= 0 ? 1 : -1;
        return (expectation){value, value, false};
    }
    const bool either = spec->rounding == PV_ROUND_STOCHASTIC;
    return (expectation){round_float(dtype, t, either ? PV_ROUND_DOWN : PV_ROUND_EVEN),
                         round_float(dtype, t, either ? PV_ROUND_UP : PV_ROUND_EVEN), false};
}

expectation model_element(const job_spec *spec, double x, int part, const double *param) {
    const double sign = part == 1 && (spec->flags & PV_CONJUGATE) ? -1 : 1;
    switch (spec->op) {
    case OP_FILL:
        return store(spec, part == 0 ? FILL_VALUE : 0, 0);
    case PV_OP_PROMOTE:
        x = apply_scale(spec, add_param(spec, step(spec, x), ZERO_POINT, -param[ZERO_POINT]),
                        param);
        return store(spec, sign * add_param(spec, x, OFFSET, param[OFFSET]), 0);
    case PV_OP_QUANTIZE:
    case PV_OP_QUANTIZE_AUTO:
        x = add_param(spec, step(spec, sign * x), OFFSET, -param[OFFSET]);
        return store(spec, apply_scale(spec, x, param), step(spec, param[ZERO_POINT]));
    default:
        if (spec->flags & PV_ALIGN_MSB) {
            x = floor(ldexp(x, pv_dtype_bits(model_dst_type(spec)) -
                                   pv_dtype_bits(model_src_type(spec))));
        }
        return store(spec, sign * x, 0);
    }
}

expectation model_padding(const job_spec *spec, int part) {
    return store(&(job_spec){.dst = spec->dst}, part == 0 ? spec->pad_value : 0, 0);
}

bool model_adds_integers(const job_spec *spec) {
    const param_spec *offset = &spec->param[OFFSET];
    return spec->op == PV_OP_PROMOTE && pv_dtype_is_integer(spec->src.dtype) &&
           pv_dtype_is_integer(spec->dst.dtype) && !has(spec, SCALE) && !has(spec, ZERO_POINT) &&
           !offset->dtype && offset->value != 0 && offset->value == floor(offset->value);
}

uint64_t model_sum(const job_spec *spec, uint64_t code) {
    __extension__ typedef __int128 wide;
    const int from_bits = pv_dtype_bits(spec->src.dtype);
    const wide codes = (wide)1 << pv_dtype_bits(spec->dst.dtype);
    const wide low = pv_dtype_kind(spec->dst.dtype) == PV_KIND_INT ? -codes / 2 : 0;
    const bool is_negative =
        pv_dtype_kind(spec->src.dtype) == PV_KIND_INT && code >> (from_bits - 1);
    const wide sum = code - ((wide)is_negative << from_bits) + (wide)spec->param[OFFSET].value;
    return (uint64_t)((sum < low ? low : sum >= low + codes ? low + codes - 1 : sum) & (codes - 1));
}

static double ideal_scale(const job_spec *spec, value_range range) {
    const pv_dtype target = model_dst_type(spec);
    const double amax = fmax(-range.low, range.high);
    double qmax = highest_value(target);
    if (spec->levels) {
        qmax = fmax(-nearest_level(spec, -1e6), nearest_level(spec, 1e6));
    }
    switch (spec->method) {
    case PV_METHOD_MINMAX:
        return step(spec, step(spec, range.high - range.low) / (qmax - lowest_value(target)));
    case PV_METHOD_MX:
        return exp2(floor(log2(amax)) - floor(log2(qmax)));
    case PV_METHOD_POW2:
        return exp2(ceil(log2(step(spec, amax / qmax))));
    default:
        return step(spec, amax / qmax);
    }
}

double model_param(const job_spec *spec, int role, value_range range, const double *stored) {
    if (role == ZERO_POINT) {
        const double qmin = lowest_value(model_dst_type(spec));
        return to_whole(spec, step(spec, qmin - step(spec, range.low / stored[SCALE])), 0).below;
    }
    double scale = ideal_scale(spec, range);
    if (role == GLOBAL_SCALE) {
        scale = step(spec, scale / highest_value(spec->param[SCALE].dtype));
    } else if (has(spec, GLOBAL_SCALE)) {
        scale = step(spec, scale / stored[GLOBAL_SCALE]);
    }
    return round_float(spec->param[role].dtype, scale, PV_ROUND_EVEN);
}
