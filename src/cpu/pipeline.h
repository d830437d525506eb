/* One thread's conversion of a plan: box by box, it reads lanes, runs the chain over them while
 * they stay in the first-level cache, and writes them. It lives on the stack. */
#ifndef PVI_CPU_PIPELINE_H
#define PVI_CPU_PIPELINE_H

#include "cpu/feed.h"
#include "cpu/prefetch.h"
#include "cpu/writer.h"

enum {
    PVI_ARENA_BYTES = 50 * 1024
};

/* What the size of the whole job makes worth while. */
typedef enum pvi_job_size {
    PVI_JOB_TINY,   /* nothing that takes time to prepare */
    PVI_JOB_CACHED, /* tables and patterns */
    PVI_JOB_LARGE,  /* prefetching too */
    PVI_JOB_HUGE    /* and stores that bypass the cache */
} pvi_job_size;

typedef struct pvi_pipeline {
    const pvi_plan *plan;
    pvi_job_size size;
    pvi_grid grid;
    uint8_t *buffers[3]; /* the last only for codes in two pieces, and for a fill */
    float *randoms;

    pvi_layout index_layout;
    pvi_chain chain;
    pvi_chain_inputs inputs;
    int view_count;
    pvi_feed *views[PVI_GLOBAL_SCALE];
    pvi_reader reader;
    pvi_writer writer;
    bool chain_writes;  /* the last stage writes whole groups to dst itself */
    pvi_stage *carrier; /* the stage that prefetches the source, or NULL */
    int carrier_log2;   /* of its lanes for each prefetch */
    int prefetcher_count;
    pvi_prefetcher prefetchers[3];
    union {
        pvi_reader low_reader;
        pvi_writer low_writer;
    };
    pvi_feed feeds[PVI_GLOBAL_SCALE];
    _Alignas(PVI_LINE_BYTES) uint8_t arena[PVI_ARENA_BYTES];
} pvi_pipeline;

/* No box will exceed `limit` on any axis, and the buffers will hold lanes of at least the given
 * size. Returns false where only the reference loop serves. With no dst, it can only read. */
bool pvi_pipeline_init(pvi_pipeline *pipeline, const pvi_plan *plan, pvi_job_size size,
                       const int64_t *limit, int min_lane_log2);

/* The whole codes of the source, as pvi_read() returns them. */
const uint8_t *pvi_pipeline_read(pvi_pipeline *pipeline, const pvi_box *box, int64_t count);

void pvi_pipeline_prefetch(const pvi_pipeline *pipeline, const pvi_box *box);

/* Converts a region that covers the grid's whole axes. While it converts a box it prefetches the
 * next, or, if `ahead_bits` is not 0, the source that lies so far beyond that box's. */
void pvi_pipeline_run(pvi_pipeline *pipeline, const pvi_box *region, int64_t ahead_bits);

/* After the last region. */
void pvi_pipeline_finish(pvi_pipeline *pipeline);

#endif
