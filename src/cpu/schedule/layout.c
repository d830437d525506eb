/* Merges the axes of a tile into the dimensions of one operand. */
#include "cpu/schedule/layout.h"

void pvi_layout_init(pvi_layout *layout, const pvi_operand *operand, const pvi_grid *grid) {
    int64_t stray_bits = operand->start | operand->format.bits;
    pvi_dim *top = NULL;
    layout->rank = 0;
    for (int axis = 0; axis < grid->rank; axis++) {
        const int64_t step = operand->step[axis];
        const int64_t size = grid->size[axis];
        stray_bits |= step;
        if (size == 1) {
            continue;
        }
        int64_t next_step = 0;
        if (top && top->whole && pvi_mul_fits(top->step, top->size, &next_step) &&
            step == next_step) {
            top->inner = top->size;
        } else {
            top = &layout->dim[layout->rank++];
            top->step = step;
            top->inner = 1;
        }
        top->size = top->inner * size;
        top->axis = axis;
        top->whole = grid->whole >> axis & 1;
    }
    if (!top) {
        layout->dim[layout->rank++] = (pvi_dim){operand->format.bits, 1, 1, 0, false};
    }
    layout->on_bytes = (stray_bits & 7) == 0;
}
