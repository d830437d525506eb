/* Parsing and writing headers, with no file. */
#include "groups.h"

#include <stdio.h>
#include <string.h>

enum {
    SIZE = 256
};

static pv_status parse(pv_npy_header *header, int version, const char *text) {
    pvt_buffer *bytes = pvt_buffer_new(PV_HOST, SIZE, PVT_GUARD_END);
    make_header(bytes->host, SIZE, version, text);
    return pv_npy_parse_header(header, bytes->host, SIZE);
}

static void every_shared_type_is_read(void **state) {
    (void)state;
    static const struct {
        const char *descr;
        pv_dtype dtype;
    } rows[] = {{"|b1", PV_U8},          {"|u1", PV_U8},   {">i1", PV_I8},
                {"<u2", PV_U16},         {"=i2", PV_I16},  {"<u4", PV_U32},
                {">i4", PV_I32 | PV_BE}, {"<u8", PV_U64},  {"<i8", PV_I64},
                {"<f2", PV_F16},         {"f4", PV_F32},   {">f8", PV_F64 | PV_BE},
                {"<c8", PV_CF32},        {"<c16", PV_CF64}};
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        char text[SIZE];
        pv_npy_header header;
        (void)snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': False, 'shape': (3,)}",
                       rows[i].descr);
        assert_ok(parse(&header, 1 + i % 3, text));
        assert_int_equal(header.dtype, rows[i].dtype);
        assert_int_equal(header.header_bytes, SIZE);
        assert_int_equal(header.data_bytes, 3 * pv_dtype_bits(rows[i].dtype) / 8);
    }
}

static void other_writers_spellings_are_read(void **state) {
    (void)state;
    static const char *const texts[] = {
        "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3, 5), }",
        "{\"shape\":(2,3,5,),\"fortran_order\":True,\"descr\":\"<i2\"}",
        " { 'descr' : '<i2' ,\r\n\t'fortran_order' : True , 'shape' : ( 2L , 3L , 5L ) }"};
    for (int i = 0; i < PVT_COUNT(texts); i++) {
        pv_npy_header header;
        assert_ok(parse(&header, 1, texts[i]));
        assert_int_equal(header.rank, 3);
        assert_memory_equal(header.extent, ((int64_t[]){2, 3, 5}), 3 * sizeof(int64_t));
        assert_memory_equal(header.step_bits, ((int64_t[]){16, 32, 96}), 3 * sizeof(int64_t));
    }
}

static void bad_dictionaries_are_refused(void **state) {
    (void)state;
#define WITH_SHAPE(shape) "{'descr': '<f4', 'fortran_order': False, 'shape': " shape "}"
    static const struct {
        const char *text;
        pv_status status;
        const char *words;
    } rows[] = {
        {"", PV_ERR_FORMAT, "expected '{'"},
        {"{'descr': '<f4', 'shape': ()}", PV_ERR_FORMAT, "lacks the key 'fortran_order'"},
        {"{'descr': '<f4', 'descr': '<f4'}", PV_ERR_FORMAT, "repeated key 'descr'"},
        {"{'descr': '<f4' 'shape': ()}", PV_ERR_FORMAT, "',' or '}' at byte 26"},
        {"{'descr': '<f4", PV_ERR_FORMAT, "closing quote"},
        {"{'fortran_order': 1}", PV_ERR_FORMAT, "True or False"},
        {"{'descr': '|O'}", PV_ERR_TYPE, "'|O'"},
        {"{'descr': '<f16'}", PV_ERR_TYPE, "'<f16'"},
        {"{'descr': ''}", PV_ERR_TYPE, "''"},
        {"{'descr': [('a', '<f4')]}", PV_ERR_TYPE, "structured"},
        {WITH_SHAPE("(-1,)"), PV_ERR_FORMAT, "0 or more"},
        {WITH_SHAPE("(1 2)"), PV_ERR_FORMAT, "',' or ')'"},
        {WITH_SHAPE("(1,1,1,1,1,1,1,1,1)"), PV_ERR_SHAPE, "more than 8 axes"},
        {WITH_SHAPE("(9223372036854775808,)"), PV_ERR_RANGE, "overflows"},
        {WITH_SHAPE("(4294967296, 4294967296)"), PV_ERR_RANGE, "overflows"},
        {WITH_SHAPE("()") "x", PV_ERR_FORMAT, "only spaces"},
    };
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        pv_npy_header header = {.rank = 77};
        assert_refused(parse(&header, 1, rows[i].text), rows[i].status, rows[i].words);
        assert_int_equal(header.rank, 77);
    }
}

static void bad_prefixes_are_refused(void **state) {
    (void)state;
    int64_t size;
    assert_refused(pv_npy_header_bytes(&size, "0123456789ab", 12), PV_ERR_FORMAT, "no .npy");
    assert_refused(pv_npy_header_bytes(&size, "PK23456789ab", 12), PV_ERR_FORMAT, ".npz");
    assert_refused(pv_npy_header_bytes(&size, "\x93NUMPY\4\0\1\1\0\0", 12), PV_ERR_FORMAT, "4.0");
    assert_refused(pv_npy_header_bytes(&size, "\x93NUMPY\1\0\1\0{}", 12), PV_ERR_FORMAT,
                   "11 bytes");
    assert_refused(pv_npy_header_bytes(&size, "\x93NUMPY\2\0\xff\xff\xff\xff", 12), PV_ERR_RANGE,
                   "4294967307 bytes");
    assert_refused(pv_npy_header_bytes(&size, "\x93NUMPY\2\0\xf5\xff\1\0", 12), PV_ERR_RANGE,
                   "131072");
    assert_ok(pv_npy_header_bytes(&size, "\x93NUMPY\2\0\xf4\xff\1\0", 12));
    assert_int_equal(size, PV_NPY_MAX_HEADER_BYTES);
    assert_refused(pv_npy_header_bytes(&size, NULL, 12), PV_ERR_ARGUMENT, "bytes is NULL");
}

static void a_cut_header_is_not_read_past(void **state) {
    (void)state;
    uint8_t whole[80];
    pv_npy_header header;
    make_header(whole, 80, 1, "{'descr': '<f4', 'fortran_order': False, 'shape': (12, 3), }");
    for (int size = 1; size < 70; size++) {
        pvt_buffer *cut = pvt_buffer_of(PV_HOST, whole, size);
        assert_refused(pv_npy_parse_header(&header, cut->host, size), PV_ERR_FORMAT, "bytes");
        if (size >= PV_NPY_PREFIX_BYTES) {
            cut->host[8] = (uint8_t)(size - 10);
            assert_refused(pv_npy_parse_header(&header, cut->host, size), PV_ERR_FORMAT,
                           "malformed");
        }
    }
}

static void a_written_header_is_numpys(void **state) {
    (void)state;
    char bytes[PV_NPY_HEADER_SIZE];
    uint8_t wanted[128];
    int64_t size;
    make_header(wanted, 128, 1, "{'descr': '>i2', 'fortran_order': False, 'shape': (7, 2), }");
    assert_ok(pv_npy_write_header(bytes, &size, PV_CI16 | PV_BE, 1, (int64_t[]){7}));
    assert_int_equal(size, 128);
    assert_memory_equal(bytes, wanted, 128);
}

static void the_length_ignores_the_first_extent(void **state) {
    (void)state;
    char *bytes = (char *)pvt_buffer_new(PV_HOST, PV_NPY_HEADER_SIZE, PVT_GUARD_END)->host;
    int64_t extent[PV_MAX_RANK] = {0};
    for (int rank = 2; rank <= PV_MAX_RANK; rank++) {
        int64_t shortest;
        int64_t longest;
        extent[0] = 0;
        extent[rank - 1] = rank == 2 ? 0 : INT64_MAX;
        assert_ok(pv_npy_write_header(bytes, &shortest, PV_CI32, rank, extent));
        extent[0] = INT64_MAX;
        assert_ok(pv_npy_write_header(bytes, &longest, PV_CI32, rank, extent));
        assert_int_equal(shortest, longest);
    }
}

static void a_type_that_numpy_lacks_gets_a_way_out(void **state) {
    (void)state;
    static const struct {
        pv_dtype dtype;
        const char *words;
    } rows[] = {{PV_I4, "i4; convert to i8"},       {PV_U12 | PV_BE, "u12be; convert to u16"},
                {PV_CI4, "ci4; convert to ci8"},    {PV_BF16, "bf16; convert to f32"},
                {PV_CF16, "cf16; convert to cf32"}, {PV_I24, "i24; convert to i32"}};
    char bytes[PV_NPY_HEADER_SIZE];
    int64_t size;
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        assert_refused(pv_npy_write_header(bytes, &size, rows[i].dtype, 0, NULL), PV_ERR_TYPE,
                       rows[i].words);
    }
}

int run_header_tests(void) {
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shared_type_is_read),
        cmocka_unit_test(other_writers_spellings_are_read),
        cmocka_unit_test(bad_dictionaries_are_refused),
        cmocka_unit_test(bad_prefixes_are_refused),
        cmocka_unit_test(a_cut_header_is_not_read_past),
        cmocka_unit_test(a_written_header_is_numpys),
        cmocka_unit_test(the_length_ignores_the_first_extent),
        cmocka_unit_test(a_type_that_numpy_lacks_gets_a_way_out),
    };
    return pvt_run_group("headers", tests, PVT_COUNT(tests));
}
