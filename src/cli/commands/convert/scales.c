/* The scales that --compute makes.
 *
 * Where a tile holds whole blocks, pv_quantize_auto() makes theirs. Otherwise a first pass finds
 * each block's lowest and highest value. A scale depends on nothing else, so pv_compute_scales() on
 * those pairs gives the bits that it would give on the whole array. */
#include "cli/commands/convert/conversion.h"
#include "cli/stream/scratch.h"

enum {
    /* The memory for each block: a complex range in two types, a tile's part of it, and up to
     * three parameters in two buffers each. */
    BYTES_PER_BLOCK = 2 * 32 + 16 + 6 * 8
};

static pv_dtype target_of(const conversion *job) {
    return pv_dtype_component(job->out.data.type.dtype);
}

static pv_dtype default_type(const conversion *job, role which) {
    if (which == ROLE_ZERO_POINT) {
        const bool has_codes =
            pv_dtype_is_integer(target_of(job)) && pv_dtype_bits(target_of(job)) > 1;
        return has_codes ? target_of(job) : PV_U8;
    }
    if (which == ROLE_OFFSET) { /* An offset is one of the values, so it needs their digits. */
        return pv_dtype_bits(pv_dtype_component(job->in.data.type.dtype)) == 64 ? PV_F64 : PV_F32;
    }
    if (which == ROLE_SCALE && job->req->method == PV_METHOD_MX) {
        return PV_E8M0;
    }
    return which == ROLE_SCALE && job->req->operand[ROLE_GLOBAL_SCALE].out_path ? PV_E4M3FN
                                                                                : PV_F32;
}

static void describe_computed(conversion *job, role which) {
    const request *req = job->req;
    const operand *given = &req->operand[which];
    param *one = &job->param[which];
    one->is_computed = true;
    one->dtype = given->type.dtype != 0 ? given->type.dtype : default_type(job, which);
    const bool widens = !output_can_hold(given->out_path, one->dtype);
    const element_type stored = {.dtype = widens ? standard_type(one->dtype) : one->dtype};
    const int rank = which == ROLE_GLOBAL_SCALE ? 0 : job->in.data.rank;
    output_begin(&one->out, req, given->out_path, stored, rank);
    for (int axis = 0; axis < rank; axis++) {
        one->out.data.block[axis] = req->block.given ? req->block.value[axis] : WHOLE_AXIS;
    }
}

/* Computes all the entries of each parameter, and points its `ahead_view` at it, as one column. */
static outcome compute_from(conversion *job, const pv_view *pairs) {
    const int64_t *extent = pairs->extent;
    pv_options options = job->options;
    for (int which = 0; which < PARAM_COUNT; which++) {
        param *one = &job->param[which];
        if (one->is_computed) {
            TRY(scratch_array(&one->ahead_view, &one->ahead, ON_CPU, one->dtype,
                              which == ROLE_GLOBAL_SCALE ? 0 : 2, (int64_t[]){extent[0], 1}));
            *option_for(&options, which) = (pv_param)PV_ARRAY(&one->ahead_view);
        }
    }
    return check_call(
        pv_compute_scales(pairs, job->out.data.type.dtype, job->req->method, &options, NULL), NULL);
}

static outcome measure_and_compute(conversion *job, const int64_t *block) {
    pv_buffer memory = {0};
    pv_view pairs;
    outcome result = extremes_find(job, block, &pairs, &memory);
    result = result == DONE ? compute_from(job, &pairs) : result;
    (void)pv_free(&memory);
    return result;
}

outcome scales_begin(conversion *job) {
    for (int which = 0; which < PARAM_COUNT; which++) {
        if (job->req->operand[which].out_path) {
            describe_computed(job, (role)which);
        }
    }
    /* Computing the scale of an empty block reads nothing, but makes the library run every check
     * that the real blocks will meet. */
    return compute_from(job,
                        &(pv_view){.dtype = job->in.data.type.dtype, .rank = 2, .extent = {1}});
}

bool scales_fit_in_memory(const conversion *job) {
    const array *scales = &job->param[ROLE_SCALE].out.data;
    const box all = whole_box(scales->rank, scales->extent);
    return box_size(&all) <= job->memory.table_bytes / BYTES_PER_BLOCK;
}

static outcome write_entries(param *one, const box *tile, const pv_view *entries) {
    pv_view target;
    TRY(output_target(&one->out, tile, &target));
    TRY(check_data(pv_convert(&target, entries, &one->out.data.copy_options, NULL), NULL));
    return output_write(&one->out, tile, &target);
}

static outcome write_all_entries(const conversion *job, param *one) {
    const array *data = &one->out.data;
    const box work = whole_box(job->in.data.rank, job->in.data.extent);
    TRY(check_data(pv_view_dense(&one->ahead_view, one->ahead.memory, one->dtype, PV_HOST,
                                 data->rank, data->extent),
                   NULL));
    return pv_view_count(&one->ahead_view) > 0 ? write_entries(one, &work, &one->ahead_view) : DONE;
}

outcome scales_first_pass(conversion *job) {
    const param *global = &job->param[ROLE_GLOBAL_SCALE];
    if (!job->computes_ahead && !global->is_computed) {
        return DONE;
    }
    TRY(measure_and_compute(job,
                            job->computes_ahead ? job->param[ROLE_SCALE].out.data.block : NULL));
    for (int which = 0; which < PARAM_COUNT; which++) {
        if (job->param[which].is_computed && (job->computes_ahead || which == ROLE_GLOBAL_SCALE)) {
            TRY(write_all_entries(job, &job->param[which]));
        }
    }
    if (!global->is_computed) {
        return DONE;
    }
    job->options.global_scale.kind = PV_PARAM_VALUE;
    return check_data(
        pv_view_value(&global->ahead_view, NULL, &job->options.global_scale.value, NULL), NULL);
}

outcome scales_write(conversion *job, const box *tile) {
    for (int which = 0; which < ROLE_GLOBAL_SCALE && !job->computes_ahead; which++) {
        param *one = &job->param[which];
        TRY(one->is_computed ? write_entries(one, tile, &one->view) : DONE);
    }
    return DONE;
}
