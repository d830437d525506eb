/* Sizing, counting and finding the boxes of a grid. */
#include "plan/grid.h"

#include "plan/indices.h"

void pvi_grid_begin(pvi_grid *grid, int rank, const int64_t *extent) {
    grid->rank = rank;
    grid->count = 1;
    grid->whole = 0;
    for (int axis = 0; axis < rank; axis++) {
        grid->extent[axis] = extent[axis];
        grid->order[axis] = axis;
        pvi_grid_set_size(grid, axis, 1);
    }
}

void pvi_grid_of_positions(pvi_grid *grid, const pvi_plan *plan, int role) {
    int64_t extent[PVI_MAX_AXES];
    for (int axis = 0; axis < plan->rank; axis++) {
        extent[axis] = pvi_max(pvi_positions_of(plan, role, axis), 1);
    }
    pvi_grid_begin(grid, plan->rank, extent);
}

int64_t pvi_grid_grow(pvi_grid *grid, int axis, int64_t room, int64_t round_to) {
    const int64_t extent = grid->extent[axis];
    if (extent <= room) {
        pvi_grid_set_size(grid, axis, extent);
        return room / extent;
    }
    while (round_to > 1 && round_to > room / 8) {
        round_to /= 2;
    }
    pvi_grid_set_size(grid, axis, room & -round_to);
    return 1;
}

static int64_t boxes_on(const pvi_grid *grid, int axis) {
    return (grid->extent[axis] - 1) / grid->size[axis] + 1;
}

int64_t pvi_grid_box_count(const pvi_grid *grid) {
    int64_t count = 1;
    for (int axis = 0; axis < grid->rank; axis++) {
        count *= boxes_on(grid, axis);
    }
    return count;
}

void pvi_grid_box(const pvi_grid *grid, int64_t number, pvi_box *box) {
    for (int place = 0; place < grid->rank; place++) {
        const int axis = grid->order[place];
        const int64_t count = boxes_on(grid, axis);
        box->first[axis] = number % count * grid->size[axis];
        box->extent[axis] = pvi_min(grid->size[axis], grid->extent[axis] - box->first[axis]);
        number /= count;
    }
}

void pvi_plan_of_box(pvi_plan *part, const pvi_plan *plan, const pvi_box *box) {
    *part = *plan;
    for (int axis = 0; axis < plan->rank; axis++) {
        pvi_plan_crop(part, axis, box->first[axis], box->extent[axis]);
    }
    pvi_plan_simplify(part);
}
