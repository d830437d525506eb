/* What scripts/demo runs: unpacks padded rows of 12-bit samples, requantizes them to 4 bits, and
 * times both beside a plain copy. It uses the GPU if there is one. */
#include "check.h"

#include <time.h>

enum {
    COLUMNS = 8000,
    ROW_ALIGN = 256,
    RUNS = 5,
    SHOWN = 8,
    SCALE = 4095 / 15
};

static int sample_at(int64_t column) {
    return (int)(column * 555 % 4096);
}

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void fill_with_samples(const pv_view *packed) {
    static uint16_t samples[COLUMNS];
    for (int column = 0; column < COLUMNS; column++) {
        samples[column] = (uint16_t)sample_at(column);
    }
    pv_view same_row;
    check(pv_view_2d(&same_row, samples, PV_U16, PV_HOST, packed->extent[0], COLUMNS, 0));
    check(pv_pack(packed, &same_row, NULL, NULL));
}

/* Prints an array's layout and the start of its last row, and checks that whole row. */
static void show(const pv_view *view, int scale) {
    static int32_t values[COLUMNS];
    pv_view last_row, host;
    check(pv_view_index(&last_row, view, 0, view->extent[0] - 1));
    check(pv_view_dense(&host, values, PV_I32, PV_HOST, 1, last_row.extent));
    check(pv_convert(&host, &last_row, NULL, NULL));
    for (int column = 0; column < COLUMNS; column++) {
        const int nearest = (sample_at(column) + scale / 2) / scale;
        expect(values[column], nearest);
    }
    char text[PV_DESCRIPTION_SIZE];
    printf("  %-48s", pv_view_describe(view, text, sizeof text));
    for (int column = 0; column < SHOWN; column++) {
        printf("%5d", values[column]);
    }
    puts(" ...");
}

/* Prints the bytes read and written each second, in the best of a few runs. */
static void run(const char *title, pv_op op, const pv_view *dst, const pv_view *src,
                const pv_options *opt) {
    const int bits = pv_dtype_bits(dst->dtype) + pv_dtype_bits(src->dtype);
    const double gigabytes = (double)pv_view_count(src) * bits / 8e9;
    double best = 0;
    for (int i = 0; i < RUNS; i++) {
        const double start = now_seconds();
        check(pv_run(op, dst, src, opt, NULL));
        check(pv_stream_sync(NULL));
        const double speed = gigabytes / (now_seconds() - start);
        best = speed > best ? speed : best;
    }
    printf("%s: %.1f GB/s\n", title, best);
}

int main(void) {
    const bool on_gpu = pv_device_count() > 0;
    if (on_gpu) {
        pv_device_info gpu;
        check(pv_device_describe(&gpu, 0));
        printf("pitchview %s on the GPU (%s)\n\n", pv_version(), gpu.name);
    } else {
        printf("pitchview %s on the CPU (%s), as no GPU can be used\n\n", pv_version(), pv_isa());
    }

    const pv_space space = on_gpu ? PV_DEVICE : PV_HOST;
    const int64_t extent[] = {on_gpu ? 32768 : 4096, COLUMNS};
    pv_buffer packed, wide, narrow, copy;
    check(pv_alloc(&packed, PV_U12, space, 0, 2, extent, ROW_ALIGN));
    check(pv_alloc(&wide, PV_U16, space, 0, 2, extent, 0));
    check(pv_alloc(&narrow, PV_U4, space, 0, 2, extent, ROW_ALIGN));
    check(pv_alloc(&copy, PV_U16, space, 0, 2, extent, 0));

    fill_with_samples(&packed.view);
    puts("12-bit samples in padded rows");
    show(&packed.view, 1);

    run("pv_unpack to 16 bits", PV_OP_UNPACK, &wide.view, &packed.view, NULL);
    show(&wide.view, 1);

    const pv_options opt = {.scale = PV_VALUE(SCALE)};
    run("pv_quantize to 4 bits, scale 273", PV_OP_QUANTIZE, &narrow.view, &wide.view, &opt);
    show(&narrow.view, SCALE);

    run("\nA dense pv_copy, to compare", PV_OP_COPY, &copy.view, &wide.view, NULL);

    check(pv_free(&packed));
    check(pv_free(&wide));
    check(pv_free(&narrow));
    check(pv_free(&copy));
    return 0;
}
