/* The arguments of the permute kernel. It takes layouts that are transposed or in short rows, with
 * numbers as parameters. The destination's width is a power of two, and its elements are aligned to
 * it. A thread block takes one tile, in two phases:
 *
 * 1. Load (load.cuh). Each thread reads a few pieces of the source into registers. A piece is
 *    components that lie close together there. It writes them to shared memory, in the
 *    destination's order, in units of 1, 2, 4 or 8 bytes.
 * 2. Store (store.cuh). Each thread makes aligned vectors of the destination from neighbouring
 *    units, so neighbouring threads store neighbouring vectors.
 *
 * The units hold the narrower type's codes, so the conversion is part of the first phase if it
 * narrows, and of the second if it widens. A tile is then several times as large as the tile
 * kernel's, which has both types in shared memory, and its rows are longer.
 *
 * Codes of 1, 2 or 4 bits are transposed as a bit matrix. The first phase moves whole bytes of the
 * source, so a unit holds one code of each of several rows. The second takes a row's plane out of
 * four units at a time.
 *
 * Every tile is whole: the last on an axis is moved back to lie inside the array, and leaves out
 * the stores of the tile before it. A row is a tile's part of a run (see convert/runs.h). */
#ifndef PVI_CUDA_CONVERT_PERMUTE_ARGS_H
#define PVI_CUDA_CONVERT_PERMUTE_ARGS_H

#include "cuda/device/bytecode.h"

enum {
    PVI_PERMUTE_MOST_ITEMS = 16, /* In a piece. */
    PVI_PERMUTE_ROW_BYTES = 16,  /* Of a row's entry in the table. */

    /* A built-in instance has these bits in a piece. pvi_kernel.from_bits is those of an item,
     * rounded up to a unit, or else the second number if its items hold planes. */
    PVI_PERMUTE_BUILT_PIECE_BITS = 64,
    PVI_PERMUTE_BUILT_PLANES = 4
};

/* The pairs of widths that have a built-in instance. Between equal wide ones, the tile kernel is as
 * fast. */
#define PVI_PERMUTE_BUILT(from, to)                                                                \
    ((from) == PVI_PERMUTE_BUILT_PLANES ? (to) <= 16                                               \
     : (from) == 64 || (to) == 64       ? (from) == 32 || (to) == 32                               \
                                        : (from) != (to) || (from) == 8)

/* What decides the kernel's registers, and so is known when it is compiled. */
typedef struct pvi_permute_form {
    int32_t to_bits;
    int32_t unit_bytes;
    int32_t converts_first;
    int32_t in_f64;
    int32_t has_planes;
    int32_t is_affine; /* Planes are converted four at a time: see pvi_permute_affine. */
    int32_t items;     /* The most in a piece. */
    int32_t strides;   /* The most pieces that a thread loads in one round. */
    int32_t load_bits;
    int32_t loads;       /* The most for one piece. */
    int32_t vector_bits; /* The middle of a row is stored in these, and its ends in parts. */
    int32_t part_bits;
    int32_t vectors;    /* That a thread stores at once. */
    int32_t place_bits; /* Places in the destination count bytes, or bits. */
} pvi_permute_form;

PVI_CONSTEXPR pvi_permute_form pvi_permute_built_form(int from, int to) {
    const bool has_planes = from == PVI_PERMUTE_BUILT_PLANES;
    const int32_t item_bits = has_planes ? 8 : from;
    const bool converts_first = !has_planes && to <= from;
    const int32_t unit_bits = converts_first ? (to < 8 ? 8 : to) : item_bits;
    const pvi_permute_form form = {to,
                                   unit_bits / 8,
                                   converts_first,
                                   from == 64 || to == 64,
                                   has_planes,
                                   has_planes && to <= 8,
                                   PVI_PERMUTE_BUILT_PIECE_BITS / item_bits,
                                   converts_first && item_bits <= 16 ? item_bits * 5 / 16
                                   : item_bits == 8                  ? 4
                                                                     : 8,
                                   32,
                                   PVI_PERMUTE_BUILT_PIECE_BITS / 32 + 1,
                                   to < 4 ? 32 * to : PVI_CHUNK_BITS,
                                   to < 8 ? 8 : to,
                                   to < 8 ? 2 : 4,
                                   to < 8 ? 1 : 8};
    return form;
}

/* An axis that has several tiles. They start `advance` apart, but none after `last`. */
typedef struct pvi_permute_grid_axis {
    int64_t src_step; /* These two are in bits. */
    int64_t dst_step;
    pvi_divisor tiles;
    uint32_t advance;
    uint32_t last;
    uint32_t field; /* See pvi_permute_rows.guards. It is 0 on an axis of the runs. */
} pvi_permute_grid_axis;

/* An axis along which threads take different pieces, and what one step changes in a cursor. */
typedef struct pvi_permute_cursor_axis {
    int64_t bit;
    pvi_divisor count;
    int32_t byte; /* In shared memory. */
    int32_t major_indices;
    int32_t stride_indices;
} pvi_permute_cursor_axis;

/* The first phase. A piece is all of a short minor axis, if there is one, times some of the major
 * axis. Those two are taken in the order of the source's memory, which may be backwards. A thread
 * takes pieces that are evenly spread along one axis, some strides in each round. */
typedef struct pvi_permute_pieces {
    uint32_t cursors;
    uint32_t axes;
    pvi_permute_cursor_axis axis[PVI_KERNEL_AXES];
    pvi_permute_cursor_axis stride; /* Its `count` is its stride_indices. */
    int64_t first_bit;              /* These two are of the first cursor, within the tile. */
    int32_t first_byte;
    int32_t major_extent; /* These two are the tile's. */
    int32_t stride_extent;
    int32_t strides;
    uint32_t has_rounds;
    uint32_t may_run_out; /* A thread may have one piece fewer than `strides`. */

    int32_t major_length; /* The indices of a piece. */
    int32_t major_bits;   /* From one index to the next. */
    int32_t minor_length;
    int32_t minor_bits;
    int32_t bits;         /* From a piece's lowest to past its highest. */
    int32_t item_width;   /* An item is a component, or a byte of planes. */
    uint32_t plane_shift; /* log2 of the components in an item. */
    uint32_t shift_mask;  /* These bits of a piece's address may be set. */
    uint32_t big_endian;
    uint32_t may_stray;     /* An aligned word may reach outside the source's span. */
    uint32_t fetches_lines; /* See pvi_source_fills_lines(). */
    uint32_t unused;
    int64_t lowest_bit; /* These two bound a tile in the source, from its first element. */
    int64_t highest_bit;
    int32_t item_byte[PVI_PERMUTE_MOST_ITEMS]; /* In shared memory. */
    uint32_t item_bit[PVI_PERMUTE_MOST_ITEMS]; /* Of a built-in instance's piece, as a number. */
} pvi_permute_pieces;

/* An axis that leads from row to row of a tile, and what one step changes in a row. */
typedef struct pvi_permute_row_axis {
    int64_t place;
    pvi_divisor count;
    int32_t units; /* In bytes of shared memory, or in bits if there are planes. */
    uint32_t field;
    int32_t major;   /* The index on the major axis, counted as pieces take it. */
    uint32_t unused; /* Padding would be part of a compiled kernel's key. */
} pvi_permute_row_axis;

/* The second phase. Positions in a row are in bits. */
typedef struct pvi_permute_rows {
    uint32_t rows;
    uint32_t axes;
    pvi_permute_row_axis axis[PVI_KERNEL_AXES - 1];

    /* One word holds all of a row's indices, each in a field with a guard bit above it. So one
     * subtraction compares them with how far the tile was moved back. */
    uint32_t guards;

    /* The first row's index on the major axis. Shared memory has so many bytes for each piece
     * there, and for each unit of planes. */
    int32_t major_first;
    uint32_t piece_shift;
    int32_t piece_bytes;
    int32_t plane_bytes;

    /* Where tiles cut the runs, they overlap by a few indices, and divide each run at an aligned
     * granule. */
    uint32_t cut_place; /* That axis in the grid, or beyond its last. */
    int32_t run_step;   /* The bits of one index there. */
    int32_t row_bits;
    int32_t advance_bits;
    int32_t granule_bits;
    uint32_t skew_mask; /* The tile starts this much of its address into shared memory. */

    pvi_divisor row_vectors; /* The most that a row touches, in whole granules. */
    uint32_t vectors;

    uint32_t table_byte; /* These two are in shared memory: see PermuteRow. */
    uint32_t first_byte;
    uint32_t big_endian;
    uint32_t has_ends;   /* A run may start or end inside a vector. */
    uint32_t merges;     /* Runs share bytes: see PVI_RUNS_MERGE_BYTES. */
    uint32_t prefetches; /* The sectors that runs cover only in part are fetched early. */
} pvi_permute_rows;

/* A conversion that is ((code ^ flip) * step + base) ^ flip_result, with no carry out of a byte.
 * But for `step`, each member is repeated in all four bytes. */
typedef struct pvi_permute_affine {
    uint32_t mask;
    uint32_t flip;
    uint32_t step;
    uint32_t base;
    uint32_t flip_result;
} pvi_permute_affine;

typedef struct pvi_permute_args {
    pvi_permute_form form;
    uint32_t grid_axes;
    pvi_permute_grid_axis grid[PVI_KERNEL_AXES]; /* Tiles are numbered along the first fastest. */
    pvi_kernel_array src;
    pvi_kernel_array dst;
    pvi_permute_pieces pieces;
    pvi_permute_rows rows;
    pvi_bytecode bytecode;
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
    pvi_permute_affine affine;
    uint32_t outermost_place; /* That axis in the grid, or beyond its last. */
} pvi_permute_args;

#endif
