/* What calls ask of the runtime, which only the emulator can count. */
#include "emulator/emulator.h"
#include "runtime/groups.h"
#include "runtime/transfer.h"

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};

/* What a recipe adds to the counts. The streams, events and registered bytes are totals. */
static pve_counts cost_of(const char *name, pvi_place dst, pvi_place src) {
    transfer test;
    transfer_begin(&test, recipe_named(name), dst, src);
    const pve_counts before = pve_count();
    assert_ok(transfer_call(&test, NULL));
    pve_counts cost = pve_count();
    cost.calls -= before.calls;
    cost.allocations -= before.allocations;
    cost.waits -= before.waits;
    cost.kernels -= before.kernels;
    cost.pcie_kernels -= before.pcie_kernels;
    cost.copied_bytes -= before.copied_bytes;
    cost.allocated_bytes -= before.allocated_bytes;
    transfer_end(&test);
    return cost;
}

static void work_on_host_views_never_calls_cuda(void **state) {
    (void)state;
    const int64_t calls_before = pve_count().calls;
    const int64_t count = 2;
    pv_buffer buffer;
    pv_view flipped;
    int open_ranges;
    assert_ok(pv_alloc(&buffer, PV_U8, PV_HOST, 0, 1, &count, 0));
    assert_ok(pv_fill(&buffer.view, 1, NULL));
    assert_ok(pv_view_flip(&flipped, &buffer.view, 0));
    assert_ok(pv_copy(&flipped, &buffer.view, NULL));
    assert_ok(pv_free(&buffer));
    assert_int_equal(pve_count().calls, calls_before);
    assert_string_equal(pve_last_range(&open_ranges), "pv_copy");
    assert_int_equal(open_ranges, 0);
}

static void a_call_on_device_views_only_launches(void **state) {
    (void)state;
    const pve_counts cost = cost_of("frames", device, device);
    assert_int_equal(cost.allocations, 0);
    assert_int_equal(cost.waits, 0);
    assert_int_equal(cost.kernels, 1);
    /* The device, two pointers, the emulator's check of the plan, and the launch. */
    assert_int_equal(cost.calls, 5);
}

static void plain_copies_use_the_copy_engine(void **state) {
    (void)state;
    for (int up = 0; up < 2; up++) {
        pve_counts cost = cost_of("dense copy", up ? device : pinned, up ? pinned : device);
        assert_int_equal(cost.kernels, 0);
        assert_int_equal(cost.copied_bytes, 2 * 9001);
        cost = cost_of("wide rows", up ? device : host, up ? host : device);
        assert_int_equal(cost.kernels, 0);
        assert_int_equal(cost.copied_bytes, 19 * 1001);
        cost = cost_of("rows of 100 bytes", up ? device : pinned, up ? pinned : device);
        assert_int_equal(cost.kernels, 0);
        assert_int_equal(cost.copied_bytes, 201 * 100);
    }
}

static void host_data_crosses_once_as_it_is_stored(void **state) {
    (void)state;
    static const struct {
        const char *name;
        pv_space dst;
        pv_space src;
        int64_t least_bytes;
        int64_t most_bytes;
    } rows[] = {
        {"frames", PV_DEVICE, PV_PINNED, 21600, 21888},
        {"frames", PV_DEVICE, PV_HOST, 21600, 21600},
        {"frames", PV_HOST, PV_DEVICE, 43200, 43200},
        {"half padding", PV_DEVICE, PV_PINNED, 21000, 21000},
        {"a repeated row", PV_DEVICE, PV_PINNED, 10006, 10006},
        {"from two pieces", PV_DEVICE, PV_PINNED, 15005, 15005},
        {"from two pieces", PV_DEVICE, PV_HOST, 15005, 15005},
        {"to two planes", PV_PINNED, PV_DEVICE, 15000, 15000},
        {"narrow rows", PV_PINNED, PV_DEVICE, 18012, 18012},
        {"every third element", PV_PINNED, PV_DEVICE, 10002, 10002},
    };
    for (int i = 0; i < PVT_COUNT(rows); i++) {
        const pve_counts cost =
            cost_of(rows[i].name, (pvi_place){rows[i].dst, 0}, (pvi_place){rows[i].src, 0});
        assert_in_range(cost.copied_bytes, rows[i].least_bytes, rows[i].most_bytes);
        assert_int_equal(cost.pcie_kernels, 0);
    }
    /* Its span is nearly all padding, and has pages with no element. */
    const pve_counts cost = cost_of("a sparse column", device, pinned);
    assert_int_equal(cost.copied_bytes, 0);
    assert_int_equal(cost.pcie_kernels, 1);
}

static void a_gpu_without_pools_serves_every_call(void **state) {
    (void)state;
    pve_set_poolless(true);
    assert_transfer(recipe_named("frames"), device, pinned);
    assert_transfer(recipe_named("one scale"), host, device);
    assert_transfer(recipe_named("transposed onto itself"), device, device);
    assert_int_equal(pve_count().allocated_bytes, 0);
    pv_buffer buffer;
    assert_refused(pv_alloc_async(&buffer, PV_U8, 0, 0, NULL, 0, NULL), PV_ERR_UNSUPPORTED,
                   "cudaDeviceGetMemPool");
    pve_set_poolless(false);
}

static void a_gpu_without_pools_keeps_a_capture_intact(void **state) {
    (void)state;
    pv_buffer values = new_row(PV_F32, PV_DEVICE, 1 << 20, NULL);
    pv_buffer scale = new_row(PV_F32, PV_DEVICE, 1, NULL);
    const pv_options opt = {.scale = PV_ARRAY(&scale.view)};
    pv_stream stream;
    cudaGraph_t graph;
    assert_ok(pv_stream_create(&stream, 0));
    pve_set_poolless(true);
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const pv_status status = pv_compute_scales(&values.view, PV_I8, PV_METHOD_ABSMAX, &opt, stream);
    pve_set_poolless(false);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_refused(status, PV_ERR_UNSUPPORTED, "no memory pools");
    assert_cuda(cudaGraphDestroy(graph));
    assert_ok(pv_stream_destroy(stream));
    assert_ok(pv_free(&values));
    assert_ok(pv_free(&scale));
}

static void staging_is_bounded_and_reused(void **state) {
    (void)state;
    (void)cost_of("frames", host, device);
    for (int i = 0; i < recipe_count; i++) {
        if (!(recipes[i].traits & IN_ONE_BUFFER)) {
            assert_int_equal(cost_of(recipes[i].name, device, host).registered_bytes, 16384);
            assert_int_equal(cost_of(recipes[i].name, host, device).registered_bytes, 16384);
        }
    }
    assert_int_equal(cost_of("dense copy", device, host).allocations, 0);
    assert_in_range(cost_of("frames", device, pinned).allocated_bytes, 1, 3 * (2 * 4096 + 1024));
    assert_int_equal(pve_count().streams, 0);
    assert_int_equal(pve_count().events, 4);
    assert_int_equal(pve_count().allocated_bytes, 0);
}

int test_costs(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_on_host_views_never_calls_cuda),
        cmocka_unit_test(a_call_on_device_views_only_launches),
        cmocka_unit_test(plain_copies_use_the_copy_engine),
        cmocka_unit_test(host_data_crosses_once_as_it_is_stored),
        cmocka_unit_test(a_gpu_without_pools_serves_every_call),
        cmocka_unit_test(a_gpu_without_pools_keeps_a_capture_intact),
        cmocka_unit_test(staging_is_bounded_and_reused),
    };
    return pvt_run_group("costs", tests, PVT_COUNT(tests));
}
