/* The runs kernel, which reduces blocks that run along dense rows. pvi_runs_args explains it. */
#include "cuda/reduce/dense.cuh"

namespace pvi {

template <class Summing> struct RunsKernel {
    using Args = pvi_runs_args;
    using Sums = typename Summing::Sums;
    static constexpr int resident_blocks = 4;
    static constexpr int bits = Summing::bits;

    struct Piece {
        int64_t start;
        int32_t extent[PVI_ROW_AXES]; /* Some may be 0, in a block that is cut short. */
    };

    static PVI_DEVICE Piece find_piece(const Args &args, uint32_t block, uint32_t number) {
        const pvi_dense_source &src = args.src;
        Piece piece = {src.start, {}};
        PVI_UNROLL
        for (int axis = 0; axis < PVI_ROW_AXES; axis++) {
            const int64_t skipped = take_digit(number, args.piece_count[axis]) * args.piece[axis];
            const int64_t first =
                take_digit(block, src.block_count[axis]) * src.block[axis] + skipped;
            const int64_t left = lesser(src.block[axis] - skipped, src.extent[axis] - first);
            piece.start += first * src.step[axis];
            piece.extent[axis] =
                static_cast<int32_t>(greater(lesser(args.piece[axis], left), int64_t{0}));
        }
        return piece;
    }

    /* Adds `left` chunks that are `stride` bytes apart. */
    static PVI_DEVICE void add_strip(Sums &sums, const Meaning &meaning, const uint8_t *address,
                                     int64_t stride, int32_t left) {
        constexpr int in_flight = Summing::chunks_in_flight;
        PVI_NO_UNROLL
        for (; left > 0; left -= in_flight) {
            const int count = lesser(left, in_flight);
            ChunkWords chunks[in_flight];
            load_vectors<bits, true>(chunks, address, stride, count, meaning.from.big_endian);
            Summing::add_chunks(sums, meaning, chunks, count);
            address += in_flight * stride;
        }
    }

    /* Loads a chunk of which only some bits are wanted. At an end of the source it touches only
     * their bytes. */
    static PVI_DEVICE ChunkWords load_edge(const Meaning &meaning, int64_t byte, int32_t first,
                                           int32_t end) {
        const pvi_dense_source &src = meaning.src;
        const uint8_t *address = in_global(src.data) + byte;
        ChunkWords chunk;
        if (byte >= src.first_byte && byte + PVI_CHUNK_BITS / 8 <= src.end_byte) {
            chunk = load_words<PVI_CHUNK_BITS>(address);
        } else {
            uint64_t low = 0;
            uint64_t high = 0;
            PVI_NO_UNROLL
            for (int32_t bit = first & -8; bit < end; bit += 8) {
                const uint64_t placed = uint64_t{address[bit >> 3]} << (bit & 63);
                low |= bit < 64 ? placed : 0;
                high |= bit < 64 ? 0 : placed;
            }
            chunk = {{static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32),
                      static_cast<uint32_t>(high), static_cast<uint32_t>(high >> 32)}};
        }
        if (bits != 8 && meaning.from.big_endian) {
            swap_order<bits>(chunk);
        }
        return chunk;
    }

    /* A run has whole chunks, and perhaps a head before them and a tail after. The first thread
     * along it takes the head, and the second the tail. */
    static PVI_DEVICE void add_runs(Sums &sums, const Args &args, const Meaning &meaning,
                                    int64_t start, int32_t length, int32_t rows, uint32_t along) {
        const uint32_t height_shift = args.team_shift - args.width_shift;
        const int64_t row_stride = args.src.step[1] / 8 * (1 << height_shift);
        const int64_t byte = (start >> 7) * 16;
        const auto first = static_cast<int32_t>(start & (PVI_CHUNK_BITS - 1));
        const int32_t end = first + length * bits;
        const int32_t head_end = first != 0 ? lesser(end, int32_t{PVI_CHUNK_BITS}) : 0;
        const int32_t tail = greater(end & -PVI_CHUNK_BITS, head_end);
        /* The edges are read last, and should not be waited for then. */
        if (along < 2 && (along == 0 ? first < head_end : tail < end)) {
            prefetch(args.src.data + byte + ((along == 0 ? first : tail) >> 3));
        }
        const int32_t own = static_cast<int32_t>(along) + (first != 0);
        const int32_t along_run = (((end >> 7) - own - 1) >> args.width_shift) + 1;
        const int32_t own_rows = ((rows - 1) >> height_shift) + 1;
        const bool crosses = args.crosses_rows != 0;
        add_strip(sums, meaning, args.src.data + byte + 16 * own,
                  crosses ? row_stride : int64_t{16} << args.width_shift,
                  crosses && along_run > 0 ? own_rows : along_run);
        PVI_NO_UNROLL
        for (uint32_t side = along; side < 2; side += 1U << args.width_shift) {
            const int32_t from = side == 0 ? first : 0;
            const int32_t to = side == 0 ? head_end : end - tail;
            PVI_NO_UNROLL
            for (int32_t row = 0; from < to && row < own_rows; row++) {
                const int64_t chunk = byte + row * row_stride + (side == 0 ? 0 : tail >> 3);
                Summing::add_edge(sums, meaning, load_edge(meaning, chunk, from, to), from, to);
            }
        }
    }

    static PVI_DEVICE void add_piece(Sums &sums, const Args &args, const Meaning &meaning,
                                     const Piece &piece, uint32_t member) {
        const auto first_row = static_cast<int32_t>(member >> args.width_shift);
        const int32_t height = 1 << (args.team_shift - args.width_shift);
        const int32_t rows = piece.extent[0] > 0 ? piece.extent[1] : 0;
        PVI_NO_UNROLL
        for (int32_t plane = 0; plane < piece.extent[2]; plane++) {
            PVI_NO_UNROLL
            for (int32_t row = first_row; row < rows; row += args.crosses_rows ? rows : height) {
                add_runs(sums, args, meaning,
                         piece.start + row * args.src.step[1] + plane * args.src.step[2],
                         piece.extent[0], args.crosses_rows ? rows - row : 1,
                         member & ((1U << args.width_shift) - 1));
            }
        }
    }

    /* The pieces go backwards, so that the next kernel finds the start of the array in the cache.
     */
    static PVI_DEVICE Sums read_part(const Args &args, const Meaning &meaning, uint32_t block,
                                     uint32_t member) {
        Sums sums;
        const auto part = static_cast<int32_t>(take_digit(block, args.parts));
        PVI_NO_UNROLL
        for (int32_t number = args.pieces - 1 - part; number >= 0;
             number -= static_cast<int32_t>(args.finishing.parts)) {
            add_piece(sums, args, meaning, find_piece(args, block, static_cast<uint32_t>(number)),
                      member);
        }
        return sums;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *shared) {
        auto *summaries = reinterpret_cast<pvi_summary *>(shared);
        auto *found = reinterpret_cast<Sums *>(shared + PVI_SUMMARIES_SHARED_BYTES);
        static_assert(sizeof(Sums) <= sizeof(pvi_summary));
        const Meaning meaning = share_values<Summing>(args.finishing, args.src,
                                                      shared + 2 * PVI_SUMMARIES_SHARED_BYTES);
        const uint32_t teams_shift = block_threads_shift - args.team_shift;
        /* The thread blocks go backwards too. */
        const uint32_t first_team = (((args.teams - 1) >> teams_shift) - thread_block)
                                    << teams_shift;
        for (const uint32_t thread : Threads()) {
            const uint32_t team = thread >> args.team_shift;
            const uint32_t member = thread & ((1U << args.team_shift) - 1);
            found[place_in_team(team, member, args.team_shift)] =
                first_team + team < args.teams ? read_part(args, meaning, first_team + team, member)
                                               : Sums{};
        }
        barrier();
        /* Sums are cheaper to join than summaries, but hold only a few threads' values. */
        const uint32_t taken = lesser(args.team_shift, 3U);
        const uint32_t left = PVI_BLOCK_THREADS >> taken;
        for (const uint32_t thread : Threads()) {
            if (thread < left) {
                typename Summing::Total total = {};
                for (uint32_t other = thread; other < PVI_BLOCK_THREADS; other += left) {
                    Summing::absorb(total, found[other]);
                }
                summaries[thread] = Summing::summary_of(meaning, total);
            }
        }
        join_teams(summaries, args.team_shift - taken, args.finishing.config.is_whole, left);
        for (const uint32_t thread : Threads()) {
            if (thread >> teams_shift == 0 && first_team + thread < args.teams) {
                uint32_t block = first_team + thread;
                const uint32_t part = take_digit(block, args.parts);
                finish_part(args.finishing, block, part, summaries[thread]);
            }
        }
    }
};

} // namespace pvi

pvi_entry pvi_reduce_runs_entry(pvi_kernel kernel) {
    return pvi::dense_entries<pvi::RunsKernel>(kernel);
}
