/* The plan of a conversion: one index space, in components, and where each operand lies in it.
 * Both back ends run plans and know nothing of views. Everything here is pure. */
#ifndef PVI_PLAN_PLAN_H
#define PVI_PLAN_PLAN_H

#include "codec/conversion.h"

#include <pitchview/convert.h>

/* A view's axes, and one for the components of a complex element. */
enum {
    PVI_MAX_AXES = PV_MAX_RANK + 1
};

enum pvi_role {
    PVI_DST,     /* absent while scales are computed */
    PVI_SRC,     /* absent in a fill */
    PVI_LOW,     /* the low piece of each code of one side */
    PVI_ORDINAL, /* no memory: its position is pvi_inputs.index, or just its parity if that will do
                  */
    PVI_FIRST_PARAM, /* plus a pvi_param: present if that parameter is a view */
    PVI_ROLE_COUNT = PVI_FIRST_PARAM + PVI_PARAM_COUNT
};

/* Index i on an axis adds (phase + i) / block * step bits to `start`. Only parameters have a block
 * above 1, and then 0 <= phase < block. An axis with step 0 has block 1. */
typedef struct pvi_operand {
    uint8_t *data;
    int64_t start;
    pvi_format format;
    int64_t step[PVI_MAX_AXES];
    int64_t block[PVI_MAX_AXES];
    int64_t phase[PVI_MAX_AXES];
} pvi_operand;

/* Axis 0 is the FASTEST. After pvi_plan_simplify() there is at least one axis, none but a lone one
 * has extent 1, and the steps of dst (of src, where there is no dst) are positive and rising.
 *
 * Each input is either disjoint from the outputs or, for src alone, coincides with dst element for
 * element. A back end must allow for the second: it reads an element before it writes it, and never
 * converts one twice. */
typedef struct pvi_plan {
    int32_t rank;
    uint32_t roles;    /* bit r is set if operand r is present; the others hold garbage */
    bool low_is_dst;   /* PVI_LOW is written, not read */
    uint8_t dst_shift; /* low bits of each code that are dropped before the rest goes to dst */
    int32_t threads;   /* as in pv_options */
    uint64_t *clipped; /* NULL if nothing is counted */
    int64_t extent[PVI_MAX_AXES];
    pvi_conversion conv;
    pvi_operand operand[PVI_ROLE_COUNT];
    const pvi_levels *levels; /* conv.level_count entries, which the job owns */
} pvi_plan;

PVI_INLINE bool pvi_plan_has(const pvi_plan *plan, int role) {
    return (plan->roles >> role & 1) != 0;
}

PVI_INLINE int64_t pvi_plan_count(const pvi_plan *plan) {
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        count *= plan->extent[axis];
    }
    return count;
}

/* The bits that index `index` on one axis adds to an operand's position. */
PVI_INLINE int64_t pvi_operand_offset(const pvi_operand *operand, int axis, int64_t index) {
    const int64_t block = operand->block[axis];
    return (block == 1 ? index : (operand->phase[axis] + index) / block) * operand->step[axis];
}

/* An operand's position, in bits from its `data`. */
PVI_INLINE int64_t pvi_operand_bit(const pvi_operand *operand, int rank, const int64_t *index) {
    int64_t bit = operand->start;
    for (int axis = 0; axis < rank; axis++) {
        bit += pvi_operand_offset(operand, axis, index[axis]);
    }
    return bit;
}

/* Steps an index to the next position on axes `first_axis` and up; false after the last. */
PVI_INLINE bool pvi_next_index(int64_t *index, const int64_t *extent, int first_axis, int rank) {
    for (int axis = first_axis; axis < rank; axis++) {
        if (++index[axis] < extent[axis]) {
            return true;
        }
        index[axis] = 0;
    }
    return false;
}

/* ---- lower.c: from views to a plan ---- */

/* Starts a plan over the extents of a valid view that is not empty. It sets all but the rule and
 * the levels. Operands are added next, and then the plan is simplified. */
void pvi_plan_begin(pvi_plan *plan, const pv_view *shape);

/* Adds dst, src or the low piece. */
void pvi_plan_add_array(pvi_plan *plan, int role, const pv_view *view);

/* Adds a checked parameter view; `shape` is the view that began the plan. */
void pvi_plan_add_param(pvi_plan *plan, int param, const pv_param *given, const pv_view *shape);

/* Adds the index if the rule needs one. */
void pvi_plan_add_ordinal(pvi_plan *plan);

/* ---- simplify.c ---- */

/* Drops unit axes, and flips, orders and merges the rest. It may be run again after any edit. */
void pvi_plan_simplify(pvi_plan *plan);

/* ---- classify.c ---- */

/* The axis along which an operand moves least, from `first_axis` on; -1 if it moves on none. */
int pvi_plan_fastest_axis(const pvi_plan *plan, int role, int first_axis);

/* Whether the plan only moves codes from src to dst, which have one bit order. */
bool pvi_plan_moves_bits(const pvi_plan *plan);

/* The pv_path of a simplified plan. */
int pvi_plan_path(const pvi_plan *plan);

/* The largest power of two, up to `most`, that divides an operand's address in bits and its steps
 * from `first_axis` on. */
int64_t pvi_operand_alignment(const pvi_plan *plan, int role, int first_axis, int64_t most);

/* The bits from an operand's lowest to just past its highest, counted from its `data`. */
void pvi_plan_span(const pvi_plan *plan, int role, int64_t *first_bit, int64_t *end_bit);

/* ---- edit.c: plans for parts of a job. None of these simplifies unless it says so. ---- */

/* Keeps `count` indices from `first` on one axis. */
void pvi_plan_crop(pvi_plan *plan, int axis, int64_t first, int64_t count);

/* Splits axis 0 in two, of which the faster has `length` indices. That divides the extent, there is
 * room for another axis, and on axis 0 each block is 1 or `length`, with no phase. */
void pvi_plan_split_first_axis(pvi_plan *plan, int64_t length);

/* Simplifying merges dense rows even if each has its own scale, which makes each row a block. This
 * takes such rows apart again, into `split`, if their length is no multiple of `multiple`: a kernel
 * would otherwise need a scale for every component. Returns false if it leaves the plan as it is.
 */
bool pvi_plan_split_odd_blocks(pvi_plan *split, const pvi_plan *plan, int64_t multiple,
                               int max_rank);

/* For a plan whose dst and src are dense along axis 0: makes `wider` a simplified plan that treats
 * each `unit_bits` of those rows as one unsigned code. The plan only moves bits, and the width
 * divides a row's bits. */
void pvi_plan_regroup_copy(pvi_plan *wider, const pvi_plan *plan, int unit_bits);

/* From a plan that writes two pieces, a simplified plan that writes the one with role `role`, as
 * its dst. Only the high piece's plan counts clipped components. */
void pvi_plan_piece(pvi_plan *piece, const pvi_plan *plan, int role);

/* The bytes that dst, src or the low piece would take with no padding and no repeats. */
int64_t pvi_plan_packed_bytes(const pvi_plan *plan, int role);

/* Points that operand at `buffer`, packed, in its own axis order and directions. `*copy` becomes a
 * simplified plan that copies between the old place and the buffer: into the buffer for an operand
 * that is read, and out of it for one that is written. Simplify `plan` after the last such call. */
void pvi_plan_redirect(pvi_plan *plan, int role, void *buffer, pvi_plan *copy);

#endif
