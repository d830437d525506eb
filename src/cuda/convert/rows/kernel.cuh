/* The aligned row kernel that runs bytecode. A thread loads one vector from each section, converts
 * them in registers, and stores them. It is compiled for each pair of widths: see args.h. */
#ifndef PVI_CUDA_CONVERT_ROWS_KERNEL_CUH
#define PVI_CUDA_CONVERT_ROWS_KERNEL_CUH

#include "cuda/convert/rows/params.cuh"
#include "cuda/convert/rows/vectors.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/interpreter.cuh"

namespace pvi {

template <int From, int To, bool ForPairs = false> struct RowsKernel {
    using Args = pvi_rows_args;
    using Float = std::conditional_t<From == 64 || To == 64, double, float>;
    static constexpr int items = PVI_VECTOR_ITEMS(From, To);
    static constexpr int sections = PVI_SECTIONS(From, To);
    /* How many of a thread's vectors are converted together, as one fragment of at most 32
     * items. */
    static constexpr int fragment_vectors = sections * items > 32 ? 32 / items : sections;
    /* Encoding 32 items into small codes takes more than 64 registers. */
    static constexpr int resident_blocks = fragment_vectors * items == 32 && To <= 8 ? 3 : 4;
    using Rows = RowVectors<From, To, items, sections>;

    /* What a thread keeps in registers between loading and converting. */
    struct Held {
        VectorPlace at;
        Words<Rows::src_bits> words[sections];
        Float param[PVI_GLOBAL_SCALE][sections];
    };

    static PVI_DEVICE void read_params(const Args &args, Held &held) {
        const VectorPlace &at = held.at;
        PVI_UNROLL
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            if (args.views >> which & 1) {
                const pvi_kernel_param &param = args.params.param[which];
                read_row_param(
                    args.params, args.bytecode.conv, which,
                    param_offset(param, 0, at.vector * items) + param_offset(param, 1, at.row) +
                        param_offset(param, 2, at.plane),
                    [&](int section) { return at.has_section(args.layout, section); },
                    held.param[which]);
            }
        }
    }

    /* Converts and stores the sections from `First` on. Returns how many components were
     * clipped. */
    template <int First>
    static PVI_DEVICE uint32_t convert(const Args &args, const Tables &tables, const Held &held) {
        Fragment<fragment_vectors * items, From, To, Float> fragment;
        fragment.each([&](int k) {
            fragment.item[k] = code_at<From>(held.words[First + k / items], k % items);
        });
        GroupParams<Float, fragment_vectors, items> params;
        PVI_UNROLL
        for (int i = 0; i < PVI_GLOBAL_SCALE * fragment_vectors; i++) {
            params.value[i / fragment_vectors][i % fragment_vectors] =
                held.param[i / fragment_vectors][First + i % fragment_vectors];
        }
        const uint32_t clipped_items = fragment.run(args.bytecode, tables, params);

        Words<Rows::dst_bits> words[fragment_vectors];
        PVI_UNROLL
        for (int i = 0; i < fragment_vectors; i++) {
            words[i] = pack<To, items>(&fragment.item[i * items]);
        }
        swap_orders<To>(args.layout.dst.big_endian, words);
        VectorPlace at = held.at;
        /* This saves registers, except where many f64 items make few bytes. */
        if constexpr (From < 64 || To > 8) {
            forget(at.vector, at.row, at.plane);
        }
        Rows::template write<First, First + fragment_vectors>(
            args.layout, at, [&](int section) { return words[section - First]; });
        uint32_t clipped = 0;
        if (clipped_items != 0) {
            PVI_UNROLL
            for (int i = 0; i < fragment_vectors; i++) {
                const uint32_t in_vector = clipped_items >> i * items & ((1U << items) - 1);
                clipped += held.at.has_section(args.layout, First + i) ? count_bits(in_vector) : 0;
            }
        }
        if constexpr (First + fragment_vectors < sections) {
            clipped += convert<First + fragment_vectors>(args, tables, held);
        }
        return clipped;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        Tables &tables = *reinterpret_cast<Tables *>(shared);
        PerThread<Held> held;
        for (const uint32_t thread : Threads()) {
            held[thread] = {find_place<ForPairs>(args.layout, block, thread), {}, {}};
            Rows::read(args.layout, held[thread].at, held[thread].words);
            if (PVI_FIXED(args, views) != 0) {
                read_params(args, held[thread]);
            }
        }
        if ((From <= 8 || To <= 8) && PVI_FIXED(args, bytecode.needs_tables)) {
            for (const uint32_t thread : Threads()) {
                fill_tables(args.bytecode.conv, args.levels, args.level_codes, tables, thread);
            }
            barrier();
        }
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            swap_orders<From>(args.layout.src.big_endian, held[thread].words);
            clipped[thread] = convert<0>(args, tables, held[thread]);
        }
        if (PVI_FIXED(args, bytecode.counts)) {
            add_counts(live(args.clipped), &tables.clipped, clipped);
        }
    }
};

template <int... Sources> pvi_entry rows_entry(pvi_kernel kernel) {
    return with_width<Sources...>(kernel.from_bits, [&](auto from) {
        return with_width<1, 2, 4, 8, 16, 32, 64>(kernel.to_bits, [&](auto to) -> pvi_entry {
            constexpr int From = decltype(from)::value;
            constexpr int To = decltype(to)::value;
            if constexpr (PVI_ROWS_PAIRED(From, To)) {
                return paired_entries<RowsKernel<From, To>, RowsKernel<From, To, true>>();
            } else if constexpr (PVI_ROWS_BUILT(From, To)) {
                return direct_entry<RowsKernel<From, To>>();
            } else {
                return {};
            }
        });
    });
}

} // namespace pvi

#endif
