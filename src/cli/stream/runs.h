/* A run is a range of consecutive bits in a file, which one system call reads or writes. A box of
 * an array is a grid of equal runs, and this file finds their places in the file and in a buffer.
 *
 * Each run keeps its position within a byte, so it moves as whole bytes, and the buffer is again a
 * strided view. No two runs share a byte of the buffer. Nothing here does I/O. */
#ifndef CLI_STREAM_RUNS_H
#define CLI_STREAM_RUNS_H

#include "cli/stream/layout.h"

typedef enum run_kind {
    RUNS_TO_READ,  /* a run may cross a short gap, unless gaps would fill most of the buffer */
    RUNS_TO_WRITE, /* a run may cross a short gap that is padding */
    RUNS_IN_ONE    /* one run spans the box, as a pipe delivers it */
} run_kind;

typedef struct runs {
    int64_t run_bits;
    int rank; /* of the grid of runs, slowest axis first */
    int64_t count[PV_MAX_RANK];
    int64_t file_step_bits[PV_MAX_RANK];
    int64_t buffer_step_bits[PV_MAX_RANK];
    int64_t buffer_bytes;
    layout in_buffer; /* the box's elements, were the first run to start at bit 0 */
} runs;

typedef struct run {
    int64_t file_bit;
    int64_t buffer_byte;
    int64_t size_bytes;
} run;

/* Cuts a box into runs. The result depends on the box's counts and not on its position. Sizes are
 * capped as by capped_product(). */
runs runs_of(const layout *where, const box *part, run_kind kind, int64_t gap_bytes);

/* Locates one run of the grid. `first_bit` is the box's lowest bit in the file. */
run run_at(const runs *all, int64_t first_bit, const int64_t *index);

/* Makes the view of the box's elements in a buffer of `buffer_bytes`. */
outcome runs_view(pv_view *view, const runs *all, int64_t first_bit, void *buffer);

#endif
