/* The vector operations that AVX2 and AVX-512 share. */
#ifndef PVI_CPU_SIMD_X86_H
#define PVI_CPU_SIMD_X86_H

#include "cpu/simd/types.h"

#include <immintrin.h>

#define VECTOR_STREAMS 1

static inline __m128i load_128(const uint8_t *from) {
    return (__m128i)load_segment(from);
}

static inline segment shuffle_segment(segment bytes, segment index) {
    return (segment)_mm_shuffle_epi8((__m128i)bytes, (__m128i)index);
}

/* The barrier keeps the stores in order. Going back and forth between two lines would flush each
 * before it is full, which is several times slower. */
static inline void stream_segment(uint8_t *to, segment value) {
    _mm_stream_si128((void *)to, (__m128i)value);
    __asm__ volatile("" ::: "memory");
}

static inline void stream_fence(void) {
    _mm_sfence();
}

#endif
