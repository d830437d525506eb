/* Random calls with numbers as parameters, between arrays whose axes are shuffled, cropped and
 * flipped. Most of them take the permute kernel in several tiles, or the kernel for any rows. */
#include "differential/trial.h"

#include "base/integers.h"

enum {
    MAX_RANK = 5,
    MOST_ELEMENTS = 90000
};

static bool has_two_operands(const pvt_call *call) {
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(call, role) != (role == PVT_DST || role == PVT_SRC)) {
            return false;
        }
    }
    return call->op <= PV_OP_COPY;
}

static void shuffle(int *order, int rank, pvt_rng *rng) {
    for (int place = rank - 1; place > 0; place--) {
        const int other = (int)pvt_between(rng, 0, place);
        const int axis = order[place];
        order[place] = order[other];
        order[other] = axis;
    }
}

static pv_view draw_shape(pvt_rng *rng) {
    static const int64_t multiples[] = {1, 1, 1, 4, 16, 32};
    pv_view shape = {.rank = (int32_t)pvt_between(rng, 1, MAX_RANK)};
    int order[MAX_RANK] = {0, 1, 2, 3, 4};
    shuffle(order, shape.rank, rng);
    int64_t count = pvt_size_between(rng, 2000, MOST_ELEMENTS);
    for (int place = shape.rank - 1; place >= 0; place--) {
        const int64_t extent =
            place == 0 ? count : pvt_size_between(rng, 2, pvi_max(count >> 2 * place, 2));
        shape.extent[order[place]] =
            pvi_round_up(extent, count > 64 ? PVT_PICK(rng, multiples) : 1);
        count = pvi_max(count / shape.extent[order[place]], 1);
    }
    return shape;
}

static void place_array(pvt_trial *trial, int role, pvt_rng *rng) {
    const pv_view *view = &trial->call.view[role];
    const int64_t bits = pv_dtype_bits(view->dtype);
    const int64_t grains[] = {bits, bits, bits, 128, 256, 8, 1};
    const int64_t grain = PVT_PICK(rng, grains);
    const bool is_tidy = pvt_chance(rng, role == PVT_DST ? 50 : 15);
    int order[MAX_RANK] = {0, 1, 2, 3, 4};
    if (pvt_chance(rng, role == PVT_SRC ? 75 : 20)) {
        shuffle(order, view->rank, rng);
    }
    int64_t step_bits[PV_MAX_RANK] = {0};
    int64_t span = role == PVT_SRC && pvt_chance(rng, 15) ? bits * pvt_between(rng, 2, 9) : bits;
    for (int place = view->rank - 1; place >= 0; place--) {
        if (!is_tidy && place < view->rank - 1 && pvt_chance(rng, 50)) {
            span = pvi_round_up(span, grain) + grain * pvt_between(rng, 0, 7);
        }
        const bool repeats = role == PVT_SRC && pvt_chance(rng, 3);
        step_bits[order[place]] = repeats ? 0 : !is_tidy && pvt_chance(rng, 25) ? -span : span;
        span *= view->extent[order[place]];
    }
    pvt_place(trial, role, step_bits, is_tidy ? 0 : grain * pvt_between(rng, 0, 17));
    trial->region[role].gpu_space = PV_DEVICE;
    trial->region[role].guard = pvt_chance(rng, 50) ? PVT_GUARD_START : PVT_GUARD_END;
}

void pvt_draw_permuted_trial(pvt_trial *trial, pvt_rng *rng) {
    pvt_draw_call_that(trial, rng, PVT_BOX, has_two_operands);
    const pv_view shape = draw_shape(rng);
    for (int role = PVT_DST; role <= PVT_SRC; role++) {
        pv_view *view = &trial->call.view[role];
        view->rank = shape.rank;
        memcpy(view->extent, shape.extent, sizeof view->extent);
        place_array(trial, role, rng);
    }
    trial->as_large = pvt_chance(rng, 80);
}
