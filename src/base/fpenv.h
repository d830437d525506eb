/* The floating-point environment that results are defined in: round to nearest, subnormals kept,
 * no traps. Every public call that computes, and every worker thread, enters it and then restores
 * the caller's, exception flags included. The work in between must be a call that the compiler
 * cannot see into, or it may move arithmetic across the switch. */
#ifndef PVI_BASE_FPENV_H
#define PVI_BASE_FPENV_H

#include <stdint.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

typedef uint32_t pvi_fpenv;

static inline pvi_fpenv pvi_fpenv_enter(void) {
    enum {
        DEFAULT_CONTROL = 0x1f80,
        EXCEPTION_FLAGS = 0x3f
    };
    const pvi_fpenv saved = _mm_getcsr();
    if ((saved & ~(uint32_t)EXCEPTION_FLAGS) != DEFAULT_CONTROL) {
        _mm_setcsr(DEFAULT_CONTROL);
    }
    return saved;
}

static inline void pvi_fpenv_leave(pvi_fpenv saved) {
    if (_mm_getcsr() != saved) {
        _mm_setcsr(saved);
    }
}

#else

#include <fenv.h>

typedef fenv_t pvi_fpenv;

static inline pvi_fpenv pvi_fpenv_enter(void) {
    pvi_fpenv saved;
    (void)fegetenv(&saved);
    (void)fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void pvi_fpenv_leave(pvi_fpenv saved) {
    (void)fesetenv(&saved);
}

#endif

#endif
