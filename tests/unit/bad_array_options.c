/* Padding, indices, tables and missing values that the library refuses. None may write anything. */
#include "unit/arrays.h"

static pv_status run(pv_op op, pv_dtype to, pv_dtype from, const pv_options *opt) {
    return pv_run(op, matrix(to), matrix(from), opt, NULL);
}

static pv_view *row(pv_dtype dtype, int64_t count) {
    return array(dtype, 1, &count);
}

/* The poison makes every entry of a signed index negative, and every unsigned one too large. */
static pv_view *steps(int64_t count) {
    return row(PV_I32, count);
}

static pv_status decode(const char *format, const pv_options *opt) {
    return pv_decode(array(PV_F32, 2, LIST(4, 32)), array(PV_U8, 2, LIST(4, 128)), format, opt,
                     NULL);
}

static void padding_that_does_not_fit(void **state) {
    (void)state;
    const pv_options pad = {.flags = PV_PAD};
    const pv_view *src = matrix(PV_U8);
    const pv_view *longer = array(PV_U8, 2, LIST(5, 12));
    assert_refused(pv_convert(longer, src, NULL, NULL), PV_ERR_SHAPE, "[5, 12]");
    assert_refused(pv_convert(array(PV_U8, 2, LIST(5, 9)), src, &pad, NULL), PV_ERR_SHAPE,
                   "[5, 9]");
    assert_refused(pv_convert(array(PV_U8, 3, LIST(4, 10, 2)), src, &pad, NULL), PV_ERR_SHAPE,
                   "[4, 10, 2]");
    assert_refused(run(PV_OP_CONVERT, PV_U8, PV_U8, OPTIONS(.pad_value = 1)), PV_ERR_ARGUMENT,
                   "PV_PAD");
    assert_refused(
        run(PV_OP_CONVERT, PV_U8, PV_U8, OPTIONS(.flags = PV_PAD, .src_index = steps(4))),
        PV_ERR_ARGUMENT, "PV_PAD");
    assert_refused(decode("raw10", &pad), PV_ERR_ARGUMENT, "PV_PAD");
    assert_refused(pv_encode(array(PV_U8, 2, LIST(4, 20)), src, "raw10", &pad, NULL),
                   PV_ERR_ARGUMENT, "PV_PAD");
    assert_refused(
        pv_promote(longer, src,
                   OPTIONS(.flags = PV_PAD, .scale = PV_ARRAY(array(PV_F32, 2, LIST(5, 1)))), NULL),
        PV_ERR_SHAPE, "scale has 5 entries on axis 0");
    assert_refused(
        pv_pack(longer, matrix(PV_U16), OPTIONS(.flags = PV_PAD, .low_bits = matrix(PV_U2)), NULL),
        PV_ERR_SHAPE, "low_bits");
}

static pv_status convert(const pv_options *opt) {
    return run(PV_OP_CONVERT, PV_U16, PV_U8, opt);
}

static void indices_of_the_wrong_kind(void **state) {
    (void)state;
    assert_refused(convert(OPTIONS(.src_index = row(PV_F32, 4))), PV_ERR_TYPE, "src_index");
    assert_refused(convert(OPTIONS(.dst_index = row(PV_CI16, 4))), PV_ERR_TYPE, "dst_index");
    assert_refused(convert(OPTIONS(.src_index = scalar(PV_I32))), PV_ERR_SHAPE, "src_index");
    assert_refused(convert(OPTIONS(.dst_index = array(PV_I32, 2, LIST(4, 1)))), PV_ERR_SHAPE,
                   "dst_index");
    assert_refused(convert(OPTIONS(.src_index = in(PV_DEVICE, 0, steps(4)))), PV_ERR_ARGUMENT,
                   "src_index is in device memory");
    assert_refused(pv_convert(in(PV_DEVICE, 0, matrix(PV_U8)), matrix(PV_U8),
                              OPTIONS(.dst_index = steps(4)), NULL),
                   PV_ERR_ARGUMENT, "dst_index is in pageable host memory");
    assert_refused(convert(OPTIONS(.reserved_half = 1)), PV_ERR_ARGUMENT, "reserved");
    assert_refused(run(PV_OP_COPY, PV_U8, PV_U8, OPTIONS(.clipped = scalar(PV_U64))),
                   PV_ERR_ARGUMENT, "copy");
}

static void indices_on_the_wrong_axis(void **state) {
    (void)state;
    assert_refused(convert(OPTIONS(.index_axis = 1)), PV_ERR_ARGUMENT, "index_axis");
    assert_refused(convert(OPTIONS(.src_index = steps(4), .index_axis = 2)), PV_ERR_RANGE,
                   "index_axis");
    assert_refused(convert(OPTIONS(.src_index = steps(10), .index_axis = -1)), PV_ERR_RANGE,
                   "index_axis");
    assert_refused(pv_convert(scalar(PV_U8), scalar(PV_U8), OPTIONS(.src_index = steps(1)), NULL),
                   PV_ERR_RANGE, "index_axis");
    assert_refused(decode("raw10", OPTIONS(.src_index = steps(32), .index_axis = 1)), PV_ERR_RANGE,
                   "index_axis");
}

static void indices_that_do_not_fit_the_shapes(void **state) {
    (void)state;
    assert_refused(convert(OPTIONS(.src_index = steps(5))), PV_ERR_SHAPE, "5");
    assert_refused(convert(OPTIONS(.dst_index = steps(3))), PV_ERR_SHAPE, "3");
    assert_refused(convert(OPTIONS(.src_index = steps(7), .dst_index = steps(6))), PV_ERR_SHAPE,
                   "dst_index");
    const pv_view *pool = array(PV_U8, 2, LIST(6, 10));
    assert_refused(
        pv_convert(array(PV_U8, 2, LIST(4, 9)), pool, OPTIONS(.src_index = steps(4)), NULL),
        PV_ERR_SHAPE, "[4, 9]");
    pv_options opt = {.src_index = steps(4), .scale = PV_ARRAY(array(PV_F32, 2, LIST(4, 1)))};
    assert_refused(pv_promote(matrix(PV_F32), pool, &opt, NULL), PV_ERR_SHAPE,
                   "scale has 4 entries on axis 0");
    opt.scale = (pv_param)PV_BLOCKS(array(PV_F32, 2, LIST(3, 1)), 2, 1);
    assert_refused(pv_promote(matrix(PV_F32), pool, &opt, NULL), PV_ERR_SHAPE, "block");
    opt = (pv_options){.src_index = steps(4), .low_bits = matrix(PV_U2)};
    assert_refused(pv_unpack(matrix(PV_U16), pool, &opt, NULL), PV_ERR_SHAPE, "low_bits");
}

static void placed_steps_that_share_a_byte(void **state) {
    (void)state;
    assert_refused(run(PV_OP_CONVERT, PV_U2, PV_U8, OPTIONS(.dst_index = steps(4))), PV_ERR_SHAPE,
                   "byte");
    assert_refused(
        run(PV_OP_CONVERT, PV_U12, PV_U8, OPTIONS(.dst_index = steps(10), .index_axis = 1)),
        PV_ERR_SHAPE, "byte");
    pv_view *shifted = matrix(PV_U8);
    shifted->bit_offset = 4;
    assert_refused(pv_convert(shifted, matrix(PV_U8), OPTIONS(.dst_index = steps(4)), NULL),
                   PV_ERR_SHAPE, "byte");
    assert_refused(
        run(PV_OP_PACK, PV_U8, PV_U16, OPTIONS(.dst_index = steps(4), .low_bits = matrix(PV_U2))),
        PV_ERR_SHAPE, "byte");
}

static void indices_that_overlap_an_output(void **state) {
    (void)state;
    const pv_view *dst = matrix(PV_U8);
    const pv_view *src = matrix(PV_F32);
    const pv_view *scale = array(PV_F32, 2, LIST(4, 1));
    const pv_view *counter = scalar(PV_U64);
    pv_view *index = steps(4);
    index->data = (uint8_t *)dst->data + 39;
    assert_refused(pv_convert(dst, src, OPTIONS(.src_index = index), NULL), PV_ERR_ARGUMENT,
                   "src_index overlaps dst");
    assert_refused(pv_convert(dst, src, OPTIONS(.dst_index = index), NULL), PV_ERR_ARGUMENT,
                   "dst_index overlaps dst");
    index->data = scale->data;
    assert_refused(pv_quantize_auto(dst, src, PV_METHOD_ABSMAX,
                                    OPTIONS(.scale = PV_ARRAY(scale), .dst_index = index), NULL),
                   PV_ERR_ARGUMENT, "overlaps");
    index->data = counter->data;
    assert_refused(pv_convert(dst, src, OPTIONS(.src_index = index, .clipped = counter), NULL),
                   PV_ERR_ARGUMENT, "overlaps");
}

/* The other steps are sound, and so is the job before it. */
static void an_index_that_is_too_large(void **state) {
    (void)state;
    pv_view index;
    static const int16_t entries[] = {0, 1, 2, 4};
    assert_ok(pv_view_dense(&index, entries, PV_I16, PV_HOST, 1, LIST(4)));
    const pv_options opt = {.src_index = &index, .clipped = scalar(PV_U64)};
    assert_refused(convert(&opt), PV_ERR_RANGE, "src_index[3] is 4");
    assert_refused(convert(OPTIONS(.src_index = steps(4), .dst_index = &index)), PV_ERR_RANGE,
                   "dst_index[3] is 4");
    assert_refused(convert(OPTIONS(.src_index = row(PV_U64, 4))), PV_ERR_RANGE,
                   "src_index[0] is 12297829382473034410");
    assert_refused(decode("q4_0", &opt), PV_ERR_RANGE, "src_index[3] is 4");
    const pv_options computed = {.scale = PV_ARRAY(array(PV_F32, 2, LIST(4, 1))),
                                 .global_scale = PV_ARRAY(scalar(PV_F32)),
                                 .dst_index = &index};
    assert_refused(
        pv_quantize_auto(matrix(PV_I8), matrix(PV_F32), PV_METHOD_ABSMAX, &computed, NULL),
        PV_ERR_RANGE, "dst_index[3] is 4");

    const pv_view *src = matrix(PV_U4);
    const pv_job jobs[] = {{.dst = matrix(PV_U8), .src = src},
                           {.dst = matrix(PV_U8), .src = src, .opt = &opt}};
    assert_refused_at(pv_run_many(jobs, 2, NULL), PV_ERR_RANGE, "job 1: ");
    pv_plan *plan;
    assert_ok(pv_plan_create_many(&plan, jobs, 2));
    assert_refused_at(pv_plan_run(plan, NULL, NULL, NULL), PV_ERR_RANGE, "job 1: ");
    pv_plan_destroy(plan);
    assert_ok(pv_plan_create_many(&plan, &jobs[1], 1));
    void *const to[] = {jobs[0].dst->data, jobs[1].dst->data};
    const void *const from[] = {src->data, src->data};
    assert_refused(pv_plan_run_many(plan, to, from, 2, NULL), PV_ERR_RANGE, "src_index[3] is 4");
    pv_plan_destroy(plan);
}

static void bindings_of_indices_and_tables(void **state) {
    (void)state;
    const pv_view *dst = matrix(PV_U8);
    const void *other = steps(4)->data;
    pv_plan *plan;
    assert_ok(
        pv_plan_create(&plan, PV_OP_CONVERT, dst, matrix(PV_U4), OPTIONS(.src_index = steps(4))));
    assert_refused(pv_plan_run_with(plan, &(pv_bindings){.dst_index = other}, NULL),
                   PV_ERR_ARGUMENT, "dst_index");
    assert_refused(pv_plan_run_with(plan, &(pv_bindings){.table = other}, NULL), PV_ERR_ARGUMENT,
                   "table");
    assert_refused(pv_plan_run_with(plan, &(pv_bindings){.src_index = dst->data}, NULL),
                   PV_ERR_ARGUMENT, "src_index overlaps dst");
    assert_refused(
        pv_plan_run_with(plan, &(pv_bindings){.src_index = (int32_t[]){0, 1, 2, 4}}, NULL),
        PV_ERR_RANGE, "src_index[3] is 4");
    pv_plan_destroy(plan);
    assert_ok(pv_plan_create(&plan, PV_OP_CONVERT, dst, matrix(PV_U4), NULL));
    assert_refused(pv_plan_run_with(plan, &(pv_bindings){.src_index = other}, NULL),
                   PV_ERR_ARGUMENT, "src_index");
    pv_plan_destroy(plan);
}

static void tables_that_do_not_fit(void **state) {
    (void)state;
    static const pv_op others[] = {PV_OP_UNPACK, PV_OP_PACK, PV_OP_QUANTIZE, PV_OP_COPY};
    const pv_options table = {.table = row(PV_U8, 16)};
    for (int i = 0; i < PVT_COUNT(others); i++) {
        assert_refused(run(others[i], PV_U4, PV_U4, &table), PV_ERR_ARGUMENT, "table");
    }
    assert_refused(run(PV_OP_CONVERT, PV_U8, PV_E2M1, &table), PV_ERR_TYPE, "table");
    pv_view *huge = row(PV_U8, 1);
    assert_ok(pv_view_broadcast(huge, huge, 1, LIST(1 << 17)));
    assert_refused(run(PV_OP_CONVERT, PV_U8, pv_uint(17), OPTIONS(.table = huge)), PV_ERR_TYPE,
                   "16 bits");
    assert_refused(run(PV_OP_CONVERT, PV_U8, PV_U2, &table), PV_ERR_SHAPE, "16");
    assert_refused(run(PV_OP_CONVERT, PV_U8, PV_U8, &table), PV_ERR_SHAPE, "256");
    assert_refused(
        run(PV_OP_PROMOTE, PV_U8, PV_U4, OPTIONS(.table = table.table, .low_bits = matrix(PV_U2))),
        PV_ERR_SHAPE, "64");
    assert_refused(run(PV_OP_CONVERT, PV_U8, PV_U4, OPTIONS(.table = array(PV_U8, 2, LIST(16, 1)))),
                   PV_ERR_SHAPE, "table");
    assert_refused(run(PV_OP_CONVERT, PV_CI8, PV_CU4, OPTIONS(.table = row(PV_CI8, 16))),
                   PV_ERR_TYPE, "table");
    assert_refused(
        run(PV_OP_PROMOTE, PV_F32, PV_U1,
            OPTIONS(.table = row(PV_U8, 2), .levels = (float[]){0, 1}, .level_count = 2)),
        PV_ERR_ARGUMENT, "levels");
    assert_refused(
        run(PV_OP_CONVERT, PV_U8, PV_U4, OPTIONS(.table = in(PV_DEVICE, 0, row(PV_U8, 16)))),
        PV_ERR_ARGUMENT, "table is in device memory");
}

static pv_status with_missing(pv_dtype to, pv_dtype from, int64_t missing) {
    return run(PV_OP_CONVERT, to, from, OPTIONS(.flags = PV_MISSING, .missing = missing));
}

static void missing_values_that_no_side_holds(void **state) {
    (void)state;
    assert_refused(convert(OPTIONS(.missing = 1)), PV_ERR_ARGUMENT, "PV_MISSING");
    assert_refused(run(PV_OP_COPY, PV_U8, PV_U8, OPTIONS(.flags = PV_MISSING)), PV_ERR_ARGUMENT,
                   "copy");
    assert_refused(with_missing(PV_F16, PV_F32, 0), PV_ERR_TYPE, "PV_MISSING");
    assert_refused(with_missing(PV_I1, PV_I8, 1), PV_ERR_TYPE, "i1");
    assert_refused(with_missing(PV_F32, PV_I1, -1), PV_ERR_TYPE, "i1");
    assert_refused(with_missing(PV_U8, PV_F32, 256), PV_ERR_RANGE, "missing is 256");
    assert_refused(with_missing(PV_U32, PV_F32, -1), PV_ERR_RANGE, "missing is -1");
    assert_refused(with_missing(PV_I8, PV_I16, -129), PV_ERR_RANGE, "missing is -129");
    assert_refused(with_missing(PV_F32, PV_I4, 8), PV_ERR_RANGE, "missing is 8");
}

static void formats_with_no_one_type_of_code(void **state) {
    (void)state;
    static const char *const formats[] = {"q4_0", "record:1:u0-3,u4-6", "ulaw", "vdif4"};
    const pv_options table = {.table = row(PV_F32, 16)};
    for (int i = 0; i < PVT_COUNT(formats); i++) {
        assert_refused(decode(formats[i], &table), PV_ERR_ARGUMENT, "table");
        assert_refused(decode(formats[i], OPTIONS(.flags = PV_MISSING)), PV_ERR_ARGUMENT,
                       "PV_MISSING");
    }
    assert_refused(pv_encode(matrix(PV_U8), matrix(PV_U4), "record:1:u4-7,u0-3", &table, NULL),
                   PV_ERR_ARGUMENT, "table");
}

int pvt_test_bad_array_options(void) {
    const struct CMUnitTest tests[] = {
        REFUSALS(padding_that_does_not_fit),        REFUSALS(indices_of_the_wrong_kind),
        REFUSALS(indices_on_the_wrong_axis),        REFUSALS(indices_that_do_not_fit_the_shapes),
        REFUSALS(placed_steps_that_share_a_byte),   REFUSALS(indices_that_overlap_an_output),
        REFUSALS(an_index_that_is_too_large),       REFUSALS(bindings_of_indices_and_tables),
        REFUSALS(tables_that_do_not_fit),           REFUSALS(missing_values_that_no_side_holds),
        REFUSALS(formats_with_no_one_type_of_code),
    };
    return pvt_run_group("bad array options", tests, PVT_COUNT(tests));
}
