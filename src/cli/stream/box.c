/* Boxes of indices: making one, counting and stepping through it, and slicing a view to it. */
#include "cli/stream/box.h"

box whole_box(int rank, const int64_t *extent) {
    box whole = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        whole.count[axis] = extent[axis];
    }
    return whole;
}

int64_t box_size(const box *part) {
    int64_t size = 1;
    for (int axis = 0; axis < part->rank; axis++) {
        size = capped_product(size, part->count[axis]);
    }
    return size;
}

box box_within(const box *part, const int64_t *extent) {
    box inside = *part;
    for (int axis = 0; axis < part->rank; axis++) {
        inside.count[axis] = max_of(min_of(part->count[axis], extent[axis] - part->first[axis]), 0);
    }
    return inside;
}

bool next_index(int64_t *index, const int64_t *count, int rank) {
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (++index[axis] < count[axis]) {
            return true;
        }
        index[axis] = 0;
    }
    return false;
}

outcome slice_view(pv_view *view, const box *part) {
    int64_t stop[PV_MAX_RANK] = {0};
    for (int axis = 0; axis < view->rank; axis++) {
        stop[axis] = part->first[axis] + part->count[axis];
    }
    return check_data(pv_view_crop(view, view, part->first, stop, NULL), NULL);
}
