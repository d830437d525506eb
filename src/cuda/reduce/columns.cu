/* The columns kernel, which reduces each column of dense rows. pvi_columns_args explains it. */
#include "cuda/reduce/dense.cuh"

namespace pvi {

template <class Summing> struct ColumnsKernel {
    using Args = pvi_columns_args;
    using Column = typename Summing::Column;
    static constexpr int resident_blocks = 4;
    static constexpr int bits = Summing::bits;
    static constexpr int vector_bits = Summing::vector_bits;
    static constexpr uint32_t positions = vector_bits / bits;

    /* Each thread's sums, by position. The padding spreads a thread's over the banks. */
    using Shared = Column[positions][PVI_BLOCK_THREADS + 1];
    static_assert(sizeof(Shared) <= PVI_COLUMNS_SHARED_BYTES);

    /* What a thread block reads. Positions are in bits from the source's `data`. */
    struct Tile {
        int64_t origin; /* The first of the block's codes that it may read, and their end. */
        int64_t end;
        int64_t start; /* The tile's first code in the thread block's first line. */
        uint32_t items;
        uint32_t columns;
        int64_t first_block;
        uint32_t part;
    };

    static PVI_DEVICE Tile find_tile(const Args &args, uint32_t rest) {
        const pvi_dense_source &src = args.src;
        const uint32_t number = take_digit(rest, args.tiles);
        const uint32_t line_part = take_digit(rest, args.line_parts);
        const uint32_t slice = take_digit(rest, args.slices);
        const int64_t first_item = int64_t{number} * args.tile_items;
        Tile tile;
        tile.first_block = rest * src.extent[0] + (args.is_folded ? 0 : first_item);
        const int64_t row = take_digit(rest, src.block_count[1]) * src.block[1];
        const int64_t plane = rest * src.block[2] + slice;
        const int64_t rows = lesser(src.block[1], src.extent[1] - row);
        const int64_t planes =
            lesser(args.planes_are_lines ? src.block[2] : 1, src.extent[2] - plane);
        const int64_t stretch = (rows - 1) * src.step[1] + src.extent[0] * bits;
        const int64_t line_items = args.planes_are_lines ? stretch / bits : args.line_items;
        tile.origin = src.start + row * src.step[1] + plane * src.step[2];
        tile.end = tile.origin + (planes > 0 ? (planes - 1) * src.step[2] + stretch : 0);
        tile.start =
            tile.origin + int64_t{line_part} * args.height * args.line_pitch + first_item * bits;
        tile.items = static_cast<uint32_t>(
            greater(lesser(int64_t{args.tile_items}, line_items - first_item), int64_t{0}));
        tile.columns = args.is_folded ? static_cast<uint32_t>(src.extent[0]) : tile.items;
        tile.part = line_part - slice * args.line_parts.minus_value;
        tile.part = args.is_folded ? number - tile.part * args.tiles.minus_value : tile.part;
        return tile;
    }

    /* The positions that come before the tile in the first vector of one of the lines. */
    static PVI_DEVICE uint32_t skew_of(const Args &args, const Tile &tile, uint32_t line) {
        const auto bit =
            static_cast<uint32_t>(tile.start) + line * static_cast<uint32_t>(args.line_pitch);
        return bit % vector_bits / bits;
    }

    /* Adds a vector that has codes outside the block, which may not be read. */
    static PVI_DEVICE void add_edge(const Args &args, const Meaning &meaning, const Tile &tile,
                                    int64_t bit, Shared &shared, uint32_t thread) {
        PVI_NO_UNROLL
        for (uint32_t j = 0; j < positions; j++, bit += bits) {
            if (bit >= tile.origin && bit < tile.end) {
                Summing::add_code(shared[j][thread], meaning,
                                  pvi_load_code(args.src.data, bit, args.finishing.from));
            }
        }
    }

    /* The rows go backwards, so that the next kernel finds the start of the array in the cache. */
    static PVI_DEVICE void add_strip(const Args &args, const Meaning &meaning, int64_t last,
                                     int32_t rows, Shared &shared, uint32_t thread) {
        constexpr int in_flight = Summing::rows_in_flight;
        const uint8_t *address = args.src.data + (last >> 3);
        const int64_t stride = -(args.stride_bits >> 3);
        typename Summing::Columns columns;
        PVI_NO_UNROLL
        for (int32_t left = rows; left > 0; left -= in_flight) {
            const int count = lesser(left, in_flight);
            Words<vector_bits> vectors[in_flight];
            load_vectors<bits, vector_bits != PVI_CHUNK_BITS>(vectors, address, stride, count,
                                                              args.finishing.from.big_endian);
            columns.add_rows(meaning, vectors, count);
            address += in_flight * stride;
        }
        PVI_UNROLL
        for (uint32_t j = 0; j < positions; j++) {
            shared[j][thread] = columns.column(static_cast<int>(j), static_cast<uint32_t>(rows));
        }
    }

    /* A thread's vectors, of which the first and the last may be edges. */
    struct Strip {
        int64_t first;
        int64_t last;
        int32_t count;
        bool has_head;
        bool has_tail;
    };

    static PVI_DEVICE Strip find_strip(const Args &args, const Tile &tile, uint32_t thread) {
        uint32_t line = thread;
        const uint32_t along = take_digit(line, args.width);
        Strip strip = {};
        strip.first = ((tile.start + line * args.line_pitch) & -vector_bits) + along * vector_bits;
        if (line < args.height && along * positions < skew_of(args, tile, line) + tile.items &&
            strip.first < tile.end) {
            strip.count = static_cast<int32_t>((tile.end - 1 - strip.first) / args.stride_bits) + 1;
            strip.last = strip.first + (strip.count - 1) * args.stride_bits;
            strip.has_tail = strip.last + vector_bits > tile.end;
            strip.has_head = strip.first < tile.origin && !(strip.has_tail && strip.count == 1);
        }
        return strip;
    }

    static PVI_DEVICE void read_lines(const Args &args, const Meaning &meaning,
                                      uint32_t thread_block, Shared &shared, uint32_t thread) {
        const Strip strip = find_strip(args, find_tile(args, thread_block), thread);
        add_strip(args, meaning, strip.last - (strip.has_tail ? args.stride_bits : 0),
                  strip.count - strip.has_head - strip.has_tail, shared, thread);
        if (strip.has_head || strip.has_tail) {
            /* Finding these again spares the loop above their registers. */
            const Tile tile = find_tile(args, opaque(thread_block));
            const Strip again = find_strip(args, tile, thread);
            PVI_NO_UNROLL
            for (int side = !again.has_head; side <= again.has_tail; side++) {
                add_edge(args, meaning, tile, side == 0 ? again.first : again.last, shared, thread);
            }
        }
    }

    /* Gathers every `stride`-th of the sums that the threads have for one column. */
    static PVI_DEVICE typename Summing::Total gather(const Args &args, const Tile &tile,
                                                     const Shared &shared, uint32_t column,
                                                     uint32_t entry, uint32_t stride) {
        typename Summing::Total total = {};
        PVI_NO_UNROLL
        for (; column < tile.columns; entry += stride) {
            uint32_t repeat = entry;
            const uint32_t line = take_digit(repeat, args.lines);
            const uint32_t item = column + repeat * args.period;
            if (item >= tile.items) {
                break;
            }
            const uint32_t position = item + skew_of(args, tile, line);
            Summing::absorb(
                total,
                shared[position % positions][position / positions - line * args.width.minus_value]);
        }
        return total;
    }

    static PVI_DEVICE void store_counts(const Args &args, const Tile &tile, const Shared &shared) {
        auto *counts = reinterpret_cast<Chunk *>(in_global(args.finishing.partial)) +
                       tile.part * args.finishing.blocks + tile.first_block;
        for (const uint32_t thread : Threads()) {
            PVI_NO_UNROLL
            for (uint32_t column = thread; column < tile.columns; column += PVI_BLOCK_THREADS) {
                counts[column] = Summing::counts_of(gather(args, tile, shared, column, 0, 1));
            }
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *memory) {
        Shared &shared = *reinterpret_cast<Shared *>(memory);
        const Meaning meaning =
            share_values<Summing>(args.finishing, args.src, memory + PVI_COLUMNS_SHARED_BYTES);
        for (const uint32_t thread : Threads()) {
            read_lines(args, meaning, thread_block, shared, thread);
        }
        barrier();
        const Tile tile = find_tile(args, opaque(thread_block));
        const uint32_t teams = PVI_BLOCK_THREADS >> args.team_shift;
        if constexpr (bits <= 2) {
            if (args.finishing.parts_are_counts) {
                store_counts(args, tile, shared);
                return;
            }
        }
        /* With teams of several threads there is a single round, so their summaries can take the
         * place of the sums. */
        PVI_NO_UNROLL
        for (uint32_t first = 0; first < tile.columns; first += teams) {
            PerThread<pvi_summary> found;
            for (const uint32_t thread : Threads()) {
                found[thread] = Summing::summary_of(
                    meaning, gather(args, tile, shared, first + (thread & (teams - 1)),
                                    thread >> (block_threads_shift - args.team_shift),
                                    1U << args.team_shift));
            }
            auto *summaries = reinterpret_cast<pvi_summary *>(memory);
            if (args.team_shift != 0) {
                barrier();
                for (const uint32_t thread : Threads()) {
                    summaries[thread] = found[thread];
                }
                join_teams(summaries, args.team_shift, args.finishing.config.is_whole);
            }
            for (const uint32_t thread : Threads()) {
                if (thread < teams && first + thread < tile.columns) {
                    finish_part(args.finishing, tile.first_block + first + thread, tile.part,
                                args.team_shift != 0 ? summaries[thread] : found[thread]);
                }
            }
        }
    }
};

} // namespace pvi

pvi_entry pvi_reduce_columns_entry(pvi_kernel kernel) {
    return pvi::dense_entries<pvi::ColumnsKernel>(kernel);
}
