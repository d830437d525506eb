/* The scalar function for computed scales: what the range of a block becomes. */
#ifndef PVI_CODEC_SCALE_RULE_H
#define PVI_CODEC_SCALE_RULE_H

#include "codec/rule.h"

#include <pitchview/scales.h>

/* The lowest and highest finite values of a block, and 0. An empty one is {0, 0}. */
typedef struct pvi_range {
    double low;
    double high;
} pvi_range;

typedef struct pvi_scale_rule {
    pv_method method;
    pvi_format scale_format;
    pvi_format zero_format; /* bits is 0 if no zero point is written */
    bool wide;
    double qmin; /* these three are rounded to the arithmetic type */
    double qmax;
    double headroom; /* divides the scale: for a global scale, the largest block scale; else 1 */
    double smallest; /* the limits of a stored scale */
    double largest;
} pvi_scale_rule;

typedef struct pvi_scale_codes {
    uint64_t scale;
    uint64_t zero_point;
} pvi_scale_codes;

PVI_INLINE pvi_range pvi_range_add(pvi_range range, double value) {
    if (isfinite(value)) {
        range.low = value < range.low ? value : range.low;
        range.high = value > range.high ? value : range.high;
    }
    return range;
}

PVI_INLINE pvi_range pvi_range_join(pvi_range a, pvi_range b) {
    return pvi_range_add(pvi_range_add(a, b.low), b.high);
}

PVI_INLINE double pvi_scale_step(const pvi_scale_rule *rule, double value) {
    return rule->wide ? value : pvi_nearest_f32(value);
}

/* The largest power of two that is not above a value, or 0 for 0. */
PVI_INLINE double pvi_floor_power(double value) {
    const uint64_t exponent_mask = (uint64_t)0x7ff << 52;
    const double lift = pvi_exponent_of(value) < -1022 ? pvi_power_of_two(64) : 1;
    const double power = pvi_bits_f64(pvi_f64_bits(value * lift) & exponent_mask);
    return lift == 1 ? power : power * pvi_power_of_two(-64);
}

PVI_INLINE double pvi_ideal_scale(const pvi_scale_rule *rule, pvi_range range) {
    const double amax = -range.low > range.high ? -range.low : range.high;
    if (rule->method == PV_METHOD_MX) {
        return pvi_floor_power(amax) * pvi_power_of_two(-pvi_exponent_of(rule->qmax));
    }
    const bool both_ends = rule->method == PV_METHOD_MINMAX;
    const double reach = both_ends ? pvi_scale_step(rule, range.high - range.low) : amax;
    const double room = both_ends ? pvi_scale_step(rule, rule->qmax - rule->qmin) : rule->qmax;
    const double scale = pvi_scale_step(rule, reach / room);
    if (rule->method != PV_METHOD_POW2) {
        return scale;
    }
    const double power = pvi_floor_power(scale);
    return power < scale ? 2 * power : power;
}

/* Rounds to nearest, saturating, into any format. */
PVI_INLINE uint64_t pvi_encode_nearest(pvi_format format, double value) {
    const pvi_rounder nearest = {PV_ROUND_EVEN, 0};
    return pvi_is_float(format) ? pvi_float_encode(format, value, nearest, true).code
                                : pvi_whole_encode(format, rint(value), false).code;
}

/* `global_scale` is 1 where there is none. */
PVI_INLINE pvi_scale_codes pvi_scale_for(const pvi_scale_rule *rule, pvi_range range,
                                         double global_scale) {
    double scale = pvi_ideal_scale(rule, range);
    const double divisor = rule->headroom * global_scale; /* one of the two is 1 */
    if (divisor != 1) {
        scale = pvi_scale_step(rule, scale / divisor);
    }
    scale = scale > rule->smallest ? scale : rule->smallest;
    scale = scale < rule->largest ? scale : rule->largest;
    pvi_scale_codes codes = {pvi_encode_nearest(rule->scale_format, scale), 0};
    if (rule->method == PV_METHOD_MINMAX && rule->zero_format.bits != 0) {
        const double stored = pvi_decode(rule->scale_format, codes.scale, rule->wide);
        const double steps =
            pvi_scale_step(rule, range.low / pvi_scale_step(rule, stored * global_scale));
        double zero_point = rint(pvi_scale_step(rule, rule->qmin - steps));
        zero_point = zero_point > rule->qmin ? zero_point : rule->qmin;
        zero_point = zero_point < rule->qmax ? zero_point : rule->qmax;
        /* Adding 0 turns -0 into 0. */
        codes.zero_point = pvi_encode_nearest(rule->zero_format, zero_point + 0.0);
    }
    return codes;
}

#endif
