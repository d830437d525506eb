/* One row of more than 2^32 elements, each of which is checked. */
#include "exhaustive/tests.h"

#include "base/integers.h"

#include <inttypes.h>
#include <string.h>

enum {
    PERIOD = 251,
    CHUNK_BYTES = PERIOD << 16
};

static const int64_t count = ((int64_t)1 << 32) + 3;

static pv_view chunk_of(const pv_view *view, int64_t first, int64_t length) {
    pv_view chunk;
    assert_ok(pv_view_slice(&chunk, view, 0, first, first + length, 1));
    return chunk;
}

static pv_view host_chunk(int limit) {
    const pvt_buffer *buffer = pvt_buffer_new(PV_HOST, CHUNK_BYTES, PVT_GUARD_END);
    for (int i = 0; i < CHUNK_BYTES; i++) {
        buffer->host[i] = (uint8_t)pvi_min(i % PERIOD, limit);
    }
    return pvt_view(buffer, PV_U8, 1, &buffer->size_bytes, NULL, 0);
}

static void copy(pv_view to, pv_view from) {
    assert_ok(pv_copy(&to, &from, NULL));
}

void indices_past_32_bits(void **state) {
    (void)state;
    const pv_view period = host_chunk(UINT8_MAX);
    const pv_view wanted = host_chunk(INT8_MAX);
    const pv_view got = host_chunk(0);
    pv_buffer src;
    pv_buffer dst;
    assert_ok(pv_alloc(&src, PV_U8, pvt_space(), 0, 1, &count, 0));
    assert_ok(pv_alloc(&dst, PV_I8, pvt_space(), 0, 1, &count, 0));
    for (int64_t first = 0; first < count; first += CHUNK_BYTES) {
        const int64_t length = pvi_min(CHUNK_BYTES, count - first);
        copy(chunk_of(&src.view, first, length), chunk_of(&period, 0, length));
    }
    assert_ok(pv_fill(&dst.view, -1, NULL));
    assert_ok(pv_convert(&dst.view, &src.view, NULL, NULL));

    dst.view.dtype = PV_U8;
    int64_t length = 0;
    for (int64_t first = 0; first < count; first += CHUNK_BYTES) {
        length = pvi_min(CHUNK_BYTES, count - first);
        copy(chunk_of(&got, 0, length), chunk_of(&dst.view, first, length));
        if (memcmp(got.data, wanted.data, (size_t)length) != 0) {
            pvt_fail("the elements from %" PRId64 " on are wrong", first);
        }
    }
    assert_int_equal(((const uint8_t *)got.data)[length - 1], 125);
    assert_ok(pv_free(&src));
    assert_ok(pv_free(&dst));
}
