/* The tile kernel's last phase: copies rows from the destination's shared tile to global memory.
 * The middle of a row goes in aligned chunks, and its head and tail in smaller units, so that no
 * byte outside the destination is written. copy_out() chooses among the cases. */
#ifndef PVI_CUDA_CONVERT_TILE_STORE_CUH
#define PVI_CUDA_CONVERT_TILE_STORE_CUH

#include "cuda/convert/tile/fragment.cuh"
#include "cuda/convert/tile/position.cuh"

namespace pvi {

/* Prefetches the sectors that rows cover only in part. */
PVI_DEVICE void prefetch_ends(const pvi_tile_rows &rows, const pvi_tile_row_ends &ends,
                              const Tile &tile, uint32_t thread) {
    if (!tile.bounds.has_end(false) && !tile.bounds.has_end(true)) {
        return;
    }
    const pvi_thread_map &map = ends.end_map;
    const uint32_t spacing[PVI_TILE_AXES] = {ends.prefetch_spacing, 1, 1, 1};
    each_cursor(rows, map, tile, Tile::out, thread, 2, spacing, [&](TileRow row, Cursor cursor) {
        const uint32_t is_tail = cursor.unit;
        if (!tile.bounds.has_end(is_tail != 0)) {
            return;
        }
        int64_t bit = row.global + is_tail * row.length;
        each_stride(map, cursor, [&] {
            if (static_cast<uint32_t>(bit) % PVI_SECTOR_BITS != 0 || ends.prefetch_spacing > 1) {
                prefetch(live(rows.data) + ((bit - is_tail) >> 3));
            }
            bit += map.global_stride;
        });
    });
}

/* Stores rows that consist of whole, aligned units. */
template <int UnitBits>
PVI_DEVICE void copy_out_units(const pvi_tile_rows &rows, const pvi_thread_map &map,
                               const Tile &tile, const uint8_t *shared, uint32_t thread) {
    constexpr uint32_t bytes = UnitBits / 8;
    const uint32_t units = tile.first_row[Tile::out].length / UnitBits;
    each_cursor(rows, map, tile, Tile::out, thread, units, [&](TileRow row, Cursor cursor) {
        const uint32_t along = map.stride * bytes & map.strides[0];
        const int64_t global_pitch = (map.global_stride >> 3) + along;
        const uint32_t shared_pitch = static_cast<uint32_t>(map.shared_stride) / 8 + along;
        uint8_t *global = live(rows.data) + (row.global >> 3) + cursor.unit * bytes;
        const uint8_t *from = shared + row.shared / 8 + cursor.unit * bytes;
        each_stride(map, cursor, [&] {
            store_global_words(global, load_words<UnitBits>(from));
            global += global_pitch;
            from += shared_pitch;
        });
    });
}

/* Stores the chunks that lie wholly inside rows, whose ends are multiples of `UnitBits`. Two tiles
 * that overlap divide the row at a sector boundary. */
template <int UnitBits, bool BigEndian>
PVI_DEVICE void copy_out_middles(const pvi_tile_rows &rows, const Tile &tile, const uint8_t *shared,
                                 uint32_t thread) {
    constexpr uint32_t in_sector = PVI_SECTOR_BITS - 1;
    const pvi_thread_map &map = rows.map;
    const uint32_t in_first = tile.bounds.has_end(false) ? PVI_CHUNK_BITS - 1 : in_sector;
    const uint32_t to_second = tile.bounds.has_end(true) ? 0 : PVI_CHUNK_BITS;
    each_cursor(rows, map, tile, Tile::out, thread, chunks_touched(rows, tile, Tile::out),
                [&](TileRow row, Cursor cursor) {
                    /* Positions are in bits from `sector`, which moves by whole sectors with each
                     * stride. */
                    const uint32_t along = map.stride * PVI_CHUNK_BITS & map.strides[0];
                    const int64_t pitch = map.global_stride + along;
                    const uint32_t drift = static_cast<uint32_t>(pitch) & in_sector;
                    uint8_t *sector = live(rows.data) + (row.global >> 8) * 32;
                    const uint32_t start = static_cast<uint32_t>(row.global) & in_sector;
                    const uint32_t done = cursor.unit * PVI_CHUNK_BITS;
                    uint32_t rounded_up = start + in_first + (done & ~in_first);
                    auto last = static_cast<int32_t>(start + row.length - PVI_CHUNK_BITS);
                    uint32_t from = row.shared - start;
                    each_stride(map, cursor, [&] {
                        const uint32_t at = (rounded_up & ~in_first) | (done & in_first);
                        if (static_cast<int32_t>(at | to_second) <= last) {
                            store_global_words(sector + at / 8,
                                               load_chunk<UnitBits, BigEndian>(shared, from + at));
                        }
                        sector += (pitch >> 8) * 32;
                        rounded_up += drift;
                        last += static_cast<int32_t>(drift - along);
                        from += static_cast<uint32_t>(map.shared_stride) - drift + along;
                    });
                });
}

/* Stores heads and tails: the units before a row's first whole chunk, and those after its last.
 * Each is numbered from its own end of the row. */
template <int UnitBits>
PVI_DEVICE void copy_out_ends(const pvi_tile_rows &rows, const pvi_tile_row_ends &ends,
                              const Tile &tile, const uint8_t *shared, uint32_t thread) {
    constexpr uint32_t end_units = PVI_CHUNK_BITS / UnitBits;
    const pvi_thread_map &map = ends.unit_map;
    each_cursor(rows, map, tile, Tile::out, thread, ends.units, [&](TileRow row, Cursor cursor) {
        const bool is_tail = cursor.unit >= end_units;
        const uint32_t depth = (cursor.unit % end_units + 1) * UnitBits;
        if (depth > row.length || !tile.bounds.has_end(is_tail)) {
            return;
        }
        const uint32_t at = is_tail ? row.length - depth : depth - UnitBits;
        const auto start = static_cast<uint32_t>(row.global);
        const auto pitch = static_cast<uint32_t>(map.global_stride);
        /* Only its value modulo a chunk matters. */
        uint32_t to_chunk = is_tail ? start + row.length : 0 - start;
        uint8_t *global = live(rows.data) + ((row.global + at) >> 3);
        const uint8_t *from = shared + (row.shared + at) / 8;
        each_stride(map, cursor, [&] {
            if (to_chunk % PVI_CHUNK_BITS >= depth) {
                store_global_words(global, load_words<UnitBits>(from));
            }
            to_chunk += is_tail ? pitch : 0 - pitch;
            global += map.global_stride >> 3;
            from += map.shared_stride >> 3;
        });
    });
}

/* Writes bits `from` to before `to` of an aligned word. It touches no byte that has none of
 * them. */
template <bool BigEndian>
PVI_DEVICE void merge_word(uint8_t *word, uint32_t from, uint32_t to, uint32_t bits) {
    if (to - from == 32) {
        return store(word, bits);
    }
    const uint32_t mask = range_mask(from, to, BigEndian);
    const uint32_t head = from % 8 != 0 ? word[from / 8] : 0;
    const uint32_t tail = to % 8 != 0 ? word[to / 8] : 0;
    bits = (bits & mask) | ((head << (from & 24) | tail << (to & 24)) & ~mask);
    PVI_UNROLL
    for (int byte = 0; byte < 4; byte++) {
        if (mask >> 8 * byte & 0xff) {
            word[byte] = static_cast<uint8_t>(bits >> 8 * byte);
        }
    }
}

/* Stores the heads and tails of rows that end inside bytes, or the whole of such rows if they are
 * short, a word at a time. A chunk that holds both ends of a row counts as its head. */
template <bool BigEndian>
PVI_DEVICE void merge_ends(const pvi_tile_rows &rows, const pvi_tile_row_ends &ends,
                           const Tile &tile, const uint8_t *shared, uint32_t thread) {
    constexpr uint32_t end_words = PVI_CHUNK_BITS / 32;
    const pvi_thread_map &map = ends.unit_map;
    each_cursor(rows, map, tile, Tile::out, thread, ends.units, [&](TileRow row, Cursor cursor) {
        const bool is_tail = !ends.is_short && cursor.unit >= end_words;
        if (!tile.bounds.has_end(is_tail)) {
            return;
        }
        const uint32_t end = is_tail ? row.length : 0;
        const uint32_t in_unit = ends.is_short ? 31 : PVI_CHUNK_BITS - 1;
        const uint32_t done = (cursor.unit - (is_tail ? end_words : 0)) * 32;
        const uint32_t least_back = ends.is_short ? 0 : 1;
        const uint32_t most_back = is_tail ? row.length : in_unit;
        int64_t bit = row.global + end;
        each_stride(map, cursor, [&] {
            const uint32_t back = static_cast<uint32_t>(bit) & in_unit;
            const auto at = static_cast<int32_t>(end + done - back);
            const int32_t from = greater(-at, 0);
            const int32_t to = lesser(static_cast<int32_t>(row.length) - at, 32);
            if (from < to && back >= least_back && back <= most_back) {
                uint32_t around[2];
                load_around<1>(shared, row.shared + at, around);
                merge_word<BigEndian>(live(rows.data) + (((bit - back) >> 3) + done / 8), from, to,
                                      word_from<BigEndian>(around[0], around[1], row.shared + at));
            }
            bit += map.global_stride;
            row.shared += static_cast<uint32_t>(map.shared_stride);
        });
    });
}

/* Stores rows that hold several runs: every byte that has a bit of a run. The shared tile was
 * loaded with the old bits between them. A warp writes 32 neighbouring bytes at a time, so that a
 * sector takes one or two writes. */
PVI_DEVICE void copy_out_runs(const pvi_tile_rows &rows, const pvi_tile_row_ends &ends,
                              const Tile &tile, const uint8_t *shared, uint32_t thread) {
    const pvi_thread_map &map = ends.unit_map;
    each_cursor(rows, map, tile, Tile::out, thread, ends.units, [&](TileRow row, Cursor cursor) {
        uint32_t unit = cursor.unit;
        each_stride(map, cursor, [&] {
            const uint32_t first =
                unit + unit / PVI_WARP_THREADS * PVI_WARP_THREADS * (PVI_RUN_BYTES - 1);
            uint8_t *global = live(rows.data) + ((row.global >> 3) + first);
            const uint8_t *from = shared + (row.shared / 8 + first);
            const uint32_t last_bit = 8 * first + 7 - row.shared % 8;
            PVI_UNROLL
            for (uint32_t byte = 0; byte < PVI_RUN_BYTES * PVI_WARP_THREADS;
                 byte += PVI_WARP_THREADS) {
                uint32_t bit = last_bit + 8 * byte;
                if (bit < row.length + 7 && take_digit(bit, ends.run_pitch) < ends.run_bits + 7U) {
                    global[byte] = from[byte];
                }
            }
            unit += map.stride & map.strides[0];
            row.global += map.global_stride;
            row.shared += static_cast<uint32_t>(map.shared_stride);
        });
    });
}

template <int UnitBits>
PVI_DEVICE void copy_out_in_units(const pvi_tile_args &args, const Tile &tile,
                                  const uint8_t *shared, uint32_t thread) {
    if (PVI_FIXED(args, ends.is_short)) {
        copy_out_units<UnitBits>(args.out, args.ends.unit_map, tile, shared, thread);
    } else {
        copy_out_ends<UnitBits>(args.out, args.ends, tile, shared, thread);
    }
}

/* Stores rows whose ends are not on chunks. */
PVI_DEVICE void copy_out_unaligned(const pvi_tile_args &args, const Tile &tile,
                                   const uint8_t *shared, uint32_t thread) {
    const uint32_t unit_bits = PVI_FIXED(args, ends.unit_bits);
    const bool shifts_big_endian = unit_bits == 1 && PVI_FIXED(args, out.big_endian);
    if (!PVI_FIXED(args, ends.is_short)) {
        if (unit_bits == 32) {
            copy_out_middles<32, false>(args.out, tile, shared, thread);
        } else if (shifts_big_endian) {
            copy_out_middles<1, true>(args.out, tile, shared, thread);
        } else {
            copy_out_middles<1, false>(args.out, tile, shared, thread);
        }
    }
    if (!tile.bounds.has_end(false) && !tile.bounds.has_end(true)) {
        return;
    }
    if (unit_bits == 32) {
        copy_out_in_units<32>(args, tile, shared, thread);
    } else if (unit_bits == 16) {
        copy_out_in_units<16>(args, tile, shared, thread);
    } else if (unit_bits == 8) {
        copy_out_in_units<8>(args, tile, shared, thread);
    } else if (shifts_big_endian) {
        merge_ends<true>(args.out, args.ends, tile, shared, thread);
    } else {
        merge_ends<false>(args.out, args.ends, tile, shared, thread);
    }
}

PVI_DEVICE void copy_out(const pvi_tile_args &args, const Tile &tile, const uint8_t *shared,
                         uint32_t thread) {
    if (PVI_FIXED(args, ends.run_bits) != 0) {
        copy_out_runs(args.out, args.ends, tile, shared, thread);
    } else if (PVI_FIXED(args, ends.unit_bits) == 0) {
        copy_out_units<PVI_CHUNK_BITS>(args.out, args.out.map, tile, shared, thread);
    } else {
        copy_out_unaligned(args, tile, shared, thread);
    }
}

} // namespace pvi

#endif
