/* The two kinds of worker for a conversion: the pipeline, and the reference loop. */
#include "cpu/run/convert.h"

#include "cpu/reference.h"

static void run_pipeline(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    const pvi_bound_pass *bound = context;
    pvi_pipeline *pipeline = &workspace->pipeline;
    pvi_pipeline_bind(pipeline, &bound->pass->pipeline, bound->pass->plan, bound->binding);
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        if (queue->parts) {
            pvi_pipeline_confine(pipeline, part);
        }
        pvi_pipeline_run(pipeline, part, 0);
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

void pvi_run_conversion(pvi_bound_pass *bound) {
    pvi_box whole;
    pvi_box_of_plan(&whole, bound->pass->plan);
    pvi_run_workers(bound, &whole, bound->pass->uses_reference ? run_reference : run_pipeline,
                    bound);
}
