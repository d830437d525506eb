#include "suites/formats/format_job.h"

#include "harness/dense_copy.h"
#include "harness/machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    POISON = 0xa5,
    CHECKED_ROWS = 9
};

static bool wrap(pv_view *view, region memory, pv_dtype dtype, const int64_t *extent,
                 int64_t pitch) {
    return succeeded(
        pv_view_2d(view, memory.bytes, dtype, memory.space, extent[0], extent[1], pitch));
}

/* Scaled rows are encoded from a bell curve where they can be. Otherwise they are all f16, so that
 * every scale is finite. */
static bool fill_bytes(format_job *work, region *out, const pv_format_info *info, pv_space space,
                       const int64_t *extent, int64_t pitch) {
    const int64_t size_bytes = extent[0] * pitch;
    if (!(info->flags & PV_FORMAT_SCALED) || !(info->flags & PV_FORMAT_ENCODES)) {
        const pattern_key content = {.dtype = info->flags & PV_FORMAT_SCALED ? PV_F16 : PV_U8,
                                     .deviation = 1};
        return arena_input(out, ARENA_SRC, space, size_bytes, content) &&
               wrap(&work->bytes, *out, PV_U8, extent, pitch);
    }
    const pv_view *values = &work->values;
    const region floats = {values->data, values->extent[0] * values->pitch[0], space,
                           pattern_for((pattern_key){.dtype = values->dtype, .deviation = 1})};
    return floats.content && region_fill(&floats) &&
           arena_output(out, ARENA_SRC, space, size_bytes, 0) &&
           wrap(&work->bytes, *out, PV_U8, extent, pitch) &&
           succeeded(pv_encode(&work->bytes, values, work->call.format, NULL, work->stream)) &&
           machine_sync() && machine_set(space, floats.bytes, POISON, floats.size_bytes);
}

bool format_job_prepare(format_job *work, const job_spec *spec, const char *format,
                        const settings *options) {
    const bool encodes = spec->op == PV_OP_ENCODE;
    const pv_dtype dtype = encodes ? spec->src.dtype : spec->dst.dtype;
    const pv_space space = options->on_gpu ? PV_DEVICE : PV_HOST;
    *work = (format_job){.call = {.op = spec->op,
                                  .dst = encodes ? &work->bytes : &work->values,
                                  .src = encodes ? &work->values : &work->bytes,
                                  .opt = &work->options,
                                  .format = format},
                         .options = {.flags = options->compiled ? PV_SPECIALIZE : 0,
                                     .threads = options->on_gpu ? 0 : options->threads},
                         .stream = machine_stream()};
    pv_format_info info;
    int64_t extent[] = {spec->extent[0], 0};
    if (!index_prepare(&work->index, &work->options, spec, options) ||
        !succeeded(pv_format_describe(&info, format)) ||
        !succeeded(pv_format_row_bytes(format, spec->extent[1], &extent[1]))) {
        return false;
    }
    const int64_t pitch = extent[1] + (encodes ? spec->dst.pad_bytes : spec->src.pad_bytes);
    const int64_t value_pitch = spec->extent[1] * pv_dtype_bits(dtype) / 8;
    const int passes = encodes && (info.flags & PV_FORMAT_HAS_GAPS) ? 2 : 1;
    work->moved_bytes = extent[0] * (value_pitch + passes * extent[1]) + spec_index_bytes(spec);
    region values;
    region bytes;
    if (encodes) {
        return arena_input(&values, ARENA_SRC, space, extent[0] * value_pitch,
                           (pattern_key){.dtype = dtype, .deviation = 1}) &&
               arena_output(&bytes, ARENA_DST, space, extent[0] * pitch, POISON) &&
               wrap(&work->values, values, dtype, spec->extent, value_pitch) &&
               wrap(&work->bytes, bytes, PV_U8, extent, pitch);
    }
    return arena_output(&values, ARENA_DST, space, extent[0] * value_pitch, POISON) &&
           wrap(&work->values, values, dtype, spec->extent, value_pitch) &&
           fill_bytes(work, &bytes, &info, space, extent, pitch);
}

static bool run(const pv_job *call, pv_stream stream) {
    return succeeded((call->op == PV_OP_ENCODE ? pv_encode : pv_decode)(
        call->dst, call->src, call->format, call->opt, stream));
}

bool format_job_call(void *context) {
    const format_job *work = context;
    return run(&work->call, work->stream);
}

static int64_t row_bytes(const pv_view *view) {
    return view->extent[1] * pv_dtype_bits(view->dtype) / 8;
}

/* Copies a row to the host, and describes it there. */
static bool fetch_row(pv_view *out, uint8_t *memory, const pv_view *view, int64_t row) {
    return machine_copy(view->space, memory, (const uint8_t *)view->data + row * view->pitch[0],
                        row_bytes(view)) &&
           succeeded(pv_view_dense(out, memory, view->dtype, PV_HOST, 1, &view->extent[1]));
}

static bool check_row(const format_job *work, int64_t row, uint8_t *memory) {
    const size_t size = (size_t)row_bytes(work->call.dst);
    pv_view got, wanted, source;
    if (!fetch_row(&got, memory, work->call.dst, row) ||
        !fetch_row(&source, memory + 2 * size, work->call.src, index_origin(&work->index, row))) {
        return false;
    }
    wanted = got;
    wanted.data = memset(memory + size, POISON, size);
    const pv_job alone = {
        .op = work->call.op, .dst = &wanted, .src = &source, .format = work->call.format};
    return run(&alone, NULL) && (memcmp(got.data, wanted.data, size) == 0 ||
                                 failure("row %" PRId64 " is not what it is alone", row));
}

bool format_job_check(const format_job *work) {
    uint8_t *memory = malloc((size_t)(2 * row_bytes(work->call.dst) + row_bytes(work->call.src)));
    bool ok = (memory || failure("out of memory")) && machine_sync();
    for (int64_t k = 0; ok && memory && k < CHECKED_ROWS; k++) {
        ok = check_row(work, (work->values.extent[0] - 1) * k / (CHECKED_ROWS - 1), memory);
    }
    free(memory);
    return ok;
}

bool measure_format(result *out, const char *format, const settings *options) {
    format_job work;
    if (!format_job_prepare(&work, &out->spec, format, options) || !machine_sync()) {
        return false;
    }
    pv_plan *plan = NULL;
    const double start = wall_seconds();
    const bool explained = succeeded(pv_plan_create_many(&plan, &work.call, 1)) &&
                           succeeded(pv_plan_explain(&out->explained, plan));
    out->plan_seconds = wall_seconds() - start;
    pv_plan_destroy(plan);
    out->bytes = work.moved_bytes;
    return explained && time_against_copy(out, (task){format_job_call, &work, 0}, options) &&
           format_job_check(&work);
}
