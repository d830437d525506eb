/* The ends of CUDA's life: a reset, a fork, and the process's exit. */
#include "runtime/groups.h"
#include "runtime/transfer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const pvi_place host = {PV_HOST, 0};
static const pvi_place device = {PV_DEVICE, 0};

static void staging_outlives_a_device_reset(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        assert_transfer(recipe_named("frames"), device, host);
        assert_transfer(recipe_named("frames"), host, device);
        assert_transfer(recipe_named("frames"), device, (pvi_place){PV_PINNED, 0});
        assert_transfer(recipe_named("transposed onto itself"), device, device);
        assert_cuda(cudaDeviceReset());
    }
}

static void a_forked_child_converts_on_the_cpu(void **state) {
    (void)state;
    assert_transfer(recipe_named("frames"), device, host);
    const pid_t child = fork();
    if (child == 0) {
        uint8_t byte = 0;
        pv_view view;
        const bool done = pv_view_dense(&view, &byte, PV_U8, PV_HOST, 0, NULL) == PV_OK &&
                          pv_fill(&view, 42, NULL) == PV_OK;
        _exit(done ? byte : 0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 42);
    assert_transfer(recipe_named("frames"), device, host);
}

int test_reset(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forked_child_converts_on_the_cpu),
        cmocka_unit_test(staging_outlives_a_device_reset),
    };
    return pvt_run_group("fork and reset", tests, PVT_COUNT(tests));
}

/* ---- Exit ---- */

typedef struct leftovers {
    _Alignas(4096) uint8_t pinned_in_place[64];
    pv_buffer buffers[6];
    pv_stream stream;
    pv_event event;
} leftovers;

/* Handlers run in reverse, so these are released after and before CUDA's own handler. */
static leftovers late, early;

static void release(leftovers *left) {
    pv_status status = PV_OK;
    for (int i = 0; i < PVT_COUNT(left->buffers); i++) {
        status |= pv_free(&left->buffers[i]);
    }
    status |= pv_event_destroy(left->event);
    status |= pv_stream_destroy(left->stream);
    if (status != PV_OK) {
        (void)fprintf(stderr, "at exit: %s\n", pv_last_error());
        _exit(1);
    }
}

static void release_late(void) {
    release(&late);
}

static void release_early(void) {
    release(&early);
}

static void acquire(leftovers *left) {
    const int64_t count = sizeof left->pinned_in_place;
    pv_view view;
    for (pv_space space = PV_HOST; space <= PV_MANAGED; space++) {
        left->buffers[space] = new_row(PV_U8, space, count, NULL);
    }
    assert_ok(pv_stream_create(&left->stream, 0));
    assert_ok(pv_event_create(&left->event, 0));
    assert_ok(pv_alloc_async(&left->buffers[4], PV_U8, 0, 1, &count, 0, left->stream));
    assert_ok(pv_view_dense(&view, left->pinned_in_place, PV_U8, PV_HOST, 1, &count));
    assert_ok(pv_copy(&left->buffers[PV_DEVICE].view, &view, left->stream));
    assert_ok(pv_pin(&left->buffers[5], &view));
}

void prepare_exit(void) {
    if (atexit(release_late) != 0) {
        abort();
    }
}

/* The verdict is the process's exit status. */
static void memory_is_freed_from_exit_handlers(void **state) {
    (void)state;
    acquire(&late);
    acquire(&early);
    assert_int_equal(atexit(release_early), 0);
}

int test_exit(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_is_freed_from_exit_handlers)};
    return pvt_run_group("exit", tests, PVT_COUNT(tests));
}
