/* A stage's dealings with memory in a large job. Prefetches and streaming stores that are spread
 * through its loop run while it computes; in passes of their own they would leave it waiting. */
#ifndef PVI_CPU_KERNELS_TRAFFIC_H
#define PVI_CPU_KERNELS_TRAFFIC_H

SPECIALIZED void prefetch_lines(pvi_ahead *ahead, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        pvi_prefetch_line(ahead->next);
        ahead->next += ahead->step_bytes;
    }
}

/* Keeps the compiler from moving loads past this point. Out of order, they would mislead the
 * processor's own prefetching. */
SPECIALIZED void keep_order(void) {
    __asm__ volatile("" ::: "memory");
}

/* Whether a stage only multiplies by one number, in the cache. Its loop is then so short that any
 * other work in it would show. */
static inline bool is_plain_product(const pvi_stage *stage) {
    const pvi_real_args *args = &stage->real;
    return stage->ahead.step_bytes == 0 && !stage->streams && !args->divide &&
           !args->has_zero_point && args->scale->shift == PVI_UNIFORM_SHIFT &&
           (!args->scales || args->only_scales);
}

#ifdef VECTOR_STREAMS

SPECIALIZED void put(uint8_t *to, vu8 value, bool streams) {
    if (streams) {
        stream_by_windows(to, value);
    } else {
        store(to, value);
    }
}

SPECIALIZED void put_window(uint8_t *to, window value, bool streams) {
    if (streams) {
        stream_window(to, value);
    } else {
        store_window(to, value);
    }
}

SPECIALIZED void put_f16(uint8_t *to, vf32 value, bool streams) {
    if (streams) {
        stream_f16(to, value);
    } else {
        store_f16(to, value);
    }
}

#else

SPECIALIZED void put(uint8_t *to, vu8 value, bool streams) {
    (void)streams;
    store(to, value);
}

SPECIALIZED void put_window(uint8_t *to, window value, bool streams) {
    (void)streams;
    store_window(to, value);
}

SPECIALIZED void put_f16(uint8_t *to, vf32 value, bool streams) {
    (void)streams;
    store_f16(to, value);
}

#endif

SPECIALIZED void put_vectors(uint8_t *to, const vu8 *values, int64_t count, bool streams) {
    if (streams) {
        for (int64_t i = 0; i < count; i++) {
            put(to + i * BYTES, values[i], true);
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            put(to + i * BYTES, values[i], false);
        }
    }
}

/* The first windows of all the vectors, then their second ones, and so on. */
SPECIALIZED void put_by_window(uint8_t *to, const vu8 *values, int64_t count, bool streams) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        window parts[WINDOWS];
        for (int64_t k = 0; k < WINDOWS; k++) {
            const int64_t number = i * WINDOWS + k;
            parts[k] = window_of(values[number % count], (int)(number / count));
        }
        if (streams && WINDOWS == 2) { /* the store would only part them again */
            put_window(to + i * BYTES, parts[0], true);
            put_window(to + i * BYTES + PVI_WINDOW_BYTES, parts[WINDOWS - 1], true);
        } else {
            put(to + i * BYTES, join_windows(parts), streams);
        }
    }
}

#endif
