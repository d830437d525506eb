/* The tables that the CPU's kernels need to decode or to encode one record. They depend on nothing
 * else, and take some microseconds to make, so each thread keeps its last few. */
#ifndef PVI_CPU_SCHEDULE_RECORD_TABLES_H
#define PVI_CPU_SCHEDULE_RECORD_TABLES_H

#include "cpu/schedule/bit_shuffle.h"

typedef struct pvi_record_tables {
    bool encodes;

    /* Between a plain record and its lanes. For a scaled record it goes from its codes in bytes, or
     * to any inner scales and minima. */
    pvi_bit_shuffle shuffle;
    pvi_record record;
    union {
        pvi_strip_table strips; /* For decoding a scaled record. */
        pvi_lane_bounds bounds; /* For encoding a mixed one. */
    };
    pvi_repeating gaps; /* For encoding: the bits that belong to no value. */
    pvi_bit_move moves[PVI_MAX_BIT_MOVES];
} pvi_record_tables;

enum {
    PVI_KEPT_RECORDS = 8
};

/* It is empty if `count` is 0, whatever else it holds. */
typedef struct pvi_record_cache {
    int count;
    uint8_t order[PVI_KEPT_RECORDS]; /* The numbers of the tables, the last used first. */
    pvi_record_tables tables[PVI_KEPT_RECORDS];
} pvi_record_cache;

/* The result is good until the next call with this cache. */
const pvi_record_tables *pvi_record_tables_for(pvi_record_cache *cache, const pvi_record *record,
                                               bool encodes);

/* Sets the bits of a plain record that belong to none of its first `count` values. */
void pvi_find_gaps(uint8_t *gaps, const pvi_record *record, int count);

#endif
