/* The basics of code that is compiled both as C for the host and as CUDA for the GPU: the qualifier
 * of its inline functions, and casts between floats and their bits. */
#ifndef PVI_BASE_PORTABLE_H
#define PVI_BASE_PORTABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* PVI_FOR_GPU is whether a GPU's compiler reads the file, and PVI_ON_GPU whether it is now making
 * the GPU's half of the code. */
#if defined(__CUDACC__) || defined(__HIP__)
#define PVI_FOR_GPU 1
#else
#define PVI_FOR_GPU 0
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define PVI_ON_GPU 1
#else
#define PVI_ON_GPU 0
#endif

#if PVI_FOR_GPU
#define PVI_INLINE static inline __host__ __device__
#else
#define PVI_INLINE static inline
#endif

/* For a function that kernels call at compile time. */
#ifdef __cplusplus
#define PVI_CONSTEXPR constexpr PVI_INLINE
#else
#define PVI_CONSTEXPR PVI_INLINE
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pitchview needs a little-endian processor"
#endif

PVI_INLINE uint32_t pvi_f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PVI_INLINE float pvi_bits_f32(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PVI_INLINE uint64_t pvi_f64_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PVI_INLINE double pvi_bits_f64(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The nearest f32, as a double. Use it in place of two casts: where GCC 12 vectorizes a pair of
 * those, it drops both and rounds nothing. The empty statement hides the f32 from it. */
PVI_INLINE double pvi_nearest_f32(double value) {
    float narrow = (float)value;
#if defined(__x86_64__) && !PVI_FOR_GPU
    __asm__("" : "+x"(narrow));
#elif defined(__aarch64__) && !PVI_FOR_GPU
    __asm__("" : "+w"(narrow));
#elif !PVI_ON_GPU
    __asm__("" : "+m"(narrow));
#endif
    return narrow;
}

#endif
