/* Memory that the program manages itself, and systems whose memory is unlike the usual. */
#include "runtime/aids.h"
#include "runtime/groups.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef PVT_EMULATED
#include "emulator/emulator.h"
#endif

enum {
    PAGE_BYTES = 64 << 10,
    RANGE_BYTES = 1 << 20,
    WHOLE_BYTES = 3 * RANGE_BYTES
};

typedef struct rows {
    int64_t count, length, pitch;
    pv_dtype device_type;
} rows;

static uint8_t byte_at(int64_t position) {
    return (uint8_t)(position * 7 + position / 251);
}

/* Up, and then down into cleared memory, with a copy or a conversion and perhaps in a graph. */
static void cross_both_ways(uint8_t *whole, rows shape, bool in_graph) {
    enum {
        START = 1000
    };
    pv_view host;
    pv_buffer device;
    assert_ok(
        pv_view_2d(&host, whole + START, PV_U8, PV_PINNED, shape.count, shape.length, shape.pitch));
    assert_ok(pv_alloc(&device, shape.device_type, PV_DEVICE, 0, 2, host.extent, 0));
    for (int64_t i = 0; i < WHOLE_BYTES; i++) {
        whole[i] = byte_at(i);
    }
    for (int down = 0; down < 2; down++) {
        pv_stream stream = in_graph ? begin_capture() : NULL;
        assert_ok(
            pv_convert(down ? &host : &device.view, down ? &device.view : &host, NULL, stream));
        if (in_graph) {
            cudaGraphExec_t graph = end_capture(stream);
            replay(graph);
            assert_cuda(cudaGraphExecDestroy(graph));
        }
        finish_gpus();
        memset(whole, 0, down ? 0 : WHOLE_BYTES);
    }
    for (int64_t i = 0; i < WHOLE_BYTES; i++) {
        const int64_t at = i - START;
        const bool is_element =
            at >= 0 && at / shape.pitch < shape.count && at % shape.pitch < shape.length;
        if (whole[i] != (is_element ? byte_at(i) : 0)) {
            fail_msg("byte %lld is wrong, in rows of %lld", (long long)i, (long long)shape.length);
        }
    }
    assert_ok(pv_free(&device));
}

static void a_view_spans_ranges_that_were_pinned_apart(void **state) {
    (void)state;
    static const rows shapes[] = {{1, 3000000, 3000000, PV_U8},
                                  {600, 5000, 5032, PV_U8},
                                  {2, 1400000, 1500000, PV_U8},
                                  {600, 5000, 5032, PV_U16}};
    uint8_t *whole = aligned_alloc(PAGE_BYTES, WHOLE_BYTES);
    assert_non_null(whole);
    for (int64_t first = 0; first < WHOLE_BYTES; first += RANGE_BYTES) {
        assert_cuda(cudaHostRegister(whole + first, RANGE_BYTES, cudaHostRegisterPortable));
    }
    for (int i = 0; i < 2 * PVT_COUNT(shapes); i++) {
        cross_both_ways(whole, shapes[i / 2], i % 2);
    }
    for (int64_t first = 0; first < WHOLE_BYTES; first += RANGE_BYTES) {
        assert_cuda(cudaHostUnregister(whole + first));
    }
    free(whole);
}

static void memory_that_the_program_has_freed_is_refused(void **state) {
    (void)state;
    void *memory = NULL;
    pv_view view;
    assert_cuda(cudaMalloc(&memory, 4 * (size_t)RANGE_BYTES));
    assert_ok(pv_view_dense(&view, memory, PV_U8, PV_DEVICE, 0, NULL));
    assert_ok(pv_fill(&view, 1, NULL));
    finish_gpus();
    assert_cuda(cudaFree(memory));
    assert_refused(pv_fill(&view, 2, NULL), PV_ERR_ARGUMENT, "dst is labelled as the device");
    finish_gpus();
}

#ifdef PVT_EMULATED

static void pinning_gives_a_usable_view_where_gpus_see_it_elsewhere(void **state) {
    (void)state;
    uint8_t bytes[] = {1, 2};
    pv_view view;
    pv_buffer pinned;
    pv_buffer device = new_row(PV_U8, PV_DEVICE, 2, NULL);
    pve_set_windows_like(true);
    assert_ok(pv_view_dense(&view, bytes, PV_U8, PV_HOST, 1, device.view.extent));
    assert_ok(pv_pin(&pinned, &view));
    assert_ok(pv_copy(&device.view, &pinned.view, NULL));
    assert_ok(pv_promote(&pinned.view, &device.view, &(pv_options){.scale = PV_VALUE(3)}, NULL));
    assert_ok(pv_stream_sync(NULL));
    assert_hex(bytes, "03 06");
    assert_ok(pv_free(&pinned));
    assert_ok(pv_free(&device));
    pve_set_windows_like(false);
}

typedef struct managed_work {
    pv_buffer value, scale;
    pv_options opt;
    char path[32];
} managed_work;

static void by_call(managed_work *work) {
    assert_ok(pv_promote(&work->value.view, &work->value.view, &work->opt, NULL));
}

static void by_plan(managed_work *work) {
    pv_plan *plan;
    assert_ok(
        pv_plan_create(&plan, PV_OP_PROMOTE, &work->value.view, &work->value.view, &work->opt));
    assert_ok(pv_plan_run(plan, NULL, NULL, NULL));
    pv_plan_destroy(plan);
}

static void by_batch(managed_work *work) {
    pv_view none;
    assert_ok(pv_view_slice(&none, &work->value.view, 0, 0, 0, 1));
    const pv_job jobs[] = {{.op = PV_OP_PROMOTE,
                            .dst = &work->value.view,
                            .src = &work->value.view,
                            .opt = &work->opt},
                           {.dst = &none, .src = &none}};
    assert_ok(pv_run_many(jobs, 2, NULL));
}

static void by_loading(managed_work *work) {
    assert_ok(pv_free(&work->value));
    assert_ok(pv_npy_load(&work->value, work->path, PV_MANAGED, 0));
}

/* An emulated stream runs only when something waits for it, so its work shows who did. */
static bool waits_for_other_streams(void (*use)(managed_work *), managed_work *work) {
    pv_stream other;
    pv_buffer mark = new_row(PV_U8, PV_DEVICE, 1, (const uint8_t[]){0});
    assert_ok(pv_stream_create(&other, 0));
    assert_ok(pv_fill(&mark.view, 1, other));
    use(work);
    const bool waited = *(uint8_t *)mark.memory;
    assert_ok(pv_free(&mark));
    assert_ok(pv_stream_destroy(other));
    return waited;
}

static void the_cpu_waits_for_the_whole_gpu_if_they_cannot_share_managed_memory(void **state) {
    (void)state;
    void (*const uses[])(managed_work *) = {by_call, by_plan, by_batch, by_loading};
    managed_work work = {.scale = new_row(PV_U8, PV_MANAGED, 1, (const uint8_t[]){2}),
                         .opt.scale = PV_ARRAY(&work.scale.view),
                         .path = "/tmp/pitchview-XXXXXX"};
    assert_int_equal(close(mkstemp(work.path)), 0);
    assert_ok(pv_npy_save(work.path, &work.scale.view, NULL));
    for (int i = 0; i < 2 * PVT_COUNT(uses); i++) {
        work.value = new_row(PV_U8, PV_HOST, 1, (const uint8_t[]){1});
        pve_set_windows_like(i % 2);
        assert_int_equal(waits_for_other_streams(uses[i / 2], &work), i % 2);
        assert_hex(work.value.memory, "02");
        assert_ok(pv_free(&work.value));
    }
    pve_set_windows_like(false);
    assert_ok(pv_free(&work.scale));
    assert_int_equal(remove(work.path), 0);
}

#endif

int test_foreign_memory(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_spans_ranges_that_were_pinned_apart),
        cmocka_unit_test(memory_that_the_program_has_freed_is_refused),
#ifdef PVT_EMULATED
        cmocka_unit_test(pinning_gives_a_usable_view_where_gpus_see_it_elsewhere),
        cmocka_unit_test(the_cpu_waits_for_the_whole_gpu_if_they_cannot_share_managed_memory),
#endif
    };
    return pvt_run_group("foreign memory", tests, PVT_COUNT(tests));
}
