/* Picks the stages that decode, encode, and convert between integers. */
#include "cpu/schedule/chain.h"

int pvi_lanes_per_prefetch(const pvi_kernels *kernels, const pvi_stage *stage) {
    if (stage->run == kernels->decode || stage->run == kernels->encode ||
        stage->run == kernels->rank_evenly || stage->run == kernels->rank_f32) {
        return PVI_LINE_BYTES >> PVI_F32_LOG2;
    }
    if (stage->run == kernels->look_up[stage->lane_log2] || stage->run == kernels->look_up_byte) {
        return PVI_LINE_BYTES;
    }
    const bool goes_by_lines =
        (stage->run == kernels->look_up_list && pvi_list_is_lanes(&stage->list)) ||
        (stage->run == kernels->pad_rows && stage->padding.pattern->lines > 0) ||
        stage->run == kernels->clamp[stage->lane_log2] ||
        stage->run == kernels->floats[stage->lane_log2 == PVI_F64_LOG2].arithmetic;
    return goes_by_lines ? PVI_LINE_BYTES >> stage->lane_log2 : 0;
}

pvi_stage *pvi_chain_add_float(pvi_chain *chain, pvi_stage_kernel *run, int lane_log2,
                               bool in_f64) {
    /* Only -0 can be added to both zeros without changing either. */
    static const float f32[3] = {0, 1, -0.0F};
    static const double f64[3] = {0, 1, -0.0};
    static const pvi_float_args neutral[2] = {
        {.subtract = {&f32[0], PVI_UNIFORM_SHIFT, PVI_NO_PARAM},
         .scale = {&f32[1], PVI_UNIFORM_SHIFT, PVI_NO_PARAM},
         .add = {&f32[2], PVI_UNIFORM_SHIFT, PVI_NO_PARAM}},
        {.subtract = {&f64[0], PVI_UNIFORM_SHIFT, PVI_NO_PARAM},
         .scale = {&f64[1], PVI_UNIFORM_SHIFT, PVI_NO_PARAM},
         .add = {&f64[2], PVI_UNIFORM_SHIFT, PVI_NO_PARAM}}};
    pvi_stage *stage = pvi_chain_add(chain, run, lane_log2);
    stage->has_floats = true;
    stage->floats = neutral[in_f64];
    return stage;
}

void pvi_chain_resize(pvi_chain *chain, int lane_log2) {
    if (lane_log2 != chain->lane_log2) {
        pvi_chain_add(chain, chain->kernels->resize[chain->lane_log2], lane_log2);
    }
}

void pvi_chain_shift(pvi_chain *chain, int shift) {
    if (shift != 0) {
        pvi_chain_add(chain, chain->kernels->shift, chain->lane_log2)->shift =
            (pvi_shift_args){(int)pvi_max(shift, 0), (int)pvi_max(-shift, 0)};
    }
}

/* ---- Integers ---- */

/* Describes lanes whose value is (lane ^ flip) - bias, where lane ^ flip is at most `top`. In this
 * form, one unsigned clamp serves every pair of integer types. */
typedef struct biased {
    uint64_t flip;
    uint64_t bias;
    uint64_t top;
} biased;

static pvi_stage *add_clamp(pvi_chain *chain, pvi_clamp_args args) {
    pvi_stage *stage =
        pvi_chain_add(chain, chain->kernels->clamp[chain->lane_log2], chain->lane_log2);
    stage->clamp = args;
    return stage;
}

/* Negates the imaginary parts. -x is ~x + 1, and takes one more bit. */
static biased negate_odd_lanes(pvi_chain *chain, biased lanes, pvi_format from) {
    if (from.family == PVI_SIGN) {
        add_clamp(chain, (pvi_clamp_args){{0, 1}, {0, 0}, 0, 1});
        return lanes;
    }
    const uint64_t lift = from.family == PVI_UNSIGNED ? lanes.top + 1 : 0;
    add_clamp(chain,
              (pvi_clamp_args){{lanes.flip, lanes.flip ^ lanes.top}, {lift, 1}, 0, lanes.top});
    return (biased){0, lanes.bias + lift, lanes.top + (lift != 0 ? lift : 1)};
}

static uint64_t shifted(uint64_t value, int shift) {
    return shift >= 0 ? value << shift : value >> -shift;
}

static void add_saturation(pvi_chain *chain, biased lanes, const pvi_conversion *conv,
                           bool counts) {
    if (conv->to.family == PVI_SIGN) {
        const uint64_t low = lanes.bias > 0 ? lanes.bias - 1 : 0;
        add_clamp(chain,
                  (pvi_clamp_args){
                      {lanes.flip, lanes.flip}, {1 - lanes.bias, 1 - lanes.bias}, low, lanes.bias});
        return;
    }
    const uint64_t below = pvi_integer_min_magnitude(conv->to, conv->symmetric);
    const uint64_t above = pvi_integer_max(conv->to);
    const uint64_t low = lanes.bias > below ? lanes.bias - below : 0;
    const uint64_t high = lanes.top - lanes.bias > above ? lanes.bias + above : lanes.top;
    const bool sign_is_in_place = lanes.bias == 0 || lanes.bias == above + 1;
    if (low != 0 || high != lanes.top || lanes.flip != lanes.bias || !sign_is_in_place) {
        const uint64_t add = 0 - lanes.bias;
        add_clamp(chain, (pvi_clamp_args){{lanes.flip, lanes.flip}, {add, add}, low, high})
            ->counts = counts;
    }
}

void pvi_chain_integers(pvi_chain *chain, const pvi_conversion *conv, bool counts) {
    const pvi_format from = conv->from;
    const bool is_sign = from.family == PVI_SIGN;
    const int bits = pvi_integer_working_bits(conv);
    pvi_chain_resize(chain, pvi_lane_log2((int)pvi_max(bits, conv->to.bits)));
    const uint64_t sign_bit = from.family == PVI_SIGNED ? pvi_integer_max(from) + 1 : 0;
    biased lanes = {sign_bit, sign_bit, pvi_mask(from.bits)};
    if (conv->conjugate) {
        lanes = negate_odd_lanes(chain, lanes, from);
    }
    const int shift = conv->shift + is_sign;
    pvi_chain_shift(chain, shift);
    lanes = (biased){shifted(lanes.flip, shift),
                     is_sign ? shifted(1, conv->shift) : shifted(lanes.bias, shift),
                     shifted(lanes.top, shift)};
    add_saturation(chain, lanes, conv, counts);
    pvi_chain_resize(chain, pvi_lane_log2(conv->to.bits));
}

void pvi_chain_offset(pvi_chain *chain, const pvi_conversion *conv, bool counts) {
    pvi_integer_offset sum;
    (void)pvi_integer_offset_of(&sum, conv);
    pvi_chain_resize(chain, pvi_lane_log2((int)pvi_max(conv->from.bits, conv->to.bits)));
    add_clamp(chain, (pvi_clamp_args){{sum.flip, sum.flip}, {sum.add, sum.add}, sum.low, sum.high})
        ->counts = counts;
    pvi_chain_resize(chain, pvi_lane_log2(conv->to.bits));
}

/* ---- Floats ---- */

static uint8_t lane_kind(pvi_format format) {
    if (format.family == PVI_FLOAT_POWER) {
        return PVI_LANE_POWER;
    }
    if (pvi_is_float(format)) {
        return format.bits <= 8             ? PVI_LANE_MINIFLOAT
               : format.kind == PV_KIND_F16 ? PVI_LANE_F16
                                            : PVI_LANE_BF16;
    }
    if (format.bits > 16) {
        return PVI_LANE_I32;
    }
    const uint8_t unsigned_kind = format.bits > 8 ? PVI_LANE_U16 : PVI_LANE_U8;
    return (uint8_t)(unsigned_kind + (format.family != PVI_UNSIGNED));
}

/* Makes a signed integer fill its lane. */
static void extend_sign(pvi_chain *chain, pvi_format from) {
    const int lane_bits = 8 << chain->lane_log2;
    if ((from.family == PVI_SIGNED || from.family == PVI_SIGN) && from.bits < lane_bits) {
        const pvi_conversion conv = {.from = from,
                                     .to = {.family = PVI_SIGNED, .bits = (uint8_t)lane_bits}};
        pvi_chain_integers(chain, &conv, false);
    }
}

static void decode_to_f32(pvi_chain *chain, pvi_format from) {
    pvi_float_args *args =
        &pvi_chain_add_float(chain, chain->kernels->decode, PVI_F32_LOG2, false)->floats;
    args->format = from;
    args->kind = lane_kind(from);
}

__attribute__((noinline)) static void decode_any(pvi_chain *chain, pvi_format from, bool in_f64,
                                                 bool last) {
    const pvi_kernels *kernels = chain->kernels;
    const bool is_long_integer =
        !pvi_is_float(from) && (from.bits == 64 || (in_f64 && from.bits > 16) ||
                                (from.bits == 32 && from.family == PVI_UNSIGNED));
    extend_sign(chain, from);
    if (is_long_integer) {
        pvi_float_args *args =
            &pvi_chain_add_float(chain, kernels->integer_to_f64, PVI_F64_LOG2, true)->floats;
        args->format = from;
        args->last = in_f64 && last;
    } else if (!pvi_is_float(from) || from.bits < 32) {
        decode_to_f32(chain, from);
    }
    if (chain->lane_log2 != PVI_F32_LOG2 + in_f64) {
        pvi_chain_add(chain, in_f64 ? kernels->widen : kernels->narrow, PVI_F32_LOG2 + in_f64);
    }
}

void pvi_chain_decode(pvi_chain *chain, pvi_format from, bool in_f64, bool last) {
    if (!in_f64 && (from.bits == 8 || from.bits == 16)) {
        decode_to_f32(chain, from);
    } else {
        decode_any(chain, from, in_f64, last);
    }
}

static void encode_through_f64(pvi_chain *chain, pvi_format to, bool symmetric) {
    if (chain->lane_log2 == PVI_F32_LOG2) {
        pvi_chain_add(chain, chain->kernels->widen, PVI_F64_LOG2);
    }
    if (!pvi_is_float(to)) {
        const int lane_log2 = to.family == PVI_SIGN ? 0 : PVI_F32_LOG2 + (to.bits > 32);
        pvi_float_args *args =
            &pvi_chain_add_float(chain, chain->kernels->f64_to_integer, lane_log2, true)->floats;
        args->format = to;
        pvi_set_clip_bounds(args, to, symmetric, true);
        pvi_chain_resize(chain, pvi_lane_log2(to.bits));
    }
}

void pvi_chain_encode(pvi_chain *chain, pvi_format to, bool symmetric, bool saturate) {
    const pvi_kernels *kernels = chain->kernels;
    const bool in_f64 = chain->lane_log2 == PVI_F64_LOG2;
    if (!pvi_fits_f32(to) || (in_f64 && !pvi_is_float(to))) {
        encode_through_f64(chain, to, symmetric);
        return;
    }
    if (in_f64) {
        pvi_chain_add(chain, to.bits == 32 ? kernels->narrow : kernels->narrow_to_odd,
                      PVI_F32_LOG2);
    }
    if (to.bits == 32) {
        return;
    }
    pvi_float_args *args =
        &pvi_chain_add_float(chain, kernels->encode, pvi_lane_log2(to.bits), false)->floats;
    args->format = to;
    args->kind = to.family == PVI_SIGN ? PVI_LANE_SIGN : lane_kind(to);
    args->saturate = saturate;
    if (!pvi_is_float(to)) {
        pvi_set_clip_bounds(args, to, symmetric, false);
    }
}
