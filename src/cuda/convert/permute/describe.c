/* Writes the permute kernel's shape into its arguments, in the form that each phase reads. */
#include "cuda/convert/permute/builder.h"
#include "cuda/tuning.h"

/* What so many pieces along an axis change in a cursor. */
static pvi_permute_cursor_axis cursor_axis(const pvi_permute_builder *b, int axis, int32_t pieces) {
    const pvi_permute_shape *shape = b->shape;
    const int32_t indices = pieces * shape->piece[axis];
    const int64_t step =
        pvi_permute_is_turned(shape, axis) ? -b->src_step[axis] : b->src_step[axis];
    return (pvi_permute_cursor_axis){
        .bit = step * indices,
        .count = pvi_make_divisor(pvi_permute_cursors(shape, axis)),
        .byte = pieces * pvi_permute_piece_units(shape, axis) * shape->form.unit_bytes,
        .major_indices = axis == shape->major_axis ? indices : 0,
        .stride_indices = axis == shape->stride_axis ? indices : 0,
    };
}

static void describe_cursors(const pvi_permute_builder *b, pvi_permute_pieces *pieces) {
    const pvi_permute_shape *shape = b->shape;
    pieces->cursors = 1;
    pieces->highest_bit = shape->from_bits;
    for (int place = 0; place < shape->rank; place++) {
        const int axis = shape->src_order[place];
        const int32_t last = shape->tile[axis] - 1;
        if (pvi_permute_cursors(shape, axis) > 1) {
            pieces->axis[pieces->axes++] = cursor_axis(b, axis, 1);
            pieces->cursors *= (uint32_t)pvi_permute_cursors(shape, axis);
        }
        if (pvi_permute_is_turned(shape, axis)) {
            pieces->first_bit += b->src_step[axis] * last;
            pieces->first_byte +=
                shape->planes == 1 ? shape->shared_step[axis] * last * shape->form.unit_bytes : 0;
        }
        pieces->lowest_bit += pvi_min(b->src_step[axis] * last, 0);
        pieces->highest_bit += pvi_max(b->src_step[axis] * last, 0);
    }
    pieces->stride = cursor_axis(b, shape->stride_axis, shape->stride_cursors);
    pieces->stride.count = pvi_make_divisor(pieces->stride.stride_indices);
    pieces->major_extent = shape->tile[shape->major_axis];
    pieces->stride_extent = shape->tile[shape->stride_axis];
    pieces->strides = shape->strides;
    const int32_t in_round = shape->strides * shape->stride_cursors;
    pieces->has_rounds = in_round < pvi_permute_pieces_on(shape, shape->stride_axis);
    pieces->may_run_out = in_round > pvi_permute_pieces_on(shape, shape->stride_axis);
}

static void describe_items(const pvi_permute_builder *b, pvi_permute_pieces *pieces) {
    const pvi_permute_shape *shape = b->shape;
    const bool has_minor = shape->minor_axis >= 0;
    pieces->major_length = shape->piece[shape->major_axis];
    pieces->major_bits = (int32_t)pvi_abs(shape->major_step);
    pieces->minor_length = has_minor ? shape->piece[shape->minor_axis] : 1;
    pieces->minor_bits = (int32_t)pvi_abs(shape->minor_step);
    pieces->bits = (int32_t)pvi_permute_piece_bits(shape, pieces->major_length);
    pieces->item_width = shape->from_bits * shape->planes;
    pieces->plane_shift = (uint32_t)pvi_log2(shape->planes);
    pieces->shift_mask = (uint32_t)(-shape->piece_alignment & (shape->form.load_bits - 1));
    pieces->big_endian = b->plan->operand[PVI_SRC].format.big_endian;
    pieces->fetches_lines = pvi_source_fills_lines(b->plan);
    pieces->may_stray = (uint32_t)shape->may_stray;
    const int64_t items = pvi_ceil_div(pieces->major_length, shape->planes) * pieces->minor_length;
    for (int32_t item = 0; item < items; item++) {
        const int32_t major = item / pieces->minor_length;
        const int32_t minor = item % pieces->minor_length;
        const int32_t bit = major * shape->planes * pieces->major_bits + minor * pieces->minor_bits;
        pieces->item_byte[item] =
            (major * pvi_permute_item_units(shape, shape->major_axis) +
             (has_minor ? minor * pvi_permute_item_units(shape, shape->minor_axis) : 0)) *
            shape->form.unit_bytes;
        pieces->item_bit[item] =
            (uint32_t)(pieces->big_endian ? PVI_PERMUTE_BUILT_PIECE_BITS - bit - pieces->item_width
                                          : bit);
    }
}

/* Gives each axis its `field`. */
static void describe_row_axes(const pvi_permute_builder *b, pvi_permute_rows *rows,
                              uint32_t *field) {
    const pvi_permute_shape *shape = b->shape;
    const int major = shape->major_axis;
    uint32_t next_field = 1;
    rows->rows = 1;
    for (int axis = shape->run_axes; axis < shape->rank; axis++) {
        if (shape->tile[axis] == 1) {
            continue;
        }
        if (shape->tile[axis] < b->plan->extent[axis]) {
            field[axis] = next_field;
            next_field <<= pvi_log2(shape->tile[axis]) + 1;
            rows->guards |= next_field;
            next_field *= 2;
        }
        const int32_t unit_step = shape->planes > 1 ? 8 : shape->form.unit_bytes;
        rows->axis[rows->axes++] = (pvi_permute_row_axis){
            .place = b->dst_step[axis] / shape->form.place_bits,
            .count = pvi_make_divisor(shape->tile[axis]),
            .units = axis == major && shape->planes > 1 ? 0 : shape->shared_step[axis] * unit_step,
            .field = field[axis],
            .major = axis != major           ? 0
                     : shape->major_step < 0 ? -1
                                             : 1,
        };
        rows->rows *= (uint32_t)shape->tile[axis];
    }
    rows->major_first = shape->major_step < 0 ? shape->tile[major] - 1 : 0;
    rows->piece_shift = (uint32_t)pvi_log2(2 * shape->piece[major] - 1);
    rows->piece_bytes = shape->piece_padding * shape->form.unit_bytes;
    rows->plane_bytes = shape->shared_step[major];
}

static void describe_rows(const pvi_permute_builder *b, pvi_permute_rows *rows) {
    const pvi_permute_shape *shape = b->shape;
    const int32_t vector_bits = shape->form.vector_bits;
    const int32_t alignment = shape->row_alignment;
    rows->run_step = shape->run_step;
    rows->row_bits = shape->tile[shape->run_axes - 1] * shape->run_step;
    rows->advance_bits = rows->row_bits - shape->overlap * shape->run_step;
    rows->granule_bits = shape->granule_bits;
    const bool has_skew = alignment < vector_bits || shape->run_step % vector_bits != 0;
    rows->skew_mask = has_skew && shape->planes == 1 ? (uint32_t)vector_bits - 1 : 0;
    rows->row_vectors = pvi_make_divisor(shape->row_vectors);
    rows->vectors = rows->rows * (uint32_t)shape->row_vectors;
    rows->table_byte = (uint32_t)shape->table_byte;
    rows->first_byte = (uint32_t)shape->first_unit_byte;
    rows->big_endian = b->plan->operand[PVI_DST].format.big_endian;
    rows->has_ends = alignment < vector_bits;

    /* Without padding, the next run of the same tile fills the rest of a sector in time. */
    const int64_t run_bits = pvi_run_length(b->plan, shape->run_axes) * shape->to_bits;
    rows->prefetches =
        shape->run_axes < shape->rank && alignment < PVI_SECTOR_BITS &&
        (shape->run_axes == b->dense_axes
             ? run_bits < PVI_PERMUTE_PARTIAL_PADDED_BITS
             : run_bits < PVI_PERMUTE_PARTIAL_DENSE_BITS && shape->tile[shape->run_axes] == 1);
}

/* The first of some axes that has several tiles. */
static int first_cut_axis(const pvi_permute_builder *b, const int32_t *order) {
    for (int place = 0; place < b->plan->rank; place++) {
        const int axis = order ? order[place] : place;
        if (pvi_permute_tiles_on(b, axis) > 1) {
            return axis;
        }
    }
    return 0;
}

/* Returns the axis's tiles. */
static int64_t add_to_grid(const pvi_permute_builder *b, int axis, const uint32_t *field) {
    const pvi_permute_shape *shape = b->shape;
    pvi_permute_args *args = b->args;
    const int64_t tiles = pvi_permute_tiles_on(b, axis);
    const bool is_run = axis == shape->run_axes - 1;
    if (tiles > 1) {
        args->rows.cut_place = is_run ? args->grid_axes : args->rows.cut_place;
        args->outermost_place = axis == shape->rank - 1 ? args->grid_axes : args->outermost_place;
        args->grid[args->grid_axes++] = (pvi_permute_grid_axis){
            .src_step = b->src_step[axis],
            .dst_step = b->dst_step[axis],
            .tiles = pvi_make_divisor(tiles),
            .advance = (uint32_t)(shape->tile[axis] - (is_run ? shape->overlap : 0)),
            .last = (uint32_t)(b->plan->extent[axis] - shape->tile[axis]),
            .field = field[axis],
        };
    }
    return tiles;
}

/* Tiles that are neighbours in either array share sectors and pages, so both kinds should be near
 * in number. Returns the tiles. */
static int64_t describe_grid(const pvi_permute_builder *b, const uint32_t *field) {
    const int out = first_cut_axis(b, NULL);
    const int in = first_cut_axis(b, b->shape->src_order);
    const bool in_leads = pvi_permute_tiles_on(b, in) < pvi_permute_tiles_on(b, out) &&
                          pvi_permute_tiles_on(b, out) > PVI_PERMUTE_NEAR_TILES;
    b->args->rows.cut_place = b->args->outermost_place = PVI_KERNEL_AXES;
    int64_t tiles = add_to_grid(b, in_leads ? in : out, field);
    tiles *= in == out ? 1 : add_to_grid(b, in_leads ? out : in, field);
    for (int axis = 0; axis < b->plan->rank; axis++) {
        tiles *= axis == in || axis == out ? 1 : add_to_grid(b, axis, field);
    }
    return tiles;
}

int64_t pvi_permute_describe(const pvi_permute_builder *b) {
    pvi_permute_args *args = b->args;
    uint32_t field[PVI_KERNEL_AXES] = {0};
    args->form = b->shape->form;
    describe_cursors(b, &args->pieces);
    describe_items(b, &args->pieces);
    describe_row_axes(b, &args->rows, field);
    describe_rows(b, &args->rows);
    return describe_grid(b, field);
}
