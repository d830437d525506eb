/* The tile kernel's last phase: lines from an image to global memory. */
#ifndef PVI_CUDA_CONVERT_TILE_STORE_CUH
#define PVI_CUDA_CONVERT_TILE_STORE_CUH

#include "cuda/convert/tile/fragment.cuh"
#include "cuda/convert/tile/position.cuh"

namespace pvi {

/* Starts fetching the sectors that lines hold only a part of. */
PVI_DEVICE void fetch_ends(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                           uint32_t thread) {
    if (!tile.box.has_heads && !tile.box.has_tails) {
        return;
    }
    const pvi_walk &walk = ends.end_walk;
    const uint32_t spacing[PVI_BOX_AXES] = {ends.fetch_spacing, 1, 1, 1};
    each_cursor(lines, walk, tile, Tile::out, thread, 2, spacing, [&](Line line, Cursor cursor) {
        const uint32_t is_tail = cursor.unit;
        if (!tile.box.has_end(is_tail != 0)) {
            return;
        }
        int64_t bit = line.global + is_tail * line.length;
        each_stride(walk, cursor, [&] {
            if (static_cast<uint32_t>(bit) % PVI_SECTOR_BITS != 0 || ends.fetch_spacing > 1) {
                prefetch(lines.data + ((bit - is_tail) >> 3));
            }
            bit += walk.global_stride;
        });
    });
}

/* For lines that are whole units. */
template <int UnitBits>
PVI_DEVICE void copy_out_units(const pvi_lines &lines, const pvi_walk &walk, const Tile &tile,
                               const uint8_t *shared, uint32_t thread) {
    constexpr uint32_t bytes = UnitBits / 8;
    const uint32_t units = tile.first_line[Tile::out].length / UnitBits;
    each_cursor(lines, walk, tile, Tile::out, thread, units, [&](Line line, Cursor cursor) {
        const uint32_t along = walk.stride * bytes & walk.strides[0];
        const int64_t global_pitch = (walk.global_stride >> 3) + along;
        const uint32_t image_pitch = static_cast<uint32_t>(walk.image_stride) / 8 + along;
        uint8_t *global = lines.data + (line.global >> 3) + cursor.unit * bytes;
        const uint8_t *image = shared + line.image / 8 + cursor.unit * bytes;
        each_stride(walk, cursor, [&] {
            store_words(global, load_words<UnitBits>(image));
            global += global_pitch;
            image += image_pitch;
        });
    });
}

/* The chunks that lie wholly in lines whose ends are multiples of `UnitBits`. Where tiles overlap,
 * they part at a sector. */
template <int UnitBits, bool BigEndian>
PVI_DEVICE void copy_out_middles(const pvi_lines &lines, const Tile &tile, const uint8_t *shared,
                                 uint32_t thread) {
    constexpr uint32_t in_sector = PVI_SECTOR_BITS - 1;
    const pvi_walk &walk = lines.walk;
    const uint32_t in_first = tile.box.has_heads ? PVI_CHUNK_BITS - 1 : in_sector;
    const uint32_t to_second = tile.box.has_tails ? 0 : PVI_CHUNK_BITS;
    each_cursor(lines, walk, tile, Tile::out, thread, chunks_touched(lines, tile, Tile::out),
                [&](Line line, Cursor cursor) {
                    /* Positions are in bits from a sector, which moves by whole ones with each
                     * stride. */
                    const uint32_t along = walk.stride * PVI_CHUNK_BITS & walk.strides[0];
                    const int64_t pitch = walk.global_stride + along;
                    const uint32_t drift = static_cast<uint32_t>(pitch) & in_sector;
                    uint8_t *sector = lines.data + (line.global >> 8) * 32;
                    const uint32_t start = static_cast<uint32_t>(line.global) & in_sector;
                    const uint32_t done = cursor.unit * PVI_CHUNK_BITS;
                    uint32_t rounded_up = start + in_first + (done & ~in_first);
                    auto last = static_cast<int32_t>(start + line.length - PVI_CHUNK_BITS);
                    uint32_t image = line.image - start;
                    each_stride(walk, cursor, [&] {
                        const uint32_t at = (rounded_up & ~in_first) | (done & in_first);
                        if (static_cast<int32_t>(at | to_second) <= last) {
                            store_words(sector + at / 8,
                                        load_chunk<UnitBits, BigEndian>(shared, image + at));
                        }
                        sector += (pitch >> 8) * 32;
                        rounded_up += drift;
                        last += static_cast<int32_t>(drift - along);
                        image += static_cast<uint32_t>(walk.image_stride) - drift + along;
                    });
                });
}

/* The units before a line's first whole chunk, and those after its last, counted from the end. */
template <int UnitBits>
PVI_DEVICE void copy_out_ends(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                              const uint8_t *shared, uint32_t thread) {
    constexpr uint32_t end_units = PVI_CHUNK_BITS / UnitBits;
    const pvi_walk &walk = ends.unit_walk;
    each_cursor(lines, walk, tile, Tile::out, thread, ends.units, [&](Line line, Cursor cursor) {
        const bool is_tail = cursor.unit >= end_units;
        const uint32_t depth = (cursor.unit % end_units + 1) * UnitBits;
        if (depth > line.length || !tile.box.has_end(is_tail)) {
            return;
        }
        const uint32_t at = is_tail ? line.length - depth : depth - UnitBits;
        const auto start = static_cast<uint32_t>(line.global);
        const auto pitch = static_cast<uint32_t>(walk.global_stride);
        uint32_t to_chunk = is_tail ? start + line.length : 0 - start; /* modulo a chunk */
        uint8_t *global = lines.data + ((line.global + at) >> 3);
        const uint8_t *image = shared + (line.image + at) / 8;
        each_stride(walk, cursor, [&] {
            if (to_chunk % PVI_CHUNK_BITS >= depth) {
                store_words(global, load_words<UnitBits>(image));
            }
            to_chunk += is_tail ? pitch : 0 - pitch;
            global += walk.global_stride >> 3;
            image += walk.image_stride >> 3;
        });
    });
}

/* Writes bits `from` to before `to` of an aligned word, and no byte that has none of them. */
template <bool BigEndian>
PVI_DEVICE void merge_word(uint8_t *word, uint32_t from, uint32_t to, uint32_t bits) {
    if (to - from == 32) {
        return store(word, bits);
    }
    const uint32_t mask = stretch_mask(from, to, BigEndian);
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

/* For lines that end inside bytes: the words of the chunks that hold their ends, or all the words
 * of short ones. A chunk that holds both ends is the head's. */
template <bool BigEndian>
PVI_DEVICE void merge_ends(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                           const uint8_t *shared, uint32_t thread) {
    constexpr uint32_t end_words = PVI_CHUNK_BITS / 32;
    const pvi_walk &walk = ends.unit_walk;
    each_cursor(lines, walk, tile, Tile::out, thread, ends.units, [&](Line line, Cursor cursor) {
        const bool is_tail = !ends.is_short && cursor.unit >= end_words;
        if (!tile.box.has_end(is_tail)) {
            return;
        }
        const uint32_t end = is_tail ? line.length : 0;
        const uint32_t in_unit = ends.is_short ? 31 : PVI_CHUNK_BITS - 1;
        const uint32_t done = (cursor.unit - (is_tail ? end_words : 0)) * 32;
        const uint32_t least_back = ends.is_short ? 0 : 1;
        const uint32_t most_back = is_tail ? line.length : in_unit;
        int64_t bit = line.global + end;
        each_stride(walk, cursor, [&] {
            const uint32_t back = static_cast<uint32_t>(bit) & in_unit;
            const auto at = static_cast<int32_t>(end + done - back);
            const int32_t from = greater(-at, 0);
            const int32_t to = lesser(static_cast<int32_t>(line.length) - at, 32);
            if (from < to && back >= least_back && back <= most_back) {
                uint32_t around[2];
                load_around<1>(shared, line.image + at, around);
                merge_word<BigEndian>(lines.data + (((bit - back) >> 3) + done / 8), from, to,
                                      word_from<BigEndian>(around[0], around[1], line.image + at));
            }
            bit += walk.global_stride;
            line.image += static_cast<uint32_t>(walk.image_stride);
        });
    });
}

/* For lines with holes, whose image holds their old bits too: each byte that has a bit of a run. A
 * warp writes 32 neighbouring bytes at a time, so that a sector takes one or two writes. */
PVI_DEVICE void copy_out_runs(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                              const uint8_t *shared, uint32_t thread) {
    const pvi_walk &walk = ends.unit_walk;
    each_cursor(lines, walk, tile, Tile::out, thread, ends.units, [&](Line line, Cursor cursor) {
        uint32_t unit = cursor.unit;
        each_stride(walk, cursor, [&] {
            const uint32_t first =
                unit + unit / PVI_WARP_THREADS * PVI_WARP_THREADS * (PVI_RUN_BYTES - 1);
            uint8_t *global = lines.data + ((line.global >> 3) + first);
            const uint8_t *image = shared + (line.image / 8 + first);
            const uint32_t last_bit = 8 * first + 7 - line.image % 8;
            PVI_UNROLL
            for (uint32_t byte = 0; byte < PVI_RUN_BYTES * PVI_WARP_THREADS;
                 byte += PVI_WARP_THREADS) {
                uint32_t bit = last_bit + 8 * byte;
                if (bit < line.length + 7 && take_digit(bit, ends.run_pitch) < ends.run_bits + 7U) {
                    global[byte] = image[byte];
                }
            }
            unit += walk.stride & walk.strides[0];
            line.global += walk.global_stride;
            line.image += static_cast<uint32_t>(walk.image_stride);
        });
    });
}

template <int UnitBits>
PVI_DEVICE void copy_out_in_units(const pvi_lines &lines, const pvi_line_ends &ends,
                                  const Tile &tile, const uint8_t *shared, uint32_t thread) {
    if (ends.is_short) {
        copy_out_units<UnitBits>(lines, ends.unit_walk, tile, shared, thread);
    } else {
        copy_out_ends<UnitBits>(lines, ends, tile, shared, thread);
    }
}

PVI_DEVICE void copy_out(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                         const uint8_t *shared, uint32_t thread) {
    if (ends.run_bits != 0) {
        return copy_out_runs(lines, ends, tile, shared, thread);
    }
    if (ends.unit_bits == 0) {
        return copy_out_units<PVI_CHUNK_BITS>(lines, lines.walk, tile, shared, thread);
    }
    const bool shifts_big_endian = ends.unit_bits == 1 && lines.big_endian;
    if (!ends.is_short) {
        if (ends.unit_bits == 32) {
            copy_out_middles<32, false>(lines, tile, shared, thread);
        } else if (shifts_big_endian) {
            copy_out_middles<1, true>(lines, tile, shared, thread);
        } else {
            copy_out_middles<1, false>(lines, tile, shared, thread);
        }
    }
    if (!tile.box.has_heads && !tile.box.has_tails) {
        return;
    }
    if (ends.unit_bits == 32) {
        copy_out_in_units<32>(lines, ends, tile, shared, thread);
    } else if (ends.unit_bits == 16) {
        copy_out_in_units<16>(lines, ends, tile, shared, thread);
    } else if (ends.unit_bits == 8) {
        copy_out_in_units<8>(lines, ends, tile, shared, thread);
    } else if (shifts_big_endian) {
        merge_ends<true>(lines, ends, tile, shared, thread);
    } else {
        merge_ends<false>(lines, ends, tile, shared, thread);
    }
}

} // namespace pvi

#endif
