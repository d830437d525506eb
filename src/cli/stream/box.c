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
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t first = part->first[axis];
        TRY(check_data(pv_view_slice(view, view, axis, first, first + part->count[axis], 1), NULL));
    }
    return DONE;
}
