/* Decides when data crosses PCIe by the GPU's copy engine (cudaMemcpy2DAsync), and not by a kernel
 * that accesses pinned memory. Nothing here touches memory or a GPU. `side` is the one in host
 * memory. */
#ifndef PVI_TRANSFER_COPY_ENGINE_H
#define PVI_TRANSFER_COPY_ENGINE_H

#include "cuda/runtime/runtime.h"
#include "plan/plan.h"

/* Whether a plan is a plain copy that is best left to the copy engine. If so, that is `*rows`. */
bool pvi_plan_as_pitched_copy(const pvi_plan *plan, int side, pvi_pitched_copy *rows);

/* The same for the copy between one piece of the side and a packed buffer. */
bool pvi_packs_by_copy_engine(const pvi_plan *plan, int side, int role);

/* The bytes from the first to the last of some operands, padding included. */
typedef struct pvi_span {
    uint8_t *first;
    int64_t bytes;
} pvi_span;

/* The set of roles to upload together with the source's piece `role`: both pieces if their spans
 * intersect, and otherwise that one alone. */
uint32_t pvi_interleaved_pieces(const pvi_plan *plan, int role);

/* Whether such a set is best uploaded as one span, padding included. If so, the span is at most
 * twice the packed size of the pieces, and each of its pages holds an element. */
bool pvi_uploads_as_span(const pvi_plan *plan, uint32_t pieces, pvi_span *span);

#endif
