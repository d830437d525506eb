/* The arguments of the kernel that computes scales for blocks of any shape and type. */
#ifndef PVI_CUDA_REDUCE_MINMAX_GENERAL_H
#define PVI_CUDA_REDUCE_MINMAX_GENERAL_H

#include "cuda/device/args.h"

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

#endif
