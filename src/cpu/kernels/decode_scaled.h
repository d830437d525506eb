/* Decodes scaled records (codec/scaled.h) from memory to memory, two strips at a time. */
#ifndef PVI_CPU_KERNELS_DECODE_SCALED_H
#define PVI_CPU_KERNELS_DECODE_SCALED_H

#include "cpu/kernels/halves.h"

/* How the codes are stored. Each form gets loops of its own. */
typedef enum code_form {
    ONE_PLANE,
    LEVELS,     /* One plane, of indices. */
    HIGH_BYTES, /* A second plane, with a byte for each code. */
    HIGH_BITS   /* A second plane, with a bit for each. */
} code_form;

typedef struct strip_decoder {
    const pvi_strip_table *strips;
    vi32 low_mask;
    vi32 high_mask;
    vi32 lift;        /* The f32 in which a code's place has the value 1, and any sign bit. */
    vf32 lifted_zero; /* The same f32 with the code that is worth 0. */
    vu8 levels;       /* Each is 128 more than it is worth. */
    vi32 lane;
} strip_decoder;

SPECIALIZED strip_decoder make_strip_decoder(const pvi_scaled_tile *tile,
                                             const pvi_strip_table *strips, code_form form) {
    const pvi_scaled_layout *layout = &tile->record->scaled;
    const int low_bits = layout->code.low.bits;
    const int place = form == LEVELS ? 0 : PVI_CODE_PLACE;
    const float lift = (float)(1 << (23 - place));
    const int sign = low_bits == 8 ? 128 : 0;
    strip_decoder decoder = {
        .strips = strips,
        .low_mask = splat_i32((int32_t)pvi_mask(low_bits) << place),
        .high_mask = splat_i32((int32_t)pvi_mask(layout->code.high.bits) << (place + low_bits)),
        .lift = (vi32)splat_f32(lift + (float)sign),
        .lifted_zero = splat_f32(lift + (float)(form == LEVELS ? 128 : layout->code.zero + sign)),
        .levels = broadcast_segment((const uint8_t *)layout->levels) ^ 0x80,
    };
    for (int i = 0; i < LANES; i++) {
        decoder.lane[i] = i;
    }
    return decoder;
}

/* Returns a vector of a strip's codes from `first` on, as f32 and less their zero. */
SPECIALIZED vf32 strip_codes(const strip_decoder *decoder, const uint8_t *bytes, int64_t strip,
                             int64_t first, code_form form) {
    const pvi_strip_table *strips = decoder->strips;
    const uint8_t *high = bytes + strips->high_byte[strip];
    vu32 code = (vu32)load_u8_as_i32(bytes + strips->low_byte[strip] + first);
    const vu32 shift = (vu32)splat_i32(strips->low_shift[strip]);
    if (form == LEVELS) {
        const vu32 index = (code >> shift & 15) | 0x80808000;
        return (vf32)((vi32)shuffle(decoder->levels, (vu8)index) | decoder->lift) -
               decoder->lifted_zero;
    }
    code = (code << shift & (vu32)decoder->low_mask) ^ (vu32)decoder->lift;
    const vu32 high_shift = (vu32)splat_i32(strips->high_shift[strip]);
    if (form == HIGH_BYTES) {
        code |= (vu32)load_u8_as_i32(high + first) << high_shift & (vu32)decoder->high_mask;
    } else if (form == HIGH_BITS) {
        const vu32 bits = (vu32)splat_i32(*(const any_u16 *)high);
        code |= bits << (high_shift - (vu32)(decoder->lane + (int32_t)first)) &
                (vu32)decoder->high_mask;
    }
    return (vf32)code - decoder->lifted_zero;
}

typedef struct strip_scale {
    vf32 scale;
    vf32 offset;
} strip_scale;

/* Decodes two strips. Non-temporal stores are quick only if those of a line come together. */
SPECIALIZED void decode_strips(uint8_t *out, const strip_decoder *decoder, const uint8_t *bytes,
                               int64_t strip, strip_scale first, strip_scale second, code_form form,
                               int kind, bool streams) {
    const int64_t count = LANES == PVI_STRIP_CODES ? 2 : 4;
#pragma GCC unroll 2
    for (int64_t i = 0; i < PVI_SHORT_RECORD; i += count * LANES) {
        vf32 value[4];
#pragma GCC unroll 4
        for (int64_t j = 0; j < count; j++) {
            const int64_t next = (i + j * LANES) / PVI_STRIP_CODES;
            const vf32 code =
                strip_codes(decoder, bytes, strip + next, (i + j * LANES) % PVI_STRIP_CODES, form);
            value[j] = next == 0 ? exact_product_plus(code, first.scale, first.offset)
                                 : exact_product_plus(code, second.scale, second.offset);
        }
        store_floats(out + i * float_bytes(kind), value, count, kind, streams);
    }
}

static inline vf32 splat_f16(const uint8_t *from) {
    const vu16 codes = *(const any_u16 *)from + (vu16){0};
    return load_f16((const uint8_t *)&codes);
}

/* The constants of a short record's two strips stay in registers. */
SPECIALIZED void decode_short_records(const pvi_scaled_tile *tile, code_form form, int kind) {
    const pvi_scaled_layout layout = tile->record->scaled;
    const pvi_strip_table strips = *tile->strips;
    const strip_decoder decoder = make_strip_decoder(tile, &strips, form);
    const int64_t pitch = tile->record->bytes;
    const bool streams = tile->streams;
    pvi_prefetch_cursor ahead = tile->ahead;
    uint8_t *out = tile->out;
    for (const uint8_t *bytes = tile->bytes, *end = bytes + tile->count * pitch; bytes < end;
         bytes += pitch, out += PVI_SHORT_RECORD * float_bytes(kind)) {
        const vf32 scale = form == LEVELS && layout.rule == PVI_POWER_OF_TWO
                               ? splat_f32(pvi_power_scale(bytes[layout.scale_byte]))
                               : splat_f16(bytes + layout.scale_byte);
        const vf32 offset =
            layout.offset_byte ? splat_f16(bytes + layout.offset_byte) : splat_f32(-0.0F);
        prefetch_near(&ahead, 1);
        decode_strips(out, &decoder, bytes, 0, (strip_scale){scale, offset},
                      (strip_scale){scale, offset}, form, kind, streams);
    }
}

/* Makes one number for each strip: the record's, times any inner ones. */
SPECIALIZED void spread_to_strips(float *out, vf32 outer, const uint8_t *inner, float zero) {
    for (int64_t i = 0; i < PVI_MAX_STRIPS; i += LANES) {
        const vi32 codes = inner ? load_i8_as_i32(inner + i) : splat_i32(1);
        store(out + i, (vu8)(outer * (__builtin_convertvector(codes, vf32) - zero)));
    }
}

/* A load soon after a wider store would wait for all the stores before that. So the numbers of all
 * the strips are made first. */
static void find_strip_scales(const pvi_scaled_tile *tile) {
    const pvi_scaled_layout layout = tile->record->scaled;
    const int64_t inner_pitch = layout.offset_byte ? 2 * PVI_MAX_STRIPS : PVI_MAX_STRIPS;
    const int64_t pitch = tile->record->bytes;
    pvi_strip_scales *out = tile->strip_scales;
    for (int64_t record = 0, count = tile->count; record < count; record++) {
        const uint8_t *bytes = tile->bytes + record * pitch;
        const uint8_t *inner = tile->inner ? tile->inner + record * inner_pitch : NULL;
        spread_to_strips(out[record].scale, splat_f16(bytes + layout.scale_byte), inner,
                         layout.inner_scale.zero);
        if (layout.offset_byte && inner) {
            spread_to_strips(out[record].offset, -splat_f16(bytes + layout.offset_byte),
                             inner + PVI_MAX_STRIPS, 0);
        } else {
            spread_to_strips(out[record].offset, splat_f32(-0.0F), NULL, 0);
        }
    }
}

SPECIALIZED void decode_long_records(const pvi_scaled_tile *tile, code_form form, int kind) {
    const pvi_strip_table strips = *tile->strips;
    const strip_decoder decoder = make_strip_decoder(tile, &strips, form);
    const int64_t pitch = tile->record->bytes;
    const bool streams = tile->streams;
    const uint8_t *bytes = tile->bytes;
    pvi_prefetch_cursor ahead = tile->ahead;
    uint8_t *out = tile->out;
    for (const pvi_strip_scales *of = tile->strip_scales, *end = of + tile->count; of < end;
         of++, bytes += pitch) {
#if SPECIAL_LOOPS
#pragma GCC unroll 8
#endif
        for (int64_t strip = 0; strip < PVI_MAX_STRIPS;
             strip += 2, out += PVI_SHORT_RECORD * float_bytes(kind)) {
            prefetch_near(&ahead, 1);
            decode_strips(
                out, &decoder, bytes, strip,
                (strip_scale){splat_f32(of->scale[strip]), splat_f32(of->offset[strip])},
                (strip_scale){splat_f32(of->scale[strip + 1]), splat_f32(of->offset[strip + 1])},
                form, kind, streams);
        }
    }
}

SPECIALIZED void decode_scaled_to(const pvi_scaled_tile *tile, int kind) {
    const pvi_scaled_layout *layout = &tile->record->scaled;
    const bool has_high = layout->code.high.bits != 0;
    if (tile->record->length == PVI_SHORT_RECORD) {
        layout->has_levels ? decode_short_records(tile, LEVELS, kind)
        : has_high         ? decode_short_records(tile, HIGH_BITS, kind)
                           : decode_short_records(tile, ONE_PLANE, kind);
    } else {
        find_strip_scales(tile);
        layout->has_levels ? decode_long_records(tile, LEVELS, kind)
        : has_high         ? decode_long_records(tile, HIGH_BYTES, kind)
                           : decode_long_records(tile, ONE_PLANE, kind);
    }
}

/* These three are not inlined, so that their frames do not add up. */

__attribute__((noinline)) static void decode_scaled_f32(const pvi_scaled_tile *tile) {
    decode_scaled_to(tile, PVI_LANE_F32);
}

__attribute__((noinline)) static void decode_scaled_f16(const pvi_scaled_tile *tile) {
    decode_scaled_to(tile, PVI_LANE_F16);
}

__attribute__((noinline)) static void decode_scaled_bf16(const pvi_scaled_tile *tile) {
    decode_scaled_to(tile, PVI_LANE_BF16);
}

static void decode_scaled(const pvi_scaled_tile *tile) {
    tile->kind == PVI_LANE_F32   ? decode_scaled_f32(tile)
    : tile->kind == PVI_LANE_F16 ? decode_scaled_f16(tile)
                                 : decode_scaled_bf16(tile);
}

#endif
