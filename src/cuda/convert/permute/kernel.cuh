/* The permute kernel; args.h describes it. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_KERNEL_CUH
#define PVI_CUDA_CONVERT_PERMUTE_KERNEL_CUH

#include "cuda/convert/permute/load.cuh"
#include "cuda/convert/permute/store.cuh"
#include "cuda/device/entry.cuh"

namespace pvi {

/* A built-in instance has one form for each pair of widths. */
template <int From, int To> struct PermuteBuiltIn {
    static constexpr pvi_permute_form form = pvi_permute_built_form(From, To);
    static constexpr int resident_blocks = form.is_affine ? 5 : 4;
    static constexpr int piece_bits = PVI_PERMUTE_BUILT_PIECE_BITS;
};

#ifdef PVI_JOB_WORDS

#define PVI_PERMUTE_KNOWN(member) PVI_KNOWN(PermuteArgs, member)

struct PermuteCompiled {
    static constexpr pvi_permute_form form = {
        PVI_PERMUTE_KNOWN(form.to_bits),        PVI_PERMUTE_KNOWN(form.unit_bytes),
        PVI_PERMUTE_KNOWN(form.converts_first), PVI_PERMUTE_KNOWN(form.in_f64),
        PVI_PERMUTE_KNOWN(form.has_planes),     PVI_PERMUTE_KNOWN(form.is_affine),
        PVI_PERMUTE_KNOWN(form.items),          PVI_PERMUTE_KNOWN(form.strides),
        PVI_PERMUTE_KNOWN(form.load_bits),      PVI_PERMUTE_KNOWN(form.loads),
        PVI_PERMUTE_KNOWN(form.vector_bits),    PVI_PERMUTE_KNOWN(form.part_bits),
        PVI_PERMUTE_KNOWN(form.vectors),        PVI_PERMUTE_KNOWN(form.place_bits)};
    static constexpr int resident_blocks = 6;
    static constexpr int item_width = PVI_PERMUTE_KNOWN(pieces.item_width);

    static constexpr int item_bit(int item) {
        constexpr int minor = PVI_PERMUTE_KNOWN(pieces.minor_length);
        constexpr int major_bits = PVI_PERMUTE_KNOWN(pieces.major_bits)
                                   << PVI_PERMUTE_KNOWN(pieces.plane_shift);
        return item / minor * major_bits + item % minor * PVI_PERMUTE_KNOWN(pieces.minor_bits);
    }

    static constexpr int piece_bits = PVI_PERMUTE_KNOWN(pieces.bits);
};

#endif

template <class Spec> struct PermuteKernel {
    using Args = PermuteArgs;
    static constexpr int resident_blocks = Spec::resident_blocks;

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        const PermuteTile<Spec> tile(args, block);
        if (PVI_FIXED(args, bytecode.needs_tables)) {
            for (const uint32_t thread : Threads()) {
                fill_tables(args.bytecode.conv, args.levels, args.level_codes,
                            *reinterpret_cast<Tables *>(shared), thread);
            }
            barrier();
        }
        for (const uint32_t thread : Threads()) {
            PermuteRows<Spec>::list(args, tile, shared, thread);
            PermuteLoader<Spec>::run(args, tile, shared, thread);
        }
        barrier();
        for (const uint32_t thread : Threads()) {
            PermuteStorer<Spec>::run(args, tile, shared, thread);
        }
    }
};

template <int... Sources> pvi_entry permute_entry(pvi_kernel kernel) {
    return with_width<Sources...>(kernel.from_bits, [&](auto from) {
        return with_width<1, 2, 4, 8, 16, 32, 64>(kernel.to_bits, [&](auto to) -> pvi_entry {
            constexpr int From = decltype(from)::value;
            constexpr int To = decltype(to)::value;
            if constexpr (PVI_PERMUTE_BUILT(From, To)) {
                return direct_entry<PermuteKernel<PermuteBuiltIn<From, To>>>();
            } else {
                return {};
            }
        });
    });
}

} // namespace pvi

#endif
