/* Turns the arguments of a public call into a job (see exec/job.h). A pvi_call holds the arguments
 * while they go through the passes below, in this order: the options are checked, then the views,
 * then the conversion is set, and then the job is made. */
#ifndef PVI_OPS_CALL_H
#define PVI_OPS_CALL_H

#include "exec/job.h"
#include "view/check.h"

#include <pitchview/plan.h>

#include <stddef.h>

typedef struct pvi_call {
    const char *name; /* The public function's, for messages. */
    pv_op op;
    const pv_options *opt; /* Never NULL. */
    const pv_view *dst;    /* NULL if only scales are computed. */
    const pv_view *src;    /* NULL in a fill. */
    pv_dtype target;       /* The type of dst, or the type that scales are computed for. */
    uint32_t given;        /* Bit p is set if parameter p is given, as a number or a view. */
    uint32_t written;      /* Bit p is set if parameter p is an output. */
    bool low_is_dst;       /* opt->low_bits belongs to dst, and not to src. */
    const pvi_record
        *record; /* If not NULL, the view `record_role` is rows of bytes that hold these. */
    int record_role;
    pvi_measure measure[PVI_ROLE_COUNT];
} pvi_call;

extern const char *const pvi_param_names[PVI_PARAM_COUNT];

static inline const pv_param *pvi_call_param(const pvi_call *call, int param) {
    static const size_t offsets[] = {offsetof(pv_options, scale), offsetof(pv_options, zero_point),
                                     offsetof(pv_options, offset),
                                     offsetof(pv_options, global_scale)};
    return (const pv_param *)((const char *)call->opt + offsets[param]);
}

/* ---- options.c ---- */

/* Starts a call, and checks what can be checked of its options alone. NULL stands for the
 * defaults. */
pv_status pvi_call_begin(pvi_call *call, const char *name, pv_op op, const pv_options *opt);

/* The name of an option that asks for arithmetic, or NULL. */
const char *pvi_arithmetic_option(const pvi_call *call);

/* ---- operands.c ---- */

/* Checks and measures dst and src, either of which may be absent by design. */
pv_status pvi_call_check_arrays(pvi_call *call, bool has_dst, bool has_src);

/* Checks the low piece, the parameter views and the counter of clips against dst and src. */
pv_status pvi_call_check_operands(pvi_call *call);

/* ---- conversion.c ---- */

/* Checks the options against the types, and sets the plan's conversion and levels. */
pv_status pvi_call_make_conversion(const pvi_call *call, pvi_job *job);

/* ---- job.c ---- */

static inline bool pvi_call_is_empty(const pvi_call *call) {
    return call->measure[call->dst ? PVI_DST : PVI_SRC].count == 0;
}

/* Finishes the job of a call that is not empty, and whose conversion is set: where it runs, what
 * overlaps, and the simplified plan. */
pv_status pvi_call_make_job(const pvi_call *call, pvi_job *job);

/* Sets only where the job runs. The call may be empty. */
pv_status pvi_call_choose_device(const pvi_call *call, pvi_job *job);

/* ---- convert.c, scales.c and format_job.c: whole calls. The job is empty if there are no
 * elements. ---- */

/* Refuses an op that is none, or that needs more than two views and options. */
pv_status pvi_check_plain_op(pv_op op);

/* Checks the arguments of pv_run(), and makes their job. */
pv_status pvi_make_conversion_job(pvi_job *job, pv_op op, const pv_view *dst, const pv_view *src,
                                  const pv_options *opt);

pv_status pvi_make_fill_job(pvi_job *job, const pv_view *dst, double value);

/* Checks a pv_quantize_auto() call, and makes one of its jobs (see pvi_job.parts). */
pv_status pvi_make_quantize_auto_job(pvi_job *job, const pv_job *request, int part);

/* What messages call a function that decodes or encodes, and its values. */
typedef struct pvi_format_names {
    const char *function;
    const char *values;
} pvi_format_names;

/* Checks a request to decode or encode, and makes its job. `names` is NULL for pv_decode() and
 * pv_encode(). */
pv_status pvi_make_format_job(pvi_job *job, const pv_job *request, const pvi_format_names *names);

#endif
