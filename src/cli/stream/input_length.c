/* The length of an input: checking it against the source, inferring a first extent of -1, and
 * reading a pipe far enough to learn it. */
#include "cli/stream/input.h"

#include <inttypes.h>

int64_t input_needed_bytes(const input *in) {
    const box whole = array_all_stored(&in->whole);
    int64_t first_bit;
    int64_t end_bit = 0;
    if (box_size(&whole) > 0) {
        layout_span(&in->whole.stored, &whole, &first_bit, &end_bit);
    }
    return ceil_div(end_bit, 8);
}

static outcome refuse_short(const input *in, int64_t present_bytes) {
    char shape[SHAPE_TEXT_SIZE];
    char type[PV_DTYPE_NAME_SIZE];
    const array *data = &in->whole;
    return FAIL("%s is too short: %s %s needs %" PRId64 " bytes, and there are %" PRId64,
                in->from.name, type_text(&data->type, type),
                shape_text(data->rank, data->extent, shape), input_needed_bytes(in), present_bytes);
}

outcome input_check_present(const input *in) {
    const int64_t size_bytes = in->from.size_bytes;
    return size_bytes == UNKNOWN_SIZE || input_needed_bytes(in) <= size_bytes
               ? DONE
               : refuse_short(in, size_bytes);
}

static bool is_one_row(const input *in) {
    return in->whole.type.format && in->whole.rank == 1;
}

outcome input_set_length(input *in, int64_t length) {
    in->whole.extent[0] = length;
    in->whole.stored.extent[0] = is_one_row(in) ? array_row_bytes(&in->whole, length) : length;
    TRY(layout_check_size(&in->whole.stored, in->from.name));
    return input_update(in);
}

/* A file may end with its last element, after that one's padding, or (where each record has a
 * header) at a multiple of the pitch. Anything more is a sign of a wrong shape or a cut file. */
static void warn_of_leftovers(const input *in, int64_t record_first_bit) {
    const int64_t all_bits = in->whole.stored.extent[0] * in->whole.stored.step_bits[0];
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
               shape_text(in->whole.rank, in->whole.extent, shape));
    }
}

outcome input_infer_length(input *in) {
    const int64_t size_bits = capped_product(in->from.size_bytes, 8);
    box record = array_all_stored(&in->whole);
    int64_t first_bit;
    int64_t end_bit;
    record.count[0] = 1;
    layout_span(&in->whole.stored, &record, &first_bit, &end_bit);
    in->is_open_ended = false;
    if (in->from.size_bytes == first_bit / 8) {
        return input_set_length(in, 0);
    }
    const int64_t steps = max_of(size_bits - end_bit, 0) / in->whole.stored.step_bits[0] + 1;
    TRY(input_set_length(in,
                         is_one_row(in) ? max_of(array_row_length(&in->whole, steps), 1) : steps));
    TRY(input_check_present(in));
    warn_of_leftovers(in, first_bit);
    return DONE;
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
    return in->is_open_ended ? input_infer_length(in) : input_check_present(in);
}

outcome input_cut_to_arrived(input *in, box *tile, int64_t grain) {
    box least = *tile;
    least.count[0] = grain;
    const int64_t records = capped_product(grain, max_of(in->crop[0].step, 0));
    const int64_t grain_bits = (is_one_row(in) ? array_row_bytes(&in->whole, records) : records) *
                               in->whole.stored.step_bits[0];
    int64_t first_bit;
    int64_t least_end_bit;
    int64_t end_bit;
    input_span(in, &least, &first_bit, &least_end_bit);
    input_span(in, tile, &first_bit, &end_bit);
    if (grain_bits <= 0) {
        return DONE;
    }
    TRY(source_advance(&in->from, first_bit / 8, ceil_div(least_end_bit, 8)));
    TRY(source_read_ahead(&in->from, ceil_div(end_bit, 8)));
    const int64_t arrived_bits = 8 * source_window_end(&in->from);
    if (in->from.size_bytes == UNKNOWN_SIZE && arrived_bits < end_bit) {
        tile->count[0] = grain * (1 + (arrived_bits - least_end_bit) / grain_bits);
    }
    return DONE;
}

outcome input_extend(input *in, box *tile) {
    int64_t first_bit;
    int64_t end_bit;
    const box records = input_covering(in, tile);
    TRY(input_set_length(in, records.first[0] + records.count[0]));
    input_span(in, tile, &first_bit, &end_bit);
    TRY(source_advance(&in->from, first_bit / 8, ceil_div(end_bit, 8)));
    if (in->from.size_bytes != UNKNOWN_SIZE) {
        TRY(input_infer_length(in));
        tile->count[0] = min_of(tile->count[0], in->data.extent[0] - tile->first[0]);
    }
    return DONE;
}
