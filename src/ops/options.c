/* Checks of the options that need no view. */
#include "ops/call.h"

#include <inttypes.h>

enum {
    KNOWN_FLAGS = PV_CONJUGATE | PV_ALIGN_MSB | PV_SYMMETRIC | PV_SCALE_IS_GAIN | PV_NO_SATURATE |
                  PV_MATH_F64 | PV_SPECIALIZE | PV_PAD | PV_MISSING
};

static bool is_zeroed(const pv_param *param) {
    return ((uint32_t)param->kind | param->reserved | pvi_f64_bits(param->value) |
            (uintptr_t)param->view) == 0;
}

__attribute__((noinline)) static pv_status check_param(const pv_param *param, const char *name) {
    if (param->kind < PV_PARAM_ABSENT || param->kind > PV_PARAM_VIEW || param->reserved != 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s has kind %d and reserved word %u; write it with PV_VALUE(), "
                        "PV_ARRAY() or PV_BLOCKS()",
                        name, param->kind, param->reserved);
    }
    /* In C, `.scale.value = 2` compiles, and ignoring it would give wrong numbers in silence. */
    if (param->kind == PV_PARAM_ABSENT && (param->value != 0 || param->view)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s has a value or a view but no kind; write it with PV_VALUE(), "
                        "PV_ARRAY() or PV_BLOCKS()",
                        name);
    }
    if (param->value != 0 && param->kind == PV_PARAM_VIEW) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s is a view, but also has the value %g; give it one",
                        name, param->value);
    }
    if (param->view && param->kind == PV_PARAM_VALUE) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "%s is the value %g, but also has a view; give it one",
                        name, param->value);
    }
    return param->kind == PV_PARAM_VIEW && !param->view
               ? PVI_FAIL(PV_ERR_ARGUMENT, "the view of %s is NULL", name)
               : PV_OK;
}

static pv_status check_members(const pv_options *opt) {
    uint64_t reserved = opt->reserved_half;
    for (size_t i = 0; i < sizeof opt->reserved / sizeof opt->reserved[0]; i++) {
        reserved |= opt->reserved[i];
    }
    if (reserved != 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "the options have a reserved word that is not zero; "
                                         "start from `pv_options opt = {0}`");
    }
    if (opt->flags & ~(uint32_t)KNOWN_FLAGS) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "the options have unknown flags 0x%x",
                        opt->flags & ~(uint32_t)KNOWN_FLAGS);
    }
    if (opt->rounding < PV_ROUND_EVEN || opt->rounding > PV_ROUND_STOCHASTIC) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "rounding is %d; use one of the PV_ROUND_ constants",
                        opt->rounding);
    }
    if (opt->threads < 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "threads is %d; it must be a count, or 0 to pick by size",
                        opt->threads);
    }
    if (!opt->levels && opt->level_count != 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "level_count is %d, but levels is NULL", opt->level_count);
    }
    return PV_OK;
}

/* A member that has no effect without its flag would otherwise be ignored in silence. */
__attribute__((noinline)) static pv_status check_array_options(const pvi_call *call) {
    const pv_options *opt = call->opt;
    if (opt->pad_value != 0 && !(opt->flags & PV_PAD)) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "pad_value is %g, but the flag PV_PAD is not set",
                        opt->pad_value);
    }
    if (opt->missing != 0 && !(opt->flags & PV_MISSING)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "missing is %" PRId64 ", but the flag PV_MISSING is not set", opt->missing);
    }
    if (opt->index_axis != 0 && !pvi_has_index(opt)) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "index_axis is %d, but there is no src_index or dst_index",
                        opt->index_axis);
    }
    if (opt->table && call->op != PV_OP_CONVERT && call->op != PV_OP_PROMOTE) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "a table is for pv_convert and pv_promote, not for %s",
                        call->name);
    }
    if (opt->table && opt->levels) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "table and levels both give each code a value; set only one");
    }
    return PV_OK;
}

const char *pvi_arithmetic_option(const pvi_call *call) {
    if (call->given != 0) {
        return pvi_param_name(__builtin_ctz(call->given));
    }
    if (call->opt->levels) {
        return "levels";
    }
    return call->opt->flags & PV_SCALE_IS_GAIN ? "PV_SCALE_IS_GAIN" : NULL;
}

static pv_status check_suits_op(const pvi_call *call) {
    const pv_options *opt = call->opt;
    if (call->op != PV_OP_PROMOTE && call->op != PV_OP_QUANTIZE && pvi_arithmetic_option(call)) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "%s does no arithmetic, but %s is set; use pv_promote or pv_quantize",
                        call->name, pvi_arithmetic_option(call));
    }
    if ((opt->flags & PV_ALIGN_MSB) && call->op != PV_OP_UNPACK && call->op != PV_OP_PACK) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "PV_ALIGN_MSB is for pv_unpack and pv_pack, not for %s",
                        call->name);
    }
    if (call->op == PV_OP_COPY &&
        ((opt->flags & ~(uint32_t)(PV_SPECIALIZE | PV_PAD)) || opt->rounding || opt->low_bits ||
         (opt->clipped && !pvi_has_index(opt)))) {
        return PVI_FAIL(PV_ERR_ARGUMENT,
                        "a copy takes no option but threads, PV_SPECIALIZE, padding, "
                        "and indices with their counter; use pv_convert");
    }
    const bool has_array_options = (pvi_f64_bits(opt->pad_value) | (uint64_t)opt->missing |
                                    (uint32_t)opt->index_axis | (uintptr_t)opt->table) != 0;
    return has_array_options ? check_array_options(call) : PV_OK;
}

pv_status pvi_call_begin(pvi_call *call, const char *name, pv_op op, const pv_options *opt) {
    static const pv_options defaults;
    call->name = name;
    call->op = op;
    call->opt = opt ? opt : &defaults;
    call->dst = NULL;
    call->src = NULL;
    call->given = 0;
    call->written = 0;
    call->low_is_dst = false;
    call->record = NULL;
    call->counts_values = op != PV_OP_PROMOTE && op != PV_OP_COPY;
    if (!opt) {
        return PV_OK;
    }
    PVI_TRY(check_members(opt));
    for (int which = 0; which < PVI_PARAM_COUNT; which++) {
        const pv_param *param = pvi_call_param(call, which);
        if (!is_zeroed(param)) {
            PVI_TRY(check_param(param, pvi_param_name(which)));
            call->given |= (uint32_t)(param->kind != PV_PARAM_ABSENT) << which;
        }
    }
    return check_suits_op(call);
}
