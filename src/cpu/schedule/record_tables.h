/* The tables that the CPU's kernels need to decode or to encode one record. They depend on nothing
 * else, and take some microseconds to make, so each thread keeps its last few. */
#ifndef PVI_CPU_SCHEDULE_RECORD_TABLES_H
#define PVI_CPU_SCHEDULE_RECORD_TABLES_H

#include "cpu/schedule/bit_shuffle.h"

typedef struct pvi_record_tables {
    bool encodes;
    pvi_bit_shuffle codes; /* Between the record and its lanes, which are bytes if it is scaled. */
    pvi_bit_shuffle inner; /* From a record to its inner scales and minima, if it has those. */
    bool has_signs;        /* Decoding a mixed record needs `signs`. */
    pvi_record record;
    union {
        pvi_repeating signs;    /* The sign bit of each lane, or 0. */
        pvi_lane_bounds bounds; /* For encoding a mixed record. */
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
