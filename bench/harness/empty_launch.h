/* Times a tiny call against the least that a GPU can be asked for: launching an empty kernel. */
#ifndef BENCH_EMPTY_LAUNCH_H
#define BENCH_EMPTY_LAUNCH_H

#include "harness/suite.h"
#include "harness/timing.h"

/* Sets both times in `*out`. They include the wait for the GPU, so a slow kernel shows as well as a
 * slow call; the note gives the times without the wait. On a CPU there is no baseline. */
bool time_against_launch(result *out, task ours, const settings *options);

#endif
