/* Plans and batches keep stream order, and wait only where a plain call does. */
#include "runtime/batch.h"
#include "runtime/groups.h"

#include <string.h>

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};
static stall hold;

static batch *batch_for(way how, pvi_place dst, pvi_place src) {
    batch *test = batch_of(how, "frames", 3, dst, src);
    if (how != PAIRS) {
        batch_add(test, recipe_named("transposed"), dst, src);
        batch_add(test, recipe_named("one scale"), dst, src);
    }
    return test;
}

/* A twin of the batch in device memory, whose sources are the right ones. */
static batch *twin_of(const batch *test) {
    batch *twin = batch_new(PLAIN);
    for (int i = 0; i < test->count; i++) {
        batch_add(twin, test->job[i].how, device, device);
    }
    return twin;
}

/* Queues copies of one part of each job, between a batch and its twin. */
static void queue_copies(const batch *to, const batch *from, int part, pv_stream stream) {
    for (int i = 0; i < to->count; i++) {
        const pv_buffer *buffer = &to->job[i].memory[part];
        assert_cuda(cudaMemcpyAsync(buffer->memory, from->job[i].memory[part].memory,
                                    (size_t)buffer->size_bytes, cudaMemcpyDefault, stream));
    }
}

static void zero_sources(const batch *test) {
    for (int i = 0; i < test->count; i++) {
        assert_ok(pv_fill(&test->job[i].memory[SRC].view, 0, NULL));
    }
    finish_gpus();
}

/* The sources are written by earlier work in the stream. Later work takes the results, and wipes
 * the sources. The first round loads the kernels, for which CUDA may wait. */
static void assert_in_stream_order(way how, pvi_place dst, pvi_place src) {
    batch *test = batch_for(how, dst, src);
    batch *twin = twin_of(test);
    batch *zeros = twin_of(test);
    pv_stream stream;
    zero_sources(zeros);
    assert_ok(pv_stream_create(&stream, 0));
    assert_ok(batch_prepare(test));
    for (int round = 0; round < 2; round++) {
        batch_restore(test);
        batch_restore(twin);
        zero_sources(test);
        stall_stream(&hold, stream, round * LONG_STALL_MS);
        queue_copies(test, twin, SRC, stream);
        assert_ok(batch_run(test, stream));
        queue_copies(twin, test, DST, stream);
        queue_copies(test, zeros, SRC, stream);
        if (round == 1) {
            release_stall(&hold);
        }
        assert_ok(pv_stream_sync(stream));
        for (int i = 0; i < test->count; i++) {
            const transfer *job = &twin->job[i];
            pv_buffer got =
                new_row(PV_U8, PV_HOST, job->memory[DST].size_bytes, job->memory[DST].memory);
            if (memcmp(got.memory, job->wanted[DST].memory, (size_t)got.size_bytes) != 0) {
                pvt_fail("%s: job %d ran out of order", batch_describe(test), i);
            }
            assert_ok(pv_free(&got));
        }
    }
    assert_ok(pv_stream_destroy(stream));
    batch_end(test);
    batch_end(twin);
    batch_end(zeros);
}

static void batches_keep_stream_order_and_do_not_wait(void **state) {
    (void)state;
    for (way how = PLANS; how < WAY_COUNT; how++) {
        assert_in_stream_order(how, device, device);
        assert_in_stream_order(how, device, pinned);
        assert_in_stream_order(how, pinned, device);
    }
}

/* Whatever holds a batch's jobs on their way to the GPU must not be used again too early. */
static void batches_queued_behind_a_stall_do_not_wait_or_mix(void **state) {
    (void)state;
    batch *tests[12];
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    for (int i = 0; i < PVT_COUNT(tests); i++) {
        tests[i] = batch_of(i % 2 ? PAIRS : BATCH, "a sliding window", 2 + i, device, device);
        batch_add_varied(tests[i], i, i % 4 == 0 ? 100 : 0, 0, device, device);
        assert_ok(batch_prepare(tests[i]));
    }
    for (int round = 0; round < 2; round++) {
        stall_stream(&hold, stream, round * LONG_STALL_MS);
        for (int i = 0; i < PVT_COUNT(tests); i++) {
            assert_ok(batch_run(tests[i], stream));
        }
        if (round == 1) {
            release_stall(&hold);
        }
        assert_ok(pv_stream_sync(stream));
        for (int i = 0; i < PVT_COUNT(tests); i++) {
            assert_batch_is_right(tests[i]);
            batch_restore(tests[i]);
        }
    }
    for (int i = 0; i < PVT_COUNT(tests); i++) {
        batch_end(tests[i]);
    }
    assert_ok(pv_stream_destroy(stream));
}

static void pageable_sources_are_done_with_on_return(void **state) {
    (void)state;
    for (way how = PLANS; how < WAY_COUNT; how++) {
        batch *test = batch_for(how, device, host);
        pv_stream stream;
        assert_ok(pv_stream_create(&stream, 0));
        assert_ok(batch_prepare(test));
        stall_stream(&hold, stream, 20);
        assert_ok(batch_run(test, stream));
        for (int i = 0; i < test->count; i++) {
            const size_t size = (size_t)test->job[i].memory[SRC].size_bytes;
            memset(test->job[i].memory[SRC].memory, 0, size);
            memset(test->job[i].wanted[SRC].memory, 0, size);
        }
        assert_ok(pv_stream_sync(stream));
        assert_batch_is_right(test);
        assert_ok(pv_stream_destroy(stream));
        batch_end(test);
    }
}

static void a_cpu_batch_waits_only_for_pinned_operands(void **state) {
    (void)state;
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, 0));
    for (way how = PLANS; how < WAY_COUNT; how++) {
        /* Unless they are pairs, only the last job has a pinned operand. */
        batch *test = batch_of(how, "frames", 2, host, how == PAIRS ? pinned : host);
        batch_add(test, recipe_named("frames"), host, pinned);
        const pv_buffer *late = &test->job[2].memory[SRC];
        pv_buffer input = new_row(PV_U8, PV_DEVICE, late->size_bytes, late->memory);
        memset(late->memory, 0, (size_t)late->size_bytes);
        assert_ok(batch_prepare(test));
        stall_stream(&hold, stream, 20);
        assert_ok(pv_copy(&late->view, &input.view, stream));
        assert_ok(batch_run(test, stream));
        assert_true(hold.over);
        assert_batch_is_right(test);
        assert_ok(pv_free(&input));
        batch_end(test);

        test = batch_for(how, host, host);
        stall_stream(&hold, stream, LONG_STALL_MS);
        assert_ok(batch_prepare(test));
        assert_ok(batch_run(test, stream));
        release_stall(&hold);
        assert_ok(pv_stream_sync(stream));
        assert_batch_is_right(test);
        batch_end(test);
    }
    assert_ok(pv_stream_destroy(stream));
}

/* The stall is in the default stream, and then in another. */
static void destroying_a_plan_does_not_wait(void **state) {
    (void)state;
    pv_stream streams[2] = {NULL};
    assert_ok(pv_stream_create(&streams[1], 0));
    for (int i = 0; i < 4; i++) {
        batch *test = batch_for(i < 2 ? PREPARED : PLANS, device, device);
        assert_ok(batch_prepare(test));
        assert_ok(batch_run(test, NULL));
        finish_gpus();
        stall_stream(&hold, streams[i % 2], LONG_STALL_MS);
        batch_destroy_plans(test);
        release_stall(&hold);
        batch_end(test);
    }
    assert_ok(pv_stream_destroy(streams[1]));
}

int test_batch_order(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_keep_stream_order_and_do_not_wait),
        cmocka_unit_test(batches_queued_behind_a_stall_do_not_wait_or_mix),
        cmocka_unit_test(pageable_sources_are_done_with_on_return),
        cmocka_unit_test(a_cpu_batch_waits_only_for_pinned_operands),
        cmocka_unit_test(destroying_a_plan_does_not_wait),
    };
    return pvt_run_group("batches in stream order", tests, PVT_COUNT(tests));
}
