/* Decodes VDIF frames that arrive out of order into a thread x time array of floats, with one plan.
 * It runs on the GPU if there is one, and otherwise on the CPU.
 *
 * VDIF is the packet format of radio interferometry. A "thread" is one of its streams of samples,
 * and each frame's header says which thread and which time its samples belong to. */
#include "vdif_recording.h"

/* The frames that one read from a socket delivers, at most. */
enum {
    BURST = 6
};

typedef struct header {
    int64_t time; /* in frames, since the reference epoch */
    int64_t thread;
    int64_t size_bytes;
} header;

/* Reads `bits` bits of one of a header's little-endian 32-bit words, from bit `first` up. */
static int64_t header_field(const uint8_t *frame, int64_t word, int first, int bits) {
    const uint8_t *bytes = frame + 4 * word;
    const uint32_t value = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    return value >> first & ((1U << bits) - 1);
}

// [header]
static header read_header(const uint8_t *frame) {
    const int64_t seconds = header_field(frame, 0, 0, 30);
    const int64_t frame_number = header_field(frame, 1, 0, 24);
    return (header){.time = seconds * FRAMES_PER_SECOND + frame_number,
                    .size_bytes = 8 * header_field(frame, 2, 0, 24),
                    .thread = header_field(frame, 3, 16, 10)};
}
// [header]

/* Finds where a frame's samples belong. A plan trusts the addresses that it is given, so a header
 * from the network must be checked first. */
static float *place_of(const uint8_t *frame, const pv_view *samples, int64_t start_time) {
    const header head = read_header(frame);
    const int64_t time = head.time - start_time;
    if (head.size_bytes != FRAME_BYTES || head.thread >= THREADS || time < 0 ||
        time >= FRAMES_PER_THREAD) {
        fprintf(stderr, "a frame of %lld bytes, for thread %lld at time %lld, has no place\n",
                (long long)head.size_bytes, (long long)head.thread, (long long)time);
        exit(EXIT_FAILURE);
    }
    return (float *)samples->data + head.thread * samples->extent[1] + time * FRAME_SAMPLES;
}

/* Plans the decoding of one frame. The addresses are only examples: each run brings its own. */
static pv_plan *plan_one_frame(const pv_view *samples, const pv_view *inbox) {
    // [plan]
    const int64_t length = FRAME_SAMPLES;
    const pv_options opt = {.levels = levels, .level_count = 4};
    pv_view src, dst;
    pv_plan *plan;
    check(pv_view_dense(&src, (uint8_t *)inbox->data + HEADER_BYTES, PV_U2, inbox->space, 1,
                        &length));
    check(pv_view_dense(&dst, samples->data, PV_F32, samples->space, 1, &length));
    check(pv_plan_create(&plan, PV_OP_PROMOTE, &dst, &src, &opt));
    // [plan]
    return plan;
}

static void decode_burst(const pv_plan *plan, const pv_view *samples, int64_t start_time,
                         const uint8_t *frames, int64_t count, pv_stream stream) {
    // [run_many]
    void *dst[BURST];
    const void *src[BURST];
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *frame = frames + i * FRAME_BYTES;
        src[i] = frame + HEADER_BYTES;
        dst[i] = place_of(frame, samples, start_time);
    }
    check(pv_plan_run_many(plan, dst, src, count, stream)); /* On a GPU it does not wait. */
    // [run_many]
}

int main(void) {
    static recording recorded;
    open_recording(&recorded);
    const int64_t start_time = read_header(recorded.frames[0]).time;

    /* A GPU reads pinned memory directly, so the samples cross the bus packed. */
    const bool on_gpu = pv_device_count() > 0;
    const int64_t inbox_bytes = sizeof recorded.frames;
    const int64_t extent[] = {THREADS, (int64_t)FRAMES_PER_THREAD * FRAME_SAMPLES};
    pv_buffer inbox, samples;
    pv_stream stream = NULL;
    check(pv_alloc(&inbox, PV_U8, on_gpu ? PV_PINNED : PV_HOST, 0, 1, &inbox_bytes, 0));
    check(pv_alloc(&samples, PV_F32, on_gpu ? PV_DEVICE : PV_HOST, 0, 2, extent, 0));
    if (on_gpu) {
        check(pv_stream_create(&stream, 0));
    }
    pv_plan *plan = plan_one_frame(&samples.view, &inbox.view);

    uint8_t *frames = inbox.view.data;
    receive_shuffled(frames, &recorded);
    for (int64_t first = 0; first < FRAMES; first += BURST) {
        const int64_t count = FRAMES - first < BURST ? FRAMES - first : BURST;
        decode_burst(plan, &samples.view, start_time, frames + first * FRAME_BYTES, count, stream);
    }

    /* The plan and the inbox must outlive the work that was queued with them. */
    if (on_gpu) {
        check(pv_stream_sync(stream));
        check(pv_stream_destroy(stream));
    }
    pv_plan_destroy(plan);
    check(pv_free(&inbox));

    check_samples(&samples.view, &recorded);
    printf("%d frames became %d threads x %lld samples on the %s\n", FRAMES, THREADS,
           (long long)extent[1], on_gpu ? "GPU" : "CPU");
    check(pv_free(&samples));
    return 0;
}
