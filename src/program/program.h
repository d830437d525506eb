/* A conversion as a list of numeric steps, which both back ends follow.
 *
 * pvi_apply() in codec/conversion.h defines the result for one component. The program says which
 * steps that function takes for a given plan, and in what order, so that this is decided once. The
 * CPU maps each step to a vector stage, and the GPU to instructions of its bytecode. Either may
 * fuse neighbouring steps, as long as the bits stay the same. */
#ifndef PVI_PROGRAM_PROGRAM_H
#define PVI_PROGRAM_PROGRAM_H

#include "plan/plan.h"

typedef enum pvi_step_kind {
    /* Replaces a code by its entry in the table. The steps after it see only the entry. */
    PVI_STEP_LOOK_UP,

    /* Each of these three is the rest of a program. One that only moves bits has no step at all. */
    PVI_STEP_FILL,            /* Gives conv.fill. */
    PVI_STEP_CONVERT_INTEGER, /* Conjugates, shifts and saturates an integer, and counts clips. */
    PVI_STEP_OFFSET_INTEGER,  /* Adds a number to an integer: see pvi_integer_offset. */

    /* From a code to a float. */
    PVI_STEP_DECODE,
    PVI_STEP_DECODE_OR_NAN, /* The missing value becomes NaN. */
    PVI_STEP_DECODE_LEVEL,

    /* Arithmetic with the step's parameter. The scale is the one in effect: see
     * pvi_scale_in_effect(). */
    PVI_STEP_SUBTRACT,
    PVI_STEP_MULTIPLY,
    PVI_STEP_DIVIDE,
    PVI_STEP_ADD,
    PVI_STEP_CONJUGATE,

    PVI_STEP_ZERO_NAN, /* Turns NaN into 0, and counts it as clipped. */

    /* Rounds to a whole number by conv.rounding. With a zero point as its parameter, it adds the
     * fraction of that before rounding, and the whole part after. */
    PVI_STEP_ROUND,
    PVI_STEP_ROUND_TO_FLOAT, /* Rounds stochastically to a value of the destination's type. */
    PVI_STEP_COUNT_CLIPPED,  /* Counts NaN, and values outside pvi_clip_bounds_of(). */

    /* From a float to a code. Encoding rounds to nearest even, and takes NaN to an integer as 0. */
    PVI_STEP_ENCODE,
    PVI_STEP_ENCODE_OR_MISSING, /* NaN becomes the missing value, and no step before removes it. */
    PVI_STEP_ENCODE_LEVEL
} pvi_step_kind;

enum {
    PVI_NO_PARAM = PVI_PARAM_COUNT,
    PVI_MAX_PROGRAM_STEPS = 9
};

typedef struct pvi_step {
    uint8_t kind;  /* A pvi_step_kind. */
    uint8_t param; /* A pvi_param, or PVI_NO_PARAM. */
} pvi_step;

typedef struct pvi_program {
    int length;
    pvi_step step[PVI_MAX_PROGRAM_STEPS];
} pvi_program;

/* Says why a plan's conversion has no program, and needs the scalar function; or returns NULL. */
const char *pvi_program_obstacle(const pvi_plan *plan);

/* Lists the steps of a plan's conversion, which has no such obstacle. */
void pvi_program_of(pvi_program *program, const pvi_plan *plan);

/* Whether the results are whole numbers in a range, as opposed to floats, i1 or levels. */
static inline bool pvi_encodes_integers(const pvi_conversion *conv) {
    return conv->to.family <= PVI_SIGNED &&
           (conv->action != PVI_QUANTIZE || conv->level_count == 0);
}

/* Whether a conversion is PVI_STEP_CONVERT_INTEGER, after any table. */
static inline bool pvi_converts_integers(const pvi_conversion *conv) {
    return conv->action == PVI_EXACT && !pvi_is_float(pvi_value_format(conv)) &&
           !pvi_is_float(conv->to) && !conv->to_missing;
}

/* The conversion that the steps after PVI_STEP_LOOK_UP make. */
static inline pvi_conversion pvi_conversion_of_values(const pvi_conversion *conv) {
    pvi_conversion values = *conv;
    values.from = pvi_value_format(conv);
    values.entry = (pvi_format){0};
    return values;
}

/* ---- constants.c ---- */

/* The lowest and highest values that do not count as clipped: before rounding for a float, and
 * after it for an integer. */
typedef struct pvi_clip_bounds {
    double low;
    double high;
} pvi_clip_bounds;

/* The bounds are f64 values if `in_f64`, and otherwise f32 values. */
pvi_clip_bounds pvi_clip_bounds_of(pvi_format to, bool symmetric, bool in_f64);

/* The same for a conversion's results, which may have to stay short of the missing value. */
pvi_clip_bounds pvi_result_bounds(const pvi_conversion *conv, bool in_f64);

/* Returns false if every sum is out of the destination's range. */
bool pvi_integer_offset_of(pvi_integer_offset *offset, const pvi_conversion *conv);

/* The largest magnitude of the plan's zero points if they are all whole numbers, and otherwise Inf.
 * It is 0 where there is none. A back end compares this with what its integer fast path holds. */
double pvi_whole_zero_point_bound(const pvi_plan *plan);

#endif
