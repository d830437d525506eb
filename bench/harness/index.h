/* A job's index: the positions of one axis, shuffled by the seed. */
#ifndef BENCH_INDEX_H
#define BENCH_INDEX_H

#include "harness/arena.h"

/* It is good until the next one is prepared. */
typedef struct shuffled_index {
    pv_view view;
    /* In host memory: the source's position for each of the destination's. NULL with no index. */
    const int32_t *origin;
} shuffled_index;

/* Makes the index that a job describes, if any, and points `opt` to it. */
bool index_prepare(shuffled_index *out, pv_options *opt, const job_spec *spec,
                   const settings *options);

static inline int64_t index_origin(const shuffled_index *index, int64_t position) {
    return index->origin ? index->origin[position] : position;
}

#endif
