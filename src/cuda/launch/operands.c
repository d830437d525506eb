/* The arguments that several families of kernels share. */
#include "cuda/launch/launch.h"

bool pvi_plan_is_table(const pvi_plan *plan) {
    return plan->roles >> PVI_FIRST_PARAM == 0 && !plan->clipped &&
           plan->rule.rounding != PV_ROUND_STOCHASTIC && plan->rule.action != PVI_FILL;
}

uint64_t pvi_table_entry(const pvi_plan *plan, uint64_t code, bool imaginary) {
    pvi_inputs in = {
        .index = imaginary, .level_values = plan->levels.value, .level_codes = plan->levels.code};
    memcpy(in.param, plan->rule.number, sizeof in.param);
    return pvi_apply(&plan->rule, &in, code).code;
}

int64_t pvi_operand_alignment(const pvi_plan *plan, int role, int first_axis, int64_t most) {
    const pvi_operand *operand = &plan->operand[role];
    uint64_t bits = (uint64_t)most | (8 * (uintptr_t)operand->data + (uint64_t)operand->start);
    for (int axis = first_axis; axis < plan->rank; axis++) {
        bits |= (uint64_t)operand->step[axis];
    }
    return (int64_t)(bits & (0 - bits));
}

bool pvi_make_kernel_param(pvi_kernel_param *param, const pvi_plan *plan, int which,
                           const int axes[PVI_KERNEL_AXES]) {
    const int role = PVI_FIRST_PARAM + which;
    if (!pvi_plan_has(plan, role)) {
        param->data = NULL;
        return true;
    }
    const pvi_operand *operand = &plan->operand[role];
    const int bits = operand->format.bits;
    *param = (pvi_kernel_param){
        .data = operand->data, .start = operand->start, .format = operand->format};
    const bool is_unit = bits == 8 || ((bits == 16 || bits == 32) && !operand->format.big_endian);
    param->unit_bits =
        is_unit && pvi_operand_alignment(plan, role, 0, bits) == bits ? (uint32_t)bits : 0;
    for (int i = 0; i < PVI_KERNEL_AXES; i++) {
        const int axis = axes[i];
        if (axis < 0 || operand->step[axis] == 0) {
            continue;
        }
        if (operand->block[axis] >= PVI_LAUNCH_COMPONENTS ||
            operand->phase[axis] + plan->extent[axis] > PVI_LAUNCH_COMPONENTS) {
            return false;
        }
        param->step[i] = operand->step[axis];
        param->block[i] = pvi_make_divisor(operand->block[axis]);
        param->phase[i] = (uint32_t)operand->phase[axis];
    }
    return true;
}
