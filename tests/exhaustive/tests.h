#ifndef PVT_EXHAUSTIVE_TESTS_H
#define PVT_EXHAUSTIVE_TESTS_H

#include "support/support.h"

void every_f32_pattern(void **state);
void indices_past_32_bits(void **state);

#endif
