/* Byte shuffles for codes that lie close together in a repeating pattern. This one mechanism reads
 * odd widths, either byte order, flips, strides, narrow rows, small transposes and packed records.
 *
 * A record is the codes of an operand's inner dimensions, and the next dimension repeats it. A
 * period is enough records to end at the same bit of a byte that they started at, so that every
 * period can be read with the same shuffles. Each 16 bytes of lanes are merged from one or more
 * shuffles, of 16 bytes of memory each. */
#ifndef PVI_CPU_SCHEDULE_PATTERN_H
#define PVI_CPU_SCHEDULE_PATTERN_H

#include "cpu/schedule/layout.h"

enum {
    PVI_MAX_PERIOD = 128,  /* The most codes in a period. */
    PVI_MAX_SHUFFLES = 32, /* The most shuffles for one. */
    PVI_SPARE_SHUFFLES = 8 /* A set that has more than these takes no further period. */
};

/* How to read the periods that start at one particular bit of a byte. */
typedef struct pvi_period {
    int32_t length;     /* The codes in a period. */
    int32_t bytes;      /* The distance from one period to the next. */
    int32_t first_byte; /* With `end_byte`, the range that the loads for the first period touch. */
    int32_t end_byte;
    int32_t first_shuffle; /* Where its shuffles start in the set. */
    int32_t shuffle_count; /* This is 0 if shuffles cannot read these codes. */
} pvi_period;

/* The periods for some of the eight bits that a row may start at. */
typedef struct pvi_shuffle_set {
    uint32_t known; /* Bit b is set if period[b] is filled in. */
    int shuffle_count;
    pvi_period period[8];
    pvi_shuffle masks[PVI_SPARE_SHUFFLES + PVI_MAX_SHUFFLES];
} pvi_shuffle_set;

typedef struct pvi_pattern {
    pvi_format format;
    int64_t record_count;    /* The codes in a record. */
    int64_t shortest_period; /* The codes in the shortest period. */
    int64_t record_step;     /* The bits from one record to the next. */
    int64_t record_first;    /* With `record_end`, the bits that the first record spans. */
    int64_t record_end;
    int64_t offset_count;
    int32_t offset[PVI_MAX_PERIOD]; /* The bit of each of the first codes. */
    pvi_shuffle_set shuffles;
} pvi_pattern;

/* Makes the pattern of the first `depth` dimensions, with the shuffles for a start at `bit`.
 * `gapless` is as in pvi_read_schedule. Returns false if there is no such pattern. */
bool pvi_pattern_init(pvi_pattern *pattern, pvi_format format, bool gapless, const pvi_dim *dims,
                      int depth, int64_t bit);

/* The codes that an average load gives, rounded down, in a period that starts at `bit`. */
static inline int64_t pvi_codes_per_load(const pvi_pattern *pattern, int64_t bit) {
    const pvi_period *period = &pattern->shuffles.period[bit & 7];
    return period->length / period->shuffle_count;
}

static inline void pvi_shuffle_set_clear(pvi_shuffle_set *set) {
    set->known = 0;
    set->shuffle_count = 0;
}

static inline bool pvi_shuffle_set_is_full(const pvi_shuffle_set *set) {
    return set->shuffle_count > PVI_SPARE_SHUFFLES;
}

static inline bool pvi_shuffle_set_has(const pvi_shuffle_set *set, int64_t bit) {
    return (set->known >> (bit & 7) & 1) != 0;
}

/* Adds the shuffles for a row that starts at `bit` to a set that is not full. */
void pvi_shuffle_set_add(pvi_shuffle_set *set, const pvi_pattern *pattern, int64_t bit);

#endif
