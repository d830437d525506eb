/* A GPU back end whose one kernel is the reference loop. */
#include "cpu/reference.h"
#include "cuda/gpu.h"
#include "cuda/runtime.h"
#include "emulator/emulator.h"

typedef struct scales_arguments {
    pvi_plan plan;
    pvi_scale_rule rule;
} scales_arguments;

static void run_plan(const void *arguments) {
    pvi_reference_run(arguments);
}

static void run_scales(const void *arguments) {
    const scales_arguments *given = arguments;
    pvi_reference_scales(&given->plan, &given->rule);
    if (pvi_plan_has(&given->plan, PVI_DST)) {
        pvi_reference_run(&given->plan);
    }
}

pv_status pvi_gpu_run(const pvi_plan *plan, bool over_bus, pv_stream stream) {
    (void)over_bus;
    return pvi_cuda_check(pve_launch(stream, run_plan, plan, sizeof *plan), "cudaLaunchKernel");
}

int64_t pvi_gpu_scales_scratch_bytes(const pvi_plan *plan) {
    return plan->rank == 1 ? 256 : 0;
}

pv_status pvi_gpu_scales(const pvi_plan *plan, const pvi_scale_rule *rule, void *scratch,
                         bool over_bus, pv_stream stream) {
    (void)scratch;
    (void)over_bus;
    const scales_arguments arguments = {*plan, *rule};
    return pvi_cuda_check(pve_launch(stream, run_scales, &arguments, sizeof arguments),
                          "cudaLaunchKernel");
}
