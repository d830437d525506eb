/* The arguments of the kernel for rows of any width, alignment, direction and inner order. It
 * converts in registers. The built-in instance learns even the widths at run time, so one launch
 * can serve a batch of unlike jobs.
 *
 * A run is a stretch of the destination with no gap, along the first few axes. Neighbouring threads
 * make neighbouring aligned vectors of a run, whatever rows those cross. One axis is cut into
 * sections, whose length keeps the alignment of both arrays. A thread takes the same vector of each
 * section, a few sections in each round. So it works out only once where the vector's components
 * lie in the source, and can afford any rule for that. There are two rules:
 *
 * - windows.cuh, where components are evenly spaced, and a vector crosses at most one row's end;
 * - scattered.cuh, where each component has an offset of its own. It has no built-in instance.
 *
 * A rule needs only to turn a round into items. It may join several bit fields into an item, or
 * give one that has no source. Each section has its own parameters and its own two addresses.
 *
 * Padding makes the rows longer, by items that load nothing and take the fill after the bytecode.
 * The axis of an index is neither the runs' nor the sections', so a thread reads one entry. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_ARGS_H
#define PVI_CUDA_CONVERT_ANY_ROWS_ARGS_H

#include "cuda/convert/rows/sections.h"
#include "cuda/device/batch_table.h"
#include "cuda/device/indices.h"

/* How the source is loaded. The modes after the first are those of scattered.cuh. */
typedef enum pvi_any_load {
    PVI_ANY_WINDOWS,
    PVI_ANY_U8, /* In these three, each component is an aligned unit. */
    PVI_ANY_U16,
    PVI_ANY_U32,
    PVI_ANY_IN_BYTE, /* Each lies inside a byte. */
    PVI_ANY_IN_WORDS
} pvi_any_load;

enum {
    PVI_ANY_MOST_ITEMS = 8,    /* In a vector. */
    PVI_ANY_STASH_BYTES = 112, /* The shared memory of each thread. */
    PVI_ANY_SHARED_BYTES = PVI_TABLES_BYTES + PVI_BLOCK_THREADS * PVI_ANY_STASH_BYTES
};

/* Whether the built-in instance has the registers for a second window of so many bits. */
#define PVI_ANY_CROSSES_ROWS(items, bits) ((items) == 8 || (bits) <= 64)

typedef struct pvi_any_axis {
    int64_t src_step; /* These two are in bits. */
    int64_t dst_step;
    pvi_divisor count; /* Its extent, or a section's. The last axis of the runs has none. */
    uint32_t unused;   /* Padding would be part of a compiled kernel's key. */
} pvi_any_axis;

typedef struct pvi_any_side {
    pvi_kernel_array array;
    int64_t section_pitch; /* In bytes. */
    pvi_format format;
} pvi_any_side;

typedef struct pvi_any_rows_args {
    /* A thread's number is split into its vector, an index for each axis after the runs', and its
     * pair. */
    uint32_t threads;
    pvi_divisor run_vectors;
    uint32_t rank;
    uint32_t run_axes;
    uint32_t run_length; /* In components. A column is an index along a run. */

    /* The sections lie along the runs' last axis, and then these count columns, or along a later
     * one. There are at most 32. */
    uint32_t section_axis;
    uint32_t section_extent;
    uint32_t section_length;
    pvi_divisor per_section;

    /* A vector is made from 4 or 8 items, and an item is one register. In a copy or a lookup an
     * item may hold several components. */
    uint32_t vector_items;
    uint32_t vector_length; /* In components. */
    uint32_t vector_bits;
    uint32_t dst_item_bits;

    /* If components may straddle vectors, both vectors convert them, and each keeps its bits. */
    uint32_t straddles;
    pvi_divisor dst_width;

    uint32_t skew_mask;       /* These bits of a run's address say where its first vector starts. */
    uint32_t ragged;          /* A run may start or end inside a vector. */
    uint32_t end_bits;        /* The unit in which such a vector is stored: 32, 16, 8 or 1. */
    uint32_t merges;          /* Runs share bytes: see PVI_RUNS_MERGE_BYTES. */
    uint32_t half_kind;       /* See pvi_bytecode_take_half_encoding(). */
    uint32_t prefetches;      /* The source is fetched a round ahead. */
    uint32_t prefetches_ends; /* Runs end inside sectors, which are fetched before the write. */

    uint32_t load;      /* A pvi_any_load. */
    uint32_t may_stray; /* An aligned word of the source may reach outside its span. */

    /* These are for windows. */
    uint32_t src_item_bits;
    uint32_t spacing;     /* The bits from one component to the next. */
    uint32_t descending;  /* The first item is in the highest bits. */
    uint32_t shift_mask;  /* These bits of a window's address may be set. */
    uint32_t row_length;  /* 0 if no vector crosses a row's end. */
    uint32_t whole_words; /* 2 or 4 if each window is so many, and is aligned to them; else 0. */

    /* Every page of the source's span holds some of it. So the window of a vector that overhangs
     * its run may be loaded whole, if it stays in the span. */
    uint32_t may_overhang;

    /* If the rows have padding: the components of one that have a source, and those in all. The
     * first is otherwise 0. An item is then one component. */
    uint32_t source_length;
    uint32_t padded_length;
    uint32_t
        shared_table_bytes; /* The caller's table is copied to shared memory, unless this is 0. */

    uint32_t views; /* Bit p is set if parameter p is a view. */
    /* Likewise, if it changes within a vector. It must then be the same in every section, and the
     * kernel must be compiled. */
    uint32_t item_views;
    uint32_t lookup_entries;

    pvi_any_side src;
    pvi_any_side dst;
    pvi_any_axis axis[PVI_KERNEL_AXES];
    pvi_pair_arrays pairs; /* If there are pairs, each side's `data` is an offset from theirs. */
    pvi_kernel_indices indices;
    uint64_t *clipped;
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
