/* Turns the ranges of a block tile into scales and zero points, and stores them. */
#ifndef PVI_CPU_REDUCE_SCALE_WRITER_H
#define PVI_CPU_REDUCE_SCALE_WRITER_H

#include "cpu/run/workers.h"

typedef struct pvi_scale_writer {
    const pvi_plan *plan;
    const pvi_scales_schedule *schedule;
    const pvi_scale_config *config;
    double global_scale;
    uint8_t *buffers[2];
    pvi_writer scales;
    pvi_writer zero_points;
} pvi_scale_writer;

void pvi_scale_writer_bind(pvi_scale_writer *writer, const pvi_bound_pass *bound,
                           pvi_workspace *workspace);

/* `blocks` is the block tile, counted in blocks. */
void pvi_write_scales(pvi_scale_writer *writer, const pvi_box *blocks, pvi_minmax ranges);

#endif
