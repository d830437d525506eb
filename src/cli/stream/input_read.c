/* Reads one tile of an input: run by run from a file, or in place from a pipe's window. */
#include "cli/stream/input.h"
#include "cli/stream/scratch.h"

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

static runs runs_to_read(const input *in, const box *tile) {
    return array_runs(&in->data, tile, in->from.is_pipe ? RUNS_IN_ONE : RUNS_TO_READ);
}

static outcome read_stored(input *in, const box *tile, pv_view *view) {
    const box part = array_stored(&in->data, tile);
    const runs all = runs_to_read(in, tile);
    int64_t first_bit;
    int64_t end_bit;
    layout_span(&in->data.stored, &part, &first_bit, &end_bit);
    if (!in->from.is_pipe) {
        TRY(gather(in, &all, first_bit));
        return runs_view(view, &all, first_bit, in->data.bytes.memory);
    }
    TRY(source_advance(&in->from, first_bit / 8, ceil_div(end_bit, 8)));
    TRY(input_check_present(in));
    return runs_view(view, &all, first_bit,
                     in->from.window + (first_bit / 8 - in->from.window_first));
}

outcome input_read(input *in, const box *tile, pv_view *view) {
    array *data = &in->data;
    TRY(read_stored(in, tile, view));
    if (!data->type.format) {
        return DONE;
    }
    const pv_view bytes = *view;
    TRY(scratch_array(view, &data->values, ON_CPU, data->type.dtype, tile->rank, tile->count));
    pv_options options = data->copy_options;
    options.flags = in->aligns_values ? PV_ALIGN_MSB : 0;
    return check_call(pv_decode(view, &bytes, data->type.format, &options, NULL), in->from.name);
}

int64_t input_tile_bytes(const input *in, const box *tile) {
    const int64_t stored_bytes = in->from.is_held ? 0 : runs_to_read(in, tile).buffer_bytes;
    return stored_bytes + array_value_bytes(&in->data, tile);
}

int64_t input_run_bytes(const input *in, const box *tile) {
    /* A read may also bring in elements of other tiles. Those do not count as part of a run, so
     * this asks for the runs that a write would have. */
    return array_runs(&in->data, tile, RUNS_TO_WRITE).run_bits / 8;
}
