/* Schedules a plan on the dense min/max kernel: cuts the source into tiles, and each tile into
 * enough parts to fill the GPU. */
#include "cuda/reduce/reduce.h"
#include "cuda/tuning.h"

/* Chunks are numbered in 31 bits, with room for the idle threads of a round. */
#define MOST_CHUNKS ((int64_t)1 << 30)

/* A tile's width in chunks; 0 if blocks do not start where chunks do. */
static int64_t tile_width(const pvi_plan *plan, int64_t items) {
    const int64_t length = pvi_block_extent(plan, 0);
    if (length != 1) {
        return length == plan->extent[0] || length % items == 0 ? pvi_ceil_div(length, items) : 0;
    }
    int64_t width = 1;
    while (width < 1 << PVI_COLUMN_TILE_SHIFT && width * items < plan->extent[0]) {
        width *= 2;
    }
    return width;
}

static bool set_tiles(pvi_minmax_dense_args *args, const pvi_plan *plan, int64_t items) {
    const int64_t row_chunks = pvi_ceil_div(plan->extent[0], items);
    const int64_t extent[] = {row_chunks, pvi_extent_on(plan, 1), pvi_extent_on(plan, 2)};
    const int64_t tile[] = {tile_width(plan, items), pvi_block_extent(plan, 1),
                            pvi_block_extent(plan, 2)};
    const int64_t tile_chunks = tile[0] * tile[1] * tile[2];
    args->by_column = pvi_block_extent(plan, 0) == 1;
    if (tile_chunks < (pvi_is_always_large() ? 1 : PVI_MINMAX_LEAST_TILE_CHUNKS) ||
        pvi_max(row_chunks, tile[0]) * extent[1] * extent[2] > MOST_CHUNKS ||
        (args->by_column && plan->extent[0] >= PVI_LAUNCH_COMPONENTS)) {
        return false;
    }
    args->tiles = 1;
    for (int axis = 0; axis < PVI_ROW_AXES; axis++) {
        const int64_t count = pvi_ceil_div(extent[axis], tile[axis]);
        args->extent[axis] = (uint32_t)extent[axis];
        args->tile[axis] = (uint32_t)tile[axis];
        args->tile_count[axis] = pvi_make_divisor(count);
        args->block_count[axis] = axis < plan->rank ? (uint32_t)pvi_block_count(plan, axis) : 1;
        args->tiles *= (uint32_t)count;
    }
    args->last_items = (uint32_t)(plan->extent[0] - (row_chunks - 1) * items);
    args->tile_width = pvi_make_divisor(tile[0]);
    args->tile_height = pvi_make_divisor(tile[1]);
    args->tile_rounds = (uint32_t)pvi_ceil_div(tile_chunks, PVI_ROUND_CHUNKS);
    return true;
}

bool pvi_make_minmax_dense_args(pvi_minmax_dense_args *args, const pvi_plan *plan,
                                int64_t *partials) {
    const int64_t items = PVI_CHUNK_BITS / plan->conv.from.bits;
    if (!pvi_make_float_rows(&args->src, plan, items) || !set_tiles(args, plan, items)) {
        return false;
    }
    const int64_t blocks = pvi_max(pvi_total_blocks(plan), 1);
    /* The tests' switch makes each part take several rounds, as it would in a large job. */
    const int64_t most_parts = pvi_ceil_div(args->tile_rounds, pvi_is_always_large() ? 2 : 1);
    const int64_t wanted = pvi_min(PVI_MINMAX_BUSY_THREAD_BLOCKS / args->tiles, most_parts);
    args->parts = (uint32_t)pvi_max(pvi_min(wanted, PVI_MINMAX_MOST_PARTIALS / blocks), 1);
    const bool writes = args->parts == 1 && pvi_make_scale_store(&args->scale_store, plan);
    *partials = writes ? 0 : blocks * args->parts;
    return *partials <= PVI_MINMAX_MOST_PARTIALS;
}

pv_status pvi_emit_minmax_dense(const pvi_minmax_dense_args *args, const pvi_plan *plan,
                                pvi_scheduler *scheduler) {
    static const uint16_t addresses[] = {PVI_REDUCE_ADDRESSES(pvi_minmax_dense_args),
                                         offsetof(pvi_minmax_dense_args, partial)};
    const pvi_launch launch = {
        .kernel = {PVI_KERNEL_MINMAX_DENSE, plan->conv.from.bits, 0},
        .blocks = args->tiles * args->parts,
        .shared_bytes = PVI_MINMAX_DENSE_SHARED_BYTES,
        .args = args,
        .args_bytes = sizeof *args,
        .address_count = PVI_COUNT_OF(addresses),
        .addresses = addresses,
    };
    return scheduler->emit(scheduler, &launch);
}
