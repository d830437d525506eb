/* Scheduling the kernels that reduce blocks to summaries. Plans here have no dst, and no byte of an
 * output holds bits of two entries. */
#ifndef PVI_CUDA_REDUCE_SUMMARIES_H
#define PVI_CUDA_REDUCE_SUMMARIES_H

#include "cuda/reduce/reduce.h"
#include "cuda/reduce/summary_args.h"

/* A launch that reads the source. Each kernel's arguments start with their pvi_finishing, of which
 * the functions that shape a launch set only what concerns parts. */
typedef struct pvi_summary_launch {
    pvi_launch launch;
    union {
        pvi_finishing finishing;
        pvi_runs_args runs;
        pvi_columns_args columns;
        pvi_reduce_general_args general;
    } args;
} pvi_summary_launch;

/* ---- summaries.c ---- */

/* Emits the launches that store a plan's outputs. `scratch` has as many bytes as the next function
 * asks for. */
pv_status pvi_schedule_summaries(const pvi_plan *plan, const pvi_scale_config *config,
                                 void *scratch, pvi_scheduler *scheduler);

int64_t pvi_summaries_scratch_bytes(const pvi_plan *plan, const pvi_scale_config *config);

/* Describes the source and names the kernel's instance, or returns false if it is not dense. */
bool pvi_make_dense_source(pvi_dense_source *src, pvi_kernel *kernel, const pvi_plan *plan,
                           const pvi_scale_config *config);

pvi_blanking pvi_blanking_of(const pvi_plan *plan, const pvi_scale_config *config);

/* Work that thread blocks can share: `count` things, each of which takes one thread block `turns`.
 * One thread block may take `most_turns`, should take `least_turns`, and takes as long as
 * `ending_turns` to finish. */
typedef struct pvi_shared_work {
    int64_t count;
    int64_t turns;
    int64_t most_turns;
    int64_t least_turns;
    int64_t ending_turns;
} pvi_shared_work;

/* Chooses how many thread blocks share each thing, so that the GPU's last wave is nearly full. It
 * is a multiple of `cycle`, unless each has a single turn. */
int64_t pvi_choose_parts(pvi_shared_work work, int64_t cycle);

static inline int64_t pvi_partial_bytes(const pvi_finishing *finishing, int64_t blocks) {
    const int64_t each = finishing->parts_are_counts ? PVI_CHUNK_BITS / 8 : sizeof(pvi_summary);
    return finishing->parts > 1 ? finishing->parts * blocks * each : 0;
}

/* log2 of the most threads, up to a thread block, that each get `least_each` of some items. */
static inline uint32_t pvi_team_shift_for(int64_t items, int64_t least_each) {
    uint32_t shift = 0;
    while (1 << shift < PVI_BLOCK_THREADS && least_each << (shift + 1) <= items) {
        shift++;
    }
    return shift;
}

/* ---- One file for each kernel. The first two return false if they decline the plan. ---- */

bool pvi_shape_runs(pvi_summary_launch *made, const pvi_plan *plan, const pvi_scale_config *config);
bool pvi_shape_columns(pvi_summary_launch *made, const pvi_plan *plan,
                       const pvi_scale_config *config);
void pvi_shape_general(pvi_summary_launch *made, const pvi_plan *plan,
                       const pvi_scale_config *config);

#endif
