/* The row kernel that does arithmetic. */
#ifndef PVI_CUDA_KERNELS_ROWS_CUH
#define PVI_CUDA_KERNELS_ROWS_CUH

#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/pieces.cuh"
#include "cuda/kernels/transform.cuh"

namespace pvi {

/* The parameters of `Count` pieces: numbers, or one value of a view for each piece. */
template <class Real, int Count, int Lanes> struct PieceParams {
    const pvi_vector_rule &vector;
    bool varies[PVI_GLOBAL_SCALE];
    const Real *value[PVI_GLOBAL_SCALE];

    template <class Operation>
    PVI_DEVICE void apply(int which, Real (&values)[Count * Lanes], Operation operation) const {
        if (varies[which]) {
            PVI_UNROLL
            for (int k = 0; k < Count * Lanes; k++) {
                values[k] = operation(values[k], value[which][k / Lanes]);
            }
        } else {
            PVI_UNROLL
            for (int k = 0; k < Count * Lanes; k++) {
                values[k] = operation(values[k], param_number<Real>(vector, which));
            }
        }
    }

    PVI_DEVICE void divide(Real (&values)[Count * Lanes]) const {
        if (!varies[PVI_SCALE]) {
            return divide_by<Count * Lanes>(values, param_number<Real>(vector, PVI_SCALE),
                                            vector.reciprocal);
        }
        PVI_UNROLL
        for (int piece = 0; piece < Count; piece++) {
            const Real scale = value[PVI_SCALE][piece];
            divide_by<Lanes>(values + piece * Lanes, scale, 1 / scale);
        }
    }
};

template <int From, int To> struct RowsKernel {
    using Args = pvi_rows_args;
    using Real = std::conditional_t<From == 64 || To == 64, double, float>;
    static constexpr int resident_blocks = 4;
    static constexpr int lanes = PVI_PIECE_LANES(From, To);
    static constexpr int count = lanes * From > PVI_CHUNK_BITS ? 512 / (lanes * From) : 4;
    /* Pieces that are transformed as one vector. */
    static constexpr int batch = (sizeof(Real) == 8 ? 8 : 16) / lanes;
    using Rows = Pieces<From, To, count>;
    using Vector = Transform<batch * lanes, From, To, Real>;

    struct Held {
        Words<Rows::src_bits> words[count];
        Real param[PVI_GLOBAL_SCALE][count];
    };

    static PVI_DEVICE int64_t param_bit(const pvi_kernel_param &param, Place at) {
        const uint32_t index[] = {at.piece * lanes, at.row, at.plane};
        int64_t bit = param.start;
        PVI_UNROLL
        for (int axis = 0; axis < PVI_ROW_AXES; axis++) {
            if (param.step[axis] != 0) {
                bit += param_offset(param, axis, index[axis]);
            }
        }
        return bit;
    }

    static PVI_DEVICE void read_params(const Args &args, const Place (&at)[count], Held &held) {
        PVI_UNROLL
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            const pvi_kernel_param &param = args.param[which];
            if (param.data) {
                uint32_t codes[count];
                PVI_UNROLL
                for (int i = 0; i < count; i++) {
                    codes[i] = static_cast<uint32_t>(load_param(param, param_bit(param, at[i])));
                }
                decode_params(param.format, codes, held.param[which]);
            }
        }
        if (args.param[PVI_SCALE].data && args.vector.rule.has[PVI_GLOBAL_SCALE]) {
            const Real global = global_scale<Real>(args.vector, args.param[PVI_GLOBAL_SCALE]);
            PVI_UNROLL
            for (int i = 0; i < count; i++) {
                held.param[PVI_SCALE][i] *= global;
            }
        }
    }

    static PVI_DEVICE void read(const Args &args, uint32_t block, uint32_t thread, bool with_params,
                                Held &held) {
        Place at[count];
        PVI_UNROLL
        for (int i = 0; i < count; i++) {
            at[i] = Rows::place(args.layout, Rows::number(block, thread, i));
            held.words[i] = Rows::read(args.layout, at[i]);
        }
        if (with_params) {
            read_params(args, at, held);
        }
        if (args.layout.src_big_endian) {
            PVI_UNROLL
            for (int i = 0; i < count; i++) {
                swap_order<From>(held.words[i]);
            }
        }
    }

    /* Returns how many components were clipped. */
    static PVI_DEVICE uint32_t convert(const Args &args, const Tables &tables, uint32_t block,
                                       uint32_t thread, const Held &held) {
        uint32_t clipped = 0;
        PVI_UNROLL
        for (int first = 0; first < count; first += batch) {
            typename Vector::Code codes[batch * lanes];
            PVI_UNROLL
            for (int k = 0; k < batch * lanes; k++) {
                codes[k] = code_at<From>(held.words[first + k / lanes], k % lanes);
            }
            const auto varies = [&](int which) { return args.param[which].data != nullptr; };
            const PieceParams<Real, batch, lanes> params = {
                args.vector,
                {varies(0), varies(1), varies(2)},
                {&held.param[0][first], &held.param[1][first], &held.param[2][first]}};
            Vector transform = {args.vector, tables, 0xaaaa, 0};
            transform.run(params, codes);
            PVI_UNROLL
            for (int i = 0; i < batch; i++) {
                const uint32_t number = Rows::number(block, thread, first + i);
                Words<Rows::dst_bits> words = pack<To, lanes>(&codes[i * lanes]);
                if (args.layout.dst_big_endian) {
                    swap_order<To>(words);
                }
                if (number < args.layout.pieces) {
                    Rows::write(args.layout, Rows::place(args.layout, number), words);
                    if (args.vector.counts) {
                        clipped += count_bits(transform.clipped >> i * lanes & ((1U << lanes) - 1));
                    }
                }
            }
        }
        return clipped;
    }

    static PVI_DEVICE void finish(const Args &args, Tables &tables, uint32_t block,
                                  PerThread<Held> &held) {
        PerThread<uint32_t> clipped;
        each_thread([&](uint32_t thread) {
            clipped[thread] = convert(args, tables, block, thread, held[thread]);
        });
        if (args.vector.counts) {
            add_counts(args.clipped, &tables.clipped, clipped);
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        Tables &tables = *reinterpret_cast<Tables *>(shared);
        PerThread<Held> held;
        each_thread(
            [&](uint32_t thread) { read(args, block, thread, args.has_views, held[thread]); });
        if ((From <= 8 || To <= 8) && args.vector.needs_tables) {
            each_thread([&](uint32_t thread) {
                fill_tables(args.vector, args.levels, args.level_codes, tables, thread);
            });
            barrier();
        }
        finish(args, tables, block, held);
    }
};

template <int... Sources> pv_status launch_rows(const pvi_rows_args &args, pv_stream stream) {
    return with_width<Sources...>(args.vector.rule.from.bits, [&](auto from) {
        return with_width<1, 2, 4, 8, 16, 32, 64>(
            args.vector.rule.to.bits, [&](auto to) -> pv_status {
                constexpr int From = decltype(from)::value;
                constexpr int To = decltype(to)::value;
                if constexpr (PVI_ROWS_BUILT(From, To)) {
                    using Kernel = RowsKernel<From, To>;
                    return launch<Kernel>(args, Kernel::Rows::blocks(args.layout), sizeof(Tables),
                                          stream);
                } else {
                    return PV_ERR_UNSUPPORTED;
                }
            });
    });
}

} // namespace pvi

#endif
