#include "cpu/schedule/padding.h"

#include "cpu/schedule/steps.h"

enum {
    MOST_PADDING = 512, /* In components. One component and so many fit any tile. */
    ZERO_INDEX = 0x80   /* A shuffle gives 0 for this. */
};

bool pvi_pipeline_can_pad(const pvi_plan *plan, int64_t padding) {
    return padding <= MOST_PADDING &&
           padding << pvi_lane_log2(plan->conv.to.bits) <= PVI_PAD_BYTES &&
           !pvi_chain_obstacle(plan);
}

void pvi_pad_tiles(pvi_grid *padded, const pvi_grid *tiles, int64_t padding) {
    *padded = *tiles;
    padded->extent[0] += padding;
    padded->size[0] += padding;
    padded->count = tiles->count / tiles->size[0] * padded->size[0];
}

/* Finds the rows that fill whole cache lines. Their loads must stay inside them, so they take at
 * least a segment of the input. */
static void find_period(pvi_pad_pattern *pattern, int64_t in_bytes, int64_t out_bytes) {
    int64_t rows = PVI_LINE_BYTES / pvi_alignment_of(out_bytes, PVI_LINE_BYTES);
    while (rows * in_bytes < PVI_SEGMENT_BYTES) {
        rows *= 2;
    }
    pattern->rows = rows;
    pattern->lines = out_bytes <= PVI_PAD_BYTES / rows ? rows * out_bytes / PVI_LINE_BYTES : 0;
}

static void set_shuffles(pvi_pad_pattern *pattern, int64_t in_bytes, int64_t out_bytes) {
    const int64_t last_offset = pattern->rows * in_bytes - PVI_SEGMENT_BYTES;
    int64_t next = 0;
    int64_t in_row = 0;
    for (int64_t k = 0; k < pattern->lines * PVI_LINE_BYTES / PVI_SEGMENT_BYTES; k++) {
        const int64_t offset = pvi_min(next, last_offset);
        pattern->offset[k] = (int32_t)offset;
        for (int byte = 0; byte < PVI_SEGMENT_BYTES; byte++) {
            const bool is_padding = in_row >= in_bytes;
            pattern->shuffle[k][byte] = is_padding ? ZERO_INDEX : (uint8_t)(next++ - offset);
            pattern->fill[k][byte] = is_padding ? pattern->padding[in_row - in_bytes] : 0;
            in_row = in_row + 1 == out_bytes ? 0 : in_row + 1;
        }
    }
}

void pvi_chain_pad(pvi_chain *chain, pvi_pad_pattern *pattern, const pvi_plan *plan, bool prepare) {
    const int lane_log2 = chain->lane_log2;
    const int64_t in_bytes = plan->extent[0] << lane_log2;
    const int64_t out_bytes = in_bytes + (plan->padding << lane_log2);
    for (int64_t i = 0; i < plan->padding; i++) {
        memcpy(pattern->padding + (i << lane_log2), &plan->conv.fill[i % 2],
               (size_t)1 << lane_log2);
    }
    pattern->rows = pattern->lines = 0;
    if (prepare) {
        find_period(pattern, in_bytes, out_bytes);
        set_shuffles(pattern, in_bytes, out_bytes);
    }
    pvi_chain_add(chain, chain->kernels->pad_rows, lane_log2)->padding =
        (pvi_padding_args){pattern, in_bytes, out_bytes};
}
