/* Makes thread maps, which share a tile's units or fragments among a thread block's threads: see
 * pvi_thread_map. Each axis is tried as the strided one, and the cheapest is kept. */
#include "cuda/convert/tile/shape.h"

/* How many of an axis's `count` indices the threads take side by side, when the other axes have
 * `others` indices in all. */
static uint32_t threads_across(uint32_t count, uint32_t others, bool is_fastest) {
    uint32_t across = PVI_BLOCK_THREADS / others;
    if (is_fastest) {
        /* Neighbours on this axis are neighbours in memory, so at least half a warp stays
         * together. */
        across = across < PVI_WARP_THREADS ? PVI_WARP_THREADS / 2
                                           : across / PVI_WARP_THREADS * PVI_WARP_THREADS;
    }
    return (uint32_t)pvi_min(pvi_max(across, 1), count);
}

int pvi_make_thread_map(pvi_thread_map *map, const int64_t count[1 + PVI_TILE_AXES], int first_axis,
                        int start_cost) {
    uint32_t total = 1;
    for (int axis = 0; axis <= PVI_TILE_AXES; axis++) {
        total *= (uint32_t)count[axis];
    }
    int chosen = 0; /* If no axis can be strided, one stride covers axis 0. */
    int64_t least_cost = INT64_MAX;
    map->cursors = total;
    map->stride = (uint32_t)count[0];
    for (int axis = first_axis; axis <= PVI_TILE_AXES; axis++) {
        if (count[axis] == 1) {
            continue;
        }
        const uint32_t others = total / (uint32_t)count[axis];
        const bool is_fastest = least_cost == INT64_MAX && (first_axis == 0 || count[0] == 1);
        const uint32_t across = threads_across((uint32_t)count[axis], others, is_fastest);
        const uint32_t cursors = others * across;
        /* The cost weighs equally the warps that run, and the time that the slowest takes. */
        const int64_t warps = pvi_ceil_div(cursors, PVI_WARP_THREADS) +
                              pvi_round_up(cursors, PVI_BLOCK_THREADS) / PVI_WARP_THREADS;
        const int64_t cost = warps * (start_cost + pvi_ceil_div(count[axis], across));
        if (cost <= least_cost) {
            least_cost = cost;
            chosen = axis;
            map->cursors = cursors;
            map->stride = across;
        }
    }
    map->axes = 0;
    for (int axis = 0; axis <= PVI_TILE_AXES; axis++) {
        map->axes |= (uint32_t)(count[axis] > 1) << axis >> 1;
        if (axis < PVI_TILE_AXES) {
            map->count[axis] = pvi_make_divisor(axis == chosen ? map->stride : count[axis]);
        }
        map->strides[axis] = axis == chosen ? UINT32_MAX : 0;
    }
    return chosen;
}
