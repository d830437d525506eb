/* A thread's workspace holds all that is too large for a small stack. It is allocated when the
 * thread first needs it, and freed when the thread exits. Pages that no job touches cost nothing.
 */
#ifndef PVI_CPU_RUN_WORKSPACE_H
#define PVI_CPU_RUN_WORKSPACE_H

#include "cpu/run/chunk.h"
#include "cpu/run/pipeline.h"
#include "cpu/run/record_tile.h"
#include "cpu/schedule/passes.h"

enum {
    /* The size of a buffer with a lane of any size for each block of a block tile: of scales, and
     * of statistics. */
    PVI_BLOCK_BUFFER_BYTES = PVI_MAX_BLOCKS * 8 + PVI_SLACK_BYTES,
    PVI_SUMMARY_BUFFER_BYTES = PVI_MAX_SUMMARIES * 8 + PVI_SLACK_BYTES
};

/* The memory of a pvi_minmax for a block tile, as floats of the arithmetic type. */
typedef struct pvi_block_ranges {
    _Alignas(PVI_LINE_BYTES) uint8_t max[PVI_BLOCK_BUFFER_BYTES];
    uint8_t negated_min[PVI_BLOCK_BUFFER_BYTES];
} pvi_block_ranges;

typedef struct pvi_reduction_space {
    /* The results so far of the blocks of a block tile: for scales, and for statistics. */
    pvi_block_ranges ranges;
    pvi_summaries summaries;

    pvi_summaries fresh; /* What a kernel has just found. */
    pvi_column_sums columns;
    /* A copy of a row that a kernel could not read beyond where it lies. */
    _Alignas(PVI_LINE_BYTES) uint8_t last_row[PVI_SUMMARY_BUFFER_BYTES];
    uint8_t buffers[2][PVI_SUMMARY_BUFFER_BYTES]; /* For encoding the outputs. */

    /* These serve a call that the thread makes: its workers merge their results here. */
    pvi_block_ranges merged_ranges;
    pvi_summaries merged_summaries;
} pvi_reduction_space;

/* For a part of a plan that is split a box at a time: see pvi_pass.is_split. */
typedef struct pvi_split_space {
    _Alignas(PVI_LINE_BYTES) uint8_t lanes[PVI_TUNE_SPLIT_LANES_BYTES];
    pvi_plan part;
    pvi_plan conversion;
    pvi_plan other; /* The half that only moves lanes. */
    pvi_pass pass;
} pvi_split_space;

typedef struct pvi_workspace {
    /* These serve the thread's own share of a pass. */
    pvi_pipeline pipeline;
    pvi_reduction_space reduction;
    pvi_record_buffers record_buffers;
    pvi_split_space split;
    pvi_chunk_space chunk;

    /* These serve a call that the thread makes, and its workers use them too. */
    pvi_pass passes[PVI_MAX_PASSES]; /* The schedule of a call that was not planned beforehand. */

    pvi_record_cache record_cache; /* It lasts from call to call. */
} pvi_workspace;

/* Returns the calling thread's workspace, or NULL if it has none and memory has run out. */
pvi_workspace *pvi_thread_workspace(void);

#endif
