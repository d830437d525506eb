/* The kernel for any rows; args.h describes it. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_KERNEL_CUH
#define PVI_CUDA_CONVERT_ANY_ROWS_KERNEL_CUH

#include "cuda/convert/any_rows/params.cuh"
#include "cuda/convert/any_rows/scattered.cuh"
#include "cuda/convert/any_rows/store.cuh"
#include "cuda/convert/any_rows/windows.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/interpreter.cuh"

namespace pvi {

/* Converts a thread's vectors. `Source` is the rule that finds their components. */
template <class Source> struct AnyRounds {
    static constexpr int items = Source::items;
    static constexpr int sections = Source::sections;

    /* A bit for each item of a round that is inside a run, starts in its vector, and is no padding.
     */
    static PVI_DEVICE uint32_t own_items(const AnyArgs &args, const AnyPlace &at,
                                         const AnyState &state) {
        const uint32_t padding = at.pads(args) ? state.padding : 0;
        const uint32_t width = args.dst.format.bits;
        const auto most =
            static_cast<int32_t>(quotient(at.phase + args.vector_bits + width - 1, args.dst_width));
        uint32_t own = 0;
        PVI_NO_UNROLL
        for (int k = 0; k < sections; k++) {
            const VectorPart inside = at.part(args, k);
            const int32_t first = greater<int32_t>(inside.first, at.phase != 0 ? 1 : 0);
            const int32_t end = lesser(inside.end, most);
            if ((at.exists >> k & 1) && first < end) {
                own |= (((1U << end) - (1U << first)) & ~padding) << k * items;
            }
        }
        return own;
    }

    static PVI_DEVICE void prefetch_next(const AnyArgs &args, const AnyPlace &at,
                                         const Source &source) {
        const uint8_t *byte = source.some_byte(args);
        const uint32_t wanted = (at.exists & ~source.careful) >> sections;
        if (byte && wanted % (1U << sections) == (1U << sections) - 1) {
            byte += sections * live(args.src.section_pitch);
            PVI_UNROLL
            for (int k = 0; k < sections; k++, byte += live(args.src.section_pitch)) {
                prefetch(byte);
            }
        }
    }

    static PVI_DEVICE void pad(const AnyArgs &args, const AnyPlace &at, uint32_t padding,
                               uint32_t *codes) {
        const auto real = static_cast<uint32_t>(live(args.bytecode.conv.fill[0]));
        const auto imaginary = static_cast<uint32_t>(live(args.bytecode.conv.fill[1]));
        const uint32_t fill[2] = {at.column & 1 ? imaginary : real,
                                  at.column & 1 ? real : imaginary};
        PVI_UNROLL
        for (int i = 0; i < items * sections; i++) {
            codes[i] = padding >> i % items & 1 ? fill[i % 2] : codes[i];
        }
    }

    /* A copy of the table follows the threads' stashes. */
    static PVI_DEVICE const uint8_t *find_table(const AnyArgs &args, const Tables &tables) {
        return PVI_FIXED(args, shared_table_bytes) != 0
                   ? reinterpret_cast<const uint8_t *>(&tables) + PVI_ANY_SHARED_BYTES
                   : live(args.bytecode.table);
    }

    static PVI_DEVICE void run(const AnyArgs &job, const Tables &tables, AnyPlace at,
                               AnyStash &stash, AnyState &state) {
        if (at.pads(job)) {
            state.padding = at.find_padding(job);
        }
        Source source(job, at, state);
        AnyParams<sections, items> params(job, at, stash, state);
        PVI_NO_UNROLL
        do {
            const AnyArgs &args = reread(job);
            forget(at.column, at.phase, at.dst, at.exists, at.partial);
            if (PVI_FIXED(args, prefetches)) {
                prefetch_next(args, at, source);
            }
            Fragment<items * sections, 0, 0, float> fragment;
            source.read(args, at, fragment.item);
            params.read(args, at);
            params.table = at.is_extended ? find_table(args, tables) : nullptr;
            const uint32_t clipped_items = fragment.run(args.bytecode, tables, params);
            if (clipped_items != 0) {
                stash.state.clipped += count_bits(clipped_items & own_items(args, at, state));
            }
            if (at.pads(args)) {
                pad(args, at, state.padding, fragment.item);
            }
            AnyStorer<items>{args, at, fragment.item, stash}.run();
            at.skip_sections(args, sections);
            source.next_round(args);
        } while (at.exists != 0);
    }
};

/* Only an instance that is `Extended` takes padding, indices and a table. Testing for those would
 * slow other jobs by up to a sixth. */
template <bool Extended> struct AnyRowsKernel {
    using Args = AnyArgs;
    static constexpr int resident_blocks = PVI_KNOWN(Args, item_views) > 0 &&
                                                   PVI_KNOWN(Args, vector_items) == 8
                                               ? 3
                                               : 4;

    static PVI_DEVICE void convert(const Args &args, const Tables &tables, AnyStash &stash,
                                   uint32_t number) {
        AnyState in_registers;
        AnyState &state = is_compiled ? in_registers : stash.state;
        const AnyPlace at(args, number, state.param_bits, Extended);
        const auto run_rounds = [&](auto rounds) { rounds.run(args, tables, at, stash, state); };
        if (at.exists == 0) {
            return;
        }
        if (PVI_FIXED(args, prefetches_ends)) {
            prefetch_run_ends(args, at);
        }
#ifdef PVI_JOB_WORDS
        constexpr int items = PVI_KNOWN(Args, vector_items);
        constexpr int bits = items * PVI_KNOWN(Args, src_item_bits);
        constexpr int words = bits > 64 ? 4 : bits > 32 ? 2 : 1;
        run_rounds(AnyRounds<std::conditional_t<PVI_KNOWN(Args, load) == PVI_ANY_WINDOWS,
                                                AnyWindows<items, words>, AnyScattered<items>>>{});
#else
        const bool is_long = args.vector_items * args.src_item_bits > 64;
        if (args.vector_items == 4) {
            is_long ? run_rounds(AnyRounds<AnyWindows<4, 4>>{})
                    : run_rounds(AnyRounds<AnyWindows<4, 2>>{});
        } else {
            is_long ? run_rounds(AnyRounds<AnyWindows<8, 4>>{})
                    : run_rounds(AnyRounds<AnyWindows<8, 2>>{});
        }
#endif
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        Tables &tables = *reinterpret_cast<Tables *>(shared);
        if (Extended && PVI_FIXED(args, shared_table_bytes) != 0) {
            for (const uint32_t thread : Threads()) {
                for (uint32_t byte = thread * sizeof(Chunk); byte < args.shared_table_bytes;
                     byte += PVI_BLOCK_THREADS * sizeof(Chunk)) {
                    store(shared + PVI_ANY_SHARED_BYTES + byte,
                          load<Chunk>(live(args.bytecode.table) + byte));
                }
            }
            barrier();
        }
        if (PVI_FIXED(args, lookup_entries) != 0 || PVI_FIXED(args, bytecode.needs_tables)) {
            for (const uint32_t thread : Threads()) {
                if (PVI_FIXED(args, bytecode.needs_tables)) {
                    fill_tables(args.bytecode.conv, args.levels, args.level_codes, tables, thread);
                } else if (thread < args.lookup_entries) {
                    tables.by_code[thread] = from_launch(args.lookup[thread]);
                }
            }
            barrier();
        }
        auto *stashes = reinterpret_cast<AnyStash *>(shared + sizeof tables);
        for (const uint32_t thread : Threads()) {
            const uint32_t number = block * PVI_BLOCK_THREADS + thread;
            if (PVI_FIXED(args, bytecode.counts)) {
                stashes[thread].state.clipped = 0;
            }
            if (number < live(args.threads)) {
                convert(args, tables, stashes[thread], number);
            }
        }
        if (PVI_FIXED(args, bytecode.counts)) {
            PerThread<uint32_t> clipped;
            for (const uint32_t thread : Threads()) {
                clipped[thread] = stashes[thread].state.clipped;
            }
            add_counts(live(args.clipped), &tables.clipped, clipped);
        }
    }
};

template <bool Extended> inline constexpr bool has_long_blocks<AnyRowsKernel<Extended>> = true;

template <bool Extended> pvi_entry any_rows_entry() {
    pvi_entry entry = both_entries<AnyRowsKernel<Extended>>();
    entry.paired = entry.direct;
    return entry;
}

} // namespace pvi

#endif
