/* Finds which instruction sets the processor has, and applies PITCHVIEW_ISA. */
#include "cpu/isa.h"

#include <pitchview/version.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
    NOT_CHOSEN = -1
};

static atomic_int chosen = NOT_CHOSEN;

const char *pvi_isa_name(pvi_isa isa) {
    static const char *const names[PVI_ISA_COUNT] = {"scalar", "neon", "avx2", "avx512"};
    return names[isa];
}

#ifdef __x86_64__

/* Clang 14's __builtin_cpu_supports() does not know this one. */
static bool has_f16c(void) {
    unsigned words[4] = {0};
    return __get_cpuid(1, &words[0], &words[1], &words[2], &words[3]) && (words[2] & bit_F16C);
}

bool pvi_isa_supported(pvi_isa isa) {
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2") && has_f16c();
#ifdef PVI_WITHOUT_AVX512
    const bool avx512 = false;
#else
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl");
#endif
    return isa == PVI_ISA_SCALAR || (isa == PVI_ISA_AVX2 && avx2) ||
           (isa == PVI_ISA_AVX512 && avx512);
}

#elif defined(__aarch64__)

bool pvi_isa_supported(pvi_isa isa) {
    return isa == PVI_ISA_SCALAR || isa == PVI_ISA_NEON;
}

#else

bool pvi_isa_supported(pvi_isa isa) {
    return isa == PVI_ISA_SCALAR;
}

#endif

static int best_under(int cap) {
    while (cap > PVI_ISA_SCALAR && !pvi_isa_supported((pvi_isa)cap)) {
        cap--;
    }
    return cap;
}

/* The library cannot print, so an unknown name caps nothing; pv_isa() shows the outcome. */
static int cap_from_environment(void) {
    const char *name = getenv("PITCHVIEW_ISA"); // NOLINT(concurrency-mt-unsafe): only read
    for (int isa = 0; name && isa < PVI_ISA_COUNT; isa++) {
        if (strcasecmp(name, pvi_isa_name((pvi_isa)isa)) == 0) {
            return isa;
        }
    }
    return PVI_ISA_COUNT - 1;
}

pvi_isa pvi_isa_current(void) {
    int isa = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (isa == NOT_CHOSEN) {
        isa = best_under(cap_from_environment());
        atomic_store_explicit(&chosen, isa, memory_order_relaxed);
    }
    return (pvi_isa)isa;
}

void pvi_isa_cap(pvi_isa cap) {
    atomic_store_explicit(&chosen, best_under((int)cap), memory_order_relaxed);
}

const char *pv_isa(void) {
    return pvi_isa_name(pvi_isa_current());
}
