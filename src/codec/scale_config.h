/* The scalar reference for finishing a reduction: pvi_output_code() turns the summary of a block
 * into its scale, zero point or offset, or into one of its statistics. A block is the elements that
 * share an entry of the outputs. */
#ifndef PVI_CODEC_SCALE_CONFIG_H
#define PVI_CODEC_SCALE_CONFIG_H

#include "codec/conversion.h"
#include "codec/summary.h"

#include <pitchview/scales.h>

enum {
    PVI_MAX_OUTPUTS = PVI_STATISTICS
};

/* The minimum and maximum of a block's finite values. A block with no finite value has {0, 0}. */
typedef struct pvi_range {
    double low;
    double high;
} pvi_range;

/* How a reduction computes its outputs. The outputs of computed scales are
 * numbered as parameters are. Those of statistics are the ones that the caller wants, in order. */
typedef struct pvi_scale_config {
    pvi_format format[PVI_MAX_OUTPUTS]; /* Its `bits` is 0 for an output that is not written. */

    /* The outputs are statistics, and what follows these three is not used. Otherwise Inf is left
     * out, as NaN and the conversion's missing value always are. */
    bool measures;
    bool is_whole;                      /* Every value is a whole number. */
    uint8_t statistic[PVI_MAX_OUTPUTS]; /* The pvi_statistic of each. */

    bool in_f64;
    uint8_t unused[4]; /* Padding would be part of a schedule's key. */
    pv_method method;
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

PVI_INLINE bool pvi_writes_output(const pvi_scale_config *config, int output) {
    return config->format[output].bits != 0;
}

/* Whether a method looks at both ends of a range, and not only at the largest magnitude. */
PVI_INLINE bool pvi_spans_range(pv_method method) {
    return method == PV_METHOD_MINMAX || method == PV_METHOD_RANGE;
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
    const bool is_minmax = pvi_spans_range(config->method);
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

PVI_INLINE uint64_t pvi_scale_code(const pvi_scale_config *config, pvi_range range,
                                   double global_scale) {
    double scale = pvi_ideal_scale(config, range);
    const double divisor = config->headroom * global_scale; /* One of the two is 1. */
    if (divisor != 1) {
        scale = pvi_round_scale_step(config, scale / divisor);
    }
    scale = scale > config->smallest ? scale : config->smallest;
    scale = scale < config->largest ? scale : config->largest;
    return pvi_encode_nearest(config->format[PVI_SCALE], scale);
}

/* Computes the code of a block's scale, zero point or offset. `global_scale` is 1 if there is none.
 */
PVI_INLINE uint64_t pvi_param_code(const pvi_scale_config *config, int param, pvi_range range,
                                   double global_scale) {
    if (param == PVI_ZERO_POINT && config->method != PV_METHOD_MINMAX) {
        return 0;
    }
    if (config->method != PV_METHOD_RANGE) {
        range.low = range.low < 0 ? range.low : 0;
        range.high = range.high > 0 ? range.high : 0;
    }
    const uint64_t code = pvi_scale_code(config, range, global_scale);
    if (param == PVI_SCALE) {
        return code;
    }
    const double scale = pvi_round_scale_step(
        config, pvi_decode(config->format[PVI_SCALE], code, config->in_f64) * global_scale);
    double value;
    if (param == PVI_OFFSET) {
        value = pvi_round_scale_step(
            config, range.low - pvi_round_scale_step(config, config->qmin * scale));
    } else {
        const double steps = pvi_round_scale_step(config, range.low / scale);
        value = rint(pvi_round_scale_step(config, config->qmin - steps));
        value = value > config->qmin ? value : config->qmin;
        value = value < config->qmax ? value : config->qmax;
    }
    /* Adding 0 turns -0 into 0. */
    return pvi_encode_nearest(config->format[param], value + 0.0);
}

/* Computes the code of one output, from the summary of a block of values of the format `from`. */
PVI_INLINE uint64_t pvi_output_code(const pvi_scale_config *config, int output, pvi_summary summary,
                                    pvi_format from, double global_scale) {
    if (config->measures) {
        return pvi_statistic_code(config->statistic[output], summary, from, config->is_whole,
                                  config->format[output]);
    }
    pvi_range range = {0, 0};
    if (summary.count != 0) {
        range.low = pvi_round_scale_step(config, pvi_value_of_key(summary.low));
        range.high = pvi_round_scale_step(config, pvi_value_of_key(summary.high));
    }
    return pvi_param_code(config, output, range, global_scale);
}

#endif
