/* The fused kernels, which compute the scales of blocks that lie along rows, and quantize by them,
 * while reading the source once. pvi_fused_args explains spans and rounds. */
#ifndef PVI_CUDA_REDUCE_FUSED_CUH
#define PVI_CUDA_REDUCE_FUSED_CUH

#include "cuda/reduce/fused_fragment.cuh"

namespace pvi {

/* For spans of one fragment. Each thread computes the scales of its own blocks, so threads exchange
 * nothing. */
template <int From, int To> struct ShortSpansKernel {
    using Args = pvi_fused_args;
    using Fused = FusedFragment<From, To>;
    static constexpr int resident_blocks = From == 16 ? 4 : 3;

    /* Does all the work for one span. Returns how many components were clipped. */
    static PVI_DEVICE uint32_t convert(const Args &args, const FusedTables &tables, uint32_t span) {
        RowIndex at = find_span(args, span);
        const FragmentPlace place = Fused::place_of(args, at, 0, true);
        typename Fused::Source words[2];
        Fused::read(args, place.src_byte, place.count, words);
        const float global = read_global_scale(args.scale_store);
        MinMax minmax[2];
        const bool is_finite = Fused::find_minmax(args, words, minmax);
        at.along <<= args.is_paired;
        const Divider first = Fused::compute_scale(
            args, at, args.is_paired ? minmax[0] : join(minmax[0], minmax[1]), global);
        Divider second = first;
        if (PVI_FIXED(args, is_paired) && place.count > PVI_HALF_ITEMS) {
            second =
                Fused::compute_scale(args, {at.along + 1, at.row, at.plane}, minmax[1], global);
        }
        return is_given(args.dst.data)
                   ? Fused::quantize(args, tables, place, words, is_finite, first, second)
                   : 0;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *shared) {
        FusedTables &tables = *reinterpret_cast<FusedTables *>(shared);
        if (PVI_FIXED(args, bytecode.needs_tables)) {
            for (const uint32_t thread : Threads()) {
                fill_fused_tables(args, tables, thread);
            }
            barrier();
        }
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            const uint32_t span = thread_block * PVI_BLOCK_THREADS + thread;
            clipped[thread] = span < live(args.spans) ? convert(args, tables, span) : 0;
        }
        if (PVI_FIXED(args, bytecode.counts)) {
            add_counts(live(args.clipped), &tables.bytecode.clipped, clipped);
        }
    }
};

/* For spans of several fragments. Each thread finds the min/max of its fragments; one thread for
 * each block reduces those and computes the scale; and then all threads quantize. By then the last
 * round's fragments are still in registers, and those of the first rounds are cached in shared
 * memory. Any between are read again, latest first, while the GPU's caches still hold them. */
template <int From, int To> struct LongSpansKernel {
    using Args = pvi_fused_args;
    using Fused = FusedFragment<From, To>;
    static constexpr int resident_blocks = From == 16 ? 4 : 3;

    static constexpr int fragment_chunks = PVI_FUSED_ITEMS * From / PVI_CHUNK_BITS;

    /* The spans that a thread block takes, and its shared memory after the tables. */
    struct Workload {
        uint32_t first_span;
        uint32_t spans;
        Chunk *cache;
        MinMax *entries;
        Divider *dividers;
    };

    struct HeldFragment {
        typename Fused::Source words[2];
        FragmentPlace place;
        uint32_t block[2]; /* The block of each half, counted within the workload. */
    };

    static_assert(sizeof(FusedTables) == PVI_FUSED_TABLES_BYTES &&
                  sizeof(MinMax) == PVI_MINMAX_BYTES && sizeof(Divider) == PVI_DIVIDER_BYTES);

    static PVI_DEVICE void locate(const Args &args, const Workload &work, uint32_t fragment,
                                  HeldFragment &held) {
        uint32_t span = fragment;
        const uint32_t start = take_digit(span, args.span_fragments) * PVI_FUSED_ITEMS;
        held.place = Fused::place_of(args, find_span(args, work.first_span + span), start,
                                     span < work.spans);
        held.block[0] = held.block[1] = span;
        if (PVI_FIXED(args, is_paired)) {
            held.block[0] = 2 * span + (start >= args.block_length ? 1 : 0);
            held.block[1] = 2 * span + (start + PVI_HALF_ITEMS >= args.block_length ? 1 : 0);
        }
    }

    /* Calls `move` with each chunk of a fragment's words, and that chunk's place in shared
     * memory. */
    template <class Move>
    static PVI_DEVICE void with_cache(const Workload &work, uint32_t first_fragment,
                                      uint32_t thread, HeldFragment &held, Move move) {
        Chunk *first = work.cache + first_fragment * fragment_chunks + thread;
        constexpr int half_chunks = fragment_chunks / 2;
        PVI_UNROLL
        for (int i = 0; i < fragment_chunks; i++) {
            move(&held.words[i / half_chunks].word[i % half_chunks * 4],
                 first[i * PVI_BLOCK_THREADS]);
        }
    }

    static PVI_DEVICE void put_chunk(const uint32_t *word, Chunk &cached) {
        cached = {{word[0], word[1], word[2], word[3]}};
    }

    static PVI_DEVICE void get_chunk(uint32_t *word, Chunk cached) {
        PVI_UNROLL
        for (int j = 0; j < 4; j++) {
            word[j] = cached.word[j];
        }
    }

    static PVI_DEVICE void read_first(const Args &args, FusedTables &tables, const Workload &work,
                                      uint32_t first_fragment, uint32_t thread,
                                      HeldFragment &held) {
        locate(args, work, first_fragment + thread, held);
        Fused::read(args, held.place.src_byte, held.place.count, held.words);
        if (PVI_FIXED(args, bytecode.needs_tables) && first_fragment == 0) {
            fill_fused_tables(args, tables, thread);
        }
        if (first_fragment < args.cached_fragments) {
            with_cache(work, first_fragment, thread, held, put_chunk);
        }
    }

    static PVI_DEVICE void read_again(const Args &args, const Workload &work,
                                      uint32_t first_fragment, uint32_t thread,
                                      HeldFragment &held) {
        locate(args, work, first_fragment + thread, held);
        if (first_fragment < args.cached_fragments) {
            with_cache(work, first_fragment, thread, held, get_chunk);
        } else {
            Fused::read(args, held.place.src_byte, held.place.count, held.words);
        }
    }

    /* Writes a round's min/max entries to shared memory, and notes the threads that meet a NaN or
     * an Inf. */
    static PVI_DEVICE void write_entries(const Args &args, const Workload &work,
                                         uint32_t first_fragment, PerThread<HeldFragment> &held,
                                         PerThread<bool> &all_finite) {
        PerThread<MinMax> joined;
        for (const uint32_t thread : Threads()) {
            MinMax minmax[2];
            all_finite[thread] &= Fused::find_minmax(args, held[thread].words, minmax);
            joined[thread] = join(minmax[0], minmax[1]);
            if (PVI_FIXED(args, is_paired)) {
                store(reinterpret_cast<uint8_t *>(&work.entries[2 * (first_fragment + thread)]),
                      Chunk{{minmax[0].max_signed, minmax[0].max_unsigned, minmax[1].max_signed,
                             minmax[1].max_unsigned}});
            }
        }
        if (PVI_FIXED(args, is_paired)) {
            return;
        }
        join_groups(joined, args.group_shift);
        for (const uint32_t thread : Threads()) {
            if ((thread & ((1U << args.group_shift) - 1)) == 0) {
                work.entries[(first_fragment + thread) >> args.group_shift] = joined[thread];
            }
        }
    }

    /* Reduces a block's entries, stores its scale, and leaves its Divider in shared memory. */
    static PVI_DEVICE void compute_scale(const Args &args, const Workload &work, uint32_t block) {
        const float global = read_global_scale(args.scale_store);
        const MinMax *own = work.entries + block * args.block_entries;
        MinMax minmax = own[0];
        PVI_NO_UNROLL
        for (uint32_t i = 1; i < args.block_entries; i += 2) {
            minmax = join(join(minmax, own[i]), own[lesser(i + 1, args.block_entries - 1)]);
        }
        RowIndex at = find_span(args, work.first_span + (block >> args.is_paired));
        at.along = (at.along << args.is_paired) + (block & args.is_paired);
        /* A row's last pair may lack its second block. */
        work.dividers[block] = at.along * args.block_length < live(args.row_length)
                                   ? Fused::compute_scale(args, at, minmax, global)
                                   : Divider{1, 1, 0, 0};
    }

    /* Returns how many components were clipped. */
    static PVI_DEVICE uint32_t quantize(const Args &args, const FusedTables &tables,
                                        const Workload &work, const HeldFragment &held,
                                        bool is_finite) {
        if (held.place.count <= 0) {
            return 0;
        }
        return Fused::quantize(args, tables, held.place, held.words, is_finite,
                               work.dividers[held.block[0]], work.dividers[held.block[1]]);
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *shared) {
        FusedTables &tables = *reinterpret_cast<FusedTables *>(shared);
        auto *cache = reinterpret_cast<Chunk *>(&tables + 1);
        auto *entries = reinterpret_cast<MinMax *>(cache + args.cached_fragments * fragment_chunks);
        const uint32_t first_span = thread_block * args.spans_at_once;
        const Workload work = {first_span,
                               lesser(args.spans_at_once, live(args.spans) - first_span), cache,
                               entries, reinterpret_cast<Divider *>(entries + args.entries)};
        PerThread<HeldFragment> held;
        PerThread<bool> all_finite;
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            all_finite[thread] = true;
            clipped[thread] = 0;
        }
        uint32_t first_fragment = 0;
        PVI_NO_UNROLL
        for (;; first_fragment += PVI_BLOCK_THREADS) {
            for (const uint32_t thread : Threads()) {
                read_first(args, tables, work, first_fragment, thread, held[thread]);
            }
            write_entries(args, work, first_fragment, held, all_finite);
            if (first_fragment == args.last_round_fragment) {
                break;
            }
        }
        barrier();
        for (const uint32_t thread : Threads()) {
            if (thread < work.spans << args.is_paired) {
                compute_scale(args, work, thread);
            }
        }
        if (!is_given(args.dst.data)) {
            return;
        }
        barrier();
        PVI_NO_UNROLL
        while (true) {
            for (const uint32_t thread : Threads()) {
                clipped[thread] += quantize(args, tables, work, held[thread], all_finite[thread]);
            }
            if (first_fragment == 0) {
                break;
            }
            first_fragment -= PVI_BLOCK_THREADS;
            for (const uint32_t thread : Threads()) {
                read_again(args, work, first_fragment, thread, held[thread]);
            }
        }
        if (PVI_FIXED(args, bytecode.counts)) {
            add_counts(live(args.clipped), &tables.bytecode.clipped, clipped);
        }
    }
};

} // namespace pvi

#endif
