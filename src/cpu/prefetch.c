#include "cpu/prefetch.h"

#include "cpu/kernels.h"

void pvi_prefetcher_init(pvi_prefetcher *prefetcher, const pvi_operand *operand,
                         const pvi_layout *layout) {
    pvi_level *sorted = prefetcher->layout.level;
    prefetcher->operand = operand;
    prefetcher->layout.rank = layout->rank;
    for (int i = 0; i < layout->rank; i++) {
        int place = i;
        for (; place > 0 && pvi_abs(sorted[place - 1].step) > pvi_abs(layout->level[i].step);
             place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = layout->level[i];
    }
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
        pvi_prefetch_line(line);
    }
}

void pvi_prefetch(const pvi_prefetcher *prefetcher, int64_t bit, const int64_t *extent) {
    const pvi_layout *layout = &prefetcher->layout;
    int64_t span_bits = prefetcher->operand->format.bits;
    for (int i = 0; i < prefetcher->near; i++) {
        const pvi_level *level = &layout->level[i];
        const int64_t reach = (pvi_level_extent(level, extent) - 1) * level->step;
        bit += pvi_min(reach, 0);
        span_bits += pvi_abs(reach);
    }
    const uintptr_t data = (uintptr_t)prefetcher->operand->data;
    const uintptr_t more_bytes = (uintptr_t)(span_bits - 1) / 8;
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
