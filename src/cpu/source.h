/* An operand that is read, and how far beyond its codes a wide load may go: not out of its span,
 * and not onto a page that has none of them. */
#ifndef PVI_CPU_SOURCE_H
#define PVI_CPU_SOURCE_H

#include "codec/bits.h"
#include "cpu/kernels/kernels.h"
#include "plan/plan.h"

/* Bytes from `data`. */
typedef struct pvi_bounds {
    int64_t first;
    int64_t end;
} pvi_bounds;

typedef struct pvi_source {
    const uint8_t *data;
    pvi_format format;
    bool gapless;    /* each page of the span has a code */
    pvi_bounds span; /* or any part of it */
} pvi_source;

/* Sets the span and looks for gaps. */
void pvi_source_measure(pvi_source *source, const pvi_plan *plan, int role);

/* What may be read around some codes that have no gap of a page between them. */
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

/* Whether a dense run from the start of a byte may be read in whole groups. */
static inline bool pvi_source_has_groups(const pvi_source *source, int64_t bit, int64_t count) {
    const int64_t bits = source->format.bits;
    const int64_t end_byte = (bit + ((count + PVI_UNROLL - 1) & -PVI_UNROLL) * bits) >> 3;
    return count % PVI_UNROLL == 0 ||
           end_byte <= pvi_source_bounds(source, bit, bit + count * bits).end;
}

/* Reads `count` codes, `step` bits apart, one at a time. It writes up to 7 bytes past the lanes. */
void pvi_source_read_each(const pvi_source *source, uint8_t *out, int64_t bit, int64_t step,
                          int64_t count);

#endif
