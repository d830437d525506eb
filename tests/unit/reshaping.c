/* The view operations, and what each refuses. */
#include "unit/groups.h"

static uint8_t memory[1 << 16];

/* Refusals write to this, which must stay zero. */
static pv_view unused;

static int nothing_was_published(void **state) {
    (void)state;
    assert_memory_equal(&unused, &(pv_view){0}, sizeof unused);
    return 0;
}

/* 4 x 6 nibbles in rows of 5 bytes. */
static pv_view nibbles(void) {
    pv_view view;
    assert_ok(pv_view_2d(&view, memory, PV_I4, PV_HOST, 4, 6, 5));
    return view;
}

static pv_view dense(pv_dtype dtype, int32_t rank, const int64_t *extent) {
    pv_view view;
    assert_ok(pv_view_dense(&view, memory, dtype, PV_HOST, rank, extent));
    return view;
}

static void slicing(void **state) {
    (void)state;
    const pv_view view = nibbles();
    pv_view out;
    assert_ok(pv_view_slice(&out, &view, 1, 3, 6, 2));
    assert_described(&out, "i4 [4, 2] pitch [5, 1] from bit 4 host");
    assert_ptr_equal(out.data, memory + 1);
    assert_ok(pv_view_slice(&out, &out, 0, 3, 0, -2));
    assert_described(&out, "i4 [2, 2] pitch [-10, 1] from bit 4 host");
    assert_ptr_equal(out.data, memory + 16);
    assert_ok(pv_view_slice(&out, &view, 0, 4, 4, 1));
    assert_described(&out, "i4 [0, 6] pitch [5, 4bit] host");
    assert_ok(pv_view_slice(&out, &out, 1, 2, 5, 1));
    assert_described(&out, "i4 [0, 3] pitch [5, 4bit] host");
    assert_ok(pv_view_slice(&out, &view, 0, 1, 4, INT64_MAX));
    assert_described(&out, "i4 [1, 6] pitch [5, 4bit] host");
    assert_ok(pv_view_slice(&out, &view, 0, 2, -1, INT64_MIN));
    assert_ptr_equal(out.data, memory + 10);
    assert_int_equal(out.extent[0], 1);

    assert_refused(pv_view_slice(&unused, &view, 1, 0, 7, 1), PV_ERR_RANGE,
                   "0:7:1 does not fit extent 6");
    assert_refused(pv_view_slice(&unused, &view, 1, -1, 3, 1), PV_ERR_RANGE, "0 <= start");
    assert_refused(pv_view_slice(&unused, &view, 1, 3, 2, 1), PV_ERR_RANGE, "start <= stop");
    assert_refused(pv_view_slice(&unused, &view, 1, 6, 0, -1), PV_ERR_RANGE, "extent > start");
    assert_refused(pv_view_slice(&unused, &view, 1, 5, -2, -1), PV_ERR_RANGE, "stop >= -1");
    assert_refused(pv_view_slice(&unused, &view, 1, 0, 6, 0), PV_ERR_RANGE, "step is 0");
    assert_refused(pv_view_slice(&unused, &view, 2, 0, 1, 1), PV_ERR_RANGE, "axis is 2");
    assert_refused(pv_view_slice(&unused, &view, -1, 0, 1, 1), PV_ERR_RANGE, "axis is -1");
    assert_refused(pv_view_slice(&unused, NULL, 0, 0, 1, 1), PV_ERR_ARGUMENT, "view is NULL");
    assert_refused(pv_view_slice(NULL, &view, 0, 0, 1, 1), PV_ERR_ARGUMENT, "out is NULL");
}

static void indexing_and_flipping(void **state) {
    (void)state;
    const pv_view view = nibbles();
    pv_view out;
    assert_ok(pv_view_index(&out, &view, 0, 2));
    assert_described(&out, "i4 [6] pitch [4bit] host");
    assert_ok(pv_view_index(&out, &out, 0, 5));
    const pv_view element = {.data = memory + 12, .dtype = PV_I4, .bit_offset = 4};
    assert_memory_equal(&out, &element, sizeof out);

    assert_ok(pv_view_flip(&out, &view, 1));
    assert_described(&out, "i4 [4, 6] pitch [5, -4bit] from bit 4 host");
    assert_ptr_equal(out.data, memory + 2);
    assert_ok(pv_view_flip(&out, &out, 1));
    assert_memory_equal(&out, &view, sizeof out);
    out.extent[0] = 0;
    assert_ok(pv_view_flip(&out, &out, 0));
    assert_int_equal(pv_view_count(&out), 0);

    assert_refused(pv_view_index(&unused, &view, 0, 4), PV_ERR_RANGE,
                   "index is 4, but axis 0 has extent 4");
    assert_refused(pv_view_index(&unused, &view, 0, -1), PV_ERR_RANGE, "index is -1");
    assert_refused(pv_view_index(&unused, &element, 0, 0), PV_ERR_RANGE, "rank 0");
    assert_refused(pv_view_flip(&unused, &view, 2), PV_ERR_RANGE, "axis is 2");
    assert_refused(pv_view_flip(&unused, NULL, 0), PV_ERR_ARGUMENT, "view is NULL");
}

static void permuting(void **state) {
    (void)state;
    pv_view view = dense(PV_U16, 3, LIST(2, 3, 4));
    assert_ok(pv_view_permute(&view, &view, (const int32_t[]){2, 0, 1}));
    assert_described(&view, "u16 [4, 2, 3] pitch [2, 24, 8] host");
    assert_refused(pv_view_permute(&unused, &view, (const int32_t[]){0, 1, 1}), PV_ERR_RANGE,
                   "axis 1 twice");
    assert_refused(pv_view_permute(&unused, &view, (const int32_t[]){0, 1, 3}), PV_ERR_RANGE,
                   "axis is 3");
    assert_refused(pv_view_permute(&unused, &view, NULL), PV_ERR_ARGUMENT, "axes is NULL");
    view.rank = 0;
    assert_ok(pv_view_permute(&view, &view, NULL));
    assert_described(&view, "u16 [] pitch [] host");
}

static void broadcasting(void **state) {
    (void)state;
    const pv_view column = dense(PV_F32, 2, LIST(3, 1));
    pv_view out;
    assert_ok(pv_view_broadcast(&out, &column, 3, LIST(2, 3, 5)));
    assert_described(&out, "f32 [2, 3, 5] pitch [0, 4, 0] host");
    assert_ok(pv_view_broadcast(&out, &column, 2, LIST(3, 0)));
    assert_int_equal(pv_view_count(&out), 0);

    assert_refused(pv_view_broadcast(&unused, &column, 2, LIST(6, 1)), PV_ERR_SHAPE,
                   "axis 0 has extent 3 and cannot repeat to 6");
    assert_refused(pv_view_broadcast(&unused, &column, 1, LIST(3)), PV_ERR_SHAPE, "only adds axes");
    assert_refused(pv_view_broadcast(&unused, &column, 9, LIST(3)), PV_ERR_SHAPE, "rank 9");
    assert_refused(pv_view_broadcast(&unused, &column, 2, LIST(3, -1)), PV_ERR_SHAPE, "extent -1");
    assert_refused(pv_view_broadcast(&unused, &column, 2, LIST(3, INT64_MAX)), PV_ERR_RANGE,
                   "overflows");
    assert_refused(pv_view_broadcast(&unused, &column, 2, NULL), PV_ERR_ARGUMENT, "extent is NULL");
}

static void reshaping(void **state) {
    (void)state;
    const pv_view view = nibbles();
    pv_view out;
    assert_ok(pv_view_reshape(&out, &view, 4, LIST(2, 2, -1, 3)));
    assert_described(&out, "i4 [2, 2, 2, 3] pitch [10, 5, 12bit, 4bit] host");
    assert_ok(pv_view_reshape(&out, &out, 2, LIST(-1, 6)));
    assert_memory_equal(&out, &view, sizeof out);

    assert_refused(pv_view_reshape(&unused, &view, 1, LIST(24)), PV_ERR_SHAPE,
                   "need a copy: axis 0 steps 40 bits, and joining it to the next needs 24");
    assert_refused(pv_view_reshape(&unused, &view, 2, LIST(5, 5)), PV_ERR_SHAPE,
                   "[5, 5] do not hold the view's 24");
    assert_refused(pv_view_reshape(&unused, &view, 2, LIST(-1, 5)), PV_ERR_SHAPE, "do not hold");
    assert_refused(pv_view_reshape(&unused, &view, 2, LIST(-1, -1)), PV_ERR_SHAPE, "do not hold");
    assert_refused(pv_view_reshape(&unused, &view, 2, LIST(-4, -6)), PV_ERR_SHAPE, "do not hold");
    /* This product is 24, modulo 2^64. */
    assert_refused(pv_view_reshape(&unused, &view, 2, LIST(((int64_t)1 << 61) + 3, 8)),
                   PV_ERR_SHAPE, "do not hold");
    assert_refused(pv_view_reshape(&unused, &view, 2, NULL), PV_ERR_ARGUMENT, "extent is NULL");
    assert_refused(pv_view_reshape(&unused, &view, -1, NULL), PV_ERR_SHAPE, "rank -1");

    out.extent[0] = 0;
    assert_refused(pv_view_reshape(&unused, &out, 2, LIST(0, -1)), PV_ERR_SHAPE, "do not hold");
    assert_ok(pv_view_reshape(&out, &out, 3, LIST(7, -1, 2)));
    assert_int_equal(out.extent[1], 0);
}

static void random_factors(pvt_rng *rng, int32_t rank, int64_t *extent) {
    static const int64_t primes[] = {2, 2, 2, 3, 3};
    for (int axis = 0; axis < rank; axis++) {
        extent[axis] = 1;
    }
    for (int i = 0; i < PVT_COUNT(primes); i++) {
        extent[pvt_between(rng, 0, rank - 1)] *= primes[i];
    }
}

/* Whether `shape`, with the only steps that could serve, visits the same bits as `view`. */
static bool has_steps(pv_view *shape, const pv_view *view) {
    int64_t offsets[72] = {0};
    pvt_cursor at = {0};
    do {
        offsets[at.number] = pv_view_offset_bits(view, at.index);
    } while (pvt_advance(&at, view));
    for (int64_t axis = shape->rank - 1, inside = 1; axis >= 0; inside *= shape->extent[axis--]) {
        shape->pitch[axis] = shape->extent[axis] > 1 ? offsets[inside] / 8 : 0;
    }
    bool same = true;
    at = (pvt_cursor){0};
    do {
        same &= pv_view_offset_bits(shape, at.index) == offsets[at.number];
    } while (pvt_advance(&at, shape));
    return same;
}

static void a_reshape_is_refused_only_if_no_steps_serve(void **state) {
    (void)state;
    pvt_rng rng = {2};
    int accepted = 0;
    for (int i = 0; i < 20000; i++) {
        pv_view view = {.data = memory + sizeof memory / 2,
                        .dtype = PV_U8,
                        .rank = (int32_t)pvt_between(&rng, 1, 5)};
        pv_view shape = {.dtype = PV_U8, .rank = (int32_t)pvt_between(&rng, 1, 5)};
        random_factors(&rng, view.rank, view.extent);
        random_factors(&rng, shape.rank, shape.extent);
        for (int64_t axis = view.rank - 1, pitch = 1; axis >= 0; pitch *= view.extent[axis--]) {
            view.pitch[axis] = pitch = pvt_chance(&rng, 70) ? pitch : pvt_between(&rng, -9, 9);
        }
        pv_view out;
        const bool possible = has_steps(&shape, &view);
        assert_int_equal(pv_view_reshape(&out, &view, shape.rank, shape.extent),
                         possible ? PV_OK : PV_ERR_SHAPE);
        for (int axis = 0; possible && axis < shape.rank; axis++) {
            assert_true(shape.extent[axis] == 1 || out.pitch[axis] == shape.pitch[axis]);
        }
        accepted += possible;
    }
    assert_in_range(accepted, 5000, 18000);
}

static void splitting_and_merging(void **state) {
    (void)state;
    const pv_view view = nibbles();
    const pv_view full = dense(PV_U8, 8, LIST(1, 1, 1, 1, 1, 1, 1, 4));
    const pv_view empty = dense(PV_U8, 3, LIST(0, INT64_MAX, INT64_MAX));
    pv_view out;
    assert_ok(pv_view_split(&out, &view, 0, 2));
    assert_described(&out, "i4 [2, 2, 6] pitch [10, 5, 4bit] host");
    assert_ok(pv_view_split(&out, &out, 2, 3));
    assert_described(&out, "i4 [2, 2, 2, 3] pitch [10, 5, 12bit, 4bit] host");
    assert_ok(pv_view_merge(&out, &out, 0));
    assert_ok(pv_view_merge(&out, &out, 1));
    assert_memory_equal(&out, &view, sizeof out);

    assert_refused(pv_view_split(&unused, &view, 1, 4), PV_ERR_SHAPE,
                   "inner_extent is 4; it must be a positive divisor of 6");
    assert_refused(pv_view_split(&unused, &view, 1, 0), PV_ERR_SHAPE, "inner_extent is 0");
    assert_refused(pv_view_split(&unused, &view, 2, 1), PV_ERR_RANGE, "axis is 2");
    assert_refused(pv_view_split(&unused, &full, 7, 2), PV_ERR_SHAPE, "rank 9");
    assert_refused(pv_view_merge(&unused, &view, 0), PV_ERR_SHAPE, "need a copy");
    assert_refused(pv_view_merge(&unused, &view, 1), PV_ERR_RANGE, "axis 1 is the last");
    assert_refused(pv_view_merge(&unused, &empty, 1), PV_ERR_RANGE, "overflows");
}

static void reinterpreting(void **state) {
    (void)state;
    const pv_view view = nibbles();
    pv_view out;
    assert_ok(pv_view_reinterpret(&out, &view, PV_E2M1));
    assert_described(&out, "e2m1 [4, 6] pitch [5, 4bit] host");
    assert_ok(pv_view_reinterpret(&out, &view, PV_U12 | PV_BE));
    assert_described(&out, "u12be [4, 2] pitch [5, 12bit] host");
    assert_refused(pv_view_reinterpret(&unused, &view, PV_U16), PV_ERR_SHAPE,
                   "holds 24 bits, which is no multiple of 16");
    assert_refused(pv_view_reinterpret(&unused, &view, 0x121), PV_ERR_TYPE, "0x121");

    assert_ok(pv_view_slice(&out, &view, 1, 0, 6, 2));
    assert_refused(pv_view_reinterpret(&unused, &out, PV_U2), PV_ERR_SHAPE, "dense last axis");
    assert_refused(pv_view_reinterpret(&unused, &out, PV_I4 | PV_BE), PV_ERR_SHAPE, "whole bytes");
    assert_ok(pv_view_slice(&out, &view, 1, 1, 5, 1));
    assert_refused(pv_view_reinterpret(&unused, &out, PV_I4 | PV_BE), PV_ERR_SHAPE, "whole bytes");
    assert_ok(pv_view_reinterpret(&out, &out, PV_U16));
    assert_described(&out, "u16 [4, 1] pitch [5, 2] from bit 4 host");

    out = dense(PV_U8, 2, LIST(0, INT64_MAX));
    out.pitch[1] = 1;
    assert_refused(pv_view_reinterpret(&unused, &out, PV_U1), PV_ERR_RANGE, "overflows");
    out = dense(PV_F32, 0, NULL);
    assert_refused(pv_view_reinterpret(&unused, &out, PV_U8), PV_ERR_SHAPE, "dense last axis");
    assert_ok(pv_view_reinterpret(&out, &out, PV_CI16 | PV_BE));
    assert_described(&out, "ci16be [] pitch [] host");
}

static void complex_and_real(void **state) {
    (void)state;
    const pv_view view = dense(PV_CI4 | PV_BE, 1, LIST(5));
    const pv_view full = dense(PV_CF32, 8, LIST(1, 1, 1, 1, 1, 1, 1, 4));
    pv_view real;
    pv_view out;
    assert_ok(pv_view_as_real(&real, &view));
    assert_described(&real, "i4be [5, 2] pitch [1, 4bit] host");
    assert_ok(pv_view_as_complex(&out, &real));
    assert_memory_equal(&out, &view, sizeof out);

    assert_refused(pv_view_as_real(&unused, &real), PV_ERR_TYPE, "i4be, which is already real");
    assert_refused(pv_view_as_real(&unused, &full), PV_ERR_SHAPE, "rank 9");
    assert_refused(pv_view_as_complex(&unused, &view), PV_ERR_TYPE, "already complex");
    assert_ok(pv_view_flip(&out, &real, 1));
    assert_refused(pv_view_as_complex(&unused, &out), PV_ERR_SHAPE, "dense last axis of 2");
    out = nibbles();
    assert_refused(pv_view_as_complex(&unused, &out), PV_ERR_SHAPE, "i4 [4, 6]");
    out.rank = 0;
    assert_refused(pv_view_as_complex(&unused, &out), PV_ERR_SHAPE, "i4 []");
}

int pvt_test_reshaping(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(slicing, nothing_was_published),
        cmocka_unit_test_teardown(indexing_and_flipping, nothing_was_published),
        cmocka_unit_test_teardown(permuting, nothing_was_published),
        cmocka_unit_test_teardown(broadcasting, nothing_was_published),
        cmocka_unit_test_teardown(reshaping, nothing_was_published),
        cmocka_unit_test(a_reshape_is_refused_only_if_no_steps_serve),
        cmocka_unit_test_teardown(splitting_and_merging, nothing_was_published),
        cmocka_unit_test_teardown(reinterpreting, nothing_was_published),
        cmocka_unit_test_teardown(complex_and_real, nothing_was_published),
    };
    return pvt_run_group("reshaping", tests, PVT_COUNT(tests));
}
