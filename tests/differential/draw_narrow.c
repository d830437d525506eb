/* Random calls on narrow codes with no options, in arrays of many tiles. The fast paths take
 * several such codes at a time, along the destination's rows or across them. */
#include "differential/trial.h"

#include "base/integers.h"

enum {
    RANK = 3,
    MOST_ELEMENTS = 60000
};

static void draw_types(pvt_call *call, pvt_rng *rng) {
    static const pv_dtype sources[] = {PV_I1, PV_U1,   PV_U2, PV_KIND_INT << 8 | 3,
                                       PV_I4, PV_E2M1, PV_U8};
    static const pv_dtype targets[] = {PV_I8,  PV_I8, PV_U8, PV_E4M3FN,
                                       PV_F16, PV_I4, PV_U2, PV_U12};
    static const int ops[] = {PV_OP_CONVERT, PV_OP_CONVERT, PV_OP_CONVERT, PV_OP_COPY, PVT_OP_FILL};
    const pv_dtype complex = pvt_chance(rng, 15) ? PV_COMPLEX : 0;
    const pv_dtype from = PVT_PICK(rng, sources) | complex | (pvt_chance(rng, 30) ? PV_BE : 0);
    const pv_dtype to = PVT_PICK(rng, targets) | complex | (pvt_chance(rng, 30) ? PV_BE : 0);
    call->op = PVT_PICK(rng, ops);
    call->target = call->view[PVT_DST].dtype = call->op == PV_OP_CONVERT ? to : from;
    call->view[PVT_SRC].dtype = call->op == PVT_OP_FILL ? 0 : from;
    call->fill = (double)pvt_between(rng, -3, 3);
}

/* `order` lists the axes, fastest first. Gaps and the start are whole `grain`s of bits. */
static void place_array(pvt_trial *trial, int role, const int *order, int64_t grain, pvt_rng *rng) {
    const pv_view *view = &trial->call.view[role];
    int64_t step_bits[PV_MAX_RANK] = {0};
    int64_t span = pv_dtype_bits(view->dtype);
    for (int i = 0; i < RANK; i++) {
        if (i > 0 && pvt_chance(rng, 60)) {
            span = pvi_round_up(span, grain) + grain * pvt_between(rng, 0, 5);
        }
        step_bits[order[i]] = pvt_chance(rng, role == PVT_SRC ? 25 : 8) ? -span : span;
        span *= view->extent[order[i]];
    }
    pvt_place(trial, role, step_bits, grain * pvt_between(rng, 0, 9));
    trial->region[role].gpu_space = PV_DEVICE;
    trial->region[role].guard = pvt_chance(rng, 50) ? PVT_GUARD_START : PVT_GUARD_END;
}

void pvt_draw_narrow_trial(pvt_trial *trial, pvt_rng *rng) {
    static const int orders[][RANK] = {{2, 1, 0}, {1, 2, 0}, {1, 0, 2}, {0, 2, 1}};
    static const int64_t grains[] = {1, 8, 8, 128};
    pvt_call *call = &trial->call;
    draw_types(call, rng);
    const int64_t length = pvt_between(rng, 1, 900 >> pvt_between(rng, 0, 4));
    const int64_t row = pvi_max(pvi_round_up(length, pvt_chance(rng, 25) ? 16 : 1), 1);
    const int64_t most_rows = MOST_ELEMENTS / row;
    const int64_t rows = pvt_between(rng, 1, pvi_min(most_rows, 300 >> pvt_between(rng, 0, 5)));
    const int64_t planes = pvt_between(rng, 1, pvi_min(most_rows / rows, 40));
    const int64_t extent[RANK] = {planes, rows, row};
    for (int role = PVT_DST; role <= PVT_SRC; role++) {
        pv_view *view = &call->view[role];
        if (view->dtype == 0) {
            continue;
        }
        view->rank = RANK;
        memcpy(view->extent, extent, sizeof extent);
        const int *order = orders[role == PVT_SRC ? pvt_between(rng, 0, PVT_COUNT(orders) - 1) : 0];
        const bool is_bytes = role == PVT_DST && pv_dtype_bits(view->dtype) % 8 == 0;
        place_array(trial, role, order, pvi_max(PVT_PICK(rng, grains), is_bytes ? 8 : 1), rng);
    }
    trial->as_large = true;
}
