/* Random calls that decode or encode: an ordinary call is drawn, and its packed side is replaced by
 * rows of a named format or of a random record. */
#include "differential/trial.h"

#include "base/integers.h"

#include <stdio.h>

typedef struct range {
    int first;
    int last;
} range;

/* Cuts a record's bits into ranges, leaves some out, and jumbles the rest a little or wholly. */
static int draw_ranges(range *ranges, int bytes, int longest, bool is_even, pvt_rng *rng) {
    const int gap_percent = pvt_chance(rng, 50) ? 0 : (int)pvt_between(rng, 1, 90);
    const int reach = pvt_chance(rng, 25) ? 0 : pvt_chance(rng, 60) ? 3 : 8 * bytes;
    int count = 0;
    for (int first = 0, bits = 0; first < 8 * bytes; first += bits) {
        bits = is_even ? longest : (int)pvt_between(rng, 1, longest);
        const bool fits = first + bits <= 8 * bytes;
        if (count == 0 || (fits && !pvt_chance(rng, gap_percent))) {
            const int place = (int)pvt_between(rng, pvi_max(count - reach, 0), count);
            ranges[count++] = ranges[place];
            ranges[place] = (range){first, (int)pvi_min(first + bits, 8L * bytes) - 1};
        }
    }
    return count;
}

static void draw_record(char *text, pvt_rng *rng) {
    static const int widths[] = {3, 8, 8, 12, 16, 16, 24, 32};
    const int bytes =
        (int)(pvt_chance(rng, 5) ? 256 : pvt_size_between(rng, 1, pvt_chance(rng, 70) ? 20 : 256));
    const bool is_even = pvt_chance(rng, 35);
    const int widest = is_even ? (int)pvt_between(rng, 1, 32) : PVT_PICK(rng, widths);
    const int most_ranges = (int)pvi_min(pvt_size_between(rng, 1, 4), widest);
    const int signed_percent = (int)pvt_between(rng, 0, 2) * (is_even ? 100 : 50);
    range ranges[8 * 256] = {{0}};
    const int count = draw_ranges(ranges, bytes, widest / most_ranges, is_even, rng);
    char *end = text + sprintf(text, "record:%d", bytes);
    for (int value = 0, next = 0; value < 64 && next < count; value++) {
        const int taken =
            (int)pvi_min(is_even ? most_ranges : pvt_between(rng, 1, most_ranges), count - next);
        const bool may_sign = taken > 1 || ranges[next].last > ranges[next].first;
        end += sprintf(end, "%c%c", value ? ',' : ':',
                       may_sign && pvt_chance(rng, signed_percent) ? 'i' : 'u');
        for (int i = 0; i < taken; i++, next++) {
            end += sprintf(end, "%s%d-%d", i ? "+" : "", ranges[next].first, ranges[next].last);
        }
    }
}

static pv_format_info draw_format(pvt_call *call, pvt_rng *rng) {
    int named = 0;
    while (pv_format_name(named)) {
        named++;
    }
    const bool is_record = pvt_chance(rng, 45);
    const bool is_scaled = !is_record && pvt_chance(rng, 45);
    pv_format_info info;
    do {
        if (is_record) {
            draw_record(call->format, rng);
        } else {
            (void)sprintf(call->format, "%s",
                          pv_format_name((int32_t)pvt_between(rng, 0, named - 1)));
        }
        assert_ok(pv_format_describe(&info, call->format));
    } while (is_scaled != ((info.flags & PV_FORMAT_SCALED) != 0) ||
             (call->op == PV_OP_ENCODE && !(info.flags & PV_FORMAT_ENCODES)));
    return info;
}

static bool suits(const pvt_call *call) {
    return call->op >= PV_OP_UNPACK && call->op <= PV_OP_QUANTIZE && !pvt_has(call, PVT_LOW) &&
           call->view[PVT_DST].rank > 0;
}

static void drop_param(pvt_call *call, int role) {
    *pvt_param(&call->opt, role) = (pv_param){0};
    call->view[role] = (pv_view){0};
}

static void suit_scaled(pvt_call *call, pv_view *values, int group, pvt_rng *rng) {
    static const pv_dtype floats[] = {PV_F32, PV_F32, PV_F16, PV_BF16};
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE; role++) {
        drop_param(call, role);
    }
    call->opt.flags &= ~(uint32_t)(PV_SCALE_IS_GAIN | PV_ALIGN_MSB);
    call->opt.rounding = PV_ROUND_EVEN;
    values->dtype = pvt_chance(rng, 80) ? PVT_PICK(rng, floats) : values->dtype;
    const int last = values->rank - 1;
    const int64_t count = pv_view_count(values);
    values->extent[last] = pvi_round_up(values->extent[last], group);
    for (int axis = 0; axis < last && pv_view_count(values) > 4 * count + 1000; axis++) {
        values->extent[axis] = pvi_ceil_div(values->extent[axis], group / 2);
    }
}

static void suit_plain(pvt_call *call, pv_view *values, const pv_format_info *info, pvt_rng *rng) {
    const pv_dtype first = pvt_format_value_type(call->format, 0);
    bool is_mixed = false;
    bool signs_differ = false;
    for (int k = 1; k < info->group_values; k++) {
        const pv_dtype type = pvt_format_value_type(call->format, k);
        is_mixed |= type != first;
        signs_differ |= pv_dtype_kind(type) != pv_dtype_kind(first);
    }
    const bool has_levels = info->dtype == PV_F32;
    if (call->opt.level_count != 0 && !is_mixed && !has_levels && pv_dtype_bits(first) <= 8) {
        call->opt.level_count = 1 << pv_dtype_bits(first);
        for (int code = 0; code < call->opt.level_count; code++) {
            call->levels[code] = (float)pvt_between(rng, -40, 40) / 4;
        }
    } else {
        call->opt.level_count = 0;
    }
    if (!(call->opt.flags & PV_ALIGN_MSB) && pvt_chance(rng, 40)) {
        values->dtype = info->dtype | (values->dtype & PV_COMPLEX);
    }
    if (has_levels || signs_differ || pv_dtype_kind(values->dtype) != pv_dtype_kind(first)) {
        call->opt.flags &= ~(uint32_t)PV_ALIGN_MSB;
    }
    /* A NaN would count twice where the zero point is itself out of its value's range. */
    if (is_mixed && pvt_has(call, PVT_CLIPPED) && call->opt.zero_point.kind != PV_PARAM_ABSENT) {
        drop_param(call, PVT_ZERO_POINT);
        call->opt.zero_point = (pv_param)PV_VALUE(1);
    }
}

pvt_style pvt_draw_format_call(pvt_trial *trial, pvt_rng *rng) {
    static const pvt_style styles[] = {PVT_TINY, PVT_ROWS,   PVT_ROWS, PVT_ROWS,      PVT_ROWS,
                                       PVT_ROWS, PVT_NARROW, PVT_BOX,  PVT_TRANSPOSED};
    const pvt_style style = PVT_PICK(rng, styles);
    pvt_call *call = &trial->call;
    pvt_draw_call_that(trial, rng, style, suits);
    const int side = pvt_packed_side(call);
    pv_view *values = &call->view[side == PVT_DST ? PVT_SRC : PVT_DST];
    call->op = side == PVT_DST ? PV_OP_ENCODE : PV_OP_DECODE;
    const pv_format_info info = draw_format(call, rng);
    if (info.flags & PV_FORMAT_SCALED) {
        call->opt.level_count = 0;
        suit_scaled(call, values, info.group_values, rng);
    } else {
        suit_plain(call, values, &info, rng);
    }
    pv_view *bytes = &call->view[side];
    int64_t *length = &bytes->extent[values->rank - 1];
    *bytes = *values;
    bytes->dtype = PV_U8;
    assert_ok(pv_format_row_bytes(call->format, *length * (1 + pv_dtype_is_complex(values->dtype)),
                                  length));
    *length += pvt_chance(rng, 15) ? pvt_between(rng, 1, 9) : 0;
    call->target = call->view[PVT_DST].dtype;
    return style;
}
