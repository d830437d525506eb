/* Hands out the arrays of a batch, from one arena or from an allocation each. */
#include "harness/pool.h"

#include "harness/machine.h"

#include <stdlib.h>

typedef struct allocation {
    pv_buffer buffer;
    struct allocation *next;
} allocation;

bool pool_open(pool *memory, pool_kind kind, int64_t capacity_bytes, const settings *options) {
    *memory = (pool){.kind = kind, .space = options->on_gpu ? PV_DEVICE : PV_HOST};
    return kind == ALLOCATION_PER_ARRAY ||
           arena_output(&memory->unused, ARENA_POOL, memory->space, capacity_bytes, 0);
}

static bool allocate(pool *memory, region *out) {
    allocation *added = calloc(1, sizeof *added);
    if (!added) {
        return failure("out of memory");
    }
    added->next = memory->allocations;
    memory->allocations = added;
    const bool ok = succeeded(
        pv_alloc(&added->buffer, PV_U8, memory->space, 0, 1, &out->size_bytes, POOL_ALIGN_BYTES));
    out->bytes = added->buffer.view.data;
    return ok;
}

static bool take(pool *memory, region *out, int64_t size_bytes) {
    *out = (region){memory->unused.bytes, size_bytes, memory->space, NULL};
    if (memory->kind == ALLOCATION_PER_ARRAY) {
        return allocate(memory, out);
    }
    const int64_t taken_bytes = divide_up(size_bytes, POOL_ALIGN_BYTES) * POOL_ALIGN_BYTES;
    if (taken_bytes > memory->unused.size_bytes) {
        return failure("the pool is too small for the batch");
    }
    memory->unused.bytes += taken_bytes;
    memory->unused.size_bytes -= taken_bytes;
    return true;
}

bool pool_input(pool *memory, region *out, int64_t size_bytes, pattern_key content) {
    if (!take(memory, out, size_bytes)) {
        return false;
    }
    out->content = pattern_for(content);
    return out->content && region_fill(out);
}

bool pool_output(pool *memory, region *out, int64_t size_bytes, int byte) {
    return take(memory, out, size_bytes) && machine_set(out->space, out->bytes, byte, size_bytes);
}

void pool_close(pool *memory) {
    while (memory->allocations) {
        allocation *first = memory->allocations;
        memory->allocations = first->next;
        (void)pv_free(&first->buffer);
        free(first);
    }
}
