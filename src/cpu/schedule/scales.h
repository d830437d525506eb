/* The schedule for computing scales. A block tile is a box of whole blocks. The range of each of
 * its blocks is found, and their scales are written; if the plan has a dst, the block tile is then
 * quantized while it is still in the cache. reduce/ runs such a schedule. */
#ifndef PVI_CPU_SCHEDULE_SCALES_H
#define PVI_CPU_SCHEDULE_SCALES_H

#include "cpu/schedule/pipeline.h"
#include "plan/scales.h"

enum {
    PVI_MAX_BLOCKS = 512 /* The most blocks in a block tile. */
};

typedef struct pvi_scales_schedule {
    const pvi_scale_config *config;
    pvi_grid block_tiles; /* Its sizes count blocks, not components. */

    /* The threads' parts cut through blocks, and each thread's ranges are merged at the end. One
     * block tile then holds all the blocks. Otherwise the parts are whole blocks, and count those.
     */
    bool merges_ranges;

    bool compares_codes; /* Ranges can be found from the source's codes, without decoding them. */
    pvi_chain src_decoder;
    pvi_chain scale_encoder;
    pvi_write_schedule scale_writing;

    /* These are set if zero points are written. Each depends on its scale as that was stored. */
    pvi_chain scale_decoder;
    pvi_chain zero_encoder;
    pvi_write_schedule zero_writing;
} pvi_scales_schedule;

/* For a plan with a dst: returns NULL if scales and codes can be written in one pass, and otherwise
 * says why not. If they can, it sets the parts of the measured `work`. */
const char *pvi_share_one_pass(pvi_work *work, const pvi_plan *plan);

/* For a plan with no dst: sets the parts of the measured `work`, or takes away its threads. Returns
 * the schedule's `merges_ranges`, which is never true unless `may_merge`. */
bool pvi_share_scales(pvi_work *work, const pvi_plan *plan, bool may_merge);

/* Schedules a plan that has no pvi_chain_obstacle(), with the pipeline that reads and quantizes for
 * it. `config` and `merges_ranges` are already set. */
void pvi_schedule_scales(pvi_scales_schedule *scales, pvi_pipeline_schedule *pipeline,
                         const pvi_plan *plan, const pvi_work *work);

#endif
