/* Runs a pass on one thread or several. Each worker binds the schedule in its own workspace, and
 * then takes parts from a queue until none is left. */
#ifndef PVI_CPU_RUN_WORKERS_H
#define PVI_CPU_RUN_WORKERS_H

#include "cpu/run/workspace.h"

#include <stdatomic.h>

/* A pass, with the addresses for its plan, and the workspace of the thread that made the call. */
typedef struct pvi_bound_pass {
    const pvi_pass *pass;
    const pvi_binding *binding;
    pvi_workspace *callers_workspace;
    pvi_rows_ahead *rows_ahead; /* As in pvi_pipeline. */
} pvi_bound_pass;

typedef struct pvi_part_queue {
    const pvi_grid *parts; /* If this is NULL, the one part is `whole`. */
    const pvi_box *whole;
    _Atomic int64_t next;
    int64_t stride;
    int64_t end;
} pvi_part_queue;

/* Takes the next part, which it may put in `room`. Returns NULL if none is left. */
const pvi_box *pvi_take_part(pvi_part_queue *queue, pvi_box *room);

typedef void pvi_worker(void *context, pvi_workspace *workspace, pvi_part_queue *queue);

/* Runs workers until all parts of a pass are done. `whole` is the space that the parts cut. A
 * thread that can get no workspace leaves its share to the others. */
void pvi_run_workers(const pvi_bound_pass *bound, const pvi_box *whole, pvi_worker *worker,
                     void *context);

/* Makes a simplified plan of one region of a pass, with its addresses, for the reference loops. */
void pvi_bound_plan_of(pvi_plan *part, const pvi_bound_pass *bound, const pvi_box *region);

#endif
