/* The workers that compute statistics. Each reduces one slice at a time. Where a block tile has
 * several slices, they are joined in their own order, whichever threads have reduced them. */
#include "cpu/reduce/stats.h"

#include "cpu/reduce/outputs.h"
#include "cpu/reduce/reducer.h"
#include "cpu/schedule/stats.h"

#include <pthread.h>

typedef struct measuring {
    const pvi_bound_pass *bound;
    /* The number of the slice whose turn it is to be joined and written. Slices are handed out in
     * order, so a running thread always has it. */
    int64_t turn;
    pthread_mutex_t lock;
    pthread_cond_t turned;
} measuring;

static void wait_for_turn(measuring *job, int64_t number) {
    pthread_mutex_lock(&job->lock);
    while (job->turn != number) {
        pthread_cond_wait(&job->turned, &job->lock);
    }
    pthread_mutex_unlock(&job->lock);
}

static void end_turn(measuring *job) {
    pthread_mutex_lock(&job->lock);
    job->turn++;
    pthread_cond_broadcast(&job->turned);
    pthread_mutex_unlock(&job->lock);
}

/* Finds the components of one slice of a block tile. */
static void find_slice(pvi_box *region, const pvi_pass *pass, const pvi_box *blocks,
                       int64_t slice) {
    pvi_box cut;
    pvi_region_of_blocks(region, pass->plan, blocks);
    pvi_grid_box(&pass->reduction.slices, slice, &cut);
    for (int axis = 0; axis < pass->plan->rank; axis++) {
        region->first[axis] += cut.first[axis];
        region->extent[axis] = pvi_min(region->extent[axis], cut.extent[axis]);
    }
}

static void run_slice(measuring *job, pvi_reducer *reducer, pvi_output_writer *writer,
                      int64_t number) {
    const pvi_pass *pass = job->bound->pass;
    const pvi_reduction_schedule *schedule = &pass->reduction;
    const int64_t slices = pvi_grid_box_count(&schedule->slices);
    const int64_t slice = number % slices;
    pvi_box blocks = {0};
    pvi_box region = {0};
    pvi_grid_box(&schedule->block_tiles, number / slices, &blocks);
    find_slice(&region, pass, &blocks, slice);
    const int64_t count = pvi_box_count(&blocks, pass->plan->rank);
    pvi_summaries *summaries = &reducer->space->summaries;
    pvi_clear_summaries(summaries, count);
    pvi_reduce_region(reducer, &blocks, &region, true);
    if (schedule->commits_in_order) {
        wait_for_turn(job, number);
    }
    if (slices > 1) {
        pvi_summaries *merged = &job->bound->callers_workspace->reduction.merged_summaries;
        pvi_clear_summaries(merged, slice == 0 ? count : 0);
        reducer->kernels->join_summaries(merged, 0, summaries, 0, count,
                                         schedule->config->is_whole);
        summaries = merged;
    }
    if (slice == slices - 1) {
        pvi_write_stats(writer, &blocks, summaries);
    }
    if (schedule->commits_in_order) {
        end_turn(job);
    }
}

static void run_slices(void *context, pvi_workspace *workspace, pvi_part_queue *queue) {
    measuring *job = context;
    pvi_reducer reducer = pvi_bind_reducer(job->bound, workspace);
    pvi_output_writer writer;
    pvi_output_writer_bind(&writer, job->bound, workspace);
    pvi_box room;
    for (const pvi_box *part; (part = pvi_take_part(queue, &room));) {
        for (int64_t i = 0; i < part->extent[0]; i++) {
            run_slice(job, &reducer, &writer, part->first[0] + i);
        }
    }
}

void pvi_run_stats(pvi_bound_pass *bound) {
    measuring job = {bound, 0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    const pvi_box all = {.extent = {pvi_slice_count(&bound->pass->reduction)}};
    pvi_run_workers(bound, &all, run_slices, &job);
    pthread_cond_destroy(&job.turned);
    pthread_mutex_destroy(&job.lock);
}
