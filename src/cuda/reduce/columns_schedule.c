/* Shapes a launch of the columns kernel: makes lines of the rows, cuts those into tiles, and shares
 * the lines of each tile among enough thread blocks to fill the GPU. */
#include "cuda/reduce/summaries.h"
#include "cuda/tuning.h"

typedef struct shaper {
    pvi_columns_args *args;
    int64_t bits;
    int64_t vector_bits;
    int64_t positions; /* The codes in a vector. */
    int64_t lines;     /* In one block's plane, or in all its planes if each is a line. */
} shaper;

/* The fewest steps of `pitch` bits that make whole vectors. */
static int64_t cycle_of(const shaper *self, int64_t pitch) {
    return self->vector_bits / pvi_alignment_of(pitch, self->vector_bits);
}

/* The most positions that can come before a tile in its first vector. */
static int64_t most_skew(const shaper *self, int64_t tile_items) {
    const pvi_columns_args *args = self->args;
    const pvi_dense_source *src = &args->src;
    const int64_t steps = src->start | args->line_pitch | src->step[2] |
                          (src->block[1] < src->extent[1] ? src->block[1] * src->step[1] : 0) |
                          (tile_items < args->line_items ? tile_items * self->bits : 0);
    return self->positions - pvi_alignment_of(steps, self->vector_bits) / self->bits;
}

/* How many short rows make a line. Lines are whole sectors if that idles few threads, or else whole
 * vectors. One thread is spared for a line that does not start on a vector. */
static int64_t rows_of_line(const shaper *self, int64_t period) {
    const pvi_dense_source *src = &self->args->src;
    const int64_t most = PVI_BLOCK_THREADS * self->positions / period;
    const int64_t to_sector = PVI_SECTOR_BITS / pvi_alignment_of(src->step[1], PVI_SECTOR_BITS);
    if (src->start % self->vector_bits == 0 && src->extent[2] == 1 &&
        src->block[1] == src->extent[1] && src->block[1] >= most && most >= 8 * to_sector) {
        return most - most % to_sector;
    }
    const int64_t cycle = cycle_of(self, src->step[1]);
    const int64_t rows = (PVI_BLOCK_THREADS - 1) * self->positions / period;
    return rows >= 8 * cycle ? rows - rows % cycle : rows;
}

/* Short rows with little padding are folded into lines of about a vector for each thread. */
static bool fold_rows(shaper *self) {
    pvi_columns_args *args = self->args;
    const pvi_dense_source *src = &args->src;
    const int64_t row_bits = src->extent[0] * self->bits;
    if (src->step[1] > PVI_COLUMNS_FOLDED_VECTORS * self->vector_bits ||
        src->step[1] - row_bits > pvi_max(row_bits, PVI_SECTOR_BITS) || src->block[1] == 1) {
        return false;
    }
    const int64_t period = src->step[1] / self->bits;
    int64_t rows = rows_of_line(self, period);
    const int64_t stretch = (src->block[1] - 1) * period + src->extent[0];
    args->is_folded = true;
    args->period = (uint32_t)period;
    args->planes_are_lines =
        src->block[2] > pvi_ceil_div(src->block[1], rows) && src->step[2] >= stretch * self->bits;
    if (args->planes_are_lines) {
        rows = pvi_ceil_div(src->block[1], pvi_ceil_div(src->block[1], rows));
        args->line_items = stretch;
        args->line_pitch = src->step[2];
        self->lines = src->block[2];
    } else {
        rows = pvi_min(rows, src->block[1]);
        args->line_items = rows * period;
        args->line_pitch = rows * src->step[1];
        self->lines = pvi_ceil_div(src->block[1], rows);
    }
    args->tile_items = (uint32_t)(rows * period);
    return true;
}

/* Each row is a line, and is cut evenly. */
static void cut_rows(shaper *self) {
    pvi_columns_args *args = self->args;
    const pvi_dense_source *src = &args->src;
    args->line_items = src->extent[0];
    args->line_pitch = src->step[1];
    self->lines = src->block[1];
    const int64_t vectors = pvi_ceil_div(args->line_items, self->positions);
    const int64_t spare = most_skew(self, self->positions) != 0;
    int64_t widest =
        pvi_min(pvi_max((PVI_COLUMNS_TILE_BITS << (spare && self->bits <= 2)) / self->vector_bits,
                        PVI_WARP_THREADS),
                PVI_BLOCK_THREADS);
    /* With few rows, more threads lie along them. */
    while (widest < PVI_BLOCK_THREADS &&
           PVI_BLOCK_THREADS / widest * PVI_COLUMNS_LEAST_THREAD_ROWS > self->lines) {
        widest *= 2;
    }
    /* Of the widths down to half the widest, this takes the one that keeps most threads busy. */
    int64_t best_cost = INT64_MAX;
    for (int64_t height = PVI_BLOCK_THREADS / widest;
         height <= 2 * (int64_t)PVI_BLOCK_THREADS / widest; height++) {
        const int64_t tiles = pvi_ceil_div(vectors, PVI_BLOCK_THREADS / height - spare);
        const int64_t width = pvi_ceil_div(vectors, tiles);
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a line is never empty
        const int64_t cost = 1024 * tiles / (PVI_BLOCK_THREADS / (width + spare));
        if (cost < best_cost - best_cost / 16) {
            best_cost = cost;
            args->tile_items = (uint32_t)(width * self->positions);
        }
    }
    args->period = args->tile_items;
}

/* Chooses how many thread blocks share the lines of each of so many tiles. A thread's vectors must
 * all lie alike. */
static int64_t choose_line_parts(const shaper *self, int64_t tiles) {
    const pvi_columns_args *args = self->args;
    const pvi_shared_work work = {
        .count = tiles,
        .turns = pvi_ceil_div(self->lines, args->height),
        .most_turns = self->bits <= 2 ? PVI_MOST_ROWS_OF_BITS : PVI_MOST_LOADS,
        .least_turns = pvi_is_always_large() ? 5 : PVI_COLUMNS_LEAST_THREAD_ROWS,
        .ending_turns = PVI_COLUMNS_ENDING_TURNS * self->positions};
    return pvi_choose_parts(work, cycle_of(self, args->height * args->line_pitch));
}

static void set_parts(pvi_columns_args *args, int64_t parts, int bits) {
    const int64_t columns =
        args->is_folded ? args->src.extent[0] : pvi_min(args->tile_items, args->src.extent[0]);
    args->team_shift = pvi_team_shift_for(PVI_BLOCK_THREADS, columns);
    args->finishing.parts = (uint32_t)parts;
    args->finishing.parts_are_counts = bits <= 2 && parts > 1 && args->team_shift == 0;
    memcpy(args->finishing.counted_values, args->src.values, sizeof args->finishing.counted_values);
}

bool pvi_shape_columns(pvi_summary_launch *made, const pvi_plan *plan,
                       const pvi_scale_config *config) {
    static const uint16_t addresses[] = {PVI_FINISHING_ADDRESSES(pvi_columns_args),
                                         offsetof(pvi_columns_args, src.data)};
    pvi_columns_args *args = &made->args.columns;
    const pvi_dense_source *src = &args->src;
    pvi_launch *launch = &made->launch;
    const int bits = plan->conv.from.bits;
    if (!pvi_make_dense_source(&args->src, &launch->kernel, plan, config) ||
        src->step[1] < src->extent[0] * bits || src->block[1] == 1 ||
        pvi_plan_count(plan) > PVI_REDUCE_MOST_COMPONENTS) {
        return false;
    }
    shaper self = {args, bits, pvi_column_vector_bits(launch->kernel.to_bits, bits), 0, 0};
    self.positions = self.vector_bits / bits;
    if (!fold_rows(&self)) {
        cut_rows(&self);
    }
    const int64_t tiles = pvi_ceil_div(args->line_items, args->tile_items);
    const int64_t width = pvi_ceil_div(pvi_min(args->tile_items, args->line_items) +
                                           most_skew(&self, args->tile_items),
                                       self.positions);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a line is never empty
    args->height = (uint32_t)pvi_min(PVI_BLOCK_THREADS / width, self.lines);
    const int64_t slices = args->planes_are_lines ? 1 : src->block[2];
    const int64_t others = tiles * slices * (pvi_total_blocks(plan) / src->extent[0]);
    const int64_t line_parts = choose_line_parts(&self, others);
    if (others * line_parts >= PVI_LAUNCH_COMPONENTS) {
        return false;
    }
    set_parts(args, line_parts * slices * (args->is_folded ? tiles : 1), bits);
    if (pvi_partial_bytes(&args->finishing, pvi_total_blocks(plan)) >
        pvi_max(PVI_COLUMNS_FREE_PARTIAL_BYTES, pvi_plan_count(plan) / 8 * bits / 2)) {
        return false;
    }
    /* Where each thread has a single line, the stride need only lead past the last. */
    args->stride_bits =
        pvi_round_up(line_parts * args->height * args->line_pitch, self.vector_bits);
    args->lines = pvi_make_divisor(args->height);
    args->width = pvi_make_divisor(width);
    args->tiles = pvi_make_divisor(tiles);
    args->line_parts = pvi_make_divisor(line_parts);
    args->slices = pvi_make_divisor(slices);
    launch->kernel.family = PVI_KERNEL_REDUCE_COLUMNS;
    launch->blocks = (uint32_t)(others * line_parts);
    launch->shared_bytes = PVI_COLUMNS_SHARED_BYTES + PVI_VALUES_SHARED_BYTES;
    launch->args_bytes = bits <= 8 ? sizeof *args : offsetof(pvi_columns_args, src.values);
    launch->address_count = PVI_COUNT_OF(addresses);
    launch->addresses = addresses;
    return true;
}
