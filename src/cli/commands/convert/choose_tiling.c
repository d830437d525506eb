/* Chooses a conversion's tiles. If its pipes allow no good ones, an output goes by way of a
 * temporary file, or the input is held in memory. */
#include "cli/commands/convert/conversion.h"

#include <string.h>

static tiling_needs needs_of(const conversion *job) {
    tiling_needs needs = {.in = &job->in,
                          .out = &job->out,
                          .whole_blocks = job->req->computes && !job->computes_ahead,
                          .preferred_bytes = job->memory.tile_bytes,
                          .limit_bytes = job->memory.work_bytes};
    memcpy(needs.padded, job->padded, sizeof needs.padded);
    needs.limit_bytes -= job->in.from.is_held ? job->in.from.window_bytes : 0;
    for (int which = 0; which < ROLE_GLOBAL_SCALE; which++) {
        const param *one = &job->param[which];
        const array *data = one->is_read ? &one->in.data : &one->out.data;
        needs.params[which] = one->is_read ? &one->in : NULL;
        needs.computed[which] = one->is_computed && !job->computes_ahead ? &one->out : NULL;
        for (int axis = 0; axis < data->rank; axis++) {
            if (data->block[axis] != WHOLE_AXIS || needs.whole_blocks) {
                needs.block[axis] = data->block[axis];
            }
        }
    }
    return needs;
}

/* Tells whether to compute the scales in a pass of their own. Two passes in long runs are faster
 * than one that seeks about the file to collect whole blocks. */
static bool prefers_two_passes(const conversion *job) {
    const box work = whole_box(job->in.data.rank, job->in.data.extent);
    if (!job->in.is_open_ended && box_size(&work) == 0) {
        return true;
    }
    tiling tiles;
    tiling_needs needs = needs_of(job);
    needs.slab = true;
    needs.limit_bytes = min_of(needs.limit_bytes, job->memory.table_bytes);
    return source_can_go_back(&job->in.from) && scales_fit_in_memory(job) &&
           !tiling_choose(&tiles, &needs);
}

static bool try_tiling(conversion *job, tiling *tiles) {
    const box work = conversion_work(job);
    job->computes_ahead = job->req->computes && prefers_two_passes(job);
    const tiling_needs needs = needs_of(job);
    return tiling_choose(tiles, &needs) || box_size(&work) == 0;
}

static const char *why_a_pipe_fails(const conversion *job) {
    if (job->req->computes) {
        return "a scale is computed from all of its block before any of that is quantized";
    }
    if (job->in.take) {
        return "--take reads its input out of order";
    }
    if (job->in.is_open_ended) {
        return "with a first extent of -1, each index of that axis is read whole";
    }
    return "this transpose or flip reads its input out of order";
}

/* Sends piped outputs through temporary files, so that the tiles can be square and need not be
 * slabs. */
static void spool_pipes(conversion *job) {
    output *outputs[MAX_OUTPUTS];
    const int count = conversion_outputs(job, outputs);
    for (int i = 0; i < count; i++) {
        sink_spool(&outputs[i]->to, outputs[i]->size_bytes);
    }
}

outcome conversion_choose_tiling(conversion *job, tiling *tiles) {
    TRY(conversion_lay_out(job));
    if (try_tiling(job, tiles) && tiling_makes_tiny_reads(tiles, &job->in)) {
        spool_pipes(job);
    }
    if (try_tiling(job, tiles)) {
        return DONE;
    }
    TRY(conversion_hold_input(job, why_a_pipe_fails(job)));
    TRY(conversion_lay_out(job));
    return try_tiling(job, tiles)
               ? DONE
               : FAIL("the blocks or rows that must be worked on together do not fit in %.4g MiB; "
                      "write to a file and not a pipe, choose another --block, or raise --memory",
                      (double)job->req->memory_bytes / (1 << 20));
}
