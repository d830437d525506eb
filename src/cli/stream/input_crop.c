/* --crop: from the array that a file has to the one that is read. */
#include "cli/stream/take.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Finds a range's first index and its number of indices. Unlike NumPy, it refuses a range that
 * leaves the axis. */
static outcome resolve(const axis_range *range, int axis, int64_t extent, box *kept) {
    const bool ascends = range->step > 0;
    int64_t ends[] = {ascends ? 0 : extent - 1, ascends ? extent : -1};
    const int64_t given[] = {range->start, range->stop};
    for (int i = 0; i < 2; i++) {
        if (given[i] == OPEN_END) {
            continue;
        }
        ends[i] = given[i] < 0 ? given[i] + extent : given[i];
        if (ends[i] < 0 || ends[i] > extent - !ascends) {
            return MISUSE("--crop has %" PRId64 " on axis %d, whose extent is %" PRId64, given[i],
                          axis, extent);
        }
    }
    const int64_t length = ascends ? ends[1] - ends[0] : ends[0] - ends[1];
    if (length < 0) {
        return MISUSE("--crop starts at %" PRId64 " and stops at %" PRId64
                      " on axis %d, which needs a %s step",
                      ends[0], ends[1], axis, ascends ? "negative" : "positive");
    }
    kept->first[axis] = ends[0];
    kept->count[axis] = ceil_div(length, llabs(range->step));
    return DONE;
}

static void crop_layout(input *in, int axis) {
    layout *stored = &in->data.stored;
    const int64_t count = in->kept.count[axis];
    stored->start_bits += count > 0 ? in->kept.first[axis] * stored->step_bits[axis] : 0;
    stored->step_bits[axis] *=
        count > 1 || (axis == 0 && in->is_open_ended) ? in->crop[axis].step : 1;
    stored->extent[axis] = count;
}

outcome input_update(input *in) {
    array *data = &in->data;
    if (!in->is_cropped && !in->take) {
        const pv_buffer bytes = data->bytes;
        const pv_buffer values = data->values;
        *data = in->whole;
        data->bytes = bytes;
        data->values = values;
    }
    data->stored = in->whole.stored;
    in->kept.rank = data->rank;
    for (int axis = 0; axis < data->rank; axis++) {
        in->crop[axis] = in->is_cropped ? in->crop[axis] : WHOLE_RANGE;
        TRY(resolve(&in->crop[axis], axis, in->whole.extent[axis], &in->kept));
        data->extent[axis] =
            in->take && in->take->axis == axis ? in->take->count : in->kept.count[axis];
        if (!data->type.format || axis != data->row_axis) {
            crop_layout(in, axis);
        }
    }
    return DONE;
}

static bool counts_from_the_end(int64_t index) {
    return index < 0 && index != OPEN_END;
}

/* Readies an open-ended pipe for the range of its first axis. */
static outcome crop_open_end(input *in, const axis_range *range, int64_t held_bytes) {
    if (range->step < 0 || counts_from_the_end(range->start) || counts_from_the_end(range->stop)) {
        return input_hold(in, held_bytes, "a --crop from the end needs the input's length");
    }
    /* A stop says how much of the pipe is wanted, and the rest is never read. */
    in->is_open_ended = range->stop == OPEN_END;
    int64_t length = in->is_open_ended ? max_of(range->start, 0) + range->step + 1
                                       : max_of(range->start, range->stop);
    if (in->whole.type.info.flags & PV_FORMAT_SCALED) {
        length = ceil_div(length, array_grain(&in->whole, 0)) * array_grain(&in->whole, 0);
    }
    return input_set_length(in, length);
}

outcome input_crop(input *in, const range_list *ranges, int64_t held_bytes) {
    const int rank = in->whole.rank;
    axis_range crop[PV_MAX_RANK];
    if (ranges->count > rank) {
        return MISUSE("--crop has %d range%s, but the input has %d ax%s", ranges->count,
                      ranges->count == 1 ? "" : "s", rank, rank == 1 ? "is" : "es");
    }
    for (int axis = 0; axis < PV_MAX_RANK; axis++) {
        crop[axis] = WHOLE_RANGE;
    }
    for (int i = 0; i < ranges->count; i++) {
        crop[i < ranges->leading ? i : rank - ranges->count + i] = ranges->range[i];
    }
    TRY(in->is_open_ended ? crop_open_end(in, &crop[0], held_bytes) : DONE);
    memcpy(in->crop, crop, sizeof crop);
    in->is_cropped = true;
    TRY(input_update(in));
    return in->is_open_ended && box_size(&in->kept) == 0
               ? input_hold(in, held_bytes, "an empty --crop needs the input's length")
               : DONE;
}

box input_covering(const input *in, const box *part) {
    box covering = *part;
    for (int axis = 0; axis < part->rank; axis++) {
        const int64_t step = in->crop[axis].step;
        const int64_t grain = array_grain(&in->whole, axis);
        const int64_t first = in->kept.first[axis] + part->first[axis] * step;
        const int64_t reach = capped_product(max_of(part->count[axis] - 1, 0), llabs(step));
        const int64_t low = max_of(step > 0 ? first : first - reach, 0) / grain * grain;
        const int64_t end = ceil_div((step > 0 ? first + reach : first) + 1, grain) * grain;
        covering.first[axis] = low;
        covering.count[axis] =
            (axis == 0 && in->is_open_ended ? end : min_of(end, in->whole.extent[axis])) - low;
    }
    return covering;
}
