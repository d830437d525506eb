/* Derives a call's pvi_conversion from its types and options, and refuses those that do not fit
 * together. */
#include "ops/call.h"

#include <inttypes.h>

enum {
    MOST_TABLE_BITS = 16
};

pv_dtype pvi_joined_type(pv_dtype high, const pv_view *low) {
    if (!low) {
        return high;
    }
    const int bits = pvi_format_of(high).bits + pvi_format_of(low->dtype).bits;
    const pv_dtype joined = pv_dtype_kind(high) == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits);
    return pv_dtype_is_complex(high) ? joined | PV_COMPLEX : joined;
}

/* The format of one side's codes, with the low piece joined to them if it belongs to that side. */
static pvi_format side_format(const pvi_call *call, pv_dtype dtype, bool is_dst) {
    const pv_view *low = call->opt->low_bits;
    return pvi_format_of(low && is_dst == call->low_is_dst ? pvi_joined_type(dtype, low) : dtype);
}

/* Whether a float that overflows becomes its largest value, unless the options say otherwise. */
static bool saturates(pvi_format to) {
    return pvi_is_float(to) && to.bits <= 8;
}

void pvi_fill_codes(uint64_t codes[2], pv_dtype dtype, double value) {
    const pvi_format to = pvi_format_of(dtype);
    const pvi_conversion conv = {.to = to, .saturate = saturates(to)};
    codes[0] = pvi_encode(&conv, value, 0).code;
    codes[1] = pv_dtype_is_complex(dtype) ? pvi_encode(&conv, 0, 0).code : codes[0];
}

pv_status pvi_refuse_types(const pvi_call *call, const char *need) {
    char from[PV_DTYPE_NAME_SIZE];
    char to[PV_DTYPE_NAME_SIZE];
    return PVI_FAIL(PV_ERR_TYPE, "%s cannot take %s to %s%s: %s", call->name,
                    pv_dtype_name(call->src->dtype, from), pv_dtype_name(call->target, to),
                    call->opt->low_bits ? " with these low_bits" : "", need);
}

/* The width that PV_ALIGN_MSB aligns. The values of i1, -1 and +1, take two bits. */
static int aligned_width(pvi_format format) {
    return format.family == PVI_SIGN ? 2 : format.bits;
}

static pv_status set_packing(const pvi_call *call, pvi_conversion *conv) {
    if (pvi_is_float(conv->from) || pvi_is_float(conv->to)) {
        return pvi_refuse_types(call,
                                "both must be integers; use pv_convert, pv_promote or pv_quantize");
    }
    if (call->op == PV_OP_UNPACK && conv->to.bits < conv->from.bits) {
        return pvi_refuse_types(call, "dst must be at least as wide as src; use pv_pack");
    }
    if (call->op == PV_OP_PACK && conv->to.bits > conv->from.bits) {
        return pvi_refuse_types(call, "dst must be at most as wide as src; use pv_unpack");
    }
    if (call->opt->flags & PV_ALIGN_MSB) {
        if (conv->from.kind != conv->to.kind) {
            return pvi_refuse_types(call,
                                    "with PV_ALIGN_MSB both must be signed, or both unsigned");
        }
        conv->shift = (int8_t)(aligned_width(conv->to) - aligned_width(conv->from));
    }
    return PV_OK;
}

static pv_status set_levels(const pvi_call *call, pvi_job *job) {
    pvi_plan *plan = &job->plan;
    const pv_options *opt = call->opt;
    const bool promotes = call->op == PV_OP_PROMOTE;
    const pvi_format coded = promotes ? plan->conv.from : plan->conv.to;
    if (pvi_is_float(coded) || coded.bits > 8) {
        return pvi_refuse_types(
            call, promotes ? "levels need a src that is an integer of at most 8 bits"
                           : "levels need a dst that is an integer of at most 8 bits");
    }
    if (opt->level_count != 1 << coded.bits) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "level_count is %d; codes of %d bits need %d levels",
                        opt->level_count, coded.bits, 1 << coded.bits);
    }
    for (int code = 0; code < opt->level_count; code++) {
        if (!isfinite(opt->levels[code])) {
            return PVI_FAIL(PV_ERR_ARGUMENT, "levels[%d] is %g; every level must be finite", code,
                            opt->levels[code]);
        }
    }
    /* The missing code's level is NaN: promoting gives that, and quantizing passes it over. */
    float given[PVI_MAX_LEVELS];
    float *levels = promotes ? job->levels.value : given;
    memcpy(levels, opt->levels, (size_t)opt->level_count * sizeof(float));
    if (promotes ? plan->conv.from_missing : plan->conv.to_missing) {
        levels[pvi_missing_code(&plan->conv, coded)] = NAN;
    }
    plan->conv.from_missing &= !promotes;
    plan->conv.level_count =
        promotes ? opt->level_count : pvi_levels_sort(&job->levels, levels, opt->level_count);
    return PV_OK;
}

static pv_status set_table(const pvi_call *call, pvi_conversion *conv) {
    const pv_view *table = call->opt->table;
    if (pvi_is_float(conv->from) || conv->from.bits > MOST_TABLE_BITS) {
        return pvi_refuse_types(call, "a table needs a src that is an integer of at most 16 bits");
    }
    if (table->extent[0] != 1 << conv->from.bits) {
        return PVI_FAIL(PV_ERR_SHAPE, "table has %" PRId64 " entries; codes of %d bits need %d",
                        table->extent[0], conv->from.bits, 1 << conv->from.bits);
    }
    conv->entry = pvi_format_of(table->dtype);
    conv->in_f64 |= conv->entry.bits == 64;
    return PV_OK;
}

static pv_status refuse_number(const pvi_call *call, const pvi_conversion *conv, const char *name,
                               double value, const char *need) {
    return PVI_FAIL(PV_ERR_ARGUMENT, "%s is %g in %s; %s needs it finite%s", name, value,
                    conv->in_f64 ? "f64" : "f32", call->name, need);
}

static pv_status check_divisor(const pvi_call *call, const pvi_conversion *conv, const char *name,
                               double value) {
    return isfinite(value) && value != 0
               ? PV_OK
               : refuse_number(call, conv, name, value, " and not zero, to divide by it");
}

static pv_status set_numbers(const pvi_call *call, pvi_conversion *conv) {
    int scale_numbers = 0;
    for (int which = 0; which < PVI_PARAM_COUNT; which++) {
        const pv_param *param = pvi_call_param(call, which);
        conv->has[which] = param->kind != PV_PARAM_ABSENT;
        if (param->kind != PV_PARAM_VALUE) {
            continue;
        }
        const double value = conv->number[which] = pvi_round_step(conv, param->value);
        if (which == PVI_SCALE || which == PVI_GLOBAL_SCALE) {
            scale_numbers++;
            if (pvi_divides(conv)) {
                PVI_TRY(check_divisor(call, conv, pvi_param_name(which), value));
            }
        } else if (conv->action == PVI_QUANTIZE && !conv->in_integers && !isfinite(value)) {
            return refuse_number(call, conv, pvi_param_name(which), value, "");
        }
    }
    return scale_numbers == 2 && pvi_divides(conv)
               ? check_divisor(call, conv, "scale * global_scale",
                               pvi_scale_in_effect(conv, conv->number))
               : PV_OK;
}

static pv_status set_arithmetic(const pvi_call *call, pvi_job *job) {
    pvi_conversion *conv = &job->plan.conv;
    conv->action = call->op == PV_OP_PROMOTE ? PVI_PROMOTE : PVI_QUANTIZE;
    conv->gain = (call->opt->flags & PV_SCALE_IS_GAIN) != 0;
    if (call->given != 0) {
        pvi_call_choose_exact_sums(call, conv);
    }
    PVI_TRY(set_numbers(call, conv));
    if (call->opt->levels) {
        return set_levels(call, job);
    }
    if (!pvi_has_scale(conv) && !conv->has[PVI_ZERO_POINT] && !conv->has[PVI_OFFSET]) {
        conv->action = PVI_EXACT;
    }
    return PV_OK;
}

/* Takes the options on rounding and saturation, where the destination has a use for them. */
static void set_encoding(const pv_options *opt, pvi_conversion *conv) {
    const bool to_whole = conv->to.family <= PVI_SIGNED && conv->level_count == 0;
    const bool has_fractions =
        conv->action == PVI_EXACT ? pvi_is_float(pvi_value_format(conv)) : !conv->in_integers;
    const bool to_short_float = pvi_is_float(conv->to) && conv->to.bits <= 16;
    if ((to_whole && has_fractions) || (to_short_float && opt->rounding == PV_ROUND_STOCHASTIC)) {
        conv->rounding = (uint8_t)opt->rounding;
    }
    if (conv->rounding == PV_ROUND_STOCHASTIC) {
        conv->key = pvi_mix(opt->seed);
        conv->first_index = opt->first_index;
    }
    conv->symmetric = (opt->flags & PV_SYMMETRIC) && to_whole && conv->to.family == PVI_SIGNED;
    if ((opt->flags & PV_NO_SATURATE) && conv->to.bits == 8) {
        conv->saturate = false;
    }
}

/* Whether the conversion gives back every code unchanged, so that it can run as a copy. */
static bool changes_no_code(const pvi_call *call, const pvi_conversion *conv) {
    /* An Inf of e5m2 saturates, and a count needs each float looked at. */
    const bool looks_at_floats =
        pvi_is_float(conv->to) &&
        (call->opt->clipped || (conv->saturate && conv->to.family == PVI_FLOAT_IEEE));
    const bool looks_for_missing =
        (call->opt->flags & PV_MISSING) && (call->opt->clipped || pvi_has_table(conv));
    return conv->action == PVI_EXACT && pvi_same_codes(pvi_value_format(conv), conv->to) &&
           !conv->conjugate && !conv->symmetric && !looks_at_floats && !looks_for_missing;
}

pv_status pvi_call_make_conversion(const pvi_call *call, pvi_job *job) {
    const pv_options *opt = call->opt;
    pvi_conversion *conv = &job->plan.conv;
    job->plan.levels = &job->levels;
    *conv = (pvi_conversion){.to = side_format(call, call->target, true), .action = PVI_EXACT};
    conv->from = call->src ? side_format(call, call->src->dtype, false) : conv->to;
    conv->in_f64 = conv->from.bits == 64 || conv->to.bits == 64 || (opt->flags & PV_MATH_F64);
    conv->conjugate = (opt->flags & PV_CONJUGATE) && pv_dtype_is_complex(call->target);
    conv->saturate = saturates(conv->to);
    if (!call->src) {
        return PV_OK;
    }
    if (call->op == PV_OP_COPY) {
        conv->action = PVI_KEEP_BITS;
        return call->target == call->src->dtype
                   ? PV_OK
                   : pvi_refuse_types(call, "the types must be equal; use pv_convert");
    }
    PVI_TRY(opt->table ? set_table(call, conv) : PV_OK);
    PVI_TRY(opt->flags & PV_MISSING ? pvi_call_set_missing(call, conv) : PV_OK);
    if (call->op == PV_OP_UNPACK || call->op == PV_OP_PACK) {
        PVI_TRY(set_packing(call, conv));
    } else if (call->op != PV_OP_CONVERT) {
        PVI_TRY(set_arithmetic(call, job));
    }
    if (call->op != PV_OP_PROMOTE) {
        set_encoding(opt, conv);
    }
    if (changes_no_code(call, conv)) {
        conv->action = PVI_KEEP_BITS;
        conv->rounding = PV_ROUND_EVEN;
        conv->from_missing = conv->to_missing = false;
    } else if (conv->to_missing) {
        pvi_set_missing_step(conv);
    }
    return PV_OK;
}
