/* An emulated kernel could read any memory, so each plan is first held to what a GPU can reach. The
 * linker's --wrap sends the library's calls of its GPU back end here. */
#include "cuda/gpu.h"
#include "cuda/runtime/runtime.h"
#include "emulator/state.h"

__typeof__(pvi_gpu_run) real_gpu_run __asm__("__real_pvi_gpu_run");
__typeof__(pvi_gpu_run) wrap_gpu_run __asm__("__wrap_pvi_gpu_run");

static bool reaches_operand(const pvi_plan *plan, int role) {
    int64_t first_bit, end_bit;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    return pve_reaches(pve_device, plan->operand[role].data + (first_bit >> 3),
                       (size_t)(((end_bit + 7) >> 3) - (first_bit >> 3)));
}

static cudaError_t check_operands(const pvi_plan *plan, bool over_pcie) {
    bool reached = !plan->clipped || pve_reaches(pve_device, plan->clipped, sizeof *plan->clipped);
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        reached &= role == PVI_ORDINAL || !pvi_plan_has(plan, role) || reaches_operand(plan, role);
    }
    pve_counted.bus_kernels += over_pcie;
    return reached ? cudaSuccess : cudaErrorIllegalAddress;
}

static pv_status check(const pvi_plan *plan, bool over_pcie) {
    const cudaError_t error = pve_enter(PVE_QUERY) ? check_operands(plan, over_pcie) : cudaSuccess;
    return pvi_cuda_check(pve_leave(error), "an operand is out of the emulated GPU's reach");
}

pv_status wrap_gpu_run(const pvi_plan *plan, const pvi_scale_config *config, void *scratch,
                       bool over_pcie, pv_stream stream) {
    const pv_status status = check(plan, over_pcie);
    return status == PV_OK ? real_gpu_run(plan, config, scratch, over_pcie, stream) : status;
}
