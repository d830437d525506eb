/* What the ways of summing dense codes share. There is one type for each pvi_summing, which has
 * - Sums, what a thread keeps of one set of codes, with add_chunks(), and add_edge() for the codes
 *   between two bits of a chunk;
 * - Columns, which keeps a set for each position of a vector and gives it up as a Column, and
 *   add_code() for that;
 * - Total, to which absorb() adds a few of either, and its summary_of().
 *
 * Words are in little-endian order by the time that they get here. */
#ifndef PVI_CUDA_REDUCE_SUMMING_CUH
#define PVI_CUDA_REDUCE_SUMMING_CUH

#include "cuda/device/words.cuh"
#include "cuda/reduce/finish.cuh"

namespace pvi {

using ChunkWords = Words<PVI_CHUNK_BITS>;

/* What the meaning of a code depends on. */
struct Meaning {
    pvi_format from;
    const pvi_dense_source &src;
    const float *values; /* As in pvi_dense_source, but in shared memory. */
};

/* The bits of word `j` of a chunk that lie between two bits of the chunk. */
PVI_DEVICE uint32_t mask_between(int32_t first, int32_t end, int j) {
    const auto below = [&](int32_t bit) {
        return funnel_left_clamped(UINT32_MAX, 0, static_cast<uint32_t>(greater(bit - 32 * j, 0)));
    };
    return below(end) & ~below(first);
}

/* ---- Single instructions ---- */

#ifdef __CUDACC__

/* Adds the four products of the bytes of two words to a sum. */
PVI_DEVICE uint32_t add_byte_products(uint32_t a, uint32_t b, uint32_t sum) {
    return __dp4a(a, b, sum);
}

/* The least and the greatest in each half of three words. */
PVI_DEVICE uint32_t least_halves(uint32_t a, uint32_t b, uint32_t c) {
    return __vminu2(__vminu2(a, b), c);
}

PVI_DEVICE uint32_t greatest_halves(uint32_t a, uint32_t b, uint32_t c) {
    return __vmaxu2(__vmaxu2(a, b), c);
}

/* The greater of two values, or NaN if either is. */
PVI_DEVICE float greater_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return a > b || isnan(a) ? a : b;
#endif
}

/* All ones in each half of a word whose sign bit is set, if `selector` is PVI_SIGNS_OF_HALVES. */
PVI_DEVICE uint32_t spread_signs(uint32_t word, uint32_t selector) {
    asm("prmt.b32 %0, %0, 0, %1;" : "+r"(word) : "r"(selector));
    return word;
}

PVI_DEVICE double f64_from_f16(uint32_t code) {
    double value;
    asm("cvt.f64.f16 %0, %1;" : "=d"(value) : "h"(static_cast<uint16_t>(code)));
    return value;
}

#else

inline uint32_t spread_signs(uint32_t word, uint32_t selector) {
    return selector == PVI_SIGNS_OF_HALVES ? (word >> 15 & 0x10001) * 0xffff : 0;
}

inline double f64_from_f16(uint32_t code) {
    return from_f16(code);
}

inline float greater_or_nan(float a, float b) {
    return a > b || isnan(a) ? a : b;
}

inline uint32_t add_byte_products(uint32_t a, uint32_t b, uint32_t sum) {
    for (int shift = 0; shift < 32; shift += 8) {
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    }
    return sum;
}

inline uint32_t least_halves(uint32_t a, uint32_t b, uint32_t c) {
    return (lesser(lesser(a, b), c) & 0xffff0000) | lesser(lesser(a << 16, b << 16), c << 16) >> 16;
}

inline uint32_t greatest_halves(uint32_t a, uint32_t b, uint32_t c) {
    return ~least_halves(~a, ~b, ~c);
}

#endif

} // namespace pvi

#endif
