/* Compiles the kernels for AVX-512. */
#include "cpu/kernels/kernels.h"

#if defined(__x86_64__) && !defined(PVI_WITHOUT_AVX512)
#include "cpu/simd/avx512.h"

#define KERNEL_TABLE pvi_kernels_avx512
#define NARROWER_TABLE pvi_kernels_avx2
#include "cpu/kernels/table.h"
#endif
