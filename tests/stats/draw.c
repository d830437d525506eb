/* Draws the types, shapes, layouts and data of random calls. */
#include "stats/trial.h"

#include "base/integers.h"

#include <math.h>

static pv_dtype draw_any_type(pvt_rng *rng) {
    static const pv_dtype named[] = {PV_F16,    PV_BF16, PV_F32,  PV_F64,  PV_I64, PV_U64, PV_I32,
                                     PV_E4M3FN, PV_E5M2, PV_E2M1, PV_E8M0, PV_I16, PV_U16, PV_U32,
                                     PV_U1,     PV_I1,   PV_U4,   PV_I4,   PV_I2,  PV_I8};
    const int bits = (int)pvt_between(rng, 1, 32);
    const pv_dtype type = pvt_chance(rng, 75)   ? PVT_PICK(rng, named)
                          : pvt_chance(rng, 50) ? pv_uint(bits)
                                                : pv_int(bits);
    return pvt_chance(rng, 15) && pv_dtype_is_valid(type | PV_BE) ? type | PV_BE : type;
}

/* Places a view in a new buffer. A `plain` one has its last axis dense, and no step is negative. */
static pvt_buffer *place(pv_view *view, pv_dtype type, bool plain, pvt_rng *rng) {
    const int64_t bits = pv_dtype_bits(type);
    const int64_t grain = plain || pvt_chance(rng, 70) ? bits : bits % 8 == 0 ? 8 : 1;
    const bool is_integer = pv_dtype_is_integer(type) || bits % 8 != 0;
    const int64_t unit = is_integer || grain % 8 == 0 ? grain : bits;
    int order[PV_MAX_RANK];
    for (int axis = 0; axis < view->rank; axis++) {
        const int other = plain ? axis : (int)pvt_between(rng, 0, axis);
        order[axis] = view->rank - 1 - axis;
        const int held = order[other];
        order[other] = order[axis];
        order[axis] = held;
    }
    int64_t step[PV_MAX_RANK] = {0};
    int64_t start = pvt_chance(rng, 50) ? 0 : unit * pvt_between(rng, 0, 70);
    const int64_t first = start;
    int64_t span = bits;
    for (int i = 0; i < view->rank; i++) {
        const int axis = order[i];
        const bool has_gap = !(plain && i == 0) && pvt_chance(rng, 25);
        const int64_t size = has_gap && pvt_chance(rng, 40)
                                 ? pvi_round_up(span, pvi_max(128 * bits, 1))
                                 : span + has_gap * unit * pvt_between(rng, 1, 9);
        const bool is_reversed = !plain && pvt_chance(rng, 20);
        step[axis] = is_reversed ? -size : size;
        start += is_reversed ? size * (view->extent[axis] - 1) : 0;
        span += size * (view->extent[axis] - 1);
    }
    pvt_buffer *buffer = pvt_buffer_new(pvt_space(), (first + span + 7) / 8,
                                        pvt_chance(rng, 50) ? PVT_GUARD_END : PVT_GUARD_START);
    const pv_view shape = *view;
    *view = pvt_view(buffer, type, shape.rank, shape.extent, step, start);
    return buffer;
}

static void draw_extents(pv_view *src, pvt_rng *rng, int64_t most) {
    static const int32_t ranks[] = {0, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6};
    src->rank = PVT_PICK(rng, ranks);
    int64_t room = pvt_chance(rng, 60) ? most : pvt_size_between(rng, 1, most);
    for (int axis = src->rank - 1; axis >= 0; axis--) {
        int64_t extent = pvt_chance(rng, 25) ? pvt_between(rng, 2, 4)
                                             : pvt_size_between(rng, 1, pvi_max(room, 2));
        extent = axis == 0 ? pvt_between(rng, (room + 1) / 2, room) : extent;
        src->extent[axis] = pvt_chance(rng, 20) && room >= 64 ? pvi_round_up(extent, 64) : extent;
        room = pvi_max(room / pvi_max(src->extent[axis], 1), 1);
    }
}

pv_dtype pvt_measured_type(const pvt_measuring *trial) {
    if (trial->low_bits.dtype == 0) {
        return trial->src.dtype;
    }
    const int bits = pv_dtype_bits(trial->src.dtype) + pv_dtype_bits(trial->low_bits.dtype);
    return pv_dtype_kind(trial->src.dtype) == PV_KIND_UINT ? pv_uint(bits) : pv_int(bits);
}

/* The data lie around a mean that may be far larger than their spread. Some are rare codes. */
typedef struct distribution {
    pv_dtype type;
    double mean;
    double spread;
    uint64_t base; /* For an integer type, the codes are this plus a number below `range`. */
    uint64_t range;
    uint64_t rare[3];
    int64_t rarity;
} distribution;

static distribution draw_distribution(pv_dtype type, pvt_rng *rng) {
    static const int64_t rarities[] = {0, 0, 0, 1, 2, 50, 5000, 5000};
    const int bits = pv_dtype_bits(type);
    distribution data = {.type = type, .base = pvt_bits(rng), .rarity = PVT_PICK(rng, rarities)};
    data.range = pvi_mask(pvt_chance(rng, 50) ? bits : (int)pvt_between(rng, 1, bits));
    data.spread = ldexp(1, (int)pvt_between(rng, -bits, bits) / 4);
    data.mean = pvt_chance(rng, 40) ? 0
                                    : ldexp(data.spread * (pvt_fraction(rng) - 0.5),
                                            (int)pvt_between(rng, 0, bits * 3 / 4));
    for (int i = 0; i < PVT_COUNT(data.rare); i++) {
        static const double values[] = {NAN,  NAN, NAN,  NAN,      NAN,
                                        -0.0, -96, 1e30, INFINITY, -INFINITY};
        data.rare[i] = pv_dtype_is_integer(type) ? pvt_bits(rng) & pvi_mask(bits)
                                                 : pvt_code_or_inf(type, PVT_PICK(rng, values));
    }
    return data;
}

static uint64_t draw_code(const distribution *data, pvt_rng *rng) {
    if (data->rarity != 0 && pvt_between(rng, 1, data->rarity) == 1) {
        return PVT_PICK(rng, data->rare);
    }
    return pv_dtype_is_integer(data->type)
               ? data->base + (pvt_bits(rng) & data->range)
               : pvt_code_of(data->type, data->mean + data->spread * (pvt_fraction(rng) - 0.5));
}

static void draw_missing(pvt_measuring *trial, distribution *data) {
    const int bits = pv_dtype_bits(data->type);
    trial->opt.flags |= PV_MISSING;
    if (!pv_dtype_is_integer(data->type)) {
        data->rare[0] = pvt_code_of(data->type, 4);
    }
    trial->opt.missing = bits == 64 && pv_dtype_is_integer(data->type)
                             ? (int64_t)data->rare[0]
                             : (int64_t)pvt_value_of(data->type, data->rare[0]);
}

static void fill_source(const pvt_measuring *trial, const distribution *data, pvt_rng *rng) {
    const pv_view src = pvt_host_view(&trial->src);
    const bool has_low = trial->low_bits.dtype != 0;
    const pv_view low = has_low ? pvt_host_view(&trial->low_bits) : src;
    pvt_cursor at = {0};
    do {
        const uint64_t code = draw_code(data, rng);
        pvt_put(&src, &at, has_low ? code >> pv_dtype_bits(low.dtype) : code);
        if (has_low) {
            pvt_put(&low, &at, code);
        }
    } while (pvt_advance(&at, &src));
}

static void draw_outputs(pvt_measuring *trial, pvt_rng *rng) {
    pv_view shape = trial->src;
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.extent[axis] = pvt_chance(rng, 55) ? 1 : shape.extent[axis];
    }
    shape.rank = pvt_chance(rng, 5) ? 0 : shape.rank;
    const bool is_usual = pvt_chance(rng, 70);
    const int64_t wanted = pvt_chance(rng, 60) ? 31 : pvt_between(rng, 1, 31);
    for (int i = 0; i < PVT_STATISTICS; i++) {
        const pv_dtype usual[] = {PV_F64, PV_F64, PV_F32,
                                  i == PVT_COUNTED ? PV_I64
                                  : i <= PVT_MAX   ? trial->src.dtype
                                                   : PV_F64};
        if (wanted >> i & 1) {
            trial->out[i] = shape;
            trial->out_buffer[i] =
                place(&trial->out[i], is_usual ? PVT_PICK(rng, usual) : draw_any_type(rng),
                      is_usual, rng);
        }
    }
}

void pvt_draw_measuring(pvt_measuring *trial, pvt_rng *rng, int64_t most) {
    static const pv_dtype usual[] = {PV_F32, PV_F16, PV_U8, PV_U2};
    *trial = (pvt_measuring){.as_large = pvt_chance(rng, 60)};
    const pv_dtype type = pvt_chance(rng, 45) ? PVT_PICK(rng, usual) : draw_any_type(rng);
    draw_extents(&trial->src, rng, most);
    place(&trial->src, type, pvt_chance(rng, 75), rng);
    if (pv_dtype_is_integer(type) && pv_dtype_bits(type) <= 24 && pvt_chance(rng, 6)) {
        trial->low_bits = trial->src;
        place(&trial->low_bits, pv_uint((int)pvt_between(rng, 1, 8)), pvt_chance(rng, 50), rng);
        trial->opt.low_bits = &trial->low_bits;
    }
    distribution data = draw_distribution(pvt_measured_type(trial), rng);
    if (pv_dtype_is_integer(type) && pv_dtype_bits(data.type) <= 8 && pvt_chance(rng, 25)) {
        trial->opt.levels = trial->levels;
        trial->opt.level_count = 1 << pv_dtype_bits(data.type);
        for (int code = 0; code < trial->opt.level_count; code++) {
            trial->levels[code] = (float)(data.mean + data.spread * (pvt_fraction(rng) - 0.5));
        }
    }
    if (pvt_chance(rng, 25) && (data.type & ~PV_BE) != PV_I1) {
        draw_missing(trial, &data);
    }
    fill_source(trial, &data, rng);
    draw_outputs(trial, rng);
    trial->opt.threads = (int32_t)pvt_between(rng, 0, 4);
}
