/* Scheduling a conversion: choosing among the kernels of this folder, and filling in their
 * arguments. Plans are simplified, and hold symbolic addresses: see cuda/device/launch.h. */
#ifndef PVI_CUDA_CONVERT_CONVERT_H
#define PVI_CUDA_CONVERT_CONVERT_H

#include "base/large.h"
#include "cuda/device/launch.h"

/* Whether a plan is large enough for a path that only pays then. The tests can make any plan so. */
static inline bool pvi_plan_reaches(const pvi_plan *plan, int64_t components) {
    return pvi_plan_count(plan) >= components || pvi_is_always_large();
}

/* Whether a compiled kernel should fetch whole cache lines of the source. The other tiles then find
 * the rest in the cache, and memory serves fewer, longer reads. */
bool pvi_source_fills_lines(const pvi_plan *plan);

/* The bits of the source that lie in one stretch, across gaps of up to `gap` bits, among those for
 * the first `count` components. It is INT64_MAX if they all do. */
int64_t pvi_source_stretch(const pvi_plan *plan, int64_t count, int64_t gap);

/* A copy of dense rows need not look at elements: it can move words. Returns false if the plan is
 * no such copy. Unless `needs_alignment`, the words of long rows may lie at any bit. Addresses are
 * known modulo `known_bits`. */
bool pvi_copy_in_words(pvi_plan *wider, const pvi_plan *plan, bool needs_alignment,
                       int64_t known_bits);

/* A copied row whose padding makes it up to a word, as from RGB to RGBA, is one integer plus a
 * constant. Returns false if the plan has no such rows. */
bool pvi_padded_rows_as_words(pvi_plan *words, const pvi_plan *plan);

/* Emits the launches for any plan that has a dst, and no records. Its indices, if it has any, have
 * been through pvi_schedule_indices(). */
pv_status pvi_schedule_conversion(const pvi_plan *plan, pvi_scheduler *scheduler);

/* Emits those for a plan with records. `scratch` has pvi_records_scratch_bytes(), which is mostly
 * none. */
pv_status pvi_schedule_records(const pvi_plan *plan, uint8_t *scratch, pvi_scheduler *scheduler);
int64_t pvi_records_scratch_bytes(const pvi_plan *plan);

/* Emits the launches that look over a plan's indices, if it needs any, and points the plan at what
 * they leave in `scratch`. */
pv_status pvi_schedule_indices(pvi_plan *plan, uint8_t *scratch, pvi_scheduler *scheduler);
int64_t pvi_index_scratch_bytes(const pvi_plan *plan);

/* Emits one launch of a row kernel that can be repeated for pairs (see cuda/pairs.h), or none. */
pv_status pvi_schedule_rows_of_pairs(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken);

/* Each family of kernels has one of the functions below, for a plan of fewer than
 * PVI_LAUNCH_COMPONENTS. A family with a `taken` may decline the plan, and then emits nothing. */

pv_status pvi_schedule_rows(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken);
pv_status pvi_schedule_any_rows(const pvi_plan *given, pvi_scheduler *scheduler, bool *taken);
pv_status pvi_schedule_permute(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken);
pv_status pvi_schedule_tiles(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken);
pv_status pvi_schedule_step_copy(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken);
pv_status pvi_schedule_general(const pvi_plan *plan, pvi_scheduler *scheduler);

/* Whether the kernel for any rows is faster than the permute kernel, if both take a plan. */
bool pvi_any_rows_beat_permuting(const pvi_plan *plan);

/* Whether each of the fast kernels for indices suits a plan's types and layout. */
bool pvi_records_take_steps(const pvi_plan *plan);
bool pvi_any_rows_take_steps(const pvi_plan *plan);
bool pvi_copies_steps_in_units(const pvi_plan *plan);

/* Whether the general kernel needs only one launch. */
bool pvi_general_is_one_launch(const pvi_plan *plan);

/* How many components at the start of each row the aligned row kernels could take; 0 if none. */
int64_t pvi_rows_prefix(const pvi_plan *plan);

#endif
