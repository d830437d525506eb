/* One thread's run of a pipeline's schedule: the addresses that it is bound to, its buffers, and
 * all else that changes from tile to tile. It lives in the thread's workspace. */
#ifndef PVI_CPU_RUN_PIPELINE_H
#define PVI_CPU_RUN_PIPELINE_H

#include "cpu/run/param_loader.h"
#include "cpu/run/prefetch.h"
#include "cpu/run/writer.h"
#include "cpu/schedule/pipeline.h"
#include "cpu/tuning.h"

typedef struct pvi_pipeline {
    const pvi_pipeline_schedule *schedule;
    const pvi_plan *plan;
    const pvi_binding *binding;
    /* This is NULL unless the run is one of a series, whose owner fences the non-temporal stores.
     * If it has any rows, they are prefetched in place of the run's own source. */
    pvi_rows_ahead *rows_ahead;
    uint8_t *buffers[3];
    float *randoms;         /* This is NULL unless rounding is stochastic. */
    uint64_t clipped;       /* This thread's count so far. */
    pvi_scalar scale;       /* The scale in effect, if only the global scale is a view. */
    bool last_stage_writes; /* It may store straight to dst. */
    pvi_writer writer;
    pvi_chain chain;
    pvi_reader reader;
    union {
        pvi_reader low_reader; /* It also reads the old bytes of records that keep some bits. */
        pvi_writer low_writer;
    };
    pvi_param_loader loaders[PVI_GLOBAL_SCALE];
    _Alignas(PVI_LINE_BYTES) uint8_t arena[PVI_TUNE_ARENA_BYTES];
} pvi_pipeline;

/* ---- pipeline_bind.c ---- */

/* The three must outlive the run. The plan's own addresses are not used. */
void pvi_pipeline_bind(pvi_pipeline *pipeline, const pvi_pipeline_schedule *schedule,
                       const pvi_plan *plan, const pvi_binding *binding);

/* Keeps all loads within a region's own span, for a thread that shares the job with others. */
void pvi_pipeline_confine(pvi_pipeline *pipeline, const pvi_box *region);

/* Completes the stores, and adds the count of clipped components to the caller's. */
void pvi_pipeline_finish(pvi_pipeline *pipeline);

/* ---- pipeline.c ---- */

/* Reads the whole source codes of a tile, and returns them as pvi_read() does. */
const uint8_t *pvi_pipeline_read(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count);

/* Loads a tile's parameters, and its random numbers. */
void pvi_pipeline_load_params(pvi_pipeline *pipeline, const pvi_box *tile);

/* Takes a tile's lanes through the chain, and writes the results to a dst in one piece. */
void pvi_pipeline_write(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count,
                        const uint8_t *lanes);

/* Converts a region, which must cover each axis that a tile covers whole. While it converts a tile
 * it prefetches the next, or, if `ahead_bits` is not 0, the source that far beyond the tile's. */
void pvi_pipeline_run(pvi_pipeline *pipeline, const pvi_box *region, int64_t ahead_bits);

static inline int64_t pvi_tile_bit(const pvi_pipeline *pipeline, const pvi_box *tile, int role) {
    return pvi_box_bit(tile, pipeline->plan->rank, &pipeline->plan->operand[role]);
}

static inline bool pvi_has_rows_ahead(const pvi_pipeline *pipeline) {
    return pipeline->rows_ahead && pipeline->rows_ahead->row_bytes != 0;
}

/* Returns a tile's extents in dst, which may be put in `room`. The last of a row has its padding.
 */
static inline const int64_t *pvi_dst_extent(const pvi_plan *plan, const pvi_box *tile,
                                            int64_t room[PVI_MAX_AXES]) {
    if (plan->padding == 0 || tile->first[0] + tile->extent[0] < plan->extent[0]) {
        return tile->extent;
    }
    memcpy(room, tile->extent, sizeof tile->extent);
    room[0] += plan->padding;
    return room;
}

/* ---- pipeline_prefetch.c ---- */

/* Prefetches the source of a tile that starts at `bit`. As much as possible is left to a stage,
 * while that converts the `count` components of the present tile. */
void pvi_pipeline_prefetch_src(pvi_pipeline *pipeline, int64_t bit, const int64_t *extent,
                               int64_t count);

/* Prefetches src and dst for a tile in one burst, if the schedule prefetches at all. */
void pvi_pipeline_prefetch(const pvi_pipeline *pipeline, const pvi_box *tile);

/* Arranges for the next tile of a conversion to be prefetched while this one is converted. */
void pvi_pipeline_prefetch_next(pvi_pipeline *pipeline, const pvi_box *tile, const pvi_box *next);

/* ---- last_stage.c ---- */

/* Runs the last stage from `lanes` to a dense run of dst, with `buffer` for the ends that are not
 * whole vectors. Returns false, with nothing done, if the run is too short or is not aligned as the
 * stage needs. */
bool pvi_write_by_stage(pvi_pipeline *pipeline, uint8_t *target, const uint8_t *lanes,
                        int64_t count, uint8_t *buffer);

/* ---- pieces.c: codes whose high and low bits are stored apart ---- */

const uint8_t *pvi_read_pieces(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count);

/* `codes` is one of the first two buffers. */
void pvi_write_pieces(pvi_pipeline *pipeline, const pvi_box *tile, int64_t count,
                      const uint8_t *codes);

#endif
