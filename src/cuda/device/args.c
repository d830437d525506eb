/* Describes operands in the form that the kernels' arguments hold them. */
#include "cuda/device/args.h"

pvi_kernel_array pvi_kernel_array_of(const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t skew = (int64_t)((uintptr_t)operand->data % (PVI_SECTOR_BITS / 8));
    int64_t first_bit, end_bit;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    return (pvi_kernel_array){operand->data - skew, operand->start + 8 * skew,
                              (first_bit >> 3) + skew, ((end_bit + 7) >> 3) + skew};
}

pvi_param_source pvi_param_source_of(const pvi_plan *plan, int role) {
    if (!pvi_plan_has(plan, role)) {
        return (pvi_param_source){0};
    }
    const pvi_operand *operand = &plan->operand[role];
    const int bits = operand->format.bits;
    const bool is_unit = ((bits <= 8 && pvi_is_power_of_two(bits)) ||
                          ((bits == 16 || bits == 32) && !operand->format.big_endian)) &&
                         pvi_operand_alignment(plan, role, 0, bits) == bits;
    return (pvi_param_source){operand->data, operand->start, operand->format,
                              is_unit ? (uint32_t)bits : 0, 0};
}

bool pvi_param_is_usual(pvi_param_source source) {
    const int kind = source.format.kind;
    return source.unit_bits != 0 &&
           (source.format.family <= PVI_SIGNED || kind == PV_KIND_F32 || kind == PV_KIND_F16 ||
            kind == PV_KIND_BF16 || kind == PV_KIND_E8M0 || kind == PV_KIND_E4M3FN);
}

static bool set_param_axes(pvi_kernel_param *param, const pvi_plan *plan, int role,
                           const int *axes) {
    const pvi_operand *operand = &plan->operand[role];
    for (int i = 0; i < PVI_KERNEL_AXES; i++) {
        const int axis = axes[i];
        const bool moves = axis >= 0 && operand->step[axis] != 0;
        if (moves && (operand->block[axis] >= PVI_LAUNCH_COMPONENTS ||
                      operand->phase[axis] + plan->extent[axis] > PVI_LAUNCH_COMPONENTS)) {
            return false;
        }
        param->step[i] = moves ? operand->step[axis] : 0;
        param->block[i] = pvi_make_divisor(moves ? operand->block[axis] : 1);
        param->phase[i] = moves ? (uint32_t)operand->phase[axis] : 0;
    }
    return true;
}

bool pvi_make_kernel_params(pvi_kernel_param params[PVI_GLOBAL_SCALE],
                            pvi_param_source *global_scale, const pvi_plan *plan,
                            const int axes[PVI_KERNEL_AXES]) {
    *global_scale = pvi_param_source_of(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        const int role = PVI_FIRST_PARAM + which;
        params[which].source = pvi_param_source_of(plan, role);
        if (pvi_plan_has(plan, role) && !set_param_axes(&params[which], plan, role, axes)) {
            return false;
        }
    }
    return true;
}
