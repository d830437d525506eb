/* Calls whose views are each valid, but which the library refuses. None may write anything. */
#include "unit/arrays.h"

#include <math.h>
#include <string.h>

static pv_status run(pv_op op, pv_dtype to, pv_dtype from, const pv_options *opt) {
    return pv_run(op, matrix(to), matrix(from), opt, NULL);
}

static pv_status quantize(const pv_options *opt) {
    return run(PV_OP_QUANTIZE, PV_I4, PV_F32, opt);
}

static void arrays_that_do_not_match(void **state) {
    (void)state;
    const pv_view *bytes = matrix(PV_U8);
    assert_refused(pv_convert(NULL, bytes, NULL, NULL), PV_ERR_ARGUMENT, "dst is NULL");
    assert_refused(pv_convert(bytes, NULL, NULL, NULL), PV_ERR_ARGUMENT, "src is NULL");
    assert_refused(pv_fill(NULL, 0, NULL), PV_ERR_ARGUMENT, "dst is NULL");
    assert_refused(pv_explain(NULL, PV_OP_COPY, bytes, bytes, NULL), PV_ERR_ARGUMENT,
                   "out is NULL");
    assert_refused(run(99, PV_U8, PV_U8, NULL), PV_ERR_ARGUMENT, "op is 99");
    assert_refused(run(-1, PV_U8, PV_U8, NULL), PV_ERR_ARGUMENT, "op is -1");
    assert_refused(pv_copy(bytes, array(PV_U8, 2, LIST(10, 4)), NULL), PV_ERR_SHAPE,
                   "dst has extents [4, 10] and src has [10, 4]");
    assert_refused(pv_copy(bytes, array(PV_U8, 3, LIST(4, 10, 1)), NULL), PV_ERR_SHAPE,
                   "[4, 10, 1]");
    assert_refused(pv_copy(array(PV_U8, 1, LIST(0)), array(PV_U8, 2, LIST(0, 0)), NULL),
                   PV_ERR_SHAPE, "must be equal");
    assert_refused(run(PV_OP_CONVERT, PV_F32, PV_CI4, NULL), PV_ERR_TYPE,
                   "dst is f32 and src is ci4; both must be complex or neither");
}

static void a_destination_that_overlaps_itself(void **state) {
    (void)state;
    static const int64_t steps[][2] = {{0, 8}, {79, 8}, {8, 8}, {80, 7}, {-72, 8}, {8, 31}};
    for (int i = 0; i < PVT_COUNT(steps); i++) {
        pv_view dst;
        assert_ok(pv_view_bits(&dst, matrix(PV_U8)->data, 128, PV_U8, PV_HOST, 2, LIST(4, 10),
                               steps[i], 400));
        assert_refused(pv_copy(&dst, matrix(PV_U8), NULL), PV_ERR_SHAPE, "dst overlaps itself");
        assert_refused(pv_fill(&dst, 0, NULL), PV_ERR_SHAPE, "dst overlaps itself");
    }
}

static void types_that_a_call_cannot_take(void **state) {
    (void)state;
    const pv_options align = {.flags = PV_ALIGN_MSB};
    assert_refused(run(PV_OP_COPY, PV_U16 | PV_BE, PV_U16, NULL), PV_ERR_TYPE,
                   "pv_copy cannot take u16 to u16be");
    assert_refused(run(PV_OP_UNPACK, PV_F32, PV_U4, NULL), PV_ERR_TYPE, "both must be integers");
    assert_refused(run(PV_OP_PACK, PV_U4, PV_E4M3FN, NULL), PV_ERR_TYPE, "both must be integers");
    assert_refused(run(PV_OP_UNPACK, PV_U4, PV_U8, NULL), PV_ERR_TYPE, "use pv_pack");
    assert_refused(run(PV_OP_PACK, PV_U8, PV_U4, NULL), PV_ERR_TYPE, "use pv_unpack");
    assert_refused(run(PV_OP_UNPACK, PV_I8, PV_U4, &align), PV_ERR_TYPE, "both must be signed");
    assert_refused(run(PV_OP_PACK, PV_I1, PV_U8, &align), PV_ERR_TYPE, "both must be signed");
}

static void malformed_options(void **state) {
    (void)state;
    assert_refused(quantize(OPTIONS(.reserved[1] = 1)), PV_ERR_ARGUMENT, "reserved word");
    assert_refused(quantize(OPTIONS(.flags = 0x40000000 | PV_SYMMETRIC)), PV_ERR_ARGUMENT,
                   "unknown flags 0x40000000");
    assert_refused(quantize(OPTIONS(.rounding = 6)), PV_ERR_ARGUMENT, "rounding is 6");
    assert_refused(quantize(OPTIONS(.rounding = -1)), PV_ERR_ARGUMENT, "rounding is -1");
    assert_refused(quantize(OPTIONS(.threads = -2)), PV_ERR_ARGUMENT, "threads is -2");
    assert_refused(quantize(OPTIONS(.level_count = 16)), PV_ERR_ARGUMENT, "levels is NULL");
    assert_refused(quantize(OPTIONS(.offset.kind = 3)), PV_ERR_ARGUMENT, "offset has kind 3");
    assert_refused(quantize(OPTIONS(.offset.reserved = 1)), PV_ERR_ARGUMENT, "reserved word 1");
    assert_refused(quantize(OPTIONS(.scale.value = 2)), PV_ERR_ARGUMENT,
                   "scale has a value or a view but no kind");
    assert_refused(quantize(OPTIONS(.zero_point = PV_ARRAY(NULL))), PV_ERR_ARGUMENT,
                   "the view of zero_point is NULL");
    const pv_view one = {.data = &(float){1}, .dtype = PV_F32};
    assert_refused(quantize(OPTIONS(.scale = {PV_PARAM_VIEW, .value = 2, .view = &one})),
                   PV_ERR_ARGUMENT, "scale is a view, but also has the value 2");
    assert_refused(quantize(OPTIONS(.scale = {PV_PARAM_VALUE, .value = 2, .view = &one})),
                   PV_ERR_ARGUMENT, "scale is the value 2, but also has a view");
}

static void options_that_a_call_has_no_use_for(void **state) {
    (void)state;
    for (pv_op op = PV_OP_CONVERT; op <= PV_OP_PACK; op++) {
        assert_refused(run(op, PV_U1, PV_U1, OPTIONS(.scale = PV_VALUE(1))), PV_ERR_ARGUMENT,
                       "does no arithmetic, but scale is set");
        assert_refused(run(op, PV_U1, PV_U1, OPTIONS(.global_scale = PV_VALUE(1))), PV_ERR_ARGUMENT,
                       "global_scale is set");
        assert_refused(run(op, PV_U1, PV_U1, OPTIONS(.levels = (float[]){0, 1}, .level_count = 2)),
                       PV_ERR_ARGUMENT, "levels is set");
        assert_refused(run(op, PV_U1, PV_U1, OPTIONS(.flags = PV_SCALE_IS_GAIN)), PV_ERR_ARGUMENT,
                       "PV_SCALE_IS_GAIN is set");
    }
    const pv_options align = {.flags = PV_ALIGN_MSB};
    assert_refused(run(PV_OP_CONVERT, PV_U8, PV_U4, &align), PV_ERR_ARGUMENT, "not for pv_convert");
    assert_refused(run(PV_OP_PROMOTE, PV_U8, PV_U4, &align), PV_ERR_ARGUMENT, "not for pv_promote");
    assert_refused(run(PV_OP_COPY, PV_CI8, PV_CI8, OPTIONS(.flags = PV_CONJUGATE)), PV_ERR_ARGUMENT,
                   "a copy takes no option");
}

static void numbers_that_cannot_be_divided_by(void **state) {
    (void)state;
    assert_refused(quantize(OPTIONS(.scale = PV_VALUE(0))), PV_ERR_ARGUMENT, "scale is 0 in f32");
    assert_refused(quantize(OPTIONS(.scale = PV_VALUE(1e-60))), PV_ERR_ARGUMENT,
                   "scale is 0 in f32");
    assert_refused(quantize(OPTIONS(.scale = PV_VALUE(1e60))), PV_ERR_ARGUMENT,
                   "scale is inf in f32");
    assert_refused(quantize(OPTIONS(.scale = PV_VALUE(NAN), .flags = PV_MATH_F64)), PV_ERR_ARGUMENT,
                   "nan in f64");
    assert_refused(quantize(OPTIONS(.global_scale = PV_VALUE(0))), PV_ERR_ARGUMENT,
                   "global_scale is 0");
    assert_refused(quantize(OPTIONS(.scale = PV_VALUE(1e-30), .global_scale = PV_VALUE(1e-30))),
                   PV_ERR_ARGUMENT, "scale * global_scale is 0");
    assert_refused(quantize(OPTIONS(.zero_point = PV_VALUE(INFINITY))), PV_ERR_ARGUMENT,
                   "zero_point is inf");
    assert_refused(
        run(PV_OP_PROMOTE, PV_F32, PV_I4, OPTIONS(.scale = PV_VALUE(0), .flags = PV_SCALE_IS_GAIN)),
        PV_ERR_ARGUMENT, "pv_promote needs it finite and not zero");
    /* Multiplying by 0 is fine. */
    pv_explanation plan;
    assert_ok(pv_explain(&plan, PV_OP_PROMOTE, matrix(PV_F32), matrix(PV_I4),
                         OPTIONS(.scale = PV_VALUE(0))));
}

static void parameters_of_the_wrong_shape(void **state) {
    (void)state;
    const pv_view *thirds = array(PV_F32, 2, LIST(4, 3));
    assert_refused(quantize(OPTIONS(.scale = PV_ARRAY(array(PV_F32, 1, LIST(10))))), PV_ERR_SHAPE,
                   "scale has rank 1; it must have rank 0 or src's rank 2");
    assert_refused(
        quantize(OPTIONS(.offset = PV_ARRAY(thirds))), PV_ERR_SHAPE,
        "offset has 3 entries on axis 1; for extent 10 and block size 1 it must have 1 or 10");
    assert_refused(quantize(OPTIONS(.scale = PV_BLOCKS(thirds, 1, 3))), PV_ERR_SHAPE,
                   "must have 1 or 4");
    assert_refused(quantize(OPTIONS(.scale = PV_BLOCKS(thirds, 1, -4))), PV_ERR_SHAPE,
                   "block size -4 on axis 1");
    assert_refused(quantize(OPTIONS(.scale = PV_BLOCKS(thirds, 1, 4, 2))), PV_ERR_SHAPE,
                   "block size 2 on axis 2");
    assert_refused(quantize(OPTIONS(.scale = PV_BLOCKS(scalar(PV_F32), 32))), PV_ERR_SHAPE,
                   "block size 32");
    assert_refused(quantize(OPTIONS(.scale = PV_ARRAY(scalar(PV_CF32)))), PV_ERR_TYPE,
                   "scale is cf32; it must be real");
    assert_refused(quantize(OPTIONS(.global_scale = PV_ARRAY(array(PV_F32, 2, LIST(1, 1))))),
                   PV_ERR_SHAPE, "global_scale has rank 2");
}

static void levels_that_do_not_fit(void **state) {
    (void)state;
    const pv_options four = {.levels = (const float[]){0, 1, INFINITY, 3}, .level_count = 4};
    assert_refused(quantize(&four), PV_ERR_ARGUMENT,
                   "level_count is 4; codes of 4 bits need 16 levels");
    assert_refused(run(PV_OP_QUANTIZE, PV_U2, PV_F32, &four), PV_ERR_ARGUMENT, "levels[2] is inf");
    assert_refused(run(PV_OP_QUANTIZE, PV_E2M1, PV_U2, &four), PV_ERR_TYPE, "levels need a dst");
    assert_refused(run(PV_OP_PROMOTE, PV_U2, PV_U10, &four), PV_ERR_TYPE, "levels need a src");
}

static void low_bits_that_do_not_fit(void **state) {
    (void)state;
    const pv_options two = {.low_bits = matrix(PV_U2)};
    assert_refused(run(PV_OP_CONVERT, PV_I8, PV_U8, &two), PV_ERR_ARGUMENT, "equally wide");
    assert_refused(run(PV_OP_UNPACK, PV_U8, PV_U8, &two), PV_ERR_TYPE, "with these low_bits");
    assert_refused(run(PV_OP_PROMOTE, PV_F32, PV_F16, &two), PV_ERR_TYPE,
                   "low_bits is u2 under f16");
    assert_refused(run(PV_OP_PROMOTE, PV_F32, PV_U32, &two), PV_ERR_TYPE, "at most 32 bits");
    assert_refused(run(PV_OP_PROMOTE, PV_CF32, PV_CU8, &two), PV_ERR_TYPE, "both must be complex");
    assert_refused(quantize(OPTIONS(.low_bits = matrix(PV_I2))), PV_ERR_TYPE,
                   "it must be unsigned");
    assert_refused(quantize(OPTIONS(.low_bits = scalar(PV_U2))), PV_ERR_SHAPE,
                   "low_bits has extents []");
    assert_refused(quantize(OPTIONS(.low_bits = in(PV_PINNED, 0, matrix(PV_U2)))), PV_ERR_ARGUMENT,
                   "low_bits is in pinned memory and its high bits in host memory");
    assert_refused(pv_pack(two.low_bits, matrix(PV_U8), &two, NULL), PV_ERR_ARGUMENT,
                   "low_bits overlaps dst");
    pv_view *constant = matrix(PV_U2);
    constant->flags = PV_READ_ONLY;
    assert_refused(quantize(OPTIONS(.low_bits = constant)), PV_ERR_ARGUMENT,
                   "low_bits is read-only");
}

static void counters_that_cannot_be_added_to(void **state) {
    (void)state;
    pv_view *askew = scalar(PV_U64);
    askew->data = (uint8_t *)askew->data + 4;
    assert_refused(quantize(OPTIONS(.clipped = askew)), PV_ERR_ARGUMENT, "aligned to 8 bytes");
    assert_refused(quantize(OPTIONS(.clipped = scalar(PV_U32))), PV_ERR_ARGUMENT,
                   "clipped is u32 []");
    assert_refused(quantize(OPTIONS(.clipped = array(PV_U64, 1, LIST(1)))), PV_ERR_ARGUMENT,
                   "of rank 0");
    const pv_view *src = matrix(PV_F32);
    askew->data = src->data;
    assert_refused(pv_convert(matrix(PV_U8), src, OPTIONS(.clipped = askew), NULL), PV_ERR_ARGUMENT,
                   "clipped overlaps src");
}

/* These are refused before any GPU is looked for. */
static void operands_out_of_reach(void **state) {
    (void)state;
    const pv_view *gpu0 = in(PV_DEVICE, 0, matrix(PV_F32));
    const pv_view *gpu1 = in(PV_DEVICE, 1, matrix(PV_F32));
    const pv_view *host = matrix(PV_I8);
    assert_refused(pv_convert(gpu0, gpu1, NULL, NULL), PV_ERR_ARGUMENT,
                   "only pv_copy spans two GPUs");
    assert_refused(quantize(OPTIONS(.scale = PV_ARRAY(gpu0))), PV_ERR_ARGUMENT,
                   "scale is in device memory, but this call runs on the CPU");
    assert_refused(pv_quantize(host, gpu0, OPTIONS(.scale = PV_ARRAY(scalar(PV_F32))), NULL),
                   PV_ERR_ARGUMENT,
                   "scale is in pageable host memory, but this call runs on GPU 0");
    assert_refused(pv_quantize(host, gpu0, OPTIONS(.offset = PV_ARRAY(gpu1)), NULL),
                   PV_ERR_ARGUMENT, "offset is in another GPU");
    assert_refused(pv_convert(host, gpu1, OPTIONS(.clipped = scalar(PV_U64)), NULL),
                   PV_ERR_ARGUMENT,
                   "clipped is in pageable host memory, but this call runs on GPU 1");
    assert_int_equal(pv_convert(host, in(PV_DEVICE, 1000, matrix(PV_F32)), NULL, NULL),
                     PV_ERR_NO_DEVICE);
}

static pv_status scales(pv_dtype target, pv_method method, const pv_options *opt) {
    return pv_compute_scales(matrix(PV_F32), target, method, opt, NULL);
}

static void scales_that_cannot_be_computed(void **state) {
    (void)state;
    const pv_param one = PV_ARRAY(scalar(PV_F32));
    const pv_param other = PV_ARRAY(scalar(PV_F32));
    const pv_options plain = {.scale = one};
    assert_refused(scales(0, PV_METHOD_MX, &plain), PV_ERR_TYPE, "target is the unknown type");
    assert_refused(scales(PV_CI4, PV_METHOD_MX, &plain), PV_ERR_TYPE,
                   "target is ci4 and src is f32");
    assert_refused(scales(PV_I4, 5, &plain), PV_ERR_ARGUMENT, "method is 5");
    assert_refused(scales(PV_F64, PV_METHOD_MX, &plain), PV_ERR_TYPE, "narrower than f64");
    assert_refused(scales(PV_I4, PV_METHOD_MX, NULL), PV_ERR_ARGUMENT,
                   "writes scale, which must be a view");
    assert_refused(scales(PV_I4, PV_METHOD_MINMAX, &plain), PV_ERR_ARGUMENT, "writes zero_point");
    assert_refused(scales(PV_E2M1, PV_METHOD_MINMAX, OPTIONS(.scale = one, .zero_point = other)),
                   PV_ERR_TYPE, "needs an integer target");
    assert_refused(scales(PV_I4, PV_METHOD_MX, OPTIONS(.scale = one, .offset = other)),
                   PV_ERR_ARGUMENT, "neither an offset");
    assert_refused(scales(PV_I4, PV_METHOD_MX, OPTIONS(.scale = one, .zero_point = PV_VALUE(7))),
                   PV_ERR_ARGUMENT, "less the zero point, is 0");
    assert_refused(scales(PV_I4, PV_METHOD_MX, OPTIONS(.scale = one, .global_scale = PV_VALUE(-1))),
                   PV_ERR_ARGUMENT, "global_scale is -1");
    assert_refused(pv_compute_scales(NULL, PV_I4, PV_METHOD_MX, &plain, NULL), PV_ERR_ARGUMENT,
                   "src is NULL");
    assert_refused(pv_quantize_auto(NULL, matrix(PV_F32), PV_METHOD_MX, &plain, NULL),
                   PV_ERR_ARGUMENT, "dst is NULL");
}

static void scales_that_cannot_be_stored(void **state) {
    (void)state;
    const pv_param one = PV_ARRAY(scalar(PV_F32));
    const pv_param bytes = PV_ARRAY(scalar(PV_U8));
    const pv_param rows = PV_ARRAY(array(PV_F32, 2, LIST(4, 1)));
    assert_refused(scales(PV_I4, PV_METHOD_MX, OPTIONS(.scale = bytes)), PV_ERR_TYPE,
                   "scale is u8; a computed scale needs a float type");
    assert_refused(scales(PV_I4, PV_METHOD_MX, OPTIONS(.scale = one, .global_scale = bytes)),
                   PV_ERR_TYPE, "global_scale is u8");
    assert_refused(scales(PV_I4, PV_METHOD_MINMAX, OPTIONS(.scale = one, .zero_point = bytes)),
                   PV_ERR_TYPE, "zero_point is u8, which cannot hold every zero point");
    assert_refused(scales(PV_U10, PV_METHOD_MINMAX, OPTIONS(.scale = one, .zero_point = bytes)),
                   PV_ERR_TYPE, "cannot hold");
    assert_refused(scales(PV_U4, PV_METHOD_MINMAX, OPTIONS(.scale = rows, .zero_point = bytes)),
                   PV_ERR_SHAPE, "differ on axis 0");
    assert_refused(scales(PV_U4, PV_METHOD_MINMAX, OPTIONS(.scale = one, .zero_point = one)),
                   PV_ERR_ARGUMENT, "zero_point overlaps scale");

    pv_view *src = matrix(PV_F32);
    pv_view *inside = scalar(PV_F32);
    const pv_options opt = {.scale = PV_ARRAY(inside)};
    inside->data = src->data;
    assert_refused(pv_quantize_auto(matrix(PV_I4), src, PV_METHOD_MX, &opt, NULL), PV_ERR_ARGUMENT,
                   "scale overlaps src");
    inside->flags = PV_READ_ONLY;
    assert_refused(scales(PV_I4, PV_METHOD_MX, &opt), PV_ERR_ARGUMENT, "scale is read-only");
    inside->data = one.view->data;
    assert_refused(scales(PV_I4, PV_METHOD_MX, OPTIONS(.scale = one, .global_scale = opt.scale)),
                   PV_ERR_ARGUMENT, "scale overlaps global_scale");
}

int pvt_test_bad_calls(void) {
    const struct CMUnitTest tests[] = {
        REFUSALS(arrays_that_do_not_match),
        REFUSALS(a_destination_that_overlaps_itself),
        REFUSALS(types_that_a_call_cannot_take),
        REFUSALS(malformed_options),
        REFUSALS(options_that_a_call_has_no_use_for),
        REFUSALS(numbers_that_cannot_be_divided_by),
        REFUSALS(parameters_of_the_wrong_shape),
        REFUSALS(levels_that_do_not_fit),
        REFUSALS(low_bits_that_do_not_fit),
        REFUSALS(counters_that_cannot_be_added_to),
        REFUSALS(operands_out_of_reach),
        REFUSALS(scales_that_cannot_be_computed),
        REFUSALS(scales_that_cannot_be_stored),
    };
    return pvt_run_group("bad calls", tests, PVT_COUNT(tests));
}
