/* NVRTC, which is opened at run time and only when it is needed. */
#ifndef PVI_CUDA_JIT_COMPILER_H
#define PVI_CUDA_JIT_COMPILER_H

#include "cuda/jit/source.h"
#include "cuda/runtime/runtime.h"

/* Compiles a kernel, and loads it on the current GPU. Returns why it could not, or NULL.
 * pvi_jit_obstacle() has found none for the key's architecture. */
const char *pvi_compile(pvi_module *module, const pvi_job_key *key);

#endif
