/* Converts one component of a plan, from memory to memory: pvi_convert_at() loads its inputs, calls
 * the scalar reference and stores the result. The CPU's reference loop and the GPU's general kernel
 * do no more than call it for each index. */
#ifndef PVI_PLAN_ELEMENT_H
#define PVI_PLAN_ELEMENT_H

#include "codec/bits.h"
#include "plan/plan.h"

PVI_INLINE uint64_t pvi_operand_load(const pvi_plan *plan, int role, const int64_t *index) {
    const pvi_operand *operand = &plan->operand[role];
    return pvi_load_code(operand->data, pvi_operand_bit(operand, plan->rank, index),
                         operand->format);
}

PVI_INLINE void pvi_operand_store(const pvi_plan *plan, int role, const int64_t *index,
                                  uint64_t code) {
    const pvi_operand *operand = &plan->operand[role];
    pvi_store_code(operand->data, pvi_operand_bit(operand, plan->rank, index), operand->format,
                   code);
}

/* A parameter's value in the arithmetic type, from its number or its view. */
PVI_INLINE double pvi_param_at(const pvi_plan *plan, int param, const int64_t *index) {
    const int role = PVI_FIRST_PARAM + param;
    if (!pvi_plan_has(plan, role)) {
        return plan->conv.number[param];
    }
    return pvi_decode(plan->operand[role].format, pvi_operand_load(plan, role, index),
                      plan->conv.in_f64);
}

/* A component's ordinal, or 0 if the conversion needs none. */
PVI_INLINE uint64_t pvi_ordinal_at(const pvi_plan *plan, const int64_t *index) {
    return pvi_plan_has(plan, PVI_ORDINAL)
               ? (uint64_t)pvi_operand_bit(&plan->operand[PVI_ORDINAL], plan->rank, index)
               : 0;
}

/* The source's whole code, from both pieces if it has two. */
PVI_INLINE uint64_t pvi_source_at(const pvi_plan *plan, const int64_t *index) {
    const uint64_t code = pvi_plan_has(plan, PVI_SRC) ? pvi_operand_load(plan, PVI_SRC, index) : 0;
    if (!pvi_plan_has(plan, PVI_LOW) || plan->low_is_dst) {
        return code;
    }
    return code << plan->operand[PVI_LOW].format.bits | pvi_operand_load(plan, PVI_LOW, index);
}

/* Converts one component, and returns whether it was clipped. `levels` is the plan's codebook, at
 * an address that the caller can read: a GPU has its own copy. */
PVI_INLINE bool pvi_convert_at(const pvi_plan *plan, const pvi_levels *levels,
                               const int64_t *index) {
    pvi_inputs in;
    for (int param = 0; param < PVI_PARAM_COUNT; param++) {
        in.param[param] = pvi_param_at(plan, param, index);
    }
    in.ordinal = pvi_ordinal_at(plan, index);
    in.level_values = levels->value;
    in.level_codes = levels->code;
    const pvi_coded coded = pvi_apply(&plan->conv, &in, pvi_source_at(plan, index));
    pvi_operand_store(plan, PVI_DST, index, coded.code >> plan->dst_shift);
    if (plan->low_is_dst) {
        pvi_operand_store(plan, PVI_LOW, index, coded.code);
    }
    return coded.clipped;
}

#endif
