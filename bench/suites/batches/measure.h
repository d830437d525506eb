/* The ways in which the suite `batches` measures a row. Each fills in `*out` and checks the output.
 */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "harness/batch.h"
#include "harness/packets.h"
#include "harness/suite.h"

/* These run a list of jobs against a dense copy: prepared, by pv_run_many(), and call by call. */
bool measure_prepared(result *out, batch *list, const settings *options);
bool measure_run_many(result *out, batch *list, const settings *options);
bool measure_plain_calls(result *out, batch *list, const settings *options);

/* Runs a prepared list of dense copies against cub::DeviceMemcpy::Batched. */
bool measure_against_cub(result *out, batch *list, const settings *options);

/* Times pv_run_many() until it returns, for each job, against a budget of 1 us. */
bool measure_host_time(result *out, batch *list, const settings *options);

/* These run pv_plan_run_many() against a dense copy, and against a dense upload. */
bool measure_packets(result *out, packets *list, const settings *options);
bool measure_uploads(result *out, packets *list, const settings *options);

/* These run pv_plan_run() on one packet at a time: against an empty kernel's launch, and against a
 * plain loop, which takes only big-endian 16-bit samples to floats. */
bool measure_against_launch(result *out, packets *list, const settings *options);
bool measure_against_loop(result *out, packets *list, const settings *options);

#endif
