/* Views that no call takes, in each place that a call takes one, and the stated limits. */
#include "unit/groups.h"

#include "support/call.h"

#include <pthread.h>
#include <string.h>

#define TWO_TO(power) ((int64_t)1 << (power))

static uint64_t memory[PVT_ROLE_COUNT][4];

typedef struct bad_view {
    pv_view view; /* with `data` and, where it is 0, the type still to be set */
    pv_status status;
    const char *words;
} bad_view;

static const bad_view bad_views[] = {
    {{.dtype = 0x0121}, PV_ERR_TYPE, "unknown type 0x121"},
    {{.dtype = 0x0f08}, PV_ERR_TYPE, "unknown type 0xf08"},
    {{.dtype = PV_U8 | 0x10000}, PV_ERR_TYPE, "unknown type 0x10108"},
    {{.space = 4}, PV_ERR_ARGUMENT, "unknown space 4"},
    {{.space = -1}, PV_ERR_ARGUMENT, "unknown space -1"},
    {{.device = -1}, PV_ERR_ARGUMENT, "device -1"},
    {{.rank = 9}, PV_ERR_SHAPE, "rank 9; a rank is 0 to 8"},
    {{.rank = INT32_MIN}, PV_ERR_SHAPE, "rank -2147483648"},
    {{.bit_offset = 8}, PV_ERR_ARGUMENT, "bit_offset 8"},
    {{.flags = 2}, PV_ERR_ARGUMENT, "unknown flags 0x2"},
    {{.reserved_bytes = {0, 0, 1}}, PV_ERR_ARGUMENT, "reserved"},
    {{.reserved = {0, 0, (uint64_t)1 << 63}}, PV_ERR_ARGUMENT, "reserved"},
    {{.rank = 2, .extent = {0, -3}}, PV_ERR_SHAPE, "extent -3 on axis 1"},
    {{.rank = 1, .extent = {1}, .pitch_bits = {8}}, PV_ERR_ARGUMENT, "pitch_bits 8 on axis 0"},
    {{.rank = 1, .extent = {1}, .pitch = {INT64_MIN}}, PV_ERR_RANGE, "overflows"},
    {{.rank = 1, .extent = {1}, .pitch = {TWO_TO(57)}}, PV_ERR_RANGE, "below 2^60 bits"},
    {{.rank = 1, .extent = {TWO_TO(57) + 1}, .pitch = {1}}, PV_ERR_RANGE, "below 2^60 bits"},
    /* Counts and spans that are small modulo 2^64. */
    {{.rank = 2, .extent = {TWO_TO(32), TWO_TO(32)}}, PV_ERR_RANGE, "count must fit int64_t"},
    {{.rank = 1, .extent = {TWO_TO(31) + 1}, .pitch = {TWO_TO(30)}}, PV_ERR_RANGE, "overflows"},
    {{.rank = 2, .extent = {2, 2}, .pitch = {TWO_TO(56), -TWO_TO(56)}}, PV_ERR_RANGE, "overflows"},
    {{.dtype = PV_CI8, .rank = 1, .extent = {TWO_TO(62)}}, PV_ERR_RANGE, "overflows"},
    {{.rank = 1, .extent = {2}, .pitch = {-TWO_TO(56)}}, PV_ERR_RANGE, "out of the address space"},
};

/* A call that the library accepts, with a view in every role. */
static pvt_call full_call(void) {
    pvt_call call = {.op = PV_OP_PROMOTE};
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        const bool is_scalar = role == PVT_GLOBAL_SCALE || role == PVT_CLIPPED;
        call.view[role] = (pv_view){.data = memory[role],
                                    .dtype = role == PVT_CLIPPED ? PV_U64 : PV_U8,
                                    .rank = !is_scalar,
                                    .extent = {role == PVT_TABLE ? 65536 : 1}};
    }
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        pvt_param(&call.opt, role)->kind = PV_PARAM_VIEW;
    }
    return call;
}

static void assert_refused_in_every_role(pv_view view, pv_status status, const char *words) {
    uint8_t poison[sizeof memory];
    memset(poison, PVT_POISON, sizeof poison);
    memcpy(memory, poison, sizeof memory);
    assert_refused(pv_view_check(&view), status, words);
    assert_int_equal(pv_view_count(&view), -1);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        pvt_call call = full_call();
        call.view[role] = view;
        assert_refused(pvt_call_run(&call), status, words);
        assert_non_null(strstr(pv_last_error(), pvt_role_names[role]));
    }
    assert_refused(pv_fill(&view, 1, NULL), status, words);
    assert_memory_equal(memory, poison, sizeof memory);
}

static void a_bad_view_is_refused_by_name(void **state) {
    (void)state;
    const pvt_call good = full_call();
    assert_ok(pvt_call_run(&good));
    for (int i = 0; i < PVT_COUNT(bad_views); i++) {
        pv_view view = bad_views[i].view;
        view.data = memory;
        view.dtype = view.dtype ? view.dtype : PV_U8;
        assert_refused_in_every_role(view, bad_views[i].status, bad_views[i].words);
    }
    assert_refused_in_every_role((pv_view){.dtype = PV_U8}, PV_ERR_ARGUMENT, "its data is NULL");
}

/* Nothing of these sizes could be allocated or visited, so an answer shows that neither was tried.
 */
static void sizes_up_to_the_limits_are_planned(void **state) {
    (void)state;
    pv_view view;
    assert_ok(pv_view_dense(&view, memory, PV_U1, PV_HOST, 1, LIST(TWO_TO(60) - 1)));
    assert_int_equal(pv_view_count(&view), TWO_TO(60) - 1);
    pv_explanation plan;
    assert_ok(pv_explain(&plan, PV_OP_CONVERT, &view, &view, NULL));
    assert_int_equal(plan.row_length, TWO_TO(60) - 1);

    assert_refused(pv_view_dense(&view, memory, PV_U1, PV_HOST, 1, LIST(TWO_TO(60))), PV_ERR_RANGE,
                   "below 2^60 bits");
    assert_refused(pv_view_dense(&view, memory, PV_F64, PV_HOST, 2, LIST(TWO_TO(32), TWO_TO(32))),
                   PV_ERR_RANGE, "[4294967296, 4294967296]");
    assert_refused(pv_view_dense(&view, memory, PV_U8, PV_HOST, 9, LIST(1)), PV_ERR_SHAPE,
                   "rank 9");
    assert_refused(pv_view_dense(&view, memory, PV_U8, PV_HOST, 1, NULL), PV_ERR_ARGUMENT,
                   "extent is NULL");
    assert_refused(pv_view_dense(&view, memory, 0, PV_HOST, 0, NULL), PV_ERR_TYPE,
                   "unknown type 0x0");
    pv_buffer buffer;
    assert_refused(pv_alloc(&buffer, PV_F64, PV_HOST, 0, 2, LIST(TWO_TO(32), TWO_TO(32)), 0),
                   PV_ERR_RANGE, "overflows");
    assert_null(buffer.memory);
}

static void *fail_on_this_thread(void *was_clear) {
    *(bool *)was_clear = *pv_last_error() == '\0';
    return pv_view_check(NULL) == PV_OK ? NULL : was_clear;
}

static void each_thread_keeps_its_last_failure(void **state) {
    (void)state;
    pv_dtype dtype;
    assert_refused(pv_dtype_parse(&dtype, "mine"), PV_ERR_TYPE, "'mine'");
    assert_ok(pv_dtype_parse(&dtype, "u8"));
    pthread_t thread;
    bool was_clear = false;
    void *failed = NULL;
    assert_int_equal(pthread_create(&thread, NULL, fail_on_this_thread, &was_clear), 0);
    assert_int_equal(pthread_join(thread, &failed), 0);
    assert_true(was_clear && failed);
    assert_non_null(strstr(pv_last_error(), "'mine'"));
}

int pvt_test_bad_views(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_view_is_refused_by_name),
        cmocka_unit_test(sizes_up_to_the_limits_are_planned),
        cmocka_unit_test(each_thread_keeps_its_last_failure),
    };
    return pvt_run_group("bad views", tests, PVT_COUNT(tests));
}
