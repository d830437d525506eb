/* A job that has been scheduled once, to be bound to new addresses and run many times. */
#ifndef PVI_EXEC_PREPARED_H
#define PVI_EXEC_PREPARED_H

#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "exec/job.h"

typedef struct pvi_prepared {
    pvi_cpu_schedule *cpu;
    pvi_spaces shared_spaces; /* See pvi_validate_on_cpu(). */
    pvi_binding binding;      /* The addresses that the job was made with. */

    /* This is NULL for a job that is staged, whose chunks are scheduled as they cross. */
    pvi_gpu_schedule *gpu;
    int64_t scratch_bytes;
    pvi_job job;
} pvi_prepared;

/* Checks the labels of `prepared->job`, which is not empty, and schedules it as if its operands did
 * not overlap. The rest of the struct is zeroed. Whatever this returns, pvi_prepared_free()
 * follows.
 */
pv_status pvi_prepare(pvi_prepared *prepared);

/* Runs the job with a binding whose operands need no temporary. */
pv_status pvi_prepared_run(const pvi_prepared *prepared, const pvi_binding *binding,
                           pv_stream stream);

/* Host arrays of addresses for dst and src. */
typedef struct pvi_pairs {
    void *const *dst;
    const void *const *src;
    int64_t count;
    uint64_t period; /* All equal the first pair's modulo this many bytes, a power of two. */
} pvi_pairs;

/* Runs a job that writes only dst on each pair. No written operand's span meets another's within a
 * pair. It may decline, and then has done nothing: the pairs must run as a batch of unlike jobs. */
pv_status pvi_prepared_run_pairs(const pvi_prepared *prepared, const pvi_pairs *pairs,
                                 pv_stream stream, bool *taken);

void pvi_prepared_free(pvi_prepared *prepared);

#endif
