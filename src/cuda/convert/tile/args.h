/* The tile kernel, which takes nearly any layout. A block handles a few boxes of the index space,
 * each in three phases:
 *
 *  1. It copies the lines of source memory that the box touches, as they are, into an image in
 *     shared memory. The image's steps equal the true ones modulo a chunk, so every access to
 *     global memory is an aligned chunk, whatever the view's alignment, direction or width.
 *  2. Each thread takes slots of 16 items (8 if wide) from that image, transforms them, and puts
 *     them in an image of the destination. An item is a component, or a bundle of narrow ones.
 *  3. It copies that image's lines out, shifted to wherever they lie, again in aligned chunks.
 *
 * The first PVI_TILE_AXES axes here are those along which a tile is longer than 1. */
#ifndef PVI_CUDA_CONVERT_TILE_ARGS_H
#define PVI_CUDA_CONVERT_TILE_ARGS_H

#include "cuda/device/bytecode.h"

enum {
    PVI_TILE_AXES = 4,
    PVI_MAX_ITEMS = 16,
    PVI_F64_ITEMS = 8,
    PVI_MAX_BLOCK_TILES = 8,
    PVI_CACHE_LINE_BITS = 1024,
    PVI_RUN_BYTES = 4,            /* what a thread writes at a time of a line of runs */
    PVI_WIDEST_MERGE = 16,        /* of the streams that can be written at any bit */
    PVI_TILE_LOOKUP_BITS = 4,     /* the widest source whose results come as a table */
    PVI_TILE_HEADER_BYTES = 3600, /* shared memory starts with the tables and the block's tiles */
    PVI_TILE_MARGIN_BYTES = 32    /* loads may stray this far past either end of an image */
};

/* How threads share a box. Splitting a number into indices costs more than moving a chunk, so a
 * thread does it once, for its cursor, and then strides along one axis. */
typedef struct pvi_thread_map {
    uint32_t cursors;
    uint32_t stride;
    /* Axis 0 is a line's units. The rest are the box's, for lines in the order that pvi_tile_rows
     * gives. The last needs no count. */
    pvi_divisor count[PVI_TILE_AXES];
    uint32_t strides[1 + PVI_TILE_AXES]; /* all ones on the axis strided along, and otherwise 0 */
    uint32_t axes;                       /* bit i is set if axis 1 + i has more than one index */
    int64_t global_stride;               /* in bits, for lines */
    int32_t shared_stride;
} pvi_thread_map;

typedef struct pvi_tile_axis {
    uint32_t extent;
    uint32_t tile;
    uint32_t first_origin; /* this launch takes the tiles at first_origin + i * origin_step */
    uint32_t origin_step;
    pvi_divisor tiles;        /* how many of them */
    pvi_divisor tiles_inside; /* and how many tiles lie between two neighbours on this axis */
} pvi_tile_axis;

/* How an array's part of a tile moves between global memory and its image. All is in bits. */
typedef struct pvi_tile_rows {
    uint8_t *data; /* aligned to a cache line */
    int64_t start;
    int64_t step[PVI_KERNEL_AXES];
    int64_t first_byte; /* the view's span: nothing outside it may be read */
    int64_t end_byte;
    uint32_t width; /* of an element, or of a group whose two pieces interleave */
    int32_t shared_start;
    int32_t shared_step[PVI_TILE_AXES];
    bool within[PVI_TILE_AXES];
    uint8_t order[PVI_TILE_AXES]; /* the axes of its walks, in the order of its memory */
    uint32_t
        congruence; /* the image starts at shared_start plus these bits of the tile's address */
    uint32_t big_endian;
    uint32_t most_chunks; /* that a line touches */
    pvi_thread_map map;   /* over those chunks */
} pvi_tile_rows;

/* How the ends of the destination's lines are written: neighbouring threads take a unit each of
 * the part of a chunk that a line holds there.
 *
 * A write to part of a sector that is not in the cache stalls the writes behind it, so such sectors
 * are fetched while the source arrives. Where tiles overlap by a sector, each writes whole sectors
 * alone, and only the array's own edges have ends. */
typedef struct pvi_tile_row_ends {
    uint8_t unit_bits; /* 8, 16 or 32; 1 where ends lie inside bytes; 0 if lines are whole chunks */
    uint8_t is_short;  /* lines are written in units from end to end */
    uint8_t overlaps[PVI_TILE_AXES]; /* 1 on the axis along which tiles do */
    /* Ends are fetched for one line in so many on the first axis of the walk; 0 if for none. */
    uint16_t prefetch_spacing;
    uint16_t run_bits; /* above 0, a line is runs of so many bits, with whole bytes between them */
    uint16_t units;    /* in a chunk at each end, in a short line, or in a line of runs */
    uint32_t cut_length; /* of a line that the next tile overlaps */
    pvi_divisor run_pitch;
    pvi_thread_map unit_map;
    pvi_thread_map end_map; /* over each line's two ends */
} pvi_tile_row_ends;

/* Items that are evenly spaced by `w` bits, for w of 1 to 32 or 33 for 64, are a stream: their mode
 * is PVI_ACCESS_STREAM + w, or PVI_ACCESS_BIG_STREAM + w. Other items are taken one by one. */
enum pvi_access_mode {
    PVI_ACCESS_U8, /* each item is a naturally aligned unit */
    PVI_ACCESS_U16,
    PVI_ACCESS_U32,
    PVI_ACCESS_U64,
    PVI_ACCESS_ANY,
    PVI_ACCESS_PAIRS_U8, /* only for reading: each two items are such a unit */
    PVI_ACCESS_PAIRS_U16,
    PVI_ACCESS_PAIRS_U32,
    PVI_ACCESS_SAME_PHASE, /* only for reading: each item is in one byte, all at the same bit */
    PVI_ACCESS_IN_BYTE,    /* only for reading: each is an aligned 1, 2 or 4 bits */
    PVI_ACCESS_STREAM = PVI_ACCESS_IN_BYTE,
    PVI_ACCESS_BIG_STREAM = PVI_ACCESS_STREAM + 33,
    /* The rest are only for writing, to aligned places. */
    PVI_ACCESS_ENCODE_F16 = PVI_ACCESS_BIG_STREAM + 34, /* a stream, and the program's last step */
    PVI_ACCESS_ENCODE_BF16,
    PVI_ACCESS_2_PLANES, /* byte i of each item goes to a stream of its own, at item[i] */
    PVI_ACCESS_4_PLANES
};

/* Where a slot's items are in an image, in bits from the tile's first element. */
typedef struct pvi_access {
    uint32_t mode;
    uint32_t bits;
    uint32_t big_endian;
    uint32_t in_chunks; /* a stream that is read always starts a chunk */
    uint32_t shift;     /* the low bits of a code that this piece does not hold */
    uint8_t merges;     /* what is written is ORed into a cleared image, */
    uint8_t clears;     /* or into a stretch of one that the slot clears for itself */
    uint16_t joined;    /* 2 or 4 if so many items are then one little-endian field, and else 0 */
    int32_t start;
    int32_t stride; /* for the slots' walk */
    int32_t step[PVI_TILE_AXES];
    int32_t item[PVI_MAX_ITEMS]; /* in bytes for units and for PVI_ACCESS_SAME_PHASE */
} pvi_access;

/* A parameter's values for a tile, decoded into shared memory. An entry serves `1 << shift`
 * neighbours on an axis. Where a slot's items have entries of their own, those of one item come
 * together, so that neighbouring threads read neighbouring words. */
typedef struct pvi_shared_param {
    uint32_t start_byte;
    uint32_t count; /* 0 where the parameter is a number or absent */
    uint32_t items_differ;
    uint32_t item_shift; /* log2 of the indices from one of a slot's entries to the next */
    uint32_t axes;       /* bit a: it has several entries on the box's axis a */
    uint32_t first_axis;
    uint32_t is_simple;        /* on one axis, in one group, and with no global scale */
    pvi_divisor group_entries; /* those of one item */
    pvi_divisor entries[PVI_TILE_AXES];
    uint32_t shift[PVI_TILE_AXES];
    uint32_t step[PVI_TILE_AXES]; /* in bytes, as is `item` */
    uint16_t item[PVI_MAX_ITEMS];
} pvi_shared_param;

typedef struct pvi_tile_args {
    /* The first blocks take `block_tiles` tiles each, whose numbers are `apart`: so tiles
     * that share sectors are in neighbouring blocks, and meet in the cache. The others take one, so
     * that the launch ends evenly. */
    uint32_t blocks;
    uint32_t long_blocks;
    pvi_divisor apart;
    uint16_t block_tiles;
    uint16_t shared_bytes;
    pvi_tile_axis axis[PVI_KERNEL_AXES];

    pvi_thread_map fragment_map;
    uint32_t fragment_limit; /* the index at which slots end, on the axis strided along */
    uint32_t fragment_spacing[PVI_TILE_AXES];
    uint32_t fragment_advance[PVI_TILE_AXES]; /* from one of a thread's slots to the next */
    uint32_t item_advance;                    /* that of the items' axis */
    uint32_t off_item_axis[PVI_TILE_AXES]; /* 0 on the axis that items run along, else all ones */
    pvi_divisor item_spacing;              /* between the items, on that axis */
    uint32_t needs_valid;                  /* items beyond the array's edge must be left out */

    pvi_tile_rows in;
    pvi_tile_rows out;
    pvi_tile_row_ends ends;
    pvi_access read;
    pvi_access write;
    uint16_t reads_low; /* the low piece, which is in `extra` */
    uint16_t writes_low;
    uint16_t clear_first_byte; /* of an image that items are ORed into */
    uint16_t clear_chunks;

    uint16_t has_shared_params;
    uint16_t param_axes; /* bit a is set if some parameter changes along axis a */
    uint16_t lookup_entries;
    uint16_t odd_items;
    int64_t ordinal_start;
    int64_t ordinal_step[PVI_KERNEL_AXES];
    int64_t ordinal_item[2]; /* the steps of the items: within their pair or four, and between */
    uint32_t minor_shift;    /* log2 of that 1, 2, 4 or 8 */
    pvi_shared_param shared_param[PVI_GLOBAL_SCALE];

    pvi_bytecode bytecode;
    uint64_t *clipped;
    pvi_kernel_param param[PVI_GLOBAL_SCALE];
    pvi_param_source global_scale;

    /* Arguments have a size limit, so a job has at most one of these. */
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
