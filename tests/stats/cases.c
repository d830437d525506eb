/* Statistics whose values are written out. */
#include "stats/groups.h"

#include <math.h>
#include <string.h>

/* A dense array that repeats `period` values. */
static pv_view array_of(pv_dtype dtype, int32_t rank, const int64_t *extent, const double *values,
                        int period) {
    const pv_view view = pvt_dense(dtype, rank, extent);
    const pv_view host = pvt_host_view(&view);
    pvt_cursor at = {0};
    do {
        pvt_put(&host, &at, pvt_code_or_inf(dtype, values[at.number % period]));
    } while (pvt_advance(&at, &host));
    return view;
}

/* Measures into f64 of a shape, and compares with five results for each of `period` entries. */
static void check(const pv_view *src, const pv_options *opt, int32_t rank, const int64_t *extent,
                  const double (*wanted)[PVT_STATISTICS], int period) {
    pv_view views[PVT_STATISTICS];
    for (int i = 0; i < PVT_STATISTICS; i++) {
        views[i] = pvt_dense(PV_F64, rank, extent);
    }
    const pv_stats out = pvt_stats_of(views);
    pvt_push();
    assert_ok(pv_measure(&out, src, opt, NULL));
    pvt_pull();
    for (int i = 0; i < PVT_STATISTICS; i++) {
        const double *got = pvt_host_view(&views[i]).data;
        for (int64_t entry = 0; entry < pv_view_count(views); entry++) {
            const double value = wanted[entry % period][i];
            const bool is_close = (i == PVT_MEAN || i == PVT_STD) && isfinite(value) &&
                                  fabs(got[entry] - value) <= 1e-14 * fabs(value);
            assert_number(is_close ? value : got[entry], value);
        }
    }
}

static void check_whole(pv_dtype dtype, const pv_options *opt, const double values[4],
                        const double wanted[PVT_STATISTICS]) {
    for (int64_t repeats = 1; repeats <= 10000; repeats *= 100) {
        const pv_view src = array_of(dtype, 1, (const int64_t[]){4 * repeats}, values, 4);
        const double scaled[1][PVT_STATISTICS] = {
            {wanted[0], wanted[1], wanted[2], wanted[3], wanted[4] * (double)repeats}};
        check(&src, opt, 0, NULL, scaled, 1);
    }
}

typedef const double numbers[];

static void the_outputs_shape_picks_the_axes(void **state) {
    (void)state;
    static const pv_dtype types[] = {PV_F32, PV_F16, PV_U8, PV_U2, PV_I64, PV_U12};
    static const double all[][PVT_STATISTICS] = {{0, 3, 1.5, 1.118033988749895, 4}};
    static const double rows[][PVT_STATISTICS] = {{0, 1, 0.5, 0.5, 2}, {2, 3, 2.5, 0.5, 2}};
    static const double columns[][PVT_STATISTICS] = {{0, 2, 1, 1, 2}, {1, 3, 2, 1, 2}};
    for (int i = 0; i < PVT_COUNT(types); i++) {
        const pv_view src =
            array_of(types[i], 2, (const int64_t[]){2, 2}, (numbers){0, 1, 2, 3}, 4);
        check(&src, NULL, 0, NULL, all, 1);
        check(&src, NULL, 2, (const int64_t[]){1, 1}, all, 1);
        check(&src, NULL, 2, (const int64_t[]){2, 1}, rows, 2);
        check(&src, NULL, 2, (const int64_t[]){1, 2}, columns, 2);
    }
}

static void nan_is_left_out_and_inf_counts(void **state) {
    (void)state;
    static const pv_dtype types[] = {PV_F16, PV_BF16, PV_F32, PV_F64};
    for (int i = 0; i < PVT_COUNT(types); i++) {
        check_whole(types[i], NULL, (numbers){NAN, 1, NAN, 3}, (numbers){1, 3, 2, 1, 2});
        check_whole(types[i], NULL, (numbers){NAN, NAN, NAN, NAN},
                    (numbers){NAN, NAN, NAN, NAN, 0});
        check_whole(types[i], NULL, (numbers){INFINITY, 1, NAN, 3},
                    (numbers){1, INFINITY, INFINITY, NAN, 3});
        check_whole(types[i], NULL, (numbers){2, -INFINITY, 1, INFINITY},
                    (numbers){-INFINITY, INFINITY, NAN, NAN, 4});
        check_whole(types[i], NULL, (numbers){-0.0, -0.0, NAN, -0.0}, (numbers){0, 0, 0, 0, 3});
    }
}

static void the_missing_value_is_left_out(void **state) {
    (void)state;
    static const pv_dtype types[] = {PV_U2, PV_U8, PV_I16, PV_I64, PV_F16, PV_F32, PV_F64};
    for (int i = 0; i < PVT_COUNT(types); i++) {
        check_whole(types[i], &(pv_options){.flags = PV_MISSING, .missing = 3},
                    (numbers){3, 0, 3, 2}, (numbers){0, 2, 1, 1, 2});
    }
}

static void levels_apply(void **state) {
    (void)state;
    static const float levels[] = {3, -1, 1, -3};
    pv_options opt = {.levels = levels, .level_count = 4};
    check_whole(PV_U2, &opt, (numbers){1, 2, 1, 2}, (numbers){-1, 1, 0, 1, 4});
    /* The missing value names a code, and not a level. */
    opt.flags = PV_MISSING;
    opt.missing = 3;
    check_whole(PV_U2, &opt, (numbers){0, 3, 2, 3}, (numbers){1, 3, 2, 1, 2});
}

static void a_large_mean_costs_nothing(void **state) {
    (void)state;
    const double f32 = 0x1p24 - 2;
    const double f64 = 0x1p53 - 2;
    check_whole(PV_F32, NULL, (numbers){f32 - 1, f32 + 1, f32 + 1, f32 - 1},
                (numbers){f32 - 1, f32 + 1, f32, 1, 4});
    check_whole(PV_F64, NULL, (numbers){f64, f64 + 1, f64 + 1, f64},
                (numbers){f64, f64 + 1, f64, 0.5, 4});
    check_whole(PV_F64, NULL, (numbers){1e308, 1e308, 1e308, 1e308},
                (numbers){1e308, 1e308, 1e308, 0, 4});
}

static void long_integers_stay_exact(void **state) {
    (void)state;
    const uint64_t values[] = {UINT64_MAX - 1, UINT64_MAX - 3};
    const pv_view src = pvt_dense(PV_U64, 1, (const int64_t[]){2});
    memcpy(pvt_host_view(&src).data, values, sizeof values);
    const pv_view min = pvt_dense(PV_U64, 0, NULL);
    const pv_view std = pvt_dense(PV_F32, 0, NULL);
    pvt_push();
    assert_ok(pv_measure(&(pv_stats){.min = &min, .std = &std}, &src, NULL, NULL));
    pvt_pull();
    assert_hex(pvt_host_view(&min).data, "FC FF FF FF FF FF FF FF");
    assert_hex(pvt_host_view(&std).data, "00 00 80 3F");
}

static void an_empty_array_has_nothing_to_count(void **state) {
    (void)state;
    static const double nothing[][PVT_STATISTICS] = {{NAN, NAN, NAN, NAN, 0}};
    pv_view src;
    assert_ok(pv_view_dense(&src, NULL, PV_U8, pvt_space(), 2, (const int64_t[]){3, 0}));
    check(&src, NULL, 0, NULL, nothing, 1);
    check(&src, NULL, 2, (const int64_t[]){3, 1}, nothing, 1);
}

static void a_repeated_element_counts_each_time(void **state) {
    (void)state;
    static const double wanted[][PVT_STATISTICS] = {{1, 3, 2, 1, 2000}};
    pv_view src = array_of(PV_F32, 2, (const int64_t[]){1, 2}, (numbers){1, 3}, 2);
    src.extent[0] = 1000;
    src.pitch[0] = 0;
    check(&src, NULL, 0, NULL, wanted, 1);
}

int pvt_test_cases(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_outputs_shape_picks_the_axes),
        cmocka_unit_test(nan_is_left_out_and_inf_counts),
        cmocka_unit_test(the_missing_value_is_left_out),
        cmocka_unit_test(levels_apply),
        cmocka_unit_test(a_large_mean_costs_nothing),
        cmocka_unit_test(long_integers_stay_exact),
        cmocka_unit_test(an_empty_array_has_nothing_to_count),
        cmocka_unit_test(a_repeated_element_counts_each_time),
    };
    return pvt_run_group_on_backends("statistics", tests, PVT_COUNT(tests));
}
