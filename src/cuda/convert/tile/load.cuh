/* The tile kernel's first phase: copies rows from global memory into a shared tile, in aligned
 * chunks. The copies are asynchronous where the GPU has cp.async. */
#ifndef PVI_CUDA_CONVERT_TILE_LOAD_CUH
#define PVI_CUDA_CONVERT_TILE_LOAD_CUH

#include "cuda/convert/tile/position.cuh"

namespace pvi {

/* Copies the part of a chunk that lies inside the view's span. */
PVI_DEVICE_CALL void copy_in_near_edge(uint8_t *to, const uint8_t *chunk, const uint8_t *first,
                                       const uint8_t *end) {
    if (chunk >= first && chunk + 16 <= end) {
        return start_chunk_copy(to, chunk);
    }
    PVI_NO_UNROLL
    for (const uint8_t *at = greater(chunk, first); at < lesser(chunk + 16, end); at++) {
        to[at - chunk] = *at;
    }
}

PVI_DEVICE void copy_in(const pvi_tile_rows &rows, const Tile &tile, int which, uint8_t *shared,
                        uint32_t thread) {
    const pvi_thread_map &map = rows.map;
    const uint8_t *data = live(rows.data);
    const auto copy_with = [&](auto copy) {
        each_cursor(rows, map, tile, which, thread, chunks_touched(rows, tile, which),
                    [&](TileRow row, Cursor cursor) {
                        /* A row lies a whole number of chunks from its copy, so one offset serves
                         * both. */
                        const uint8_t *global = data + ((row.global - row.shared) >> 3);
                        const int64_t drift = (map.global_stride - map.shared_stride) >> 3;
                        const auto pitch = static_cast<uint32_t>(map.shared_stride);
                        const uint32_t advance =
                            pitch + (map.stride * PVI_CHUNK_BITS & map.strides[0]);
                        uint32_t bit = row.shared + cursor.unit * PVI_CHUNK_BITS;
                        uint32_t end = row.shared + row.length;
                        each_stride(map, cursor, [&] {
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
    if (tile.near_span_edge[which]) {
        copy_with([&](uint8_t *to, const uint8_t *chunk) {
            copy_in_near_edge(to, chunk, data + live(rows.first_byte), data + live(rows.end_byte));
        });
    } else {
        copy_with([&](uint8_t *to, const uint8_t *chunk) {
            start_chunk_copy(to, chunk, is_compiled && rows.fetches_lines);
        });
    }
}

} // namespace pvi

#endif
