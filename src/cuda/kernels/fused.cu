/* The row kernel that computes each block's scale from the pieces that it holds, then quantizes. */
#include "cuda/kernels/rows.cuh"

namespace pvi {

PVI_DEVICE_CALL pvi_scale_codes scale_for(const pvi_scale_rule &rule, float low, float high,
                                          float global) {
    return pvi_scale_for(&rule, pvi_range{low, high}, global);
}

template <int From, int To> struct FusedKernel {
    using Args = pvi_fused_args;
    using Base = RowsKernel<From, To>;
    using Rows = typename Base::Rows;
    using Held = typename Base::Held;
    static constexpr int resident_blocks = 4;
    static constexpr int lanes = Base::lanes;

    struct alignas(8) Pair {
        float first;
        float second;
    };

    struct Shared {
        Tables tables;
        Pair range[Rows::per_block];  /* of each piece: lowest and highest */
        Pair params[Rows::per_block]; /* of each block: scale and zero point */
    };

    static PVI_DEVICE Pair range_of(const Args &args, const Tables &tables,
                                    const Words<Rows::src_bits> &words) {
        using Piece = Transform<lanes, From, To, float>;
        const Piece piece = {args.rows.vector, tables, 0xaaaa, 0};
        uint32_t codes[lanes];
        float values[lanes];
        Piece::each([&](int k) { codes[k] = code_at<From>(words, k); });
        piece.decode(codes, values);
        Pair range = {0, 0};
        if (args.scales.method != PV_METHOD_MINMAX) {
            Piece::each([&](int k) { range.second = max_number(range.second, fabsf(values[k])); });
            if (!isinf(range.second)) {
                return range;
            }
            range.second = 0;
        }
        piece.conjugate(values);
        Piece::each([&](int k) {
            const float value = isfinite(values[k]) ? values[k] : 0;
            range = {min_number(range.first, value), max_number(range.second, value)};
        });
        return range;
    }

    static PVI_DEVICE float store_param(const pvi_kernel_param &param, Place at, uint64_t code) {
        uint8_t *address = const_cast<uint8_t *>(param.data) + (Base::param_bit(param, at) >> 3);
        if (param.format.bits == 32) {
            store(address, static_cast<uint32_t>(code));
        } else if (param.format.bits == 16) {
            store(address, static_cast<uint16_t>(code));
        } else {
            store(address, static_cast<uint8_t>(code));
        }
        const uint32_t codes[] = {static_cast<uint32_t>(code)};
        float values[1];
        decode_params(param.format, codes, values);
        return values[0];
    }

    /* Writes one block's parameters, and returns them as they will be read back. */
    static PVI_DEVICE Pair settle(const Args &args, Pair range, Place at) {
        const pvi_rows_args &rows = args.rows;
        const float global = rows.vector.rule.has[PVI_GLOBAL_SCALE]
                                 ? global_scale<float>(rows.vector, rows.param[PVI_GLOBAL_SCALE])
                                 : 1;
        pvi_scale_codes codes = {0, 0};
        if (args.mx_exponent >= 0) {
            const auto field = static_cast<int32_t>(
                pvi_f32_bits(max_number(-range.first, range.second)) >> 23 & 0xff);
            codes.scale = static_cast<uint32_t>(greater(field - args.mx_exponent, 0));
        } else {
            codes = scale_for(args.scales, range.first, range.second, global);
        }
        const pvi_kernel_param &zero_point = rows.param[PVI_ZERO_POINT];
        return {store_param(rows.param[PVI_SCALE], at, codes.scale) * global,
                zero_point.data ? store_param(zero_point, at, codes.zero_point) : 0};
    }

    static PVI_DEVICE void settle_blocks(const Args &args, Shared &shared, uint32_t block,
                                         uint32_t thread) {
        const uint32_t size = 1U << args.block_shift;
        PVI_NO_UNROLL
        for (uint32_t first = thread * size; first < Rows::per_block;
             first += PVI_BLOCK_THREADS * size) {
            Pair range = {0, 0};
            PVI_NO_UNROLL
            for (uint32_t i = 0; i < size; i++) {
                /* Each thread starts at another piece, which spreads them over the banks. */
                const Pair piece = shared.range[first + ((i + thread) & (size - 1))];
                range = {min_number(range.first, piece.first),
                         max_number(range.second, piece.second)};
            }
            const uint32_t number = block * Rows::per_block + first;
            shared.params[first >> args.block_shift] =
                number < args.rows.layout.pieces
                    ? settle(args, range, Rows::place(args.rows.layout, number))
                    : Pair{1, 0};
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *memory) {
        Shared &shared = *reinterpret_cast<Shared *>(memory);
        const pvi_rows_args &rows = args.rows;
        PerThread<Held> held;
        each_thread([&](uint32_t thread) {
            Base::read(rows, block, thread, false, held[thread]);
            if (rows.vector.needs_tables) {
                fill_tables(rows.vector, rows.levels, rows.level_codes, shared.tables, thread);
            }
            PVI_UNROLL
            for (int i = 0; i < Base::count; i++) {
                shared.range[Rows::number(0, thread, i)] =
                    range_of(args, shared.tables, held[thread].words[i]);
            }
        });
        barrier();
        each_thread([&](uint32_t thread) { settle_blocks(args, shared, block, thread); });
        barrier();
        each_thread([&](uint32_t thread) {
            PVI_UNROLL
            for (int i = 0; i < Base::count; i++) {
                const Pair params = shared.params[Rows::number(0, thread, i) >> args.block_shift];
                held[thread].param[PVI_SCALE][i] = params.first;
                held[thread].param[PVI_ZERO_POINT][i] = params.second;
                held[thread].param[PVI_OFFSET][i] = 0;
            }
        });
        Base::finish(rows, shared.tables, block, held);
    }
};

} // namespace pvi

pv_status pvi_launch_fused(const pvi_fused_args *args, pv_stream stream) {
    using namespace pvi;
    const pvi_rule &rule = args->rows.vector.rule;
    return with_width<16, 32>(rule.from.bits, [&](auto from) {
        return with_width<4, 8>(rule.to.bits, [&](auto to) {
            using Kernel = FusedKernel<decltype(from)::value, decltype(to)::value>;
            return launch<Kernel>(*args, Kernel::Rows::blocks(args->rows.layout),
                                  sizeof(typename Kernel::Shared), stream);
        });
    });
}
