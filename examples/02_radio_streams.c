/* Sends frames of 2-bit radio samples to the GPU as floats, on two streams, so that one batch is
 * received while the other crosses the bus. The samples cross it packed. */
#include "check.h"

#include <string.h>

enum {
    HEADER_BYTES = 32,
    FRAME_BYTES = 5032,
    SAMPLES = 20000,
    FRAMES = 64,
    BATCHES = 8
};

static const float levels[] = {-3.316505f, -1.0f, 1.0f, 3.316505f};

/* Stands for a socket. Every sample of batch b has the code b % 4. */
static void receive(uint8_t *bytes, int64_t batch) {
    for (int64_t frame = 0; frame < FRAMES; frame++) {
        uint8_t *start = bytes + frame * FRAME_BYTES;
        memset(start, 0xE4, HEADER_BYTES);
        memset(start + HEADER_BYTES, 0x55 * (int)(batch % 4), FRAME_BYTES - HEADER_BYTES);
    }
}

static void check_batches(const pv_view *all) {
    static float batch_on_host[FRAMES * SAMPLES];
    pv_view host, device;
    check(pv_view_dense(&host, batch_on_host, PV_F32, PV_HOST, 2, &all->extent[1]));
    for (int64_t batch = 0; batch < BATCHES; batch++) {
        check(pv_view_index(&device, all, 0, batch));
        check(pv_copy(&host, &device, NULL));
        for (int i = 0; i < FRAMES * SAMPLES; i++) {
            expect(batch_on_host[i], levels[batch % 4]);
        }
    }
}

int main(void) {
    skip_without_gpu();

    // [allocate]
    const int64_t batch_bytes = (int64_t)FRAMES * FRAME_BYTES;
    const int64_t extent[] = {BATCHES, FRAMES, SAMPLES};
    pv_buffer inbox[2], samples;
    pv_stream stream[2];
    check(pv_alloc(&samples, PV_F32, PV_DEVICE, 0, 3, extent, 256));
    for (int lane = 0; lane < 2; lane++) {
        check(pv_alloc(&inbox[lane], PV_U8, PV_PINNED, 0, 1, &batch_bytes, 0));
        check(pv_stream_create(&stream[lane], 0));
    }
    // [allocate]

    // [streams]
    const pv_options opt = {.levels = levels, .level_count = 4};
    for (int64_t batch = 0; batch < BATCHES; batch++) {
        const int64_t lane = batch % 2;
        uint8_t *bytes = inbox[lane].view.data;
        check(pv_stream_sync(stream[lane])); /* The GPU may still be reading this inbox. */
        receive(bytes, batch);

        pv_view src, dst;
        check(
            pv_view_2d(&src, bytes + HEADER_BYTES, PV_U2, PV_PINNED, FRAMES, SAMPLES, FRAME_BYTES));
        check(pv_view_index(&dst, &samples.view, 0, batch));
        check(pv_promote(&dst, &src, &opt, stream[lane])); /* Returns without waiting. */
    }
    // [streams]

    for (int lane = 0; lane < 2; lane++) {
        check(pv_stream_sync(stream[lane]));
        check(pv_stream_destroy(stream[lane]));
        check(pv_free(&inbox[lane]));
    }
    check_batches(&samples.view);
    printf("%d frames are on the GPU\n", BATCHES * FRAMES);
    check(pv_free(&samples));
    return 0;
}
