/* The indices of --take. Step k of a tile's take axis is index[k] of the cropped input, and a
 * negative index skips its step. The list is read a tile's worth at a time, like any other input.
 */
#ifndef CLI_STREAM_TAKE_H
#define CLI_STREAM_TAKE_H

#include "cli/stream/input.h"

typedef struct take_step {
    int64_t index;  /* in the input */
    int64_t place;  /* among the loaded steps */
    int64_t nearby; /* take_copy() puts here an index that counts from the start of a read */
} take_step;

enum {
    /* The memory for each step of a tile: its index as stored and as `f64`, its take_step, and as
     * much again for sorting. */
    TAKE_STEP_BYTES = 16 + 2 * sizeof(take_step)
};

/* A zeroed list is closed. */
struct index_list {
    input file;
    int axis;
    int64_t count;
    int64_t largest; /* or -1 if no step is taken */
    bool ascends;    /* no index is below an earlier one, skipped steps aside */
    bool skips;
    /* The steps that are loaded. */
    int64_t loaded_first;
    int64_t loaded_count;
    pv_buffer indices; /* `f64`, in the list's order */
    pv_buffer sorted;  /* a take_step for each that is not skipped, by index */
    int64_t sorted_count;
};

/* Opens the list, and checks every index against the input's cropped extent, unless that is still
 * open. */
outcome take_open(index_list *take, const request *req, const input *in);
void take_close(index_list *take);

/* Makes an input read by these indices from now on. */
outcome input_take(input *in, index_list *take, int64_t held_bytes);

/* Whether a pipe can deliver the input's steps one after the other. */
static inline bool take_streams(const input *in) {
    return in->take->ascends && in->take->axis == 0 && in->data.stored.step_bits[0] > 0 &&
           in->crop[0].step > 0;
}

outcome take_load(index_list *take, int64_t first, int64_t count);

/* Whether a loaded step is skipped. */
static inline bool take_skips(const index_list *take, int64_t step) {
    return ((const double *)take->indices.memory)[step - take->loaded_first] < 0;
}

static inline take_step *take_sorted(const index_list *take) {
    return take->sorted.memory;
}

/* Counts the sorted steps from `first` on whose indices are at most `most_gap` apart, and lie
 * within `window` indices. */
int64_t take_count_nearby(const index_list *take, int64_t first, int64_t most_gap, int64_t window);

/* Copies `count` of the sorted steps into a tile, from a view whose take axis starts at `origin`.
 */
outcome take_copy(index_list *take, int64_t first, int64_t count, const pv_view *tile,
                  const pv_view *nearby, int64_t origin);

#endif
