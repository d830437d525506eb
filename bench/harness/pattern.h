/* Random input. A buffer repeats one pattern, so that it fills at the speed of a copy and the check
 * knows each of its bytes without reading them back. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H

#include "harness/bench.h"

/* Whole elements of any float type, times a prime that divides no pitch. */
enum {
    PATTERN_BYTES = 8 * 32749
};

/* An integer type gives random bytes; a float type gives finite values in a bell curve. */
typedef struct pattern_key {
    pv_dtype dtype;
    int32_t first_byte; /* where the first float starts */
    double mean;
    double deviation;
    /* If `gap_bytes` is not 0, one element of that size in 16 is `gap`, low byte first. */
    int32_t gap_bytes;
    uint64_t gap;
} pattern_key;

typedef struct pattern {
    pattern_key key;
    double lowest; /* of the floats, and 0 */
    double highest;
    struct pattern *next;
    uint8_t bytes[PATTERN_BYTES];
} pattern;

/* Returns the pattern for a key, which lasts until patterns_release(), or NULL. */
const pattern *pattern_for(pattern_key key);
void patterns_release(void);

#endif
