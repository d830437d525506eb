/* An operand that is read, and the bounds on wide loads from it. A load may go beyond the codes
 * that are wanted, but not out of the operand's span, and not onto a page that holds none of its
 * codes. */
#ifndef PVI_CPU_RUN_SOURCE_H
#define PVI_CPU_RUN_SOURCE_H

#include "codec/bits.h"
#include "cpu/schedule/reading.h"

typedef struct pvi_source {
    const uint8_t *data;
    pvi_format format;
    bool gapless;    /* Each page of the span holds a code. */
    pvi_bounds span; /* The operand's bytes, or any part of them. */
} pvi_source;

/* Narrows the span to that of a region, so that no load strays into another thread's part. */
void pvi_source_confine(pvi_source *source, const pvi_operand *operand, int rank,
                        const pvi_box *region);

/* Returns the bytes that may be read around some codes, which have no gap of a page between
 * them. */
static inline pvi_bounds pvi_source_bounds(const pvi_source *source, int64_t first_bit,
                                           int64_t end_bit) {
    if (source->gapless) {
        return source->span;
    }
    const pvi_bounds needed = {first_bit >> 3, (end_bit + 7) >> 3};
    const int64_t skew = (int64_t)((uintptr_t)source->data % PVI_PAGE_BYTES);
    const int64_t page_first = ((needed.first + skew) & -PVI_PAGE_BYTES) - skew;
    const int64_t page_end = ((needed.end + skew + PVI_PAGE_BYTES - 1) & -PVI_PAGE_BYTES) - skew;
    return (pvi_bounds){pvi_min(needed.first, pvi_max(page_first, source->span.first)),
                        pvi_max(needed.end, pvi_min(page_end, source->span.end))};
}

/* Whether a dense run that starts on a byte may be read up to its padded count. */
static inline bool pvi_source_allows_padding(const pvi_source *source, int64_t bit, int64_t count) {
    const int64_t bits = source->format.bits;
    const int64_t end_byte = (bit + pvi_padded_count(count) * bits) >> 3;
    return count % PVI_UNROLL == 0 ||
           end_byte <= pvi_source_bounds(source, bit, bit + count * bits).end;
}

/* Rows `step` bits apart. Each has codes on the pages of its `own` bytes, and is read with `loads`.
 * Both ranges count from the byte that it starts in. */
typedef struct pvi_loaded_rows {
    int64_t step;
    pvi_bounds own;
    pvi_bounds loads;
    int64_t ahead_bytes; /* What lies this far beyond each is prefetched, unless this is 0. */
} pvi_loaded_rows;

/* Counts the rows from `bit` on, up to `most`, whose loads may all be made, and prefetches beyond
 * them. */
int64_t pvi_rows_to_load(const pvi_source *source, const pvi_loaded_rows *given, int64_t bit,
                         int64_t most);

/* Reads `count` codes, `step` bits apart, one at a time. It writes up to 7 bytes past the lanes. */
void pvi_source_read_each(const pvi_source *source, uint8_t *out, int64_t bit, int64_t step,
                          int64_t count);

#endif
