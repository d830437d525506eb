/* One thread's computing of scales. A cell is a box of whole blocks. Its source is measured and its
 * scales are written; if the plan has a dst, it is then quantized while it is still in the cache.
 */
#ifndef PVI_CPU_CELLS_H
#define PVI_CPU_CELLS_H

#include "cpu/pipeline.h"
#include "cpu/scale_writer.h"
#include "plan/scales.h"

/* The reach of each block of a cell, as reals. */
typedef struct pvi_cell_reach {
    _Alignas(PVI_LINE_BYTES) uint8_t above[PVI_BLOCK_BUFFER_BYTES];
    uint8_t below[PVI_BLOCK_BUFFER_BYTES];
} pvi_cell_reach;

/* Boxes of whole blocks, counted in blocks, of at most `max_blocks` and about `count` components.
 * They are wider than that where blocks are tall and thin. */
void pvi_block_grid_init(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t max_blocks);

/* Whether quantizing would find a cell in the cache. */
bool pvi_cells_are_small(const pvi_plan *plan);

/* Does the whole plan. Returns false, with nothing done, where only the reference loop serves. */
bool pvi_run_cells(const pvi_plan *plan, const pvi_scale_config *config, pvi_job_size size);

/* For a plan with no dst, whose blocks are few enough to be one cell: the reach within a region.
 * Returns false likewise. */
bool pvi_measure_region(pvi_cell_reach *reach, const pvi_plan *plan, const pvi_scale_config *config,
                        pvi_job_size size, const pvi_box *region);

static inline pvi_minmax pvi_reach_at(pvi_cell_reach *cell, const pvi_scale_config *config,
                                      int64_t block) {
    const int64_t offset = block * (config->in_f64 ? 8 : 4);
    return (pvi_minmax){cell->above + offset,
                        config->method == PV_METHOD_MINMAX ? cell->below + offset : NULL};
}

#endif
