/* Loads and decodes the entries of parameter views (scales, zero points and offsets) on a GPU, and
 * divides by a scale with correct rounding. */
#ifndef PVI_CUDA_DEVICE_PARAMS_CUH
#define PVI_CUDA_DEVICE_PARAMS_CUH

#include "cuda/device/arithmetic.cuh"

namespace pvi {

PVI_DEVICE int64_t param_offset(const pvi_kernel_param &param, int axis, uint32_t index) {
    return param.step[axis] * quotient(param.phase[axis] + index, param.block[axis]);
}

PVI_DEVICE_CALL uint64_t load_any_code(const uint8_t *data, int64_t bit, pvi_format format) {
    return pvi_load_code(data, bit, format);
}

PVI_DEVICE_CALL double decode_any_code(pvi_format format, uint64_t code, bool in_f64) {
    return pvi_decode(format, code, in_f64);
}

/* Where a function here is for `Usual` parameters, they pass pvi_param_is_usual(). It then calls
 * nothing, which would cost the kernel registers. */

/* For an entry that is no aligned unit of 8, 16 or 32 bits. */
template <bool Usual>
PVI_DEVICE uint64_t load_odd_code(const pvi_param_source &param, int64_t bit) {
    if (!Usual && (!is_compiled || param.unit_bits == 0)) {
        return load_any_code(live(param.data), bit, param.format);
    }
    const uint32_t shift = (bit & 7) ^ (param.format.big_endian ? 8 - param.unit_bits : 0);
    return load<uint8_t>(live(param.data) + (bit >> 3)) >> shift & ((1U << param.unit_bits) - 1);
}

/* Loads the entries at `bit`, `bit + step`, ..., but only those whose number `is_wanted`. The
 * others get a code that is near 1 in every format, since a scale of 0 would take the slow way of
 * dividing.
 */
template <bool Usual = false, int N, class Code, class Wanted>
PVI_DEVICE void load_params(const pvi_param_source &param, int64_t bit, int64_t step,
                            Wanted is_wanted, Code (&codes)[N]) {
    const auto each = [&](auto unit) {
        constexpr uint32_t filler = sizeof unit == 4   ? 0x3f800000
                                    : sizeof unit == 2 ? 0x3f80
                                                       : 0x78;
        const uint8_t *first = live(param.data) + (bit >> 3);
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            codes[k] = is_wanted(k) ? load<decltype(unit)>(first + k * (step >> 3)) : filler;
        }
    };
    if (param.unit_bits == 32) {
        each(uint32_t{});
    } else if (param.unit_bits == 16) {
        each(uint16_t{});
    } else if (param.unit_bits == 8) {
        each(uint8_t{});
    } else {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            codes[k] =
                is_wanted(k) ? static_cast<Code>(load_odd_code<Usual>(param, bit + k * step)) : 1;
        }
    }
}

PVI_DEVICE float from_e8m0(uint32_t code) {
    return pvi_bits_f32(code << 23 | (code == 0 || code == 255 ? 1U << 22 : 0));
}

/* Decodes e4m3fn through f16: its fields, moved into an f16's, are worth 2^-8 of its value. */
PVI_DEVICE float from_e4m3(uint32_t code) {
    return (code & 0x7f) == 0x7f ? NAN : 256 * from_f16((code & 0x80) << 8 | (code & 0x7f) << 7);
}

/* Decodes `N` codes of one format, with the formats that are common for parameters inline. */
template <bool Usual = false, class Float, int N, class Code>
PVI_DEVICE void decode_params(pvi_format format, const Code (&codes)[N], Float (&values)[N]) {
    const auto each = [&](auto decode) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            values[k] = static_cast<Float>(decode(codes[k]));
        }
    };
    if (format.kind == PV_KIND_F32) {
        each([](Code code) { return pvi_bits_f32(static_cast<uint32_t>(code)); });
    } else if (format.kind == PV_KIND_F16) {
        each([](Code code) { return from_f16(static_cast<uint32_t>(code)); });
    } else if (format.kind == PV_KIND_BF16) {
        each([](Code code) { return pvi_bits_f32(static_cast<uint32_t>(code) << 16); });
    } else if (format.kind == PV_KIND_E8M0) {
        each([](Code code) { return from_e8m0(static_cast<uint32_t>(code)); });
    } else if (format.kind == PV_KIND_E4M3FN) {
        each([](Code code) { return from_e4m3(static_cast<uint32_t>(code)); });
    } else if (format.kind == PV_KIND_UINT && format.bits <= 32) {
        each([](Code code) { return static_cast<uint32_t>(code); });
    } else if (Usual || (is_compiled && format.family == PVI_SIGNED && format.bits <= 32)) {
        const int spare = 32 - format.bits;
        each([&](Code code) { return static_cast<int32_t>(code << spare) >> spare; });
    } else {
        each([&](Code code) { return decode_any_code(format, code, sizeof(Float) == 8); });
    }
}

template <class Float, bool Usual = false>
PVI_DEVICE Float param_value(const pvi_param_source &param, int64_t bit) {
    uint64_t codes[1];
    load_params<Usual>(
        param, bit, 0, [](int) { return true; }, codes);
    Float values[1];
    decode_params<Usual>(param.format, codes, values);
    return values[0];
}

/* The global scale, from its view or its number. */
template <class Float, bool Usual = false>
PVI_DEVICE Float global_scale(const pvi_conversion &conv, const pvi_param_source &param) {
    return is_given(param.data) ? param_value<Float, Usual>(param, param.start)
                                : static_cast<Float>(live(conv.number[PVI_GLOBAL_SCALE]));
}

template <class Float> PVI_DEVICE_CALL Float divide_one(Float value, Float scale) {
    return value / scale;
}

/* Whether a scale is one that divide_quickly() takes. */
PVI_DEVICE bool is_ordinary(float scale) {
    return pvi_f32_bits(scale) - ((127 - 40) << 23) < 80 << 23;
}

/* True division of `N` values, given their scales' correctly rounded reciprocals. Returns false,
 * with nothing changed, if some value or scale is too large or too small for this way.
 *
 * A product with the reciprocal, corrected once by its exact remainder, is the correctly rounded
 * quotient (Markstein's step) as long as nothing overflows or underflows, which the bounds here
 * ensure. Below the lower one the quotient is tiny, and at least has the right sign. The signs are
 * arranged so that -0 stays -0. */
template <int N, class Scale, class Reciprocal>
PVI_DEVICE bool divide_quickly(float *values, Scale scale, Reciprocal reciprocal, bool are_ordinary,
                               bool ignores_tiny) {
    constexpr uint32_t least_doubled = (127U - 60) << 24;
    uint32_t least = UINT32_MAX;
    if (!ignores_tiny) {
        keep_branch();
        /* Doubling a float's bits drops its sign, and subtracting 1 then sends zero to the top. */
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            least = lesser(least, 2 * pvi_f32_bits(values[k]) - 1);
        }
    }
    float most = 0;
    PVI_UNROLL
    for (int k = 0; k < N; k++) {
        most = max_number(most, fabsf(values[k]));
    }
    if (!are_ordinary || least < least_doubled || most >= 0x1p60F) {
        return false;
    }
    PVI_UNROLL
    for (int k = 0; k < N; k++) {
        const float estimate = values[k] * reciprocal(k);
        values[k] = fmaf(-fmaf(estimate, scale(k), -values[k]), reciprocal(k), estimate);
    }
    return true;
}

/* True division of `N` values by any one scale. See pvi_bytecode for the last argument. */
template <int N>
PVI_DEVICE void divide_by(float *values, float scale, float reciprocal, bool ignores_tiny) {
    if (is_ordinary(scale) && pvi_f32_bits(scale) << 9 == 0) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            values[k] *= reciprocal; /* The scale is a power of two. */
        }
    } else if (!divide_quickly<N>(
                   values, [&](int) { return scale; }, [&](int) { return reciprocal; },
                   is_ordinary(scale), ignores_tiny)) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            values[k] = divide_one(values[k], scale);
        }
    }
}

template <int N>
PVI_DEVICE void divide_by(double *values, double scale, double /*reciprocal*/,
                          bool /*ignores_tiny*/) {
    PVI_UNROLL
    for (int k = 0; k < N; k++) {
        values[k] = divide_one(values[k], scale);
    }
}

/* The interpreter's context for a kernel that takes no parameter views, and no conjugates. */
struct NoParams {
    static constexpr bool is_in_tile = false;

    static PVI_DEVICE uint32_t imaginary() {
        return 0;
    }

    template <int Which, class Use> PVI_DEVICE void with_param(Use /*use*/) const {
    }

    template <class Float> PVI_DEVICE void divide(Float * /*values*/, bool /*ignores_tiny*/) const {
    }
};

/* The interpreter's context for a fragment of `Count` groups of `Items`, where each group has one
 * value of each parameter. */
template <class Float, int Count, int Items> struct GroupParams {
    static constexpr bool is_in_tile = false;

    Float value[PVI_GLOBAL_SCALE][Count];

    static PVI_DEVICE uint32_t imaginary() {
        return 0xaaaaaaaa;
    }

    template <int Which, class Use> PVI_DEVICE void with_param(Use use) const {
        Float held[Count];
        PVI_UNROLL
        for (int group = 0; group < Count; group++) {
            held[group] = opaque(value[Which][group]);
        }
        use([&](int item) { return held[item / Items]; });
    }

    PVI_DEVICE void divide(Float *values, bool ignores_tiny) const {
        PVI_UNROLL
        for (int group = 0; group < Count; group++) {
            const Float scale = opaque(value[PVI_SCALE][group]);
            divide_by<Items>(values + group * Items, scale, 1 / scale, ignores_tiny);
        }
    }
};

} // namespace pvi

#endif
