#include "cuda/addresses.h"

enum {
    /* Pieces that start further apart than this do not interleave. */
    NEAR_BYTES = 1024
};

/* The middle of a base's range, so that offsets in both directions stay within it. */
static uint64_t origin_of(int base) {
    return (2 * (uint64_t)base + 1) << (PVI_BASE_SHIFT - 1);
}

static void *as_pointer(uint64_t symbol) {
    return (void *)(uintptr_t)symbol; // NOLINT(performance-no-int-to-ptr): it is never read
}

void *pvi_scratch_symbol(void) {
    return as_pointer(origin_of(PVI_SCRATCH_BASE));
}

static void *detach(pvi_bases *bases, int base, const void *pointer) {
    const uint64_t symbol = origin_of(base) + (uintptr_t)pointer % PVI_SYMBOL_PERIOD;
    bases->addend[base] = (uintptr_t)pointer - symbol;
    return as_pointer(symbol);
}

static uintptr_t first_byte(const pvi_operand *operand) {
    return (uintptr_t)operand->data + (uintptr_t)(operand->start >> 3);
}

static bool shares_base_with_dst(const pvi_plan *plan, int role) {
    const bool may_share = role == PVI_SRC || (role == PVI_LOW && plan->low_is_dst);
    if (!may_share || !pvi_plan_has(plan, PVI_DST)) {
        return false;
    }
    const uintptr_t distance =
        first_byte(&plan->operand[role]) - first_byte(&plan->operand[PVI_DST]);
    return role == PVI_SRC ? distance == 0 : distance + NEAR_BYTES <= 2 * (uintptr_t)NEAR_BYTES;
}

void pvi_detach_plan(pvi_plan *symbolic, pvi_bases *bases, const pvi_plan *plan) {
    const int dst_base = PVI_FIRST_OPERAND_BASE + PVI_DST;
    memcpy(symbolic, plan, offsetof(pvi_plan, operand));
    symbolic->levels = plan->levels;
    *bases = (pvi_bases){0};
    for (int role = 0; role < PVI_ROLE_COUNT; role++) {
        pvi_operand *operand = &symbolic->operand[role];
        if (!pvi_plan_has(plan, role)) {
            operand->data = NULL;
            continue;
        }
        *operand = plan->operand[role];
        if (shares_base_with_dst(plan, role)) {
            operand->data = as_pointer((uintptr_t)operand->data - bases->addend[dst_base]);
        } else if (role != PVI_ORDINAL) {
            operand->data = detach(bases, PVI_FIRST_OPERAND_BASE + role, operand->data);
        }
    }
    for (int kind = 0; kind < PVI_LIST_COUNT; kind++) {
        pvi_list *list = &symbolic->list[kind];
        list->data = NULL;
        if (pvi_plan_has_list(plan, kind)) {
            *list = plan->list[kind];
            list->data = detach(bases, PVI_FIRST_OPERAND_BASE + PVI_FIRST_LIST + kind, list->data);
        }
    }
    symbolic->clipped = plan->clipped ? detach(bases, PVI_CLIPPED_BASE, plan->clipped) : NULL;
    symbolic->conv.key = origin_of(PVI_KEY_BASE);
    symbolic->conv.first_index = 0;
    bases->addend[PVI_KEY_BASE] =
        pvi_random_skip(plan->conv.key, plan->conv.first_index) - symbolic->conv.key;
    bases->addend[PVI_SCRATCH_BASE] = 0 - origin_of(PVI_SCRATCH_BASE);
}

void pvi_bind_args(void *bound, const pvi_launch *launch, const pvi_bases *bases) {
    memcpy(bound, launch->args, launch->args_bytes);
    for (uint32_t i = 0; i < launch->address_count; i++) {
        const uint64_t symbol = pvi_symbol_at(launch->args, launch->addresses[i]);
        const uint64_t address = symbol + bases->addend[pvi_base_of(symbol)];
        memcpy((uint8_t *)bound + launch->addresses[i], &address, sizeof address);
    }
}
