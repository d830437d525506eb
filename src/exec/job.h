/* A checked, planned call, and the memory that it runs on. */
#ifndef PVI_EXEC_JOB_H
#define PVI_EXEC_JOB_H

#include "plan/scales.h"

enum {
    PVI_ON_CPU = -1
};

typedef struct pvi_job {
    const char *name; /* of the public call */
    int32_t device;   /* where it runs: a CUDA ordinal, or PVI_ON_CPU */

    /* Where each operand lives; NULL for those absent and for the index. On the CPU none is device
     * memory. On a GPU only dst, src and the low piece (with its side) can be pageable, and only
     * the src of a copy can be on another GPU. */
    const pv_view *view[PVI_ROLE_COUNT];
    const pv_view *clipped;

    /* An input overlaps the output, so the result must go through a temporary. */
    bool overlaps;

    /* If not NULL, the job computes scales (see plan/scales.h), and quantizes if it has a dst. */
    const pvi_scale_config *scales;

    pvi_plan plan;
    pvi_levels levels; /* what plan.levels points to */
} pvi_job;

/* Runs a job that is not empty, and may change its plan. The caller has entered the default
 * floating-point environment. */
pv_status pvi_job_run(pvi_job *job, pv_stream stream);

/* Refuses what pvi_job_run() would refuse, and runs nothing. For a call that writes something else
 * before it runs this job. */
pv_status pvi_job_check(const pvi_job *job, pv_stream stream);

#endif
