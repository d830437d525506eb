/* The launches of one job with symbolic addresses, and with kernels that are compiled for it where
 * that is possible. Plans hold one, and so do recent calls with PV_SPECIALIZE. */
#ifndef PVI_CUDA_KEPT_JOB_H
#define PVI_CUDA_KEPT_JOB_H

#include "cuda/addresses.h"
#include "cuda/launch_list.h"
#include "plan/scales.h"

typedef struct pvi_kept_job {
    pvi_scheduler scheduler;
    pvi_launch_list launches;
    pvi_kernel_choice choice; /* Its reason is why nothing was compiled, if that is so. */
    bool holds_kernels;
} pvi_kept_job;

/* Schedules a symbolic plan for the current GPU. If `holds_kernels`, they stay in the cache until
 * the job is freed, and otherwise for good. Free the job after a failure too. */
pv_status pvi_keep_job(pvi_kept_job *job, const pvi_plan *symbolic, const pvi_scale_config *config,
                       bool over_pcie, bool holds_kernels);

pv_status pvi_kept_job_run(const pvi_kept_job *job, const pvi_bases *bases, pv_stream stream);

void pvi_kept_job_free(pvi_kept_job *job);

#endif
