/* Chooses the worker for a conversion, and has three of them: the pipeline, the reference loop, and
 * one that splits each box in two. */
#include "cpu/run/convert.h"

#include "base/large.h"
#include "cpu/reference.h"
#include "cpu/run/records.h"
#include "cpu/run/swizzle.h"
#include "cpu/schedule/turning.h"
#include "plan/records.h"

static void run_pipeline(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    const pvi_bound_pass *bound = context;
    pvi_pipeline *pipeline = &workspace->pipeline;
    pvi_pipeline_bind(pipeline, &bound->pass->pipeline, bound->pass->plan, bound->binding);
    pipeline->rows_ahead = bound->rows_ahead;
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        if (queue->parts) {
            pvi_pipeline_confine(pipeline, part);
        }
        if (pipeline->plan->record) {
            pvi_run_record_tiles(workspace, part);
        } else {
            pvi_pipeline_run(pipeline, part, 0);
        }
    }
    pvi_pipeline_finish(pipeline);
}

static void run_reference(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    (void)workspace;
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        pvi_plan plan;
        pvi_bound_plan_of(&plan, context, part);
        pvi_reference_run(&plan);
    }
}

static pvi_worker *unsplit_worker(const pvi_pass *pass) {
    return pass->swizzles ? pvi_run_swizzle : pass->uses_reference ? run_reference : run_pipeline;
}

/* Schedules and runs one half of a split plan on this thread. Neither half is split again. */
static void run_half(pvi_workspace *workspace, const pvi_plan *half, pvi_job_size least_size) {
    pvi_pass *pass = &workspace->split.pass;
    pvi_binding binding;
    pvi_binding_of(&binding, half);
    pvi_schedule_half(pass, half, least_size);
    pvi_box whole;
    pvi_box_of_plan(&whole, pass->plan);
    pvi_part_queue queue = {.whole = &whole};
    pvi_bound_pass bound = {pass, &binding, workspace, NULL};
    unsplit_worker(pass)(&bound, workspace, &queue);
}

static void run_box(pvi_workspace *workspace, pvi_job_size size) {
    pvi_split_space *split = &workspace->split;
    if (!split->part.record) {
        pvi_split_for_turning(&split->conversion, split->lanes, &split->other);
        run_half(workspace, &split->conversion, PVI_JOB_LARGE);
        run_half(workspace, &split->other, size);
        return;
    }
    const bool encodes = split->part.record_role == PVI_DST;
    pvi_plan_split_at_lanes(&split->conversion, split->lanes, &split->other);
    run_half(workspace, encodes ? &split->conversion : &split->other, PVI_JOB_TINY);
    run_half(workspace, encodes ? &split->other : &split->conversion, PVI_JOB_TINY);
}

static void run_split(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    const pvi_bound_pass *bound = context;
    pvi_split_space *split = &workspace->split;
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        pvi_bound_plan_of(&split->part, bound, part);
        pvi_grid grid;
        if (split->part.record) {
            const int64_t values = (int64_t)sizeof split->lanes / split->part.record->lane_bytes;
            pvi_grid_of_records(&grid, &split->part, (pvi_record_limits){values, INT64_MAX});
        } else {
            pvi_grid_for_turning(&grid, &split->part,
                                 pvi_is_always_large() ? PVI_TUNE_TEST_BOX_BYTES
                                                       : sizeof split->lanes);
        }
        for (int64_t number = 0; number < pvi_grid_box_count(&grid); number++) {
            pvi_box box;
            pvi_grid_box(&grid, number, &box);
            pvi_plan_of_box(&split->conversion, &split->part, &box);
            run_box(workspace, bound->pass->work.size);
        }
    }
}

void pvi_run_conversion(pvi_bound_pass *bound) {
    const pvi_pass *pass = bound->pass;
    pvi_box whole;
    pvi_box_of_plan(&whole, pass->plan);
    pvi_run_workers(bound, &whole, pass->is_split ? run_split : unsplit_worker(pass), bound);
}
