/* Chooses how the permute kernel reads the source: the pieces, their loads, and which of them each
 * thread takes. */
#include "base/order.h"
#include "cuda/convert/permute/builder.h"
#include "cuda/tuning.h"

/* Axes on which the source does not move come last. */
static void order_by_source(const pvi_permute_builder *b) {
    int64_t step[PVI_KERNEL_AXES];
    int order[PVI_KERNEL_AXES];
    for (int axis = 0; axis < b->plan->rank; axis++) {
        step[axis] = b->src_step[axis] == 0 ? INT64_MAX : b->src_step[axis];
    }
    pvi_order_by_step(order, step, b->plan->rank);
    for (int place = 0; place < b->plan->rank; place++) {
        b->shape->src_order[place] = order[place];
    }
}

int64_t pvi_permute_piece_bits(const pvi_permute_shape *shape, int64_t length) {
    const int64_t minor = shape->minor_axis < 0 ? 1 : shape->piece[shape->minor_axis];
    return (length - 1) * pvi_abs(shape->major_step) + (minor - 1) * pvi_abs(shape->minor_step) +
           shape->from_bits;
}

static int32_t piece_items(const pvi_permute_shape *shape) {
    return (int32_t)pvi_ceil_div(shape->piece[shape->major_axis], shape->planes) *
           (shape->minor_axis < 0 ? 1 : shape->piece[shape->minor_axis]);
}

/* The alignment of every piece that has `length` on the major axis, wherever its tile starts. */
static int32_t find_alignment(const pvi_permute_builder *b, int64_t length, int64_t tile) {
    const pvi_permute_shape *shape = b->shape;
    int64_t first = b->args->src.start;
    int64_t steps = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t step = b->src_step[axis];
        const int64_t extent = b->plan->extent[axis];
        if (axis == shape->minor_axis) {
            first += pvi_min(step, 0) * (extent - 1);
        } else if (axis == shape->major_axis) {
            const int64_t advance = tile - (axis == shape->run_axes - 1 ? shape->overlap : 0);
            first += pvi_min(step, 0) * (tile - 1);
            steps |= step * ((length < tile ? length : 0) |
                             (tile < extent ? advance | (extent - tile) : 0));
        } else {
            steps |= step;
        }
    }
    return (int32_t)pvi_alignment_of(first | steps, PVI_CHUNK_BITS);
}

/* The longest power of two on the major axis that keeps a piece within so many bits. */
static int32_t longest_piece(const pvi_permute_builder *b, int64_t most_bits) {
    const pvi_permute_shape *shape = b->shape;
    const int64_t minor = shape->minor_axis < 0 ? 1 : shape->piece[shape->minor_axis];
    /* Where pieces lie along a row, long ones would put a warp's writes in a few banks. */
    const bool is_along_row = shape->major_axis == (shape->minor_axis == 0 ? 1 : 0);
    const int64_t along = pvi_max(PVI_PERMUTE_ALONG_BYTES / shape->form.unit_bytes,
                                  shape->form.unit_bytes > 2 ? 4 : 1);
    const int64_t most_items =
        shape->planes * pvi_min(b->is_compiled ? PVI_PERMUTE_MOST_ITEMS : shape->form.items,
                                is_along_row ? along : INT64_MAX);
    int64_t length = 1;
    while (shape->major_step != 0 && length < b->plan->extent[shape->major_axis] &&
           pvi_permute_piece_bits(shape, 2 * length) <= most_bits &&
           2 * length * minor <= most_items) {
        length *= 2;
    }
    return (int32_t)pvi_min(length, b->plan->extent[shape->major_axis]);
}

/* A step that is too long to be within a piece counts as 0. */
static int32_t piece_step(const pvi_permute_builder *b, int axis) {
    const int64_t step = b->src_step[axis];
    return pvi_abs(step) <= PVI_CHUNK_BITS ? (int32_t)step : 0;
}

void pvi_permute_choose_axes(const pvi_permute_builder *b) {
    pvi_permute_shape *shape = b->shape;
    order_by_source(b);
    for (int axis = 0; axis < shape->rank; axis++) {
        shape->piece[axis] = 1;
    }
    const int first = shape->src_order[0];
    const int64_t extent = b->plan->extent[first];
    const int64_t span = (extent - 1) * pvi_abs(b->src_step[first]) + shape->from_bits;
    const bool has_minor =
        shape->rank > 1 && piece_step(b, first) != 0 && 2 * extent <= PVI_PERMUTE_MOST_ITEMS &&
        span <= PVI_PERMUTE_PIECE_BITS / 2 && pvi_abs(b->src_step[shape->src_order[1]]) >= span &&
        (b->is_compiled ||
         extent * pvi_round_up(shape->from_bits, 8) <= PVI_PERMUTE_BUILT_PIECE_BITS);
    shape->minor_axis = has_minor ? first : -1;
    shape->major_axis = shape->src_order[has_minor];
    shape->major_step = piece_step(b, shape->major_axis);
    if (has_minor) {
        shape->minor_step = piece_step(b, first);
        shape->piece[first] = (int32_t)extent;
    }
}

void pvi_permute_choose_pieces(const pvi_permute_builder *b) {
    pvi_permute_shape *shape = b->shape;
    if (!b->is_compiled) {
        shape->piece[shape->major_axis] = longest_piece(b, PVI_PERMUTE_BUILT_PIECE_BITS);
        return;
    }
    /* Wider pieces pay only where they are single loads. */
    const int64_t whole = b->plan->extent[shape->major_axis];
    int64_t bits = shape->from_bits >= PVI_WORD_BITS ? PVI_WORD_BITS : PVI_PERMUTE_PIECE_BITS;
    for (int64_t wider = 2L * PVI_WORD_BITS; wider <= PVI_PERMUTE_ALIGNED_PIECE_BITS; wider *= 2) {
        const int32_t length = longest_piece(b, wider);
        if (whole % length == 0 && pvi_permute_piece_bits(shape, length) == wider &&
            find_alignment(b, length, whole) >= wider) {
            bits = wider;
        }
    }
    shape->piece[shape->major_axis] = longest_piece(b, bits);
}

static void choose_load_size(const pvi_permute_builder *b) {
    pvi_permute_shape *shape = b->shape;
    const int32_t tile = shape->tile[shape->major_axis];
    const int32_t length = shape->piece[shape->major_axis];
    const int32_t bits = (int32_t)pvi_permute_piece_bits(shape, length);
    shape->piece_alignment = find_alignment(b, length, tile);
    const int32_t unit = (int32_t)pvi_alignment_of(bits, shape->piece_alignment);
    const bool is_exact =
        unit >= 8 && (tile % length == 0 || pvi_alignment_of(shape->major_step, unit) == unit);
    pvi_permute_form *form = &shape->form;
    if (b->is_compiled) {
        form->load_bits =
            is_exact && (unit >= PVI_WORD_BITS || unit == bits) ? unit : PVI_WORD_BITS;
        form->loads = (int32_t)pvi_ceil_div(
            pvi_max(form->load_bits - shape->piece_alignment, 0) + bits, form->load_bits);
        form->items = piece_items(shape);
    }
    shape->may_stray = !(is_exact && form->load_bits <= unit) &&
                       (b->args->src.first_byte | b->args->src.end_byte) % (PVI_WORD_BITS / 8) != 0;
}

static int64_t count_cursors(const pvi_permute_shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        count *= pvi_permute_cursors(shape, axis);
    }
    return count;
}

/* Roughly the instructions of the phase, and more for each time that a thread waits for memory. */
static int64_t cost_of_strides(const pvi_permute_builder *b, const pvi_permute_shape *shape,
                               int64_t rounds, int64_t pieces_inside) {
    const int axis = shape->stride_axis;
    const int64_t cursors = count_cursors(shape);
    const int64_t bits = pvi_permute_piece_bits(shape, shape->piece[shape->major_axis]);
    const int64_t stride_bits = b->src_step[axis] * shape->piece[axis] * shape->stride_cursors;
    const int64_t strides = b->is_compiled ? shape->strides : shape->form.strides;
    const int64_t piece_cost =
        (stride_bits % shape->form.load_bits == 0 ? 4 : 10) + 3L * piece_items(shape);
    const int64_t cost =
        pvi_ceil_div(cursors, PVI_WARP_THREADS) *
            (PVI_PERMUTE_CURSOR_COST + rounds * (PVI_PERMUTE_ROUND_COST + strides * piece_cost)) +
        pvi_ceil_div(cursors, PVI_BLOCK_THREADS) * rounds * PVI_PERMUTE_WAIT_COST;
    /* Neighbouring threads should still read whole lines of the cache. */
    const int64_t together = pieces_inside * shape->stride_cursors * bits;
    const bool is_split = shape->stride_cursors < pvi_permute_pieces_on(shape, axis);
    return is_split && together < PVI_PERMUTE_TOGETHER_BITS
               ? cost + cost * PVI_SECTOR_BITS / together
               : cost;
}

/* All the pieces of a round of a built-in instance have one length, and one place in their words.
 */
static bool is_built(const pvi_permute_builder *b, const pvi_permute_shape *shape) {
    const int axis = shape->stride_axis;
    const int64_t indices = (int64_t)shape->piece[axis] * shape->stride_cursors;
    return shape->strides == 1 || (b->src_step[axis] * indices % PVI_WORD_BITS == 0 &&
                                   shape->tile[axis] % shape->piece[axis] == 0);
}

static bool uses_its_items(const pvi_permute_shape *shape) {
    const int64_t each =
        pvi_ceil_div(pvi_permute_pieces_on(shape, shape->stride_axis), shape->stride_cursors);
    const int64_t items = count_cursors(shape) * pvi_ceil_div(each, shape->strides) *
                          shape->form.strides * shape->form.items;
    int64_t used = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        used *= axis == shape->major_axis ? pvi_ceil_div(shape->tile[axis], shape->planes)
                                          : shape->tile[axis];
    }
    return 100 * used >= PVI_PERMUTE_LEAST_USED_PERCENT * items;
}

static int64_t most_strides(const pvi_permute_shape *shape) {
    const int64_t bits = pvi_permute_piece_bits(shape, shape->piece[shape->major_axis]);
    const int64_t words = pvi_max(pvi_ceil_div(bits, PVI_WORD_BITS), 1) +
                          (shape->piece_alignment < shape->form.load_bits);
    return pvi_max(
        pvi_min(PVI_PERMUTE_THREAD_WORDS / words, PVI_PERMUTE_THREAD_ITEMS / piece_items(shape)),
        1);
}

bool pvi_permute_choose_loads(const pvi_permute_builder *b) {
    pvi_permute_shape *shape = b->shape;
    choose_load_size(b);
    const int64_t most = b->is_compiled ? most_strides(shape) : shape->form.strides;
    pvi_permute_shape trial = *shape;
    int64_t least = INT64_MAX;
    int64_t inside = 1;
    for (int place = 0; place < shape->rank; place++) {
        trial.stride_axis = shape->src_order[place];
        const int64_t pieces = pvi_permute_pieces_on(shape, trial.stride_axis);
        for (int32_t cursors = 1; cursors <= pvi_min(pieces, PVI_BLOCK_THREADS); cursors++) {
            const int64_t each = pvi_ceil_div(pieces, cursors);
            const int64_t rounds = pvi_ceil_div(each, most);
            trial.stride_cursors = cursors;
            trial.strides = (int32_t)pvi_ceil_div(each, rounds);
            const int64_t cost = cost_of_strides(b, &trial, rounds, inside);
            if (cost <= least && (b->is_compiled || is_built(b, &trial))) {
                least = cost;
                *shape = trial;
            }
        }
        inside *= pieces;
    }
    shape->form.strides = b->is_compiled ? shape->strides : shape->form.strides;
    return least < INT64_MAX && (b->is_compiled || pvi_is_always_large() || uses_its_items(shape));
}
