/* How much work a plan is, and how it is shared among threads. */
#ifndef PVI_CPU_WORK_H
#define PVI_CPU_WORK_H

#include "cpu/pipeline.h"

typedef struct pvi_work {
    const pvi_plan *plan;
    pvi_job_size size;
    int threads;
    pvi_grid parts;
} pvi_work;

void pvi_work_measure(pvi_work *work, const pvi_plan *plan);

/* The components in a part, such that each thread gets several. */
int64_t pvi_work_part_size(const pvi_work *work);

/* Sets the parts, and returns how many there are. Those in dst's order each take one stretch of its
 * addresses; the others suit src as well. */
int64_t pvi_work_divide(pvi_work *work, bool in_dst_order);

void pvi_cpu_convert(const pvi_plan *plan);
void pvi_cpu_scales(const pvi_plan *plan, const pvi_scale_config *config);

#endif
