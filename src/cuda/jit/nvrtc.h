/* The part of NVRTC's interface that the library calls. It is declared here, so that building needs
 * none of NVRTC's files. Each function returns 0 on success. */
#ifndef PVI_CUDA_JIT_NVRTC_H
#define PVI_CUDA_JIT_NVRTC_H

#include <stddef.h>
#include <stdint.h>

typedef struct pvi_nvrtc_program pvi_nvrtc_program;

typedef struct pvi_nvrtc {
    int (*version)(int *major, int *minor);
    int (*count_architectures)(int *count);
    int (*list_architectures)(int *architectures);
    int (*create)(pvi_nvrtc_program **program, const char *source, const char *name,
                  int header_count, const char *const *header_texts,
                  const char *const *header_names);
    int (*compile)(pvi_nvrtc_program *program, int option_count, const char *const *options);
    int (*log_size)(pvi_nvrtc_program *program, size_t *size);
    int (*log)(pvi_nvrtc_program *program, char *text);
    int (*cubin_size)(pvi_nvrtc_program *program, size_t *size);
    int (*cubin)(pvi_nvrtc_program *program, char *bytes);
    int (*destroy)(pvi_nvrtc_program **program);
} pvi_nvrtc;

/* Finds and opens the NVRTC of one major version of CUDA. Returns why it could not, or NULL. */
const char *pvi_open_nvrtc(pvi_nvrtc *nvrtc, int32_t major);

#endif
