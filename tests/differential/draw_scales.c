/* Random calls that compute scales from aligned rows of floats, which have kernels of their own. */
#include "differential/trial.h"

#include "base/integers.h"

#include <math.h>

static bool has_usual_source(const pvt_call *call) {
    const pv_dtype from = call->view[PVT_SRC].dtype;
    return pvt_computes_scales(call) && !pvt_has(call, PVT_LOW) && !pv_dtype_is_integer(from) &&
           (pvt_code_bits(from) == 16 || pvt_code_bits(from) == 32);
}

static bool has_usual_types(const pvt_call *call) {
    const int to_bits = pv_dtype_bits(call->target);
    return has_usual_source(call) && (to_bits == 4 || to_bits == 8);
}

/* Extents, and the block on each axis, where 0 is the whole of it. */
typedef struct shape {
    int64_t extent[3];
    int64_t block[3];
} shape;

static int64_t draw_row(pvt_rng *rng, int64_t longest) {
    static const int64_t multiples[] = {1, 2, 8, 16, 32};
    const int64_t length = pvt_between(rng, 1, pvi_max(longest >> pvt_between(rng, 0, 5), 1));
    return pvi_round_up(length, PVT_PICK(rng, multiples));
}

static shape draw_shape(pvt_rng *rng) {
    static const int64_t lengths[] = {8, 16, 16, 24, 32, 32, 48, 64, 96, 128, 160, 240, 528, 1024};
    const int64_t count = pvt_chance(rng, 8) ? 70000 : 12000;
    const int64_t planes = pvt_chance(rng, 30) ? pvt_between(rng, 2, 3) : 1;
    const int manner = (int)pvt_between(rng, 0, 9);
    int64_t block = manner < 5 ? PVT_PICK(rng, lengths) : 0;
    int64_t row = draw_row(rng, manner < 7 ? count / planes : 2000);
    row = block != 0 && pvt_chance(rng, 60) ? pvi_round_up(row, block) : row;
    const int64_t rows = pvt_between(rng, 1, pvi_ceil_div(count, pvi_max(planes * row, 1)));
    if (manner < 7) {
        return (shape){{planes, rows, row}, {1, 1, block}};
    }
    block = manner == 7 ? 1 : pvt_chance(rng, 50) ? 0 : PVT_PICK(rng, lengths);
    const int64_t height = pvt_chance(rng, 60) ? 0 : pvt_between(rng, 2, 40);
    return (shape){{planes, rows, row}, {pvt_between(rng, 0, 2), height, block}};
}

static void set_shape(pvt_call *call, const shape *drawn) {
    for (int role = PVT_DST; role <= PVT_OFFSET; role++) {
        pv_view *view = &call->view[role];
        view->rank = 3;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t block = role < PVT_SCALE ? 1 : drawn->block[axis];
            view->extent[axis] = block == 0 ? 1 : pvi_ceil_div(drawn->extent[axis], block);
            if (role >= PVT_SCALE && pvt_has(call, role)) {
                pvt_param(&call->opt, role)->block[axis] = block;
            }
        }
    }
}

static void place_rows(pvt_trial *trial, int role, pvt_rng *rng) {
    static const int64_t alignments[] = {32, 64, 128, 128};
    const pv_view *view = &trial->call.view[role];
    const int64_t bits = pv_dtype_bits(view->dtype);
    const int64_t grain = role == PVT_SRC   ? 128
                          : role == PVT_DST ? PVT_PICK(rng, alignments)
                                            : bits;
    int64_t step[PV_MAX_RANK] = {0, 0, bits};
    for (int axis = 1; axis >= 0; axis--) {
        step[axis] = pvi_round_up(pvi_abs(step[axis + 1]) * view->extent[axis + 1], grain) +
                     (pvt_chance(rng, 50) ? grain : 0);
        step[axis] *= pvt_chance(rng, role < PVT_SCALE ? 5 : 25) ? -1 : 1;
    }
    pvt_place(trial, role, step, grain * pvt_between(rng, 0, 1));
    pvt_region *region = &trial->region[role];
    region->gpu_space = PV_DEVICE;
    region->guard = pvt_chance(rng, 50) ? PVT_GUARD_START : PVT_GUARD_END;
    /* A region that ends at a page must still start aligned. */
    region->size_bytes = pvi_round_up(region->size_bytes, region->guard == PVT_GUARD_END ? 16 : 1);
}

/* What matters here, and is rare in pvt_draw_call(). */
static void draw_rarities(pvt_call *call, pvt_rng *rng) {
    static const pv_dtype zero_types[] = {PV_I16, PV_I32, PV_F16, PV_BF16};
    static const double zero_points[] = {-1, -200, -3000};
    pv_options *opt = &call->opt;
    if (!pvt_has(call, PVT_ZERO_POINT)) {
        if (pvt_chance(rng, 8)) {
            opt->zero_point = (pv_param)PV_VALUE(PVT_PICK(rng, zero_points));
        }
    } else if (pvt_code_bits(call->target) <= 8 && pvt_chance(rng, 30)) {
        call->view[PVT_ZERO_POINT].dtype = PVT_PICK(rng, zero_types);
    }
    if (!pvt_has(call, PVT_GLOBAL_SCALE) && pvt_chance(rng, 10)) {
        const double number = ldexp(1 + pvt_fraction(rng), (int)pvt_between(rng, -60, 60));
        opt->global_scale = (pv_param)PV_VALUE(number);
    }
}

void pvt_draw_range_method(pvt_call *call, pvt_rng *rng) {
    static const pv_dtype types[] = {PV_F32,  PV_F32, PV_F32,  PV_F16,
                                     PV_BF16, PV_F64, PV_E5M2, PV_E2M1};
    /* Levels must differ, and by a finite amount. */
    bool suits = call->opt.level_count == 0 || call->levels[0] != call->levels[1];
    for (int code = 0; code < call->opt.level_count; code++) {
        suits &= fabsf(call->levels[code]) < 1e38F;
    }
    if (suits && pv_dtype_is_integer(call->target) && pvt_chance(rng, 30)) {
        call->method = PV_METHOD_RANGE;
        call->opt.offset = call->opt.scale;
        call->view[PVT_OFFSET] = call->view[PVT_SCALE];
        call->view[PVT_OFFSET].dtype = PVT_PICK(rng, types);
    }
}

void pvt_draw_scales_trial(pvt_trial *trial, pvt_rng *rng) {
    const bool any_target = pvt_chance(rng, 15);
    pvt_draw_call_that(trial, rng, PVT_ROWS, any_target ? has_usual_source : has_usual_types);
    draw_rarities(&trial->call, rng);
    const shape drawn = draw_shape(rng);
    set_shape(&trial->call, &drawn);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(&trial->call, role)) {
            place_rows(trial, role, rng);
        }
    }
}
