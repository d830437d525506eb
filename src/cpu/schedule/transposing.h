/* The choice of a transpose for a pvi_read_schedule whose layout and span are set. Both functions
 * return false, with nothing changed, if they find none. */
#ifndef PVI_CPU_SCHEDULE_TRANSPOSING_H
#define PVI_CPU_SCHEDULE_TRANSPOSING_H

#include "cpu/schedule/reading.h"

/* Takes dense columns that fill a segment, which are always best transposed. */
bool pvi_try_long_columns(pvi_read_schedule *reading, const pvi_operand *operand,
                          const pvi_grid *tiles);

/* Takes columns that are few or have gaps, if each code then costs less than `other_cost`, in the
 * units of tuning.h. */
bool pvi_try_short_columns(pvi_read_schedule *reading, const pvi_operand *operand,
                           const pvi_grid *tiles, float other_cost);

#endif
