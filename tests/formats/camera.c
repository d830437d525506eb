/* The camera packings, against bytes worked out from their specifications. */
#include "groups.h"

#include <string.h>

enum {
    ROWS = 3,
    MAX_WIDTH = 150,
    PITCH = 271 /* a multiple of no group's size */
};

/* Four pixels, and their bytes by the V4L2 and GigE Vision layouts. */
typedef struct known_row {
    const char *packing;
    int32_t bits;
    int64_t size_bytes;
    uint16_t pixels[4];
    uint8_t bytes[7];
} known_row;

static const known_row known_rows[] = {
    {"raw10", 10, 5, {0x3fc, 0x001, 0x2aa, 0x157}, {0xff, 0x00, 0xaa, 0x55, 0xe4}},
    {"RAW12", 12, 6, {0xabc, 0x123, 0xfed, 0x456}, {0xab, 0x12, 0x3c, 0xfe, 0x45, 0x6d}},
    {"raw14", 14, 7, {0x3fc1, 0x007e, 0x2aa5, 0x1573}, {0xff, 0x01, 0xaa, 0x55, 0x81, 0x5f, 0xce}},
    {"Mono10Packed", 10, 6, {0x3fc, 0x001, 0x2aa, 0x157}, {0xff, 0x10, 0x00, 0xaa, 0x32, 0x55}},
    {"mono12packed", 12, 6, {0xabc, 0x123, 0xfed, 0x456}, {0xab, 0x3c, 0x12, 0xfe, 0x6d, 0x45}},
};

enum {
    PACKINGS = sizeof known_rows / sizeof known_rows[0]
};

/* Everything that a call touches lies in one block, in the space under test. */
typedef struct frame {
    uint8_t bytes[ROWS][PITCH];
    uint8_t expected[ROWS][PITCH];
    uint16_t codes[ROWS][MAX_WIDTH];
    uint16_t decoded[ROWS][MAX_WIDTH];
    float values[ROWS][MAX_WIDTH];
    float scales[ROWS][MAX_WIDTH];
    uint64_t clipped;
} frame;

static pvt_buffer *memory;
static frame *host;

static void new_frame(void) {
    memory = pvt_buffer_new(pvt_space(), sizeof(frame), PVT_GUARD_START);
    host = (frame *)memory->host;
}

static pv_view rows_of(void *member, pv_dtype dtype, int64_t rows, int64_t columns, int64_t pitch) {
    return pvt_view(memory, dtype, 2, (int64_t[]){rows, columns},
                    (int64_t[]){8 * pitch, pv_dtype_bits(dtype)},
                    8 * ((uint8_t *)member - memory->host));
}

static pv_view byte_rows(int64_t rows) {
    return rows_of(host->bytes, PV_U8, rows, PITCH, PITCH);
}

static pv_view code_rows(void *member, int64_t rows, int64_t width) {
    return rows_of(member, PV_U16, rows, width, sizeof host->codes[0]);
}

static pv_view float_rows(void *member, int64_t rows, int64_t width) {
    return rows_of(member, PV_F32, rows, width, sizeof host->values[0]);
}

typedef pv_status camera_function(const pv_view *, const pv_view *, const char *,
                                  const pv_options *, pv_stream);

static pv_status call(camera_function *function, pv_view dst, pv_view src, const char *packing,
                      const pv_options *opt) {
    pvt_push();
    const pv_status status = function(&dst, &src, packing, opt, NULL);
    pvt_pull();
    return status;
}

static void set_bits(uint8_t *row, int64_t first_bit, int count, unsigned value) {
    for (int i = 0; i < count; i++) {
        const int64_t bit = first_bit + i;
        row[bit / 8] = (uint8_t)((row[bit / 8] & ~(1U << bit % 8)) | (value >> i & 1) << bit % 8);
    }
}

/* Stores pixel `x` as the specifications say it in words. */
static void set_pixel(uint8_t *row, const known_row *known, int64_t x, unsigned code) {
    const int low_bits = known->bits - 8;
    if (known->packing[0] == 'm' || known->packing[0] == 'M') {
        uint8_t *pair = row + x / 2 * 3;
        pair[x % 2 * 2] = (uint8_t)(code >> low_bits);
        set_bits(pair + 1, x % 2 * 4, low_bits, code);
    } else {
        const int pixels = known->bits == 12 ? 2 : 4;
        uint8_t *group = row + x / pixels * (pixels * known->bits / 8);
        group[x % pixels] = (uint8_t)(code >> low_bits);
        set_bits(group + pixels, x % pixels * low_bits, low_bits, code);
    }
}

static void encode_expected(const known_row *known, int64_t width) {
    for (int y = 0; y < ROWS; y++) {
        for (int64_t x = 0; x < width; x++) {
            set_pixel(host->expected[y], known, x, host->codes[y][x]);
        }
    }
}

static void make_frame(const known_row *known, int64_t width) {
    new_frame();
    for (int y = 0; y < ROWS; y++) {
        for (int64_t x = 0; x < width; x++) {
            host->codes[y][x] = (uint16_t)((x * 40503 + y * 7919L + 11) % (1 << known->bits));
        }
    }
    encode_expected(known, width);
}

static void known_rows_decode_and_encode(void **state) {
    (void)state;
    for (const known_row *known = known_rows; known < known_rows + PACKINGS; known++) {
        int64_t row_bytes;
        int32_t bits;
        assert_ok(pv_camera_row_bytes(known->packing, 4, &row_bytes, &bits));
        assert_int_equal(row_bytes, known->size_bytes);
        assert_int_equal(bits, known->bits);

        new_frame();
        memcpy(host->bytes, known->bytes, sizeof known->bytes);
        const pv_view bytes = rows_of(host->bytes, PV_U8, 1, row_bytes, PITCH);
        const pv_view pixels = code_rows(host->codes, 1, 4);
        assert_ok(call(pv_camera_unpack, pixels, bytes, known->packing, NULL));
        assert_memory_equal(host->codes, known->pixels, sizeof known->pixels);

        memset(host->bytes, 0, sizeof host->bytes);
        assert_ok(call(pv_camera_pack, bytes, pixels, known->packing, NULL));
        assert_memory_equal(host->bytes, known->bytes, sizeof known->bytes);
    }
}

static void a_short_group_keeps_the_bits_of_absent_pixels(void **state) {
    (void)state;
    new_frame();
    memcpy(host->codes, (uint16_t[]){0x3fc, 0x001, 0x2aa, 0x157, 0x001}, 10);
    assert_ok(call(pv_camera_pack, byte_rows(1), code_rows(host->codes, 1, 5), "raw10", NULL));
    assert_hex(host->bytes, "FF 00 AA 55 E4 00 AA AA AA A9 AA");
}

static void every_width_goes_there_and_back(void **state) {
    (void)state;
    for (const known_row *known = known_rows; known < known_rows + PACKINGS; known++) {
        for (int64_t width = 0; width <= MAX_WIDTH; width += width < 10 ? 1 : 7) {
            make_frame(known, width);
            assert_ok(call(pv_camera_pack, byte_rows(ROWS), code_rows(host->codes, ROWS, width),
                           known->packing, NULL));
            assert_memory_equal(host->bytes, host->expected, sizeof host->bytes);
            assert_ok(call(pv_camera_unpack, code_rows(host->decoded, ROWS, width), byte_rows(ROWS),
                           known->packing, NULL));
            assert_memory_equal(host->decoded, host->codes, sizeof host->codes);
            pvt_release_buffers();
        }
    }
}

static void pageable_rows_meet_pixels_in_any_space(void **state) {
    (void)state;
    for (const known_row *known = known_rows; known < known_rows + PACKINGS; known++) {
        make_frame(known, 39);
        const pvt_buffer *rows = pvt_buffer_new(PV_HOST, sizeof host->bytes, PVT_GUARD_END);
        const pv_view bytes = pvt_view(rows, PV_U8, 2, (int64_t[]){ROWS, PITCH}, NULL, 0);
        const pv_view codes = code_rows(host->codes, ROWS, 39);
        const pv_view decoded = code_rows(host->decoded, ROWS, 39);
        assert_ok(call(pv_camera_pack, bytes, codes, known->packing, NULL));
        assert_memory_equal(rows->host, host->expected, sizeof host->expected);
        assert_ok(call(pv_camera_unpack, decoded, bytes, known->packing, NULL));
        assert_memory_equal(host->decoded, host->codes, sizeof host->codes);
    }
}

static void flipped_rows_of_the_highest_rank_decode(void **state) {
    (void)state;
    make_frame(&known_rows[2], 7);
    memcpy(host->bytes, host->expected, sizeof host->bytes);
    pv_view pixels = code_rows(host->decoded, ROWS, 7);
    pv_view bytes = byte_rows(ROWS);
    assert_ok(pv_view_flip(&pixels, &pixels, 1));
    assert_ok(pv_view_flip(&bytes, &bytes, 0));
    assert_ok(pv_view_reshape(&pixels, &pixels, 8, (int64_t[]){ROWS, 1, 1, 1, 1, 1, 1, -1}));
    assert_ok(pv_view_reshape(&bytes, &bytes, 8, (int64_t[]){ROWS, 1, 1, 1, 1, 1, 1, -1}));
    assert_ok(call(pv_camera_unpack, pixels, bytes, "raw14", NULL));
    for (int i = 0; i < ROWS * 7; i++) {
        assert_int_equal(host->decoded[ROWS - 1 - i / 7][6 - i % 7], host->codes[i / 7][i % 7]);
    }
}

static void align_msb_widens_and_narrows(void **state) {
    (void)state;
    const pv_options align = {.flags = PV_ALIGN_MSB};
    new_frame();
    const pv_view wide = code_rows(host->codes, 1, 4);
    const pv_view narrow = rows_of(host->decoded, PV_U8, 1, 4, 4);
    memcpy(host->bytes, known_rows[0].bytes, 5);
    assert_ok(call(pv_camera_unpack, wide, byte_rows(1), "raw10", &align));
    assert_memory_equal(host->codes, ((uint16_t[]){0xff00, 0x0040, 0xaa80, 0x55c0}), 8);
    assert_ok(call(pv_camera_unpack, narrow, byte_rows(1), "raw10", &align));
    assert_hex(host->decoded, "FF 00 AA 55");
    assert_ok(call(pv_camera_pack, byte_rows(1), narrow, "raw10", &align));
    assert_hex(host->bytes, "FF 00 AA 55 00");
    assert_ok(call(pv_camera_pack, byte_rows(1), wide, "raw10", &align));
    assert_memory_equal(host->bytes, known_rows[0].bytes, 5);
}

static void check_blocks_of(const known_row *known, int64_t width, int64_t block) {
    make_frame(known, width);
    for (int i = 0; i < ROWS * MAX_WIDTH; i++) {
        host->scales[i / MAX_WIDTH][i % MAX_WIDTH] = (float)(i + 1);
    }
    memcpy(host->bytes, host->expected, sizeof host->bytes);
    const pv_view values = float_rows(host->values, ROWS, width);
    const pv_view scales = float_rows(host->scales, ROWS, (width + block - 1) / block);
    const pv_options opt = {.scale = PV_BLOCKS(&scales, 1, block), .zero_point = PV_VALUE(64)};
    assert_ok(call(pv_camera_unpack, values, byte_rows(ROWS), known->packing, &opt));
    for (int y = 0; y < ROWS; y++) {
        for (int64_t x = 0; x < width; x++) {
            const float expected = (float)(host->codes[y][x] - 64) * host->scales[y][x / block];
            assert_memory_equal(&host->values[y][x], &expected, sizeof expected);
        }
    }
    memset(host->bytes, PVT_POISON, sizeof host->bytes);
    assert_ok(call(pv_camera_pack, byte_rows(ROWS), values, known->packing, &opt));
    assert_memory_equal(host->bytes, host->expected, sizeof host->bytes);
}

static void parameters_follow_the_pixels(void **state) {
    (void)state;
    static const int64_t blocks[] = {1, 2, 4, 12, 99};
    for (const known_row *known = known_rows; known < known_rows + PACKINGS; known++) {
        for (size_t i = 0; i < sizeof blocks / sizeof blocks[0]; i++) {
            check_blocks_of(known, 24, blocks[i]);
            check_blocks_of(known, 39, blocks[i]);
        }
    }
}

static void random_rounding_and_clipping_match_a_plain_array(void **state) {
    (void)state;
    const int64_t width = 39;
    for (const known_row *known = known_rows; known < known_rows + PACKINGS; known++) {
        new_frame();
        for (int i = 0; i < ROWS * MAX_WIDTH; i++) {
            host->values[i / MAX_WIDTH][i % MAX_WIDTH] = (float)i + 0.5F;
        }
        host->values[0][0] = -3;
        host->values[2][width - 1] = 1e6F;
        pv_options opt = {.rounding = PV_ROUND_STOCHASTIC, .seed = 7, .first_index = 1000};
        pv_view codes;
        pv_view values;
        memset(host->codes, 0, sizeof host->codes);
        assert_ok(pv_view_bits(&codes, host->codes, sizeof host->codes, pv_uint(known->bits),
                               PV_HOST, 2, (int64_t[]){ROWS, width},
                               (int64_t[]){16L * MAX_WIDTH, 16}, 0));
        assert_ok(pv_view_2d(&values, host->values, PV_F32, PV_HOST, ROWS, width,
                             sizeof host->values[0]));
        assert_ok(pv_quantize(&codes, &values, &opt, NULL));
        encode_expected(known, width);

        pv_view clipped = rows_of(&host->clipped, PV_U64, 1, 1, 8);
        assert_ok(pv_view_reshape(&clipped, &clipped, 0, NULL));
        host->clipped = 0;
        opt.clipped = &clipped;
        assert_ok(call(pv_camera_pack, byte_rows(ROWS), float_rows(host->values, ROWS, width),
                       known->packing, &opt));
        assert_memory_equal(host->bytes, host->expected, sizeof host->bytes);
        assert_int_equal(host->clipped, 2);
    }
}

static void assert_untouched(void) {
    for (int64_t i = 0; i < memory->size_bytes; i++) {
        assert_int_equal(memory->host[i], PVT_POISON);
    }
}

static void refuse_both(pv_view pixels, pv_view bytes, const char *packing, const pv_options *opt,
                        pv_status expected, const char *words) {
    assert_refused(call(pv_camera_unpack, pixels, bytes, packing, opt), expected, words);
    assert_refused(call(pv_camera_pack, bytes, pixels, packing, opt), expected, words);
    assert_untouched();
}

static void bad_frames_are_refused(void **state) {
    (void)state;
    new_frame();
    const pv_view pixels = float_rows(host->values, ROWS, 9);
    const pv_view bytes = byte_rows(ROWS);
    pv_view odd;
    refuse_both(pixels, bytes, NULL, NULL, PV_ERR_ARGUMENT, "packing is NULL");
    refuse_both(pixels, bytes, "mono12p", NULL, PV_ERR_TYPE, "\"mono12p\"; use raw10");
    refuse_both(pixels, byte_rows(2), "raw10", NULL, PV_ERR_SHAPE, "[2, 271]");
    refuse_both(pixels, rows_of(host->bytes, PV_U8, ROWS, 14, PITCH), "raw10", NULL, PV_ERR_SHAPE,
                "rows of 14 bytes; 9 pixels of raw10 need 15");
    refuse_both(pixels, code_rows(host->codes, ROWS, 20), "raw10", NULL, PV_ERR_TYPE, "is u16");
    refuse_both(rows_of(host->codes, PV_CI8, ROWS, 9, 18), bytes, "raw10", NULL, PV_ERR_TYPE,
                "ci8");
    assert_ok(pv_view_slice(&odd, &bytes, 1, 0, PITCH, 2));
    refuse_both(pixels, odd, "raw10", NULL, PV_ERR_SHAPE, "steps 16 bits");
    odd.rank = 0;
    refuse_both(odd, odd, "raw10", NULL, PV_ERR_SHAPE, "need a last axis");
    refuse_both(rows_of(host->bytes, PV_U8, ROWS, 9, PITCH), bytes, "raw10", NULL, PV_ERR_ARGUMENT,
                "overlaps");
    /* Only the low bits of the short last group are shared. */
    refuse_both(rows_of(&host->bytes[0][14], PV_U8, ROWS, 9, PITCH), bytes, "raw10", NULL,
                PV_ERR_ARGUMENT, "overlaps");
    odd = bytes;
    odd.flags = PV_READ_ONLY;
    assert_refused(call(pv_camera_pack, odd, pixels, "raw10", NULL), PV_ERR_ARGUMENT,
                   "bytes is read-only");
    assert_refused(pv_camera_unpack(NULL, &bytes, "raw10", NULL, NULL), PV_ERR_ARGUMENT,
                   "pixels is NULL");
    assert_refused(pv_camera_row_bytes("raw10", -1, NULL, NULL), PV_ERR_SHAPE, "width is -1");
    assert_refused(pv_camera_row_bytes("raw14", INT64_MAX, NULL, NULL), PV_ERR_RANGE, "must fit");
    assert_untouched();
}

static void bad_options_are_refused(void **state) {
    (void)state;
    new_frame();
    const pv_view pixels = float_rows(host->values, ROWS, 9);
    const pv_view bytes = byte_rows(ROWS);
    const pv_view thirds = float_rows(host->scales, ROWS, 3);
    refuse_both(pixels, bytes, "raw10", &(pv_options){.low_bits = &bytes}, PV_ERR_ARGUMENT,
                "low_bits");
    refuse_both(pixels, bytes, "raw10", &(pv_options){.flags = PV_ALIGN_MSB}, PV_ERR_TYPE,
                "integers");
    refuse_both(pixels, bytes, "raw10", &(pv_options){.scale = PV_ARRAY(&thirds)}, PV_ERR_SHAPE,
                "must have 1 or 9");
    refuse_both(pixels, bytes, "raw10", &(pv_options){.scale = PV_BLOCKS(&thirds, 1, 3)},
                PV_ERR_SHAPE, "block size 3 along the row");
    const pv_options own_scale = {.scale = PV_ARRAY(&pixels)};
    assert_refused(call(pv_camera_unpack, pixels, bytes, "raw10", &own_scale), PV_ERR_ARGUMENT,
                   "overlaps");
    assert_untouched();
}

int run_camera_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_rows_decode_and_encode),
        cmocka_unit_test(a_short_group_keeps_the_bits_of_absent_pixels),
        cmocka_unit_test(every_width_goes_there_and_back),
        cmocka_unit_test(pageable_rows_meet_pixels_in_any_space),
        cmocka_unit_test(flipped_rows_of_the_highest_rank_decode),
        cmocka_unit_test(align_msb_widens_and_narrows),
        cmocka_unit_test(parameters_follow_the_pixels),
        cmocka_unit_test(random_rounding_and_clipping_match_a_plain_array),
        cmocka_unit_test(bad_frames_are_refused),
        cmocka_unit_test(bad_options_are_refused),
    };
    return pvt_run_group_on_backends("camera", tests, PVT_COUNT(tests));
}
