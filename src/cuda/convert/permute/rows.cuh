/* Lists the rows of a tile in shared memory, in the permute kernel, so that each is found once and
 * not for each of its vectors. Positions are in bits from the first element of a row. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_ROWS_CUH
#define PVI_CUDA_CONVERT_PERMUTE_ROWS_CUH

#include "cuda/convert/permute/place.cuh"

namespace pvi {

/* Where a row's first granule is. */
struct alignas(16) PermuteRow {
    static constexpr int32_t not_own = INT32_MIN / 2; /* The position if another tile stores it. */

    uint64_t address;
    uint32_t units; /* In bytes of shared memory, or in bits if there are planes. */
    int32_t position;

    PVI_DEVICE bool is_own() const {
        return position != not_own;
    }
};

static_assert(sizeof(PermuteRow) == PVI_PERMUTE_ROW_BYTES);

template <class Spec> struct PermuteRows {
    using Tile = PermuteTile<Spec>;
    static constexpr pvi_permute_form form = Spec::form;
    static constexpr int place_bits = form.place_bits;
    static constexpr int to_shift = pvi_log2(form.to_bits);
    static constexpr int unit_step = form.has_planes ? 8 : form.unit_bytes;

    static PVI_DEVICE PermuteRow entry(const PermuteArgs &args, const uint8_t *shared,
                                       uint32_t number) {
        const auto chunk = load<Chunk>(shared + args.rows.table_byte + number * sizeof(PermuteRow));
        return {uint64_t{chunk.word[1]} << 32 | chunk.word[0], chunk.word[2],
                static_cast<int32_t>(chunk.word[3])};
    }

    /* The unit that is so many bits of the destination after a row's first granule. */
    static PVI_DEVICE uint32_t units_at(const PermuteRow &row, int32_t along) {
        return row.units + (along >> to_shift) * unit_step;
    }

    /* What an index on the major axis adds to a row's units. */
    static PVI_DEVICE int32_t major_units(const PermuteArgs &args, int32_t major) {
        const int32_t padding = (major >> args.rows.piece_shift) * args.rows.piece_bytes;
        if constexpr (form.has_planes) {
            const uint32_t shift = args.pieces.plane_shift;
            const int32_t plane = (args.pieces.big_endian ? ~major : major) * (8 >> shift);
            return 8 * (padding + (major >> shift) * args.rows.plane_bytes) + (plane & 7);
        } else {
            return padding;
        }
    }

    /* Of a place and a position there that starts a byte. */
    static PVI_DEVICE uint64_t address_at(uint64_t place, int32_t position) {
        return place_bits == 8 ? place + (position >> 3) : (place + position) >> 3;
    }

    /* A write to part of a sector that is not in the cache stalls the writes behind it. So such
     * sectors are fetched while the source arrives. */
    static PVI_DEVICE void prefetch_end(uint64_t place, int32_t end) {
        const auto skew = static_cast<int32_t>((static_cast<uint32_t>(place) * place_bits + end) %
                                               PVI_SECTOR_BITS);
        if (skew != 0) {
            prefetch(global_at(address_at(place, end - skew)));
        }
    }

    static PVI_DEVICE PermuteRow find(const PermuteArgs &args, const Tile &tile, uint32_t number) {
        const pvi_permute_rows &rows = args.rows;
        uint64_t place = reinterpret_cast<uintptr_t>(live(args.dst.data)) * (8 / place_bits) +
                         (tile.dst_bit >> (place_bits == 8 ? 3 : 0));
        uint32_t units = tile.first_byte(args) * (form.has_planes ? 8 : 1);
        uint32_t fields = rows.guards - tile.rows_moved;
        int32_t major = rows.major_first;
        PVI_UNROLL_IF_COMPILED
        for (uint32_t at = 0; at < PVI_FIXED(args, rows.axes); at++) {
            const pvi_permute_row_axis &axis = rows.axis[at];
            const uint32_t index = take_digit(number, axis.count);
            place += static_cast<uint64_t>(axis.place) * index;
            units += axis.units * index;
            fields += axis.field * index;
            major += axis.major * static_cast<int32_t>(index);
        }
        if (PVI_FIXED(args, rows.prefetches) && tile.has_heads) {
            prefetch_end(place, 0);
        }
        if (PVI_FIXED(args, rows.prefetches) && tile.has_tails) {
            prefetch_end(place, rows.row_bits);
        }
        const auto moved = static_cast<int32_t>(tile.run_moved) * rows.run_step;
        const int32_t begin = tile.has_heads ? 0 : moved + rows.granule_bits - place_bits;
        const uint32_t start = static_cast<uint32_t>(place) * place_bits + begin;
        const int32_t position = begin - (static_cast<int32_t>(start) & (rows.granule_bits - 1));
        return {address_at(place, position),
                units + major_units(args, major) + (position >> to_shift) * unit_step,
                (fields & rows.guards) == rows.guards ? position : PermuteRow::not_own};
    }

    /* The last threads do this, since the first are the busiest with loading. */
    static PVI_DEVICE void list(const PermuteArgs &args, const Tile &tile, uint8_t *shared,
                                uint32_t thread) {
        PVI_NO_UNROLL
        for (uint32_t number = PVI_BLOCK_THREADS - 1 - thread; number < args.rows.rows;
             number += PVI_BLOCK_THREADS) {
            store(shared + args.rows.table_byte + number * sizeof(PermuteRow),
                  find(args, tile, number));
        }
    }
};

} // namespace pvi

#endif
