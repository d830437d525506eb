/* Small arithmetic helpers for the kernels, written once on top of intrinsics.cuh: division by a
 * pvi_divisor, minimum and maximum, and byte swaps. */
#ifndef PVI_CUDA_DEVICE_ARITHMETIC_CUH
#define PVI_CUDA_DEVICE_ARITHMETIC_CUH

#include "cuda/device/constants.cuh"

namespace pvi {

/* Turns Inf into NaN, which min_number() and max_number() then ignore. */
PVI_DEVICE float finite_or_nan(float value) {
    return fmaf(value, 0, value);
}

/* The low bits of an address, which give its alignment. */
PVI_DEVICE uint32_t low_address(const uint8_t *address) {
    return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address));
}

PVI_DEVICE uint32_t swap_bytes(uint32_t word) {
    return permute_bytes(word, 0, 0x0123);
}

PVI_DEVICE uint32_t quotient(uint32_t number, const pvi_divisor &divisor) {
    if constexpr (is_compiled) {
        /* The compiler reduces this form, if the divisor is a constant power of two. */
        return static_cast<uint32_t>(uint64_t{number} * divisor.multiplier >> 31 >> divisor.shift);
    }
    return multiply_high(2 * number, divisor.multiplier) >> divisor.shift;
}

/* Divides `number` in place, and returns the remainder. Repeated, it splits a number into
 * indices. */
PVI_DEVICE uint32_t take_digit(uint32_t &number, const pvi_divisor &divisor) {
    const uint32_t rest = quotient(number, divisor);
    const uint32_t digit = number + rest * divisor.minus_value;
    number = rest;
    return digit;
}

template <class T> PVI_DEVICE T lesser(T a, T b) {
    return a < b ? a : b;
}

template <class T> PVI_DEVICE T greater(T a, T b) {
    return a > b ? a : b;
}

} // namespace pvi

#endif
