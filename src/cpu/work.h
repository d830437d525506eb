/* How much work a plan is, and how it is shared among threads. */
#ifndef PVI_CPU_WORK_H
#define PVI_CPU_WORK_H

#include "cpu/pipeline.h"

typedef struct pvi_work {
    const pvi_plan *plan;
    pvi_job_size size;
    int threads;
    pvi_grid parts; /* set by pvi_work_divide(), as is the next */
    int64_t part_count;
} pvi_work;

void pvi_work_measure(pvi_work *work, const pvi_plan *plan);

/* The components in a part, such that each thread gets several. */
int64_t pvi_work_part_size(const pvi_work *work);

/* Parts in dst's order each take one stretch of its addresses; the others suit src as well. */
void pvi_work_divide(pvi_work *work, bool in_dst_order);

/* The simplified plan of one part. */
void pvi_work_part(const pvi_work *work, int64_t number, pvi_plan *part);

#endif
