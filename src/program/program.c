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
    add_if(program, has_zero_point && !to_float, PVI_STEP_ZERO_NAN);
    if (to_integers && (has_zero_point || counts || conv->rounding != PV_ROUND_EVEN)) {
        add_with(program, PVI_STEP_ROUND, has_zero_point ? PVI_ZERO_POINT : PVI_NO_PARAM);
    } else if (has_zero_point) {
        add_with(program, PVI_STEP_ADD, PVI_ZERO_POINT);
    }
    add_if(program, to_float && conv->rounding == PV_ROUND_STOCHASTIC, PVI_STEP_ROUND_TO_FLOAT);
    /* Levels and i1 have no range, so only a NaN is clipped. */
    add_if(program, counts, to_float || to_integers ? PVI_STEP_COUNT_CLIPPED : PVI_STEP_ZERO_NAN);
    add_with(program, to_levels ? PVI_STEP_ENCODE_LEVEL : PVI_STEP_ENCODE, PVI_NO_PARAM);
}

void pvi_program_of(pvi_program *program, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool promotes = conv->action == PVI_PROMOTE;
    program->length = 0;
    if (conv->action == PVI_KEEP_BITS || conv->action == PVI_FILL) {
        add_if(program, conv->action == PVI_FILL, PVI_STEP_FILL);
        return;
    }
    if (conv->action == PVI_EXACT && !pvi_is_float(conv->from) && !pvi_is_float(conv->to)) {
        add_with(program, PVI_STEP_CONVERT_INTEGER, PVI_NO_PARAM);
        return;
    }
    add_with(program, promotes && conv->level_count != 0 ? PVI_STEP_DECODE_LEVEL : PVI_STEP_DECODE,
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
