/* The kernels that compute the scales of blocks that lie along rows, and quantize by them. */
#include "cuda/reduce/fused_fragment.cuh"

namespace pvi {

/* For spans of one piece: each thread settles the scales of its own blocks. */
template <int From, int To> struct ShortSpansKernel {
    using Args = pvi_fused_args;
    using Pieces = FusedPieces<From, To>;
    static constexpr int resident_blocks = From == 16 ? 4 : 3;

    /* Returns how many components were clipped. */
    static PVI_DEVICE uint32_t convert(const Args &args, const FusedTables &tables, uint32_t span) {
        GridIndex at = find_span(args, span);
        const PiecePlace place = Pieces::place_of(args, at, 0, true);
        typename Pieces::Source words[2];
        Pieces::read(args, place.src_byte, place.count, words);
        const float global = read_global_scale(args.writer);
        Ends ends[2];
        const bool is_finite = Pieces::find_ends(args, words, ends);
        at.along <<= args.is_paired;
        const Divider first =
            Pieces::settle(args, at, args.is_paired ? ends[0] : join(ends[0], ends[1]), global);
        Divider second = first;
        if (args.is_paired && place.count > PVI_HALF_ITEMS) {
            second = Pieces::settle(args, {at.along + 1, at.row, at.plane}, ends[1], global);
        }
        return args.dst.data
                   ? Pieces::quantize(args, tables, place, words, is_finite, first, second)
                   : 0;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        FusedTables &tables = *reinterpret_cast<FusedTables *>(shared);
        if (args.bytecode.needs_tables) {
            for (const uint32_t thread : Threads()) {
                fill_fused_tables(args, tables, thread);
            }
            barrier();
        }
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            const uint32_t span = block * PVI_BLOCK_THREADS + thread;
            clipped[thread] = span < args.spans ? convert(args, tables, span) : 0;
        }
        if (args.bytecode.counts) {
            add_counts(args.clipped, &tables.bytecode.clipped, clipped);
        }
    }
};

/* Threads find the ends of their pieces; one thread for each block settles its scale; and they all
 * go on to quantize. The last round's pieces are still in registers by then, and the first
 * rounds' are in shared memory. Any between are read again, latest first, while they are cached. */
template <int From, int To> struct LongSpansKernel {
    using Args = pvi_fused_args;
    using Pieces = FusedPieces<From, To>;
    static constexpr int resident_blocks = From == 16 ? 4 : 3;

    static constexpr int piece_chunks = PVI_FUSED_ITEMS * From / PVI_CHUNK_BITS;

    /* What a block of threads takes on, and its shared memory after the tables. */
    struct Share {
        uint32_t first_span;
        uint32_t spans;
        Chunk *stash;
        Ends *entries;
        Divider *dividers;
    };

    struct Piece {
        typename Pieces::Source words[2];
        PiecePlace place;
        uint32_t block[2]; /* of each half, within the share */
    };

    static_assert(sizeof(FusedTables) == PVI_FUSED_TABLES_BYTES && sizeof(Ends) == PVI_ENDS_BYTES &&
                  sizeof(Divider) == PVI_DIVIDER_BYTES);

    static PVI_DEVICE void locate(const Args &args, const Share &share, uint32_t slot,
                                  Piece &piece) {
        uint32_t span = slot;
        const uint32_t start = take_digit(span, args.span_slots) * PVI_FUSED_ITEMS;
        piece.place = Pieces::place_of(args, find_span(args, share.first_span + span), start,
                                       span < share.spans);
        piece.block[0] = piece.block[1] = span;
        if (args.is_paired) {
            piece.block[0] = 2 * span + (start >= args.block_length ? 1 : 0);
            piece.block[1] = 2 * span + (start + PVI_HALF_ITEMS >= args.block_length ? 1 : 0);
        }
    }

    /* Calls `move` with each chunk of a piece's words and its place in the stash. */
    template <class Move>
    static PVI_DEVICE void with_stash(const Share &share, uint32_t first_slot, uint32_t thread,
                                      Piece &piece, Move move) {
        Chunk *first = share.stash + first_slot * piece_chunks + thread;
        constexpr int half_chunks = piece_chunks / 2;
        PVI_UNROLL
        for (int i = 0; i < piece_chunks; i++) {
            move(&piece.words[i / half_chunks].word[i % half_chunks * 4],
                 first[i * PVI_BLOCK_THREADS]);
        }
    }

    static PVI_DEVICE void put_chunk(const uint32_t *word, Chunk &stashed) {
        stashed = {{word[0], word[1], word[2], word[3]}};
    }

    static PVI_DEVICE void get_chunk(uint32_t *word, Chunk stashed) {
        PVI_UNROLL
        for (int j = 0; j < 4; j++) {
            word[j] = stashed.word[j];
        }
    }

    static PVI_DEVICE void read_first(const Args &args, FusedTables &tables, const Share &share,
                                      uint32_t first_slot, uint32_t thread, Piece &piece) {
        locate(args, share, first_slot + thread, piece);
        Pieces::read(args, piece.place.src_byte, piece.place.count, piece.words);
        if (args.bytecode.needs_tables && first_slot == 0) {
            fill_fused_tables(args, tables, thread);
        }
        if (first_slot < args.stashed_slots) {
            with_stash(share, first_slot, thread, piece, put_chunk);
        }
    }

    static PVI_DEVICE void read_again(const Args &args, const Share &share, uint32_t first_slot,
                                      uint32_t thread, Piece &piece) {
        locate(args, share, first_slot + thread, piece);
        if (first_slot < args.stashed_slots) {
            with_stash(share, first_slot, thread, piece, get_chunk);
        } else {
            Pieces::read(args, piece.place.src_byte, piece.place.count, piece.words);
        }
    }

    /* Writes the entries of a round, and notes the threads that meet a NaN or an Inf. */
    static PVI_DEVICE void write_entries(const Args &args, const Share &share, uint32_t first_slot,
                                         PerThread<Piece> &pieces, PerThread<bool> &all_finite) {
        PerThread<Ends> joined;
        for (const uint32_t thread : Threads()) {
            Ends ends[2];
            all_finite[thread] &= Pieces::find_ends(args, pieces[thread].words, ends);
            joined[thread] = join(ends[0], ends[1]);
            if (args.is_paired) {
                store(reinterpret_cast<uint8_t *>(&share.entries[2 * (first_slot + thread)]),
                      Chunk{{ends[0].above, ends[0].below, ends[1].above, ends[1].below}});
            }
        }
        if (args.is_paired) {
            return;
        }
        join_groups(joined, args.group_shift);
        for (const uint32_t thread : Threads()) {
            if ((thread & ((1U << args.group_shift) - 1)) == 0) {
                share.entries[(first_slot + thread) >> args.group_shift] = joined[thread];
            }
        }
    }

    static PVI_DEVICE void settle(const Args &args, const Share &share, uint32_t block) {
        const float global = read_global_scale(args.writer);
        const Ends *own = share.entries + block * args.block_entries;
        Ends ends = own[0];
        PVI_NO_UNROLL
        for (uint32_t i = 1; i < args.block_entries; i += 2) {
            ends = join(join(ends, own[i]), own[lesser(i + 1, args.block_entries - 1)]);
        }
        GridIndex at = find_span(args, share.first_span + (block >> args.is_paired));
        at.along = (at.along << args.is_paired) + (block & args.is_paired);
        /* A row's last pair may lack its second block. */
        share.dividers[block] = at.along * args.block_length < args.row_length
                                    ? Pieces::settle(args, at, ends, global)
                                    : Divider{1, 1, 0, 0};
    }

    /* Returns how many components were clipped. */
    static PVI_DEVICE uint32_t quantize(const Args &args, const FusedTables &tables,
                                        const Share &share, const Piece &piece, bool is_finite) {
        if (piece.place.count <= 0) {
            return 0;
        }
        return Pieces::quantize(args, tables, piece.place, piece.words, is_finite,
                                share.dividers[piece.block[0]], share.dividers[piece.block[1]]);
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        FusedTables &tables = *reinterpret_cast<FusedTables *>(shared);
        auto *stash = reinterpret_cast<Chunk *>(&tables + 1);
        auto *entries = reinterpret_cast<Ends *>(stash + args.stashed_slots * piece_chunks);
        const uint32_t first_span = block * args.spans_at_once;
        const Share share = {first_span, lesser(args.spans_at_once, args.spans - first_span), stash,
                             entries, reinterpret_cast<Divider *>(entries + args.entries)};
        PerThread<Piece> pieces;
        PerThread<bool> all_finite;
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            all_finite[thread] = true;
            clipped[thread] = 0;
        }
        uint32_t first_slot = 0;
        PVI_NO_UNROLL
        for (;; first_slot += PVI_BLOCK_THREADS) {
            for (const uint32_t thread : Threads()) {
                read_first(args, tables, share, first_slot, thread, pieces[thread]);
            }
            write_entries(args, share, first_slot, pieces, all_finite);
            if (first_slot == args.last_round_slot) {
                break;
            }
        }
        barrier();
        for (const uint32_t thread : Threads()) {
            if (thread < share.spans << args.is_paired) {
                settle(args, share, thread);
            }
        }
        if (!args.dst.data) {
            return;
        }
        barrier();
        PVI_NO_UNROLL
        while (true) {
            for (const uint32_t thread : Threads()) {
                clipped[thread] +=
                    quantize(args, tables, share, pieces[thread], all_finite[thread]);
            }
            if (first_slot == 0) {
                break;
            }
            first_slot -= PVI_BLOCK_THREADS;
            for (const uint32_t thread : Threads()) {
                read_again(args, share, first_slot, thread, pieces[thread]);
            }
        }
        if (args.bytecode.counts) {
            add_counts(args.clipped, &tables.bytecode.clipped, clipped);
        }
    }
};

} // namespace pvi

pvi_entry pvi_fused_entry(pvi_kernel kernel) {
    using namespace pvi;
    return with_width<16, 32>(kernel.from_bits, [&](auto from) {
        return with_width<4, 8>(kernel.to_bits, [&](auto to) {
            constexpr int From = decltype(from)::value;
            constexpr int To = decltype(to)::value;
            return kernel.family == PVI_KERNEL_FUSED_SHORT
                       ? both_entries<ShortSpansKernel<From, To>>()
                       : both_entries<LongSpansKernel<From, To>>();
        });
    });
}
