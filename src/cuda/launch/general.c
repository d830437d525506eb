/* Arguments for the general kernel. */
#include "cuda/kernels/general.h"
#include "base/error.h"
#include "cuda/launch/launch.h"

pv_status pvi_run_general(const pvi_plan *plan, pv_stream stream) {
    pvi_general_args args = {.plan = *plan, .components = (uint32_t)pvi_plan_count(plan)};
    for (int axis = 0; axis < plan->rank; axis++) {
        args.extent[axis] = pvi_make_divisor(plan->extent[axis]);
    }
    const int bits = plan->operand[PVI_DST].format.bits;
    const bool whole_bytes = bits % 8 == 0 && pvi_operand_alignment(plan, PVI_DST, 0, 8) == 8;
    args.run_length = whole_bytes ? 1 : (uint32_t)pvi_ceil_div(8, bits);
    args.run_stride = whole_bytes ? 1 : 2;
    const uint32_t runs = (uint32_t)pvi_ceil_div(args.components, args.run_length);
    for (args.first_run = 0; args.first_run < pvi_min(args.run_stride, runs); args.first_run++) {
        args.runs = (uint32_t)pvi_ceil_div(runs - args.first_run, args.run_stride);
        PVI_TRY(pvi_launch_general(&args, stream));
    }
    return PV_OK;
}
