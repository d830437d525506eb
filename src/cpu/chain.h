/* A chain is the stages that take the lanes of one format to those of another. Any conversion is a
 * few of them, so N types need N kernels and not N squared. */
#ifndef PVI_CPU_CHAIN_H
#define PVI_CPU_CHAIN_H

#include "cpu/kernels/kernels.h"
#include "plan/plan.h"

enum {
    /* Extend, clamp, decode, widen, negate, scale, round, check, narrow, encode, shift, resize. */
    PVI_MAX_STAGES = 14
};

typedef struct pvi_chain {
    const pvi_kernels *kernels;
    int count;
    int lane_log2;       /* of the lanes that leave the last stage */
    int first_lane_log2; /* and of those that enter the first */
    pvi_stage stage[PVI_MAX_STAGES];
} pvi_chain;

static inline void pvi_chain_begin(pvi_chain *chain, const pvi_kernels *kernels, int bits) {
    chain->kernels = kernels;
    chain->count = 0;
    chain->lane_log2 = chain->first_lane_log2 = pvi_lane_log2(bits);
}

static inline int pvi_chain_widest_log2(const pvi_chain *chain) {
    int widest = chain->first_lane_log2;
    for (int i = 0; i < chain->count; i++) {
        widest = (int)pvi_max(widest, chain->stage[i].lane_log2);
    }
    return widest;
}

/* Runs the stages from one of the two buffers to the other in turn, and the last into `target` if
 * that is not NULL. Returns where the result is. */
static inline const uint8_t *pvi_chain_run(const pvi_chain *chain, const uint8_t *lanes,
                                           int64_t count, uint8_t *const *buffers,
                                           uint8_t *target) {
    for (int i = 0; i < chain->count; i++) {
        uint8_t *out = target && i == chain->count - 1 ? target : buffers[lanes == buffers[0]];
        chain->stage[i].run(out, lanes, count, &chain->stage[i]);
        lanes = out;
    }
    return lanes;
}

/* The last stage, if it runs that kernel. */
static inline pvi_stage *pvi_chain_last_if(pvi_chain *chain, pvi_stage_kernel *run) {
    return chain->count > 0 && chain->stage[chain->count - 1].run == run
               ? &chain->stage[chain->count - 1]
               : NULL;
}

/* How many lanes a stage takes for each prefetch, or 0 if it neither prefetches nor streams. */
int pvi_lanes_per_prefetch(const pvi_kernels *kernels, const pvi_stage *stage);

/* ---- chain.c: each of these appends stages ---- */

/* One stage, whose output has lanes of this size. The caller sets its arguments. */
static inline pvi_stage *pvi_chain_add(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2) {
    pvi_stage *stage = &chain->stage[chain->count++];
    stage->run = run;
    stage->lane_log2 = lane_log2;
    stage->clipped = NULL;
    stage->ahead = (pvi_prefetch_cursor){(uintptr_t)stage, 0};
    stage->streams = false;
    chain->lane_log2 = lane_log2;

    return stage;
}

/* One stage on reals, with parameters that change nothing. The reals that it takes or gives are f64
 * if `wide`. */
pvi_stage *pvi_chain_add_real(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2, bool in_f64);

void pvi_chain_resize(pvi_chain *chain, int lane_log2);

/* Left for a positive `shift`. */
void pvi_chain_shift(pvi_chain *chain, int shift);

/* An exact rule between integers. Returns false if its values need more than 64 bits. */
bool pvi_chain_integers(pvi_chain *chain, const pvi_conversion *conv, uint64_t *clipped);

/* To reals, as pvi_decode(). With `wide` and not `last`, as pvi_integer_to_double(). */
void pvi_chain_decode(pvi_chain *chain, pvi_format from, bool in_f64, bool last);

/* From reals, to nearest even. */
void pvi_chain_encode(pvi_chain *chain, pvi_format to, bool symmetric, bool saturate);

/* Sets `low` and `high` to the reals at the ends of the range that is not clipped: before rounding
 * for a float, and after it for an integer. */
void pvi_set_range(pvi_float_args *args, pvi_format to, bool symmetric, bool in_f64);

/* Room for a uniform parameter. */
typedef union pvi_real {
    float f32;
    double f64;
} pvi_real;

/* Rounds the value to the arithmetic type, and returns its spread. */
static inline pvi_broadcast pvi_hold_uniform(pvi_real *held, double value, bool in_f64) {
    if (in_f64) {
        held->f64 = value;
    } else {
        held->f32 = (float)value;
    }
    return (pvi_broadcast){held, PVI_UNIFORM_SHIFT};
}

/* ---- fuse.c ---- */

/* Lets the decoder or the encoder of a finished chain do the work of its neighbours. */
void pvi_chain_fuse(pvi_chain *chain, const pvi_plan *plan);

/* ---- rule_chain.c ---- */

/* Whether the stages are given the scale's inverse, to multiply by. That of an e8m0 is exact. */
static inline bool pvi_scale_is_inverted(const pvi_plan *plan) {
    const int role = PVI_FIRST_PARAM + PVI_SCALE;
    return pvi_plan_has(plan, role) && plan->operand[role].format.family == PVI_FLOAT_POWER &&
           !plan->conv.has[PVI_GLOBAL_SCALE] && pvi_divides(&plan->conv);
}

/* Where a table will convert them, the operands of a plan may take several of the rule's codes as
 * one. */
static inline int pvi_codes_in_group(const pvi_plan *plan) {
    return pvi_plan_has(plan, PVI_LOW) ? 1
                                       : plan->operand[PVI_SRC].format.bits / plan->conv.from.bits;
}

/* What the stages of a rule refer to while they run. */
typedef struct pvi_chain_inputs {
    const pvi_broadcast
        *param[PVI_GLOBAL_SCALE]; /* NULL if absent; the scale is the one in effect */
    const float *randoms;
    uint64_t clipped;
    union {
        uint8_t planes[8][PVI_TABLE_ENTRIES];
        float thresholds[PVI_MAX_LEVELS];
    };
    uint8_t byte_table[256];
} pvi_chain_inputs;

/* Appends the plan's rule; only `inputs->param` is set beforehand. `prepare` allows a table that
 * takes time to fill. Returns false where only the reference loop serves. */
bool pvi_chain_rule(pvi_chain *chain, const pvi_plan *plan, pvi_chain_inputs *inputs, bool prepare);

#endif
