/* Numbers the tiles of a launch, and deals them out to thread blocks, so that tiles which are near
 * in memory run at about the same time. */
#include "cuda/convert/tile/builder.h"
#include "cuda/tuning.h"

static int64_t tiles_on(const pvi_tiling *tiling, int axis) {
    return 1 + pvi_ceil_div(pvi_max(tiling->plan->extent[axis] - tiling->tile[axis], 0),
                            pvi_tiling_advance(tiling, axis));
}

/* The fastest of a side's axes that has several tiles; axis 0 if none has. */
static int first_cut_axis(const pvi_tiling *tiling, const pvi_side *side) {
    for (int i = 0; i < side->moving_axes; i++) {
        if (tiles_on(tiling, side->order[i]) > 1) {
            return side->order[i];
        }
    }
    return 0;
}

/* Orders the axes by which tiles are numbered. Tiles that are neighbours in the source, or in the
 * destination, share sectors and pages, so both kinds should be near in number. The destination's
 * axis comes first, unless that would keep the source's neighbours far apart. The other axes follow
 * in the destination's order. */
static void order_tiles(const pvi_tiling *tiling, int order[PVI_KERNEL_AXES]) {
    const int out = first_cut_axis(tiling, &tiling->out);
    const int in = tiling->inputs > 0 ? first_cut_axis(tiling, &tiling->in[0]) : out;
    const bool in_leads =
        tiles_on(tiling, in) < tiles_on(tiling, out) && tiles_on(tiling, out) > PVI_TILE_NEAR_TILES;
    int count = 0;
    order[count++] = in_leads ? in : out;
    if (in != out) {
        order[count++] = in_leads ? out : in;
    }
    for (int axis = 0; axis < tiling->plan->rank; axis++) {
        if (axis != in && axis != out) {
            order[count++] = axis;
        }
    }
}

/* Sets the kernel's axis `i`, on which neighbouring tiles differ in number by `inside`. Returns how
 * many tiles the pass has on it. */
static int64_t set_axis(const pvi_tile_builder *b, int i, int pass, int64_t inside) {
    const pvi_tiling *tiling = b->tiling;
    const int axis = b->axes[i];
    const int64_t advance = pvi_tiling_advance(tiling, axis);
    int64_t tiles = tiles_on(tiling, axis);
    int64_t first = 0;
    int64_t stride = 1;
    if (tiling->passes > 1 && axis == tiling->boundary_axis) {
        /* One pass takes the even tiles and the next the odd ones; if tiles overlap, one pass takes
         * them all. Either way, the last tile may have a further pass to itself. */
        stride = tiling->overlap != 0 ? 1 : 2;
        first = pass == stride ? tiles - 1 : pass;
        tiles = pass == stride ? 1 : pvi_ceil_div(tiles - (tiling->passes > stride) - pass, stride);
    }
    b->args->axis[i] = (pvi_tile_axis){.extent = (uint32_t)b->plan->extent[axis],
                                       .tile = (uint32_t)tiling->tile[axis],
                                       .first_origin = (uint32_t)(first * advance),
                                       .origin_step = (uint32_t)(stride * advance),
                                       .tiles = pvi_make_divisor(tiles),
                                       .tiles_inside = pvi_make_divisor(inside)};
    return tiles;
}

/* Whether the job is bound by memory, and not by instructions. */
static bool waits_on_memory(const pvi_tile_builder *b) {
    const pvi_tile_args *args = b->args;
    const pvi_conversion *conv = &b->plan->conv;
    const bool is_plain = args->ends.unit_bits == 0 && !args->has_shared_params &&
                          !args->needs_valid && !args->reads_low && !args->bytecode.in_f64 &&
                          conv->rounding != PV_ROUND_STOCHASTIC;
    return b->tiling->waits_on_ends ||
           (is_plain && conv->from.bits + conv->to.bits >= PVI_TILE_MEMORY_BOUND_BITS);
}

/* Decides how many tiles each thread block takes. Taking several hides the time that a thread block
 * needs to start, but memory is fastest when tiles go strictly in order. Tiles whose numbers differ
 * by `period` have the same parameters, which a thread block then decodes only once. Returns the
 * thread blocks. */
static uint32_t set_blocks(const pvi_tile_builder *b, int64_t tiles, int64_t period) {
    pvi_tile_args *args = b->args;
    const int64_t near = pvi_is_always_large() ? 2 : PVI_TILE_NEAR_TILES;
    const int64_t apart = period <= 2 * near ? pvi_round_up(near, period) : near;
    const int64_t each = pvi_min(
        pvi_max(tiles / PVI_TILE_TILES_PER_STEP, PVI_TILE_LEAST_BLOCK_TILES), PVI_MAX_BLOCK_TILES);
    const int64_t last = pvi_is_always_large() ? 0 : each * PVI_TILE_TAIL_TILES;
    const int64_t shared = waits_on_memory(b) ? 0 : pvi_max(tiles - last, 0);
    args->apart = pvi_make_divisor(apart);
    args->block_tiles = (uint32_t)each;
    args->long_blocks = (uint32_t)(shared / (each * apart) * apart);
    return (uint32_t)(tiles - args->long_blocks * (each - 1));
}

uint32_t pvi_tile_set_pass(const pvi_tile_builder *b, int pass) {
    int order[PVI_KERNEL_AXES] = {0};
    order_tiles(b->tiling, order);
    int64_t tiles = 1;
    int64_t period = 1;
    for (int place = 0; place < b->plan->rank; place++) {
        int i = 0;
        while (b->axes[i] != order[place]) {
            i++;
        }
        const int64_t count = set_axis(b, i, pass, tiles);
        tiles *= count;
        if (count > 1 && (b->args->param_axes >> i & 1) && tiles <= 2L * PVI_TILE_NEAR_TILES) {
            period = tiles;
        }
    }
    for (int i = b->plan->rank; i < PVI_KERNEL_AXES; i++) {
        b->args->axis[i] = (pvi_tile_axis){.extent = 1, .tile = 1}; /* An unused axis. */
    }
    return set_blocks(b, tiles, period);
}
