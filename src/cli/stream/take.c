/* Checks the indices of --take, and sorts those of a tile so that the input is read forward. */
#include "cli/stream/take.h"

#include "cli/stream/scratch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* An `f64` holds every index of a real file, and also a number that turns out to be no index. */
static outcome read_indices(index_list *take, int64_t first, int64_t count) {
    const box part = {.rank = 1, .first = {first}, .count = {count}};
    pv_view stored;
    pv_view indices;
    take->loaded_count = 0;
    TRY(input_read_cropped(&take->file, &part, &stored));
    TRY(scratch_array(&indices, &take->indices, ON_CPU, PV_F64, 1, &count));
    return check_data(pv_convert(&indices, &stored, &take->file.data.copy_options, NULL), NULL);
}

static outcome check_index(index_list *take, double index, int64_t place, const input *in) {
    const char *name = take->file.from.name;
    const bool is_open = take->axis == 0 && in->is_open_ended;
    const int64_t extent = is_open ? (int64_t)1 << 53 : in->kept.count[take->axis];
    if (!isfinite(index) || index != floor(index)) {
        return MISUSE("--take: entry %" PRId64 " of %s is %g, which is no whole number", place,
                      name, index);
    }
    if (index >= (double)extent) {
        return MISUSE("--take: entry %" PRId64 " of %s is %.17g, but axis %d has %s %" PRId64,
                      place, name, index, take->axis, is_open ? "an extent below" : "extent",
                      extent);
    }
    if (index < 0) {
        take->skips = true;
    } else {
        take->ascends &= (int64_t)index >= take->largest;
        take->largest = max_of(take->largest, (int64_t)index);
    }
    return DONE;
}

static outcome check_indices(index_list *take, const input *in, int64_t at_once) {
    take->largest = -1;
    take->ascends = true;
    for (int64_t first = 0; first < take->count; first += at_once) {
        const int64_t count = min_of(at_once, take->count - first);
        TRY(read_indices(take, first, count));
        for (int64_t i = 0; i < count; i++) {
            TRY(check_index(take, ((const double *)take->indices.memory)[i], first + i, in));
        }
    }
    return DONE;
}

static int64_t checked_at_once(const index_list *take) {
    return max_of(8 * take->file.data.gap_bytes / (int64_t)sizeof(double), 1);
}

outcome take_open(index_list *take, const request *req, const input *in) {
    const int rank = in->data.rank;
    if (req->take_axis < -rank || req->take_axis >= rank) {
        return MISUSE("--take is on axis %" PRId64 ", but the input has %d ax%s", req->take_axis,
                      rank, rank == 1 ? "is" : "es");
    }
    take->axis = (int)(req->take_axis < 0 ? req->take_axis + rank : req->take_axis);
    TRY(input_open_list(&take->file, req, ROLE_TAKE));
    if (take->file.holds_bools) {
        return MISUSE("--take: %s is a mask, not indices; save np.flatnonzero() of it",
                      take->file.from.name);
    }
    take->count = take->file.data.extent[0];
    return check_indices(take, in, checked_at_once(take));
}

void take_close(index_list *take) {
    input_close(&take->file);
    (void)pv_free(&take->indices);
    (void)pv_free(&take->sorted);
}

outcome input_take(input *in, index_list *take, int64_t held_bytes) {
    if (in->is_open_ended && take->axis == 0 && take->ascends && take->largest >= 0) {
        /* The last index says how much of the pipe is wanted, and the rest is never read. */
        const box last = {.rank = 1, .count = {take->largest + 1}};
        const box records = input_covering(in, &last);
        in->is_open_ended = false;
        TRY(input_set_length(in, records.first[0] + records.count[0]));
    } else if (in->is_open_ended && (take->axis == 0 || take->largest < 0)) {
        TRY(input_hold(in, held_bytes, "--take reads its input out of order"));
        TRY(check_indices(take, in, checked_at_once(take)));
    }
    in->take = take;
    TRY(input_update(in));
    const box all = whole_box(in->data.rank, in->data.extent);
    return box_size(&all) < MAX_BITS ? DONE : MISUSE("--take gives over 2^60 elements");
}

static int compare_indices(const void *a, const void *b) {
    const int64_t left = ((const take_step *)a)->index;
    const int64_t right = ((const take_step *)b)->index;
    return (left > right) - (left < right);
}

outcome take_load(index_list *take, int64_t first, int64_t count) {
    if (first == take->loaded_first && count == take->loaded_count) {
        return DONE;
    }
    TRY(read_indices(take, first, count));
    TRY(scratch_reserve(&take->sorted, ON_CPU, count * (int64_t)sizeof(take_step)));
    const double *indices = take->indices.memory;
    take->sorted_count = 0;
    for (int64_t place = 0; place < count; place++) {
        if (!(indices[place] <= (double)take->largest)) {
            return FAIL("%s has changed while it was read", take->file.from.name);
        }
        if (indices[place] >= 0) {
            take_sorted(take)[take->sorted_count++] =
                (take_step){.index = (int64_t)indices[place], .place = place};
        }
    }
    if (!take->ascends) {
        qsort(take_sorted(take), (size_t)take->sorted_count, sizeof(take_step), compare_indices);
    }
    take->loaded_first = first;
    take->loaded_count = count;
    return DONE;
}

int64_t take_count_nearby(const index_list *take, int64_t first, int64_t most_gap, int64_t window) {
    const take_step *steps = take_sorted(take);
    int64_t end = first + 1;
    while (end < take->sorted_count && steps[end].index - steps[end - 1].index <= most_gap &&
           steps[end].index - steps[first].index < window) {
        end++;
    }
    return end - first;
}

outcome take_copy(index_list *take, int64_t first, int64_t count, const pv_view *tile,
                  const pv_view *nearby, int64_t origin) {
    take_step *steps = take_sorted(take) + first;
    /* If one read has every step, they are copied in the list's order, as a plain gather. */
    const bool has_all = count == take->loaded_count;
    for (int64_t i = 0; i < count; i++) {
        steps[has_all ? steps[i].place : i].nearby = steps[i].index - origin;
    }
    const pv_view from = {.data = &steps->nearby,
                          .dtype = PV_I64,
                          .rank = 1,
                          .extent = {count},
                          .pitch = {sizeof *steps}};
    pv_view to = from;
    to.data = &steps->place;
    pv_options options = take->file.data.copy_options;
    options.src_index = &from;
    options.dst_index = has_all ? NULL : &to;
    options.index_axis = take->axis;
    return check_data(pv_run(PV_OP_COPY, tile, nearby, &options, NULL), NULL);
}
