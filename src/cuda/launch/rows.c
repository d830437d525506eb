/* Arguments for the row kernels. */
#include "cuda/kernels/rows.h"
#include "cuda/launch/launch.h"

/* Filling a table for an 8-bit source takes microseconds, which only a large job hides. */
enum {
    BYTE_TABLE_COMPONENTS = 1 << 22
};

static int piece_lanes(const pvi_plan *plan) {
    return PVI_PIECE_LANES(plan->rule.from.bits, plan->rule.to.bits);
}

static bool is_aligned_rows(const pvi_plan *plan, int role, pvi_format format) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t needed = pvi_min(pvi_max(piece_lanes(plan) * format.bits, 8), PVI_CHUNK_BITS);
    return operand->format.bits == format.bits && operand->step[0] == format.bits &&
           pvi_operand_alignment(plan, role, 1, needed) == needed;
}

/* The kernels take every second component of a row for an imaginary part. */
static bool index_alternates(const pvi_plan *plan) {
    return !pvi_plan_has(plan, PVI_INDEX) || (plan->operand[PVI_INDEX].step[0] % 2 != 0 &&
                                              pvi_operand_alignment(plan, PVI_INDEX, 1, 2) == 2);
}

static bool params_suit_pieces(const pvi_plan *plan) {
    for (int role = PVI_FIRST_PARAM; role < PVI_ROLE_COUNT; role++) {
        const pvi_operand *param = &plan->operand[role];
        if (pvi_plan_has(plan, role) &&
            (param->format.bits > 32 ||
             (param->step[0] != 0 &&
              (param->block[0] | param->phase[0]) % piece_lanes(plan) != 0))) {
            return false;
        }
    }
    /* A global scale's view is applied to a scale's view alone. */
    return pvi_plan_has(plan, PVI_SCALE_ROLE) ||
           !pvi_plan_has(plan, PVI_FIRST_PARAM + PVI_GLOBAL_SCALE);
}

int64_t pvi_rows_prefix(const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    const bool suits =
        plan->rank <= PVI_ROW_AXES && pvi_plan_has(plan, PVI_SRC) && !pvi_plan_has(plan, PVI_LOW) &&
        pvi_is_power_of_two(rule->from.bits) && pvi_is_power_of_two(rule->to.bits) &&
        is_aligned_rows(plan, PVI_SRC, rule->from) && is_aligned_rows(plan, PVI_DST, rule->to) &&
        index_alternates(plan) && params_suit_pieces(plan);
    return suits ? plan->extent[0] & -(int64_t)piece_lanes(plan) : 0;
}

static pvi_row_layout row_layout(const pvi_plan *plan) {
    const pvi_operand *src = &plan->operand[PVI_SRC];
    const pvi_operand *dst = &plan->operand[PVI_DST];
    pvi_row_layout layout = {
        .src = src->data + src->start / 8,
        .dst = dst->data + dst->start / 8,
        .row_pieces = pvi_make_divisor(plan->extent[0] / piece_lanes(plan)),
        .pieces = (uint32_t)(pvi_plan_count(plan) / piece_lanes(plan)),
        .has_planes = plan->rank > 2,
        .src_big_endian = src->format.big_endian,
        .dst_big_endian = dst->format.big_endian,
    };
    for (int axis = 1; axis < plan->rank; axis++) {
        layout.src_pitch[axis] = src->step[axis] / 8;
        layout.dst_pitch[axis] = dst->step[axis] / 8;
    }
    if (layout.has_planes) {
        layout.plane_rows = pvi_make_divisor(plan->extent[1]);
    }
    return layout;
}

/* One table, whose entries hold the results of `lanes` neighbouring codes as memory does. */
static void fill_table(uint8_t *table, const pvi_plan *plan, const uint64_t *even,
                       const uint64_t *odd, int lanes) {
    const int from = plan->rule.from.bits;
    const int to = plan->rule.to.bits;
    const int entry_bits = lanes * to;
    const int entry_bytes = (entry_bits + 7) / 8;
    const bool src_reversed = plan->operand[PVI_SRC].format.big_endian;
    const bool dst_reversed = plan->operand[PVI_DST].format.big_endian;
    for (uint32_t index = 0; index >> lanes * from == 0; index++) {
        uint64_t entry = 0;
        for (int lane = 0; lane < lanes; lane++) {
            const uint64_t code =
                index >> (src_reversed ? lanes - 1 - lane : lane) * from & pvi_mask(from);
            entry |= (lane % 2 ? odd : even)[code] << (dst_reversed ? lanes - 1 - lane : lane) * to;
        }
        entry = dst_reversed ? __builtin_bswap64(entry) >> (64 - 8 * entry_bytes) : entry;
        for (int byte = 0; byte < entry_bytes; byte++) {
            *table++ = (uint8_t)(entry >> 8 * byte);
        }
    }
}

static pv_status run_table(const pvi_plan *plan, pv_stream stream) {
    const int from = plan->rule.from.bits;
    const int to = plan->rule.to.bits;
    const int lanes = PVI_TABLE_INDEX_BITS(from, to) / from;
    uint64_t real[256];
    uint64_t imaginary[256];
    for (uint32_t code = 0; code >> from == 0; code++) {
        real[code] = pvi_table_entry(plan, code, false);
        imaginary[code] = plan->rule.conjugate ? pvi_table_entry(plan, code, true) : real[code];
    }
    pvi_table_args args = {.layout = row_layout(plan)};
    fill_table((uint8_t *)args.table, plan, real, imaginary, lanes);
    if (lanes == 1 && plan->rule.conjugate) {
        args.odd_offset = (uint32_t)(to + 7) / 8 << from;
        fill_table((uint8_t *)args.table + args.odd_offset, plan, imaginary, real, lanes);
    }
    return pvi_launch_table(&args, from, to, stream);
}

/* False if the arithmetic kernels cannot take the plan. */
static bool make_rows_args(pvi_rows_args *args, const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    pvi_make_vector_rule(&args->vector, plan);
    if (!PVI_ROWS_BUILT(rule->from.bits, rule->to.bits) || rule->level_count > PVI_ROW_LEVELS ||
        args->vector.route == PVI_ROUTE_SCALAR ||
        pvi_vector_is_wide(&args->vector) != (rule->from.bits == 64 || rule->to.bits == 64)) {
        return false;
    }
    args->layout = row_layout(plan);
    args->clipped = plan->clipped;
    args->has_views = plan->roles >> PVI_FIRST_PARAM != 0;
    memcpy(args->levels, plan->levels.value, (size_t)rule->level_count * sizeof(float));
    memcpy(args->level_codes, plan->levels.code, (size_t)rule->level_count);
    int axes[PVI_KERNEL_AXES];
    for (int axis = 0; axis < PVI_KERNEL_AXES; axis++) {
        axes[axis] = axis < plan->rank ? axis : -1;
    }
    bool fits = true;
    for (int which = 0; which < PVI_PARAM_COUNT; which++) {
        fits &= pvi_make_kernel_param(&args->param[which], plan, which, axes);
    }
    return fits;
}

static bool prefers_table(const pvi_plan *plan) {
    const pvi_rule *rule = &plan->rule;
    const bool is_narrow_bytes =
        rule->from.bits == 8 && rule->to.bits <= 8 && pvi_plan_count(plan) >= BYTE_TABLE_COMPONENTS;
    return pvi_plan_is_table(plan) && (rule->from.bits < 8 || is_narrow_bytes);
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
    return plan->rule.from.bits <= 16 ? pvi_launch_rows_narrow(&args, stream)
                                      : pvi_launch_rows_wide(&args, stream);
}

/* The components in a block if blocks lie along the rows and divide them, or else 0. */
static int64_t row_block_length(const pvi_plan *plan) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    for (int axis = 1; axis < plan->rank; axis++) {
        if (scale->step[axis] == 0 || scale->block[axis] != 1) {
            return 0;
        }
    }
    const int64_t length = scale->step[0] == 0 ? plan->extent[0] : scale->block[0];
    return scale->phase[0] == 0 && plan->extent[0] % length == 0 ? length : 0;
}

pv_status pvi_run_fused(const pvi_plan *plan, const pvi_scale_rule *rule, pv_stream stream,
                        bool *taken) {
    const int from = plan->rule.from.bits;
    const int to = plan->rule.to.bits;
    pvi_fused_args args;
    *taken = false;
    if ((from != 16 && from != 32) || (to != 4 && to != 8) ||
        pvi_rows_prefix(plan) != plan->extent[0] || !make_rows_args(&args.rows, plan)) {
        return PV_OK;
    }
    const int64_t pieces = row_block_length(plan) / piece_lanes(plan);
    const pvi_kernel_param *zero_point = &args.rows.param[PVI_ZERO_POINT];
    *taken = pvi_is_power_of_two(pieces) && pieces <= 1 << PVI_FUSED_MAX_BLOCK_SHIFT &&
             args.rows.param[PVI_SCALE].is_aligned && (!zero_point->data || zero_point->is_aligned);
    if (!*taken) {
        return PV_OK;
    }
    const bool is_plain_mx = rule->method == PV_METHOD_MX &&
                             rule->scale_format.kind == PV_KIND_E8M0 &&
                             !plan->rule.has[PVI_GLOBAL_SCALE] && rule->qmax >= 1;
    args.scales = *rule;
    args.block_shift = (uint32_t)__builtin_ctzll((uint64_t)pieces);
    args.mx_exponent = is_plain_mx ? pvi_exponent_of(rule->qmax) : -1;
    return pvi_launch_fused(&args, stream);
}
