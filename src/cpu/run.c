#include "cpu/cpu.h"
#include "cpu/reference.h"

void pvi_cpu_run(const pvi_plan *plan) {
    pvi_reference_run(plan);
}

void pvi_cpu_scales(const pvi_plan *plan, const pvi_scale_rule *rule) {
    pvi_reference_scales(plan, rule);
    if (pvi_plan_has(plan, PVI_DST)) {
        pvi_reference_run(plan);
    }
}
