/* A random call of pv_measure(), and the oracle that judges its results. */
#ifndef PVT_STATS_TRIAL_H
#define PVT_STATS_TRIAL_H

#include "stats/groups.h"

/* Its views lie in test buffers of the back end's space. One whose type is 0 is absent. */
typedef struct pvt_measuring {
    pv_view src;
    pv_view low_bits;
    pv_view out[PVT_STATISTICS];
    pvt_buffer *out_buffer[PVT_STATISTICS];
    pv_options opt; /* It points into this struct. */
    float levels[256];
    bool as_large;
} pvt_measuring;

/* Draws a call of up to about `most` elements, and fills its source. */
void pvt_draw_measuring(pvt_measuring *trial, pvt_rng *rng, int64_t most);

/* The type of the source's whole codes, with its low bits. */
pv_dtype pvt_measured_type(const pvt_measuring *trial);

/* Compares the outputs with two passes over the source in long double, and checks that the bits
 * around them are still poison. Returns what is wrong, or NULL. It poisons the outputs again. */
const char *pvt_judge_measuring(const pvt_measuring *trial);

#endif
