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
    bool counts_values; /* opt->clipped counts values, and not only indices. */
    int64_t count;      /* The elements that are converted, or skipped. */

    /* These three are set if there is an index: the number of steps, the extent of each side along
     * their axis, and the side whose shape the parameters have. */
    int64_t steps;
    int64_t positions[2];
    int param_side;
    pvi_measure measure[PVI_ARRAY_COUNT];
} pvi_call;

enum {
    PVI_NO_AXIS = -1
};

static inline const char *pvi_param_name(int param) {
    return pvi_array_names[PVI_FIRST_PARAM + param];
}

static inline const pv_view *pvi_list_view(const pv_options *opt, int kind) {
    return kind == PVI_TABLE ? opt->table : kind == PVI_DST_INDEX ? opt->dst_index : opt->src_index;
}

static inline bool pvi_has_index(const pv_options *opt) {
    return opt->dst_index || opt->src_index;
}

/* Whether a call has a use for opt->clipped. */
static inline bool pvi_call_counts(const pvi_call *call) {
    return call->opt->clipped && (call->counts_values || pvi_has_index(call->opt));
}

/* Whether the packed side of an op is dst. */
static inline bool pvi_packs(pv_op op, pv_dtype dst, pv_dtype src) {
    return op == PV_OP_PACK || op == PV_OP_QUANTIZE ||
           (op == PV_OP_CONVERT && pv_dtype_bits(dst) < pv_dtype_bits(src));
}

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

/* Refuses views whose extents differ on any axis but `free_axis`, which may be PVI_NO_AXIS. */
pv_status pvi_check_same_shape(const pv_view *a, const char *a_name, const pv_view *b,
                               const char *b_name, int free_axis);

/* Checks the low piece, the parameter views, the table and the counter against dst and src. */
pv_status pvi_call_check_operands(pvi_call *call);

/* ---- lists.c ---- */

/* Checks the indices against two sides of one rank, of which `dst` may be NULL. */
pv_status pvi_call_check_indices(pvi_call *call, const pv_view *dst, const pv_view *src);

/* Once the types are known, chooses the index that the parameters follow, and counts the elements.
 */
pv_status pvi_call_place_params(pvi_call *call);

pv_status pvi_call_check_table(pvi_call *call);

/* Completes the indices of a plan that has all its operands and lists, and is not yet simplified.
 */
pv_status pvi_call_add_indices(const pvi_call *call, pvi_job *job);

/* ---- integer_options.c ---- */

/* Checks the missing value against a conversion's two types, and says which of them have it. */
pv_status pvi_call_set_missing(const pvi_call *call, pvi_conversion *conv);

/* Finishes that, once the range of the results is known. */
void pvi_set_missing_step(pvi_conversion *conv);

/* Widens the arithmetic between two integer types, if whole offsets would not be exact in it. */
void pvi_call_choose_exact_sums(const pvi_call *call, pvi_conversion *conv);

/* ---- conversion.c ---- */

/* Checks the options against the types, and sets the plan's conversion and levels. */
pv_status pvi_call_make_conversion(const pvi_call *call, pvi_job *job);

pv_status pvi_refuse_types(const pvi_call *call, const char *need);

/* The type of the codes that are stored as `high`, and as `low` unless that is NULL. */
pv_dtype pvi_joined_type(pv_dtype high, const pv_view *low);

/* The codes with which pv_fill() sets a real and an imaginary part. For a real type they are equal.
 */
void pvi_fill_codes(uint64_t codes[2], pv_dtype dtype, double value);

/* ---- job.c ---- */

/* Refuses a view that the processor `device` cannot access. */
pv_status pvi_check_addressable(const pv_view *view, const char *name, int32_t device);

/* Refuses two views, by their names, that must be apart and are not. */
pv_status pvi_refuse_overlap(const char *a, const char *b);

static inline bool pvi_call_is_empty(const pvi_call *call) {
    return call->count == 0;
}

/* Finishes the job of a call that is not empty, and whose conversion is set: where it runs, what
 * overlaps, and the simplified plan. */
pv_status pvi_call_make_job(const pvi_call *call, pvi_job *job);

/* Sets only where the job runs. The call may be empty. */
pv_status pvi_call_choose_device(const pvi_call *call, pvi_job *job);

/* ---- convert.c, padding.c, scales.c and format_job.c: whole calls. The job is empty if there are
 * no elements. ---- */

/* Refuses an op that is none, or that needs more than two views and options. */
pv_status pvi_check_plain_op(pv_op op);

/* Checks the arguments of pv_run(), and makes their job. */
pv_status pvi_make_conversion_job(pvi_job *job, pv_op op, const pv_view *dst, const pv_view *src,
                                  const pv_options *opt);

pv_status pvi_make_fill_job(pvi_job *job, const pv_view *dst, double value);
pv_status pvi_make_code_fill_job(pvi_job *job, const pv_view *dst, const uint64_t codes[2]);

/* Checks a request with PV_PAD, and makes one of its jobs. */
pv_status pvi_make_padded_job(pvi_job *job, const pv_job *request, int part);

/* Checks a pv_quantize_auto() call, and makes one of its jobs (see pvi_job.parts). */
pv_status pvi_make_quantize_auto_job(pvi_job *job, const pv_job *request, int part);

/* Makes the job that fills one output of a reduction whose source has no elements. */
pv_status pvi_make_output_fill(pvi_job *job, const pvi_call *call, const pv_view *view,
                               double value);

/* What messages call a function that decodes or encodes, and its values. */
typedef struct pvi_format_names {
    const char *function;
    const char *values;
} pvi_format_names;

/* Checks a request to decode or encode, and makes its job. `names` is NULL for pv_decode() and
 * pv_encode(). */
pv_status pvi_make_format_job(pvi_job *job, const pv_job *request, const pvi_format_names *names);

#endif
