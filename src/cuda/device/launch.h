/* A launch: one kernel, its grid, and its arguments. The code beside each kernel schedules a plan
 * by handing launches to a scheduler, and never calls CUDA. The scheduler decides what becomes of
 * them: they may run at once, be kept in a prepared plan, join a batch, or only be named.
 *
 * The plans that this code sees may hold symbolic addresses (see cuda/addresses.h). Those have the
 * true alignment, but must never be read, and each copy of one in the arguments must be listed in
 * the launch, so that binding can replace it. */
#ifndef PVI_CUDA_DEVICE_LAUNCH_H
#define PVI_CUDA_DEVICE_LAUNCH_H

#include "plan/plan.h"

#include <stddef.h>

enum {
    PVI_MAX_ARGS_BYTES = 4096, /* The most that drivers before CUDA 12.1 pass to a kernel. */
    PVI_MAX_ADDRESSES = 12     /* The most fields of one kernel's arguments that are bound. */
};

typedef enum pvi_kernel_family {
    PVI_KERNEL_ROWS,
    PVI_KERNEL_LOOKUP,
    PVI_KERNEL_ANY_ROWS,
    PVI_KERNEL_PERMUTE,
    PVI_KERNEL_TILE_F32,
    PVI_KERNEL_TILE_F64,
    PVI_KERNEL_GENERAL,
    PVI_KERNEL_STEP_COPY,
    PVI_KERNEL_INDICES,
    PVI_KERNEL_DECODE_PLAIN,
    PVI_KERNEL_ENCODE_PLAIN,
    PVI_KERNEL_DECODE_SCALED,
    PVI_KERNEL_ENCODE_SCALED,
    PVI_KERNEL_FUSED_SHORT,
    PVI_KERNEL_FUSED_LONG,
    PVI_KERNEL_REDUCE_RUNS,
    PVI_KERNEL_REDUCE_COLUMNS,
    PVI_KERNEL_REDUCE_GENERAL,
    PVI_KERNEL_REDUCE_JOIN,
    PVI_KERNEL_FAMILIES
} pvi_kernel_family;

/* One compiled kernel. The widths are 0 where its family is not compiled for each. In place of the
 * first, a kernel for scaled records has the width of its values, one for plain records whether
 * it runs bytecode, and that for any rows whether it is extended. In place of the second, a dense
 * reduction has its pvi_summing. */
typedef struct pvi_kernel {
    uint8_t family; /* A pvi_kernel_family. */
    uint8_t from_bits;
    uint8_t to_bits;
} pvi_kernel;

typedef struct pvi_launch {
    pvi_kernel kernel;
    uint32_t blocks;
    uint32_t shared_bytes;
    const void *args;
    uint32_t args_bytes; /* The kernel reads no argument beyond these. */

    /* The offsets of the 64-bit fields of `args` that hold a symbolic address, the symbolic random
     * key, or 0. The list is static, and all launches of a family use a prefix of the same one. */
    uint32_t address_count;
    const uint16_t *addresses;

    /* A scheduler may set this in its own copy: a function to run in place of the built-in one. */
    const void *compiled;
} pvi_launch;

#define PVI_COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

/* What a schedule must suit, beside its plan. */
typedef struct pvi_gpu_target {
    uint32_t shared_bytes;   /* The shared memory that one thread block may take. */
    uint32_t address_period; /* The schedule must hold for addresses that move by multiples of this
                                many bytes. */
    bool over_pcie;          /* dst or src is pinned host memory, so accesses should be wide. */
    bool is_batched;         /* Other jobs share the launch, so this one need not fill the GPU. */
    bool has_pairs;          /* Those are repeats of this one: see cuda/pairs.h. */
    bool is_compiled;        /* The kernels will be compiled for the job: see cuda/jit/. */
} pvi_gpu_target;

typedef struct pvi_scheduler {
    pvi_gpu_target target;
    const char *reason; /* Why the fastest kernel declined the plan, or NULL. */

    /* Takes the next launch, which runs after those before it. It copies what it keeps. */
    pv_status (*emit)(struct pvi_scheduler *scheduler, const pvi_launch *launch);
} pvi_scheduler;

/* Starts a kernel's arguments. Those of a compiled kernel are its key, so even the bytes that it
 * does not use must be the same each time. */
static inline void pvi_begin_args(const pvi_scheduler *scheduler, void *args, size_t size) {
    if (scheduler->target.is_compiled) {
        memset(args, 0, size);
    }
}

/* Records a sentence for pv_explain(), unless a faster kernel has already given its own. */
static inline void pvi_note_reason(pvi_scheduler *scheduler, const char *reason) {
    scheduler->reason = scheduler->reason ? scheduler->reason : reason;
}

#endif
