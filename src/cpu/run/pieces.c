/* Joins and splits codes that are stored in two pieces, the high bits in src or dst and the low
 * bits in an array of their own. */
#include "cpu/run/pipeline.h"

/* Resizes lanes into `out` and returns that, or returns `lanes` if they have the size already. */
static const uint8_t *resize(const pvi_pipeline *pipeline, uint8_t *out, const uint8_t *lanes,
                             int64_t count, int from_bits, int to_bits) {
    const pvi_stage stage = {.lane_log2 = pvi_lane_log2(to_bits)};
    if (pvi_lane_log2(from_bits) == stage.lane_log2) {
        return lanes;
    }
    pipeline->chain.kernels->resize[pvi_lane_log2(from_bits)](out, lanes, count, &stage);
    return out;
}

const uint8_t *pvi_read_pieces(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count) {
    uint8_t *const *buffers = pipeline->buffers;
    const int bits = pipeline->plan->conv.from.bits;
    const int low_bits = pipeline->low_reader.source.format.bits;
    const uint8_t *high = pvi_read(&pipeline->reader, pvi_tile_bit(pipeline, tile, PVI_SRC),
                                   tile->extent, count, buffers[0], buffers[1]);
    const bool moved = resize(pipeline, buffers[1], high, count, bits - low_bits, bits) != high;
    uint8_t *spare = buffers[!moved];
    const uint8_t *low = pvi_read(&pipeline->low_reader, pvi_tile_bit(pipeline, tile, PVI_LOW),
                                  tile->extent, count, buffers[2], spare);
    low = resize(pipeline, spare, low, count, low_bits, bits);
    pipeline->chain.kernels->join(buffers[moved], low, count << pvi_lane_log2(bits), low_bits);
    return buffers[moved];
}

void pvi_write_pieces(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count,
                      const uint8_t *codes) {
    uint8_t *spare = pipeline->buffers[codes == pipeline->buffers[0]];
    uint8_t *third = pipeline->buffers[2];
    const int bits = pipeline->plan->conv.to.bits;
    const int low_bits = pipeline->low_writer.format.bits;
    const uint8_t *low = resize(pipeline, spare, codes, count, bits, low_bits);
    pvi_write(&pipeline->low_writer, pvi_tile_bit(pipeline, tile, PVI_LOW), tile->extent, count,
              low, third);

    const pvi_stage shift = {.lane_log2 = pvi_lane_log2(bits), .shift = {.right = low_bits}};
    pipeline->chain.kernels->shift(spare, codes, count, &shift);
    const uint8_t *high = resize(pipeline, third, spare, count, bits, bits - low_bits);
    pvi_write(&pipeline->writer, pvi_tile_bit(pipeline, tile, PVI_DST), tile->extent, count, high,
              high == spare ? third : spare);
}
