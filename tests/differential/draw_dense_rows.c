/* Random calls for the GPU's kernel for any rows. The destination is dense along its rows, and both
 * types have components of up to 32 bits. */
#include "differential/trial.h"

#include "base/integers.h"

enum {
    MAX_RANK = 4
};

static bool has_usual_types(const pvt_call *call) {
    return call->op <= PV_OP_COPY && !pvt_has(call, PVT_LOW) && pvt_code_bits(call->target) <= 32 &&
           pvt_code_bits(call->view[PVT_SRC].dtype) <= 32;
}

static pv_view draw_shape(pvt_rng *rng) {
    static const int64_t multiples[] = {1, 1, 1, 8, 32};
    int64_t count = pvt_chance(rng, 3) ? pvt_size_between(rng, 30000, 400000)
                                       : pvt_size_between(rng, 20, 20000);
    pv_view shape = {.rank = (int32_t)pvt_between(rng, 1, MAX_RANK)};
    const int64_t row = shape.rank == 1 && pvt_chance(rng, 50)
                            ? count
                            : pvt_size_between(rng, 1, pvi_min(count, 5000));
    shape.extent[shape.rank - 1] = pvi_round_up(row, PVT_PICK(rng, multiples));
    for (int axis = shape.rank - 2; axis >= 0; axis--) {
        count = pvi_max(count / pvi_max(shape.extent[axis + 1], 1), 1);
        shape.extent[axis] = axis == 0 ? count : pvt_size_between(rng, 1, count);
    }
    return shape;
}

void pvt_set_row_shape(pvt_call *call, const pv_view *shape, pvt_rng *rng) {
    static const int64_t blocks[] = {0, 0, 0, 1, 3, 8, 16, 32, 32, 48, 128};
    const int last = shape->rank - 1;
    const bool rows_share = pvt_chance(rng, 30);
    int64_t block = PVT_PICK(rng, blocks);
    for (int role = PVT_DST; role <= PVT_OFFSET; role++) {
        if (!pvt_has(call, role)) {
            continue;
        }
        pv_view *view = &call->view[role];
        const pv_dtype dtype = view->dtype;
        *view = *shape;
        view->dtype = dtype;
        if (role >= PVT_SCALE) {
            view->extent[last] = block == 0 ? 1 : pvi_ceil_div(shape->extent[last], block);
            for (int axis = 0; axis < last && rows_share; axis++) {
                view->extent[axis] = 1;
            }
            pv_param *param = pvt_param(&call->opt, role);
            *param = (pv_param){.kind = PV_PARAM_VIEW};
            param->block[last] = block;
            block =
                pvt_computes_scales(call) || pvt_chance(rng, 85) ? block : PVT_PICK(rng, blocks);
        }
    }
}

/* The unit of an operand's padding and of its start, in bits. */
static int64_t draw_grain(int role, int64_t bits, pvt_rng *rng) {
    const int64_t component_bits = (bits & (bits - 1)) == 0 ? bits : 8;
    const int64_t grains[] = {
        128, 128, 32, 8, component_bits, role == PVT_SRC ? 1 : component_bits};
    return pvt_chance(rng, role == PVT_SRC ? 20 : 4) ? 1 : PVT_PICK(rng, grains);
}

static void place_operand(pvt_trial *trial, int role, pvt_rng *rng) {
    const pv_view *view = &trial->call.view[role];
    const int64_t grain = draw_grain(role, pvt_code_bits(view->dtype), rng);
    int64_t step_bits[PV_MAX_RANK] = {0};
    int64_t span = pv_dtype_bits(view->dtype);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        const bool is_row = axis == view->rank - 1;
        if (is_row && role == PVT_SRC && pvt_chance(rng, 25)) {
            span =
                pvt_chance(rng, 70) ? span * pvt_between(rng, 2, 4) : span + pvt_between(rng, 1, 9);
        } else if (!is_row && pvt_chance(rng, 60)) {
            span = pvi_round_up(span, grain) + grain * pvt_between(rng, 0, 2);
        }
        const int flip_percent = role == PVT_SRC ? 15 : 5 * !is_row;
        step_bits[axis] = pvt_chance(rng, flip_percent) ? -span : span;
        span *= view->extent[axis];
    }
    const bool is_counter = role == PVT_CLIPPED;
    pvt_place(trial, role, step_bits,
              is_counter || pvt_chance(rng, 30) ? 0 : grain * pvt_between(rng, 1, 17));
    pvt_region *region = &trial->region[role];
    region->guard = pvt_chance(rng, 50) ? PVT_GUARD_START : PVT_GUARD_END;
    region->size_bytes += is_counter || pvt_chance(rng, 50) ? 0 : pvt_between(rng, 1, 40);
}

void pvt_draw_dense_rows_trial(pvt_trial *trial, pvt_rng *rng) {
    pvt_draw_call_that(trial, rng, PVT_ROWS, has_usual_types);
    const pv_view shape = draw_shape(rng);
    pvt_set_row_shape(&trial->call, &shape, rng);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(&trial->call, role)) {
            place_operand(trial, role, rng);
        }
    }
    pvt_draw_spaces(trial, rng);
}
