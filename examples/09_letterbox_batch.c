/* Cuts crops of different sizes from an RGB frame, and letterboxes them into one NCHW batch of
 * floats, in one call. It runs on the GPU if there is one, and otherwise on the CPU.
 *
 * Each crop is a view, so nothing is copied on the way. Padding goes at the end of each axis, so a
 * crop lands at the top left of its image, with bars below it and to its right. */
#include "arrays.h"

enum {
    HEIGHT = 240,
    WIDTH = 320,
    COLOURS = 3,
    CROPS = 5,
    SIDE = 96 /* of the batch's images */
};

/* Where a detector found something. A step of 2 halves a crop that is too large. */
typedef struct region {
    int64_t top, left, bottom, right, step;
} region;

static const region regions[CROPS] = {{0, 0, 96, 96, 1},
                                      {10, 33, 61, 129, 1},
                                      {144, 283, 240, 320, 1},
                                      {20, 100, 200, 251, 2},
                                      {7, 9, 8, 10, 1}};

static const float grey = 114.0f / 255;

static uint8_t pixel_at(int64_t y, int64_t x, int64_t colour) {
    return (uint8_t)(7 * y + 3 * x + 85 * colour);
}

static void letterbox(const pv_view *batch, const pv_view *frame) {
    // [letterbox]
    const pv_options opt = {.scale = PV_VALUE(1.0 / 255), .flags = PV_PAD, .pad_value = grey};
    pv_view crops[CROPS], images[CROPS];
    pv_job jobs[CROPS];
    for (int n = 0; n < CROPS; n++) {
        const region at = regions[n];
        check(pv_view_crop(&crops[n], frame, (int64_t[]){at.top, at.left, 0},
                           (int64_t[]){at.bottom, at.right, COLOURS},
                           (int64_t[]){at.step, at.step, 1}));
        check(pv_view_permute(&crops[n], &crops[n], (int32_t[]){2, 0, 1}));
        check(pv_view_index(&images[n], batch, 0, n));
        jobs[n] = (pv_job){.op = PV_OP_PROMOTE, .dst = &images[n], .src = &crops[n], .opt = &opt};
    }
    check(pv_run_many(jobs, CROPS, NULL));
    // [letterbox]
}

static void check_image(float image[COLOURS][SIDE][SIDE], region at) {
    for (int colour = 0; colour < COLOURS; colour++) {
        for (int row = 0; row < SIDE; row++) {
            for (int column = 0; column < SIDE; column++) {
                const int64_t y = at.top + row * at.step, x = at.left + column * at.step;
                const float pixel = (float)pixel_at(y, x, colour) * (float)(1.0 / 255);
                expect(image[colour][row][column], y < at.bottom && x < at.right ? pixel : grey);
            }
        }
    }
}

int main(void) {
    static uint8_t pixels[HEIGHT][WIDTH][COLOURS];
    static float images[CROPS][COLOURS][SIDE][SIDE];
    for (int i = 0; i < HEIGHT * WIDTH; i++) {
        for (int colour = 0; colour < COLOURS; colour++) {
            pixels[i / WIDTH][i % WIDTH][colour] = pixel_at(i / WIDTH, i % WIDTH, colour);
        }
    }
    pv_buffer frame = upload(pixels, PV_U8, 3, (int64_t[]){HEIGHT, WIDTH, COLOURS});
    pv_buffer batch = new_array(PV_F32, 4, (int64_t[]){CROPS, COLOURS, SIDE, SIDE});

    letterbox(&batch.view, &frame.view);

    download(&images[0][0][0][0], &batch.view);
    for (int n = 0; n < CROPS; n++) {
        check_image(images[n], regions[n]);
    }
    printf("%d crops became a batch of %d x %d images on the %s\n", CROPS, SIDE, SIDE,
           processor_name());
    check(pv_free(&frame));
    check(pv_free(&batch));
    return 0;
}
