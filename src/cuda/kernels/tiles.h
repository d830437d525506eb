/* The tile kernel, which takes nearly any layout. A block handles one box of the index space in
 * three phases:
 *
 *  1. It copies the lines of source memory that the box touches, as they are, into an image in
 *     shared memory. The image's steps equal the true ones modulo a chunk, so every access to
 *     global memory is an aligned chunk, whatever the view's alignment, direction or width.
 *  2. Each thread takes a slot of 8 or 16 components (its lanes) from that image, transforms them,
 *     and puts them in an image of the destination.
 *  3. It copies that image's lines out, shifted to wherever they lie, again in aligned chunks.
 *
 * The first PVI_BOX_AXES axes here are those along which a tile is longer than 1. */
#ifndef PVI_CUDA_KERNELS_TILES_H
#define PVI_CUDA_KERNELS_TILES_H

#include "cuda/kernels/args.h"

enum {
    PVI_BOX_AXES = 4,
    PVI_MAX_LANES = 16,
    PVI_LOOKUP_BITS = 4,         /* the widest source that PVI_ROUTE_LOOKUP takes */
    PVI_TILE_TABLE_BYTES = 2320, /* shared memory starts with the Tables */
    PVI_IMAGE_MARGIN_BYTES = 32  /* loads may stray this far past either end of an image */
};

typedef struct pvi_tile_axis {
    uint32_t extent;
    uint32_t tile;
    uint32_t first_origin; /* this launch takes the tiles at first_origin + i * origin_step */
    uint32_t origin_step;
    pvi_divisor tiles;        /* how many of them */
    pvi_divisor tiles_inside; /* and how many tiles lie between two neighbours on this axis */
} pvi_tile_axis;

/* How an array's part of a tile moves between global memory and its image. All is in bits. */
typedef struct pvi_lines {
    uint8_t *data; /* aligned to a chunk */
    int64_t start;
    int64_t step[PVI_KERNEL_AXES];
    int64_t first_byte; /* the view's span: nothing outside it may be read */
    int64_t end_byte;
    uint32_t width; /* of an element, or of a group whose two pieces interleave */
    int32_t image_start;
    int32_t image_step[PVI_BOX_AXES];
    pvi_divisor across[PVI_BOX_AXES]; /* the lines on each axis; 1 on those within a line */
    bool within[PVI_BOX_AXES];
    bool congruent; /* the image starts at image_start plus the tile's address modulo a chunk */
    bool big_endian;
    bool has_edges;             /* some line begins or ends inside a chunk */
    pvi_divisor chunks_touched; /* the most, in one line */
    pvi_divisor chunks_filled;
    uint32_t count;
} pvi_lines;

enum pvi_access_mode {
    PVI_ACCESS_NONE,
    PVI_ACCESS_DENSE,    /* the lanes are neighbours */
    PVI_ACCESS_REVERSED, /* likewise, last first; only for reading */
    PVI_ACCESS_ALIGNED,  /* each lane is a naturally aligned 8, 16, 32 or 64 bits */
    PVI_ACCESS_IN_BYTE,  /* each is an aligned 1, 2 or 4 bits; only for reading */
    PVI_ACCESS_ANY
};

/* Where a slot's lanes are in an image, in bits from the tile's first element. */
typedef struct pvi_access {
    uint8_t mode;
    uint8_t bits;
    uint8_t shift; /* the low bits of a code that this piece does not hold */
    bool big_endian;
    int32_t start;
    int32_t step[PVI_BOX_AXES];
    int32_t lane[PVI_MAX_LANES]; /* in bytes for PVI_ACCESS_ALIGNED */
} pvi_access;

/* A parameter's values for a tile, decoded into shared memory. An entry serves `1 << shift`
 * neighbours on an axis. */
typedef struct pvi_param_image {
    uint32_t start_byte;
    uint32_t count; /* 0 where the parameter is a number or absent */
    pvi_divisor entries[PVI_BOX_AXES];
    uint8_t shift[PVI_BOX_AXES];
    bool lanes_differ;
    uint16_t step[PVI_BOX_AXES]; /* in entries, as is the next */
    uint16_t lane[PVI_MAX_LANES];
} pvi_param_image;

typedef struct pvi_tiles_args {
    int32_t rank;
    uint32_t lanes;
    uint32_t blocks;
    uint32_t shared_bytes;
    pvi_tile_axis axis[PVI_KERNEL_AXES];

    uint32_t slot_count;
    pvi_divisor slots[PVI_BOX_AXES];
    uint32_t slot_stride[PVI_BOX_AXES];
    uint32_t off_lane_axis[PVI_BOX_AXES]; /* 0 on the axis that lanes run along, else all ones */
    uint16_t lane_index[PVI_MAX_LANES]; /* how far along that axis each lane is */

    pvi_lines in[2]; /* the source, and its low piece */
    pvi_lines out;
    pvi_access read[2];
    pvi_access write[2];
    uint32_t clear_first_byte; /* of an image that lanes are ORed into */
    uint32_t clear_chunks;

    bool has_index;
    bool has_param_images;
    uint32_t odd_lanes;
    int64_t index_start;
    int64_t index_step[PVI_KERNEL_AXES];
    int64_t index_lane[PVI_MAX_LANES];

    pvi_vector_rule vector;
    uint64_t *clipped;
    pvi_kernel_param param[PVI_PARAM_COUNT];
    pvi_param_image image[PVI_GLOBAL_SCALE];
    union {
        pvi_levels levels;
        uint32_t lookup[2 << PVI_LOOKUP_BITS]; /* real parts, then imaginary ones */
    } table;
} pvi_tiles_args;

/* With arithmetic in f32, and in f64 or by the scalar function. */
PVI_KERNEL_ENTRY pv_status pvi_launch_tiles_narrow(const pvi_tiles_args *args, pv_stream stream);
PVI_KERNEL_ENTRY pv_status pvi_launch_tiles_wide(const pvi_tiles_args *args, pv_stream stream);

#endif
