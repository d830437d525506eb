/* Capture in CUDA graphs, always in the strictest mode. This group starts its process. */
#include "runtime/groups.h"
#include "runtime/transfer.h"

#include <pthread.h>

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};

static void the_first_call_of_a_process_is_captured(void **state) {
    (void)state;
    pv_buffer src = new_row(PV_U2, PV_DEVICE, 4, "\xE4");
    pv_buffer dst = new_row(PV_I8, PV_DEVICE, 4, "\0\0\0\0");
    float levels[] = {-3, -1, 1, 3};
    const pv_options opt = {.levels = levels, .level_count = 4};
    pv_stream stream = begin_capture();
    assert_ok(pv_promote(&dst.view, &src.view, &opt, stream));
    levels[0] = 99;
    cudaGraphExec_t exec = end_capture(stream);
    assert_hex(bytes_of(&dst), "00 00 00 00");

    replay(exec);
    assert_hex(bytes_of(&dst), "FD FF 01 03");
    copy_bytes(src.memory, "\x1B", 1);
    replay(exec);
    assert_hex(bytes_of(&dst), "03 01 FF FD");
    assert_cuda(cudaGraphExecDestroy(exec));
    assert_ok(pv_free(&src));
    assert_ok(pv_free(&dst));
}

static void assert_replays(const recipe *how, pvi_place dst, pvi_place src) {
    transfer test;
    transfer_begin(&test, how, dst, src);
    pv_stream stream = begin_capture();
    const pv_status status = transfer_call(&test, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_ok(status);
    for (int round = 0; round < 2; round++) {
        transfer_restore(&test);
        replay(exec);
        const char *wrong = transfer_wrong_part(&test);
        if (wrong) {
            pvt_fail("%s, from space %d to %d: %s is wrong", how->name, src.space, dst.space,
                     wrong);
        }
    }
    assert_cuda(cudaGraphExecDestroy(exec));
    transfer_end(&test);
}

static void device_and_pinned_operands_are_captured(void **state) {
    (void)state;
    for (int i = 0; i < recipe_count; i++) {
        if (!(recipes[i].traits & IN_ONE_BUFFER)) {
            assert_replays(&recipes[i], device, device);
            assert_replays(&recipes[i], device, pinned);
            assert_replays(&recipes[i], pinned, device);
        }
    }
}

/* The flipped values take two steps, with scratch memory between them. */
static void formats_are_captured(void **state) {
    (void)state;
    pv_buffer bytes = new_row(PV_U8, PV_DEVICE, 2, "\x22\x08");
    pv_buffer values = new_row(PV_U8, PV_DEVICE, 3, "\0\0\0");
    pv_buffer again = new_row(PV_U8, PV_DEVICE, 2, "\0\0");
    pv_view flipped;
    assert_ok(pv_view_flip(&flipped, &values.view, 0));
    pv_stream stream = begin_capture();
    assert_ok(pv_decode(&flipped, &bytes.view, "rgb565", NULL, stream));
    assert_ok(pv_encode(&again.view, &values.view, "rgb565", NULL, stream));
    cudaGraphExec_t exec = end_capture(stream);
    assert_hex(bytes_of(&again), "00 00");
    replay(exec);
    assert_hex(bytes_of(&again), "21 10");
    copy_bytes(bytes.memory, "\x1F\x00", 2);
    replay(exec);
    assert_hex(bytes_of(&again), "00 F8");
    assert_cuda(cudaGraphExecDestroy(exec));
    assert_ok(pv_free(&bytes));
    assert_ok(pv_free(&values));
    assert_ok(pv_free(&again));
}

/* The same graph takes other rows once the index has changed, and counts those that are too large.
 */
static void assert_replays_follow_the_index(bool through_plan) {
    pv_buffer rows[] = {new_row(PV_U8, PV_DEVICE, 3, "\0\0\0"),
                        new_row(PV_U2, PV_DEVICE, 4, "\xE4"),
                        new_row(PV_I8, PV_DEVICE, 3, "\x03\x00\x02"),
                        new_row(PV_U8, PV_DEVICE, 4, "\x10\x11\x12\x13"),
                        new_row(PV_U64, PV_DEVICE, 1, &(uint64_t){0})};
    const pv_buffer *dst = &rows[0], *src = &rows[1], *index = &rows[2], *table = &rows[3];
    pv_view counter;
    assert_ok(pv_view_index(&counter, &rows[4].view, 0, 0));
    const pv_options opt = {.src_index = &index->view, .table = &table->view, .clipped = &counter};
    pv_plan *plan;
    assert_ok(pv_plan_create(&plan, PV_OP_CONVERT, &dst->view, &src->view, &opt));
    pv_stream stream = begin_capture();
    const pv_status status = through_plan ? pv_plan_run(plan, NULL, NULL, stream)
                                          : pv_convert(&dst->view, &src->view, &opt, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_ok(status);
    assert_hex(bytes_of(dst), "00 00 00");

    replay(exec);
    assert_hex(bytes_of(dst), "13 10 12");
    assert_hex(bytes_of(&rows[4]), "00");
    copy_bytes(index->memory, "\xFF\x01\x04", 3);
    copy_bytes(table->memory, "\x20\x21\x22\x23", 4);
    replay(exec);
    assert_hex(bytes_of(dst), "13 21 12");
    assert_hex(bytes_of(&rows[4]), "01 00");
    assert_cuda(cudaGraphExecDestroy(exec));
    pv_plan_destroy(plan);
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        assert_ok(pv_free(&rows[i]));
    }
}

static void each_replay_reads_the_index_and_the_table_anew(void **state) {
    (void)state;
    assert_replays_follow_the_index(false);
    assert_replays_follow_the_index(true);
}

static void stream_ordered_memory_is_captured(void **state) {
    (void)state;
    const int64_t count = 2;
    pv_buffer result = new_row(PV_U8, PV_DEVICE, count, "\0\0");
    pv_buffer scratch;
    pv_stream stream = begin_capture();
    assert_ok(pv_alloc_async(&scratch, PV_F32, 0, 1, &count, 0, stream));
    assert_ok(pv_fill(&scratch.view, 6, stream));
    assert_ok(pv_convert(&result.view, &scratch.view, NULL, stream));
    assert_ok(pv_free_async(&scratch, stream));
    cudaGraphExec_t exec = end_capture(stream);
    replay(exec);
    assert_hex(bytes_of(&result), "06 06");
    assert_cuda(cudaGraphExecDestroy(exec));
    assert_ok(pv_free(&result));
}

/* The capture must survive, and hold nothing that writes. */
static void assert_not_captured(const char *name, pvi_place dst, pvi_place src, const char *words) {
    transfer test;
    transfer_begin(&test, recipe_named(name), dst, src);
    pv_stream stream = begin_capture();
    const pv_status status = transfer_call(&test, stream);
    cudaGraphExec_t exec = end_capture(stream);
    assert_refused(status, PV_ERR_UNSUPPORTED, words);
    replay(exec);
    assert_null(transfer_changed_part(&test));
    assert_cuda(cudaGraphExecDestroy(exec));
    transfer_end(&test);
}

static void what_a_graph_cannot_hold_is_refused(void **state) {
    (void)state;
    assert_not_captured("transposed onto itself", device, device, "overlap");
    assert_not_captured("taken from itself", device, device, "overlap");
    assert_not_captured("taken rows", device, host, "pageable");
    assert_not_captured("frames", device, host, "pageable");
    assert_not_captured("scales for small blocks", host, device, "pageable");
    assert_not_captured("frames", pinned, host, "runs on the CPU");
    if (pv_device_count() > 1) {
        assert_not_captured("narrow rows", device, (pvi_place){PV_DEVICE, 1}, "two GPUs");
    }
}

static void a_wait_is_refused_and_the_capture_survives(void **state) {
    (void)state;
    pv_buffer result = new_row(PV_U8, PV_DEVICE, 1, "\0");
    pv_buffer on_host = new_row(PV_U8, PV_PINNED, 1, "\0");
    cudaStream_t stream;
    /* As from cudaStreamCreate(): it synchronizes with the default stream. */
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_ok(pv_fill(&result.view, 5, stream));
    assert_refused(pv_stream_sync(stream), PV_ERR_UNSUPPORTED, "cannot be waited for");
    assert_refused(pv_free_async(&result, stream), PV_ERR_UNSUPPORTED, "cannot be waited for");
    assert_refused(pv_stream_sync(NULL), PV_ERR_UNSUPPORTED, "blocking stream captures");
    assert_refused(pv_fill(&on_host.view, 1, NULL), PV_ERR_UNSUPPORTED, "blocking stream captures");
    cudaGraphExec_t exec = end_capture(stream);
    replay(exec);
    assert_hex(bytes_of(&result), "05");
    assert_hex(on_host.memory, "00");
    assert_cuda(cudaGraphExecDestroy(exec));
    assert_ok(pv_free(&result));
    assert_ok(pv_free(&on_host));
}

typedef struct bystander {
    transfer test[3];
    pv_buffer allocated;
    pv_status status;
} bystander;

static void *work_beside_a_capture(void *data) {
    bystander *other = data;
    pv_stream stream;
    other->status = pv_stream_create(&stream, 0);
    other->status |= pv_alloc(&other->allocated, PV_U8, PV_PINNED, 0, 0, NULL, 0);
    for (int i = 0; i < PVT_COUNT(other->test); i++) {
        other->status |= transfer_call(&other->test[i], stream);
    }
    other->status |= pv_stream_sync(stream);
    other->status |= pv_stream_destroy(stream);
    return NULL;
}

static void another_thread_works_beside_a_capture(void **state) {
    (void)state;
    static bystander other;
    pthread_t thread;
    transfer_begin(&other.test[0], recipe_named("frames"), host, device);
    transfer_begin(&other.test[1], recipe_named("frames"), device, pinned);
    transfer_begin(&other.test[2], recipe_named("transposed onto itself"), device, device);
    pv_buffer result = new_row(PV_U8, PV_DEVICE, 1, "\0");

    pv_stream stream = begin_capture();
    assert_ok(pv_fill(&result.view, 5, stream));
    assert_int_equal(pthread_create(&thread, NULL, work_beside_a_capture, &other), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    cudaGraphExec_t exec = end_capture(stream);
    assert_int_equal(other.status, PV_OK);
    replay(exec);
    assert_hex(bytes_of(&result), "05");
    for (int i = 0; i < PVT_COUNT(other.test); i++) {
        assert_null(transfer_wrong_part(&other.test[i]));
        transfer_end(&other.test[i]);
    }
    assert_cuda(cudaGraphExecDestroy(exec));
    assert_ok(pv_free(&other.allocated));
    assert_ok(pv_free(&result));
}

int test_graphs(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_of_a_process_is_captured),
        cmocka_unit_test(device_and_pinned_operands_are_captured),
        cmocka_unit_test(formats_are_captured),
        cmocka_unit_test(each_replay_reads_the_index_and_the_table_anew),
        cmocka_unit_test(stream_ordered_memory_is_captured),
        cmocka_unit_test(what_a_graph_cannot_hold_is_refused),
        cmocka_unit_test(a_wait_is_refused_and_the_capture_survives),
        cmocka_unit_test(another_thread_works_beside_a_capture),
    };
    return pvt_run_group("graphs", tests, PVT_COUNT(tests));
}
