#include "cpu/kernels.h"

#ifdef __x86_64__
#include "cpu/vector/avx2.h"

#define KERNEL_TABLE pvi_kernels_avx2
#include "cpu/kernels/table.h"
#endif
