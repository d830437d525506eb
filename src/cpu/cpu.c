/* The entry points of the CPU back end. A job takes the direct path if it can, and is otherwise a
 * list of passes; one with indices is cut into chunks as it runs. A plain call schedules it and
 * runs it at once; a pvi_cpu_schedule keeps the same schedule for later. */
#include "cpu/cpu.h"

#include "base/error.h"
#include "base/large.h"
#include "cpu/indexed.h"
#include "cpu/reduce/scales.h"
#include "cpu/reduce/stats.h"
#include "cpu/run/convert.h"
#include "cpu/run/direct.h"
#include "cpu/schedule/padding.h"
#include "plan/indexed_scales.h"

#include <stdlib.h>

/* The copies that a kept list of passes points to, and the passes. */
typedef struct kept_passes {
    pvi_plan plan;
    union {
        pvi_scale_config config;
        pvi_record record;
    };
    bool computes_scales;
    int count; /* A plan with indices has none. */
    pvi_pass pass[];
} kept_passes;

struct pvi_cpu_schedule {
    kept_passes *passes; /* This is NULL if the direct path takes the job. */
    pvi_direct_schedule direct;
    pvi_levels levels;
};

/* ---- Running ---- */

static pv_status get_workspace(pvi_workspace **workspace) {
    *workspace = pvi_thread_workspace();
    return *workspace ? PV_OK
                      : PVI_FAIL(PV_ERR_MEMORY, "out of host memory for this thread's workspace");
}

pv_status pvi_cpu_reserve(void) {
    pvi_workspace *workspace;
    return get_workspace(&workspace);
}

static void run_passes(const pvi_pass *passes, int count, const pvi_binding *binding,
                       pvi_workspace *workspace) {
    for (const pvi_pass *pass = passes; pass < passes + count; pass++) {
        pvi_binding own = *binding;
        own.data[PVI_DST] = binding->data[pass->dst_role];
        pvi_bound_pass bound = {pass, &own, workspace, NULL};
        if (!pass->reduces) {
            pvi_run_conversion(&bound);
        } else if (pass->reduction.config->measures && !pass->uses_reference) {
            pvi_run_stats(&bound);
        } else {
            pvi_run_scales(&bound);
        }
    }
}

/* ---- Plain calls. The two ways are not inlined, so that neither pays for the other's frame. ----
 */

__attribute__((noinline)) static bool try_direct(const pvi_plan *plan) {
    pvi_direct_schedule direct;
    if (pvi_schedule_direct(&direct, plan)) {
        return false;
    }
    pvi_run_direct_rows(&direct, plan->operand[PVI_DST].data, plan->operand[PVI_SRC].data);
    return true;
}

__attribute__((noinline)) static pv_status schedule_and_run_passes(const pvi_plan *plan,
                                                                   const pvi_scale_config *config) {
    pvi_workspace *workspace;
    PVI_TRY(get_workspace(&workspace));
    const int count = pvi_schedule_passes(workspace->passes, plan, config, false);
    pvi_binding binding;
    pvi_binding_of(&binding, plan);
    run_passes(workspace->passes, count, &binding, workspace);
    return PV_OK;
}

/* ---- Plans with indices ---- */

pv_status pvi_cpu_check_indices(const pvi_plan *plan) {
    return pvi_check_indices(plan);
}

/* With a workspace, no stage can fail. */
__attribute__((noinline)) static pv_status compute_indexed_scales(const pvi_plan *plan,
                                                                  const pvi_scale_config *config,
                                                                  pvi_workspace *workspace) {
    uint8_t *scratch = malloc((size_t)pvi_indexed_scales_bytes(plan));
    if (!scratch) {
        return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for computing scales by index");
    }
    for (int number = 0; number < PVI_INDEXED_SCALES_STAGES; number++) {
        pvi_plan stage;
        if (!pvi_indexed_scales_stage(&stage, plan, scratch, number)) {
            continue;
        }
        if (pvi_plan_is_indexed(&stage)) {
            pvi_run_indexed(&stage, NULL, workspace);
        } else {
            (void)schedule_and_run_passes(&stage, number == PVI_REDUCE_STAGE ? config : NULL);
        }
    }
    free(scratch);
    return PV_OK;
}

__attribute__((noinline)) static pv_status run_with_indices(const pvi_plan *plan,
                                                            const pvi_scale_config *config) {
    pvi_workspace *workspace;
    PVI_TRY(pvi_check_indices(plan));
    PVI_TRY(get_workspace(&workspace));
    if (config && !pvi_chunks_compute_scales(plan, config)) {
        PVI_TRY(compute_indexed_scales(plan, config, workspace));
        config = NULL;
    }
    if (pvi_plan_has(plan, PVI_DST)) {
        pvi_run_indexed(plan, config, workspace);
    }
    return PV_OK;
}

/* ---- Any plan ---- */

pv_status pvi_cpu_run(const pvi_plan *plan, const pvi_scale_config *config) {
    if (pvi_plan_is_indexed(plan)) {
        return run_with_indices(plan, config);
    }
    return !config && try_direct(plan) ? PV_OK : schedule_and_run_passes(plan, config);
}

bool pvi_cpu_can_pad(const pvi_plan *plan, int64_t padding) {
    return pvi_pipeline_can_pad(plan, padding);
}

int64_t pvi_cpu_buffer_bytes(const pvi_plan *plan) {
    pvi_work work;
    pvi_measure_work(&work, plan, false);
    return pvi_is_always_large() ? PVI_TUNE_TEST_CHUNK_BYTES
           : work.threads == 1   ? PVI_TUNE_OVERLAP_BUFFER_BYTES
                                 : (int64_t)work.threads * PVI_TUNE_CHOSEN_THREAD_BYTES;
}

pvi_kernel_choice pvi_cpu_explain(const pvi_plan *plan, const pvi_scale_config *config) {
    if (pvi_plan_is_indexed(plan)) {
        return (pvi_kernel_choice){
            "cpu.indexed",
            config && !pvi_chunks_compute_scales(plan, config)
                ? "the scales take a pass of their own, since no chunk of steps holds whole blocks"
                : "",
            0, false};
    }
    pvi_direct_schedule direct;
    const char *obstacle = config ? "" : pvi_schedule_direct(&direct, plan);
    if (obstacle) {
        return pvi_explain_passes(plan, config, obstacle);
    }
    return direct.kernel
               ? (pvi_kernel_choice){"cpu.direct", "", 0, false}
               : (pvi_kernel_choice){"cpu.direct_chain",
                                     "no single kernel converts these types and row lengths", 0,
                                     false};
}

/* ---- Kept schedules ---- */

/* Takes the addresses out of a plan. A plan that counts still needs a pointer that says so. */
static void unbind(pvi_plan *plan) {
    static uint64_t unused_counter;
    pvi_plan_bind(plan, &(const pvi_binding){.clipped = &unused_counter});
}

/* Returns NULL if memory has run out. */
static kept_passes *keep_passes(const pvi_plan *plan, const pvi_scale_config *config) {
    kept_passes *kept =
        malloc(sizeof *kept + (size_t)pvi_max_passes(plan, config) * sizeof kept->pass[0]);
    if (!kept) {
        return NULL;
    }
    kept->plan = *plan;
    if (config) {
        kept->config = *config;
    } else if (plan->record) {
        kept->plan.record = memcpy(&kept->record, plan->record, pvi_record_size(plan->record));
    }
    kept->computes_scales = config != NULL;
    kept->count =
        pvi_plan_is_indexed(plan)
            ? 0
            : pvi_schedule_passes(kept->pass, &kept->plan, config ? &kept->config : NULL, true);
    unbind(&kept->plan);
    for (pvi_pass *pass = kept->pass; pass < kept->pass + kept->count; pass++) {
        if (pass->plan == &pass->derived) {
            unbind(&pass->derived);
        }
    }
    return kept;
}

/* Returns false if memory has run out. */
static bool fill_schedule(pvi_cpu_schedule *schedule, const pvi_plan *given,
                          const pvi_scale_config *config) {
    pvi_plan plan = *given;
    if (plan.conv.level_count > 0) {
        schedule->levels = *given->levels;
    }
    plan.levels = &schedule->levels;
    const bool is_direct = !config && !pvi_schedule_direct(&schedule->direct, &plan);
    schedule->passes = is_direct ? NULL : keep_passes(&plan, config);
    return is_direct || schedule->passes;
}

pv_status pvi_cpu_schedule_create(pvi_cpu_schedule **schedule, const pvi_plan *plan,
                                  const pvi_scale_config *config) {
    *schedule = malloc(sizeof **schedule);
    if (*schedule && fill_schedule(*schedule, plan, config)) {
        return PV_OK;
    }
    free(*schedule);
    *schedule = NULL;
    return PVI_FAIL(PV_ERR_MEMORY, "out of host memory for a schedule");
}

__attribute__((noinline)) static pv_status run_kept_indices(const kept_passes *kept,
                                                            const pvi_binding *binding) {
    pvi_plan plan = kept->plan;
    pvi_plan_bind(&plan, binding);
    return run_with_indices(&plan, kept->computes_scales ? &kept->config : NULL);
}

/* It is not inlined, so that a direct run has next to no frame. */
__attribute__((noinline)) static pv_status run_kept_passes(const kept_passes *kept,
                                                           const pvi_binding *binding) {
    pvi_workspace *workspace;
    PVI_TRY(get_workspace(&workspace));
    run_passes(kept->pass, kept->count, binding, workspace);
    return PV_OK;
}

pv_status pvi_cpu_schedule_run(const pvi_cpu_schedule *schedule, const pvi_binding *binding) {
    if (schedule->passes) {
        return (schedule->passes->count == 0 ? run_kept_indices : run_kept_passes)(schedule->passes,
                                                                                   binding);
    }
    pvi_run_direct_rows(&schedule->direct, binding->data[PVI_DST], binding->data[PVI_SRC]);
    return PV_OK;
}

void pvi_cpu_schedule_destroy(pvi_cpu_schedule *schedule) {
    if (schedule) {
        free(schedule->passes);
        free(schedule);
    }
}
