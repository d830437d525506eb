/* The dense min/max kernel. It finds the ranges of large blocks, or of columns, with 16-byte loads,
 * and stores either the scales or partial ranges. pvi_minmax_dense_args explains tiles and
 * rounds. */
#ifndef PVI_CUDA_REDUCE_MINMAX_DENSE_CUH
#define PVI_CUDA_REDUCE_MINMAX_DENSE_CUH

#include "cuda/device/entry.cuh"
#include "cuda/reduce/store_scales.cuh"

namespace pvi {

template <int From> struct MinMaxDenseKernel {
    using Args = pvi_minmax_dense_args;
    static constexpr int resident_blocks = 4;
    static constexpr int items = PVI_CHUNK_BITS / From;
    static constexpr int in_flight = PVI_ROUND_CHUNKS / PVI_BLOCK_THREADS;
    static constexpr uint32_t group_shift = 5;

    /* Each thread has a min/max for each of the four words of a chunk. */
    using Shared = MinMax[4][PVI_BLOCK_THREADS];
    static_assert(sizeof(Shared) == PVI_MINMAX_DENSE_SHARED_BYTES);

    struct DenseTile {
        const uint8_t *first;
        RowIndex extent;
        uint32_t whole_chunks; /* The chunks of each row that are full: all, or all but the last. */
    };

    static PVI_DEVICE DenseTile find_tile(const Args &args, RowIndex number) {
        const RowIndex first = {number.along * live(args.tile[0]), number.row * live(args.tile[1]),
                                number.plane * live(args.tile[2])};
        const uint32_t to_end = live(args.extent[0]) - first.along;
        return {address_in(args.src.array, first),
                {lesser(live(args.tile[0]), to_end),
                 lesser(live(args.tile[1]), live(args.extent[1]) - first.row),
                 lesser(live(args.tile[2]), live(args.extent[2]) - first.plane)},
                lesser(live(args.tile[0]), to_end - (live(args.last_items) < items ? 1 : 0))};
    }

    /* Loads a tile's chunk by its number. One that lies outside the array reads as zeros. */
    static PVI_DEVICE Chunk read_chunk(const Args &args, const DenseTile &tile, uint32_t number) {
        RowIndex at = {0, 0, number};
        at.along = take_digit(at.plane, live(args.tile_width));
        at.row = take_digit(at.plane, live(args.tile_height));
        const uint8_t *address = tile.first + offset_in(args.src.array, at);
        const bool has_row = at.row < tile.extent.row && at.plane < tile.extent.plane;
        Chunk chunk = {};
        if (has_row && at.along < tile.whole_chunks) {
            chunk = load<Chunk>(address);
        } else if (has_row && at.along < tile.extent.along) {
            chunk = load_some_items<From>(address, static_cast<int32_t>(live(args.last_items)));
        }
        return chunk;
    }

    /* Takes a thread's chunks of one round into its min/max. NaN and Inf are filtered out only if a
     * first try meets one. */
    static PVI_DEVICE void add_round(const Args &args, const DenseTile &tile, uint32_t first_chunk,
                                     MinMax (&minmax)[4]) {
        Chunk chunks[in_flight];
        PVI_UNROLL
        for (int i = 0; i < in_flight; i++) {
            chunks[i] = read_chunk(args, tile, first_chunk + i * PVI_BLOCK_THREADS);
        }
        PVI_UNROLL
        for (int j = 0; j < 4; j++) {
            Words<32 * in_flight> words;
            PVI_UNROLL
            for (int i = 0; i < in_flight; i++) {
                words.word[i] = chunks[i].word[j];
            }
            if (args.src.big_endian) {
                swap_order<From>(words);
            }
            MinMax trial = minmax[j];
            PVI_UNROLL
            for (int i = 0; i < in_flight; i++) {
                trial = add_word<From>(trial, words.word[i]);
            }
            if (is_finite(args.src, fold<From>(trial))) {
                minmax[j] = trial;
                continue;
            }
            PVI_UNROLL
            for (int i = 0; i < in_flight; i++) {
                minmax[j] = add_word<From>(minmax[j], finite_codes<From>(args.src, words.word[i]));
            }
        }
    }

    static PVI_DEVICE void finish(const Args &args, RowIndex block, uint32_t part, MinMax minmax) {
        const Range range = range_of<From>(args.src, minmax);
        if (!is_given(args.partial)) {
            write_scales(args.scale_store, block, range, read_global_scale(args.scale_store));
            return;
        }
        const uint32_t *count = args.block_count;
        const uint32_t row = (part * live(count[2]) + block.plane) * live(count[1]) + block.row;
        live(args.partial)[row * live(count[0]) + block.along] = {range.low, range.high};
    }

    /* Reduces one column. A tile's width divides the number of threads, so each thread has only
     * seen the columns of one chunk. */
    static PVI_DEVICE MinMax column_minmax(const Args &args, const Shared &shared,
                                           uint32_t column) {
        const uint32_t bit = column % items * From;
        const uint32_t to_top = 32 - From - bit % 32;
        MinMax minmax = {0, 0};
        for (uint32_t other = column / items; other < PVI_BLOCK_THREADS;
             other += live(args.tile[0])) {
            const MinMax found = shared[bit / 32][other];
            minmax = join(minmax, {found.max_signed << to_top, found.max_unsigned << to_top});
        }
        return minmax;
    }

    static PVI_DEVICE MinMax tile_minmax(const Shared &shared) {
        MinMax minmax = {0, 0};
        for (uint32_t other = 0; other < PVI_BLOCK_THREADS; other += 1U << group_shift) {
            minmax = join(minmax, shared[0][other]);
        }
        return minmax;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t thread_block, uint8_t *memory) {
        Shared &shared = *reinterpret_cast<Shared *>(memory);
        uint32_t part = thread_block;
        RowIndex number;
        number.along = take_digit(part, live(args.tile_count[0]));
        number.row = take_digit(part, live(args.tile_count[1]));
        number.plane = take_digit(part, live(args.tile_count[2]));
        const DenseTile tile = find_tile(args, number);
        PerThread<MinMax> all;
        for (const uint32_t thread : Threads()) {
            MinMax minmax[4] = {};
            /* The rounds go backwards, so that the next kernel finds the start of the array in the
             * cache. */
            PVI_NO_UNROLL
            for (uint32_t done = part; done < live(args.tile_rounds); done += live(args.parts)) {
                add_round(args, tile,
                          (live(args.tile_rounds) - 1 - done) * PVI_ROUND_CHUNKS + thread, minmax);
            }
            all[thread] = {0, 0};
            PVI_UNROLL
            for (int j = 0; j < 4; j++) {
                shared[j][thread] = minmax[j];
                all[thread] = join(all[thread], fold<From>(minmax[j]));
            }
        }
        if (!args.by_column) {
            join_groups(all, group_shift);
            for (const uint32_t thread : Threads()) {
                shared[0][thread] = all[thread];
            }
        }
        barrier();
        const uint32_t blocks = args.by_column ? live(args.tile[0]) * items : 1;
        for (const uint32_t thread : Threads()) {
            const RowIndex own = {number.along * blocks + thread, number.row, number.plane};
            if (thread < blocks && own.along < live(args.block_count[0])) {
                finish(args, own, part,
                       args.by_column ? column_minmax(args, shared, thread) : tile_minmax(shared));
            }
        }
    }
};

} // namespace pvi

#endif
