/* Allocates the buffers that jobs reuse, and fills them with a pattern or with one byte. */
#include "harness/arena.h"

#include "harness/machine.h"

enum {
    PAGE_BYTES = 4096,
    SPACE_COUNT = PV_DEVICE + 1
};

typedef struct arena {
    pv_buffer buffer;
    const pattern *content;
    int64_t filled_bytes;
} arena;

static arena arenas[ARENA_USE_COUNT][SPACE_COUNT];

static bool reserve(arena *owner, pv_space space, int64_t size_bytes) {
    if (size_bytes <= owner->buffer.size_bytes) {
        return true;
    }
    /* Room to spare saves most later allocations. Pinned pages cost time even if never used. */
    const int64_t capacity = space == PV_PINNED ? size_bytes : size_bytes + size_bytes / 2;
    owner->content = NULL;
    return succeeded(pv_free(&owner->buffer)) &&
           succeeded(pv_alloc(&owner->buffer, PV_U8, space, 0, 1, &capacity, PAGE_BYTES));
}

bool region_fill(const region *to) {
    int64_t done = min_i64(PATTERN_BYTES, to->size_bytes);
    bool ok = machine_copy(to->space, to->bytes, to->content->bytes, done);
    for (; ok && done < to->size_bytes; done *= 2) {
        ok = machine_copy(to->space, to->bytes + done, to->bytes,
                          min_i64(done, to->size_bytes - done));
    }
    return ok;
}

bool arena_input(region *out, int use, pv_space space, int64_t size_bytes, pattern_key content) {
    arena *owner = &arenas[use][space];
    const pattern *wanted = pattern_for(content);
    if (!wanted || !reserve(owner, space, size_bytes)) {
        return false;
    }
    *out = (region){owner->buffer.view.data, size_bytes, space, wanted};
    if (owner->content == wanted && owner->filled_bytes >= size_bytes) {
        return true;
    }
    owner->content = region_fill(out) ? wanted : NULL;
    owner->filled_bytes = size_bytes;
    return owner->content != NULL;
}

bool arena_output(region *out, int use, pv_space space, int64_t size_bytes, int byte) {
    arena *owner = &arenas[use][space];
    if (!reserve(owner, space, size_bytes)) {
        return false;
    }
    owner->content = NULL;
    *out = (region){owner->buffer.view.data, size_bytes, space, NULL};
    return machine_set(space, out->bytes, byte, size_bytes);
}

void arenas_release(void) {
    for (int use = 0; use < ARENA_USE_COUNT; use++) {
        for (int space = 0; space < SPACE_COUNT; space++) {
            (void)pv_free(&arenas[use][space].buffer);
            arenas[use][space].content = NULL;
        }
    }
    patterns_release();
}
