/* A side of a plan is its dst or its src, together with the low piece if that belongs to it. A side
 * lies in one memory space, and is staged as a whole. A `side` argument is PVI_DST or PVI_SRC. */
#ifndef PVI_TRANSFER_SIDE_H
#define PVI_TRANSFER_SIDE_H

#include "plan/records.h"

/* Each piece starts at a multiple of this in a buffer, which suits every kernel. */
enum {
    PVI_PIECE_ALIGN_BYTES = 256
};

/* The copies between a side and a buffer, one for each piece. */
typedef struct pvi_side_copies {
    int count;
    pvi_plan plan[2];
} pvi_side_copies;

static inline bool pvi_side_has_low(const pvi_plan *plan, int side) {
    return pvi_plan_has(plan, PVI_LOW) && plan->low_is_dst == (side == PVI_DST);
}

/* The size of a buffer that holds the side packed. */
int64_t pvi_side_bytes(const pvi_plan *plan, int side);

/* Moves a side into `buffer`, by pvi_plan_redirect() for each piece, and simplifies the plan. */
void pvi_side_redirect(pvi_plan *plan, int side, uint8_t *buffer, pvi_side_copies *copies);

/* The same two for all the positions that an index could name: see pvi_plan_redirect_whole(). */
int64_t pvi_side_whole_bytes(const pvi_plan *plan, int side);
void pvi_side_redirect_whole(pvi_plan *plan, int side, uint8_t *buffer, pvi_side_copies *copies);

/* Gives the side the layout and alignment that it would have in such a buffer, for a plan that is
 * only explained. The plan's addresses must not be used afterwards. `copies` may be NULL. */
void pvi_side_assume_packed(pvi_plan *plan, int side, pvi_side_copies *copies);

/* Points a redirected side at another address of the same buffer, such as the one that kernels
 * use. */
void pvi_side_rebase(pvi_plan *plan, int side, const uint8_t *old_buffer, uint8_t *new_buffer);

/* Makes the copies on the CPU. */
pv_status pvi_side_copy_on_cpu(const pvi_side_copies *copies);

/* For a plan whose dst has been redirected: copies that into its buffer, if pvi_keeps_bits(). */
pv_status pvi_side_fetch_kept_bits(const pvi_plan *plan, const pvi_side_copies *copies);

#endif
