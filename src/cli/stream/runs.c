/* Cuts a box of an array into runs of consecutive bits, each of which is one read or write. */
#include "cli/stream/runs.h"

#include <stdlib.h>

enum {
    SMALL_GAP_BITS = 128
};

static void add_grid_axis(runs *all, int64_t count, int64_t file_step, int64_t buffer_step) {
    for (int axis = all->rank++; axis > 0; axis--) {
        all->count[axis] = all->count[axis - 1];
        all->file_step_bits[axis] = all->file_step_bits[axis - 1];
        all->buffer_step_bits[axis] = all->buffer_step_bits[axis - 1];
    }
    all->count[0] = count;
    all->file_step_bits[0] = file_step;
    all->buffer_step_bits[0] = buffer_step;
}

/* Tells whether a run of `run_bits` should go on across a gap, to save a system call. */
static bool may_span_gap(run_kind kind, int64_t gap_bits, int64_t run_bits, int64_t gap_bytes,
                         bool is_padding) {
    const bool is_small = gap_bits <= max_of(run_bits, SMALL_GAP_BITS);
    return gap_bits <= 8 * gap_bytes && (kind == RUNS_TO_WRITE ? is_padding : is_small);
}

runs runs_of(const layout *where, const box *part, run_kind kind, int64_t gap_bytes) {
    runs all = {.run_bits = pv_dtype_bits(where->dtype),
                .in_buffer = {.dtype = where->dtype, .rank = where->rank}};
    int64_t span_bits = all.run_bits;
    bool inner_axes_are_whole = true;
    int order[PV_MAX_RANK];
    layout_order(where, order);
    for (int place = where->rank - 1; place >= 0; place--) {
        const int axis = order[place];
        const int64_t count = part->count[axis];
        const int64_t step = llabs(where->step_bits[axis]);
        const bool spans_gap = all.rank == 0 && may_span_gap(kind, step - span_bits, span_bits,
                                                             gap_bytes, inner_axes_are_whole);
        const bool joins = kind == RUNS_IN_ONE || spans_gap || count == 1;
        const int64_t buffer_step = joins ? step : 8 * (ceil_div(span_bits, 8) + 1) + step % 8;
        const int64_t axis_span_bits = capped_product(count - 1, buffer_step);
        span_bits = min_of(span_bits + axis_span_bits, MAX_BITS);
        if (!joins) {
            add_grid_axis(&all, count, step, buffer_step);
        } else if (all.rank == 0) {
            all.run_bits = span_bits;
        }
        const bool runs_backward = where->step_bits[axis] < 0;
        all.in_buffer.extent[axis] = count;
        all.in_buffer.step_bits[axis] = runs_backward ? -buffer_step : buffer_step;
        all.in_buffer.start_bits =
            min_of(all.in_buffer.start_bits + (runs_backward ? axis_span_bits : 0), MAX_BITS);
        inner_axes_are_whole &= count == where->extent[axis];
    }
    all.buffer_bytes = ceil_div(span_bits + 7, 8);
    return all;
}

run run_at(const runs *all, int64_t first_bit, const int64_t *index) {
    int64_t file_bit = first_bit;
    int64_t buffer_bit = first_bit % 8;
    for (int axis = 0; axis < all->rank; axis++) {
        file_bit += index[axis] * all->file_step_bits[axis];
        buffer_bit += index[axis] * all->buffer_step_bits[axis];
    }
    return (run){file_bit, buffer_bit / 8, ceil_div(file_bit % 8 + all->run_bits, 8)};
}

outcome runs_view(pv_view *view, const runs *all, int64_t first_bit, void *buffer) {
    const layout *where = &all->in_buffer;
    return check_data(pv_view_bits(view, buffer, all->buffer_bytes, where->dtype, PV_HOST,
                                   where->rank, where->extent, where->step_bits,
                                   where->start_bits + first_bit % 8),
                      NULL);
}
