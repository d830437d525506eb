/* The kernel for rows of any width and alignment; any_args.h describes it. */
#include "cuda/convert/rows/any_load.cuh"
#include "cuda/convert/rows/any_store.cuh"
#include "cuda/convert/rows/params.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/interpreter.cuh"

namespace pvi {

/* A vector that starts at an odd column starts with an imaginary part. */
template <int N> struct SkewedParams : GroupParams<float, PVI_ANY_SECTIONS, N> {
    int32_t column;

    PVI_DEVICE uint32_t imaginary() const {
        return 0xaaaaaaaa >> (opaque(column) & 1);
    }
};

struct AnyRowsKernel {
    using Args = pvi_any_rows_args;
    static constexpr int resident_blocks = 4;

    /* A bit for each of a thread's items that is inside a row. */
    template <int N> static PVI_DEVICE uint32_t valid_items(const Args &args, const AnyPlace &at) {
        uint32_t valid = 0;
        PVI_UNROLL
        for (int k = 0; k < PVI_ANY_SECTIONS; k++) {
            if (at.exists >> k & 1) {
                const VectorPart inside = at.part(args, k);
                valid |= ((1U << inside.end) - (1U << inside.first)) << k * N;
            }
        }
        return valid;
    }

    /* Returns how many components were clipped. */
    template <int N>
    static PVI_DEVICE uint32_t convert_vectors(const Args &args, const Tables &tables,
                                               const AnyPlace &at) {
        Fragment<PVI_ANY_SECTIONS * N, 0, 0, float> fragment;
        SkewedParams<N> params = {{}, at.column};
        if (args.views != 0) {
            const int count = at.exists >= 8 ? 4 : at.exists >= 4 ? 3 : at.exists >= 2 ? 2 : 1;
            read_row_params(args.params, args.bytecode.conv, args.views,
                            {static_cast<uint32_t>(greater(at.column, 0)), at.row, at.plane}, count,
                            params.value);
        }
        read_any_vectors<N>(args, at, fragment.item);
        const uint32_t clipped = fragment.run(args.bytecode, tables, params);
        AnyStorer<N>::write(args, at, fragment.item);
        return clipped == 0 ? 0 : count_bits(clipped & valid_items<N>(args, at));
    }

    static PVI_DEVICE uint32_t convert(const Args &args, const Tables &tables, uint32_t number) {
        if (number >= args.threads) {
            return 0;
        }
        const AnyPlace at(args, number);
        if (at.exists == 0) {
            return 0;
        }
        if (at.is_near_edge && args.prefetches) {
            prefetch_row_ends(args, at);
        }
        return args.vector_items == 4 ? convert_vectors<4>(args, tables, at)
                                      : convert_vectors<8>(args, tables, at);
    }

    static PVI_DEVICE void prepare_tables(const Args &args, Tables &tables) {
        if (args.lookup_entries == 0 && !args.bytecode.needs_tables) {
            return;
        }
        for (const uint32_t thread : Threads()) {
            if (thread < args.lookup_entries) {
                tables.by_code[thread] = args.lookup[thread];
            } else if (args.bytecode.needs_tables) {
                fill_tables(args.bytecode.conv, args.levels, args.level_codes, tables, thread);
            }
        }
        barrier();
    }

    /* `convert_all(tables, thread)` returns how many of a thread's components were clipped. */
    template <class ConvertAll>
    static PVI_DEVICE void run_with(const Args &args, uint8_t *shared, ConvertAll convert_all) {
        Tables &tables = *reinterpret_cast<Tables *>(shared);
        prepare_tables(args, tables);
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            clipped[thread] = convert_all(tables, thread);
        }
        if (args.bytecode.counts) {
            add_counts(args.clipped, &tables.clipped, clipped);
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        run_with(args, shared, [&](const Tables &tables, uint32_t thread) {
            return convert(args, tables, block * PVI_BLOCK_THREADS + thread);
        });
    }
};

/* In a batch the tables are filled once, and the warps then go on without waiting for each other.
 */
template <>
PVI_DEVICE void run_blocks<AnyRowsKernel>(const pvi_any_rows_args &args, uint32_t first,
                                          uint32_t count, uint8_t *shared) {
    AnyRowsKernel::run_with(args, shared, [&](const Tables &tables, uint32_t thread) {
        const uint32_t end = (first + count) * PVI_BLOCK_THREADS;
        uint32_t clipped = 0;
        PVI_NO_UNROLL
        for (uint32_t number = first * PVI_BLOCK_THREADS + thread; number < end;
             number += PVI_BLOCK_THREADS) {
            clipped += AnyRowsKernel::convert(*opaque_shared(&args), tables, number);
        }
        return clipped;
    });
}

} // namespace pvi

pvi_entry pvi_any_rows_entry(void) {
    return pvi::both_entries<pvi::AnyRowsKernel>();
}
