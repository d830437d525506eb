/* How a plan with indices is cut. A chunk is a box of its other axes, at some steps that are not
 * skipped. indexed.c gathers a chunk's operands into buffers, converts it as an ordinary plan,
 * and scatters the results. Steps that are large enough go one at a time, with no buffer. */
#ifndef PVI_CPU_SCHEDULE_CHUNKS_H
#define PVI_CPU_SCHEDULE_CHUNKS_H

#include "cpu/schedule/parts.h"
#include "plan/scales.h"

enum {
    PVI_CHUNK_STEPS = 1024,            /* The most steps in a chunk. */
    PVI_CHUNK_BUFFER_BYTES = 96 * 1024 /* The room for all its buffers. */
};

typedef struct pvi_chunking {
    pvi_work work;  /* Its size and threads. */
    pvi_grid boxes; /* Each covers the whole axis of the indices. */
    int64_t steps;  /* In a full chunk. */

    /* Threads take a box at a time, and of its steps one of so many shares. If an index places dst,
     * the position decides a step's share, so that steps which meet are in the same one. Otherwise
     * a share is a range of steps. */
    int64_t shares;
    bool shares_by_position;
    int position_shift; /* Positions that differ only in so many low bits stay together. */
} pvi_chunking;

void pvi_choose_chunks(pvi_chunking *chunking, const pvi_plan *plan);

/* Whether chunks hold whole blocks, so that each can compute its scales as it quantizes. */
bool pvi_chunks_compute_scales(const pvi_plan *plan, const pvi_scale_config *config);

#endif
