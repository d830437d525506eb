/* A chain is the list of stages that take lanes of one format to lanes of another. Any conversion
 * is a few stages, so N types need about N kernels and not N squared. The functions here append the
 * stages for one thing each; steps.h makes the chain of a whole conversion from them. */
#ifndef PVI_CPU_SCHEDULE_CHAIN_H
#define PVI_CPU_SCHEDULE_CHAIN_H

#include "cpu/kernels/kernels.h"
#include "program/program.h"

enum {
    /* Look up, extend, clamp, decode, widen, mark, narrow, negate, scale, round, check, widen,
     * place, encode, resize, shift, resize, pad. No conversion has them all. */
    PVI_MAX_STAGES = 16,
    PVI_F32_LOG2 = 2, /* The sizes of float lanes. */
    PVI_F64_LOG2 = 3
};

typedef struct pvi_chain {
    const pvi_kernels *kernels;
    int count;
    int lane_log2;       /* The size of the lanes that leave the last stage. */
    int first_lane_log2; /* The size of those that enter the first. */
    pvi_stage stage[PVI_MAX_STAGES];
} pvi_chain;

/* Starts an empty chain for codes of so many bits. */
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

/* Runs the first `stages`, each from one of two buffers to the other. Returns where the result is.
 */
static inline const uint8_t *pvi_chain_run_first(const pvi_chain *chain, int stages,
                                                 const uint8_t *lanes, int64_t count,
                                                 uint8_t *const *buffers) {
    for (int i = 0; i < stages; i++) {
        uint8_t *out = buffers[lanes == buffers[0]];
        chain->stage[i].run(out, lanes, count, &chain->stage[i]);
        lanes = out;
    }
    return lanes;
}

/* Runs them all, but the last into `target` if that is not NULL. */
static inline const uint8_t *pvi_chain_run(const pvi_chain *chain, const uint8_t *lanes,
                                           int64_t count, uint8_t *const *buffers,
                                           uint8_t *target) {
    if (!target || chain->count == 0) {
        return pvi_chain_run_first(chain, chain->count, lanes, count, buffers);
    }
    const pvi_stage *last = &chain->stage[chain->count - 1];
    last->run(target, pvi_chain_run_first(chain, chain->count - 1, lanes, count, buffers), count,
              last);
    return target;
}

/* Returns the last stage if it runs the given kernel, and otherwise NULL. */
static inline pvi_stage *pvi_chain_last_if(pvi_chain *chain, pvi_stage_kernel *run) {
    return chain->count > 0 && chain->stage[chain->count - 1].run == run
               ? &chain->stage[chain->count - 1]
               : NULL;
}

/* Returns how many lanes a stage takes for each prefetch, or 0 if its kernel can neither prefetch
 * nor make non-temporal stores. */
int pvi_lanes_per_prefetch(const pvi_kernels *kernels, const pvi_stage *stage);

/* Appends a stage that writes lanes of the given size. The caller sets its arguments. */
static inline pvi_stage *pvi_chain_add(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2) {
    pvi_stage *stage = &chain->stage[chain->count++];
    stage->run = run;
    stage->lane_log2 = lane_log2;
    stage->has_floats = false;
    stage->counts = false;
    stage->clipped = NULL;
    stage->ahead = (pvi_prefetch_cursor){(uintptr_t)stage, 0};
    stage->streams = false;
    chain->lane_log2 = lane_log2;
    return stage;
}

/* Appends a stage that takes or gives floats, with parameters that change nothing. */
pvi_stage *pvi_chain_add_float(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2, bool in_f64);

void pvi_chain_resize(pvi_chain *chain, int lane_log2);

/* Shifts integer lanes: to the left for a positive `shift`. */
void pvi_chain_shift(pvi_chain *chain, int shift);

/* Returns the bits that an exact conversion between integers needs on its way. */
static inline int pvi_integer_working_bits(const pvi_conversion *conv) {
    const bool is_sign = conv->from.family == PVI_SIGN; /* Its value is twice its code, minus 1. */
    return conv->from.bits + (is_sign || conv->conjugate) + (int)pvi_max(conv->shift, 0);
}

/* Converts between integers exactly. The working bits must be at most 64. */
void pvi_chain_integers(pvi_chain *chain, const pvi_conversion *conv, bool counts);

/* Adds a conversion's number to integers exactly. */
void pvi_chain_offset(pvi_chain *chain, const pvi_conversion *conv, bool counts);

/* Decodes to floats, as pvi_decode() does. With `in_f64` and without `last`, it rounds long
 * integers to odd, as pvi_integer_to_double() does. */
void pvi_chain_decode(pvi_chain *chain, pvi_format from, bool in_f64, bool last);

/* Encodes floats, rounding to nearest even. */
void pvi_chain_encode(pvi_chain *chain, pvi_format to, bool symmetric, bool saturate);

static inline void pvi_set_clip_bounds(pvi_float_args *args, pvi_format to, bool symmetric,
                                       bool in_f64) {
    const pvi_clip_bounds bounds = pvi_clip_bounds_of(to, symmetric, in_f64);
    args->low = bounds.low;
    args->high = bounds.high;
}

/* Room for one value of either arithmetic type. */
typedef union pvi_scalar {
    float f32;
    double f64;
} pvi_scalar;

/* Rounds a value to the arithmetic type, keeps it in `held`, and broadcasts that to all lanes. */
static inline pvi_broadcast pvi_broadcast_scalar(pvi_scalar *held, double value, bool in_f64,
                                                 int param) {
    if (in_f64) {
        held->f64 = value;
    } else {
        held->f32 = (float)value;
    }
    return (pvi_broadcast){held, PVI_UNIFORM_SHIFT, param};
}

/* Fuses the last stages of a chain that ends in an encoder, where one kernel can do the work of
 * several. */
void pvi_chain_fuse(pvi_chain *chain, const pvi_plan *plan);

#endif
