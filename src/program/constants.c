/* The constants of a program's steps that both back ends need. */
#include "program/program.h"

#include <float.h>

/* The largest float with `digits` binary digits that is not above a magnitude. */
static double keep_digits(uint64_t magnitude, int digits) {
    const int length = 64 - __builtin_clzll(magnitude | 1);
    return (double)(magnitude & ~pvi_mask((int)pvi_max(length - digits, 0)));
}

static double next_below(double value, bool in_f64) {
    return in_f64 ? pvi_bits_f64(pvi_f64_bits(value) - 1)
                  : pvi_bits_f32(pvi_f32_bits((float)value) - 1);
}

pvi_clip_bounds pvi_clip_bounds_of(pvi_format to, bool symmetric, bool in_f64) {
    if (!pvi_is_float(to)) {
        const int digits = in_f64 ? DBL_MANT_DIG : FLT_MANT_DIG;
        return (pvi_clip_bounds){0 - keep_digits(pvi_integer_min_magnitude(to, symmetric), digits),
                                 keep_digits(pvi_integer_max(to), digits)};
    }
    double high = in_f64 ? DBL_MAX : FLT_MAX;
    if (to.bits < (in_f64 ? 64 : 32)) {
        /* Half a unit above the largest value is a tie, which overflows if that value's code is
         * odd. */
        const double largest = pvi_float_max(to);
        const double tie =
            largest + pvi_power_of_two(pvi_exponent_of(largest) - to.mantissa_bits - 1);
        const bool tie_goes_up = to.family == PVI_FLOAT_POWER || pvi_float_max_code(to) % 2 == 1;
        high = tie_goes_up ? next_below(tie, in_f64) : tie;
    }
    return (pvi_clip_bounds){
        to.family == PVI_FLOAT_POWER ? 1.5 * pvi_power_of_two(-to.bias - 1) : -high, high};
}

pvi_clip_bounds pvi_result_bounds(const pvi_conversion *conv, bool in_f64) {
    pvi_clip_bounds bounds = pvi_clip_bounds_of(conv->to, conv->symmetric, in_f64);
    if (conv->missing_step != 0) {
        const int64_t end = conv->missing + conv->missing_step;
        const double kept =
            keep_digits((uint64_t)pvi_abs(end), in_f64 ? DBL_MANT_DIG : FLT_MANT_DIG);
        *(conv->missing_step > 0 ? &bounds.low : &bounds.high) = end < 0 ? -kept : kept;
    }
    return bounds;
}

bool pvi_integer_offset_of(pvi_integer_offset *offset, const pvi_conversion *conv) {
    const uint64_t top = pvi_mask(conv->from.bits);
    const uint64_t flip = pvi_integer_min_magnitude(conv->from, false);
    const pvi_wide add = pvi_wide_sum(conv->addend, pvi_wide_of((pvi_integer){flip, true}));
    const pvi_wide back = pvi_wide_negated_if(add, true);
    const uint64_t below = pvi_integer_min_magnitude(conv->to, conv->symmetric);
    const pvi_wide low = pvi_wide_sum(back, pvi_wide_of((pvi_integer){below, true}));
    const pvi_wide high =
        pvi_wide_sum(back, pvi_wide_of((pvi_integer){pvi_integer_max(conv->to), false}));
    *offset = (pvi_integer_offset){flip, pvi_wide_is_negative(low) ? 0 : low.low,
                                   high.high != 0 || high.low > top ? top : high.low, add.low};
    return !pvi_wide_is_negative(high) &&
           (pvi_wide_is_negative(low) || (low.high == 0 && low.low <= top));
}

double pvi_whole_zero_point_bound(const pvi_plan *plan) {
    const int role = PVI_FIRST_PARAM + PVI_ZERO_POINT;
    if (pvi_plan_has(plan, role)) {
        const pvi_format format = plan->operand[role].format;
        return pvi_is_float(format) ? INFINITY : (double)pvi_mask(format.bits);
    }
    const double value = plan->conv.number[PVI_ZERO_POINT];
    return value == floor(value) ? fabs(value) : INFINITY;
}
