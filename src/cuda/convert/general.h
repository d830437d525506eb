/* The kernels that take any plan, one component at a time. */
#ifndef PVI_CUDA_CONVERT_GENERAL_H
#define PVI_CUDA_CONVERT_GENERAL_H

#include "cuda/device/args.h"

/* A thread converts a run of components that are neighbours in dst. Where runs could share a byte,
 * they are at least a byte long, and the even and the odd ones are separate launches. */
typedef struct pvi_general_args {
    pvi_plan plan;
    pvi_divisor extent[PVI_MAX_AXES];
    uint32_t components;
    uint32_t run_length;
    uint32_t first_run;
    uint32_t run_stride;
    uint32_t runs; /* in this launch */
    pvi_levels levels;
} pvi_general_args;

/* A team of threads finds the range of one part of one block. Its threads stand side by side on the
 * strip axis, and each walks PVI_STRIP_LENGTH components of it before taking another strip. */
enum {
    PVI_STRIP_LENGTH = 64
};

typedef struct pvi_minmax_general_args {
    pvi_plan plan;
    pvi_scale_config scales;
    pvi_range *partial;          /* a range for each part, where blocks have several */
    uint8_t order[PVI_MAX_AXES]; /* the axes, as blocks are numbered: fastest first */
    uint16_t backwards;          /* bit a is set if they are numbered from the end of axis a */
    uint8_t strip_axis;
    uint8_t team_shift;      /* log2 of the threads in a team */
    bool joins_parts;        /* this launch reads `partial`, not the source */
    bool is_plain;           /* src is aligned f16, bf16 or f32, and taken as it is */
    bool writes[PVI_OFFSET]; /* the scale, the zero point */
    uint32_t parts;
    int64_t first_block; /* this launch takes every block_stride-th block from this one */
    int64_t block_stride;
    int64_t blocks;
} pvi_minmax_general_args;

PVI_KERNEL_ENTRY pv_status pvi_launch_general(const pvi_general_args *args, pv_stream stream);
PVI_KERNEL_ENTRY pv_status pvi_launch_ranges(const pvi_minmax_general_args *args, pv_stream stream);

#endif
