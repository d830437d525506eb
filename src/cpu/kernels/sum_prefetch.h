/* How the kernels that sum prefetch. They only read, and one thread reads fastest when the hardware
 * follows many streams for it at once, each in a page of its own. */
#ifndef PVI_CPU_KERNELS_SUM_PREFETCH_H
#define PVI_CPU_KERNELS_SUM_PREFETCH_H

#include "cpu/tuning.h"

enum {
    WINDOW_PAGES = 16,
    WINDOW_BYTES = WINDOW_PAGES * PVI_PAGE_BYTES
};

/* For runs that follow each other closely, this is WINDOW_BYTES. Otherwise it is how far ahead to
 * prefetch, or 0. */
static inline uintptr_t run_lookahead(const pvi_code_rows *rows, int bits) {
    const int64_t row_bytes = pvi_ceil_div(rows->length * bits, 8);
    if (rows->successor_bytes == 0 || rows->successor_bytes <= 2 * row_bytes) {
        return rows->successor_bytes == 0 ? 0 : WINDOW_BYTES;
    }
    return (uintptr_t)(pvi_ceil_div(PVI_TUNE_RUN_PREFETCH_BYTES, row_bytes) *
                       rows->successor_bytes) |
           1;
}

/* Prefetches for `bytes` bytes of a run. Runs are one stream, so while a window of pages is read,
 * the next is prefetched a line from each page in turn. */
SPECIALIZED void prefetch_for_run(const uint8_t *in, int64_t bytes, uintptr_t lookahead) {
    if (bytes < PVI_LINE_BYTES && (uintptr_t)in % PVI_LINE_BYTES >= (uintptr_t)bytes) {
        return;
    }
    for (int64_t i = 0; i < bytes; i += PVI_LINE_BYTES) {
        const uintptr_t ahead = (uintptr_t)(in + i) + lookahead;
        if (lookahead == WINDOW_BYTES) {
            const uintptr_t page = ahead / PVI_LINE_BYTES % WINDOW_PAGES;
            pvi_prefetch_to_l1(ahead / WINDOW_BYTES * WINDOW_BYTES + page * PVI_PAGE_BYTES +
                               ahead / WINDOW_PAGES % PVI_PAGE_BYTES);
            pvi_prefetch_to_l1((uintptr_t)(in + i) + PVI_TUNE_NEAR_PREFETCH_BYTES);
        } else {
            pvi_prefetch_to_l2(ahead);
        }
    }
}

/* How far ahead of a place in its row each row of a panel is prefetched. Past its end, a row goes
 * on in its successor, and a short one is prefetched two rows ahead. */
static inline uintptr_t column_lookahead(const pvi_code_rows *rows, int64_t place_bytes, int bits) {
    const int64_t row_bytes = (rows->length * bits + 7) >> 3;
    const int64_t gap = rows->successor_bytes - row_bytes;
    const int64_t near = PVI_TUNE_NEAR_PREFETCH_BYTES;
    if (rows->successor_bytes == 0 || (gap > PVI_LINE_BYTES && row_bytes < near)) {
        return (uintptr_t)(2 * rows->successor_bytes);
    }
    return (uintptr_t)(place_bytes + near < row_bytes ? near : near + gap);
}

#endif
