/* Shares a plan with records among threads: see pvi_record_grid. */
#include "cuda/convert/records/builder.h"
#include "cuda/tuning.h"

typedef struct grid_builder {
    const pvi_plan *plan;
    const pvi_record_units *units;
    pvi_record_grid *grid;
    int64_t extent[PVI_MAX_AXES];
} grid_builder;

static int64_t bytes_of(const pvi_plan *plan, int role, int64_t values) {
    return role == plan->record_role ? pvi_record_row_bytes(plan->record, values)
                                     : values * plan->operand[role].format.bits / 8;
}

static int64_t units_of(const grid_builder *b, int64_t values) {
    const pvi_record_units *units = b->units;
    const int64_t skew = units->may_skew ? units->unit_bytes - 1 : 0;
    return pvi_max(pvi_ceil_div(bytes_of(b->plan, units->role, values) + skew, units->unit_bytes),
                   1);
}

/* The values of a cut row: whole groups, in about a thread block's units, or in a step a warp's.
 * They fill whole sectors on the side of the units. */
static int64_t cut_length(const grid_builder *b) {
    const int64_t group = b->plan->operand[b->plan->record_role].block[0];
    const int64_t group_bytes = bytes_of(b->plan, b->units->role, group);
    const int64_t wanted = pvi_ceil_div(
        (int64_t)(pvi_plan_is_indexed(b->plan) ? PVI_WARP_THREADS : PVI_BLOCK_THREADS) *
            b->units->unit_bytes,
        group_bytes);
    const int64_t sector = PVI_SECTOR_BITS / 8;
    return group * pvi_round_up(wanted, pvi_max(sector / pvi_alignment_of(group_bytes, sector),
                                                b->units->groups));
}

static pvi_record_side *side_of(const grid_builder *b, int role) {
    return role == b->plan->record_role ? &b->grid->bytes : &b->grid->values;
}

/* Sections are a pitch apart that fits 32 bits. */
static bool is_near(const pvi_plan *plan, int axis) {
    const int64_t most = pvi_max(pvi_abs(plan->operand[PVI_DST].step[axis]),
                                 pvi_abs(plan->operand[PVI_SRC].step[axis]));
    return most / 8 < INT32_MAX / (4 * PVI_BLOCK_THREADS);
}

/* Returns the first axis that has enough rows for full groups, or else the one with the most. Axis
 * 0 stands for cutting the row. */
static int choose_section_axis(const grid_builder *b, int64_t length) {
    const pvi_plan *plan = b->plan;
    int best = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a cut row has at least a group
    int64_t most = plan->extent[0] / length;
    int64_t threads = units_of(b, plan->extent[0]);
    for (int axis = 1;
         axis < plan->rank && most < (int64_t)PVI_RECORD_GROUPS * b->units->most_sections; axis++) {
        const int64_t sections = plan->extent[axis] / pvi_ceil_div(PVI_BLOCK_THREADS, threads);
        if (sections >= most && is_near(plan, axis)) {
            best = axis;
            most = sections;
        }
        threads *= plan->extent[axis];
    }
    return best;
}

static void set_axes(grid_builder *b, int64_t length) {
    const pvi_plan *plan = b->plan;
    pvi_record_grid *grid = b->grid;
    const int added = (int)grid->is_cut;
    grid->rank = (uint32_t)(plan->rank + added);
    grid->length = (uint32_t)length;
    grid->row_bytes = (uint32_t)pvi_record_row_bytes(plan->record, length);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a row is never empty
    b->extent[1] = plan->extent[0] / length;
    for (int role = PVI_DST; role <= PVI_SRC; role++) {
        const pvi_operand *operand = &plan->operand[role];
        pvi_record_side *side = side_of(b, role);
        side->data = operand->data + operand->start / 8;
        side->pitch[1] = bytes_of(plan, role, length);
        for (int axis = 1; axis < plan->rank; axis++) {
            side->pitch[axis + added] = operand->step[axis] / 8;
            b->extent[axis + added] = plan->extent[axis];
        }
    }
}

/* A thread takes fewer sections if the job would otherwise have too few threads. A row that skews
 * does so equally in all of them. */
static void set_sections(grid_builder *b, int64_t inner_threads) {
    pvi_record_grid *grid = b->grid;
    const pvi_record_units *units = b->units;
    const uint32_t axis = grid->section_axis;
    const int64_t period = 4 / pvi_alignment_of(side_of(b, units->role)->pitch[axis], 4);
    const int64_t rows =
        pvi_round_up(grid->is_cut ? 1 : pvi_ceil_div(PVI_BLOCK_THREADS, inner_threads), period);
    const int64_t all_units =
        bytes_of(b->plan, units->role, pvi_plan_count(b->plan)) / units->unit_bytes;
    int sections = units->most_sections;
    while (sections > units->round_sections &&
           all_units < (int64_t)sections * PVI_RECORD_BUSY_THREADS) {
        sections /= 2;
    }
    grid->group_sections = (uint32_t)sections;
    grid->section_rows = pvi_make_divisor(rows);
    grid->rows = (uint32_t)b->extent[axis];
    grid->bytes.section_pitch = rows * grid->bytes.pitch[axis];
    grid->values.section_pitch = rows * grid->values.pitch[axis];
    b->extent[axis] = pvi_ceil_div(b->extent[axis], rows * sections);
    if (grid->is_cut) {
        grid->last_group = (uint32_t)b->extent[axis];
        grid->last_length = (uint32_t)(b->plan->extent[0] % grid->length);
        grid->last_bytes = (uint32_t)pvi_record_row_bytes(b->plan->record, grid->last_length);
        b->extent[axis] += grid->last_length != 0;
    }
}

uint32_t pvi_make_record_grid(pvi_record_grid *grid, const pvi_plan *plan,
                              const pvi_record_units *units) {
    grid_builder b = {plan, units, grid, {0}};
    const int64_t length = cut_length(&b);
    const int axis = pvi_plan_is_indexed(plan) ? 0 : choose_section_axis(&b, length);
    grid->is_cut = axis == 0;
    grid->section_axis = (uint32_t)pvi_max(axis, 1);
    set_axes(&b, grid->is_cut ? length : plan->extent[0]);
    /* With rows above it, a short row that counts as cut needs no more threads than its own. */
    int64_t threads =
        units_of(&b, plan->rank > 1 ? pvi_min(grid->length, plan->extent[0]) : length);
    grid->units = pvi_make_divisor(threads);
    for (uint32_t at = 1; at < grid->rank; at++) {
        if (at == grid->section_axis) {
            set_sections(&b, threads);
            threads *= 0 - grid->section_rows.minus_value;
        }
        grid->count[at] = pvi_make_divisor(at + 1 < grid->rank ? b.extent[at] : 1);
        threads *= b.extent[at];
    }
    grid->threads = (uint32_t)threads;
    grid->bytes_are_dst = plan->record_role == PVI_DST;
    grid->indices = pvi_kernel_indices_of(plan);
    grid->indices.axis += grid->indices.are_given; /* The cuts are an axis before it. */
    return (uint32_t)pvi_ceil_div(threads, PVI_BLOCK_THREADS);
}
