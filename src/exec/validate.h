/* The checks that only the machine can make: that each view's memory is where its label says, and
 * that a stream which is capturing a graph can hold the work. */
#ifndef PVI_EXEC_VALIDATE_H
#define PVI_EXEC_VALIDATE_H

#include "exec/job.h"
#include "memory/labels.h"

/* Checks the labels of a job that runs on the CPU, if this thread has used a GPU; so it starts no
 * CUDA. `*shared_spaces` gets those of its operands that a GPU may be using too. */
pv_status pvi_validate_on_cpu(const pvi_job *job, pvi_spaces *shared_spaces);

/* For such a job. `name` is the public call's. */
pv_status pvi_refuse_capture_of_cpu_work(const char *name, pv_stream stream);

/* Does that, and then waits until the CPU may touch memory in those spaces. */
pv_status pvi_wait_for_spaces(const char *name, pvi_spaces shared_spaces, pv_stream stream);

static inline pv_status pvi_wait_before_cpu_work(const char *name, pvi_spaces shared_spaces,
                                                 pv_stream stream) {
    return shared_spaces ? pvi_wait_for_spaces(name, shared_spaces, stream) : PV_OK;
}

/* Checks the labels of a job whose GPU is current. `met` is NULL outside a batch. */
pv_status pvi_check_labels_on_gpu(const pvi_job *job, pvi_met_allocations *met, pv_stream stream);

/* Why no graph can hold a job on a GPU, or NULL if one can. */
const char *pvi_capture_obstacle(const pvi_job *job);

/* Fails if the stream is capturing, with such a reason; NULL is no reason, and costs nothing. */
pv_status pvi_refuse_capture(const char *name, const char *obstacle, pv_stream stream);

/* Those three in a row. */
pv_status pvi_validate_on_gpu(const pvi_job *job, pv_stream stream);

#endif
