/* The stages for one arithmetic type. reals.h includes this once for each, with REAL_BITS set. */

#define NAME(stem) JOIN(stem##_f, REAL_BITS)
#define REAL JOIN(any_f, REAL_BITS)
#define VECTOR JOIN(vf, REAL_BITS)
#define MASK JOIN(vi, REAL_BITS)
#define STEP (8 * BYTES / REAL_BITS)
#define SIGN_BIT ((MASK)NAME(splat)(-0.0F))

/* For a spread with a shift. */
static inline VECTOR NAME(shared_at)(pvi_spread spread, int64_t i) {
    return NAME(splat)(((const REAL *)spread.values)[i >> spread.shift]);
}

static inline VECTOR NAME(spread_at)(pvi_spread spread, int64_t i) {
    return spread.shift == 0 ? (VECTOR)load((const REAL *)spread.values + i)
                             : NAME(shared_at)(spread, i);
}

/* For four vectors, from a multiple of their length. Those of a granule share a load. */
SPECIALIZED void NAME(shared_four)(VECTOR *values, pvi_spread spread, int64_t i) {
    for (int64_t j = 0; j < 4; j++) {
        values[j] = NAME(shared_at)(spread, i + (j * STEP & -PVI_GRANULE));
    }
}

SPECIALIZED void NAME(spread_four)(VECTOR *values, pvi_spread spread, int64_t i) {
    if (spread.shift != 0) {
        NAME(shared_four)(values, spread, i);
        return;
    }
    for (int64_t j = 0; j < 4; j++) {
        values[j] = (VECTOR)load((const REAL *)spread.values + i + j * STEP);
    }
}

/* All ones in the lanes before `count`. */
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
    const pvi_spread subtract = *stage->real.subtract;
    const pvi_spread scale = *stage->real.scale;
    const pvi_spread add = *stage->real.add;
    const bool divide = stage->real.divide;
    const bool streams = stage->streams;
    pvi_ahead ahead = stage->ahead;
    for (int64_t i = 0; i < count; i += 4 * STEP) {
        VECTOR value[4];
        VECTOR param[4];
        vu8 result[4];
        prefetch_lines(&ahead, WINDOWS);
        NAME(spread_four)(param, subtract, i);
        for (int64_t j = 0; j < 4; j++) {
            value[j] = (VECTOR)load((const REAL *)in + i + j * STEP) - param[j];
        }
        NAME(spread_four)(param, scale, i);
        for (int64_t j = 0; j < 4; j++) {
            value[j] = divide ? value[j] / param[j] : value[j] * param[j];
        }
        NAME(spread_four)(param, add, i);
        for (int64_t j = 0; j < 4; j++) {
            result[j] = (vu8)(value[j] + param[j]);
        }
        put_vectors((uint8_t *)((REAL *)out + i), result, 4, streams);
    }
}

static void NAME(negate_odd)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    (void)stage;
    MASK signs = SIGN_BIT;
    for (int i = 0; i < STEP; i += 2) {
        signs[i] = 0;
    }
    for (int64_t i = 0; i < count; i += STEP) {
        store((REAL *)out + i, load((const REAL *)in + i) ^ (vu8)signs);
    }
}

/* pvi_round() for lanes i and up. */
SPECIALIZED VECTOR NAME(round_vector)(VECTOR value, int mode, const float *draws, int64_t i) {
    if (mode == PV_ROUND_EVEN) {
        return NAME(rint)(value);
    }
    if (mode == PV_ROUND_DOWN || mode == PV_ROUND_UP) {
        return mode == PV_ROUND_DOWN ? NAME(floor)(value) : -NAME(floor)(-value);
    }
    const MASK sign = (MASK)value & SIGN_BIT;
    const VECTOR size = (VECTOR)((MASK)value ^ sign);
    VECTOR whole = NAME(floor)(size);
    if (mode != PV_ROUND_ZERO) {
        const VECTOR fraction = size - whole;
        const MASK up = mode == PV_ROUND_AWAY
                            ? fraction >= 0.5F
                            : fraction * (1 << PVI_RANDOM_BITS) > NAME(load_draws)(draws + i);
        whole += (VECTOR)(up & (MASK)NAME(splat)(1));
    }
    return (VECTOR)((MASK)whole | sign);
}

/* The part of pvi_quantize_value() that follows the scaling. */
SPECIALIZED VECTOR NAME(round_about)(VECTOR value, VECTOR zero_point, int mode, const float *draws,
                                     int64_t i) {
    value = (VECTOR)((MASK)value & ~NAME(is_nan)(value));
    if (mode == PVI_NO_ROUNDING) {
        return value + zero_point;
    }
    const VECTOR whole = NAME(floor)(zero_point);
    return NAME(round_vector)(value + (zero_point - whole), mode, draws, i) + whole;
}

SPECIALIZED void NAME(round_as)(REAL *out, const REAL *in, int64_t count, const pvi_stage *stage,
                                int mode, bool counts) {
    const pvi_spread zero_point = *stage->real.add;
    const float *draws = mode == PV_ROUND_STOCHASTIC ? *stage->real.draws : NULL;
    const VECTOR low = NAME(splat)((REAL)stage->real.low);
    const VECTOR high = NAME(splat)((REAL)stage->real.high);
    MASK clipped = {0};
    for (int64_t i = 0; i < count; i += STEP) {
        const MASK was_nan = NAME(is_nan)((VECTOR)load(in + i));
        const VECTOR value =
            NAME(round_about)((VECTOR)load(in + i), NAME(spread_at)(zero_point, i), mode, draws, i);
        store(out + i, (vu8)value);
        if (counts) {
            clipped -=
                (was_nan | ~((value >= low) & (value <= high))) & NAME(first_lanes)(count - i);
        }
    }
    NAME(add_clipped)(stage, clipped);
}

static void NAME(round)(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const int mode = stage->real.rounding;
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
    const VECTOR low = NAME(splat)((REAL)stage->real.low);
    const VECTOR high = NAME(splat)((REAL)stage->real.high);
    MASK clipped = {0};
    for (int64_t i = 0; i < count; i += STEP) {
        const VECTOR value = (VECTOR)load((const REAL *)in + i);
        store((REAL *)out + i, (vu8)value);
        clipped -= ~((value >= low) & (value <= high)) & NAME(first_lanes)(count - i);
    }
    NAME(add_clipped)(stage, clipped);
}

static void NAME(repeat)(void *out, const void *entries, int64_t first_run, int64_t run,
                         int64_t count) {
    const REAL *entry = entries;
    for (int64_t start = 0, length = first_run; start < count; start += length, length = run) {
        const vu8 value = (vu8)NAME(splat)(*entry++);
        length = pvi_min(length, count - start);
        for (int64_t i = 0; i < length; i += STEP) {
            store((REAL *)out + start + i, value);
        }
    }
}

/* Takes the finite ones of the `wanted` lanes into a reach. */
SPECIALIZED void NAME(reach_lanes)(VECTOR *above, VECTOR *below, const REAL *values, MASK wanted,
                                   bool both_ends) {
    const MASK value = (MASK)load(values);
    const MASK size = value & ~SIGN_BIT;
    const MASK kept = (size < (MASK)NAME(splat)(INFINITY)) & wanted;
    *above = NAME(max)((VECTOR)((both_ends ? value : size) & kept), *above);
    if (both_ends) {
        *below = NAME(max)(-(VECTOR)(value & kept), *below);
    }
}

/* Blocks of one value. Lanes past the count are stored as they were. */
SPECIALIZED void NAME(reach_columns)(REAL *above, REAL *below, const REAL *values, int64_t count,
                                     bool both_ends) {
    for (int64_t i = 0; i < count; i += STEP) {
        VECTOR high = (VECTOR)load(above + i);
        VECTOR low = both_ends ? (VECTOR)load(below + i) : high;
        NAME(reach_lanes)(&high, &low, values + i, NAME(first_lanes)(count - i), both_ends);
        store(above + i, (vu8)high);
        if (both_ends) {
            store(below + i, (vu8)low);
        }
    }
}

SPECIALIZED void NAME(reach_as)(REAL *above, REAL *below, const REAL *values, int64_t first_run,
                                int64_t run, int64_t count, bool both_ends) {
    if (run == 1) {
        NAME(reach_columns)(above, below, values, count, both_ends);
        return;
    }
    for (int64_t block = 0, length = first_run; count > 0; block++, length = run) {
        length = pvi_min(length, count);
        VECTOR high = NAME(splat)(above[block]);
        VECTOR low = both_ends ? NAME(splat)(below[block]) : high;
        int64_t i = 0;
        for (; i + 2 * STEP <= length; i += 2 * STEP) {
            NAME(reach_lanes)(&high, &low, values + i, ~(MASK){0}, both_ends);
            NAME(reach_lanes)(&high, &low, values + i + STEP, ~(MASK){0}, both_ends);
        }
        for (; i < length; i += STEP) {
            NAME(reach_lanes)(&high, &low, values + i, NAME(first_lanes)(length - i), both_ends);
        }
        above[block] = NAME(largest)(high);
        if (both_ends) {
            below[block] = NAME(largest)(low);
        }
        values += length;
        count -= length;
    }
}

static void NAME(reach)(pvi_reach reach, const void *values, int64_t first_run, int64_t run,
                        int64_t count) {
    if (reach.below) {
        NAME(reach_as)(reach.above, reach.below, values, first_run, run, count, true);
    } else {
        NAME(reach_as)(reach.above, NULL, values, first_run, run, count, false);
    }
}

#undef SIGN_BIT
#undef STEP
#undef MASK
#undef VECTOR
#undef REAL
#undef NAME
#undef REAL_BITS
