/* The arguments of the two kernels that serve only plans with indices. */
#ifndef PVI_CUDA_CONVERT_STEPS_ARGS_H
#define PVI_CUDA_CONVERT_STEPS_ARGS_H

#include "cuda/device/args.h"
#include "cuda/device/indices.h"

/* ---- The kernel that copies steps of any shape, in aligned units of 1 to 16 bytes ---- */

enum {
    PVI_THREAD_UNITS = 4
};

typedef struct pvi_step_axis {
    int64_t dst_pitch;
    int64_t src_pitch;
    pvi_divisor extent;
    uint32_t unused; /* Padding would be part of a schedule's key. */
} pvi_step_axis;

typedef struct pvi_step_copy_args {
    uint8_t *dst;
    const uint8_t *src;
    uint32_t units;
    uint32_t unit_bytes;
    uint32_t rank;
    uint32_t unused;
    pvi_kernel_indices indices;
    pvi_step_axis axis[PVI_MAX_AXES];
} pvi_step_copy_args;

/* ---- The kernel that looks over the indices before any other reads them ---- */

/* Where steps meet, each writes its number to the position's owner, and the one that stays there
 * wins. The two phases need a barrier between them: that of one thread block, or the end of a
 * launch. */
enum pvi_index_phase {
    PVI_CLAIM_PHASE,
    PVI_REWRITE_PHASE,
    PVI_INDEX_PHASES
};

typedef struct pvi_index_args {
    pvi_list index[PVI_INDEX_COUNT];
    /* If not NULL, these get the index's entries, with -1 for each step that is skipped or loses.
     */
    int64_t *rewritten[PVI_INDEX_COUNT];
    uint64_t *owners; /* If not NULL, the step that wins each position of the index `claimed`. */
    uint64_t *clipped;
    int64_t steps;
    uint32_t lists;
    uint32_t claimed;
    uint32_t first_phase;
    uint32_t end_phase;
    uint32_t threads;     /* Each takes every step that is so many after its first. */
    uint32_t plain_lists; /* Those of `lists` that are aligned words of 32 or 64 bits. */
} pvi_index_args;

#endif
