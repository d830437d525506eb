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

    /* The chain's one stage takes this many components of a lone row straight from src to dst. All
     * others go through buffers. */
    int64_t unbuffered_count;
    pvi_format dst_format;
    pvi_format src_format;
    pvi_chain chain;
    pvi_chain_constants constants;
} pvi_direct_schedule;

/* Returns NULL if the direct path takes the plan, and otherwise says why not. */
const char *pvi_schedule_direct(pvi_direct_schedule *direct, const pvi_plan *plan);

#endif
