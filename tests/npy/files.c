/* Loading and saving arrays, in each back end's space. */
#include "groups.h"

#include <string.h>

/* Loads a file and gives its elements, in row-major order, as `dtype`. */
static const uint8_t *load_as(pv_dtype dtype, const char *path, pv_view *shape) {
    pv_buffer loaded;
    assert_ok(pv_npy_load(&loaded, path, pvt_space(), 0));
    assert_int_equal(loaded.view.space, pvt_space());
    *shape = loaded.view;
    const int64_t size = pv_view_count(shape) * pv_dtype_bits(dtype) / 8;
    const pvt_buffer *out = pvt_buffer_new(PV_HOST, size + 1, PVT_GUARD_END);
    const pv_view dst = pvt_view(out, dtype, shape->rank, shape->extent, NULL, 0);
    assert_ok(pv_convert(&dst, &loaded.view, NULL, NULL));
    assert_ok(pv_free(&loaded));
    return out->host;
}

static void version_2_in_fortran_order(void **state) {
    (void)state;
    uint8_t file[1024 + 12];
    pv_view shape;
    make_header(file, 1024, 2, "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }");
    pvt_parse_hex(file + 1024, 12, "00 01 00 02 00 03 00 04 00 05 00 06");
    write_file("a.npy", file, sizeof file);
    assert_hex(load_as(PV_U8, "a.npy", &shape), "01 03 05 02 04 06");
    assert_int_equal(shape.dtype, PV_U16 | PV_BE);
    assert_int_equal(shape.extent[0], 2);
}

static void a_padded_flipped_view_is_saved_dense(void **state) {
    (void)state;
    const uint8_t bytes[] = {1, 2, 3, 4, 0xEE, 5, 6, 7, 8};
    const pv_view view = pvt_view(pvt_buffer_of(pvt_space(), bytes, sizeof bytes), PV_CU8, 2,
                                  (int64_t[]){2, 2}, (int64_t[]){-40, 16}, 40);
    uint8_t file[256];
    uint8_t header[128];
    pvt_push();
    assert_ok(pv_npy_save("a.npy", &view, NULL));
    assert_int_equal(read_file("a.npy", file, sizeof file), 128 + 8);
    make_header(header, 128, 1, "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2, 2), }");
    assert_memory_equal(file, header, 128);
    assert_hex(file + 128, "05 06 07 08 01 02 03 04");
}

static void a_scalar_that_starts_inside_a_byte(void **state) {
    (void)state;
    const uint8_t bytes[] = {0x2F, 0xF1};
    const pv_view view = pvt_view(pvt_buffer_of(pvt_space(), bytes, 2), PV_U8, 0, NULL, NULL, 4);
    pv_view shape;
    pvt_push();
    assert_ok(pv_npy_save("a.npy", &view, NULL));
    assert_hex(load_as(PV_U8, "a.npy", &shape), "12");
    assert_int_equal(shape.rank, 0);
}

static void an_empty_array(void **state) {
    (void)state;
    const pv_view view = {.dtype = PV_F32, .space = pvt_space(), .rank = 2, .extent = {0, 5}};
    pv_view shape;
    assert_ok(pv_npy_save("a.npy", &view, NULL));
    load_as(PV_F32, "a.npy", &shape);
    assert_int_equal(shape.rank, 2);
    assert_int_equal(shape.extent[0], 0);
    assert_int_equal(shape.extent[1], 5);
}

static void rows_longer_than_a_chunk(void **state) {
    (void)state;
    const int64_t length = (1 << 20) + 3;
    const pvt_buffer *buffer = pvt_buffer_new(pvt_space(), 16 * length, PVT_GUARD_START);
    for (int64_t i = 0; i < 2 * length; i++) {
        memcpy(buffer->host + 8 * i, &i, 8);
    }
    const pv_view view =
        pvt_view(buffer, PV_I64, 2, (int64_t[]){2, length}, (int64_t[]){64, 128}, 0);
    pv_view shape;
    pvt_push();
    assert_ok(pv_npy_save("a.npy", &view, NULL));
    const uint8_t *loaded = load_as(PV_I64, "a.npy", &shape);
    for (int64_t i = 0; i < 2 * length; i++) {
        int64_t value;
        memcpy(&value, loaded + 8 * i, 8);
        assert_int_equal(value, i % length * 2 + i / length);
    }
}

static void a_failed_load_owns_nothing(void **state) {
    (void)state;
    uint8_t file[128 + 5] = {0};
    pv_buffer buffer = {.size_bytes = 1};
    assert_refused(pv_npy_load(&buffer, "none.npy", pvt_space(), 0), PV_ERR_IO,
                   "none.npy: cannot open it: No such file");
    assert_int_equal(buffer.size_bytes, 0);
    assert_refused(pv_npy_load(&buffer, ".", pvt_space(), 0), PV_ERR_IO, "Is a directory");
    assert_refused(pv_npy_load(&buffer, NULL, pvt_space(), 0), PV_ERR_ARGUMENT, "path is NULL");

    /* A petabyte: the allocation would fail, were it tried. */
    make_header(file, 128, 1,
                "{'descr': '|u1', 'fortran_order': False, 'shape': (1000000000000000,)}");
    write_file("a.npy", file, sizeof file);
    assert_refused(pv_npy_load(&buffer, "a.npy", pvt_space(), 0), PV_ERR_FORMAT,
                   "needs 1000000000000128 bytes, and there are 133");
    assert_null(buffer.memory);
    write_file("a.npy", file, 100);
    assert_refused(pv_npy_load(&buffer, "a.npy", pvt_space(), 0), PV_ERR_FORMAT,
                   "needs 128 bytes, and there are 100");
}

int run_file_tests(void) {
    static const struct CMUnitTest tests[] = {
        scratch_test(version_2_in_fortran_order),
        scratch_test(a_padded_flipped_view_is_saved_dense),
        scratch_test(a_scalar_that_starts_inside_a_byte),
        scratch_test(an_empty_array),
        scratch_test(rows_longer_than_a_chunk),
        scratch_test(a_failed_load_owns_nothing),
    };
    return pvt_run_group_on_backends("files", tests, PVT_COUNT(tests));
}
