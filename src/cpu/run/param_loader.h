/* Loads a parameter that is a view. For each tile it reads the entries that the tile needs, decodes
 * them, and hands them to the stage that takes the parameter, repeated as far as that requires. */
#ifndef PVI_CPU_RUN_PARAM_LOADER_H
#define PVI_CPU_RUN_PARAM_LOADER_H

#include "cpu/run/bind.h"
#include "cpu/run/reader.h"
#include "cpu/schedule/params.h"

typedef struct pvi_param_loader {
    const pvi_param_schedule *schedule;
    const pvi_plan *plan;
    const pvi_operand *operand;
    pvi_broadcast *target; /* The stage's argument, which is set for each tile. */
    double global_scale;   /* This is 1 unless it multiplies the entries. */
    pvi_scalar held_global_scale;

    /* The last lone entry that served a whole tile, and its position. */
    pvi_scalar uniform;
    int64_t uniform_bit;

    /* The values for the last tile that needed several entries, with its first entry's position and
     * its extents. `values` has room for a float for each component of a tile. */
    pvi_broadcast loaded;
    int64_t values_bit;
    int64_t values_extent[PVI_MAX_AXES];
    uint8_t *values;

    pvi_chain decoder;
    pvi_reader reader;
} pvi_param_loader;

/* `chain` is the bound chain that takes the parameter. */
void pvi_param_loader_bind(pvi_param_loader *loader, const pvi_param_schedule *schedule,
                           const pvi_plan *plan, const pvi_binding *binding, pvi_chain *chain,
                           uint8_t *values);

/* Each of the two buffers must hold a tile of the decoder's widest lanes. */
void pvi_load_param(pvi_param_loader *loader, const pvi_box *tile, uint8_t *const *buffers);

#endif
