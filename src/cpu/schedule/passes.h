/* The schedule of a job that the direct path does not take: a list of passes over the index space.
 * Most jobs are one pass. Computing scales may take a pass before the quantizing, and where threads
 * cannot write the two pieces of a code together, each piece takes its own. */
#ifndef PVI_CPU_SCHEDULE_PASSES_H
#define PVI_CPU_SCHEDULE_PASSES_H

#include "cpu/schedule/scales.h"
#include "cpu/schedule/swizzle.h"
#include "plan/binding.h"

enum {
    PVI_MAX_PASSES = 3
};

/* A pass points into itself, and so must not move. */
typedef struct pvi_pass {
    const pvi_plan *plan; /* The job's plan, or `derived`. Its addresses are never used. */
    int dst_role;         /* The operand of the job that is this plan's dst. */
    bool reduces;         /* It computes scales or statistics. */
    bool uses_reference;  /* No chain can do it, so the reference loops do. */
    /* Each box is split in two halves that meet in a buffer of lanes, and are scheduled as they
     * come. That is for records with values that no one pipeline takes with them (see
     * plan/records.h), and for some transposes (see turning.h). */
    bool is_split;
    bool swizzles;
    pvi_work work;
    union {
        pvi_pipeline_schedule pipeline;
        pvi_swizzle_schedule swizzle;
    };
    pvi_reduction_schedule reduction;
    pvi_plan derived;
} pvi_pass;

/* Returns a bound on the number of a job's passes. */
static inline int pvi_max_passes(const pvi_plan *plan, const pvi_scale_config *config) {
    return (config != NULL) + pvi_plan_has(plan, PVI_DST) + plan->low_is_dst;
}

/* Schedules a job, and returns the number of its passes. They point to `plan` and `config`.
 * `is_kept` is as in pvi_measure_work(). Without it, the passes must have been scheduled before, or
 * have `swizzles` cleared. */
int pvi_schedule_passes(pvi_pass *passes, const pvi_plan *plan, const pvi_scale_config *config,
                        bool is_kept);

/* Whether one pass on one thread can compute a plan's scales and quantize. */
bool pvi_chunk_computes_scales(const pvi_plan *plan, const pvi_scale_config *config);

/* Schedules one pass for one thread, as a small part of a job of the given size. */
void pvi_schedule_chunk(pvi_pass *pass, const pvi_plan *plan, const pvi_scale_config *config,
                        pvi_job_size size);

/* Schedules one half of a box that is split, for one thread. It is not split again. */
void pvi_schedule_half(pvi_pass *pass, const pvi_plan *plan, pvi_job_size least_size);

/* Names the passes that pvi_schedule_passes() would make. `direct_obstacle` says why the direct
 * path does not take a conversion. */
pvi_kernel_choice pvi_explain_passes(const pvi_plan *plan, const pvi_scale_config *config,
                                     const char *direct_obstacle);

#endif
