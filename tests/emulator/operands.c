/* An emulated kernel could access any memory of the process, so this file first checks that a real
 * GPU could access each operand of a plan. The linker's --wrap sends the library's calls of
 * pvi_gpu_run() here. */
#include "cuda/gpu.h"
#include "cuda/runtime/runtime.h"
#include "emulator/state.h"

__typeof__(pvi_gpu_run) real_gpu_run __asm__("__real_pvi_gpu_run");
__typeof__(pvi_gpu_run) wrap_gpu_run __asm__("__wrap_pvi_gpu_run");

static bool can_access_operand(const pvi_plan *plan, int role) {
    int64_t first_bit, end_bit;
    pvi_plan_span(plan, role, &first_bit, &end_bit);
    return first_bit == end_bit ||
           pve_kernel_can_access(pve_device, plan->operand[role].data + (first_bit >> 3),
                                 (size_t)(((end_bit + 7) >> 3) - (first_bit >> 3)));
}

static cudaError_t check_operands(const pvi_plan *plan, bool over_pcie) {
    bool accessible =
        !plan->clipped || pve_can_access(pve_device, plan->clipped, sizeof *plan->clipped);
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        accessible &=
            role == PVI_ORDINAL || !pvi_plan_has(plan, role) || can_access_operand(plan, role);
    }
    for (int kind = 0; kind < PVI_LIST_COUNT; kind++) {
        const pvi_list *list = &plan->list[kind];
        accessible &= !pvi_plan_has_list(plan, kind) ||
                      pve_can_access(pve_device, list->data + (list->start >> 3), 1);
    }
    pve_counted.pcie_kernels += over_pcie;
    return accessible ? cudaSuccess : cudaErrorIllegalAddress;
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
