/* Finds the minimum and maximum of f16, bf16 or f32 values by comparing their codes as integers,
 * without decoding them. It also has the fused kernels' loads and indexing. */
#ifndef PVI_CUDA_REDUCE_MINMAX_CUH
#define PVI_CUDA_REDUCE_MINMAX_CUH

#include "cuda/device/thread_block.cuh"
#include "cuda/device/words.cuh"
#include "cuda/reduce/args.h"

namespace pvi {

/* A running minimum and maximum, both of which start from 0. The code that is greatest as a signed
 * integer is the maximum. The greatest as an unsigned one is the minimum, if any value is negative.
 * For 16-bit codes, each half of a word runs on its own until fold() leaves the result in the top
 * half. */
struct alignas(8) MinMax {
    uint32_t max_signed;
    uint32_t max_unsigned;
};

struct Range {
    float low;
    float high;
};

constexpr uint32_t sign_of_word = 0x80000000;

PVI_DEVICE MinMax join(MinMax a, MinMax b) {
    const int32_t max_signed =
        greater(static_cast<int32_t>(a.max_signed), static_cast<int32_t>(b.max_signed));
    return {static_cast<uint32_t>(max_signed), greater(a.max_unsigned, b.max_unsigned)};
}

PVI_DEVICE MinMax join_halves(MinMax a, MinMax b) {
    return {greater_signed_halves(a.max_signed, b.max_signed),
            greater_halves(a.max_unsigned, b.max_unsigned)};
}

/* Reduces across each group of `1 << shift` neighbouring threads, at most a warp, and gives every
 * thread its group's result. */
PVI_DEVICE void join_groups(PerThread<MinMax> &minmax, uint32_t shift) {
    PVI_NO_UNROLL
    for (uint32_t apart = 1U << shift >> 1; apart != 0; apart /= 2) {
        for (const uint32_t thread : Threads()) {
            minmax[thread] = join(minmax[thread], exchange(minmax, thread, apart));
        }
    }
}

template <int Width> PVI_DEVICE MinMax add_word(MinMax minmax, uint32_t word) {
    return Width == 16 ? join_halves(minmax, {word, word}) : join(minmax, {word, word});
}

template <int Width> PVI_DEVICE MinMax fold(MinMax minmax) {
    return Width == 16 ? join(minmax, {minmax.max_signed << 16, minmax.max_unsigned << 16})
                       : minmax;
}

/* Whether a folded min/max met no NaN or Inf. */
PVI_DEVICE bool is_finite(const pvi_float_rows &src, MinMax minmax) {
    return minmax.max_signed < src.infinity && minmax.max_unsigned < (src.infinity | sign_of_word);
}

/* Turns each NaN and Inf in a word into a zero. */
template <int Width> PVI_DEVICE uint32_t finite_codes(const pvi_float_rows &src, uint32_t word) {
    if (Width == 32) {
        return (word & ~sign_of_word) < src.infinity ? word : 0;
    }
    constexpr uint32_t signs = 0x80008000;
    const uint32_t carries = ((word & ~signs) + signs - (src.infinity >> 16) * 0x10001) & signs;
    return word & ~(carries - (carries >> 15));
}

/* Decodes a folded, finite min/max. */
template <int Width> PVI_DEVICE Range range_of(const pvi_float_rows &src, MinMax minmax) {
    const uint32_t lowest = minmax.max_unsigned >= sign_of_word ? minmax.max_unsigned : 0;
    if (Width == 16 && src.is_f16) {
        return {from_f16(lowest >> 16), from_f16(minmax.max_signed >> 16)};
    }
    constexpr uint32_t code_bits = UINT32_MAX << (32 - Width);
    return {pvi_bits_f32(lowest & code_bits), pvi_bits_f32(minmax.max_signed & code_bits)};
}

/* Loads the first `count` codes of a chunk, which must be fewer than all. The rest become zeros. */
template <int Width> PVI_DEVICE Chunk load_some_items(const uint8_t *address, int32_t count) {
    using Code = std::conditional_t<Width == 16, uint16_t, uint32_t>;
    Chunk chunk = {};
    PVI_UNROLL
    for (int k = 0; k < PVI_CHUNK_BITS / Width - 1; k++) {
        const uint32_t code = k < count ? load<Code>(address + k * sizeof(Code)) : 0;
        chunk.word[k * Width / 32] |= code << k * Width % 32;
    }
    return chunk;
}

/* The same for any count, however large or small. */
template <int Width> PVI_DEVICE Chunk load_items(const uint8_t *address, int32_t count) {
    if (count >= PVI_CHUNK_BITS / Width) {
        return load<Chunk>(address);
    }
    return count > 0 ? load_some_items<Width>(address, count) : Chunk{};
}

/* An index into a pvi_pitched_array. */
struct RowIndex {
    uint32_t along;
    uint32_t row;
    uint32_t plane;
};

PVI_DEVICE int64_t offset_in(const pvi_pitched_array &array, RowIndex at, int64_t byte = 0) {
    byte = add_product(byte, array.pitch[0], at.along);
    byte = add_product(byte, array.pitch[1], at.row);
    return add_product(byte, array.pitch[2], at.plane);
}

PVI_DEVICE uint8_t *address_in(const pvi_pitched_array &array, RowIndex at) {
    return live(array.data) + offset_in(array, at);
}

} // namespace pvi

#endif
