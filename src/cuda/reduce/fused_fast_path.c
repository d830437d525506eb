/* Chooses the fused kernels' fast path for a conversion, and sets its constants: see
 * pvi_fast_path. */
#include "cuda/reduce/reduce.h"

/* The fast path's quotients may be inexact below 2^-20, so no threshold between levels may lie near
 * there. Quotients of f16 values are exact: none is small enough for its remainder to underflow. */
#define LEAST_THRESHOLD 0x1p-19F

#define LARGEST_ZERO_POINT 0x1p10
#define LARGEST_QUOTIENT 0x1p21F

/* How far beyond the largest code a quotient may lie and still round to it, with room for the error
 * of the test itself. */
#define INTEGER_MARGIN 0.49F
#define FLOAT_MARGIN 0x1.08p0F

static bool set_integers(pvi_fast_path *fast_path, const pvi_conversion *conv) {
    const double zero_point = conv->number[PVI_ZERO_POINT];
    if (zero_point != floor(zero_point) || fabs(zero_point) > LARGEST_ZERO_POINT) {
        return false;
    }
    const uint32_t below = (uint32_t)pvi_integer_min_magnitude(conv->to, conv->symmetric);
    const uint32_t sign = conv->to.family == PVI_SIGNED ? 1U << pvi_top_bit(conv->to) : 0;
    const uint32_t each_item = conv->to.bits == 4 ? 0x11111111 : 0x01010101;
    fast_path->zero_count = (int32_t)below + (int32_t)zero_point;
    fast_path->most_count = (int32_t)(below + pvi_integer_max(conv->to));
    fast_path->word_offset = (sign - below) * each_item;
    fast_path->word_signs = sign * each_item;
    return true;
}

/* Returns false if two thresholds fall in the same one of `count` buckets. */
static bool fill_buckets(pvi_fast_path *fast_path, const pvi_plan *plan, const float *thresholds,
                         uint32_t count) {
    pvi_buckets *buckets = &fast_path->buckets;
    const int last = plan->conv.level_count - 1;
    int level = 0;
    fast_path->last_bucket = count - 1;
    for (size_t bucket = 0; bucket < count; bucket++) {
        const bool has_one = level < last && pvi_bucket_of(fast_path, thresholds[level]) == bucket;
        buckets->code[2 * bucket] = plan->levels->code[level];
        buckets->threshold[bucket] = has_one ? thresholds[level++] + 0.0F : INFINITY;
        buckets->code[2 * bucket + 1] = plan->levels->code[level];
    }
    return level == last;
}

static bool set_levels(pvi_fast_path *fast_path, const pvi_plan *plan) {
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
    fast_path->bucket_slope = 1 / (thresholds[count - 1] - thresholds[0]);
    fast_path->bucket_intercept = -thresholds[0] * fast_path->bucket_slope;
    /* With as many buckets as shared memory has banks, reading them causes no conflicts. */
    return isfinite(fast_path->bucket_slope) && isfinite(fast_path->bucket_intercept) &&
           (fill_buckets(fast_path, plan, thresholds, PVI_SHARED_BANKS) ||
            fill_buckets(fast_path, plan, thresholds, PVI_MOST_BUCKETS));
}

static uint32_t set_up(pvi_fast_path *fast_path, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->rounding != PV_ROUND_EVEN || conv->to_missing) {
        return PVI_NO_FAST_PATH;
    }
    if (!pvi_is_float(conv->to) && conv->level_count == 0) {
        return set_integers(fast_path, conv) ? PVI_FAST_PATH_INTEGERS : PVI_NO_FAST_PATH;
    }
    if (conv->has[PVI_ZERO_POINT]) {
        return PVI_NO_FAST_PATH;
    }
    if (conv->level_count != 0) {
        return set_levels(fast_path, plan) ? PVI_FAST_PATH_LEVELS : PVI_NO_FAST_PATH;
    }
    switch (conv->saturate ? conv->to.kind : 0) {
    case PV_KIND_E2M1:
        return PVI_FAST_PATH_E2M1;
    case PV_KIND_E4M3FN:
        return PVI_FAST_PATH_E4M3FN;
    case PV_KIND_E5M2:
        return PVI_FAST_PATH_E5M2;
    default:
        return PVI_NO_FAST_PATH;
    }
}

void pvi_choose_fast_path(pvi_fast_path *fast_path, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    fast_path->kind = set_up(fast_path, plan);
    if (fast_path->kind == PVI_NO_FAST_PATH) {
        fast_path->least = fast_path->most = NAN;
    } else if (!plan->clipped || fast_path->kind == PVI_FAST_PATH_LEVELS) {
        fast_path->most = LARGEST_QUOTIENT;
        fast_path->least = -LARGEST_QUOTIENT;
    } else if (fast_path->kind == PVI_FAST_PATH_INTEGERS) {
        fast_path->most = (float)(fast_path->most_count - fast_path->zero_count) + INTEGER_MARGIN;
        fast_path->least = (float)-fast_path->zero_count - INTEGER_MARGIN;
    } else {
        fast_path->most = (float)pvi_float_max(conv->to) * FLOAT_MARGIN;
        fast_path->least = -fast_path->most;
    }
}
