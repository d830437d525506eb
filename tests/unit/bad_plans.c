/* Plans, bindings and batches that the library refuses, and those with nothing to do. None may
 * write anything. */
#include "unit/arrays.h"

#include <stdio.h>
#include <string.h>

enum {
    JOBS = 5
};

static pv_job convert_job(void) {
    return (pv_job){.op = PV_OP_CONVERT, .dst = matrix(PV_F32), .src = matrix(PV_U8)};
}

static pv_plan *plan_of(pv_job job) {
    pv_plan *plan;
    assert_ok(pv_plan_create_many(&plan, &job, 1));
    return plan;
}

/* A pointer that a failed creation must replace with NULL. */
static pv_plan *stale_plan(void) {
    static uint64_t anything;
    return (pv_plan *)&anything;
}

static void null_arguments_and_negative_counts(void **state) {
    (void)state;
    const pv_job job = convert_job();
    void *const dst[] = {job.dst->data};
    const void *const src[] = {job.src->data};
    pv_explanation out;
    pv_plan *plan = stale_plan();
    assert_refused(pv_plan_create(NULL, job.op, job.dst, job.src, NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_create(&plan, job.op, NULL, job.src, NULL), PV_ERR_ARGUMENT,
                   "dst is NULL");
    assert_null(plan);
    assert_refused(pv_plan_create(&plan, job.op, job.dst, NULL, NULL), PV_ERR_ARGUMENT,
                   "src is NULL");
    assert_refused(pv_plan_create_many(NULL, &job, 1), PV_ERR_ARGUMENT, "NULL");
    plan = stale_plan();
    assert_refused(pv_plan_create_many(&plan, NULL, 1), PV_ERR_ARGUMENT, "NULL");
    assert_null(plan);
    plan = stale_plan();
    assert_refused(pv_plan_create_many(&plan, &job, -1), PV_ERR_ARGUMENT, "-1");
    assert_null(plan);
    assert_refused(pv_run_many(NULL, 1, NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_run_many(&job, -1, NULL), PV_ERR_ARGUMENT, "-1");
    assert_refused(pv_plan_run(NULL, dst[0], src[0], NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_run_with(NULL, NULL, NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_run_many(NULL, dst, src, 1, NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_explain(&out, NULL), PV_ERR_ARGUMENT, "NULL");
    pv_plan_destroy(NULL);

    plan = plan_of(job);
    assert_refused(pv_plan_explain(NULL, plan), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_run_many(plan, NULL, src, 1, NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_run_many(plan, dst, NULL, 1, NULL), PV_ERR_ARGUMENT, "NULL");
    assert_refused(pv_plan_run_many(plan, dst, src, -1, NULL), PV_ERR_ARGUMENT, "-1");
    pv_plan_destroy(plan);
}

static void a_count_of_zero_does_nothing(void **state) {
    (void)state;
    pv_plan *plan = plan_of(convert_job());
    assert_ok(pv_plan_run_many(plan, NULL, NULL, 0, NULL));
    pv_plan_destroy(plan);
    assert_ok(pv_run_many(NULL, 0, NULL));

    pv_explanation out;
    assert_ok(pv_plan_create_many(&plan, NULL, 0));
    assert_ok(pv_plan_run(plan, NULL, NULL, NULL));
    assert_ok(pv_plan_explain(&out, plan));
    pv_plan_destroy(plan);
    assert_int_equal(out.path, PV_PATH_EMPTY);
    assert_string_equal(out.kernel, "");
    assert_int_equal(out.launches, 0);
}

static void only_a_job_computes_scales(void **state) {
    (void)state;
    const pv_view *dst = matrix(PV_I8);
    const pv_view *src = matrix(PV_F32);
    const pv_options opt = {.scale = PV_ARRAY(scalar(PV_F32))};
    const pv_op op = PV_OP_QUANTIZE_AUTO;
    pv_explanation out;
    pv_plan *plan = stale_plan();
    assert_refused(pv_run(op, dst, src, &opt, NULL), PV_ERR_ARGUMENT, "");
    assert_refused(pv_explain(&out, op, dst, src, &opt), PV_ERR_ARGUMENT, "");
    assert_refused(pv_plan_create(&plan, op, dst, src, &opt), PV_ERR_ARGUMENT, "");
    assert_null(plan);
    pv_plan_destroy(plan_of((pv_job){.op = op, .dst = dst, .src = src, .opt = &opt}));
}

/* The bad job comes alone, and first, in the middle and last among good ones. */
static void assert_job_refused(pv_job bad, pv_status status, const char *words) {
    static const int positions[][2] = {{0, 1}, {0, JOBS}, {3, JOBS}, {JOBS - 1, JOBS}};
    static float results[JOBS];
    static const uint8_t code = 7;
    pv_view dst[JOBS];
    pv_view src;
    assert_ok(pv_view_dense(&src, &code, PV_U8, PV_HOST, 0, NULL));
    for (int round = 0; round < PVT_COUNT(positions); round++) {
        pv_job jobs[JOBS];
        char prefix[16];
        for (int i = 0; i < JOBS; i++) {
            assert_ok(pv_view_dense(&dst[i], &results[i], PV_F32, PV_HOST, 0, NULL));
            jobs[i] = i == positions[round][0] ? bad : (pv_job){.dst = &dst[i], .src = &src};
        }
        (void)snprintf(prefix, sizeof prefix, "job %d: ", positions[round][0]);
        assert_refused_at(pv_run_many(jobs, positions[round][1], NULL), status, prefix);
        assert_refused(status, status, words);
        pv_plan *plan = stale_plan();
        assert_refused_at(pv_plan_create_many(&plan, jobs, positions[round][1]), status, prefix);
        assert_refused(status, status, words);
        assert_null(plan);
        for (int i = 0; i < JOBS; i++) {
            assert_number(results[i], 0);
        }
    }
}

/* A batch and a plan refuse a job with the status and the words of its plain call. */
static void assert_refused_like_a_call(pv_job bad) {
    char words[256];
    const bool computes = bad.op == PV_OP_QUANTIZE_AUTO;
    const pv_status status = computes
                                 ? pv_quantize_auto(bad.dst, bad.src, bad.method, bad.opt, NULL)
                                 : pv_run(bad.op, bad.dst, bad.src, bad.opt, NULL);
    assert_int_not_equal(status, PV_OK);
    (void)snprintf(words, sizeof words, "%s", pv_last_error());
    assert_job_refused(bad, status, words);
    if (!computes) {
        pv_plan *plan = stale_plan();
        assert_refused_at(pv_plan_create(&plan, bad.op, bad.dst, bad.src, bad.opt), status, words);
        assert_null(plan);
    }
}

#define JOB(code, to, from, ...) ((pv_job){.op = (code), .dst = (to), .src = (from), __VA_ARGS__})

static void a_job_with_a_bad_view(void **state) {
    (void)state;
    const pv_view *bytes = matrix(PV_U8);
    pv_view *bad[] = {matrix(PV_U8),  matrix(PV_U8), matrix(PV_U8),
                      matrix(PV_U8),  matrix(PV_U8), array(PV_U8, 2, LIST(10, 4)),
                      matrix(PV_CI8), NULL};
    bad[0]->data = NULL;
    bad[1]->rank = PV_MAX_RANK + 1;
    bad[2]->flags = PV_READ_ONLY;
    bad[3]->pitch[0] = 0;
    bad[4]->space = 9;
    for (int i = 0; i < PVT_COUNT(bad); i++) {
        assert_refused_like_a_call(JOB(PV_OP_CONVERT, bad[i], bytes, .opt = NULL));
    }
    assert_refused_like_a_call(JOB(PV_OP_CONVERT, bytes, bad[0], .opt = NULL));
    assert_refused_like_a_call(JOB(PV_OP_CONVERT, bytes, NULL, .opt = NULL));
    assert_refused_like_a_call(JOB(PV_OP_COPY, matrix(PV_U16), bytes, .opt = NULL));
}

static void a_job_with_a_bad_option(void **state) {
    (void)state;
    const pv_view *codes = matrix(PV_I4);
    const pv_view *values = matrix(PV_F32);
    const pv_options bad[] = {
        {.reserved[1] = 1},
        {.flags = 1U << 30},
        {.rounding = 99},
        {.threads = -1},
        {.scale = PV_VALUE(0)},
        {.scale = PV_ARRAY(array(PV_F32, 2, LIST(3, 1)))},
        {.scale = PV_ARRAY(in(PV_DEVICE, 0, scalar(PV_F32)))},
        {.levels = (const float[]){1, 2}, .level_count = 2},
        {.clipped = scalar(PV_U32)},
    };
    for (int i = 0; i < PVT_COUNT(bad); i++) {
        assert_refused_like_a_call(JOB(PV_OP_QUANTIZE, codes, values, .opt = &bad[i]));
    }
    assert_refused_like_a_call(
        JOB(PV_OP_COPY, matrix(PV_F32), values, .opt = OPTIONS(.flags = PV_SYMMETRIC)));
    assert_refused_like_a_call(JOB(PV_OP_QUANTIZE_AUTO, codes, values, .opt = NULL));
    assert_refused_like_a_call(JOB(PV_OP_QUANTIZE_AUTO, codes, values, .method = 99,
                                   .opt = OPTIONS(.scale = PV_ARRAY(scalar(PV_F32)))));
    assert_refused_like_a_call(
        JOB(PV_OP_QUANTIZE_AUTO, codes, values, .opt = OPTIONS(.scale = PV_ARRAY(values))));
}

static void a_job_with_a_bad_member(void **state) {
    (void)state;
    const pv_view *dst = matrix(PV_F32);
    const pv_view *src = matrix(PV_U8);
    assert_job_refused(JOB(99, dst, src, .opt = NULL), PV_ERR_ARGUMENT, "op is 99");
    assert_job_refused(JOB(-1, dst, src, .opt = NULL), PV_ERR_ARGUMENT, "op is -1");
    assert_job_refused(JOB(PV_OP_CONVERT, dst, src, .method = PV_METHOD_MX), PV_ERR_ARGUMENT,
                       "method");
    assert_job_refused(JOB(PV_OP_CONVERT, dst, src, .format = "q4_0"), PV_ERR_ARGUMENT, "format");
    for (int word = 0; word < PVT_COUNT((pv_job){0}.reserved); word++) {
        pv_job job = JOB(PV_OP_CONVERT, dst, src, .opt = NULL);
        job.reserved[word] = 1;
        assert_job_refused(job, PV_ERR_ARGUMENT, "reserved");
    }
}

static void an_empty_job_is_checked_too(void **state) {
    (void)state;
    const pv_view *empty = array(PV_U8, 1, LIST(0));
    assert_refused_like_a_call(JOB(PV_OP_COPY, array(PV_U16, 1, LIST(0)), empty, .opt = NULL));
}

static void the_first_bad_job_of_a_long_batch_is_named(void **state) {
    (void)state;
    static pv_job jobs[3000];
    const pv_job good = convert_job();
    for (int i = 0; i < PVT_COUNT(jobs); i++) {
        jobs[i] = good;
    }
    jobs[2998].src = jobs[2999].src = NULL;
    assert_refused_at(pv_run_many(jobs, PVT_COUNT(jobs), NULL), PV_ERR_ARGUMENT, "job 2998: ");
}

/* One binding of each kind, to memory that would suit it. */
static pv_bindings binding_number(int number) {
    static const uint64_t seed = 1;
    void *data = matrix(PV_F64)->data;
    const pv_bindings all[] = {{.low_bits = data},    {.scale = data},        {.zero_point = data},
                               {.offset = data},      {.global_scale = data}, {.clipped = data},
                               {.dst = data},         {.src = data},          {.seed = &seed},
                               {.first_index = &seed}};
    return all[number];
}

static void a_binding_for_an_operand_that_the_plan_lacks(void **state) {
    (void)state;
    static const char *const names[] = {"low_bits", "scale",        "zero_point",
                                        "offset",   "global_scale", "clipped"};
    const pv_options numbers = {.scale = PV_VALUE(2),
                                .zero_point = PV_VALUE(1),
                                .offset = PV_VALUE(1),
                                .global_scale = PV_VALUE(2)};
    pv_plan *plans[] = {plan_of(convert_job()), plan_of(JOB(PV_OP_QUANTIZE, matrix(PV_I8),
                                                            matrix(PV_F32), .opt = &numbers))};
    for (int i = 0; i < PVT_COUNT(plans); i++) {
        for (int number = 0; number < PVT_COUNT(names); number++) {
            const pv_bindings bindings = binding_number(number);
            assert_refused(pv_plan_run_with(plans[i], &bindings, NULL), PV_ERR_ARGUMENT,
                           names[number]);
        }
        pv_plan_destroy(plans[i]);
    }
}

static void malformed_bindings(void **state) {
    (void)state;
    const pv_view *counter = scalar(PV_U64);
    pv_plan *plan = plan_of(
        JOB(PV_OP_CONVERT, matrix(PV_I4), matrix(PV_U8), .opt = OPTIONS(.clipped = counter)));
    for (int word = 0; word < PVT_COUNT((pv_bindings){0}.reserved); word++) {
        pv_bindings bindings = {0};
        bindings.reserved[word] = 1;
        assert_refused(pv_plan_run_with(plan, &bindings, NULL), PV_ERR_ARGUMENT, "reserved");
    }
    const pv_bindings unaligned = {.clipped = (uint8_t *)counter->data + 4};
    assert_refused(pv_plan_run_with(plan, &unaligned, NULL), PV_ERR_ARGUMENT, "clipped");
    pv_plan_destroy(plan);
}

/* Two outputs in the same bytes have no right result, so a plain call refuses them. */
static void bindings_that_put_two_outputs_together(void **state) {
    (void)state;
    const pv_view *other = matrix(PV_U8);
    const pv_view *dst = matrix(PV_U8);
    const pv_view *counter = scalar(PV_U64);
    const pv_view *scale = scalar(PV_F32);
    const struct {
        pv_job job;
        void *taken;
    } cases[] = {
        {JOB(PV_OP_PACK, dst, matrix(PV_U16), .opt = OPTIONS(.low_bits = other)), other->data},
        {JOB(PV_OP_PACK, dst, matrix(PV_U16), .opt = OPTIONS(.clipped = counter)), counter->data},
        {JOB(PV_OP_QUANTIZE_AUTO, dst, matrix(PV_F32), .opt = OPTIONS(.scale = PV_ARRAY(scale))),
         scale->data},
    };
    for (int i = 0; i < PVT_COUNT(cases); i++) {
        pv_plan *plan = plan_of(cases[i].job);
        const void *src = cases[i].job.src->data;
        assert_refused(pv_plan_run(plan, cases[i].taken, NULL, NULL), PV_ERR_ARGUMENT, "overlaps");
        assert_refused(pv_plan_run_many(plan, &cases[i].taken, &src, 1, NULL), PV_ERR_ARGUMENT,
                       "overlaps");
        pv_plan_destroy(plan);
    }
}

static void a_plan_of_several_jobs_cannot_be_moved(void **state) {
    (void)state;
    const pv_job jobs[] = {convert_job(), convert_job()};
    void *dst = jobs[0].dst->data;
    const void *src = jobs[0].src->data;
    pv_plan *plan;
    assert_ok(pv_plan_create_many(&plan, jobs, 2));
    assert_refused(pv_plan_run(plan, dst, NULL, NULL), PV_ERR_ARGUMENT, "");
    assert_refused(pv_plan_run(plan, NULL, src, NULL), PV_ERR_ARGUMENT, "");
    assert_refused(pv_plan_run_many(plan, &dst, &src, 1, NULL), PV_ERR_ARGUMENT, "");
    for (int number = 0; number < 10; number++) {
        const pv_bindings bindings = binding_number(number);
        assert_refused(pv_plan_run_with(plan, &bindings, NULL), PV_ERR_ARGUMENT, "");
    }
    assert_refused(pv_plan_run_with(plan, &(pv_bindings){.reserved[2] = 1}, NULL), PV_ERR_ARGUMENT,
                   "");
    pv_plan_destroy(plan);
}

static void a_null_pair_is_named(void **state) {
    (void)state;
    pv_plan *plan = plan_of(convert_job());
    for (int side = 0; side < 2; side++) {
        void *dst[JOBS];
        const void *src[JOBS];
        for (int i = 0; i < JOBS; i++) {
            dst[i] = i == 3 && side == 0 ? NULL : matrix(PV_F32)->data;
            src[i] = i == 3 && side == 1 ? NULL : matrix(PV_U8)->data;
        }
        assert_refused_at(pv_plan_run_many(plan, dst, src, JOBS, NULL), PV_ERR_ARGUMENT,
                          "pair 3: ");
    }
    pv_plan_destroy(plan);
}

static void pairs_cannot_share_an_output(void **state) {
    (void)state;
    const pv_view *codes = matrix(PV_U8);
    const pv_view *values = matrix(PV_U16);
    void *const dst[] = {codes->data, matrix(PV_U8)->data};
    const void *const src[] = {values->data, values->data};
    pv_plan *scales = plan_of(
        JOB(PV_OP_QUANTIZE_AUTO, codes, values, .opt = OPTIONS(.scale = PV_ARRAY(scalar(PV_F32)))));
    pv_plan *pieces =
        plan_of(JOB(PV_OP_PACK, codes, values, .opt = OPTIONS(.low_bits = matrix(PV_U2))));
    assert_refused(pv_plan_run_many(scales, dst, src, 2, NULL), PV_ERR_ARGUMENT, "scale");
    assert_refused(pv_plan_run_many(pieces, dst, src, 2, NULL), PV_ERR_ARGUMENT, "low_bits");
    pv_plan_destroy(scales);
    pv_plan_destroy(pieces);
}

int pvt_test_bad_plans(void) {
    const struct CMUnitTest tests[] = {
        REFUSALS(null_arguments_and_negative_counts),
        REFUSALS(a_count_of_zero_does_nothing),
        REFUSALS(only_a_job_computes_scales),
        REFUSALS(a_job_with_a_bad_view),
        REFUSALS(a_job_with_a_bad_option),
        REFUSALS(a_job_with_a_bad_member),
        REFUSALS(an_empty_job_is_checked_too),
        REFUSALS(the_first_bad_job_of_a_long_batch_is_named),
        REFUSALS(a_binding_for_an_operand_that_the_plan_lacks),
        REFUSALS(malformed_bindings),
        REFUSALS(bindings_that_put_two_outputs_together),
        REFUSALS(a_plan_of_several_jobs_cannot_be_moved),
        REFUSALS(a_null_pair_is_named),
        REFUSALS(pairs_cannot_share_an_output),
    };
    return pvt_run_group("bad plans", tests, PVT_COUNT(tests));
}
