/* The tile kernel's first phase: lines from global memory to an image. */
#ifndef PVI_CUDA_CONVERT_TILE_LOAD_CUH
#define PVI_CUDA_CONVERT_TILE_LOAD_CUH

#include "cuda/convert/tile/position.cuh"

namespace pvi {

PVI_DEVICE_CALL void copy_in_near_end(const pvi_lines &lines, uint8_t *image,
                                      const uint8_t *chunk) {
    const int64_t byte = chunk - lines.data;
    if (byte >= lines.first_byte && byte + 16 <= lines.end_byte) {
        return start_chunk_copy(image, chunk);
    }
    for (int64_t at = pvi_max(byte, lines.first_byte); at < pvi_min(byte + 16, lines.end_byte);
         at++) {
        image[at - byte] = lines.data[at];
    }
}

PVI_DEVICE void copy_in(const pvi_lines &lines, const Tile &tile, int which, uint8_t *shared,
                        uint32_t thread) {
    const pvi_walk &walk = lines.walk;
    const auto copy_with = [&](auto copy) {
        each_cursor(lines, walk, tile, which, thread, chunks_touched(lines, tile, which),
                    [&](Line line, Cursor cursor) {
                        /* A line lies a whole number of chunks from its image, so one offset serves
                         * both. */
                        const uint8_t *global = lines.data + ((line.global - line.image) >> 3);
                        const int64_t drift = (walk.global_stride - walk.image_stride) >> 3;
                        const auto pitch = static_cast<uint32_t>(walk.image_stride);
                        const uint32_t advance =
                            pitch + (walk.stride * PVI_CHUNK_BITS & walk.strides[0]);
                        uint32_t bit = line.image + cursor.unit * PVI_CHUNK_BITS;
                        uint32_t end = line.image + line.length;
                        each_stride(walk, cursor, [&] {
                            const uint32_t chunk = bit / PVI_CHUNK_BITS;
                            if (chunk * PVI_CHUNK_BITS < end) {
                                copy(shared + chunk * 16, global + uint64_t{chunk} * 16);
                            }
                            global += drift;
                            bit += advance;
                            end += pitch;
                        });
                    });
    };
    if (tile.near_ends[which]) {
        copy_with(
            [&](uint8_t *image, const uint8_t *chunk) { copy_in_near_end(lines, image, chunk); });
    } else {
        copy_with([](uint8_t *image, const uint8_t *chunk) { start_chunk_copy(image, chunk); });
    }
}

} // namespace pvi

#endif
