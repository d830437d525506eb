/* Stochastic rounding that does not depend on the tiles.
 *
 * The dice are keyed on each component's row-major index in the whole output, and a call counts on
 * from one index. So a tile is put in the output's axis order, and cut into pieces that are
 * consecutive there. Those are the runs that it writes, which the tiling has made long. */
#include "cli/commands/convert/conversion.h"

/* A call's arguments. The options point to `params` only in run_piece(). */
typedef struct call {
    pv_view dst;
    pv_view src;
    pv_view params[PARAM_COUNT];
    pv_options options;
} call;

static outcome permute(pv_view *out, const pv_view *view, const int *order) {
    int32_t axes[PV_MAX_RANK] = {0};
    for (int place = 0; place < view->rank; place++) {
        axes[place] = order[place];
    }
    return check_data(pv_view_permute(out, view, axes), NULL);
}

static outcome permute_params(call *args, const int *order) {
    for (int which = 0; which < PARAM_COUNT; which++) {
        pv_param *option = option_for(&args->options, which);
        const pv_param before = *option;
        if (before.kind != PV_PARAM_VIEW) {
            continue;
        }
        TRY(permute(&args->params[which], before.view, order));
        for (int place = 0; place < before.view->rank; place++) {
            option->block[place] = before.block[order[place]];
        }
    }
    return DONE;
}

/* The piece is a single index on the tile's first `cut` axes, and whole on the rest. */
static outcome run_piece(pv_op op, call args, const box *piece, int cut, uint64_t first_index) {
    TRY(slice_view(&args.dst, piece));
    TRY(slice_view(&args.src, piece));
    for (int which = 0; which < PARAM_COUNT; which++) {
        pv_param *option = option_for(&args.options, which);
        pv_view *view = &args.params[which];
        if (option->kind != PV_PARAM_VIEW) {
            continue;
        }
        box entries = whole_box(view->rank, view->extent);
        for (int axis = 0; axis < cut && axis < entries.rank; axis++) {
            entries.first[axis] =
                entries.count[axis] > 1 ? piece->first[axis] / option->block[axis] : 0;
            entries.count[axis] = 1;
        }
        TRY(slice_view(view, &entries));
        option->view = view;
    }
    args.options.first_index += first_index;
    return check_data(pv_run(op, &args.dst, &args.src, &args.options, NULL), NULL);
}

static uint64_t first_component(const conversion *job, const box *tile, const box *piece) {
    uint64_t index = 0;
    for (int place = 0; place < tile->rank; place++) {
        const int axis = job->out.order[place];
        index *= (uint64_t)job->in.data.extent[axis];
        index += (uint64_t)(tile->first[axis] + piece->first[place]);
    }
    return index * (uint64_t)components_of(job);
}

outcome run_stochastic(const conversion *job, const box *tile, const pv_view *dst,
                       const pv_view *src, const pv_options *options) {
    const int *order = job->out.order;
    call args = {.options = *options};
    TRY(permute(&args.dst, dst, order));
    TRY(permute(&args.src, src, order));
    TRY(permute_params(&args, order));

    int cut = tile->rank > 0 ? tile->rank - 1 : 0;
    while (cut > 0 && tile->count[order[cut]] == job->in.data.extent[order[cut]]) {
        cut--;
    }
    box piece = whole_box(tile->rank, args.dst.extent);
    for (int place = 0; place < cut; place++) {
        piece.count[place] = 1;
    }
    do {
        TRY(run_piece((pv_op)job->req->command, args, &piece, cut,
                      first_component(job, tile, &piece)));
    } while (next_index(piece.first, args.dst.extent, cut));
    return DONE;
}
