/* Lays out the permute kernel's tile in shared memory: row after row, with the padding that gives
 * the first phase the fewest bank conflicts. */
#include "cuda/convert/permute/builder.h"

enum {
    BANKS = 32,
    PADDINGS = 8 /* How many sizes of padding are tried. */
};

/* Each row must keep its position within a vector, so padding comes in this many units. */
static int32_t grain_of(const pvi_permute_shape *shape) {
    return shape->vector_bits / shape->to_bits;
}

/* Sets the steps, with so many grains after each row and each piece. Returns the units in all. */
static int64_t set_steps(const pvi_permute_builder *b, pvi_permute_shape *shape, int row_grains,
                         int piece_grains) {
    const int32_t grain = grain_of(shape);
    int64_t span = 1;
    shape->piece_padding = piece_grains * grain;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t step = span;
        if (axis >= shape->run_axes) {
            step += axis == shape->run_axes ? row_grains * grain : 0;
            const int64_t wanted = b->dst->step[axis] / shape->to_bits;
            step += pvi_modulo(wanted - step, grain);
        }
        shape->shared_step[axis] = (int32_t)step;
        span += (shape->tile[axis] - 1) * step;
        if (axis == shape->major_axis) {
            /* Padding follows the order of pieces, and must move rows apart. */
            shape->piece_padding *= shape->major_step < 0 ? -1 : 1;
            span += (int64_t)(pvi_permute_pieces(shape, axis) - 1) * piece_grains * grain;
        }
    }
    return span;
}

/* The unit of a cursor's first item, as in load.cuh. */
static int64_t unit_of_cursor(const pvi_permute_shape *shape, int32_t number) {
    int64_t unit = 0;
    for (int place = 0; place < shape->rank; place++) {
        const int axis = shape->src_order[place];
        const int32_t count = pvi_permute_cursors(shape, axis);
        const int32_t digit = number % count;
        number /= count;
        unit += (int64_t)shape->shared_step[axis] *
                    pvi_permute_turned(shape, axis, digit * shape->piece[axis]) +
                (axis == shape->major_axis ? digit * shape->piece_padding : 0);
    }
    return unit;
}

/* The passes that one write of a warp takes: the most words that it has in one bank. */
static int count_passes(const pvi_permute_shape *shape, int32_t warp) {
    int64_t words[PVI_WARP_THREADS];
    int in_bank[BANKS] = {0};
    int most = 0;
    for (int lane = 0; lane < PVI_WARP_THREADS; lane++) {
        const int64_t unit = unit_of_cursor(shape, warp * PVI_WARP_THREADS + lane);
        words[lane] = unit * shape->unit_bytes >> 2;
        int same = 0;
        while (words[same] != words[lane]) {
            same++;
        }
        most = (int)pvi_max(most, same == lane ? ++in_bank[words[lane] & (BANKS - 1)] : 0);
    }
    return most;
}

int64_t pvi_permute_lay_out(const pvi_permute_builder *b) {
    pvi_permute_shape *shape = b->shape;
    const bool pads_pieces = shape->major_axis >= shape->run_axes;
    int best = 0;
    double least = INFINITY;
    for (int trial = 0; trial < (shape->run_axes < shape->rank ? 2 * PADDINGS : 1); trial++) {
        const int64_t units = pads_pieces ? set_steps(b, shape, trial / PADDINGS, trial % PADDINGS)
                                          : set_steps(b, shape, trial, 0);
        /* A pass more is worth saving an eighth of the memory. */
        const double cost =
            count_passes(shape, 0) + count_passes(shape, 1) + 16 * log((double)units);
        best = cost < least ? trial : best;
        least = fmin(cost, least);
    }
    const int64_t units = pads_pieces ? set_steps(b, shape, best / PADDINGS, best % PADDINGS)
                                      : set_steps(b, shape, best, 0);
    /* A vector at a row's end reads units beyond it, and the tile starts anywhere in a vector. */
    const int64_t margin =
        pvi_round_up((shape->vector_bits / shape->to_bits + 8L) * shape->unit_bytes, 32);
    const int64_t below =
        pvi_max(-shape->piece_padding, 0) * (pvi_permute_pieces(shape, shape->major_axis) - 1);
    shape->first_unit_byte += (int32_t)(margin + below * shape->unit_bytes);
    return shape->first_unit_byte + (units - below) * shape->unit_bytes + 2 * margin;
}
