/* Each CUDA call and each host allocation of an operation fails in turn. Every turn has a process
 * of its own, so that the calls which set up staging fail too. */
#include "base/large.h"
#include "emulator/emulator.h"
#include "runtime/batch.h"
#include "runtime/failing_host.h"
#include "runtime/groups.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SLOT_BYTES = 4096,
    /* The exit statuses of a turn that went well. */
    FAILED_CLEANLY = 10,
    NOTHING_LEFT_TO_FAIL = 11
};

typedef struct fault {
    void (*arm)(int64_t count);
    bool (*is_pending)(void);
    const char *words;
} fault;

static const fault cuda_fault = {pve_fail_after, pve_failure_is_pending, "cudaError"};
static const fault host_fault = {host_fail_after, host_failure_is_pending, "out of host memory"};

/* A buffer that could not be released is still owned, so that is tried again. */
static pv_status free_twice(pv_buffer *buffer, bool in_stream_order) {
    const pv_status status = in_stream_order ? pv_free_async(buffer, NULL) : pv_free(buffer);
    return status == PV_OK || pv_free(buffer) == PV_OK ? status : -1;
}

static pv_status use_resources(void) {
    static uint8_t bytes[8];
    const int64_t count = sizeof bytes;
    pv_buffer buffers[6];
    pv_view view;
    pv_stream stream;
    pv_event event;
    pv_device_info info;
    double seconds;
    /* Only one step fails, so its status survives the others. */
    pv_status status = pv_view_dense(&view, bytes, PV_U8, PV_HOST, 1, &count);
    for (pv_space space = PV_HOST; space <= PV_MANAGED; space++) {
        status |= pv_alloc(&buffers[space], PV_U8, space, 1, 1, &count, 0);
    }
    status |= pv_alloc_async(&buffers[4], PV_U8, 1, 1, &count, 0, NULL);
    status |= pv_pin(&buffers[5], &view);
    status |= pv_view_locate(&view);
    status |= pv_device_describe(&info, 1);
    status |= pv_stream_create(&stream, 1);
    status |= pv_event_create(&event, 1);
    status = status ? status : pv_event_record(event, stream);
    status = status ? status : pv_stream_wait(NULL, event);
    status = status ? status : pv_event_elapsed(&seconds, event, event);
    status |= pv_stream_sync(NULL);
    status |= pv_event_destroy(event);
    status |= pv_stream_destroy(stream);
    for (int i = 0; i < PVT_COUNT(buffers); i++) {
        status |= free_twice(&buffers[i], i % 2 == 0);
    }
    return status;
}

/* A row goes through a pipe to the GPU, and back. */
static pv_status use_files(void) {
    static const uint8_t bytes[] = {1, 2, 3};
    int ends[2];
    char paths[2][32];
    pv_view row;
    pv_buffer loaded = {0};
    uint8_t file[PV_NPY_HEADER_SIZE];
    assert_int_equal(pipe(ends), 0);
    for (int end = 0; end < 2; end++) {
        (void)snprintf(paths[end], sizeof paths[end], "/dev/fd/%d", ends[end]);
    }
    assert_ok(pv_view_2d(&row, bytes, PV_U8, PV_HOST, 1, 3, 3));
    pv_status status = pv_npy_save(paths[1], &row, NULL);
    status = status ? status : pv_npy_load(&loaded, paths[0], PV_DEVICE, 0);
    status = status ? status : pv_npy_save(paths[1], &loaded.view, NULL);
    if (status == PV_OK) {
        assert_hex(file + read(ends[0], file, sizeof file) - sizeof bytes, "01 02 03");
    }
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
    return status | free_twice(&loaded, false);
}

/* What is made to fail: a batch, or with NULL the life of every kind of resource and file. */
static pv_status attempt(batch *test) {
    if (test) {
        const pv_status status = batch_prepare(test);
        return status ? status : batch_run(test, NULL);
    }
    const pv_status status = use_resources();
    return status ? status : use_files();
}

/* A plan must outlive the work that was queued with it. */
static void destroy_plans(batch *test) {
    finish_gpus();
    if (test) {
        batch_destroy_plans(test);
    }
}

static void assert_nothing_leaked(const pve_counts *before) {
    finish_gpus();
    const pve_counts now = pve_count();
    assert_int_equal(now.allocated_bytes, before->allocated_bytes);
    assert_int_equal(now.streams, 0);
    assert_in_range(now.events, 0, now.registered_bytes / SLOT_BYTES);
    assert_int_equal(now.registered_bytes % SLOT_BYTES, 0);
    assert_int_equal(host_blocks_held(), 0);
}

/* An upload in another stream, which takes over the slots that a failed call gave back. */
static transfer successor;

static void assert_slots_are_free(void) {
    pv_stream stream;
    pve_set_interleaving(PVE_OTHERS_FIRST);
    assert_ok(pv_stream_create(&stream, 0));
    assert_ok(transfer_call(&successor, stream));
    assert_ok(pv_stream_sync(stream));
    assert_ok(pv_stream_destroy(stream));
    assert_null(transfer_wrong_part(&successor));
}

/* Host blocks are counted while CUDA calls fail too. */
static void arm(const fault *kind, int64_t turn) {
    host_fail_after(INT64_MAX);
    kind->arm(turn);
}

/* Returns whether the failure came. */
static bool disarm(const fault *kind) {
    const bool failed = !kind->is_pending();
    kind->arm(-1);
    host_fail_after(-1);
    return failed;
}

static void assert_device_is_restored(void) {
    if (!strstr(pv_last_error(), "cudaSetDevice")) {
        assert_int_equal(current_device(), 0);
    }
    assert_cuda(cudaGetLastError());
    assert_cuda(cudaSetDevice(0));
}

static void assert_works_without_leaks(batch *test, pv_status status, const pve_counts *before) {
    int open_ranges;
    assert_ok(status);
    destroy_plans(test);
    assert_nothing_leaked(before);
    if (test) {
        assert_batch_is_right(test);
    }
    (void)pve_last_range(&open_ranges);
    assert_int_equal(open_ranges, 0);
}

/* A turn makes step `turn` of something fail, and returns whether there was such a step. */
typedef bool turn_taker(batch *test, const fault *kind, int64_t turn);

static bool fail_a_run(batch *test, const fault *kind, int64_t turn) {
    const pve_counts before = pve_count();
    arm(kind, turn);
    const pv_status status = attempt(test);
    const bool failed = disarm(kind);
    if (failed) {
        assert_refused(status, status == PV_ERR_MEMORY ? status : PV_ERR_CUDA, kind->words);
        assert_device_is_restored();
        assert_slots_are_free();
        destroy_plans(test);
        assert_nothing_leaked(&before);
        for (int i = 0; test && i < test->count; i++) {
            assert_true(transfer_kept_padding(&test->job[i]));
            transfer_restore(&test->job[i]);
        }
    }
    assert_works_without_leaks(test, failed ? attempt(test) : status, &before);
    return failed;
}

/* pv_plan_destroy() cannot report a failure, so it may leave its memory to the next one. */
static bool fail_a_destruction(batch *test, const fault *kind, int64_t turn) {
    const pve_counts before = pve_count();
    host_fail_after(INT64_MAX);
    assert_ok(batch_prepare(test));
    arm(kind, turn);
    batch_destroy_plans(test);
    const bool failed = disarm(kind);
    assert_cuda(cudaGetLastError());
    assert_cuda(cudaSetDevice(0));
    assert_works_without_leaks(test, attempt(test), &before);
    return failed;
}

/* Destroying the plan of a GPU batch releases the memory of the graphs that are gone. */
static bool fail_a_capture(batch *test, const fault *kind, int64_t turn) {
    const pve_counts before = pve_count();
    assert_ok(batch_prepare(test));
    pv_stream stream = begin_capture();
    arm(kind, turn);
    const pv_status status = batch_run(test, stream);
    const bool failed = disarm(kind);
    if (failed) {
        assert_refused(status, status == PV_ERR_MEMORY ? status : PV_ERR_CUDA, kind->words);
        assert_device_is_restored();
    }
    cudaGraphExec_t exec = end_capture(stream);
    if (!failed) {
        assert_ok(status);
        replay(exec);
        assert_batch_is_right(test);
    }
    assert_cuda(cudaGraphExecDestroy(exec));
    destroy_plans(test);
    batch_restore(test);
    test->way = PREPARED;
    assert_works_without_leaks(test, attempt(test), &before);
    return failed;
}

typedef struct newcomer {
    batch *test;
    int64_t turn;
    pv_status status;
    bool failed;
} newcomer;

static void *attempt_as_newcomer(void *data) {
    newcomer *self = data;
    arm(&host_fault, self->turn);
    self->status = attempt(self->test);
    self->failed = disarm(&host_fault);
    batch_destroy_plans(self->test);
    return NULL;
}

/* A thread allocates its workspace when it first needs one, and frees it as it exits. */
static bool fail_a_new_thread(batch *test, const fault *kind, int64_t turn) {
    (void)kind;
    newcomer other = {.test = test, .turn = turn};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, attempt_as_newcomer, &other), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(other.status, other.failed ? PV_ERR_MEMORY : PV_OK);
    assert_int_equal(host_blocks_held(), 0);
    if (other.failed) {
        assert_batch_is_unchanged(test);
    } else {
        assert_batch_is_right(test);
    }
    return other.failed;
}

/* The only step is that of all the call's workers. The call may go on without them, or give up. It
 * is repeated until a worker has come in time to take a share. */
static bool fail_the_workers(batch *test, const fault *kind, int64_t turn) {
    job_structs structs;
    const pv_job job = transfer_job(&test->job[0], &structs);
    structs.opt.threads = 3;
    pvi_treat_as_large(true);
    host_fail_other_threads();
    for (int round = 0; turn == 0 && round < 200 && !host_other_thread_was_failed(); round++) {
        batch_restore(test);
        const pv_status status = pv_run_many(&job, 1, NULL);
        if (status == PV_OK) {
            assert_batch_is_right(test);
        } else {
            assert_refused(status, PV_ERR_MEMORY, kind->words);
            assert_batch_is_unchanged(test);
        }
    }
    return host_other_thread_was_failed();
}

/* Returns how many steps were failed. */
static int64_t fail_in_turn(turn_taker *take_turn, batch *test, const fault *kind) {
    for (int64_t turn = 0;; turn++) {
        (void)fflush(NULL);
        const pid_t child = fork();
        if (child == 0) {
            /* A failed assertion must end the child, and not go on to the next test. */
            (void)setenv("CMOCKA_TEST_ABORT", "1", 1);
            _exit(take_turn(test, kind, turn) ? FAILED_CLEANLY : NOTHING_LEFT_TO_FAIL);
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        if (code == NOTHING_LEFT_TO_FAIL) {
            return turn;
        }
        if (code != FAILED_CLEANLY) {
            pvt_fail("%s: failing step %lld went badly", test ? batch_describe(test) : "resources",
                     (long long)turn);
        }
    }
}

/* It ends the batch. */
static int64_t fail_batch(turn_taker *take_turn, const fault *kind, batch *test) {
    const int64_t steps = fail_in_turn(take_turn, test, kind);
    batch_end(test);
    return steps;
}

static int64_t fail_transfer(const fault *kind, const char *name, pvi_place dst, pvi_place src) {
    const int64_t steps = fail_batch(fail_a_run, kind, batch_of(PLAIN, name, 1, dst, src));
    assert_true(steps > 0);
    return steps;
}

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};
static const pvi_place second = {PV_DEVICE, 1};

static void every_cuda_call_may_fail(void **state) {
    (void)state;
    const fault *kind = &cuda_fault;
    int64_t steps = fail_in_turn(fail_a_run, NULL, kind);
    steps += fail_transfer(kind, "frames", second, second);
    steps += fail_transfer(kind, "frames", device, host);
    steps += fail_transfer(kind, "to two pieces", host, device);
    steps += fail_transfer(kind, "frames", device, pinned);
    steps += fail_transfer(kind, "conjugated", pinned, device);
    steps += fail_transfer(kind, "wide rows", device, pinned);
    steps += fail_transfer(kind, "packed onto itself in two pieces", device, device);
    steps += fail_transfer(kind, "one scale", device, host);
    steps += fail_transfer(kind, "one scale", host, device);
    steps += fail_transfer(kind, "dense copy", device, second);
    steps += fail_transfer(kind, "narrow rows", second, device);
    steps += fail_transfer(kind, "padded pixels", host, device);
    steps += fail_transfer(kind, "padded, with scales", device, pinned);
    steps += fail_transfer(kind, "taken rows", device, host);
    steps += fail_transfer(kind, "put rows, with scales", host, device);
    steps += fail_transfer(kind, "taken from itself", device, device);
    (void)printf("%lld CUDA calls were failed\n", (long long)steps);
}

static void every_host_allocation_may_fail(void **state) {
    (void)state;
    const fault *kind = &host_fault;
    /* A buffer; a header, a chunk to load and one to save; two files; a pool and a slot of staging.
     */
    assert_int_equal(fail_in_turn(fail_a_run, NULL, kind), 8);
    assert_int_equal(fail_transfer(kind, "transposed onto itself", host, host), 1);
    /* Four slots of staging, and a list of launches for each chunk that takes tiles. */
    assert_in_range(fail_transfer(kind, "frames", device, host), 4, 64);
    assert_in_range(fail_transfer(kind, "narrow rows", second, device), 4, 64);
    assert_in_range(fail_transfer(kind, "taken from itself", host, host), 1, 4);
    assert_in_range(fail_transfer(kind, "a letterbox", host, device), 1, 64);
    assert_in_range(fail_transfer(kind, "taken rows", device, host), 1, 64);
    assert_in_range(fail_transfer(kind, "put rows, with scales", host, device), 1, 64);
}

/* A batch has small jobs for several kernels, and one that computes scales and outgrows a slot. */
static batch *mixed_batch(way how, pvi_place dst, pvi_place src) {
    if (how == PAIRS) {
        return batch_of(how, "a sliding window", 2, dst, src);
    }
    batch *test = batch_of(how, "one scale", 1, dst, src);
    batch_add_varied(test, 0, how == PLANS ? 0 : 3, COMPUTES_SCALES, dst, src);
    return test;
}

static int64_t fail_plans_and_batches(const fault *kind) {
    const pvi_place places[][2] = {
        {host, host}, {second, second}, {device, host}, {pinned, device}};
    int64_t steps = 0;
    for (way how = PLANS; how < WAY_COUNT; how++) {
        const int alike = how == PLANS ? 1 : 2;
        for (int i = 0; i < PVT_COUNT(places); i++) {
            steps += fail_batch(fail_a_run, kind, mixed_batch(how, places[i][0], places[i][1]));
        }
        steps += fail_batch(fail_a_run, kind,
                            batch_of(how, "transposed onto itself", alike, device, device));
        steps += fail_batch(fail_a_run, kind,
                            batch_of(how, "transposed onto itself", alike, host, host));
        steps += fail_batch(fail_a_run, kind, batch_of(how, "dense copy", alike, device, second));
        steps +=
            fail_batch(fail_a_run, kind, batch_of(how, "padded pixels", alike, device, device));
        steps += fail_batch(fail_a_run, kind, batch_of(how, "taken rows", alike, device, device));
        steps += fail_batch(fail_a_run, kind, batch_of(how, "taken rows", alike, host, host));
        /* The emulator never frees a graph's stream-ordered memory, so these compute no scales. */
        batch *captured = batch_of(how, "frames", alike, device, device);
        batch_add_varied(captured, 0, how >= BATCH ? 3 : 0, 0, device, device);
        steps += fail_batch(fail_a_capture, kind, captured);
    }
    steps += fail_batch(fail_a_destruction, kind, mixed_batch(PREPARED, second, second));
    /* Long lists outgrow any room that a call has on its stack. */
    for (way how = BATCH; how < WAY_COUNT; how++) {
        batch *test = batch_new(how);
        batch_add_varied(test, 0, 70, 0, device, device);
        steps += fail_batch(fail_a_run, kind, test);
    }
    assert_true(steps > 0);
    return steps;
}

static void every_cuda_call_of_a_plan_or_batch_may_fail(void **state) {
    (void)state;
    (void)printf("%lld CUDA calls were failed\n", (long long)fail_plans_and_batches(&cuda_fault));
}

static void every_host_allocation_of_a_plan_or_batch_may_fail(void **state) {
    (void)state;
    (void)printf("%lld allocations were failed\n", (long long)fail_plans_and_batches(&host_fault));
}

static void a_missing_workspace_writes_nothing(void **state) {
    (void)state;
    static const char *const names[] = {"transposed",
                                        "scales for small blocks",
                                        "to two pieces",
                                        "padded, with scales",
                                        "taken rows",
                                        "put rows, with scales",
                                        "a table with a missing value",
                                        "transposed onto itself"};
    int64_t steps = 0;
    for (int i = 0; i < PVT_COUNT(names); i++) {
        steps +=
            fail_batch(fail_a_new_thread, &host_fault, batch_of(PLAIN, names[i], 1, host, host));
    }
    /* One of the steps is the temporary of the last recipe. */
    assert_true(steps > 1);
    for (way how = PAIRS; how < WAY_COUNT; how++) {
        /* The first job of a batch needs no workspace, and must not run if a later one has none. */
        batch *test = batch_of(how, how == PAIRS ? "transposed" : "dense copy", 1, host, host);
        batch_add(test, recipe_named("transposed"), host, host);
        assert_true(fail_batch(fail_a_new_thread, &host_fault, test) > 0);
    }
}

static void workers_without_a_workspace_leave_no_holes(void **state) {
    (void)state;
    static const char *const names[] = {"transposed", "scales for small blocks", "one scale",
                                        "scales for columns"};
    int64_t steps = 0;
    for (int i = 0; i < PVT_COUNT(names); i++) {
        steps +=
            fail_batch(fail_the_workers, &host_fault, batch_of(BATCH, names[i], 1, host, host));
    }
    if (steps == 0) {
        print_message("SKIPPED: no call used a second thread\n");
        skip();
    }
}

static void a_sticky_error_is_reported_by_each_call(void **state) {
    (void)state;
    transfer test;
    uint8_t byte = 0;
    pv_view view;
    transfer_begin(&test, recipe_named("frames"), device, host);
    assert_ok(pv_view_dense(&view, &byte, PV_U8, PV_HOST, 0, NULL));
    pve_set_sticky_error(true);
    assert_refused(transfer_call(&test, NULL), PV_ERR_CUDA, "cudaErrorIllegalAddress");
    assert_refused(pv_stream_sync(NULL), PV_ERR_CUDA, "cudaErrorIllegalAddress");
    assert_refused(pv_free(&test.memory[DST]), PV_ERR_CUDA, "cudaErrorIllegalAddress");
    assert_ok(pv_fill(&view, 7, NULL));
    assert_int_equal(byte, 7);
    pve_set_sticky_error(false);
    transfer_end(&test);
}

int test_faults(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cuda_call_may_fail),
        cmocka_unit_test(every_host_allocation_may_fail),
        cmocka_unit_test(every_cuda_call_of_a_plan_or_batch_may_fail),
        cmocka_unit_test(every_host_allocation_of_a_plan_or_batch_may_fail),
        cmocka_unit_test(a_missing_workspace_writes_nothing),
        cmocka_unit_test(workers_without_a_workspace_leave_no_holes),
        cmocka_unit_test(a_sticky_error_is_reported_by_each_call),
    };
    /* This thread's workspace lasts as long as the thread, so it is allocated before any turn. */
    transfer_begin(&successor, recipe_named("transposed"), host, host);
    transfer_end(&successor);
    transfer_begin(&successor, recipe_named("dense copy"), device, host);
    const int failures = pvt_run_group("faults", tests, PVT_COUNT(tests));
    transfer_end(&successor);
    return failures;
}
