/* Hands rows of codes to the kernels that sum them, in pieces of the sizes that those take, and
 * adds the summaries that come back to the results of their blocks. */
#include "cpu/reduce/reducer.h"

/* ---- Fresh summaries ---- */

static void widen_ranges(const pvi_reducer *self, int64_t block, int64_t first, int64_t count) {
    const pvi_scale_config *config = self->schedule->config;
    const bool in_f64 = config->in_f64;
    const pvi_summaries *fresh = &self->space->fresh;
    const pvi_minmax ranges = pvi_ranges_from(&self->space->ranges, config, block);
    void *negated_min = ranges.negated_min ? ranges.negated_min : ranges.max;
    for (int64_t i = 0; i < count; i++) {
        pvi_raise_maximum(ranges.max, i, fresh->high[first + i], in_f64);
        pvi_raise_maximum(negated_min, i, -fresh->low[first + i], in_f64);
    }
}

/* Adds the fresh summaries to `width` blocks. They are `repeats` sets, `period` entries apart. */
static void absorb(const pvi_reducer *self, int64_t block, int64_t width, int64_t period,
                   int64_t repeats) {
    const pvi_scale_config *config = self->schedule->config;
    pvi_summaries *fresh = &self->space->fresh;
    if (!config->measures) {
        for (int64_t i = 0; i < repeats; i++) {
            widen_ranges(self, block, i * period, width);
        }
        return;
    }
    while (repeats > 1) {
        const int64_t folded = repeats / 2;
        repeats -= folded;
        self->kernels->join_summaries(fresh, 0, fresh, repeats * period, folded * period,
                                      config->is_whole);
    }
    self->kernels->join_summaries(&self->space->summaries, block, fresh, 0, width,
                                  config->is_whole);
}

/* ---- Reading near the end ---- */

/* Returns the first of some rows that a kernel can read: up to `most` where they lie, or else one
 * in a copy. */
static pvi_code_rows readable_rows(const pvi_reducer *self, pvi_code_rows rows, int64_t most) {
    const uint8_t *first = rows.data + (rows.start >> 3);
    const int64_t bytes = ((rows.start & 7) + rows.length * self->schedule->rules.bits + 7) >> 3;
    const int64_t left = self->readable_end - first;
    const int64_t room = 8 * (left - bytes - 1 - PVI_SUM_OVERREAD_BYTES);
    rows.count = pvi_min(rows.count, most);
    if (room < 0) {
        rows.data = memcpy(self->space->last_row, first, (size_t)pvi_min(bytes, left));
        rows.start &= 7;
        rows.count = 1;
    } else if ((rows.count - 1) * rows.pitch > room) {
        rows.count = room / rows.pitch + 1;
    }
    return rows;
}

static void skip_rows(pvi_code_rows *rows, int64_t count) {
    rows->start += count * rows->pitch;
    rows->count -= count;
}

/* ---- Runs ---- */

static void add_short_runs(pvi_reducer *self, pvi_code_rows rows, int64_t block,
                           int64_t block_step) {
    const pvi_reduction_schedule *schedule = self->schedule;
    /* A block that is one run has no summary to join. The entries after it, which the kernel may
     * spoil, are written later. */
    const bool is_final = schedule->config->measures && block_step == 1 &&
                          rows.length == pvi_count_in_block(self->pipeline->plan) &&
                          schedule->reads_in_place;
    rows.successor_bytes = self->prefetches ? pvi_max(rows.pitch / 8, 1) : 0;
    while (rows.count > 0) {
        const pvi_code_rows taken = readable_rows(self, rows, PVI_TUNE_STATS_TILE_BLOCKS);
        if (is_final) {
            schedule->sums->runs(&self->space->summaries, block, &taken, &schedule->rules);
        } else {
            schedule->sums->runs(&self->space->fresh, 0, &taken, &schedule->rules);
            absorb(self, block, block_step ? taken.count : 1, 1, block_step ? 1 : taken.count);
        }
        block += block_step * taken.count;
        skip_rows(&rows, taken.count);
    }
}

void pvi_add_runs(pvi_reducer *self, pvi_code_rows rows, int64_t block, int64_t block_step) {
    const int64_t piece_bits = 8 * (int64_t)PVI_MAX_RUN_BYTES;
    const int64_t bits = self->schedule->rules.bits;
    if (rows.length * bits <= piece_bits) {
        add_short_runs(self, rows, block, block_step);
        return;
    }
    const int64_t piece = piece_bits / bits;
    for (; rows.count > 0; skip_rows(&rows, 1), block += block_step) {
        const int64_t pieces = rows.length / piece;
        const int64_t rest = rows.length % piece;
        add_short_runs(self, (pvi_code_rows){rows.data, rows.start, piece_bits, pieces, piece, 0},
                       block, 0);
        add_short_runs(
            self,
            (pvi_code_rows){rows.data, rows.start + pieces * piece_bits, 0, rest > 0, rest, 0},
            block, 0);
    }
}

/* ---- Columns ---- */

void pvi_settle_columns(pvi_reducer *self) {
    pvi_column_sums *columns = &self->space->columns;
    if (columns->rows == 0) {
        return;
    }
    /* Sums of all of a block tile have no summaries to join. */
    if (self->schedule->config->measures && self->first_column == 0 &&
        columns->length == self->block_count && self->width == self->block_count &&
        columns->rows == pvi_count_in_block(self->pipeline->plan)) {
        self->schedule->sums->summarize_columns(&self->space->summaries, columns,
                                                &self->schedule->rules);
    } else {
        self->schedule->sums->summarize_columns(&self->space->fresh, columns,
                                                &self->schedule->rules);
        absorb(self, self->first_column, self->width, self->period, columns->length / self->period);
    }
    columns->rows = 0;
}

/* Adds lines a panel at a time. Each line of a panel comes from a part of its own, so that memory
 * sees that many long streams. */
static void add_panels(pvi_reducer *self, pvi_code_rows lines) {
    const pvi_reduction_schedule *schedule = self->schedule;
    pvi_column_sums *columns = &self->space->columns;
    const int64_t most = schedule->rules.bits <= 8 ? PVI_MAX_INTEGER_ROWS : PVI_MAX_FLOAT_ROWS;
    /* An odd number of panels spreads their lines over the sets of the cache. */
    const int64_t whole = lines.count / PVI_PANEL_ROWS;
    const int64_t panels = whole > 0 ? whole - 1 + (whole & 1) : 0;
    pvi_code_rows panel = lines;
    panel.pitch = panels * lines.pitch;
    panel.count = PVI_PANEL_ROWS;
    skip_rows(&lines, panels * PVI_PANEL_ROWS);
    for (int64_t i = 0; i < panels || lines.count > 0; i++, panel.start += lines.pitch) {
        if (i >= panels) {
            panel = lines;
            panel.count = pvi_min(lines.count, PVI_PANEL_ROWS);
            skip_rows(&lines, panel.count);
        }
        if (columns->rows + panel.count > most) {
            pvi_settle_columns(self);
        }
        schedule->sums->add_columns(columns, &panel, &schedule->rules);
    }
}

/* Adds lines, each of which is one or more rows of `width` columns, `period` apart. */
static void add_lines(pvi_reducer *self, pvi_code_rows lines, int64_t block, int64_t width,
                      int64_t period) {
    const pvi_column_sums *columns = &self->space->columns;
    lines.successor_bytes = self->prefetches ? lines.pitch / 8 : 0;
    while (lines.count > 0) {
        if (columns->rows != 0 && (block != self->first_column || width != self->width ||
                                   period != self->period || lines.length != columns->length)) {
            pvi_settle_columns(self);
        }
        self->first_column = block;
        self->width = width;
        self->period = period;
        const pvi_code_rows taken = readable_rows(self, lines, lines.count);
        add_panels(self, taken);
        skip_rows(&lines, taken.count);
    }
}

/* How many short rows make one line, so that the kernels' vectors are full. It is a power of two,
 * which divides the rows of most tiles. */
static int64_t rows_to_fold(const pvi_code_rows *rows, int64_t bits) {
    const int64_t row_bits = rows->length * bits;
    if (rows->pitch < row_bits || rows->pitch % bits != 0 ||
        rows->pitch > 2 * row_bits + 8 * (int64_t)PVI_SEGMENT_BYTES) {
        return 1;
    }
    const int64_t line_bits =
        pvi_min(8 * (int64_t)PVI_TUNE_FOLDED_LINE_BYTES, PVI_MAX_SUMMARIES * bits);
    const int64_t most = pvi_min(line_bits / rows->pitch, rows->count / PVI_TUNE_MIN_FOLDED_LINES);
    return most > 1 ? (int64_t)1 << (63 - __builtin_clzll((uint64_t)most)) : 1;
}

void pvi_add_columns(pvi_reducer *self, pvi_code_rows rows, int64_t block) {
    const int64_t bits = self->schedule->rules.bits;
    for (int64_t folded; (folded = rows_to_fold(&rows, bits)) > 1;) {
        const int64_t period = rows.pitch / bits;
        const pvi_code_rows lines = {rows.data,           rows.start,      folded * rows.pitch,
                                     rows.count / folded, folded * period, 0};
        add_lines(self, lines, block, rows.length, period);
        skip_rows(&rows, lines.count * folded);
    }
    add_lines(self, rows, block, rows.length, rows.length);
}
