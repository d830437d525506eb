/* Plans and batches, with results that are written out. */
#include "conformance/groups.h"

#include <string.h>

static void run_with(const pv_plan *plan, const pv_bindings *bindings) {
    pvt_push();
    assert_ok(pv_plan_run_with(plan, bindings, NULL));
    pvt_pull();
}

static void run_pairs(const pv_plan *plan, void *const *dst, const void *const *src, int count) {
    pvt_push();
    assert_ok(pv_plan_run_many(plan, dst, src, count, NULL));
    pvt_pull();
}

/* As one call, or as a prepared batch. */
static void run_batch(const pv_job *jobs, int count, bool prepared) {
    if (prepared) {
        pv_plan *plan;
        assert_ok(pv_plan_create_many(&plan, jobs, count));
        run_with(plan, &(pv_bindings){0});
        pv_plan_destroy(plan);
    } else {
        pvt_push();
        assert_ok(pv_run_many(jobs, count, NULL));
        pvt_pull();
    }
}

static void a_binding_lasts_for_one_run(void **state) {
    (void)state;
    const pv_view dst[] = {pvt_row(PV_U8, 2, NULL), pvt_row(PV_U8, 2, NULL)};
    const pv_view src[] = {pvt_row(PV_U4, 2, "\x21"), pvt_row(PV_U4, 2, "\x43")};
    pv_plan *plan;
    pvt_push();
    assert_ok(pv_plan_create(&plan, PV_OP_UNPACK, &dst[0], &src[0], NULL));
    assert_ok(pv_plan_run(plan, dst[1].data, src[1].data, NULL));
    pvt_pull();
    assert_hex(pvt_bytes(&dst[0]), "AA AA");
    assert_hex(pvt_bytes(&dst[1]), "03 04");
    run_with(plan, NULL);
    assert_hex(pvt_bytes(&dst[0]), "01 02");
    assert_hex(pvt_bytes(&dst[1]), "03 04");
    run_with(plan, &(pv_bindings){.dst = dst[1].data});
    assert_hex(pvt_bytes(&dst[1]), "01 02");
    run_with(plan, &(pv_bindings){.src = src[1].data});
    assert_hex(pvt_bytes(&dst[0]), "03 04");
    run_with(plan, &(pv_bindings){0});
    assert_hex(pvt_bytes(&dst[0]), "01 02");
    pv_plan_destroy(plan);
}

/* The row is long enough for a back end to build a table of the results, which must not be kept. */
static void each_run_reads_the_parameters_anew(void **state) {
    (void)state;
    const int64_t count = 70000;
    const pv_view dst = pvt_row(PV_I8, count, NULL);
    const pv_view src = pvt_row(PV_U2, count, NULL);
    const pv_view scales[] = {pvt_number(PV_F32, &(float){2}), pvt_number(PV_F32, &(float){5})};
    const pv_options opt = {.scale = PV_ARRAY(&scales[0])};
    const uint8_t *last = (uint8_t *)pvt_bytes(&dst) + count - 4;
    memset(pvt_bytes(&src), 0xE4, (size_t)count / 4);
    pv_plan *plan;
    pvt_push();
    assert_ok(pv_plan_create(&plan, PV_OP_PROMOTE, &dst, &src, &opt));
    run_with(plan, NULL);
    assert_hex(last, "00 02 04 06");
    *(float *)pvt_bytes(&scales[0]) = 3;
    run_with(plan, NULL);
    assert_hex(last, "00 03 06 09");
    run_with(plan, &(pv_bindings){.scale = scales[1].data});
    assert_hex(last, "00 05 0A 0F");
    pv_plan_destroy(plan);
}

static void the_seed_and_the_first_index_are_bound_apart(void **state) {
    (void)state;
    enum {
        COUNT = 256
    };
    const uint64_t seed = 0;
    const uint64_t first_index = 0;
    const pv_bindings bindings[] = {{.seed = &seed}, {.first_index = &first_index}, {0}};
    const pv_view src = pvt_row(PV_F32, COUNT, NULL);
    const pv_view got = pvt_row(PV_U8, COUNT, NULL);
    const pv_view wanted = pvt_row(PV_U8, COUNT, NULL);
    const pv_options planned = {.rounding = PV_ROUND_STOCHASTIC, .seed = 7, .first_index = 1000};
    for (int i = 0; i < COUNT; i++) {
        ((float *)pvt_bytes(&src))[i] = 0.5F;
    }
    pv_plan *plan;
    assert_ok(pv_plan_create(&plan, PV_OP_CONVERT, &got, &src, &planned));
    for (int i = 0; i < PVT_COUNT(bindings); i++) {
        pv_options opt = planned;
        opt.seed = bindings[i].seed ? seed : opt.seed;
        opt.first_index = bindings[i].first_index ? first_index : opt.first_index;
        assert_ok(pvt_run(PV_OP_CONVERT, &wanted, &src, &opt));
        assert_memory_not_equal(pvt_bytes(&got), pvt_bytes(&wanted), COUNT);
        run_with(plan, &bindings[i]);
        assert_memory_equal(pvt_bytes(&got), pvt_bytes(&wanted), COUNT);
    }
    pv_plan_destroy(plan);
}

static void a_plan_runs_in_place_and_shifted(void **state) {
    (void)state;
    const pv_view bytes = pvt_row(PV_U8, 6, "\x21\x43\0\0\0\0");
    const pv_view dst = pvt_row(PV_U8, 4, NULL);
    const pv_view src = pvt_row(PV_U4, 4, NULL);
    uint8_t *data = bytes.data;
    pv_plan *plan;
    assert_ok(pv_plan_create(&plan, PV_OP_UNPACK, &dst, &src, NULL));
    run_with(plan, &(pv_bindings){.dst = data, .src = data});
    assert_hex(pvt_bytes(&bytes), "01 02 03 04 00 00");
    run_with(plan, &(pv_bindings){.dst = data + 2, .src = data + 1});
    assert_hex(pvt_bytes(&bytes), "01 02 02 00 03 00");
    pv_plan_destroy(plan);
}

static void pairs_come_in_any_order_and_share_a_counter(void **state) {
    (void)state;
    const pv_view packets = pvt_row(PV_U8, 6, "\x01\x02\x03\xF0\xF1\x06");
    const pv_view slots = pvt_row(PV_U8, 5, NULL);
    const pv_view counter = pvt_number(PV_U64, &(uint64_t){10});
    const pv_view dst = pvt_row(PV_U4, 2, NULL);
    const pv_view src = pvt_row(PV_U8, 2, NULL);
    uint8_t *to = slots.data;
    const uint8_t *from = packets.data;
    pv_plan *plan;
    assert_ok(pv_plan_create(&plan, PV_OP_PACK, &dst, &src, &(pv_options){.clipped = &counter}));
    run_pairs(plan, (void *[]){to + 4, to, to + 1, to + 3},
              (const void *[]){from, from + 4, from + 2, from + 4}, 4);
    pv_plan_destroy(plan);
    assert_hex(pvt_bytes(&slots), "6F F3 AA 6F 21");
    assert_hex(pvt_bytes(&counter), "0D 00 00 00 00 00 00 00");
    assert_hex(pvt_bytes(&dst), "AA");
}

static void one_pair_may_write_scales(void **state) {
    (void)state;
    const pv_view src = pvt_row(PV_F32, 2, (const float[]){254, -2});
    const pv_view dst = pvt_row(PV_I8, 2, NULL);
    const pv_view scale = pvt_number(PV_F32, &(float){0});
    const pv_options opt = {.scale = PV_ARRAY(&scale)};
    const pv_job job = {.op = PV_OP_QUANTIZE_AUTO, .dst = &dst, .src = &src, .opt = &opt};
    pv_plan *plan;
    assert_ok(pv_plan_create_many(&plan, &job, 1));
    run_pairs(plan, &dst.data, (const void *[]){src.data}, 1);
    pv_plan_destroy(plan);
    assert_hex(pvt_bytes(&dst), "7F FF");
    assert_number(*(float *)pvt_bytes(&scale), 2);
}

static void unlike_jobs_share_a_source_and_a_counter(void **state) {
    (void)state;
    for (int prepared = 0; prepared < 2; prepared++) {
        const pv_view src = pvt_row(PV_I16, 2, (const int16_t[]){508, -4});
        const pv_view counter = pvt_number(PV_U64, &(uint64_t){0});
        const pv_view scale = pvt_number(PV_F32, &(float){0});
        const pv_view dst[] = {pvt_row(PV_I16, 2, NULL), pvt_row(PV_U8, 2, NULL),
                               pvt_row(PV_I4, 2, NULL), pvt_row(PV_I8, 2, NULL),
                               pvt_row(PV_U1, 2, NULL)};
        const pv_options counted = {.clipped = &counter};
        const pv_options computed = {.scale = PV_ARRAY(&scale)};
        const pv_options levels = {.levels = (const float[]){0, 500}, .level_count = 2};
        const pv_job jobs[] = {
            {.op = PV_OP_COPY, .dst = &dst[0], .src = &src},
            {.op = PV_OP_PACK, .dst = &dst[1], .src = &src, .opt = &counted},
            {.op = PV_OP_CONVERT, .dst = &dst[2], .src = &src, .opt = &counted},
            {.op = PV_OP_QUANTIZE_AUTO, .dst = &dst[3], .src = &src, .opt = &computed},
            {.op = PV_OP_QUANTIZE, .dst = &dst[4], .src = &src, .opt = &levels},
        };
        run_batch(jobs, PVT_COUNT(jobs), prepared);
        assert_hex(pvt_bytes(&dst[0]), "FC 01 FC FF");
        assert_hex(pvt_bytes(&dst[1]), "FF 00");
        assert_hex(pvt_bytes(&dst[2]), "C7");
        assert_hex(pvt_bytes(&dst[3]), "7F FF");
        assert_hex(pvt_bytes(&dst[4]), "A9");
        assert_hex(pvt_bytes(&counter), "03 00 00 00 00 00 00 00");
        assert_number(*(float *)pvt_bytes(&scale), 4);
    }
}

/* Consecutive jobs may point to the same structs, or to structs that differ in one member. */
static void like_jobs_keep_their_own_options(void **state) {
    (void)state;
    for (int prepared = 0; prepared < 2; prepared++) {
        const pv_view src = pvt_row(PV_U1, 2, "\x02");
        const pv_view scales[] = {pvt_number(PV_U8, "\5"), pvt_number(PV_U8, "\6")};
        const pv_options opt[] = {
            {.scale = PV_VALUE(2)},
            {.scale = PV_VALUE(3)},
            {.scale = PV_VALUE(3), .offset = PV_VALUE(1)},
            {.scale = PV_ARRAY(&scales[0])},
            {.scale = PV_ARRAY(&scales[1])},
            {.levels = (const float[]){7, 8}, .level_count = 2},
            {.levels = (const float[]){7, 9}, .level_count = 2},
        };
        const pv_view all = pvt_row(PV_U8, 2 * (int64_t)PVT_COUNT(opt), NULL);
        pv_view dst[PVT_COUNT(opt)];
        pv_job jobs[PVT_COUNT(opt)];
        for (int64_t i = 0; i < PVT_COUNT(opt); i++) {
            assert_ok(pv_view_slice(&dst[i], &all, 0, 2 * i, 2 * i + 2, 1));
            jobs[i] = (pv_job){.op = PV_OP_PROMOTE, .dst = &dst[i], .src = &src, .opt = &opt[i]};
        }
        run_batch(jobs, PVT_COUNT(jobs), prepared);
        assert_hex(pvt_bytes(&all), "00 02 00 03 01 04 00 05 00 06 07 08 07 09");
    }
}

static void empty_jobs_run_anywhere(void **state) {
    (void)state;
    for (int prepared = 0; prepared < 2; prepared++) {
        const pv_view src = pvt_row(PV_U4, 2, "\x21");
        const pv_view dst = pvt_row(PV_U8, 2, NULL);
        pv_view empty[3];
        pv_job jobs[4];
        for (int i = 0; i < 3; i++) {
            empty[i] = (pv_view){.dtype = PV_U8, .rank = 1, .space = i == 1 ? PV_HOST : PV_DEVICE};
            jobs[i + (i == 2)] = (pv_job){.op = PV_OP_COPY, .dst = &empty[i], .src = &empty[i]};
        }
        jobs[2] = (pv_job){.op = PV_OP_UNPACK, .dst = &dst, .src = &src};
        run_batch(jobs, 2, prepared);
        run_batch(jobs, 4, prepared);
        assert_hex(pvt_bytes(&dst), "01 02");
    }
}

/* Each job owns three bytes, so neighbours share the words that a kernel might write whole. */
static void thousands_of_neighbours(void **state) {
    (void)state;
    enum {
        JOBS = 5000,
        LENGTH = 3
    };
    static pv_view views[JOBS][2];
    static pv_job jobs[JOBS];
    static void *to[JOBS];
    static const void *from[JOBS];
    const pv_view dst = pvt_array(PV_U8, 2, (const int64_t[]){JOBS, LENGTH});
    const pv_view src = pvt_array(PV_U16, 2, (const int64_t[]){JOBS, LENGTH});
    uint8_t *got = pvt_bytes(&dst);
    for (int i = 0; i < JOBS * LENGTH; i++) {
        ((uint16_t *)pvt_bytes(&src))[i] = (uint16_t)(i % 151);
    }
    for (int i = 0; i < JOBS; i++) {
        const int row = i * 7 % JOBS;
        assert_ok(pv_view_index(&views[i][0], &dst, 0, row));
        assert_ok(pv_view_index(&views[i][1], &src, 0, row));
        jobs[i] = (pv_job){.op = PV_OP_PACK, .dst = &views[i][0], .src = &views[i][1]};
        to[i] = views[i][0].data;
        from[i] = views[i][1].data;
    }
    pv_plan *plan;
    assert_ok(pv_plan_create_many(&plan, jobs, 1));
    for (int way = 0; way < 3; way++) {
        memset(got, PVT_POISON, (size_t)JOBS * LENGTH);
        if (way == 2) {
            run_pairs(plan, to, from, JOBS);
        } else {
            run_batch(jobs, JOBS, way == 1);
        }
        for (int i = 0; i < JOBS * LENGTH; i++) {
            assert_int_equal(got[i], i % 151);
        }
    }
    pv_plan_destroy(plan);
}

int pvt_test_plans(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binding_lasts_for_one_run),
        cmocka_unit_test(each_run_reads_the_parameters_anew),
        cmocka_unit_test(the_seed_and_the_first_index_are_bound_apart),
        cmocka_unit_test(a_plan_runs_in_place_and_shifted),
        cmocka_unit_test(pairs_come_in_any_order_and_share_a_counter),
        cmocka_unit_test(one_pair_may_write_scales),
        cmocka_unit_test(unlike_jobs_share_a_source_and_a_counter),
        cmocka_unit_test(like_jobs_keep_their_own_options),
        cmocka_unit_test(empty_jobs_run_anywhere),
        cmocka_unit_test(thousands_of_neighbours),
    };
    return pvt_run_group_on_backends("plans", tests, PVT_COUNT(tests));
}
