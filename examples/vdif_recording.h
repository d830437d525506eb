/* The VDIF frames that 07_vdif_threads.c receives, and the values that they should decode to. They
 * are the sample file vdif_2bit.vdif if PV_SAMPLES names its folder, and made up otherwise. */
#ifndef EXAMPLES_VDIF_RECORDING_H
#define EXAMPLES_VDIF_RECORDING_H

#include "check.h"

#include <string.h>

/* What a receiver knows beforehand, from the schedule of the observation. */
enum {
    HEADER_BYTES = 32,
    FRAME_BYTES = 5032,
    FRAME_SAMPLES = 20000,
    FRAMES_PER_SECOND = 1600, /* in each thread */
    THREADS = 8,
    FRAMES_PER_THREAD = 2,
    FRAMES = THREADS * FRAMES_PER_THREAD
};

static const float levels[] = {-3.316505f, -1.0f, 1.0f, 3.316505f};

/* The frames are in order of time. Those of one time have their threads in this order. */
static const int thread_order[THREADS] = {1, 3, 5, 7, 0, 2, 4, 6};

typedef struct recording {
    uint8_t frames[FRAMES][FRAME_BYTES];
    float values[FRAMES][FRAME_SAMPLES];
} recording;

static inline void read_recording(recording *out, const char *folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/vdif_2bit.vdif", folder);
    FILE *file = fopen(path, "rb");
    if (!file || fread(out->frames, sizeof out->frames, 1, file) != 1) {
        fprintf(stderr, "cannot read %d frames from %s\n", FRAMES, path);
        exit(EXIT_FAILURE);
    }
    fclose(file);

    pv_buffer expected;
    pv_view values;
    snprintf(path, sizeof path, "%s/vdif_2bit.expected.npy", folder);
    check(pv_npy_load(&expected, path, PV_HOST, 0));
    check(pv_view_dense(&values, out->values, PV_F32, PV_HOST, 2,
                        (int64_t[]){FRAMES, FRAME_SAMPLES}));
    check(pv_copy(&values, &expected.view, NULL));
    check(pv_free(&expected));
}

/* Random samples, from the last frame of one second on, so that the frame number wraps. */
static inline void make_recording(recording *out) {
    memset(out->frames, 0, sizeof out->frames);
    for (int frame = 0; frame < FRAMES; frame++) {
        const uint32_t time = 1000 * FRAMES_PER_SECOND - 1 + frame / THREADS;
        const uint32_t words[] = {time / FRAMES_PER_SECOND, time % FRAMES_PER_SECOND,
                                  FRAME_BYTES / 8,
                                  (2 - 1) << 26 | thread_order[frame % THREADS] << 16};
        uint8_t *bytes = out->frames[frame];
        for (int i = 0; i < 16; i++) {
            bytes[i] = (uint8_t)(words[i / 4] >> i % 4 * 8);
        }
        for (int i = 0; i < FRAME_SAMPLES; i++) {
            const int code = (int)(4 * drand48());
            bytes[HEADER_BYTES + i / 4] |= (uint8_t)(code << i % 4 * 2);
            out->values[frame][i] = levels[code];
        }
    }
}

static inline void open_recording(recording *out) {
    const char *folder = getenv("PV_SAMPLES");
    if (folder && *folder) {
        read_recording(out, folder);
        puts("the frames are those of vdif_2bit.vdif");
    } else {
        make_recording(out);
        puts("skipped the sample file, since PV_SAMPLES is not set; the frames are made up");
    }
}

/* Stands for a network: it delivers every frame, in a random order. */
static inline void receive_shuffled(uint8_t *inbox, const recording *from) {
    for (int64_t frame = 0; frame < FRAMES; frame++) {
        const int64_t place = (int64_t)(drand48() * (double)(frame + 1));
        memmove(inbox + frame * FRAME_BYTES, inbox + place * FRAME_BYTES, FRAME_BYTES);
        memcpy(inbox + place * FRAME_BYTES, from->frames[frame], FRAME_BYTES);
    }
}

/* Holds a thread x time array, in any memory, to the recording's values. It reads no header. */
static inline void check_samples(const pv_view *samples, const recording *from) {
    static float on_host[THREADS][FRAMES_PER_THREAD][FRAME_SAMPLES];
    pv_view host;
    check(pv_view_dense(&host, on_host, PV_F32, PV_HOST, 2, samples->extent));
    check(pv_copy(&host, samples, NULL));
    for (int frame = 0; frame < FRAMES; frame++) {
        const float *decoded = on_host[thread_order[frame % THREADS]][frame / THREADS];
        for (int i = 0; i < FRAME_SAMPLES; i++) {
            expect(decoded[i], from->values[frame][i]);
        }
    }
}

#endif
