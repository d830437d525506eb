#include "exec/cpu_loop.h"

#include "base/error.h"
#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "cpu/threads.h"

enum {
    MOST_RANGES = 128,
    LEAST_JOBS_PER_THREAD = 4 /* A thread's share must be as large as so many of the largest job. */
};

/* The jobs as ranges of indices, each of which one thread takes. */
typedef struct shared_loop {
    pvi_cpu_body *body;
    const void *context;
    int64_t count;
    int64_t length;            /* Of a range. */
    int64_t done[MOST_RANGES]; /* The jobs of each range that have succeeded. */
} shared_loop;

void pvi_cpu_load_add(pvi_cpu_load *load, const pvi_plan *plan, int64_t copies) {
    const int64_t most = INT64_MAX / 2;
    const int64_t bytes =
        pvi_min(pvi_plan_count(plan) / 8, most / 128) * (plan->conv.from.bits + plan->conv.to.bits);
    int64_t all = most;
    load->total_bytes += pvi_mul_fits(bytes, copies, &all) ? pvi_min(all, most - load->total_bytes)
                                                           : most - load->total_bytes;
    load->largest_bytes = pvi_max(load->largest_bytes, bytes);
    if (plan->threads != 0 && (load->threads == 0 || plan->threads < load->threads)) {
        load->threads = plan->threads;
    }
}

static pv_status run_range(shared_loop *loop, int64_t range) {
    const int64_t first = range * loop->length;
    const int64_t end = pvi_min(first + loop->length, loop->count);
    int64_t index = first + loop->done[range];
    pv_status status = PV_OK;
    while (index < end && (status = loop->body(loop->context, index)) == PV_OK) {
        index++;
    }
    loop->done[range] = index - first;
    return status;
}

static void run_task(void *context, int64_t range) {
    (void)run_range(context, range);
}

pv_status pvi_cpu_loop(const pvi_cpu_load *load, int64_t count, pvi_cpu_body *body,
                       const void *context) {
    PVI_TRY(pvi_cpu_reserve());
    const int threads = pvi_thread_count(load->threads, load->total_bytes);
    const bool shares_jobs =
        threads > 1 && load->largest_bytes <= load->total_bytes / threads / LEAST_JOBS_PER_THREAD;
    const int64_t ranges = shares_jobs ? pvi_min(count, MOST_RANGES) : 1;
    shared_loop loop;
    loop.body = body;
    loop.context = context;
    loop.count = count;
    loop.length = pvi_ceil_div(count, ranges);
    memset(loop.done, 0, (size_t)ranges * sizeof loop.done[0]);
    if (shares_jobs) {
        pvi_run_tasks(threads, run_task, &loop, ranges);
    }
    /* This thread takes up any job that failed on another, and so has the message if it fails
     * again.
     */
    for (int64_t range = 0; range < ranges; range++) {
        PVI_TRY(run_range(&loop, range));
    }
    return PV_OK;
}
