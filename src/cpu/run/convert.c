/* Chooses the worker for a conversion, and has three of them: the pipeline, the reference loop, and
 * one that splits a plan with records in two. */
#include "cpu/run/convert.h"

#include "cpu/reference.h"
#include "cpu/run/records.h"
#include "cpu/run/swizzle.h"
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
static void run_half(pvi_workspace *workspace, pvi_plan *half) {
    pvi_pass *pass = &workspace->split.pass;
    pvi_binding binding;
    half->threads = 1;
    pvi_binding_of(&binding, half);
    (void)pvi_schedule_passes(pass, half, NULL, false);
    pvi_box whole;
    pvi_box_of_plan(&whole, pass->plan);
    pvi_part_queue queue = {.whole = &whole};
    pvi_bound_pass bound = {pass, &binding, workspace, NULL};
    unsplit_worker(pass)(&bound, workspace, &queue);
}

static void run_split(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    pvi_split_space *split = &workspace->split;
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        pvi_bound_plan_of(&split->part, context, part);
        const bool encodes = split->part.record_role == PVI_DST;
        const int64_t values = (int64_t)sizeof split->lanes / split->part.record->lane_bytes;
        pvi_grid grid;
        pvi_grid_of_records(&grid, &split->part, (pvi_record_limits){values, INT64_MAX});
        for (int64_t number = 0; number < pvi_grid_box_count(&grid); number++) {
            pvi_box box;
            pvi_grid_box(&grid, number, &box);
            pvi_plan_of_box(&split->conversion, &split->part, &box);
            pvi_plan_split_at_lanes(&split->conversion, split->lanes, &split->records);
            run_half(workspace, encodes ? &split->conversion : &split->records);
            run_half(workspace, encodes ? &split->records : &split->conversion);
        }
    }
}

void pvi_run_conversion(pvi_bound_pass *bound) {
    const pvi_pass *pass = bound->pass;
    pvi_box whole;
    pvi_box_of_plan(&whole, pass->plan);
    pvi_run_workers(bound, &whole,
                    pass->is_split ? run_split : unsplit_worker(pass), bound);
}
