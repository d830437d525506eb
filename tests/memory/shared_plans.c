/* Many threads run one plan on the CPU at once, each with bindings of its own. */
#include "memory/groups.h"
#include "support/support.h"

#include <pthread.h>
#include <string.h>

enum {
    THREADS = 6,
    ROUNDS = 12,
    SIDE = 67
};

typedef struct arrays {
    int16_t src[SIDE][SIDE];
    int8_t dst[SIDE * SIDE + 16];
    float scale[SIDE];
} arrays;

typedef struct runner {
    const pv_plan *plan;
    pv_op op;
    uint64_t number;
    arrays got;
    arrays wanted;
    pv_status status;
    int wrong_rounds;
} runner;

/* A transpose with a scale for each row and stochastic rounding. Its views point into `memory`. */
typedef struct call {
    pv_view dst;
    pv_view src;
    pv_view scale;
    pv_options opt;
} call;

static pv_status describe(call *into, arrays *memory, int shift_bytes, uint64_t seed) {
    const int64_t extent[] = {SIDE, SIDE};
    pv_status status = pv_view_dense(&into->src, memory->src, PV_I16, PV_HOST, 2, extent);
    status |= pv_view_dense(&into->dst, memory->dst + shift_bytes, PV_I8, PV_HOST, 2, extent);
    status |= pv_view_2d(&into->scale, memory->scale, PV_F32, PV_HOST, SIDE, 1, sizeof(float));
    into->dst.pitch[0] = 1;
    into->dst.pitch[1] = SIDE;
    into->opt = (pv_options){
        .scale = PV_ARRAY(&into->scale), .rounding = PV_ROUND_STOCHASTIC, .seed = seed};
    return status;
}

static void run_round(runner *self, int round) {
    pvt_rng rng = pvt_rng_for(self->number, (uint64_t)round);
    const uint64_t seed = pvt_bits(&rng);
    pvt_random_bytes(&rng, &self->got, sizeof self->got);
    for (int row = 0; row < SIDE; row++) {
        self->got.scale[row] = (float)pvt_between(&rng, 200, 400);
    }
    memcpy(&self->wanted, &self->got, sizeof self->got);
    call plain;
    self->status |= describe(&plain, &self->wanted, round, seed);
    self->status |=
        self->op == PV_OP_QUANTIZE
            ? pv_quantize(&plain.dst, &plain.src, &plain.opt, NULL)
            : pv_quantize_auto(&plain.dst, &plain.src, PV_METHOD_ABSMAX, &plain.opt, NULL);
    const pv_bindings bindings = {.dst = self->got.dst + round,
                                  .src = self->got.src,
                                  .scale = self->got.scale,
                                  .seed = &seed};
    self->status |= pv_plan_run_with(self->plan, &bindings, NULL);
    self->wrong_rounds +=
        memcmp((const uint8_t *)&self->got, (const uint8_t *)&self->wanted, sizeof self->got) != 0;
}

static void *run_rounds(void *data) {
    for (int round = 0; round < ROUNDS; round++) {
        run_round(data, round);
    }
    return NULL;
}

static void assert_threads_share(pv_op op) {
    static runner runners[THREADS];
    static arrays unused;
    pthread_t threads[THREADS];
    call planned;
    pv_plan *plan;
    assert_ok(describe(&planned, &unused, 0, 0));
    const pv_job job = {.op = op, .dst = &planned.dst, .src = &planned.src, .opt = &planned.opt};
    assert_ok(pv_plan_create_many(&plan, &job, 1));
    for (int i = 0; i < THREADS; i++) {
        runners[i] = (runner){.plan = plan, .op = op, .number = (uint64_t)i};
        assert_int_equal(pthread_create(&threads[i], NULL, run_rounds, &runners[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    pv_plan_destroy(plan);
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(runners[i].status, PV_OK);
        assert_int_equal(runners[i].wrong_rounds, 0);
    }
}

static void threads_run_one_plan_at_once(void **state) {
    (void)state;
    assert_threads_share(PV_OP_QUANTIZE);
    assert_threads_share(PV_OP_QUANTIZE_AUTO);
}

int test_shared_plans(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_run_one_plan_at_once)};
    return pvt_run_group_on_backends("shared plans", tests, PVT_COUNT(tests));
}
