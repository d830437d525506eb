/* The one way to ask who owns a byte. Two threads, of a CPU or of a GPU, may write different boxes
 * of an array at the same time only if no byte holds bits of both. */
#ifndef PVI_PLAN_OWNERSHIP_H
#define PVI_PLAN_OWNERSHIP_H

#include "plan/grid.h"

/* The layout of an array that is written, and so does not overlap itself. All members are in
 * bits. */
typedef struct pvi_strided_bits {
    int64_t start;
    int64_t width;       /* The width of an element. */
    const int64_t *step; /* A step for each axis of the grid. Axes with step 0 are passed over. */
} pvi_strided_bits;

/* Whether each byte of the array is certain to belong to a single box of the grid. */
bool pvi_boxes_own_bytes(const pvi_grid *grid, pvi_strided_bits array);

/* The same for an operand of a plan. For a parameter, the grid counts its blocks. */
static inline bool pvi_grid_owns_bytes(const pvi_grid *grid, const pvi_operand *operand) {
    return pvi_boxes_own_bytes(
        grid, (pvi_strided_bits){operand->start, operand->format.bits, operand->step});
}

/* Whether each element of an operand starts and ends on a byte, so that it shares none. */
bool pvi_fills_whole_bytes(const pvi_plan *plan, int role);

/* Whether one byte may hold bits of two different operands among `roles`, in which bit r stands for
 * role r. If so, threads must not write those operands in the same pass, even if each thread owns
 * whole bytes of each operand taken alone. */
bool pvi_operands_may_share_bytes(const pvi_plan *plan, uint32_t roles);

#endif
