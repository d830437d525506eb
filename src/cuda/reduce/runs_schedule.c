/* Shapes a launch of the runs kernel: cuts blocks into parts, and sizes the teams that read them.
 */
#include "cuda/reduce/summaries.h"
#include "cuda/tuning.h"

/* A run takes a thread for each chunk at most, and its ends count as a load each. */
static int64_t chunks_in_run(int64_t length, int bits) {
    return pvi_ceil_div(length * bits, PVI_CHUNK_BITS);
}

/* Cuts each block into pieces of about `room` chunks, from the fastest axis up, and returns how
 * many. */
static int64_t cut_pieces(pvi_runs_args *args, int64_t room, int bits) {
    int64_t pieces = 1;
    for (int axis = 0; axis < PVI_ROW_AXES; axis++) {
        const int64_t block = args->src.block[axis];
        const int64_t units = axis == 0 ? chunks_in_run(block, bits) : block;
        int64_t size = pvi_ceil_div(units, pvi_ceil_div(units, room));
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a block is never empty
        room = pvi_max(room / size, 1);
        if (axis == 0) {
            size = size < units ? pvi_round_up(size, PVI_BLOCK_THREADS) * PVI_CHUNK_BITS / bits
                                : block;
        }
        args->piece[axis] = size;
        args->piece_count[axis] = pvi_make_divisor(pvi_min(pvi_ceil_div(block, size), INT32_MAX));
        pieces *= pvi_ceil_div(block, size);
    }
    return pieces;
}

/* The chunks that a thread should read: many, unless that would leave the GPU with few threads. */
static int64_t chunks_for_thread(int64_t all_chunks) {
    const int64_t each = all_chunks / PVI_REDUCE_WAVE_THREAD_BLOCKS / PVI_BLOCK_THREADS;
    return pvi_is_always_large() ? PVI_RUNS_STRIP_CHUNKS
                                 : pvi_min(pvi_max(each, 1), PVI_RUNS_THREAD_CHUNKS);
}

static void shape_teams(pvi_runs_args *args, int64_t each, int bits) {
    const int64_t run = chunks_in_run(args->piece[0], bits);
    const int64_t rows = args->piece[1];
    const int64_t chunks = run * rows * args->piece[2];
    /* A few threads share even a short run, so that they read whole sectors and cache lines. */
    const uint32_t least = (uint32_t)pvi_min(pvi_team_shift_for(run, PVI_RUNS_STRIP_CHUNKS),
                                             PVI_RUNS_LEAST_TEAM_SHIFT);
    args->team_shift =
        (uint32_t)pvi_max(pvi_team_shift_for(chunks, args->pieces > 1 ? 1 : each), least);
    const uint32_t covering = pvi_team_shift_for(2 * run - 1, 1);
    args->crosses_rows = rows > 1 && args->src.step[1] % PVI_CHUNK_BITS == 0 &&
                         run <= (int64_t)1 << args->team_shift;
    if (args->crosses_rows) {
        args->width_shift = covering;
        return;
    }
    /* Each thread should have several chunks of a run in flight, unless rows are too few. */
    const int64_t for_rows = (int64_t)args->team_shift - pvi_team_shift_for(rows, 1);
    args->width_shift = (uint32_t)pvi_min(
        pvi_max(pvi_max(pvi_team_shift_for(run, PVI_RUNS_STRIP_CHUNKS), least), for_rows),
        args->team_shift);
}

/* Cuts blocks into pieces, and shares those among parts. Returns false if they are too many. */
static bool cut_blocks(pvi_runs_args *args, int64_t blocks, int64_t chunks, int64_t each,
                       int bits) {
    /* The tests' switch cuts small blocks too. */
    const int64_t room = pvi_is_always_large() ? PVI_BLOCK_THREADS : PVI_RUNS_PIECE_CHUNKS;
    const bool is_cut =
        chunks > 2 * (pvi_is_always_large() ? room : pvi_max(room, each * PVI_BLOCK_THREADS));
    int64_t pieces = cut_pieces(args, is_cut ? room : chunks, bits);
    const pvi_shared_work work = {.count = blocks,
                                  .turns = pieces,
                                  .most_turns =
                                      (int64_t)PVI_MOST_LOADS / 2 * PVI_BLOCK_THREADS / room,
                                  .least_turns = pvi_is_always_large() ? 2 : 1,
                                  .ending_turns = 1};
    if (pieces >= PVI_LAUNCH_COMPONENTS) {
        return false;
    }
    int64_t parts = pvi_choose_parts(work, 1);
    /* Each piece costs a start, so a part is a single one if those come out about even. */
    if (parts < pieces) {
        pieces = cut_pieces(args, pvi_ceil_div(chunks + chunks / 64, parts), bits);
        pieces = pieces <= parts ? pieces : cut_pieces(args, room, bits);
        parts = pvi_min(parts, pieces);
    }
    args->pieces = (int32_t)pieces;
    args->finishing.parts = (uint32_t)parts;
    args->parts = pvi_make_divisor(parts);
    return true;
}

bool pvi_shape_runs(pvi_summary_launch *made, const pvi_plan *plan,
                    const pvi_scale_config *config) {
    static const uint16_t addresses[] = {PVI_FINISHING_ADDRESSES(pvi_runs_args),
                                         offsetof(pvi_runs_args, src.data)};
    pvi_runs_args *args = &made->args.runs;
    pvi_launch *launch = &made->launch;
    if (!pvi_make_dense_source(&args->src, &launch->kernel, plan, config)) {
        return false;
    }
    const int bits = plan->conv.from.bits;
    const int64_t *block = args->src.block;
    const int64_t blocks = pvi_total_blocks(plan);
    const int64_t run = chunks_in_run(block[0], bits);
    if (pvi_plan_count(plan) > PVI_REDUCE_MOST_COMPONENTS) {
        return false;
    }
    const int64_t block_chunks = run * block[1] * block[2];
    const int64_t each = chunks_for_thread(block_chunks * blocks);
    if (!cut_blocks(args, blocks, block_chunks, each, bits)) {
        return false;
    }
    shape_teams(args, each, bits);
    const int64_t teams = blocks * args->finishing.parts;
    args->teams = (uint32_t)teams;
    launch->kernel.family = PVI_KERNEL_REDUCE_RUNS;
    launch->blocks = (uint32_t)pvi_ceil_div(teams, PVI_BLOCK_THREADS >> args->team_shift);
    launch->shared_bytes = 2 * PVI_SUMMARIES_SHARED_BYTES + PVI_VALUES_SHARED_BYTES;
    launch->args_bytes = bits <= 8 ? sizeof *args : offsetof(pvi_runs_args, src.values);
    launch->address_count = PVI_COUNT_OF(addresses);
    launch->addresses = addresses;
    return teams < PVI_LAUNCH_COMPONENTS;
}
