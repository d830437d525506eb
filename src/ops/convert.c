/* The public calls that convert, copy or fill one array, and pv_explain(). Each checks its
 * arguments, makes a job and hands that to src/exec. */
#include "base/fpenv.h"
#include "ops/request.h"

pv_status pvi_check_plain_op(pv_op op) {
    if (op >= PV_OP_CONVERT && op <= PV_OP_COPY) {
        return PV_OK;
    }
    if (op < PV_OP_CONVERT || op > PV_OP_ENCODE) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "op is %d; use one of the PV_OP_ constants", op);
    }
    static const char *const needs[] = {
        "PV_OP_QUANTIZE_AUTO, which needs a method; call pv_quantize_auto()",
        "PV_OP_DECODE, which needs a format; call pv_decode()",
        "PV_OP_ENCODE, which needs a format; call pv_encode()"};
    return PVI_FAIL(PV_ERR_ARGUMENT,
                    "op is %d, %s, or put it in a pv_job for pv_plan_create_many()", op,
                    needs[op - PV_OP_QUANTIZE_AUTO]);
}

/* This is not inlined: see base/fpenv.h. */
__attribute__((noinline)) pv_status pvi_make_conversion_job(pvi_job *job, pv_op op,
                                                            const pv_view *dst, const pv_view *src,
                                                            const pv_options *opt) {
    static const char *const names[] = {"pv_convert", "pv_unpack",   "pv_pack",
                                        "pv_promote", "pv_quantize", "pv_copy"};
    PVI_TRY(pvi_check_plain_op(op));
    pvi_call call;
    PVI_TRY(pvi_call_begin(&call, names[op], op, opt));
    call.dst = dst;
    call.src = src;
    PVI_TRY(pvi_call_check_arrays(&call, true, true));
    if (opt && (opt->low_bits || opt->clipped || opt->table || call.given != 0)) {
        PVI_TRY(pvi_call_check_operands(&call));
    }
    PVI_TRY(pvi_call_make_conversion(&call, job));
    job->plan.roles = 0;
    job->parts = 1;
    return pvi_call_is_empty(&call) ? PV_OK : pvi_call_make_job(&call, job);
}

/* It is not inlined, so that its job is not on the stack beside that of a call in several parts. */
__attribute__((noinline)) static pv_status run_one_part(pv_op op, const pv_view *dst,
                                                        const pv_view *src, const pv_options *opt,
                                                        pv_stream stream) {
    pvi_job job;
    const pvi_fpenv saved = pvi_fpenv_enter();
    pv_status status = pvi_make_conversion_job(&job, op, dst, src, opt);
    if (status == PV_OK && !pvi_job_is_empty(&job)) {
        status = pvi_job_run(&job, stream);
    }
    pvi_fpenv_leave(saved);
    return status;
}

pv_status pv_run(pv_op op, const pv_view *dst, const pv_view *src, const pv_options *opt,
                 pv_stream stream) {
    if (!pvi_pads(opt)) {
        return run_one_part(op, dst, src, opt, stream);
    }
    PVI_TRY(pvi_check_plain_op(op));
    return pvi_run_request(&(pv_job){.op = op, .dst = dst, .src = src, .opt = opt}, stream);
}

__attribute__((noinline)) static pv_status explain(pv_explanation *out, const pv_job *request) {
    pv_explanation found = {0};
    pvi_job job;
    job.parts = 1;
    for (int part = 0; part < job.parts; part++) {
        pv_explanation one;
        PVI_TRY(pvi_make_job(&job, request, part));
        PVI_TRY(pvi_job_explain(&one, &job, false));
        pvi_explain_part(&found, &one, part > 0);
    }
    *out = found;
    return PV_OK;
}

pv_status pv_explain(pv_explanation *out, pv_op op, const pv_view *dst, const pv_view *src,
                     const pv_options *opt) {
    PVI_TRY(pvi_require(out, "out"));
    PVI_TRY(pvi_check_plain_op(op));
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = explain(out, &(pv_job){.op = op, .dst = dst, .src = src, .opt = opt});
    pvi_fpenv_leave(saved);
    return status;
}

pv_status pv_convert(const pv_view *dst, const pv_view *src, const pv_options *opt,
                     pv_stream stream) {
    return pv_run(PV_OP_CONVERT, dst, src, opt, stream);
}

pv_status pv_unpack(const pv_view *dst, const pv_view *src, const pv_options *opt,
                    pv_stream stream) {
    return pv_run(PV_OP_UNPACK, dst, src, opt, stream);
}

pv_status pv_pack(const pv_view *dst, const pv_view *src, const pv_options *opt, pv_stream stream) {
    return pv_run(PV_OP_PACK, dst, src, opt, stream);
}

pv_status pv_promote(const pv_view *dst, const pv_view *src, const pv_options *opt,
                     pv_stream stream) {
    return pv_run(PV_OP_PROMOTE, dst, src, opt, stream);
}

pv_status pv_quantize(const pv_view *dst, const pv_view *src, const pv_options *opt,
                      pv_stream stream) {
    return pv_run(PV_OP_QUANTIZE, dst, src, opt, stream);
}

pv_status pv_copy(const pv_view *dst, const pv_view *src, pv_stream stream) {
    return pv_run(PV_OP_COPY, dst, src, NULL, stream);
}

/* `codes` is NULL if they follow from `value`. */
__attribute__((noinline)) static pv_status make_fill_job(pvi_job *job, const pv_view *dst,
                                                         const uint64_t *codes, double value) {
    pvi_call call;
    pvi_conversion *conv = &job->plan.conv;
    PVI_TRY(pvi_call_begin(&call, "pv_fill", PV_OP_CONVERT, NULL));
    call.dst = dst;
    PVI_TRY(pvi_call_check_arrays(&call, true, false));
    job->plan.roles = 0;
    if (pvi_call_is_empty(&call)) {
        return PV_OK;
    }
    PVI_TRY(pvi_call_make_conversion(&call, job));
    if (codes) {
        memcpy(conv->fill, codes, sizeof conv->fill);
    } else {
        pvi_fill_codes(conv->fill, dst->dtype, value);
    }
    conv->action = PVI_FILL;
    return pvi_call_make_job(&call, job);
}

pv_status pvi_make_fill_job(pvi_job *job, const pv_view *dst, double value) {
    return make_fill_job(job, dst, NULL, value);
}

pv_status pvi_make_code_fill_job(pvi_job *job, const pv_view *dst, const uint64_t codes[2]) {
    return make_fill_job(job, dst, codes, 0);
}

pv_status pv_fill(const pv_view *dst, double value, pv_stream stream) {
    pvi_job job;
    const pvi_fpenv saved = pvi_fpenv_enter();
    pv_status status = pvi_make_fill_job(&job, dst, value);
    if (status == PV_OK && !pvi_job_is_empty(&job)) {
        status = pvi_job_run(&job, stream);
    }
    pvi_fpenv_leave(saved);
    return status;
}
