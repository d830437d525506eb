/* The memory that fuzzed calls run in. */
#ifndef PVT_FUZZ_ARENA_H
#define PVT_FUZZ_ARENA_H

#include "fuzz/reader.h"
#include "support/oracle.h"
#include "support/support.h"

enum {
    MAX_ELEMENTS = 600,
    MAX_JOBS = 3
};

/* The first of MAX_JOBS arenas in a row. They are managed memory if there is an emulated GPU, so
 * that they serve both sides. */
extern uint8_t *arena;

void prepare_arena(void);

/* Prints the fault and the call, and aborts, unless `holds`. */
void require(bool holds, const pvt_call *call, const char *fault);

/* The bytes of a valid view, counted from the start of the arena. */
void find_span(const pv_view *view, int64_t *first_byte, int64_t *span_bytes);

/* An invalid view may stay, since it must be refused. */
bool is_safe_to_run(const pvt_call *call);

/* Lets AddressSanitizer see a read outside the views' spans, to within its 8 bytes. */
void open_only_the_spans(const pvt_call *call, const uint8_t *own_arena);

/* A view whose space has been spoiled keeps it, and so the call stays as it is. */
pvt_call sent_to(const pvt_backend *backend, const pvt_call *call);

/* The same call in another copy of the arena. */
pvt_call moved_to(uint8_t *other_arena, const pvt_call *call);

#endif
