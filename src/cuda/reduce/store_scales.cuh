/* Computes a block's scale and zero point from its range, and stores them. This is the reference,
 * pvi_param_code(), in f32. Each step of the reference is rounded to f32 or is exact, so the two
 * agree; the comments here say where a power of two outside f32's range needs care. */
#ifndef PVI_CUDA_REDUCE_STORE_SCALES_CUH
#define PVI_CUDA_REDUCE_STORE_SCALES_CUH

#include "cuda/device/params.cuh"
#include "cuda/reduce/minmax.cuh"

namespace pvi {

/* A block's parameters as they will be read back. The scale includes the global scale. */
struct BlockParams {
    float scale;
    float zero_point;
};

PVI_DEVICE float read_global_scale(const pvi_scale_store &scale_store) {
    const pvi_param_source &view = scale_store.global_scale;
    return is_given(view.data) ? param_value<float>(view, view.start)
                               : live(scale_store.global_number);
}

/* The largest power of two that is at most `value`, which may be subnormal. */
PVI_DEVICE float floor_power(float value) {
    constexpr uint32_t exponent = 0x7f800000;
    const uint32_t field = pvi_f32_bits(value) & exponent;
    return field != 0 ? pvi_bits_f32(field)
                      : pvi_bits_f32(pvi_f32_bits(value * 0x1p24F) & exponent) * 0x1p-24F;
}

PVI_DEVICE_CALL float divide_product(float a, float b, float divisor) {
    return static_cast<float>(double{a} * b / divisor);
}

/* A block's scale, before it is clamped and rounded to its type. */
PVI_DEVICE float unlimited_scale(const pvi_scale_store &scale_store, Range range, float global) {
    const float amax = max_number(-range.low, range.high);
    const float divisor = scale_store.headroom * global;
    float power = 0;
    float factor = scale_store.range_factor;
    if (scale_store.method == PV_METHOD_MX) {
        power = floor_power(amax);
    } else {
        const float scale =
            (scale_store.method == PV_METHOD_MINMAX ? range.high - range.low : amax) /
            scale_store.range_factor;
        if (scale_store.method != PV_METHOD_POW2) {
            return scale_store.divides ? scale / divisor : scale;
        }
        power = floor_power(scale);
        factor = power < scale ? 2 : 1;
    }
    /* A product that f32 cannot hold is beyond a scale's limits too, unless it is divided. */
    return scale_store.divides ? divide_product(power, factor, divisor) : power * factor;
}

/* Stores an f32, f16 or bf16 that is within its type's range, and returns the value as rounded. */
PVI_DEVICE float store_float(uint32_t as, uint8_t *address, float value) {
    if (as == PVI_STORED_F32) {
        store(address, value);
        return value;
    }
    const uint32_t code = as == PVI_STORED_F16 ? to_f16(value) : to_bf16(value);
    store(address, static_cast<uint16_t>(code));
    return as == PVI_STORED_F16 ? from_f16(code) : pvi_bits_f32(code << 16);
}

PVI_DEVICE float store_scale(const pvi_scale_store &scale_store, RowIndex block, float scale) {
    uint8_t *address = address_in(scale_store.scale.array, block);
    if (scale_store.scale.as == PVI_STORED_E8M0) {
        /* Ties go up. The lowest code is an f32 subnormal, whose tie lies elsewhere. */
        const uint32_t code = scale < 0x1.8p-127F ? 0 : (pvi_f32_bits(scale) + (1U << 22)) >> 23;
        store(address, static_cast<uint8_t>(code));
        return pvi_bits_f32(greater(code << 23, 1U << 22));
    }
    if (scale_store.scale.as == PVI_STORED_FP8) {
        const float power =
            max_number(pvi_bits_f32(pvi_f32_bits(scale) & 0x7f800000), scale_store.min_normal);
        const float rounded =
            fmaf(power, -scale_store.rounding_lift, fmaf(power, scale_store.rounding_lift, scale));
        const uint32_t code =
            pvi_f32_bits(rounded * scale_store.exponent_drop) >> scale_store.spare_bits;
        store(address, static_cast<uint8_t>(code));
        return rounded;
    }
    return store_float(scale_store.scale.as, address, scale);
}

PVI_DEVICE float store_zero_point(const pvi_stored_param &param, RowIndex block, float whole) {
    uint8_t *address = address_in(param.array, block);
    if (param.as != PVI_STORED_INTEGER) {
        return store_float(param.as, address, whole);
    }
    const int32_t code = to_i32(whole);
    if (param.bits == 8) {
        store(address, static_cast<uint8_t>(code));
    } else if (param.bits == 16) {
        store(address, static_cast<uint16_t>(code));
    } else {
        store(address, code);
    }
    return whole;
}

PVI_DEVICE BlockParams write_scales(const pvi_scale_store &scale_store, RowIndex block, Range range,
                                    float global) {
    const float ideal = unlimited_scale(scale_store, range, global);
    const float limited = min_number(max_number(ideal, scale_store.smallest), scale_store.largest);
    BlockParams params = {store_scale(scale_store, block, limited) * global, 0};
    if (scale_store.zero_point.as != PVI_STORED_NOWHERE) {
        if (scale_store.method == PV_METHOD_MINMAX) {
            const float nearest = rintf(scale_store.qmin - range.low / params.scale);
            /* Adding 0 turns -0 into 0. */
            params.zero_point =
                min_number(max_number(nearest, scale_store.qmin), scale_store.qmax) + 0.0F;
        }
        params.zero_point = store_zero_point(scale_store.zero_point, block, params.zero_point);
    }
    return params;
}

} // namespace pvi

#endif
