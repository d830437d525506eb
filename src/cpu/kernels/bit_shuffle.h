/* Runs a bit shuffle; record_args.h describes one. */
#ifndef PVI_CPU_KERNELS_BIT_SHUFFLE_H
#define PVI_CPU_KERNELS_BIT_SHUFFLE_H

#include "cpu/kernels/copy.h"
#include "cpu/kernels/record_lanes.h"
#include "cpu/kernels/streaming.h"

enum {
    SHUFFLED_VECTORS = 4 /* So many vectors share the loads of a move's constants. */
};

SPECIALIZED void add_move(vu8 *sum, const vu8 *window, const pvi_bit_move *move, int64_t vectors,
                          int rotation) {
    const vu8 index = broadcast_segment(move->index);
    const vu16 power = (vu16)broadcast_segment((const uint8_t *)move->power);
    const vu16 mask = (vu16)broadcast_segment((const uint8_t *)move->mask);
    for (int64_t j = 0; j < vectors; j++) {
        const vu16 words = (vu16)shuffle(window[j], index);
        const vu16 rotated = rotation == 0                  ? words
                             : rotation == PVI_KEEPS_RAISED ? words * power
                             : rotation == PVI_KEEPS_WRAPPED
                                 ? multiply_high_u16(words, power)
                                 : words * power | multiply_high_u16(words, power);
        sum[j] |= (vu8)(rotated & mask);
    }
}

SPECIALIZED void add_any_move(vu8 *sum, const vu8 *window, const pvi_bit_move *move,
                              int64_t vectors) {
    const int both = PVI_KEEPS_RAISED | PVI_KEEPS_WRAPPED;
    if (vectors == 1 || move->rotation == both) {
        add_move(sum, window, move, vectors, both);
    } else if (move->rotation == PVI_KEEPS_RAISED) {
        add_move(sum, window, move, vectors, PVI_KEEPS_RAISED);
    } else if (move->rotation == PVI_KEEPS_WRAPPED) {
        add_move(sum, window, move, vectors, PVI_KEEPS_WRAPPED);
    } else {
        add_move(sum, window, move, vectors, 0);
    }
}

SPECIALIZED void finish_sums(vu8 *sum, const pvi_bit_shuffle *bits, const pvi_bit_segment *made,
                             int64_t vectors) {
    for (int64_t j = 0; bits->has_signs && j < vectors; j++) {
        const vu8 extension = broadcast_segment(made->extension);
        sum[j] = (vu8)((vu64)sum[j] + (vu64)extension) ^ extension;
    }
    for (int64_t j = 0; bits->law == PVI_MU_LAW && j < vectors; j++) {
        sum[j] = (vu8)expand_lanes((vu16)sum[j], PVI_MU_LAW);
    }
    for (int64_t j = 0; bits->law == PVI_A_LAW && j < vectors; j++) {
        sum[j] = (vu8)expand_lanes((vu16)sum[j], PVI_A_LAW);
    }
}

/* Shuffles the cells of so many vectors, which lie a pitch apart on each side. */
SPECIALIZED void shuffle_cells(const pvi_rows *cells, const pvi_bit_shuffle *bits, int64_t vectors,
                               pvi_prefetch_cursor *ahead) {
    const int64_t in_pitch = cells->in_pitch;
    const int64_t out_pitch = cells->out_pitch;
    const pvi_bit_move *move = bits->moves;
    for (const pvi_bit_segment *next = bits->segment, *last = next + bits->segment_count;
         next < last; next++) {
        vu8 sum[SHUFFLED_VECTORS] = {{0}};
        vu8 window[SHUFFLED_VECTORS] = {{0}};
        for (const pvi_bit_move *end = move + next->move_count; move < end; move++) {
            for (int64_t j = 0; move->loads && j < vectors; j++) {
                window[j] =
                    load_segments(cells->in + move->window + j * SEGMENTS * in_pitch, in_pitch);
            }
            prefetch_near(ahead, vectors);
            add_any_move(sum, window, move, vectors);
        }
        finish_sums(sum, bits, next, vectors);
        uint8_t *out = cells->out + next->first;
        for (int64_t j = 0; j < vectors; j++) {
            store_segments(out + j * SEGMENTS * out_pitch, out_pitch, sum[j]);
        }
    }
}

/* Streams the output from `sent` up to the last whole line of the sink before `end`, and returns
 * where that is. */
SPECIALIZED int64_t send_lines(const pvi_shuffle_run *run, int64_t sent, int64_t end) {
#ifdef VECTOR_STREAMS
    for (; sent + PVI_LINE_BYTES <= end; sent += PVI_LINE_BYTES) {
        for (int64_t j = sent; j < sent + PVI_LINE_BYTES; j += BYTES) {
            stream(run->sink + j, load(run->out + j));
        }
    }
#else
    (void)run;
    (void)end;
#endif
    return sent;
}

/* Streams whole segments, and copies what is left. */
static inline void send_part(const pvi_shuffle_run *run, int64_t first, int64_t end) {
    for (; first + PVI_SEGMENT_BYTES <= end; first += PVI_SEGMENT_BYTES) {
        store_result_segment(run->sink + first, load_segment(run->out + first), true);
    }
    if (first < end) {
        memcpy(run->sink + first, run->out + first, (size_t)(end - first));
    }
}

/* The sink gets each step's output during the next, when the stores of it have completed. The last
 * vector ends with the last unit, and may redo some. If there are too few cells for a vector, all
 * its segments work on the same one. */
static void shuffle_bits(const pvi_shuffle_run *given, const pvi_bit_shuffle *bits) {
    pvi_shuffle_run run = *given;
    const int64_t cell = bits->cell_units;
    const int64_t in_bytes = bits->in_bytes;
    const int64_t out_bytes = bits->out_bytes;
    const int64_t head = (int64_t)(-(uintptr_t)run.sink % PVI_LINE_BYTES);
    pvi_rows cells = {.out_pitch = cell * out_bytes, .in_pitch = cell * in_bytes};
    int64_t step = SHUFFLED_VECTORS * SEGMENTS * cell;
    int64_t done = 0;
    int64_t sent = 0;
    for (; step <= run.units && done + step / 2 < run.units; done += step) {
        const int64_t first = pvi_min(done, run.units - step);
        cells.out = run.out + first * out_bytes;
        cells.in = run.in + first * in_bytes;
        shuffle_cells(&cells, bits, SHUFFLED_VECTORS, &run.ahead);
        if (run.sink && first * out_bytes >= head) {
            send_part(&run, sent, head);
            sent = send_lines(&run, pvi_max(sent, head), first * out_bytes);
        }
    }
    step = SEGMENTS * cell;
    if (run.units < step) {
        step = cell;
        cells.out_pitch = cells.in_pitch = 0;
    }
    for (; done < run.units; done += step) {
        const int64_t first = pvi_min(done, run.units - step);
        cells.out = run.out + first * out_bytes;
        cells.in = run.in + first * in_bytes;
        shuffle_cells(&cells, bits, 1, &run.ahead);
    }
    if (run.sink) {
        const int64_t end = run.units * out_bytes;
        send_part(&run, sent > 0 ? send_lines(&run, sent, end) : 0, end);
    }
}

#endif
