/* Compiles the kernels in plain C, for any processor. */
#include "cpu/simd/portable.h"

#define KERNEL_TABLE pvi_kernels_portable
#include "cpu/kernels/table.h"
