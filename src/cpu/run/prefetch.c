/* Walks the cache lines of a tile. */
#include "cpu/run/prefetch.h"

static inline void prefetch_bytes(uintptr_t first, uintptr_t last) {
    for (uintptr_t line = first & ~(uintptr_t)(PVI_LINE_BYTES - 1); line <= last;
         line += PVI_LINE_BYTES) {
        pvi_prefetch_to_l1(line);
    }
}

/* Returns the bits that the `near` dimensions of a tile span, and moves `*bit` to the lowest of
 * them. */
static inline int64_t near_span(const pvi_prefetch_schedule *prefetching, int64_t *bit,
                                const int64_t *extent) {
    int64_t span_bits = prefetching->bits;
    for (int i = 0; i < prefetching->near; i++) {
        const pvi_dim *dim = &prefetching->layout.dim[i];
        const int64_t last = (pvi_dim_extent(dim, extent) - 1) * dim->step;
        *bit += pvi_min(last, 0);
        span_bits += pvi_abs(last);
    }
    return span_bits;
}

/* If the stage makes too few prefetches for the whole range, the start of it is prefetched now. */
static inline pvi_prefetch_cursor leave_to_stage(uintptr_t first, int64_t bytes, int64_t count) {
    const int64_t step = pvi_min(pvi_quotient(bytes + count - 1, count), PVI_LINE_BYTES);
    const uintptr_t later = first + (uintptr_t)pvi_max(bytes - count * step, 0);
    if (later != first) {
        prefetch_bytes(first, later);
    }
    return (pvi_prefetch_cursor){later, (uintptr_t)step};
}

pvi_prefetch_cursor pvi_prefetch_rows_later(pvi_rows_ahead *rows, int64_t components,
                                            int64_t count) {
    int64_t share = (int64_t)((float)components * rows->bytes_per_component) + 1;
    while (rows->position < rows->end) {
        const uintptr_t first =
            rows->data + (uintptr_t)(*rows->position * rows->pitch + rows->done_bytes);
        const int64_t left = rows->row_bytes - rows->done_bytes;
        const int64_t bytes = left < share + PVI_LINE_BYTES ? left : share;
        rows->done_bytes = bytes == left ? 0 : rows->done_bytes + bytes;
        rows->position += bytes == left;
        share -= bytes;
        if (count > 0 && (share <= 1 || rows->position == rows->end)) {
            pvi_prefetch_to_l2(first + (uintptr_t)bytes - 1);
            return leave_to_stage(first, bytes, count);
        }
        for (uintptr_t line = first & -(uintptr_t)PVI_LINE_BYTES; line < first + (uintptr_t)bytes;
             line += PVI_LINE_BYTES) {
            pvi_prefetch_to_l2(line);
        }
        if (share <= 1) {
            break;
        }
    }
    return (pvi_prefetch_cursor){(uintptr_t)rows, 0};
}

pvi_prefetch_cursor pvi_prefetch_later(const pvi_prefetch_schedule *prefetching, uintptr_t data,
                                       int64_t bit, const int64_t *extent, int64_t count) {
    if (prefetching->near < prefetching->layout.rank || count == 0) {
        pvi_prefetch(prefetching, data, bit, extent);
        return (pvi_prefetch_cursor){(uintptr_t)prefetching, 0};
    }
    const int64_t bytes = (near_span(prefetching, &bit, extent) + 7) / 8;
    return leave_to_stage(data + (uintptr_t)(bit >> 3), bytes, count);
}

void pvi_prefetch(const pvi_prefetch_schedule *prefetching, uintptr_t data, int64_t bit,
                  const int64_t *extent) {
    const pvi_layout *layout = &prefetching->layout;
    const uintptr_t more_bytes = (uintptr_t)(near_span(prefetching, &bit, extent) - 1) / 8;
    if (prefetching->near == layout->rank) {
        prefetch_bytes(data + (uintptr_t)(bit >> 3), data + (uintptr_t)(bit >> 3) + more_bytes);
        return;
    }
    const pvi_dim *rows = &layout->dim[prefetching->near];
    const int64_t row_count = pvi_dim_extent(rows, extent);
    pvi_dim_walk at;
    pvi_dim_walk_begin(&at, layout, extent, prefetching->near + 1, bit);
    do {
        for (int64_t row = 0; row < row_count; row++) {
            const uintptr_t first = data + (uintptr_t)((at.bit + row * rows->step) >> 3);
            prefetch_bytes(first, first + more_bytes);
        }
    } while (pvi_dim_walk_next(&at));
}
