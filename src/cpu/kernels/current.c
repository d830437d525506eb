/* Picks the table of kernels for the instruction set in use. */
#include "cpu/isa.h"
#include "cpu/kernels/kernels.h"

const pvi_kernels *pvi_kernels_current(void) {
    static const pvi_kernels *const tables[PVI_ISA_COUNT] = {
        [PVI_ISA_SCALAR] = &pvi_kernels_portable,
#if defined(__x86_64__)
        [PVI_ISA_AVX2] = &pvi_kernels_avx2,
#ifndef PVI_WITHOUT_AVX512
        [PVI_ISA_AVX512] = &pvi_kernels_avx512,
#endif
#elif defined(__aarch64__)
        [PVI_ISA_NEON] = &pvi_kernels_neon,
#endif
    };
    return tables[pvi_isa_current()];
}
