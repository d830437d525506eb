#include "support/buffers.h"

#include "base/integers.h"
#include "support/asserts.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

static pvt_buffer *live_buffers;

static int64_t page_bytes(void) {
    return sysconf(_SC_PAGESIZE);
}

/* The rest of the pages, on the side with no guard, is poison that AddressSanitizer watches. */
static void map_host(pvt_buffer *buffer, pvt_guard guard) {
    const int64_t page = page_bytes();
    const int64_t open_bytes = pvi_round_up(buffer->size_bytes, page);
    buffer->mapping_bytes = open_bytes + 2 * page;
    buffer->mapping =
        mmap(NULL, (size_t)buffer->mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(buffer->mapping, MAP_FAILED);
    uint8_t *open = buffer->mapping + page;
    assert_int_equal(mprotect(open, (size_t)open_bytes, PROT_READ | PROT_WRITE), 0);
    memset(open, PVT_POISON, (size_t)open_bytes);

    const int64_t slack = open_bytes - buffer->size_bytes;
    buffer->host = guard == PVT_GUARD_END ? open + slack : open;
    ASAN_POISON_MEMORY_REGION(guard == PVT_GUARD_END ? open : open + buffer->size_bytes,
                              (size_t)slack);
}

pvt_buffer *pvt_buffer_new(pv_space space, int64_t size_bytes, pvt_guard guard) {
    pvt_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer) {
        pvt_fail("out of memory");
    }
    *buffer = (pvt_buffer){.size_bytes = size_bytes, .space = space, .next = live_buffers};
    map_host(buffer, guard);
    live_buffers = buffer;
    buffer->data = buffer->host;
    if (space != PV_HOST) {
        assert_ok(pv_alloc(&buffer->owner, PV_U8, space, 0, 1, &size_bytes, 0));
        buffer->data = buffer->owner.view.data;
    }
    return buffer;
}

pvt_buffer *pvt_buffer_of(pv_space space, const void *bytes, int64_t size_bytes) {
    pvt_buffer *buffer = pvt_buffer_new(space, size_bytes, PVT_GUARD_END);
    memcpy(buffer->host, bytes, (size_t)size_bytes);
    return buffer;
}

pv_view pvt_view(const pvt_buffer *buffer, pv_dtype dtype, int32_t rank, const int64_t *extent,
                 const int64_t *step_bits, int64_t start_bits) {
    int64_t dense[PV_MAX_RANK];
    int64_t step = pv_dtype_bits(dtype);
    for (int axis = rank - 1; axis >= 0; axis--) {
        dense[axis] = step;
        step *= extent[axis];
    }
    pv_view view;
    assert_ok(pv_view_bits(&view, buffer->data, buffer->size_bytes, dtype, buffer->space, rank,
                           extent, step_bits ? step_bits : dense, start_bits));
    return view;
}

pv_view pvt_host_view(const pv_view *view) {
    for (const pvt_buffer *buffer = live_buffers; buffer; buffer = buffer->next) {
        const uintptr_t offset = (uintptr_t)view->data - (uintptr_t)buffer->data;
        if (offset < (uintptr_t)buffer->size_bytes) {
            pv_view host = *view;
            host.data = buffer->host + offset;
            host.space = PV_HOST;
            return host;
        }
    }
    pvt_fail("no test buffer holds %p", view->data);
}

static void move_all(bool to_mirror) {
    for (const pvt_buffer *buffer = live_buffers; buffer; buffer = buffer->next) {
        if (buffer->space == PV_HOST) {
            continue;
        }
        pv_view mirror;
        const pv_view *memory = &buffer->owner.view;
        assert_ok(pv_view_dense(&mirror, buffer->host, PV_U8, PV_HOST, 1, &buffer->size_bytes));
        assert_ok(pv_stream_sync(NULL));
        assert_ok(to_mirror ? pv_copy(&mirror, memory, NULL) : pv_copy(memory, &mirror, NULL));
    }
}

void pvt_push(void) {
    move_all(false);
}

void pvt_pull(void) {
    move_all(true);
}

pv_status pvt_run(pv_op op, const pv_view *dst, const pv_view *src, const pv_options *opt) {
    pvt_push();
    const pv_status status = pv_run(op, dst, src, opt, NULL);
    pvt_pull();
    return status;
}

static bool is_poison(const uint8_t *first, const uint8_t *end) {
    return first == end ||
           (*first == PVT_POISON && memcmp(first, first + 1, (size_t)(end - first - 1)) == 0);
}

void pvt_release_buffers(void) {
    bool intact = true;
    pv_status status = PV_OK;
    while (live_buffers) {
        pvt_buffer *buffer = live_buffers;
        live_buffers = buffer->next;
        const uint8_t *open = buffer->mapping + page_bytes();
        const uint8_t *open_end = buffer->mapping + buffer->mapping_bytes - page_bytes();
        ASAN_UNPOISON_MEMORY_REGION(open, (size_t)(open_end - open));
        intact &=
            is_poison(open, buffer->host) && is_poison(buffer->host + buffer->size_bytes, open_end);
        (void)munmap(buffer->mapping, (size_t)buffer->mapping_bytes);
        const pv_status freed = buffer->space == PV_HOST ? PV_OK : pv_free(&buffer->owner);
        status = status == PV_OK ? freed : status;
        free(buffer);
    }
    assert_ok(status);
    if (!intact) {
        pvt_fail("a byte outside a buffer was written");
    }
}
