/* Where a thread block's tile lies, in the permute kernel, and what its two phases share. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_PLACE_CUH
#define PVI_CUDA_CONVERT_PERMUTE_PLACE_CUH

#include "cuda/convert/permute/args.h"
#include "cuda/device/interpreter.cuh"

namespace pvi {

using PermuteArgs = pvi_permute_args;

template <int Bytes>
using UnitOf = std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, uint8_t, uint16_t>,
                                  std::conditional_t<Bytes == 4, uint32_t, uint64_t>>;

/* `Spec::form` is the kernel's pvi_permute_form, here and in the two phases. */
template <class Spec> struct PermuteTile {
    static constexpr pvi_permute_form form = Spec::form;

    using Unit = UnitOf<form.unit_bytes>;
    using Float = std::conditional_t<form.in_f64 != 0, double, float>;

    /* The interpreter converts some items in pairs. */
    template <int Count> using Items = Fragment<(Count + 1) / 2 * 2, 0, form.to_bits, Float>;

    int64_t src_bit; /* These two are of the tile's first element. */
    int64_t dst_bit;
    uint32_t rows_moved = 0; /* How far it was moved back: in the rows' fields, and along them. */
    uint32_t run_moved;
    bool has_heads; /* Its rows start their runs. */
    bool has_tails;

    PVI_DEVICE PermuteTile(const PermuteArgs &args, uint32_t number)
        : src_bit(live(args.src.start)), dst_bit(live(args.dst.start)) {
        uint32_t run_wanted = 0;
        uint32_t run_last = 0;
        PVI_UNROLL_IF_COMPILED
        for (uint32_t place = 0; place < PVI_FIXED(args, grid_axes); place++) {
            const pvi_permute_grid_axis &axis = args.grid[place];
            const uint32_t wanted = axis.advance * take_digit(number, live(axis.tiles));
            const uint32_t origin = lesser(wanted, live(axis.last));
            rows_moved += (wanted - origin) * axis.field;
            src_bit += axis.src_step * origin;
            dst_bit += axis.dst_step * origin;
            if (place == args.rows.cut_place) {
                run_wanted = wanted;
                run_last = live(axis.last);
            }
        }
        run_moved = run_wanted - lesser(run_wanted, run_last);
        has_heads = run_wanted == 0;
        has_tails = run_wanted >= run_last;
    }

    /* The byte of shared memory that has the tile's first element. */
    PVI_DEVICE uint32_t first_byte(const PermuteArgs &args) const {
        constexpr uint32_t to_bits = form.to_bits;
        const uint32_t skew = static_cast<uint32_t>(dst_bit) & args.rows.skew_mask;
        return args.rows.first_byte + skew / to_bits * static_cast<uint32_t>(sizeof(Unit));
    }

    template <int Count>
    static PVI_DEVICE void convert(const PermuteArgs &args, const uint8_t *shared,
                                   Items<Count> &items) {
        items.run(args.bytecode, *reinterpret_cast<const Tables *>(shared), NoParams{});
    }
};

} // namespace pvi

#endif
