/* The memory behind the arrays of arrays.h. */
#include "unit/arrays.h"

#include <string.h>

enum {
    SLOTS = 64,
    SLOT_WORDS = 128
};

static uint64_t memory[SLOTS][SLOT_WORDS];
static pv_view views[SLOTS];
static int slots_used;

int poison(void **state) {
    (void)state;
    memset(memory, PVT_POISON, sizeof memory);
    slots_used = 0;
    return 0;
}

int nothing_was_written(void **state) {
    (void)state;
    const uint8_t *bytes = (const uint8_t *)memory;
    assert_int_equal(bytes[0], PVT_POISON);
    assert_memory_equal(bytes, bytes + 1, sizeof memory - 1);
    return 0;
}

pv_view *array(pv_dtype dtype, int32_t rank, const int64_t *extent) {
    assert_in_range(slots_used, 0, SLOTS - 1);
    assert_ok(pv_view_dense(&views[slots_used], memory[slots_used], dtype, PV_HOST, rank, extent));
    return &views[slots_used++];
}

pv_view *matrix(pv_dtype dtype) {
    return array(dtype, 2, LIST(4, 10));
}

pv_view *scalar(pv_dtype dtype) {
    return array(dtype, 0, NULL);
}

pv_view *in(pv_space space, int32_t device, pv_view *view) {
    view->space = space;
    view->device = device;
    return view;
}
