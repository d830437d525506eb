/* The vector types, of VECTOR_BYTES bytes, and the operations that the compiler's vector extension
 * does well on every processor. The other headers here add the rest, each for one instruction set,
 * and portable.h defines what those mean. A cast between vector types keeps the bits. */
#ifndef PVI_CPU_SIMD_TYPES_H
#define PVI_CPU_SIMD_TYPES_H

#include "base/integers.h"
#include "cpu/simd/sizes.h"

#include <math.h>

/* Marks a function that is always inlined, so that its constant arguments select the code as
 * template arguments would. */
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
typedef uint8_t segment __attribute__((vector_size(PVI_SEGMENT_BYTES)));

/* These types are for plain loops over a user's memory, which has any alignment and any declared
 * type. */
typedef uint8_t any_u8;
typedef uint16_t any_u16 __attribute__((aligned(1), may_alias));
typedef uint32_t any_u32 __attribute__((aligned(1), may_alias));
typedef uint64_t any_u64 __attribute__((aligned(1), may_alias));
typedef float any_f32 __attribute__((aligned(1), may_alias));
typedef double any_f64 __attribute__((aligned(1), may_alias));
typedef uint8_t any_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint8_t any_segment __attribute__((vector_size(PVI_SEGMENT_BYTES), aligned(1), may_alias));

/* The bytes, 32-bit lanes and 128-bit segments of a vector, and the vectors in a cache line. They
 * are 64 bits wide, like the counts that they are added to. */
#define BYTES ((int64_t)VECTOR_BYTES)
#define LANES (BYTES / 4)
#define SEGMENTS (BYTES / PVI_SEGMENT_BYTES)
#define LINE_VECTORS (PVI_LINE_BYTES / BYTES)

static inline vu8 load(const void *from) {
    return *(const any_vector *)from;
}

static inline void store(void *to, vu8 value) {
    *(any_vector *)to = value;
}

static inline segment load_segment(const void *from) {
    return *(const any_segment *)from;
}

static inline void store_segment(void *to, segment value) {
    *(any_segment *)to = value;
}

/* Broadcasts a value. Unlike adding 0, subtracting it keeps the sign of a zero. */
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
