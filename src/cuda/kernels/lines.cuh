/* The first and last phases of the tile kernel: lines between global memory and images. */
#ifndef PVI_CUDA_KERNELS_LINES_CUH
#define PVI_CUDA_KERNELS_LINES_CUH

#include "cuda/kernels/image.cuh"
#include "cuda/kernels/params.cuh"

namespace pvi {

/* The lowest bit of a line. */
struct alignas(16) Line {
    int64_t global;
    uint32_t image;
    uint32_t length;
};

/* Where a tile lies in the index space. */
struct Box {
    uint32_t origin[PVI_KERNEL_AXES];
    uint32_t extent[PVI_BOX_AXES]; /* less than a whole tile's at the array's far edges */
    uint32_t param_key;            /* equal for tiles that have the same parameters */
    uint16_t has_heads;            /* the ends of lines that no other tile writes */
    uint16_t has_tails;

    PVI_DEVICE Box(const pvi_tiles_args &args, uint32_t number) : param_key(0) {
        uint32_t before = 0; /* indices on either side, on the axis where tiles overlap */
        uint32_t after = 0;
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            const pvi_tile_axis &axis = args.axis[a];
            uint32_t rest = quotient(number, axis.tiles_inside);
            const uint32_t digit = take_digit(rest, axis.tiles);
            origin[a] = axis.first_origin + digit * axis.origin_step;
            param_key += digit * axis.param_weight;
            if (a < PVI_BOX_AXES) {
                extent[a] = lesser(axis.tile, axis.extent - origin[a]);
                before += origin[a] * args.ends.overlaps[a];
                after += (axis.extent - origin[a] - extent[a]) * args.ends.overlaps[a];
            }
        }
        has_heads = before == 0;
        has_tails = after == 0;
    }

    PVI_DEVICE int64_t position(int64_t start, const int64_t *step) const {
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            start += step[a] * origin[a];
        }
        return start;
    }
};

/* What a tile's threads all need. It is worked out once, and lives in shared memory. */
struct Tile {
    enum Part {
        in,
        out,
        low,
        params,
        part_count
    };

    Line first_line[params];
    uint32_t image_origin[params]; /* where each array's first element is */
    uint8_t near_ends[part_count]; /* whether its chunks may reach outside its view's span */
    Box box;
    int64_t index;
    int64_t param_bit[PVI_GLOBAL_SCALE]; /* but for the axes on which their images have entries */

    PVI_DEVICE void place(Part which, const pvi_lines &lines, const Box &at) {
        const int64_t first = at.position(lines.start, lines.step);
        const uint32_t image =
            static_cast<uint32_t>(lines.image_start) +
            (lines.congruent ? static_cast<uint32_t>(first) % PVI_CHUNK_BITS : 0);
        int64_t lowest = first;
        int64_t highest = first + lines.width;
        int32_t below = 0;
        uint32_t length = lines.width;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            const int64_t reach = lines.step[a] * (at.extent[a] - 1);
            lowest += pvi_min(reach, 0);
            highest += pvi_max(reach, 0);
            const int32_t within = lines.within[a] ? static_cast<int32_t>(reach) : 0;
            below += lesser(within, 0);
            length += within < 0 ? -within : within;
        }
        image_origin[which] = image;
        first_line[which] = {first + below, image + below, length};
        near_ends[which] =
            (lowest >> 7) * 16 < lines.first_byte || ((highest + 127) >> 7) * 16 > lines.end_byte;
    }

    PVI_DEVICE void place_params(const pvi_tiles_args &args, const Box &at) {
        PVI_UNROLL
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            const pvi_kernel_param &param = args.param[which];
            if (param.source.data) {
                int64_t bit = param.source.start;
                PVI_UNROLL
                for (int a = 0; a < PVI_KERNEL_AXES; a++) {
                    bit +=
                        args.image[which].axes >> a & 1 ? 0 : param_offset(param, a, at.origin[a]);
                }
                param_bit[which] = bit;
            }
        }
    }

    /* The whole block waits for this, so each part is the job of another warp. */
    PVI_DEVICE void set_part(const pvi_tiles_args &args, uint32_t number, uint32_t part) {
        const Box at(args, number);
        if (part == in) {
            place(in, args.in, at);
        } else if (part == out) {
            place(out, args.out, at);
            if (!at.has_tails) {
                first_line[out].length = args.ends.cut_length;
            }
        } else if (part == params) {
            box = at;
            index = at.position(args.index_start, args.index_step);
            place_params(args, at);
        } else if (args.reads_low) {
            place(low, args.extra.low.in, at);
        }
    }
};

/* An item of a pvi_walk. */
struct Item {
    uint32_t index[PVI_BOX_AXES];
    uint32_t chunk;
    int32_t room; /* on the axis strided along; none for an item that is beyond the array's edge */

    PVI_DEVICE Item(const pvi_walk &walk, const Tile &tile, uint32_t number, uint32_t chunks,
                    const uint32_t *spacing) {
        chunk = spacing ? 0 : take_digit(number, walk.count[0]);
        uint32_t left = chunks - chunk;
        uint32_t signs = left - 1;
        left &= walk.strides[0];
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            index[a] = a + 1 < PVI_BOX_AXES ? take_digit(number, walk.count[1 + a]) : number;
            index[a] *= spacing ? spacing[a] : 1;
            signs |= tile.box.extent[a] - index[a] - 1;
            left |= (tile.box.extent[a] - index[a]) & walk.strides[1 + a];
        }
        room = static_cast<int32_t>(left | (signs & 0x80000000));
    }

    template <class Step> PVI_DEVICE uint32_t offset(const Step *step) const {
        uint32_t sum = 0;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            sum += static_cast<uint32_t>(step[a]) * index[a];
        }
        return sum;
    }
};

/* Calls `action(line, item)` for each of a thread's items, in a walk over `count` units of a line.
 */
template <class Action>
PVI_DEVICE void each_item(const pvi_lines &lines, const pvi_walk &walk, const Tile &tile, int which,
                          uint32_t thread, uint32_t count, Action action) {
    PVI_NO_UNROLL
    for (uint32_t number = thread; number < walk.items; number += PVI_BLOCK_THREADS) {
        Line line = tile.first_line[which];
        const Item item(walk, tile, number, count, nullptr);
        line.image += item.offset(lines.image_step);
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            line.global += lines.step[a] * item.index[a];
        }
        action(line, item);
    }
}

/* Calls `action(line, done)` for each line, with `done` as 0, 1, ... `count` - 1 times `unit` bits.
 */
template <class Action>
PVI_DEVICE void each_unit(const pvi_lines &lines, const pvi_walk &walk, const Tile &tile, int which,
                          uint32_t thread, uint32_t count, uint32_t unit, Action action) {
    each_item(lines, walk, tile, which, thread, count, [&](Line line, Item item) {
        const uint32_t done_stride = walk.stride * unit & walk.strides[0];
        PVI_NO_UNROLL
        for (uint32_t done = item.chunk * unit; item.room > 0;
             item.room -= static_cast<int32_t>(walk.stride)) {
            action(line, done);
            line.global += walk.global_stride;
            line.image += static_cast<uint32_t>(walk.image_stride);
            done += done_stride;
        }
    });
}

template <class Action>
PVI_DEVICE void each_chunk(const pvi_lines &lines, const Tile &tile, int which, uint32_t thread,
                           Action action) {
    const uint32_t touched =
        (tile.first_line[which].length + 2 * PVI_CHUNK_BITS - 2) / PVI_CHUNK_BITS;
    each_unit(lines, lines.walk, tile, which, thread, lesser(lines.most_chunks, touched),
              PVI_CHUNK_BITS, action);
}

PVI_DEVICE_CALL void copy_in_near_end(const pvi_lines &lines, uint8_t *image, int64_t byte) {
    if (byte >= lines.first_byte && byte + 16 <= lines.end_byte) {
        return start_chunk_copy(image, lines.data + byte);
    }
    for (int64_t at = pvi_max(byte, lines.first_byte); at < pvi_min(byte + 16, lines.end_byte);
         at++) {
        image[at - byte] = lines.data[at];
    }
}

PVI_DEVICE void copy_in(const pvi_lines &lines, const Tile &tile, int which, uint8_t *shared,
                        uint32_t thread) {
    const auto copy_with = [&](auto copy) {
        each_chunk(lines, tile, which, thread, [&](Line line, uint32_t done) {
            if (done < line.length + line.image % PVI_CHUNK_BITS) {
                copy(shared + (line.image + done) / PVI_CHUNK_BITS * 16,
                     (line.global + done) >> 3 & -16);
            }
        });
    };
    if (tile.near_ends[which]) {
        copy_with([&](uint8_t *image, int64_t byte) { copy_in_near_end(lines, image, byte); });
    } else {
        copy_with(
            [&](uint8_t *image, int64_t byte) { start_chunk_copy(image, lines.data + byte); });
    }
}

/* Writes what a line holds of the unit that starts `at` bits into it. `at` may have wrapped. */
template <int UnitBits>
PVI_DEVICE void copy_out_unit(const pvi_lines &lines, const uint8_t *shared, Line line,
                              uint32_t at) {
    const auto signed_at = static_cast<int32_t>(at);
    if constexpr (UnitBits >= 8) {
        if (at < line.length) {
            store_words(lines.data + ((line.global + at) >> 3),
                        load_words<UnitBits>(shared + (line.image + at) / 8));
        }
    } else if (signed_at > -8 && signed_at < static_cast<int32_t>(line.length)) {
        uint8_t *address = lines.data + ((line.global + signed_at) >> 3);
        const auto from = static_cast<uint32_t>(greater(-signed_at, 0));
        const uint32_t to = lesser(line.length - at, 8U);
        uint32_t byte = load_stream<32>(shared, line.image + at, lines.big_endian).word[0];
        if (to - from != 8) {
            const uint32_t mask = ((1U << (to - from)) - 1) << (lines.big_endian ? 8 - to : from);
            byte = (*address & ~mask) | (byte & mask);
        }
        *address = static_cast<uint8_t>(byte);
    }
}

template <int UnitBits>
PVI_DEVICE void copy_out_ends(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                              const uint8_t *shared, uint32_t thread) {
    const uint32_t head_mask = ends.is_short ? 7 : PVI_SECTOR_BITS - 1;
    const bool has_heads = tile.box.has_heads;
    const bool has_tails = tile.box.has_tails && !ends.is_short;
    each_unit(lines, ends.walk, tile, Tile::out, thread, ends.units, greater(UnitBits, 8),
              [&](Line line, uint32_t done) {
                  const uint32_t before = static_cast<uint32_t>(line.global) & head_mask;
                  if (has_heads && (before != 0 || ends.is_short)) {
                      copy_out_unit<UnitBits>(lines, shared, line, done - before);
                  }
                  const uint32_t tail = (before + line.length) % PVI_SECTOR_BITS;
                  if (has_tails && tail <= line.length) {
                      copy_out_unit<UnitBits>(lines, shared, line, line.length - tail + done);
                  }
              });
}

/* For lines that are whole chunks. */
PVI_DEVICE void copy_out_chunks(const pvi_lines &lines, const Tile &tile, const uint8_t *shared,
                                uint32_t thread) {
    const pvi_walk &walk = lines.walk;
    const uint32_t chunks = tile.first_line[Tile::out].length / PVI_CHUNK_BITS;
    each_item(lines, walk, tile, Tile::out, thread, chunks, [&](Line line, Item item) {
        const uint32_t along = walk.stride * 16 & walk.strides[0];
        const int64_t global_pitch = (walk.global_stride >> 3) + along;
        const uint32_t image_pitch = static_cast<uint32_t>(walk.image_stride) / 8 + along;
        int64_t global = (line.global >> 3) + int64_t{item.chunk} * 16;
        uint32_t image = line.image / 8 + item.chunk * 16;
        PVI_NO_UNROLL
        for (; item.room > 0; item.room -= static_cast<int32_t>(walk.stride)) {
            store(lines.data + global, load<Chunk>(shared + image));
            global += global_pitch;
            image += image_pitch;
        }
    });
}

PVI_DEVICE void copy_out(const pvi_lines &lines, const pvi_line_ends &ends, const Tile &tile,
                         const uint8_t *shared, uint32_t thread) {
    if (ends.unit_bits == 0) {
        return copy_out_chunks(lines, tile, shared, thread);
    }
    if (tile.box.has_heads || tile.box.has_tails) {
        if (ends.unit_bits == 32) {
            copy_out_ends<32>(lines, ends, tile, shared, thread);
        } else if (ends.unit_bits == 16) {
            copy_out_ends<16>(lines, ends, tile, shared, thread);
        } else if (ends.unit_bits == 8) {
            copy_out_ends<8>(lines, ends, tile, shared, thread);
        } else {
            copy_out_ends<1>(lines, ends, tile, shared, thread);
        }
    }
    if (!ends.is_short) {
        each_chunk(lines, tile, Tile::out, thread, [&](Line line, uint32_t done) {
            const uint32_t skip = (0 - static_cast<uint32_t>(line.global)) % PVI_SECTOR_BITS;
            if (skip + (done | PVI_CHUNK_BITS) + PVI_CHUNK_BITS <= line.length) {
                store_words(lines.data + ((line.global + (skip + done)) >> 3),
                            load_stream<PVI_CHUNK_BITS>(shared, line.image + skip + done,
                                                        lines.big_endian));
            }
        });
    }
}

} // namespace pvi

#endif
