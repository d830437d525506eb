/* The differential test: every back end must leave memory exactly as the oracle does.
 *
 *   PV_SEED          picks the random cases, which one build repeats exactly (default 1)
 *   PV_CASES         how many of them (default 4800), and fewer of each special kind
 *   PV_FIRST_CASE    the number to start from, to split a run between processes
 *   PV_CASE          runs that case alone, or the batch that holds it
 *   PV_WAY           plain, plan, pairs, batch or prepared: runs every case that way (see ways.h)
 *   PV_COMPILE       if 1, plans and plain calls on a GPU must run kernels compiled for the job
 *   PV_SECONDS       ends each test early, and says how far it got
 *   PV_MAX_FAILURES  how many failing cases are printed before a test gives up (default 8) */
#include "differential/ways.h"

#include "base/integers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Null unless a sanitizer is linked. */
void set_death_callback(void (*callback)(void)) __asm__("__sanitizer_set_death_callback")
    __attribute__((weak));

typedef void make_trial(pvt_trial *trial, pvt_rng *rng, int64_t number);

/* A kind of case, and how often each way is drawn for it. */
typedef struct kind {
    const char *name;
    make_trial *make;
    const int *way_percent;
} kind;

static const int usual_ways[PVT_WAY_COUNT] = {
    [PVT_PLAIN] = 70, [PVT_PLAN] = 22, [PVT_PAIRS] = 4, [PVT_BATCH] = 3, [PVT_PREPARED] = 1};
static const int batched_ways[PVT_WAY_COUNT] = {
    [PVT_PLAIN] = 10, [PVT_PLAN] = 10, [PVT_PAIRS] = 66, [PVT_BATCH] = 9, [PVT_PREPARED] = 5};
static const int array_ways[PVT_WAY_COUNT] = {
    [PVT_PLAIN] = 52, [PVT_PLAN] = 28, [PVT_PAIRS] = 13, [PVT_BATCH] = 4, [PVT_PREPARED] = 3};
static const int single_ways[PVT_WAY_COUNT] = {[PVT_PLAIN] = 80, [PVT_PLAN] = 20};
static const int plain_way[PVT_WAY_COUNT] = {[PVT_PLAIN] = 100};

/* The cases from `first` up to `end` run together, in one way. */
typedef struct group {
    int64_t first;
    int64_t end;
    pvt_way way;
    pvt_rng rng;
} group;

static pvt_way draw_way(pvt_rng *rng, const int *percent) {
    const char *forced = getenv("PV_WAY");
    int64_t left = pvt_between(rng, 0, 99);
    for (int way = 0; way < PVT_WAY_COUNT; way++) {
        left -= percent[way];
        if (forced ? strcmp(forced, pvt_way_names[way]) == 0 : left < 0) {
            return (pvt_way)way;
        }
    }
    pvt_fail("PV_WAY must be plain, plan, pairs, batch or prepared");
}

/* No group crosses a multiple of PVT_MAX_TRIALS, so a case's group follows from its number. */
static group group_of(const kind *cases, int64_t seed, int64_t number) {
    group found = {.end = number - number % PVT_MAX_TRIALS};
    const int64_t limit = found.end + PVT_MAX_TRIALS;
    while (found.end <= number) {
        found.first = found.end;
        found.rng = pvt_rng_for(~(uint64_t)seed, (uint64_t)found.first);
        found.way = draw_way(&found.rng, cases->way_percent);
        const int64_t length = found.way < PVT_BATCH
                                   ? 1
                                   : pvt_size_between(&found.rng, 2, 2 * (int64_t)PVT_MAX_TRIALS);
        found.end = pvi_min(found.first + length, limit);
    }
    return found;
}

static bool run_group(const kind *cases, int64_t seed, group *chosen) {
    static pvt_trial trials[PVT_MAX_TRIALS];
    for (int64_t number = chosen->first; number < chosen->end; number++) {
        pvt_rng rng = pvt_rng_for((uint64_t)seed, (uint64_t)number);
        pvt_trial *trial = &trials[number - chosen->first];
        *trial = (pvt_trial){.data_rng = {pvt_bits(&rng)}, .typical = 1};
        (void)snprintf(trial->label, sizeof trial->label,
                       "PV_SEED=%" PRId64 " PV_CASE=%" PRId64 " %s", seed, number, cases->name);
        cases->make(trial, &rng, number);
    }
    return pvt_run_trials(trials, (int)(chosen->end - chosen->first), chosen->way, &chosen->rng);
}

static void run_cases(const kind *cases, int64_t first, int64_t end) {
    const int64_t seed = pvt_env_number("PV_SEED", 1);
    const int64_t only = pvt_env_number("PV_CASE", -1);
    const int64_t max_failures = pvt_env_number("PV_MAX_FAILURES", 8);
    const time_t deadline = time(NULL) + pvt_env_number("PV_SECONDS", INT32_MAX);
    first = only < 0 ? first : only;
    end = only < 0 ? end : only + 1;
    int64_t failures = 0;
    int64_t ran[PVT_WAY_COUNT] = {0};
    int64_t number = first;
    while (number < end && failures < max_failures && time(NULL) <= deadline) {
        group chosen = group_of(cases, seed, number);
        failures += !run_group(cases, seed, &chosen);
        ran[chosen.way] += pvi_min(chosen.end, end) - number;
        number = pvi_min(chosen.end, end);
    }
    print_message("%" PRId64 " of %" PRId64 " cases ran, with seed %" PRId64, number - first,
                  end - first, seed);
    for (int way = 0; way < PVT_WAY_COUNT; way++) {
        print_message("%s %s %" PRId64, way == 0 ? ":" : ",", pvt_way_names[way], ran[way]);
    }
    print_message("\n");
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

static void make_dense_rows(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_dense_rows_trial(trial, rng);
}

static void make_permuted(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_permuted_trial(trial, rng);
}

static void make_format(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_layout(trial, rng, pvt_draw_format_call(trial, rng));
}

static void make_padded(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    if (number % 2 == 0) {
        pvt_draw_arrays_trial(trial, rng, PVT_PADDED);
    } else {
        pvt_draw_padded_rows_trial(trial, rng);
    }
}

static void make_indexed(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    if (number % 2 == 0) {
        pvt_draw_arrays_trial(trial, rng, PVT_INDEXED);
    } else {
        pvt_draw_indexed_rows_trial(trial, rng);
    }
}

static void make_lookup(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    static const int widths[] = {1,  2,  3,  4,  5,  6,  7,  8,  8,  8,  9,
                                 10, 10, 11, 12, 12, 12, 13, 14, 15, 16, 16};
    if (number % 2 == 0) {
        pvt_draw_arrays_trial(trial, rng, PVT_WITH_TABLE);
    } else {
        pvt_draw_table_rows_trial(trial, rng, widths[number / 2 % PVT_COUNT(widths)]);
    }
}

static void make_missing(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_arrays_trial(trial, rng, PVT_WITH_MISSING);
}

static void make_exact(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    (void)number;
    pvt_draw_arrays_trial(trial, rng, PVT_WHOLE_OFFSETS);
}

/* Every way to place elements, with every set of the options that change their values. */
static void make_combined(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    static const unsigned placings[] = {PVT_PADDED, PVT_INDEXED, PVT_PADDED, PVT_INDEXED, 0};
    static const unsigned values[] = {PVT_WITH_MISSING,  PVT_WITH_TABLE | PVT_WITH_MISSING,
                                      PVT_WITH_MISSING,  PVT_WITH_TABLE,
                                      PVT_WHOLE_OFFSETS, PVT_WHOLE_OFFSETS | PVT_WITH_MISSING};
    pvt_draw_arrays_trial(
        trial, rng, placings[number % PVT_COUNT(placings)] | values[number % PVT_COUNT(values)]);
}

static void make_arrays_in_format(pvt_trial *trial, pvt_rng *rng, int64_t number) {
    static const unsigned options[] = {
        PVT_INDEXED,      PVT_WITH_TABLE, PVT_INDEXED,
        PVT_WITH_MISSING, PVT_INDEXED,    PVT_INDEXED | PVT_WITH_TABLE | PVT_WITH_MISSING};
    pvt_draw_arrays_trial(trial, rng, PVT_IN_FORMAT | options[number % PVT_COUNT(options)]);
}

static void run_random_cases(const kind *cases, int64_t share) {
    const int64_t first = pvt_env_number("PV_FIRST_CASE", 0);
    run_cases(cases, first, first + (pvt_env_number("PV_CASES", 4800) + share - 1) / share);
}

static void rare_calls(void **state) {
    (void)state;
    run_cases(&(kind){"rare_calls", make_directed, plain_way}, 0, pvt_directed_count());
}

static void random_calls(void **state) {
    (void)state;
    run_random_cases(&(kind){"random_calls", make_random, usual_ways}, 1);
}

static void computed_scales(void **state) {
    (void)state;
    run_random_cases(&(kind){"computed_scales", make_scales, usual_ways}, 10);
}

static void narrow_codes(void **state) {
    (void)state;
    run_random_cases(&(kind){"narrow_codes", make_narrow, usual_ways}, 3);
}

static void dense_rows(void **state) {
    (void)state;
    run_random_cases(&(kind){"dense_rows", make_dense_rows, batched_ways}, 6);
}

static void permuted_axes(void **state) {
    (void)state;
    run_random_cases(&(kind){"permuted_axes", make_permuted, single_ways}, 20);
}

static void formats(void **state) {
    (void)state;
    run_random_cases(&(kind){"formats", make_format, usual_ways}, 2);
}

static void arrays_padding(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_padding", make_padded, array_ways}, 16);
}

static void arrays_indexing(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_indexing", make_indexed, array_ways}, 12);
}

static void arrays_lookup(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_lookup", make_lookup, array_ways}, 24);
}

static void arrays_missing(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_missing", make_missing, array_ways}, 20);
}

static void arrays_exact(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_exact", make_exact, array_ways}, 32);
}

static void arrays_combined(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_combined", make_combined, array_ways}, 20);
}

static void arrays_formats(void **state) {
    (void)state;
    run_random_cases(&(kind){"arrays_formats", make_arrays_in_format, array_ways}, 32);
}

static void type_pairs(void **state) {
    (void)state;
    run_cases(&(kind){"type_pairs", make_pair, usual_ways}, 0, pvt_sweep_count());
}

/* cmocka catches a fault and comes here. */
static int report_crash(void **state) {
    (void)state;
    pvt_report_crash();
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
        cmocka_unit_test_teardown(dense_rows, report_crash),
        cmocka_unit_test_teardown(permuted_axes, report_crash),
        cmocka_unit_test_teardown(formats, report_crash),
        cmocka_unit_test_teardown(arrays_padding, report_crash),
        cmocka_unit_test_teardown(arrays_indexing, report_crash),
        cmocka_unit_test_teardown(arrays_lookup, report_crash),
        cmocka_unit_test_teardown(arrays_missing, report_crash),
        cmocka_unit_test_teardown(arrays_exact, report_crash),
        cmocka_unit_test_teardown(arrays_combined, report_crash),
        cmocka_unit_test_teardown(arrays_formats, report_crash),
    };
    /* Compiling for thousands of plans would take most of an hour. */
    if (!pvt_compiles()) {
        (void)setenv("PITCHVIEW_NVRTC", "none", 1);
    }
    if (set_death_callback) {
        set_death_callback(pvt_report_crash);
    }
    return pvt_main(argc, argv, tests, PVT_COUNT(tests));
}
