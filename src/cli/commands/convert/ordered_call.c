/* Converts a tile in the output's axis order, where a format's rows are last, and where stochastic
 * rounding does not depend on the tiles.
 *
 * A component's random bits depend on its ordinal: its row-major number in the whole output. A
 * library call numbers its components consecutively from `first_index`. So a tile is put in the
 * output's axis order, and cut into parts whose ordinals are consecutive. Those parts are the runs
 * that the tile writes, which the tiling has made long. */
#include "cli/commands/convert/conversion.h"

/* A call's arguments. The options point to `params` only in run_part(). */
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

/* Converts one part of a tile, which is a single index on the first `cut` axes and whole on the
 * rest. */
static outcome run_part(const conversion *job, call args, const box *part, int cut,
                        uint64_t first_index) {
    box stored = *part;
    for (int axis = cut; axis < stored.rank; axis++) {
        stored.count[axis] = args.dst.extent[axis];
    }
    TRY(slice_view(&args.dst, &stored));
    TRY(slice_view(&args.src, part));
    for (int which = 0; which < PARAM_COUNT; which++) {
        pv_param *option = option_for(&args.options, which);
        pv_view *view = &args.params[which];
        if (option->kind != PV_PARAM_VIEW) {
            continue;
        }
        box entries = whole_box(view->rank, view->extent);
        for (int axis = 0; axis < cut && axis < entries.rank; axis++) {
            entries.first[axis] =
                entries.count[axis] > 1 ? part->first[axis] / option->block[axis] : 0;
            entries.count[axis] = 1;
        }
        TRY(slice_view(view, &entries));
        option->view = view;
    }
    args.options.first_index += first_index;
    return check_data(conversion_call(job, &args.dst, &args.src, &args.options), NULL);
}

static uint64_t first_ordinal(const conversion *job, const box *tile, const box *part) {
    uint64_t index = 0;
    for (int place = 0; place < tile->rank; place++) {
        const int axis = job->out.order[place];
        index *= (uint64_t)job->in.data.extent[axis];
        index += (uint64_t)(tile->first[axis] + part->first[place]);
    }
    return index * (uint64_t)components_of(job);
}

outcome run_in_order(const conversion *job, const box *tile, const pv_view *dst, const pv_view *src,
                     const pv_options *options) {
    const int *order = job->out.order;
    call args = {.options = *options};
    TRY(permute(&args.dst, dst, order));
    TRY(permute(&args.src, src, order));
    TRY(permute_params(&args, order));

    int cut = tile->rank > 0 && options->rounding == PV_ROUND_STOCHASTIC ? tile->rank - 1 : 0;
    while (cut > 0 && tile->count[order[cut]] == job->in.data.extent[order[cut]]) {
        cut--;
    }
    box part = whole_box(tile->rank, args.src.extent);
    for (int place = 0; place < cut; place++) {
        part.count[place] = 1;
    }
    do {
        TRY(run_part(job, args, &part, cut, first_ordinal(job, tile, &part)));
    } while (next_index(part.first, args.dst.extent, cut));
    return DONE;
}
