#include "cpu/feed.h"

#include "plan/element.h"

static const int64_t nowhere = INT64_MIN;

static void set_uniform(pvi_feed *feed, double value) {
    value = feed->inverts ? 1 / value : value;
    pvi_hold_uniform(&feed->uniform, feed->has_factor ? value * feed->factor : value,
                     feed->plan->conv.in_f64);
}

static void init_decoder(pvi_feed *feed, const pvi_kernels *kernels) {
    const bool in_f64 = feed->plan->conv.in_f64;
    pvi_chain *decoder = &feed->decoder;
    pvi_chain_begin(decoder, kernels, feed->operand->format.bits);
    if (feed->inverts) { /* 254 - code, which keeps a NaN */
        pvi_chain_add(decoder, kernels->clamp[0], 0)->clamp =
            (pvi_clamp_args){{0xff, 0xff}, {0xff, 0xff}, 0, 0xff};
    }
    pvi_chain_decode(decoder, feed->operand->format, in_f64, true);
    if (feed->has_factor) {
        feed->factor_spread = pvi_hold_uniform(&feed->held_factor, feed->factor, in_f64);
        pvi_chain_add_real(decoder, kernels->floats[in_f64].arithmetic, decoder->lane_log2, in_f64)
            ->floats.scale = &feed->factor_spread;
    }
}

void pvi_feed_init(pvi_feed *feed, const pvi_kernels *kernels, const pvi_plan *plan, int param) {
    static const int64_t origin[PVI_MAX_AXES];
    const bool has_global = param == PVI_SCALE && plan->conv.has[PVI_GLOBAL_SCALE];
    const bool is_view = pvi_plan_has(plan, PVI_FIRST_PARAM + param);
    feed->plan = plan;
    feed->operand = is_view ? &plan->operand[PVI_FIRST_PARAM + param] : NULL;
    feed->spread = (pvi_broadcast){&feed->uniform, PVI_UNIFORM_SHIFT};
    feed->has_factor = has_global;
    feed->inverts = param == PVI_SCALE && pvi_scale_is_inverted(plan);
    feed->factor = has_global ? pvi_param_at(plan, PVI_GLOBAL_SCALE, origin) : 1;
    if (is_view) {
        init_decoder(feed, kernels);
    } else {
        set_uniform(feed, plan->conv.has[param] ? plan->conv.number[param] : 1);
    }
}

void pvi_feed_prepare(pvi_feed *feed, const pvi_grid *grid, uint8_t *values, bool prepare) {
    const pvi_operand *operand = feed->operand;
    pvi_grid entries = *grid;
    feed->repeats_by_position = true;
    for (int axis = 0; axis < grid->rank; axis++) {
        /* A box that covers a part of the axis may start anywhere in a block. */
        const int64_t block = operand->block[axis];
        const bool is_whole = grid->whole >> axis & 1;
        const int64_t skipped = is_whole ? operand->phase[axis] : block - 1;
        entries.size[axis] =
            operand->step[axis] == 0 ? 1 : pvi_ceil_div(skipped + grid->size[axis], block);
        feed->repeats_by_position &= block == 1 || is_whole || grid->size[axis] == 1;
    }
    feed->values = values;
    feed->uniform_bit = feed->values_bit = nowhere;
    pvi_reader_init(&feed->reader, feed->decoder.kernels, feed->plan,
                    (int)(operand - feed->plan->operand), &entries, prepare);
}

/* The entries that a box uses. */
typedef struct entry_box {
    int64_t bit;
    int64_t count;
    int64_t extent[PVI_MAX_AXES];
    int64_t phase[PVI_MAX_AXES]; /* of the box's first index, in its block */
} entry_box;

static void find_entries(entry_box *entries, const pvi_feed *feed, const pvi_box *box) {
    const pvi_operand *operand = feed->operand;
    entries->bit = operand->start;
    entries->count = 1;
    /* Zeroing the whole struct becomes a string instruction, which waits for streamed stores. */
    memset(entries->extent, 0, sizeof entries->extent);
    memset(entries->phase, 0, sizeof entries->phase);
    for (int axis = 0; axis < feed->plan->rank; axis++) {
        const int64_t block = operand->block[axis];
        const int64_t place = operand->phase[axis] + box->first[axis];
        const int64_t first = pvi_quotient(place, block);
        const int64_t last = pvi_quotient(place + box->extent[axis] - 1, block);
        entries->bit += first * operand->step[axis];
        entries->phase[axis] = place - first * block;
        entries->extent[axis] = operand->step[axis] == 0 ? 1 : last - first + 1;
        entries->count *= entries->extent[axis];
    }
}

/* The number of the entry, in the entry box, that the row at `index` starts with. */
static int64_t row_entry(const pvi_feed *feed, const entry_box *entries, const int64_t *index,
                         int row_axis) {
    int64_t number = 0;
    for (int axis = feed->plan->rank - 1; axis > row_axis; axis--) {
        const int64_t block = feed->operand->block[axis];
        const int64_t place = entries->extent[axis] == 1 ? 0 : entries->phase[axis] + index[axis];
        number = number * entries->extent[axis] + pvi_quotient(place, block);
    }
    return number * entries->extent[row_axis];
}

/* How the entries are repeated to match the components. A row runs up to the first axis along which
 * they change. Where whole granules share an entry, the spread shifts, and the lengths here count
 * its values. */
typedef struct repetition {
    int axis;
    int shift;
    int64_t length; /* of a row */
    int64_t first_run;
    int64_t run;
    bool is_none; /* the entries are the spread's values already */
} repetition;

static repetition repetition_of(const pvi_feed *feed, const pvi_box *box,
                                const entry_box *entries) {
    const int64_t count = pvi_box_count(box, feed->plan->rank);
    if (entries->count == count) {
        return (repetition){.is_none = true};
    }
    int axis = 0;
    int64_t inner = 1;
    for (; entries->extent[axis] == 1; axis++) {
        inner *= box->extent[axis];
    }
    const int64_t block = feed->operand->block[axis];
    const int64_t row = inner * box->extent[axis];
    const int64_t first_run = inner * (block - entries->phase[axis]);
    /* Of two runs, the second may as well be as long as the row. */
    const int64_t run = entries->extent[axis] > 2 ? inner * block : first_run * row;
    const int64_t edges = first_run | run | (row == count ? 0 : row);
    const int shift = edges % PVI_MAX_F32_LANES == 0 ? __builtin_ctzll((uint64_t)edges) : 0;
    const int64_t length = ((row - 1) >> shift) + 1;
    return (repetition){axis,         shift,
                        length,       first_run >> shift,
                        run >> shift, ((count - 1) >> shift) + 1 == entries->count};
}

static void repeat_entries(const pvi_feed *feed, const pvi_box *box, const entry_box *entries,
                           const repetition *how, const uint8_t *reals) {
    const int lane_log2 = feed->decoder.lane_log2;
    uint8_t *out = feed->values;
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        const uint8_t *in = reals + (row_entry(feed, entries, index, how->axis) << lane_log2);
        if (how->length == entries->extent[how->axis]) {
            memcpy(out, in, (size_t)how->length << lane_log2);
        } else {
            feed->decoder.kernels->floats[feed->plan->conv.in_f64].repeat(out, in, how->first_run,
                                                                          how->run, how->length);
        }
        out += how->length << lane_log2;
    } while (pvi_next_index(index, box->extent, how->axis + 1, feed->plan->rank));
}

static pvi_broadcast read_values(pvi_feed *feed, const pvi_box *box, const entry_box *entries,
                                 uint8_t *const *buffers) {
    const repetition how = repetition_of(feed, box, entries);
    uint8_t *out = how.is_none && feed->decoder.count == 0 ? feed->values : buffers[0];
    /* Entries come too slowly for the hardware to see them as a stream. */
    pvi_prefetch_row(
        feed->operand->data + (entries->bit >> 3), 8 * (int64_t)PVI_LINE_BYTES,
        pvi_min(entries->count * feed->operand->format.bits / 8 + 1, 8 * (int64_t)PVI_LINE_BYTES));
    const uint8_t *lanes =
        pvi_read(&feed->reader, entries->bit, entries->extent, entries->count, out, buffers[1]);
    lanes = pvi_chain_run(&feed->decoder, lanes, entries->count, buffers,
                          how.is_none ? feed->values : NULL);
    if (!how.is_none) {
        repeat_entries(feed, box, entries, &how, lanes);
    }
    return (pvi_broadcast){how.is_none ? lanes : feed->values, how.shift};
}

void pvi_feed_box(pvi_feed *feed, const pvi_box *box, uint8_t *const *buffers) {
    entry_box entries;
    find_entries(&entries, feed, box);
    if (entries.count == 1) {
        if (entries.bit != feed->uniform_bit) {
            const pvi_format format = feed->operand->format;
            const uint64_t code = pvi_load_code(feed->operand->data, entries.bit, format);
            set_uniform(feed, pvi_decode(format, code, feed->plan->conv.in_f64));
            feed->uniform_bit = entries.bit;
        }
        feed->spread = (pvi_broadcast){&feed->uniform, PVI_UNIFORM_SHIFT};
        return;
    }
    const size_t extent_bytes = (size_t)feed->plan->rank * sizeof box->extent[0];
    if (entries.bit != feed->values_bit || !feed->repeats_by_position ||
        memcmp(box->extent, feed->values_extent, extent_bytes) != 0) {
        feed->values_spread = read_values(feed, box, &entries, buffers);
        feed->values_bit = entries.bit;
        memcpy(feed->values_extent, box->extent, sizeof box->extent);
    }
    feed->spread = feed->values_spread;
}
