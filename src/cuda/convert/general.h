/* The arguments of the general kernel, which converts any plan one component at a time. */
#ifndef PVI_CUDA_CONVERT_GENERAL_H
#define PVI_CUDA_CONVERT_GENERAL_H

#include "cuda/device/args.h"

/* A thread converts a run of components that are neighbours in dst. Where runs could share a byte,
 * they are at least a byte long, and the even and the odd ones go in separate colouring passes. */
typedef struct pvi_general_args {
    pvi_plan plan;
    pvi_divisor extent[PVI_MAX_AXES];
    uint32_t components;
    uint32_t run_length;
    uint32_t first_run;
    uint32_t run_stride;
    uint32_t runs; /* This launch takes so many: every run_stride-th from first_run. */
    pvi_levels levels;
} pvi_general_args;

#endif
