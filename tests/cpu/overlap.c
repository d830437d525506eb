/* Overlap that an order of work makes safe. Each result is held to that from a copy of the source.
 */
#include "base/large.h"
#include "groups.h"
#include "jobs.h"

#include <string.h>

enum {
    ROWS = 300,
    LENGTH = 1001,
    BUFFER_BYTES = 2 * 1000 * 1000
};

/* Returns whether the call took a full temporary. */
static bool check_overlap(side from, side to, const int64_t *extent, int64_t size_bytes) {
    pvt_buffer *both = pvt_buffer_new(PV_HOST, size_bytes, PVT_GUARD_END);
    pvt_random_bytes(&(pvt_rng){(uint64_t)to.start}, both->host, size_bytes);
    pvt_buffer *source = pvt_buffer_of(PV_HOST, both->host, size_bytes);
    pvt_buffer *wanted = pvt_buffer_of(PV_HOST, both->host, size_bytes);
    pv_view src = pvt_view(source, from.dtype, 2, extent, from.step, from.start);
    pv_view dst = pvt_view(wanted, to.dtype, 2, extent, to.step, to.start);
    const pv_options one_thread = {.threads = 1};
    assert_ok(pv_run(PV_OP_CONVERT, &dst, &src, &one_thread, NULL));

    src = pvt_view(both, from.dtype, 2, extent, from.step, from.start);
    dst = pvt_view(both, to.dtype, 2, extent, to.step, to.start);
    pv_explanation found;
    assert_ok(pv_explain(&found, PV_OP_CONVERT, &dst, &src, &one_thread));
    assert_ok(pv_run(PV_OP_CONVERT, &dst, &src, &one_thread, NULL));
    assert_memory_equal(both->host, wanted->host, (size_t)size_bytes);
    pvt_release_buffers();
    return found.temporary != 0;
}

static void usual_overlaps_take_no_full_temporary(void **state) {
    (void)state;
    const int64_t extent[] = {ROWS, LENGTH};
    const int64_t row = 8L * LENGTH;
    const side bytes = {PV_U8, {row, 8}, 0};
    const side others[] = {
        {PV_U8, {row, 8}, 3 * row + 8}, /* scrolled */
        {PV_U8, {row + 184, 8}, 0},     /* at a wider pitch */
        {PV_I32, {4 * row, 32}, 0},     /* widened */
        {PV_U8, {row, -8}, row - 8},    /* mirrored */
    };
    for (int i = 0; i < PVT_COUNT(others); i++) {
        assert_false(check_overlap(bytes, others[i], extent, BUFFER_BYTES));
        assert_false(check_overlap(others[i], bytes, extent, BUFFER_BYTES));
    }
    const side upside_down = {PV_U8, {-row, 8}, (ROWS - 1) * row};
    assert_true(check_overlap(bytes, upside_down, extent, BUFFER_BYTES));
}

static side draw_side(pvt_rng *rng, const int64_t *extent) {
    static const pv_dtype types[] = {PV_U4, PV_U4 | PV_BE, PV_U8, PV_U10, PV_U12 | PV_BE, PV_U16};
    const uint64_t bits = pvt_bits(rng);
    side drawn = {.dtype = types[bits % PVT_COUNT(types)]};
    drawn.step[1] = pv_dtype_bits(drawn.dtype);
    const int64_t grain = drawn.step[1] % 8 == 0 ? 8 : 1;
    drawn.step[0] = drawn.step[1] * extent[1] + (int64_t)(bits >> 8 & bits >> 16 & 3) * grain;
    drawn.start = (int64_t)(bits >> 24 & (bits >> 40 & 1 ? 7 : 1023)) * grain;
    return drawn;
}

/* Under the switch the slabs are short, so their cuts come near each other on the two sides. */
static void random_overlaps(void **state) {
    (void)state;
    pvt_rng rng = {1};
    int in_slabs = 0;
    pvi_treat_as_large(true);
    for (int i = 0; i < 1500; i++) {
        const int64_t extent[] = {20 + i % 23, 50 + i % 101};
        const side from = draw_side(&rng, extent);
        in_slabs += !check_overlap(from, draw_side(&rng, extent), extent, 16000);
    }
    pvi_treat_as_large(false);
    assert_in_range(in_slabs, 500, 1499);
}

int run_overlap_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_overlaps_take_no_full_temporary),
        cmocka_unit_test(random_overlaps),
    };
    return pvt_run_group("overlap", tests, PVT_COUNT(tests));
}
