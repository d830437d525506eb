/* Moves a side of a plan into a staging buffer, one piece after the other. */
#include "transfer/side.h"

#include "base/error.h"
#include "cpu/cpu.h"

/* A way to measure and to move an operand: with a position for each step, or whole. */
typedef struct moving {
    int64_t (*bytes)(const pvi_plan *plan, int role);
    void (*redirect)(pvi_plan *plan, int role, void *buffer, pvi_plan *copy);
} moving;

static const moving by_steps = {pvi_plan_packed_bytes, pvi_plan_redirect};
static const moving whole = {pvi_plan_whole_bytes, pvi_plan_redirect_whole};

static int64_t low_offset_bytes(const moving *how, const pvi_plan *plan, int side) {
    return pvi_round_up(how->bytes(plan, side), PVI_PIECE_ALIGN_BYTES);
}

static int64_t side_bytes(const moving *how, const pvi_plan *plan, int side) {
    return pvi_side_has_low(plan, side)
               ? low_offset_bytes(how, plan, side) + how->bytes(plan, PVI_LOW)
               : how->bytes(plan, side);
}

static void redirect(const moving *how, pvi_plan *plan, int side, uint8_t *buffer,
                     pvi_side_copies *copies) {
    copies->count = 1;
    how->redirect(plan, side, buffer, &copies->plan[0]);
    if (pvi_side_has_low(plan, side)) {
        copies->count = 2;
        how->redirect(plan, PVI_LOW, buffer + low_offset_bytes(how, plan, side), &copies->plan[1]);
    }
    pvi_plan_simplify(plan);
}

int64_t pvi_side_bytes(const pvi_plan *plan, int side) {
    return side_bytes(&by_steps, plan, side);
}

int64_t pvi_side_whole_bytes(const pvi_plan *plan, int side) {
    return side_bytes(&whole, plan, side);
}

void pvi_side_redirect(pvi_plan *plan, int side, uint8_t *buffer, pvi_side_copies *copies) {
    redirect(&by_steps, plan, side, buffer, copies);
}

void pvi_side_redirect_whole(pvi_plan *plan, int side, uint8_t *buffer, pvi_side_copies *copies) {
    redirect(&whole, plan, side, buffer, copies);
}

void pvi_side_assume_packed(pvi_plan *plan, int side, pvi_side_copies *copies) {
    static _Alignas(PVI_PIECE_ALIGN_BYTES) uint8_t nowhere[1];
    pvi_side_copies unused;
    pvi_side_redirect(plan, side, nowhere, copies ? copies : &unused);
}

void pvi_side_rebase(pvi_plan *plan, int side, const uint8_t *old_buffer, uint8_t *new_buffer) {
    plan->operand[side].data = new_buffer;
    if (pvi_side_has_low(plan, side)) {
        pvi_operand *low = &plan->operand[PVI_LOW];
        low->data = new_buffer + (low->data - old_buffer);
    }
}

pv_status pvi_side_copy_on_cpu(const pvi_side_copies *copies) {
    for (int piece = 0; piece < copies->count; piece++) {
        PVI_TRY(pvi_cpu_run(&copies->plan[piece], NULL));
    }
    return PV_OK;
}

pv_status pvi_side_fetch_kept_bits(const pvi_plan *plan, const pvi_side_copies *copies) {
    if (!pvi_keeps_bits(plan, PVI_DST)) {
        return PV_OK;
    }
    pvi_plan copy = copies->plan[0];
    pvi_plan_reverse_copy(&copy);
    return pvi_cpu_run(&copy, NULL);
}
