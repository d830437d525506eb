/* The table in device memory from which one launch runs many jobs of the same kernel.
 *
 * Each thread block reads its entry, copies that job's arguments into shared memory, writes the
 * job's addresses into the copy, and then does the work of some of the thread blocks that the job
 * would have had alone. Jobs of one shape share their arguments, and differ only in the binding. */
#ifndef PVI_CUDA_DEVICE_BATCH_TABLE_H
#define PVI_CUDA_DEVICE_BATCH_TABLE_H

#include "cuda/device/args.h"
#include "cuda/device/launch.h"

/* Everything in the table starts at a multiple of this many bytes, and offsets count such units. */
enum {
    PVI_TABLE_UNIT_BYTES = 16
};

typedef struct pvi_batch_entry {
    uint32_t args;    /* The offset of the job's arguments. */
    uint32_t binding; /* The offset of its pvi_batch_binding. */
    uint32_t first_block;
    uint16_t block_count;
    uint16_t args_units;
} pvi_batch_entry;

/* What is added to a bound value when the kernel runs. */
enum pvi_batch_origin {
    PVI_ORIGIN_UNUSED, /* The job's arguments have no such field. */
    PVI_ORIGIN_ZERO,
    PVI_ORIGIN_SCRATCH,
    PVI_ORIGIN_PAIR_DST,
    PVI_ORIGIN_PAIR_SRC
};

/* A value for each field in pvi_launch.addresses. */
typedef struct pvi_batch_binding {
    uint64_t value[PVI_MAX_ADDRESSES];
    uint8_t origin[PVI_TABLE_UNIT_BYTES];
} pvi_batch_binding;

/* The addresses of pv_plan_run_many(), as two arrays in device memory. */
typedef struct pvi_pair_arrays {
    uint8_t *const *dst; /* NULL if the launch is not repeated for pairs. */
    uint8_t *const *src;
} pvi_pair_arrays;

typedef struct pvi_batch_args {
    const uint8_t *table;
    uint8_t *scratch;
    pvi_pair_arrays pairs;
    pvi_divisor entry_count; /* The grid has this many thread blocks for each pair. */
    uint32_t entries;        /* The offset of this launch's entries. */
    uint16_t addresses[PVI_MAX_ADDRESSES];
} pvi_batch_args;

/* A batched kernel has this much shared memory in front of its own, for a copy of its arguments. */
#define PVI_BATCH_SHARED_BYTES(args_size) (((args_size) + 127U) & ~127U)

#endif
