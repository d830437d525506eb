/* One thread's work on the chunks of a plan with indices: see schedule/chunks.h. */
#ifndef PVI_CPU_RUN_CHUNK_H
#define PVI_CPU_RUN_CHUNK_H

#include "cpu/run/prefetch.h"
#include "cpu/schedule/chunks.h"
#include "cpu/schedule/passes.h"
#include "plan/indices.h"

/* The steps of a chunk. */
typedef struct pvi_steps {
    int64_t count;
    int64_t position[PVI_POSITION_KINDS][PVI_CHUNK_STEPS];
} pvi_steps;

/* An operand of a chunk that goes through a buffer. */
typedef struct pvi_step_copy {
    pvi_plan plan; /* Between the two, as pvi_plan_redirect() makes it. */
    int role;
    int kind; /* The positions that it takes. */
    bool is_written;
} pvi_step_copy;

/* It is kept from one chunk to the next while only the positions change. */
typedef struct pvi_chunk_space {
    _Alignas(PVI_LINE_BYTES) uint8_t buffers[PVI_CHUNK_BUFFER_BYTES];
    pvi_steps steps[2]; /* This chunk's, and the next one's. */
    pvi_plan plan;
    pvi_pass pass;
    uint32_t buffered;       /* The set of operands that go through buffers. */
    pvi_rows_ahead src_rows; /* Where the steps of src are, but for their positions. */
    int copy_count;
    pvi_step_copy copies[PVI_ROLE_COUNT];
} pvi_chunk_space;

/* ---- step_copy.c ---- */

/* Copies the steps into the buffer, and prefetches those of `next` unless that is NULL. */
void pvi_gather_steps(const pvi_step_copy *copy, const pvi_steps *steps, const pvi_steps *next);

/* Copies them out of it. With `streams` it may make non-temporal stores, and does not fence them.
 */
void pvi_scatter_steps(const pvi_step_copy *copy, const pvi_steps *steps, const pvi_steps *next,
                       bool streams);

#endif
