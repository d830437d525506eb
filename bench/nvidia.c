/* The entry point of pitchview-bench-nvidia, which times pitchview beside cuBLAS and CUB. */
#include "baseline/nvidia.h"
#include "harness/check.h"
#include "harness/machine.h"
#include "harness/suite.h"
#include "harness/timing.h"

/* clang-format off */
static const struct {
    nvidia_job *peer;
    job_spec spec;
} jobs[] = {
    {cublas_transpose_f32, {"cublas_transpose", PV_OP_COPY, {9001, 7001},
                            .src = {PV_F32}, .dst = {PV_F32, .order = "10"}}},
    {cublas_transpose_f32, {"cublas_transpose_even", PV_OP_COPY, {8192, 8192},
                            .src = {PV_F32}, .dst = {PV_F32, .order = "10"}}},
    {cub_f32_to_f16, {"cub_f32_f16", PV_OP_CONVERT, {32768, 8192}, .src = {PV_F32}, .dst = {PV_F16}}},
    {cub_i8_to_f32, {"cub_i8_f32", PV_OP_CONVERT, {32768, 8192}, .src = {PV_I8}, .dst = {PV_F32}}},
};
/* clang-format on */

static job_spec make(int item, const settings *options) {
    job_spec spec = jobs[item].spec;
    spec.target = 1;
    if (options->size != 1) {
        spec_resize(&spec, options->size * (double)spec_moved_bytes(&spec));
    }
    return spec;
}

typedef struct peer_call {
    nvidia_job *peer;
    const job *work;
} peer_call;

static bool call_peer(void *context) {
    const peer_call *call = context;
    const pv_view *src = &call->work->src.view;
    return gpu_succeeded(call->peer(call->work->dst.view.data, src->data, src->extent[0],
                                    src->extent[1], machine_stream()));
}

/* Both write the same array, and each output is checked. */
static bool measure(result *out, const settings *options) {
    job work;
    peer_call peer = {jobs[out->number].peer, &work};
    task theirs = {call_peer, &peer, 0};
    task ours = {job_call, &work, 0};
    const bool ok = job_prepare(&work, &out->spec, options) &&
                    job_explain(&work, &out->explained) && time_with_events(&theirs, options) &&
                    check_job(&work) && job_poison(&work) && time_with_events(&ours, options) &&
                    check_job(&work);
    out->bytes = spec_moved_bytes(&out->spec);
    out->seconds = ours.seconds;
    out->baseline_seconds = theirs.seconds;
    return ok;
}

int main(int argc, char **argv) {
    static const suite peers = {.name = "peers",
                                .baseline = "cublasSgeam or cub::DeviceTransform",
                                .count = COUNT_OF(jobs),
                                .needs_gpu = true,
                                .make = make,
                                .measure = measure};
    static const suite *const suites[] = {&peers};
    return bench_main(argc, argv, suites, COUNT_OF(suites));
}
