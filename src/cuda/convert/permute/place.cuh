/* Where a thread block's tile lies, in the permute kernel, and what its two phases share. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_PLACE_CUH
#define PVI_CUDA_CONVERT_PERMUTE_PLACE_CUH

#include "cuda/convert/permute/args.h"
#include "cuda/device/interpreter.cuh"

namespace pvi {

/* Calls `step` with each Constant from `First` to before `End`. */
template <int First, int End, class Step> PVI_DEVICE void each_constant(Step step) {
    if constexpr (First < End) {
        step(Constant<First>{});
        each_constant<First + 1, End>(step);
    }
}

/* Divides a number of less than 2^32 / `Divisor` in place, and returns the remainder. Given the
 * plain operators, the compiler would work in 16 bits, and spend more on masking than on dividing.
 */
template <uint32_t Divisor> PVI_DEVICE uint32_t take_digit(uint32_t &number) {
    constexpr bool is_shift = (Divisor & (Divisor - 1)) == 0;
    const uint32_t rest =
        is_shift ? number / Divisor : multiply_high(number, UINT32_MAX / Divisor + 1);
    const uint32_t digit = number - rest * Divisor;
    number = rest;
    return digit;
}

template <int Bytes>
using UnitOf = std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, uint8_t, uint16_t>,
                                  std::conditional_t<Bytes == 4, uint32_t, uint64_t>>;

/* `Spec::shape` is the job's pvi_permute_shape, here and in the two phases. */
template <class Spec> struct PermuteTile {
    static constexpr pvi_permute_shape shape = Spec::shape;
    static constexpr int cut_axis = shape.run_axes - 1;

    using Unit = UnitOf<shape.unit_bytes>;
    using Float = std::conditional_t<shape.in_f64 != 0, double, float>;

    /* The interpreter converts some items in pairs. */
    template <int Count> using Items = Fragment<(Count + 1) / 2 * 2, 0, 0, Float>;

    int64_t src_bit; /* These two are of the tile's first element. */
    int64_t dst_bit;
    uint32_t moved_back[PVI_KERNEL_AXES];
    bool has_heads; /* Its rows start their runs. */
    bool has_tails;

    PVI_DEVICE PermuteTile(const pvi_permute_args &args, uint32_t number)
        : src_bit(live(args.src.start)), dst_bit(live(args.dst.start)) {
        each_constant<0, shape.rank>([&](auto place) {
            constexpr int axis = shape.tile_order[decltype(place)::value];
            constexpr uint32_t tile = shape.tile[axis];
            constexpr uint32_t advance = tile - (axis == cut_axis ? shape.overlap : 0);
            const bool is_whole = args.extent[axis] == tile;
            const uint32_t wanted = advance * take_digit(number, live(args.tiles[axis]));
            const uint32_t last = live(args.extent[axis]) - tile;
            const uint32_t origin = is_whole ? 0 : tile == 1 ? wanted : lesser(wanted, last);
            moved_back[axis] = is_whole ? 0 : wanted - origin;
            src_bit += args.src.step[axis] * origin;
            dst_bit += args.dst.step[axis] * origin;
            if constexpr (axis == cut_axis) {
                has_heads = is_whole || wanted == 0;
                has_tails = is_whole || wanted >= last;
            }
        });
    }

    /* The place in shared memory of the tile's first element. */
    PVI_DEVICE uint8_t *first_unit(uint8_t *shared) const {
        constexpr uint32_t vector_bits = shape.vector_bits;
        constexpr uint32_t to_bits = shape.to_bits;
        constexpr bool has_skew = shape.row_alignment < shape.vector_bits;
        constexpr bool may_move = shape.run_step % shape.vector_bits != 0;
        constexpr uint32_t first_byte = shape.first_unit_byte;
        const uint32_t skew =
            has_skew || may_move ? static_cast<uint32_t>(dst_bit) % vector_bits / to_bits : 0;
        return shared + first_byte + skew * sizeof(Unit);
    }

    template <int Count>
    static PVI_DEVICE void convert(const pvi_permute_args &args, const uint8_t *shared,
                                   Items<Count> &items) {
        items.run(args.bytecode, *reinterpret_cast<const Tables *>(shared),
                  GroupParams<Float, 1, Count>{});
    }
};

} // namespace pvi

#endif
