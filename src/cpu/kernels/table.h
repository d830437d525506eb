/* Defines the table of kernels for one instruction set, under the name KERNEL_TABLE. The file that
 * includes this one has included that set's header from simd/, whose operations all the kernels
 * use. */
#include "cpu/kernels/kernels.h"

#include "cpu/kernels/bit_shuffle.h"
#include "cpu/kernels/copy.h"
#include "cpu/kernels/copy_bits.h"
#include "cpu/kernels/decode.h"
#include "cpu/kernels/decode_scaled.h"
#include "cpu/kernels/encode.h"
#include "cpu/kernels/encode_scaled.h"
#include "cpu/kernels/f64.h"
#include "cpu/kernels/floats.h"
#include "cpu/kernels/integers.h"
#include "cpu/kernels/lookup.h"
#include "cpu/kernels/minmax.h"
#include "cpu/kernels/pack.h"
#include "cpu/kernels/padding.h"
#include "cpu/kernels/record_lanes.h"
#include "cpu/kernels/rows_to_f32.h"
#include "cpu/kernels/scales.h"
#include "cpu/kernels/stochastic.h"
#include "cpu/kernels/sum_bits.h"
#include "cpu/kernels/sum_floats.h"
#include "cpu/kernels/transpose.h"
#include "cpu/kernels/transpose_bits.h"
#include "cpu/kernels/unpack.h"
#include "cpu/kernels/user_table.h"

#if SPECIAL_LOOPS && !defined(NARROWER_TABLE)
#include "cpu/kernels/swizzle.h"
#endif

const pvi_kernels KERNEL_TABLE = {
    .rows_to_f32 =
        {
            [PVI_ROW_U4] = u4_rows_to_f32,
            [PVI_ROW_U4BE] = u4be_rows_to_f32,
            [PVI_ROW_I4] = i4_rows_to_f32,
            [PVI_ROW_I4BE] = i4be_rows_to_f32,
            [PVI_ROW_U16] = u16_rows_to_f32,
            [PVI_ROW_U16BE] = u16be_rows_to_f32,
            [PVI_ROW_I16] = i16_rows_to_f32,
            [PVI_ROW_I16BE] = i16be_rows_to_f32,
            [PVI_ROW_I32] = i32_rows_to_f32,
            [PVI_ROW_I32BE] = i32be_rows_to_f32,
            [PVI_ROW_F32] = f32_rows_to_f32,
            [PVI_ROW_F32BE] = f32be_rows_to_f32,
            [PVI_ROW_U8] = u8_rows_to_f32,
            [PVI_ROW_I8] = i8_rows_to_f32,
            [PVI_ROW_F16] = f16_rows_to_f32,
            [PVI_ROW_BF16] = bf16_rows_to_f32,
        },
    .f32_lanes = LANES,
    .rows_unchanged = rows_unchanged,
#ifdef NARROWER_TABLE
    .narrower = &NARROWER_TABLE,
#elif SPECIAL_LOOPS
    .swizzle = swizzle,
#endif
    .unpack = unpack,
    .pack = pack,
    .gather = gather,
    .copy_rows = copy_rows,
    .copy_row_sets = copy_row_sets,
    .merge_words = merge_words,
    .copy_bit_rows = copy_bit_rows,
    .transpose = transpose,
    .transpose_bits = transpose_bits,
#ifdef VECTOR_STREAMS
    .stream = stream_segments,
    .end_streaming = stream_fence,
#endif
    .shuffle_bits = shuffle_bits,
    .saturate_lanes = saturate_lanes,
    .count_saturated = count_saturated,
    .keep_bits = keep_bits,
    .compress_samples = compress_samples,
    .decode_scaled = decode_scaled,
    .encode_scaled = encode_records,
    .resize = {resize_8, resize_16, resize_32, resize_64},
    .clamp = {clamp_8, clamp_16, clamp_32, clamp_64},
    .shift = shift_lanes,
    .look_up = {look_up_8, look_up_16, look_up_32, look_up_64},
    .look_up_byte = look_up_byte,
    .look_up_f32 = look_up_f32,
    .look_up_list = look_up_list,
    .pad_rows = pad_rows,
    .join = join_pieces,
    .decode = decode,
    .encode = encode,
    .widen = widen,
    .narrow = narrow,
    .narrow_to_odd = narrow_to_odd,
    .integer_to_f64 = integer_to_f64,
    .f64_to_integer = f64_to_integer,
    .rank_f32 = rank_f32,
    .rank_evenly = rank_evenly,
    .rank_f64 = rank_f64,
    .floats = {{arithmetic_f32, negate_odd_f32, round_f32, check_f32, mark_missing_f32,
                place_missing_f32, round_to_format_f32, repeat_f32},
               {arithmetic_f64, negate_odd_f64, round_f64, check_f64, mark_missing_f64,
                place_missing_f64, round_to_format_f64, repeat_f64}},
    .fill_randoms = fill_randoms,
    .sums =
        {
            [PVI_SUM_BITS] = {bit_runs, bit_columns, summarize_bit_columns},
            [PVI_SUM_BYTES] = {byte_runs, byte_columns, summarize_byte_columns},
            [PVI_SUM_U16] = {u16_runs, u16_columns, summarize_float_columns},
            [PVI_SUM_I16] = {i16_runs, i16_columns, summarize_float_columns},
            [PVI_SUM_F16] = {f16_runs, f16_columns, summarize_float_columns},
            [PVI_SUM_BF16] = {bf16_runs, bf16_columns, summarize_float_columns},
            [PVI_SUM_F32] = {f32_runs, f32_columns, summarize_float_columns},
            [PVI_SUM_F64] = {f64_runs, f64_columns, summarize_float_columns},
        },
    .join_summaries = join_summaries,
    .statistics = statistics_of,
    .minmax_codes = minmax_codes,
    .scales = scales_for,
    .shifts = shifts_for,
};
