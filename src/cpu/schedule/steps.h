/* Makes the chain of a plan's conversion, from the steps that pvi_program_of() lists. */
#ifndef PVI_CPU_SCHEDULE_STEPS_H
#define PVI_CPU_SCHEDULE_STEPS_H

#include "cpu/schedule/chain.h"

/* The constants that the stages of a conversion point to, and that must therefore not move. */
typedef struct pvi_chain_constants {
    pvi_scalar number[PVI_GLOBAL_SCALE]; /* The parameters; the scale is the one in effect. */
    union {
        uint8_t planes[8][PVI_TABLE_ENTRIES];
        float thresholds[2 * PVI_MAX_LEVELS];
    };
    uint8_t byte_table[256];
} pvi_chain_constants;

/* Says why no chain can convert a plan, or returns NULL if one can. */
const char *pvi_chain_obstacle(const pvi_plan *plan);

/* Appends the stages of a plan's conversion. They take every parameter as a number, and a run
 * redirects those that are views. `prepare` allows tables that take time to fill. */
void pvi_chain_conversion(pvi_chain *chain, pvi_chain_constants *constants, const pvi_plan *plan,
                          const pvi_program *program, bool prepare);

/* Returns a parameter's number. For the scale, that is the one in effect. */
static inline double pvi_param_number(const pvi_conversion *conv, int param) {
    return param == PVI_SCALE ? pvi_scale_in_effect(conv, conv->number) : conv->number[param];
}

/* Whether the stages multiply by the scale's inverse in place of dividing. The inverse of an e8m0
 * is exact. */
static inline bool pvi_scale_is_inverted(const pvi_plan *plan) {
    const int role = PVI_FIRST_PARAM + PVI_SCALE;
    return pvi_plan_has(plan, role) && plan->operand[role].format.family == PVI_FLOAT_POWER &&
           !plan->conv.has[PVI_GLOBAL_SCALE] && pvi_divides(&plan->conv);
}

#endif
