/* The public call that computes statistics: pv_measure(). */
#include "base/fpenv.h"
#include "ops/call.h"
#include "view/overlap.h"

#include <pitchview/stats.h>

#include <inttypes.h>

/* The views that the caller wants, in order. */
typedef struct outputs {
    int count;
    uint8_t statistic[PVI_MAX_OUTPUTS];
    const pv_view *view[PVI_MAX_OUTPUTS];
    pvi_measure measure[PVI_MAX_OUTPUTS];
} outputs;

static const char *name_of(const outputs *wanted, int output) {
    return pvi_statistic_name(wanted->statistic[output]);
}

/* ---- Checks ---- */

/* The name of an option that pv_measure() has no use for, or NULL. */
static const char *idle_option(const pvi_call *call) {
    const pv_options *opt = call->opt;
    const struct {
        bool is_set;
        const char *name;
    } options[] = {
        {opt->clipped != NULL, "clipped"},
        {opt->rounding != 0, "rounding"},
        {opt->seed != 0, "seed"},
        {opt->first_index != 0, "first_index"},
        {opt->src_index != NULL, "src_index"},
        {opt->dst_index != NULL, "dst_index"},
        {opt->table != NULL, "table"},
        {(opt->flags & PV_PAD) != 0, "PV_PAD"},
        {(opt->flags & PV_CONJUGATE) != 0, "PV_CONJUGATE"},
        {(opt->flags & PV_SYMMETRIC) != 0, "PV_SYMMETRIC"},
        {(opt->flags & PV_SCALE_IS_GAIN) != 0, "PV_SCALE_IS_GAIN"},
        {(opt->flags & PV_NO_SATURATE) != 0, "PV_NO_SATURATE"},
    };
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++) {
        if (options[i].is_set) {
            return options[i].name;
        }
    }
    return call->given != 0 ? pvi_param_name(__builtin_ctz(call->given)) : NULL;
}

static pv_status list_outputs(outputs *wanted, const pv_stats *out) {
    PVI_TRY(pvi_require(out, "out"));
    if (out->reserved[0] | out->reserved[1] | out->reserved[2]) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "out has a reserved word that is not zero; start from "
                                         "`pv_stats out = {0}`");
    }
    const pv_view *const views[PVI_STATISTICS] = {out->min, out->max, out->mean, out->std,
                                                  out->count};
    wanted->count = 0;
    for (int statistic = 0; statistic < PVI_STATISTICS; statistic++) {
        if (views[statistic]) {
            wanted->statistic[wanted->count] = (uint8_t)statistic;
            wanted->view[wanted->count++] = views[statistic];
        }
    }
    return wanted->count > 0
               ? PV_OK
               : PVI_FAIL(PV_ERR_ARGUMENT, "out has no view; set min, max, mean, std or count");
}

static pv_status check_real(const pv_view *view, const char *name) {
    char type[PV_DTYPE_NAME_SIZE];
    return pv_dtype_is_complex(view->dtype)
               ? PVI_FAIL(PV_ERR_TYPE, "%s is %s; it must be real (see pv_view_as_real)", name,
                          pv_dtype_name(view->dtype, type))
               : PV_OK;
}

/* Whether a view has the extents of `whole`, or with `may_reduce` has 1 in place of some. */
static bool has_extents(const pv_view *view, const pv_view *whole, bool may_reduce) {
    bool fits = view->rank == whole->rank || (may_reduce && view->rank == 0);
    for (int axis = 0; fits && axis < view->rank; axis++) {
        fits = view->extent[axis] == whole->extent[axis] || (may_reduce && view->extent[axis] == 1);
    }
    return fits;
}

static pv_status check_output(outputs *wanted, int output, const pv_view *src) {
    const pv_view *view = wanted->view[output];
    const char *name = name_of(wanted, output);
    PVI_TRY(pvi_view_measure_output(view, name, &wanted->measure[output]));
    PVI_TRY(check_real(view, name));
    const pv_view *other = output == 0 ? src : wanted->view[0];
    if (has_extents(view, other, output == 0)) {
        return PV_OK;
    }
    char shape[PVI_SHAPE_TEXT_BYTES];
    char other_shape[PVI_SHAPE_TEXT_BYTES];
    return PVI_FAIL(
        PV_ERR_SHAPE, "%s has extents %s and %s has %s; %s", name, pvi_shape_text(view, shape),
        output == 0 ? "src" : name_of(wanted, 0), pvi_shape_text(other, other_shape),
        output == 0 ? "it must have rank 0, or src's extents with 1 on the axes to reduce"
                    : "they must be equal");
}

static pv_status check_place(const pvi_call *call, const outputs *wanted, int output,
                             int32_t device) {
    const pv_view *view = wanted->view[output];
    const pvi_measure *measure = &wanted->measure[output];
    const char *name = name_of(wanted, output);
    const pv_view *low = call->opt->low_bits;
    PVI_TRY(pvi_check_addressable(view, name, device));
    if (!pvi_call_is_empty(call)) {
        if (!pvi_views_disjoint(view, measure, call->src, &call->measure[PVI_SRC])) {
            return pvi_refuse_overlap(name, "src");
        }
        if (low && !pvi_views_disjoint(view, measure, low, &call->measure[PVI_LOW])) {
            return pvi_refuse_overlap(name, "low_bits");
        }
    }
    for (int other = 0; other < output; other++) {
        if (!pvi_views_disjoint(view, measure, wanted->view[other], &wanted->measure[other])) {
            return pvi_refuse_overlap(name, name_of(wanted, other));
        }
    }
    return PV_OK;
}

/* ---- The job ---- */

static bool holds_value(pvi_format format, int64_t value) {
    const pvi_integer integer = {value < 0 ? 0 - (uint64_t)value : (uint64_t)value, value < 0};
    if (!pvi_is_float(format)) {
        return format.bits == 64 || !pvi_integer_encode(format, integer, false).clipped;
    }
    const double nearest = pvi_float_decode(format, pvi_encode_value(format, (double)value));
    return nearest == (double)value && (uint64_t)fabs(nearest) == integer.magnitude;
}

static pv_status set_missing(pvi_conversion *conv, int64_t missing) {
    conv->from_missing = true;
    conv->missing = missing;
    if (conv->from.family == PVI_SIGN) {
        return PVI_FAIL(PV_ERR_TYPE, "src is i1, which has no code to spare for PV_MISSING");
    }
    return holds_value(conv->from, missing)
               ? PV_OK
               : PVI_FAIL(PV_ERR_RANGE, "missing is %" PRId64 ", which src's type cannot hold",
                          missing);
}

static void make_config(pvi_scale_config *config, const pvi_conversion *conv,
                        const outputs *wanted) {
    *config = (pvi_scale_config){.measures = true,
                                 .is_whole = !pvi_is_float(conv->from) && !conv->level_count,
                                 .in_f64 = conv->in_f64};
    for (int output = 0; output < wanted->count; output++) {
        config->statistic[output] = wanted->statistic[output];
        config->format[output] = pvi_format_of(wanted->view[output]->dtype);
    }
}

/* Finishes the job of a source that has elements. It starts as the job that only reads. */
static pv_status make_reduction(pvi_job *job, const pvi_call *call, const outputs *wanted) {
    static const pv_param one_to_one;
    pvi_plan *plan = &job->plan;
    PVI_TRY(pvi_call_make_job(call, job));
    pvi_plan_begin(plan, call->src);
    plan->threads = call->opt->threads;
    pvi_plan_add_array(plan, PVI_SRC, call->src);
    job->view[PVI_LOW] = call->opt->low_bits;
    if (job->view[PVI_LOW]) {
        pvi_plan_add_array(plan, PVI_LOW, job->view[PVI_LOW]);
    }
    for (int output = 0; output < wanted->count; output++) {
        pv_param entries = one_to_one;
        entries.view = job->view[PVI_FIRST_PARAM + output] = wanted->view[output];
        pvi_plan_add_param(plan, output, &entries, call->src);
    }
    pvi_plan_simplify(plan);
    job->scales = &job->scale_config;
    return PV_OK;
}

/* The arguments of pv_measure(). */
typedef struct measure_request {
    const pv_stats *out;
    const pv_view *src;
    const pv_options *opt;
} measure_request;

/* The source is read as pv_promote() would read it, to a float that holds its values. */
static pv_status check_source(pvi_call *call, pvi_job *job) {
    const char *idle = idle_option(call);
    if (idle) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "pv_measure has no use for %s; it measures the values as they are stored, "
                        "or their levels",
                        idle);
    }
    PVI_TRY(pvi_view_measure(call->src, "src", &call->measure[PVI_SRC]));
    call->count = call->measure[PVI_SRC].count;
    PVI_TRY(check_real(call->src, "src"));
    call->target = PV_F32;
    PVI_TRY(pvi_call_check_operands(call));
    PVI_TRY(pvi_call_make_conversion(call, job));
    job->plan.conv.in_f64 = !pvi_fits_f32(job->plan.conv.from);
    return PV_OK;
}

/* Checks a request, and makes one of its jobs. If the source has no elements, each output is filled
 * by a job of its own. */
static pv_status make_part(pvi_job *job, const void *context, int64_t index, int part) {
    (void)index;
    const measure_request *request = context;
    outputs wanted;
    pvi_call call;
    PVI_TRY(list_outputs(&wanted, request->out));
    /* Unlike a conversion, this call also takes a missing value among floats. */
    const pv_options opt = request->opt ? *request->opt : (pv_options){0};
    pv_options reading = opt;
    reading.flags &= ~(uint32_t)PV_MISSING;
    reading.missing = opt.flags & PV_MISSING ? 0 : opt.missing;
    PVI_TRY(pvi_call_begin(&call, "pv_measure", PV_OP_PROMOTE, &reading));
    call.src = request->src;
    PVI_TRY(check_source(&call, job));
    PVI_TRY(opt.flags & PV_MISSING ? set_missing(&job->plan.conv, opt.missing) : PV_OK);
    PVI_TRY(pvi_call_choose_device(&call, job));
    for (int output = 0; output < wanted.count; output++) {
        PVI_TRY(check_output(&wanted, output, call.src));
        PVI_TRY(wanted.measure[output].count ? check_place(&call, &wanted, output, job->device)
                                             : PV_OK);
    }
    make_config(&job->scale_config, &job->plan.conv, &wanted);
    if (!pvi_call_is_empty(&call)) {
        return make_reduction(job, &call, &wanted);
    }
    PVI_TRY(pvi_make_output_fill(job, &call, wanted.view[part],
                                 wanted.statistic[part] == PVI_COUNT ? 0 : NAN));
    job->parts = wanted.count;
    return PV_OK;
}

pv_status pv_measure(const pv_stats *out, const pv_view *src, const pv_options *opt,
                     pv_stream stream) {
    const measure_request request = {out, src, opt};
    const pvi_call_list one = {.count = 1, .make = make_part, .context = &request};
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = pvi_run_call(&one, 0, stream);
    pvi_fpenv_leave(saved);
    return status;
}
