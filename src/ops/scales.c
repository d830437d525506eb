/* The public calls that compute scales from the data: pv_compute_scales(), and pv_quantize_auto(),
 * which also quantizes. */
#include "base/fpenv.h"
#include "ops/request.h"

#include <float.h>

static bool is_view(const pv_param *param) {
    return param->kind == PV_PARAM_VIEW;
}

static pv_status check_request(pvi_call *call, pv_method method) {
    const pv_options *opt = call->opt;
    if (method < PV_METHOD_ABSMAX || method > PV_METHOD_RANGE) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "method is %d; use one of the PV_METHOD_ constants",
                        method);
    }
    if (!is_view(&opt->scale)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s writes scale, which must be a view: use PV_ARRAY() or PV_BLOCKS()",
                        call->name);
    }
    if (method == PV_METHOD_MINMAX && !is_view(&opt->zero_point)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "PV_METHOD_MINMAX writes zero_point, which must be a view");
    }
    if (method == PV_METHOD_RANGE && !is_view(&opt->offset)) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "PV_METHOD_RANGE writes offset, which must be a view");
    }
    if ((method != PV_METHOD_RANGE && opt->offset.kind != PV_PARAM_ABSENT) ||
        (opt->flags & PV_SCALE_IS_GAIN)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s takes neither an offset nor PV_SCALE_IS_GAIN, except that "
                        "PV_METHOD_RANGE writes an offset",
                        call->name);
    }
    for (int which = PVI_SCALE; which <= PVI_OFFSET; which++) {
        call->written |= is_view(pvi_call_param(call, which)) ? 1U << which : 0;
    }
    if (is_view(&opt->global_scale) && !(opt->global_scale.view->flags & PV_READ_ONLY)) {
        call->written |= 1U << PVI_GLOBAL_SCALE;
    }
    return PV_OK;
}

/* How many elements share an entry of a parameter on an axis, or 0 if they all do. */
static int64_t block_on(const pv_param *param, int axis) {
    const bool varies = param->view->rank > 0 && param->view->extent[axis] != 1;
    return varies ? pvi_max(param->block[axis], 1) : 0;
}

static pv_status check_outputs(const pvi_call *call) {
    const pv_options *opt = call->opt;
    for (int which = 0; which < PVI_PARAM_COUNT; which++) {
        const pv_view *view = pvi_call_param(call, which)->view;
        if ((call->written >> which & 1) && which != PVI_ZERO_POINT &&
            pv_dtype_is_integer(view->dtype)) {
            char type[PV_DTYPE_NAME_SIZE];
            return PVI_FAIL(PV_ERR_TYPE, "%s is %s; a computed %s needs a float type",
                            pvi_param_name(which), pv_dtype_name(view->dtype, type),
                            which == PVI_OFFSET ? "offset" : "scale");
        }
    }
    if (is_view(&opt->offset) && pv_dtype_kind(opt->offset.view->dtype) == PV_KIND_E8M0) {
        return PVI_FAIL(PV_ERR_TYPE, "offset is e8m0; a computed offset needs a sign and a zero");
    }
    for (int which = PVI_ZERO_POINT; which <= PVI_OFFSET; which++) {
        const pv_param *param = pvi_call_param(call, which);
        for (int axis = 0; is_view(param) && axis < call->src->rank; axis++) {
            if (block_on(&opt->scale, axis) != block_on(param, axis)) {
                return PVI_FAIL(PV_ERR_SHAPE,
                                "scale and %s differ on axis %d; computed together, they need "
                                "the same extents and block sizes",
                                pvi_param_name(which), axis);
            }
        }
    }
    return PV_OK;
}

/* The lowest and highest value of the target, short of a missing value at either end. */
static pvi_range target_range(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (conv->level_count) {
        return (pvi_range){plan->levels->value[0], plan->levels->value[conv->level_count - 1]};
    }
    if (pvi_is_float(conv->to)) {
        return (pvi_range){-pvi_float_max(conv->to), pvi_float_max(conv->to)};
    }
    /* Negated as an integer, since GCC turns 0 - (double)0 into -0. */
    const uint64_t lowest = 0 - pvi_integer_min_magnitude(conv->to, conv->symmetric);
    const int step = conv->to_missing ? conv->missing_step : 0;
    return (pvi_range){(double)(int64_t)(lowest + (step > 0)),
                       (double)(pvi_integer_max(conv->to) - (step < 0))};
}

/* PV_METHOD_RANGE maps onto all of that, wherever 0 lies. */
static pv_status set_whole_range(pvi_scale_config *scales, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (pvi_is_float(conv->to)) {
        return PVI_FAIL(PV_ERR_TYPE,
                        "PV_METHOD_RANGE needs an integer target; use PV_METHOD_ABSMAX");
    }
    const pvi_range range = target_range(plan);
    const double zero_point = conv->number[PVI_ZERO_POINT];
    scales->qmin = pvi_round_step(conv, pvi_round_step(conv, range.low) - zero_point);
    scales->qmax = pvi_round_step(conv, pvi_round_step(conv, range.high) - zero_point);
    const double width = pvi_round_step(conv, scales->qmax - scales->qmin);
    if (!(width >= FLT_MIN) || isinf(width)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "the target's values run from %g to %g; PV_METHOD_RANGE needs a width "
                        "that is positive and finite",
                        scales->qmin, scales->qmax);
    }
    return PV_OK;
}

static pv_status set_target_range(pvi_scale_config *scales, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool to_whole = conv->to.family <= PVI_SIGNED && conv->level_count == 0;
    if (scales->method == PV_METHOD_MINMAX && !to_whole) {
        return PVI_FAIL(PV_ERR_TYPE, "PV_METHOD_MINMAX needs an integer target, and neither i1 nor "
                                     "levels; use PV_METHOD_ABSMAX");
    }
    if (scales->method == PV_METHOD_RANGE) {
        return set_whole_range(scales, plan);
    }
    const pvi_range range = target_range(plan);
    const double qmax = conv->level_count ? fmax(-range.low, range.high) : range.high;
    scales->qmin = to_whole ? pvi_round_step(conv, range.low) : 0;
    scales->qmax = pvi_round_step(conv, pvi_round_step(conv, qmax) - conv->number[PVI_ZERO_POINT]);
    if (!(scales->qmax >= FLT_MIN) || isinf(scales->qmax)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "the target's largest value, less the zero point, is %g; it must be "
                        "positive and finite",
                        scales->qmax);
    }
    if (scales->method == PV_METHOD_MINMAX && range.low == range.high) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "beside the missing value, the target has only one");
    }
    /* The exponent that PV_METHOD_MX negates must be that of a normal double. */
    if (scales->method == PV_METHOD_MX && conv->to.bits == 64 && pvi_is_float(conv->to)) {
        return PVI_FAIL(PV_ERR_TYPE, "PV_METHOD_MX needs a target narrower than f64");
    }
    return PV_OK;
}

static void set_scale_format(pvi_scale_config *scales, pv_dtype dtype) {
    scales->format[PVI_SCALE] = pvi_format_of(dtype);
    const pvi_format limits = pv_dtype_bits(dtype) == 64 && !scales->in_f64
                                  ? pvi_format_of(PV_F32)
                                  : scales->format[PVI_SCALE];
    scales->smallest = pvi_float_decode(limits, limits.family == PVI_FLOAT_POWER ? 0 : 1);
    scales->largest = pvi_float_max(limits);
}

static pv_status make_scale_config(const pvi_call *call, const pvi_plan *plan, pv_method method,
                                   pvi_scale_config *scales) {
    const pv_options *opt = call->opt;
    *scales = (pvi_scale_config){.method = method, .in_f64 = plan->conv.in_f64, .headroom = 1};
    PVI_TRY(set_target_range(scales, plan));
    set_scale_format(scales, opt->scale.view->dtype);
    if (opt->global_scale.kind == PV_PARAM_VALUE && opt->global_scale.value < 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "global_scale is %g; computed scales need it positive",
                        opt->global_scale.value);
    }
    if (is_view(&opt->offset)) {
        scales->format[PVI_OFFSET] = pvi_format_of(opt->offset.view->dtype);
    }
    if (!is_view(&opt->zero_point)) {
        return PV_OK;
    }
    const pvi_format zero = scales->format[PVI_ZERO_POINT] =
        pvi_format_of(opt->zero_point.view->dtype);
    const bool holds_zero = zero.family != PVI_SIGN && zero.family != PVI_FLOAT_POWER;
    const bool holds_range = pvi_is_float(zero) || method != PV_METHOD_MINMAX ||
                             (pvi_integer_max(zero) >= pvi_integer_max(plan->conv.to) &&
                              (zero.family == PVI_SIGNED || plan->conv.to.family == PVI_UNSIGNED));
    if (!holds_zero || !holds_range) {
        char type[PV_DTYPE_NAME_SIZE];
        return PVI_FAIL(PV_ERR_TYPE,
                        "zero_point is %s, which cannot hold every zero point; use the target's "
                        "type, a wider one, or a float",
                        pv_dtype_name(opt->zero_point.view->dtype, type));
    }
    return PV_OK;
}

static pvi_scale_config global_scale_config(pvi_scale_config scales, pv_dtype dtype) {
    scales.headroom = scales.largest;
    scales.format[PVI_ZERO_POINT] = scales.format[PVI_OFFSET] = (pvi_format){0};
    set_scale_format(&scales, dtype);
    /* Its product with the smallest block scale should not vanish. */
    scales.smallest = fmax(scales.smallest, scales.in_f64 ? DBL_MIN : FLT_MIN);
    return scales;
}

/* Turns the job into one that writes the global scale as if it were the scale of a single block. */
static void make_global_scale_job(pvi_job *job, pvi_scale_config *scales) {
    enum {
        GLOBAL = PVI_FIRST_PARAM + PVI_GLOBAL_SCALE
    };
    pvi_plan *plan = &job->plan;
    plan->operand[PVI_SCALE_ROLE] = plan->operand[GLOBAL];
    plan->roles &= 1U << PVI_SRC | 1U << PVI_ORDINAL | 1U << PVI_SCALE_ROLE;
    /* The view keeps its own role, since a refusal names it by that. */
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        job->view[role] = role == PVI_SRC || role == GLOBAL ? job->view[role] : NULL;
    }
    plan->conv.has[PVI_GLOBAL_SCALE] = false;
    plan->low_is_dst = false;
    plan->clipped = NULL;
    job->clipped = NULL;
    job->overlaps = false;
    pvi_plan_simplify(plan);

    *scales = global_scale_config(*scales, job->view[GLOBAL]->dtype);
}

pv_status pvi_make_output_fill(pvi_job *job, const pvi_call *call, const pv_view *view,
                               double value) {
    PVI_TRY(pvi_call_choose_device(call, job));
    const int32_t device = job->device;
    PVI_TRY(pvi_make_fill_job(job, view, value));
    /* The fill runs where the call would, if that processor can access the view. */
    job->device = view->space == PV_PINNED || view->space == PV_MANAGED ? device : job->device;
    return PV_OK;
}

/* Makes a job of a call with no elements. A written view can still have entries, which get the
 * parameters of an empty block, unless they belong to the steps of an index. Each such view is
 * filled by one part of the call. */
static pv_status make_fill_of_empty(pvi_job *job, const pvi_call *call, int part) {
    uint32_t left = call->written;
    for (int skipped = 0; skipped < part; skipped++) {
        left &= left - 1;
    }
    const int which = __builtin_ctz(left);
    const pv_view *view = pvi_call_param(call, which)->view;
    const pvi_scale_config config = which == PVI_GLOBAL_SCALE
                                        ? global_scale_config(job->scale_config, view->dtype)
                                        : job->scale_config;
    double value = config.smallest;
    if (which == PVI_ZERO_POINT) {
        value = config.method == PV_METHOD_MINMAX ? config.qmin : 0;
    } else if (which == PVI_OFFSET) {
        const uint64_t code = pvi_param_code(&config, which, (pvi_range){0, 0}, 1);
        value = pvi_decode(config.format[which], code, true);
    }
    const bool is_placed = (call->opt->src_index || call->opt->dst_index) && view->rank > 0 &&
                           view->extent[call->opt->index_axis] != 1;
    job->plan.roles = 0;
    PVI_TRY(is_placed ? PV_OK : pvi_make_output_fill(job, call, view, value));
    job->parts = __builtin_popcount(call->written);
    return PV_OK;
}

/* The arguments of either public call. `dst` is NULL if only the scales are wanted. */
typedef struct scales_request {
    const char *name;
    const pv_view *dst;
    const pv_view *src;
    pv_dtype target;
    pv_method method;
    const pv_options *opt;
} scales_request;

/* Checks a request, and makes one of its jobs. If a global scale is computed, that is the first
 * part, and the block scales are the second. */
static pv_status make_part(pvi_job *job, const void *context, int64_t index, int part) {
    (void)index;
    const scales_request *request = context;
    pvi_call call;
    PVI_TRY(pvi_call_begin(&call, request->name, PV_OP_QUANTIZE, request->opt));
    call.dst = request->dst;
    call.src = request->src;
    call.target = request->target;
    PVI_TRY(check_request(&call, request->method));
    PVI_TRY(pvi_call_check_arrays(&call, call.dst != NULL, true));
    PVI_TRY(pvi_call_check_operands(&call));
    PVI_TRY(check_outputs(&call));
    PVI_TRY(pvi_call_make_conversion(&call, job));
    PVI_TRY(make_scale_config(&call, &job->plan, request->method, &job->scale_config));
    if (pvi_call_is_empty(&call)) {
        return make_fill_of_empty(job, &call, part);
    }
    PVI_TRY(pvi_call_make_job(&call, job));
    job->scales = &job->scale_config;
    job->parts = 1 + (int)(call.written >> PVI_GLOBAL_SCALE & 1);
    if (part < job->parts - 1) {
        make_global_scale_job(job, &job->scale_config);
    }
    return PV_OK;
}

pv_status pvi_make_quantize_auto_job(pvi_job *job, const pv_job *request, int part) {
    PVI_TRY(pvi_require(request->dst, "dst"));
    const scales_request scales = {"pv_quantize_auto", request->dst, request->src, 0,
                                   request->method,    request->opt};
    return make_part(job, &scales, 0, part);
}

static pv_status compute(const scales_request *request, pv_stream stream) {
    const pvi_call_list one = {.count = 1, .make = make_part, .context = request};
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = pvi_run_call(&one, 0, stream);
    pvi_fpenv_leave(saved);
    return status;
}

pv_status pv_compute_scales(const pv_view *src, pv_dtype target, pv_method method,
                            const pv_options *opt, pv_stream stream) {
    if (!pv_dtype_is_valid(target)) {
        return PVI_FAIL(PV_ERR_TYPE, "target is the unknown type 0x%x", target);
    }
    return compute(&(scales_request){"pv_compute_scales", NULL, src, target, method, opt}, stream);
}

pv_status pv_quantize_auto(const pv_view *dst, const pv_view *src, pv_method method,
                           const pv_options *opt, pv_stream stream) {
    PVI_TRY(pvi_require(dst, "dst"));
    return pvi_run_request(
        &(pv_job){.op = PV_OP_QUANTIZE_AUTO, .method = method, .dst = dst, .src = src, .opt = opt},
        stream);
}
