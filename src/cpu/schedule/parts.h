/* How much work a plan is, and how it is cut into parts that threads take one at a time. Two parts
 * run at once only if no byte of an output belongs to both. */
#ifndef PVI_CPU_SCHEDULE_PARTS_H
#define PVI_CPU_SCHEDULE_PARTS_H

#include "plan/ownership.h"

/* What the size of a job makes worth while. Each size adds to the one before. */
typedef enum pvi_job_size {
    PVI_JOB_TINY,   /* Nothing that takes time to prepare. */
    PVI_JOB_CACHED, /* Lookup tables and shuffle masks. */
    PVI_JOB_LARGE,  /* Prefetching. */
    PVI_JOB_HUGE    /* Non-temporal stores. */
} pvi_job_size;

typedef struct pvi_work {
    pvi_job_size size;
    int64_t bytes; /* The bytes that are read and written. */
    int threads;   /* The most threads that run it. The rest is set only if this is above 1. */

    pvi_grid parts;

    /* The parts run in this many rounds: in each, every `rounds`-th part. */
    int rounds;

    /* The outputs that were found to share no byte with each other, as a set of roles. A run whose
     * addresses break that takes only one thread. */
    uint32_t apart_roles;
} pvi_work;

/* Sets the size, bytes and threads. A schedule that `is_kept` for later gets the threads that it
 * could have at best, and any other those that it can have here and now. */
void pvi_measure_work(pvi_work *work, const pvi_plan *plan, bool is_kept);

/* Returns a count of components for a part, such that each thread gets several parts. */
int64_t pvi_part_size(const pvi_work *work, const pvi_plan *plan);

/* Cuts a plan into parts for one round, whatever bytes they share. With `in_dst_order` each is one
 * stretch of dst's addresses, and otherwise their shape suits src as well. */
void pvi_cut_parts(pvi_work *work, const pvi_plan *plan, bool in_dst_order);

/* Cuts a conversion into parts that threads can write. Returns false if it writes two pieces that
 * cannot be written together. */
bool pvi_share_conversion(pvi_work *work, const pvi_plan *plan);

#endif
