/* The entry points of the CPU back end. */
#include "cpu/cpu.h"

#include "base/error.h"
#include "cpu/work.h"

#include <stdlib.h>

struct pvi_cpu_schedule {
    pvi_plan plan;
    pvi_levels levels;
    bool has_config;
    pvi_scale_config config;
};

pv_status pvi_cpu_run(const pvi_plan *plan, const pvi_scale_config *config) {
    if (config) {
        pvi_cpu_scales(plan, config);
    } else {
        pvi_cpu_convert(plan);
    }
    return PV_OK;
}

pv_status pvi_cpu_reserve(void) {
    return PV_OK;
}

pvi_kernel_choice pvi_cpu_explain(const pvi_plan *plan, const pvi_scale_config *config) {
    (void)plan;
    return (pvi_kernel_choice){config ? "cpu.scales" : "cpu.pipeline", "", 0};
}

pv_status pvi_cpu_schedule_create(pvi_cpu_schedule **schedule, const pvi_plan *plan,
                                  const pvi_scale_config *config) {
    pvi_cpu_schedule *made = *schedule = malloc(sizeof *made);
    if (!made) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
    }
    *made = (pvi_cpu_schedule){.plan = *plan, .levels = *plan->levels, .has_config = config};
    made->plan.levels = &made->levels;
    if (config) {
        made->config = *config;
    }
    return PV_OK;
}

pv_status pvi_cpu_schedule_run(const pvi_cpu_schedule *schedule, const pvi_binding *binding) {
    pvi_plan plan = schedule->plan;
    pvi_plan_bind(&plan, binding);
    return pvi_cpu_run(&plan, schedule->has_config ? &schedule->config : NULL);
}

void pvi_cpu_schedule_destroy(pvi_cpu_schedule *schedule) {
    free(schedule);
}
