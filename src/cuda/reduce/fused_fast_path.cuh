/* The fused kernels' fast path: quantizes finite values by a scale that was computed from them,
 * without bytecode. See pvi_fast_path. */
#ifndef PVI_CUDA_REDUCE_FUSED_FAST_PATH_CUH
#define PVI_CUDA_REDUCE_FUSED_FAST_PATH_CUH

#include "cuda/reduce/store_scales.cuh"

namespace pvi {

/* What a thread needs in order to quantize a block. */
struct alignas(16) Divider {
    float scale;
    float reciprocal; /* 0 if the block cannot take the fast path. */
    float zero_point;
    /* Added to the bits of quotient + integer_lift, this gives the quotient's count. */
    int32_t count_offset;
};

PVI_DEVICE Divider make_divider(const pvi_fast_path &fast_path, Range range, BlockParams params) {
    /* A block of zeros gets the smallest scale there is, but any positive one gives the same
     * codes. */
    const float scale =
        range.low == range.high && params.scale > 0 ? max_number(params.scale, 1) : params.scale;
    const bool is_ordinary = scale >= 0x1p-80F && scale <= 0x1p80F &&
                             range.low > scale * (fast_path.least - params.zero_point) &&
                             range.high < scale * (fast_path.most - params.zero_point);
    const int32_t count_offset = fast_path.zero_count + to_i32(params.zero_point) -
                                 static_cast<int32_t>(pvi_f32_bits(integer_lift));
    return {scale, is_ordinary ? 1 / scale : 0, params.zero_point, count_offset};
}

template <int To> struct FastPath {
    static constexpr int items = PVI_HALF_ITEMS;
    static constexpr int word_items = 32 / To;
    using Codes = Words<items * To>;

    /* Divides as divide_by() does, but with no test of the values. A remainder can underflow only
     * where the quotient is below 2^-20. The quotient then keeps its sign, and no code here depends
     * on more. */
    static PVI_DEVICE void divide(const Divider &by, float (&values)[items]) {
        if (pvi_f32_bits(by.scale) << 9 == 0) {
            PVI_UNROLL
            for (int k = 0; k < items; k++) {
                values[k] *= by.reciprocal;
            }
            return;
        }
        PVI_UNROLL
        for (int k = 0; k < items; k++) {
            const float estimate = values[k] * by.reciprocal;
            values[k] = fmaf(-fmaf(estimate, by.scale, -values[k]), by.reciprocal, estimate);
        }
    }

    template <class Encode> static PVI_DEVICE Codes each_word(const float *values, Encode encode) {
        Codes codes;
        PVI_UNROLL
        for (int i = 0; i < Codes::count; i++) {
            codes.word[i] = encode(values + i * word_items);
        }
        return codes;
    }

    static PVI_DEVICE uint32_t to_integers(const pvi_fast_path &fast_path, int32_t count_offset,
                                           const float *values) {
        uint32_t word = fast_path.word_offset;
        PVI_UNROLL
        for (int k = 0; k < word_items; k++) {
            const auto lifted = static_cast<int32_t>(pvi_f32_bits(values[k] + integer_lift));
            const int32_t count = greater(lesser(lifted + count_offset, fast_path.most_count), 0);
            word += static_cast<uint32_t>(count) << k * To;
        }
        return word ^ fast_path.word_signs;
    }

    static PVI_DEVICE uint32_t to_levels(const pvi_fast_path &fast_path, const pvi_buckets &buckets,
                                         const float *values) {
        uint32_t word = 0;
        PVI_UNROLL
        for (int k = 0; k < word_items; k++) {
            const uint32_t bucket = pvi_bucket_of(&fast_path, values[k]);
            const uint32_t sign_if_above = pvi_f32_bits(buckets.threshold[bucket] - values[k]);
            word += uint32_t{buckets.code[funnel_left(sign_if_above, bucket, 1)]} << k * To;
        }
        return word;
    }

    static PVI_DEVICE uint32_t to_e2m1(const float *values) {
        uint32_t word = 0;
        PVI_UNROLL
        for (int k = word_items - 1; k >= 0; k--) {
            word = funnel_left(pvi_f32_bits(values[k]), word, 1) * 8 + lifted_e2m1(values[k]);
        }
        return word - pvi_f32_bits(integer_lift) * 0x11111111;
    }

    template <int Kind> static PVI_DEVICE uint32_t to_fp8(const float *values) {
        return permute_bytes(to_fp8_pair<Kind>(values[0], values[1]),
                             to_fp8_pair<Kind>(values[2], values[3]), 0x5410);
    }

    static PVI_DEVICE bool is_built(const pvi_fast_path &fast_path) {
        return To == 4 || has_fp8_instructions || fast_path.kind == PVI_FAST_PATH_INTEGERS;
    }

    static PVI_DEVICE Codes quantize(const pvi_fast_path &fast_path, const pvi_buckets &buckets,
                                     const Divider &by, float (&values)[items]) {
        divide(by, values);
        if constexpr (To == 4) {
            if (fast_path.kind == PVI_FAST_PATH_E2M1) {
                return each_word(values, [](const float *some) { return to_e2m1(some); });
            }
            if (fast_path.kind == PVI_FAST_PATH_LEVELS) {
                return each_word(
                    values, [&](const float *some) { return to_levels(fast_path, buckets, some); });
            }
        } else if constexpr (has_fp8_instructions) {
            if (fast_path.kind == PVI_FAST_PATH_E4M3FN) {
                return each_word(values,
                                 [](const float *some) { return to_fp8<PV_KIND_E4M3FN>(some); });
            }
            if (fast_path.kind == PVI_FAST_PATH_E5M2) {
                return each_word(values,
                                 [](const float *some) { return to_fp8<PV_KIND_E5M2>(some); });
            }
        }
        return each_word(values, [&](const float *some) {
            return to_integers(fast_path, by.count_offset, some);
        });
    }
};

} // namespace pvi

#endif
