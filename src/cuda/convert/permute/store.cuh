/* The permute kernel's second phase: from units in shared memory to the destination. The middle of
 * a row goes in whole vectors. Its head and tail go in smaller ones, from neighbouring threads,
 * since memory is slow to take several writes to parts of one sector. Positions are in bits from
 * the first element of a row. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_STORE_CUH
#define PVI_CUDA_CONVERT_PERMUTE_STORE_CUH

#include "cuda/convert/permute/vectors.cuh"

namespace pvi {

template <class Spec> struct PermuteStorer {
    using Tile = PermuteTile<Spec>;
    static constexpr pvi_permute_shape shape = Spec::shape;
    static constexpr int vector_bits = shape.vector_bits;
    static constexpr int granule_bits = shape.granule_bits;
    static constexpr int alignment = shape.row_alignment;
    static constexpr int run_step = shape.run_step;
    static constexpr int row_bits = shape.tile[Tile::cut_axis] * run_step;

    /* Places in the destination are counted in bytes, unless a row may start inside one. */
    static constexpr int place_bits =
        alignment >= 8 && (shape.overlap == 0 || run_step % 8 == 0) ? 8 : 1;

    static constexpr uint32_t rows = pvi_permute_rows_from(&shape, shape.run_axes);

    struct Row {
        uint64_t place; /* Its address, or eight times that. */
        const uint8_t *units;
        bool is_own; /* No other tile stores it. */

        PVI_DEVICE Row(const pvi_permute_args &args, const Tile &tile, uint8_t *shared,
                       uint32_t number)
            : place(reinterpret_cast<uintptr_t>(live(args.dst.data)) * (8 / place_bits) +
                    (tile.dst_bit >> (place_bits == 8 ? 3 : 0))),
              units(tile.first_unit(shared)), is_own(true) {
            each_constant<shape.run_axes, shape.rank>([&](auto known) {
                constexpr int axis = decltype(known)::value;
                constexpr uint32_t count = shape.tile[axis];
                constexpr int32_t unit_bytes = shape.unit_bytes;
                constexpr int32_t step = shape.shared_step[axis] * unit_bytes;
                constexpr bool is_last = pvi_permute_rows_from(&shape, axis + 1) == 1;
                const uint32_t index = count == 1 ? 0
                                       : is_last  ? number
                                                  : take_digit<count>(number);
                place += static_cast<uint64_t>(args.dst.step[axis] / place_bits) * index;
                units += step * static_cast<int32_t>(index);
                is_own &= count == 1 || index >= tile.moved_back[axis];
                if constexpr (axis == shape.major_axis && shape.piece_padding != 0) {
                    constexpr int32_t padding = shape.piece_padding * unit_bytes;
                    uint32_t turned = shape.major_step < 0 ? count - 1 - index : index;
                    (void)take_digit<shape.piece[axis]>(turned);
                    units += padding * static_cast<int32_t>(turned);
                }
            });
        }

        /* How far a position is beyond a multiple of `Bits` in memory. */
        template <int Bits> PVI_DEVICE int32_t skew(int32_t position) const {
            constexpr bool is_aligned = alignment >= Bits && shape.overlap == 0;
            const uint32_t start = is_aligned ? 0 : static_cast<uint32_t>(place) * place_bits;
            return static_cast<int32_t>((start + position) % Bits);
        }

        /* Of a position that starts a byte. */
        PVI_DEVICE uint8_t *address(int32_t position) const {
            return global_at(place_bits == 8 ? place + (position >> 3) : (place + position) >> 3);
        }
    };

    /* A row has a thread for each vector, from the start of a granule on, so that no two warps
     * share a sector. Where tiles overlap, a granule belongs to the last one that it starts in. */
    static PVI_DEVICE void store_middles(const pvi_permute_args &args, const Tile &tile,
                                         uint8_t *shared, uint32_t thread) {
        constexpr uint32_t row_vectors = shape.row_vectors;
        constexpr uint32_t vectors = row_vectors * rows;
        constexpr int32_t advance = row_bits - shape.overlap * run_step;
        const auto moved = static_cast<int32_t>(tile.moved_back[Tile::cut_axis]) * run_step;
        const int32_t begin = tile.has_heads ? 0 : moved + granule_bits - place_bits;
        const int32_t last = tile.has_tails ? row_bits - vector_bits : advance - 1;
        const int32_t in_granule = tile.has_tails ? 0 : granule_bits - 1;
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < vectors; number += PVI_BLOCK_THREADS) {
            uint32_t rest = number;
            const auto along = static_cast<int32_t>(take_digit<row_vectors>(rest)) * vector_bits;
            const Row row(args, tile, shared, rest);
            const int32_t position = begin - row.template skew<granule_bits>(begin) + along;
            if (row.is_own && position >= 0 && position - (along & in_granule) <= last) {
                store_global_words(row.address(position), PermuteVector<Spec, vector_bits>::make(
                                                              args, shared, row.units, position));
            }
        }
    }

    /* Writes bits `from` to before `to` of a byte. */
    static PVI_DEVICE void merge_byte(const pvi_permute_args &args, uint8_t *address, uint32_t bits,
                                      int32_t from, int32_t to) {
        const uint32_t mask = range_mask(from, to, shape.dst_big_endian != 0);
        if constexpr (shape.shares_bytes) {
            const uint32_t in_word = low_address(address) % 4;
            const int64_t word = address - live(args.dst.data) - in_word;
            if (mask != 0xff && word >= live(args.dst.first_byte) &&
                word + 4 <= live(args.dst.end_byte)) {
                return global_merge(address - in_word, mask << 8 * in_word,
                                    (bits & mask) << 8 * in_word);
            }
        }
        const uint32_t kept = mask == 0xff ? 0 : *address & ~mask;
        *address = static_cast<uint8_t>(kept | (bits & mask));
    }

    /* Stores what lies before a row's first whole vector, and after its last. */
    static PVI_DEVICE void store_ends(const pvi_permute_args &args, const Tile &tile,
                                      uint8_t *shared, uint32_t thread) {
        constexpr int part_bits = alignment < 8 ? 8 : alignment;
        constexpr uint32_t parts = vector_bits / part_bits;
        const uint32_t all_parts = tile.has_heads || tile.has_tails ? 2 * parts * rows : 0;
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < all_parts; number += PVI_BLOCK_THREADS) {
            const bool is_tail = number / parts % 2 != 0;
            const Row row(args, tile, shared, number / parts / 2);
            const int32_t end = is_tail ? row_bits : 0;
            const int32_t start = end - row.template skew<vector_bits>(end);
            const int32_t position = start + static_cast<int32_t>(number % parts) * part_bits;
            /* A vector that holds a whole row counts as its head. */
            const bool is_partial =
                is_tail ? tile.has_tails && start >= 0 : tile.has_heads && start < 0;
            if (!row.is_own || !is_partial || position <= -part_bits || position >= row_bits) {
                continue;
            }
            const auto part =
                PermuteVector<Spec, part_bits>::make(args, shared, row.units, position);
            if constexpr (alignment < 8) {
                merge_byte(args, row.address(position), part.word[0], greater(-position, 0),
                           lesser(row_bits - position, 8));
            } else {
                store_global_words(row.address(position), part);
            }
        }
    }

    /* A write to part of a sector that is not in the cache stalls the writes behind it. So such
     * sectors are fetched while the source arrives. */
    static PVI_DEVICE void prefetch_ends(const pvi_permute_args &args, const Tile &tile,
                                         uint8_t *shared, uint32_t thread) {
        constexpr uint32_t ends = 2 * rows;
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < ends; number += PVI_BLOCK_THREADS) {
            const bool is_tail = number % 2 != 0;
            const Row row(args, tile, shared, number / 2);
            const int32_t end = is_tail ? row_bits : 0;
            const int32_t skew = row.template skew<PVI_SECTOR_BITS>(end);
            if ((is_tail ? tile.has_tails : tile.has_heads) && skew != 0) {
                prefetch(row.address(end - skew));
            }
        }
    }

    static PVI_DEVICE void run(const pvi_permute_args &args, const Tile &tile, uint8_t *shared,
                               uint32_t thread) {
        store_middles(args, tile, shared, thread);
        if constexpr (alignment < vector_bits) {
            store_ends(args, tile, shared, thread);
        }
    }
};

} // namespace pvi

#endif
