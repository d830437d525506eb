/* Times a job and a dense copy on the same processor. */
#include "harness/dense_copy.h"

#include "baseline/gpu.h"
#include "harness/check.h"
#include "harness/machine.h"

#include <string.h>

enum {
    /* A GPU's copy is steady, so one timing of it serves this many jobs. */
    JOBS_PER_GPU_COPY = 16,
    CACHE_LINE_BYTES = 64
};

typedef struct dense_copy {
    region from;
    region to;
    int threads;
    int jobs_served;
    task timed;
} dense_copy;

double bytes_to_move(double gpu_bytes, const settings *options) {
    return options->size * (options->on_gpu ? gpu_bytes : 200e6);
}

static bool copy_on_gpu(void *context) {
    const dense_copy *copy = context;
    return gpu_succeeded(
        gpu_copy(copy->to.bytes, copy->from.bytes, (size_t)copy->to.size_bytes, machine_stream()));
}

static bool copy_on_cpu(void *context) {
    const dense_copy *copy = context;
    const int64_t total = copy->to.size_bytes;
    const int64_t share = divide_up(total / copy->threads + 1, CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
#ifdef _OPENMP
#pragma omp parallel for num_threads(copy->threads) schedule(static)
#endif
    for (int thread = 0; thread < copy->threads; thread++) {
        const int64_t first = min_i64(thread * share, total);
        memcpy(copy->to.bytes + first, copy->from.bytes + first,
               (size_t)min_i64(share, total - first));
    }
    return true;
}

/* No suite is sure to be the last user of the baseline's arenas, so each timing asks for them. */
static bool prepare_copy(dense_copy *copy, const settings *options) {
    const pv_space space = options->on_gpu ? PV_DEVICE : PV_HOST;
    const int64_t bytes = max_i64((int64_t)bytes_to_move(0x1p31, options) / 2, 1);
    const pattern_key random_bytes = {.dtype = PV_U8};
    copy->threads = options->threads;
    copy->timed = (task){options->on_gpu ? copy_on_gpu : copy_on_cpu, copy, 0};
    return arena_input(&copy->from, ARENA_BASELINE_SRC, space, bytes, random_bytes) &&
           arena_input(&copy->to, ARENA_BASELINE_DST, space, bytes, random_bytes);
}

static bool time_both(task *ours, dense_copy *copy, const settings *options) {
    if (options->on_gpu) {
        if (copy->jobs_served % JOBS_PER_GPU_COPY == 0 &&
            !(prepare_copy(copy, options) && time_with_events(&copy->timed, options))) {
            return false;
        }
        copy->jobs_served++;
        return time_with_events(ours, options);
    }
    if (!prepare_copy(copy, options)) {
        return false;
    }
    task both[] = {copy->timed, *ours};
    const bool ok = time_in_turns(both, COUNT_OF(both), 1, true, options);
    copy->timed = both[0];
    *ours = both[1];
    return ok;
}

bool time_against_copy(result *out, task ours, const settings *options) {
    static dense_copy copy;
    if (!time_both(&ours, &copy, options)) {
        return false;
    }
    out->seconds = ours.seconds;
    out->baseline_seconds =
        copy.timed.seconds * (double)out->bytes / (double)(2 * copy.to.size_bytes);
    return true;
}

static int64_t forced_bytes(const result *item) {
    const job_spec *spec = &item->spec;
    const char *kernel = item->explained.kernel ? item->explained.kernel : "";
    const bool computes_global = spec->op == PV_OP_QUANTIZE_AUTO && spec->param[GLOBAL_SCALE].dtype;
    const bool reads_twice = spec->dst.dtype && (computes_global || strstr(kernel, "gpu.reduce") ||
                                                 strstr(kernel, "two_passes"));
    return spec_partial_sector_bytes(spec) + (reads_twice ? spec_array_bytes(spec, &spec->src) : 0);
}

bool measure_against_copy(result *out, const settings *options) {
    job work;
    out->bytes = spec_moved_bytes(&out->spec);
    if (!job_prepare(&work, &out->spec, options) || !machine_sync()) {
        return false;
    }
    const double start = wall_seconds();
    const bool explained = job_explain(&work, &out->explained);
    out->plan_seconds = wall_seconds() - start;
    out->forced_bytes = forced_bytes(out);
    return explained && time_against_copy(out, (task){job_call, &work, 0}, options) &&
           check_job(&work);
}
