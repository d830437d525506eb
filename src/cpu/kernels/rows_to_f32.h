/* The kernels that convert whole rows to f32 straight from memory to memory: they unpack or swap
 * bytes, decode, scale and store, with no buffer. They are for small jobs such as a packet of
 * samples, where any set-up would take longer than the work. */
#ifndef PVI_CPU_KERNELS_ROWS_TO_F32_H
#define PVI_CPU_KERNELS_ROWS_TO_F32_H

#include "cpu/kernels/halves.h"

/* Loads LANES / 2 bytes, and returns each of their nibbles in the top of a 32-bit lane. */
SPECIALIZED vu32 load_nibbles_at_top(const uint8_t *from, bool big_endian) {
    const uint64_t shifts = big_endian ? (uint64_t)28 << 32 | 24 : (uint64_t)24 << 32 | 28;
    return (vu32)load_eightfold(from) << (vu32)((vu64){0} + shifts);
}

static inline vu8 load_swapped_32(const uint8_t *from) {
    static const uint8_t order[] = {3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12};
    return shuffle(load(from), broadcast_segment(order));
}

/* Loads components i and up of a row of integers. */
SPECIALIZED vi32 load_row_integers(const uint8_t *in, int64_t i, int source) {
    switch (source) {
    case PVI_ROW_U4:
    case PVI_ROW_U4BE:
        return (vi32)(load_nibbles_at_top(in + (i >> 1), source == PVI_ROW_U4BE) >> 28);
    case PVI_ROW_I4:
    case PVI_ROW_I4BE:
        return (vi32)load_nibbles_at_top(in + (i >> 1), source == PVI_ROW_I4BE) >> 28;
    case PVI_ROW_U8:
        return load_u8_as_i32(in + i);
    case PVI_ROW_I8:
        return load_i8_as_i32(in + i);
    case PVI_ROW_U16:
        return load_u16_as_i32(in + 2 * i);
    case PVI_ROW_U16BE:
        return load_u16be_as_i32(in + 2 * i);
    case PVI_ROW_I16:
        return load_i16_as_i32(in + 2 * i);
    case PVI_ROW_I16BE:
        return load_i16be_as_i32(in + 2 * i);
    case PVI_ROW_I32:
        return (vi32)load(in + 4 * i);
    default:
        return (vi32)load_swapped_32(in + 4 * i);
    }
}

SPECIALIZED vf32 load_row_values(const uint8_t *in, int64_t i, int source) {
    switch (source) {
    case PVI_ROW_F16:
        return load_floats(in, i, PVI_LANE_F16);
    case PVI_ROW_BF16:
        return load_floats(in, i, PVI_LANE_BF16);
    case PVI_ROW_F32:
        return load_floats(in, i, PVI_LANE_F32);
    case PVI_ROW_F32BE:
        return (vf32)load_swapped_32(in + 4 * i);
    default:
        return __builtin_convertvector(load_row_integers(in, i, source), vf32);
    }
}

typedef struct row_arithmetic {
    vf32 subtract;
    vf32 scale;
    vf32 add;
    bool only_scales;
} row_arithmetic;

SPECIALIZED vu8 convert_row_vector(const uint8_t *in, int64_t i, int source,
                                   const row_arithmetic *how) {
    const vf32 value = load_row_values(in, i, source);
    return (vu8)(how->only_scales ? value * how->scale
                                  : (value - how->subtract) * how->scale + how->add);
}

/* Converts all of a row but its ends, with aligned stores. `last` is where the last vector starts.
 */
SPECIALIZED void convert_row_body(uint8_t *out, const uint8_t *in, int64_t last, int source,
                                  const row_arithmetic *how) {
    int64_t i = LANES - (int64_t)((uintptr_t)out / 4 % LANES);
    if (source <= PVI_ROW_I4BE) {
        i &= -2; /* A load of nibbles starts on a byte. */
    }
    for (; i < last - 3 * LANES; i += 4 * LANES) {
        for (int64_t j = 0; j < 4 * LANES; j += LANES) {
            store(out + 4 * (i + j), convert_row_vector(in, i + j, source, how));
        }
    }
    for (; i < last; i += LANES) {
        store(out + 4 * i, convert_row_vector(in, i, source, how));
    }
}

/* One vector at each end of a row overlaps its body. Both are loaded first and stored last, so that
 * in place no component is converted twice. */
SPECIALIZED void convert_rows(uint8_t *out, const uint8_t *in, const pvi_row_args *args, int source,
                              bool only_scales) {
    const row_arithmetic how = {splat_f32(args->subtract), splat_f32(args->scale),
                                splat_f32(args->add), only_scales};
    const int64_t last = args->length - LANES;
    for (int64_t left = args->count;; out += args->out_pitch, in += args->in_pitch) {
        const vu8 head = convert_row_vector(in, 0, source, &how);
        const vu8 tail = convert_row_vector(in, last, source, &how);
        if (last > LANES) {
            convert_row_body(out, in, last, source, &how);
        }
        store(out, head);
        store(out + 4 * last, tail);
        if (--left == 0) {
            return;
        }
    }
}

SPECIALIZED void rows_to_f32(uint8_t *out, const uint8_t *in, const pvi_row_args *args,
                             int source) {
    if (SPECIAL_LOOPS && args->only_scales) {
        convert_rows(out, in, args, source, true);
    } else {
        convert_rows(out, in, args, source, false);
    }
}

/* Each source has an entry point of its own, so that a call makes no second jump. */
#define DEFINE_ROW_KERNEL(name, source)                                                            \
    static void name(uint8_t *out, const uint8_t *in, const pvi_row_args *args) {                  \
        rows_to_f32(out, in, args, source);                                                        \
    }

DEFINE_ROW_KERNEL(u4_rows_to_f32, PVI_ROW_U4)
DEFINE_ROW_KERNEL(u4be_rows_to_f32, PVI_ROW_U4BE)
DEFINE_ROW_KERNEL(i4_rows_to_f32, PVI_ROW_I4)
DEFINE_ROW_KERNEL(i4be_rows_to_f32, PVI_ROW_I4BE)
DEFINE_ROW_KERNEL(u16_rows_to_f32, PVI_ROW_U16)
DEFINE_ROW_KERNEL(u16be_rows_to_f32, PVI_ROW_U16BE)
DEFINE_ROW_KERNEL(i16_rows_to_f32, PVI_ROW_I16)
DEFINE_ROW_KERNEL(i16be_rows_to_f32, PVI_ROW_I16BE)
DEFINE_ROW_KERNEL(i32_rows_to_f32, PVI_ROW_I32)
DEFINE_ROW_KERNEL(i32be_rows_to_f32, PVI_ROW_I32BE)
DEFINE_ROW_KERNEL(f32_rows_to_f32, PVI_ROW_F32)
DEFINE_ROW_KERNEL(f32be_rows_to_f32, PVI_ROW_F32BE)
DEFINE_ROW_KERNEL(u8_rows_to_f32, PVI_ROW_U8)
DEFINE_ROW_KERNEL(i8_rows_to_f32, PVI_ROW_I8)
DEFINE_ROW_KERNEL(f16_rows_to_f32, PVI_ROW_F16)
DEFINE_ROW_KERNEL(bf16_rows_to_f32, PVI_ROW_BF16)

#endif
