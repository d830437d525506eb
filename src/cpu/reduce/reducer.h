/* Reduces regions of a source into the blocks of a block tile: into their summaries for statistics,
 * and into their ranges for scales. */
#ifndef PVI_CPU_REDUCE_REDUCER_H
#define PVI_CPU_REDUCE_REDUCER_H

#include "cpu/run/workers.h"

typedef struct pvi_reducer {
    const pvi_reduction_schedule *schedule;
    const pvi_kernels *kernels;
    pvi_pipeline *pipeline; /* A bound pipeline, which reads the source. */
    pvi_reduction_space *space;
    int64_t block_count; /* In the present block tile. */

    /* The running sums of columns are for `width` blocks from this one. They may hold several rows
     * side by side, each `period` columns after the last. */
    int64_t first_column;
    int64_t width;
    int64_t period;

    const uint8_t *readable_end; /* The kernels must read nothing from here on. */
    bool prefetches;             /* The kernels prefetch, since nothing else does. */
} pvi_reducer;

/* ---- reducer.c ---- */

pvi_reducer pvi_bind_reducer(const pvi_bound_pass *bound, pvi_workspace *workspace);

/* Empties the results of `count` blocks. */
void pvi_clear_ranges(pvi_block_ranges *ranges, const pvi_scale_config *config, int64_t count);
void pvi_clear_summaries(pvi_summaries *summaries, int64_t count);

/* Adds the components of a region to the results in the reducer's space. It lies within the block
 * tile `blocks`, which is counted in blocks. With `prefetches`, each tile's successor is
 * prefetched.
 */
void pvi_reduce_region(pvi_reducer *self, const pvi_box *blocks, const pvi_box *region,
                       bool prefetches);

/* Returns the ranges from that of one block on, in the form that the kernels take. */
static inline pvi_minmax pvi_ranges_from(pvi_block_ranges *ranges, const pvi_scale_config *config,
                                         int64_t block) {
    const int64_t offset = block << (PVI_F32_LOG2 + config->in_f64);
    return (pvi_minmax){ranges->max + offset,
                        pvi_spans_range(config->method) ? ranges->negated_min + offset : NULL};
}

/* These two are for an array of a pvi_minmax. */
static inline double pvi_float_at(const void *floats, int64_t i, bool in_f64) {
    return in_f64 ? ((const double *)floats)[i] : ((const float *)floats)[i];
}

/* Rounding to f32 keeps the order of values, so it may come after their extremes are found. */
static inline void pvi_raise_maximum(void *maxima, int64_t i, double value, bool in_f64) {
    if (in_f64) {
        double *maximum = (double *)maxima + i;
        *maximum = value > *maximum ? value : *maximum;
    } else {
        float *maximum = (float *)maxima + i;
        *maximum = (float)value > *maximum ? (float)value : *maximum;
    }
}

/* ---- rows.c: these take rows of any number and length, and cut them to the kernels' sizes ---- */

/* Adds each row to one block: all to `block` if `block_step` is 0, and each to the next if it is 1.
 */
void pvi_add_runs(pvi_reducer *self, pvi_code_rows rows, int64_t block, int64_t block_step);

/* Adds each column to one block, from `block` on. The results are complete only after the next
 * function has been called. */
void pvi_add_columns(pvi_reducer *self, pvi_code_rows rows, int64_t block);
void pvi_settle_columns(pvi_reducer *self);

#endif
