/* Finds the minimum and maximum of each block of an array, and counts NaNs and infinities. */
#include "cli/commands/ranges.h"

#include <math.h>

outcome ranges_begin(ranges *found, int rank, const int64_t *extent, const int64_t *block) {
    int64_t count = 1;
    *found = (ranges){0};
    for (int axis = 0; axis < rank; axis++) {
        found->block[axis] = block ? block[axis] : WHOLE_AXIS;
        found->block_count[axis] =
            found->block[axis] == WHOLE_AXIS ? 1 : ceil_div(extent[axis], found->block[axis]);
        count = capped_product(count, found->block_count[axis]);
    }
    TRY(check_data(pv_alloc(&found->pairs, PV_F64, PV_HOST, 0, 2, (int64_t[]){count, 2}, 0), NULL));
    double *pairs = found->pairs.memory;
    for (int64_t i = 0; i < count; i++) {
        pairs[2 * i] = INFINITY;
        pairs[2 * i + 1] = -INFINITY;
    }
    return DONE;
}

void ranges_free(ranges *found) {
    (void)pv_free(&found->pairs);
}

static void add_values(ranges *found, double pair[2], const double *values, int64_t count) {
    double low = pair[0];
    double high = pair[1];
    for (int64_t i = 0; i < count; i++) {
        const double value = values[i];
        /* Nearly every value changes nothing, so one branch that predicts well comes first. */
        if (value >= low && value <= high) {
            continue;
        }
        if (isfinite(value)) {
            low = fmin(low, value);
            high = fmax(high, value);
        } else {
            ++*(isnan(value) ? &found->nan_count : &found->inf_count);
        }
    }
    pair[0] = low;
    pair[1] = high;
}

outcome ranges_add(void *context, const box *tile, const pv_view *values) {
    ranges *found = context;
    const int components = component_count(values->dtype);
    const double *next = values->data;
    if (found->pairs.view.extent[0] == 1) {
        add_values(found, found->pairs.memory, next, box_size(tile) * components);
        return DONE;
    }
    const int last = tile->rank - 1;
    const int64_t block = found->block[last];
    const int64_t end = tile->first[last] + tile->count[last];
    int64_t index[PV_MAX_RANK] = {0};
    do {
        int64_t block_index = 0;
        for (int axis = 0; axis <= last; axis++) {
            block_index *= found->block_count[axis];
            block_index += (tile->first[axis] + index[axis]) / found->block[axis];
        }
        double *pair = (double *)found->pairs.memory + 2 * block_index;
        int64_t room = block - tile->first[last] % block;
        for (int64_t at = tile->first[last]; at < end; pair += 2, room = block) {
            const int64_t length = min_of(room, end - at);
            add_values(found, pair, next, length * components);
            next += length * components;
            at += length;
        }
    } while (next_index(index, tile->count, last));
    return DONE;
}
