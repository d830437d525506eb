/* Arrays of real size, with the default staging. They are too slow for the emulator. */
#include "runtime/groups.h"
#include "runtime/transfer.h"

static void large_arrays_cross_the_bus(void **state) {
    (void)state;
    /* clang-format off */
    static const recipe large[] = {
        {"large frames", PV_OP_CONVERT, 2, {3000, 16000},
         .dst = {PV_I8, {128000, 8}, 0}, .src = {PV_I4, {64256, 4}, 256}},
        {"large narrow rows", PV_OP_COPY, 2, {3000001, 3},
         .dst = {PV_U32, {96, 32}, 0}, .src = {PV_U32, {128, 32}, 0}},
        {"large transposed", PV_OP_CONVERT, 2, {3001, 3003},
         .dst = {PV_I32, {96128, 32}, 0}, .src = {PV_I16, {16, 48032}, 16}},
        {"large, with one scale", PV_OP_QUANTIZE, 1, {10000001},
         .dst = {PV_I8, {8}, 0}, .src = {PV_I16, {16}, 0}, .block = {10000001},
         .traits = COMPUTES_SCALES},
    };
    /* clang-format on */
    const pvi_place device = {PV_DEVICE, 0};
    for (int i = 0; i < PVT_COUNT(large); i++) {
        for (pv_space space = PV_HOST; space <= PV_PINNED; space++) {
            assert_transfer(&large[i], device, (pvi_place){space, 0});
            assert_transfer(&large[i], (pvi_place){space, 0}, device);
        }
    }
}

enum {
    PERIOD = 251
};

/* Compares `count` bytes from `first` on with x[i] = i % PERIOD, saturated at `limit`. */
static void assert_periodic(const pv_buffer *buffer, int64_t first, int64_t count, int limit) {
    pv_buffer got = new_row(PV_U8, PV_HOST, count, (uint8_t *)buffer->memory + first);
    for (int64_t i = 0; i < count; i++) {
        const int wanted = (int)((first + i) % PERIOD);
        assert_int_equal(((uint8_t *)got.memory)[i], wanted < limit ? wanted : limit);
    }
    assert_ok(pv_free(&got));
}

static void indices_pass_32_bits(void **state) {
    (void)state;
    const int64_t count = ((int64_t)1 << 32) + 3;
    const int64_t rows = count / PERIOD + 1;
    size_t free_bytes, total_bytes;
    assert_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (free_bytes < (size_t)9 << 30) {
        skip();
    }
    uint8_t period[PERIOD];
    for (int i = 0; i < PERIOD; i++) {
        period[i] = (uint8_t)i;
    }
    pv_buffer src = new_row(PV_U8, PV_DEVICE, rows * PERIOD, NULL);
    pv_buffer dst = new_row(PV_I8, PV_DEVICE, count, NULL);
    pv_view repeated, table;
    assert_ok(pv_view_2d(&repeated, period, PV_U8, PV_HOST, rows, PERIOD, 0));
    assert_ok(pv_view_2d(&table, src.memory, PV_U8, PV_DEVICE, rows, PERIOD, PERIOD));
    assert_ok(pv_copy(&table, &repeated, NULL));
    assert_ok(pv_fill(&dst.view, -1, NULL));
    src.view.extent[0] = count;
    assert_ok(pv_convert(&dst.view, &src.view, NULL, NULL));

    /* Stretches that start at 0, cross each multiple of 2^30, and reach the end. */
    assert_periodic(&dst, 0, 4096, 127);
    for (int64_t quarter = 1; quarter <= 4; quarter++) {
        assert_periodic(&src, (quarter << 30) - 4093, 4096, 255);
        assert_periodic(&dst, (quarter << 30) - 4093, 4096, 127);
    }
    uint8_t last = 0;
    pv_view last_view, local;
    assert_ok(pv_view_index(&last_view, &dst.view, 0, count - 1));
    assert_ok(pv_view_dense(&local, &last, PV_I8, PV_HOST, 0, NULL));
    assert_ok(pv_copy(&local, &last_view, NULL));
    assert_int_equal(last, 125);
    assert_ok(pv_free(&src));
    assert_ok(pv_free(&dst));
}

int test_large(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_arrays_cross_the_bus),
        cmocka_unit_test(indices_pass_32_bits),
    };
    return pvt_run_group("large arrays", tests, PVT_COUNT(tests));
}
