/* The oracle's indices. It gathers every operand into an array with one position for each step,
 * converts those as any other call, and scatters the outputs of the steps that count. */
#include "support/oracle.h"

#include <stdlib.h>

typedef struct gathered {
    pvt_call call; /* without indices, on arrays of its own */
    int64_t count; /* of the steps */
    int64_t *position[PVT_SRC + 1];
    bool *skipped;
    int64_t *arrivals; /* for each position of dst, the steps that write it */
    bool *clipped;     /* for each component of the steps */
} gathered;

static pvt_wide position_of(const pvt_call *call, int side, int64_t step) {
    const pv_view *index = &call->view[pvt_index_role(side)];
    if (!pvt_has(call, pvt_index_role(side))) {
        return step;
    }
    return pvt_integer_of(index->dtype, pvt_get(index, &(pvt_cursor){.index = {step}}));
}

static int64_t step_count(const pvt_call *call) {
    return pvt_converted_shape(call).extent[call->opt.index_axis];
}

/* pv_compute_scales() has no dst, which then counts as having a position for each step. */
static int64_t position_count(const pvt_call *call, int side) {
    return pvt_has(call, side) ? call->view[side].extent[call->opt.index_axis] : step_count(call);
}

static bool is_too_large(const pvt_call *call, int64_t step) {
    return position_of(call, PVT_SRC, step) >= position_count(call, PVT_SRC) ||
           position_of(call, PVT_DST, step) >= position_count(call, PVT_DST);
}

/* A call with no elements neither refuses nor counts an index. */
static uint64_t count_too_large(const pvt_call *call) {
    const pv_view shape = pvt_converted_shape(call);
    const int64_t steps = pv_view_count(&shape) > 0 ? step_count(call) : 0;
    uint64_t count = 0;
    for (int64_t step = 0; step < steps; step++) {
        count += is_too_large(call, step);
    }
    return count;
}

bool pvt_has_large_index(const pvt_call *call) {
    return pvt_has_index(call) && count_too_large(call) > 0;
}

static void read_indices(gathered *steps, const pvt_call *call) {
    const pv_view shape = pvt_converted_shape(call);
    const bool is_empty = pv_view_count(&shape) == 0;
    steps->count = step_count(call);
    steps->position[PVT_DST] = pvt_new_zeros(steps->count, sizeof(int64_t));
    steps->position[PVT_SRC] = pvt_new_zeros(steps->count, sizeof(int64_t));
    steps->skipped = pvt_new_zeros(steps->count, sizeof(bool));
    steps->arrivals = pvt_new_zeros(position_count(call, PVT_DST), sizeof(int64_t));
    for (int64_t step = 0; step < steps->count; step++) {
        const pvt_wide from = position_of(call, PVT_SRC, step);
        const pvt_wide to = position_of(call, PVT_DST, step);
        steps->skipped[step] = is_empty || is_too_large(call, step) || from < 0 || to < 0;
        if (!steps->skipped[step]) {
            steps->position[PVT_SRC][step] = (int64_t)from;
            steps->position[PVT_DST][step] = (int64_t)to;
            steps->arrivals[to]++;
        }
    }
}

/* Copies a role's elements between the call's view and the gathered one. */
static void move(const gathered *steps, const pvt_call *call, int role, bool scatters) {
    const pv_view *own = &steps->call.view[role];
    const int axis = call->opt.index_axis;
    const int side = pvt_indexed_side(call, role);
    pvt_cursor at = {0};
    for (bool more = pv_view_count(own) > 0; more; more = pvt_advance(&at, own)) {
        pvt_cursor there = at;
        if (side >= 0) {
            if (steps->skipped[at.index[axis]]) {
                continue;
            }
            there.index[axis] = steps->position[side][at.index[axis]];
        }
        if (scatters) {
            pvt_put(&call->view[role], &there, pvt_get(own, &at));
        } else {
            pvt_put(own, &at, pvt_get(&call->view[role], &there));
        }
    }
}

/* Outputs are gathered too, since encoding keeps some of their bits. */
static void gather_and_convert(gathered *steps, const pvt_call *call) {
    *steps = (gathered){.call = *call};
    read_indices(steps, call);
    steps->call.view[PVT_SRC_INDEX].dtype = steps->call.view[PVT_DST_INDEX].dtype = 0;
    for (int role = PVT_DST; role <= PVT_GLOBAL_SCALE; role++) {
        if (!pvt_has(call, role)) {
            continue;
        }
        pv_view shape = call->view[role];
        if (pvt_indexed_side(call, role) >= 0) {
            shape.extent[call->opt.index_axis] = steps->count;
        }
        steps->call.view[role] = pvt_new_array(&shape, shape.dtype);
        steps->call.view[role].flags = shape.flags;
        move(steps, call, role, false);
    }
    if (pvt_computes_scales(call)) {
        pvt_oracle_scales_of_data(&steps->call, steps->skipped);
    }
    const pv_view shape = pvt_converted_shape(call);
    steps->clipped = pvt_new_zeros(pvt_component_count(&shape), sizeof(bool));
    if (pvt_has(call, PVT_DST)) {
        pvt_oracle_convert(&steps->call, steps->clipped);
    }
}

static void release(const gathered *steps) {
    for (int role = PVT_DST; role <= PVT_GLOBAL_SCALE; role++) {
        if (pvt_has(&steps->call, role)) {
            free(steps->call.view[role].data);
        }
    }
    free(steps->position[PVT_DST]);
    free(steps->position[PVT_SRC]);
    free(steps->skipped);
    free(steps->arrivals);
    free(steps->clipped);
}

static bool has_rival(const gathered *steps, int64_t step) {
    return !steps->skipped[step] && steps->arrivals[steps->position[PVT_DST][step]] > 1;
}

static bool is_placed_output(const pvt_call *call, int role) {
    return pvt_has(call, role) && pvt_is_written(call, role) &&
           pvt_indexed_side(call, role) == PVT_DST;
}

pvt_clips pvt_oracle_steps(const pvt_call *call) {
    gathered steps;
    gather_and_convert(&steps, call);
    for (int role = PVT_DST; role <= PVT_GLOBAL_SCALE; role++) {
        if (pvt_has(call, role) && pvt_is_written(call, role) &&
            !(call->view[role].flags & PV_READ_ONLY)) {
            move(&steps, call, role, true);
        }
    }
    pvt_clips clips = {count_too_large(call), 0};
    const pv_view shape = pvt_converted_shape(call);
    pvt_cursor at = {0};
    for (bool more = pvt_counts_values(call) && pv_view_count(&shape) > 0; more;
         more = pvt_advance(&at, &shape)) {
        const int64_t step = at.index[call->opt.index_axis];
        /* A step that loses may be converted with the scale of the one that wins. */
        const bool may_clip = steps.clipped[at.number] ||
                              (has_rival(&steps, step) && is_placed_output(call, PVT_SCALE));
        clips.most += may_clip && !steps.skipped[step];
        clips.doubtful += may_clip && has_rival(&steps, step);
    }
    release(&steps);
    return clips;
}

/* Whether the element of `got` at `there`, with any scales computed for it, is the steps' at `at`.
 */
static bool is_result_of(const pvt_call *got, pvt_cursor there, const gathered *steps,
                         pvt_cursor at) {
    bool same = true;
    for (int role = PVT_SCALE; role <= PVT_OFFSET; role++) {
        if (is_placed_output(got, role)) {
            const pvt_cursor slot = pvt_entry_for(got, role, &there);
            const pvt_cursor entry = pvt_entry_for(&steps->call, role, &at);
            same &= pvt_get(&got->view[role], &slot) == pvt_get(&steps->call.view[role], &entry);
        }
    }
    for (int part = 0; part <= pv_dtype_is_complex(got->target); part++) {
        at.part = there.part = part;
        same &= pvt_same_result(got, pvt_get_whole(got, PVT_DST, &there),
                                pvt_get_whole(&steps->call, PVT_DST, &at));
    }
    return same;
}

/* Whether each element that several steps write is the result of one of them. */
static bool rivals_are_whole(const pvt_call *got, const gathered *steps) {
    const int axis = got->opt.index_axis;
    const pv_view *results = &steps->call.view[PVT_DST];
    const pv_view explained = pvt_new_array(&got->view[PVT_DST], PV_U8);
    bool all = true;
    for (int pass = 0; pass < 2; pass++) {
        pvt_cursor at = {0};
        for (bool more = pv_view_count(results) > 0; more; more = pvt_advance(&at, results)) {
            if (at.part != 0 || !has_rival(steps, at.index[axis])) {
                continue;
            }
            pvt_cursor there = at;
            there.index[axis] = steps->position[PVT_DST][at.index[axis]];
            uint8_t *flag = pv_view_address(&explained, there.index);
            all &= pass == 0 || *flag;
            *flag = *flag || is_result_of(got, there, steps, at);
        }
    }
    free(explained.data);
    return all;
}

static void copy_rivals(const pvt_call *to, const pvt_call *from, int role, const gathered *steps) {
    const pv_view *view = &to->view[role];
    pvt_cursor at = {0};
    for (bool more = pv_view_count(view) > 0; more; more = pvt_advance(&at, view)) {
        if (steps->arrivals[at.index[to->opt.index_axis]] > 1) {
            pvt_put(view, &at, pvt_get(&from->view[role], &at));
        }
    }
}

void pvt_excuse_repeats(const pvt_call *got, const pvt_call *wanted, const pvt_call *before) {
    if (!pvt_has(got, PVT_DST_INDEX)) {
        return;
    }
    gathered steps;
    gather_and_convert(&steps, before);
    const bool are_whole = rivals_are_whole(got, &steps);
    for (int role = PVT_DST; are_whole && role <= PVT_OFFSET; role++) {
        if (is_placed_output(got, role)) {
            copy_rivals(got, wanted, role, &steps);
        }
    }
    release(&steps);
}

void pvt_excuse_clips(const pvt_call *got, const pvt_call *wanted, uint64_t doubtful) {
    if (doubtful == 0) {
        return;
    }
    const pvt_cursor only = {0};
    const uint64_t most = pvt_get(&wanted->view[PVT_CLIPPED], &only);
    if (most - pvt_get(&got->view[PVT_CLIPPED], &only) <= doubtful) {
        pvt_put(&got->view[PVT_CLIPPED], &only, most);
    }
}
