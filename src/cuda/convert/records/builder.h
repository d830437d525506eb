/* What the files that schedule records share. Plans have dense values, and records on bytes. */
#ifndef PVI_CUDA_CONVERT_RECORDS_BUILDER_H
#define PVI_CUDA_CONVERT_RECORDS_BUILDER_H

#include "base/error.h"
#include "cuda/convert/convert.h"
#include "cuda/convert/records/args.h"
#include "plan/records.h"

/* ---- grid.c ---- */

/* What a kernel's threads take. */
typedef struct pvi_record_units {
    int role;       /* The side whose rows are counted in units. */
    int unit_bytes; /* The size of a unit there. */
    bool may_skew;  /* Units are aligned words, and a row may start inside one. */
    int groups;     /* A row is cut at multiples of so many groups: 1, 2 or 4. */
    int round_sections;
    int most_sections;
} pvi_record_units;

/* Fills in a zeroed grid, and returns its thread blocks. */
uint32_t pvi_make_record_grid(pvi_record_grid *grid, const pvi_plan *plan,
                              const pvi_record_units *units);

/* ---- plain_table.c ---- */

/* These fill in the table, and the members that go with it, of zeroed arguments that have their
 * `value_bytes`. They return whether the kernel must also run bytecode. */
bool pvi_set_decoding_table(pvi_plain_record_args *args, const pvi_plan *plan);
bool pvi_set_encoding_table(pvi_plain_record_args *args, const pvi_plan *plan);

/* ---- plain_schedule.c and scaled_schedule.c ---- */

/* Each says why its kernels do not take a plan, or returns NULL. They take any plan whose values
 * are aligned lanes, and that converts nothing. */
const char *pvi_plain_records_obstacle(const pvi_plan *plan);
const char *pvi_scaled_records_obstacle(const pvi_plan *plan);

pv_status pvi_schedule_plain_records(const pvi_plan *plan, pvi_scheduler *scheduler);
pv_status pvi_schedule_scaled_records(const pvi_plan *plan, pvi_scheduler *scheduler);

#endif
