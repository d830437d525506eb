/* Kernels that are compiled for a job, with NVRTC. They are the library's own source, with most of
 * the arguments as constants: see cuda/device/live.h. Where compiling fails, for whatever reason,
 * the built-in kernels run instead. The reasons here are static texts. */
#ifndef PVI_CUDA_JIT_JIT_H
#define PVI_CUDA_JIT_JIT_H

#include "cuda/device/launch.h"

/* Why nothing can be compiled for GPUs of an architecture, such as 90, or NULL. For 0 it asks only
 * whether NVRTC is there. The first call opens NVRTC. If that succeeds, `*version` becomes 1000
 * times its major version plus 10 times its minor one. */
const char *pvi_jit_obstacle(int32_t architecture, int32_t *version);

/* Whether a launch is of a kind that is compiled. This needs neither CUDA nor NVRTC. */
bool pvi_jit_takes(pvi_kernel kernel, const void *args);

/* Returns the function of such a launch for the current GPU, from the cache or newly compiled. Or
 * it returns NULL, and sets `*obstacle`.
 *
 * If `is_held`, the caller gives the function to pvi_jit_release() once no work or graph uses it.
 * Otherwise it stays for the life of the process. */
const void *pvi_jit_function(const pvi_launch *launch, int32_t architecture, bool is_held,
                             const char **obstacle);

/* NULL is allowed. */
void pvi_jit_release(const void *function);

#endif
