/* Decodes a MIPI RAW10 frame with padded rows, and makes an 8-bit preview of its red pixels. */
#include "check.h"

enum {
    HEIGHT = 2,
    WIDTH = 6,
    ROW_PITCH = 12
};

/* Each four pixels are four high bytes, then a byte of their low bits. The second group of a row is
 * half full, and two bytes of padding follow it. */
static const uint8_t frame[HEIGHT][ROW_PITCH] = {
    {0x10, 0x20, 0x40, 0x80, 0xE4, 0xFF, 0x11, 0, 0, 0x03, 0xAA, 0xAA},
    {0x12, 0x24, 0x48, 0x90, 0x1B, 0x13, 0xC0, 0, 0, 0x09, 0xAA, 0xAA},
};

int main(void) {
    // [camera]
    int64_t row_bytes;
    check(pv_camera_row_bytes("raw10", WIDTH, &row_bytes, NULL));

    uint16_t pixels[HEIGHT][WIDTH];
    pv_view packed, bayer;
    check(pv_view_2d(&packed, frame, PV_U8, PV_HOST, HEIGHT, row_bytes, ROW_PITCH));
    check(pv_view_2d(&bayer, pixels, PV_U16, PV_HOST, HEIGHT, WIDTH, sizeof pixels[0]));
    check(pv_camera_unpack(&bayer, &packed, "raw10", NULL, NULL));
    // [camera]

    // [quantize]
    pv_view red, preview; /* In an RGGB mosaic, red is at even rows and even columns. */
    check(pv_view_slice(&red, &bayer, 0, 0, HEIGHT, 2));
    check(pv_view_slice(&red, &red, 1, 0, WIDTH, 2));

    uint8_t bytes[HEIGHT / 2][WIDTH / 2];
    check(pv_view_dense(&preview, bytes, PV_U8, PV_HOST, 2, red.extent));
    /* The black level is an offset here, since the counts are the values that are quantized. In
     * pv_promote() they would be the codes, and it would be their zero point. */
    const pv_options black_level = {.offset = PV_VALUE(64), .scale = PV_VALUE((1023 - 64) / 255.0)};
    check(pv_quantize(&preview, &red, &black_level, NULL));
    // [quantize]

    const uint16_t right[HEIGHT][WIDTH] = {{64, 129, 258, 515, 1023, 68},
                                           {75, 146, 289, 576, 77, 770}};
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            printf("%5d", pixels[row][column]);
            expect(pixels[row][column], right[row][column]);
        }
        putchar('\n');
    }
    printf("red preview: %d %d %d\n", bytes[0][0], bytes[0][1], bytes[0][2]);
    expect(bytes[0][0], 0);
    expect(bytes[0][1], 52);
    expect(bytes[0][2], 255);
    return 0;
}
