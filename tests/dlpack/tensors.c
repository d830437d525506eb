/* pitchview/dlpack.h against tensors written out by hand. */
#include "support/support.h"

/* Stands in for a later library, which accepts spaces and flags that today's refuses. */
static bool library_is_later;
#define pv_view_check(view) (library_is_later ? PV_OK : pv_view_check(view))

/* Stands in for a library that was built for either vendor. */
static const char *platform = "cuda";
#define pv_gpu_platform() platform

#include <pitchview/dlpack.h>

static int32_t numbers[] = {0, 1, 2, 3, 4, 5};

static DLTensor tensor_of(void *data, DLDataType type, int ndim, int64_t *shape, int64_t *strides) {
    return (DLTensor){data, {kDLCPU, 0}, ndim, type, shape, strides, 0};
}

static pv_view row_of(pv_dtype dtype) {
    pv_view view;
    assert_ok(pv_view_dense(&view, numbers, dtype, PV_HOST, 1, (const int64_t[]){1}));
    return view;
}

static void assert_holds(const pv_view *view, const double *wanted, int count) {
    double got[8];
    pv_view dense;
    assert_int_equal(pv_view_count(view), count);
    assert_ok(pv_view_dense(&dense, got, PV_F64, PV_HOST, view->rank, view->extent));
    assert_ok(pv_convert(&dense, view, NULL, NULL));
    for (int i = 0; i < count; i++) {
        assert_number(got[i], wanted[i]);
    }
}

static void count_call(void *context) {
    ++*(int *)context;
}

static void imports_an_offset_and_null_strides(void **state) {
    (void)state;
    DLTensor tensor = tensor_of(numbers, (DLDataType){kDLInt, 32, 1}, 2, (int64_t[]){2, 2}, NULL);
    tensor.byte_offset = 8;
    pv_view view;
    assert_ok(pv_view_from_dltensor(&view, &tensor));
    assert_holds(&view, (const double[]){2, 3, 4, 5}, 4);
}

static void imports_a_negative_stride_that_was_divided_as_unsigned(void **state) {
    (void)state;
    int64_t stride = (int64_t)((uint64_t)-8 / sizeof numbers[0]);
    DLTensor tensor =
        tensor_of(&numbers[5], (DLDataType){kDLInt, 32, 1}, 1, (int64_t[]){3}, &stride);
    pv_view view;
    assert_ok(pv_view_from_dltensor(&view, &tensor));
    assert_holds(&view, (const double[]){5, 3, 1}, 3);
    stride /= 2;
    assert_refused(pv_view_from_dltensor(&view, &tensor), PV_ERR_RANGE, "axis 0 overflows");
}

static void imports_scalars_and_empty_tensors(void **state) {
    (void)state;
    pv_view view;
    DLTensor tensor = tensor_of(&numbers[4], (DLDataType){kDLInt, 32, 1}, 0, NULL, NULL);
    assert_ok(pv_view_from_dltensor(&view, &tensor));
    assert_holds(&view, (const double[]){4}, 1);
    tensor = tensor_of(NULL, (DLDataType){kDLFloat, 32, 1}, 2, (int64_t[]){0, 5}, NULL);
    assert_ok(pv_view_from_dltensor(&view, &tensor));
    assert_int_equal(pv_view_count(&view), 0);
}

static void imports_packed_elements_and_lanes(void **state) {
    (void)state;
    uint8_t bytes[] = {0x21, 0x43, 0x65};
    pv_view view;
    DLTensor tensor =
        tensor_of(bytes + 2, (DLDataType){kDLUInt, 4, 1}, 1, (int64_t[]){2}, (int64_t[]){-3});
    assert_ok(pv_view_from_dltensor(&view, &tensor));
    assert_holds(&view, (const double[]){5, 2}, 2);
    tensor = tensor_of(bytes, (DLDataType){kDLUInt, 4, 2}, 1, (int64_t[]){2}, (int64_t[]){2});
    assert_ok(pv_view_from_dltensor(&view, &tensor));
    assert_int_equal(view.rank, 2);
    assert_holds(&view, (const double[]){1, 2, 5, 6}, 4);
}

static void refuses_tensors_by_name(void **state) {
    (void)state;
    int64_t shape[9] = {2, 2};
    const DLTensor good = tensor_of(numbers, (DLDataType){kDLInt, 32, 1}, 2, shape, NULL);
    pv_view view = {.rank = 7};
    DLTensor bad = good;
    bad.dtype.bits = 1;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_TYPE, "int1 holds 0 and -1");
    bad.dtype.bits = 12;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_TYPE, "bits 12");
    bad.dtype = (DLDataType){kDLOpaqueHandle, 64, 1};
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_TYPE, "code 3");
    bad.dtype = (DLDataType){kDLInt, 8, 0};
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_TYPE, "lanes 0");
    bad.dtype.lanes = 2;
    bad.ndim = 8;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_SHAPE, "ndim is 8");
    bad = good;
    bad.ndim = 9;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_SHAPE, "ndim is 9");
    bad = good;
    bad.shape = NULL;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_ARGUMENT, "shape is NULL");
    bad.shape = (int64_t[]){2, INT64_MAX / 4};
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_RANGE, "axis 0 overflows");
    bad = good;
    bad.strides = (int64_t[]){1, INT64_MIN};
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_RANGE, "axis 1 overflows");
    bad = good;
    bad.data = NULL;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_ARGUMENT, "NULL");
    bad = good;
    bad.device.device_type = kDLROCM;
    assert_refused(pv_view_from_dltensor(&view, &bad), PV_ERR_UNSUPPORTED, "device type 10");
    assert_refused(pv_view_from_dltensor(&view, NULL), PV_ERR_ARGUMENT, "tensor is NULL");
    assert_refused(pv_view_from_dltensor(NULL, &good), PV_ERR_ARGUMENT, "out is NULL");
    assert_int_equal(view.rank, 7);
}

static void exports_a_negative_pitch(void **state) {
    (void)state;
    const pv_view view = {
        .data = &numbers[5], .dtype = PV_I32, .rank = 1, .extent = {6}, .pitch = {-4}};
    int64_t shape[PV_MAX_RANK] = {0}, strides[PV_MAX_RANK] = {0};
    DLTensor tensor = {0};
    assert_ok(pv_view_to_dltensor(&tensor, shape, strides, &view));
    assert_ptr_equal((char *)tensor.data + tensor.byte_offset, &numbers[5]);
    assert_true(tensor.ndim == 1 && tensor.shape == shape && tensor.strides == strides);
    assert_int_equal(shape[0], 6);
    assert_int_equal(strides[0], -1);
}

/* Exports a view, checks that it comes back the same, and returns the tensor less its arrays. */
static DLTensor there_and_back(const pv_view *view) {
    int64_t shape[PV_MAX_RANK], strides[PV_MAX_RANK];
    DLTensor tensor = {0};
    pv_view back;
    assert_ok(pv_view_to_dltensor(&tensor, shape, strides, view));
    assert_ok(pv_view_from_dltensor(&back, &tensor));
    assert_memory_equal(&back, view, sizeof back);
    tensor.shape = tensor.strides = NULL;
    return tensor;
}

static void types_cross_both_ways(void **state) {
    (void)state;
    static const struct {
        pv_dtype dtype;
        int code, bits;
    } pairs[] = {
        {PV_U1, kDLUInt, 1},
        {PV_I4, kDLInt, 4},
        {PV_U8, kDLUInt, 8},
        {PV_I24, kDLInt, 24},
        {PV_U64, kDLUInt, 64},
        {PV_F16, kDLFloat, 16},
        {PV_BF16, kDLBfloat, 16},
        {PV_CF16, kDLComplex, 32},
        {PV_CF64, kDLComplex, 128},
#if defined(DLPACK_MINOR_VERSION) && DLPACK_MINOR_VERSION >= 1
        {PV_E4M3FN, kDLFloat8_e4m3fn, 8},
        {PV_E4M3FNUZ, kDLFloat8_e4m3fnuz, 8},
        {PV_E5M2, kDLFloat8_e5m2, 8},
        {PV_E5M2FNUZ, kDLFloat8_e5m2fnuz, 8},
        {PV_E8M0, kDLFloat8_e8m0fnu, 8},
        {PV_E2M3, kDLFloat6_e2m3fn, 6},
        {PV_E3M2, kDLFloat6_e3m2fn, 6},
        {PV_E2M1, kDLFloat4_e2m1fn, 4},
#endif
    };
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        const pv_view view = row_of(pairs[i].dtype);
        const DLDataType type = there_and_back(&view).dtype;
        assert_int_equal(type.code, pairs[i].code);
        assert_int_equal(type.bits, pairs[i].bits);
        assert_int_equal(type.lanes, 1);
    }
}

static void spaces_cross_both_ways(void **state) {
    (void)state;
    static const struct {
        pv_space space;
        DLDevice device;
    } pairs[] = {{PV_HOST, {kDLCPU, 0}},
                 {PV_PINNED, {kDLCUDAHost, 0}},
                 {PV_DEVICE, {kDLCUDA, 3}},
                 {PV_MANAGED, {kDLCUDAManaged, 0}}};
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        pv_view view = row_of(PV_F32);
        view.space = pairs[i].space;
        view.device = pairs[i].device.device_id;
        const DLDevice device = there_and_back(&view).device;
        assert_int_equal(device.device_type, pairs[i].device.device_type);
        assert_int_equal(device.device_id, pairs[i].device.device_id);
    }
}

static void only_device_memory_is_numbered(void **state) {
    (void)state;
    pv_view view = row_of(PV_F32);
    view.space = PV_MANAGED;
    view.device = 1;
    int64_t shape[PV_MAX_RANK], strides[PV_MAX_RANK];
    DLTensor tensor = {0};
    assert_ok(pv_view_to_dltensor(&tensor, shape, strides, &view));
    assert_int_equal(tensor.device.device_id, 0);
    assert_int_equal(tensor.device.device_type, kDLCUDAManaged);
}

static void on_hip_the_device_types_are_rocms(void **state) {
    (void)state;
    platform = "hip";
    pv_view view = row_of(PV_F32);
    view.space = PV_PINNED;
    assert_int_equal(there_and_back(&view).device.device_type, kDLROCMHost);
    view.space = PV_DEVICE;
    view.device = 2;
    DLTensor tensor = there_and_back(&view);
    assert_true(tensor.device.device_type == kDLROCM && tensor.device.device_id == 2);
    tensor.device.device_type = kDLCUDA;
    assert_refused(pv_view_from_dltensor(&view, &tensor), PV_ERR_UNSUPPORTED, "nor ROCm");
    platform = "cuda";
}

static void an_empty_tensor_has_no_data(void **state) {
    (void)state;
    pv_view view = row_of(PV_F32);
    view.extent[0] = 0;
    int64_t shape[PV_MAX_RANK], strides[PV_MAX_RANK];
    DLTensor tensor = {0};
    assert_ok(pv_view_to_dltensor(&tensor, shape, strides, &view));
    assert_null(tensor.data);
}

static void e2m1_is_exported_in_pairs_where_they_fill_bytes(void **state) {
    (void)state;
    static const struct {
        int64_t columns, steps[2], lanes, shape, strides[2];
    } cases[] = {{6, {32, 4}, 2, 3, {4, 1}},
                 {5, {32, 4}, 1, 5, {8, 1}},
                 {6, {28, 4}, 1, 6, {7, 1}},
                 {2, {32, 8}, 1, 2, {8, 2}}};
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        pv_view view;
        int64_t shape[PV_MAX_RANK] = {0}, strides[PV_MAX_RANK] = {0};
        DLTensor tensor = {0};
        assert_ok(pv_view_bits(&view, numbers, sizeof numbers, PV_E2M1, PV_HOST, 2,
                               (const int64_t[]){3, cases[i].columns}, cases[i].steps, 0));
        assert_ok(pv_view_to_dltensor(&tensor, shape, strides, &view));
        assert_true(tensor.dtype.bits == 4 && tensor.dtype.lanes == cases[i].lanes);
        assert_true(tensor.ndim == 2 && shape[0] == 3 && shape[1] == cases[i].shape);
        assert_memory_equal(strides, cases[i].strides, sizeof cases[i].strides);
    }
}

static pv_status try_export(pv_view view) {
    int64_t shape[PV_MAX_RANK], strides[PV_MAX_RANK];
    DLTensor tensor = {.ndim = -1};
    const pv_status status = pv_view_to_dltensor(&tensor, shape, strides, &view);
    assert_int_equal(tensor.ndim, status == PV_OK ? view.rank : -1);
    return status;
}

static void refuses_views_by_name(void **state) {
    (void)state;
    assert_refused(try_export(row_of(PV_I1)), PV_ERR_TYPE, "no i1; its int1 holds 0 and -1");
    assert_refused(try_export(row_of(PV_U12)), PV_ERR_TYPE, "no u12; convert it to a wider");
    assert_refused(try_export(row_of(PV_F32 | PV_BE)), PV_ERR_TYPE, "no f32be");
    assert_refused(try_export(row_of(PV_CI8)), PV_ERR_TYPE, "pv_view_as_real");
    pv_view view = row_of(PV_U4);
    view.bit_offset = 4;
    assert_refused(try_export(view), PV_ERR_SHAPE, "bit_offset is 4");
    view = row_of(PV_I32);
    view.pitch[0] = 6;
    assert_ok(try_export(view)); /* One element takes no step. */
    view.extent[0] = 2;
    assert_refused(try_export(view), PV_ERR_SHAPE, "axis 0 is 48 bits");
    view.flags = PV_READ_ONLY;
    assert_refused(try_export(view), PV_ERR_UNSUPPORTED, "PV_READ_ONLY");
    view.rank = 9;
    assert_refused(try_export(view), PV_ERR_SHAPE, "rank");
    assert_refused(pv_view_to_dltensor(NULL, NULL, NULL, &view), PV_ERR_ARGUMENT, "out is NULL");
}

static void the_legacy_deleter_releases_once(void **state) {
    (void)state;
    int releases = 0;
    DLManagedTensor *tensor = NULL;
    pv_view view = row_of(PV_I1);
    assert_refused(pv_view_to_dlpack_legacy(&tensor, &view, count_call, &releases), PV_ERR_TYPE,
                   "i1");
    assert_null(tensor);
    view = row_of(PV_I32);
    if (pv_view_to_dlpack_legacy(&tensor, &view, count_call, &releases) != PV_OK) {
        pvt_fail("%s", pv_last_error());
    }
    assert_int_equal(tensor->dl_tensor.strides[0], 1);
    assert_int_equal(releases, 0);
    tensor->deleter(tensor);
    assert_int_equal(releases, 1);
}

static void errors_can_be_set_from_outside(void **state) {
    (void)state;
    assert_refused(pv_set_error(PV_ERR_IO, "100%s mine"), PV_ERR_IO, "100%s mine");
    assert_refused(pv_set_error(PV_ERR_SHAPE, NULL), PV_ERR_SHAPE, "PV_ERR_SHAPE");
}

#ifdef DLPACK_MAJOR_VERSION
// [export]
static void free_buffer(void *buffer) {
    pv_free(buffer);
    free(buffer);
}

/* On success the tensor owns `buffer`, which came from malloc() and was filled by pv_alloc(). */
static pv_status give_away(DLManagedTensorVersioned **tensor, pv_buffer *buffer) {
    return pv_view_to_dlpack(tensor, &buffer->view, free_buffer, buffer);
}
// [export]

static void a_tensor_can_own_a_buffer(void **state) {
    (void)state;
    DLManagedTensorVersioned *tensor = NULL;
    pv_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer || pv_alloc(buffer, PV_F32, PV_HOST, 0, 2, (const int64_t[]){2, 3}, 64) ||
        give_away(&tensor, buffer)) {
        pvt_fail("%s", pv_last_error());
    }
    assert_ptr_equal(tensor->dl_tensor.data, buffer->view.data);
    assert_int_equal(tensor->dl_tensor.strides[0], 16);
    tensor->deleter(tensor);
}

static void versioned_tensors_keep_their_flags(void **state) {
    (void)state;
    static const uint8_t bytes[] = {0x21, 0x03};
    int releases = 0;
    DLManagedTensorVersioned *tensor = NULL;
    pv_view view, back = {0};
    assert_ok(pv_view_dense(&view, bytes, PV_U4, PV_HOST, 1, (const int64_t[]){2}));
    if (pv_view_to_dlpack(&tensor, &view, count_call, &releases) != PV_OK) {
        pvt_fail("%s", pv_last_error());
    }
    assert_int_equal(tensor->version.major, 1);
    assert_int_equal(tensor->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
    assert_ok(pv_view_from_dlpack(&back, tensor));
    assert_int_equal(back.flags, PV_READ_ONLY);
    assert_holds(&back, (const double[]){1, 2}, 2);

#if DLPACK_MINOR_VERSION >= 1
    tensor->flags = DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
    assert_ok(pv_view_from_dlpack(&back, tensor));
    assert_int_equal(back.flags, 0);
    assert_holds(&back, (const double[]){1, 3}, 2);
#endif

    tensor->version.major = 2;
    assert_refused(pv_view_from_dlpack(&back, tensor), PV_ERR_UNSUPPORTED, "version 2");
    tensor->deleter(tensor);
    assert_int_equal(releases, 1);
}
#endif

static void views_of_a_later_library_are_refused(void **state) {
    (void)state;
    DLManagedTensor *tensor = NULL;
    pv_view new_space = row_of(PV_I32);
    pv_view new_flag = new_space;
    new_space.space = PV_MANAGED + 1;
    new_flag.flags = PV_READ_ONLY << 1;
    library_is_later = true;
    assert_refused(pv_view_to_dlpack_legacy(&tensor, &new_space, NULL, NULL), PV_ERR_UNSUPPORTED,
                   "space 4");
    assert_refused(pv_view_to_dlpack_legacy(&tensor, &new_flag, NULL, NULL), PV_ERR_UNSUPPORTED,
                   "flags 0x2");
    library_is_later = false;
    assert_null(tensor);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(imports_an_offset_and_null_strides),
        cmocka_unit_test(imports_a_negative_stride_that_was_divided_as_unsigned),
        cmocka_unit_test(imports_scalars_and_empty_tensors),
        cmocka_unit_test(imports_packed_elements_and_lanes),
        cmocka_unit_test(refuses_tensors_by_name),
        cmocka_unit_test(exports_a_negative_pitch),
        cmocka_unit_test(types_cross_both_ways),
        cmocka_unit_test(spaces_cross_both_ways),
        cmocka_unit_test(only_device_memory_is_numbered),
        cmocka_unit_test(on_hip_the_device_types_are_rocms),
        cmocka_unit_test(an_empty_tensor_has_no_data),
        cmocka_unit_test(e2m1_is_exported_in_pairs_where_they_fill_bytes),
        cmocka_unit_test(refuses_views_by_name),
        cmocka_unit_test(views_of_a_later_library_are_refused),
        cmocka_unit_test(the_legacy_deleter_releases_once),
        cmocka_unit_test(errors_can_be_set_from_outside),
#ifdef DLPACK_MAJOR_VERSION
        cmocka_unit_test(a_tensor_can_own_a_buffer),
        cmocka_unit_test(versioned_tensors_keep_their_flags),
#endif
    };
    return pvt_main(argc, argv, tests, PVT_COUNT(tests));
}
