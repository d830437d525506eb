/* Symbolic addresses, which keep real ones out of schedules.
 *
 * Before a plan is scheduled to be kept, each of its pointers is replaced by a symbol: the number
 * of a base in the high bits, and the pointer's position within a cache line in the low ones. The
 * scheduling code treats symbols as the pointers that they stand for: it tests their alignment,
 * adds offsets to them, and copies them into a kernel's arguments. Binding turns each back, by
 * adding a number that depends only on its base. The key of stochastic rounding travels in the same
 * way.
 *
 * Two operands whose distance matters to a kernel share one base. Those are a source that is
 * converted in place, and a destination's two pieces when they interleave. */
#ifndef PVI_CUDA_ADDRESSES_H
#define PVI_CUDA_ADDRESSES_H

#include "cuda/device/launch.h"
#include "plan/binding.h"

/* Base 0 is NULL's. The operands follow, by role, and then the lists. */
enum {
    PVI_FIRST_OPERAND_BASE = 1,
    PVI_CLIPPED_BASE = PVI_FIRST_OPERAND_BASE + PVI_ARRAY_COUNT,
    PVI_SCRATCH_BASE,
    PVI_KEY_BASE,
    PVI_BASE_COUNT,

    PVI_BASE_SHIFT = 59,    /* Offsets stay below 2^57 bytes, in either direction. */
    PVI_SYMBOL_PERIOD = 128 /* A symbol equals its pointer modulo this many bytes. */
};

/* What binding adds to the symbols of each base. */
typedef struct pvi_bases {
    uint64_t addend[PVI_BASE_COUNT];
} pvi_bases;

static inline int pvi_base_of(uint64_t symbol) {
    return (int)(symbol >> PVI_BASE_SHIFT);
}

/* The symbol of a job's scratch memory. */
void *pvi_scratch_symbol(void);

/* Makes `symbolic` a copy of a plan with symbols for its addresses, and finds the bases that undo
 * that. Scratch memory is at address 0 until the caller adds its own. */
void pvi_detach_plan(pvi_plan *symbolic, pvi_bases *bases, const pvi_plan *plan);

/* The address in the field at `offset` of some arguments, which is still a symbol. */
static inline uint64_t pvi_symbol_at(const void *args, uint16_t offset) {
    uint64_t symbol;
    memcpy(&symbol, (const uint8_t *)args + offset, sizeof symbol);
    return symbol;
}

/* Copies a launch's arguments to `bound`, with real addresses. */
void pvi_bind_args(void *bound, const pvi_launch *launch, const pvi_bases *bases);

#endif
