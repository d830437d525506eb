/* Decides where non-temporal stores pay, and whether a stage may write to memory itself. */
#include "cpu/schedule/writing.h"

#include "cpu/tuning.h"

/* For tiles that are each one dense run: whether they lie a multiple of 16 bytes apart, and are
 * visited in long stretches of rising addresses. Then a cache line that one tile's non-temporal
 * stores leave incomplete is completed by the next, while it is still in a write-combining buffer.
 */
static bool tiles_align_alike(const pvi_operand *operand, const pvi_grid *tiles) {
    int64_t steps = 0;
    int64_t stretch_bits = operand->format.bits;
    bool continues = true;
    for (int axis = 0; axis < tiles->rank; axis++) {
        const bool is_whole = tiles->whole >> axis & 1;
        steps |= is_whole ? 0 : tiles->size[axis] * operand->step[axis];
        continues &=
            operand->step[axis] == stretch_bits && (tiles->order[axis] == axis || is_whole);
        stretch_bits *= continues ? tiles->extent[axis] : 1;
    }
    return steps % (8 * (int64_t)PVI_SEGMENT_BYTES) == 0 &&
           pvi_max(stretch_bits, tiles->count * operand->format.bits) / 8 >=
               PVI_TUNE_MIN_STAGE_STREAMED_BYTES;
}

/* The bits between one gap of the operand and the next, or 0 if it has none. */
static int64_t bits_between_gaps(const pvi_operand *operand, const pvi_grid *tiles) {
    const int64_t count = pvi_dense_count(operand, tiles->extent, tiles->rank);
    int64_t total = 1;
    for (int axis = 0; axis < tiles->rank; axis++) {
        total *= tiles->extent[axis];
    }
    return count < total ? count * operand->format.bits : 0;
}

void pvi_schedule_writing(pvi_write_schedule *writing, const pvi_plan *plan, int role,
                          const pvi_grid *tiles, bool may_stream) {
    const pvi_operand *operand = &plan->operand[role];
    const pvi_layout *layout = &writing->layout;
    writing->format = operand->format;
    writing->start = operand->start;
    pvi_layout_init(&writing->layout, operand, tiles);
    const bool is_dense = layout->dim->step == operand->format.bits;
    const bool is_one_run = is_dense && layout->rank == 1;
    writing->is_lanes = is_one_run && layout->on_bytes && pvi_is_lane_format(operand->format);
    const int axis = layout->dim->axis;
    writing->has_gaps = is_one_run && axis + 1 < tiles->rank &&
                        operand->step[axis + 1] != operand->step[axis] * tiles->extent[axis];
    const bool starts_on_bytes =
        (operand->start | pvi_step_bits(operand, axis + 1, tiles->rank)) % 8 == 0;
    const int64_t row_bits = may_stream ? bits_between_gaps(operand, tiles) : 0;
    const bool has_short_rows = row_bits != 0 && row_bits / 8 < PVI_TUNE_MIN_STREAMED_ROW_BYTES;
    writing->may_stream = may_stream && is_dense && !has_short_rows && starts_on_bytes &&
                          layout->dim->size * layout->dim->step / 8 >=
                              (is_one_run ? PVI_LINE_BYTES : PVI_TUNE_MIN_STREAMED_BYTES);
    /* A row that ends inside a segment takes plain stores there. Beside non-temporal ones in the
     * same cache line, they would make the whole job three times slower. */
    writing->tiles_align_alike = writing->may_stream && is_one_run &&
                                 row_bits % (8 * (int64_t)PVI_SEGMENT_BYTES) == 0 &&
                                 tiles_align_alike(operand, tiles);
}
