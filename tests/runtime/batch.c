/* Builds the batches of batch.h, and hands them to the library. */
#include "runtime/batch.h"

#include "view/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

batch *batch_new(way how) {
    batch *test = calloc(1, sizeof *test);
    if (!test) {
        pvt_fail("out of memory");
    }
    test->way = how;
    return test;
}

batch *batch_of(way how, const char *name, int count, pvi_place dst, pvi_place src) {
    batch *test = batch_new(how);
    while (test->count < count) {
        batch_add(test, recipe_named(name), dst, src);
    }
    return test;
}

void batch_end(batch *test) {
    finish_gpus();
    batch_destroy_plans(test);
    for (int i = 0; i < test->count; i++) {
        transfer_end(&test->job[i]);
    }
    free(test);
}

void batch_add(batch *test, const recipe *how, pvi_place dst, pvi_place src) {
    assert_in_range(test->count, 0, MAX_JOBS - 1);
    transfer_begin_seeded(&test->job[test->count], how, dst, src, 1 + (uint64_t)test->count);
    test->count++;
}

void batch_add_recipes(batch *test, unsigned excluded, pvi_place dst, pvi_place src) {
    for (int i = 0; i < recipe_count; i++) {
        if (!(recipes[i].traits & excluded)) {
            batch_add(test, &recipes[i], dst, src);
        }
    }
}

static layout draw_layout(pvt_rng *rng, pv_dtype dtype, const int64_t *extent, int along) {
    const int64_t bits = pv_dtype_bits(dtype);
    layout drawn = {.dtype = dtype,
                    .start_bits = pvt_chance(rng, 70) ? 0 : 8 * pvt_between(rng, 1, 9)};
    drawn.step_bits[along] = bits;
    drawn.step_bits[1 - along] = pvi_round_up(bits * extent[along], pvt_chance(rng, 50) ? 8 : 128);
    return drawn;
}

/* The sources are integers, so that random bytes hold no NaN. */
static recipe draw_recipe(pvt_rng *rng, unsigned traits) {
    static const pv_dtype integers[] = {PV_U2,  PV_I4,          PV_U8,  PV_I8, PV_U12,
                                        PV_I16, PV_I16 | PV_BE, PV_I32, PV_I64};
    static const pv_dtype targets[] = {PV_I4,  PV_U8,   PV_U10, PV_I16,
                                       PV_F16, PV_BF16, PV_F32, PV_F64};
    recipe drawn = {.name = "varied", .rank = 2, .extent = {pvt_between(rng, 2, 9)}};
    drawn.extent[1] = pvt_size_between(rng, 16, 200);
    const pv_dtype from = PVT_PICK(rng, integers);
    pv_dtype to = PVT_PICK(rng, targets);
    const int64_t manner = pvt_between(rng, 0, 9);
    if (manner < 2) {
        drawn.op = PV_OP_COPY;
        to = from;
    } else if (manner < 6) {
        drawn.op = PV_OP_QUANTIZE;
        to = pvt_chance(rng, 50) ? PV_U8 : PV_U4;
        drawn.block[0] = pvt_chance(rng, 70) ? 1 : drawn.extent[0];
        drawn.block[1] = pvt_chance(rng, 50) ? 32 : drawn.extent[1];
        drawn.traits = pvt_chance(rng, 30) ? COUNTS_CLIPPED : 0;
    }
    if (manner >= 2 && manner < 5 && (traits & COMPUTES_SCALES)) {
        const unsigned extras[] = {0, WITH_ZERO_POINT, WITH_GLOBAL_SCALE};
        drawn.traits |= COMPUTES_SCALES | extras[manner - 2];
    }
    drawn.dst = draw_layout(rng, to, drawn.extent, 1);
    drawn.src = draw_layout(rng, from, drawn.extent, pvt_chance(rng, 80));
    return drawn;
}

void batch_add_varied(batch *test, int first, int count, unsigned traits, pvi_place dst,
                      pvi_place src) {
    assert_in_range(test->count + count, 0, MAX_JOBS);
    for (int number = first; number < first + count; number++) {
        pvt_rng rng = pvt_rng_for(1, (uint64_t)number);
        test->varied[test->count] = draw_recipe(&rng, traits);
        batch_add(test, &test->varied[test->count], dst, src);
    }
}

static void give_jobs(batch *test) {
    for (int i = 0; i < test->count; i++) {
        test->given[i] = transfer_job(&test->job[i], &test->structs[i]);
        test->dst[i] = test->structs[i].dst.data;
        test->src[i] = test->structs[i].src.data;
    }
}

static void overwrite_jobs(batch *test) {
    const size_t count = (size_t)test->count;
    memset(test->given, 0xFF, count * sizeof test->given[0]);
    memset(test->structs, 0xFF, count * sizeof test->structs[0]);
    memset((void *)test->dst, 0xFF, count * sizeof test->dst[0]);
    memset((void *)test->src, 0xFF, count * sizeof test->src[0]);
}

static pv_status create_plan(pv_plan **plan, const pv_job *job) {
    return job->op == PV_OP_QUANTIZE_AUTO
               ? pv_plan_create_many(plan, job, 1)
               : pv_plan_create(plan, job->op, job->dst, job->src, job->opt);
}

pv_status batch_prepare(batch *test) {
    const int single_plans = test->way == PLANS ? test->count : test->way == PAIRS;
    give_jobs(test);
    pv_status status =
        test->way == PREPARED ? pv_plan_create_many(test->plan, test->given, test->count) : PV_OK;
    for (int i = 0; i < single_plans && status == PV_OK; i++) {
        status = create_plan(&test->plan[i], &test->given[i]);
    }
    overwrite_jobs(test);
    return status;
}

void batch_destroy_plans(batch *test) {
    for (int i = 0; i < test->count; i++) {
        pv_plan_destroy(test->plan[i]);
        test->plan[i] = NULL;
    }
}

static pv_status run_given(const batch *test, pv_stream stream) {
    if (test->way == PAIRS) {
        return pv_plan_run_many(test->plan[0], test->dst, test->src, test->count, stream);
    }
    if (test->way == BATCH) {
        return pv_run_many(test->given, test->count, stream);
    }
    if (test->way == PREPARED) {
        return pv_plan_run(test->plan[0], NULL, NULL, stream);
    }
    pv_status status = PV_OK;
    for (int i = 0; i < test->count && status == PV_OK; i++) {
        status = test->way == PLAIN
                     ? transfer_call(&test->job[i], stream)
                     : pv_plan_run(test->plan[i], test->dst[i], test->src[i], stream);
    }
    return status;
}

pv_status batch_run(batch *test, pv_stream stream) {
    give_jobs(test);
    const pv_status status = run_given(test, stream);
    overwrite_jobs(test);
    return status;
}

void batch_restore(const batch *test) {
    for (int i = 0; i < test->count; i++) {
        transfer_restore(&test->job[i]);
    }
}

static const char *describe_job(const batch *test, int index) {
    static const char *const names[WAY_COUNT] = {"plain calls", "plans", "pairs", "a batch",
                                                 "a prepared batch"};
    static char text[200];
    const transfer *job = &test->job[index];
    const pv_view *dst = &job->memory[DST].view;
    const pv_view *src = job->how->traits & IN_ONE_BUFFER ? dst : &job->memory[SRC].view;
    (void)snprintf(text, sizeof text, "%s, job %d of %d (%s, from %s %d to %s %d)",
                   names[test->way], index, test->count, job->how->name, pvi_space_name(src->space),
                   src->device, pvi_space_name(dst->space), dst->device);
    return text;
}

const char *batch_describe(const batch *test) {
    return describe_job(test, 0);
}

static void assert_each_job(const batch *test, const char *(*bad_part)(const transfer *),
                            const char *fault) {
    for (int i = 0; i < test->count; i++) {
        const char *part = bad_part(&test->job[i]);
        if (part) {
            pvt_fail("%s: %s %s", describe_job(test, i), part, fault);
        }
    }
}

void assert_batch_is_right(const batch *test) {
    assert_each_job(test, transfer_wrong_part, "is wrong");
}

void assert_batch_is_unchanged(const batch *test) {
    assert_each_job(test, transfer_changed_part, "was written");
}

static const char *unfinished_pageable_dst(const transfer *job) {
    const pv_buffer *dst = &job->memory[DST];
    const bool done = dst->view.space != PV_HOST ||
                      memcmp(dst->memory, job->wanted[DST].memory, (size_t)dst->size_bytes) == 0;
    return done ? NULL : "dst";
}

void assert_batch_runs(batch *test) {
    const int device_before = current_device();
    pv_stream stream;
    assert_ok(pv_stream_create(&stream, test->job[0].device));
    if (batch_prepare(test) != PV_OK || batch_run(test, stream) != PV_OK) {
        pvt_fail("%s: %s", batch_describe(test), pv_last_error());
    }
    assert_int_equal(current_device(), device_before);
    assert_each_job(test, unfinished_pageable_dst, "is pageable, and wrong on return");
    assert_ok(pv_stream_sync(stream));
    assert_batch_is_right(test);
    batch_destroy_plans(test);
    assert_int_equal(current_device(), device_before);
    assert_ok(pv_stream_destroy(stream));
    batch_restore(test);
}
