#include "fuzz/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

uint8_t *arena;

void require(bool holds, const pvt_call *call, const char *fault) {
    if (!holds) {
        (void)fprintf(stderr, "on %s, %s (last error: %s)\n", pvt_current_backend()->name, fault,
                      pv_last_error());
        pvt_call_print(call);
        abort();
    }
}

void find_span(const pv_view *view, int64_t *first_byte, int64_t *span_bytes) {
    (void)pv_view_span(view, first_byte, span_bytes);
    *first_byte += (const uint8_t *)view->data - arena;
}

/* The oracle makes lists along an indexed axis, even where another axis is empty. */
static bool has_long_index_axis(const pvt_call *call, const pv_view *view) {
    const int32_t axis = call->opt.index_axis;
    return pvt_has_index(call) && pv_view_count(view) == 0 && axis >= 0 && axis < view->rank &&
           view->extent[axis] > MAX_ELEMENTS;
}

bool is_safe_to_run(const pvt_call *call) {
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        const pv_view *view = &call->view[role];
        int64_t first = 0;
        int64_t size = 0;
        if (pv_view_count(view) > 0) {
            find_span(view, &first, &size);
        }
        const bool is_long = role != PVT_TABLE && pv_view_count(view) > MAX_ELEMENTS;
        if (first < 0 || first + size > ARENA_BYTES || is_long || has_long_index_axis(call, view)) {
            return false;
        }
    }
    return true;
}

void open_only_the_spans(const pvt_call *call, const uint8_t *own_arena) {
    ASAN_POISON_MEMORY_REGION(own_arena, ARENA_BYTES);
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        int64_t first;
        int64_t size;
        if (pv_view_count(&call->view[role]) > 0) {
            find_span(&call->view[role], &first, &size);
            ASAN_UNPOISON_MEMORY_REGION(own_arena + first, (size_t)size);
        }
    }
}

pvt_call sent_to(const pvt_backend *backend, const pvt_call *call) {
    pvt_call sent = *call;
    for (int role = 0; role < PVT_ROLE_COUNT && backend->space != PV_HOST; role++) {
        if (call->view[role].space != PV_HOST || call->view[role].device != 0) {
            return *call;
        }
        sent.view[role].space = PV_MANAGED;
    }
    return sent;
}

pvt_call moved_to(uint8_t *other_arena, const pvt_call *call) {
    pvt_call moved = *call;
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(call, role)) {
            moved.view[role].data = other_arena + ((uint8_t *)call->view[role].data - arena);
        }
    }
    return moved;
}

void prepare_arena(void) {
    static pv_buffer buffer;
    const pv_space space = pv_device_count() > 0 ? PV_MANAGED : PV_HOST;
    const int64_t bytes = (int64_t)MAX_JOBS * ARENA_BYTES;
    if (!arena && pv_alloc(&buffer, PV_U8, space, 0, 1, &bytes, 0) != PV_OK) {
        abort();
    }
    arena = buffer.memory;
}
