/* A job is a call that has been checked and planned, together with the memory that it runs on.
 * Whoever calls the functions of this folder has entered the default floating-point environment. */
#ifndef PVI_EXEC_JOB_H
#define PVI_EXEC_JOB_H

#include "transfer/transfer.h"

/* A set of memory spaces, with a bit for each. */
typedef uint32_t pvi_spaces;

enum {
    PVI_ON_CPU = -1
};

/* A call's views are numbered as a plan's operands and lists are, and the counter comes last. */
enum {
    PVI_CLIPPED_VIEW = PVI_ARRAY_COUNT,
    PVI_VIEW_COUNT
};

/* What messages call each of those. */
extern const char *const pvi_array_names[PVI_VIEW_COUNT];

/* A job points into itself, so a copy is good only while the original lasts. */
typedef struct pvi_job {
    const char *name; /* The public call's. */
    int32_t device;   /* Where it runs: a CUDA ordinal, or PVI_ON_CPU. */

    /* Some calls are several jobs, which run in order: one that computes a global scale comes
     * before the one that uses it, and padding is written last. This is how many the call has. */
    int32_t parts;

    /* Where each operand and list lives; NULL for those absent or empty, and for the ordinal. On
     * the CPU none is device memory. On a GPU only dst, src and the low piece (with its side) can
     * be pageable, and only the src of a copy can be on another GPU. */
    const pv_view *view[PVI_ARRAY_COUNT];
    const pv_view *clipped;
    uint32_t written; /* The set of the call's operands that it writes. */
    bool only_fills;  /* It has no source. */

    bool overlaps;      /* An input overlaps the output, so the result goes through a temporary. */
    bool trusts_labels; /* The views' spaces are the caller's promise, as they are for a plan. */

    /* If not NULL, the job computes scales (see plan/scales.h), and quantizes if it has a dst. */
    const pvi_scale_config *scales;

    pvi_plan plan;     /* It has no operands if there are no elements. */
    pvi_levels levels; /* What plan.levels points to. */
    union {
        pvi_scale_config scale_config; /* What `scales` points to. */
        pvi_record record;             /* What plan.record points to. */
    };
} pvi_job;

static inline bool pvi_job_is_empty(const pvi_job *job) {
    return job->plan.roles == 0;
}

/* The job as the transfer layer takes it, for one that runs on a GPU. */
pvi_transfer pvi_job_transfer(const pvi_job *job, pv_stream stream);

/* Validates, schedules, binds and runs a job that is not empty. It may change the job's plan. */
pv_status pvi_job_run(pvi_job *job, pv_stream stream);

/* The same for a job that has been validated. On the CPU, the stream has been waited for if need
 * be; otherwise the job's GPU is current. */
pv_status pvi_job_execute(pvi_job *job, pv_stream stream);

/* Refuses what pvi_job_run() would refuse, and runs nothing. */
pv_status pvi_job_check(const pvi_job *job, pv_stream stream);

/* Describes any job, without touching its data or a GPU. It may change the job's plan.
 * `is_batched` says that it shares its launches with other jobs. */
pv_status pvi_job_explain(pv_explanation *out, pvi_job *job, bool is_batched);

/* Adds a part's description to its call's, which starts zeroed. The last part that converts
 * describes a call, and the launches are those of all its parts. */
void pvi_explain_part(pv_explanation *call, const pv_explanation *part, bool only_fills);

/* Calls, which are made into jobs when those are needed: a job is too large to keep for each. */
typedef struct pvi_call_list {
    int64_t count;
    const char *noun; /* What a message calls one of them, before its index. */

    /* Checks a call, and makes one of its parts. Any thread may call this, any number of times. */
    pv_status (*make)(pvi_job *job, const void *context, int64_t index, int part);
    const void *context;
} pvi_call_list;

/* Runs all the parts of one call, and none unless they can all run. */
pv_status pvi_run_call(const pvi_call_list *calls, int64_t index, pv_stream stream);

#endif
