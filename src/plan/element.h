/* Converts one component of a plan, from memory to memory: pvi_convert_at() loads its inputs, calls
 * the scalar reference and stores the result. The CPU's reference loop and the GPU's general kernel
 * do no more than call it for each index. */
#ifndef PVI_PLAN_ELEMENT_H
#define PVI_PLAN_ELEMENT_H

#include "plan/indices.h"

/* Where a component lies in an operand. Its step is not skipped. */
PVI_INLINE int64_t pvi_component_bit(const pvi_plan *plan, int role, const int64_t *index) {
    const pvi_operand *operand = &plan->operand[role];
    const int which = pvi_plan_is_indexed(plan) ? pvi_index_of(plan, role) : PVI_NO_INDEX;
    int64_t bit = operand->start;
    for (int axis = 0; axis < plan->rank; axis++) {
        const bool is_placed = which != PVI_NO_INDEX && axis == plan->index_axis;
        bit += pvi_operand_offset(
            operand, axis, is_placed ? pvi_index_at(&plan->list[which], index[axis]) : index[axis]);
    }
    return bit;
}

PVI_INLINE uint64_t pvi_operand_load(const pvi_plan *plan, int role, const int64_t *index) {
    const pvi_operand *operand = &plan->operand[role];
    return pvi_load_code(operand->data, pvi_component_bit(plan, role, index), operand->format);
}

PVI_INLINE void pvi_operand_store(const pvi_plan *plan, int role, const int64_t *index,
                                  uint64_t code) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t bit = pvi_component_bit(plan, role, index);
#if PVI_ON_GPU
    /* Where steps meet, threads write the same word at once, and must each write all of it. */
    const int bits = operand->format.bits;
    uint8_t *word = operand->data + (bit >> 3);
    if (bits >= 16 && pvi_is_power_of_two(bits) &&
        ((8 * (uint64_t)word + (bit & 7)) & (bits - 1)) == 0) {
        uint64_t stored = operand->format.big_endian ? 0 : code;
        for (int done = 0; operand->format.big_endian && done < bits; done += 8) {
            stored = stored << 8 | (code >> done & 0xff);
        }
        if (bits == 16) {
            *(uint16_t *)word = (uint16_t)stored;
        } else if (bits == 32) {
            *(uint32_t *)word = (uint32_t)stored;
        } else {
            *(uint64_t *)word = stored;
        }
        return;
    }
#endif
    pvi_store_code(operand->data, bit, operand->format, code);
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

/* The exact sum of the zero point and the offset, where they are views of integers. */
PVI_INLINE pvi_wide pvi_addend_at(const pvi_plan *plan, const int64_t *index) {
    pvi_wide sum = {0, 0};
    for (int param = PVI_ZERO_POINT; plan->conv.in_integers && param <= PVI_OFFSET; param++) {
        const int role = PVI_FIRST_PARAM + param;
        if (pvi_plan_has(plan, role)) {
            const pvi_wide term = pvi_wide_of(pvi_integer_decode(
                plan->operand[role].format, pvi_operand_load(plan, role, index)));
            sum = pvi_wide_sum(sum, pvi_wide_negated_if(term, pvi_subtracts(&plan->conv, param)));
        }
    }
    return sum;
}

/* Converts one component unless its step is skipped, and returns whether it was clipped. `levels`
 * is the plan's codebook, at an address that the caller can read: a GPU has its own copy. */
PVI_INLINE bool pvi_convert_at(const pvi_plan *plan, const pvi_levels *levels,
                               const int64_t *index) {
    if (pvi_plan_is_indexed(plan) && pvi_step_is_skipped(plan, index[plan->index_axis])) {
        return false;
    }
    const uint64_t code = pvi_source_at(plan, index);
    pvi_inputs in;
    for (int param = 0; param < PVI_PARAM_COUNT; param++) {
        in.param[param] = pvi_param_at(plan, param, index);
    }
    in.ordinal = pvi_ordinal_at(plan, index);
    in.level_values = levels->value;
    in.level_codes = levels->code;
    in.entry =
        pvi_has_table(&plan->conv) ? pvi_list_code(&plan->list[PVI_TABLE], (int64_t)code) : 0;
    in.addend = pvi_addend_at(plan, index);
    const pvi_coded coded = pvi_apply(&plan->conv, &in, code);
    pvi_operand_store(plan, PVI_DST, index, coded.code >> plan->dst_shift);
    if (plan->low_is_dst) {
        pvi_operand_store(plan, PVI_LOW, index, coded.code);
    }
    return coded.clipped;
}

#endif
