/* The tile kernel; tiles.h describes it. */
#ifndef PVI_CUDA_KERNELS_TILES_CUH
#define PVI_CUDA_KERNELS_TILES_CUH

#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/lines.cuh"
#include "cuda/kernels/transform.cuh"

namespace pvi {

static_assert(sizeof(Tables) == PVI_TILE_TABLE_BYTES);

/* A slot's first index on each axis of the box. */
struct Slot {
    uint32_t index[PVI_BOX_AXES];

    template <class Step> PVI_DEVICE uint32_t offset(const Step *step) const {
        uint32_t sum = 0;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            sum += static_cast<uint32_t>(step[a]) * index[a];
        }
        return sum;
    }
};

/* The parameters of a slot: numbers, or entries of their images. */
template <int N, class Real> struct SlotParams {
    const pvi_tiles_args &args;
    const uint8_t *shared;
    const Slot &slot;

    PVI_DEVICE const Real *entry(int which) const {
        const pvi_param_image &image = args.image[which];
        uint32_t number = 0;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            number += (slot.index[a] >> image.shift[a]) * image.step[a];
        }
        return reinterpret_cast<const Real *>(shared + image.start_byte) + number;
    }

    PVI_DEVICE Real of_lane(int which, int lane) const {
        return args.image[which].count == 0 ? param_number<Real>(args.vector, which)
                                            : entry(which)[args.image[which].lane[lane]];
    }

    template <class Operation>
    PVI_DEVICE void apply(int which, Real (&values)[N], Operation operation) const {
        if (args.image[which].lanes_differ) {
            const Real *first = entry(which);
            PVI_UNROLL
            for (int k = 0; k < N; k++) {
                values[k] = operation(values[k], first[args.image[which].lane[k]]);
            }
            return;
        }
        const Real value = of_lane(which, 0);
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            values[k] = operation(values[k], value);
        }
    }

    PVI_DEVICE void divide(Real (&values)[N]) const {
        if (args.image[PVI_SCALE].lanes_differ) {
            return apply(PVI_SCALE, values, [](Real x, Real by) { return x / by; });
        }
        const Real scale = of_lane(PVI_SCALE, 0);
        divide_by<N>(values, scale,
                     args.image[PVI_SCALE].count == 0 ? args.vector.reciprocal : 1 / scale);
    }
};

template <class Params>
PVI_DEVICE_CALL pvi_coded apply_scalar(const pvi_tiles_args &args, const Params &params, int lane,
                                       uint64_t index, uint64_t code) {
    /* The slot's scale is already the one in effect, so the global scale here is 1. */
    const pvi_inputs in = {{params.of_lane(PVI_SCALE, lane), params.of_lane(PVI_ZERO_POINT, lane),
                            params.of_lane(PVI_OFFSET, lane), 1},
                           index,
                           args.table.levels.value,
                           args.table.levels.code};
    return pvi_apply(&args.vector.rule, &in, code);
}

template <int N, class Real, bool Scalar> struct TilesKernel {
    using Args = pvi_tiles_args;
    using Vector = Transform<N, 0, 0, Real>;
    using Code = typename Vector::Code;
    using Image = Lanes<N, Code>;
    static constexpr int resident_blocks = sizeof(Real) == 8 ? 3 : 4;

    /* What every slot of a tile needs. */
    struct Origins {
        uint32_t in[2];
        uint32_t out;
        int64_t index;
    };

    /* The scalar function's values are doubles whatever the arithmetic type. */
    static PVI_DEVICE Real in_arithmetic_type(const Args &args, Real value) {
        return Scalar ? static_cast<Real>(pvi_step(&args.vector.rule, value)) : value;
    }

    static PVI_DEVICE Real view_value(const Args &args, const pvi_kernel_param &param,
                                      int64_t bit) {
        return Scalar && !args.vector.rule.wide ? param_value<float>(param, bit)
                                                : param_value<Real>(param, bit);
    }

    static PVI_DEVICE Real stage_entry(const Args &args, const Tile &tile, int which,
                                       uint32_t number) {
        const pvi_kernel_param &param = args.param[which];
        const pvi_param_image &image = args.image[which];
        const pvi_rule &rule = args.vector.rule;
        Real value = static_cast<Real>(rule.number[which]);
        if (param.data) {
            int64_t bit = param.start;
            PVI_UNROLL
            for (int a = 0; a < PVI_KERNEL_AXES; a++) {
                if (param.step[a] != 0) {
                    const uint32_t within = a < PVI_BOX_AXES ? take_digit(number, image.entries[a])
                                                                   << image.shift[a]
                                                             : 0;
                    bit += param_offset(param, a,
                                        lesser(tile.origin[a] + within, args.axis[a].extent - 1));
                }
            }
            value = view_value(args, param, bit);
        }
        if (which == PVI_SCALE && rule.has[PVI_GLOBAL_SCALE]) {
            const pvi_kernel_param &global = args.param[PVI_GLOBAL_SCALE];
            value = in_arithmetic_type(
                args, value * (global.data ? view_value(args, global, global.start)
                                           : param_number<Real>(args.vector, PVI_GLOBAL_SCALE)));
        }
        return value;
    }

    static PVI_DEVICE void stage_params(const Args &args, const Tile &tile, uint8_t *shared,
                                        uint32_t thread) {
        PVI_NO_UNROLL
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            Real *entries = reinterpret_cast<Real *>(shared + args.image[which].start_byte);
            PVI_NO_UNROLL
            for (uint32_t i = thread; i < args.image[which].count; i += PVI_BLOCK_THREADS) {
                entries[i] = stage_entry(args, tile, which, i);
            }
        }
    }

    static PVI_DEVICE void prepare(const Args &args, const Tile &tile, uint8_t *shared,
                                   uint32_t thread) {
        Tables &tables = *reinterpret_cast<Tables *>(shared);
        if (args.vector.route == PVI_ROUTE_LOOKUP && thread < 2 << PVI_LOOKUP_BITS) {
            store(shared + 4 * thread, args.table.lookup[thread]);
        }
        if (args.vector.needs_tables) {
            fill_tables(args.vector, args.table.levels.value, args.table.levels.code, tables,
                        thread);
        }
        if (args.has_param_images) {
            stage_params(args, tile, shared, thread);
        }
        PVI_NO_UNROLL
        for (uint32_t chunk = thread; chunk < args.clear_chunks; chunk += PVI_BLOCK_THREADS) {
            store(shared + args.clear_first_byte + chunk * sizeof(Chunk), Chunk{});
        }
    }

    static PVI_DEVICE void read(const Args &args, const Origins &origins, const uint8_t *shared,
                                const Slot &slot, Code (&codes)[N]) {
        const pvi_access &high = args.read[0];
        const uint32_t bit = origins.in[0] + slot.offset(high.step);
        if (high.mode == PVI_ACCESS_NONE) {
            Image::each([&](int k) { codes[k] = 0; });
        } else if (high.mode <= PVI_ACCESS_REVERSED) {
            Image::read_dense(high, shared, bit, codes);
        } else {
            Image::gather(high, shared, bit, codes);
        }
        const pvi_access &low = args.read[1];
        if (low.mode != PVI_ACCESS_NONE) {
            Code low_codes[N];
            Image::gather(low, shared, origins.in[1] + slot.offset(low.step), low_codes);
            Image::each([&](int k) { codes[k] = codes[k] << low.bits | low_codes[k]; });
        }
    }

    static PVI_DEVICE void write(const Args &args, const Origins &origins, uint8_t *shared,
                                 const Slot &slot, uint32_t valid, Code (&codes)[N]) {
        if (args.write[0].mode == PVI_ACCESS_DENSE) {
            return Image::write_dense(args.write[0], shared,
                                      origins.out + slot.offset(args.write[0].step), codes);
        }
        PVI_NO_UNROLL
        for (int which = 0; which < 2 && args.write[which].mode != PVI_ACCESS_NONE; which++) {
            const pvi_access &access = args.write[which];
            Code piece[N];
            Image::each([&](int k) { piece[k] = codes[k] >> access.shift; });
            Image::scatter(access, shared, origins.out + access.start + slot.offset(access.step),
                           valid, args.out.congruent, piece);
        }
    }

    /* Returns the lanes that were clipped. */
    static PVI_DEVICE uint32_t transform(const Args &args, const Origins &origins,
                                         const uint8_t *shared, const Slot &slot,
                                         Code (&codes)[N]) {
        const SlotParams<N, Real> params = {args, shared, slot};
        if constexpr (Scalar) {
            int64_t index = origins.index;
            for (int a = 0; a < PVI_BOX_AXES; a++) {
                index += args.index_step[a] * slot.index[a];
            }
            uint32_t clipped = 0;
            Image::each([&](int k) {
                const pvi_coded coded = apply_scalar(
                    args, params, k, static_cast<uint64_t>(index + args.index_lane[k]), codes[k]);
                codes[k] = coded.code;
                clipped |= uint32_t{coded.clipped} << k;
            });
            return clipped;
        } else {
            uint32_t imaginary = 0;
            if (args.has_index) {
                const uint32_t odd =
                    (static_cast<uint32_t>(origins.index) + slot.offset(args.index_step)) & 1;
                imaginary = odd ? ~args.odd_lanes : args.odd_lanes;
            }
            Vector vector = {args.vector, *reinterpret_cast<const Tables *>(shared), imaginary, 0};
            if (args.vector.route == PVI_ROUTE_LOOKUP) {
                if (args.has_index) {
                    Image::each(
                        [&](int k) { codes[k] |= (imaginary >> k & 1) << PVI_LOOKUP_BITS; });
                }
                Image::each([&](int k) { codes[k] = load<uint32_t>(shared + 4 * codes[k]); });
            } else if (args.vector.route == PVI_ROUTE_FILL) {
                const uint64_t *fill = args.vector.rule.fill;
                Image::each([&](int k) {
                    codes[k] = static_cast<Code>(imaginary >> k & 1 ? fill[1] : fill[0]);
                });
            } else {
                vector.run(params, codes);
            }
            return vector.clipped;
        }
    }

    /* The lanes of a slot that are inside the array. */
    static PVI_DEVICE uint32_t valid_lanes(const Args &args, const Tile &tile, const Slot &slot) {
        uint32_t room = UINT32_MAX;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            room &= (tile.extent[a] - slot.index[a]) | args.off_lane_axis[a];
        }
        uint32_t valid = (1U << N) - 1;
        if (args.lane_index[N - 1] >= room) {
            valid = 0;
            Image::each([&](int k) { valid |= uint32_t{args.lane_index[k] < room} << k; });
        }
        return valid;
    }

    static PVI_DEVICE uint32_t convert_slots(const Args &args, const Tile &tile,
                                             const Origins &origins, uint8_t *shared,
                                             uint32_t thread) {
        uint32_t clipped = 0;
        PVI_NO_UNROLL
        for (uint32_t item = thread; item < args.slot_count; item += PVI_BLOCK_THREADS) {
            Slot slot = {};
            uint32_t number = item;
            bool inside = true;
            PVI_UNROLL
            for (int a = 0; a < PVI_BOX_AXES; a++) {
                if (args.slots[a].value > 1) {
                    slot.index[a] = take_digit(number, args.slots[a]) * args.slot_stride[a];
                    inside &= slot.index[a] < tile.extent[a];
                }
            }
            if (!inside) {
                continue;
            }
            Code codes[N];
            read(args, origins, shared, slot, codes);
            const uint32_t clipped_lanes = transform(args, origins, shared, slot, codes);
            uint32_t valid = 0;
            if (args.vector.counts || args.write[0].mode != PVI_ACCESS_DENSE) {
                valid = valid_lanes(args, tile, slot);
                clipped += count_bits(clipped_lanes & valid);
            }
            write(args, origins, shared, slot, valid, codes);
        }
        return clipped;
    }

    /* Returns where the tile's first element lands. */
    static PVI_DEVICE uint32_t bring_in(const pvi_lines &given, const Tile &tile, uint8_t *shared) {
        if (given.count == 0) {
            return 0;
        }
        const Lines lines(given, tile);
        each_thread([&](uint32_t thread) { lines.copy_in(shared, thread); });
        return static_cast<uint32_t>(lines.image_origin);
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        const Tile tile(args, block);
        const Origins origins = {
            {bring_in(args.in[0], tile, shared), bring_in(args.in[1], tile, shared)},
            args.out.congruent ? bring_in(args.out, tile, shared)
                               : static_cast<uint32_t>(args.out.image_start),
            args.has_index ? tile.position(args.index_start, args.index_step) : 0};
        each_thread([&](uint32_t thread) {
            prepare(args, tile, shared, thread);
            finish_copies();
        });
        barrier();
        PerThread<uint32_t> clipped;
        each_thread([&](uint32_t thread) {
            clipped[thread] = convert_slots(args, tile, origins, shared, thread);
        });
        const Lines out(args.out, tile);
        barrier();
        each_thread([&](uint32_t thread) { out.copy_out(shared, thread); });
        if (args.vector.counts) {
            add_counts(args.clipped, &reinterpret_cast<Tables *>(shared)->clipped, clipped);
        }
    }
};

template <int N, class Real, bool Scalar>
pv_status launch_tiles(const pvi_tiles_args &args, pv_stream stream) {
    return launch<TilesKernel<N, Real, Scalar>>(args, args.blocks, args.shared_bytes, stream);
}

} // namespace pvi

#endif
