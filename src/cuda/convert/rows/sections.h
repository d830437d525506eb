/* What the kernels that convert rows in registers have in common.
 *
 * A row is cut into vectors of a few components, and neighbouring threads take neighbouring
 * vectors. To have enough loads in flight, a thread takes several. One axis is cut into that many
 * equal sections, and the thread takes the same vector of each, so that it splits its index only
 * once. */
#ifndef PVI_CUDA_CONVERT_ROWS_SECTIONS_H
#define PVI_CUDA_CONVERT_ROWS_SECTIONS_H

#include "cuda/device/bytecode.h"

/* The parameter views of a job. None of them changes within a vector. */
typedef struct pvi_row_params {
    int64_t section_step[PVI_GLOBAL_SCALE]; /* The bits from one section's entry to the next's. */
    pvi_kernel_param param[PVI_GLOBAL_SCALE];
    pvi_param_source global_scale;
} pvi_row_params;

#define PVI_ROW_PARAM_ADDRESSES(type)                                                              \
    offsetof(type, params.param[PVI_SCALE].source.data),                                           \
        offsetof(type, params.param[PVI_ZERO_POINT].source.data),                                  \
        offsetof(type, params.param[PVI_OFFSET].source.data),                                      \
        offsetof(type, params.global_scale.data)

typedef struct pvi_sections {
    int axis;
    int64_t length; /* The indices that a section has on that axis. */
} pvi_sections;

/* The least multiple of `grain` indices by which every parameter moves a whole number of entries,
 * or 0 if there is no small one. */
int64_t pvi_grain_with_blocks(const pvi_plan *plan, int axis, int64_t grain);

/* Whether no parameter changes within a vector of `length` components that starts at a multiple of
 * its length. */
bool pvi_params_suit_vectors(const pvi_plan *plan, int64_t length);

/* Whether every second component of each row, and no other, is an imaginary part. */
bool pvi_rows_alternate(const pvi_plan *plan);

/* Returns false for blocks that are too long for a kernel to index. */
bool pvi_make_row_params(pvi_row_params *params, const pvi_plan *plan, pvi_sections sections);

#endif
