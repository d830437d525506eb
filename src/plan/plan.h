/* The plan of a conversion: one index space, and where each operand lies in it. It counts
 * components, of which a real element has one and a complex element two. Both back ends run plans
 * and know nothing of views. Nothing declared here touches an operand's memory.
 *
 * This is not the public pv_plan, which holds schedules that are made from such plans. */
#ifndef PVI_PLAN_PLAN_H
#define PVI_PLAN_PLAN_H

#include "codec/conversion.h"
#include "codec/record.h"

#include <pitchview/convert.h>

/* A plan has a view's axes, and one more for the two components of a complex element. */
enum {
    PVI_MAX_AXES = PV_MAX_RANK + 1
};

/* What an operand is to its plan. A set of roles is a mask, with bit r for role r.
 *
 * The codes of dst or of src can be stored in two pieces (see pv_options.low_bits). That operand
 * then holds the high piece, and PVI_LOW the low one. */
enum pvi_role {
    PVI_DST, /* Absent if the plan only computes scales. */
    PVI_SRC, /* Absent in a fill. */
    PVI_LOW, /* The low bits of each code of dst or of src. */
    /* An operand with no memory, whose position is the component's ordinal: its number in row-major
     * order. Unless rounding is stochastic, only the parity is kept. */
    PVI_ORDINAL,
    /* The role of parameter p is this plus p. It is present if the parameter is a view. */
    PVI_FIRST_PARAM,
    /* The outputs of a reduction take the roles of the parameters, and this one (see scales.h). */
    PVI_LAST_OUTPUT = PVI_FIRST_PARAM + PVI_PARAM_COUNT,
    PVI_ROLE_COUNT
};

/* The arrays of rank 1 that a plan can have beside its operands. An index has the number of its
 * side's role. Where operands and lists are numbered together, the lists follow the operands. */
enum pvi_list_kind {
    PVI_DST_INDEX,
    PVI_SRC_INDEX,
    PVI_TABLE,
    PVI_LIST_COUNT,
    PVI_FIRST_LIST = PVI_ROLE_COUNT,
    PVI_ARRAY_COUNT = PVI_FIRST_LIST + PVI_LIST_COUNT
};

/* Entry i lies `start + i * step` bits from `data`. */
typedef struct pvi_list {
    uint8_t *data;
    int64_t start;
    int64_t step;
    pvi_format format;
    /* These two are for an index: the positions that it chooses among, and the set of operands that
     * it places. */
    int64_t limit;
    uint32_t roles;
    uint32_t is_reversed; /* Its entries are in the other order than the caller's. */
} pvi_list;

/* Where an operand lies. Index i on an axis adds (phase + i) / block * step bits to `start`, which
 * counts from `data`. Only parameters have a block above 1, and then 0 <= phase < block. An axis
 * with step 0 has block 1. */
typedef struct pvi_operand {
    uint8_t *data;
    int64_t start;
    pvi_format format;
    int64_t step[PVI_MAX_AXES];
    int64_t block[PVI_MAX_AXES];
    int64_t phase[PVI_MAX_AXES];
} pvi_operand;

/* Axis 0 is the FASTEST, unlike a view's. After pvi_plan_simplify() there is at least one axis, no
 * axis has extent 1 unless it is the only one, and the steps of dst (of src, where there is no dst)
 * are positive and rising. In a plan with records, that holds for the axes above the row.
 *
 * Each input is disjoint from the outputs, except that src may coincide with dst element for
 * element. A back end must allow for that: it reads an element before it writes it, and never
 * converts one twice. */
typedef struct pvi_plan {
    int32_t rank;
    uint32_t roles;    /* The set of operands that are present. The others hold garbage. */
    bool low_is_dst;   /* PVI_LOW is a piece of dst, and so is written. */
    uint8_t dst_shift; /* How many low bits of each result are dropped before it goes to dst. */
    bool specializes;  /* As PV_SPECIALIZE. */
    int32_t threads;   /* As in pv_options. */
    uint64_t *clipped; /* The counter of clipped components, or NULL. */
    /* If not NULL, the operand `record_role` is rows of these, which the job owns: see records.h.
     */
    const pvi_record *record;
    uint8_t record_role;
    uint8_t row_axis;
    uint8_t lists;      /* The set of lists that are present. */
    uint8_t index_axis; /* This and the next two matter only with an index: see indices.h. */
    /* What a step writes is several things that belong together. So where steps meet, one of them
     * must win as a whole. */
    bool has_joined_results;
    bool counts_only_steps; /* `clipped` counts indices that are too large, and no values. */
    /* So many components of conv.fill follow each row of dst, along axis 0. Such a plan is not
     * edited or simplified: a back end runs it as it is, or calls pvi_plan_split_padding(). */
    int64_t padding;
    int64_t extent[PVI_MAX_AXES];
    pvi_conversion conv;
    pvi_operand operand[PVI_ROLE_COUNT];
    pvi_list list[PVI_LIST_COUNT];
    /* The codebook, which the job owns. It has conv.level_count entries. */
    const pvi_levels *levels;
} pvi_plan;

PVI_INLINE bool pvi_plan_has(const pvi_plan *plan, int role) {
    return (plan->roles >> role & 1) != 0;
}

PVI_INLINE bool pvi_plan_has_list(const pvi_plan *plan, int kind) {
    return (plan->lists >> kind & 1) != 0;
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

/* Starts a plan over the extents of a valid view that is not empty. It leaves `conv` and `levels`
 * to the caller. Operands are added next, and then the plan is simplified. */
void pvi_plan_begin(pvi_plan *plan, const pv_view *shape);

/* Adds dst, src or the low piece. */
void pvi_plan_add_array(pvi_plan *plan, int role, const pv_view *view);

/* Adds a checked parameter view; `shape` is the view that began the plan. */
void pvi_plan_add_param(pvi_plan *plan, int param, const pv_param *given, const pv_view *shape);

/* Adds a checked view of rank 1. For an index, the caller sets its limit and its roles. */
pvi_list *pvi_plan_add_list(pvi_plan *plan, int kind, const pv_view *view);

/* Adds PVI_ORDINAL if the conversion needs it: to round stochastically, or to tell real from
 * imaginary parts. */
void pvi_plan_add_ordinal(pvi_plan *plan);

/* ---- simplify.c ---- */

/* Drops unit axes, and flips, orders and merges the rest. It may be run again after any edit. */
void pvi_plan_simplify(pvi_plan *plan);

/* ---- classify.c ---- */

/* The axis along which an operand moves least, from `first_axis` on; -1 if it moves on none. */
int pvi_plan_fastest_axis(const pvi_plan *plan, int role, int first_axis);

/* Whether the plan only moves codes from src to dst, wherever an index may place them, and the two
 * have the same bit order. */
bool pvi_plan_moves_bits(const pvi_plan *plan);

/* The pv_path of a simplified plan. */
int pvi_plan_path(const pvi_plan *plan);

/* The largest power of two, up to `most`, that divides an operand's address in bits and its steps
 * from `first_axis` on. */
int64_t pvi_operand_alignment(const pvi_plan *plan, int role, int first_axis, int64_t most);

/* Finds an operand's span: from its lowest bit to just past its highest, counted from its
 * `data`. It is empty if an index chooses among no positions. */
void pvi_plan_span(const pvi_plan *plan, int role, int64_t *first_bit, int64_t *end_bit);

/* ---- edit.c: plans for parts of a job. None of these simplifies unless it says so. ---- */

/* Keeps `count` indices from `first` on one axis. */
void pvi_plan_crop(pvi_plan *plan, int axis, int64_t first, int64_t count);

/* Splits axis 0 in two, of which the faster has `length` indices. `length` must divide the extent,
 * the plan must have room for another axis, and on axis 0 each operand's block must be 1 or
 * `length`, with no phase. */
void pvi_plan_split_first_axis(pvi_plan *plan, int64_t length);

/* Simplifying merges dense rows even if each has its own scale, which makes each row a block. This
 * takes such rows apart again, into `split`, if their length is no multiple of `multiple`: a kernel
 * would otherwise need a scale for every component. Returns false if it leaves the plan as it is.
 */
bool pvi_plan_split_odd_blocks(pvi_plan *split, const pvi_plan *plan, int64_t multiple,
                               int max_rank);

/* Makes `regrouped` a simplified plan that copies each `unit_bits` of a row as one unsigned code.
 * `plan` must only move bits, its dst and src must be dense along axis 0, and `unit_bits` must
 * divide the bits of a row. */
void pvi_plan_regroup_copy(pvi_plan *regrouped, const pvi_plan *plan, int unit_bits);

/* From a plan that writes two pieces, a simplified plan that writes the one with role `role`, as
 * its dst. Only the high piece's plan counts clipped components. */
void pvi_plan_piece(pvi_plan *piece, const pvi_plan *plan, int role);

/* Gives a simplified plan padding after each row of `length` components, which lie along dst's
 * fastest axis with no gaps. Returns false, and changes nothing, if axis 0 cannot be those rows. */
bool pvi_plan_pad_rows(pvi_plan *plan, int64_t length, int64_t padding);

/* Takes the padding off a plan, and makes `fill` the plan that writes it. Both are simplified. */
void pvi_plan_split_padding(pvi_plan *plan, pvi_plan *fill);

/* ---- redirect.c: moving an operand into a buffer ---- */

/* An operand in `buffer` that is dense along the plan's axes, in their order. */
pvi_operand pvi_dense_operand(const pvi_plan *plan, pvi_format format, void *buffer);

/* The bytes that an operand would take with no padding and no repeats. */
int64_t pvi_plan_packed_bytes(const pvi_plan *plan, int role);

/* Moves an operand into `buffer`, where it is packed but keeps its axis order and directions.
 * `*copy` becomes a simplified plan that copies between the old place and the buffer: out of the
 * buffer for dst and its low piece, and otherwise into it. The buffer has a position for each step,
 * so it is the copy that follows an index. Simplify `plan` after the last such call. */
void pvi_plan_redirect(pvi_plan *plan, int role, void *buffer, pvi_plan *copy);

/* Makes such a copy go the other way. */
void pvi_plan_reverse_copy(pvi_plan *copy);

/* These two are the same for all of an operand's positions, whichever of them an index names. The
 * operand stays indexed, with each position on a byte, and the copy is not. */
int64_t pvi_plan_whole_bytes(const pvi_plan *plan, int role);
void pvi_plan_redirect_whole(pvi_plan *plan, int role, void *buffer, pvi_plan *copy);

#endif
