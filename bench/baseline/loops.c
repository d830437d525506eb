/* The plain loops that a planned call on the CPU is compared with. */
#include "baseline/loops.h"

#include <arpa/inet.h>
#include <string.h>

void loop_i16be_to_f32(float *restrict dst, const uint16_t *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        dst[i] = (float)(int16_t)ntohs(src[i]);
    }
}

void loop_i16be_to_scaled_f32(float *restrict dst, const uint16_t *restrict src, int64_t count,
                              float scale) {
    for (int64_t i = 0; i < count; i++) {
        dst[i] = (float)(int16_t)ntohs(src[i]) * scale;
    }
}

void loop_take_rows(uint8_t *restrict dst, const uint8_t *restrict src, const int32_t *index,
                    int64_t rows, int64_t row_bytes) {
    for (int64_t row = 0; row < rows; row++) {
        memcpy(dst + row * row_bytes, src + index[row] * row_bytes, (size_t)row_bytes);
    }
}
