/* A suite is a list of jobs, the way to measure one, and the way to sum them up. */
#ifndef BENCH_SUITE_H
#define BENCH_SUITE_H

#include "harness/spec.h"

typedef enum outcome {
    FILTERED_OUT,
    NOT_RUN,
    SKIPPED,
    FAILED,
    PASSED
} outcome;

typedef struct result {
    job_spec spec;
    int number; /* of the item in its suite */
    outcome state;
    int64_t bytes;
    int64_t forced_bytes; /* not credited, but they must move: partial sectors, a second pass */
    double seconds;
    double baseline_seconds; /* for the same bytes; 0 if there is no baseline */
    /* Zero if the library was not asked. Its texts are static, so they have the same addresses in
     * every worker process. */
    pv_explanation explained;
    double plan_seconds;     /* what creating a plan took, which includes any compiling */
    char note[MESSAGE_SIZE]; /* more figures to print, or why the item was skipped */
    char failure[MESSAGE_SIZE];
} result;

typedef struct suite {
    const char *name;
    const char *baseline; /* what the ratios compare with */
    int count;
    bool needs_gpu;
    bool is_sweep; /* too many items to print each */
    /* An item that does not apply to the device under test is given no name. */
    job_spec (*make)(int item, const settings *options);
    /* Times `out->spec` into the rest of `*out`, and checks its output. If the item cannot be
     * measured in this build, it sets the state to SKIPPED and returns true. */
    bool (*measure)(result *out, const settings *options);
    void (*summarize)(const result *results, int count, const settings *options); /* or NULL */
} suite;

/* Speed as a multiple of the baseline's. */
static inline double result_ratio(const result *item) {
    return item->state == PASSED && item->seconds > 0 ? item->baseline_seconds / item->seconds : 0;
}

/* The same, with credit for all the bytes that must move. */
static inline double result_forced_ratio(const result *item) {
    return item->bytes > 0 ? result_ratio(item) * (double)(item->bytes + item->forced_bytes) /
                                 (double)item->bytes
                           : 0;
}

/* The whole program, given its suites. Returns the exit status. */
int bench_main(int argc, char **argv, const suite *const *suites, int count);

#endif
