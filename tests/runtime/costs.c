/* What calls ask of the runtime, which only the emulator can count. */
#include "emulator/emulator.h"
#include "runtime/groups.h"
#include "runtime/transfer.h"

static const pvi_place host = {PV_HOST, 0};
static const pvi_place pinned = {PV_PINNED, 0};
static const pvi_place device = {PV_DEVICE, 0};

/* What a recipe adds to the counts; the last two members are as they stand after it. */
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
    cost.bus_kernels -= before.bus_kernels;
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
    }
}

static void pinned_data_crosses_once_as_it_is_stored(void **state) {
    (void)state;
    pve_counts cost = cost_of("frames", device, pinned);
    assert_int_equal(cost.copied_bytes, 9 * 2400);
    assert_int_equal(cost.bus_kernels, 0);
    assert_in_range(cost.allocated_bytes, 1, 6 * 4096);
    cost = cost_of("a repeated row", device, pinned);
    assert_int_equal(cost.copied_bytes, 2 * 5003);
    cost = cost_of("a sparse column", device, pinned);
    assert_int_equal(cost.copied_bytes, 0);
    assert_int_equal(cost.bus_kernels, 1);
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
    assert_int_equal(cost_of("frames", device, host).allocations, 0);
    assert_int_equal(pve_count().streams, 0);
    assert_int_equal(pve_count().events, 4);
    assert_int_equal(pve_count().allocated_bytes, 0);
}

int test_costs(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_on_host_views_never_calls_cuda),
        cmocka_unit_test(a_call_on_device_views_only_launches),
        cmocka_unit_test(plain_copies_use_the_copy_engine),
        cmocka_unit_test(pinned_data_crosses_once_as_it_is_stored),
        cmocka_unit_test(staging_is_bounded_and_reused),
    };
    return pvt_run_group("costs", tests, PVT_COUNT(tests));
}
