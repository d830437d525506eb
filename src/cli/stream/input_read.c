/* Reads one tile of an input: run by run from a file, or in place from a pipe's window. */
#include "cli/stream/scratch.h"
#include "cli/stream/take.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIEVE_GAPS = 32 /* the sieve's size, as a multiple of gap_bytes */
};

static outcome read_exactly(input *in, void *bytes, int64_t first_byte, int64_t size_bytes) {
    int64_t got_bytes;
    TRY(source_read(&in->from, bytes, first_byte, size_bytes, &got_bytes));
    return got_bytes == size_bytes ? DONE
                                   : FAIL("%s has become shorter while it was read", in->from.name);
}

/* Data sieving: reads `count` runs along the grid's last axis with one system call, gaps included,
 * and then copies the runs out. */
static outcome sieve_runs(input *in, const runs *all, int64_t first_bit, int64_t *index,
                          int64_t count) {
    const int last = all->rank - 1;
    const int64_t begin_bit = run_at(all, first_bit, index).file_bit;
    const int64_t end_bit = begin_bit + (count - 1) * all->file_step_bits[last] + all->run_bits;
    const int64_t size_bytes = ceil_div(end_bit, 8) - begin_bit / 8;
    TRY(scratch_reserve(&in->sieve, ON_CPU, size_bytes));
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

/* Reads every run of a tile from a file into `data.bytes`. */
static outcome gather(input *in, const runs *all, int64_t first_bit) {
    const int last = all->rank - 1;
    const int64_t gap_bits = 8 * in->data.gap_bytes;
    const bool are_close = last >= 0 && all->file_step_bits[last] <= gap_bits;
    int64_t index[PV_MAX_RANK] = {0};
    TRY(scratch_reserve(&in->data.bytes, ON_CPU, all->buffer_bytes));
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

/* A format's rows are cropped after they are decoded, so whole groups of them are read. */
static box part_to_read(const input *in, const box *part) {
    const int axis = in->data.row_axis;
    box wider = *part;
    if (in->data.type.format) {
        const box covering = input_covering(in, part);
        wider.first[axis] = covering.first[axis];
        wider.count[axis] = covering.count[axis];
    }
    return wider;
}

static box whole_records(const input *in, const box *part) {
    const box covering = input_covering(in, part);
    box records = whole_box(in->whole.rank, in->whole.extent);
    records.first[0] = covering.first[0];
    records.count[0] = covering.count[0];
    return records;
}

void input_span(const input *in, const box *part, int64_t *first_bit, int64_t *end_bit) {
    const array *data = in->is_open_ended ? &in->whole : &in->data;
    const box wider = in->is_open_ended ? whole_records(in, part) : part_to_read(in, part);
    const box stored = array_stored(data, &wider);
    layout_span(&data->stored, &stored, first_bit, end_bit);
}

static runs runs_to_read(const input *in, const box *part) {
    return array_runs(&in->data, part, in->from.is_pipe ? RUNS_IN_ONE : RUNS_TO_READ);
}

static outcome read_stored(input *in, const box *part, pv_view *view) {
    const box stored = array_stored(&in->data, part);
    const runs all = runs_to_read(in, part);
    int64_t first_bit;
    int64_t end_bit;
    layout_span(&in->data.stored, &stored, &first_bit, &end_bit);
    if (!in->from.is_pipe) {
        TRY(gather(in, &all, first_bit));
        return runs_view(view, &all, first_bit, in->data.bytes.memory);
    }
    /* input_extend() has read whole records, and the next ones may begin before this box does. */
    TRY(in->is_open_ended ? DONE : source_advance(&in->from, first_bit / 8, ceil_div(end_bit, 8)));
    TRY(input_check_present(in));
    return runs_view(view, &all, first_bit,
                     in->from.window + (first_bit / 8 - in->from.window_first));
}

outcome input_read_cropped(input *in, const box *part, pv_view *view) {
    array *data = &in->data;
    const box wider = part_to_read(in, part);
    TRY(read_stored(in, &wider, view));
    if (!data->type.format) {
        return DONE;
    }
    const pv_view bytes = *view;
    TRY(scratch_array(view, &data->values, ON_CPU, data->type.dtype, wider.rank, wider.count));
    pv_options options = data->copy_options;
    options.flags = in->aligns_values ? PV_ALIGN_MSB : 0;
    TRY(check_call(pv_decode(view, &bytes, data->type.format, &options, NULL), in->from.name));

    const int axis = data->row_axis;
    const int64_t step = in->crop[axis].step;
    const int64_t first = in->kept.first[axis] + part->first[axis] * step - wider.first[axis];
    const int64_t last = first + (part->count[axis] - 1) * step;
    return check_data(pv_view_slice(view, view, axis, first, last + (step > 0 ? 1 : -1), step),
                      NULL);
}

/* The most indices of the take axis that one read spans. A pipe cannot go back, so unless the
 * indices ascend along its first axis, it delivers the whole axis at once. */
static int64_t take_window(const input *in, const box *tile) {
    const int axis = in->take->axis;
    const int64_t step_bits = max_of(llabs(in->data.stored.step_bits[axis]), 1);
    const int64_t wanted = max_of(tile->count[axis], 8 * in->data.gap_bytes / step_bits);
    return source_can_go_back(&in->from) || take_streams(in) ? min_of(wanted, in->kept.count[axis])
                                                             : in->kept.count[axis];
}

/* Lays out a tile's elements densely, except that each step of the take axis starts on a byte, as
 * the library needs to place it. Returns their size in bytes. */
static int64_t lay_out_taken(const input *in, const box *tile, layout *where) {
    const box elements = array_elements(&in->data, tile);
    int64_t size_bits = pv_dtype_bits(in->data.type.dtype);
    *where = (layout){.dtype = in->data.type.dtype, .rank = elements.rank};
    for (int axis = elements.rank - 1; axis >= 0; axis--) {
        where->extent[axis] = elements.count[axis];
        where->step_bits[axis] = axis == in->take->axis ? 8 * ceil_div(size_bits, 8) : size_bits;
        size_bits = capped_product(where->step_bits[axis], elements.count[axis]);
    }
    return size_bits / 8;
}

/* Reads the steps of a tile in the order of their indices. Indices that lie close together in the
 * file are read at once, and the library then picks them out. */
static outcome read_taken(input *in, const box *tile, pv_view *view) {
    index_list *take = in->take;
    const int axis = take->axis;
    layout where;
    const int64_t size_bytes = lay_out_taken(in, tile, &where);
    const int64_t window = take_window(in, tile);
    const bool in_one = !source_can_go_back(&in->from) && !take_streams(in);
    const int64_t most_gap =
        1 + 8 * in->data.gap_bytes / max_of(llabs(in->data.stored.step_bits[axis]), 1);
    TRY(take_load(take, tile->first[axis], tile->count[axis]));
    TRY(scratch_reserve(&in->taken, ON_CPU, size_bytes));
    TRY(check_data(pv_view_bits(view, in->taken.memory, size_bytes, where.dtype, PV_HOST,
                                where.rank, where.extent, where.step_bits, 0),
                   NULL));
    for (int64_t done = 0; done < take->sorted_count;) {
        pv_view nearby;
        box part = *tile;
        const int64_t count =
            in_one ? take->sorted_count : take_count_nearby(take, done, most_gap, window);
        const take_step *steps = take_sorted(take) + done;
        part.first[axis] = in_one ? 0 : steps[0].index;
        part.count[axis] = steps[count - 1].index + 1 - part.first[axis];
        TRY(input_read_cropped(in, &part, &nearby));
        TRY(take_copy(take, done, count, view, &nearby, part.first[axis]));
        done += count;
    }
    return DONE;
}

outcome input_read(input *in, const box *tile, pv_view *view) {
    return in->take ? read_taken(in, tile, view) : input_read_cropped(in, tile, view);
}

/* The largest box that is read at once for a tile of this shape. */
static box largest_read(const input *in, const box *tile) {
    box part = *tile;
    if (in->take) {
        part.count[in->take->axis] = max_of(take_window(in, tile), 1);
    }
    return part_to_read(in, &part);
}

int64_t input_tile_bytes(const input *in, const box *tile) {
    const box part = largest_read(in, tile);
    int64_t total = in->from.is_held ? 0 : runs_to_read(in, &part).buffer_bytes;
    if (in->is_open_ended) {
        const box records = whole_records(in, tile);
        total = array_runs(&in->whole, &records, RUNS_IN_ONE).buffer_bytes;
    }
    if (in->take) {
        layout where;
        total += lay_out_taken(in, tile, &where) +
                 capped_product(tile->count[in->take->axis], TAKE_STEP_BYTES);
    }
    return min_of(total + array_value_bytes(&in->data, &part), MAX_BITS);
}

int64_t input_run_bytes(const input *in, const box *tile) {
    /* A read may also bring in elements of other tiles. Those do not count as part of a run, so
     * this asks for the runs that a write would have. */
    const box part = largest_read(in, tile);
    return array_runs(&in->data, &part, RUNS_TO_WRITE).run_bits / 8;
}
