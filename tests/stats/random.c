/* Random calls against the oracle. PV_SEED and PV_CASES choose them, PV_CASE repeats one, and
 * PV_ELEMENTS sets their size. */
#include "stats/trial.h"

#include "base/large.h"

#include <stdio.h>
#include <string.h>

static void describe(const pvt_measuring *trial, int64_t number) {
    char text[PV_DESCRIPTION_SIZE];
    print_error("PV_CASE=%lld: threads %d, flags %u, missing %lld, %d levels%s%s\n  src %s at %p\n",
                (long long)number, trial->opt.threads, trial->opt.flags,
                (long long)trial->opt.missing, trial->opt.level_count,
                trial->opt.low_bits ? ", low bits" : "",
                trial->as_large ? ", treated as large" : "",
                pv_view_describe(&trial->src, text, sizeof text), trial->src.data);
    for (int i = 0; i < PVT_STATISTICS; i++) {
        if (trial->out[i].dtype != 0) {
            print_error("  out %d %s\n", i, pv_view_describe(&trial->out[i], text, sizeof text));
        }
    }
}

static pv_status measure(const pvt_measuring *trial) {
    const pv_stats out = pvt_stats_of(trial->out);
    pvt_push();
    pvi_treat_as_large(trial->as_large);
    const pv_status status = pv_measure(&out, &trial->src, &trial->opt, NULL);
    pvi_treat_as_large(false);
    pvt_pull();
    return status;
}

/* Runs the call twice, with different numbers of threads. Returns what is wrong, or NULL. */
static const char *run_trial(pvt_measuring *trial) {
    const pvt_buffer *first[PVT_STATISTICS] = {NULL};
    if (measure(trial) != PV_OK) {
        return pv_last_error();
    }
    for (int i = 0; i < PVT_STATISTICS; i++) {
        const pvt_buffer *buffer = trial->out_buffer[i];
        first[i] = buffer ? pvt_buffer_of(PV_HOST, buffer->host, buffer->size_bytes) : NULL;
    }
    const char *fault = pvt_judge_measuring(trial);
    if (fault) {
        return fault;
    }
    trial->opt.threads = trial->opt.threads == 1 ? 3 : 1;
    if (measure(trial) != PV_OK) {
        return pv_last_error();
    }
    for (int i = 0; i < PVT_STATISTICS; i++) {
        if (first[i] &&
            memcmp(first[i]->host, trial->out_buffer[i]->host, (size_t)first[i]->size_bytes) != 0) {
            return "a second run gave other bits";
        }
    }
    return NULL;
}

static void random_calls_match_the_oracle(void **state) {
    (void)state;
    const uint64_t seed = (uint64_t)pvt_env_number("PV_SEED", 1);
    const int64_t only = pvt_env_number("PV_CASE", -1);
    const int64_t end = only >= 0 ? only + 1 : pvt_env_number("PV_CASES", 300);
    const int64_t elements = pvt_env_number("PV_ELEMENTS", 4000);
    for (int64_t number = only >= 0 ? only : 0; number < end; number++) {
        pvt_rng rng = pvt_rng_for(seed, (uint64_t)number);
        pvt_measuring trial;
        pvt_draw_measuring(&trial, &rng, number % 16 == 0 ? 20 * elements : elements);
        const char *fault = run_trial(&trial);
        if (fault) {
            describe(&trial, number);
            pvt_fail("%s", fault);
        }
        pvt_release_buffers();
    }
}

int pvt_test_random(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_calls_match_the_oracle)};
    return pvt_run_group_on_backends("random statistics", tests, PVT_COUNT(tests));
}
