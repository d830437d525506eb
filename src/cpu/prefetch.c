#include "cpu/prefetch.h"

#include "base/order.h"
#include "cpu/kernels/kernels.h"

void pvi_prefetcher_init(pvi_prefetcher *prefetcher, const pvi_operand *operand,
                         const pvi_layout *layout) {
    pvi_level *sorted = prefetcher->layout.level;
    int64_t steps[PVI_MAX_AXES] = {0};
    int order[PVI_MAX_AXES];
    for (int i = 0; i < layout->rank; i++) {
        steps[i] = layout->level[i].step;
    }
    pvi_order_by_step(order, steps, layout->rank);
    for (int i = 0; i < layout->rank; i++) {
        sorted[i] = layout->level[order[i]];
    }
    prefetcher->operand = operand;
    prefetcher->layout.rank = layout->rank;
    int near = 0;
    for (int64_t span_bits = operand->format.bits;
         near < layout->rank && (pvi_abs(sorted[near].step) - span_bits) / 8 < PVI_LINE_BYTES;
         near++) {
        span_bits += (sorted[near].size - 1) * pvi_abs(sorted[near].step);
    }
    prefetcher->near = near;
}

static inline void prefetch_bytes(uintptr_t first, uintptr_t last) {
    for (uintptr_t line = first & ~(uintptr_t)(PVI_LINE_BYTES - 1); line <= last;
         line += PVI_LINE_BYTES) {
        pvi_prefetch_to_l1(line);
    }
}

/* The bits that the near levels of a box span. `*bit` moves to the lowest of them. */
static inline int64_t near_span(const pvi_prefetcher *prefetcher, int64_t *bit,
                                const int64_t *extent) {
    int64_t span_bits = prefetcher->operand->format.bits;
    for (int i = 0; i < prefetcher->near; i++) {
        const pvi_level *level = &prefetcher->layout.level[i];
        const int64_t reach = (pvi_level_extent(level, extent) - 1) * level->step;
        *bit += pvi_min(reach, 0);
        span_bits += pvi_abs(reach);
    }
    return span_bits;
}

pvi_prefetch_cursor pvi_prefetch_later(const pvi_prefetcher *prefetcher, int64_t bit,
                                       const int64_t *extent, int64_t count) {
    if (prefetcher->near < prefetcher->layout.rank || count == 0) {
        pvi_prefetch(prefetcher, bit, extent);
        return (pvi_prefetch_cursor){(uintptr_t)prefetcher, 0};
    }
    const int64_t bytes = (near_span(prefetcher, &bit, extent) + 7) / 8;
    const int64_t step = pvi_min(pvi_quotient(bytes + count - 1, count), PVI_LINE_BYTES);
    const uintptr_t first = (uintptr_t)prefetcher->operand->data + (uintptr_t)(bit >> 3);
    /* What the steps do not reach is asked for now, and comes first. */
    const uintptr_t later = first + (uintptr_t)pvi_max(bytes - count * step, 0);
    if (later != first) {
        prefetch_bytes(first, later);
    }
    return (pvi_prefetch_cursor){later, (uintptr_t)step};
}

void pvi_prefetch(const pvi_prefetcher *prefetcher, int64_t bit, const int64_t *extent) {
    const pvi_layout *layout = &prefetcher->layout;
    const uintptr_t data = (uintptr_t)prefetcher->operand->data;
    const uintptr_t more_bytes = (uintptr_t)(near_span(prefetcher, &bit, extent) - 1) / 8;
    if (prefetcher->near == layout->rank) {
        prefetch_bytes(data + (uintptr_t)(bit >> 3), data + (uintptr_t)(bit >> 3) + more_bytes);
        return;
    }
    const pvi_level *rows = &layout->level[prefetcher->near];
    const int64_t row_count = pvi_level_extent(rows, extent);
    pvi_slices at;
    pvi_slices_begin(&at, layout, extent, prefetcher->near + 1, bit);
    do {
        for (int64_t row = 0; row < row_count; row++) {
            const uintptr_t first = data + (uintptr_t)((at.bit + row * rows->step) >> 3);
            prefetch_bytes(first, first + more_bytes);
        }
    } while (pvi_slices_next(&at));
}
