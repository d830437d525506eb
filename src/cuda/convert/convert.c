/* Cutting a plan into launches, and giving each to the fastest kernel that takes it. Launches run
 * one after another, so two of them may share a byte. */
#include "cuda/convert/convert.h"
#include "base/error.h"
#include "cuda/gpu.h"

enum {
    CUT_GRAIN = 1024,           /* a cut at a multiple of this keeps rows and blocks aligned */
    SPLIT_COMPONENTS = 1 << 22, /* below this, a second launch costs more than it gains */
    SPLIT_ROW_RATIO = 256,      /* and so it does unless the rows' ends are a small part */
    TILE_COMPONENTS = 1 << 15,  /* below this, planning tiles takes longer than any kernel */
    LONG_ROW_BITS = 2048
};

/* A copy of dense rows need not look at elements: it can move words. */
static bool widen_copy(pvi_plan *wider, const pvi_plan *plan) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const int bits = dst->format.bits;
    if (!pvi_plan_moves_bits(plan) || bits != plan->conv.to.bits || bits == 32 ||
        dst->step[0] != bits || src->step[0] != bits) {
        return false;
    }
    const int64_t row_bits = plan->extent[0] * bits;
    int64_t unit = pvi_min(row_bits & -row_bits, 32);
    if (row_bits < LONG_ROW_BITS) {
        unit =
            pvi_operand_alignment(plan, PVI_SRC, 1, pvi_operand_alignment(plan, PVI_DST, 1, unit));
    }
    if (unit <= bits && unit != 32) {
        return false;
    }
    pvi_plan_regroup_copy(wider, plan, (int)unit);
    return true;
}

static pv_status run_without_rows(const pvi_plan *plan, bool over_pcie, pv_stream stream) {
    bool taken = false;
    if (!over_pcie && !pvi_plan_reaches(plan, TILE_COMPONENTS) && pvi_general_is_one_launch(plan)) {
        return pvi_run_general(plan, stream);
    }
    PVI_TRY(pvi_run_tiles(plan, over_pcie, stream, &taken));
    if (taken || !plan->low_is_dst) {
        return taken ? PV_OK : pvi_run_general(plan, stream);
    }
    for (int i = 0; i < 2; i++) {
        pvi_plan piece;
        pvi_plan_piece(&piece, plan, i == 0 ? PVI_DST : PVI_LOW);
        PVI_TRY(pvi_run_tiles(&piece, over_pcie, stream, &taken));
        PVI_TRY(taken ? PV_OK : pvi_run_general(&piece, stream));
    }
    return PV_OK;
}

/* Long aligned rows of an awkward length: the row kernels take all but the last few components. */
static pv_status run_rows_and_ends(const pvi_plan *plan, pv_stream stream, bool *taken) {
    const int64_t prefix = pvi_rows_prefix(plan);
    const int64_t rest = plan->extent[0] - prefix;
    if (rest == 0 || prefix < rest * SPLIT_ROW_RATIO) {
        return PV_OK;
    }
    pvi_plan part = *plan;
    pvi_plan_crop(&part, 0, 0, prefix);
    PVI_TRY(pvi_run_rows(&part, stream, taken));
    if (!*taken) {
        return PV_OK;
    }
    pvi_plan_crop(&part, 0, prefix, rest);
    pvi_plan_simplify(&part);
    return run_without_rows(&part, false, stream);
}

static pv_status run_launch(const pvi_plan *plan, bool over_pcie, pv_stream stream) {
    bool taken = false;
    /* Over the bus, only the tile kernel asks for whole chunks on the narrower side too. */
    if (!over_pcie) {
        PVI_TRY(pvi_run_rows(plan, stream, &taken));
        if (!taken && pvi_plan_reaches(plan, SPLIT_COMPONENTS)) {
            PVI_TRY(run_rows_and_ends(plan, stream, &taken));
        }
    }
    return taken ? PV_OK : run_without_rows(plan, over_pcie, stream);
}

/* Cuts a plan that is too large for 32-bit indices into boxes that are not. */
static pv_status run_in_parts(const pvi_plan *plan, bool over_pcie, pv_stream stream) {
    pvi_grid grid;
    pvi_grid_begin(&grid, plan->rank, plan->extent);
    int64_t room = PVI_LAUNCH_COMPONENTS - 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        room = pvi_grid_grow(&grid, axis, room, CUT_GRAIN);
    }
    for (int64_t number = 0; number < pvi_grid_box_count(&grid); number++) {
        pvi_box box;
        pvi_plan part;
        pvi_grid_box(&grid, number, &box);
        pvi_plan_of_box(&part, plan, &box);
        PVI_TRY(run_launch(&part, over_pcie, stream));
    }
    return PV_OK;
}

pv_status pvi_gpu_run(const pvi_plan *plan, bool over_pcie, pv_stream stream) {
    pvi_plan wider;
    if (widen_copy(&wider, plan)) {
        plan = &wider;
    }
    return pvi_plan_count(plan) < PVI_LAUNCH_COMPONENTS ? run_launch(plan, over_pcie, stream)
                                                        : run_in_parts(plan, over_pcie, stream);
}
