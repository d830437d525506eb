/* pitchview against VOLK on one thread. It is a program of its own, so that the main one runs where
 * VOLK is not installed. */
#include "harness/check.h"
#include "harness/timing.h"
#include "suites/suites.h"

#include <math.h>
#include <volk/volk.h>

enum {
    FLOATS_IN_64_KB = 16384,
    IN_CACHE_BATCH = 2000,
    IN_CACHE_REPEATS = 21
};

/* clang-format off */
static const job_spec in_cache[] = {
    {"i8_to_f32", PV_OP_PROMOTE, .src = {PV_I8}, .dst = {PV_F32}, .param = {[SCALE] = {1.0 / 127}}},
    {"i16_to_f32", PV_OP_PROMOTE, .src = {PV_I16}, .dst = {PV_F32}, .param = {[SCALE] = {1.0 / 32767}}},
    {"f32_to_i8", PV_OP_QUANTIZE, .src = {PV_F32}, .dst = {PV_I8}, .param = {[SCALE] = {14}},
     .flags = PV_SCALE_IS_GAIN},
    {"f32_to_i16", PV_OP_QUANTIZE, .src = {PV_F32}, .dst = {PV_I16}, .param = {[SCALE] = {3500}},
     .flags = PV_SCALE_IS_GAIN},
};
/* clang-format on */

/* The workloads that VOLK can do. It has no unsigned bytes, so both sides read `i8` instead. */
static const char *const in_memory[] = {"promote_u8", "quant_i8"};

static job_spec make_in_cache(int item, const settings *options) {
    (void)options;
    job_spec spec = in_cache[item];
    spec.extent[0] = FLOATS_IN_64_KB;
    spec.target = 1;
    return spec;
}

static job_spec make_in_memory(int item, const settings *options) {
    job_spec spec = workload_named(in_memory[item], options);
    spec.src.dtype = spec.src.dtype == PV_U8 ? PV_I8 : spec.src.dtype;
    spec.target = 1;
    return spec;
}

typedef struct volk_job {
    const job *ours;
    region to;
} volk_job;

/* VOLK's number is always the count of integer steps in 1.0. */
static void convert_row(const job_spec *spec, void *to, const void *from, unsigned count) {
    const double scale = spec->param[SCALE].value;
    const float steps = (float)(spec->flags & PV_SCALE_IS_GAIN ? scale : 1 / scale);
    if (spec->src.dtype == PV_I8) {
        volk_8i_s32f_convert_32f(to, from, steps, count);
    } else if (spec->src.dtype == PV_I16) {
        volk_16i_s32f_convert_32f(to, from, steps, count);
    } else if (spec->dst.dtype == PV_I8) {
        volk_32f_s32f_convert_8i(to, from, steps, count);
    } else {
        volk_32f_s32f_convert_16i(to, from, steps, count);
    }
}

static bool call_volk(void *context) {
    const volk_job *work = context;
    const pv_view *src = &work->ours->src.view;
    const int64_t columns = src->extent[src->rank - 1];
    const int64_t planes = src->rank > 2 ? src->extent[0] : 1;
    const int64_t rows = src->rank > 1 ? src->extent[src->rank - 2] : 1;
    const int64_t row_pitch = src->rank > 1 ? src->pitch[src->rank - 2] : 0;
    uint8_t *to = work->to.bytes;
    for (int64_t plane = 0; plane < planes; plane++) {
        const uint8_t *from = (const uint8_t *)src->data + plane * src->pitch[0];
        for (int64_t row = 0; row < rows; row++) {
            convert_row(work->ours->spec, to, from + row * row_pitch, (unsigned)columns);
            to += columns * pv_dtype_bits(work->ours->spec->dst.dtype) / 8;
        }
    }
    return true;
}

static double dense_value(const void *array, pv_dtype dtype, int64_t index) {
    if (dtype == PV_F32) {
        return ((const float *)array)[index];
    }
    return dtype == PV_I8 ? ((const int8_t *)array)[index] : ((const int16_t *)array)[index];
}

/* VOLK uses reciprocals, so its last place may differ from ours. */
static bool check_volk(const volk_job *work) {
    const job_spec *spec = work->ours->spec;
    const int64_t count = spec_count(spec);
    for (int64_t i = 0; i < count; i++) {
        const double ours = dense_value(work->ours->dst.view.data, spec->dst.dtype, i);
        const double theirs = dense_value(work->to.bytes, spec->dst.dtype, i);
        if (!(fabs(ours - theirs) <= (spec->dst.dtype == PV_F32 ? 1e-6 * fabs(ours) : 1))) {
            return failure("VOLK gives %g where pitchview gives %g", theirs, ours);
        }
    }
    return true;
}

static bool measure_batches(result *out, int batch, const settings *options) {
    if (options->on_gpu || options->threads != 1) {
        return failure("VOLK runs on one CPU thread; leave out --device and --threads");
    }
    job ours;
    volk_job theirs = {.ours = &ours};
    task both[] = {{call_volk, &theirs, 0}, {job_call, &ours, 0}};
    /* VOLK's first call picks its kernel. */
    const bool ok =
        job_prepare(&ours, &out->spec, options) &&
        arena_output(&theirs.to, ARENA_BASELINE_DST, PV_HOST, ours.dst.memory.size_bytes, 0) &&
        call_volk(&theirs) && time_in_turns(both, COUNT_OF(both), batch, true, options);
    out->bytes = spec_moved_bytes(&out->spec);
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    return ok && check_job(&ours) && check_volk(&theirs);
}

static bool measure_in_cache(result *out, const settings *options) {
    settings longer = *options;
    longer.repeats = (int)max_i64(options->repeats, IN_CACHE_REPEATS);
    return measure_batches(out, (int)ceil(IN_CACHE_BATCH * options->size), &longer);
}

static bool measure_in_memory(result *out, const settings *options) {
    return measure_batches(out, 1, options);
}

int main(int argc, char **argv) {
    static const suite cache_suite = {.name = "cache",
                                      .baseline = "VOLK, on 64 KB of f32",
                                      .count = COUNT_OF(in_cache),
                                      .make = make_in_cache,
                                      .measure = measure_in_cache};
    static const suite memory_suite = {.name = "memory",
                                       .baseline = "VOLK, called for each row",
                                       .count = COUNT_OF(in_memory),
                                       .make = make_in_memory,
                                       .measure = measure_in_memory};
    static const suite *const suites[] = {&cache_suite, &memory_suite};
    return bench_main(argc, argv, suites, COUNT_OF(suites));
}
