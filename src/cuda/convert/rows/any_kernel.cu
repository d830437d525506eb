/* The kernel for rows of any width and alignment; any_args.h describes it. */
#include "cuda/convert/rows/any_load.cuh"
#include "cuda/convert/rows/any_store.cuh"
#include "cuda/convert/rows/params.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/interpreter.cuh"

namespace pvi {

struct AnyShared {
    Tables tables;
    uint32_t end; /* In a batch, the number after that of the thread block's last thread. */
    /* Only a job that has parameter views is given the room for these. */
    alignas(16) float params[PVI_GLOBAL_SCALE][PVI_ANY_SECTIONS][PVI_BLOCK_THREADS];
};

static_assert(sizeof(AnyShared) == PVI_ANY_SHARED_BYTES + PVI_ANY_PARAM_BYTES);

/* A thread's parameters, one value for each section. They wait in shared memory, so that jobs
 * without any have the registers for other things. */
struct AnyParams {
    static constexpr bool is_in_tile = false;
    static constexpr int groups = 4;
    using InRegisters = GroupParams<float, groups, PVI_ANY_FRAGMENT_ITEMS / groups>;

    const pvi_any_rows_args &args;
    AnyShared &common;
    uint32_t thread;
    const AnyPlace &at;
    uint32_t first_section; /* Of the fragment. */

    PVI_DEVICE float &stored(int which, uint32_t section) const {
        return common.params[which][section][opaque(thread)];
    }

    PVI_DEVICE void read() const {
        const int count = at.exists >= 8   ? 4
                          : at.exists >= 4 ? 3
                                           : lesser(static_cast<int>(at.exists), 2);
        float value[PVI_GLOBAL_SCALE][PVI_ANY_SECTIONS] = {};
        read_row_params(args.params, args.bytecode.conv, args.views,
                        {static_cast<uint32_t>(greater(at.column, 0)), at.row, at.plane}, count,
                        value);
        PVI_UNROLL
        for (int i = 0; i < PVI_GLOBAL_SCALE * PVI_ANY_SECTIONS; i++) {
            stored(i / PVI_ANY_SECTIONS, i % PVI_ANY_SECTIONS) =
                value[i / PVI_ANY_SECTIONS][i % PVI_ANY_SECTIONS];
        }
    }

    PVI_DEVICE InRegisters fetch(int which) const {
        const uint32_t halving = opaque(args.vector_items) / 8;
        InRegisters params = {};
        PVI_UNROLL
        for (uint32_t group = 0; group < groups; group++) {
            params.value[which][group] = stored(which, first_section + (group >> halving));
        }
        return params;
    }

    /* A vector that starts at an odd column starts with an imaginary part. */
    PVI_DEVICE uint32_t imaginary() const {
        return 0xaaaaaaaa >> (opaque(at.column) & 1);
    }

    template <int Which, class Use> PVI_DEVICE void with_param(Use use) const {
        fetch(Which).template with_param<Which>(use);
    }

    PVI_DEVICE void divide(float *values) const {
        fetch(PVI_SCALE).divide(values);
    }
};

struct AnyRowsKernel {
    using Args = pvi_any_rows_args;
    static constexpr int resident_blocks = 4;

    /* A bit for each item of a fragment that is inside a row. */
    static PVI_DEVICE uint32_t valid_items(const Args &args, const AnyPlace &at) {
        uint32_t valid = 0;
        PVI_NO_UNROLL
        for (int k = 0; k * args.vector_items < PVI_ANY_FRAGMENT_ITEMS; k++) {
            if (at.exists >> k & 1) {
                const VectorPart inside = at.part(args, k);
                valid |= ((1U << inside.end) - (1U << inside.first)) << k * args.vector_items;
            }
        }
        return valid;
    }

    /* Converts the vectors of the thread `number`, which is before `end`. They are one fragment or
     * two. Returns how many components were clipped. */
    static PVI_DEVICE uint32_t convert(const Args &args, AnyShared &common, uint32_t thread,
                                       uint32_t number, uint32_t end) {
        if (args.views != 0) {
            /* The place is found twice, so that it takes no registers while this runs. */
            const AnyPlace first(args, opaque(number), 0);
            AnyParams{args, common, thread, first, 0}.read();
        }
        AnyPlace at(args, number, end);
        if (at.exists == 0) {
            return 0;
        }
        if (at.is_near_edge && args.prefetches) {
            prefetch_row_ends(args, at);
        }
        AnyParams params = {args, common, thread, at, 0};
        AnyVectors vectors = read_any_vectors(args, at);
        uint32_t clipped = 0;
        PVI_NO_UNROLL
        do {
            Fragment<PVI_ANY_FRAGMENT_ITEMS, 0, 0, float> fragment;
            if (args.vector_items == 4) {
                AnyExtractor<4>{args, vectors, fragment.item}.run();
            } else {
                AnyExtractor<8>{args, vectors, fragment.item}.run();
            }
            vectors = {{vectors.section[2], vectors.section[3]}};
            const uint32_t clipped_items = fragment.run(args.bytecode, common.tables, params);
            clipped += clipped_items == 0 ? 0 : count_bits(clipped_items & valid_items(args, at));
            if (args.vector_items == 4) {
                AnyStorer<4>::write(args, at, fragment.item);
                break;
            }
            AnyStorer<8>::write(args, at, fragment.item);
            at.skip_sections(args, 2);
            params.first_section = 2;
        } while (at.exists != 0);
        return clipped;
    }

    static PVI_DEVICE void fill_entry(const Args &args, Tables &tables, uint32_t thread) {
        if (thread < args.lookup_entries) {
            tables.by_code[thread] = args.lookup[thread];
        } else if (args.bytecode.needs_tables) {
            fill_tables(args.bytecode.conv, args.levels, args.level_codes, tables, thread);
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        AnyShared &common = *reinterpret_cast<AnyShared *>(shared);
        if (args.lookup_entries != 0 || args.bytecode.needs_tables) {
            for (const uint32_t thread : Threads()) {
                fill_entry(args, common.tables, thread);
            }
            barrier();
        }
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            const uint32_t number = block * PVI_BLOCK_THREADS + thread;
            clipped[thread] =
                number < args.threads ? convert(args, common, thread, number, args.threads) : 0;
        }
        if (args.bytecode.counts) {
            add_counts(args.clipped, &common.tables.clipped, clipped);
        }
    }
};

/* A batch fills the tables once, and its warps then go on without waiting for each other. The
 * loop's end and its sum lie in shared memory, because they would be spilled from registers. */
template <>
PVI_DEVICE void run_blocks<AnyRowsKernel>(const pvi_any_rows_args &args, uint32_t first,
                                          uint32_t count, uint8_t *shared) {
    AnyShared &common = *reinterpret_cast<AnyShared *>(shared);
    for (const uint32_t thread : Threads()) {
        AnyRowsKernel::fill_entry(args, common.tables, thread);
        if (thread == 0) {
            common.end = lesser((first + count) * PVI_BLOCK_THREADS, args.threads);
            common.tables.clipped = 0;
        }
    }
    barrier();
    for (const uint32_t thread : Threads()) {
        PVI_NO_UNROLL
        for (uint32_t number = first * PVI_BLOCK_THREADS + thread;
             number < opaque_shared(&common)->end; number += PVI_BLOCK_THREADS) {
            const uint32_t clipped =
                AnyRowsKernel::convert(*opaque_shared(&args), common, thread, number, common.end);
            if (clipped != 0) {
                shared_add(&common.tables.clipped, clipped);
            }
        }
    }
    if (args.bytecode.counts) {
        flush_count(args.clipped, &common.tables.clipped);
    }
}

} // namespace pvi

pvi_entry pvi_any_rows_entry(void) {
    pvi_entry entry = pvi::both_entries<pvi::AnyRowsKernel>();
    entry.paired = entry.direct;
    return entry;
}
