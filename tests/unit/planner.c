/* The planner as a pure function, and pv_explain(). No test here touches the data. */
#include "unit/groups.h"

#include "plan/scales.h"

static uint8_t memory[3][1 << 16];

static pv_view view_in(int slot, pv_dtype dtype, int32_t rank, const int64_t *extent,
                       const int64_t *step_bits, int64_t start_bits) {
    pv_view view;
    assert_ok(step_bits ? pv_view_bits(&view, memory[slot], sizeof memory[slot], dtype, PV_HOST,
                                       rank, extent, step_bits, start_bits)
                        : pv_view_dense(&view, memory[slot], dtype, PV_HOST, rank, extent));
    return view;
}

static pv_view dense_like(const pv_view *src, pv_dtype dtype) {
    return view_in(PVI_DST, dtype, src->rank, src->extent, NULL, 0);
}

static pvi_plan plan_of(const pv_view *dst, const pv_view *src, const pv_param *scale,
                        pvi_conversion conv) {
    pvi_plan plan = {.conv = conv};
    pvi_plan_begin(&plan, dst);
    pvi_plan_add_array(&plan, PVI_DST, dst);
    pvi_plan_add_array(&plan, PVI_SRC, src);
    pvi_plan_add_ordinal(&plan);
    if (scale) {
        pvi_plan_add_param(&plan, PVI_SCALE, scale, dst);
    }
    pvi_plan_simplify(&plan);
    return plan;
}

/* A plan's axes are listed fastest first. */
#define assert_axes(plan, values, ...)                                                             \
    do {                                                                                           \
        assert_int_equal((plan).rank, PVT_COUNT(LIST(__VA_ARGS__)));                               \
        assert_memory_equal((plan).values, LIST(__VA_ARGS__), sizeof LIST(__VA_ARGS__));           \
    } while (0)

static void dense_axes_and_components_merge(void **state) {
    (void)state;
    const pv_view src = view_in(PVI_SRC, PV_CI4, 8, LIST(2, 1, 3, 1, 2, 2, 1, 5), NULL, 0);
    const pv_view dst = dense_like(&src, PV_CF32);
    pvi_plan plan = plan_of(&dst, &src, NULL, (pvi_conversion){.conjugate = true});
    assert_axes(plan, extent, 240);
    assert_axes(plan, operand[PVI_SRC].step, 4);
    assert_axes(plan, operand[PVI_DST].step, 32);
    assert_axes(plan, operand[PVI_ORDINAL].step, 1);

    const pv_view padded = view_in(PVI_SRC, PV_U2, 3, LIST(2, 3, 10), LIST(96, 32, 2), 3);
    const pv_view out = dense_like(&padded, PV_U8);
    plan = plan_of(&out, &padded, NULL, (pvi_conversion){0});
    assert_axes(plan, extent, 10, 6);
    assert_axes(plan, operand[PVI_SRC].step, 2, 32);
    assert_int_equal(plan.operand[PVI_SRC].start, 3);
    assert_false(pvi_plan_has(&plan, PVI_ORDINAL));
}

static void axes_follow_the_destination(void **state) {
    (void)state;
    const pv_view src = view_in(PVI_SRC, PV_U8, 2, LIST(4, 5), NULL, 0);
    const pv_view dst = view_in(PVI_DST, PV_U16, 2, src.extent, LIST(-16, 64), 48);
    pvi_plan plan = plan_of(&dst, &src, NULL, (pvi_conversion){0});
    assert_axes(plan, extent, 4, 5);
    assert_axes(plan, operand[PVI_DST].step, 16, 64);
    assert_axes(plan, operand[PVI_SRC].step, -40, 8);
    assert_int_equal(plan.operand[PVI_DST].start, -48);
    assert_int_equal(plan.operand[PVI_SRC].start, 120);
    int64_t first_bit;
    int64_t end_bit;
    pvi_plan_span(&plan, PVI_SRC, &first_bit, &end_bit);
    assert_int_equal(first_bit, 0);
    assert_int_equal(end_bit, 160);

    /* Two sides in the same odd order are one row, unless each element needs its own index. */
    const pv_view twin = view_in(PVI_SRC, PV_U8, 2, src.extent, LIST(-8, 32), 24);
    plan = plan_of(&dst, &twin, NULL, (pvi_conversion){0});
    assert_axes(plan, extent, 20);
    plan = plan_of(&dst, &twin, NULL, (pvi_conversion){.rounding = PV_ROUND_STOCHASTIC});
    assert_axes(plan, operand[PVI_ORDINAL].step, -5, 1);
    assert_int_equal(plan.operand[PVI_ORDINAL].start, 15);
}

static void blocks_merge_where_they_are_whole(void **state) {
    (void)state;
    const pv_view src = view_in(PVI_SRC, PV_U4, 2, LIST(3, 64), NULL, 0);
    const pv_view dst = dense_like(&src, PV_F16);
    const pv_view pairs = view_in(2, PV_F16, 2, LIST(3, 2), NULL, 0);
    const pv_view rows = view_in(2, PV_F16, 2, LIST(3, 1), NULL, 0);
    pvi_plan plan = plan_of(&dst, &src, &(pv_param)PV_BLOCKS(&pairs, 1, 32), (pvi_conversion){0});
    assert_axes(plan, operand[PVI_SCALE_ROLE].block, 32);
    assert_int_equal(pvi_block_count(&plan, 0), 6);
    plan = plan_of(&dst, &src, &(pv_param)PV_ARRAY(&rows), (pvi_conversion){0});
    assert_axes(plan, operand[PVI_SCALE_ROLE].block, 64);
    plan = plan_of(&dst, &src, &(pv_param)PV_BLOCKS(&pairs, 1, 40), (pvi_conversion){0});
    assert_axes(plan, operand[PVI_SCALE_ROLE].block, 40, 1);

    /* Flipped, the short block comes first. */
    pv_view flipped;
    assert_ok(pv_view_flip(&flipped, &dst, 1));
    plan = plan_of(&flipped, &src, &(pv_param)PV_BLOCKS(&pairs, 1, 40), (pvi_conversion){0});
    assert_axes(plan, operand[PVI_SCALE_ROLE].phase, 16, 0);
    assert_axes(plan, operand[PVI_SCALE_ROLE].step, -16, 32);
    assert_int_equal(pvi_block_start(&plan, 0, 1), 24);
    assert_int_equal(pvi_block_start(&plan, 0, 2), 64);

    pvi_plan_crop(&plan, 0, 30, 20);
    assert_axes(plan, operand[PVI_SCALE_ROLE].phase, 6, 0);
    assert_int_equal(plan.operand[PVI_SCALE_ROLE].start, 0);
    pvi_plan_simplify(&plan);
    assert_axes(plan, operand[PVI_SCALE_ROLE].step, 0, 32);
}

static void an_operand_moves_to_a_packed_buffer(void **state) {
    (void)state;
    const pv_view src = view_in(PVI_SRC, PV_U4, 3, LIST(7, 3, 5), LIST(0, -64, 8), 128);
    const pv_view dst = dense_like(&src, PV_U8);
    pvi_plan plan = plan_of(&dst, &src, NULL, (pvi_conversion){0});
    assert_int_equal(pvi_plan_packed_bytes(&plan, PVI_SRC), 8);
    assert_int_equal(pvi_plan_packed_bytes(&plan, PVI_DST), 105);
    pvi_plan copy;
    pvi_plan_redirect(&plan, PVI_SRC, memory[2], &copy);
    assert_axes(plan, operand[PVI_SRC].step, 4, -20, 0);
    assert_int_equal(plan.operand[PVI_SRC].start, 40);
    assert_axes(copy, extent, 5, 3);
    assert_axes(copy, operand[PVI_DST].step, 4, 20);
    assert_axes(copy, operand[PVI_SRC].step, 8, 64);
    assert_ptr_equal(copy.operand[PVI_DST].data, memory[2]);
}

/* Threads write such rows at once, so two in one byte would be a race. */
static void staged_positions_of_an_index_start_on_bytes(void **state) {
    (void)state;
    const pv_view dst = view_in(PVI_DST, pv_uint(7), 3, LIST(2, 4, 3), LIST(512, 32, 7), 0);
    const pv_view src = view_in(PVI_SRC, PV_U8, 3, dst.extent, NULL, 0);
    pvi_plan plan = plan_of(&dst, &src, NULL, (pvi_conversion){0});
    plan.lists = 1U << PVI_DST_INDEX;
    plan.index_axis = 1;
    plan.list[PVI_DST_INDEX] = (pvi_list){.limit = 10, .roles = 1U << PVI_DST};
    assert_int_equal(pvi_plan_whole_bytes(&plan, PVI_DST), 2 * 10 * 3);
    pvi_plan copy;
    pvi_plan_redirect_whole(&plan, PVI_DST, memory[2], &copy);
    assert_axes(plan, operand[PVI_DST].step, 7, 24, 240);
    assert_axes(copy, extent, 3, 10, 2);
}

static pv_explanation explain(const pv_view *dst, const pv_view *src) {
    pv_explanation out = {.reserved = {1}};
    assert_ok(pv_explain(&out, PV_OP_CONVERT, dst, src, NULL));
    assert_int_equal(out.reserved[0] | out.reserved[0], 0);
    return out;
}

static void layouts_fall_into_their_classes(void **state) {
    (void)state;
    static const struct {
        pv_dtype dtype;
        int32_t rank;
        int64_t extent[3];
        int64_t step_bits[3];
        int32_t path;
        int32_t merged_rank;
        int64_t row_length;
    } cases[] = {
        {PV_U8, 0, {0}, {0}, PV_PATH_ROWS, 1, 1},
        {PV_U8, 2, {0, 5}, {40, 8}, PV_PATH_EMPTY, 0, 0},
        {PV_U8, 2, {20, 30}, {240, 8}, PV_PATH_ROWS, 1, 600},
        {PV_CI4, 2, {20, 30}, {256, 8}, PV_PATH_ROWS, 2, 60},
        {PV_U8, 2, {20, 30}, {-256, -8}, PV_PATH_ROWS, 2, 30},
        {PV_U8, 2, {20, 30}, {0, 8}, PV_PATH_ROWS, 2, 30},
        {PV_U8, 2, {20, 30}, {8, 160}, PV_PATH_TILED, 2, 30},
        {PV_CI4, 2, {20, 30}, {8, 160}, PV_PATH_TILED, 3, 2},
        {PV_U8, 3, {3, 20, 30}, {8, 768, 24}, PV_PATH_TILED, 3, 30},
        {PV_U10, 2, {20, 30}, {480, 16}, PV_PATH_GENERAL, 1, 600},
        {PV_U8, 2, {20, 30}, {0, 0}, PV_PATH_GENERAL, 1, 600},
    };
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        const pv_view src = view_in(PVI_SRC, cases[i].dtype, cases[i].rank, cases[i].extent,
                                    cases[i].step_bits, 8000);
        const pv_view dst = dense_like(&src, PV_F32 | (src.dtype & PV_COMPLEX));
        const pv_explanation out = explain(&dst, &src);
        assert_int_equal(out.path, cases[i].path);
        assert_int_equal(out.rank, cases[i].merged_rank);
        assert_int_equal(out.row_length, cases[i].row_length);
        assert_int_equal(out.device, -1);
        assert_false(out.staged || out.temporary);
    }
}

static void the_spaces_say_where_a_call_runs(void **state) {
    (void)state;
    /* By dst's space and then src's, with dst on GPU 5 and src on GPU 7 where they name one. */
    static const int32_t devices[4][4] = {
        {-1, -1, 7, 7}, {-1, -1, 7, 7}, {5, 5, 5, 5}, {5, 5, 7, 5}};
    pv_view src = view_in(PVI_SRC, PV_U8, 1, LIST(9), NULL, 0);
    pv_view dst = dense_like(&src, PV_U8);
    dst.device = 5;
    src.device = 7;
    for (dst.space = PV_HOST; dst.space <= PV_MANAGED; dst.space++) {
        for (src.space = PV_HOST; src.space <= PV_MANAGED; src.space++) {
            pv_explanation out;
            assert_ok(pv_explain(&out, PV_OP_COPY, &dst, &src, NULL));
            assert_int_equal(out.device, devices[dst.space][src.space]);
            assert_int_equal(out.staged,
                             out.device >= 0 && (dst.space == PV_HOST || src.space == PV_HOST));
        }
    }
}

static void only_true_overlap_takes_a_temporary(void **state) {
    (void)state;
    const pv_view left = view_in(0, PV_F32, 2, LIST(40, 40), LIST(2560, 32), 0);
    const pv_view same = view_in(0, PV_I32, 2, left.extent, LIST(2560, 32), 0);
    const pv_view right = view_in(0, PV_I32, 2, left.extent, LIST(2560, 32), 1280);
    const pv_view moved = view_in(0, PV_I32, 2, left.extent, LIST(2560, 32), 32);
    const pv_view turned = view_in(0, PV_I32, 2, left.extent, LIST(32, 2560), 0);
    assert_false(explain(&left, &same).temporary);
    assert_false(explain(&left, &right).temporary);
    assert_true(explain(&left, &moved).temporary);
    assert_true(explain(&left, &turned).temporary);
}

int pvt_test_planner(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_axes_and_components_merge),
        cmocka_unit_test(axes_follow_the_destination),
        cmocka_unit_test(blocks_merge_where_they_are_whole),
        cmocka_unit_test(an_operand_moves_to_a_packed_buffer),
        cmocka_unit_test(staged_positions_of_an_index_start_on_bytes),
        cmocka_unit_test(layouts_fall_into_their_classes),
        cmocka_unit_test(the_spaces_say_where_a_call_runs),
        cmocka_unit_test(only_true_overlap_takes_a_temporary),
    };
    return pvt_run_group("planner", tests, PVT_COUNT(tests));
}
