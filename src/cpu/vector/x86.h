/* What AVX2 and AVX-512 share. */
#ifndef PVI_CPU_VECTOR_X86_H
#define PVI_CPU_VECTOR_X86_H

#include "cpu/vector/types.h"

#include <immintrin.h>

#define VECTOR_STREAMS 1

static inline __m128i load_128(const uint8_t *from) {
    return (__m128i)load_window(from);
}

static inline window shuffle_window(window bytes, window index) {
    return (window)_mm_shuffle_epi8((__m128i)bytes, (__m128i)index);
}

static inline void stream_window(uint8_t *to, window value) {
    _mm_stream_si128((void *)to, (__m128i)value);
}

static inline void stream_fence(void) {
    _mm_sfence();
}

#endif
