/* Indices and tables as operands, with results that are written out. */
#include "conformance/groups.h"

#define INDEX(...)                                                                                 \
    pvt_row(PV_I32, sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t), (int32_t[]){__VA_ARGS__})

static void assert_gives(pv_op op, const pv_view *dst, const pv_view *src, pv_options opt,
                         const char *hex) {
    assert_ok(pvt_run(op, dst, src, &opt));
    assert_hex(pvt_bytes(dst), hex);
}

static void rows_are_taken_and_put(void **state) {
    (void)state;
    const pv_view src = pvt_matrix(PV_U4, 3, 2, "\x21\x43\x65");
    const pv_view take = INDEX(2, -1, 0, 2);
    const pv_view put = INDEX(3, 0, -7);
    const pv_view both = INDEX(0, 1, -1, 3);
    const pv_view dst[] = {pvt_matrix(PV_U8, 4, 2, NULL), pvt_matrix(PV_U8, 4, 2, NULL),
                           pvt_matrix(PV_U8, 4, 2, NULL)};
    assert_gives(PV_OP_UNPACK, &dst[0], &src, (pv_options){.src_index = &take},
                 "05 06 AA AA 01 02 05 06");
    assert_gives(PV_OP_UNPACK, &dst[1], &src, (pv_options){.dst_index = &put},
                 "03 04 AA AA AA AA 01 02");
    assert_gives(PV_OP_UNPACK, &dst[2], &src, (pv_options){.src_index = &take, .dst_index = &both},
                 "05 06 AA AA AA AA 05 06");
}

static void columns_are_taken_by_narrow_indices(void **state) {
    (void)state;
    const pv_view src = pvt_matrix(PV_U2, 2, 4, "\xE4\x1B");
    const pv_view dst = pvt_matrix(PV_U2, 2, 3, NULL);
    const pv_view index = pvt_row(PV_U2 | PV_BE, 3, "\xD8");
    assert_gives(PV_OP_COPY, &dst, &src, (pv_options){.src_index = &index, .index_axis = 1},
                 "27 A6");
}

static void a_hundred_thousand_rows_are_taken(void **state) {
    (void)state;
    const int64_t rows = 100000;
    const pv_view src = pvt_matrix(PV_U32, rows, 3, NULL);
    const pv_view dst = pvt_matrix(PV_U32, rows, 3, NULL);
    const pv_view index = pvt_row(PV_I64, rows, NULL);
    uint32_t *values = pvt_bytes(&src);
    int64_t *steps = pvt_bytes(&index);
    for (int64_t i = 0; i < 3 * rows; i++) {
        values[i] = (uint32_t)i;
        steps[i / 3] = i / 3 * 7919 % rows;
    }
    assert_ok(pvt_run(PV_OP_COPY, &dst, &src, &(pv_options){.src_index = &index}));
    const uint32_t *got = pvt_bytes(&dst);
    for (int64_t i = 0; i < 3 * rows; i++) {
        assert_int_equal(got[i], 3 * (i / 3 * 7919 % rows) + i % 3);
    }
}

static void parameters_follow_the_packed_side(void **state) {
    (void)state;
    const pv_view index = INDEX(2, 0, 1);
    const pv_view scale = pvt_row(PV_F32, 3, (const float[]){1, 2, 4});
    const pv_view narrow = pvt_row(PV_U8, 3, "\x10\x20\x30");
    const pv_view wide = pvt_row(PV_U16, 3, (const uint16_t[]){0x10, 0x20, 0x30});
    const pv_view dst[] = {pvt_row(PV_U16, 3, NULL), pvt_row(PV_U8, 3, NULL)};
    const pv_options take = {.scale = PV_ARRAY(&scale), .src_index = &index};
    const pv_options put = {.scale = PV_ARRAY(&scale), .dst_index = &index};
    assert_gives(PV_OP_PROMOTE, &dst[0], &narrow, take, "C0 00 10 00 40 00");
    assert_gives(PV_OP_PROMOTE, &dst[0], &narrow, put, "40 00 C0 00 10 00");
    assert_gives(PV_OP_QUANTIZE, &dst[1], &wide, put, "20 18 04");
    assert_gives(PV_OP_QUANTIZE, &dst[1], &wide, take, "30 08 08");
    /* At equal widths they follow src. */
    assert_gives(PV_OP_QUANTIZE, &dst[1], &narrow, put, "10 0C 10");
}

static void low_bits_follow_their_side(void **state) {
    (void)state;
    const pv_view index = INDEX(2, 0);
    const pv_view whole = pvt_matrix(PV_U16, 2, 2, (const uint16_t[]){0x123, 0x456, 0x789, 0xBCD});
    const pv_view high = pvt_matrix(PV_U8, 3, 2, NULL);
    const pv_view low = pvt_matrix(PV_U4, 3, 2, NULL);
    const pv_view back = pvt_matrix(PV_U16, 2, 2, NULL);
    assert_gives(PV_OP_PACK, &high, &whole, (pv_options){.low_bits = &low, .dst_index = &index},
                 "78 BC AA AA 12 45");
    assert_hex(pvt_bytes(&low), "D9 AA 63");
    assert_gives(PV_OP_UNPACK, &back, &high, (pv_options){.low_bits = &low, .src_index = &index},
                 "23 01 56 04 89 07 CD 0B");
}

static void scales_are_computed_for_the_slots_that_are_named(void **state) {
    (void)state;
    const pv_view src = pvt_matrix(PV_F32, 3, 2, (const float[]){14, -2, 700, 0, 1, 3.5F});
    const pv_view dst = pvt_matrix(PV_I4, 4, 2, NULL);
    const pv_view slots = INDEX(3, -1, 0);
    const pv_view scales[] = {pvt_matrix(PV_F16, 4, 1, NULL), pvt_array(PV_F16, 0, NULL)};
    static const char *const wanted[][2] = {{"00 38 AA AA AA AA 00 40", "72 AA AA F7"},
                                            {"00 40", "20 AA AA F7"}};
    for (int i = 0; i < PVT_COUNT(scales); i++) {
        const pv_options opt = {.scale = PV_ARRAY(&scales[i]), .dst_index = &slots};
        pvt_push();
        assert_ok(pv_quantize_auto(&dst, &src, PV_METHOD_ABSMAX, &opt, NULL));
        pvt_pull();
        assert_hex(pvt_bytes(&scales[i]), wanted[i][0]);
        assert_hex(pvt_bytes(&dst), wanted[i][1]);
    }
}

static void no_step_writes_no_scale(void **state) {
    (void)state;
    const pv_view src = {.dtype = PV_F32, .space = pvt_space(), .rank = 2, .extent = {0, 2}};
    const pv_view slots = {.dtype = PV_I32, .space = pvt_space(), .rank = 1};
    const pv_view dst = pvt_matrix(PV_I4, 2, 2, NULL);
    const pv_view scale = pvt_matrix(PV_F16, 2, 1, NULL);
    const pv_options opt = {.scale = PV_ARRAY(&scale), .dst_index = &slots};
    pvt_push();
    assert_ok(pv_quantize_auto(&dst, &src, PV_METHOD_ABSMAX, &opt, NULL));
    pvt_pull();
    assert_hex(pvt_bytes(&scale), "AA AA AA AA");
    assert_hex(pvt_bytes(&dst), "AA AA");
}

static void no_slot_gets_no_scale(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_F32, 2, (const float[]){1, 2});
    const pv_view slots = INDEX(-1, -1);
    pv_view dst = pvt_row(PV_I8, 1, NULL);
    pv_view scale = pvt_row(PV_F32, 1, NULL);
    dst.extent[0] = scale.extent[0] = 0;
    const pv_options opt = {.scale = PV_ARRAY(&scale), .dst_index = &slots};
    pvt_push();
    assert_ok(pv_quantize_auto(&dst, &src, PV_METHOD_ABSMAX, &opt, NULL));
    pvt_pull();
    assert_hex(pvt_bytes(&scale), "AA AA AA AA");
    assert_hex(pvt_bytes(&dst), "AA");
}

/* An empty view may have any steps, even such as no kernel could write by. */
static void steps_into_an_empty_view_write_nothing(void **state) {
    (void)state;
    const pv_view bytes = pvt_array(PV_U8, 3, (const int64_t[]){1, 3, 18});
    const pv_view slots = INDEX(-1);
    const pv_view memory = pvt_row(PV_U8, 32, NULL);
    const pv_view values = {.data = (uint8_t *)memory.data + 15,
                            .dtype = PV_CF64,
                            .space = pvt_space(),
                            .rank = 3,
                            .extent = {0, 3, 16},
                            .pitch = {48, 16, 0}};
    pvt_push();
    assert_ok(pv_decode(&values, &bytes, "q4_0", &(pv_options){.dst_index = &slots}, NULL));
    pvt_pull();
    assert_hex((uint8_t *)pvt_bytes(&memory) + 15, "AA AA AA AA AA AA AA AA");
}

/* Seed 0 draws 0.88, 0.43, 0.03 and 0.97, and a half goes up where it is above its draw. */
static void random_draws_number_the_steps(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_F32, 4, (const float[]){0.5F, 2.5F, 4.5F, 6.5F});
    const pv_view dst = pvt_row(PV_U8, 4, NULL);
    const pv_view index = INDEX(1, -1, 3, 2);
    assert_gives(PV_OP_CONVERT, &dst, &src,
                 (pv_options){.rounding = PV_ROUND_STOCHASTIC, .dst_index = &index}, "AA 00 06 05");
}

static void a_repeated_position_gets_one_of_its_values(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_U16, 3, (const uint16_t[]){0x1111, 0x2222, 0x4444});
    const pv_view dst = pvt_row(PV_U16, 2, NULL);
    const pv_view index = INDEX(1, 0, 1);
    assert_gives(PV_OP_COPY, &dst, &src, (pv_options){.dst_index = &index}, "22 22");
    const uint16_t got = ((const uint16_t *)pvt_bytes(&dst))[1];
    assert_true(got == 0x1111 || got == 0x4444);
}

static void an_array_is_permuted_in_place(void **state) {
    (void)state;
    const pv_view array = pvt_row(PV_U8, 4, "\1\2\3\4");
    const pv_view index = INDEX(3, 0, 1, 2);
    assert_gives(PV_OP_COPY, &array, &array, (pv_options){.src_index = &index}, "04 01 02 03");
    assert_gives(PV_OP_COPY, &array, &array, (pv_options){.dst_index = &index}, "01 02 03 04");
}

/* The CPU refuses the call. A GPU does the other steps, and counts each of these once. */
static void assert_wild(pv_op op, pv_options opt, const char *hex, const char *count) {
    const pv_view src = pvt_matrix(PV_U8, 3, 2, "\1\2\3\4\5\6");
    const pv_view dst = pvt_matrix(PV_U8, 3, 2, NULL);
    const pv_view counter = pvt_number(PV_U64, &(uint64_t){0});
    const bool on_cpu = pvt_space() == PV_HOST;
    opt.clipped = &counter;
    assert_refused(pvt_run(op, &dst, &src, &opt), on_cpu ? PV_ERR_RANGE : PV_OK,
                   on_cpu ? "_index" : "");
    assert_hex(pvt_bytes(&dst), on_cpu ? "AA AA AA AA AA AA" : hex);
    assert_hex(pvt_bytes(&counter), on_cpu ? "00 00" : count);
}

static void an_index_that_is_too_large_is_refused_or_skipped(void **state) {
    (void)state;
    static const pv_op ops[] = {PV_OP_COPY, PV_OP_PROMOTE, PV_OP_CONVERT};
    const pv_view last = INDEX(1, 0, 3);
    const pv_view skips = INDEX(0, 1, -1);
    /* Neither is negative, and both would be 1 if they were cut short. */
    const pv_view huge = pvt_row(PV_U64, 3, (const uint64_t[]){0x8000000000000001, 2, 0x100000001});
    const pv_view all_ones = pvt_row(PV_U32, 3, (const uint32_t[]){2, UINT32_MAX, 0});
    for (int i = 0; i < PVT_COUNT(ops); i++) {
        assert_wild(ops[i], (pv_options){.src_index = &all_ones}, "05 06 AA AA 01 02", "01 00");
        assert_wild(ops[i], (pv_options){.src_index = &last}, "03 04 01 02 AA AA", "01 00");
        assert_wild(ops[i], (pv_options){.dst_index = &huge}, "AA AA AA AA 03 04", "02 00");
        assert_wild(ops[i], (pv_options){.src_index = &skips, .dst_index = &last},
                    "03 04 01 02 AA AA", "01 00");
        assert_wild(ops[i], (pv_options){.src_index = &huge, .dst_index = &last},
                    "05 06 AA AA AA AA", "02 00");
    }
}

static void rows_of_a_format_are_taken_through_a_table(void **state) {
    (void)state;
    const pv_view bytes = pvt_matrix(PV_U8, 2, 1, "\x1B\xE4");
    const pv_view values = pvt_matrix(PV_U8, 3, 2, NULL);
    const pv_view index = INDEX(1, -1, 0);
    const pv_view table = pvt_row(PV_U8, 4, "\x10\x11\x12\x13");
    const pv_options opt = {.src_index = &index, .table = &table};
    pvt_push();
    assert_ok(pv_decode(&values, &bytes, "record:1:u6-7,u2-3", &opt, NULL));
    pvt_pull();
    assert_hex(pvt_bytes(&values), "13 11 AA AA 10 12");
}

static pv_status run_with(const pv_plan *plan, pv_bindings bindings) {
    pvt_push();
    const pv_status status = pv_plan_run_with(plan, &bindings, NULL);
    pvt_pull();
    return status;
}

static void a_plan_reads_and_rebinds_its_indices_and_table(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_U2, 4, "\xE4");
    const pv_view dst = pvt_row(PV_U8, 3, NULL);
    const pv_view from[] = {INDEX(3, 1), INDEX(0, 2)};
    const pv_view to[] = {INDEX(0, 1), INDEX(2, 0)};
    const pv_view tables[] = {pvt_row(PV_U8, 4, "\x10\x11\x12\x13"),
                              pvt_row(PV_U8, 4, "\x20\x21\x22\x23")};
    const pv_options opt = {.src_index = &from[0], .dst_index = &to[0], .table = &tables[0]};
    pv_plan *plan;
    assert_ok(pv_plan_create(&plan, PV_OP_CONVERT, &dst, &src, &opt));
    assert_ok(run_with(plan, (pv_bindings){0}));
    assert_hex(pvt_bytes(&dst), "13 11 AA");
    assert_ok(run_with(plan, (pv_bindings){.src_index = from[1].data}));
    assert_hex(pvt_bytes(&dst), "10 12 AA");
    assert_ok(run_with(plan, (pv_bindings){.dst_index = to[1].data, .table = tables[1].data}));
    assert_hex(pvt_bytes(&dst), "21 12 23");

    *(int32_t *)pvt_bytes(&from[0]) = 4;
    ((uint8_t *)pvt_bytes(&tables[0]))[1] = 0x31;
    const bool on_cpu = pvt_space() == PV_HOST;
    assert_int_equal(run_with(plan, (pv_bindings){0}), on_cpu ? PV_ERR_RANGE : PV_OK);
    assert_hex(pvt_bytes(&dst), on_cpu ? "21 12 23" : "21 31 23");
    assert_ok(run_with(plan, (pv_bindings){.src_index = from[1].data}));
    assert_hex(pvt_bytes(&dst), "10 12 23");
    pv_plan_destroy(plan);
}

int pvt_test_indices(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_taken_and_put),
        cmocka_unit_test(columns_are_taken_by_narrow_indices),
        cmocka_unit_test(a_hundred_thousand_rows_are_taken),
        cmocka_unit_test(parameters_follow_the_packed_side),
        cmocka_unit_test(low_bits_follow_their_side),
        cmocka_unit_test(scales_are_computed_for_the_slots_that_are_named),
        cmocka_unit_test(no_step_writes_no_scale),
        cmocka_unit_test(no_slot_gets_no_scale),
        cmocka_unit_test(steps_into_an_empty_view_write_nothing),
        cmocka_unit_test(random_draws_number_the_steps),
        cmocka_unit_test(a_repeated_position_gets_one_of_its_values),
        cmocka_unit_test(an_array_is_permuted_in_place),
        cmocka_unit_test(an_index_that_is_too_large_is_refused_or_skipped),
        cmocka_unit_test(rows_of_a_format_are_taken_through_a_table),
        cmocka_unit_test(a_plan_reads_and_rebinds_its_indices_and_table),
    };
    return pvt_run_group_on_backends("indices", tests, PVT_COUNT(tests));
}
