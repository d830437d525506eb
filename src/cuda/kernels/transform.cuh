/* The scalar function, for a vector of codes in one thread's registers.
 *
 * Every choice is made once for the vector, by a branch that the whole grid takes alike. `From` and
 * `To` are the widths where a kernel knows them, which removes the choices that cannot arise, and
 * otherwise 0. Codes come in with nothing above their width, and may go out with anything there. */
#ifndef PVI_CUDA_KERNELS_TRANSFORM_CUH
#define PVI_CUDA_KERNELS_TRANSFORM_CUH

#include "cuda/kernels/params.cuh"

namespace pvi {

/* In shared memory, for rules with `needs_tables`. */
struct alignas(16) Tables {
    float decoded[PVI_MAX_LEVELS]; /* each source code's value */
    float threshold[PVI_MAX_LEVELS];
    uint8_t level_code[PVI_MAX_LEVELS];
    uint32_t clipped;
};

static_assert(int{PVI_MAX_LEVELS} == PVI_BLOCK_THREADS, "each thread fills one entry");

PVI_DEVICE void fill_tables(const pvi_vector_rule &vector, const float *levels,
                            const uint8_t *level_codes, Tables &tables, uint32_t thread) {
    const pvi_rule &rule = vector.rule;
    const auto count = static_cast<uint32_t>(rule.level_count);
    if (vector.decoding == PVI_CODING_SMALL_FLOAT && thread >> rule.from.bits == 0) {
        tables.decoded[thread] = static_cast<float>(decode_any_code(rule.from, thread, true));
    }
    if (vector.decoding == PVI_CODING_LEVELS && thread < count) {
        tables.decoded[thread] = levels[thread];
    }
    if (vector.encoding == PVI_CODING_LEVELS && thread >> vector.search_levels == 0) {
        tables.threshold[thread] =
            thread + 1 < count ? pvi_level_threshold(levels[thread], levels[thread + 1]) : INFINITY;
        tables.level_code[thread] = thread < count ? level_codes[thread] : 0;
    }
}

template <int N, int From, int To, class Real> struct Transform {
    using Code = std::conditional_t<sizeof(Real) == 8, uint64_t, uint32_t>;
    static constexpr bool wide = sizeof(Real) == 8;

    const pvi_vector_rule &vector;
    const Tables &tables;
    uint32_t imaginary; /* bit k is set if lane k is an imaginary part */
    uint32_t clipped;   /* likewise, on return, if the rule counts */

    /* Whether a side whose width is `Known` can be between `Least` and `Most` bits wide. */
    template <int Known, int Least, int Most>
    static constexpr bool may_be = Known == 0 ? (Least < 64 || wide)
                                              : (Least <= Known && Known <= Most);

    template <class Step> static PVI_DEVICE void each(Step step) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            step(k);
        }
    }

    PVI_DEVICE int32_t sign_extend(Code code) const {
        const int spare = 32 - (From != 0 && From <= 32 ? From : vector.rule.from.bits);
        return static_cast<int32_t>(static_cast<uint32_t>(code) << spare) >> spare;
    }

    template <class T> PVI_DEVICE void conjugate(T (&values)[N]) const {
        if (vector.rule.conjugate) {
            each([&](int k) { values[k] = imaginary >> k & 1 ? -values[k] : values[k]; });
        }
    }

    PVI_DEVICE void decode_integers(const Code (&codes)[N], int32_t (&values)[N]) const {
        if (vector.decoding == PVI_CODING_SIGNED) {
            each([&](int k) { values[k] = sign_extend(codes[k]); });
        } else if (may_be<From, 1, 1> && vector.decoding == PVI_CODING_SIGN) {
            each([&](int k) { values[k] = 2 * static_cast<int32_t>(codes[k]) - 1; });
        } else {
            each([&](int k) { values[k] = static_cast<int32_t>(codes[k]); });
        }
    }

    PVI_DEVICE void clamp_signed(const int32_t (&values)[N], Code (&codes)[N]) const {
        const auto high = static_cast<int32_t>(lesser<uint32_t>(vector.integer_high, INT32_MAX));
        each([&](int k) {
            codes[k] = static_cast<uint32_t>(lesser(greater(values[k], vector.integer_low), high));
        });
    }

    PVI_DEVICE void integers(Code (&codes)[N]) {
        const pvi_rule &rule = vector.rule;
        const bool is_signed = vector.decoding != PVI_CODING_UNSIGNED || rule.conjugate;
        int32_t values[N];
        decode_integers(codes, values);
        conjugate(values);
        const auto bits = [&](int k) { return static_cast<uint32_t>(values[k]); };
        if (rule.shift > 0) {
            each([&](int k) { values[k] = static_cast<int32_t>(bits(k) << rule.shift); });
        } else if (rule.shift < 0 && is_signed) {
            each([&](int k) { values[k] >>= -rule.shift; });
        } else if (rule.shift < 0) {
            each([&](int k) { values[k] = static_cast<int32_t>(bits(k) >> -rule.shift); });
        }
        if (may_be<To, 1, 1> && vector.encoding == PVI_CODING_SIGN) {
            each([&](int k) { codes[k] = is_signed ? ~bits(k) >> 31 : 1; });
            return;
        }
        if (!vector.clamps) {
            each([&](int k) { codes[k] = bits(k); });
            return;
        }
        if (is_signed) {
            clamp_signed(values, codes);
        } else {
            each([&](int k) { codes[k] = lesser(bits(k), vector.integer_high); });
        }
        if (vector.counts) {
            each([&](int k) { clipped |= uint32_t{codes[k] != bits(k)} << k; });
        }
    }

    /* Folds the bits that f32 would round away into the lowest that it keeps. */
    static PVI_DEVICE uint32_t fold_low_bits(uint32_t bits, uint32_t magnitude) {
        return magnitude >> 24 != 0 && (bits & 0xff) != 0 ? (bits & ~0xffU) | 0x100 : bits;
    }

    PVI_DEVICE void decode(Code (&codes)[N], Real (&values)[N]) const {
        const int coding = vector.decoding;
        const auto low = [&](int k) { return static_cast<uint32_t>(codes[k]); };
        if (may_be<From, 32, 32> && coding == PVI_CODING_F32) {
            each([&](int k) { values[k] = pvi_bits_f32(low(k)); });
        } else if (may_be<From, 16, 16> && coding == PVI_CODING_BF16) {
            each([&](int k) { values[k] = pvi_bits_f32(low(k) << 16); });
        } else if (may_be<From, 16, 16> && coding == PVI_CODING_F16) {
            each([&](int k) { values[k] = from_f16(low(k)); });
        } else if (From == 64 || (may_be<From, 64, 64> && coding == PVI_CODING_F64)) {
            each([&](int k) { values[k] = static_cast<Real>(pvi_bits_f64(codes[k])); });
        } else if (may_be<From, 1, 8> && coding >= PVI_CODING_SMALL_FLOAT) {
            each([&](int k) { values[k] = tables.decoded[low(k)]; });
        } else if (may_be<From, 25, 32> && may_be<To, 16, 16> && vector.rounds_twice) {
            each([&](int k) {
                const int32_t value = sign_extend(codes[k]);
                const auto bits = static_cast<uint32_t>(value);
                values[k] = coding == PVI_CODING_UNSIGNED
                                ? static_cast<Real>(fold_low_bits(low(k), low(k)))
                                : static_cast<Real>(static_cast<int32_t>(
                                      fold_low_bits(bits, value < 0 ? ~bits : bits)));
            });
        } else if (coding == PVI_CODING_UNSIGNED) {
            each([&](int k) { values[k] = static_cast<Real>(low(k)); });
        } else {
            int32_t whole[N];
            decode_integers(codes, whole);
            each([&](int k) { values[k] = static_cast<Real>(whole[k]); });
        }
    }

    PVI_DEVICE void round(Real (&values)[N]) const {
        const int mode = vector.rule.rounding;
        if (mode == PV_ROUND_EVEN) {
            each([&](int k) { values[k] = rint(values[k]); });
        } else if (mode == PV_ROUND_DOWN) {
            each([&](int k) { values[k] = floor(values[k]); });
        } else if (mode == PV_ROUND_UP) {
            each([&](int k) { values[k] = ceil(values[k]); });
        } else {
            /* Just under a half carries a tie, and nothing below one, past the next integer. */
            const Real nearly_half = wide ? Real(0x1.fffffffffffffp-2) : Real(0x1.fffffep-2);
            const Real lift = mode == PV_ROUND_AWAY ? nearly_half : 0;
            each([&](int k) { values[k] = trunc(values[k] + copysign(lift, values[k])); });
        }
    }

    template <class Params> PVI_DEVICE void scale(const Params &params, Real (&values)[N]) const {
        if (!pvi_has_scale(&vector.rule)) {
            return;
        }
        if (pvi_divides(&vector.rule)) {
            params.divide(values);
        } else {
            params.apply(PVI_SCALE, values, [](Real x, Real by) { return x * by; });
        }
    }

    PVI_DEVICE void zero_nans(Real (&values)[N]) {
        if (vector.counts) {
            each([&](int k) { clipped |= uint32_t{isnan(values[k])} << k; });
        }
        each([&](int k) { values[k] = isnan(values[k]) ? 0 : values[k]; });
    }

    /* Both directions subtract one parameter, scale, and add the other. */
    template <class Params> PVI_DEVICE void arithmetic(const Params &params, Real (&values)[N]) {
        const pvi_rule &rule = vector.rule;
        const bool promotes = rule.action == PVI_PROMOTE;
        const auto subtract = [](Real x, Real by) { return x - by; };
        const auto add = [](Real x, Real by) { return x + by; };
        if (promotes && rule.has[PVI_ZERO_POINT]) {
            params.apply(PVI_ZERO_POINT, values, subtract);
        } else if (!promotes && rule.has[PVI_OFFSET]) {
            params.apply(PVI_OFFSET, values, subtract);
        }
        scale(params, values);
        if (promotes && rule.has[PVI_OFFSET]) {
            params.apply(PVI_OFFSET, values, add);
        }
        if (promotes || !rule.has[PVI_ZERO_POINT]) {
            return;
        }
        if (!pvi_is_float(rule.to)) {
            zero_nans(values);
        }
        if (vector.encoding > PVI_CODING_SIGNED) {
            params.apply(PVI_ZERO_POINT, values, add);
            return;
        }
        params.apply(PVI_ZERO_POINT, values, [](Real x, Real z) { return x + (z - floor(z)); });
        round(values);
        params.apply(PVI_ZERO_POINT, values, [](Real x, Real z) { return x + floor(z); });
    }

    /* Rules that count never take f64 arithmetic here, so f32 limits serve. */
    PVI_DEVICE void count_outside(const Real (&values)[N]) {
        if (!wide && vector.counts) {
            each([&](int k) {
                const bool inside = values[k] >= vector.clip_low && values[k] <= vector.clip_high;
                clipped |= uint32_t{!inside} << k;
            });
        }
    }

    PVI_DEVICE void encode_whole(Real (&values)[N], Code (&codes)[N]) {
        if (vector.rule.rounding != PV_ROUND_EVEN || vector.counts) {
            round(values);
            count_outside(values);
        }
        if (wide) {
            zero_nans(values);
        }
        if (may_be<To, 32, 32> && vector.integer_high == UINT32_MAX) {
            each([&](int k) { codes[k] = to_u32(values[k]); });
            return;
        }
        int32_t whole[N];
        each([&](int k) { whole[k] = to_i32(values[k]); });
        clamp_signed(whole, codes);
    }

    PVI_DEVICE void encode_levels(const Real (&values)[N], Code (&codes)[N]) const {
        uint32_t place[N] = {};
        Real known[N];
        each([&](int k) { known[k] = isnan(values[k]) ? 0 : values[k]; });
        PVI_NO_UNROLL
        for (uint32_t half = 1U << vector.search_levels >> 1; half != 0; half /= 2) {
            each([&](int k) {
                place[k] += known[k] > tables.threshold[place[k] + half - 1] ? half : 0;
            });
        }
        each([&](int k) { codes[k] = tables.level_code[place[k]]; });
    }

    template <int Kind>
    PVI_DEVICE void encode_fp8(const float (&values)[N], Code (&codes)[N]) const {
        PVI_UNROLL
        for (int k = 0; k < N; k += 2) {
            uint32_t pair = 0;
            to_fp8_pair<Kind>(values[k], values[k + 1], pair);
            codes[k] = pair;
            codes[k + 1] = pair >> 8;
        }
    }

    /* Adding a large power of two makes the f32 adder round at the small float's last place, and
     * scaling the result down makes f32's own fields, subnormals included, those of the code. */
    PVI_DEVICE void encode_small(const float (&values)[N], Code (&codes)[N]) const {
        const pvi_format to = vector.rule.to;
        if (has_fp8_instructions && may_be<To, 8, 8> && vector.rule.saturate) {
            if (to.kind == PV_KIND_E4M3FN) {
                return encode_fp8<PV_KIND_E4M3FN>(values, codes);
            }
            if (to.kind == PV_KIND_E5M2) {
                return encode_fp8<PV_KIND_E5M2>(values, codes);
            }
        }
        const int bits = To != 0 && To <= 8 ? To : to.bits;
        const uint32_t to_top = 1U << (32 - bits - (23 - to.mantissa_bits));
        float sum = 0;
        each([&](int k) {
            const float magnitude = min_number(fabsf(values[k]), vector.cap);
            const float power =
                max_number(pvi_bits_f32(pvi_f32_bits(magnitude) & 0x7f800000), vector.min_normal);
            const float rounded =
                fmaf(power, -vector.rounding_lift, fmaf(power, vector.rounding_lift, magnitude));
            const uint32_t fields = pvi_f32_bits(rounded * vector.exponent_drop) * to_top;
            codes[k] = (fields | (pvi_f32_bits(values[k]) & 0x80000000)) >> (32 - bits);
            sum += values[k];
        });
        if (may_be<To, 8, 8> && to.family == PVI_FLOAT_FNUZ) {
            each(
                [&](int k) { codes[k] = codes[k] == 0x80 && fabsf(values[k]) < 1 ? 0 : codes[k]; });
        }
        if (isnan(sum)) {
            each([&](int k) { codes[k] = isnan(values[k]) ? vector.nan_code : codes[k]; });
        }
    }

    /* An f32 that a narrower float rounds as it would round the value itself. */
    static PVI_DEVICE float round_to_odd(Real value) {
        if constexpr (wide) {
            const float cut = f32_toward_zero(value);
            return pvi_bits_f32(pvi_f32_bits(cut) | uint32_t{cut != value});
        } else {
            return value;
        }
    }

    PVI_DEVICE void encode(Real (&values)[N], Code (&codes)[N]) {
        const int coding = vector.encoding;
        if (To == 64 || (may_be<To, 64, 64> && coding == PVI_CODING_F64)) {
            return each([&](int k) { codes[k] = static_cast<Code>(pvi_f64_bits(values[k])); });
        }
        if (coding <= PVI_CODING_SIGNED) {
            return encode_whole(values, codes);
        }
        count_outside(values);
        if (may_be<To, 32, 32> && (To == 32 || coding == PVI_CODING_F32)) {
            return each([&](int k) { codes[k] = pvi_f32_bits(static_cast<float>(values[k])); });
        }
        if (may_be<To, 1, 1> && coding == PVI_CODING_SIGN) {
            return each([&](int k) { codes[k] = !(values[k] < 0); });
        }
        if (!wide && may_be<To, 1, 8> && coding == PVI_CODING_LEVELS) {
            return encode_levels(values, codes);
        }
        float narrow[N];
        each([&](int k) { narrow[k] = round_to_odd(values[k]); });
        if (may_be<To, 16, 16> && coding == PVI_CODING_F16) {
            each([&](int k) { codes[k] = to_f16(narrow[k]); });
        } else if (may_be<To, 16, 16> && (To == 16 || coding == PVI_CODING_BF16)) {
            each([&](int k) { codes[k] = to_bf16(narrow[k]); });
        } else if (may_be<To, 4, 8>) {
            encode_small(narrow, codes);
        }
    }

    /* `params` has apply(which, values, operation) and divide(values). */
    template <class Params> PVI_DEVICE void run(const Params &params, Code (&codes)[N]) {
        if (vector.route == PVI_ROUTE_REAL) {
            const int action = vector.rule.action;
            Real values[N];
            decode(codes, values);
            if (action != PVI_PROMOTE) {
                conjugate(values);
            }
            if (action != PVI_EXACT) {
                arithmetic(params, values);
            }
            if (action == PVI_PROMOTE) {
                conjugate(values);
            }
            encode(values, codes);
        } else if (!wide && vector.route == PVI_ROUTE_INTEGER) {
            integers(codes);
        }
    }
};

} // namespace pvi

#endif
