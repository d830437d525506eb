/* Random calls for the fast paths of padding, indices and tables: everyday types in dense rows. */
#include "differential/trial.h"

#include "base/integers.h"

typedef struct conversion {
    pv_op op;
    pv_dtype from;
    pv_dtype to;
} conversion;

static void set_conversion(pvt_trial *trial, conversion chosen, pvt_rng *rng) {
    pvt_call *call = &trial->call;
    call->op = chosen.op;
    call->view[PVT_SRC].dtype = chosen.from;
    call->view[PVT_DST].dtype = call->target = chosen.to;
    call->opt.threads = pvt_chance(rng, 75) ? 1 : 3;
    trial->as_large = pvt_chance(rng, 70);
    trial->typical = pvt_chance(rng, 50) ? 0.5 : 1 / 255.0;
    if (chosen.op < PV_OP_PROMOTE || chosen.op == PV_OP_COPY) {
        return;
    }
    if (chosen.op == PV_OP_QUANTIZE_AUTO || pvt_chance(rng, 50)) {
        call->view[PVT_SCALE].dtype = pvt_chance(rng, 70) ? PV_F32 : PV_F16;
    } else {
        call->opt.scale = (pv_param)PV_VALUE(trial->typical);
    }
}

static bool has_usual_types(const pvt_call *call) {
    return call->op <= PV_OP_QUANTIZE_AUTO && !pvt_has(call, PVT_LOW) &&
           pvt_code_bits(call->target) <= 32 && pvt_code_bits(call->view[PVT_SRC].dtype) <= 32;
}

static void draw_conversion(pvt_trial *trial, pvt_rng *rng) {
    static const conversion everyday[] = {
        {PV_OP_COPY, PV_U8, PV_U8},           {PV_OP_COPY, PV_U8, PV_U8},
        {PV_OP_COPY, PV_U16, PV_U16},         {PV_OP_COPY, PV_F32, PV_F32},
        {PV_OP_COPY, PV_F64, PV_F64},         {PV_OP_UNPACK, PV_U12, PV_U16},
        {PV_OP_CONVERT, PV_U8, PV_F16},       {PV_OP_CONVERT, PV_I16, PV_F32},
        {PV_OP_CONVERT, PV_F32, PV_F16},      {PV_OP_CONVERT, PV_BF16, PV_F32},
        {PV_OP_CONVERT, PV_CI8, PV_CF32},     {PV_OP_PROMOTE, PV_U8, PV_F32},
        {PV_OP_PROMOTE, PV_I8, PV_F16},       {PV_OP_PROMOTE, PV_I4, PV_F16},
        {PV_OP_PROMOTE, PV_E4M3FN, PV_BF16},  {PV_OP_QUANTIZE, PV_F32, PV_U8},
        {PV_OP_QUANTIZE, PV_BF16, PV_E4M3FN}, {PV_OP_QUANTIZE, PV_F16, PV_I4},
        {PV_OP_QUANTIZE_AUTO, PV_F32, PV_I8}, {PV_OP_QUANTIZE_AUTO, PV_BF16, PV_E4M3FN}};
    if (pvt_chance(rng, 70)) {
        set_conversion(trial, PVT_PICK(rng, everyday), rng);
    } else {
        pvt_draw_call_that(trial, rng, PVT_ROWS, has_usual_types);
    }
}

static int64_t draw_count(pvt_rng *rng) {
    return pvt_chance(rng, 4) ? pvt_size_between(rng, 30000, 300000)
                              : pvt_size_between(rng, 500, 20000);
}

/* Rows of `length`, in one plane or in several. */
static void draw_rows(pvt_call *call, int64_t length, int planes_percent, pvt_rng *rng) {
    const int64_t rows = draw_count(rng) / pvi_max(length, 1) + 2;
    const int64_t planes = pvt_size_between(rng, 1, rows);
    const pv_view flat = {.rank = 2, .extent = {rows, length}};
    const pv_view deep = {.rank = 3, .extent = {planes, rows / planes, length}};
    pvt_set_row_shape(call, pvt_chance(rng, planes_percent) ? &deep : &flat, rng);
}

/* `grain_bits` is the unit of the start, and of the gaps that one axis in `gap_percent` has. */
static void place_rows(pvt_trial *trial, int role, int64_t grain_bits, int gap_percent,
                       pvt_rng *rng) {
    const pv_view *view = &trial->call.view[role];
    int64_t step_bits[PV_MAX_RANK] = {0};
    int64_t span = pv_dtype_bits(view->dtype);
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (axis < view->rank - 1 && pvt_chance(rng, axis == 0 ? gap_percent : gap_percent / 3)) {
            span = pvi_round_up(span + 1, grain_bits);
        }
        if (pvt_needs_own_bytes(&trial->call, role) && axis <= trial->call.opt.index_axis) {
            span = pvi_round_up(span, 8);
        }
        step_bits[axis] = span;
        span *= view->extent[axis];
    }
    pvt_place(trial, role, step_bits,
              pvt_chance(rng, 50) ? 0 : grain_bits * pvt_between(rng, 1, 9));
    pvt_region *region = &trial->region[role];
    region->guard = pvt_chance(rng, grain_bits == 128 ? 75 : 30) ? PVT_GUARD_START : PVT_GUARD_END;
    region->size_bytes += pvt_chance(rng, 60) ? 0 : 16 * pvt_between(rng, 1, 3);
}

static void place_all(pvt_trial *trial, int gap_percent, pvt_rng *rng) {
    const pvt_call *call = &trial->call;
    const bool is_aligned = pvt_chance(rng, 60);
    for (int role = 0; role < PVT_CLIPPED; role++) {
        if (pvt_has(call, role)) {
            const int64_t component_bits =
                pvi_max(pvi_round_up(pvt_code_bits(call->view[role].dtype), 8), 8);
            const int64_t odd_bits = pvt_chance(rng, 85) ? component_bits : 8;
            place_rows(trial, role, is_aligned ? 128 : odd_bits, gap_percent, rng);
        }
    }
    if (pvt_has(call, PVT_CLIPPED)) {
        pvt_place(trial, PVT_CLIPPED, (const int64_t[PV_MAX_RANK]){0}, 0);
    }
    pvt_draw_spaces(trial, rng);
}

void pvt_draw_padded_rows_trial(pvt_trial *trial, pvt_rng *rng) {
    static const int64_t lengths[][2] = {{3, 4},   {3, 4},    {3, 4},     {3, 4},     {3, 4},
                                         {12, 16}, {12, 16},  {12, 16},   {1, 2},     {1, 4},
                                         {2, 4},   {3, 8},    {6, 8},     {5, 7},     {24, 32},
                                         {30, 32}, {80, 128}, {100, 128}, {500, 640}, {1001, 1024}};
    pvt_call *call = &trial->call;
    const pv_view *dst = &call->view[PVT_DST];
    const int64_t *length = PVT_PICK(rng, lengths);
    draw_conversion(trial, rng);
    draw_rows(call, length[0], 45, rng);
    pvt_draw_pad_value(call, rng);
    pvt_pad_axis(call, dst->rank - 1, length[pvt_chance(rng, 92)]);
    for (int axis = 0; axis < dst->rank - 1; axis++) {
        if (pvt_chance(rng, 15)) {
            pvt_pad_axis(call, axis,
                         dst->extent[axis] + pvt_size_between(rng, 1, dst->extent[axis]));
        }
    }
    if (pvt_chance(rng, 8) && pvt_takes_missing(call)) {
        pvt_draw_missing(call, rng);
    }
    place_all(trial, 20, rng);
}

void pvt_draw_indexed_rows_trial(pvt_trial *trial, pvt_rng *rng) {
    pvt_call *call = &trial->call;
    draw_conversion(trial, rng);
    const int64_t bytes = pvt_chance(rng, 40) ? (int64_t)64 << pvt_between(rng, 0, 6)
                                              : pvt_size_between(rng, 64, 4096);
    const int bits = pv_dtype_bits(call->view[pvt_between(rng, PVT_DST, PVT_SRC)].dtype);
    const int64_t length = 8 * bytes / bits;
    draw_rows(call, length + (pvt_chance(rng, 40) ? -length & 31 : 0), 25, rng);
    pvt_draw_indices(call, (int)pvt_between(rng, 0, call->view[PVT_SRC].rank - 2), rng);
    if (pvt_chance(rng, 8) && pvt_takes_missing(call)) {
        pvt_draw_missing(call, rng);
    }
    place_all(trial, 35, rng);
}

void pvt_draw_table_rows_trial(pvt_trial *trial, pvt_rng *rng, int bits) {
    static const pv_dtype targets[] = {PV_U8, PV_U8,  PV_U16, PV_U16, PV_U16, PV_I16, PV_U12,
                                       PV_U4, PV_F16, PV_F32, PV_F32, PV_U32, PV_F64};
    pvt_call *call = &trial->call;
    const pv_dtype from = pvt_chance(rng, 75) ? pv_uint(bits) : pv_int(bits);
    const pv_op op = pvt_chance(rng, 80) ? PV_OP_CONVERT : PV_OP_PROMOTE;
    const pv_dtype order = pvt_chance(rng, 12) ? PV_BE : 0;
    set_conversion(trial, (conversion){op, from | order, PVT_PICK(rng, targets)}, rng);
    const int64_t length = pvt_size_between(rng, 30, 5000);
    draw_rows(call, length + (pvt_chance(rng, 50) ? -length & 63 : 0), 15, rng);
    pvt_draw_table(call, 80, rng);
    if (pvt_chance(rng, 10) && pvt_takes_missing(call)) {
        pvt_draw_missing(call, rng);
    }
    place_all(trial, 35, rng);
}
