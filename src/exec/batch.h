/* A batch: a list of calls that have all been checked, and sorted by how they run.
 *
 * On a GPU, the jobs whose operands a kernel can reach share a few launches. The others need the
 * CPU or a temporary, and are made again from the list each time that the batch runs. */
#ifndef PVI_EXEC_BATCH_H
#define PVI_EXEC_BATCH_H

#include "exec/job.h"

typedef struct pvi_batch pvi_batch;

/* Checks all the calls, and then runs them. `name` is the public call's. */
pv_status pvi_run_calls(const char *name, const pvi_call_list *calls, pv_stream stream);

/* Checks and schedules the calls, for many runs. What the list refers to must outlive the batch. */
pv_status pvi_batch_create(pvi_batch **batch, const pvi_call_list *calls);

pv_status pvi_batch_run(const char *name, const pvi_batch *batch, pv_stream stream);

/* Describes the batch as pv_plan_explain() does. */
pv_status pvi_batch_explain(pv_explanation *out, const pvi_batch *batch);

/* NULL is allowed. */
void pvi_batch_destroy(pvi_batch *batch);

/* Puts the index of a call in front of the message of its failure, and passes on the status. */
pv_status pvi_blame_call(const pvi_call_list *calls, int64_t index, pv_status status);

#endif
