/* pitchview against FFmpeg's v210 decoder on one thread. Both take the frames of a clip in turn,
 * and write each to the same three planes. */
#include "harness/dense_copy.h"
#include "suites/formats/format_job.h"

#include <libavcodec/avcodec.h>

enum {
    PLANES = 3,
    MOST_FRAMES = 64
};

static const struct {
    const char *name;
    int width;
    int height;
} sizes[] = {{"v210_720p", 1280, 720}, {"v210_1080p", 1920, 1080}, {"v210_2160p", 3840, 2160}};

static const char *const plane_formats[PLANES] = {"v210_y", "v210_cb", "v210_cr"};

static job_spec make(int item, const settings *options) {
    (void)options;
    job_spec spec = {.op = PV_OP_DECODE,
                     .extent = {sizes[item].height, sizes[item].width},
                     .src.dtype = PV_U8,
                     .dst.dtype = PV_U16,
                     .target = 1};
    snprintf(spec.name, sizeof spec.name, "%s", sizes[item].name);
    return spec;
}

typedef struct clip {
    int frames;
    int frame_bytes;
    region memory;
    pv_view bytes;
    pv_view planes[PLANES];
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
} clip;

static void keep_buffer(void *opaque,
                        uint8_t *data) { // NOLINT(*-non-const-parameter): FFmpeg's type
    (void)opaque;
    (void)data;
}

/* A packet that owns a buffer is not copied. */
static bool call_ffmpeg(void *context) {
    const clip *work = context;
    bool ok = true;
    for (int64_t i = 0; ok && i < work->frames; i++) {
        AVPacket *packet = work->packet;
        packet->data = work->memory.bytes + i * work->frame_bytes;
        packet->size = work->frame_bytes;
        packet->buf = av_buffer_create(packet->data, (size_t)packet->size, keep_buffer, NULL, 0);
        av_frame_unref(work->frame);
        ok = avcodec_send_packet(work->decoder, packet) == 0 &&
             avcodec_receive_frame(work->decoder, work->frame) == 0;
        av_packet_unref(packet);
    }
    return ok || failure("FFmpeg refused a frame");
}

static bool call_ours(void *context) {
    clip *work = context;
    const pv_options one_thread = {.threads = 1};
    pv_job jobs[PLANES];
    for (int k = 0; k < PLANES; k++) {
        jobs[k] = (pv_job){PV_OP_DECODE, 0,           &work->planes[k],
                           &work->bytes, &one_thread, plane_formats[k]};
    }
    bool ok = true;
    for (int64_t i = 0; ok && i < work->frames; i++) {
        work->bytes.data = work->memory.bytes + i * work->frame_bytes;
        ok = succeeded(pv_run_many(jobs, PLANES, NULL));
    }
    return ok;
}

static bool prepare(clip *work, int width, int height, const settings *options) {
    const int pitch = (width + 47) / 48 * 128;
    work->frame_bytes = pitch * height;
    work->frames =
        (int)min_i64(1 + (int64_t)bytes_to_move(0, options) / work->frame_bytes, MOST_FRAMES);
    region planes;
    bool ok = arena_input(&work->memory, ARENA_SRC, PV_HOST,
                          (int64_t)work->frames * work->frame_bytes + AV_INPUT_BUFFER_PADDING_SIZE,
                          (pattern_key){.dtype = PV_U8}) &&
              arena_output(&planes, ARENA_DST, PV_HOST, 4L * width * height, 0) &&
              succeeded(pv_view_2d(&work->bytes, work->memory.bytes, PV_U8, PV_HOST, height, pitch,
                                   pitch));
    for (int64_t k = 0, first = 0; ok && k < PLANES; k++) {
        const int64_t length = k == 0 ? width : width / 2;
        ok = succeeded(pv_view_2d(&work->planes[k], planes.bytes + first, PV_U16, PV_HOST, height,
                                  length, 2 * length));
        first += 2 * length * height;
    }
    const AVCodec *codec = avcodec_find_decoder(AV_CODEC_ID_V210);
    work->decoder = avcodec_alloc_context3(codec);
    work->packet = av_packet_alloc();
    work->frame = av_frame_alloc();
    if (!ok || !work->decoder || !work->packet || !work->frame) {
        return ok && failure("FFmpeg is out of memory");
    }
    work->decoder->width = width;
    work->decoder->height = height;
    work->decoder->thread_count = 1;
    return avcodec_open2(work->decoder, codec, NULL) == 0 || failure("FFmpeg has no v210 decoder");
}

static bool check(const clip *work) {
    for (int k = 0; k < PLANES; k++) {
        const pv_view *plane = &work->planes[k];
        for (int64_t row = 0; row < plane->extent[0]; row++) {
            if (memcmp((const uint8_t *)plane->data + row * plane->pitch[0],
                       work->frame->data[k] + row * work->frame->linesize[k],
                       (size_t)plane->pitch[0]) != 0) {
                return failure("FFmpeg gives another %s", plane_formats[k]);
            }
        }
    }
    return true;
}

static bool measure(result *out, const settings *options) {
    if (options->on_gpu || options->threads != 1) {
        return failure("this runs on one CPU thread; leave out --device and --threads");
    }
    clip work = {0};
    task both[] = {{call_ffmpeg, &work, 0}, {call_ours, &work, 0}};
    const bool ok = prepare(&work, sizes[out->number].width, sizes[out->number].height, options) &&
                    time_in_turns(both, 2, 1, true, options) && check(&work);
    out->bytes = work.frames * (work.frame_bytes + 4 * spec_count(&out->spec));
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    av_frame_free(&work.frame);
    av_packet_free(&work.packet);
    avcodec_free_context(&work.decoder);
    return ok;
}

int main(int argc, char **argv) {
    static const suite planes = {.name = "planes",
                                 .baseline = "FFmpeg's v210 decoder",
                                 .count = COUNT_OF(sizes),
                                 .make = make,
                                 .measure = measure};
    static const suite *const suites[] = {&planes};
    return bench_main(argc, argv, suites, COUNT_OF(suites));
}
