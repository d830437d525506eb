/* Runs a bit shuffle; record_args.h describes one. */
#ifndef PVI_CPU_KERNELS_BIT_SHUFFLE_H
#define PVI_CPU_KERNELS_BIT_SHUFFLE_H

enum {
    SHUFFLED_VECTORS = 4 /* So many vectors share the loads of a move's constants. */
};

/* Shuffles the cells of so many vectors, which lie a pitch apart on each side. */
SPECIALIZED void shuffle_cells(const pvi_rows *cells, const pvi_bit_shuffle *bits,
                               int64_t vectors) {
    const int64_t in_pitch = cells->in_pitch;
    const int64_t out_pitch = cells->out_pitch;
    const int64_t last = pvi_max(bits->cell_units * bits->out_bytes - PVI_SEGMENT_BYTES, 0);
    const vu8 bias = bits->bias + (vu8){0};
    const pvi_bit_move *move = bits->moves;
    for (int64_t number = 0, count = bits->segment_count; number < count; number++) {
        vu8 sum[SHUFFLED_VECTORS] = {bias, bias, bias, bias};
        for (const pvi_bit_move *end = move + bits->move_count[number]; move < end; move++) {
            const vu8 index = broadcast_segment(move->index);
            const vu16 power = (vu16)broadcast_segment((const uint8_t *)move->power);
            const vu16 mask = (vu16)broadcast_segment((const uint8_t *)move->mask);
            const uint8_t *window = cells->in + move->window;
            for (int64_t j = 0; j < vectors; j++) {
                const vu16 words =
                    (vu16)shuffle(load_segments(window + j * SEGMENTS * in_pitch, in_pitch), index);
                sum[j] += (vu8)((words * power | multiply_high_u16(words, power)) & mask);
            }
        }
        uint8_t *out = cells->out + pvi_min(number * PVI_SEGMENT_BYTES, last);
        for (int64_t j = 0; j < vectors; j++) {
            store_segments(out + j * SEGMENTS * out_pitch, out_pitch, sum[j]);
        }
    }
}

/* The last vector ends with the last unit, and may redo some. If there are too few cells for a
 * vector, all its segments work on the same one. */
static void shuffle_bits(uint8_t *out, const uint8_t *in, int64_t units,
                         const pvi_bit_shuffle *bits) {
    const int64_t cell = bits->cell_units;
    pvi_rows cells = {.out_pitch = cell * bits->out_bytes, .in_pitch = cell * bits->in_bytes};
    int64_t done = 0;
    for (; done + SHUFFLED_VECTORS * SEGMENTS * cell <= units;
         done += SHUFFLED_VECTORS * SEGMENTS * cell) {
        cells.out = out + done * bits->out_bytes;
        cells.in = in + done * bits->in_bytes;
        shuffle_cells(&cells, bits, SHUFFLED_VECTORS);
    }
    int64_t step = SEGMENTS * cell;
    if (units < step) {
        step = cell;
        cells.out_pitch = cells.in_pitch = 0;
    }
    for (; done < units; done += step) {
        const int64_t first = pvi_min(done, units - step);
        cells.out = out + first * bits->out_bytes;
        cells.in = in + first * bits->in_bytes;
        shuffle_cells(&cells, bits, 1);
    }
}

#endif
