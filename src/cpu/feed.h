/* A feed gives one parameter's values for each box in turn, as reals. */
#ifndef PVI_CPU_FEED_H
#define PVI_CPU_FEED_H

#include "cpu/chain.h"
#include "cpu/reader.h"

typedef struct pvi_feed {
    pvi_real uniform; /* a value that is uniform over a box */
    pvi_real held_factor;
    pvi_broadcast spread;
    const pvi_plan *plan;
    const pvi_operand *operand; /* NULL for a number */
    double factor;              /* the global scale, where this is the scale */
    bool has_factor;
    bool inverts;

    /* The rest is for a view. What was read last is kept for the next box. */
    bool repeats_by_position; /* boxes of equal extents that start at one entry have equal values */
    int64_t uniform_bit;
    int64_t values_bit;
    int64_t values_extent[PVI_MAX_AXES];
    uint8_t *values;
    pvi_broadcast values_spread;
    pvi_broadcast factor_spread;
    pvi_chain decoder;
    pvi_reader reader;
} pvi_feed;

/* For a parameter that the rule has; PVI_SCALE stands for the scale in effect. */
void pvi_feed_init(pvi_feed *feed, const pvi_kernels *kernels, const pvi_plan *plan, int param);

/* For a view, once the grid is known. `values` has room for a real for each component of a box. */
void pvi_feed_prepare(pvi_feed *feed, const pvi_grid *grid, uint8_t *values, bool prepare);

/* For a view: sets the spread for a box. The buffers can hold its count of the decoder's lanes. */
void pvi_feed_box(pvi_feed *feed, const pvi_box *box, uint8_t *const *buffers);

#endif
