/* Memory for the many arrays of a batch, on the processor under test. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include "harness/arena.h"

enum {
    /* Each array starts at a multiple of this, as one from cudaMalloc does. */
    POOL_ALIGN_BYTES = 256
};

typedef enum pool_kind {
    ONE_ALLOCATION,      /* the arrays follow each other, as from a caching allocator */
    ALLOCATION_PER_ARRAY /* each array comes from its own pv_alloc() */
} pool_kind;

typedef struct pool {
    pool_kind kind;
    pv_space space;
    region unused;                  /* what is left of the one allocation */
    struct allocation *allocations; /* or the list of separate ones */
} pool;

/* `capacity_bytes` must hold all the arrays with their alignment. Only one pool is open at a time.
 */
bool pool_open(pool *memory, pool_kind kind, int64_t capacity_bytes, const settings *options);

/* These are arena_input() and arena_output() for regions that last until the pool is closed. */
bool pool_input(pool *memory, region *out, int64_t size_bytes, pattern_key content);
bool pool_output(pool *memory, region *out, int64_t size_bytes, int byte);

/* A zeroed pool may be closed. */
void pool_close(pool *memory);

#endif
