/* Runs the direct path; schedule/direct.h says what it takes. */
#ifndef PVI_CPU_RUN_DIRECT_H
#define PVI_CPU_RUN_DIRECT_H

#include "cpu/schedule/direct.h"

void pvi_run_direct_chain(const pvi_direct_schedule *direct, uint8_t *out, const uint8_t *in);

/* The pointers are the operands' `data`. */
static inline void pvi_run_direct_rows(const pvi_direct_schedule *direct, uint8_t *dst,
                                       const uint8_t *src) {
    if (__builtin_expect(direct->kernel != NULL, 1)) {
        direct->kernel(dst + direct->dst_byte, src + direct->src_byte, &direct->rows);
    } else {
        pvi_run_direct_chain(direct, dst + direct->dst_byte, src + direct->src_byte);
    }
}

#endif
