/* The stages on float lanes of one type: arithmetic, rounding, and counting of clipped values.
 * floats.h includes this template for f32 and for f64, with FLOAT_BITS set. */

#define NAME(stem) JOIN(stem##_f, FLOAT_BITS)
#define FLOAT JOIN(any_f, FLOAT_BITS)
#define VECTOR JOIN(vf, FLOAT_BITS)
#define MASK JOIN(vi, FLOAT_BITS)
#define STEP (8 * BYTES / FLOAT_BITS)
#define SIGN_BIT ((MASK)NAME(splat)(-0.0F))

/* Loads the one value that a parameter has for the vector at lane i. Its shift is not 0. */
static inline VECTOR NAME(broadcast_at)(pvi_broadcast param, int64_t i) {
    return NAME(splat)(((const FLOAT *)param.values)[i >> param.shift]);
}

static inline VECTOR NAME(param_at)(pvi_broadcast param, int64_t i) {
    return param.shift == 0 ? (VECTOR)load((const FLOAT *)param.values + i)
                            : NAME(broadcast_at)(param, i);
}

/* Does the same for four vectors, where i is a multiple of their total length. Vectors within
 * PVI_MAX_F32_LANES lanes share one load. */
SPECIALIZED void NAME(broadcast_four)(VECTOR *values, pvi_broadcast param, int64_t i) {
    for (int64_t j = 0; j < 4; j++) {
        values[j] = NAME(broadcast_at)(param, i + (j * STEP & -PVI_MAX_F32_LANES));
    }
}

SPECIALIZED void NAME(param_four)(VECTOR *values, pvi_broadcast param, int64_t i) {
    if (param.shift != 0) {
        NAME(broadcast_four)(values, param, i);
        return;
    }
    for (int64_t j = 0; j < 4; j++) {
        values[j] = (VECTOR)load((const FLOAT *)param.values + i + j * STEP);
    }
}

/* Returns a mask of the first `count` lanes. */
static inline MASK NAME(first_lanes)(int64_t count) {
    MASK place = {0};
    for (int i = 0; i < STEP; i++) {
        place[i] = i;
    }
    return place < (int32_t)pvi_min(count, STEP);
}

static inline void NAME(add_clipped)(const pvi_stage *stage, MASK counts) {
    for (int i = 0; stage->clipped && i < STEP; i++) {
        *stage->clipped += (uint64_t)counts[i];
    }
}

static void NAME(arithmetic)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_broadcast subtract = stage->floats.subtract;
    const pvi_broadcast scale = stage->floats.scale;
    const pvi_broadcast add = stage->floats.add;
    const bool divide = stage->floats.divide;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += 4 * STEP) {
        VECTOR value[4];
        VECTOR param[4];
        vu8 result[4];
        prefetch_lines(&ahead, SEGMENTS);
        NAME(param_four)(param, subtract, i);
        for (int64_t j = 0; j < 4; j++) {
            value[j] = (VECTOR)load((const FLOAT *)in + i + j * STEP) - param[j];
        }
        NAME(param_four)(param, scale, i);
        for (int64_t j = 0; j < 4; j++) {
            value[j] = divide ? value[j] / param[j] : value[j] * param[j];
        }
        NAME(param_four)(param, add, i);
        for (int64_t j = 0; j < 4; j++) {
            result[j] = (vu8)(value[j] + param[j]);
        }
        store_results((uint8_t *)((FLOAT *)out + i), result, 4, streams);
    }
}

static void NAME(negate_odd)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    (void)stage;
    MASK signs = SIGN_BIT;
    for (int i = 0; i < STEP; i += 2) {
        signs[i] = 0;
    }
    for (int64_t i = 0; i < count; i += STEP) {
        store((FLOAT *)out + i, load((const FLOAT *)in + i) ^ (vu8)signs);
    }
}

/* Rounds as pvi_round() does. The vector starts at lane i, which selects its random numbers. */
SPECIALIZED VECTOR NAME(round_vector)(VECTOR value, int mode, const float *randoms, int64_t i) {
    if (mode == PV_ROUND_EVEN) {
        return NAME(rint)(value);
    }
    if (mode == PV_ROUND_DOWN || mode == PV_ROUND_UP) {
        return mode == PV_ROUND_DOWN ? NAME(floor)(value) : -NAME(floor)(-value);
    }
    const MASK sign = (MASK)value & SIGN_BIT;
    const VECTOR magnitude = (VECTOR)((MASK)value ^ sign);
    VECTOR whole = NAME(floor)(magnitude);
    if (mode != PV_ROUND_ZERO) {
        const VECTOR fraction = magnitude - whole;
        const MASK up = mode == PV_ROUND_AWAY
                            ? fraction >= 0.5F
                            : fraction * (1 << PVI_RANDOM_BITS) > NAME(load_randoms)(randoms + i);
        whole += (VECTOR)(up & (MASK)NAME(splat)(1));
    }
    return (VECTOR)((MASK)whole | sign);
}

/* Does the part of pvi_quantize_value() that follows the scaling: NaN to 0, rounding, and the zero
 * point. */
SPECIALIZED VECTOR NAME(round_with_zero_point)(VECTOR value, VECTOR zero_point, int mode,
                                               const float *randoms, int64_t i) {
    value = (VECTOR)((MASK)value & ~NAME(is_nan)(value));
    if (mode == PVI_NO_ROUNDING) {
        return value + zero_point;
    }
    const VECTOR whole = NAME(floor)(zero_point);
    return NAME(round_vector)(value + (zero_point - whole), mode, randoms, i) + whole;
}

SPECIALIZED void NAME(round_as)(FLOAT *out, const FLOAT *in, int64_t count, const pvi_stage *stage,
                                int mode, bool counts) {
    const pvi_broadcast zero_point = stage->floats.add;
    const float *randoms = mode == PV_ROUND_STOCHASTIC ? stage->floats.randoms : NULL;
    const VECTOR low = NAME(splat)((FLOAT)stage->floats.low);
    const VECTOR high = NAME(splat)((FLOAT)stage->floats.high);
    const MASK kept = stage->floats.keeps_nan ? ~(MASK){0} : (MASK){0};
    MASK clipped = {0};
    for (int64_t i = 0; i < count; i += STEP) {
        const MASK was_nan = NAME(is_nan)((VECTOR)load(in + i));
        const VECTOR value = NAME(round_with_zero_point)(
            (VECTOR)load(in + i), NAME(param_at)(zero_point, i), mode, randoms, i);
        store(out + i, (vu8)((MASK)value | (was_nan & kept)));
        if (counts) {
            clipped -=
                (was_nan | ~((value >= low) & (value <= high))) & NAME(first_lanes)(count - i);
        }
    }
    NAME(add_clipped)(stage, clipped);
}

static void NAME(round)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const int mode = stage->floats.rounding;
    if (stage->clipped && mode == PV_ROUND_EVEN) {
        NAME(round_as)(out, in, count, stage, PV_ROUND_EVEN, true);
    } else if (stage->clipped) {
        NAME(round_as)(out, in, count, stage, mode, true);
    } else if (mode == PV_ROUND_EVEN) {
        NAME(round_as)(out, in, count, stage, PV_ROUND_EVEN, false);
    } else if (mode == PV_ROUND_STOCHASTIC) {
        NAME(round_as)(out, in, count, stage, PV_ROUND_STOCHASTIC, false);
    } else {
        NAME(round_as)(out, in, count, stage, mode, false);
    }
}

static void NAME(check)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const VECTOR low = NAME(splat)((FLOAT)stage->floats.low);
    const VECTOR high = NAME(splat)((FLOAT)stage->floats.high);
    MASK clipped = {0};
    for (int64_t i = 0; i < count; i += STEP) {
        const VECTOR value = (VECTOR)load((const FLOAT *)in + i);
        store((FLOAT *)out + i, (vu8)value);
        clipped -= ~((value >= low) & (value <= high)) & NAME(first_lanes)(count - i);
    }
    NAME(add_clipped)(stage, clipped);
}

static void NAME(mark_missing)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const VECTOR missing = NAME(splat)((FLOAT)stage->floats.missing);
    for (int64_t i = 0; i < count; i += STEP) {
        const VECTOR value = (VECTOR)load((const FLOAT *)in + i);
        store((FLOAT *)out + i, (vu8)((MASK)value | ((value == missing) & (MASK)NAME(splat)(NAN))));
    }
}

static void NAME(place_missing)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const MASK missing = (MASK)NAME(splat)((FLOAT)stage->floats.missing);
    const VECTOR low = NAME(splat)((FLOAT)stage->floats.low);
    const VECTOR high = NAME(splat)((FLOAT)stage->floats.high);
    for (int64_t i = 0; i < count; i += STEP) {
        const VECTOR value = (VECTOR)load((const FLOAT *)in + i);
        const MASK clamped = (MASK)NAME(min)(NAME(max)(value, low), high);
        store((FLOAT *)out + i,
              (vu8)JOIN(select_i, FLOAT_BITS)(NAME(is_nan)(value), missing, clamped));
    }
}

/* Repeats whole vectors of entries, and returns how many values that gives. */
SPECIALIZED int64_t NAME(repeat_each)(FLOAT *out, const FLOAT *entries, int64_t run,
                                      int64_t count) {
    int64_t i = 0;
    for (; (i + STEP) * run <= count; i += STEP) {
        vu8 copies[4];
        for (int64_t j = 0; j < run; j++) {
            copies[j] = load(entries + i);
        }
        interleave(copies, run, FLOAT_BITS / 8);
        store_in_segment_order((uint8_t *)(out + i * run), copies, run, false);
    }
    return i * run;
}

static void NAME(repeat)(void *out, const void *entries, int64_t first_run, int64_t run,
                         int64_t count) {
    const FLOAT *entry = entries;
    int64_t start = 0;
    if (first_run == run && (run == 2 || run == 4)) {
        start = run == 2 ? NAME(repeat_each)(out, entry, 2, count)
                         : NAME(repeat_each)(out, entry, 4, count);
        entry += start / run;
    }
    for (int64_t length = first_run; start < count; start += length, length = run) {
        const vu8 value = (vu8)NAME(splat)(*entry++);
        length = pvi_min(length, count - start);
        store((FLOAT *)out + start, value);
        for (int64_t i = STEP; i < length; i += 2 * STEP) {
            store((FLOAT *)out + start + i, value);
            store((FLOAT *)out + start + i + STEP, value);
        }
    }
}

#undef SIGN_BIT
#undef STEP
#undef MASK
#undef VECTOR
#undef FLOAT
#undef NAME
#undef FLOAT_BITS
