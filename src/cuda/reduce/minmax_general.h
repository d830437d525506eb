/* The arguments of the general min/max kernel, which computes scales for blocks of any shape and
 * type. */
#ifndef PVI_CUDA_REDUCE_MINMAX_GENERAL_H
#define PVI_CUDA_REDUCE_MINMAX_GENERAL_H

#include "cuda/device/args.h"

/* A team of threads finds the range of one part of one block. Its threads take neighbouring
 * components along the strip axis. Each reads a strip of PVI_STRIP_LENGTH components before it
 * finds its next strip. */
enum {
    PVI_STRIP_LENGTH = 64
};

typedef struct pvi_minmax_general_args {
    pvi_plan plan;
    pvi_scale_config scales;
    pvi_range *partial;          /* A range for each part, if blocks have several. */
    uint8_t order[PVI_MAX_AXES]; /* The axes by which blocks are numbered, fastest first. */
    uint16_t backwards;          /* Bit a is set if blocks are numbered from the end of axis a. */
    uint8_t strip_axis;
    uint8_t team_shift;      /* log2 of the threads in a team. */
    bool joins_parts;        /* This launch reads `partial`, not the source. */
    bool is_plain;           /* src is aligned f16, bf16 or f32, and is not conjugated. */
    bool writes[PVI_OFFSET]; /* Whether this launch stores the scale, and the zero point. */
    uint32_t parts;
    int64_t first_block; /* This launch takes every block_stride-th block from this one. */
    int64_t block_stride;
    int64_t blocks;
} pvi_minmax_general_args;

#endif
