/* A call between two places, over random bytes, and what the same call gives on the CPU. */
#ifndef PVT_RUNTIME_TRANSFER_H
#define PVT_RUNTIME_TRANSFER_H

#include "cuda/runtime/runtime.h"
#include "runtime/aids.h"

enum {
    MAX_AXES = 3
};

/* The lowest element starts at `start_bits`, whatever the signs of the steps. */
typedef struct layout {
    pv_dtype dtype;
    int64_t step_bits[MAX_AXES];
    int64_t start_bits;
} layout;

enum transfer_trait {
    COUNTS_CLIPPED = 1,
    STOCHASTIC = 2,
    CONJUGATES = 4,
    COMPUTES_SCALES = 8,  /* by pv_quantize_auto() */
    WITH_ZERO_POINT = 16, /* computed too */
    WITH_GLOBAL_SCALE = 32,
    IN_ONE_BUFFER = 64, /* src lies in dst's memory */
    SPECIALIZES = 128,
    TAKES = 256, /* by a shuffled index on axis 0, with a few negative entries */
    PUTS = 512,
    LOOKS_UP = 1024, /* in a table of dst's type */
    HAS_MISSING = 2048
};

typedef struct recipe {
    const char *name;
    pv_op op;
    int32_t rank;
    int64_t extent[MAX_AXES];
    layout dst;
    layout src;
    layout low;              /* if it has a type, in the memory of the packed side */
    int64_t block[MAX_AXES]; /* if not zeros, there is a scale for each block */
    unsigned traits;
    int64_t padding[MAX_AXES]; /* what dst has beyond the extents */
} recipe;

/* recipes.c. Each spans several chunks of 4 KiB. */
extern const recipe recipes[];
extern const int recipe_count;
const recipe *recipe_named(const char *name);

enum transfer_part {
    DST,
    SRC,
    SCALE,
    ZERO_POINT,
    GLOBAL_SCALE,
    CLIPPED,
    INDEX,
    TABLE,
    PART_COUNT
};

typedef struct transfer {
    const recipe *how;
    uint64_t seed;  /* of the bytes of dst and src; those of the parameters never vary */
    int32_t device; /* where it runs, or 0 */
    pv_buffer memory[PART_COUNT];
    pv_buffer before[PART_COUNT];
    pv_buffer wanted[PART_COUNT];
} transfer;

void transfer_begin(transfer *test, const recipe *how, pvi_place dst, pvi_place src);
void transfer_begin_seeded(transfer *test, const recipe *how, pvi_place dst, pvi_place src,
                           uint64_t seed);
void transfer_end(transfer *test);

/* Puts the first bytes back. */
void transfer_restore(const transfer *test);

pv_status transfer_call(const transfer *test, pv_stream stream);

/* What a job points to. */
typedef struct job_structs {
    pv_view dst;
    pv_view src;
    pv_view low;
    pv_options opt;
} job_structs;

/* The same call as a job, which points to `into` and to the transfer. */
pv_job transfer_job(const transfer *test, job_structs *into);

/* The name of a part with a wrong byte, or NULL. These three wait for no stream but the default. */
const char *transfer_wrong_part(const transfer *test);

/* The name of a part that no longer holds its first bytes, or NULL. */
const char *transfer_changed_part(const transfer *test);

/* Whether each bit of dst's memory that is in no element is as before. */
bool transfer_kept_padding(const transfer *test);

/* Runs a recipe in a new stream, and checks it. */
void assert_transfer(const recipe *how, pvi_place dst, pvi_place src);

#endif
