/* Lists the steps of a conversion. Their order must agree with pvi_apply(), which the differential
 * test checks. */
#include "program/program.h"

static void add_with(pvi_program *program, pvi_step_kind kind, int param) {
    program->step[program->length++] = (pvi_step){(uint8_t)kind, (uint8_t)param};
}

static void add_if(pvi_program *program, bool wanted, pvi_step_kind kind) {
    if (wanted) {
        add_with(program, kind, PVI_NO_PARAM);
    }
}

/* Adds a step if the conversion has its parameter. */
static void add_arithmetic(pvi_program *program, const pvi_conversion *conv, pvi_step_kind kind,
                           int param) {
    if (param == PVI_SCALE ? pvi_has_scale(conv) : conv->has[param]) {
        add_with(program, kind, param);
    }
}

static void add_scaling(pvi_program *program, const pvi_conversion *conv) {
    add_arithmetic(program, conv, pvi_divides(conv) ? PVI_STEP_DIVIDE : PVI_STEP_MULTIPLY,
                   PVI_SCALE);
}

/* Adds the steps that follow the scaling: the zero point of a quantization, rounding, and encoding.
 */
static void add_encoding(pvi_program *program, const pvi_conversion *conv, bool counts) {
    const bool quantizes = conv->action == PVI_QUANTIZE;
    const bool has_zero_point = quantizes && conv->has[PVI_ZERO_POINT];
    const bool to_float = pvi_is_float(conv->to);
    const bool to_integers = pvi_encodes_integers(conv);
    const bool to_levels = quantizes && conv->level_count != 0;
    add_if(program, has_zero_point && !to_float && !conv->to_missing, PVI_STEP_ZERO_NAN);
    if (to_integers && (has_zero_point || counts || conv->rounding != PV_ROUND_EVEN)) {
        add_with(program, PVI_STEP_ROUND, has_zero_point ? PVI_ZERO_POINT : PVI_NO_PARAM);
    } else if (has_zero_point) {
        add_with(program, PVI_STEP_ADD, PVI_ZERO_POINT);
    }
    add_if(program, to_float && conv->rounding == PV_ROUND_STOCHASTIC, PVI_STEP_ROUND_TO_FLOAT);
    /* Levels and i1 have no range, so only a NaN is clipped. */
    add_if(program, counts, to_float || to_integers ? PVI_STEP_COUNT_CLIPPED : PVI_STEP_ZERO_NAN);
    add_with(program,
             to_levels          ? PVI_STEP_ENCODE_LEVEL
             : conv->to_missing ? PVI_STEP_ENCODE_OR_MISSING
                                : PVI_STEP_ENCODE,
             PVI_NO_PARAM);
}

static const char *obstacle_of_missing(const pvi_conversion *conv) {
    if ((conv->from_missing && conv->from.bits == 64) ||
        (conv->to_missing && conv->to.bits == 64)) {
        return "no vector code looks for a missing value of 64 bits";
    }
    const bool to_levels = conv->action == PVI_QUANTIZE && conv->level_count != 0;
    return to_levels || conv->shift != 0 || (conv->from_missing && pvi_has_table(conv))
               ? "no vector code has a missing value together with levels, a table or PV_ALIGN_MSB"
               : NULL;
}

const char *pvi_program_obstacle(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    if (!conv->in_integers) {
        return conv->from_missing || conv->to_missing ? obstacle_of_missing(conv) : NULL;
    }
    pvi_integer_offset offset;
    const bool is_one_addition = plan->roles >> PVI_FIRST_PARAM == 0 && !conv->conjugate &&
                                 !conv->to_missing && conv->from.family != PVI_SIGN &&
                                 conv->to.family != PVI_SIGN;
    return is_one_addition && pvi_integer_offset_of(&offset, conv)
               ? NULL
               : "these exact sums need more than the 53 bits of f64, and are not one addition";
}

void pvi_program_of(pvi_program *program, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool promotes = conv->action == PVI_PROMOTE;
    program->length = 0;
    add_if(program, pvi_has_table(conv), PVI_STEP_LOOK_UP);
    if (conv->action == PVI_KEEP_BITS || conv->action == PVI_FILL) {
        add_if(program, conv->action == PVI_FILL, PVI_STEP_FILL);
        return;
    }
    if (conv->in_integers || pvi_converts_integers(conv)) {
        add_with(program, conv->in_integers ? PVI_STEP_OFFSET_INTEGER : PVI_STEP_CONVERT_INTEGER,
                 PVI_NO_PARAM);
        return;
    }
    add_with(program,
             promotes && conv->level_count != 0 ? PVI_STEP_DECODE_LEVEL
             : conv->from_missing               ? PVI_STEP_DECODE_OR_NAN
                                                : PVI_STEP_DECODE,
             PVI_NO_PARAM);
    if (promotes) {
        add_arithmetic(program, conv, PVI_STEP_SUBTRACT, PVI_ZERO_POINT);
        add_scaling(program, conv);
        add_arithmetic(program, conv, PVI_STEP_ADD, PVI_OFFSET);
    }
    add_if(program, conv->conjugate, PVI_STEP_CONJUGATE);
    if (conv->action == PVI_QUANTIZE) {
        add_arithmetic(program, conv, PVI_STEP_SUBTRACT, PVI_OFFSET);
        add_scaling(program, conv);
    }
    add_encoding(program, conv, plan->clipped != NULL);
}
