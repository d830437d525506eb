/* Prefetches and non-temporal stores from within a stage's loop, for large jobs. There they overlap
 * with the arithmetic, whereas in passes of their own they would leave it waiting. */
#ifndef PVI_CPU_KERNELS_STREAMING_H
#define PVI_CPU_KERNELS_STREAMING_H

SPECIALIZED void prefetch_lines(pvi_prefetch_cursor *ahead, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        pvi_prefetch_to_l2(ahead->next);
        ahead->next += ahead->step_bytes;
    }
}

/* The same to the first-level cache, for a kernel whose tiles are small enough to stay there. */
SPECIALIZED void prefetch_near(pvi_prefetch_cursor *ahead, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        pvi_prefetch_to_l1(ahead->next);
        ahead->next += ahead->step_bytes;
    }
}

/* Keeps the compiler from moving loads past this point. Loads out of address order would mislead
 * the hardware prefetcher. */
SPECIALIZED void compiler_barrier(void) {
    __asm__ volatile("" ::: "memory");
}

/* Whether a stage only multiplies by one number, and neither prefetches nor streams. Its loop is
 * then so short that any other work in it would show. */
static inline bool is_plain_product(const pvi_stage *stage) {
    const pvi_float_args *args = &stage->floats;
    return stage->ahead.step_bytes == 0 && !stage->streams && !args->divide &&
           !args->has_zero_point && args->scale.shift == PVI_UNIFORM_SHIFT &&
           (!args->scales || args->only_scales);
}

#ifdef VECTOR_STREAMS

SPECIALIZED void store_result(uint8_t *to, vu8 value, bool streams) {
    if (streams) {
        stream_by_segments(to, value);
    } else {
        store(to, value);
    }
}

SPECIALIZED void store_result_segment(uint8_t *to, segment value, bool streams) {
    if (streams) {
        stream_segment(to, value);
    } else {
        store_segment(to, value);
    }
}

#else

SPECIALIZED void store_result(uint8_t *to, vu8 value, bool streams) {
    (void)streams;
    store(to, value);
}

SPECIALIZED void store_result_segment(uint8_t *to, segment value, bool streams) {
    (void)streams;
    store_segment(to, value);
}

#endif

SPECIALIZED void store_results(uint8_t *to, const vu8 *values, int64_t count, bool streams) {
    if (streams) {
        for (int64_t i = 0; i < count; i++) {
            store_result(to + i * BYTES, values[i], true);
        }
    } else {
        for (int64_t i = 0; i < count; i++) {
            store_result(to + i * BYTES, values[i], false);
        }
    }
}

/* Stores a line's worth. If it `streams`, that is one whole line. */
SPECIALIZED void store_line(uint8_t *to, const vu8 *values, bool streams) {
#ifdef VECTOR_STREAMS
    if (streams) {
        for (int64_t i = 0; i < LINE_VECTORS; i++) {
            stream(to + i * BYTES, values[i]);
        }
        return;
    }
#endif
    store_results(to, values, LINE_VECTORS, streams);
}

/* Stores the first segments of all the vectors, then their second segments, and so on. That undoes
 * the order which interleaving within segments leaves. */
SPECIALIZED void store_in_segment_order(uint8_t *to, const vu8 *values, int64_t count,
                                        bool streams) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++) {
        segment parts[SEGMENTS];
        for (int64_t k = 0; k < SEGMENTS; k++) {
            const int64_t number = i * SEGMENTS + k;
            parts[k] = extract_segment(values[number % count], (int)(number / count));
        }
        if (streams && SEGMENTS == 2) { /* Joining them would be undone at once. */
            store_result_segment(to + i * BYTES, parts[0], true);
            store_result_segment(to + i * BYTES + PVI_SEGMENT_BYTES, parts[SEGMENTS - 1], true);
        } else {
            store_result(to + i * BYTES, join_segments(parts), streams);
        }
    }
}

#endif
