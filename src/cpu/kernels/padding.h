/* The stage that puts padding after each row of lanes. */
#ifndef PVI_CPU_KERNELS_PADDING_H
#define PVI_CPU_KERNELS_PADDING_H

#include "cpu/kernels/copy.h"
#include "cpu/kernels/streaming.h"

SPECIALIZED void pad_periods(uint8_t *out, const uint8_t *in, int64_t periods,
                             const pvi_stage *stage, int64_t lines) {
    const pvi_pad_pattern *pattern = stage->padding.pattern;
    const int64_t in_bytes = pattern->rows * stage->padding.in_bytes;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t period = 0; period < periods; period++, in += in_bytes) {
        for (int64_t line = 0; line < lines; line++, out += PVI_LINE_BYTES) {
            vu8 result[LINE_VECTORS];
            prefetch_lines(&ahead, 1);
            for (int64_t j = 0; j < LINE_VECTORS; j++) {
                const int64_t first = (line * LINE_VECTORS + j) * SEGMENTS;
                segment parts[SEGMENTS];
                for (int64_t k = 0; k < SEGMENTS; k++) {
                    parts[k] = load_segment(in + pattern->offset[first + k]);
                }
                result[j] = shuffle(join_segments(parts), load(pattern->shuffle[first])) |
                            load(pattern->fill[first]);
            }
            store_results(out, result, LINE_VECTORS, streams);
        }
    }
}

static void pad_rows(void *out, const void *in, int64_t count, const pvi_stage *stage) {
    const pvi_padding_args args = stage->padding;
    const pvi_pad_pattern *pattern = args.pattern;
    const int64_t rows = (count << stage->lane_log2) / args.in_bytes;
    const int64_t periods = pattern->lines > 0 ? rows / pattern->rows : 0;
    pad_periods(out, in, periods, stage, pattern->lines);

    const int64_t done = periods * pattern->rows;
    pvi_rows rest = {(uint8_t *)out + done * args.out_bytes,
                     (const uint8_t *)in + done * args.in_bytes, args.out_bytes, args.in_bytes,
                     rows - done};
    copy_rows(&rest, args.in_bytes);
    if (args.out_bytes > args.in_bytes) {
        rest =
            (pvi_rows){rest.out + args.in_bytes, pattern->padding, args.out_bytes, 0, rest.count};
        copy_rows(&rest, args.out_bytes - args.in_bytes);
    }
}

#endif
