/* What the runs kernel and the columns kernel share: loading, and their instances. */
#ifndef PVI_CUDA_REDUCE_DENSE_CUH
#define PVI_CUDA_REDUCE_DENSE_CUH

#include "cuda/reduce/sum_bits.cuh"
#include "cuda/reduce/sum_bytes.cuh"
#include "cuda/reduce/sum_floats.cuh"
#include "cuda/reduce/sum_halves.cuh"

namespace pvi {

/* Loads up to `Count` vectors, `stride` bytes apart. The rest are zeros. `WithLine` pays where a
 * warp reads parts of cache lines. */
template <int Width, bool WithLine, int Bits, int Count>
PVI_DEVICE void load_vectors(Words<Bits> (&vectors)[Count], const uint8_t *address, int64_t stride,
                             int count, bool big_endian) {
    if (count == Count) {
        PVI_UNROLL
        for (int i = 0; i < Count; i++, address = opaque(address + stride)) {
            vectors[i] = load_global_words<Bits, WithLine>(in_global(address));
        }
    } else {
        keep_branch();
        PVI_UNROLL
        for (int i = 0; i < Count; i++, address = opaque(address + stride)) {
            vectors[i] = i < count ? load_words<Bits>(in_global(address)) : Words<Bits>{};
        }
    }
    if (Width != 8 && big_endian) {
        keep_branch();
        PVI_UNROLL
        for (int i = 0; i < Count; i++) {
            swap_order<Width>(vectors[i]);
        }
    }
}

/* Copies the values of short codes to shared memory, for a kernel that looks them up. */
template <class Summing>
PVI_DEVICE Meaning share_values(const pvi_finishing &finishing, const pvi_dense_source &src,
                                uint8_t *shared) {
    if constexpr (Summing::bits < 4 || Summing::bits > 8 ||
                  std::is_same_v<Summing, ByteSumming<Summing::bits>>) {
        return {finishing.from, src, nullptr};
    } else {
        auto *values = reinterpret_cast<float *>(shared);
        for (const uint32_t thread : Threads()) {
            if (thread < 1U << Summing::bits) {
                values[thread] = src.values[thread];
            }
        }
        barrier();
        return {finishing.from, src, values};
    }
}

/* The instance of a dense kernel for a pvi_kernel, whose second width is its pvi_summing. */
template <template <class> class Kernel> pvi_entry dense_entries(pvi_kernel kernel) {
    switch (kernel.to_bits) {
    case PVI_SUMS_BITS:
        return with_width<1, 2>(kernel.from_bits, [](auto bits) {
            return both_entries<Kernel<BitSumming<decltype(bits)::value>>>();
        });
    case PVI_SUMS_BYTES:
        return with_width<4, 8>(kernel.from_bits, [](auto bits) {
            return both_entries<Kernel<ByteSumming<decltype(bits)::value>>>();
        });
    case PVI_SUMS_HALVES:
        return both_entries<Kernel<HalfSumming>>();
    case PVI_SUMS_FLOATS:
        return with_width<4, 8, 32>(kernel.from_bits, [](auto bits) {
            return both_entries<Kernel<DecodedSumming<decltype(bits)::value, float>>>();
        });
    default:
        return with_width<32, 64>(kernel.from_bits, [](auto bits) {
            return both_entries<Kernel<DecodedSumming<decltype(bits)::value, double>>>();
        });
    }
}

} // namespace pvi

#endif
