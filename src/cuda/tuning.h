/* The numbers by which the GPU back end chooses kernels and shapes. None of them affects a result.
 * Unless a comment says otherwise, each was measured on an H100 and an H200. */
#ifndef PVI_CUDA_TUNING_H
#define PVI_CUDA_TUNING_H

/* ---- Choosing a kernel for a conversion ---- */

enum {
    /* A job too large for one launch is cut at a multiple of this many indices where it can be,
     * which keeps rows and blocks aligned. */
    PVI_LAUNCH_CUT_INDICES = 1024,

    /* From this many components, aligned rows of an awkward length are worth two launches: one for
     * their whole vectors, and one for their ends, if those are at most one part in so many. */
    PVI_SPLIT_ROW_COMPONENTS = 1 << 22,
    PVI_SPLIT_ROW_RATIO = 256,

    /* Below this many components, scheduling tiles takes longer than the general kernel runs. */
    PVI_TILE_COMPONENTS = 1 << 15,

    /* A copy of rows this long moves words even where they are not aligned. */
    PVI_WORD_COPY_ROW_BITS = 2048,

    /* A job of fewer components has small tiles anyway, so it takes the shared memory that every
     * GPU has, and saves asking for the limit. */
    PVI_LARGE_SHARED_COMPONENTS = 1 << 21,
    PVI_LEAST_SHARED_BYTES = 32 * 1024,

    /* A thread block takes at most this much shared memory, so that four fit a multiprocessor. */
    PVI_MOST_SHARED_BYTES = 56 * 1024
};

/* ---- The row kernels ---- */

enum {
    /* Filling a lookup table for an 8-bit source takes microseconds, which only a job of this many
     * components hides. */
    PVI_BYTE_LOOKUP_COMPONENTS = 1 << 22,

    /* In a row of at least this many vectors, sections start at multiples of the second number, so
     * that warps write whole sectors. */
    PVI_LONG_ROW_VECTORS = 4096,
    PVI_SECTION_VECTORS = 64,

    /* From this many vectors, a misaligned row is worth starting its vectors at a sector. */
    PVI_SECTOR_ROW_VECTORS = 32,

    /* The kernel for rows of any alignment leaves shorter rows with partial vectors to the tiles.
     */
    PVI_ANY_ROWS_LEAST_VECTORS = 4
};

/* ---- Batches ---- */

enum {
    /* A thread block of a batch does the work of up to this many, to share the reading of its
     * arguments. It takes one more for each PVI_BATCH_BLOCKS_PER_STEP in the launch. */
    PVI_BATCH_MOST_BLOCKS = 16,
    PVI_BATCH_BLOCKS_PER_STEP = 4096,

    /* The last so many thread blocks of a launch take one each, so that it ends evenly. */
    PVI_BATCH_TAIL_BLOCKS = 1024
};

/* ---- The tile kernel ---- */

/* ---- Computed scales ---- */

#endif
