/* The check's own idea of the element types, in `double`. It shares no code with the library. */
#ifndef BENCH_NUMBERS_H
#define BENCH_NUMBERS_H

#include "harness/bench.h"

/* The value of one component's bits. */
double value_of_code(pv_dtype dtype, uint64_t code);

double lowest_value(pv_dtype dtype);
double highest_value(pv_dtype dtype);

/* Rounds to a whole number by one of the five plain modes. */
double round_whole(double value, int32_t rounding);

/* Rounds to a float type. One of 8 bits or fewer saturates. */
double round_float(pv_dtype dtype, double value, int32_t rounding);

#endif
