/* The schedule of the pipeline, which is the general way to convert a plan. The plan is cut into
 * tiles that stay in the first-level cache. Each is read into lanes, taken through a chain of
 * stages, and written. run/pipeline.h binds such a schedule and runs it. */
#ifndef PVI_CPU_SCHEDULE_PIPELINE_H
#define PVI_CPU_SCHEDULE_PIPELINE_H

#include "cpu/schedule/params.h"
#include "cpu/schedule/parts.h"
#include "cpu/schedule/prefetching.h"
#include "cpu/schedule/writing.h"

enum {
    PVI_NO_STAGE = -1
};

typedef struct pvi_pipeline_schedule {
    pvi_grid tiles;

    /* The arena holds the buffers of lanes, then one of floats for each view, and then the random
     * numbers. Only a fill, and codes in two pieces, have a third buffer of lanes. */
    int buffer_count;
    int64_t buffer_bytes;
    int64_t values_bytes;

    bool keeps_bits; /* As pvi_keeps_bits(). Then `low_src` reads dst. */
    bool prefetches;
    bool reader_prefetches;  /* It prefetches src, which no stage then does. */
    int prefetch_stage;      /* The stage whose loop prefetches src, or PVI_NO_STAGE. */
    int prefetch_lanes_log2; /* The lanes that it takes for each prefetch. */
    int prefetches_per_line; /* With no such stage, the writer makes so many for each of its lines.
                              */
    bool last_stage_streams; /* The last stage's kernel can make non-temporal stores. */
    int view_count;          /* The parameters that are views, but for the global scale. */

    pvi_chain chain;
    pvi_write_schedule dst;
    pvi_read_schedule src;
    pvi_prefetch_schedule dst_prefetching;
    pvi_prefetch_schedule src_prefetching;
    pvi_layout ordinals; /* Set only for stochastic rounding. */
    pvi_chain_constants constants;
    union {
        pvi_read_schedule low_src;
        pvi_write_schedule low_dst;
    };
    pvi_param_schedule views[PVI_GLOBAL_SCALE];
    pvi_pad_pattern padding;
} pvi_pipeline_schedule;

/* Schedules a plan that has no pvi_chain_obstacle(). No tile exceeds `limit` on any axis, and the
 * buffers hold lanes of at least the given size. If the plan has no dst, the pipeline only reads.
 * If it has records, its values are dense, and that side is scheduled as an array of bytes.
 */
void pvi_schedule_pipeline(pvi_pipeline_schedule *schedule, const pvi_plan *plan, pvi_job_size size,
                           const int64_t *limit, int min_lane_log2);

static inline bool pvi_reads_low_piece(const pvi_plan *plan) {
    return pvi_plan_has(plan, PVI_LOW) && !plan->low_is_dst;
}

#endif
