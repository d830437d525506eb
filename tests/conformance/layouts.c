/* Layouts that other libraries got wrong, with their bytes written out. */
#include "conformance/groups.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pvt_buffer *poisoned(int64_t size_bytes) {
    return pvt_buffer_new(pvt_space(), size_bytes, PVT_GUARD_END);
}

static pvt_buffer *holding(const char *hex) {
    uint8_t bytes[64];
    return pvt_buffer_of(pvt_space(), bytes, pvt_parse_hex(bytes, sizeof bytes, hex));
}

static pvt_buffer *counting(int64_t size_bytes, pvt_guard guard) {
    pvt_buffer *buffer = pvt_buffer_new(pvt_space(), size_bytes, guard);
    for (int64_t i = 0; i < size_bytes; i++) {
        buffer->host[i] = (uint8_t)(i % 251);
    }
    return buffer;
}

static pv_view matrix(const pvt_buffer *buffer, pv_dtype dtype, int64_t rows, int64_t columns,
                      int64_t row_bits, int64_t start_bits) {
    return pvt_view(buffer, dtype, 2, (const int64_t[]){rows, columns},
                    (const int64_t[]){row_bits, pv_dtype_bits(dtype)}, start_bits);
}

static void odd_rows_keep_their_last_nibble(void **state) {
    (void)state;
    const pv_view src = matrix(holding("01 FE 07 03 FC 05"), PV_I8, 2, 3, 24, 0);
    const pv_view padded = matrix(poisoned(4), PV_I4, 2, 3, 16, 0);
    const pv_view dense = matrix(poisoned(3), PV_I4, 2, 3, 12, 0);
    const pv_view shifted = matrix(poisoned(4), PV_I4 | PV_BE, 2, 3, 12, 4);
    const pv_view back = matrix(poisoned(6), PV_I8, 2, 3, 24, 0);
    assert_ok(pvt_run(PV_OP_PACK, &padded, &src, NULL));
    assert_ok(pvt_run(PV_OP_PACK, &dense, &src, NULL));
    assert_ok(pvt_run(PV_OP_PACK, &shifted, &src, NULL));
    assert_ok(pvt_run(PV_OP_UNPACK, &back, &dense, NULL));
    assert_hex(pvt_bytes(&padded), "E1 A7 C3 A5");
    assert_hex(pvt_bytes(&dense), "E1 37 5C");
    assert_hex(pvt_bytes(&shifted), "A1 E7 3C 5A");
    assert_hex(pvt_bytes(&back), "01 FE 07 03 FC 05");
}

/* Element (r, c) is (r + c) % 8, so a row that starts on a byte is 10 32 54 76 from some nibble. */
static void long_odd_rows_share_or_keep_a_byte(void **state) {
    (void)state;
    const int64_t rows = 5;
    const int64_t columns = 1091;
    const pvt_buffer *values = poisoned(rows * columns);
    for (int64_t i = 0; i < rows * columns; i++) {
        values->host[i] = (uint8_t)((i / columns + i % columns) % 8);
    }
    const pv_view src = matrix(values, PV_I8, rows, columns, 8 * columns, 0);
    for (int64_t pitch = columns; pitch <= columns + 2; pitch++) {
        const pvt_buffer *packed = poisoned((rows * pitch + 1) / 2);
        const pv_view dst = matrix(packed, PV_I4, rows, columns, 4 * pitch, 0);
        assert_ok(pvt_run(PV_OP_PACK, &dst, &src, NULL));
        for (int64_t i = 0; i < 2 * packed->size_bytes; i++) {
            const bool inside = i / pitch < rows && i % pitch < columns;
            assert_int_equal(packed->host[i / 2] >> i % 2 * 4 & 15,
                             inside ? (i / pitch + i % pitch) % 8 : PVT_POISON & 15);
        }
    }
}

static void more_planes_than_a_grid_axis_holds(void **state) {
    (void)state;
    const int64_t extent[] = {70000, 2, 3};
    const pvt_buffer *from = counting(extent[0] * 11, PVT_GUARD_END);
    const pvt_buffer *to = poisoned(extent[0] * 2 * 9);
    const pv_view src = pvt_view(from, PV_U8, 3, extent, (const int64_t[]){88, 40, 8}, 0);
    const pv_view dst = pvt_view(to, PV_U16, 3, extent, (const int64_t[]){144, 64, 16}, 0);
    assert_ok(pvt_run(PV_OP_UNPACK, &dst, &src, NULL));
    const uint16_t *words = (const void *)to->host;
    for (int64_t i = 0; i < extent[0] * 9; i++) {
        const int64_t row = i % 9 / 4;
        const int64_t column = i % 9 % 4;
        assert_int_equal(words[i],
                         row < 2 && column < 3 ? (i / 9 * 11 + row * 5 + column) % 251 : 0xAAAA);
    }
}

enum {
    ALIGNMENT_ROWS = 2,
    ALIGNMENT_COLUMNS = 53,
    ALIGNMENT_PITCH = 112,
    ALIGNMENT_SLOT = 256
};

/* `choice` is a start and a pitch, each modulo 16. */
static pv_view misaligned(const pvt_buffer *buffer, pv_dtype dtype, int64_t slot, int64_t choice) {
    return matrix(buffer, dtype, ALIGNMENT_ROWS, ALIGNMENT_COLUMNS,
                  8 * (ALIGNMENT_PITCH + choice / 16), 8 * (slot * ALIGNMENT_SLOT + choice % 16));
}

static void check_slot(const uint8_t *slot, int64_t dst_choice, int64_t src_choice) {
    uint8_t wanted[ALIGNMENT_SLOT];
    memset(wanted, PVT_POISON, sizeof wanted);
    for (int64_t row = 0; row < ALIGNMENT_ROWS; row++) {
        uint8_t *word = wanted + dst_choice % 16 + row * (ALIGNMENT_PITCH + dst_choice / 16);
        const int64_t first = src_choice % 16 + row * (ALIGNMENT_PITCH + src_choice / 16);
        for (int64_t column = 0; column < ALIGNMENT_COLUMNS; column++) {
            word[2 * column] = (uint8_t)((first + column) % 251);
            word[2 * column + 1] = 0;
        }
    }
    if (memcmp(slot, wanted, sizeof wanted) != 0) {
        pvt_fail("wrong with starts and pitches 0x%02" PRIx64 " in dst and 0x%02" PRIx64 " in src",
                 dst_choice, src_choice);
    }
}

static void every_start_and_pitch_modulo_16(void **state) {
    (void)state;
    const pvt_buffer *from = counting(ALIGNMENT_SLOT, PVT_GUARD_START);
    const pvt_buffer *to =
        pvt_buffer_new(pvt_space(), (int64_t)256 * ALIGNMENT_SLOT, PVT_GUARD_START);
    for (int64_t src_choice = 0; src_choice < 256; src_choice++) {
        const pv_view src = misaligned(from, PV_U8, 0, src_choice);
        memset(to->host, PVT_POISON, (size_t)to->size_bytes);
        pvt_push();
        for (int64_t choice = 0; choice < 256; choice++) {
            const pv_view dst = misaligned(to, PV_U16, choice, choice);
            assert_ok(pv_unpack(&dst, &src, NULL, NULL));
        }
        pvt_pull();
        for (int64_t choice = 0; choice < 256; choice++) {
            check_slot(to->host + choice * ALIGNMENT_SLOT, choice, src_choice);
        }
    }
}

static void assert_round_trip(pv_dtype packed_type, pv_dtype wide_type, int64_t count) {
    const pv_view packed = pvt_array(packed_type, 1, &count);
    const pv_view wide = pvt_array(wide_type, 1, &count);
    const pv_view back = pvt_array(packed_type, 1, &count);
    const pv_view host[] = {pvt_host_view(&packed), pvt_host_view(&wide), pvt_host_view(&back)};
    pvt_cursor at = {0};
    do {
        pvt_put(&host[0], &at, (uint64_t)(at.number * 7 + count));
    } while (pvt_advance(&at, &packed));
    pvt_push();
    assert_ok(pv_convert(&wide, &packed, NULL, NULL));
    assert_ok(pv_convert(&back, &wide, NULL, NULL));
    pvt_pull();
    do {
        assert_number(pvt_value_of(wide_type, pvt_get(&host[1], &at)),
                      pvt_value_of(packed_type, pvt_get(&host[0], &at)));
    } while (pvt_advance(&at, &packed));
    assert_memory_equal(host[2].data, host[0].data, (count * pv_dtype_bits(packed_type) + 7) / 8);
    pvt_release_buffers();
}

static void rows_that_end_at_a_guard_page(void **state) {
    (void)state;
    static const pv_dtype pairs[][2] = {
        {PV_I1, PV_I8},   {PV_U2, PV_F32},          {PV_CI4, PV_CI8}, {PV_U8, PV_F32},
        {PV_U10, PV_U16}, {PV_U12 | PV_BE, PV_U16}, {PV_I24, PV_I32}, {PV_BF16, PV_F32}};
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        for (int64_t count = 1; count <= 129; count++) {
            assert_round_trip(pairs[i][0], pairs[i][1], count);
        }
    }
}

/* Rows that end, or begin, at a page that cannot be touched. They are host memory on a GPU too. */
static void pages_between_rows_are_left_alone(void **state) {
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t rows = 9;
    for (int64_t columns = 3; columns < 3000; columns = columns * 5 + 2) {
        const int64_t start = columns / 3 % 2 ? page - columns : 0;
        const pvt_buffer *holed = pvt_buffer_new(PV_HOST, 2 * rows * page, PVT_GUARD_START);
        const pv_view gapped = matrix(holed, PV_U8, rows, columns, 16 * page, 8 * start);
        const pv_view first =
            matrix(counting(rows * columns, PVT_GUARD_END), PV_U8, rows, columns, 8 * columns, 0);
        const pv_view last = pvt_array(PV_F32, 2, gapped.extent);
        for (int64_t row = 0; row < rows; row++) {
            assert_int_equal(mprotect(holed->host + (2 * row + 1) * page, (size_t)page, PROT_NONE),
                             0);
        }
        assert_ok(pvt_run(PV_OP_COPY, &gapped, &first, NULL));
        assert_ok(pvt_run(PV_OP_CONVERT, &last, &gapped, NULL));
        const float *values = pvt_bytes(&last);
        for (int64_t i = 0; i < rows * columns; i++) {
            assert_number(values[i], (double)(i % 251));
        }
    }
}

static void a_box_inside_an_array(void **state) {
    (void)state;
    pv_view box =
        pvt_view(counting(60, PVT_GUARD_END), PV_U8, 3, (const int64_t[]){3, 4, 5}, NULL, 0);
    for (int32_t axis = 0; axis < 3; axis++) {
        assert_ok(pv_view_slice(&box, &box, axis, 1, 3, 1));
    }
    const pv_view dst = pvt_array(PV_U8, 3, box.extent);
    assert_ok(pvt_run(PV_OP_COPY, &dst, &box, NULL));
    assert_memory_equal(pvt_bytes(&dst), ((const uint8_t[]){26, 27, 31, 32, 46, 47, 51, 52}), 8);
}

static void a_host_row_broadcast_to_the_back_end(void **state) {
    (void)state;
    const pvt_buffer *row = pvt_buffer_of(PV_HOST, (const uint8_t[]){1, 2, 3}, 3);
    const pv_view src = matrix(row, PV_U8, 2, 3, 0, 0);
    const pv_view dst = pvt_array(PV_U8, 2, src.extent);
    assert_ok(pvt_run(PV_OP_COPY, &dst, &src, NULL));
    assert_hex(pvt_bytes(&dst), "01 02 03 01 02 03");
}

static void empty_arrays_need_no_memory(void **state) {
    (void)state;
    const int64_t extent[] = {0, 5};
    pv_buffer made;
    pv_view none;
    assert_ok(pv_alloc(&made, PV_F32, pvt_space(), 0, 2, extent, 0));
    assert_null(made.view.data);
    assert_ok(pv_view_dense(&none, NULL, PV_F32, pvt_space(), 2, extent));
    assert_ok(pv_copy(&made.view, &none, NULL));
    assert_ok(pv_fill(&none, 1, NULL));
    none.dtype = PV_I4;
    assert_ok(pv_convert(&made.view, &none, NULL, NULL));
    assert_ok(pv_quantize(&none, &made.view, &(pv_options){.scale = PV_VALUE(2)}, NULL));
    assert_ok(pv_free(&made));
}

static void overlap_reads_first(void **state) {
    (void)state;
    const pv_view square = matrix(holding("01 02 03 04"), PV_U8, 2, 2, 16, 0);
    pv_view turned;
    assert_ok(pv_view_permute(&turned, &square, (const int32_t[]){1, 0}));
    assert_ok(pvt_run(PV_OP_COPY, &square, &turned, NULL));
    assert_hex(pvt_bytes(&square), "01 03 02 04");

    const pvt_buffer *growing = holding("21 43 AA AA");
    const pv_view packed = matrix(growing, PV_U4, 1, 4, 0, 0);
    const pv_view unpacked = matrix(growing, PV_U8, 1, 4, 0, 0);
    assert_ok(pvt_run(PV_OP_UNPACK, &unpacked, &packed, NULL));
    assert_hex(growing->host, "01 02 03 04");

    /* Each element is scaled by the first, which is itself overwritten. */
    const pv_view row = matrix(holding("02 03 04"), PV_U8, 1, 3, 0, 0);
    pv_view first = row;
    first.rank = 0;
    assert_ok(pvt_run(PV_OP_PROMOTE, &row, &row, &(pv_options){.scale = PV_ARRAY(&first)}));
    assert_hex(pvt_bytes(&row), "04 06 08");
}

static void blocks_follow_the_index_not_the_address(void **state) {
    (void)state;
    const pv_view ones =
        pvt_view(holding("01"), PV_U8, 2, (const int64_t[]){3, 5}, (const int64_t[]){0, 0}, 0);
    const pv_view scale = matrix(holding("01 02 03 04 05 06"), PV_U8, 2, 3, 24, 0);
    const pvt_buffer *out = poisoned(15);
    const pv_view backwards = pvt_view(out, PV_U8, 2, ones.extent, (const int64_t[]){-40, -8}, 112);
    assert_ok(
        pvt_run(PV_OP_PROMOTE, &backwards, &ones, &(pv_options){.scale = PV_BLOCKS(&scale, 2, 2)}));
    assert_hex(out->host, "06 05 05 04 04  03 02 02 01 01  03 02 02 01 01");
}

static void two_pieces_make_one_code(void **state) {
    (void)state;
    const pvt_buffer *raw10 = poisoned(5);
    const pv_view high = matrix(raw10, PV_U8, 1, 4, 0, 0);
    const pv_view low = matrix(raw10, PV_U2, 1, 4, 0, 32);
    const pv_view pixels = matrix(holding("FF 03 04 00 01 02 56 01"), PV_U16, 1, 4, 0, 0);
    const pv_view back = pvt_array(PV_U16, 2, pixels.extent);
    const pv_options opt = {.low_bits = &low};
    assert_ok(pvt_run(PV_OP_PACK, &high, &pixels, &opt));
    assert_hex(raw10->host, "FF 01 80 55 93");
    assert_ok(pvt_run(PV_OP_CONVERT, &back, &high, &opt));
    assert_memory_equal(pvt_bytes(&back), pvt_bytes(&pixels), 8);
}

static void rank_8_complex_with_blocks(void **state) {
    (void)state;
    const int64_t extent[] = {2, 2, 2, 2, 2, 2, 2, 3};
    const int64_t reversed[] = {16, 32, 64, 128, 256, 512, 1024, 2048};
    const pv_view src = pvt_view(counting(768, PVT_GUARD_END), PV_CU8, 8, extent, reversed, 0);
    const pv_view dst = pvt_array(PV_CF32, 8, extent);
    const pv_view scale = pvt_view(holding("01 02 03 04"), PV_U8, 8,
                                   (const int64_t[]){2, 1, 1, 1, 1, 1, 1, 2}, NULL, 0);
    const pv_options opt = {.scale = PV_BLOCKS(&scale, 1, 1, 1, 1, 1, 1, 1, 2),
                            .flags = PV_CONJUGATE};
    assert_ok(pvt_run(PV_OP_PROMOTE, &dst, &src, &opt));
    const float *values = pvt_bytes(&dst);
    pvt_cursor at = {0};
    do {
        const int64_t code = (pv_view_offset_bits(&src, at.index) / 8 + at.part) % 251;
        const int64_t product = code * (1 + 2 * at.index[0] + at.index[7] / 2);
        assert_number(values[at.number], at.part ? -(double)product : (double)product);
    } while (pvt_advance(&at, &dst));
}

int pvt_test_layouts(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_rows_keep_their_last_nibble),
        cmocka_unit_test(long_odd_rows_share_or_keep_a_byte),
        cmocka_unit_test(more_planes_than_a_grid_axis_holds),
        cmocka_unit_test(every_start_and_pitch_modulo_16),
        cmocka_unit_test(rows_that_end_at_a_guard_page),
        cmocka_unit_test(pages_between_rows_are_left_alone),
        cmocka_unit_test(a_box_inside_an_array),
        cmocka_unit_test(a_host_row_broadcast_to_the_back_end),
        cmocka_unit_test(empty_arrays_need_no_memory),
        cmocka_unit_test(overlap_reads_first),
        cmocka_unit_test(blocks_follow_the_index_not_the_address),
        cmocka_unit_test(two_pieces_make_one_code),
        cmocka_unit_test(rank_8_complex_with_blocks),
    };
    return pvt_run_group_on_backends("layouts", tests, PVT_COUNT(tests));
}
