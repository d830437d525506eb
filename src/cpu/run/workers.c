/* Decides how many threads a pass gets now, and hands its parts to them. */
#include "cpu/run/workers.h"

#include "cpu/pool.h"
#include "cpu/threads.h"

const pvi_box *pvi_take_part(pvi_part_queue *queue, pvi_box *room) {
    if (!queue->parts) {
        const pvi_box *whole = queue->whole;
        queue->whole = NULL;
        return whole;
    }
    const int64_t number =
        atomic_fetch_add_explicit(&queue->next, queue->stride, memory_order_relaxed);
    if (number >= queue->end) {
        return NULL;
    }
    pvi_grid_box(queue->parts, number, room);
    return room;
}

void pvi_bound_plan_of(pvi_plan *part, const pvi_bound_pass *bound, const pvi_box *region) {
    pvi_plan_of_box(part, bound->pass->plan, region);
    pvi_plan_bind(part, bound->binding);
}

/* It is not inlined, so that its copy of the plan leaves the stack before the work starts. */
__attribute__((noinline)) static bool outputs_share_bytes(const pvi_bound_pass *bound) {
    pvi_plan plan = *bound->pass->plan;
    pvi_plan_bind(&plan, bound->binding);
    return pvi_operands_may_share_bytes(&plan, bound->pass->work.apart_roles);
}

/* A schedule may be run where threads are not to be had, or at addresses that forbid them. */
static int threads_now(const pvi_bound_pass *bound) {
    const pvi_work *work = &bound->pass->work;
    if (work->threads == 1 || (work->apart_roles != 0 && outputs_share_bytes(bound))) {
        return 1;
    }
    return (int)pvi_min(work->threads, pvi_thread_count(bound->pass->plan->threads, work->bytes));
}

typedef struct round_of_parts {
    pvi_worker *worker;
    void *context;
    pvi_part_queue queue;
} round_of_parts;

static bool has_parts_left(pvi_part_queue *queue) {
    return atomic_load_explicit(&queue->next, memory_order_relaxed) < queue->end;
}

static void start_worker(void *context, int64_t number) {
    (void)number;
    round_of_parts *round = context;
    pvi_workspace *workspace = has_parts_left(&round->queue) ? pvi_thread_workspace() : NULL;
    if (workspace) {
        round->worker(round->context, workspace, &round->queue);
    }
}

void pvi_run_workers(const pvi_bound_pass *bound, const pvi_box *whole, pvi_worker *worker,
                     void *context) {
    const pvi_work *work = &bound->pass->work;
    const int threads = threads_now(bound);
    if (threads == 1) {
        pvi_part_queue queue = {.whole = whole};
        worker(context, bound->callers_workspace, &queue);
        return;
    }
    for (int first = 0; first < work->rounds; first++) {
        round_of_parts round = {
            worker,
            context,
            {&work->parts, NULL, first, work->rounds, pvi_grid_box_count(&work->parts)},
        };
        pvi_run_tasks(threads, start_worker, &round, threads);
        /* Parts are left only if every task went to a thread that had no workspace. */
        if (has_parts_left(&round.queue)) {
            worker(context, bound->callers_workspace, &round.queue);
        }
    }
}
