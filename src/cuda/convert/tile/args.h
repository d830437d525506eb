/* The arguments of the tile kernel, which converts nearly any layout by way of shared memory:
 * transposes, gathers, odd widths and codes in two pieces. A tile is a box of the index space. A
 * thread block takes a few tiles, each in three phases:
 *
 * 1. Load (load.cuh). It copies the source's rows, unchanged, into a shared tile: a copy of the
 *    tile in shared memory. The shared tile's steps equal the true ones modulo a chunk of 16 bytes,
 *    so every global access is an aligned chunk, whatever the view's alignment, direction or width.
 * 2. Convert (fragment.cuh). Each thread reads a fragment of 16 items (8 in f64) into registers,
 *    runs the bytecode on it, and writes it to a second shared tile, which is laid out like the
 *    destination. An item is one component, or several narrow ones (see swar.c).
 * 3. Store (store.cuh). It copies that tile's rows to the destination, shifted to wherever they
 *    lie, again in aligned chunks.
 *
 * A row, in this folder, is a stretch of one array's memory that a tile covers without a large gap.
 * It may span several axes, and the source's rows need not be the destination's. A run is a row
 * taken to the array's full extent. A unit is a naturally aligned access of 1 to 16 bytes.
 *
 * The kernel has its own order of axes. A tile is longer than 1 only on the first PVI_TILE_AXES. */
#ifndef PVI_CUDA_CONVERT_TILE_ARGS_H
#define PVI_CUDA_CONVERT_TILE_ARGS_H

#include "cuda/device/bytecode.h"

enum {
    PVI_TILE_AXES = 4,
    PVI_MAX_ITEMS = 16,
    PVI_F64_ITEMS = 8,
    PVI_MAX_BLOCK_TILES = 8,
    PVI_CACHE_LINE_BITS = 1024,

    /* The bytes that a thread writes at a time of a row that holds several runs. */
    PVI_RUN_BYTES = 4,

    /* The widest code, in bits, that can be packed and then ORed in at any bit. */
    PVI_WIDEST_MERGE = 16,

    PVI_TILE_LOOKUP_BITS = 4,     /* The widest source whose results are looked up. */
    PVI_TILE_HEADER_BYTES = 3600, /* Shared memory starts with a TileHeader of this size. */
    PVI_TILE_MARGIN_BYTES = 32    /* Reads may stray this far past either end of a shared tile. */
};

/* A thread map: how a thread block's threads share the units or fragments of a tile. Splitting a
 * number into indices costs more than moving a chunk, so a thread does that once, which gives it a
 * cursor, and then strides along one axis. Thread t takes cursors t, t + PVI_BLOCK_THREADS, and so
 * on. */
typedef struct pvi_thread_map {
    uint32_t cursors;
    uint32_t stride;

    /* The cursors on each axis; the last axis needs no count. Axis 0 counts the units of a row. The
     * others are the tile's, in the order of pvi_tile_rows.order if the map is over rows. */
    pvi_divisor count[PVI_TILE_AXES];
    uint32_t strides[1 + PVI_TILE_AXES]; /* All ones on the strided axis, and 0 on the others. */
    uint32_t axes;                       /* Bit i is set if axis 1 + i has more than one index. */

    /* In a map over rows, these two are the bits that one stride moves to another row. */
    int64_t global_stride;
    int32_t shared_stride;
} pvi_thread_map;

/* One axis of the grid of tiles. */
typedef struct pvi_tile_axis {
    uint32_t extent;
    uint32_t tile;

    /* This launch takes the tiles that start at first_origin + i * origin_step. */
    uint32_t first_origin;
    uint32_t origin_step;
    pvi_divisor tiles; /* How many tiles it takes on this axis. */

    /* The difference in number between two tiles that are neighbours on this axis. */
    pvi_divisor tiles_inside;
} pvi_tile_axis;

/* How one array's part of a tile moves between global and shared memory. Positions and steps are in
 * bits. */
typedef struct pvi_tile_rows {
    uint8_t *data; /* Aligned to a cache line. */
    int64_t start;
    int64_t step[PVI_KERNEL_AXES];
    int64_t first_byte; /* The view's span. Nothing outside it may be read. */
    int64_t end_byte;
    uint32_t width; /* Of an element, or of a group whose two pieces interleave. */
    int32_t shared_start;
    int32_t shared_step[PVI_TILE_AXES];

    /* Whether each axis lies within a row. */
    bool within[PVI_TILE_AXES];

    /* The axes that cross from row to row, in the order of the array's memory. */
    uint8_t order[PVI_TILE_AXES];

    /* The shared tile starts at shared_start plus these bits of the tile's address. */
    uint16_t congruence;

    uint16_t fetches_lines; /* See pvi_source_fills_lines(). */
    uint32_t big_endian;
    uint32_t most_chunks; /* The most chunks that one row touches. */
    pvi_thread_map map;   /* Shares those chunks among the threads. */
} pvi_tile_rows;

/* How the ends of the destination's rows are written. A row's head is its part before the first
 * whole chunk, and its tail is its part after the last. Neighbouring threads write a unit of them
 * each.
 *
 * A write to part of a sector that is not in the cache stalls the writes behind it, so such sectors
 * are prefetched while the source arrives. Where tiles overlap by a sector, each writes whole
 * sectors alone, and only the array's own edges have heads and tails. */
typedef struct pvi_tile_row_ends {
    uint8_t unit_bits; /* 8, 16 or 32; 1 if rows end inside bytes; 0 if rows are whole chunks. */
    uint8_t is_short;  /* Rows are written in units from end to end. */
    uint8_t overlaps[PVI_TILE_AXES]; /* 1 on the axis along which tiles overlap. */

    /* The ends of one row in this many, along the map's first axis, are prefetched; 0 for none. */
    uint16_t prefetch_spacing;

    /* If above 0, a row holds several runs of this many bits, with whole bytes of padding
     * between. */
    uint16_t run_bits;

    uint16_t units;      /* The units in the two end chunks, in a short row, or in a row of runs. */
    uint32_t cut_length; /* The bits left in a row that the next tile overlaps. */
    pvi_divisor run_pitch;
    pvi_thread_map unit_map;
    pvi_thread_map end_map; /* Shares each row's two ends among the threads that prefetch. */
} pvi_tile_row_ends;

/* How a fragment is read from a shared tile, or written to one. Items that are evenly spaced by `w`
 * bits form a bit stream, which moves as whole words. Its mode is PVI_ACCESS_STREAM + w, or
 * PVI_ACCESS_BIG_STREAM + w if it is big-endian; w is 1 to 32, or 33 for 64 bits. Other items move
 * one by one. */
enum pvi_access_mode {
    PVI_ACCESS_U8, /* In these four, each item is a naturally aligned unit. */
    PVI_ACCESS_U16,
    PVI_ACCESS_U32,
    PVI_ACCESS_U64,
    PVI_ACCESS_ANY,
    PVI_ACCESS_PAIRS_U8, /* These three only read. Each two items make one unit. */
    PVI_ACCESS_PAIRS_U16,
    PVI_ACCESS_PAIRS_U32,
    PVI_ACCESS_SAME_PHASE, /* Only reads. Each item lies in one byte, all at the same bit. */
    PVI_ACCESS_IN_BYTE,    /* Only reads. Each item is an aligned 1, 2 or 4 bits. */
    PVI_ACCESS_STREAM = PVI_ACCESS_IN_BYTE,
    PVI_ACCESS_BIG_STREAM = PVI_ACCESS_STREAM + 33,

    /* The remaining modes only write, and only to aligned places. */

    /* These two encode f32 items in pairs, and write a bit stream. */
    PVI_ACCESS_ENCODE_F16 = PVI_ACCESS_BIG_STREAM + 34,
    PVI_ACCESS_ENCODE_BF16,
    PVI_ACCESS_2_PLANES, /* Byte i of each item goes to a bit stream of its own, at item[i]. */
    PVI_ACCESS_4_PLANES,

    PVI_ACCESS_MODES
};

/* Where a fragment's items are in a shared tile, in bits from the tile's first element. */
typedef struct pvi_access {
    uint32_t mode;
    uint32_t bits;
    uint32_t big_endian;
    uint32_t in_chunks; /* Every bit stream that is read starts a chunk. */
    uint32_t shift;     /* The low bits of a code that this piece does not hold. */
    uint8_t merges;     /* Items are ORed into zeroed memory. */
    uint8_t clears;     /* Each fragment zeroes its own place first. */

    /* 2 or 4 if so many items are ORed in as one little-endian field; otherwise 0. */
    uint16_t joined;

    int32_t start;
    int32_t stride; /* The bits that one stride of the fragment map moves. */
    int32_t step[PVI_TILE_AXES];

    /* Each item's offset: in bytes for units and for PVI_ACCESS_SAME_PHASE, and otherwise in
     * bits. */
    int32_t item[PVI_MAX_ITEMS];
} pvi_access;

/* The layout of a parameter's values for one tile, decoded into shared memory. An entry serves
 * `1 << shift` neighbours on an axis. Where a fragment's items have entries of their own, the
 * entries of one item form a group, so that neighbouring threads read neighbouring words. */
typedef struct pvi_shared_param {
    uint32_t start_byte;
    uint16_t count; /* The entries; 0 if the parameter is a number or absent. */
    uint16_t items_differ;
    uint8_t item_shift; /* log2 of the indices from one of a fragment's entries to the next. */
    uint8_t axes;       /* Bit a is set if the tile has several entries on axis a. */
    uint8_t first_axis;

    /* The entries lie on one axis, in one group, and there is no global scale. */
    uint8_t is_simple;

    pvi_divisor group_entries; /* The entries in one group. */
    pvi_divisor entries[PVI_TILE_AXES];
    uint32_t shift[PVI_TILE_AXES];
    uint32_t step[PVI_TILE_AXES]; /* This and `item` are in bytes. */
    uint16_t item[PVI_MAX_ITEMS];
} pvi_shared_param;

typedef struct pvi_tile_args {
    /* The first `long_blocks` thread blocks take `block_tiles` tiles each, whose numbers differ by
     * `apart`. Tiles that share sectors are then in neighbouring thread blocks, and meet in the
     * cache. The other thread blocks take one tile each, so that the launch ends evenly. */
    uint32_t long_blocks;
    pvi_divisor apart;
    uint32_t block_tiles;
    pvi_tile_axis axis[PVI_KERNEL_AXES];

    pvi_thread_map fragment_map;
    uint32_t fragment_limit; /* The index on the strided axis at which fragments stop starting. */
    uint32_t fragment_spacing[PVI_TILE_AXES];

    /* The indices from one of a thread's fragments to its next. */
    uint32_t fragment_advance[PVI_TILE_AXES];

    uint32_t item_advance; /* The same on the axis that the items run along. */

    /* 0 on the axis that items run along, and all ones on the others. */
    uint32_t off_item_axis[PVI_TILE_AXES];

    pvi_divisor item_spacing; /* The indices between a fragment's items on that axis. */
    uint32_t needs_valid;     /* Items beyond the array's edge must be masked out. */

    pvi_tile_rows in;
    pvi_tile_rows out;
    pvi_tile_row_ends ends;
    pvi_access read;
    pvi_access write;
    uint16_t reads_low; /* The source has a low piece, described in `extra`. */
    uint16_t writes_low;

    /* These two cover a shared tile that must be zeroed, because items are ORed into it. */
    uint16_t clear_first_byte;
    uint16_t clear_chunks;

    uint16_t has_shared_params;
    uint16_t param_axes; /* Bit a is set if some parameter changes along axis a. */
    uint16_t lookup_entries;

    /* Bit k is set if item k's ordinal differs from the first item's by an odd number. */
    uint16_t odd_items;
    int64_t ordinal_start;
    int64_t ordinal_step[PVI_KERNEL_AXES];

    /* The ordinal's steps from item to item: along axis 0, and along the items' axis. */
    int64_t ordinal_item[2];

    uint32_t minor_shift; /* log2 of pvi_tiling.minor_items. */
    pvi_shared_param shared_param[PVI_GLOBAL_SCALE];

    pvi_bytecode bytecode;
    uint64_t *clipped;
    pvi_kernel_param param[PVI_GLOBAL_SCALE];
    pvi_param_source global_scale;

    /* Kernel arguments have a size limit, so a job has at most one of these. */
    union {
        struct {
            pvi_tile_rows in;
            pvi_access access;
        } low;
        pvi_levels levels;
        uint32_t lookup[PVI_MAX_LEVELS];
    } extra;
} pvi_tile_args;

#endif
