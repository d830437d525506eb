/* The parts of a conversion that only integer types have: a missing value, and offsets that are
 * added exactly. */
#include "ops/call.h"

#include <inttypes.h>

/* ---- The missing value ---- */

static bool holds(pvi_format format, int64_t value) {
    if (format.family > PVI_SIGNED || format.bits == 64) {
        return format.family <= PVI_SIGNED;
    }
    return value >= -(int64_t)pvi_integer_min_magnitude(format, false) &&
           value <= (int64_t)pvi_integer_max(format);
}

static int8_t step_from_end(const pvi_conversion *conv) {
    const uint64_t code = pvi_missing_code(conv, conv->to);
    const uint64_t lowest = 0 - pvi_integer_min_magnitude(conv->to, conv->symmetric);
    return (int8_t)((code == (lowest & pvi_mask(conv->to.bits))) -
                    (code == pvi_integer_max(conv->to)));
}

pv_status pvi_call_set_missing(const pvi_call *call, pvi_conversion *conv) {
    conv->missing = call->opt->missing;
    conv->from_missing = holds(conv->from, conv->missing);
    conv->to_missing = !pvi_is_float(conv->to);
    if (conv->to_missing ? holds(conv->to, conv->missing) : conv->from_missing) {
        return PV_OK;
    }
    if (pvi_is_float(conv->from) && pvi_is_float(conv->to)) {
        return pvi_refuse_types(call,
                                "PV_MISSING needs an integer side; floats have NaN for no data");
    }
    const pvi_format side = conv->to_missing ? conv->to : conv->from;
    if (side.family == PVI_SIGN) {
        return pvi_refuse_types(call, "i1 has no code to spare for PV_MISSING");
    }
    return PVI_FAIL(PV_ERR_RANGE, "missing is %" PRId64 ", which the %s%d codes of %s cannot hold",
                    conv->missing, side.family == PVI_SIGNED ? "i" : "u", side.bits,
                    conv->to_missing ? "dst" : "src");
}

void pvi_set_missing_step(pvi_conversion *conv) {
    const bool to_levels = conv->action == PVI_QUANTIZE && conv->level_count != 0;
    conv->missing_step = (int8_t)(to_levels ? 0 : step_from_end(conv));
}

/* ---- Exact offsets ---- */

/* A sum of this magnitude saturates whatever else is added to it. */
#define HUGE_SUM 0x1p100

static double largest_magnitude(pvi_format format) {
    return (double)pvi_mask(format.bits);
}

/* The largest magnitude that a parameter can have, or NaN unless it is always a whole number. */
static double whole_bound(const pv_param *param) {
    if (param->kind == PV_PARAM_VIEW) {
        const pvi_format format = pvi_format_of(param->view->dtype);
        return pvi_is_float(format) ? NAN : largest_magnitude(format);
    }
    return isfinite(param->value) && param->value == floor(param->value) ? fabs(param->value) : NAN;
}

/* `whole` is a whole number, of a magnitude of at most HUGE_SUM. */
static pvi_wide wide_of_whole(double whole) {
    const double high = floor(fabs(whole) * 0x1p-64);
    const pvi_wide magnitude = {(uint64_t)(fabs(whole) - high * 0x1p64), (uint64_t)high};
    return pvi_wide_negated_if(magnitude, whole < 0);
}

/* The error of the rounded sum is recovered by Knuth's two-sum. */
static pvi_wide exact_sum(double a, double b) {
    const double sum = a + b;
    if (!(fabs(sum) < HUGE_SUM)) {
        return wide_of_whole(copysign(HUGE_SUM, sum));
    }
    const double b_part = sum - a;
    return pvi_wide_sum(wide_of_whole(sum), wide_of_whole((a - (sum - b_part)) + (b - b_part)));
}

void pvi_call_choose_exact_sums(const pvi_call *call, pvi_conversion *conv) {
    const pv_options *opt = call->opt;
    if (pvi_is_float(conv->from) || pvi_is_float(conv->to) || opt->levels || opt->table ||
        (call->given & (1U << PVI_SCALE | 1U << PVI_GLOBAL_SCALE))) {
        return;
    }
    /* Floats are exact while no sum outgrows their digits, or only one that saturates anyway. */
    const double bound = whole_bound(&opt->zero_point) + whole_bound(&opt->offset) +
                         fmin(largest_magnitude(conv->from), largest_magnitude(conv->to));
    if (!(bound >= (conv->in_f64 ? 0x1p53 : 0x1p24))) {
        return;
    }
    const bool is_one_addition = opt->zero_point.kind != PV_PARAM_VIEW &&
                                 opt->offset.kind != PV_PARAM_VIEW && !conv->conjugate &&
                                 !conv->to_missing && conv->from.family != PVI_SIGN &&
                                 conv->to.family != PVI_SIGN;
    conv->in_integers = is_one_addition || bound >= 0x1p53;
    conv->in_f64 |= !conv->in_integers;
    if (conv->in_integers) {
        const double sign = pvi_subtracts(conv, PVI_OFFSET) ? -1 : 1;
        conv->addend = exact_sum(sign * opt->offset.value, -sign * opt->zero_point.value);
    }
}
