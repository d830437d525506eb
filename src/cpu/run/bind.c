/* Finds parameters in chains and in memory. */
#include "cpu/run/bind.h"

#include "codec/bits.h"

pvi_broadcast *pvi_chain_param(pvi_chain *chain, int param) {
    for (pvi_stage *stage = chain->stage;; stage++) {
        if (!stage->has_floats) {
            continue;
        }
        pvi_float_args *args = &stage->floats;
        if (args->scale.param == param) {
            return &args->scale;
        }
        if (args->subtract.param == param) {
            return &args->subtract;
        }
        if (args->add.param == param) {
            return &args->add;
        }
    }
}

double pvi_global_scale(const pvi_plan *plan, const pvi_binding *binding) {
    const int role = PVI_FIRST_PARAM + PVI_GLOBAL_SCALE;
    if (!pvi_plan_has(plan, role)) {
        return plan->conv.has[PVI_GLOBAL_SCALE] ? plan->conv.number[PVI_GLOBAL_SCALE] : 1;
    }
    const pvi_operand *view = &plan->operand[role];
    return pvi_decode(view->format, pvi_load_code(binding->data[role], view->start, view->format),
                      plan->conv.in_f64);
}
