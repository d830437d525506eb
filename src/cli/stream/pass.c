/* Reads an input tile by tile, and hands each tile to a visitor. */
#include "cli/stream/pass.h"

#include "cli/base/progress.h"
#include "cli/stream/scratch.h"

#include <string.h>

/* An open-ended pipe has no last tile until it ends. */
static const int64_t *extents_for_now(const input *in, int64_t extent[PV_MAX_RANK]) {
    memcpy(extent, in->data.extent, sizeof in->data.extent);
    extent[0] = in->is_open_ended ? MAX_BITS : extent[0];
    return extent;
}

static double payload_bytes(const input *in, const box *part) {
    return (double)box_size(part) * pv_dtype_bits(in->data.type.dtype) / 8;
}

static outcome visit_all(input *in, const tiling *tiles, tile_visitor *visit, void *context) {
    int64_t extent[PV_MAX_RANK];
    double done_bytes = 0;
    box tile = tiling_first(tiles, extents_for_now(in, extent));
    do {
        pv_view elements;
        if (tiles->live_grain != 0 && tile.count[0] > tiles->live_grain) {
            TRY(input_cut_to_arrived(in, &tile, tiles->live_grain));
        }
        TRY(in->is_open_ended ? input_extend(in, &tile) : DONE);
        if (box_size(&tile) == 0) {
            break;
        }
        TRY(input_read(in, &tile, &elements));
        TRY(visit(context, &tile, &elements));
        const box whole = whole_box(in->data.rank, in->data.extent);
        done_bytes += payload_bytes(in, &tile);
        progress_update(done_bytes, in->is_open_ended ? 0 : payload_bytes(in, &whole));
    } while (tiling_next(tiles, extents_for_now(in, extent), &tile));
    return DONE;
}

outcome for_each_tile(input *in, const tiling *tiles, const char *label, tile_visitor *visit,
                      void *context) {
    progress_begin(label);
    const outcome result = visit_all(in, tiles, visit, context);
    progress_erase();
    return result;
}

typedef struct f64_pass {
    pv_dtype dtype;
    pv_options options;
    pv_buffer values;
    tile_visitor *visit;
    void *context;
} f64_pass;

static outcome visit_as_f64(void *context, const box *tile, const pv_view *elements) {
    f64_pass *pass = context;
    pv_view values;
    TRY(scratch_array(&values, &pass->values, ON_CPU, pass->dtype, tile->rank, tile->count));
    TRY(check_data(pv_convert(&values, elements, &pass->options, NULL), NULL));
    return pass->visit(pass->context, tile, &values);
}

outcome for_each_tile_as_f64(input *in, const request *req, uint32_t flags, const char *label,
                             tile_visitor *visit, void *context) {
    const budget memory = budget_of(req);
    f64_pass pass = {.dtype = PV_F64 | (in->data.type.dtype & PV_COMPLEX),
                     .options = {.flags = flags, .threads = req->options.threads},
                     .visit = visit,
                     .context = context};
    /* The limit is the memory that remains even if a piped input is held. */
    const tiling_needs needs = {.in = in,
                                .extra_bytes_per_element = pv_dtype_bits(pass.dtype) / 8,
                                .preferred_bytes = memory.tile_bytes,
                                .limit_bytes = memory.work_bytes - memory.held_bytes};
    tiling tiles;
    if (!tiling_choose(&tiles, &needs)) {
        TRY(input_hold(in, memory.held_bytes, "this layout reads its input out of order"));
        /* This cannot fail: one element of a held input always fits. */
        (void)tiling_choose(&tiles, &needs);
    }
    const outcome result = for_each_tile(in, &tiles, label, visit_as_f64, &pass);
    (void)pv_free(&pass.values);
    array_free(&in->data);
    return result;
}
