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

/* Keeps the compiler from working out, ahead of a loop, all that is later needed of some values.
 * That would take more registers than there are. */
template <class... T> PVI_DEVICE void forget(T &...values) {
    ((values = opaque(values)), ...);
}

/* The same for a kernel's arguments, which are then read anew. */
template <class Args> PVI_DEVICE const Args &reread(const Args &args) {
    return *reinterpret_cast<const Args *>(reinterpret_cast<const uint8_t *>(&args) +
                                           16 * opaque(0));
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

/* Adding this to a small float rounds it to an integer, which is then in the sum's low bits. */
constexpr float integer_lift = 0x1.8p23F;

/* The bits of integer_lift plus the e2m1 code of a value's magnitude. That code is the least of 7
 * and three linear functions, each rounded to an integer. */
PVI_DEVICE uint32_t lifted_e2m1(float value) {
    const float magnitude = fabsf(value);
    return lesser(lesser(pvi_f32_bits(fmaf(magnitude, 2, integer_lift)),
                         pvi_f32_bits(magnitude + (integer_lift + 2))),
                  lesser(pvi_f32_bits(fmaf(magnitude, 0.5F, integer_lift + 4)),
                         pvi_f32_bits(integer_lift + 7)));
}

} // namespace pvi

#endif
