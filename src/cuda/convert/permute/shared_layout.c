/* Lays out the permute kernel's tile in shared memory: row after row, with the padding that gives
 * the first phase the fewest bank conflicts. */
#include "cuda/convert/permute/builder.h"

enum {
    WARPS = 2,
    PADDINGS = 8 /* How many sizes of padding are tried. */
};

/* Each row must keep its position within one load of a vector's units, so padding comes in this
 * many. Planes are read from any position, and are padded by words. */
static int32_t grain_of(const pvi_permute_shape *shape) {
    return shape->planes > 1 ? 4
                             : (int32_t)pvi_min(shape->form.vector_bits / shape->to_bits,
                                                PVI_CHUNK_BITS / 8 / shape->form.unit_bytes);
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
            const int64_t wanted = shape->planes > 1 ? 0 : b->dst_step[axis] / shape->to_bits;
            step += pvi_modulo(wanted - step, grain);
        }
        shape->shared_step[axis] = (int32_t)step;
        span += (shape->tile[axis] - 1) / (axis == shape->major_axis ? shape->planes : 1) * step;
        if (axis == shape->major_axis) {
            /* Padding follows the order of pieces, and must move rows apart. */
            shape->piece_padding *= pvi_permute_item_units(shape, axis) < 0 ? -1 : 1;
            span += (int64_t)(pvi_permute_pieces_on(shape, axis) - 1) * piece_grains * grain;
        }
    }
    return span;
}

/* The piece that each thread of the first two warps starts at, on each axis. */
typedef struct first_pieces {
    int16_t number[PVI_KERNEL_AXES][WARPS * PVI_WARP_THREADS];
} first_pieces;

static void find_first_pieces(first_pieces *pieces, const pvi_permute_shape *shape) {
    uint32_t inside = 1;
    for (int place = 0; place < shape->rank; place++) {
        const int axis = shape->src_order[place];
        const uint32_t count = (uint32_t)pvi_permute_cursors(shape, axis);
        for (uint32_t thread = 0; thread < WARPS * PVI_WARP_THREADS; thread++) {
            pieces->number[axis][thread] = (int16_t)(thread < inside ? 0 : thread / inside % count);
        }
        inside *= count;
    }
}

/* The passes that a write of each warp takes: the most words that it has in one bank. Threads that
 * share a word are taken to be neighbours among those of its bank. */
static int count_passes(const pvi_permute_shape *shape, const first_pieces *pieces) {
    int32_t bytes[WARPS * PVI_WARP_THREADS] = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        const int32_t step = pvi_permute_piece_units(shape, axis) * shape->form.unit_bytes;
        for (int thread = 0; thread < WARPS * PVI_WARP_THREADS; thread++) {
            bytes[thread] += step * pieces->number[axis][thread];
        }
    }
    int passes = 0;
    for (int warp = 0; warp < WARPS; warp++) {
        int32_t last_word[PVI_SHARED_BANKS] = {0};
        int in_bank[PVI_SHARED_BANKS] = {0};
        int most = 0;
        for (int lane = 0; lane < PVI_WARP_THREADS; lane++) {
            const int32_t word = bytes[warp * PVI_WARP_THREADS + lane] >> 2;
            const int bank = word & (PVI_SHARED_BANKS - 1);
            in_bank[bank] += in_bank[bank] == 0 || last_word[bank] != word;
            last_word[bank] = word;
            most = (int)pvi_max(most, in_bank[bank]);
        }
        passes += most;
    }
    return passes;
}

int64_t pvi_permute_lay_out(const pvi_permute_builder *b) {
    pvi_permute_shape *shape = b->shape;
    const bool pads_pieces = shape->major_axis >= shape->run_axes;
    first_pieces pieces;
    find_first_pieces(&pieces, shape);
    int best = 0;
    double least = INFINITY;
    for (int trial = 0; trial < (shape->run_axes < shape->rank ? 2 * PADDINGS : 1); trial++) {
        const int64_t units = pads_pieces ? set_steps(b, shape, trial / PADDINGS, trial % PADDINGS)
                                          : set_steps(b, shape, trial, 0);
        /* A pass more is worth saving an eighth of the memory. */
        const double cost = count_passes(shape, &pieces) + 16 * log((double)units);
        best = cost < least ? trial : best;
        least = fmin(cost, least);
    }
    const int64_t units = pads_pieces ? set_steps(b, shape, best / PADDINGS, best % PADDINGS)
                                      : set_steps(b, shape, best, 0);
    /* A vector at a row's end reads units beyond it, and the tile starts anywhere in a vector. */
    const int64_t margin =
        pvi_round_up((shape->form.vector_bits / shape->to_bits + 8L) * shape->form.unit_bytes, 32);
    const int64_t below =
        pvi_max(-shape->piece_padding, 0) * (pvi_permute_pieces_on(shape, shape->major_axis) - 1);
    shape->first_unit_byte =
        (int32_t)(shape->table_byte +
                  pvi_round_up(pvi_permute_rows_of(shape) * PVI_PERMUTE_ROW_BYTES, 32) + margin +
                  below * shape->form.unit_bytes);
    return shape->first_unit_byte + (units - below) * shape->form.unit_bytes + 2 * margin;
}
