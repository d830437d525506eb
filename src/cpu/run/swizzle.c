/* Walks the rows of a swizzle in bands that stay in the first-level cache, since each line of a
 * period and each channel takes a pass of its own over a band. */
#include "cpu/run/swizzle.h"

typedef struct walker {
    const pvi_swizzle_schedule *schedule;
    const uint8_t *src_end; /* Nothing from here on may be read. */
    int64_t channels;
    int64_t channel_out_pitch;
    int64_t channel_in_pitch;
    pvi_writer *writer; /* It joins the ends of streamed rows into whole lines where it can. */
    bool streams;
    bool is_in_place;
} walker;

/* The records from `first` up to `end` of some rows. */
typedef struct stretch {
    pvi_rows rows;
    int64_t first;
    int64_t end;
} stretch;

/* ---- One stretch of one channel ---- */

static void move_singly(const pvi_swizzle_schedule *schedule, stretch part) {
    const pvi_word_shift words = schedule->words;
    for (int64_t row = 0; row < part.rows.count; row++) {
        for (int64_t record = part.first; record < part.end; record++) {
            const uint8_t *in =
                part.rows.in + (row * part.rows.in_pitch + record * schedule->record_step);
            uint8_t bytes[PVI_SWIZZLE_RECORD_BYTES];
            for (int64_t i = 0; i < schedule->record_bytes; i++) {
                const int64_t source = schedule->source[i];
                if (source == PVI_CONSTANT_BYTE || words.mask == 0) {
                    bytes[i] = source == PVI_CONSTANT_BYTE ? schedule->fill[i] : in[source];
                } else {
                    const uint32_t word = in[source & ~1] | (uint32_t)in[source | 1] << 8;
                    bytes[i] = (uint8_t)((word << words.left >> words.right & words.mask) >>
                                         8 * (source & 1));
                }
            }
            memcpy(part.rows.out + row * part.rows.out_pitch + record * schedule->record_bytes,
                   bytes, (size_t)schedule->record_bytes);
        }
    }
}

/* Describes the whole periods of a stretch. */
static pvi_swizzle_run periods_of(const pvi_swizzle_schedule *schedule, stretch part) {
    pvi_swizzle_run run;
    run.rows = part.rows;
    run.rows.out += part.first * schedule->record_bytes;
    run.rows.in += part.first * schedule->record_step;
    run.periods = pvi_quotient(part.end - part.first, schedule->period_records);
    run.out_step = schedule->line_count * PVI_LINE_BYTES;
    run.in_step = schedule->period_records * schedule->record_step;
    run.out_last = run.in_last = run.ahead_bytes = run.ahead_step = run.out_ahead_bytes = 0;
    run.words = schedule->words;
    run.streams = false;
    return run;
}

static void run_lines(const pvi_swizzle_schedule *schedule, pvi_swizzle_run *run) {
    for (int64_t i = 0; i < schedule->line_count; i++, run->rows.out += PVI_LINE_BYTES) {
        schedule->kernels->swizzle(run, &schedule->line[i]);
    }
}

/* The channels take turns to prefetch what they all read. */
static void set_prefetching(pvi_swizzle_run *run, const walker *walk, int64_t channel) {
    if (walk->schedule->ahead_bytes != 0) {
        run->ahead_step = walk->channels == 1 ? run->in_step : (run->in_step / walk->channels) | 1;
        run->ahead_bytes = walk->schedule->ahead_bytes + channel * run->periods * run->ahead_step;
        run->out_ahead_bytes = walk->schedule->out_ahead_bytes;
    }
}

/* Writes less than a period, from one that starts at record `start` and goes to a buffer. */
static void move_through_buffer(const walker *walk, stretch part, int64_t start) {
    const pvi_swizzle_schedule *schedule = walk->schedule;
    if (part.first == part.end) {
        return;
    }
    uint8_t buffer[PVI_SWIZZLE_LINES * PVI_LINE_BYTES];
    pvi_swizzle_run run =
        periods_of(schedule, (stretch){part.rows, start, start + schedule->period_records});
    run.rows.out = buffer;
    run_lines(schedule, &run);

    uint8_t *out = part.rows.out + part.first * schedule->record_bytes;
    const uint8_t *in = buffer + (part.first - start) * schedule->record_bytes;
    const int64_t bytes = (part.end - part.first) * schedule->record_bytes;
    if (walk->streams) {
        pvi_write_bytes(walk->writer, out, in, bytes);
    } else {
        memcpy(out, in, (size_t)bytes);
    }
}

/* Counts the records from `record` up to one that starts a cache line, or returns a whole period if
 * none does. Each odd number is its own inverse modulo 8, and a step of Newton's makes that 64. */
static int64_t records_to_line(const pvi_swizzle_schedule *schedule, const uint8_t *row,
                               int64_t record) {
    const uint64_t bytes = -(uintptr_t)(row + record * schedule->record_bytes) % PVI_LINE_BYTES;
    const int common_log2 = __builtin_ctzll((uint64_t)schedule->record_bytes | PVI_LINE_BYTES);
    const uint64_t odd = (uint64_t)schedule->line_count;
    const uint64_t records = (bytes >> common_log2) * odd * (2 - odd * odd);
    return (bytes & pvi_mask(common_log2)) != 0
               ? schedule->period_records
               : (int64_t)(records & (uint64_t)(schedule->period_records - 1));
}

/* Writes each byte of a stretch of one row once, and its periods on lines if they can be. */
static void move_exactly(const walker *walk, stretch part, int64_t channel) {
    const pvi_swizzle_schedule *schedule = walk->schedule;
    const int64_t head = records_to_line(schedule, part.rows.out, part.first);
    const int64_t first = part.first + (head & (schedule->period_records - 1));
    pvi_swizzle_run run = periods_of(schedule, (stretch){part.rows, first, part.end});
    const int64_t end = first + run.periods * schedule->period_records;
    move_through_buffer(walk, (stretch){part.rows, part.first, first}, part.first);
    set_prefetching(&run, walk, channel);
    run.streams = walk->streams && head < schedule->period_records;
    run_lines(schedule, &run);
    move_through_buffer(walk, (stretch){part.rows, end, part.end},
                        part.end - schedule->period_records);
}

static void move_stretch(const walker *walk, stretch part, int64_t channel) {
    const pvi_swizzle_schedule *schedule = walk->schedule;
    const int64_t last = part.end - part.first - schedule->period_records;
    if (last < 0) {
        move_singly(schedule, part);
    } else if (walk->streams || walk->is_in_place) {
        move_exactly(walk, part, channel);
    } else {
        pvi_swizzle_run run = periods_of(schedule, part);
        if ((last & (schedule->period_records - 1)) != 0) {
            run.out_last = last * schedule->record_bytes;
            run.in_last = last * schedule->record_step;
        }
        set_prefetching(&run, walk, channel);
        run_lines(schedule, &run);
    }
}

/* ---- Rows ---- */

static pvi_rows channel_of(const walker *walk, pvi_rows rows, int64_t channel) {
    rows.out += channel * walk->channel_out_pitch;
    rows.in += channel * walk->channel_in_pitch;
    return rows;
}

/* Where a long row is cut, non-temporal stores want the cut to be between two lines. */
static int64_t cut_near(const walker *walk, stretch row, int64_t record) {
    return !walk->streams || record == row.first || record == row.end
               ? record
               : record + (records_to_line(walk->schedule, row.rows.out, record) &
                           (walk->schedule->period_records - 1));
}

/* A line that a row fills only in part takes plain stores, and so has to be read. */
static void prefetch_ends(const walker *walk, stretch row) {
    const int64_t bytes = walk->schedule->record_bytes;
    for (int64_t channel = 0; channel < walk->channels; channel++) {
        const uintptr_t next =
            (uintptr_t)channel_of(walk, row.rows, channel).out + (uintptr_t)row.rows.out_pitch;
        pvi_prefetch_if_shared(next + (uintptr_t)(row.first * bytes));
        pvi_prefetch_if_shared(next + (uintptr_t)(row.end * bytes));
    }
}

/* Moves records whose loads may all go beyond them. */
static void move_freely(const walker *walk, stretch band) {
    const int64_t length = walk->schedule->band_records;
    const bool continues =
        walk->channels == 1 &&
        band.rows.out_pitch == (band.end - band.first) * walk->schedule->record_bytes;
    if (walk->streams && !continues) {
        prefetch_ends(walk, band);
    }
    for (int64_t first = band.first, end; first < band.end; first = end) {
        end = band.end - first < 2 * length ? band.end : first + length;
        for (int64_t channel = 0; channel < walk->channels; channel++) {
            const stretch row = {channel_of(walk, band.rows, channel), band.first, band.end};
            move_stretch(walk,
                         (stretch){row.rows, cut_near(walk, row, first), cut_near(walk, row, end)},
                         channel);
        }
    }
}

/* Whether all that the loads for some rows touch may be read. */
static bool may_exceed(const walker *walk, pvi_rows rows, int64_t length) {
    const pvi_swizzle_schedule *schedule = walk->schedule;
    const int64_t end = pvi_max((walk->channels - 1) * walk->channel_in_pitch, 0) +
                        pvi_max((length - 1) * schedule->record_step, 0) + schedule->record_end;
    const int64_t excess = schedule->excess_bytes;
    bool may =
        (schedule->gapless || schedule->has_compact_rows) &&
        pvi_max((rows.count - 1) * rows.in_pitch, 0) + end + excess <= walk->src_end - rows.in;
    for (int64_t row = 0; may && !schedule->gapless && row < rows.count; row++) {
        const uintptr_t last = (uintptr_t)rows.in + (uintptr_t)(row * rows.in_pitch + end - 1);
        may = (int64_t)(last % PVI_PAGE_BYTES) + excess < PVI_PAGE_BYTES;
    }
    return may || excess == 0;
}

static void move_band(const walker *walk, pvi_rows rows, int64_t length) {
    const pvi_swizzle_schedule *schedule = walk->schedule;
    if (may_exceed(walk, rows, length)) {
        move_freely(walk, (stretch){rows, 0, length});
        return;
    }
    const int64_t margin = pvi_min(schedule->excess_records, length);
    const int64_t first = schedule->record_step < 0 ? 0 : length - margin;
    move_freely(walk, schedule->record_step < 0 ? (stretch){rows, margin, length}
                                                : (stretch){rows, 0, first});
    for (int64_t channel = 0; channel < walk->channels; channel++) {
        move_singly(schedule, (stretch){channel_of(walk, rows, channel), first, first + margin});
    }
}

/* The first and the last row are bands of their own, since one of them may end the source. */
static void move_rows(const walker *walk, pvi_rows rows, int64_t length) {
    const int64_t most =
        walk->streams || walk->is_in_place ? 1 : pvi_max(walk->schedule->band_records / length, 1);
    for (int64_t row = 0, count; row < rows.count; row += count) {
        count = row == 0 ? 1 : pvi_max(pvi_min(most, rows.count - 1 - row), 1);
        move_band(walk,
                  (pvi_rows){rows.out + row * rows.out_pitch, rows.in + row * rows.in_pitch,
                             rows.out_pitch, rows.in_pitch, count},
                  length);
    }
}

static void move_part(walker *walk, const pvi_bound_pass *bound, const pvi_box *part) {
    const pvi_swizzle_schedule *schedule = walk->schedule;
    const pvi_plan *plan = bound->pass->plan;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    pvi_source source = {.data = bound->binding->data[PVI_SRC]};
    pvi_source_confine(&source, src, plan->rank, part);
    walk->src_end = source.data + source.span.end;

    int64_t extent[PVI_MAX_AXES] = {1};
    int64_t out_pitch[PVI_MAX_AXES] = {0};
    int64_t in_pitch[PVI_MAX_AXES] = {0};
    for (int i = 0; i < schedule->outer_count; i++) {
        extent[i] = part->extent[schedule->outer_axis[i]];
        out_pitch[i] = dst->step[schedule->outer_axis[i]] / 8;
        in_pitch[i] = src->step[schedule->outer_axis[i]] / 8;
    }
    int64_t index[PVI_MAX_AXES] = {0};
    do {
        pvi_rows rows = {bound->binding->data[PVI_DST] + (pvi_box_bit(part, plan->rank, dst) >> 3),
                         source.data + (pvi_box_bit(part, plan->rank, src) >> 3), out_pitch[0],
                         in_pitch[0], extent[0]};
        for (int i = 1; i < schedule->outer_count; i++) {
            rows.out += index[i] * out_pitch[i];
            rows.in += index[i] * in_pitch[i];
        }
        move_rows(walk, rows, part->extent[schedule->row_axis]);
    } while (pvi_next_index(index, extent, 1, schedule->outer_count));
}

void pvi_run_swizzle(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    (void)workspace;
    const pvi_bound_pass *bound = context;
    const pvi_plan *plan = bound->pass->plan;
    const pvi_swizzle_schedule *schedule = &bound->pass->swizzle;
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    pvi_writer writer = {.kernels = schedule->kernels};
    walker walk = {.schedule = schedule, .channels = 1, .writer = &writer};
    walk.is_in_place = bound->binding->data[PVI_DST] + (dst->start >> 3) ==
                       bound->binding->data[PVI_SRC] + (src->start >> 3);
    walk.streams = writer.streams = schedule->may_stream && !walk.is_in_place;
    if (schedule->channel_axis != PVI_NO_AXIS) {
        walk.channels = plan->extent[schedule->channel_axis];
        walk.channel_out_pitch = dst->step[schedule->channel_axis] / 8;
        walk.channel_in_pitch = src->step[schedule->channel_axis] / 8;
    }
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        move_part(&walk, bound, part);
    }
    pvi_writer_finish(&writer, true);
}
