/* How a source is reduced, for computed scales and for statistics alike. A block tile is a box of
 * whole blocks, whose results are found together and then written. reduce/ runs such a schedule. */
#ifndef PVI_CPU_SCHEDULE_REDUCTION_H
#define PVI_CPU_SCHEDULE_REDUCTION_H

#include "cpu/schedule/pipeline.h"
#include "plan/scales.h"

/* How one output's values are encoded, and written a block tile at a time. */
typedef struct pvi_output_schedule {
    pvi_chain encoder;
    pvi_write_schedule writing;
} pvi_output_schedule;

typedef struct pvi_reduction_schedule {
    const pvi_scale_config *config;
    pvi_grid block_tiles; /* Its sizes count blocks, not components. */

    /* The kernels read the source where it lies. Otherwise the pipeline reads it a tile at a time,
     * and the decoder makes codes of the kernels' kind. */
    bool reads_in_place;
    pvi_chain decoder;
    const pvi_sum_kernels *sums;
    pvi_sum_rules rules;
    float values[PVI_MAX_LEVELS]; /* The decoder's table, if it has one. */

    pvi_output_schedule output[PVI_MAX_OUTPUTS];

    /* For scales: ranges that hold 0 can be found from the codes alone, by a faster kernel. */
    bool compares_codes;

    /* For scales: the threads' parts cut through blocks, and each thread's ranges are merged at the
     * end. One block tile then holds all the blocks. Otherwise the parts are whole blocks, and
     * count those. */
    bool merges_ranges;

    /* For a zero point or an offset, which depends on its scale as that was stored. */
    pvi_chain scale_decoder;

    /* For statistics: each block tile is cut into slices of this size, and the parts are ranges of
     * slices, numbered through all the block tiles. */
    pvi_grid slices;
    bool commits_in_order; /* Slices are joined and written one after another, in that order. */
} pvi_reduction_schedule;

/* Says why a plan needs the reference loops, or returns NULL. */
const char *pvi_reduction_obstacle(const pvi_plan *plan, const pvi_scale_config *config);

/* Makes a grid of boxes of whole blocks, counted in blocks. A box has at most `max_blocks`, and
 * about `count` components, but more where blocks are tall and thin: then its rows have at least
 * `row_count`. */
void pvi_cut_blocks(pvi_grid *grid, const pvi_plan *plan, int64_t count, int64_t row_count,
                    int64_t max_blocks);

/* Whether each byte of each output belongs to one box of such a grid. */
bool pvi_boxes_own_outputs(const pvi_grid *boxes, const pvi_plan *plan,
                           const pvi_scale_config *config);

/* Finishes a schedule whose `config` and `block_tiles` are set, with the pipeline that reads and
 * quantizes for it. No region that is reduced at once exceeds `limit` on any axis. */
void pvi_schedule_reduction_of(pvi_reduction_schedule *schedule, pvi_pipeline_schedule *pipeline,
                               const pvi_plan *plan, pvi_job_size size, const int64_t *limit);

#endif
