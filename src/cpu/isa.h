/* The instruction sets that the CPU back end has kernels for, and which one is in use. */
#ifndef PVI_CPU_ISA_H
#define PVI_CPU_ISA_H

#include <stdbool.h>

/* A cap admits its own instruction set, and the supported ones before it in this list. */
typedef enum pvi_isa {
    PVI_ISA_SCALAR,
    PVI_ISA_NEON,
    PVI_ISA_AVX2,
    PVI_ISA_AVX512,
    PVI_ISA_COUNT
} pvi_isa;

/* Returns the name that PITCHVIEW_ISA and pv_isa() use. */
const char *pvi_isa_name(pvi_isa isa);

/* Whether this build and this processor can run an instruction set, whatever the cap. */
bool pvi_isa_supported(pvi_isa isa);

/* Returns the best supported instruction set under the cap, which starts as PITCHVIEW_ISA. */
pvi_isa pvi_isa_current(void);

/* Replaces the cap, for every thread. This is for tests. */
void pvi_isa_cap(pvi_isa cap);

#endif
