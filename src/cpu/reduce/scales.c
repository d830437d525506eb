/* The workers that compute scales. Where blocks are many, each worker takes whole blocks. Where
 * they are few, each reduces a part of them all, and the ranges are merged. */
#include "cpu/reduce/scales.h"

#include "cpu/reduce/outputs.h"
#include "cpu/reduce/reducer.h"
#include "cpu/reference.h"

#include <pthread.h>

/* ---- Parts of whole blocks ---- */

static void run_block_tiles(pvi_reducer *reducer, pvi_output_writer *writer, const pvi_box *part) {
    const pvi_plan *plan = reducer->pipeline->plan;
    const pvi_scale_config *config = reducer->schedule->config;
    const pvi_grid *block_tiles = &reducer->schedule->block_tiles;
    const bool quantizes = pvi_plan_has(plan, PVI_DST);
    pvi_box blocks = {0};
    pvi_box region = {0};
    pvi_grid_first(block_tiles, part, &blocks);
    pvi_region_of_blocks(&region, plan, &blocks);
    for (bool more = true; more;) {
        pvi_clear_ranges(&reducer->space->ranges, config, pvi_box_count(&blocks, plan->rank));
        pvi_reduce_region(reducer, &blocks, &region, !quantizes);
        pvi_write_scales(writer, &blocks, pvi_ranges_from(&reducer->space->ranges, config, 0));
        const pvi_box reduced = region;
        more = pvi_grid_next(block_tiles, part, &blocks);
        pvi_region_of_blocks(&region, plan, &blocks);
        if (quantizes) {
            /* Quantizing reads from the cache, so it can prefetch the next block tile meanwhile. */
            pvi_pipeline_run(reducer->pipeline, &reduced,
                             pvi_tile_bit(reducer->pipeline, &region, PVI_SRC) -
                                 pvi_tile_bit(reducer->pipeline, &reduced, PVI_SRC));
        }
    }
}

static void run_whole_blocks(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    const pvi_bound_pass *bound = context;
    pvi_reducer reducer = pvi_bind_reducer(bound, workspace);
    pvi_output_writer writer;
    pvi_output_writer_bind(&writer, bound, workspace);
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        if (queue->parts) {
            pvi_box region;
            pvi_region_of_blocks(&region, bound->pass->plan, part);
            pvi_pipeline_confine(reducer.pipeline, &region);
        }
        run_block_tiles(&reducer, &writer, part);
    }
    pvi_pipeline_finish(reducer.pipeline);
}

static void run_reference(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    (void)workspace;
    const pvi_bound_pass *bound = context;
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        pvi_box region;
        pvi_plan plan;
        pvi_region_of_blocks(&region, bound->pass->plan, part);
        pvi_bound_plan_of(&plan, bound, &region);
        pvi_reference_scales(&plan, bound->pass->reduction.config);
        if (pvi_plan_has(&plan, PVI_DST)) {
            pvi_reference_run(&plan);
        }
    }
}

/* ---- Parts that cut through blocks ---- */

typedef struct merging {
    const pvi_bound_pass *bound;
    const pvi_box *blocks; /* All of them. */
    int64_t block_count;
    pthread_mutex_t lock; /* It guards the caller's merged ranges. */
} merging;

static void merge_maxima(void *merged, const void *found, int64_t count, bool in_f64) {
    for (int64_t i = 0; i < count; i++) {
        pvi_raise_maximum(merged, i, pvi_float_at(found, i, in_f64), in_f64);
    }
}

static void reduce_and_merge(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    merging *job = context;
    pvi_reducer reducer = pvi_bind_reducer(job->bound, workspace);
    const pvi_scale_config *config = reducer.schedule->config;
    pvi_clear_ranges(&reducer.space->ranges, config, job->block_count);
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        pvi_reduce_region(&reducer, job->blocks, part, true);
    }

    pvi_block_ranges *merged = &job->bound->callers_workspace->reduction.merged_ranges;
    pthread_mutex_lock(&job->lock);
    merge_maxima(merged->max, reducer.space->ranges.max, job->block_count, config->in_f64);
    merge_maxima(merged->negated_min, reducer.space->ranges.negated_min, job->block_count,
                 config->in_f64);
    pthread_mutex_unlock(&job->lock);
}

static void run_merging(const pvi_bound_pass *bound, const pvi_box *blocks) {
    const pvi_plan *plan = bound->pass->plan;
    const pvi_scale_config *config = bound->pass->reduction.config;
    pvi_block_ranges *merged = &bound->callers_workspace->reduction.merged_ranges;
    merging job = {bound, blocks, pvi_box_count(blocks, plan->rank), PTHREAD_MUTEX_INITIALIZER};
    pvi_box whole;
    pvi_box_of_plan(&whole, plan);
    pvi_clear_ranges(merged, config, job.block_count);
    pvi_run_workers(bound, &whole, reduce_and_merge, &job);
    pthread_mutex_destroy(&job.lock);

    pvi_output_writer writer;
    pvi_output_writer_bind(&writer, bound, bound->callers_workspace);
    pvi_write_scales(&writer, blocks, pvi_ranges_from(merged, config, 0));
}

void pvi_run_scales(pvi_bound_pass *bound) {
    pvi_box blocks;
    pvi_all_blocks(&blocks, bound->pass->plan);
    if (bound->pass->reduction.merges_ranges) {
        run_merging(bound, &blocks);
    } else {
        pvi_run_workers(bound, &blocks,
                        bound->pass->uses_reference ? run_reference : run_whole_blocks, bound);
    }
}
