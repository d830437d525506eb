/* Vectors of VECTOR_BYTES bytes, and the operations that the compiler's vector extension does well
 * on every processor. The other files here add the rest, each for one instruction set; portable.h
 * says what they mean. A cast between vector types keeps the bits. */
#ifndef PVI_CPU_VECTOR_TYPES_H
#define PVI_CPU_VECTOR_TYPES_H

#include "cpu/kernels.h"

/* For functions whose constant arguments select the code. */
#define SPECIALIZED static inline __attribute__((always_inline))

/* Whether kernels get extra loops for their usual arguments. In plain C those would gain little,
 * and take long to compile. */
#ifndef SPECIAL_LOOPS
#define SPECIAL_LOOPS 1
#endif

/* Pastes two names after expanding them, in files that are included once for each type. */
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t window __attribute__((vector_size(PVI_WINDOW_BYTES)));

/* For plain loops over a user's memory, which has any alignment and any declared type. */
typedef uint8_t any_u8;
typedef uint16_t any_u16 __attribute__((aligned(1), may_alias));
typedef uint32_t any_u32 __attribute__((aligned(1), may_alias));
typedef uint64_t any_u64 __attribute__((aligned(1), may_alias));
typedef float any_f32 __attribute__((aligned(1), may_alias));
typedef double any_f64 __attribute__((aligned(1), may_alias));
typedef uint8_t any_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint8_t any_window __attribute__((vector_size(PVI_WINDOW_BYTES), aligned(1), may_alias));

/* 64 bits wide, like the counts that they step. */
#define BYTES ((int64_t)VECTOR_BYTES)
#define LANES (BYTES / 4)
#define WINDOWS (BYTES / PVI_WINDOW_BYTES)
#define LINE_VECTORS (PVI_LINE_BYTES / BYTES)

static inline vu8 load(const void *from) {
    return *(const any_vector *)from;
}

static inline void store(void *to, vu8 value) {
    *(any_vector *)to = value;
}

static inline window load_window(const void *from) {
    return *(const any_window *)from;
}

static inline void store_window(void *to, window value) {
    *(any_window *)to = value;
}

/* x - 0 keeps the sign of a zero. */
static inline vf32 splat_f32(float value) {
    return value - (vf32){0};
}

static inline vf64 splat_f64(double value) {
    return value - (vf64){0};
}

static inline vi32 splat_i32(int32_t value) {
    return value + (vi32){0};
}

/* Each lane of `mask` is all ones or zero. */
static inline vi32 select_i32(vi32 mask, vi32 yes, vi32 no) {
    return (mask & yes) | (~mask & no);
}

static inline vi64 select_i64(vi64 mask, vi64 yes, vi64 no) {
    return (mask & yes) | (~mask & no);
}

static inline vi32 is_nan_f32(vf32 value) {
    return value != value; // NOLINT(misc-redundant-expression)
}

static inline vi64 is_nan_f64(vf64 value) {
    return value != value; // NOLINT(misc-redundant-expression)
}

#endif
