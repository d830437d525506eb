/* pitchview against libyuv on one thread, on the same rows with the same pitches. Each has arrays
 * of its own, and their results are compared. */
#include "harness/check.h"
#include "harness/report.h"
#include "harness/timing.h"
#include "suites/drawn_job.h"

#include <libyuv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    IN_CACHE_BATCH = 200
};

/* The arguments that libyuv's functions share. `in` and `out` are the lowest bytes. */
typedef struct picture {
    const uint8_t *in;
    uint8_t *out;
    int in_pitch;
    int out_pitch;
    int64_t in_plane;
    int64_t out_plane;
    int width;
    int height;
} picture;

#define IN(k) p->in + (k)*p->in_plane, p->in_pitch
#define OUT(k) p->out + (k)*p->out_plane, p->out_pitch
#define IN_WORDS (const uint16_t *)(const void *)p->in, p->in_pitch / 2
#define OUT_WORDS (uint16_t *)(void *)p->out, p->out_pitch / 2
#define SIZE p->width, p->height
#define TURNED_SIZE p->height, p->width
#define CALL(name, ...)                                                                            \
    static void name(const picture *p) {                                                           \
        (void)__VA_ARGS__;                                                                         \
    }

CALL(copy, CopyPlane(IN(0), OUT(0), SIZE))
CALL(mirror_u8, MirrorPlane(IN(0), OUT(0), SIZE))
CALL(mirror_uv, MirrorUVPlane(IN(0), OUT(0), SIZE))
CALL(mirror_rgb, RGB24Mirror(IN(0), OUT(0), SIZE))
CALL(mirror_rgba, ARGBMirror(IN(0), OUT(0), SIZE))
CALL(swap_uv, SwapUVPlane(IN(0), OUT(0), SIZE))
CALL(bgr_to_rgb, RAWToRGB24(IN(0), OUT(0), SIZE))
CALL(abgr_to_rgba, ARGBToBGRA(IN(0), OUT(0), SIZE))
CALL(rgba_to_rgb, ARGBToRGB24(IN(0), OUT(0), SIZE))
CALL(rgb_to_rgba, RGB24ToARGB(IN(0), OUT(0), SIZE))
CALL(bgr_to_rgba, RAWToARGB(IN(0), OUT(0), SIZE))
CALL(yuyv_luma, YUY2ToY(IN(0), OUT(0), SIZE))
CALL(split_uv, SplitUVPlane(IN(0), OUT(0), OUT(1), SIZE))
CALL(merge_uv, MergeUVPlane(IN(0), IN(1), OUT(0), SIZE))
CALL(split_rgb, SplitRGBPlane(IN(0), OUT(0), OUT(1), OUT(2), SIZE))
CALL(merge_rgb, MergeRGBPlane(IN(0), IN(1), IN(2), OUT(0), SIZE))
CALL(split_rgba, SplitARGBPlane(IN(0), OUT(2), OUT(1), OUT(0), OUT(3), SIZE))
CALL(merge_rgba, MergeARGBPlane(IN(2), IN(1), IN(0), IN(3), OUT(0), SIZE))
CALL(u16_to_u8, Convert16To8Plane(IN_WORDS, OUT(0), 256, SIZE))
CALL(u10_to_u8, Convert16To8Plane(IN_WORDS, OUT(0), 16384, SIZE))
CALL(u10_to_msb, ConvertToMSBPlane_16(IN_WORDS, OUT_WORDS, SIZE, 10))
/* This one takes its pitches in bytes. */
CALL(u16_to_f16, HalfFloatPlane(IN_WORDS * 2, OUT_WORDS * 2, 1.0F / 4096, SIZE))
CALL(transpose_u8, TransposePlane(IN(0), OUT(0), TURNED_SIZE))
CALL(rotate_u8, RotatePlane90(IN(0), OUT(0), TURNED_SIZE))
CALL(rotate_rgba, ARGBRotate(IN(0), OUT(0), TURNED_SIZE, kRotate90))

typedef struct rival {
    void (*call)(const picture *p);
    drawn_job job;
} rival;

#define RIVAL(name, src_axes, dst_axes, ...)                                                       \
    {                                                                                              \
        name, {                                                                                    \
            src_axes, dst_axes, {                                                                  \
#name, __VA_ARGS__                                                                 \
            }                                                                                      \
        }                                                                                          \
    }
#define PIXELS(bytes)                                                                              \
    PV_OP_COPY, {                                                                                  \
        N, WIDTH, bytes                                                                            \
    }

/* clang-format off */
static const rival rivals[] = {
    RIVAL(copy, "p", "p", PIXELS(1), {PV_U8}, {PV_U8}),
    RIVAL(mirror_u8, "pf", "p", PIXELS(1), {PV_U8}, {PV_U8}),
    RIVAL(mirror_uv, "pf", "p", PIXELS(2), {PV_U8}, {PV_U8}),
    RIVAL(mirror_rgb, "pf", "p", PIXELS(3), {PV_U8}, {PV_U8}),
    RIVAL(mirror_rgba, "pf", "p", PIXELS(4), {PV_U8}, {PV_U8}),
    RIVAL(swap_uv, "p.f", "p", PIXELS(2), {PV_U8}, {PV_U8}),
    RIVAL(bgr_to_rgb, "p.f", "p", PIXELS(3), {PV_U8}, {PV_U8}),
    RIVAL(abgr_to_rgba, "p.f", "p", PIXELS(4), {PV_U8}, {PV_U8}),
    RIVAL(rgba_to_rgb, "pw", "p", PIXELS(3), {PV_U8}, {PV_U8}),
    RIVAL(rgb_to_rgba, "p", "p", PIXELS(3), {PV_U8}, {PV_U8, .extra_extent = {0, 0, 1}}, ALPHA(255)),
    RIVAL(bgr_to_rgba, "p.f", "p", PIXELS(3), {PV_U8}, {PV_U8, .extra_extent = {0, 0, 1}}, ALPHA(255)),
    RIVAL(yuyv_luma, "p2", "p", PIXELS(1), {PV_U8}, {PV_U8}),
    RIVAL(split_uv, "p", "p", PIXELS(2), {PV_U8}, {PV_U8, ORDER(201)}),
    RIVAL(merge_uv, "p", "p", PIXELS(2), {PV_U8, ORDER(201)}, {PV_U8}),
    RIVAL(split_rgb, "p", "p", PIXELS(3), {PV_U8}, {PV_U8, ORDER(201)}),
    RIVAL(merge_rgb, "p", "p", PIXELS(3), {PV_U8, ORDER(201)}, {PV_U8}),
    RIVAL(split_rgba, "p", "p", PIXELS(4), {PV_U8}, {PV_U8, ORDER(201)}),
    RIVAL(merge_rgba, "p", "p", PIXELS(4), {PV_U8, ORDER(201)}, {PV_U8}),
    RIVAL(u16_to_u8, "p", "p", PV_OP_PACK, {N, WIDTH}, {PV_U16}, {PV_U8}, .flags = PV_ALIGN_MSB),
    RIVAL(u10_to_u8, "pw", "p", PV_OP_PACK, {N, WIDTH}, {PV_U10}, {PV_U8}, .flags = PV_ALIGN_MSB),
    RIVAL(u10_to_msb, "pw", "p", PV_OP_UNPACK, {N, WIDTH}, {PV_U10}, {PV_U16}, .flags = PV_ALIGN_MSB),
    RIVAL(u16_to_f16, "p", "p", PV_OP_PROMOTE, {N, WIDTH}, {PV_U16}, {PV_F16}, GAIN(1.0 / 4096)),
    RIVAL(transpose_u8, ".p", "p", PV_OP_COPY, {N, N}, {PV_U8, ORDER(10)}, {PV_U8}, .square = true),
    RIVAL(rotate_u8, ".f", "p", PV_OP_COPY, {N, N}, {PV_U8, ORDER(10)}, {PV_U8}, .square = true),
    RIVAL(rotate_rgba, ".f", "p", PV_OP_COPY, {N, N, 4}, {PV_U8, ORDER(102)}, {PV_U8}, .square = true),
};
/* clang-format on */

static job_spec make_in_cache(int item, const settings *options) {
    return draw_job(&rivals[item].job, item, 256e3, options);
}

static job_spec make_in_memory(int item, const settings *options) {
    return draw_job(&rivals[item].job, item, fmax(256e6 * options->size, 256e3), options);
}

typedef struct rival_job {
    void (*call)(const picture *p);
    picture arrays;
} rival_job;

static bool call_libyuv(void *context) {
    const rival_job *work = context;
    work->call(&work->arrays);
    return true;
}

static int pitch_of(const array_spec *array) {
    return (int)(max_i64(llabs(array->step_bits[0]), llabs(array->step_bits[1])) / 8);
}

/* Gives libyuv a copy of our source. It wants zeros above a 10-bit sample. */
static bool prepare_rival(rival_job *work, const job *ours) {
    const job_spec *spec = ours->spec;
    const region *source = &ours->src.memory;
    region from;
    region to;
    if (!arena_output(&from, ARENA_BASELINE_SRC, PV_HOST, source->size_bytes, 0) ||
        !arena_output(&to, ARENA_BASELINE_DST, PV_HOST, ours->dst.memory.size_bytes, 0)) {
        return false;
    }
    memcpy(from.bytes, source->bytes, (size_t)source->size_bytes);
    for (int64_t i = 1; spec->src.dtype == PV_U10 && i < source->size_bytes; i += 2) {
        from.bytes[i] &= 3;
    }
    work->arrays = (picture){from.bytes,
                             to.bytes,
                             pitch_of(&spec->src),
                             pitch_of(&spec->dst),
                             spec->src.step_bits[2] / 8,
                             spec->dst.step_bits[2] / 8,
                             (int)spec->extent[1],
                             (int)spec->extent[0]};
    return true;
}

/* libyuv rounds a half float toward zero, so its last place may differ from ours. */
static bool check_rival(const picture *theirs, const job *ours) {
    const job_spec *spec = ours->spec;
    const int64_t planes = spec->dst.order[0] ? spec->extent[2] : 1;
    const int64_t row_bytes = spec->extent[1] * spec->dst.step_bits[1] / 8;
    for (int64_t row = 0; row < planes * theirs->height; row++) {
        const int64_t first = row % planes * theirs->out_plane + row / planes * theirs->out_pitch;
        const uint8_t *a = ours->dst.memory.bytes + first;
        const uint8_t *b = theirs->out + first;
        bool agree = spec->dst.dtype == PV_F16 || memcmp(a, b, (size_t)row_bytes) == 0;
        for (int64_t i = 0; spec->dst.dtype == PV_F16 && i < row_bytes; i += 2) {
            agree &= abs(a[i] - b[i] + 256 * (a[i + 1] - b[i + 1])) <= 1;
        }
        if (!agree) {
            return failure("libyuv gives another row %lld", (long long)(row / planes));
        }
    }
    return true;
}

static bool measure_batches(result *out, int batch, const settings *options) {
    if (options->on_gpu || options->threads != 1) {
        return failure("libyuv runs on one CPU thread; leave out --device and --threads");
    }
    job ours;
    rival_job theirs = {rivals[out->number].call};
    task both[] = {{call_libyuv, &theirs, 0}, {job_call, &ours, 0}};
    const bool ok = job_prepare(&ours, &out->spec, options) && prepare_rival(&theirs, &ours) &&
                    job_explain(&ours, &out->explained) &&
                    time_in_turns(both, COUNT_OF(both), batch, true, options);
    out->bytes = spec_moved_bytes(&out->spec);
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    return ok && check_job(&ours) && check_rival(&theirs.arrays, &ours);
}

static bool measure_in_cache(result *out, const settings *options) {
    const settings longer = with_more_repeats(options);
    return measure_batches(out, (int)ceil(IN_CACHE_BATCH * options->size), &longer);
}

static bool measure_in_memory(result *out, const settings *options) {
    return measure_batches(out, 1, options);
}

static void summarize_in_cache(const result *results, int count, const settings *options) {
    (void)options;
    print_geometric_mean(results, count, 0.9);
    print_spread(results, count, result_ratio, 0, 0.6);
}

static void summarize_in_memory(const result *results, int count, const settings *options) {
    (void)options;
    print_geometric_mean(results, count, 1.1);
    print_spread(results, count, result_ratio, 0, 0.6);
}

int main(int argc, char **argv) {
    static const suite cache_suite = {.name = "cache",
                                      .baseline = "libyuv, on 256 KB",
                                      .count = COUNT_OF(rivals),
                                      .make = make_in_cache,
                                      .measure = measure_in_cache,
                                      .summarize = summarize_in_cache};
    static const suite memory_suite = {.name = "memory",
                                       .baseline = "libyuv, on 256 MB",
                                       .count = COUNT_OF(rivals),
                                       .make = make_in_memory,
                                       .measure = measure_in_memory,
                                       .summarize = summarize_in_memory};
    static const suite *const suites[] = {&cache_suite, &memory_suite};
    return bench_main(argc, argv, suites, COUNT_OF(suites));
}
