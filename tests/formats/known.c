/* Formats and records against bytes worked out from their layouts. */
#include "groups.h"

#include <math.h>
#include <string.h>

enum {
    MOST_BYTES = 64,
    MOST_VALUES = 64
};

typedef struct known_row {
    const char *format;
    const char *hex;
    int64_t count;
    float values[12];
} known_row;

#define SC12_BYTES "7F FF 1F 00 34 12 00 F8 03 E0 FF 56"
#define V210_BYTES "01 08 30 00 04 14 60 00 07 20 90 00 0A 2C C0 00"

static const known_row known_rows[] = {
    {"record:2:u11-15,u5-10,u0-4", "1F F8", 3, {31, 0, 31}},
    {"rgb565", "22 08", 3, {1, 1, 2}},
    {"record:3:i0-11,i12-15+16-23", "23 F1 FE", 2, {291, -2}},
    {"record:12:i20-31,i8-19,i0-7+60-63,i48-59,i36-47,i32-35+88-95,i76-87,i64-75",
     SC12_BYTES,
     8,
     {1, -1, 2047, -2048, 291, 1110, -2, 3}},
    {"sc12", SC12_BYTES, 8, {1, -1, 2047, -2048, 291, 1110, -2, 3}},
    {"record:4:i1-10,i17-26,i27-31+11-15", "02 18 FC 0F", 3, {1, -2, 35}},
    {"record:4:i0-9,i10-19,i20-29", "01 F8 3F 02 05 00", 4, {1, -2, 35, 5}},
    {"record:4:u16-19+26-31,u8-13+20-23,u0-7+14-15", "00 C0 20 04 00 00 00 10", 4, {1, 2, 3, 4}},
    {"dpx10", "FF C0 28 04", 3, {1023, 2, 513}},
    {"v210", V210_BYTES, 12, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
    {"SRGGB10_CSI2P", "00 01 80 FF E4", 4, {0, 5, 514, 1023}},
    {"Mono12p", "BC 3A 12", 2, {0xabc, 0x123}},
    {"Y10BPACK", "FF C0 18 00 03", 4, {1023, 1, 512, 3}},
    {"vdif2", "E4", 4, {-3.316505F, -1, 1, 3.316505F}},
    {"mark5b2", "E4", 4, {-3.316505F, 1, -1, 3.316505F}},
    {"ulaw", "FF 80 00 FE", 4, {0, 32124, -32124, 8}},
    {"alaw", "D5 55 AA 2A", 4, {8, -8, 32256, -32256}},
};

static pv_view row_of(pv_dtype dtype, const void *data, int64_t count) {
    const int64_t bits = pv_dtype_bits(dtype);
    return pvt_view(pvt_buffer_of(pvt_space(), data, count * bits / 8), dtype, 1, &count, &bits, 0);
}

static pv_view hex_row(const char *hex) {
    uint8_t bytes[MOST_BYTES];
    return row_of(PV_U8, bytes, pvt_parse_hex(bytes, MOST_BYTES, hex));
}

static pv_view zeros(pv_dtype dtype, int64_t count) {
    return row_of(dtype, (const double[MOST_VALUES]){0}, count);
}

/* Returns the result, on the host. */
static const void *run(pv_op op, pv_view dst, pv_view src, const char *format,
                       const pv_options *opt) {
    pvt_push();
    assert_ok((op == PV_OP_DECODE ? pv_decode : pv_encode)(&dst, &src, format, opt, NULL));
    pvt_pull();
    return pvt_host_view(&dst).data;
}

static void known_rows_decode_and_encode(void **state) {
    (void)state;
    for (const known_row *row = known_rows; row < known_rows + PVT_COUNT(known_rows); row++) {
        const pv_view bytes = hex_row(row->hex);
        const pv_view values = zeros(PV_F32, row->count);
        int64_t size_bytes = 0;
        assert_ok(pv_format_row_bytes(row->format, row->count, &size_bytes));
        assert_int_equal(size_bytes, bytes.extent[0]);
        assert_memory_equal(run(PV_OP_DECODE, values, bytes, row->format, NULL), row->values,
                            (size_t)row->count * sizeof(float));
        assert_hex(run(PV_OP_ENCODE, zeros(PV_U8, size_bytes), values, row->format, NULL),
                   row->hex);
    }
}

static void each_plane_of_v210_leaves_the_others(void **state) {
    (void)state;
    const pv_view bytes = hex_row(V210_BYTES);
    assert_hex(run(PV_OP_DECODE, zeros(PV_U8, 6), bytes, "v210_y", NULL), "02 04 06 08 0A 0C");
    assert_hex(run(PV_OP_DECODE, zeros(PV_U8, 3), bytes, "v210_cb", NULL), "01 05 09");
    assert_hex(run(PV_OP_DECODE, zeros(PV_U8, 3), bytes, "v210_cr", NULL), "03 07 0B");
    assert_hex(run(PV_OP_ENCODE, bytes, zeros(PV_U8, 3), "v210_cb", NULL),
               "00 08 30 00 04 00 60 00 07 20 00 00 0A 2C C0 00");
}

static void spare_bits_are_ignored_and_kept(void **state) {
    (void)state;
    const pv_view bytes = hex_row("FF C0 28 07");
    assert_hex(run(PV_OP_DECODE, zeros(PV_U16, 3), bytes, "dpx10", NULL), "FF 03 02 00 01 02");
    assert_hex(run(PV_OP_ENCODE, bytes, zeros(PV_U16, 3), "dpx10", NULL), "00 00 00 03");
}

static void a_complex_element_takes_two_values(void **state) {
    (void)state;
    const float *pair =
        run(PV_OP_DECODE, zeros(PV_CF32, 1), hex_row("02 00 01 00"), "record:4:i16-31,i0-15", NULL);
    assert_number(pair[0], 1);
    assert_number(pair[1], 2);
}

static void each_value_saturates_and_aligns_to_its_own_width(void **state) {
    (void)state;
    const pv_view count =
        pvt_view(pvt_buffer_of(pvt_space(), &(uint64_t){0}, 8), PV_U64, 0, NULL, NULL, 0);
    const pv_view values = row_of(PV_F32, (const float[]){40, 40, INFINITY, -1, NAN, 31}, 6);
    assert_hex(
        run(PV_OP_ENCODE, zeros(PV_U8, 4), values, "rgb565", &(pv_options){.clipped = &count}),
        "1F FD 1F 00");
    assert_hex(pvt_host_view(&count).data, "04 00");
    assert_hex(run(PV_OP_DECODE, zeros(PV_U8, 3), hex_row("FF FF"), "rgb565",
                   &(pv_options){.flags = PV_ALIGN_MSB}),
               "F8 FC F8");
}

static void silence_has_the_codes_of_g191(void **state) {
    (void)state;
    const pv_view samples = row_of(PV_I16, (const int16_t[]){0, -1}, 2);
    assert_hex(run(PV_OP_ENCODE, zeros(PV_U8, 2), samples, "ulaw", NULL), "FF 7F");
    assert_hex(run(PV_OP_ENCODE, zeros(PV_U8, 2), samples, "alaw", NULL), "D5 55");
}

/* Even levels are found without a search. These are the three floats nearest each midpoint. */
static void even_levels_part_at_their_exact_midpoints(void **state) {
    (void)state;
    static float values[255][3];
    uint8_t wanted[255][3];
    for (int code = 0; code < 255; code++) {
        const float low = ((float)code - 127.5F) / 35.5F;
        const float high = ((float)code - 126.5F) / 35.5F;
        const double middle = ((double)low + high) / 2;
        values[code][0] = nextafterf((float)middle, -INFINITY);
        values[code][1] = (float)middle;
        values[code][2] = nextafterf((float)middle, INFINITY);
        for (int i = 0; i < 3; i++) {
            wanted[code][i] = (uint8_t)(code + (values[code][i] > middle));
        }
    }
    const pv_view codes = row_of(PV_U8, values, sizeof wanted);
    assert_memory_equal(
        run(PV_OP_ENCODE, codes, row_of(PV_F32, values, sizeof wanted), "vdif8", NULL), wanted,
        sizeof wanted);
    const pv_view wild = row_of(PV_F32, (const float[]){-INFINITY, NAN, 1e30F}, 3);
    assert_hex(run(PV_OP_ENCODE, zeros(PV_U8, 3), wild, "vdif8", NULL), "00 7F FF");
}

/* The first of the largest magnitudes gets the lowest code, and so settles the scale's sign. */
static void a_q4_0_block_has_the_signed_maximum(void **state) {
    (void)state;
    float values[32] = {4, -4, 1, [16] = -2, [31] = 0.3F};
    assert_hex(run(PV_OP_ENCODE, zeros(PV_U8, 18), row_of(PV_F32, values, 32), "q4_0", NULL),
               "00 B8 C0 8F 86 88 88 88 88 88 88 88 88 88 88 88 88 78");
    values[0] = -4;
    values[1] = 4;
    assert_hex(run(PV_OP_ENCODE, zeros(PV_U8, 18), row_of(PV_F32, values, 32), "q4_0", NULL),
               "00 38 40 8F 8A 88 88 88 88 88 88 88 88 88 88 88 88 98");
}

int run_known_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_rows_decode_and_encode),
        cmocka_unit_test(each_plane_of_v210_leaves_the_others),
        cmocka_unit_test(spare_bits_are_ignored_and_kept),
        cmocka_unit_test(a_complex_element_takes_two_values),
        cmocka_unit_test(each_value_saturates_and_aligns_to_its_own_width),
        cmocka_unit_test(silence_has_the_codes_of_g191),
        cmocka_unit_test(even_levels_part_at_their_exact_midpoints),
        cmocka_unit_test(a_q4_0_block_has_the_signed_maximum),
    };
    return pvt_run_group_on_backends("known", tests, PVT_COUNT(tests));
}
