/* The permute kernel's second phase: from units in shared memory to the destination. The middle of
 * a row goes in whole vectors. Its head and tail go in smaller ones, from neighbouring threads,
 * since memory is slow to take several writes to parts of one sector. Positions are in bits from
 * the first element of a row. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_STORE_CUH
#define PVI_CUDA_CONVERT_PERMUTE_STORE_CUH

#include "cuda/convert/permute/rows.cuh"
#include "cuda/convert/permute/vectors.cuh"
#include "cuda/device/run_ends.cuh"

namespace pvi {

template <class Spec> struct PermuteStorer {
    using Tile = PermuteTile<Spec>;
    static constexpr pvi_permute_form form = Spec::form;
    static constexpr int vector_bits = form.vector_bits;
    static constexpr int part_bits = form.part_bits;
    using Rows = PermuteRows<Spec>;

    /* A row has a thread for each vector, from the start of a granule on, so that no two warps
     * share a sector. Where tiles overlap, a granule belongs to the last one that it starts in. */
    static PVI_DEVICE void store_middles(const PermuteArgs &args, const Tile &tile, uint8_t *shared,
                                         uint32_t thread) {
        constexpr int count = form.vectors;
        const pvi_permute_rows &all = args.rows;
        const int32_t last = tile.has_tails ? all.row_bits - vector_bits : all.advance_bits - 1;
        const int32_t in_granule = tile.has_tails ? 0 : all.granule_bits - 1;
        PVI_NO_UNROLL
        for (uint32_t first = thread; first < all.vectors; first += count * PVI_BLOCK_THREADS) {
            uint32_t places[count];
            uint8_t *addresses[count];
            bool is_stored[count];
            PVI_UNROLL
            for (int k = 0; k < count; k++) {
                const uint32_t wanted = first + k * PVI_BLOCK_THREADS;
                uint32_t number = k == 0 ? wanted : lesser(wanted, all.vectors - 1);
                const uint32_t vector = take_digit(number, all.row_vectors);
                const PermuteRow row = Rows::entry(args, shared, number);
                const auto along = static_cast<int32_t>(vector) * vector_bits;
                const int32_t position = row.position + along;
                is_stored[k] = (k == 0 || wanted < all.vectors) && position >= 0 &&
                               position - (along & in_granule) <= last;
                places[k] = count == 1 || is_stored[k] ? Rows::units_at(row, along) : 0;
                addresses[k] = global_at(row.address + vector * (vector_bits / 8));
            }
            if (count == 1 && !is_stored[0]) {
                continue;
            }
            Words<vector_bits> vectors[count];
            PermuteVectors<Spec, vector_bits, count>::make(args, shared, places, vectors);
            PVI_UNROLL
            for (int k = 0; k < count; k++) {
                if (is_stored[k]) {
                    store_global_words(addresses[k], vectors[k]);
                }
            }
        }
    }

    /* Stores what lies before a row's first whole vector, and after its last. */
    static PVI_DEVICE void store_ends(const PermuteArgs &args, const Tile &tile, uint8_t *shared,
                                      uint32_t thread) {
        constexpr uint32_t parts = vector_bits / part_bits;
        const int32_t row_bits = args.rows.row_bits;
        const uint32_t both = tile.has_heads && tile.has_tails ? 1 : 0;
        const uint32_t all_parts =
            tile.has_heads || tile.has_tails ? parts * args.rows.rows << both : 0;
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < all_parts; number += PVI_BLOCK_THREADS) {
            const bool is_tail = both ? number / parts % 2 != 0 : tile.has_tails;
            const PermuteRow row = Rows::entry(args, shared, number / parts >> both);
            const int32_t end = is_tail ? row_bits : 0;
            const int32_t start = end - ((end - row.position) & (vector_bits - 1));
            const int32_t position = start + static_cast<int32_t>(number % parts) * part_bits;
            /* A vector that holds a whole row counts as its head. */
            const bool is_partial = is_tail == (start >= 0);
            if (!row.is_own() || !is_partial || position <= -part_bits || position >= row_bits) {
                continue;
            }
            const int32_t along = position - row.position;
            uint8_t *address = global_at(row.address + (along >> 3));
            Words<part_bits> part[1];
            PermuteVectors<Spec, part_bits, 1>::make(args, shared, {Rows::units_at(row, along)},
                                                     part);
            if constexpr (form.place_bits == 1 && part_bits == 8) {
                merge_byte(address, part[0].word[0],
                           range_mask(greater(-position, 0), lesser(row_bits - position, 8),
                                      args.rows.big_endian),
                           merged_span(args.dst, PVI_FIXED(args, rows.merges)));
            } else {
                store_global_words(address, part[0]);
            }
        }
    }

    static PVI_DEVICE void run(const PermuteArgs &args, const Tile &tile, uint8_t *shared,
                               uint32_t thread) {
        store_middles(args, tile, shared, thread);
        if constexpr (PVI_KNOWN(PermuteArgs, rows.has_ends) != 0) {
            if (args.rows.has_ends) {
                store_ends(args, tile, shared, thread);
            }
        }
    }
};

} // namespace pvi

#endif
