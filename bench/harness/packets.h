/* Many packets of one layout, and one plan that converts any of them. */
#ifndef BENCH_PACKETS_H
#define BENCH_PACKETS_H

#include "harness/job.h"

/* It points into itself, so it is never copied. */
typedef struct packets {
    job_spec spec; /* of one packet */
    job first;     /* its views show the first packet, and its regions hold all of them */
    pv_plan *plan;
    int64_t count;
    void **dst; /* these two list the packets, each in a random order of its own */
    const void **src;
} packets;

/* Axis 0 of `all` counts the packets. Release them even if this fails. */
bool packets_prepare(packets *list, const job_spec *all, const settings *options);

/* Converts all of a `packets` in one call, without waiting for a GPU. */
bool packets_run_many(void *context);

/* Checks a few hundred pairs, spread evenly from the first in the list to the last. */
bool packets_check(const packets *list);

void packets_release(packets *list);

#endif
