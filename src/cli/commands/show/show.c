/* pitchview show: an array's layout and statistics, and the corners and picture of one slice. */
#include "cli/commands/show/show.h"

#include "cli/commands/commands.h"
#include "cli/commands/measuring.h"
#include "cli/stream/pass.h"
#include "cli/stream/same_file.h"

static outcome visit(void *context, const box *tile, const pv_view *elements) {
    TRY(slice_collect(context, tile, elements));
    return summary_add(context, elements);
}

static outcome begin_picture(show_state *show, bool is_empty) {
    const request *req = show->req;
    const budget memory = budget_of(req);
    if (is_empty) {
        return FAIL("%s has no elements to draw", show->in.from.name);
    }
    if (!is_pipe_name(req->png_path) &&
        is_same_file(req->png_path, input_file_path(&show->in, req))) {
        return MISUSE("%s is the input; give the picture a file of its own", req->png_path);
    }
    /* The picture also gets the memory for holding a pipe, unless the input is a pipe and may need
     * it. */
    return picture_begin(&show->image, req->png_path, show->extent[ROWS], show->extent[COLUMNS],
                         show->extent[CHANNELS],
                         memory.table_bytes + (show->in.from.is_pipe ? 0 : memory.held_bytes));
}

/* Pitches of 0, or rows that overlap, can make a few bytes into more elements than can be read. */
static outcome check_repeats(const input *in, int64_t count) {
    const int64_t most_repeats = (int64_t)1 << 34;
    return count - 8 * input_needed_bytes(in) <= most_repeats
               ? DONE
               : MISUSE(
                     "these pitches repeat the data of %s in over 2^34 elements, which show would "
                     "take too long to read; give a smaller --shape",
                     in->from.name);
}

static outcome show_array(show_state *show) {
    const request *req = show->req;
    input *in = &show->in;
    TRY(input_open_file(in, req, ROLE_INPUT));
    if (in->kind == INPUT_MODEL && !in->model.tensor_name && !req->png_path && !req->slice.given) {
        return print_tensors(in, req);
    }
    TRY(input_describe(in, req, ROLE_INPUT, &req->shape));
    TRY(check_holds_missing(req, &in->data.type));
    show->options = options_for_reading(req, in->data.type.dtype);
    TRY(req->crop.given ? input_crop(in, &req->crop, budget_of(req).held_bytes) : DONE);
    if (in->is_open_ended) {
        TRY(input_hold(in, budget_of(req).held_bytes, "show needs the input's length"));
    }
    TRY(slice_choose(show));
    const box whole = whole_box(in->data.rank, in->data.extent);
    TRY(check_repeats(in, box_size(&whole)));
    TRY(req->png_path ? begin_picture(show, box_size(&whole) == 0) : DONE);

    /* The layout comes first, so that a wrong one can be stopped before a long file is read. */
    FILE *out =
        req->png_path && descriptor_named(req->png_path) == fileno(stdout) ? stderr : stdout;
    print_layout(out, in);
    (void)fflush(out);
    if (box_size(&whole) == 0) {
        return DONE;
    }
    /* The scratch buffer holds a tile as `f64` or `cf64`, or its finite values. */
    const int64_t scratch_bytes = component_count(in->data.type.dtype) * (int64_t)sizeof(double);
    TRY(read_each_tile(in, req, scratch_bytes, "reading", visit, show));
    print_summary(out, show);
    TRY(print_slice(out, show));
    if (req->png_path) {
        TRY(picture_finish(&show->image));
        print_picture(out, &show->image);
    }
    return sink_publish_all();
}

outcome run_show(const request *req) {
    show_state show = {.req = req};
    const outcome result = show_array(&show);
    picture_close(&show.image);
    (void)pv_free(&show.corners);
    (void)pv_free(&show.scratch);
    input_close(&show.in);
    return result;
}
