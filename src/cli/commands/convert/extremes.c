/* The first pass of --compute, for blocks that span tiles: pv_measure() gives the lowest and
 * highest value of each block within a tile, and those of the tiles are joined. */
#include "cli/commands/convert/conversion.h"
#include "cli/commands/measuring.h"
#include "cli/stream/pass.h"
#include "cli/stream/scratch.h"

#include <math.h>
#include <string.h>

enum {
    LOWEST,
    HIGHEST,
    END_COUNT
};

typedef struct extremes {
    const request *req;
    array blocks; /* only its extents and block sizes */
    pv_options options;
    int components;
    pv_buffer joined; /* `f64`, by block, end and component; NaN while there is no value */
    pv_buffer of_tile[END_COUNT];
    pv_buffer finite;
} extremes;

/* The indices of an axis, from `first` on, that one call measures. They are several whole blocks if
 * the view can take another axis for them, and otherwise what the tile has of one block. */
static int64_t piece_length(int64_t first, int64_t end, int64_t block, bool may_split) {
    if (block == 1 || (may_split && first % block == 0 && end - first >= block)) {
        return (end - first) / block * block;
    }
    return min_of(block - first % block, end - first);
}

static outcome measure_piece(const extremes *found, const box *tile, const box *piece,
                             pv_view values, const pv_view results[END_COUNT]) {
    const box all_entries = array_elements(&found->blocks, tile);
    box entries = array_elements(&found->blocks, piece);
    box within = *piece;
    pv_view out[END_COUNT] = {results[LOWEST], results[HIGHEST]};
    for (int axis = 0; axis < tile->rank; axis++) {
        within.first[axis] -= tile->first[axis];
        entries.first[axis] -= all_entries.first[axis];
    }
    TRY(slice_view(&values, &within));
    TRY(slice_view(&out[LOWEST], &entries));
    TRY(slice_view(&out[HIGHEST], &entries));
    for (int axis = tile->rank - 1; axis >= 0; axis--) {
        const int64_t block = found->blocks.block[axis];
        if (block > 1 && entries.count[axis] > 1) {
            TRY(check_data(pv_view_split(&values, &values, axis, block), NULL));
            TRY(check_data(pv_view_split(&out[LOWEST], &out[LOWEST], axis, 1), NULL));
            TRY(check_data(pv_view_split(&out[HIGHEST], &out[HIGHEST], axis, 1), NULL));
        }
    }
    const pv_stats stats = {.min = &out[LOWEST], .max = &out[HIGHEST]};
    return check_data(pv_measure(&stats, &values, &found->options, NULL), NULL);
}

static outcome measure_blocks(const extremes *found, const box *tile, const pv_view *values,
                              const pv_view results[END_COUNT]) {
    box piece = *tile;
    for (int moved = 0; moved >= 0;) {
        int spare_axes = PV_MAX_RANK - tile->rank;
        for (int axis = tile->rank - 1; axis >= 0; axis--) {
            const int64_t block = found->blocks.block[axis];
            const bool may_split = block > 1 && block < tile->count[axis] && spare_axes-- > 0;
            piece.count[axis] = piece_length(
                piece.first[axis], tile->first[axis] + tile->count[axis], block, may_split);
        }
        TRY(measure_piece(found, tile, &piece, *values, results));
        for (moved = tile->rank - 1; moved >= 0; moved--) {
            piece.first[moved] += piece.count[moved];
            if (piece.first[moved] < tile->first[moved] + tile->count[moved]) {
                break;
            }
            piece.first[moved] = tile->first[moved];
        }
    }
    return DONE;
}

static bool has_infinity(const pv_view results[END_COUNT]) {
    const double *low = results[LOWEST].data;
    const double *high = results[HIGHEST].data;
    bool found = false;
    for (int64_t i = pv_view_count(&results[LOWEST]) - 1; i >= 0; i--) {
        found |= isinf(low[i]) || isinf(high[i]);
    }
    return found;
}

static void join(extremes *found, const box *entries, int component,
                 const pv_view results[END_COUNT]) {
    const double *low = results[LOWEST].data;
    const double *high = results[HIGHEST].data;
    int64_t index[PV_MAX_RANK] = {0};
    do {
        int64_t block = 0;
        for (int axis = 0; axis < entries->rank; axis++) {
            block = block * found->blocks.extent[axis] + entries->first[axis] + index[axis];
        }
        double *ends =
            (double *)found->joined.memory + block * END_COUNT * found->components + component;
        ends[0] = fmin(ends[0], *low++);
        ends[found->components] = fmax(ends[found->components], *high++);
    } while (next_index(index, entries->count, entries->rank));
}

static outcome add_tile(void *context, const box *tile, const pv_view *elements) {
    extremes *found = context;
    const box entries = array_elements(&found->blocks, tile);
    pv_view results[END_COUNT];
    for (int end = 0; end < END_COUNT; end++) {
        TRY(scratch_array(&results[end], &found->of_tile[end], ON_CPU, PV_F64, entries.rank,
                          entries.count));
    }
    for (int component = 0; component < found->components; component++) {
        pv_view values = component_view(elements, component);
        TRY(measure_blocks(found, tile, &values, results));
        if (has_infinity(results)) { /* A scale comes from the finite values alone. */
            TRY(drop_infinities(&values, &found->finite, found->req));
            TRY(measure_blocks(found, tile, &values, results));
        }
        join(found, &entries, component, results);
    }
    return DONE;
}

static outcome find(extremes *found, input *in, pv_view *pairs, pv_buffer *memory) {
    const box entries = whole_box(found->blocks.rank, found->blocks.extent);
    const int64_t extent[] = {box_size(&entries), END_COUNT};
    const pv_dtype dtype = in->data.type.dtype;
    pv_view joined;
    TRY(scratch_array(&joined, &found->joined, ON_CPU, PV_F64 | (dtype & PV_COMPLEX), 2, extent));
    for (int64_t i = 0; i < extent[0] * END_COUNT * found->components; i++) {
        ((double *)joined.data)[i] = NAN;
    }
    TRY(read_each_tile(in, found->req, FINITE_COPY_BYTES, "measuring", add_tile, found));
    TRY(scratch_array(pairs, memory, ON_CPU, dtype, 2, extent));
    return check_data(pv_convert(pairs, &joined, &found->options, NULL), NULL);
}

outcome extremes_find(conversion *job, const int64_t *block, pv_view *pairs, pv_buffer *memory) {
    const array *data = &job->in.data;
    const box work = whole_box(data->rank, data->extent);
    extremes found = {.req = job->req,
                      .blocks = {.rank = data->rank},
                      .options = options_for_reading(job->req, data->type.dtype),
                      .components = components_of(job)};
    for (int axis = 0; axis < data->rank; axis++) {
        found.blocks.block[axis] = block ? block[axis] : WHOLE_AXIS;
    }
    const box entries = array_elements(&found.blocks, &work);
    if (box_size(&work) == 0) {
        *pairs = (pv_view){.dtype = data->type.dtype, .rank = 2, .extent = {box_size(&entries)}};
        return DONE;
    }
    memcpy(found.blocks.extent, entries.count, sizeof entries.count);
    const outcome result = find(&found, &job->in, pairs, memory);
    (void)pv_free(&found.joined);
    (void)pv_free(&found.of_tile[LOWEST]);
    (void)pv_free(&found.of_tile[HIGHEST]);
    (void)pv_free(&found.finite);
    return result;
}
