/* Turns a job's description into memory, views and options, and makes its call. */
#include "harness/job.h"

#include "harness/machine.h"

enum {
    POISON = 0xa5
};

/* Most values then fit even `i4` and `e2m1`, and a few are clipped. */
static const double source_deviation = 3;

static pv_space space_of(placement place, const settings *options) {
    if (!options->on_gpu || place == PAGEABLE) {
        return PV_HOST;
    }
    return place == PINNED ? PV_PINNED : PV_DEVICE;
}

static bool take_input(const job *work, region *out, int use, pv_space space, int64_t size_bytes,
                       pattern_key content) {
    return work->pool ? pool_input(work->pool, out, size_bytes, content)
                      : arena_input(out, use, space, size_bytes, content);
}

static bool take_output(const job *work, region *out, int use, pv_space space, int64_t size_bytes,
                        int byte) {
    return work->pool ? pool_output(work->pool, out, size_bytes, byte)
                      : arena_output(out, use, space, size_bytes, byte);
}

static bool wrap(operand *out, region memory, const job_spec *spec, const array_spec *array) {
    int64_t step_bits[MAX_AXES] = {0};
    int64_t extent[MAX_AXES] = {0};
    spec_steps(spec, array, step_bits);
    spec_extents(spec, array, extent);
    out->memory = memory;
    return !array->dtype || succeeded(pv_view_bits(&out->view, memory.bytes, memory.size_bytes,
                                                   array->dtype, memory.space, spec_rank(spec),
                                                   extent, step_bits, array->start_bits));
}

/* The bytes of the source's missing value, low byte first. All ones is NaN in a float. */
static uint64_t gap_of(const job_spec *spec) {
    const uint64_t code =
        pv_dtype_is_integer(spec->src.dtype) ? (uint64_t)spec->missing : UINT64_MAX;
    return spec->src.dtype & PV_BE
               ? __builtin_bswap64(code) >> (64 - pv_dtype_bits(spec->src.dtype))
               : code;
}

/* Records that hold their own scales are filled with that type, so that every scale is finite. */
static pattern_key source_content(const job_spec *spec) {
    const param_spec *scale = &spec->param[SCALE];
    if (scale->embedded_step_bits) {
        return (pattern_key){.dtype = scale->dtype, .deviation = scale->value};
    }
    const int component_bits = pv_dtype_bits(pv_dtype_component(spec->src.dtype));
    const bool has_gaps = spec->flags & PV_MISSING;
    return (pattern_key){.dtype = spec->src.dtype,
                         .first_byte = (int32_t)(spec->src.start_bits % component_bits / 8),
                         .deviation = source_deviation,
                         .gap_bytes = has_gaps ? component_bits / 8 : 0,
                         .gap = has_gaps ? gap_of(spec) : 0};
}

static bool prepare_arrays(job *work, const settings *options) {
    const job_spec *spec = work->spec;
    const bool packs = spec_packs(spec);
    const int64_t low_bytes = spec_buffer_bytes(spec, &spec->low);
    const int64_t src_bytes = max_i64(spec_buffer_bytes(spec, &spec->src), packs ? 0 : low_bytes);
    const int64_t dst_bytes = max_i64(spec_buffer_bytes(spec, &spec->dst), packs ? low_bytes : 0);
    region src = {0};
    region dst = {0};
    if (spec->src.dtype && !take_input(work, &src, ARENA_SRC, space_of(spec->src.place, options),
                                       src_bytes, source_content(spec))) {
        return false;
    }
    return take_output(work, &dst, ARENA_DST, space_of(spec->dst.place, options), dst_bytes,
                       POISON) &&
           wrap(&work->src, src, spec, &spec->src) && wrap(&work->dst, dst, spec, &spec->dst) &&
           wrap(&work->low, packs ? dst : src, spec, &spec->low);
}

static bool prepare_param_array(job *work, int role, pv_space space) {
    const job_spec *spec = work->spec;
    const param_spec *param = &spec->param[role];
    operand *out = &work->param[role];
    int64_t extent[MAX_AXES];
    const int64_t count = spec_param_extents(spec, param, extent);
    const int rank = role == GLOBAL_SCALE ? 0 : spec_rank(spec);
    if (param->embedded_step_bits) {
        const int64_t step_bits[MAX_AXES] = {param->embedded_step_bits};
        out->memory = work->src.memory;
        return succeeded(pv_view_bits(&out->view, out->memory.bytes, out->memory.size_bytes,
                                      param->dtype, out->memory.space, rank, extent, step_bits, 0));
    }
    const int use = ARENA_FIRST_PARAM + role;
    const int64_t bytes = divide_up(count * pv_dtype_bits(param->dtype), 8);
    const pattern_key content = {param->dtype, 0, param->value, param->value / 8};
    const bool ok = spec->op == PV_OP_QUANTIZE_AUTO
                        ? take_output(work, &out->memory, use, space, bytes, POISON)
                        : take_input(work, &out->memory, use, space, bytes, content);
    return ok && succeeded(pv_view_dense(&out->view, out->memory.bytes, param->dtype, space, rank,
                                         extent));
}

static bool prepare_param(job *work, int role, pv_space space, pv_param *out) {
    const param_spec *param = &work->spec->param[role];
    if (!param->dtype) {
        out->kind = param->value != 0 ? PV_PARAM_VALUE : PV_PARAM_ABSENT;
        out->value = param->value;
        return true;
    }
    out->kind = PV_PARAM_VIEW;
    out->view = &work->param[role].view;
    for (int axis = 0; axis < MAX_AXES; axis++) {
        out->block[axis] = param->block[axis];
    }
    return prepare_param_array(work, role, space);
}

static bool prepare_counter(job *work, pv_space space) {
    operand *counter = &work->clipped;
    work->options.clipped = &counter->view;
    return take_output(work, &counter->memory, ARENA_CLIPPED, space, sizeof(uint64_t), 0) &&
           succeeded(pv_view_dense(&counter->view, counter->memory.bytes, PV_U64, space, 0, NULL));
}

static bool prepare_table(job *work, pv_space space) {
    const pv_dtype dtype = work->spec->table;
    const int64_t entries = (int64_t)1 << pv_dtype_bits(work->spec->src.dtype);
    const pattern_key content = {.dtype = dtype, .mean = 1, .deviation = 1};
    operand *table = &work->table;
    work->options.table = &table->view;
    return take_input(work, &table->memory, ARENA_TABLE, space,
                      divide_up(entries * pv_dtype_bits(dtype), 8), content) &&
           succeeded(pv_view_dense(&table->view, table->memory.bytes, dtype, space, 1, &entries));
}

bool job_prepare_in(job *work, pool *memory, const job_spec *spec, const settings *options) {
    *work = (job){.spec = spec, .stream = machine_stream(), .pool = memory};
    pv_options *opt = &work->options;
    opt->rounding = spec->rounding;
    opt->flags = spec->flags | (options->compiled ? PV_SPECIALIZE : 0);
    opt->threads = options->on_gpu ? 0 : options->threads;
    opt->pad_value = spec->pad_value;
    opt->missing = spec->missing;
    opt->low_bits = spec->low.dtype ? &work->low.view : NULL;
    if (spec->levels) {
        opt->levels = spec->levels;
        opt->level_count = 1 << pv_dtype_bits(spec_packs(spec) ? spec->dst.dtype : spec->src.dtype);
    }
    const pv_space local = space_of(LOCAL, options);
    return prepare_arrays(work, options) && prepare_param(work, SCALE, local, &opt->scale) &&
           prepare_param(work, ZERO_POINT, local, &opt->zero_point) &&
           prepare_param(work, OFFSET, local, &opt->offset) &&
           prepare_param(work, GLOBAL_SCALE, local, &opt->global_scale) &&
           index_prepare(&work->index, opt, spec, options) &&
           (!spec->table || prepare_table(work, local)) &&
           (!spec->counts_clipped || prepare_counter(work, local));
}

bool job_prepare(job *work, const job_spec *spec, const settings *options) {
    return job_prepare_in(work, NULL, spec, options);
}

bool job_poison(const job *work) {
    const region *memory = &work->dst.memory;
    return machine_set(memory->space, memory->bytes, POISON, memory->size_bytes);
}

pv_job job_entry(const job *work) {
    return (pv_job){.op = work->spec->op,
                    .method = work->spec->method,
                    .dst = &work->dst.view,
                    .src = &work->src.view,
                    .opt = &work->options};
}

bool job_call(void *context) {
    job *work = context;
    const pv_view *dst = &work->dst.view;
    const pv_view *src = &work->src.view;
    work->calls++;
    switch (work->spec->op) {
    case OP_FILL:
        return succeeded(pv_fill(dst, FILL_VALUE, work->stream));
    case PV_OP_QUANTIZE_AUTO:
        return succeeded(
            pv_quantize_auto(dst, src, work->spec->method, &work->options, work->stream));
    default:
        return succeeded(pv_run(work->spec->op, dst, src, &work->options, work->stream));
    }
}

bool job_explain(const job *work, pv_explanation *out) {
    if (work->spec->op == OP_FILL) {
        return true;
    }
    /* pv_explain() cannot be asked about computed scales, but a plan can. */
    const pv_job entry = job_entry(work);
    pv_plan *plan = NULL;
    const bool ok =
        succeeded(pv_plan_create_many(&plan, &entry, 1)) && succeeded(pv_plan_explain(out, plan));
    pv_plan_destroy(plan);
    return ok;
}
