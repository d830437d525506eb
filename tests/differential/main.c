/* The differential test: every back end must leave memory exactly as the oracle does.
 *
 *   PV_SEED          picks the random cases, which one build repeats exactly (default 1)
 *   PV_CASES         how many of them (default 6000), and fewer of each special kind
 *   PV_FIRST_CASE    the number to start from, to split a run between processes
 *   PV_CASE          runs that case alone
 *   PV_SECONDS       ends each test early, and says how far it got
 *   PV_MAX_FAILURES  how many failing cases are printed before a test gives up (default 8) */
#include "differential/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* Null unless a sanitizer is linked. */
void set_death_callback(void (*callback)(void)) __asm__("__sanitizer_set_death_callback")
    __attribute__((weak));

typedef void make_trial(pvt_trial *trial, pvt_rng *rng, int64_t number);

static void run_cases(const char *name, make_trial *make, int64_t first, int64_t end) {
    const int64_t seed = pvt_env_number("PV_SEED", 1);
    const int64_t only = pvt_env_number("PV_CASE", -1);
    const int64_t max_failures = pvt_env_number("PV_MAX_FAILURES", 8);
    const time_t deadline = time(NULL) + pvt_env_number("PV_SECONDS", INT32_MAX);
    first = only < 0 ? first : only;
    end = only < 0 ? end : only + 1;
    int64_t failures = 0;
    int64_t number = first;
    for (; number < end && failures < max_failures && time(NULL) <= deadline; number++) {
        pvt_rng rng = pvt_rng_for((uint64_t)seed, (uint64_t)number);
        pvt_trial trial = {.data_rng = {pvt_bits(&rng)}, .typical = 1};
        (void)snprintf(trial.label, sizeof trial.label,
                       "PV_SEED=%" PRId64 " PV_CASE=%" PRId64 " %s", seed, number, name);
        make(&trial, &rng, number);
        failures += pvt_trial_run(&trial) != 0;
    }
    print_message("%" PRId64 " of %" PRId64 " cases ran, with seed %" PRId64 "\n", number - first,
                  end - first, seed);
    assert_true(number > first);
    assert_int_equal(failures, 0);
}

static void make_random(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    static const pvt_style styles[] = {PVT_TINY,   PVT_TINY,       PVT_TINY,       PVT_ROWS,
                                       PVT_ROWS,   PVT_ROWS,       PVT_ROWS,       PVT_ROWS,
                                       PVT_NARROW, PVT_TRANSPOSED, PVT_TRANSPOSED, PVT_RECORDS,
                                       PVT_NARROW, PVT_RECORDS,    PVT_BOX};
    const pvt_style style = styles[number % PVT_COUNT(styles)];
    pvt_draw_call(trial, rng, style);
    pvt_draw_layout(trial, rng, style);
}

static void make_pair(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)rng;
    pvt_sweep_trial(trial, number % pvt_sweep_count());
}

static void make_directed(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)rng;
    pvt_directed_trial(trial, number % pvt_directed_count());
}

static void make_scales(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_scales_trial(trial, rng);
}

static void make_narrow(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_narrow_trial(trial, rng);
}

static void run_random_cases(const char *name, make_trial *make, int64_t share) {
    const int64_t first = pvt_env_number("PV_FIRST_CASE", 0);
    run_cases(name, make, first, first + (pvt_env_number("PV_CASES", 6000) + share - 1) / share);
}

static void rare_calls(void **state) {
    (void)state;
    run_cases("rare_calls", make_directed, 0, pvt_directed_count());
}

static void random_calls(void **state) {
    (void)state;
    run_random_cases("random_calls", make_random, 1);
}

static void computed_scales(void **state) {
    (void)state;
    run_random_cases("computed_scales", make_scales, 10);
}

static void narrow_codes(void **state) {
    (void)state;
    run_random_cases("narrow_codes", make_narrow, 3);
}

static void type_pairs(void **state) {
    (void)state;
    run_cases("type_pairs", make_pair, 0, pvt_sweep_count());
}

/* cmocka catches a fault and comes here. */
static int report_crash(void **state) {
    (void)state;
    pvt_trial_report_crash();
    pvt_release_buffers();
    return 0;
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(type_pairs, report_crash),
        cmocka_unit_test_teardown(rare_calls, report_crash),
        cmocka_unit_test_teardown(random_calls, report_crash),
        cmocka_unit_test_teardown(computed_scales, report_crash),
        cmocka_unit_test_teardown(narrow_codes, report_crash),
    };
    if (set_death_callback) {
        set_death_callback(pvt_trial_report_crash);
    }
    return pvt_main(argc, argv, tests, PVT_COUNT(tests));
}
