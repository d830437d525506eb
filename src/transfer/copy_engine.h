/* What the copy engine can do for a plan, and when it is faster than a kernel that reaches across
 * the bus. Pure. `side` is the one in host memory. */
#ifndef PVI_TRANSFER_COPY_ENGINE_H
#define PVI_TRANSFER_COPY_ENGINE_H

#include "cuda/runtime/runtime.h"
#include "plan/plan.h"

/* Whether a plan is a plain copy that is best left to the engine. */
bool pvi_plan_as_pitched_copy(const pvi_plan *plan, int side, pvi_pitched_copy *rows);

/* The same for the copy between one piece of the side and a packed buffer. */
bool pvi_packs_by_copy_engine(const pvi_plan *plan, int side, int role);

/* The bytes from the first to the last of some operands, padding included. */
typedef struct pvi_span {
    uint8_t *first;
    int64_t bytes;
} pvi_span;

/* The pieces of the source that lie among those of piece `role`, as a set of roles. */
uint32_t pvi_interleaved_pieces(const pvi_plan *plan, int role);

/* Whether such a set is best uploaded with its padding. If so, the span is at most twice the packed
 * size of the pieces, and each of its pages holds an element. */
bool pvi_uploads_as_span(const pvi_plan *plan, uint32_t pieces, pvi_span *span);

#endif
