/* Finds, decodes and repeats the entries of a parameter for one tile after another. */
#include "cpu/run/param_loader.h"

#include "cpu/tuning.h"

static const int64_t nowhere = INT64_MIN;

void pvi_param_loader_bind(pvi_param_loader *loader, const pvi_param_schedule *schedule,
                           const pvi_plan *plan, const pvi_binding *binding, pvi_chain *chain,
                           uint8_t *values) {
    const int role = PVI_FIRST_PARAM + schedule->param;
    loader->schedule = schedule;
    loader->plan = plan;
    loader->operand = &plan->operand[role];
    loader->target = pvi_chain_param(chain, schedule->param);
    loader->global_scale = schedule->has_global ? pvi_global_scale(plan, binding) : 1;
    loader->uniform_bit = loader->values_bit = nowhere;
    loader->values = values;
    pvi_chain_copy(&loader->decoder, &schedule->decoder);
    if (schedule->has_global) {
        *pvi_chain_param(&loader->decoder, PVI_GLOBAL_SCALE) = pvi_broadcast_scalar(
            &loader->held_global_scale, loader->global_scale, plan->conv.in_f64, PVI_GLOBAL_SCALE);
    }
    pvi_reader_bind(&loader->reader, &schedule->reading, chain->kernels, binding->data[role]);
}

static void set_uniform(pvi_param_loader *loader, double value) {
    value = loader->schedule->inverts ? 1 / value : value;
    pvi_broadcast_scalar(&loader->uniform, value * loader->global_scale, loader->plan->conv.in_f64,
                         loader->schedule->param);
}

/* The box of a parameter's entries that a tile uses. */
typedef struct entry_box {
    int64_t bit;
    int64_t count;
    int64_t extent[PVI_MAX_AXES];
    int64_t phase[PVI_MAX_AXES]; /* How far into its block the tile starts. */
} entry_box;

static void find_entries(entry_box *entries, const pvi_param_loader *loader, const pvi_box *tile) {
    const pvi_operand *operand = loader->operand;
    entries->bit = operand->start;
    entries->count = 1;
    /* Zeroing the whole struct at once would become a string instruction, which waits for
     * non-temporal stores. */
    memset(entries->extent, 0, sizeof entries->extent);
    memset(entries->phase, 0, sizeof entries->phase);
    for (int axis = 0; axis < loader->plan->rank; axis++) {
        const int64_t block = operand->block[axis];
        const int64_t place = operand->phase[axis] + tile->first[axis];
        const int64_t first = pvi_quotient(place, block);
        const int64_t last = pvi_quotient(place + tile->extent[axis] - 1, block);
        entries->bit += first * operand->step[axis];
        entries->phase[axis] = place - first * block;
        entries->extent[axis] = operand->step[axis] == 0 ? 1 : last - first + 1;
        entries->count *= entries->extent[axis];
    }
}

/* Returns the number, within the box of entries, of the first one for the row at `index`. */
static int64_t row_entry(const pvi_param_loader *loader, const entry_box *entries,
                         const int64_t *index, int row_axis) {
    int64_t number = 0;
    for (int axis = loader->plan->rank - 1; axis > row_axis; axis--) {
        const int64_t block = loader->operand->block[axis];
        const int64_t place = entries->extent[axis] == 1 ? 0 : entries->phase[axis] + index[axis];
        number = number * entries->extent[axis] + pvi_quotient(place, block);
    }
    return number * entries->extent[row_axis];
}

/* Says how entries are repeated to match the components of a tile. A row runs up to the first axis
 * along which the entries change. Where whole vectors share an entry, the broadcast's shift does
 * part of the repeating, and the lengths here are shifted right by as much. */
typedef struct repetition {
    int axis;
    int shift;
    int64_t length; /* The values in a row. */
    int64_t first_run;
    int64_t run;
    bool is_none; /* The entries need no repeating. */
} repetition;

static repetition repetition_of(const pvi_param_loader *loader, const pvi_box *tile,
                                const entry_box *entries) {
    const int64_t count = pvi_box_count(tile, loader->plan->rank);
    if (entries->count == count) {
        return (repetition){.is_none = true};
    }
    int axis = 0;
    int64_t inner = 1;
    for (; entries->extent[axis] == 1; axis++) {
        inner *= tile->extent[axis];
    }
    const int64_t block = loader->operand->block[axis];
    const int64_t row = inner * tile->extent[axis];
    const int64_t first_run = inner * (block - entries->phase[axis]);
    /* If there are only two runs, the end of the row cuts the second, so its length must not limit
     * the shift. */
    const int64_t run = entries->extent[axis] > 2 ? inner * block : first_run * row;
    const int64_t edges = first_run | run | (row == count ? 0 : row);
    const int shift = edges % PVI_MAX_F32_LANES == 0 ? __builtin_ctzll((uint64_t)edges) : 0;
    const int64_t length = ((row - 1) >> shift) + 1;
    return (repetition){axis,         shift,
                        length,       first_run >> shift,
                        run >> shift, ((count - 1) >> shift) + 1 == entries->count};
}

/* Repeats some bytes after themselves, in ever longer copies. */
static void replicate(uint8_t *bytes, int64_t size, int64_t total) {
    for (; size < total; size *= 2) {
        memcpy(bytes + size, bytes, (size_t)pvi_min(size, total - size));
    }
}

/* Each row is made once for all the rows after it that have the same entries. */
static void repeat_entries(const pvi_param_loader *loader, const pvi_box *tile,
                           const entry_box *entries, const repetition *how,
                           const uint8_t *decoded) {
    const int lane_log2 = loader->decoder.lane_log2;
    const int64_t row_bytes = how->length << lane_log2;
    int64_t copies = 1;
    int outer = how->axis + 1;
    for (; outer < loader->plan->rank && entries->extent[outer] == 1; outer++) {
        copies *= tile->extent[outer];
    }
    uint8_t *out = loader->values;
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        const uint8_t *in = decoded + (row_entry(loader, entries, index, how->axis) << lane_log2);
        if (how->length == entries->extent[how->axis]) {
            memcpy(out, in, (size_t)row_bytes);
        } else {
            loader->decoder.kernels->floats[loader->plan->conv.in_f64].repeat(
                out, in, how->first_run, how->run, how->length);
        }
        int64_t rows = copies;
        if (outer < loader->plan->rank) {
            const int64_t run = pvi_left_in_block(entries->phase[outer] + index[outer],
                                                  loader->operand->block[outer],
                                                  tile->extent[outer] - index[outer]);
            rows *= run;
            index[outer] += run - 1;
        }
        replicate(out, row_bytes, rows * row_bytes);
        out += rows * row_bytes;
    } while (pvi_next_index(index, tile->extent, outer, loader->plan->rank));
}

static pvi_broadcast read_values(pvi_param_loader *loader, const pvi_box *tile,
                                 const entry_box *entries, uint8_t *const *buffers) {
    const repetition how = repetition_of(loader, tile, entries);
    uint8_t *out = how.is_none && loader->decoder.count == 0 ? loader->values : buffers[0];
    /* Entries are read too slowly for the hardware prefetcher to see them as a stream. */
    pvi_prefetch_row(loader->reader.source.data + (entries->bit >> 3),
                     PVI_TUNE_PARAM_PREFETCH_BYTES,
                     pvi_min(entries->count * loader->operand->format.bits / 8 + 1,
                             PVI_TUNE_PARAM_PREFETCH_BYTES));
    const uint8_t *lanes =
        pvi_read(&loader->reader, entries->bit, entries->extent, entries->count, out, buffers[1]);
    lanes = pvi_chain_run(&loader->decoder, lanes, entries->count, buffers,
                          how.is_none ? loader->values : NULL);
    if (!how.is_none) {
        repeat_entries(loader, tile, entries, &how, lanes);
    }
    return (pvi_broadcast){how.is_none ? lanes : loader->values, how.shift,
                           loader->schedule->param};
}

/* Whether a tile's components are the first ones of a tile with other extents. */
static bool is_prefix(const int64_t *extent, const int64_t *other, int rank) {
    int top = rank - 1;
    while (top > 0 && extent[top] == 1) {
        top--;
    }
    bool is = extent[top] <= other[top];
    for (int axis = 0; axis < top; axis++) {
        is &= extent[axis] == other[axis];
    }
    return is;
}

void pvi_load_param(pvi_param_loader *loader, const pvi_box *tile, uint8_t *const *buffers) {
    entry_box entries;
    find_entries(&entries, loader, tile);
    if (entries.count == 1) {
        if (entries.bit != loader->uniform_bit) {
            const pvi_format format = loader->operand->format;
            const uint64_t code = pvi_load_code(loader->reader.source.data, entries.bit, format);
            set_uniform(loader, pvi_decode(format, code, loader->plan->conv.in_f64));
            loader->uniform_bit = entries.bit;
        }
        *loader->target =
            (pvi_broadcast){&loader->uniform, PVI_UNIFORM_SHIFT, loader->schedule->param};
        return;
    }
    if (entries.bit != loader->values_bit || !loader->schedule->is_reusable ||
        !is_prefix(tile->extent, loader->values_extent, loader->plan->rank)) {
        loader->loaded = read_values(loader, tile, &entries, buffers);
        loader->values_bit = entries.bit;
        memcpy(loader->values_extent, tile->extent, sizeof tile->extent);
    }
    *loader->target = loader->loaded;
}
