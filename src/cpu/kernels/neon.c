/* Compiles the kernels for NEON. */
#include "cpu/kernels/kernels.h"

#ifdef __aarch64__
#include "cpu/simd/neon.h"

#define KERNEL_TABLE pvi_kernels_neon
#include "cpu/kernels/table.h"
#endif
