/* What every part of the benchmark shares: the settings of a run, and its way of failing. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <pitchview/pitchview.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum {
    MAX_REPEATS = 99,
    MESSAGE_SIZE = 400
};

typedef struct settings {
    bool on_gpu;
    bool compiled; /* calls set PV_SPECIALIZE */
    bool once;     /* one call for each item, in this process: for a profiler or a debugger */
    bool verbose;  /* a row for each item of a sweep too */
    bool describe; /* print the jobs as JSON and run nothing */
    int threads;
    int repeats;
    double size; /* multiplies the bytes that each job moves */
    int seed;
    const char *filter;
    const char *csv_path;
} settings;

/* Records why the present item failed, and returns false. */
bool failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns whether a call to the library succeeded, and records its message if it did not. */
bool succeeded(pv_status status);

const char *last_failure(void);

static inline int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t count, int64_t unit) {
    return (count + unit - 1) / unit;
}

#endif
