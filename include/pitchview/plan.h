/** @file
 * Prepared plans, and batches of jobs.
 */
#ifndef PITCHVIEW_PLAN_H
#define PITCHVIEW_PLAN_H

#include <pitchview/convert.h>
#include <pitchview/scales.h>

/** @defgroup plans Plans and batches
 * A plan is a conversion that has been checked and scheduled once, to be run many times on any
 * addresses. A batch is a list of conversions that run together, which on a GPU takes a few
 * launches however long the list is. Both give the bits that plain calls give, and wait, fail and
 * are captured in a CUDA graph as described for @ref converting.
 *
 * A plan never changes, so any number of threads may run it at once. It must outlive the work that
 * was queued with it, and any graph that captured that work.
 * @{ */

/** A prepared conversion, or a prepared batch. */
typedef struct pv_plan pv_plan;

/** One conversion of a batch. Zero it before you fill it in. */
typedef struct pv_job {
    pv_op op;              /**< What to do. */
    pv_method method;      /**< For #PV_OP_QUANTIZE_AUTO; otherwise 0. */
    const pv_view *dst;    /**< The array to write. */
    const pv_view *src;    /**< The array to read. */
    const pv_options *opt; /**< The options, or NULL. */
    const char *format;    /**< For #PV_OP_DECODE and #PV_OP_ENCODE; otherwise NULL. */
    uint64_t reserved[3];  /**< Must be zero. */
} pv_job;

/** What pv_plan_run_with() replaces for one run. Each pointer to an array takes the place of the
 * `data` of that view. A member that is NULL keeps what the plan was created with, and one for an
 * operand that the plan does not have is refused. */
typedef struct pv_bindings {
    void *dst;                   /**< The destination. */
    const void *src;             /**< The source. */
    const void *low_bits;        /**< Written, if the plan's destination is in two pieces. */
    const void *scale;           /**< Written, by #PV_OP_QUANTIZE_AUTO. */
    const void *zero_point;      /**< Likewise. */
    const void *offset;          /**< Written, by #PV_METHOD_RANGE. */
    const void *global_scale;    /**< Written, if the plan computes it. */
    void *clipped;               /**< The counter, aligned to 8 bytes. */
    const uint64_t *seed;        /**< Points to a new pv_options::seed, in host memory. */
    const uint64_t *first_index; /**< Points to a new pv_options::first_index, likewise. */
    const void *src_index;       /**< Only read. */
    const void *dst_index;       /**< Likewise. */
    const void *table;           /**< Likewise. */
    uint64_t reserved[3];        /**< Must be zero. */
} pv_bindings;

/** Checks and schedules what pv_run() would do. It copies the views, the options and the levels,
 * and touches no data. The caller owns `*plan`, which is NULL after a failure. */
PV_API pv_status pv_plan_create(pv_plan **plan, pv_op op, const pv_view *dst, const pv_view *src,
                                const pv_options *opt);

/** Checks and schedules what pv_run_many() would do. A list of one job gives an ordinary plan. A
 * plan of several jobs on a GPU holds some of that GPU's memory, and creating it waits for a copy
 * there. */
PV_API pv_status pv_plan_create_many(pv_plan **plan, const pv_job *jobs, int64_t count);

/** Runs a plan with `dst` and `src` in place of the `data` of its views; NULL keeps the pointer
 * that was given at creation. A plan of several jobs takes only NULLs. Any address gives the right
 * result, even one that is less aligned or that overlaps. It must lie in the planned memory space,
 * which may not be checked. */
PV_API pv_status pv_plan_run(const pv_plan *plan, void *dst, const void *src, pv_stream stream);

/** pv_plan_run() that can also move the other operands, and set the seed. `bindings` may be NULL.
 */
PV_API pv_status pv_plan_run_with(const pv_plan *plan, const pv_bindings *bindings,
                                  pv_stream stream);

/** Runs a plan of one job on each pair `dst[i]`, `src[i]`, as a batch. The two arrays are in host
 * memory, hold no NULL, and are done with on return. All pairs share the other operands and the
 * seed, so a plan that writes scales or `low_bits` is refused for more than one pair. */
PV_API pv_status pv_plan_run_many(const pv_plan *plan, void *const *dst, const void *const *src,
                                  int64_t count, pv_stream stream);

/** Reports what a plan holds, as pv_explain() does for a call. For several jobs, `launches` counts
 * those of the whole batch, `staged` and `temporary` are set if they hold for any job, and the
 * other members describe the job with the most components. */
PV_API pv_status pv_plan_explain(pv_explanation *out, const pv_plan *plan);

/** Releases a plan, without waiting for the GPU. NULL is allowed. */
PV_API void pv_plan_destroy(pv_plan *plan);

/** Runs `count` jobs. They may differ in everything, but all must run on the CPU or all on one GPU.
 * All are checked before any runs, and the message of a refusal starts with the job's index, from
 * 0, as in "job 3: ". They run in no fixed order, so no job may write a byte that another touches;
 * that is not checked. They may share a `clipped` counter. */
PV_API pv_status pv_run_many(const pv_job *jobs, int64_t count, pv_stream stream);

/** @} */

#endif
