/* Choosing how the fused kernel encodes ordinary blocks; see pvi_shortcut. */
#include "cuda/reduce/reduce.h"

/* The shortcut's quotients may be inexact below 2^-20, so no threshold may lie near there. Those of
 * f16 values are exact: none is small enough for its remainder to underflow. */
#define LEAST_THRESHOLD 0x1p-19F

#define LARGEST_ZERO_POINT 0x1p10
#define LARGEST_QUOTIENT 0x1p21F

/* What rounds to no more than the largest code, with room for the error of the test itself. */
#define INTEGER_MARGIN 0.49F
#define FLOAT_MARGIN 0x1.08p0F

static bool set_integers(pvi_shortcut *shortcut, const pvi_conversion *conv) {
    const double zero_point = conv->number[PVI_ZERO_POINT];
    if (zero_point != floor(zero_point) || fabs(zero_point) > LARGEST_ZERO_POINT) {
        return false;
    }
    const uint32_t below = (uint32_t)pvi_integer_min_magnitude(conv->to, conv->symmetric);
    const uint32_t sign = conv->to.family == PVI_SIGNED ? 1U << pvi_top_bit(conv->to) : 0;
    const uint32_t each_item = conv->to.bits == 4 ? 0x11111111 : 0x01010101;
    shortcut->zero_count = (int32_t)below + (int32_t)zero_point;
    shortcut->most_count = (int32_t)(below + pvi_integer_max(conv->to));
    shortcut->word_offset = (sign - below) * each_item;
    shortcut->word_signs = sign * each_item;
    return true;
}

/* False if two thresholds fall in one of `count` buckets. */
static bool fill_buckets(pvi_shortcut *shortcut, const pvi_plan *plan, const float *thresholds,
                         uint32_t count) {
    pvi_buckets *buckets = &shortcut->buckets;
    const int last = plan->conv.level_count - 1;
    int level = 0;
    shortcut->last_bucket = count - 1;
    for (size_t bucket = 0; bucket < count; bucket++) {
        const bool has_one = level < last && pvi_bucket_of(shortcut, thresholds[level]) == bucket;
        buckets->code[2 * bucket] = plan->levels->code[level];
        buckets->threshold[bucket] = has_one ? thresholds[level++] + 0.0F : INFINITY;
        buckets->code[2 * bucket + 1] = plan->levels->code[level];
    }
    return level == last;
}

static bool set_levels(pvi_shortcut *shortcut, const pvi_plan *plan) {
    const int count = plan->conv.level_count - 1;
    if (count < 2 || plan->conv.to.bits != 4) {
        return false;
    }
    float thresholds[PVI_ROW_LEVELS];
    for (int i = 0; i < count; i++) {
        thresholds[i] = pvi_level_threshold(plan->levels->value[i], plan->levels->value[i + 1]);
        if (fabsf(thresholds[i]) < LEAST_THRESHOLD && plan->conv.from.kind != PV_KIND_F16) {
            return false;
        }
    }
    shortcut->bucket_slope = 1 / (thresholds[count - 1] - thresholds[0]);
    shortcut->bucket_intercept = -thresholds[0] * shortcut->bucket_slope;
    /* As many buckets as shared memory has banks can be read with no conflicts. */
    return isfinite(shortcut->bucket_slope) && isfinite(shortcut->bucket_intercept) &&
           (fill_buckets(shortcut, plan, thresholds, PVI_WARP_THREADS) ||
            fill_buckets(shortcut, plan, thresholds, PVI_MOST_BUCKETS));
}

static uint32_t set_up(pvi_shortcut *shortcut, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->rounding != PV_ROUND_EVEN) {
        return PVI_NO_SHORTCUT;
    }
    if (!pvi_is_float(conv->to) && conv->level_count == 0) {
        return set_integers(shortcut, conv) ? PVI_SHORTCUT_INTEGERS : PVI_NO_SHORTCUT;
    }
    if (conv->has[PVI_ZERO_POINT]) {
        return PVI_NO_SHORTCUT;
    }
    if (conv->level_count != 0) {
        return set_levels(shortcut, plan) ? PVI_SHORTCUT_LEVELS : PVI_NO_SHORTCUT;
    }
    switch (conv->saturate ? conv->to.kind : 0) {
    case PV_KIND_E2M1:
        return PVI_SHORTCUT_E2M1;
    case PV_KIND_E4M3FN:
        return PVI_SHORTCUT_E4M3FN;
    case PV_KIND_E5M2:
        return PVI_SHORTCUT_E5M2;
    default:
        return PVI_NO_SHORTCUT;
    }
}

void pvi_choose_shortcut(pvi_shortcut *shortcut, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    shortcut->kind = set_up(shortcut, plan);
    if (shortcut->kind == PVI_NO_SHORTCUT) {
        shortcut->least = shortcut->most = NAN;
    } else if (!plan->clipped || shortcut->kind == PVI_SHORTCUT_LEVELS) {
        shortcut->most = LARGEST_QUOTIENT;
        shortcut->least = -LARGEST_QUOTIENT;
    } else if (shortcut->kind == PVI_SHORTCUT_INTEGERS) {
        shortcut->most = (float)(shortcut->most_count - shortcut->zero_count) + INTEGER_MARGIN;
        shortcut->least = (float)-shortcut->zero_count - INTEGER_MARGIN;
    } else {
        shortcut->most = (float)pvi_float_max(conv->to) * FLOAT_MARGIN;
        shortcut->least = -shortcut->most;
    }
}
