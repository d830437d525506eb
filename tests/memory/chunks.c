/* The pure parts of staging: its limit, and how a plan is cut. */
#include "transfer/chunks.h"
#include "memory/groups.h"
#include "memory/staging_limit.h"
#include "plan/scales.h"
#include "support/support.h"

static void the_limit_is_read_and_never_passed(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t slot_bytes;
        int32_t slot_count;
    } rows[] = {
        {NULL, 8 << 20, 32}, {"", 8 << 20, 32},   {"16384", 4096, 4},
        {"30k", 4096, 7},    {"20M", 5 << 20, 4}, {"64G", 8 << 20, PVI_MAX_SLOTS},
    };
    static const char *const bad[] = {"0", "16383", "-1G", "M", "1.5G", "64MB", "9999999999999G"};
    pvi_staging_limit limit;
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        assert_ok(pvi_staging_limit_parse(&limit, rows[i].text));
        assert_int_equal(limit.slot_bytes, rows[i].slot_bytes);
        assert_int_equal(limit.slot_count, rows[i].slot_count);
    }
    for (int i = 0; i < PVT_COUNT(bad); i++) {
        assert_refused(pvi_staging_limit_parse(&limit, bad[i]), PV_ERR_ARGUMENT, bad[i]);
    }
}

/* A plan over a dense source of `extent` floats with no data, and a scale for each `block`. */
static void plan_of(pvi_plan *plan, const int64_t extent[2], const int64_t block[2], bool flipped) {
    static float nowhere;
    const int64_t entries[] = {pvi_ceil_div(extent[0], block[0]),
                               pvi_ceil_div(extent[1], block[1])};
    pv_view src, scales;
    assert_ok(pv_view_dense(&src, &nowhere, PV_F32, PV_HOST, 2, extent));
    assert_ok(pv_view_dense(&scales, &nowhere, PV_F32, PV_HOST, 2, entries));
    if (flipped) {
        src.pitch[0] = -src.pitch[0];
        src.pitch[1] = -src.pitch[1];
    }
    const pv_param scale = PV_BLOCKS(&scales, block[0], block[1]);
    *plan = (pvi_plan){0};
    pvi_plan_begin(plan, &src);
    pvi_plan_add_array(plan, PVI_SRC, &src);
    pvi_plan_add_param(plan, PVI_SCALE, &scale, &src);
    pvi_plan_simplify(plan);
}

static int64_t count_blocks(const pvi_plan *plan) {
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        count *= pvi_block_count(plan, axis);
    }
    return count;
}

/* A block that was cut would be counted twice. */
static void chunks_fit_their_slot_and_keep_blocks_whole(void **state) {
    (void)state;
    for (uint64_t number = 0; number < 2000; number++) {
        pvt_rng rng = pvt_rng_for(1, number);
        const int64_t extent[] = {pvt_between(&rng, 1, 60), pvt_between(&rng, 1, 3000)};
        const int64_t block[] = {pvt_between(&rng, 1, 9), pvt_between(&rng, 1, 100)};
        pvi_plan plan, chunk;
        pvi_chunks chunks;
        plan_of(&plan, extent, block, pvt_chance(&rng, 50));
        assert_true(pvi_chunks_cut(&chunks, &plan, PVI_SRC, true, 4096));
        assert_in_range(chunks.most_bytes, 1, 4096);
        int64_t elements = 0, blocks = 0;
        for (int64_t k = 0; k < chunks.count; k++) {
            pvi_chunk_at(&chunks, k, &chunk);
            assert_in_range(pvi_side_bytes(&chunk, PVI_SRC), 1, chunks.most_bytes);
            elements += pvi_plan_count(&chunk);
            blocks += count_blocks(&chunk);
        }
        assert_int_equal(elements, extent[0] * extent[1]);
        assert_int_equal(blocks, count_blocks(&plan));
    }
}

static void a_terabyte_is_cut_into_nearly_full_aligned_slots(void **state) {
    (void)state;
    const int64_t slot_bytes = 8 << 20;
    const int64_t extent[] = {(int64_t)1 << 18, (int64_t)1 << 20};
    pvi_plan plan, chunk;
    pvi_chunks chunks;
    plan_of(&plan, extent, extent, false);
    assert_false(pvi_chunks_cut(&chunks, &plan, PVI_SRC, true, slot_bytes));
    assert_true(pvi_chunks_cut(&chunks, &plan, PVI_SRC, false, slot_bytes));
    assert_in_range(chunks.count, 1 << 17, (1 << 17) + 100);
    pvi_chunk_at(&chunks, chunks.count - 1, &chunk);
    const int64_t start = chunk.operand[PVI_SRC].start;
    assert_int_equal(start / 8 % 4096, 0);
    assert_int_equal(start / 8 + pvi_side_bytes(&chunk, PVI_SRC), (int64_t)1 << 40);
}

int test_chunks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limit_is_read_and_never_passed),
        cmocka_unit_test(chunks_fit_their_slot_and_keep_blocks_whole),
        cmocka_unit_test(a_terabyte_is_cut_into_nearly_full_aligned_slots),
    };
    return pvt_run_group("chunks", tests, PVT_COUNT(tests));
}
