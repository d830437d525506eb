/* The arguments of the kernel for rows of any width and alignment.
 *
 * The aligned row kernels are compiled for each pair of widths. This one learns the widths at run
 * time, so a single launch can serve a batch of unlike jobs. It takes rows that are dense on both
 * sides. The source may have any width up to 32 bits and start at any bit. The destination's width
 * is a power of two, and its elements are aligned to it.
 *
 * Vectors follow the destination's addresses, so that every whole vector is one aligned store.
 * Those at the ends of a row may be partial. The source's bits for a vector are loaded as aligned
 * words and shifted into place. See sections.h for how threads share the vectors. */
#ifndef PVI_CUDA_CONVERT_ROWS_ANY_ARGS_H
#define PVI_CUDA_CONVERT_ROWS_ANY_ARGS_H

#include "cuda/convert/rows/sections.h"
#include "cuda/device/batch_table.h"

enum {
    PVI_ANY_SECTIONS = 4,
    PVI_ANY_FRAGMENT_ITEMS = 16, /* Four vectors of 4 items, or two of 8. */
    /* The shared memory of any job, and what parameter views add to it. */
    PVI_ANY_SHARED_BYTES = PVI_TABLES_BYTES + 16,
    PVI_ANY_PARAM_BYTES = PVI_GLOBAL_SCALE * PVI_BLOCK_THREADS * PVI_ANY_SECTIONS * 4,
    PVI_ANY_PAGE_BYTES = 4096 /* A load must not reach a page that holds none of its row. */
};

/* Where one side's rows lie. */
typedef struct pvi_any_rows_side {
    uint8_t *data;
    int64_t start; /* These three are in bits. */
    int64_t row_step;
    int64_t plane_step;
    int64_t section_pitch; /* This is in bytes, and keeps the side's alignment. */
    uint32_t element_bits;
    uint32_t big_endian;
} pvi_any_rows_side;

typedef struct pvi_any_rows_args {
    /* A thread's number is split into its vector, row, plane and pair, within one section. */
    uint32_t threads;
    pvi_divisor row_vectors;
    uint32_t has_rows; /* 0 if the first of those digits is the only one. */
    pvi_divisor plane_rows;
    uint32_t has_planes; /* 0 if the first two are. */
    pvi_divisor planes;

    /* A vector is 4 or 8 items, and an item is one register. In a copy or a lookup an item may hold
     * several components. */
    uint32_t vector_items;
    uint32_t vector_length; /* In components. */
    uint32_t src_vector_bits;
    uint32_t dst_item_bits;

    uint32_t row_length;
    uint32_t skew_mask; /* These bits of a row's address say how far it is into its first vector. */
    uint32_t skew_shift;  /* log2 of the destination's width. */
    uint32_t edge_length; /* A vector that is nearer than this to a row's end may read beyond it. */

    /* The sections lie along the row, or else along the rows or planes. */
    uint32_t section_length; /* In components; 0 unless they lie along the row. */
    uint32_t section_rows;   /* In rows or planes; 0 if they lie along the row. */
    uint32_t cut_extent;     /* The rows or planes that are cut; 1 if neither is. */
    uint32_t cut_axis;

    uint32_t loads_vectors; /* Every vector of the source is aligned, and is 8 or 16 bytes. */
    uint32_t half_kind;     /* See pvi_bytecode_take_half_encoding(). */
    uint32_t prefetches; /* Rows end inside sectors, which are fetched before they are written. */
    uint32_t views;      /* Bit p is set if parameter p is a view. */

    pvi_any_rows_side src;
    pvi_any_rows_side dst;
    int64_t first_byte; /* Nothing outside these bytes from src.data may be read. */
    int64_t end_byte;

    /* A thread whose first vector starts in this range may load whole words for all of them. */
    int64_t safe_first_byte;
    int64_t safe_end_byte;

    /* A thread prefetches the source of the one that is `ahead_threads` after it. That lies so many
     * bytes or pairs further on. It does so only if its own vector starts before the last figure.
     */
    uint32_t ahead_threads;
    uint32_t ahead_pairs;
    int64_t ahead_bytes;
    int64_t ahead_end_byte;

    pvi_pair_arrays pairs; /* If there are pairs, each side's `data` is an offset from theirs. */
    uint64_t *clipped;
    uint32_t lookup_entries;
    pvi_bytecode bytecode;

    /* A batch copies only as much of what follows as the job has. */
    float levels[PVI_ROW_LEVELS];
    uint8_t level_codes[PVI_ROW_LEVELS];
    union {
        pvi_row_params params;
        uint32_t lookup[PVI_MAX_LEVELS];
    };
} pvi_any_rows_args;

/* Makes bound arguments, whose addresses are offsets, run on `count` pairs. Returns the threads of
 * them all, which must be fewer than PVI_LAUNCH_COMPONENTS. */
uint32_t pvi_any_rows_repeat(pvi_any_rows_args *args, pvi_pair_arrays pairs, int64_t count);

#endif
