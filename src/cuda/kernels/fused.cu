/* The row kernel that computes each block's scale from the values that it holds, then quantizes. */
#include "cuda/kernels/rows.cuh"

namespace pvi {

PVI_DEVICE_CALL pvi_scale_codes scale_for(const pvi_scale_rule &rule, float low, float high,
                                          float global) {
    return pvi_scale_for(&rule, pvi_range{low, high}, global);
}

template <int From, int To> struct FusedKernel {
    using Args = pvi_fused_args;
    static constexpr int resident_blocks = To == 8 ? 3 : 4;
    static constexpr int lanes = PVI_FUSED_LANES;
    static constexpr int half = lanes / 2;
    using Rows = Pieces<From, To, lanes, 1>;
    using Values = Vector<lanes, From, To, float>;

    struct alignas(8) Range {
        float low;
        float high;
    };

    struct Params {
        float scale;
        float zero_point;
    };

    struct Shared {
        Tables tables;
        Range range[PVI_BLOCK_THREADS];
    };

    struct Held {
        Place at;
        Values values;
        Range range[2]; /* of each half */
    };

    static PVI_DEVICE Range join(Range a, Range b) {
        return {min_number(a.low, b.low), max_number(a.high, b.high)};
    }

    static PVI_DEVICE Range range_of(const Args &args, const Values &values, int first) {
        Range range = {0, 0};
        if (args.scales.method != PV_METHOD_MINMAX) {
            PVI_UNROLL
            for (int k = first; k < first + half; k++) {
                range.high = max_number(range.high, fabsf(values.f32(k)));
            }
            if (!isinf(range.high)) {
                return range;
            }
            range.high = 0;
        }
        PVI_UNROLL
        for (int k = first; k < first + half; k++) {
            const float value = finite_or_nan(values.f32(k));
            range = join(range, {value, value});
        }
        return range;
    }

    static PVI_DEVICE void read(const Args &args, Held &held) {
        Words<Rows::src_bits> words[1];
        Rows::read(args.rows.layout, held.at, words);
        swap_orders<From>(args.rows.layout.src.big_endian, words);
        const auto code = [&](int k) { return code_at<From>(words[0], k); };
        if (From == 32) {
            held.values.set_words(code);
        } else if (args.rows.program.step[0].opcode == PVI_FROM_F16) {
            held.values.set_reals([&](int k) { return from_f16(code(k)); });
        } else {
            held.values.set_words([&](int k) { return code(k) << 16; });
        }
        held.range[0] = range_of(args, held.values, 0);
        held.range[1] = range_of(args, held.values, half);
    }

    /* Returns the parameter as it will be read back. */
    static PVI_DEVICE float store_param(const pvi_kernel_param &param, uint32_t column, Place at,
                                        bool writes, uint32_t code) {
        if (writes) {
            uint8_t *address =
                const_cast<uint8_t *>(param.source.data) + (param_bit(param, column, at) >> 3);
            if (param.source.unit_bits == 32) {
                store(address, code);
            } else if (param.source.unit_bits == 16) {
                store(address, static_cast<uint16_t>(code));
            } else {
                store(address, static_cast<uint8_t>(code));
            }
        }
        float value[1];
        decode_params(param.source.format, {code}, value);
        return value[0];
    }

    static PVI_DEVICE Params settle(const Args &args, Range range, uint32_t column, Place at,
                                    bool writes) {
        const pvi_rows_args &rows = args.rows;
        const pvi_rule &rule = rows.program.rule;
        float global = 1;
        pvi_scale_codes codes = {0, 0};
        if (args.mx_exponent >= 0) {
            const auto field =
                static_cast<int32_t>(pvi_f32_bits(max_number(-range.low, range.high)) >> 23 & 0xff);
            codes.scale = static_cast<uint32_t>(greater(field - args.mx_exponent, 0));
        } else {
            global = rule.has[PVI_GLOBAL_SCALE] ? global_scale<float>(rule, rows.global_scale) : 1;
            codes = scale_for(args.scales, range.low, range.high, global);
        }
        Params params = {store_param(rows.param[PVI_SCALE], column, at, writes,
                                     static_cast<uint32_t>(codes.scale)) *
                             global,
                         0};
        if (rows.views >> PVI_ZERO_POINT & 1) {
            params.zero_point = store_param(rows.param[PVI_ZERO_POINT], column, at, writes,
                                            static_cast<uint32_t>(codes.zero_point));
        }
        return params;
    }

    /* Returns how many components were clipped. */
    static PVI_DEVICE uint32_t quantize(const Args &args, const Tables &tables, uint32_t thread,
                                        Held &held) {
        const pvi_row_layout &layout = args.rows.layout;
        const bool exists = held.at.has_section(layout, 0);
        const bool writes = exists && (thread & ((1U << args.team_shift) - 1)) == 0;
        const uint32_t column = held.at.piece * lanes;
        const Params first = settle(args, held.range[0], column, held.at, writes);
        const Params second =
            args.two_blocks ? settle(args, held.range[1], column + half, held.at, writes) : first;
        const GroupParams<float, 2, half> params = {
            {{first.scale, second.scale}, {first.zero_point, second.zero_point}, {}}};
        const uint32_t clipped =
            held.values.run(args.rows.program, tables, params, From == 32 ? 0 : 1);
        Words<Rows::dst_bits> words[] = {pack<To, lanes>(held.values.lane)};
        swap_orders<To>(layout.dst.big_endian, words);
        Rows::write(layout, held.at, [&](int) { return words[0]; });
        return exists ? count_bits(clipped) : 0;
    }

    /* Leaves each thread the range of its whole team. */
    static PVI_DEVICE void join_teams(const Args &args, Range *ranges, PerThread<Held> &held) {
        for (uint32_t apart = 1; apart >> args.team_shift == 0; apart *= 2) {
            for (const uint32_t thread : Threads()) {
                ranges[thread] = held[thread].range[0];
            }
            barrier();
            for (const uint32_t thread : Threads()) {
                held[thread].range[0] = join(held[thread].range[0], ranges[thread ^ apart]);
            }
            barrier();
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *memory) {
        Shared &shared = *reinterpret_cast<Shared *>(memory);
        const pvi_rows_args &rows = args.rows;
        PerThread<Held> held;
        for (const uint32_t thread : Threads()) {
            Held &mine = held[thread];
            mine.at = find_place(rows.layout, block, thread);
            read(args, mine);
            mine.range[0] = args.two_blocks ? mine.range[0] : join(mine.range[0], mine.range[1]);
        }
        if (rows.program.needs_tables) {
            for (const uint32_t thread : Threads()) {
                fill_tables(rows.program.rule, rows.levels, rows.level_codes, shared.tables,
                            thread);
            }
            barrier();
        }
        join_teams(args, shared.range, held);
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            clipped[thread] = quantize(args, shared.tables, thread, held[thread]);
        }
        if (rows.program.counts) {
            add_counts(rows.clipped, &shared.tables.clipped, clipped);
        }
    }
};

} // namespace pvi

pv_status pvi_launch_fused(const pvi_fused_args *args, pv_stream stream) {
    using namespace pvi;
    const pvi_rule &rule = args->rows.program.rule;
    return with_width<16, 32>(rule.from.bits, [&](auto from) {
        return with_width<4, 8>(rule.to.bits, [&](auto to) {
            using Kernel = FusedKernel<decltype(from)::value, decltype(to)::value>;
            return launch<Kernel>(*args, row_blocks(args->rows.layout),
                                  sizeof(typename Kernel::Shared), stream);
        });
    });
}
