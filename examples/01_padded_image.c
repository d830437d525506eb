/* Reads a bottom-up BGR bitmap with padded rows as planar RGB floats, in one pass. */
#include "check.h"

enum {
    HEIGHT = 4,
    WIDTH = 5,
    ROW_PITCH = 16
}; /* 15 bytes of pixels, and 1 of padding */

int main(void) {
    uint8_t bitmap[HEIGHT * ROW_PITCH];
    for (size_t i = 0; i < sizeof bitmap; i++) {
        bitmap[i] = (uint8_t)i;
    }

    // [wrap]
    pv_view image; /* rows, columns, channels; the pitches are those of a row and of a pixel */
    check(pv_view_3d(&image, bitmap, PV_U8, PV_HOST, HEIGHT, WIDTH, 3, ROW_PITCH, 3));
    // [wrap]

    // [reshape]
    check(pv_view_flip(&image, &image, 0));           /* top row first */
    check(pv_view_flip(&image, &image, 2));           /* BGR to RGB */
    check(pv_view_slice(&image, &image, 1, 1, 4, 1)); /* columns 1, 2 and 3 */
    const int32_t channels_first[] = {2, 0, 1};
    check(pv_view_permute(&image, &image, channels_first));
    // [reshape]

    // [scales]
    const float gains[] = {1.0f, 0.5f, 0.25f};
    const int64_t one_per_channel[] = {3, 1, 1};
    pv_view scales;
    check(pv_view_dense(&scales, gains, PV_F32, PV_HOST, 3, one_per_channel));
    const pv_options opt = {.scale = PV_ARRAY(&scales), .zero_point = PV_VALUE(32)};
    // [scales]

    // [convert]
    pv_buffer planes;
    check(pv_alloc(&planes, PV_F32, PV_HOST, 0, image.rank, image.extent, 0));
    check(pv_promote(&planes.view, &image, &opt, NULL)); /* (x - 32) * gain */
    // [convert]

    // [inspect]
    char text[PV_DESCRIPTION_SIZE];
    printf("from %s\n", pv_view_describe(&image, text, sizeof text));
    printf("to   %s\n", pv_view_describe(&planes.view, text, sizeof text));
    const int64_t top_left_red[] = {0, 0, 0};
    double red;
    check(pv_view_value(&planes.view, top_left_red, &red, NULL));
    printf("red at the top left is %g\n", red);
    // [inspect]

    const float *value = planes.view.data;
    for (int channel = 0; channel < 3; channel++) {
        for (int row = HEIGHT - 1; row >= 0; row--) {
            for (int column = 1; column < 4; column++) {
                const int byte = bitmap[row * ROW_PITCH + column * 3 + 2 - channel];
                expect(*value++, (float)(byte - 32) * gains[channel]);
            }
        }
    }
    check(pv_free(&planes));
    return 0;
}
