/* Splits a job into passes, and rewrites its plan where an equivalent one runs faster. */
#include "cpu/schedule/passes.h"

#include "cpu/schedule/stats.h"
#include "cpu/schedule/turning.h"
#include "plan/records.h"

enum {
    NIBBLE_BITS = 4 /* The bits that index a table in one shuffle. */
};

/* ---- Equivalent plans ---- */

static bool has_byte_rows(const pvi_plan *plan, int role) {
    const pvi_operand *operand = &plan->operand[role];
    const int64_t stray_bits = operand->start | plan->extent[0] * operand->format.bits |
                               pvi_step_bits(operand, 1, plan->rank);
    return operand->step[0] == operand->format.bits && (stray_bits & 7) == 0;
}

/* Whether the plan copies packed rows that are whole bytes, and so need not unpack them. */
static bool is_packed_copy(const pvi_plan *plan) {
    const pvi_format format = plan->operand[PVI_DST].format;
    return pvi_plan_moves_bits(plan) && plan->padding == 0 && !pvi_is_lane_format(format) &&
           format.bits == plan->conv.to.bits && format.bits == plan->operand[PVI_SRC].format.bits &&
           has_byte_rows(plan, PVI_DST) && has_byte_rows(plan, PVI_SRC);
}

/* Whether the plan converts dense codes of 1 or 2 bits to at most 4, which would otherwise be many
 * lanes for few bytes. */
static bool can_group_codes(const pvi_plan *plan) {
    const pvi_operand *dst = &plan->operand[PVI_DST];
    const pvi_operand *src = &plan->operand[PVI_SRC];
    return plan->roles == (1U << PVI_DST | 1U << PVI_SRC) && !plan->record && !plan->lists &&
           plan->padding == 0 && !pvi_program_obstacle(plan) && plan->conv.from.bits <= 2 &&
           plan->conv.to.bits <= 4 && !plan->clipped && plan->conv.action != PVI_KEEP_BITS &&
           src->step[0] == plan->conv.from.bits && dst->step[0] == plan->conv.to.bits &&
           dst->format.bits == plan->conv.to.bits &&
           plan->extent[0] * src->step[0] % NIBBLE_BITS == 0;
}

/* Makes a plan whose elements are nibbles of codes. Only a lookup table can run it: see
 * add_nibble_table() in steps.c, which turns each nibble into the results of all its codes. */
static void group_codes(pvi_plan *grouped, const pvi_plan *plan) {
    const int count = NIBBLE_BITS / plan->conv.from.bits;
    *grouped = *plan;
    grouped->extent[0] /= count;
    for (int role = PVI_DST; role <= PVI_SRC; role++) {
        pvi_operand *operand = &grouped->operand[role];
        operand->format.bits = (uint8_t)(operand->format.bits * count);
        operand->step[0] *= count;
    }
    pvi_plan_simplify(grouped);
}

/* ---- Passes ---- */

static bool must_split(const pvi_plan *plan) {
    return plan->record && (!pvi_values_are_dense(plan) || pvi_chain_obstacle(plan));
}

static const char *obstacle_of(const pvi_plan *plan, const pvi_scale_config *config) {
    return config ? pvi_reduction_obstacle(plan, config) : pvi_chain_obstacle(plan);
}

static void begin_pass(pvi_pass *pass, const pvi_plan *plan, const pvi_scale_config *config) {
    pass->plan = plan;
    pass->dst_role = PVI_DST;
    pass->reduces = config != NULL;
    pass->reduction.config = config;
    pass->uses_reference = obstacle_of(plan, config) != NULL;
    pass->is_split = must_split(plan);
    pass->swizzles = false;
}

/* Finishes the pass of a conversion whose work is measured. Returns false if its threads cannot
 * write both pieces. */
static bool schedule_conversion(pvi_pass *pass, const pvi_plan *plan) {
    if (pass->work.threads > 1 && !pvi_share_conversion(&pass->work, plan)) {
        return false;
    }
    begin_pass(pass, plan, NULL);
    if (!pass->uses_reference && !pass->is_split) {
        pvi_schedule_pipeline(&pass->pipeline, plan, pass->work.size,
                              pass->work.threads > 1 ? pass->work.parts.size : plan->extent, 0);
    }
    return true;
}

/* Returns the plan, or an equivalent one in `derived` that runs faster at this size. */
static const pvi_plan *rewrite(pvi_plan *derived, const pvi_plan *plan, pvi_job_size size) {
    if (is_packed_copy(plan)) {
        pvi_plan_regroup_copy(derived, plan, 8);
    } else if (size > PVI_JOB_TINY && can_group_codes(plan)) {
        group_codes(derived, plan);
    } else {
        return plan;
    }
    return derived;
}

static bool try_swizzle(pvi_pass *pass, const pvi_plan *plan, bool is_reused) {
    begin_pass(pass, plan, NULL);
    pass->swizzles = pvi_schedule_swizzle(&pass->swizzle, plan, &pass->work, is_reused);
    return pass->swizzles;
}

static bool turns(const pvi_plan *plan, pvi_job_size size) {
    return pvi_should_turn(plan, size) && !pvi_chain_obstacle(plan);
}

static int add_conversion(pvi_pass *passes, const pvi_plan *plan, bool is_kept) {
    pvi_pass *pass = passes;
    pvi_measure_work(&pass->work, plan, is_kept);
    plan = rewrite(&pass->derived, plan, pass->work.size);
    if (try_swizzle(pass, plan, !is_kept && pass->swizzles)) {
        return 1;
    }
    if (turns(plan, pass->work.size)) {
        pass->is_split = true;
        if (pass->work.threads > 1) {
            (void)pvi_share_conversion(&pass->work, plan);
        }
        return 1;
    }
    if (schedule_conversion(pass, plan)) {
        return 1;
    }
    passes[1].work = pass->work;
    for (int i = 0; i < 2; i++) {
        const int role = i == 0 ? PVI_DST : PVI_LOW;
        pvi_plan_piece(&passes[i].derived, plan, role);
        (void)schedule_conversion(&passes[i], &passes[i].derived);
        passes[i].dst_role = role;
    }
    return 2;
}

static void finish_scales(pvi_pass *pass, bool merges_ranges) {
    pass->reduction.merges_ranges = merges_ranges;
    if (!pass->uses_reference) {
        pvi_schedule_scales(&pass->reduction, &pass->pipeline, pass->plan, &pass->work);
    }
}

/* Returns NULL if one pass computes the scales and quantizes, and otherwise says why not. */
static const char *try_one_pass(pvi_work *work, const pvi_plan *plan,
                                const pvi_scale_config *config, bool is_kept) {
    if (!pvi_plan_has(plan, PVI_DST)) {
        return "";
    }
    pvi_measure_work(work, plan, is_kept);
    return pvi_share_one_pass(work, plan, config);
}

int pvi_schedule_passes(pvi_pass *passes, const pvi_plan *plan, const pvi_scale_config *config,
                        bool is_kept) {
    if (!config) {
        return add_conversion(passes, plan, is_kept);
    }
    pvi_pass *pass = passes;
    if (!try_one_pass(&pass->work, plan, config, is_kept)) {
        begin_pass(pass, plan, config);
        finish_scales(pass, false);
        return 1;
    }
    pvi_plan_without_dst(&pass->derived, plan);
    begin_pass(pass, &pass->derived, config);
    pvi_measure_work(&pass->work, pass->plan, is_kept);
    if (config->measures && !pass->uses_reference) {
        pvi_turn_short_runs(&pass->derived);
        pvi_schedule_stats(&pass->reduction, &pass->pipeline, pass->plan, &pass->work);
    } else {
        finish_scales(pass,
                      pvi_share_scales(&pass->work, pass->plan, config, !pass->uses_reference));
    }
    return pvi_plan_has(plan, PVI_DST) ? 1 + add_conversion(passes + 1, plan, is_kept) : 1;
}

bool pvi_chunk_computes_scales(const pvi_plan *plan, const pvi_scale_config *config) {
    pvi_work work = {.threads = 1};
    return pvi_plan_has(plan, PVI_DST) && !pvi_share_one_pass(&work, plan, config);
}

void pvi_schedule_chunk(pvi_pass *pass, const pvi_plan *plan, const pvi_scale_config *config,
                        pvi_job_size size) {
    pass->work.size = size;
    pass->work.threads = 1;
    if (config) {
        begin_pass(pass, plan, config);
        finish_scales(pass, false);
    } else {
        (void)schedule_conversion(pass, rewrite(&pass->derived, plan, pass->work.size));
    }
}

void pvi_schedule_half(pvi_pass *pass, const pvi_plan *plan, pvi_job_size least_size) {
    pvi_measure_work(&pass->work, plan, false);
    pass->work.size = pass->work.size > least_size ? pass->work.size : least_size;
    pass->work.threads = 1;
    plan = rewrite(&pass->derived, plan, pass->work.size);
    if (!try_swizzle(pass, plan, false)) {
        (void)schedule_conversion(pass, plan);
    }
}

/* It is not inlined, so that its large frame is apart from the caller's plan. */
__attribute__((noinline)) static bool can_swizzle(const pvi_plan *plan, pvi_work *work) {
    pvi_swizzle_schedule swizzle;
    return pvi_schedule_swizzle(&swizzle, plan, work, false);
}

static pvi_kernel_choice explain_conversion(const pvi_plan *plan, const char *direct_obstacle) {
    pvi_plan derived;
    pvi_work work;
    pvi_measure_work(&work, plan, false);
    plan = rewrite(&derived, plan, work.size);
    if (can_swizzle(plan, &work)) {
        return (pvi_kernel_choice){"cpu.swizzle", "", 0, false};
    }
    return turns(plan, work.size) ? (pvi_kernel_choice){"cpu.transpose_two_steps", "", 0, false}
                                  : (pvi_kernel_choice){"cpu.pipeline", direct_obstacle, 0, false};
}

pvi_kernel_choice pvi_explain_passes(const pvi_plan *plan, const pvi_scale_config *config,
                                     const char *direct_obstacle) {
    if (must_split(plan)) {
        return (pvi_kernel_choice){"cpu.records_two_steps",
                                   "one step needs rows of values that are dense and run forward",
                                   0, false};
    }
    if (plan->record) {
        return (pvi_kernel_choice){"cpu.records", "", 0, false};
    }
    const char *obstacle = obstacle_of(plan, config);
    if (obstacle) {
        return (pvi_kernel_choice){"cpu.reference", obstacle, 0, false};
    }
    if (!config) {
        return explain_conversion(plan, direct_obstacle);
    }
    if (!pvi_plan_has(plan, PVI_DST)) {
        return (pvi_kernel_choice){config->measures ? "cpu.stats" : "cpu.scales", "", 0, false};
    }
    pvi_work work;
    obstacle = try_one_pass(&work, plan, config, false);
    return obstacle ? (pvi_kernel_choice){"cpu.scales_two_passes", obstacle, 0, false}
                    : (pvi_kernel_choice){"cpu.scales_one_pass", "", 0, false};
}
