/* Kept schedules, run at addresses and seeds that they were not made with, and by many threads. */
#include "base/large.h"
#include "cpu/cpu.h"
#include "cpu/reference.h"
#include "groups.h"
#include "support/support.h"

#include <pthread.h>
#include <string.h>

enum {
    ROWS = 24,
    COLUMNS = 1024,
    BLOCK = 32,
    ARRAY_BYTES = ROWS * COLUMNS * 4 + 64, /* Room for any type, at any alignment. */
    RUNNERS = 4
};

typedef struct recipe {
    const char *kernel;
    pv_dtype from;
    pv_dtype to;
    int64_t rows;
    bool has_blocks; /* The scale is a view, and otherwise a number. */
    bool computes_scales;
    bool is_stochastic; /* Such a job counts what it clips, too. */
} recipe;

static const recipe recipes[] = {
    {.kernel = "cpu.direct", .from = PV_I32 | PV_BE, .to = PV_F32, .rows = 1},
    {.kernel = "cpu.direct_chain", .from = PV_F16, .to = PV_I16, .rows = 1},
    {.kernel = "cpu.pipeline", .from = PV_U12, .to = PV_F16, .rows = ROWS},
    {.kernel = "cpu.pipeline", .from = PV_I16, .to = PV_BF16, .rows = ROWS, .has_blocks = true},
    {.kernel = "cpu.pipeline", .from = PV_I8, .to = PV_U8, .rows = ROWS, .is_stochastic = true},
    {.kernel = "cpu.scales_one_pass",
     .from = PV_BF16,
     .to = PV_I4,
     .rows = ROWS,
     .has_blocks = true,
     .computes_scales = true},
};

static const pvi_scale_config *config_of(const recipe *job) {
    static pvi_scale_config config = {
        .qmin = -7, .qmax = 7, .headroom = 1, .smallest = 0x1p-24, .largest = 65504};
    config.format[PVI_SCALE] = pvi_format_of(PV_F16);
    return job->computes_scales ? &config : NULL;
}

/* The memory of one run. Each array starts `skew` bytes after a page boundary. */
typedef struct arrays {
    pvt_buffer *buffer[3];
    uint64_t clipped;
    pvi_binding binding;
} arrays;

static void make_arrays(arrays *memory, int skew, bool in_place, uint64_t seed) {
    static const int roles[] = {PVI_DST, PVI_SRC, PVI_SCALE_ROLE};
    pvt_rng rng = {seed};
    *memory = (arrays){.binding = {.clipped = &memory->clipped, .key = seed, .first_index = seed}};
    for (int i = 0; i < 3; i++) {
        pvt_buffer *buffer = memory->buffer[i] =
            pvt_buffer_new(PV_HOST, ARRAY_BYTES, PVT_GUARD_START);
        pvt_random_bytes(&rng, buffer->host, ARRAY_BYTES);
        for (int64_t j = 0; j < ARRAY_BYTES; j++) {
            buffer->host[j] &= 0xbf; /* No float is then Inf or NaN. */
        }
        memory->binding.data[roles[i]] = buffer->host + skew;
    }
    if (in_place) {
        memory->binding.data[PVI_SRC] = memory->binding.data[PVI_DST];
    }
}

static void make_plan(pvi_plan *plan, const recipe *job, const arrays *memory, int threads) {
    static const pvi_levels no_levels;
    const int64_t extent[] = {job->rows, COLUMNS};
    const pv_view dst = pvt_view(memory->buffer[0], job->to, 2, extent, NULL, 0);
    const pv_view src = pvt_view(memory->buffer[1], job->from, 2, extent, NULL, 0);
    const pv_view scales = pvt_view(memory->buffer[2], PV_F16, 2,
                                    (const int64_t[]){job->rows, COLUMNS / BLOCK}, NULL, 0);
    plan->levels = &no_levels;
    plan->conv = (pvi_conversion){
        .from = pvi_format_of(job->from),
        .to = pvi_format_of(job->to),
        .action = pv_dtype_is_integer(job->to) ? PVI_QUANTIZE : PVI_PROMOTE,
        .rounding = job->is_stochastic ? PV_ROUND_STOCHASTIC : PV_ROUND_EVEN,
        .has = {[PVI_SCALE] = true},
        .number = {[PVI_SCALE] = 0.375},
    };
    pvi_plan_begin(plan, &dst);
    pvi_plan_add_array(plan, PVI_DST, &dst);
    pvi_plan_add_array(plan, PVI_SRC, &src);
    pvi_plan_add_ordinal(plan);
    if (job->has_blocks) {
        pvi_plan_add_param(plan, PVI_SCALE, &(const pv_param)PV_BLOCKS(&scales, 1, BLOCK), &dst);
    }
    plan->clipped = job->is_stochastic ? memory->binding.clipped : NULL;
    plan->threads = threads;
    pvi_plan_simplify(plan);
}

/* Schedules a job on aligned arrays, which are released, from a plan that is then overwritten. */
static pvi_cpu_schedule *make_schedule(const recipe *job, int threads) {
    arrays decoy;
    pvi_plan plan;
    pvi_cpu_schedule *schedule = NULL;
    make_arrays(&decoy, 0, false, 0);
    make_plan(&plan, job, &decoy, threads);
    assert_ok(pvi_cpu_schedule_create(&schedule, &plan, config_of(job)));
    memset(&plan, PVT_POISON, sizeof plan);
    pvt_release_buffers();
    return schedule;
}

static void assert_as_reference_would(const recipe *job, const arrays *result, int skew,
                                      bool in_place, uint64_t seed) {
    arrays wanted;
    pvi_plan plan;
    make_arrays(&wanted, skew, in_place, seed);
    make_plan(&plan, job, &wanted, 1);
    pvi_plan_bind(&plan, &wanted.binding);
    if (job->computes_scales) {
        pvi_reference_scales(&plan, config_of(job));
    }
    pvi_reference_run(&plan);
    for (int i = 0; i < 3; i++) {
        if (memcmp(result->buffer[i]->host, wanted.buffer[i]->host, ARRAY_BYTES) != 0) {
            pvt_fail("%s at %s: array %d differs, at skew %d", job->kernel, pv_isa(), i, skew);
        }
    }
    assert_int_equal(result->clipped, wanted.clipped);
    assert_int_equal(wanted.clipped > 0, job->is_stochastic);
}

static void check_bindings(const recipe *job, int threads) {
    static const int skews[] = {0, 1, 4, 16, 62};
    const bool can_be_in_place = pv_dtype_bits(job->from) == pv_dtype_bits(job->to);
    pvi_cpu_schedule *schedule = make_schedule(job, threads);
    for (int i = 0; i < PVT_COUNT(skews) << can_be_in_place; i++) {
        const int skew = skews[i % PVT_COUNT(skews)];
        const bool in_place = i >= PVT_COUNT(skews);
        arrays memory;
        make_arrays(&memory, skew, in_place, (uint64_t)i + 1);
        assert_ok(pvi_cpu_schedule_run(schedule, &memory.binding));
        assert_as_reference_would(job, &memory, skew, in_place, (uint64_t)i + 1);
        pvt_release_buffers();
    }
    pvi_cpu_schedule_destroy(schedule);
}

static void any_alignment_and_seed_and_in_place(void **state) {
    (void)state;
    for (int i = 0; i < PVT_COUNT(recipes); i++) {
        check_bindings(&recipes[i], 1);
        pvi_treat_as_large(true); /* This brings non-temporal stores, and threads. */
        check_bindings(&recipes[i], 3);
        pvi_treat_as_large(false);
    }
}

typedef struct runner {
    const pvi_cpu_schedule *schedule;
    pthread_barrier_t *start;
    arrays memory;
    pv_status status;
} runner;

static void *run_repeatedly(void *context) {
    runner *self = context;
    pthread_barrier_wait(self->start);
    for (int i = 0; i < 20 && self->status == PV_OK; i++) {
        self->memory.clipped = 0;
        self->status = pvi_cpu_schedule_run(self->schedule, &self->memory.binding);
    }
    return NULL;
}

static void many_threads_run_one_schedule(void **state) {
    (void)state;
    for (const recipe *job = recipes; job < recipes + PVT_COUNT(recipes); job++) {
        pvi_cpu_schedule *schedule = make_schedule(job, 1);
        pthread_barrier_t start;
        pthread_t threads[RUNNERS];
        runner runners[RUNNERS];
        assert_int_equal(pthread_barrier_init(&start, NULL, RUNNERS), 0);
        for (int i = 0; i < RUNNERS; i++) {
            runners[i] = (runner){.schedule = schedule, .start = &start};
            make_arrays(&runners[i].memory, i, false, (uint64_t)i);
            assert_int_equal(pthread_create(&threads[i], NULL, run_repeatedly, &runners[i]), 0);
        }
        for (int i = 0; i < RUNNERS; i++) {
            assert_int_equal(pthread_join(threads[i], NULL), 0);
        }
        for (int i = 0; i < RUNNERS; i++) {
            assert_ok(runners[i].status);
            assert_as_reference_would(job, &runners[i].memory, i, false, (uint64_t)i);
        }
        assert_int_equal(pthread_barrier_destroy(&start), 0);
        pvi_cpu_schedule_destroy(schedule);
    }
}

static void explanations_name_the_code(void **state) {
    (void)state;
    arrays memory;
    pvi_plan plan;
    make_arrays(&memory, 0, false, 0);
    for (const recipe *job = recipes; job < recipes + PVT_COUNT(recipes); job++) {
        make_plan(&plan, job, &memory, 1);
        const pvi_kernel_choice choice = pvi_cpu_explain(&plan, config_of(job));
        const bool is_fastest = job == recipes || job->computes_scales;
        assert_string_equal(choice.kernel, job->kernel);
        assert_int_equal(choice.reason[0] == 0, is_fastest);
    }
}

int run_schedule_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_alignment_and_seed_and_in_place),
        cmocka_unit_test(many_threads_run_one_schedule),
        cmocka_unit_test(explanations_name_the_code),
    };
    int failures = 0;
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    for (int i = 0; i < count; i++) {
        if (backends[i].space == PV_HOST && backends[i].level != PVT_REFERENCE) {
            pvt_use_backend(&backends[i]);
            failures += pvt_run_group("schedules", tests, PVT_COUNT(tests));
        }
    }
    return failures;
}
