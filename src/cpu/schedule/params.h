/* The schedule for loading a parameter that is a view: which entries a tile needs, and how they are
 * decoded. run/param_loader.h does the loading. */
#ifndef PVI_CPU_SCHEDULE_PARAMS_H
#define PVI_CPU_SCHEDULE_PARAMS_H

#include "cpu/schedule/reading.h"
#include "cpu/schedule/steps.h"

typedef struct pvi_param_schedule {
    int param;        /* A pvi_param. */
    bool inverts;     /* See pvi_scale_is_inverted(). */
    bool has_global;  /* This is the scale, and the global scale multiplies it. */
    bool is_reusable; /* Tiles of one shape that start at the same entry need the same values. */
    pvi_chain decoder;
    pvi_read_schedule reading;
} pvi_param_schedule;

/* Scheduling takes two steps, because the size of the tiles depends on the decoder's lanes. */
void pvi_schedule_param_decoder(pvi_param_schedule *schedule, const pvi_kernels *kernels,
                                const pvi_plan *plan, int param);

void pvi_schedule_param_reading(pvi_param_schedule *schedule, const pvi_plan *plan,
                                const pvi_grid *tiles, bool prepare);

#endif
