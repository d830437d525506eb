/* Reads an input tile by tile, and hands each tile to a visitor. */
#include "cli/stream/pass.h"

#include "cli/base/progress.h"

/* The box that the tiles cover. An open-ended pipe has no last tile until it ends. */
static box work_for_now(const input *in, const tiling *tiles) {
    box work = whole_box(in->data.rank, in->data.extent);
    for (int axis = 0; axis < work.rank; axis++) {
        work.count[axis] = max_of(work.count[axis], tiles->padded[axis]);
    }
    work.count[0] = in->is_open_ended ? MAX_BITS : work.count[0];
    return work;
}

static double payload_bytes(const input *in, const box *part) {
    return (double)box_size(part) * pv_dtype_bits(in->data.type.dtype) / 8;
}

static outcome wait_for_pipe(input *in, const tiling *tiles, box *tile) {
    if (tiles->live_grain != 0 && tile->count[0] > tiles->live_grain) {
        box part = box_within(tile, in->data.extent);
        part.count[0] = tile->count[0];
        TRY(box_size(&part) > 0 ? input_cut_to_arrived(in, &part, tiles->live_grain) : DONE);
        tile->count[0] = part.count[0];
    }
    return in->is_open_ended ? input_extend(in, tile) : DONE;
}

static outcome visit_all(input *in, const tiling *tiles, tile_visitor *visit, void *context) {
    box work = work_for_now(in, tiles);
    box tile = tiling_first(tiles, work.count);
    double done_bytes = 0;
    do {
        pv_view elements;
        TRY(wait_for_pipe(in, tiles, &tile));
        if (box_size(&tile) == 0) {
            break;
        }
        const box part = box_within(&tile, in->data.extent);
        TRY(box_size(&part) > 0 ? input_read(in, &part, &elements) : DONE);
        TRY(visit(context, &tile, box_size(&part) > 0 ? &elements : NULL));
        work = work_for_now(in, tiles);
        done_bytes += payload_bytes(in, &tile);
        progress_update(done_bytes, in->is_open_ended ? 0 : payload_bytes(in, &work));
    } while (tiling_next(tiles, work.count, &tile));
    return DONE;
}

outcome for_each_tile(input *in, const tiling *tiles, const char *label, tile_visitor *visit,
                      void *context) {
    progress_begin(label);
    const outcome result = visit_all(in, tiles, visit, context);
    progress_erase();
    return result;
}

outcome read_each_tile(input *in, const request *req, int64_t extra_bytes, const char *label,
                       tile_visitor *visit, void *context) {
    const budget memory = budget_of(req);
    /* The limit is the memory that remains even if a piped input is held. */
    const tiling_needs needs = {.in = in,
                                .extra_bytes_per_element = extra_bytes,
                                .preferred_bytes = memory.tile_bytes,
                                .limit_bytes = memory.work_bytes - memory.held_bytes};
    tiling tiles;
    if (!tiling_choose(&tiles, &needs)) {
        TRY(input_hold(in, memory.held_bytes, "this layout reads its input out of order"));
        /* If this fails too, it leaves the smallest tile: one element, or one group of a format. */
        (void)tiling_choose(&tiles, &needs);
    }
    const outcome result = for_each_tile(in, &tiles, label, visit, context);
    array_free(&in->data);
    (void)pv_free(&in->taken);
    return result;
}
