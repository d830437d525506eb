/* What the files that schedule the kernel for any rows share. The plans that they see have any
 * padding added to the extent of axis 0. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_BUILDER_H
#define PVI_CUDA_CONVERT_ANY_ROWS_BUILDER_H

#include "cuda/convert/any_rows/args.h"
#include "cuda/convert/convert.h"
#include "cuda/convert/runs.h"
#include "cuda/tuning.h"

/* What a vector is made of. */
typedef struct pvi_any_vectors {
    int items;
    int item_length; /* The components in an item. */
    int64_t length;  /* The components in a vector. */
    int64_t bits;
    bool straddles;
    bool in_windows;
    bool looks_up;
} pvi_any_vectors;

/* How threads share the vectors. */
typedef struct pvi_any_cut {
    int run_axes;
    int64_t run_length;
    int64_t run_alignment; /* Of the runs' starts, in bits, up to a sector. */
    int64_t granule;       /* The first vector of a run starts at a multiple of this many bits. */
    pvi_sections sections;
    int64_t columns; /* Of one index on the axis of the sections; 0 unless it is the runs'. */
    int64_t run_vectors;
    int64_t threads;
    uint32_t item_views;
    bool merges;
} pvi_any_cut;

/* The largest power of two, up to a sector, that is known to divide an operand's addresses on the
 * axes from `first_axis` on. */
static inline int64_t pvi_any_alignment(const pvi_plan *plan, const pvi_gpu_target *target,
                                        int role, int first_axis) {
    return pvi_operand_alignment(plan, role, first_axis,
                                 pvi_min(8 * (int64_t)target->address_period, PVI_SECTOR_BITS));
}

/* Such a job has most to work out for the bytes that it reads. */
static inline bool pvi_pads_small_pixels(const pvi_plan *plan) {
    return plan->padding != 0 && plan->extent[0] * plan->conv.from.bits <= PVI_ANY_SMALL_PIXEL_BITS;
}

/* Whether each vector starts a multiple of its length into a row, and ends in the same row. */
static inline bool pvi_any_keeps_to_rows(const pvi_plan *plan, const pvi_any_vectors *vectors,
                                         const pvi_any_cut *cut) {
    return !vectors->straddles && cut->run_alignment >= vectors->bits &&
           (cut->run_axes == 1 || plan->extent[0] % vectors->length == 0);
}

/* ---- vectors.c ---- */

/* Chooses the vectors, or returns why the kernel cannot take the plan's types and options. */
const char *pvi_any_choose_vectors(pvi_any_vectors *vectors, const pvi_plan *plan,
                                   const pvi_gpu_target *target);

/* How scattered components are loaded. */
pvi_any_load pvi_any_scattered_load(const pvi_plan *plan, const pvi_gpu_target *target);

/* ---- drawbacks.c ---- */

/* Why the tile kernel would be faster, or NULL. */
const char *pvi_any_find_drawback(const pvi_plan *plan, const pvi_any_vectors *vectors,
                                  const pvi_gpu_target *target);

/* ---- cut.c ---- */

/* Chooses the runs and the sections, or returns why none will do. */
const char *pvi_any_choose_cut(pvi_any_cut *cut, const pvi_plan *plan,
                               const pvi_any_vectors *vectors, const pvi_gpu_target *target);

#endif
