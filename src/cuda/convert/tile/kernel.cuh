/* The tile kernel: its loop over a thread block's tiles, the decoding of their parameters, and the
 * conversion of their fragments. args.h describes the three phases. */
#ifndef PVI_CUDA_CONVERT_TILE_KERNEL_CUH
#define PVI_CUDA_CONVERT_TILE_KERNEL_CUH

#include "cuda/convert/tile/load.cuh"
#include "cuda/convert/tile/store.cuh"
#include "cuda/device/entry.cuh"
#include "cuda/device/interpreter.cuh"

namespace pvi {

/* The start of the thread block's shared memory. The shared tiles and parameters follow it. */
struct TileHeader {
    Tables tables;
    Tile tiles[PVI_MAX_BLOCK_TILES];
};

static_assert(sizeof(TileHeader) == PVI_TILE_HEADER_BYTES);

/* Converts one code by the scalar reference. `scale` already includes the global scale. */
PVI_DEVICE_CALL pvi_coded scalar_function(const pvi_tile_args &args, double scale,
                                          double zero_point, double offset, uint64_t ordinal,
                                          uint64_t code) {
    const pvi_inputs in = {{scale, zero_point, offset, 1}, ordinal, args.extra.levels.value,
                           args.extra.levels.code,         0,       {0, 0}};
    return pvi_apply(&args.bytecode.conv, &in, code);
}

/* What the interpreter asks about a fragment of a tile: its parameters, ordinals and low pieces.
 * See Fragment in cuda/device/interpreter.cuh. */
template <int N, class Float> struct FragmentContext {
    using Code = typename Fragment<N, 0, 0, Float>::Code;

    static constexpr bool is_in_tile = true;

    const pvi_tile_args &args;
    const Tile &tile;
    const uint8_t *shared;
    uint32_t index[PVI_TILE_AXES]; /* Where its first item is in the tile. */
    uint32_t item_room; /* The indices from there to the array's edge, along the items' axis. */

    PVI_DEVICE uint32_t at(int axis) const {
        return opaque(index[axis]);
    }

    PVI_DEVICE uint32_t offset(const int32_t *step) const {
        return step[0] * at(0) + step[1] * at(1) + step[2] * at(2) + step[3] * at(3);
    }

    PVI_DEVICE uint64_t first_ordinal() const {
        int64_t first = tile.ordinal;
        PVI_UNROLL
        for (int a = 0; a < PVI_TILE_AXES; a++) {
            first += args.ordinal_step[a] * at(a);
        }
        return static_cast<uint64_t>(first);
    }

    PVI_DEVICE uint32_t imaginary() const {
        const uint32_t odd = first_ordinal() & 1;
        return args.odd_items ^ (0 - odd);
    }

    PVI_DEVICE auto ordinals() const {
        return [first = first_ordinal(), shift = opaque(args.minor_shift),
                &step = args.ordinal_item](uint32_t item) {
            return first + static_cast<uint64_t>(step[0] * (item - (item >> shift << shift)) +
                                                 step[1] * (item >> shift));
        };
    }

    PVI_DEVICE const uint8_t *entry(const pvi_shared_param &layout) const {
        uint32_t byte = layout.start_byte;
        PVI_UNROLL
        for (int a = 0; a < PVI_TILE_AXES; a++) {
            byte += (at(a) >> layout.shift[a]) * layout.step[a];
        }
        return opaque_shared(shared + byte);
    }

    template <int Which, class Use> PVI_DEVICE void with_param(Use use) const {
        const pvi_shared_param &layout = args.shared_param[Which];
        const uint8_t *first = entry(layout);
        if (layout.items_differ) {
            use([&](int item) { return load<Float>(first + layout.item[item]); });
        } else {
            const Float value = load<Float>(first);
            use([&](int) { return value; });
        }
    }

    PVI_DEVICE void divide(Float *values, bool ignores_tiny) const {
        const pvi_shared_param &layout = args.shared_param[PVI_SCALE];
        const uint8_t *first = entry(layout);
        if (layout.items_differ) {
            FragmentIo<N, Code>::each(
                [&](int k) { values[k] /= load<Float>(first + layout.item[k]); });
        } else {
            const Float scale = load<Float>(first);
            divide_by<N>(values, scale, 1 / scale, ignores_tiny);
        }
    }

    PVI_DEVICE void append_low_piece(Code (&codes)[N]) const {
        const pvi_access &access = args.extra.low.access;
        Code low[N];
        FragmentIo<N, Code>::read_exactly(access, shared,
                                          tile.shared_origin[Tile::low] + offset(access.step), low);
        FragmentIo<N, Code>::each([&](int k) { codes[k] = codes[k] << access.bits | low[k]; });
    }

    /* Converts each item by the scalar reference. Returns a bit for each item that was clipped. */
    PVI_DEVICE uint32_t apply_scalar(Code (&codes)[N]) const {
        const auto ordinal_of = ordinals();
        uint32_t clipped = 0;
        FragmentIo<N, Code>::each([&](int k) {
            const auto param = [&](int which) {
                const pvi_shared_param &layout = args.shared_param[which];
                return layout.count == 0 ? args.bytecode.f64_number[which]
                                         : load<Float>(entry(layout) + layout.item[k]);
            };
            const pvi_coded coded = scalar_function(args, param(PVI_SCALE), param(PVI_ZERO_POINT),
                                                    param(PVI_OFFSET), ordinal_of(k), codes[k]);
            codes[k] = coded.code;
            clipped |= (coded.clipped ? 1U : 0U) << k;
        });
        return clipped;
    }

    /* Returns a bit for each item that is inside the array. */
    PVI_DEVICE uint32_t valid_items() const {
        const uint32_t along = quotient(item_room - 1, args.item_spacing) + 1;
        return (1U << lesser<uint32_t>(along << args.minor_shift, N)) - 1;
    }
};

/* `Read` and `Write` are the access modes, if they are known. */
template <int N, class Float, int Read, int Write> struct TileKernel {
    using Args = pvi_tile_args;
    using Values = Fragment<N, 0, 0, Float>;
    using Io = FragmentIo<N, typename Values::Code>;
    static constexpr int resident_blocks = sizeof(Float) == 8 ? 3 : 4;

    /* Reads a parameter's entry in the conversion's own precision. That may be f32 even in the f64
     * kernel, which also serves the scalar reference. */
    static PVI_DEVICE Float view_value(const Args &args, const pvi_param_source &param,
                                       int64_t bit) {
        return sizeof(Float) == 8 && args.bytecode.conv.in_f64 ? param_value<Float>(param, bit)
                                                               : param_value<float>(param, bit);
    }

    /* Decodes entry `number` of a tile's parameter. A scale is multiplied by the global scale. */
    static PVI_DEVICE Float param_entry(const Args &args, const Tile &tile, int which,
                                        uint32_t number) {
        const pvi_kernel_param &param = args.param[which];
        const pvi_shared_param &layout = args.shared_param[which];
        const pvi_conversion &conv = args.bytecode.conv;
        auto value = static_cast<Float>(live(conv.number[which]));
        if (is_given(param.source.data)) {
            const uint32_t group = quotient(number, layout.group_entries);
            int64_t bit = tile.param_bit[which];
            PVI_UNROLL_IF_COMPILED
            for (uint32_t a = layout.first_axis; layout.axes >> a != 0; a++) {
                const uint32_t within = (take_digit(number, layout.entries[a]) << layout.shift[a]) +
                                        (group << layout.item_shift & ~args.off_item_axis[a]);
                if (layout.axes >> a & 1) {
                    bit += param_offset(param, static_cast<int>(a),
                                        tile.bounds.origin[a] +
                                            lesser(within, tile.bounds.extent[a] - 1));
                }
            }
            value = view_value(args, param.source, bit);
        }
        if (PVI_FIXED(args, bytecode.conv.has[PVI_GLOBAL_SCALE]) && which == PVI_SCALE) {
            const pvi_param_source &global = args.global_scale;
            value *= is_given(global.data)
                         ? view_value(args, global, global.start)
                         : static_cast<Float>(live(conv.number[PVI_GLOBAL_SCALE]));
            value = sizeof(Float) == 8 ? static_cast<Float>(pvi_round_step(&conv, value)) : value;
        }
        return value;
    }

    /* Fills a parameter whose entries lie along one axis. A tile often has many of those, so they
     * are worth a loop of their own. */
    static PVI_DEVICE void fill_param_along_axis(const Args &args, const Tile &tile, int which,
                                                 uint8_t *entries, uint32_t thread) {
        const pvi_kernel_param &param = args.param[which];
        const pvi_shared_param &layout = args.shared_param[which];
        const auto axis = static_cast<int>(layout.first_axis);
        const auto bit_of = [&](uint32_t entry) {
            const uint32_t within =
                lesser(entry << layout.shift[axis], tile.bounds.extent[axis] - 1);
            return tile.param_bit[which] +
                   param_offset(param, axis, tile.bounds.origin[axis] + within);
        };
        PVI_NO_UNROLL
        for (uint32_t i = thread; i < layout.count; i += 2 * PVI_BLOCK_THREADS) {
            const uint32_t next = i + PVI_BLOCK_THREADS;
            uint32_t codes[2];
            float values[2];
            load_params(
                param.source, bit_of(i), bit_of(next) - bit_of(i), [](int) { return true; }, codes);
            decode_params(param.source.format, codes, values);
            store(entries + i * sizeof(float), values[0]);
            if (next < layout.count) {
                store(entries + next * sizeof(float), values[1]);
            }
        }
    }

    template <int Which>
    static PVI_DEVICE void fill_shared_param(const Args &args, const Tile &tile, uint8_t *shared,
                                             uint32_t thread) {
        uint8_t *entries = shared + args.shared_param[Which].start_byte;
        if (PVI_FIXED(args, shared_param[Which].is_simple)) {
            fill_param_along_axis(args, tile, Which, entries, thread);
        } else if (!is_compiled || PVI_FIXED(args, shared_param[Which].count) != 0) {
            PVI_NO_UNROLL
            for (uint32_t i = thread; i < args.shared_param[Which].count; i += PVI_BLOCK_THREADS) {
                store(entries + i * sizeof(Float), param_entry(args, tile, Which, i));
            }
        }
    }

    static PVI_DEVICE void start_loading(const Args &args, const Tile &tile, uint8_t *shared,
                                         uint32_t thread) {
        copy_in(args.in, tile, Tile::in, shared, thread);
        if (PVI_FIXED(args, reads_low)) {
            copy_in(args.extra.low.in, tile, Tile::low, shared, thread);
        }
    }

    /* Loads the destination's old bits if its rows have gaps, or zeroes its shared tile if items
     * are ORed in. */
    static PVI_DEVICE void prepare_output(const Args &args, const Tile &tile, uint8_t *shared,
                                          uint32_t thread) {
        if (PVI_FIXED(args, out.congruence)) {
            copy_in(args.out, tile, Tile::out, shared, thread);
        }
        PVI_NO_UNROLL
        for (uint32_t chunk = thread; chunk < PVI_FIXED(args, clear_chunks);
             chunk += PVI_BLOCK_THREADS) {
            store(shared + args.clear_first_byte + chunk * sizeof(Chunk), Chunk{});
        }
    }

    /* Writes a fragment in the mode PVI_ACCESS_ANY, in which it may have two pieces. */
    static PVI_DEVICE void write_pieces(const Args &args, const FragmentContext<N, Float> &context,
                                        uint8_t *shared, uint32_t valid,
                                        const typename Values::Code (&codes)[N]) {
        if constexpr (Write == unknown || Write == PVI_ACCESS_ANY) {
            PVI_UNROLL_IF_COMPILED
            for (uint32_t piece = 0; piece <= args.writes_low; piece++) {
                const pvi_access &access = piece == 0 ? args.write : args.extra.low.access;
                Io::write_any(access, shared,
                              context.tile.shared_origin[Tile::out] + access.start +
                                  context.offset(access.step),
                              valid, codes);
            }
        }
    }

    /* Reads, converts and writes one fragment. Returns how many components were clipped. */
    static PVI_DEVICE uint32_t convert_fragment(const Args &args,
                                                const FragmentContext<N, Float> &context,
                                                uint8_t *shared, uint32_t from_bit,
                                                uint32_t to_bit) {
        Values values;
        Io::template read<Read>(args.read, shared, from_bit, values.item);
        uint32_t clipped =
            values.run(args.bytecode, *reinterpret_cast<const Tables *>(shared), context);
        uint32_t valid = 0;
        if (PVI_FIXED(args, needs_valid)) {
            valid = context.valid_items();
            clipped = count_bits(clipped & valid);
            if (PVI_FIXED(args, write.mode) == PVI_ACCESS_ANY) {
                write_pieces(args, context, shared, valid, values.item);
                return clipped;
            }
            if (PVI_FIXED(args, write.clears)) {
                clear_range(shared, to_bit, count_bits(valid) * args.write.bits,
                            args.write.big_endian);
            }
            if (PVI_FIXED(args, write.merges) && valid >> (N - 1) == 0) {
                Io::each([&](int k) { values.item[k] = valid >> k & 1 ? values.item[k] : 0; });
            }
        }
        Io::template write<Write>(args.write, shared, to_bit, valid, values.item);
        return clipped;
    }

    static PVI_DEVICE uint32_t convert_fragments(const Args &args, const Tile &tile,
                                                 uint8_t *shared, uint32_t thread) {
        const pvi_thread_map &map = args.fragment_map;
        uint32_t clipped = 0;
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < map.cursors; number += PVI_BLOCK_THREADS) {
            FragmentContext<N, Float> context = {args, tile, shared, {}, tile.bounds.item_extent};
            uint32_t from_bit = tile.shared_origin[Tile::in] + args.read.start;
            uint32_t to_bit = tile.shared_origin[Tile::out];
            const int32_t room =
                split_cursor(map, tile, number, 1, nullptr, args.fragment_spacing,
                             [&](int axis, uint32_t index) {
                                 context.index[axis] = index;
                                 context.item_room -= index & ~args.off_item_axis[axis];
                                 from_bit += static_cast<uint32_t>(args.read.step[axis]) * index;
                                 to_bit += static_cast<uint32_t>(args.write.step[axis]) * index;
                             });
            PVI_NO_UNROLL
            for (int32_t left = room - tile.bounds.later_item_indices; left > 0;
                 left -= static_cast<int32_t>(map.stride)) {
                clipped += convert_fragment(args, context, shared, from_bit, to_bit);
                from_bit += static_cast<uint32_t>(args.read.stride);
                to_bit += static_cast<uint32_t>(args.write.stride);
                context.item_room -= args.item_advance;
                PVI_UNROLL
                for (int a = 0; a < PVI_TILE_AXES; a++) {
                    context.index[a] += args.fragment_advance[a];
                }
            }
        }
        return clipped;
    }

    /* Finds where the thread block's `count` tiles lie, and fills the interpreter's tables. */
    static PVI_DEVICE void prepare(const Args &args, TileHeader &header, uint32_t block,
                                   uint32_t count, uint32_t thread) {
        static_assert(Tile::part_count * PVI_WARP_THREADS <= PVI_BLOCK_THREADS);
        const uint32_t which = thread % PVI_WARP_THREADS;
        if (which < count && thread / PVI_WARP_THREADS < Tile::part_count) {
            const pvi_divisor apart = live(args.apart);
            const uint32_t long_before = lesser(block, live(args.long_blocks));
            uint32_t group = long_before;
            const uint32_t earlier = long_before - take_digit(group, apart);
            const uint32_t number =
                block + earlier * (live(args.block_tiles) - 1) - which * apart.minus_value;
            header.tiles[which].set_part(args, number, thread / PVI_WARP_THREADS);
        }
        /* The first threads are busy with that, so the tables are filled from the last thread
         * down. */
        const uint32_t entry = PVI_BLOCK_THREADS - 1 - thread;
        if (entry < PVI_FIXED(args, lookup_entries)) {
            header.tables.by_code[entry] = from_launch(args.extra.lookup[entry]);
        }
        if (PVI_FIXED(args, bytecode.needs_tables)) {
            fill_tables(args.bytecode.conv, args.extra.levels.value, args.extra.levels.code,
                        header.tables, entry);
        }
    }

    /* Prepares what tile `i` needs besides its source. The stores of the tile before it have
     * started. */
    static PVI_DEVICE void prepare_tile(const Args &args, const TileHeader &header, uint32_t i,
                                        uint8_t *shared) {
        const Tile &tile = header.tiles[i];
        for (const uint32_t thread : Threads()) {
            /* Prefetched any sooner, these sectors could leave the cache before they are
             * written. */
            if (PVI_FIXED(args, ends.prefetch_spacing) != 0) {
                prefetch_ends(args.out, args.ends, tile, thread);
            }
            if (PVI_FIXED(args, has_shared_params) &&
                (i == 0 || tile.bounds.param_key != header.tiles[i - 1].bounds.param_key)) {
                fill_shared_param<PVI_SCALE>(args, tile, shared, thread);
                fill_shared_param<PVI_ZERO_POINT>(args, tile, shared, thread);
                fill_shared_param<PVI_OFFSET>(args, tile, shared, thread);
            }
        }
        if (PVI_FIXED(args, out.congruence) | PVI_FIXED(args, clear_chunks)) {
            barrier();
            for (const uint32_t thread : Threads()) {
                prepare_output(args, tile, shared, thread);
            }
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        TileHeader &header = *reinterpret_cast<TileHeader *>(shared);
        const uint32_t count = block < live(args.long_blocks) ? live(args.block_tiles) : 1;
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            clipped[thread] = 0;
            prepare(args, header, block, count, thread);
        }
        /* Round i starts to load tile i, stores tile i - 1 while that arrives, and converts tile
         * i. */
        PVI_NO_UNROLL
        for (uint32_t i = 0;; i++) {
            barrier();
            for (const uint32_t thread : Threads()) {
                if (i < count) {
                    start_loading(args, header.tiles[i], shared, thread);
                }
                if (i > 0) {
                    copy_out(args, header.tiles[i - 1], shared, thread);
                }
            }
            if (i == count) {
                break;
            }
            prepare_tile(args, header, i, shared);
            finish_copies();
            barrier();
            for (const uint32_t thread : Threads()) {
                clipped[thread] += convert_fragments(args, header.tiles[i], shared, thread);
            }
        }
        if (PVI_FIXED(args, bytecode.counts)) {
            add_counts(live(args.clipped), &header.tables.clipped, clipped);
        }
    }
};

template <int Read = unknown, int Write = unknown>
using TileKernelF32 = TileKernel<PVI_MAX_ITEMS, float, Read, Write>;

template <int Read = unknown, int Write = unknown>
using TileKernelF64 = TileKernel<PVI_F64_ITEMS, double, Read, Write>;

} // namespace pvi

#endif
