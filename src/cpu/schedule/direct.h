/* The schedule of the direct path. It takes small jobs of dense rows whose parameters are numbers,
 * where setting up a pipeline would take longer than the work. It needs no workspace. */
#ifndef PVI_CPU_SCHEDULE_DIRECT_H
#define PVI_CPU_SCHEDULE_DIRECT_H

#include "cpu/schedule/steps.h"

typedef struct pvi_direct_schedule {
    /* One kernel that does the whole job. If it is NULL, the chain does. */
    pvi_row_kernel *kernel;
    int64_t dst_byte; /* Where the first rows start, from their operands' `data`. */
    int64_t src_byte;
    pvi_row_args rows;

    /* The job is one row, which the chain's one stage takes straight from src to dst. Any other
     * goes through buffers. */
    bool is_unbuffered;
    pvi_format dst_format;
    pvi_format src_format;
    pvi_chain chain;
    pvi_chain_constants constants;
} pvi_direct_schedule;

/* Returns NULL if the direct path takes the plan, and otherwise says why not. */
const char *pvi_schedule_direct(pvi_direct_schedule *direct, const pvi_plan *plan);

#endif
