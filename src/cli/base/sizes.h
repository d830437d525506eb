/* Arithmetic on sizes and positions, which come from the user and so must not overflow. */
#ifndef CLI_BASE_SIZES_H
#define CLI_BASE_SIZES_H

#include <stdint.h>

/* Sizes and positions stay below this, as the library's do, so that a few can be added. */
#define MAX_BITS ((int64_t)1 << 60)

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Divides and rounds up, for a >= 0 and b > 0. */
static inline int64_t ceil_div(int64_t a, int64_t b) {
    return a == 0 ? 0 : (a - 1) / b + 1;
}

/* Multiplies a, b >= 0. A product of MAX_BITS or more comes back as MAX_BITS, which every later
 * check refuses as too large. */
static inline int64_t capped_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? MAX_BITS : min_of(product, MAX_BITS);
}

#endif
