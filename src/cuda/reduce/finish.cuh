/* What the kernels that make summaries do with them: join those of a team of threads, and store a
 * block's outputs or a part's summary. */
#ifndef PVI_CUDA_REDUCE_FINISH_CUH
#define PVI_CUDA_REDUCE_FINISH_CUH

#include "codec/bits.h"
#include "cuda/device/entry.cuh"
#include "cuda/reduce/summary_args.h"

namespace pvi {

constexpr uint32_t block_threads_shift = 8;
static_assert(1 << block_threads_shift == PVI_BLOCK_THREADS);

/* Divides `number` in place, and returns the remainder. */
PVI_DEVICE int64_t take_long_digit(int64_t &number, int64_t base) {
    const int64_t rest = base == 1 ? number : number / base;
    const int64_t digit = number - rest * base;
    number = rest;
    return digit;
}

PVI_DEVICE_CALL void store_any_code(uint8_t *data, int64_t bit, pvi_format format, uint64_t code) {
    pvi_store_code(data, bit, format, code);
}

PVI_DEVICE void store_output(const pvi_output_array &array, int64_t bit, uint64_t code) {
    uint8_t *address = in_global(array.data) + (bit >> 3);
    if (array.unit_bits == 32) {
        store(address, static_cast<uint32_t>(code));
    } else if (array.unit_bits == 64) {
        store(address, code);
    } else {
        store_any_code(array.data, bit, array.format, code);
    }
}

PVI_DEVICE double global_scale_of(const pvi_finishing &finishing) {
    const pvi_param_source &view = finishing.global_scale;
    return view.data ? pvi_decode(view.format, pvi_load_code(view.data, view.start, view.format),
                                  finishing.config.in_f64)
                     : finishing.global_number;
}

PVI_DEVICE int64_t output_bit(const pvi_finishing &finishing, const pvi_output_array &array,
                              int64_t block) {
    int64_t bit = array.start;
    PVI_NO_UNROLL
    for (int axis = 0; axis < finishing.rank - 1; axis++) {
        bit += take_long_digit(block, finishing.block_count[axis]) * array.step[axis];
    }
    return bit + block * array.step[finishing.rank - 1];
}

PVI_DEVICE_CALL void finish_any_outputs(const pvi_finishing &finishing, int64_t block,
                                        pvi_summary summary) {
    const double global_scale = global_scale_of(finishing);
    PVI_NO_UNROLL
    for (int output = 0; output < PVI_MAX_OUTPUTS; output++) {
        const pvi_output_array &array = finishing.output[output];
        if (array.data) {
            store_output(
                array, output_bit(finishing, array, block),
                pvi_output_code(&finishing.config, output, summary, finishing.from, global_scale));
        }
    }
}

PVI_DEVICE_CALL uint64_t encode_any_value(pvi_format to, double value) {
    return pvi_encode_value(to, value);
}

/* Computes the outputs of a block, and stores them. A thread block holds its place on the GPU until
 * this ends, so the usual statistics take a short way, on which they are computed side by side. */
PVI_DEVICE void finish_block(const pvi_finishing &finishing, int64_t block,
                             const pvi_summary &summary) {
    const pvi_scale_config &config = finishing.config;
    if (!config.measures || summary.count == 0 || pvi_is_long_integer(finishing.from)) {
        finish_any_outputs(finishing, block, summary);
        return;
    }
    const double low = pvi_value_of_key(summary.low);
    const double high = pvi_value_of_key(summary.high);
    const double mean = pvi_mean_of(summary, low, high, config.is_whole);
    const double deviation = pvi_deviation_of(summary, low, high, config.is_whole);
    PVI_NO_UNROLL
    for (int output = 0; output < PVI_MAX_OUTPUTS && finishing.output[output].data; output++) {
        const pvi_output_array &array = finishing.output[output];
        const int statistic = config.statistic[output];
        const double value = statistic <= PVI_MAX   ? (statistic == PVI_MIN ? low : high)
                             : statistic <= PVI_STD ? (statistic == PVI_MEAN ? mean : deviation)
                                                    : summary.count;
        const pvi_format to = config.format[output];
        const int kind = isnan(value) ? 0 : to.kind;
        store_output(array, output_bit(finishing, array, block),
                     kind == PV_KIND_F32   ? pvi_f32_bits(static_cast<float>(value))
                     : kind == PV_KIND_F64 ? pvi_f64_bits(value)
                                           : encode_any_value(to, value));
    }
}

PVI_DEVICE void finish_part(const pvi_finishing &finishing, int64_t block, uint32_t part,
                            const pvi_summary &summary) {
    if (finishing.parts > 1) {
        in_global(finishing.partial)[part * finishing.blocks + block] = summary;
    } else {
        finish_block(finishing, block, summary);
    }
}

/* Where a member of a team of 1 << shift threads puts its summary for join_teams(). */
PVI_DEVICE uint32_t place_in_team(uint32_t team, uint32_t member, uint32_t shift) {
    return (member << (block_threads_shift - shift)) + team;
}

/* Joins the `left` summaries in shared memory by teams, up to eight at a time. Afterwards thread t
 * may read that of team t, at summaries[t]. */
PVI_DEVICE void join_teams(pvi_summary *summaries, uint32_t shift, bool is_whole,
                           uint32_t left = PVI_BLOCK_THREADS) {
    PVI_NO_UNROLL
    while (shift != 0) {
        const uint32_t taken = lesser(shift, 3U);
        const uint32_t end = left;
        shift -= taken;
        left >>= taken;
        barrier();
        for (const uint32_t thread : Threads()) {
            if (thread < left) {
                pvi_summary joined = summaries[thread];
                for (uint32_t other = thread + left; other < end; other += left) {
                    joined = pvi_summary_extend(joined, summaries[other]);
                }
                summaries[thread] = pvi_summary_centred(joined, is_whole);
            }
        }
    }
}

} // namespace pvi

#endif
