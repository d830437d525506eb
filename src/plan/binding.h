/* A binding is what may change from one run of a schedule to the next: the operands' addresses, and
 * the seed and first ordinal of stochastic rounding. This file also has the other thing that both
 * back ends exchange with their callers: the name of the kernel that they choose. */
#ifndef PVI_PLAN_BINDING_H
#define PVI_PLAN_BINDING_H

#include "plan/plan.h"

typedef struct pvi_binding {
    uint8_t *data[PVI_ARRAY_COUNT]; /* The `data` of each operand and list that the plan has. */
    uint64_t *clipped;
    uint64_t key; /* These two are as in pvi_conversion. */
    uint64_t first_index;
} pvi_binding;

/* Reads the binding that a plan holds. */
static inline void pvi_binding_of(pvi_binding *binding, const pvi_plan *plan) {
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        binding->data[role] = pvi_plan_has(plan, role) ? plan->operand[role].data : NULL;
    }
    for (int kind = 0; kind < PVI_LIST_COUNT; kind++) {
        binding->data[PVI_FIRST_LIST + kind] =
            pvi_plan_has_list(plan, kind) ? plan->list[kind].data : NULL;
    }
    binding->clipped = plan->clipped;
    binding->key = plan->conv.key;
    binding->first_index = plan->conv.first_index;
}

/* Puts another binding into a plan. */
static inline void pvi_plan_bind(pvi_plan *plan, const pvi_binding *binding) {
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        plan->operand[role].data = binding->data[role];
    }
    for (int kind = 0; kind < PVI_LIST_COUNT; kind++) {
        plan->list[kind].data = binding->data[PVI_FIRST_LIST + kind];
    }
    plan->clipped = plan->clipped ? binding->clipped : NULL;
    plan->conv.key = binding->key;
    plan->conv.first_index = binding->first_index;
}

/* What a back end tells pv_explain(). The texts are static. */
typedef struct pvi_kernel_choice {
    const char *kernel;
    const char *reason; /* Why no faster kernel takes the plan, or "". */
    int64_t launches;   /* On a GPU. */
    bool is_compiled;
} pvi_kernel_choice;

#endif
