/* Writes lanes to one operand's part of a tile. A byte that holds none of the operand's bits is
 * never touched. */
#ifndef PVI_CPU_RUN_WRITER_H
#define PVI_CPU_RUN_WRITER_H

#include "cpu/schedule/writing.h"

typedef struct pvi_writer {
    const pvi_kernels *kernels;
    const pvi_layout *layout;
    pvi_format format;
    uint8_t *data;
    bool streams;           /* Long runs are written with non-temporal stores. */
    bool is_aligned;        /* Moreover, each tile is one such run, aligned to 16 bytes. */
    int64_t ahead_bytes;    /* Plain stores of whole bytes prefetch this far ahead, if not 0. */
    pvi_paced_cursor ahead; /* What it prefetches among non-temporal stores. */

    /* The first bytes of a cache line, held back in case the next run completes the line. */
    uint8_t *held_end;
    int64_t held_bytes;
    uint8_t held[PVI_LINE_BYTES];
} pvi_writer;

/* In place, non-temporal stores would gain nothing: reading has already brought in each line. */
void pvi_writer_bind(pvi_writer *writer, const pvi_write_schedule *schedule,
                     const pvi_kernels *kernels, uint8_t *data, bool in_place);

/* Writes the tile of `count` codes that starts at `bit`. `scratch` must be large enough to hold the
 * lanes. */
void pvi_write(pvi_writer *writer, int64_t bit, const int64_t *extent, int64_t count,
               const uint8_t *lanes, uint8_t *scratch);

/* Writes one end of a run whose middle a stage writes. It is at least a byte. */
void pvi_write_bytes(pvi_writer *writer, uint8_t *out, const uint8_t *in, int64_t bytes);

/* Prefetches the cache lines at the ends of a tile's runs, for a writer that streams. A line that a
 * run fills only in part takes plain stores, and all later stores would wait while it is read. */
void pvi_writer_prefetch_partial_lines(const pvi_writer *writer, int64_t bit,
                                       const int64_t *extent);

/* Writes what was held back, and may fence the non-temporal stores. It follows the last tile. */
void pvi_writer_finish(pvi_writer *writer, bool fences);

#endif
