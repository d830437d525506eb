/* Computing scales: in one pass with the quantizing or before it, and on how many threads. */
#include "cpu/cells.h"
#include "cpu/cpu.h"
#include "cpu/reference.h"
#include "cpu/threads.h"
#include "cpu/work.h"

#include <pthread.h>

typedef struct scale_work {
    pvi_work work;
    const pvi_scale_config *config;
    pvi_box blocks; /* all of them */
} scale_work;

static void run_here(const pvi_plan *plan, const pvi_scale_config *config, pvi_job_size size) {
    if (!pvi_run_cells(plan, config, size)) {
        pvi_reference_scales(plan, config);
        if (pvi_plan_has(plan, PVI_DST)) {
            pvi_reference_run(plan);
        }
    }
}

/* ---- Many blocks: each thread takes whole ones ---- */

static void run_blocks(void *context, int64_t number) {
    const scale_work *job = context;
    pvi_box blocks;
    pvi_box region;
    pvi_plan part;
    pvi_grid_box(&job->work.parts, number, &blocks);
    pvi_region_of_blocks(&region, job->work.plan, &blocks);
    pvi_plan_of_box(&part, job->work.plan, &region);
    run_here(&part, job->config, job->work.size);
}

/* The parts count blocks. */
static bool parts_own_bytes(const pvi_plan *plan, const pvi_grid *parts) {
    const pvi_operand *scale = &plan->operand[PVI_SCALE_ROLE];
    pvi_grid regions = *parts;
    bool is_regular = true;
    for (int axis = 0; axis < plan->rank; axis++) {
        regions.extent[axis] = plan->extent[axis];
        regions.size[axis] = pvi_block_start(plan, axis, parts->size[axis]);
        is_regular &= scale->phase[axis] == 0 || (parts->whole >> axis & 1);
    }
    const uint32_t outputs =
        1U << PVI_DST | 1U << PVI_LOW | 1U << PVI_SCALE_ROLE | 1U << PVI_ZERO_POINT_ROLE;
    return !pvi_operands_may_share_bytes(plan, outputs) && pvi_grid_owns_bytes(parts, scale) &&
           (!pvi_plan_has(plan, PVI_ZERO_POINT_ROLE) ||
            pvi_grid_owns_bytes(parts, &plan->operand[PVI_ZERO_POINT_ROLE])) &&
           (!pvi_plan_has(plan, PVI_DST) ||
            (is_regular && pvi_grid_owns_bytes(&regions, &plan->operand[PVI_DST]))) &&
           (!plan->low_is_dst || pvi_grid_owns_bytes(&regions, &plan->operand[PVI_LOW]));
}

/* Returns false, with nothing done, if the threads would share a byte or have too little to do. */
static bool share_blocks(scale_work *job) {
    pvi_work *work = &job->work;
    pvi_block_grid_init(&work->parts, work->plan, pvi_work_part_size(work), INT64_MAX);
    const int64_t part_count = pvi_grid_box_count(&work->parts);
    const bool are_few = pvi_box_count(&job->blocks, work->plan->rank) <= PVI_MAX_BLOCKS;
    if ((are_few && part_count < work->threads) || !parts_own_bytes(work->plan, &work->parts)) {
        return false;
    }
    pvi_run_tasks(work->threads, run_blocks, job, 0, 1, part_count);
    return true;
}

/* ---- Few blocks: each thread measures a part of them all ---- */

typedef struct shared_reach {
    const scale_work *job;
    pthread_mutex_t lock;
    bool failed;
    pvi_cell_reach reach;
} shared_reach;

static void measure_part(void *context, int64_t number) {
    shared_reach *shared = context;
    const scale_work *job = shared->job;
    const pvi_plan *plan = job->work.plan;
    const pvi_float_kernels *kernels = &pvi_kernels_current()->floats[job->config->in_f64];
    const int64_t block_count = pvi_box_count(&job->blocks, plan->rank);
    pvi_box region;
    pvi_cell_reach reach;
    pvi_grid_box(&job->work.parts, number, &region);
    const bool measured = pvi_measure_region(&reach, plan, job->config, job->work.size, &region);

    pthread_mutex_lock(&shared->lock);
    shared->failed |= !measured;
    if (measured) {
        kernels->minmax((pvi_minmax){shared->reach.above, NULL}, reach.above, 1, 1, block_count);
        kernels->minmax((pvi_minmax){shared->reach.below, NULL}, reach.below, 1, 1, block_count);
    }
    pthread_mutex_unlock(&shared->lock);
}

__attribute__((noinline)) static void write_all(const scale_work *job, pvi_cell_reach *reach) {
    pvi_grid one_cell;
    pvi_scale_writer writer;
    pvi_block_grid_init(&one_cell, job->work.plan, INT64_MAX, PVI_MAX_BLOCKS);
    pvi_scale_writer_init(&writer, job->work.plan, job->config, &one_cell);
    pvi_write_scales(&writer, &job->blocks, pvi_reach_at(reach, job->config, 0));
}

/* Returns false, with nothing done, if there are too many blocks. */
__attribute__((noinline)) static bool share_components(scale_work *job) {
    if (pvi_box_count(&job->blocks, job->work.plan->rank) > PVI_MAX_BLOCKS) {
        return false;
    }
    shared_reach shared = {.job = job, .lock = PTHREAD_MUTEX_INITIALIZER};
    const int64_t part_count = pvi_work_divide(&job->work, false);
    pvi_run_tasks(job->work.threads, measure_part, &shared, 0, 1, part_count);
    pthread_mutex_destroy(&shared.lock);
    if (!shared.failed) {
        write_all(job, &shared.reach);
    }
    return !shared.failed;
}

/* ---- Choosing ---- */

static void begin(scale_work *job, const pvi_plan *plan, const pvi_scale_config *config) {
    pvi_work_measure(&job->work, plan);
    job->config = config;
    pvi_all_blocks(&job->blocks, plan);
}

static void write_scales_only(const pvi_plan *whole, const pvi_scale_config *config) {
    pvi_plan plan;
    pvi_plan_without_dst(&plan, whole);
    scale_work job;
    begin(&job, &plan, config);
    if (job.work.threads == 1 || (!share_blocks(&job) && !share_components(&job))) {
        run_here(&plan, config, job.work.size);
    }
}

static bool run_in_one_pass(const pvi_plan *plan, const pvi_scale_config *config) {
    scale_work job;
    begin(&job, plan, config);
    if (job.work.threads > 1) {
        return share_blocks(&job);
    }
    run_here(plan, config, job.work.size);
    return true;
}

void pvi_cpu_scales(const pvi_plan *plan, const pvi_scale_config *config) {
    if (!pvi_plan_has(plan, PVI_DST)) {
        write_scales_only(plan, config);
    } else if (!pvi_cells_are_small(plan) || !run_in_one_pass(plan, config)) {
        write_scales_only(plan, config);
        pvi_cpu_convert(plan);
    }
}
