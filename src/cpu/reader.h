/* From one operand's part of a box to lanes. */
#ifndef PVI_CPU_READER_H
#define PVI_CPU_READER_H

#include "cpu/pattern.h"

enum {
    /* A buffer of lanes has this many bytes beyond its whole groups. */
    PVI_SLACK_BYTES = 320,
    PVI_MAX_TILE_ROWS = 512
};

typedef enum pvi_tile_way {
    PVI_TILES_RAW,     /* bytes are transposed, and then unpacked */
    PVI_TILES_BITS,    /* codes of fewer than 16 bits, at any bit */
    PVI_TILES_UNPACKED /* rows are unpacked, and then the lanes are transposed */
} pvi_tile_way;

typedef struct pvi_reader {
    const pvi_kernels *kernels;
    pvi_source source;
    pvi_layout layout;
    bool is_lanes;  /* memory holds the box as lanes already */
    bool may_point; /* the caller takes a pointer into the operand; true unless it clears it */
    pvi_tile_way tiles;
    int column_level;    /* the level that is transposed with those below it, or 0 */
    int64_t ahead_bytes; /* tiles prefetch what lies so far beyond each row */
    int64_t unit;        /* codes that such a transposition keeps together */
    int pattern_depth;   /* the levels that the pattern covers, or 0; for tiles, it reads a line */
    pvi_pattern pattern;
} pvi_reader;

/* Unless `prepare` is set it takes the ways that need no preparation, which suit a small job. */
void pvi_reader_init(pvi_reader *reader, const pvi_kernels *kernels, const pvi_plan *plan, int role,
                     const pvi_grid *grid, bool prepare);

/* Returns the lanes of the box of `count` codes that starts at `bit`: `out`, or the operand's own
 * memory. Whole groups may be read there. `scratch` is as large as `out`. */
const uint8_t *pvi_read(pvi_reader *reader, int64_t bit, const int64_t *extent, int64_t count,
                        uint8_t *out, uint8_t *scratch);

#endif
