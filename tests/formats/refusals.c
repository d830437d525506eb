/* Calls that pv_decode() and pv_encode() refuse, and the ways that a plan says they take. */
#include "groups.h"

#include <string.h>

enum {
    ROWS = 4,
    COUNT = 256,
    PITCH = 4 * COUNT
};

static pvt_buffer *memory;
static pv_view bytes;
static pv_view values;

static void make_views(void) {
    memory = pvt_buffer_new(pvt_space(), 2L * ROWS * PITCH, PVT_GUARD_START);
    bytes = pvt_view(memory, PV_U8, 2, (int64_t[]){ROWS, PITCH}, (int64_t[]){8L * PITCH, 8}, 0);
    values = pvt_view(memory, PV_F32, 2, (int64_t[]){ROWS, COUNT}, (int64_t[]){8L * PITCH, 32},
                      8L * ROWS * PITCH);
    pvt_push();
}

static void assert_both_refused(const char *format, pv_options opt, pv_status status,
                                const char *words) {
    assert_refused(pv_decode(&values, &bytes, format, &opt, NULL), status, words);
    assert_refused(pv_encode(&bytes, &values, format, &opt, NULL), status, words);
    pvt_pull();
    for (int64_t i = 0; i < memory->size_bytes; i++) {
        assert_int_equal(memory->host[i], PVT_POISON);
    }
}

static void wrong_views_are_refused(void **state) {
    (void)state;
    const pv_options none = {0};
    make_views();
    bytes.extent[1] = 143;
    assert_both_refused("q4_0", none, PV_ERR_SHAPE, "need 144");
    values.extent[1] = 33;
    assert_both_refused("q4_0", none, PV_ERR_SHAPE, "whole blocks of 32");
    bytes.pitch[1] = 2;
    assert_both_refused("raw10", none, PV_ERR_SHAPE, "dense");
    bytes.extent[0] = 3;
    assert_both_refused("raw10", none, PV_ERR_SHAPE, "equal extents");
    bytes.dtype = PV_I8;
    assert_both_refused("raw10", none, PV_ERR_TYPE, "must be u8");
}

static void options_that_a_format_has_itself_are_refused(void **state) {
    (void)state;
    const pv_options with_levels = {.levels = (const float[32]){0}, .level_count = 32};
    make_views();
    assert_both_refused("q8_0", (pv_options){.scale = PV_VALUE(2)}, PV_ERR_ARGUMENT, "of its own");
    assert_both_refused("vdif2", with_levels, PV_ERR_ARGUMENT, "levels of its own");
    assert_both_refused("rgb565", with_levels, PV_ERR_ARGUMENT, "several types");
    assert_both_refused("raw10", (pv_options){.low_bits = &bytes}, PV_ERR_ARGUMENT, "low_bits");
    assert_refused(pv_encode(&bytes, &values, "q8_0", &(pv_options){.rounding = PV_ROUND_UP}, NULL),
                   PV_ERR_ARGUMENT, "rounding");
}

static void the_searched_types_are_only_decoded(void **state) {
    (void)state;
    static const char *const names[] = {"q2_k", "q3_k", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs"};
    make_views();
    for (int i = 0; i < PVT_COUNT(names); i++) {
        assert_refused(pv_encode(&bytes, &values, names[i], NULL, NULL), PV_ERR_UNSUPPORTED,
                       "a search for the best scales");
    }
}

static bool takes_two_steps(const char *format) {
    const pv_job job = {.op = PV_OP_DECODE, .dst = &values, .src = &bytes, .format = format};
    pv_plan *plan;
    pv_explanation explained;
    assert_ok(pv_plan_create_many(&plan, &job, 1));
    assert_ok(pv_plan_explain(&explained, plan));
    pv_plan_destroy(plan);
    return explained.launches > 1 || strcmp(explained.kernel, "cpu.records_two_steps") == 0;
}

static void a_plan_shows_that_it_takes_two_steps(void **state) {
    (void)state;
    make_views();
    assert_false(takes_two_steps("q4_k") || takes_two_steps("raw10"));
    assert_ok(pv_view_flip(&values, &values, 1));
    assert_true(takes_two_steps("q4_k") && takes_two_steps("raw10"));
}

int run_refusal_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_views_are_refused),
        cmocka_unit_test(options_that_a_format_has_itself_are_refused),
        cmocka_unit_test(the_searched_types_are_only_decoded),
        cmocka_unit_test(a_plan_shows_that_it_takes_two_steps),
    };
    return pvt_run_group_on_backends("refusals", tests, PVT_COUNT(tests));
}
