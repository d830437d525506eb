/* Finds the range of each block of a block tile: its minimum and maximum, or its amax. */
#ifndef PVI_CPU_REDUCE_MINMAX_H
#define PVI_CPU_REDUCE_MINMAX_H

#include "cpu/run/workspace.h"

typedef struct pvi_reducer {
    const pvi_scales_schedule *schedule;
    pvi_pipeline *pipeline; /* A bound pipeline, which reads the source. */
    pvi_block_ranges *ranges;
} pvi_reducer;

/* Empties the ranges of `count` blocks. */
void pvi_clear_ranges(pvi_block_ranges *ranges, const pvi_scale_config *config, int64_t count);

/* Widens the ranges by the components of a region. It lies within the block tile `blocks`, which is
 * counted in blocks. With `prefetches`, each tile's successor is prefetched. */
void pvi_reduce_region(const pvi_reducer *self, const pvi_box *blocks, const pvi_box *region,
                       bool prefetches);

/* Returns the ranges from that of one block on, in the form that the kernels take. */
static inline pvi_minmax pvi_ranges_from(pvi_block_ranges *ranges, const pvi_scale_config *config,
                                         int64_t block) {
    const int64_t offset = block << (PVI_F32_LOG2 + config->in_f64);
    return (pvi_minmax){ranges->max + offset,
                        config->method == PV_METHOD_MINMAX ? ranges->negated_min + offset : NULL};
}

#endif
