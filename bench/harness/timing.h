/* Timing. Every figure is the median of repeated samples, in seconds for one call. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "harness/bench.h"

typedef struct task {
    bool (*call)(void *context);
    void *context;
    double seconds;
} task;

/* Times work in the GPU's stream by events, over launches that follow each other with no gap. */
bool time_with_events(task *work, const settings *options);

/* Times tasks on the host's clock, in turns, so that a busy machine slows them alike. A sample is
 * `batch` calls; the wait for the GPU after them is part of it if `with_wait`. */
bool time_in_turns(task *tasks, int count, int batch, bool with_wait, const settings *options);

/* The settings for a task of microseconds, whose samples vary more. A reduced size adds none. */
settings with_more_repeats(const settings *options);

/* Sorts the values. */
double median_of(double *values, int count);

double wall_seconds(void);

#endif
