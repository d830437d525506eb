/* A fuzzer's input, read as choices. Zero is always a valid one, and the input is padded with
 * zeros. */
#ifndef PVT_FUZZ_READER_H
#define PVT_FUZZ_READER_H

#include "support/call.h"

/* Each operand starts in one of the arena's parts, and usually in that of its role. */
enum {
    PART_BYTES = 2048,
    ARENA_BYTES = PVT_ROLE_COUNT * PART_BYTES
};

typedef struct reader {
    const uint8_t *data;
    size_t left;
    uint8_t *arena; /* what views point into */
} reader;

uint64_t take(reader *in, int bytes);

bool rarely(reader *in);

/* Mostly below `limit`; sometimes beside a power of two of either sign, or anything. */
int64_t take_number(reader *in, int64_t limit);

pv_dtype take_type(reader *in, pv_dtype complex);

/* Fills in a zeroed call, which may be invalid in any way. */
void take_call(reader *in, pvt_call *call);

/* A call of pv_measure() keeps its outputs in these roles. */
enum {
    MIN_ROLE = PVT_DST,
    MAX_ROLE = PVT_SCALE,
    MEAN_ROLE = PVT_ZERO_POINT,
    STD_ROLE = PVT_OFFSET,
    COUNT_ROLE = PVT_GLOBAL_SCALE
};

/* The same for such a call. */
void take_measuring(reader *in, pvt_call *call);

#endif
