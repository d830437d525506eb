/* Plans that reduce: they compute scales or statistics. A block is the components that share an
 * entry of the outputs.
 *
 * Output i (see pvi_scale_config) is the operand PVI_FIRST_PARAM + i. The outputs have the same
 * blocks, and one entry for each block. The first is always present, and so defines the blocks. A
 * plan that computes scales is the simplified plan of the quantization, with or without its dst,
 * and only reads its global scale. */
#ifndef PVI_PLAN_SCALES_H
#define PVI_PLAN_SCALES_H

#include "codec/scale_config.h"
#include "plan/element.h"
#include "plan/grid.h"

enum {
    PVI_SCALE_ROLE = PVI_FIRST_PARAM + PVI_SCALE,
    PVI_ZERO_POINT_ROLE = PVI_FIRST_PARAM + PVI_ZERO_POINT,
    PVI_OFFSET_ROLE = PVI_FIRST_PARAM + PVI_OFFSET
};

/* The set of roles that a reduction writes, beside dst. */
PVI_INLINE uint32_t pvi_output_roles(const pvi_scale_config *config) {
    uint32_t roles = 0;
    for (int output = 0; output < PVI_MAX_OUTPUTS; output++) {
        roles |= pvi_writes_output(config, output) ? 1U << (PVI_FIRST_PARAM + output) : 0;
    }
    return roles;
}

/* The number of blocks along an axis. */
PVI_INLINE int64_t pvi_block_count(const pvi_plan *plan, int axis) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    return scale->step[axis] == 0
               ? 1
               : pvi_ceil_div(scale->phase[axis] + plan->extent[axis], scale->block[axis]);
}

/* The indices that a full block has on an axis. It is 1 on axes beyond the plan's rank. */
PVI_INLINE int64_t pvi_block_extent(const pvi_plan *plan, int axis) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    if (axis >= plan->rank) {
        return 1;
    }
    return scale->step[axis] == 0 ? plan->extent[axis]
                                  : pvi_min(scale->block[axis], plan->extent[axis]);
}

/* The components in a full block. */
PVI_INLINE int64_t pvi_count_in_block(const pvi_plan *plan) {
    int64_t count = 1;
    for (int axis = 0; axis < plan->rank; axis++) {
        count *= pvi_block_extent(plan, axis);
    }
    return count;
}

/* The first index of block `number` on an axis; for the number after the last, the extent. */
PVI_INLINE int64_t pvi_block_start(const pvi_plan *plan, int axis, int64_t number) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    if (number == 0 || scale->step[axis] == 0) {
        return number == 0 ? 0 : plan->extent[axis];
    }
    return pvi_min(number * scale->block[axis] - scale->phase[axis], plan->extent[axis]);
}

/* The value that a source leaves out, or NaN. Only for pv_measure() can it be that of a float. */
PVI_INLINE double pvi_missing_value(const pvi_conversion *conv) {
    return conv->from_missing ? (double)conv->missing : NAN;
}

/* The summary of one source code. `levels` is at an address that the caller can read. */
PVI_INLINE pvi_summary pvi_summary_of_code(const pvi_conversion *conv,
                                           const pvi_scale_config *config, const float *levels,
                                           uint64_t code, bool negates) {
    if (conv->from_missing && !pvi_is_float(conv->from) &&
        code == pvi_missing_code(conv, conv->from)) {
        return pvi_summary_of_value(NAN);
    }
    if (config->measures && pvi_is_long_integer(conv->from)) {
        return pvi_summary_of_long(conv->from, code);
    }
    const double value = config->measures && conv->level_count
                             ? levels[code]
                             : pvi_decode(conv->from, code, conv->in_f64);
    const bool is_left_out = (!config->measures && isinf(value)) ||
                             (pvi_is_float(conv->from) && value == pvi_missing_value(conv));
    return pvi_summary_of_value(is_left_out ? NAN : negates ? -value : value);
}

PVI_INLINE pvi_summary pvi_summary_at(const pvi_plan *plan, const pvi_scale_config *config,
                                      const float *levels, const int64_t *index) {
    return pvi_summary_of_code(&plan->conv, config, levels, pvi_source_at(plan, index),
                               plan->conv.conjugate && (pvi_ordinal_at(plan, index) & 1));
}

/* Computes one output of the block that holds `index`, from that block's summary, and stores it. */
PVI_INLINE void pvi_store_output_at(const pvi_plan *plan, const pvi_scale_config *config,
                                    int output, const int64_t *index, pvi_summary summary) {
    const double global_scale =
        plan->conv.has[PVI_GLOBAL_SCALE] ? pvi_param_at(plan, PVI_GLOBAL_SCALE, index) : 1;
    pvi_operand_store(plan, PVI_FIRST_PARAM + output, index,
                      pvi_output_code(config, output, summary, plan->conv.from, global_scale));
}

/* What messages call a pvi_statistic. */
const char *pvi_statistic_name(int statistic);

/* For a source of at most 8 bits, finds the value of each code, or NaN if it is not counted. */
void pvi_values_of_codes(float *values, const pvi_plan *plan, const pvi_scale_config *config);

/* Sets a box, counted in blocks, that holds all the blocks of the plan. */
void pvi_all_blocks(pvi_box *blocks, const pvi_plan *plan);

/* Starts a grid that counts blocks and not components, so that no box of it cuts a block. */
void pvi_grid_of_blocks(pvi_grid *grid, const pvi_plan *plan);

/* Finds the components of a box that is counted in blocks. */
void pvi_region_of_blocks(pvi_box *region, const pvi_plan *plan, const pvi_box *blocks);

/* Makes the simplified plan that only computes the scales. It follows the source's order in memory,
 * and may have fewer axes. */
void pvi_plan_without_dst(pvi_plan *reading, const pvi_plan *plan);

#endif
