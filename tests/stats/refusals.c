/* What pv_measure() and PV_METHOD_RANGE refuse. Each refusal names its cause and writes nothing. */
#include "stats/groups.h"

static const int64_t matrix[] = {4, 6};
static const int64_t per_row[] = {4, 1};

static void assert_untouched(const pv_view *view) {
    pvt_pull();
    assert_hex(pvt_host_view(view).data, "AA AA AA AA");
}

static void bad_outputs_are_refused(void **state) {
    (void)state;
    const pv_view src = pvt_dense(PV_F32, 2, matrix);
    const pv_view rows = pvt_dense(PV_F32, 2, per_row);
    const pv_view one = pvt_dense(PV_F32, 0, NULL);
    const pv_view halves = pvt_dense(PV_F32, 2, (const int64_t[]){4, 2});
    const pv_view flat = pvt_dense(PV_F32, 1, per_row);
    const pv_view complex_rows = pvt_dense(PV_CF32, 2, per_row);
    pv_view read_only = one;
    read_only.flags = PV_READ_ONLY;
    pv_view untyped = one;
    untyped.dtype = UINT32_MAX;
    pv_view inside = one;
    inside.data = src.data;
    const struct {
        pv_stats out;
        pv_status status;
        const char *words;
    } cases[] = {
        {{0}, PV_ERR_ARGUMENT, "no view"},
        {{.min = &rows, .reserved = {0, 0, 1}}, PV_ERR_ARGUMENT, "reserved"},
        {{.min = &rows, .std = &one}, PV_ERR_SHAPE, "std has extents [] and min has [4, 1]"},
        {{.max = &halves}, PV_ERR_SHAPE, "max has extents [4, 2] and src has [4, 6]"},
        {{.mean = &flat}, PV_ERR_SHAPE, "rank 0, or src's extents"},
        {{.min = &rows, .mean = &complex_rows}, PV_ERR_TYPE, "mean is cf32"},
        {{.std = &untyped}, PV_ERR_TYPE, "std"},
        {{.count = &read_only}, PV_ERR_ARGUMENT, "count"},
        {{.min = &rows, .max = &rows}, PV_ERR_ARGUMENT, "max overlaps min"},
        {{.min = &one, .count = &inside}, PV_ERR_ARGUMENT, "count overlaps src"},
    };
    pvt_push();
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        assert_refused(pv_measure(&cases[i].out, &src, NULL, NULL), cases[i].status,
                       cases[i].words);
    }
    assert_refused(pv_measure(NULL, &src, NULL, NULL), PV_ERR_ARGUMENT, "out");
    assert_refused(pv_measure(&(pv_stats){.min = &one}, NULL, NULL, NULL), PV_ERR_ARGUMENT, "src");
    assert_refused(pv_measure(&(pv_stats){.min = &one}, &complex_rows, NULL, NULL), PV_ERR_TYPE,
                   "src is cf32");
    assert_untouched(&rows);
    assert_untouched(&one);
}

static void an_output_must_be_addressable(void **state) {
    (void)state;
    const pv_view src = pvt_dense(PV_F32, 2, matrix);
    float result = 0;
    pv_view other;
    assert_ok(pv_view_dense(&other, &result, PV_F32, PV_HOST, 0, NULL));
    other.space = pvt_space() == PV_HOST ? PV_DEVICE : PV_HOST;
    assert_refused(pv_measure(&(pv_stats){.std = &other}, &src, NULL, NULL), PV_ERR_ARGUMENT,
                   pvt_space() == PV_HOST ? "std is in device memory" : "std is in pageable");
}

static void idle_options_are_refused(void **state) {
    (void)state;
    static const float levels[4] = {0};
    const pv_view src = pvt_dense(PV_F16, 2, matrix);
    const pv_view bytes = pvt_dense(PV_U8, 2, matrix);
    const pv_view one = pvt_dense(PV_U64, 0, NULL);
    const pv_view index = pvt_dense(PV_I32, 1, matrix);
    const pv_stats out = {.count = &one};
    const struct {
        pv_options opt;
        const char *words;
    } cases[] = {
        {{.scale = PV_VALUE(2)}, "no use for scale"},
        {{.offset = PV_VALUE(2)}, "no use for offset"},
        {{.clipped = &one}, "no use for clipped"},
        {{.rounding = PV_ROUND_UP}, "no use for rounding"},
        {{.src_index = &index}, "no use for src_index"},
        {{.flags = PV_SYMMETRIC}, "no use for PV_SYMMETRIC"},
        {{.missing = 3}, "the flag PV_MISSING is not set"},
        {{.threads = -1}, "threads is -1"},
    };
    pvt_push();
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        assert_refused(pv_measure(&out, &src, &cases[i].opt, NULL), PV_ERR_ARGUMENT,
                       cases[i].words);
    }
    const pv_options with_levels = {.levels = levels, .level_count = 4};
    assert_refused(pv_measure(&out, &src, &with_levels, NULL), PV_ERR_TYPE, "levels need a src");
    assert_refused(pv_measure(&out, &bytes, &with_levels, NULL), PV_ERR_ARGUMENT, "256 levels");
    assert_refused(
        pv_measure(&out, &bytes, &(pv_options){.flags = PV_MISSING, .missing = -1}, NULL),
        PV_ERR_RANGE, "cannot hold");
    assert_refused(
        pv_measure(&out, &src, &(pv_options){.flags = PV_MISSING, .missing = -9999}, NULL),
        PV_ERR_RANGE, "-9999, which src's type cannot hold");
    assert_untouched(&one);
}

static void a_range_needs_its_offset(void **state) {
    (void)state;
    const pv_view src = pvt_dense(PV_F32, 2, matrix);
    const pv_view scale = pvt_dense(PV_F32, 2, per_row);
    const pv_view offset = pvt_dense(PV_F32, 2, per_row);
    const pv_view whole = pvt_dense(PV_I32, 2, per_row);
    const pv_view powers = pvt_dense(PV_E8M0, 2, per_row);
    const pv_view one = pvt_dense(PV_F32, 0, NULL);
    const struct {
        pv_param offset;
        pv_dtype target;
        pv_status status;
        const char *words;
    } cases[] = {
        {PV_VALUE(1), PV_U8, PV_ERR_ARGUMENT, "writes offset, which must be a view"},
        {PV_ARRAY(&whole), PV_U8, PV_ERR_TYPE, "a computed offset needs a float type"},
        {PV_ARRAY(&powers), PV_U8, PV_ERR_TYPE, "needs a sign"},
        {PV_ARRAY(&one), PV_U8, PV_ERR_SHAPE, "scale and offset differ on axis 0"},
        {PV_ARRAY(&scale), PV_U8, PV_ERR_ARGUMENT, "offset overlaps scale"},
        {PV_ARRAY(&offset), PV_E4M3FN, PV_ERR_TYPE, "needs an integer target"},
    };
    pvt_push();
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        const pv_options opt = {.scale = PV_ARRAY(&scale), .offset = cases[i].offset};
        assert_refused(pv_compute_scales(&src, cases[i].target, PV_METHOD_RANGE, &opt, NULL),
                       cases[i].status, cases[i].words);
    }
    assert_untouched(&scale);
}

int pvt_test_refusals(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_outputs_are_refused),
        cmocka_unit_test(an_output_must_be_addressable),
        cmocka_unit_test(idle_options_are_refused),
        cmocka_unit_test(a_range_needs_its_offset),
    };
    return pvt_run_group_on_backends("refusals of statistics", tests, PVT_COUNT(tests));
}
