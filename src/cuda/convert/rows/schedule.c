/* Arguments for the row kernels. */
#include "cuda/convert/convert.h"
#include "cuda/convert/rows/args.h"

/* Filling a table for an 8-bit source takes microseconds, which only a large job hides. */
enum {
    BYTE_TABLE_COMPONENTS = 1 << 22
};

/* Sections of a row start at multiples of these many pieces: whole sectors if it is long, and
 * otherwise whole bytes. */
enum {
    ALIGNED_PIECES = 64,
    BYTE_PIECES = 4
};

static int piece_items(const pvi_plan *plan) {
    return PVI_PIECE_ITEMS(plan->conv.from.bits, plan->conv.to.bits);
}

static bool is_aligned_rows(const pvi_plan *plan, int role, pvi_format format) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t needed =
        pvi_min(pvi_max((int64_t)piece_items(plan) * format.bits, 8), PVI_CHUNK_BITS);
    return operand->format.bits == format.bits && operand->step[0] == format.bits &&
           pvi_operand_alignment(plan, role, 1, needed) == needed;
}

/* The kernels take every second component of a row for an imaginary part. */
static bool index_alternates(const pvi_plan *plan) {
    return !pvi_plan_has(plan, PVI_ORDINAL) ||
           (plan->operand[PVI_ORDINAL].step[0] % 2 != 0 &&
            pvi_operand_alignment(plan, PVI_ORDINAL, 1, 2) == 2);
}

static bool params_suit_pieces(const pvi_plan *plan) {
    for (int role = PVI_FIRST_PARAM; role < PVI_ROLE_COUNT; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (pvi_plan_has(plan, role) &&
            (param->format.bits > 32 ||
             (param->step[0] != 0 &&
              (param->block[0] | param->phase[0]) % piece_items(plan) != 0))) {
            return false;
        }
    }
    /* A global scale's view is applied to a scale's view alone. */
    return pvi_plan_has(plan, PVI_SCALE_ROLE) ||
           !pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
}

int64_t pvi_rows_prefix(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool suits =
        plan->rank <= PVI_ROW_AXES && pvi_plan_has(plan, PVI_SRC) && !pvi_plan_has(plan, PVI_LOW) &&
        pvi_is_power_of_two(conv->from.bits) && pvi_is_power_of_two(conv->to.bits) &&
        is_aligned_rows(plan, PVI_SRC, conv->from) && is_aligned_rows(plan, PVI_DST, conv->to) &&
        index_alternates(plan) && params_suit_pieces(plan);
    return suits ? plan->extent[0] & -(int64_t)piece_items(plan) : 0;
}

/* The indices that a section's extent must be a multiple of, for each parameter to move by a
 * whole step from one section to the next; 0 if there is no such number. */
static int64_t section_grain(const pvi_plan *plan, int axis, int64_t grain) {
    for (int role = PVI_FIRST_PARAM; plan->roles >> role != 0; role++) {
        const int64_t block = pvi_plan_has(plan, role) ? plan->operand[role].block[axis] : 1;
        int64_t multiple = block;
        for (int times = 1; multiple % grain != 0 && times < 64; times++) {
            multiple += block;
        }
        grain = grain % block == 0 ? grain : multiple % grain == 0 ? multiple : 0;
        if (grain == 0 || grain >= PVI_LAUNCH_COMPONENTS) {
            return 0;
        }
    }
    return grain;
}

/* Picks the axis whose sections leave the fewest threads idle, and returns a section's extent. */
static int64_t choose_sections(const pvi_plan *plan, int items, int sections, int *cut_axis) {
    int64_t best = plan->extent[ *cut_axis = plan->rank - 1];
    int64_t least_waste = INT64_MAX;
    for (int axis = plan->rank - 1; axis >= 0 && sections > 1; axis--) {
        const int64_t extent = plan->extent[axis];
        const int64_t row_grain =
            (int64_t)items *
            (extent / items >= 64L * ALIGNED_PIECES ? ALIGNED_PIECES : BYTE_PIECES);
        const int64_t grain = section_grain(plan, axis, axis == 0 ? row_grain : 1);
        const int64_t length =
            grain ? pvi_min(pvi_round_up(pvi_ceil_div(extent, sections), grain), extent) : extent;
        const int64_t waste = 16 * length * sections / extent;
        if (waste < least_waste) {
            least_waste = waste;
            best = length;
            *cut_axis = axis;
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

/* `param_steps`, which may be NULL, receives each parameter's step between sections. */
static pvi_row_layout row_layout(const pvi_plan *plan, int64_t *param_steps) {
    const int items = piece_items(plan);
    const int sections = PVI_SECTIONS(plan->conv.from.bits, plan->conv.to.bits);
    int axis;
    const int64_t section = choose_sections(plan, items, sections, &axis);
    int64_t extent[PVI_ROW_AXES] = {1, 1, 1};
    memcpy(extent, plan->extent, (size_t)plan->rank * sizeof extent[0]);
    extent[axis] = section;
    const int64_t unit = axis == 0 ? items : 1;
    pvi_row_layout layout = {
        .src = row_array(plan, PVI_SRC, axis, section),
        .dst = row_array(plan, PVI_DST, axis, section),
        .row_pieces = pvi_make_divisor(extent[0] / items),
        .plane_rows = pvi_make_divisor(extent[1]),
        .threads = (uint32_t)(extent[0] / items * extent[1] * extent[2]),
        .cut_extent = (uint32_t)(plan->extent[axis] / unit),
        .section_extent = (uint32_t)(section / unit),
    };
    layout.is_cut[axis] = 1;
    for (int which = 0; param_steps && which < PVI_GLOBAL_SCALE; which++) {
        const pvi_operand *param = &plan->operand[PVI_FIRST_PARAM + which];
        param_steps[which] = pvi_plan_has(plan, PVI_FIRST_PARAM + which)
                                 ? section / param->block[axis] * param->step[axis]
                                 : 0;
    }
    return layout;
}

/* One table, whose entries hold the results of `items` neighbouring codes as memory does. */
static void fill_table(uint8_t *table, const pvi_plan *plan, const uint64_t *even,
                       const uint64_t *odd, int items) {
    const int from = plan->conv.from.bits;
    const int to = plan->conv.to.bits;
    const int entry_bits = items * to;
    const int entry_bytes = (entry_bits + 7) / 8;
    const bool src_reversed = plan->operand[PVI_SRC].format.big_endian;
    const bool dst_reversed = plan->operand[PVI_DST].format.big_endian;
    for (uint32_t index = 0; index >> items * from == 0; index++) {
        uint64_t entry = 0;
        for (int item = 0; item < items; item++) {
            const uint64_t code =
                index >> (src_reversed ? items - 1 - item : item) * from & pvi_mask(from);
            entry |= (item % 2 ? odd : even)[code] << (dst_reversed ? items - 1 - item : item) * to;
        }
        entry = dst_reversed ? __builtin_bswap64(entry) >> (64 - 8 * entry_bytes) : entry;
        for (int byte = 0; byte < entry_bytes; byte++) {
            *table++ = (uint8_t)(entry >> 8 * byte);
        }
    }
}

static pv_status run_table(const pvi_plan *plan, pv_stream stream) {
    const int from = plan->conv.from.bits;
    const int to = plan->conv.to.bits;
    const int items = PVI_TABLE_INDEX_BITS(from, to) / from;
    uint64_t as_float[256];
    uint64_t imaginary[256];
    for (uint32_t code = 0; code >> from == 0; code++) {
        as_float[code] = pvi_table_entry(plan, code, false);
        imaginary[code] = plan->conv.conjugate ? pvi_table_entry(plan, code, true) : as_float[code];
    }
    pvi_lookup_args args = {.layout = row_layout(plan, NULL)};
    fill_table((uint8_t *)args.table, plan, as_float, imaginary, items);
    if (items == 1 && plan->conv.conjugate) {
        args.odd_offset = (uint32_t)(to + 7) / 8 << from;
        fill_table((uint8_t *)args.table + args.odd_offset, plan, imaginary, as_float, items);
    }
    return pvi_launch_table(&args, from, to, stream);
}

/* False if the arithmetic kernels cannot take the plan. */
static bool make_rows_args(pvi_rows_args *args, const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    pvi_bytecode_begin(&args->bytecode, plan);
    pvi_bytecode_add_program(&args->bytecode, plan);
    if (!PVI_ROWS_BUILT(conv->from.bits, conv->to.bits) || conv->level_count > PVI_ROW_LEVELS ||
        !args->bytecode.rows_can_run ||
        args->bytecode.in_f64 != (conv->from.bits == 64 || conv->to.bits == 64)) {
        return false;
    }
    args->layout = row_layout(plan, args->param_section_step);
    args->clipped = plan->clipped;
    args->views = plan->roles >> PVI_FIRST_PARAM;
    memcpy(args->levels, plan->levels->value, (size_t)conv->level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels->code, (size_t)conv->level_count);
    int axes[PVI_KERNEL_AXES];
    for (int axis = 0; axis < PVI_KERNEL_AXES; axis++) {
        axes[axis] = axis < plan->rank ? axis : -1;
    }
    return pvi_make_kernel_params(args->param, &args->global_scale, plan, axes);
}

static bool prefers_table(const pvi_plan *plan) {
    const pvi_conversion *conv = &plan->conv;
    const bool is_narrow_bytes =
        conv->from.bits == 8 && conv->to.bits <= 8 && pvi_plan_reaches(plan, BYTE_TABLE_COMPONENTS);
    return pvi_plan_is_table(plan) && (conv->from.bits < 8 || is_narrow_bytes);
}

pv_status pvi_run_rows(const pvi_plan *plan, pv_stream stream, bool *taken) {
    *taken = pvi_rows_prefix(plan) == plan->extent[0];
    if (*taken && prefers_table(plan)) {
        return run_table(plan, stream);
    }
    pvi_rows_args args;
    *taken = *taken && make_rows_args(&args, plan);
    if (!*taken) {
        return PV_OK;
    }
    return plan->conv.from.bits <= 16 ? pvi_launch_rows_narrow(&args, stream)
                                      : pvi_launch_rows_wide(&args, stream);
}
