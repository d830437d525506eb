/* The first and last phases of the tile kernel: lines between global memory and images. */
#ifndef PVI_CUDA_KERNELS_LINES_CUH
#define PVI_CUDA_KERNELS_LINES_CUH

#include "cuda/kernels/image.cuh"

namespace pvi {

/* The lowest bit of a line. */
struct alignas(16) Line {
    int64_t global;
    uint32_t image;
    uint32_t length;
};

/* What a tile's threads all need. One thread works it out, and it lives in shared memory. */
struct Tile {
    Line first_line[3];            /* of the source, the destination and the low piece */
    uint32_t image_origin[3];      /* where their first elements are */
    uint32_t near_ends;            /* bit i: array i's chunks may reach outside its view's span */
    uint32_t extent[PVI_BOX_AXES]; /* less than a whole tile's at the array's far edges */
    uint32_t origin[PVI_KERNEL_AXES];
    int64_t index;

    enum {
        in,
        out,
        low
    };

    PVI_DEVICE int64_t position(int64_t start, const int64_t *step) const {
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            start += step[a] * origin[a];
        }
        return start;
    }

    PVI_DEVICE void place(int which, const pvi_lines &lines) {
        const int64_t first = position(lines.start, lines.step);
        image_origin[which] = static_cast<uint32_t>(lines.image_start) +
                              (lines.congruent ? static_cast<uint32_t>(first) % PVI_CHUNK_BITS : 0);
        int64_t lowest = first;
        int64_t highest = first + lines.width;
        int32_t below = 0;
        uint32_t length = lines.width;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            const int64_t reach = lines.step[a] * (extent[a] - 1);
            lowest += pvi_min(reach, 0);
            highest += pvi_max(reach, 0);
            const int32_t within = lines.within[a] ? static_cast<int32_t>(reach) : 0;
            below += lesser(within, 0);
            length += within < 0 ? -within : within;
        }
        first_line[which] = {first + below, image_origin[which] + below, length};
        const bool is_near =
            (lowest >> 7) * 16 < lines.first_byte || ((highest + 127) >> 7) * 16 > lines.end_byte;
        near_ends |= (is_near ? 1U : 0U) << which;
    }

    PVI_DEVICE Tile(const pvi_tiles_args &args, uint32_t number)
        : first_line(), image_origin(), near_ends(0) {
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            const pvi_tile_axis &axis = args.axis[a];
            uint32_t rest = quotient(number, axis.tiles_inside);
            origin[a] = axis.first_origin + take_digit(rest, axis.tiles) * axis.origin_step;
            if (a < PVI_BOX_AXES) {
                extent[a] = lesser(axis.tile, axis.extent - origin[a]);
            }
        }
        index = position(args.index_start, args.index_step);
        place(in, args.in);
        place(out, args.out);
        if (args.reads_low) {
            place(low, args.extra.low.in);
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
            signs |= tile.extent[a] - index[a] - 1;
            left |= (tile.extent[a] - index[a]) & walk.strides[1 + a];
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

/* Calls `action` with each line less its first 0, 1, 2, ... chunks' worth of bits. What is left of
 * the length may then be negative, by less than two chunks. */
template <class Action>
PVI_DEVICE void each_chunk(const pvi_lines &lines, const Tile &tile, int which, uint32_t thread,
                           Action action) {
    const pvi_walk &walk = lines.walk;
    PVI_NO_UNROLL
    for (uint32_t number = thread; number < walk.items; number += PVI_BLOCK_THREADS) {
        Line line = tile.first_line[which];
        const uint32_t chunks =
            lesser(lines.most_chunks, (line.length + 2 * PVI_CHUNK_BITS - 2) / PVI_CHUNK_BITS);
        Item item(walk, tile, number, chunks, nullptr);
        line.global += item.chunk * PVI_CHUNK_BITS;
        line.image += item.chunk * PVI_CHUNK_BITS + item.offset(lines.image_step);
        line.length -= item.chunk * PVI_CHUNK_BITS;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            line.global += lines.step[a] * item.index[a];
        }
        const uint32_t length_stride = walk.stride * PVI_CHUNK_BITS & walk.strides[0];
        PVI_NO_UNROLL
        for (; item.room > 0; item.room -= static_cast<int32_t>(walk.stride)) {
            action(line);
            line.global += walk.global_stride;
            line.image += static_cast<uint32_t>(walk.image_stride);
            line.length -= length_stride;
        }
    }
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
        each_chunk(lines, tile, which, thread, [&](Line line) {
            if (static_cast<int32_t>(line.length + line.image % PVI_CHUNK_BITS) > 0) {
                copy(shared + line.image / PVI_CHUNK_BITS * 16, line.global >> 3 & -16);
            }
        });
    };
    if (tile.near_ends >> which & 1) {
        copy_with([&](uint8_t *image, int64_t byte) { copy_in_near_end(lines, image, byte); });
    } else {
        copy_with(
            [&](uint8_t *image, int64_t byte) { start_chunk_copy(image, lines.data + byte); });
    }
}

PVI_DEVICE uint32_t to_next_chunk(Line line) {
    return (0 - static_cast<uint32_t>(line.global)) % PVI_CHUNK_BITS;
}

/* Bits `from` to `to` of a line, which lie within one chunk. */
PVI_DEVICE void copy_out_end(const pvi_lines &lines, const uint8_t *shared, Line line,
                             uint32_t from, uint32_t to) {
    uint8_t *chunk = lines.data + ((line.global + from) >> 3 & -16);
    const uint32_t first = static_cast<uint32_t>(line.global + from) % PVI_CHUNK_BITS;
    const uint32_t end = first + (to - from);
    const Words<PVI_CHUNK_BITS> words =
        load_stream<PVI_CHUNK_BITS>(shared, line.image + from - first, lines.big_endian);
    const auto word_at = [&](uint32_t bit) {
        const uint32_t low = bit & 32 ? words.word[1] : words.word[0];
        const uint32_t high = bit & 32 ? words.word[3] : words.word[2];
        return bit & 64 ? high : low;
    };
    PVI_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        if (first <= 32 * i && 32 * i + 32 <= end) {
            store(chunk + 4 * i, words.word[i]);
        }
    }
    /* The words that hold its first and last bits, unless they were whole. */
    const uint32_t head_end = lesser((first + 31) / 32 * 32, end);
    PVI_NO_UNROLL
    for (uint32_t at = first < head_end ? first : greater(end / 32 * 32, head_end); at < end;) {
        const uint32_t byte = word_at(at) >> (at & 24);
        const uint32_t count = lesser(8 - at % 8, end - at);
        uint32_t merged = byte;
        if (count != 8) {
            const uint32_t mask = ((1U << count) - 1)
                                  << (lines.big_endian ? 8 - at % 8 - count : at % 8);
            merged = (chunk[at / 8] & ~mask) | (byte & mask);
        }
        chunk[at / 8] = static_cast<uint8_t>(merged);
        at += count;
        at = at == head_end ? greater(end / 32 * 32, at) : at;
    }
}

/* The ends have a loop of their own, so that they do not hold up every warp in the other. */
PVI_DEVICE void copy_out_ends(const pvi_lines &lines, const Tile &tile, const uint8_t *shared,
                              uint32_t thread) {
    PVI_NO_UNROLL
    for (uint32_t end = thread; end < lines.ends; end += PVI_BLOCK_THREADS) {
        const bool is_tail = end >= lines.count;
        uint32_t number = is_tail ? end - lines.count : end;
        Line line = tile.first_line[Tile::out];
        bool inside = true;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            const uint32_t index = take_digit(number, lines.across[a]);
            inside = inside && index < tile.extent[a];
            line.global += lines.step[a] * index;
            line.image += static_cast<uint32_t>(lines.image_step[a]) * index;
        }
        const uint32_t head = lesser(to_next_chunk(line), line.length);
        const uint32_t from = is_tail ? line.length - (line.length - head) % PVI_CHUNK_BITS : 0;
        const uint32_t to = is_tail ? line.length : head;
        if (inside && from < to) {
            copy_out_end(lines, shared, line, from, to);
        }
    }
}

PVI_DEVICE void copy_out(const pvi_lines &lines, const Tile &tile, const uint8_t *shared,
                         uint32_t thread) {
    if (lines.ends == 0) {
        each_chunk(lines, tile, Tile::out, thread, [&](Line line) {
            if (static_cast<int32_t>(line.length) > 0) {
                store(lines.data + (line.global >> 3), load<Chunk>(shared + line.image / 8));
            }
        });
        return;
    }
    copy_out_ends(lines, tile, shared, thread);
    if (tile.first_line[Tile::out].length >= PVI_CHUNK_BITS) {
        each_chunk(lines, tile, Tile::out, thread, [&](Line line) {
            const uint32_t skip = to_next_chunk(line);
            if (static_cast<int32_t>(line.length - skip) >= PVI_CHUNK_BITS) {
                store_words(
                    lines.data + ((line.global + skip) >> 3),
                    load_stream<PVI_CHUNK_BITS>(shared, line.image + skip, lines.big_endian));
            }
        });
    }
}

} // namespace pvi

#endif
