/* Schedules a plan on the aligned row kernels: tests whether its rows suit them, chooses between
 * lookup and bytecode, and fills in the arguments. */
#include "cuda/convert/convert.h"
#include "cuda/convert/rows/args.h"
#include "cuda/tuning.h"
#include "program/lookup.h"

/* This many vectors always make whole bytes. */
enum {
    WHOLE_BYTE_VECTORS = 4
};

static int vector_items(const pvi_plan *plan) {
    return PVI_VECTOR_ITEMS(plan->conv.from.bits, plan->conv.to.bits);
}

static bool is_aligned_rows(const pvi_plan *plan, int role, pvi_format format) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t needed =
        pvi_min(pvi_max((int64_t)vector_items(plan) * format.bits, 8), PVI_CHUNK_BITS);
    return operand->format.bits == format.bits && operand->step[0] == format.bits &&
           pvi_operand_alignment(plan, role, 1, needed) == needed;
}

int64_t pvi_rows_prefix(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool suits = plan->rank <= PVI_ROW_AXES && !plan->lists && !pvi_bytecode_obstacle(plan) &&
                       pvi_plan_has(plan, PVI_SRC) && !pvi_plan_has(plan, PVI_LOW) &&
                       pvi_is_power_of_two(conv->from.bits) && pvi_is_power_of_two(conv->to.bits) &&
                       is_aligned_rows(plan, PVI_SRC, conv->from) &&
                       is_aligned_rows(plan, PVI_DST, conv->to) && pvi_rows_alternate(plan) &&
                       pvi_params_suit_vectors(plan, vector_items(plan));
    return suits ? plan->extent[0] & -(int64_t)vector_items(plan) : 0;
}

/* Picks the axis whose sections leave the fewest threads idle. */
static pvi_sections choose_sections(const pvi_plan *plan) {
    /* The threads that are started, in sixteenths of those that have work. */
    enum {
        NO_WASTE = 16
    };
    const int64_t items = vector_items(plan);
    const int64_t count = PVI_SECTIONS(plan->conv.from.bits, plan->conv.to.bits);
    const bool is_long = plan->extent[0] >= items * PVI_LONG_ROW_VECTORS;
    const int64_t row_grain = items * (is_long ? PVI_SECTION_VECTORS : WHOLE_BYTE_VECTORS);
    pvi_sections best = {plan->rank - 1, plan->extent[plan->rank - 1]};
    int64_t least_waste = INT64_MAX;
    for (int axis = plan->rank - 1; axis >= 0 && count > 1 && least_waste > NO_WASTE; axis--) {
        const int64_t extent = plan->extent[axis];
        const int64_t unit = pvi_grain_with_blocks(plan, axis, axis == 0 ? row_grain : 1);
        const int64_t length =
            unit ? pvi_min(pvi_ceil_div(extent, count * unit) * unit, extent) : extent;
        const int64_t waste = NO_WASTE * length * count / extent;
        if (waste < least_waste) {
            least_waste = waste;
            best = (pvi_sections){axis, length};
        }
    }
    return best;
}

static pvi_row_array row_array(const pvi_plan *plan, int role, int cut_axis, int64_t section) {
    const pvi_operand *operand = &plan->operand[role];
    return (pvi_row_array){
        .data = operand->data + operand->start / 8,
        .row_pitch = plan->rank > 1 ? operand->step[1] / 8 : 0,
        .plane_pitch = plan->rank > 2 ? operand->step[2] / 8 : 0,
        .section_pitch = operand->step[cut_axis] * section / 8,
        .big_endian = operand->format.big_endian,
    };
}

static pvi_row_layout row_layout(const pvi_plan *plan, pvi_sections sections) {
    const int items = vector_items(plan);
    const int axis = sections.axis;
    const int64_t section = sections.length;
    int64_t extent[PVI_ROW_AXES] = {1, 1, 1};
    memcpy(extent, plan->extent, (size_t)plan->rank * sizeof extent[0]);
    extent[axis] = section;
    const int64_t unit = axis == 0 ? items : 1;
    pvi_row_layout layout = {
        .src = row_array(plan, PVI_SRC, axis, section),
        .dst = row_array(plan, PVI_DST, axis, section),
        .row_vectors = pvi_make_divisor(extent[0] / items),
        .plane_rows = pvi_make_divisor(extent[1]),
        .threads = (uint32_t)(extent[0] / items * extent[1] * extent[2]),
        .cut_extent = (uint32_t)(plan->extent[axis] / unit),
        .section_extent = (uint32_t)(section / unit),
    };
    layout.is_cut[axis] = 1;
    return layout;
}

static pvi_launch launch_of(pvi_kernel_family family, const pvi_plan *plan,
                            const pvi_row_layout *layout) {
    return (pvi_launch){.kernel = {(uint8_t)family, plan->conv.from.bits, plan->conv.to.bits},
                        .blocks = (uint32_t)pvi_ceil_div(layout->threads, PVI_BLOCK_THREADS)};
}

/* Fills a table whose entries hold the results of `codes` neighbouring codes as they will lie in
 * memory. Returns its size in bytes. */
static uint32_t fill_table(uint8_t *table, const pvi_plan *plan, int codes, bool starts_imaginary) {
    const pvi_lookup_layout layout = {codes, plan->operand[PVI_SRC].format.big_endian,
                                      plan->operand[PVI_DST].format.big_endian, starts_imaginary};
    const uint32_t entry_bytes = (uint32_t)(codes * plan->conv.to.bits + 7) / 8;
    const uint32_t count = 1U << codes * plan->conv.from.bits;
    uint64_t entries[PVI_MAX_LEVELS];
    pvi_fill_lookup(entries, plan, layout);
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t entry = layout.dst_msb_first
                                   ? __builtin_bswap64(entries[index]) >> (64 - 8 * entry_bytes)
                                   : entries[index];
        for (uint32_t byte = 0; byte < entry_bytes; byte++) {
            *table++ = (uint8_t)(entry >> 8 * byte);
        }
    }
    return count * entry_bytes;
}

static pv_status schedule_lookup(const pvi_plan *plan, pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {offsetof(pvi_lookup_args, layout.src.data),
                                         offsetof(pvi_lookup_args, layout.dst.data)};
    const int from = plan->conv.from.bits;
    const int codes = PVI_LOOKUP_INDEX_BITS(from, plan->conv.to.bits) / from;
    pvi_lookup_args args = {.layout = row_layout(plan, choose_sections(plan))};
    const uint32_t table_bytes = fill_table((uint8_t *)args.table, plan, codes, false);
    if (codes == 1 && plan->conv.conjugate) {
        args.odd_offset = table_bytes;
        (void)fill_table((uint8_t *)args.table + table_bytes, plan, codes, true);
    }
    pvi_launch launch = launch_of(PVI_KERNEL_LOOKUP, plan, &args.layout);
    launch.shared_bytes = PVI_LOOKUP_TABLE_BYTES;
    launch.args = &args;
    launch.args_bytes = sizeof args;
    launch.address_count = PVI_COUNT_OF(addresses);
    launch.addresses = addresses;
    return scheduler->emit(scheduler, &launch);
}

/* Returns false if the bytecode kernel cannot take the plan. */
static bool make_rows_args(pvi_rows_args *args, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    pvi_bytecode_begin(&args->bytecode, plan);
    pvi_bytecode_add_program(&args->bytecode, plan);
    if (!PVI_ROWS_BUILT(conv->from.bits, conv->to.bits) || conv->level_count > PVI_ROW_LEVELS ||
        !args->bytecode.rows_can_run ||
        args->bytecode.in_f64 != (conv->from.bits == 64 || conv->to.bits == 64)) {
        return false;
    }
    const pvi_sections sections = choose_sections(plan);
    args->layout = row_layout(plan, sections);
    args->clipped = plan->clipped;
    args->views = plan->roles >> PVI_FIRST_PARAM;
    memcpy(args->levels, plan->levels->value, (size_t)conv->level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, (size_t)conv->level_count);
    return pvi_make_row_params(&args->params, plan, sections);
}

static bool prefers_lookup(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool is_narrow_bytes = conv->from.bits == 8 && conv->to.bits <= 8 &&
                                 pvi_plan_reaches(plan, PVI_BYTE_LOOKUP_COMPONENTS);
    return pvi_plan_fits_lookup(plan) && (conv->from.bits < 8 || is_narrow_bytes);
}

pv_status pvi_schedule_rows(const pvi_plan *plan, pvi_scheduler *scheduler, bool *taken) {
    *taken = pvi_rows_prefix(plan) == plan->extent[0];
    if (*taken && prefers_lookup(plan)) {
        return schedule_lookup(plan, scheduler);
    }
    /* The only batches that come here are those of pairs. */
    pvi_rows_args args;
    pvi_begin_args(scheduler, &args, sizeof args);
    *taken = *taken &&
             (!scheduler->target.is_batched ||
              PVI_ROWS_PAIRED(plan->conv.from.bits, plan->conv.to.bits)) &&
             make_rows_args(&args, plan);
    if (!*taken) {
        return PV_OK;
    }
    static const uint16_t addresses[] = {
        offsetof(pvi_rows_args, layout.src.data), offsetof(pvi_rows_args, layout.dst.data),
        offsetof(pvi_rows_args, clipped), PVI_ROW_PARAM_ADDRESSES(pvi_rows_args)};
    pvi_launch launch = launch_of(PVI_KERNEL_ROWS, plan, &args.layout);
    launch.shared_bytes = PVI_TABLES_BYTES;
    launch.args = &args;
    launch.args_bytes = sizeof args;
    launch.address_count = PVI_COUNT_OF(addresses);
    launch.addresses = addresses;
    return scheduler->emit(scheduler, &launch);
}

uint32_t pvi_rows_repeat(pvi_row_layout *layout, pvi_pair_arrays pairs, int64_t count) {
    layout->pairs = pairs;
    return layout->threads *= (uint32_t)count;
}
