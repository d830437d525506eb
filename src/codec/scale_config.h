/* The scalar reference for computed scales: pvi_scale_for() turns the minimum and maximum of a
 * block into its scale and zero point. A block is the elements that share a scale. */
#ifndef PVI_CODEC_SCALE_CONFIG_H
#define PVI_CODEC_SCALE_CONFIG_H

#include "codec/conversion.h"

#include <pitchview/scales.h>

/* The minimum and maximum of a block's finite values, widened to include 0. A block with no finite
 * value has {0, 0}. */
typedef struct pvi_range {
    double low;
    double high;
} pvi_range;

/* How a call computes its scales. */
typedef struct pvi_scale_config {
    pv_method method;
    pvi_format scale_format;
    pvi_format zero_format; /* Its `bits` is 0 if no zero point is written. */
    bool in_f64;
    /* The range that a block's values are mapped onto, rounded to the arithmetic type. */
    double qmin;
    double qmax;
    /* A divisor of the scale: the largest block scale if a global scale is being computed, and
     * otherwise 1. */
    double headroom;
    /* A scale is clamped to these limits before it is stored. */
    double smallest;
    double largest;
} pvi_scale_config;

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

/* Rounds a step's result to the arithmetic type, as pvi_round_step() does. */
PVI_INLINE double pvi_round_scale_step(const pvi_scale_config *config, double value) {
    return config->in_f64 ? value : pvi_nearest_f32(value);
}

/* The largest power of two that is not above a value, or 0 for 0. */
PVI_INLINE double pvi_floor_power(double value) {
    const uint64_t exponent_mask = (uint64_t)0x7ff << 52;
    const double prescale = pvi_exponent_of(value) < -1022 ? pvi_power_of_two(64) : 1;
    const double power = pvi_bits_f64(pvi_f64_bits(value * prescale) & exponent_mask);
    return prescale == 1 ? power : power * pvi_power_of_two(-64);
}

/* The scale that the method gives for a range, before it is clamped and encoded. */
PVI_INLINE double pvi_ideal_scale(const pvi_scale_config *config, pvi_range range) {
    const double amax = -range.low > range.high ? -range.low : range.high;
    if (config->method == PV_METHOD_MX) {
        return pvi_floor_power(amax) * pvi_power_of_two(-pvi_exponent_of(config->qmax));
    }
    const bool is_minmax = config->method == PV_METHOD_MINMAX;
    const double data_range =
        is_minmax ? pvi_round_scale_step(config, range.high - range.low) : amax;
    const double code_range =
        is_minmax ? pvi_round_scale_step(config, config->qmax - config->qmin) : config->qmax;
    const double scale = pvi_round_scale_step(config, data_range / code_range);
    if (config->method != PV_METHOD_POW2) {
        return scale;
    }
    const double power = pvi_floor_power(scale);
    return power < scale ? 2 * power : power;
}

/* Encodes a value in any format, rounding to nearest and saturating. */
PVI_INLINE uint64_t pvi_encode_nearest(pvi_format format, double value) {
    const pvi_rounder nearest = {PV_ROUND_EVEN, 0};
    return pvi_is_float(format) ? pvi_float_encode(format, value, nearest, true).code
                                : pvi_whole_encode(format, rint(value), false).code;
}

/* Computes the codes of a block's scale and zero point. `global_scale` is 1 if there is none. */
PVI_INLINE pvi_scale_codes pvi_scale_for(const pvi_scale_config *config, pvi_range range,
                                         double global_scale) {
    double scale = pvi_ideal_scale(config, range);
    const double divisor = config->headroom * global_scale; /* One of the two is 1. */
    if (divisor != 1) {
        scale = pvi_round_scale_step(config, scale / divisor);
    }
    scale = scale > config->smallest ? scale : config->smallest;
    scale = scale < config->largest ? scale : config->largest;
    pvi_scale_codes codes = {pvi_encode_nearest(config->scale_format, scale), 0};
    if (config->method == PV_METHOD_MINMAX && config->zero_format.bits != 0) {
        const double stored = pvi_decode(config->scale_format, codes.scale, config->in_f64);
        const double steps = pvi_round_scale_step(
            config, range.low / pvi_round_scale_step(config, stored * global_scale));
        double zero_point = rint(pvi_round_scale_step(config, config->qmin - steps));
        zero_point = zero_point > config->qmin ? zero_point : config->qmin;
        zero_point = zero_point < config->qmax ? zero_point : config->qmax;
        /* Adding 0 turns -0 into 0. */
        codes.zero_point = pvi_encode_nearest(config->zero_format, zero_point + 0.0);
    }
    return codes;
}

#endif
