/* What a pv_plan holds. plan_create.c makes one, and plan_run.c runs it. */
#ifndef PVI_OPS_PREPARED_PLAN_H
#define PVI_OPS_PREPARED_PLAN_H

#include "exec/batch.h"
#include "exec/prepared.h"
#include "ops/request.h"

/* Two views of which at least one is written, so that they must not overlap. Their spans meet if
 * `(address of a - address of b + shift)`, as an unsigned number, is below `width`. */
typedef struct pvi_conflict {
    uint8_t a; /* These two are numbers of views. */
    uint8_t b;
    bool is_harmless; /* At the distance that the plan was created with, they need no temporary. */
    uintptr_t distance;
    uintptr_t shift;
    uintptr_t width;
} pvi_conflict;

struct pv_plan {
    /* A plan of one job has a prepared job for each part, or none if it has no elements. */
    int part_count;
    pvi_prepared *parts;
    bool is_pair_on_cpu; /* It has one part, on the CPU, and no views but a pageable dst and src. */
    uint32_t written;    /* A bit for each view that it writes. */
    const void *data[PVI_VIEW_COUNT]; /* The addresses that it was created with. */
    int conflict_count;
    pvi_conflict conflicts[PVI_VIEW_COUNT * (PVI_VIEW_COUNT - 1) / 2];

    pvi_batch *batch; /* A plan of any other number of jobs has this instead. */

    int64_t count;
    pv_job requests[]; /* What these point to follows them. */
};

#endif
