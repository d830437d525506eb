/* Finishes a block tile: turns its ranges into scales, zero points and offsets, or its summaries
 * into statistics, and stores them. */
#ifndef PVI_CPU_REDUCE_OUTPUTS_H
#define PVI_CPU_REDUCE_OUTPUTS_H

#include "cpu/run/workers.h"

typedef struct pvi_output_writer {
    const pvi_plan *plan;
    const pvi_reduction_schedule *schedule;
    const pvi_scale_config *config;
    double global_scale;
    uint8_t *buffers[2];
    pvi_writer output[PVI_MAX_OUTPUTS];
} pvi_output_writer;

void pvi_output_writer_bind(pvi_output_writer *writer, const pvi_bound_pass *bound,
                            pvi_workspace *workspace);

/* `blocks` is the block tile, counted in blocks. */
void pvi_write_scales(pvi_output_writer *writer, const pvi_box *blocks, pvi_minmax ranges);
void pvi_write_stats(pvi_output_writer *writer, const pvi_box *blocks,
                     const pvi_summaries *summaries);

#endif
