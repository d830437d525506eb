/* Chooses a conversion's tiles. If its pipes allow no good ones, an output goes by way of a
 * temporary file, or the input is held in memory. */
#include "cli/commands/convert/conversion.h"

static tiling_rules make_rules(const conversion *job) {
    tiling_rules rules = {.in = &job->in,
                          .out = &job->out,
                          .needs_whole_blocks = job->req->computes && !job->has_table,
                          .usual_bytes = job->memory.tile_bytes,
                          .limit_bytes = job->memory.work_bytes};
    rules.limit_bytes -= job->in.from.is_held ? job->in.from.window_bytes : 0;
    for (int which = 0; which < ROLE_GLOBAL_SCALE; which++) {
        const param *one = &job->param[which];
        const array *data = one->is_read ? &one->in.data : &one->out.data;
        rules.params[which] = one->is_read ? &one->in : NULL;
        rules.results[which] = one->is_computed && !job->has_table ? &one->out : NULL;
        for (int axis = 0; axis < data->rank; axis++) {
            if (data->cell[axis] != WHOLE_AXIS || rules.needs_whole_blocks) {
                rules.block[axis] = data->cell[axis];
            }
        }
    }
    return rules;
}

/* A second pass in long runs beats a single one that hops about the file to collect its blocks. */
static bool prefers_table(const conversion *job) {
    const box work = whole_box(job->in.data.rank, job->in.data.extent);
    if (!job->in.is_open_ended && box_size(&work) == 0) {
        return true;
    }
    tiling plan;
    tiling_rules rules = make_rules(job);
    rules.needs_slab = true;
    rules.limit_bytes = min_of(rules.limit_bytes, job->memory.table_bytes);
    return source_can_go_back(&job->in.from) && scales_fit_a_table(job) &&
           !tiling_plan(&plan, &rules);
}

static bool choose_tiles(conversion *job, tiling *plan) {
    const box work = whole_box(job->in.data.rank, job->in.data.extent);
    job->has_table = job->req->computes && prefers_table(job);
    const tiling_rules rules = make_rules(job);
    return tiling_plan(plan, &rules) || box_size(&work) == 0;
}

static const char *why_a_pipe_fails(const conversion *job) {
    if (job->req->computes) {
        return "a scale is computed from all of its block before any of that is quantized";
    }
    if (job->in.is_open_ended) {
        return "with a first extent of -1, each index of that axis is read whole";
    }
    return "this transpose or flip reads its input out of order";
}

/* Tiles between files can be square. */
static void spool_pipes(conversion *job) {
    output *outputs[MAX_OUTPUTS];
    const int count = conversion_outputs(job, outputs);
    for (int i = 0; i < count; i++) {
        sink_spool(&outputs[i]->to, outputs[i]->size_bytes);
    }
}

outcome conversion_choose_tiling(conversion *job, tiling *plan) {
    TRY(conversion_lay_out(job));
    if (choose_tiles(job, plan) && tiling_gathers_crumbs(plan, &job->in)) {
        spool_pipes(job);
    }
    if (choose_tiles(job, plan)) {
        return DONE;
    }
    TRY(conversion_hold_input(job, why_a_pipe_fails(job)));
    TRY(conversion_lay_out(job));
    return choose_tiles(job, plan)
               ? DONE
               : FAIL("the blocks or rows that must be worked on together do not fit in %.4g MiB; "
                      "write to a file and not a pipe, choose another --block, or raise --memory",
                      (double)job->req->memory_bytes / (1 << 20));
}
