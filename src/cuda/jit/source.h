/* From a launch to what is compiled for it: its constants, and the macros that hand those to
 * job.cuh. */
#ifndef PVI_CUDA_JIT_SOURCE_H
#define PVI_CUDA_JIT_SOURCE_H

#include "cuda/device/launch.h"

/* All that a compiled kernel depends on. Two that are equal up to pvi_job_key_bytes() are one. */
typedef struct pvi_job_key {
    pvi_kernel kernel;
    uint8_t architecture; /* As in sm_90. */
    uint32_t args_bytes;

    /* The arguments, with the live ones marked. */
    _Alignas(8) uint32_t words[PVI_MAX_ARGS_BYTES / 4];
} pvi_job_key;

static inline size_t pvi_job_key_bytes(const pvi_job_key *key) {
    return offsetof(pvi_job_key, words) + key->args_bytes;
}

/* ---- constants.c ---- */

/* Marks the live ones among a kernel's arguments. */
void pvi_mark_live(pvi_kernel_family family, void *args);

/* ---- source.c ---- */

/* Each is an option of the form -DNAME=VALUE. */
typedef struct pvi_job_macros {
    char header[64];
    char kernel[64];
    char opcodes[128];
    char words[32 + PVI_MAX_ARGS_BYTES / 4 * sizeof "4294967295,"];
} pvi_job_macros;

void pvi_write_job_macros(pvi_job_macros *macros, const pvi_job_key *key);

#endif
