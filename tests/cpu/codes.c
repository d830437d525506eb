/* Every code of a short float, through the ways that depend on the values or on the scale. */
#include "groups.h"
#include "jobs.h"

#include <math.h>
#include <string.h>

enum {
    HALF_COUNT = 1 << 16
};

static const int one_thread[] = {1};

/* In rising order, so that most boxes have no Inf or NaN to end the faster ways. */
static array every_half(pv_dtype dtype, const int64_t *extent) {
    const array all = random_array((side){dtype, {0}, 0}, extent);
    for (int64_t i = 0; i < HALF_COUNT; i++) {
        const uint16_t code = (uint16_t)i;
        memcpy(all.buffer->host + 2 * i, &code, sizeof code);
    }
    return all;
}

static void quantize_every_half(pv_dtype from, pv_dtype to, pv_options opt) {
    const int64_t extent[] = {1, 1, HALF_COUNT};
    const array dst = random_array((side){to, {0}, 0}, extent);
    job work = {.op = PV_OP_QUANTIZE,
                .src = every_half(from, extent).view,
                .dst = dst.view,
                .opt = opt,
                .outputs = {dst.buffer}};
    assert_as_reference(&work, "every half", one_thread, 1);
    pvt_release_buffers();
}

/* Around the ends of the range in which a power of two only moves the exponent of f16 or bf16. */
static void halves_to_e2m1_by_powers_of_two(void **state) {
    (void)state;
    const int exponents[] = {-127, -125, -124, -123, -13, -12, -11, 0, 12, 13, 14, 125, 126, 127};
    for (int i = 0; i < 2 * PVT_COUNT(exponents); i++) {
        const bool is_gain = i % 4 < 2;
        const int exponent = is_gain ? -exponents[i / 2] : exponents[i / 2];
        quantize_every_half(i % 2 ? PV_F16 : PV_BF16, PV_E2M1,
                            (pv_options){.scale = PV_VALUE(ldexp(1, exponent)),
                                         .flags = is_gain ? PV_SCALE_IS_GAIN : 0});
    }
    quantize_every_half(PV_BF16, PV_E2M1, (pv_options){.scale = PV_VALUE(-2)});
}

static void halves_to_minifloats(void **state) {
    (void)state;
    const pv_dtype types[] = {PV_E2M1, PV_E3M2, PV_E4M3FN, PV_E5M2, PV_E5M2FNUZ};
    for (int i = 0; i < 2 * PVT_COUNT(types); i++) {
        quantize_every_half(
            i % 2 ? PV_F16 : PV_BF16, types[i / 2],
            (pv_options){.scale = PV_VALUE(0.75), .flags = i % 2 ? PV_SCALE_IS_GAIN : 0});
    }
    /* The types whose overflow has one code for each sign. */
    quantize_every_half(PV_BF16, PV_E5M2, (pv_options){.flags = PV_NO_SATURATE});
    quantize_every_half(PV_BF16, PV_E4M3FNUZ, (pv_options){.flags = PV_NO_SATURATE});
}

/* Small whole zero points are added as integers, and the others as reals. */
static void halves_to_bytes_about_a_zero_point(void **state) {
    (void)state;
    const pv_dtype types[] = {PV_U8, PV_I8, PV_U4, PV_I4};
    const double zero_points[] = {-255, 3, 255, 256, 127.5};
    for (int i = 0; i < PVT_COUNT(types) * PVT_COUNT(zero_points); i++) {
        quantize_every_half(
            PV_BF16, types[i % PVT_COUNT(types)],
            (pv_options){.scale = PV_VALUE(2),
                         .zero_point = PV_VALUE(zero_points[i / PVT_COUNT(types)])});
    }
}

/* Each code fills whole vectors, so no NaN next to it decides its way. The result has one NaN. */
static void minifloats_in_runs_of_one_code(void **state) {
    (void)state;
    const pv_dtype types[] = {PV_E2M1, PV_E2M3,     PV_E3M2,    PV_E4M3FN,
                              PV_E5M2, PV_E4M3FNUZ, PV_E5M2FNUZ};
    const int64_t extent[] = {1, 256, 64};
    for (int i = 0; i < PVT_COUNT(types); i++) {
        const array src =
            random_array((side){types[i], {0, 8, 8}, 0}, (const int64_t[]){1, 256, 1});
        const array dst = random_array((side){PV_BF16, {0}, 0}, extent);
        for (int code = 0; code < 256; code++) {
            src.buffer->host[code] = (uint8_t)code;
        }
        job work = {.op = PV_OP_CONVERT,
                    .src = pvt_view(src.buffer, types[i], 3, extent, (const int64_t[]){0, 8, 0}, 0),
                    .dst = dst.view,
                    .outputs = {dst.buffer}};
        assert_as_reference(&work, "every minifloat", one_thread, 1);
        pvt_release_buffers();
    }
}

/* Inf and NaN of either sign are left out of a block's range, whichever way measures it. */
static void ranges_of_every_half(void **state) {
    (void)state;
    const int64_t extent[] = {1, 32, HALF_COUNT / 32};
    const int64_t blocks[][2] = {{1, 16}, {1, 32}, {1, 8}, {1, 256}, {1, 2048}, {32, 1}};
    for (int i = 0; i < 4 * PVT_COUNT(blocks); i++) {
        const int64_t *block = blocks[i / 4];
        const int64_t entries[] = {1, extent[1] / block[0], extent[2] / block[1]};
        const array dst = random_array((side){PV_I8, {0}, 0}, extent);
        const array scale = random_array((side){PV_F32, {0}, 0}, entries);
        const array zero = random_array((side){PV_I8, {0}, 0}, entries);
        job work = {.computes_scales = true,
                    .method = i % 4 < 2 ? PV_METHOD_MINMAX : PV_METHOD_ABSMAX,
                    .src = every_half(i % 2 ? PV_F16 : PV_BF16, extent).view,
                    .dst = dst.view,
                    .opt = {.scale = PV_BLOCKS(&scale.view, 1, block[0], block[1]),
                            .zero_point = PV_BLOCKS(&zero.view, 1, block[0], block[1])},
                    .outputs = {dst.buffer, scale.buffer, zero.buffer}};
        assert_as_reference(&work, "ranges", one_thread, 1);
        pvt_release_buffers();
    }
}

int run_code_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_to_e2m1_by_powers_of_two),
        cmocka_unit_test(halves_to_minifloats),
        cmocka_unit_test(halves_to_bytes_about_a_zero_point),
        cmocka_unit_test(minifloats_in_runs_of_one_code),
        cmocka_unit_test(ranges_of_every_half),
    };
    return pvt_run_group("every code", tests, PVT_COUNT(tests));
}
