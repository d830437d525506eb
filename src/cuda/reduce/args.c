/* Fills in the arguments of the fused kernels that say where the source's rows
 * are, and how scales are computed and stored. */
#include "cuda/reduce/reduce.h"

enum {
    F32_MANTISSA_BITS = 23,
    F16_WHOLE_BITS = 15 /* f16 does not overflow on an integer of this many bits. */
};

bool pvi_make_pitched_array(pvi_pitched_array *array, const pvi_plan *plan, int role,
                            int64_t first_step_bits) {
    const pvi_operand *operand = &plan->operand[role];
    /* A plan that only asks how much scratch memory it needs has no address for it yet. */
    array->data = operand->data ? operand->data + operand->start / 8 : NULL;
    for (int axis = 0; axis < PVI_ROW_AXES; axis++) {
        const int64_t step = axis == 0           ? first_step_bits
                             : axis < plan->rank ? operand->step[axis]
                                                 : 0;
        if (pvi_abs(step / 8) > INT32_MAX) {
            return false;
        }
        array->pitch[axis] = (int32_t)(step / 8);
    }
    return plan->rank <= PVI_ROW_AXES;
}

bool pvi_make_float_rows(pvi_float_rows *rows, const pvi_plan *plan, int64_t items) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int bits = src->format.bits;
    for (int axis = 0; axis < plan->rank; axis++) {
        if (plan->operand[PVI_SCALE_ROLE].phase[axis] != 0) {
            return false;
        }
    }
    rows->is_f16 = src->format.kind == PV_KIND_F16;
    rows->infinity = rows->is_f16 ? 0x7c000000 : 0x7f800000;
    rows->big_endian = src->format.big_endian;
    return pvi_is_float(src->format) && (bits == 16 || bits == 32) && src->step[0] == bits &&
           !pvi_plan_has(plan, PVI_LOW) && !plan->conv.conjugate &&
           items * bits % PVI_CHUNK_BITS == 0 &&
           pvi_operand_alignment(plan, PVI_SRC, 1, PVI_CHUNK_BITS) == PVI_CHUNK_BITS &&
           pvi_make_pitched_array(&rows->array, plan, PVI_SRC, items * bits);
}

static uint32_t stored_as(pvi_format format) {
    switch (format.kind) {
    case PV_KIND_F32:
        return PVI_STORED_F32;
    case PV_KIND_F16:
        return PVI_STORED_F16;
    case PV_KIND_BF16:
        return PVI_STORED_BF16;
    case PV_KIND_E8M0:
        return PVI_STORED_E8M0;
    default:
        return pvi_is_float(format) ? PVI_STORED_FP8 : PVI_STORED_INTEGER;
    }
}

static bool place_param(pvi_stored_param *param, const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    param->as = stored_as(operand->format);
    const uint32_t unit_bits = pvi_param_source_of(plan, role).unit_bits;
    param->bits = unit_bits >= 8 ? unit_bits : 0;
    return param->bits != 0 && pvi_make_pitched_array(&param->array, plan, role, operand->step[0]);
}

bool pvi_make_scale_store(pvi_scale_store *scale_store, const pvi_plan *plan) {
    scale_store->zero_point.as = PVI_STORED_NOWHERE;
    if (plan->conv.in_f64 || !place_param(&scale_store->scale, plan, PVI_SCALE_ROLE)) {
        return false;
    }
    /* The kernels store a zero point without testing its range, so its type must hold every
     * code. */
    const pvi_stored_param *zero_point = &scale_store->zero_point;
    return !pvi_plan_has(plan, PVI_ZERO_POINT_ROLE) ||
           (place_param(&scale_store->zero_point, plan, PVI_ZERO_POINT_ROLE) &&
            zero_point->as != PVI_STORED_FP8 &&
            plan->conv.to.bits <=
                (zero_point->as == PVI_STORED_F16 ? F16_WHOLE_BITS : F32_MANTISSA_BITS));
}

void pvi_set_scale_config(pvi_scale_store *scale_store, const pvi_plan *plan,
                          const pvi_scale_config *config) {
    const bool has_global = plan->conv.has[PVI_GLOBAL_SCALE];
    scale_store->method = (uint32_t)config->method;
    scale_store->divides = has_global || config->headroom != 1;
    scale_store->qmin = (float)config->qmin;
    scale_store->qmax = (float)config->qmax;
    scale_store->range_factor = config->method == PV_METHOD_MINMAX
                                    ? scale_store->qmax - scale_store->qmin
                                    : scale_store->qmax;
    if (config->method == PV_METHOD_MX) {
        scale_store->range_factor = (float)pvi_power_of_two(-pvi_exponent_of(config->qmax));
    }
    scale_store->headroom = (float)config->headroom;
    scale_store->smallest = (float)config->smallest;
    scale_store->largest = (float)config->largest;
    if (scale_store->scale.as == PVI_STORED_FP8) {
        const pvi_format format = config->format[PVI_SCALE];
        scale_store->spare_bits = F32_MANTISSA_BITS - format.mantissa_bits;
        scale_store->min_normal = (float)pvi_power_of_two(1 - format.bias);
        scale_store->rounding_lift = (float)pvi_power_of_two((int)scale_store->spare_bits);
        scale_store->exponent_drop = (float)pvi_power_of_two(format.bias - 127);
    }
    scale_store->global_number = has_global ? (float)plan->conv.number[PVI_GLOBAL_SCALE] : 1;
    scale_store->global_scale = pvi_param_source_of(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
}
