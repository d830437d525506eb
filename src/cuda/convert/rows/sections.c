#include "cuda/convert/rows/sections.h"

int64_t pvi_grain_with_blocks(const pvi_plan *plan, int axis, int64_t grain) {
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const int64_t block = pvi_plan_has(plan, role) ? plan->operand[role].block[axis] : 1;
        int64_t multiple = block;
        for (int times = 1; block > 1 && multiple % grain != 0 && times < 64; times++) {
            multiple += block;
        }
        grain = grain % block == 0 ? grain : multiple % grain == 0 ? multiple : 0;
        if (grain == 0 || grain >= PVI_LAUNCH_COMPONENTS) {
            return 0;
        }
    }
    return grain;
}

bool pvi_params_suit_vectors(const pvi_plan *plan, int64_t length) {
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (pvi_plan_has(plan, role) &&
            (param->format.bits > 32 ||
             (param->step[0] != 0 && (param->block[0] | param->phase[0]) % length != 0))) {
            return false;
        }
    }
    /* The kernels apply a global scale's view to a scale's view alone. */
    return pvi_plan_has(plan, PVI_SCALE_ROLE) ||
           !pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
}

bool pvi_rows_alternate(const pvi_plan *plan) {
    return !pvi_plan_has(plan, PVI_ORDINAL) ||
           (plan->operand[PVI_ORDINAL].step[0] % 2 != 0 &&
            pvi_operand_alignment(plan, PVI_ORDINAL, 1, 2) == 2);
}

bool pvi_make_row_params(pvi_row_params *params, const pvi_plan *plan, pvi_sections sections) {
    int axes[PVI_KERNEL_AXES];
    for (int axis = 0; axis < PVI_KERNEL_AXES; axis++) {
        axes[axis] = axis < plan->rank ? axis : -1;
    }
    for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
        const pvi_operand *param = &plan->operand[PVI_FIRST_PARAM + which];
        params->section_step[which] =
            pvi_plan_has(plan, PVI_FIRST_PARAM + which)
                ? sections.length / param->block[sections.axis] * param->step[sections.axis]
                : 0;
    }
    return pvi_make_kernel_params(params->param, &params->global_scale, plan, axes);
}
