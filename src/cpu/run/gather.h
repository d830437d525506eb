/* Reads codes into lanes with the shuffles of a pattern; see schedule/pattern.h. */
#ifndef PVI_CPU_RUN_GATHER_H
#define PVI_CPU_RUN_GATHER_H

#include "cpu/run/source.h"

typedef struct pvi_gatherer {
    const pvi_kernels *kernels;
    const pvi_pattern *pattern;

    /* A cache of shuffles for rows that start at a bit which the schedule has none for. */
    pvi_shuffle_set unscheduled;
} pvi_gatherer;

/* Reads `records` records from `bit` on. It may write a period and 16 bytes past their lanes. */
void pvi_gather(pvi_gatherer *gatherer, const pvi_source *source, uint8_t *out, int64_t bit,
                int64_t records);

/* Rows of records, whose lanes follow each other. */
typedef struct pvi_gathered_rows {
    int64_t bit;
    int64_t records;
    int64_t count;
    int64_t step;        /* In bits. */
    int64_t ahead_bytes; /* As in pvi_loaded_rows. */
} pvi_gathered_rows;

/* Does that for each row, and prefetches. */
void pvi_gather_rows(pvi_gatherer *gatherer, const pvi_source *source, uint8_t *out,
                     const pvi_gathered_rows *rows);

#endif
