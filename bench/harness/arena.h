/* Buffers that are kept from one job to the next: one for each use in each memory space. */
#ifndef BENCH_ARENA_H
#define BENCH_ARENA_H

#include "harness/pattern.h"
#include "harness/spec.h"

enum arena_use {
    ARENA_SRC,
    ARENA_DST,
    ARENA_CLIPPED,
    ARENA_BASELINE_SRC,
    ARENA_BASELINE_DST,
    ARENA_POOL,
    ARENA_INDEX,
    ARENA_INDEX_DRAFT,
    ARENA_TABLE,
    ARENA_FIRST_PARAM,
    ARENA_USE_COUNT = ARENA_FIRST_PARAM + PARAM_COUNT
};

/* It starts on a page, and lasts until its arena is next asked for. */
typedef struct region {
    uint8_t *bytes;
    int64_t size_bytes;
    pv_space space;
    const pattern *content; /* NULL for an output */
} region;

/* Repeats a region's pattern over its bytes. */
bool region_fill(const region *to);

bool arena_input(region *out, int use, pv_space space, int64_t size_bytes, pattern_key content);

/* Sets every byte, which also makes the system back each page before any timing. */
bool arena_output(region *out, int use, pv_space space, int64_t size_bytes, int byte);

void arenas_release(void);

#endif
