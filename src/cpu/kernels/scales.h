/* The kernels that turn the minima and maxima of many blocks into scales, zero points and offsets.
 * They are pvi_param_code() in f32 vectors, short of its encoding. */
#ifndef PVI_CPU_KERNELS_SCALES_H
#define PVI_CPU_KERNELS_SCALES_H

/* Returns the largest power of two that is not above each value, as pvi_floor_power() does. */
static inline vf32 floor_power(vf32 value) {
    const vi32 subnormal = value < 0x1p-126F;
    const vf32 lifted =
        value * (vf32)select_i32(subnormal, (vi32)splat_f32(0x1p64F), (vi32)splat_f32(1));
    return (vf32)((vi32)lifted & 0x7f800000) *
           (vf32)select_i32(subnormal, (vi32)splat_f32(0x1p-64F), (vi32)splat_f32(1));
}

static void scales_for(float *out, pvi_minmax ranges, int64_t count, const pvi_scale_config *config,
                       float divisor) {
    const pv_method method = config->method;
    const float room =
        (float)(pvi_spans_range(method) ? config->qmax - config->qmin : config->qmax);
    const float top_inverse = (float)pvi_power_of_two(-pvi_exponent_of(config->qmax));
    const vf32 smallest = splat_f32((float)config->smallest);
    const vf32 largest = splat_f32((float)config->largest);
    for (int64_t i = 0; i < count; i += LANES) {
        vf32 scale = (vf32)load((const float *)ranges.max + i);
        if (pvi_spans_range(method)) {
            scale += (vf32)load((const float *)ranges.negated_min + i);
        }
        scale = method == PV_METHOD_MX ? floor_power(scale) * top_inverse : scale / room;
        if (method == PV_METHOD_POW2) {
            const vf32 power = floor_power(scale);
            scale = power + (vf32)((power < scale) & (vi32)power);
        }
        scale = divisor == 1 ? scale : scale / divisor;
        store(out + i, (vu8)min_f32(max_f32(scale, smallest), largest));
    }
}

static void shifts_for(float *out, const float *negated_min, const float *stored, int64_t count,
                       const pvi_scale_config *config, float global_scale) {
    const vf32 qmin = splat_f32((float)config->qmin);
    const vf32 qmax = splat_f32((float)config->qmax);
    const bool is_offset = config->method == PV_METHOD_RANGE;
    const pvi_format format = config->format[is_offset ? PVI_OFFSET : PVI_ZERO_POINT];
    /* The result saturates even in a float that would overflow to Inf. */
    const bool is_short_float = pvi_is_float(format) && format.bits <= 32;
    const vf32 limit = splat_f32(is_short_float ? (float)pvi_float_max(format) : INFINITY);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 below = (vf32)load(negated_min + i);
        const vf32 scale = (vf32)load(stored + i) * global_scale;
        const vf32 shift = is_offset ? -(vf32)((vi32)below & (below != -INFINITY)) - qmin * scale
                                     : min_f32(max_f32(rint_f32(qmin + below / scale), qmin), qmax);
        store(out + i, (vu8)(min_f32(limit, max_f32(-limit, shift)) + 0.0F));
    }
}

#endif
