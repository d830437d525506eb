/* Binds the parts of a schedule that several kinds of run share. */
#ifndef PVI_CPU_RUN_BIND_H
#define PVI_CPU_RUN_BIND_H

#include "cpu/schedule/chain.h"
#include "plan/binding.h"

#include <stddef.h>

/* Copies a chain, so that a run can point its stages at what changes from tile to tile. */
static inline void pvi_chain_copy(pvi_chain *copy, const pvi_chain *chain) {
    memcpy(copy, chain, offsetof(pvi_chain, stage) + (size_t)chain->count * sizeof(pvi_stage));
}

/* Returns the argument through which a chain takes a parameter. The chain must have one. */
pvi_broadcast *pvi_chain_param(pvi_chain *chain, int param);

/* Returns a plan's global scale, from its number or its view, or 1 if it has none. */
double pvi_global_scale(const pvi_plan *plan, const pvi_binding *binding);

#endif
