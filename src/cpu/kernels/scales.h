/* For computed scales: the reach of short floats, and pvi_scale_for() in f32 for many blocks. */
#ifndef PVI_CPU_KERNELS_SCALES_H
#define PVI_CPU_KERNELS_SCALES_H

/* The sum makes Inf and NaN negative, and keeps the order of the rest. */
SPECIALIZED vf32 largest_keys(const uint8_t *in, int64_t run, uint16_t lift) {
    vi16 keys = (vi16)((vu16){0} + lift);
    for (int64_t i = 0; i < 2 * run; i += 2 * (int64_t)PVI_HALF_RUN) {
        for (int64_t j = 0; j < 2 * (int64_t)PVI_HALF_RUN; j += BYTES) {
            keys = max_i16(keys, (vi16)(((vu16)load(in + i + j) & 0x7fff) + lift));
        }
    }
    /* In the high halves, they order f32 as they do themselves. */
    return (vf32)((vu16)max_i16(keys, (vi16)((vu32)keys << 16)) - lift);
}

SPECIALIZED void reach_halves_by(uint8_t *out, const uint8_t *in, int64_t run, int64_t count,
                                 uint16_t lift) {
    const window high_halves = {2, 3, 6, 7, 10, 11, 14, 15};
    for (int64_t block = 0; block < count; block += 4) {
        vf32 keys[4];
#pragma GCC unroll 4
        for (int64_t j = 0; j < 4; j++) {
            keys[j] = largest_keys(in + 2 * run * pvi_min(block + j, count - 1), run, lift);
        }
        store_window(out + 2 * block, shuffle_window(largest_of_four(keys), high_halves));
    }
}

static void reach_halves(uint8_t *out, const uint8_t *in, int64_t run, int64_t count,
                         pvi_format format) {
    const uint16_t lift = (uint16_t)(0x7fff - pvi_float_max_code(format));
    if (run == PVI_HALF_RUN) {
        reach_halves_by(out, in, PVI_HALF_RUN, count, lift);
    } else {
        reach_halves_by(out, in, run, count, lift);
    }
}

static inline vf32 floor_power(vf32 value) {
    const vi32 subnormal = value < 0x1p-126F;
    const vf32 lifted =
        value * (vf32)select_i32(subnormal, (vi32)splat_f32(0x1p64F), (vi32)splat_f32(1));
    return (vf32)((vi32)lifted & 0x7f800000) *
           (vf32)select_i32(subnormal, (vi32)splat_f32(0x1p-64F), (vi32)splat_f32(1));
}

static void scales_for(float *out, pvi_reach reach, int64_t count, const pvi_scale_rule *rule,
                       float divisor) {
    const pv_method method = rule->method;
    const float room = (float)(method == PV_METHOD_MINMAX ? rule->qmax - rule->qmin : rule->qmax);
    const float top_inverse = (float)pvi_power_of_two(-pvi_exponent_of(rule->qmax));
    const vf32 smallest = splat_f32((float)rule->smallest);
    const vf32 largest = splat_f32((float)rule->largest);
    for (int64_t i = 0; i < count; i += LANES) {
        vf32 scale = (vf32)load((const float *)reach.above + i);
        if (method == PV_METHOD_MINMAX) {
            scale += (vf32)load((const float *)reach.below + i);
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

static void zero_points_for(float *out, const float *below, const float *stored, int64_t count,
                            const pvi_scale_rule *rule, float global_scale) {
    const vf32 qmin = splat_f32((float)rule->qmin);
    const vf32 qmax = splat_f32((float)rule->qmax);
    /* A zero point saturates even in a float that would overflow to Inf. */
    const bool is_short_float = pvi_is_float(rule->zero_format) && rule->zero_format.bits <= 16;
    const vf32 limit =
        splat_f32(is_short_float ? (float)pvi_float_max(rule->zero_format) : INFINITY);
    for (int64_t i = 0; i < count; i += LANES) {
        const vf32 steps = (vf32)load(below + i) / ((vf32)load(stored + i) * global_scale);
        const vf32 zero_point = min_f32(max_f32(rint_f32(qmin + steps), qmin), qmax);
        store(out + i, (vu8)(min_f32(max_f32(zero_point, -limit), limit) + 0.0F));
    }
}

#endif
