/* The kernel that finds the ranges of large blocks, or of columns, a chunk at a time. */
#include "cuda/device/entry.cuh"
#include "cuda/reduce/store_scales.cuh"

namespace pvi {

template <int From> struct MinMaxDenseKernel {
    using Args = pvi_minmax_dense_args;
    static constexpr int resident_blocks = 4;
    static constexpr int items = PVI_CHUNK_BITS / From;
    static constexpr int batch = PVI_BATCH_CHUNKS / PVI_BLOCK_THREADS;
    static constexpr uint32_t group_shift = 5;

    /* Each word of a chunk has ends of its own. */
    using Shared = Ends[4][PVI_BLOCK_THREADS];
    static_assert(sizeof(Shared) == PVI_MINMAX_DENSE_SHARED_BYTES);

    struct Box {
        const uint8_t *first;
        GridIndex extent;
        uint32_t whole_chunks; /* of each row: all, or all but the last */
    };

    static PVI_DEVICE Box find_box(const Args &args, GridIndex number) {
        const GridIndex first = {number.along * args.box[0], number.row * args.box[1],
                                 number.plane * args.box[2]};
        const uint32_t to_end = args.extent[0] - first.along;
        return {address_in(args.src.grid, first),
                {lesser(args.box[0], to_end), lesser(args.box[1], args.extent[1] - first.row),
                 lesser(args.box[2], args.extent[2] - first.plane)},
                lesser(args.box[0], to_end - (args.last_items < items ? 1 : 0))};
    }

    /* Zeros, where it lies outside the box. */
    static PVI_DEVICE Chunk read_chunk(const Args &args, const Box &box, uint32_t number) {
        GridIndex at = {0, 0, number};
        at.along = take_digit(at.plane, args.box_width);
        at.row = take_digit(at.plane, args.box_height);
        const uint8_t *address = box.first + offset_in(args.src.grid, at);
        const bool has_row = at.row < box.extent.row && at.plane < box.extent.plane;
        Chunk chunk = {};
        if (has_row && at.along < box.whole_chunks) {
            chunk = load<Chunk>(address);
        } else if (has_row && at.along < box.extent.along) {
            chunk = load_some_items<From>(address, static_cast<int32_t>(args.last_items));
        }
        return chunk;
    }

    static PVI_DEVICE void add_batch(const Args &args, const Box &box, uint32_t first_chunk,
                                     Ends (&ends)[4]) {
        Chunk chunks[batch];
        PVI_UNROLL
        for (int i = 0; i < batch; i++) {
            chunks[i] = read_chunk(args, box, first_chunk + i * PVI_BLOCK_THREADS);
        }
        PVI_UNROLL
        for (int j = 0; j < 4; j++) {
            Words<32 * batch> words;
            PVI_UNROLL
            for (int i = 0; i < batch; i++) {
                words.word[i] = chunks[i].word[j];
            }
            if (args.src.big_endian) {
                swap_order<From>(words);
            }
            Ends trial = ends[j];
            PVI_UNROLL
            for (int i = 0; i < batch; i++) {
                trial = add_word<From>(trial, words.word[i]);
            }
            if (is_finite(args.src, fold<From>(trial))) {
                ends[j] = trial;
                continue;
            }
            PVI_UNROLL
            for (int i = 0; i < batch; i++) {
                ends[j] = add_word<From>(ends[j], finite_codes<From>(args.src, words.word[i]));
            }
        }
    }

    static PVI_DEVICE void finish(const Args &args, GridIndex block, uint32_t part, Ends ends) {
        const Range range = range_of<From>(args.src, ends);
        if (!args.partial) {
            write_scales(args.writer, block, range, read_global_scale(args.writer));
            return;
        }
        const uint32_t *count = args.block_count;
        const uint32_t row = (part * count[2] + block.plane) * count[1] + block.row;
        args.partial[row * count[0] + block.along] = {range.low, range.high};
    }

    /* A box's width divides the block of threads, so each of them has kept to one chunk's columns.
     */
    static PVI_DEVICE Ends column_ends(const Args &args, const Shared &shared, uint32_t column) {
        const uint32_t bit = column % items * From;
        const uint32_t to_top = 32 - From - bit % 32;
        Ends ends = {0, 0};
        for (uint32_t other = column / items; other < PVI_BLOCK_THREADS; other += args.box[0]) {
            const Ends found = shared[bit / 32][other];
            ends = join(ends, {found.above << to_top, found.below << to_top});
        }
        return ends;
    }

    static PVI_DEVICE Ends box_ends(const Shared &shared) {
        Ends ends = {0, 0};
        for (uint32_t other = 0; other < PVI_BLOCK_THREADS; other += 1U << group_shift) {
            ends = join(ends, shared[0][other]);
        }
        return ends;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *memory) {
        Shared &shared = *reinterpret_cast<Shared *>(memory);
        uint32_t part = block;
        GridIndex number;
        number.along = take_digit(part, args.box_count[0]);
        number.row = take_digit(part, args.box_count[1]);
        number.plane = take_digit(part, args.box_count[2]);
        const Box box = find_box(args, number);
        PerThread<Ends> all;
        for (const uint32_t thread : Threads()) {
            Ends ends[4] = {};
            /* Backwards, so that a pass that follows finds the start of the array in the cache. */
            PVI_NO_UNROLL
            for (uint32_t done = part; done < args.box_batches; done += args.parts) {
                add_batch(args, box, (args.box_batches - 1 - done) * PVI_BATCH_CHUNKS + thread,
                          ends);
            }
            all[thread] = {0, 0};
            PVI_UNROLL
            for (int j = 0; j < 4; j++) {
                shared[j][thread] = ends[j];
                all[thread] = join(all[thread], fold<From>(ends[j]));
            }
        }
        if (!args.by_column) {
            join_groups(all, group_shift);
            for (const uint32_t thread : Threads()) {
                shared[0][thread] = all[thread];
            }
        }
        barrier();
        const uint32_t blocks = args.by_column ? args.box[0] * items : 1;
        for (const uint32_t thread : Threads()) {
            const GridIndex own = {number.along * blocks + thread, number.row, number.plane};
            if (thread < blocks && own.along < args.block_count[0]) {
                finish(args, own, part,
                       args.by_column ? column_ends(args, shared, thread) : box_ends(shared));
            }
        }
    }
};

} // namespace pvi

pvi_entry pvi_minmax_dense_entry(pvi_kernel kernel) {
    using namespace pvi;
    return with_width<16, 32>(kernel.from_bits, [](auto from) {
        return both_entries<MinMaxDenseKernel<decltype(from)::value>>();
    });
}
