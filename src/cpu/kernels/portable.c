#include "cpu/vector/portable.h"

#define KERNEL_TABLE pvi_kernels_portable
#include "cpu/kernels/table.h"
