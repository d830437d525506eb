#include "cpu/kernels.h"

#ifdef __aarch64__
#include "cpu/vector/neon.h"

#define KERNEL_TABLE pvi_kernels_neon
#include "cpu/kernels/table.h"
#endif
