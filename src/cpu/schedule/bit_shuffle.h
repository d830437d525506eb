/* Makes a bit shuffle (kernels/record_args.h) from a list of the bits that it moves. */
#ifndef PVI_CPU_SCHEDULE_BIT_SHUFFLE_H
#define PVI_CPU_SCHEDULE_BIT_SHUFFLE_H

#include "cpu/kernels/record_args.h"

/* So many neighbouring bits of a unit go from one place to another. */
typedef struct pvi_bit_span {
    uint16_t from;
    uint16_t to;
    uint16_t bits;
    uint16_t extension; /* If its top bit is a sign, so many bits above that become copies of it. */
} pvi_bit_span;

enum {
    PVI_MAX_BIT_SPANS = 512,

    /* At worst each move takes one piece of a span. A record's 256 fields are cut at its 256 bytes
     * and at those of its lanes, and the 128 bits of one segment may be made twice. */
    PVI_MAX_BIT_MOVES = 3 * 256 + 128
};

/* A unit of each side has at most 512 bytes. No two spans go to the same bit. */
typedef struct pvi_bit_map {
    int in_bytes;
    int out_bytes;
    int count;
    pvi_bit_span span[PVI_MAX_BIT_SPANS];
} pvi_bit_map;

/* Writes the shuffle's moves to `moves`. It has no law. */
void pvi_make_bit_shuffle(pvi_bit_shuffle *shuffle, pvi_bit_move *moves, const pvi_bit_map *map);

#endif
