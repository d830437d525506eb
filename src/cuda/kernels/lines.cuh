/* The first and last phases of the tile kernel: lines between global memory and images. */
#ifndef PVI_CUDA_KERNELS_LINES_CUH
#define PVI_CUDA_KERNELS_LINES_CUH

#include "cuda/kernels/image.cuh"

namespace pvi {

struct Tile {
    uint32_t origin[PVI_KERNEL_AXES];
    uint32_t extent[PVI_BOX_AXES]; /* less than a whole tile's at the array's far edges */

    PVI_DEVICE Tile(const pvi_tiles_args &args, uint32_t block) {
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            const pvi_tile_axis &axis = args.axis[a];
            origin[a] = axis.first_origin;
            if (axis.tiles.value > 1) {
                uint32_t rest = quotient(block, axis.tiles_inside);
                origin[a] += take_digit(rest, axis.tiles) * axis.origin_step;
            }
            if (a < PVI_BOX_AXES) {
                extent[a] = lesser(axis.tile, axis.extent - origin[a]);
            }
        }
    }

    PVI_DEVICE int64_t position(int64_t start, const int64_t *step) const {
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            start += step[a] * origin[a];
        }
        return start;
    }
};

/* One tile's lines of one array. */
class Lines {
  public:
    int32_t image_origin; /* where the tile's first element is */

    PVI_DEVICE Lines(const pvi_lines &lines, const Tile &tile)
        : lines_(lines), tile_(tile), length_(lines.width) {
        const int64_t origin = tile.position(lines.start, lines.step);
        image_origin = lines.image_start +
                       (lines.congruent ? static_cast<int32_t>(origin & (PVI_CHUNK_BITS - 1)) : 0);
        int32_t below = 0;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            const int32_t reach =
                lines.within[a] ? lines.image_step[a] * static_cast<int32_t>(tile.extent[a] - 1)
                                : 0;
            below += lesser(reach, 0);
            length_ += reach < 0 ? -reach : reach;
        }
        first_ = {origin + below, static_cast<uint32_t>(image_origin + below)};
    }

    PVI_DEVICE void copy_in(uint8_t *shared, uint32_t thread) const {
        each_chunk(thread, lines_.chunks_touched, [&](Line line, uint32_t chunk) {
            if (chunk * PVI_CHUNK_BITS >= line.image % PVI_CHUNK_BITS + length_) {
                return;
            }
            const int64_t byte = (line.global >> 7) * 16 + chunk * 16;
            uint8_t *image = shared + (line.image / PVI_CHUNK_BITS + chunk) * 16;
            if (byte >= lines_.first_byte && byte + 16 <= lines_.end_byte) {
                start_chunk_copy(image, lines_.data + byte);
                return;
            }
            PVI_NO_UNROLL
            for (int64_t at = pvi_max(byte, lines_.first_byte);
                 at < pvi_min(byte + 16, lines_.end_byte); at++) {
                image[at - byte] = lines_.data[at];
            }
        });
    }

    PVI_DEVICE void copy_out(const uint8_t *shared, uint32_t thread) const {
        if (length_ >= PVI_CHUNK_BITS) {
            each_chunk(thread, lines_.chunks_filled, [&](Line line, uint32_t chunk) {
                const uint32_t skip = to_next_chunk(line) + chunk * PVI_CHUNK_BITS;
                if (skip + PVI_CHUNK_BITS <= length_) {
                    store_words(
                        lines_.data + ((line.global + skip) >> 3),
                        load_stream<PVI_CHUNK_BITS>(shared, line.image + skip, lines_.big_endian));
                }
            });
        }
        /* The ends have a loop of their own, so that they do not hold up every warp above. */
        PVI_NO_UNROLL
        for (uint32_t end = thread; lines_.has_edges && end < 2 * lines_.count;
             end += PVI_BLOCK_THREADS) {
            Line line;
            if (find(end / 2, line)) {
                const uint32_t head = lesser(to_next_chunk(line), length_);
                const uint32_t tail = length_ - (length_ - head) % PVI_CHUNK_BITS;
                copy_out_end(shared, line, end % 2 == 0 ? 0 : tail, end % 2 == 0 ? head : length_);
            }
        }
    }

  private:
    /* The lowest bit of a line. */
    struct Line {
        int64_t global;
        uint32_t image;
    };

    const pvi_lines &lines_;
    const Tile &tile_;
    uint32_t length_;
    Line first_;

    static PVI_DEVICE uint32_t to_next_chunk(Line line) {
        return (0 - static_cast<uint32_t>(line.global)) % PVI_CHUNK_BITS;
    }

    /* False for a line beyond the array's edge. */
    PVI_DEVICE bool find(uint32_t number, Line &line) const {
        bool inside = true;
        line = first_;
        PVI_UNROLL
        for (int a = 0; a < PVI_BOX_AXES; a++) {
            if (lines_.across[a].value > 1) {
                const uint32_t index = take_digit(number, lines_.across[a]);
                inside &= index < tile_.extent[a];
                line.global += lines_.step[a] * index;
                line.image += static_cast<uint32_t>(lines_.image_step[a]) * index;
            }
        }
        return inside;
    }

    template <class Action>
    PVI_DEVICE void each_chunk(uint32_t thread, const pvi_divisor &chunks, Action action) const {
        if (lines_.count == 1) {
            for (uint32_t chunk = thread; chunk < chunks.value; chunk += PVI_BLOCK_THREADS) {
                action(first_, chunk);
            }
            return;
        }
        PVI_NO_UNROLL
        for (uint32_t item = thread; item < lines_.count * chunks.value;
             item += PVI_BLOCK_THREADS) {
            uint32_t number = item;
            const uint32_t chunk = take_digit(number, chunks);
            Line line;
            if (find(number, line)) {
                action(line, chunk);
            }
        }
    }

    /* Bits `from` to `to` of a line, which lie within one chunk. */
    PVI_DEVICE void copy_out_end(const uint8_t *shared, Line line, uint32_t from,
                                 uint32_t to) const {
        uint8_t *chunk = lines_.data + ((line.global + from) >> 7) * 16;
        uint32_t at = static_cast<uint32_t>(line.global + from) % PVI_CHUNK_BITS;
        const uint32_t image = line.image + from - at;
        const uint32_t end = at + (to - from);
        PVI_NO_UNROLL
        while (at < end) {
            const uint32_t word =
                load_stream<32>(shared, image + at / 8 * 8, lines_.big_endian).word[0];
            uint8_t *address = chunk + at / 8;
            if (at % 32 == 0 && end - at >= 32) {
                store(address, word);
                at += 32;
            } else if (at % 16 == 0 && end - at >= 16) {
                store(address, static_cast<uint16_t>(word));
                at += 16;
            } else {
                const uint32_t count = lesser(8 - at % 8, end - at);
                const uint32_t mask = ((1U << count) - 1)
                                      << (lines_.big_endian ? 8 - at % 8 - count : at % 8);
                const uint32_t kept = count == 8 ? 0 : *address & ~mask;
                *address = static_cast<uint8_t>(kept | (word & mask));
                at += count;
            }
        }
    }
};

} // namespace pvi

#endif
