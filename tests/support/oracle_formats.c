/* What pv_decode() and pv_encode() should do, a value and a bit at a time. A record's text is read
 * here afresh. The table of names and the scalar functions are the library's own: tests/python
 * holds those to each field's decoder. */
#include "support/oracle.h"

#include "codec/g711.h"
#include "formats/find.h"

#include <stdlib.h>

/* The bits of each value in its record, the most significant first. */
typedef struct layout {
    const pvi_named_format *named;
    int bytes;
    int length;
    pv_dtype type[PVI_MAX_RECORD_VALUES];
    int16_t bit[PVI_MAX_RECORD_VALUES][PVI_MAX_VALUE_BITS];
} layout;

static void read_layout(layout *out, const char *format) {
    static const pvi_named_format unnamed;
    const pvi_named_format *named = pvi_find_named_format(format);
    *out = (layout){
        named ? named : &unnamed, named ? named->bytes : 0, named ? named->length : 0, {0}, {{0}}};
    if (out->length != 0) {
        return;
    }
    char *next = strchr(named ? named->record : format, ':');
    out->bytes = (int)strtol(next + 1, &next, 10);
    do {
        const bool is_signed = *++next == 'i';
        int bits = 0;
        do {
            const long first = strtol(next + 1, &next, 10);
            for (long bit = strtol(next + 1, &next, 10); bit >= first; bit--) {
                out->bit[out->length][bits++] = (int16_t)bit;
            }
        } while (*next == '+');
        out->type[out->length++] = is_signed ? pv_int(bits) : pv_uint(bits);
    } while (*next != '\0');
}

static pv_dtype type_of(const layout *format, int64_t number) {
    if (!format->named->record && format->named->length != 0) {
        return PV_F32;
    }
    return format->named->law ? PV_I16 : format->type[number % format->length];
}

pv_dtype pvt_format_value_type(const char *format, int64_t number) {
    layout found;
    read_layout(&found, format);
    return type_of(&found, number);
}

pvt_call pvt_as_conversion(const pvt_call *call, pv_dtype stored) {
    const bool encodes = call->op == PV_OP_ENCODE;
    const pv_view *values = &call->view[encodes ? PVT_SRC : PVT_DST];
    pvt_call plain = *call;
    plain.op = call->opt.flags & PV_ALIGN_MSB ? PV_OP_PACK
               : encodes                      ? PV_OP_QUANTIZE
                                              : PV_OP_PROMOTE;
    plain.view[encodes ? PVT_DST : PVT_SRC].dtype = stored | (values->dtype & PV_COMPLEX);
    plain.target = plain.view[PVT_DST].dtype;
    const pvi_named_format *named = pvi_find_named_format(call->format);
    if (named && pvi_format_has_levels(named)) {
        plain.opt.level_count = 1 << pvi_min(pv_dtype_bits(stored), 8);
        pvi_format_fill_levels(plain.levels, named, plain.opt.level_count);
    }
    return plain;
}

/* One record of a view of bytes. */
typedef struct record {
    const pv_view *bytes;
    pvt_cursor first;
} record;

/* Finds the record of a value, and returns the value's number in it. */
static int find_record(record *out, const layout *format, const pv_view *values,
                       const pvt_cursor *at) {
    const int last = values->rank - 1;
    const int64_t number = at->index[last] * (1 + pv_dtype_is_complex(values->dtype)) + at->part;
    out->first = *at;
    out->first.part = 0;
    out->first.index[last] = number / format->length * format->bytes;
    return (int)(number % format->length);
}

static pvt_cursor byte_with(const record *in, uint32_t bit) {
    pvt_cursor at = in->first;
    at.index[in->bytes->rank - 1] += bit / 8;
    return at;
}

static uint32_t get_bits(const record *in, uint32_t first, int count) {
    uint32_t bits = 0;
    for (uint32_t bit = first; bit < first + (uint32_t)count; bit++) {
        const pvt_cursor at = byte_with(in, bit);
        bits |= (uint32_t)(pvt_get(in->bytes, &at) >> bit % 8 & 1) << (bit - first);
    }
    return bits;
}

static void put_bits(const record *in, uint32_t first, int count, uint64_t bits) {
    for (uint32_t bit = first; bit < first + (uint32_t)count; bit++, bits >>= 1) {
        const pvt_cursor at = byte_with(in, bit);
        pvt_put(in->bytes, &at,
                (pvt_get(in->bytes, &at) & ~(1U << bit % 8)) | (bits & 1) << bit % 8);
    }
}

/* ---- Scaled records ---- */

static uint32_t plane_bit(const pvi_plane *plane, int k) {
    return pvi_plane_bit(plane, (uint32_t)k / PVI_STRIP_CODES) +
           (uint32_t)(k % PVI_STRIP_CODES * plane->stride);
}

static int get_integer(const record *in, const pvi_planes *planes, int k) {
    const int code =
        (int)(get_bits(in, plane_bit(&planes->low, k), planes->low.bits) |
              get_bits(in, plane_bit(&planes->high, k), planes->high.bits) << planes->low.bits);
    return code - (code >= 128 ? 256 : planes->zero);
}

static float get_half(const record *in, uint32_t byte) {
    return (float)pvt_value_of(PV_F16, get_bits(in, 8 * byte, 16));
}

static float decode_scaled(const record *in, const pvi_scaled_layout *scaled, int k) {
    const int code = get_integer(in, &scaled->code, k);
    const float level = (float)(scaled->has_levels ? scaled->levels[code] : code);
    float scale = scaled->rule == PVI_POWER_OF_TWO
                      ? ldexpf(1, (int)get_bits(in, 8U * scaled->scale_byte, 8) - 128)
                      : get_half(in, scaled->scale_byte);
    const bool has_inner = scaled->inner_scale.low.bits != 0;
    scale *= has_inner ? (float)get_integer(in, &scaled->inner_scale, k) : 1;
    if (scaled->offset_byte == 0) {
        return scale * level;
    }
    const float offset = get_half(in, scaled->offset_byte);
    return has_inner ? scale * level - offset * (float)get_integer(in, &scaled->inner_minimum, k)
                     : scale * level + offset;
}

static uint64_t half_of(float value) {
    return pvi_float_encode(pvi_format_of(PV_F16), value, (pvi_rounder){0}, false).code;
}

static void encode_scaled(const record *out, const pvi_named_format *named, const uint64_t *codes,
                          bool *clipped) {
    const pvi_scaled_layout *scaled = &named->scaled;
    const pvi_quantizer quantizer = pvi_quantizer_of(scaled);
    pvi_extremes extremes = pvi_no_extremes(scaled->rule);
    for (int k = 0; k < named->length; k++) {
        const float value = pvi_bits_f32((uint32_t)codes[k]);
        extremes = pvi_join_extremes(scaled->rule, extremes, (pvi_extremes){value, value});
    }
    const pvi_record_scale scale = pvi_record_scale_for(quantizer, extremes);
    const bool is_power = scaled->rule == PVI_POWER_OF_TWO;
    put_bits(out, 8U * scaled->scale_byte, is_power ? 8 : 16,
             is_power ? (uint64_t)scale.scale : half_of(scale.scale));
    put_bits(out, 8U * scaled->offset_byte, scaled->offset_byte ? 16 : 0, half_of(scale.offset));
    for (int k = 0; k < named->length; k++) {
        const float value = pvi_bits_f32((uint32_t)codes[k]);
        const uint32_t code = (uint32_t)pvi_scaled_code(quantizer, scale, value);
        const pvi_planes *planes = &scaled->code;
        put_bits(out, plane_bit(&planes->low, k), planes->low.bits, code);
        put_bits(out, plane_bit(&planes->high, k), planes->high.bits, code >> planes->low.bits);
        clipped[k] = pvi_scaled_is_clipped(scale, value);
    }
}

/* ---- Any format ---- */

static bool is_scaled(const layout *format) {
    return format->named->length != 0;
}

static uint64_t get_code(const record *in, const layout *format, int k) {
    if (is_scaled(format)) {
        return pvi_f32_bits(decode_scaled(in, &format->named->scaled, k));
    }
    uint32_t code = 0;
    for (int i = 0; i < pv_dtype_bits(format->type[k]); i++) {
        code = code << 1 | get_bits(in, (uint32_t)format->bit[k][i], 1);
    }
    return format->named->law ? (uint16_t)pvi_expand(format->named->law, code) : code;
}

static void put_code(const record *out, const layout *format, int k, uint64_t code) {
    code = format->named->law ? pvi_compress(format->named->law, (int16_t)code) : code;
    for (int i = pv_dtype_bits(format->type[k]) - 1; i >= 0; i--, code >>= 1) {
        put_bits(out, (uint32_t)format->bit[k][i], 1, code);
    }
}

/* Each value is converted as an array of its own type would be. */
static void compute_codes(const pvt_call *call, const layout *format, uint64_t *codes,
                          bool *clipped) {
    const bool encodes = call->op == PV_OP_ENCODE;
    const pv_view *values = &call->view[encodes ? PVT_SRC : PVT_DST];
    const int types = is_scaled(format) ? 1 : format->length;
    pvt_converter *converters = pvt_new_zeros(types, sizeof *converters);
    for (int k = 0; k < types; k++) {
        const pvt_call plain = pvt_as_conversion(call, type_of(format, k));
        pvt_converter_for(&converters[k], &plain);
    }
    pvt_cursor at = {0};
    do {
        record in = {&call->view[PVT_SRC], {{0}, 0, 0}};
        const int k = find_record(&in, format, values, &at);
        const pvi_coded coded =
            pvt_convert_one(&converters[k % types], call, &at,
                            encodes ? pvt_get(values, &at) : get_code(&in, format, k));
        codes[at.number] = coded.code;
        clipped[at.number] = coded.clipped;
    } while (pvt_advance(&at, values));
    free(converters);
}

void pvt_oracle_format(const pvt_call *call, uint64_t *codes, bool *clipped) {
    layout format;
    read_layout(&format, call->format);
    const bool encodes = call->op == PV_OP_ENCODE;
    const pv_view *values = &call->view[encodes ? PVT_SRC : PVT_DST];
    compute_codes(call, &format, codes, clipped);
    pvt_cursor at = {0};
    do {
        record out = {&call->view[PVT_DST], {{0}, 0, 0}};
        const int k = find_record(&out, &format, values, &at);
        if (!encodes) {
            pvt_put(values, &at, codes[at.number]);
        } else if (!is_scaled(&format)) {
            put_code(&out, &format, k, codes[at.number]);
        } else if (k == 0) {
            encode_scaled(&out, format.named, codes + at.number, clipped + at.number);
        }
    } while (pvt_advance(&at, values));
}
