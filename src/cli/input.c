#include "cli/input.h"

#include "cli/stage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIEVE_GAPS = 32 /* the sieve's size, in the longest gaps that are read through */
};

static box all_stored(const input *in) {
    return whole_box(in->data.rank, in->data.stored.extent);
}

int64_t input_needed_bytes(const input *in) {
    const box whole = all_stored(in);
    int64_t first_bit;
    int64_t end_bit = 0;
    if (box_size(&whole) > 0) {
        layout_reach(&in->data.stored, &whole, &first_bit, &end_bit);
    }
    return ceil_div(end_bit, 8);
}

static outcome refuse_short(const input *in, int64_t present_bytes) {
    char shape[SHAPE_TEXT_SIZE];
    char type[PV_DTYPE_NAME_SIZE];
    const array *data = &in->data;
    return FAIL("%s is too short: %s %s needs %" PRId64 " bytes, and there are %" PRId64,
                in->from.name,
                data->type.packing ? data->type.packing : pv_dtype_name(data->type.dtype, type),
                shape_text(data->rank, data->extent, shape), input_needed_bytes(in), present_bytes);
}

static outcome check_present(const input *in) {
    const int64_t size_bytes = in->from.size_bytes;
    return size_bytes == UNKNOWN_SIZE || input_needed_bytes(in) <= size_bytes
               ? DONE
               : refuse_short(in, size_bytes);
}

static outcome set_length(input *in, int64_t length) {
    in->data.extent[0] = in->data.stored.extent[0] = length;
    return layout_check_size(&in->data.stored, in->from.name);
}

/* A file may end with its last element, after that one's padding, or (where each record has a
 * header) at a multiple of the pitch. Anything more is a sign of a wrong shape or a cut file. */
static void warn_of_leftovers(const input *in, int64_t record_first_bit) {
    const int64_t all_bits = in->data.extent[0] * in->data.stored.step_bits[0];
    const int64_t ends[] = {ceil_div(all_bits, 8), ceil_div(record_first_bit + all_bits, 8)};
    int64_t used_bytes = input_needed_bytes(in);
    for (int i = 0; i < 2; i++) {
        used_bytes = ends[i] <= in->from.size_bytes ? max_of(used_bytes, ends[i]) : used_bytes;
    }
    const int64_t left_bytes = in->from.size_bytes - used_bytes;
    char shape[SHAPE_TEXT_SIZE];
    if (left_bytes > 0) {
        report("warning: %s has %" PRId64 " byte%s left over after the shape %s", in->from.name,
               left_bytes, left_bytes == 1 ? "" : "s",
               shape_text(in->data.rank, in->data.extent, shape));
    }
}

/* Sets the first extent to as many records as the source's size holds. */
static outcome infer_length(input *in) {
    const int64_t size_bits = capped_product(in->from.size_bytes, 8);
    box record = all_stored(in);
    int64_t first_bit;
    int64_t end_bit;
    record.count[0] = 1;
    layout_reach(&in->data.stored, &record, &first_bit, &end_bit);
    in->is_open_ended = false;
    if (in->from.size_bytes == first_bit / 8) {
        return set_length(in, 0);
    }
    TRY(set_length(in, max_of(size_bits - end_bit, 0) / in->data.stored.step_bits[0] + 1));
    TRY(check_present(in));
    warn_of_leftovers(in, first_bit);
    return DONE;
}

static outcome check_start(const input *in) {
    const box whole = all_stored(in);
    int64_t first_bit = 0;
    int64_t end_bit;
    if (box_size(&whole) > 0) {
        layout_reach(&in->data.stored, &whole, &first_bit, &end_bit);
    }
    if (first_bit < 0) {
        return MISUSE("%s: the array begins %" PRId64 " bytes before the file; with a negative "
                      "pitch, the start is that of element 0, not the lowest address",
                      in->from.name, ceil_div(-first_bit, 8));
    }
    return DONE;
}

/* Rows that overlap are allowed, but nearly always come from a pitch in elements. */
static void warn_of_short_pitch(const layout *stored, int given, const char *option) {
    if (given == 0 || given == stored->rank || stored->extent[given - 1] == 1) {
        return;
    }
    const int64_t step_bits = llabs(stored->step_bits[given - 1]);
    const int64_t row_bits = stored->extent[given] * stored->step_bits[given];
    if (step_bits != 0 && step_bits < row_bits) {
        report("warning: rows overlap: %s steps %.15g bytes, but a row takes %.15g; pitches count "
               "bytes, not elements",
               option, (double)step_bits / 8, (double)row_bits / 8);
    }
}

static outcome describe_raw(input *in, const request *req, role which, const axis_list *shape) {
    const operand *given = &req->operand[which];
    const bool infers = shape->count > 0 && shape->value[0] < 0;
    char option[32];
    (void)snprintf(option, sizeof option, "%s-pitch",
                   which == ROLE_INPUT ? "-" : param_option(which));
    if (given->type.packing && infers && shape->count == 1) {
        return MISUSE("%s needs the width of a row in pixels, as in --shape -1,1920",
                      given->type.packing);
    }
    array_begin(&in->data, req, given->type, shape->count, shape->value);
    in->data.extent[0] = infers ? 2 : in->data.extent[0];
    in->data.stored.start_bits = given->start_bits;
    TRY(array_lay_out(&in->data, &given->pitch_bits, NULL, option));
    TRY(layout_check_size(&in->data.stored, in->from.name));
    if (infers && in->data.stored.step_bits[0] <= 0) {
        return MISUSE("a first extent of -1 needs a positive first --pitch; give the extent");
    }
    TRY(check_start(in));
    warn_of_short_pitch(&in->data.stored, given->pitch_bits.count, option);
    in->is_open_ended = infers;
    if (in->from.size_bytes == UNKNOWN_SIZE) {
        return DONE;
    }
    return infers ? infer_length(in) : check_present(in);
}

static outcome read_npy_header(input *in, pv_npy_header *header) {
    char prefix[PV_NPY_PREFIX_BYTES];
    int64_t header_bytes;
    int64_t got_bytes;
    TRY(source_read(&in->from, prefix, 0, sizeof prefix, &got_bytes));
    TRY(check_data(pv_npy_header_bytes(&header_bytes, prefix, got_bytes), in->from.name));
    pv_buffer text = {0};
    outcome result = stage_reserve(&text, ON_CPU, header_bytes);
    if (result == DONE) {
        result = source_read(&in->from, text.memory, 0, header_bytes, &got_bytes);
    }
    if (result == DONE) {
        result = check_data(pv_npy_parse_header(header, text.memory, got_bytes), in->from.name);
    }
    (void)pv_free(&text);
    return result;
}

/* A .npy file brings its own type and shape. The options may only repeat them, or pair a last axis
 * of 2 into complex numbers. */
static outcome reconcile(pv_npy_header *header, const operand *given, const axis_list *shape,
                         const char *name) {
    const int last = header->rank - 1;
    if (given->type.dtype != header->dtype && given->type.dtype == (header->dtype | PV_COMPLEX) &&
        last >= 0 && header->extent[last] == 2 &&
        header->step_bits[last] == pv_dtype_bits(header->dtype)) {
        header->dtype = given->type.dtype;
        header->rank--;
    }
    bool agrees = !given->pitch_bits.given && !given->has_start &&
                  (given->type.dtype == 0 || given->type.dtype == header->dtype) &&
                  (!shape->given || shape->count == header->rank);
    for (int axis = 0; agrees && shape->given && axis < shape->count; axis++) {
        agrees = shape->value[axis] < 0 || shape->value[axis] == header->extent[axis];
    }
    char type[PV_DTYPE_NAME_SIZE];
    char extents[SHAPE_TEXT_SIZE];
    return agrees
               ? DONE
               : MISUSE("%s is a .npy file of %s %s, and brings its own type, shape, pitches and "
                        "start; drop the options that give others",
                        name, pv_dtype_name(header->dtype, type),
                        shape_text(header->rank, header->extent, extents));
}

static outcome describe_npy(input *in, const request *req, role which, const axis_list *shape) {
    pv_npy_header header;
    TRY(read_npy_header(in, &header));
    TRY(reconcile(&header, &req->operand[which], shape, in->from.name));
    array_begin(&in->data, req, (element_type){header.dtype, NULL}, header.rank, header.extent);
    layout *stored = &in->data.stored;
    *stored = (layout){header.dtype, header.rank, .start_bits = 8 * header.header_bytes};
    memcpy(stored->extent, header.extent, sizeof header.extent);
    memcpy(stored->step_bits, header.step_bits, sizeof header.step_bits);
    return layout_check_size(stored, in->from.name) == DONE ? check_present(in) : FAILED;
}

/* With no type given, a file of any name, or a pipe, can only be a .npy one. */
static outcome require_npy_magic(input *in, role which) {
    static const char magic[] = "\x93NUMPY";
    char start[sizeof magic] = "";
    int64_t got_bytes;
    TRY(source_read(&in->from, start, 0, sizeof magic - 1, &got_bytes));
    return strcmp(start, magic) == 0
               ? DONE
               : MISUSE("%s is raw data, so it needs its element type, such as %s-type u8",
                        in->from.name, which == ROLE_INPUT ? "-" : param_option(which));
}

outcome input_open(input *in, const request *req, role which, const axis_list *shape) {
    static const axis_list one_open_axis = {.count = 1, .value = {-1}};
    static const axis_list no_shape = {0};
    const operand *given = &req->operand[which];
    TRY(source_open(&in->from, given->path));
    in->is_npy = has_npy_suffix(given->path) || given->type.dtype == 0;
    if (!in->is_npy) {
        return describe_raw(in, req, which, shape->given ? shape : &one_open_axis);
    }
    TRY(has_npy_suffix(given->path) ? DONE : require_npy_magic(in, which));
    return describe_npy(in, req, which, which == ROLE_INPUT ? shape : &no_shape);
}

void input_close(input *in) {
    array_free(&in->data);
    (void)pv_free(&in->sieve);
    source_close(&in->from);
}

outcome input_hold(input *in, int64_t limit_bytes, const char *purpose) {
    source *from = &in->from;
    if (source_can_go_back(from)) {
        return DONE;
    }
    const int64_t wanted_bytes = in->is_open_ended ? limit_bytes + 1 : input_needed_bytes(in);
    if (in->is_open_ended || wanted_bytes <= limit_bytes) {
        TRY(source_advance(from, 0, wanted_bytes));
    }
    if (wanted_bytes > limit_bytes && from->size_bytes == UNKNOWN_SIZE) {
        return FAIL("%s, but %s is a pipe, of which only %.4g MiB can be held; "
                    "%sread from a file, or raise --memory",
                    purpose, from->name, (double)limit_bytes / (1 << 20),
                    in->is_open_ended ? "give the first extent, " : "");
    }
    from->is_held = true;
    return in->is_open_ended ? infer_length(in) : check_present(in);
}

outcome input_extend(input *in, box *tile) {
    int64_t first_bit;
    int64_t end_bit;
    TRY(set_length(in, tile->first[0] + tile->count[0]));
    const box part = array_stored(&in->data, tile);
    layout_reach(&in->data.stored, &part, &first_bit, &end_bit);
    TRY(source_advance(&in->from, first_bit / 8, ceil_div(end_bit, 8)));
    if (in->from.size_bytes != UNKNOWN_SIZE) {
        TRY(infer_length(in));
        tile->count[0] = min_of(tile->count[0], in->data.extent[0] - tile->first[0]);
    }
    return DONE;
}

static outcome read_exactly(input *in, void *bytes, int64_t first_byte, int64_t size_bytes) {
    int64_t got_bytes;
    TRY(source_read(&in->from, bytes, first_byte, size_bytes, &got_bytes));
    return got_bytes == size_bytes ? DONE
                                   : FAIL("%s has become shorter while it was read", in->from.name);
}

/* Reads `count` runs along the grid's last axis with one call, and keeps them without their gaps.
 */
static outcome sieve_runs(input *in, const runs *all, int64_t first_bit, int64_t *index,
                          int64_t count) {
    const int last = all->rank - 1;
    const int64_t begin_bit = run_at(all, first_bit, index).file_bit;
    const int64_t end_bit = begin_bit + (count - 1) * all->file_step_bits[last] + all->run_bits;
    const int64_t size_bytes = ceil_div(end_bit, 8) - begin_bit / 8;
    TRY(stage_reserve(&in->sieve, ON_CPU, size_bytes));
    TRY(read_exactly(in, in->sieve.memory, begin_bit / 8, size_bytes));
    index[last]--;
    for (int64_t i = 0; i < count; i++) {
        index[last]++;
        const run one = run_at(all, first_bit, index);
        memcpy((uint8_t *)in->data.bytes.memory + one.buffer_byte,
               (const uint8_t *)in->sieve.memory + (one.file_bit / 8 - begin_bit / 8),
               (size_t)one.size_bytes);
    }
    return DONE;
}

static outcome gather(input *in, const runs *all, int64_t first_bit) {
    const int last = all->rank - 1;
    const int64_t gap_bits = 8 * in->data.gap_bytes;
    const bool are_close = last >= 0 && all->file_step_bits[last] <= gap_bits;
    int64_t index[PV_MAX_RANK] = {0};
    TRY(stage_reserve(&in->data.bytes, ON_CPU, all->buffer_bytes));
    do {
        if (are_close) {
            const int64_t most = SIEVE_GAPS * gap_bits / all->file_step_bits[last];
            TRY(sieve_runs(in, all, first_bit, index,
                           min_of(most, all->count[last] - index[last])));
        } else {
            const run one = run_at(all, first_bit, index);
            TRY(read_exactly(in, (uint8_t *)in->data.bytes.memory + one.buffer_byte,
                             one.file_bit / 8, one.size_bytes));
        }
    } while (next_index(index, all->count, all->rank));
    return DONE;
}

static runs runs_to_read(const input *in, const box *tile) {
    return array_runs(&in->data, tile, in->from.is_pipe ? RUNS_IN_ONE : RUNS_TO_READ);
}

static outcome read_stored(input *in, const box *tile, pv_view *view) {
    const box part = array_stored(&in->data, tile);
    const runs all = runs_to_read(in, tile);
    int64_t first_bit;
    int64_t end_bit;
    layout_reach(&in->data.stored, &part, &first_bit, &end_bit);
    if (!in->from.is_pipe) {
        TRY(gather(in, &all, first_bit));
        return runs_view(view, &all, first_bit, in->data.bytes.memory);
    }
    TRY(source_advance(&in->from, first_bit / 8, ceil_div(end_bit, 8)));
    TRY(check_present(in));
    return runs_view(view, &all, first_bit,
                     in->from.window + (first_bit / 8 - in->from.window_first));
}

outcome input_read(input *in, const box *tile, pv_view *view) {
    array *data = &in->data;
    TRY(read_stored(in, tile, view));
    if (!data->type.packing) {
        return DONE;
    }
    const pv_view bytes = *view;
    TRY(stage_array(view, &data->pixels, ON_CPU, data->type.dtype, tile->rank, tile->count));
    return check_call(pv_camera_unpack(view, &bytes, data->type.packing, &data->threads, NULL),
                      in->from.name);
}

int64_t input_tile_bytes(const input *in, const box *tile) {
    const int64_t stored_bytes = in->from.is_held ? 0 : runs_to_read(in, tile).buffer_bytes;
    return stored_bytes + array_pixel_bytes(&in->data, tile);
}

int64_t input_run_bytes(const input *in, const box *tile) {
    /* The elements of other tiles do not count, although a read may bring them too. */
    return array_runs(&in->data, tile, RUNS_TO_WRITE).run_bits / 8;
}
