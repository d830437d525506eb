/* Random inputs, crowded around the places where the result changes. */
#include "differential/trial.h"

#include "base/integers.h"

#include <float.h>
#include <math.h>

enum {
    PALETTE_SIZE = 512
};

double pvt_awkward_number(pvt_rng *rng) {
    static const double magnitudes[] = {
        0,        0.5,       1,       1.5,         2.5,       0.5 - 0x1p-25, 7.5,
        127.5,    255.5,     448,     464,         465,       32767.5,       57344,
        61440,    65504,     65520,   0x1p23 - .5, 0x1p24,    0x1p31 - 128,  0x1p31,
        0x1p32,   3e9,       0x1p53,  0x1p63,      0x1p64,    FLT_MAX,       DBL_MAX,
        INFINITY, NAN,       FLT_MIN, 0x1p-127,    0x1p-149,  0x1p-150,      0x1p-134,
        0x1p-25,  0x1.8p-24, 0x1p-10, DBL_MIN,     0x1p-1074, 0x1.01p0,      0x1.0100000001p0};
    const double magnitude = PVT_PICK(rng, magnitudes);
    return pvt_chance(rng, 50) ? magnitude : -magnitude;
}

/* Near zero, near the sign bit or near all ones, or anywhere. */
static uint64_t draw_code(pv_dtype type, pvt_rng *rng, int edge_percent) {
    const int bits = pvt_code_bits(type);
    if (!pvt_chance(rng, edge_percent)) {
        return pvt_bits(rng) & pvi_mask(bits);
    }
    const uint64_t edge = pvt_chance(rng, 50) ? 0 : (uint64_t)1 << (bits - 1);
    return (edge + (uint64_t)pvt_between(rng, -3, 3)) & pvi_mask(bits);
}

/* A value of the destination, one halfway to its neighbour, or one anywhere between. */
static double draw_target_value(const pvt_call *call, pvt_rng *rng) {
    const pv_dtype type = pvt_whole_type(call, PVT_DST);
    const uint64_t code = draw_code(type, rng, 20);
    double a = pvt_value_of(type, code);
    double b = pvt_value_of(type, (code + 1) & pvi_mask(pv_dtype_bits(type)));
    if (call->opt.level_count && call->op != PV_OP_PROMOTE) {
        a = call->levels[code];
        b = call->levels[(code + 1) % (uint64_t)call->opt.level_count];
    } else if (pv_dtype_is_integer(type)) {
        b = a + (pvt_chance(rng, 50) ? 1 : -1);
    }
    const double shares[] = {0, 0.5, 0.5, pvt_fraction(rng)};
    return a + (b - a) * PVT_PICK(rng, shares);
}

/* Undoes the arithmetic, so that the source lands on such a value. */
static double draw_source_value(const pvt_call *call, double scale, pvt_rng *rng) {
    const pv_options *opt = &call->opt;
    const double value = draw_target_value(call, rng);
    if (call->op == PV_OP_PROMOTE || opt->scale.kind == PV_PARAM_ABSENT) {
        scale = 1;
    }
    return (value - opt->zero_point.value) * (opt->flags & PV_SCALE_IS_GAIN ? 1 / scale : scale) +
           opt->offset.value;
}

/* Clean data has no NaN, Inf or huge value, any of which may send a block down a slower path. */
static uint64_t draw_source_code(const pvt_call *call, double scale, bool clean, pvt_rng *rng) {
    const pv_dtype type = pvt_whole_type(call, PVT_SRC);
    if (pvt_chance(rng, pv_dtype_is_integer(type) ? 60 : 0) || pvt_chance(rng, clean ? 0 : 15)) {
        return draw_code(type, rng, 20);
    }
    if (!clean && pvt_chance(rng, 15)) {
        const double number = pvt_awkward_number(rng);
        /* pvt_code_of() saturates, and the code after the largest is Inf in a type that has one. */
        return pvt_code_of(type, number) + (isinf(number) && pv_dtype_bits(type) < 64);
    }
    double value = draw_source_value(call, scale, rng);
    if (!(fabs(value) < (clean ? 1e12 : INFINITY)) || (clean && pvt_computes_scales(call))) {
        value = (pvt_fraction(rng) - 0.5) * (double)(1 << pvt_between(rng, 0, 8));
    }
    const uint64_t code = pvt_code_of(type, value);
    const bool nudged = fabs(value) > 1e-3 && pvt_chance(rng, 30);
    return nudged ? code + (uint64_t)pvt_between(rng, -1, 1) : code;
}

/* Stretches of floats, each below a peak of its own, so that scales meet the ends of their formats.
 * Most mantissas are short, which makes ties, or are a last place away from one that is. */
static void draw_stretches(const pv_view *src, pvt_rng *rng) {
    const int bits = pvt_code_bits(src->dtype);
    const int64_t sign = (int64_t)1 << (bits - 1);
    const int64_t one = (int64_t)pvt_code_of(src->dtype, 1);
    const int64_t octave = (int64_t)pvt_code_of(src->dtype, 2) - one;
    const int64_t length = (int64_t)16 << pvt_between(rng, 0, 8);
    int64_t peak = 0;
    int64_t grain = 1;
    int negative_percent = 0;
    pvt_cursor at = {0};
    do {
        if (at.number % length == 0) {
            const int64_t peaks[] = {pvt_between(rng, 0, sign - 1),
                                     pvt_between(rng, 0, 20 * octave),
                                     sign - pvt_between(rng, 1, 3 * octave),
                                     one + pvt_between(rng, -10 * octave, 10 * octave)};
            peak = PVT_PICK(rng, peaks);
            grain = pvi_max(octave >> pvt_between(rng, 0, 12), 1);
            negative_percent = (int)pvt_between(rng, -50, 150);
        }
        const int64_t drop = pvt_between(rng, 0, pvt_chance(rng, 5) ? peak : 6 * octave);
        const int64_t nudge = pvt_chance(rng, 3) ? pvt_between(rng, -1, 1) : 0;
        const int64_t magnitude = pvi_max((peak - drop) / grain * grain + nudge, 0) % sign;
        pvt_put(src, &at, (uint64_t)(magnitude + (pvt_chance(rng, negative_percent) ? sign : 0)));
    } while (pvt_advance(&at, src));
}

static void draw_source(const pvt_call *call, double scale, pvt_rng *rng) {
    const pv_view *src = &call->view[PVT_SRC];
    const bool split = pvt_has(call, PVT_LOW) && pvt_packed_side(call) == PVT_SRC;
    const bool clean = pvt_chance(rng, 45);
    /* The region is random already, and for narrow codes that holds every one. */
    if (split || pvt_code_bits(src->dtype) <= (clean ? 4 : 8) || call->op == PV_OP_COPY) {
        return;
    }
    if (pvt_computes_scales(call) && !pv_dtype_is_integer(src->dtype) &&
        pvt_code_bits(src->dtype) <= 32 && pvt_code_bits(src->dtype) >= 16 && pvt_chance(rng, 40)) {
        draw_stretches(src, rng);
        return;
    }
    uint64_t palette[PALETTE_SIZE] = {0};
    const int64_t colours = pvi_min(pvt_component_count(src), PALETTE_SIZE);
    for (int i = 0; i < colours; i++) {
        palette[i] = draw_source_code(call, scale, clean, rng);
    }
    /* Runs of one value give computed scales some empty and some flat blocks. */
    const int64_t run = pvt_computes_scales(call) && pvt_chance(rng, 20) ? 50 : 1;
    uint64_t code = 0;
    pvt_cursor at = {0};
    do {
        if (at.number % run == 0) {
            code = run > 1 && pvt_chance(rng, 30) ? 0 : palette[pvt_between(rng, 0, colours - 1)];
        }
        pvt_put(src, &at, code);
    } while (pvt_advance(&at, src));
}

static double draw_entry(int role, double scale, pvt_rng *rng) {
    if (role == PVT_GLOBAL_SCALE) {
        return 0.5 + pvt_fraction(rng);
    }
    if (role == PVT_SCALE) {
        const double factors[] = {1, 1, 2, 0.5, 0.5 + pvt_fraction(rng)};
        return scale * PVT_PICK(rng, factors);
    }
    return (double)pvt_between(rng, -3, 15) + (pvt_chance(rng, 25) ? 0.5 : 0);
}

/* Entries are not checked, so even 0, Inf and NaN must give the same bits everywhere. */
static void draw_entries(const pvt_call *call, int role, double scale, pvt_rng *rng) {
    const pv_view *view = &call->view[role];
    const int usual_percent = pvt_adds_integers(call) ? 60 : 15;
    const int awkward_percent =
        !pvt_computes_scales(call) && pvt_chance(rng, usual_percent + 5) ? usual_percent : 0;
    pvt_cursor at = {0};
    do {
        const double value = pvt_chance(rng, awkward_percent) ? pvt_awkward_number(rng)
                                                              : draw_entry(role, scale, rng);
        pvt_put(view, &at,
                pvt_chance(rng, awkward_percent) ? draw_code(view->dtype, rng, 50)
                                                 : pvt_code_of(view->dtype, value));
    } while (pvt_advance(&at, view));
}

/* The values suit one of the format's types. A scaled format gets those that computed scales do. */
static void draw_values_to_encode(const pvt_call *call, double scale, pvt_rng *rng) {
    const pv_dtype stored = pvt_format_value_type(call->format, pvt_between(rng, 0, 63));
    pvt_call plain = pvt_as_conversion(call, stored == PV_F32 ? PV_I4 : stored);
    plain.op = stored == PV_F32 && pvt_chance(rng, 80) ? PV_OP_QUANTIZE_AUTO : plain.op;
    draw_source(&plain, scale, rng);
}

/* The entries are drawn as a source of their type would be. */
static void draw_table(const pvt_call *call, double scale, pvt_rng *rng) {
    pvt_call plain = *call;
    plain.op = call->op == PV_OP_DECODE ? PV_OP_PROMOTE : call->op;
    plain.view[PVT_SRC] = call->view[PVT_TABLE];
    plain.view[PVT_LOW].dtype = 0;
    /* Random bits make every entry differ from its neighbours. */
    if (pvt_chance(rng, 50)) {
        draw_source(&plain, scale, rng);
    }
}

/* Strews the missing value and its neighbours over the source, or NaN. A format gets runs of bytes
 * that are all zeros or all ones. */
static void draw_gaps(const pvt_call *call, pvt_rng *rng) {
    const pv_view *src = &call->view[PVT_SRC];
    const pv_dtype type = pvt_whole_type(call, PVT_SRC);
    const uint64_t gap =
        pv_dtype_is_integer(type) ? (uint64_t)call->opt.missing : pvt_code_of(type, NAN);
    const int percent = (int)pvt_size_between(rng, 1, 50);
    bool in_gap = false;
    pvt_cursor at = {0};
    do {
        in_gap = call->op == PV_OP_DECODE && at.number % 16 ? in_gap : pvt_chance(rng, percent);
        if (in_gap && call->op == PV_OP_DECODE) {
            pvt_put(src, &at, gap == 0 ? 0 : 0xFF);
        } else if (in_gap) {
            const int64_t nudge = pvt_chance(rng, 30) ? pvt_between(rng, -1, 1) : 0;
            pvt_put_whole(call, PVT_SRC, &at, gap + (uint64_t)nudge);
        }
    } while (pvt_advance(&at, src));
}

void pvt_draw_data(const pvt_call *call, double typical_scale, pvt_rng *rng) {
    if (pvt_has(call, PVT_SRC) && pv_view_count(&call->view[PVT_SRC]) > 0 &&
        call->op != PV_OP_DECODE) {
        (call->op == PV_OP_ENCODE ? draw_values_to_encode : draw_source)(call, typical_scale, rng);
    }
    if ((call->opt.flags & PV_MISSING) && pv_view_count(&call->view[PVT_SRC]) > 0) {
        draw_gaps(call, rng);
    }
    if (pvt_has(call, PVT_TABLE)) {
        draw_table(call, typical_scale, rng);
    }
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        const bool computed = pvt_computes_scales(call) && role != PVT_GLOBAL_SCALE;
        if (pvt_has(call, role) && !computed && pv_view_count(&call->view[role]) > 0) {
            draw_entries(call, role, typical_scale, rng);
        }
    }
}
