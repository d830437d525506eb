/* The arithmetic of scaled records, between f32 and codes in bytes: see codec/scaled.h. */
#ifndef PVI_CPU_KERNELS_SCALED_H
#define PVI_CPU_KERNELS_SCALED_H

#include "cpu/kernels/narrow.h"
#include "cpu/kernels/streaming.h"

enum {
    SHORT_RECORD = 2 * PVI_STRIP_CODES,
    LONG_RECORD = PVI_MAX_STRIPS * PVI_STRIP_CODES
};

/* ---- Decoding ---- */

static inline vf32 splat_f16(const uint8_t *from) {
    const vu16 codes = *(const any_u16 *)from + (vu16){0};
    return load_f16((const uint8_t *)&codes);
}

static inline vf32 load_i8_as_f32(const uint8_t *from) {
    return __builtin_convertvector(load_i8_as_i32(from), vf32);
}

SPECIALIZED void scale_codes(uint8_t *out, const uint8_t *codes, int64_t count, vf32 scale,
                             vf32 offset, bool streams) {
    for (int64_t i = 0; i < count; i += LANES) {
        store_result(out + 4 * i, (vu8)exact_product_plus(load_i8_as_f32(codes + i), scale, offset),
                     streams);
    }
}

SPECIALIZED void decode_one_level(uint8_t *out, const pvi_scaled_tile *tile, int64_t length,
                                  bool streams) {
    const pvi_scaled_layout layout = tile->record->scaled;
    const int64_t pitch = tile->record->bytes;
    const uint8_t *bytes = tile->bytes;
    const uint8_t *codes = tile->codes;
    for (int64_t i = 0, end = tile->count * length; i < end; i += length, bytes += pitch) {
        const vf32 scale = layout.rule == PVI_POWER_OF_TWO
                               ? splat_f32(pvi_power_scale(bytes[layout.scale_byte]))
                               : splat_f16(bytes + layout.scale_byte);
        const vf32 offset =
            layout.offset_byte ? splat_f16(bytes + layout.offset_byte) : splat_f32(-0.0F);
        scale_codes(out + 4 * i, codes + i, length, scale, offset, streams);
    }
}

/* The inner scales are codes too, and the first level makes the scales of the second. */
SPECIALIZED void decode_two_levels(uint8_t *out, const pvi_scaled_tile *tile, bool streams) {
    const pvi_scaled_layout layout = tile->record->scaled;
    const int64_t inner_pitch = layout.offset_byte ? 2 * PVI_MAX_STRIPS : PVI_MAX_STRIPS;
    const vf32 nothing = splat_f32(-0.0F);
    float scales[PVI_MAX_STRIPS];
    float offsets[PVI_MAX_STRIPS];
    for (int64_t i = 0; i < PVI_MAX_STRIPS; i += LANES) {
        store(offsets + i, (vu8)nothing);
    }
    for (int64_t record = 0; record < tile->count; record++) {
        const uint8_t *bytes = tile->bytes + record * tile->record->bytes;
        const uint8_t *inner = tile->inner + record * inner_pitch;
        const uint8_t *codes = tile->codes + record * LONG_RECORD;
        scale_codes((uint8_t *)scales, inner, PVI_MAX_STRIPS, splat_f16(bytes + layout.scale_byte),
                    nothing, false);
        if (layout.offset_byte) {
            scale_codes((uint8_t *)offsets, inner + PVI_MAX_STRIPS, PVI_MAX_STRIPS,
                        -splat_f16(bytes + layout.offset_byte), nothing, false);
        }
        /* Broadcasts from memory cost less than those from a register's lanes. */
        __asm__ volatile("" : : "r"(scales), "r"(offsets) : "memory");
        for (int64_t strip = 0; strip < PVI_MAX_STRIPS; strip++, out += 4L * PVI_STRIP_CODES) {
            scale_codes(out, codes + strip * PVI_STRIP_CODES, PVI_STRIP_CODES,
                        splat_f32(scales[strip]), splat_f32(offsets[strip]), streams);
        }
    }
}

SPECIALIZED void decode_any_levels(uint8_t *out, const pvi_scaled_tile *tile, bool streams) {
    if (tile->record->scaled.inner_scale.low.bits != 0) {
        decode_two_levels(out, tile, streams);
    } else if (tile->record->length == SHORT_RECORD) {
        decode_one_level(out, tile, SHORT_RECORD, streams);
    } else {
        decode_one_level(out, tile, LONG_RECORD, streams);
    }
}

static void decode_records(uint8_t *out, const pvi_scaled_tile *tile) {
    tile->streams ? decode_any_levels(out, tile, true) : decode_any_levels(out, tile, false);
}

/* ---- Encoding ---- */

/* The scales of a tile. Vectors take the usual records, and the scalar functions then redo the
 * others. The arrays are set up to a whole vector past the last record. */
typedef struct tile_scales {
    float scale[PVI_MAX_TILE_SCALES + PVI_MAX_F32_LANES];
    float offset[PVI_MAX_TILE_SCALES + PVI_MAX_F32_LANES];
    float gain[PVI_MAX_TILE_SCALES + PVI_MAX_F32_LANES];
    bool is_unusual[PVI_MAX_TILE_SCALES];
} tile_scales;

__attribute__((noinline)) static pvi_extremes scan_extremes(const any_f32 *values, int64_t length,
                                                            int rule) {
    pvi_extremes extremes = pvi_no_extremes(rule);
    for (int64_t i = 0; i < length; i++) {
        extremes = pvi_join_extremes(rule, extremes, (pvi_extremes){values[i], values[i]});
    }
    return extremes;
}

__attribute__((noinline)) static float first_of_magnitude(const any_f32 *values, float magnitude) {
    while (fabsf(*values) != magnitude) {
        values++;
    }
    return *values;
}

/* Returns false if a value is NaN, and then has found nothing. */
SPECIALIZED bool find_extremes(pvi_extremes *found, const any_f32 *values, int64_t length,
                               int rule) {
    const bool needs_signs = rule == PVI_SIGNED_MAX || rule == PVI_MIN_TO_MAX;
    vf32 high = (vf32)load(values);
    vf32 low = high;
    vi32 magnitude = (vi32)high & INT32_MAX;
    for (int64_t i = LANES; i < length; i += LANES) {
        const vf32 value = (vf32)load(values + i);
        magnitude = max_i32(magnitude, (vi32)value & INT32_MAX);
        high = max_f32(high, value);
        low = min_f32(low, value);
    }
    if (has_nan((vf32)magnitude, (vf32)magnitude, (vf32)magnitude, (vf32)magnitude)) {
        return false;
    }
    found->greatest = largest_f32(needs_signs ? high : (vf32)magnitude);
    found->least = needs_signs ? -largest_f32(-low) : 0;
    if (rule == PVI_SIGNED_MAX) {
        const float sum = found->greatest + found->least;
        const float size = found->greatest > -found->least ? found->greatest : -found->least;
        found->greatest = sum < 0 || sum > 0 ? copysignf(size, sum)
                          : size == 0        ? 0
                                             : first_of_magnitude(values, size);
    } else if (rule == PVI_MIN_TO_MAX && found->least == 0) {
        found->least = first_of_magnitude(values, 0);
        found->greatest = found->greatest == 0 ? found->least : found->greatest;
    }
    return true;
}

SPECIALIZED void find_scales(tile_scales *scales, const any_f32 *values, int64_t count,
                             int64_t length, pvi_quantizer quantizer) {
    for (int64_t record = 0; record < count; record++, values += length) {
        pvi_extremes extremes = {0, 0};
        const bool is_plain = find_extremes(&extremes, values, length, quantizer.rule);
        const pvi_record_scale scale = pvi_record_scale_for(quantizer, extremes);
        scales->scale[record] = scale.scale;
        scales->offset[record] = scale.offset;
        scales->gain[record] = scale.gain;
        scales->is_unusual[record] =
            !is_plain || !(fabsf(scale.gain) <= PVI_LARGEST_F32) || pvi_scale_overflows(scale) ||
            (quantizer.rule == PVI_POWER_OF_TWO && scale.scale >= PVI_LARGEST_POWER);
    }
    store(scales->scale + count, (vu8){0});
    store(scales->offset + count, (vu8){0});
    store(scales->gain + count, (vu8){0});
}

SPECIALIZED vi32 round_to_codes(vf32 product, pvi_quantizer quantizer) {
    if (quantizer.rule == PVI_POWER_OF_TWO) {
        const vf32 size = (vf32)((vi32)product & INT32_MAX);
        return ((product < -0.25F) & 8) - (size > 0.25F) - (size > 0.75F) - (size > 1.25F) -
               (size > 1.75F) - (size > 2.5F) - (size > 3.5F) - (size > 5.0F);
    }
    const vf32 half = quantizer.rule == PVI_ABS_MAX
                          ? (vf32)(((vi32)product & INT32_MIN) | (vi32)splat_f32(PVI_NEARLY_HALF))
                          : splat_f32((float)quantizer.zero + 0.5F);
    return __builtin_convertvector(product + half, vi32);
}

SPECIALIZED void find_codes(uint8_t *codes, const any_f32 *values, int64_t count, int64_t length,
                            const tile_scales *scales, pvi_quantizer quantizer) {
    for (uint64_t i = 0; i < (uint64_t)(count * length); i += BYTES) {
        vi32 whole[4];
        for (uint64_t j = 0; j < 4; j++) {
            const uint64_t record = (i + j * LANES) / (uint64_t)length;
            vf32 value = (vf32)load(values + i + j * LANES);
            value -= quantizer.rule == PVI_MIN_TO_MAX ? scales->offset[record] : 0;
            whole[j] = round_to_codes(value * scales->gain[record], quantizer);
        }
        const vu8 bytes = (vu8)narrow_i32_twice(whole[0], whole[1], whole[2], whole[3]);
        store(codes + i, quantizer.rule == PVI_ABS_MAX
                             ? bytes + (uint8_t)quantizer.zero
                             : min_u8(bytes, (uint8_t)quantizer.top + (vu8){0}));
    }
}

SPECIALIZED void encode_usual(uint8_t *codes, tile_scales *scales, const any_f32 *values,
                              int64_t count, const pvi_record *record, int rule) {
    pvi_quantizer quantizer = pvi_quantizer_of(&record->scaled);
    quantizer.rule = rule;
    if (record->length == SHORT_RECORD) {
        find_scales(scales, values, count, SHORT_RECORD, quantizer);
        find_codes(codes, values, count, SHORT_RECORD, scales, quantizer);
    } else {
        find_scales(scales, values, count, LONG_RECORD, quantizer);
        find_codes(codes, values, count, LONG_RECORD, scales, quantizer);
    }
}

/* Returns how many values were clipped. */
static int64_t encode_unusual(uint8_t *codes, tile_scales *scales, const any_f32 *values,
                              int64_t number, const pvi_record *record) {
    const pvi_quantizer quantizer = pvi_quantizer_of(&record->scaled);
    const int64_t first = number * record->length;
    const pvi_record_scale scale = pvi_record_scale_for(
        quantizer, scan_extremes(values + first, record->length, quantizer.rule));
    scales->scale[number] = scale.scale;
    scales->offset[number] = scale.offset;
    int64_t clipped = 0;
    for (int64_t i = first; i < first + record->length; i++) {
        codes[i] = (uint8_t)pvi_scaled_code(quantizer, scale, values[i]);
        clipped += pvi_scaled_is_clipped(scale, values[i]);
    }
    return clipped;
}

static int64_t encode_records(uint8_t *codes, pvi_stored_scales *stored, const uint8_t *in,
                              int64_t count, const pvi_record *record) {
    const any_f32 *values = (const any_f32 *)in;
    const int rule = record->scaled.rule;
    tile_scales scales;
    if (rule == PVI_SIGNED_MAX) {
        encode_usual(codes, &scales, values, count, record, PVI_SIGNED_MAX);
    } else if (rule == PVI_ABS_MAX) {
        encode_usual(codes, &scales, values, count, record, PVI_ABS_MAX);
    } else if (rule == PVI_MIN_TO_MAX) {
        encode_usual(codes, &scales, values, count, record, PVI_MIN_TO_MAX);
    } else {
        encode_usual(codes, &scales, values, count, record, PVI_POWER_OF_TWO);
    }
    int64_t clipped = 0;
    for (const bool *next = scales.is_unusual;
         (next = memchr(next, true, (size_t)(scales.is_unusual + count - next))); next++) {
        clipped += encode_unusual(codes, &scales, values, next - scales.is_unusual, record);
    }
    for (int64_t i = 0; i < count; i += LANES) {
        store_f16((uint8_t *)(stored->scale + i), (vf32)load(scales.scale + i));
        store_f16((uint8_t *)(stored->offset + i), (vf32)load(scales.offset + i));
    }
    for (int64_t i = 0; rule == PVI_POWER_OF_TWO && i < count; i++) {
        stored->scale[i] = (uint16_t)scales.scale[i];
    }
    return clipped;
}

#endif
