/* Finds where a tile lies, in the index space and in memory, and steps a thread through it by a
 * pvi_thread_map. */
#ifndef PVI_CUDA_CONVERT_TILE_POSITION_CUH
#define PVI_CUDA_CONVERT_TILE_POSITION_CUH

#include "cuda/convert/tile/args.h"
#include "cuda/device/params.cuh"

namespace pvi {

/* A row's lowest bit in global and in shared memory, and its length in bits. */
struct alignas(16) TileRow {
    int64_t global;
    uint32_t shared;
    uint32_t length;
};

#ifdef PVI_JOB_WORDS

/* The extent that every tile has on an axis, or 0. */
PVI_DEVICE uint32_t known_extent(int axis) {
    const pvi_tile_axis &grid = job_args<pvi_tile_args>().axis[axis];
    return grid.extent <= grid.tile ? grid.extent : grid.tile == 1 ? 1 : 0;
}

PVI_DEVICE bool tiles_may_overlap() {
    const uint8_t *overlaps = job_args<pvi_tile_args>().ends.overlaps;
    return (overlaps[0] | overlaps[1] | overlaps[2] | overlaps[3]) != 0;
}

#else

PVI_DEVICE uint32_t known_extent(int /*axis*/) {
    return 0;
}

PVI_DEVICE bool tiles_may_overlap() {
    return true;
}

#endif

/* Where a tile lies in the index space. */
struct TileBounds {
    uint32_t origin[PVI_KERNEL_AXES];
    uint32_t extent[PVI_TILE_AXES]; /* Less than a whole tile's at the array's far edges. */
    uint32_t item_extent;           /* The extent on the items' axis. */
    /* The indices on the fragment map's strided axis at which no fragment starts, because they
     * belong to the later items of striped fragments. */
    int32_t later_item_indices;
    uint32_t param_key; /* Equal for tiles that have the same parameters. */
    /* These two say whether the tile writes its rows' heads and tails. It does not where another
     * tile overlaps it. */
    uint16_t has_heads;
    uint16_t has_tails;

    PVI_DEVICE TileBounds(const pvi_tile_args &args, uint32_t number)
        : item_extent(0), param_key(0) {
        uint32_t strided = 0;
        /* The indices before and after the tile, on the axis where tiles overlap. */
        uint32_t before = 0;
        uint32_t after = 0;
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            const pvi_tile_axis &axis = args.axis[a];
            const pvi_divisor inside = live(axis.tiles_inside);
            uint32_t rest = quotient(number, inside);
            const uint32_t digit = take_digit(rest, live(axis.tiles));
            origin[a] = live(axis.first_origin) + digit * live(axis.origin_step);
            param_key -= args.param_axes >> a & 1 ? digit * inside.minus_value : 0;
            if (a < PVI_TILE_AXES) {
                const uint32_t to_edge = live(axis.extent) - origin[a];
                extent[a] = lesser(axis.tile, to_edge);
                item_extent |= extent[a] & ~args.off_item_axis[a];
                strided |= extent[a] & args.fragment_map.strides[1 + a];
                before += origin[a] * args.ends.overlaps[a];
                after += (to_edge - extent[a]) * args.ends.overlaps[a];
            }
        }
        later_item_indices = greater(static_cast<int32_t>(strided - args.fragment_limit), 0);
        has_heads = before == 0;
        has_tails = after == 0;
    }

    /* The next two read nothing from shared memory if a compiled kernel knows the answer. */

    PVI_DEVICE bool has_end(bool is_tail) const {
        return tiles_may_overlap() ? (is_tail ? has_tails : has_heads) != 0 : true;
    }

    PVI_DEVICE uint32_t extent_on(int axis) const {
        const uint32_t known = known_extent(axis);
        return known != 0 ? known : extent[axis];
    }

    PVI_DEVICE int64_t position(int64_t start, const int64_t *step) const {
        PVI_UNROLL
        for (int a = 0; a < PVI_KERNEL_AXES; a++) {
            start += step[a] * origin[a];
        }
        return start;
    }
};

/* What all threads need to know of a tile. It is worked out once, and kept in shared memory. */
struct Tile {
    enum Part {
        in,
        out,
        low,
        params,
        part_count
    };

    TileRow first_row[params];
    /* The bit of shared memory that holds each array's first element. */
    uint32_t shared_origin[params];
    /* Whether an array's chunks may extend outside its view's span. */
    uint8_t near_span_edge[part_count];
    TileBounds bounds;
    int64_t ordinal;
    /* Where each parameter's entries start, leaving out the axes on which the tile has several. */
    int64_t param_bit[PVI_GLOBAL_SCALE];

    PVI_DEVICE void place(Part which, const pvi_tile_rows &rows, const TileBounds &at) {
        const int64_t first = at.position(live(rows.start), rows.step);
        const uint32_t shared = static_cast<uint32_t>(rows.shared_start) +
                                (static_cast<uint32_t>(first) & rows.congruence);
        int64_t lowest = first;
        int64_t highest = first + rows.width;
        int32_t below = 0;
        uint32_t length = rows.width;
        PVI_UNROLL
        for (int a = 0; a < PVI_TILE_AXES; a++) {
            const int64_t distance = rows.step[a] * (at.extent_on(a) - 1);
            lowest += pvi_min(distance, 0);
            highest += pvi_max(distance, 0);
            const int32_t within = rows.within[a] ? static_cast<int32_t>(distance) : 0;
            below += lesser(within, 0);
            length += within < 0 ? -within : within;
        }
        shared_origin[which] = shared;
        first_row[which] = {first + below, shared + below, length};
        near_span_edge[which] = (lowest >> 7) * 16 < live(rows.first_byte) ||
                                ((highest + 127) >> 7) * 16 > live(rows.end_byte);
    }

    PVI_DEVICE void place_params(const pvi_tile_args &args, const TileBounds &at) {
        PVI_UNROLL
        for (int which = 0; which < PVI_GLOBAL_SCALE; which++) {
            const pvi_kernel_param &param = args.param[which];
            if (is_given(param.source.data)) {
                int64_t bit = live(param.source.start);
                PVI_UNROLL
                for (int a = 0; a < PVI_KERNEL_AXES; a++) {
                    bit += args.shared_param[which].axes >> a & 1
                               ? 0
                               : param_offset(param, a, at.origin[a]);
                }
                param_bit[which] = bit;
            }
        }
    }

    /* Fills in one Part of tile `number`. The whole thread block waits for this, so each part is
     * done by a different warp. */
    PVI_DEVICE void set_part(const pvi_tile_args &args, uint32_t number, uint32_t part) {
        const TileBounds at(args, number);
        if (part == in) {
            place(in, args.in, at);
        } else if (part == out) {
            place(out, args.out, at);
            if (!at.has_tails) {
                first_row[out].length = args.ends.cut_length;
            }
        } else if (part == params) {
            bounds = at;
            ordinal = at.position(live(args.ordinal_start), args.ordinal_step);
            if (!is_compiled || PVI_FIXED(args, has_shared_params)) {
                place_params(args, at);
            }
        } else if (PVI_FIXED(args, reads_low)) {
            place(low, args.extra.low.in, at);
        }
    }
};

/* Splits a cursor's number into indices, and calls `on_axis(axis, index)` for each of the tile's
 * axes that the map covers. `left` is the units from the cursor to its row's end; `order` and
 * `spacing` may be null. Returns the indices left on the strided axis, or 0 for a cursor beyond the
 * array's edge. */
template <class OnAxis>
PVI_DEVICE int32_t split_cursor(const pvi_thread_map &map, const Tile &tile, uint32_t number,
                                int32_t left, const uint8_t *order, const uint32_t *spacing,
                                OnAxis on_axis) {
    int32_t least = left;
    uint32_t room = static_cast<uint32_t>(left) & map.strides[0];
    PVI_UNROLL
    for (int i = 0; i < PVI_TILE_AXES; i++) {
        if (map.axes >> i & 1) {
            keep_branch();
            const int axis = order ? order[i] : i;
            uint32_t index = i + 1 < PVI_TILE_AXES ? take_digit(number, map.count[1 + i]) : number;
            index *= spacing ? spacing[i] : 1;
            const uint32_t to_edge = tile.bounds.extent_on(axis) - index;
            least = lesser(least, static_cast<int32_t>(to_edge));
            room |= to_edge & map.strides[1 + i];
            on_axis(axis, index);
        }
    }
    return least > 0 ? static_cast<int32_t>(room) : 0;
}

/* Where a thread starts in a map over rows. */
struct Cursor {
    uint32_t unit; /* The unit's number in its row. */
    int32_t room;  /* The indices left on the strided axis. */
};

/* Calls `action(row, cursor)` for each of a thread's cursors, where a row has `count` units. */
template <class Action>
PVI_DEVICE void each_cursor(const pvi_tile_rows &rows, const pvi_thread_map &map, const Tile &tile,
                            int which, uint32_t thread, uint32_t count, const uint32_t *spacing,
                            Action action) {
    PVI_NO_UNROLL
    for (uint32_t number = thread; number < map.cursors; number += PVI_BLOCK_THREADS) {
        TileRow row = tile.first_row[which];
        uint32_t rest = number;
        const uint32_t unit = take_digit(rest, map.count[0]);
        const int32_t room =
            split_cursor(map, tile, rest, static_cast<int32_t>(count - unit), rows.order, spacing,
                         [&](int axis, uint32_t index) {
                             row.global += rows.step[axis] * index;
                             row.shared += static_cast<uint32_t>(rows.shared_step[axis]) * index;
                         });
        if (room > 0) {
            action(row, Cursor{unit, room});
        }
    }
}

template <class Action>
PVI_DEVICE void each_cursor(const pvi_tile_rows &rows, const pvi_thread_map &map, const Tile &tile,
                            int which, uint32_t thread, uint32_t count, Action action) {
    each_cursor(rows, map, tile, which, thread, count, nullptr, action);
}

/* Calls `step()` once for each stride of a cursor. */
template <class Step>
PVI_DEVICE void each_stride(const pvi_thread_map &map, Cursor cursor, Step step) {
    PVI_NO_UNROLL
    do {
        step();
        cursor.room -= static_cast<int32_t>(map.stride);
    } while (cursor.room > 0);
}

/* The most chunks that a row of this tile touches. */
PVI_DEVICE uint32_t chunks_touched(const pvi_tile_rows &rows, const Tile &tile, int which) {
    return lesser(rows.most_chunks,
                  (tile.first_row[which].length + 2 * PVI_CHUNK_BITS - 2) / PVI_CHUNK_BITS);
}

} // namespace pvi

#endif
