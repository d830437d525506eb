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

static outcome visit_all(input *in, const tiling *plan, tile_visitor *visit, void *context) {
    int64_t extent[PV_MAX_RANK];
    double done_bytes = 0;
    box tile = tiling_first(plan, extents_for_now(in, extent));
    do {
        pv_view elements;
        TRY(in->is_open_ended ? input_extend(in, &tile) : DONE);
        if (box_size(&tile) == 0) {
            break;
        }
        TRY(input_read(in, &tile, &elements));
        TRY(visit(context, &tile, &elements));
        const box whole = whole_box(in->data.rank, in->data.extent);
        done_bytes += payload_bytes(in, &tile);
        progress_update(done_bytes, in->is_open_ended ? 0 : payload_bytes(in, &whole));
    } while (tiling_next(plan, extents_for_now(in, extent), &tile));
    return DONE;
}

outcome walk_tiles(input *in, const tiling *plan, const char *label, tile_visitor *visit,
                   void *context) {
    progress_begin(label);
    const outcome result = visit_all(in, plan, visit, context);
    progress_erase();
    return result;
}

typedef struct value_walk {
    pv_dtype dtype;
    pv_options options;
    pv_buffer values;
    tile_visitor *visit;
    void *context;
} value_walk;

static outcome visit_values(void *context, const box *tile, const pv_view *elements) {
    value_walk *walk = context;
    pv_view values;
    TRY(stage_array(&values, &walk->values, ON_CPU, walk->dtype, tile->rank, tile->count));
    TRY(check_data(pv_convert(&values, elements, &walk->options, NULL), NULL));
    return walk->visit(walk->context, tile, &values);
}

outcome walk_values(input *in, const request *req, uint32_t flags, const char *label,
                    tile_visitor *visit, void *context) {
    const budget memory = budget_of(req);
    value_walk walk = {.dtype = PV_F64 | (in->data.type.dtype & PV_COMPLEX),
                       .options = {.flags = flags, .threads = req->options.threads},
                       .visit = visit,
                       .context = context};
    /* This much is left even beside a pipe that is held. */
    const tiling_rules rules = {.in = in,
                                .scratch_bytes = pv_dtype_bits(walk.dtype) / 8,
                                .usual_bytes = memory.tile_bytes,
                                .limit_bytes = memory.work_bytes - memory.held_bytes};
    tiling plan;
    if (!tiling_plan(&plan, &rules)) {
        TRY(input_hold(in, memory.held_bytes, "this layout reads its input out of order"));
        (void)tiling_plan(&plan, &rules); /* One element of what is held always fits. */
    }
    const outcome result = walk_tiles(in, &plan, label, visit_values, &walk);
    (void)pv_free(&walk.values);
    array_free(&in->data);
    return result;
}
