/* Threads that convert on the CPU into neighbouring views of one buffer. ThreadSanitizer sees a
 * write to a neighbour's byte even if it leaves the byte unchanged. */
#include "memory/groups.h"
#include "support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    WORKERS = 8,
    ROWS = 9,
    BAND = 8 * 37, /* an odd number of bytes at any odd width */
    ROUNDS = 6
};

typedef struct worker {
    pv_view band;
    const pv_view *clipped;
    int number;
    pv_status status;
    bool kept_own_error;
} worker;

static int32_t value_at(const worker *self, int round, int i) {
    return (self->number * 5 + round * 3 + i) % (1 << pv_dtype_bits(self->band.dtype));
}

/* Fills, then packs flipped and straight, each time with one value too low. */
static void run_round(worker *self, int round) {
    int32_t values[ROWS * BAND];
    pv_view wide, flipped;
    const pv_options opt = {.clipped = self->clipped};
    for (int i = 0; i < ROWS * BAND; i++) {
        values[i] = i == 0 ? -1 : value_at(self, round, i);
    }
    self->status |= pv_fill(&self->band, 1, NULL);
    self->status |= pv_view_dense(&wide, values, PV_I32, PV_HOST, 2, self->band.extent);
    self->status |= pv_view_flip(&flipped, &self->band, 1);
    self->status |= pv_pack(&flipped, &wide, &opt, NULL);
    self->status |= pv_pack(&self->band, &wide, &opt, NULL);
}

/* A source's padding may be read and dropped, so bands are read only when nobody is writing. */
static void assert_band(const worker *self) {
    int32_t values[ROWS * BAND];
    pv_view wide;
    assert_ok(pv_view_dense(&wide, values, PV_I32, PV_HOST, 2, self->band.extent));
    assert_ok(pv_unpack(&wide, &self->band, NULL, NULL));
    for (int i = 0; i < ROWS * BAND; i++) {
        assert_int_equal(values[i], i == 0 ? 0 : value_at(self, ROUNDS - 1, i));
    }
}

static void *work(void *data) {
    worker *self = data;
    char words[32];
    pv_view unused;
    (void)snprintf(words, sizeof words, "axis is %d,", 10 + self->number);
    (void)pv_view_flip(&unused, &self->band, 10 + self->number);
    for (int round = 0; round < ROUNDS; round++) {
        run_round(self, round);
    }
    self->kept_own_error = strstr(pv_last_error(), words) != NULL;
    return NULL;
}

static void run_workers(pv_dtype dtype) {
    worker workers[WORKERS];
    pthread_t threads[WORKERS];
    uint64_t count = 0;
    pv_view clipped;
    pv_buffer image;
    const int64_t extent[] = {ROWS, (int64_t)WORKERS * BAND};
    assert_ok(pv_view_dense(&clipped, &count, PV_U64, PV_HOST, 0, NULL));
    assert_ok(pv_alloc(&image, dtype, PV_HOST, 0, 2, extent, 0));
    for (int i = 0; i < WORKERS; i++) {
        const int64_t first = (int64_t)i * BAND;
        workers[i] = (worker){.clipped = &clipped, .number = i};
        assert_ok(pv_view_slice(&workers[i].band, &image.view, 1, first, first + BAND, 1));
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(workers[i].status, PV_OK);
        assert_band(&workers[i]);
        assert_true(workers[i].kept_own_error);
    }
    assert_int_equal(count, 2 * WORKERS * ROUNDS);
    assert_ok(pv_free(&image));
}

static void threads_fill_neighbouring_views(void **state) {
    (void)state;
    static const int widths[] = {1, 2, 3, 4, 8, 10, 12, 16, 24};
    for (int i = 0; i < PVT_COUNT(widths); i++) {
        run_workers(PV_KIND_UINT << 8 | widths[i]);
    }
}

enum {
    SHARED_COUNT = 1 << 19,
    CALLERS = 3
};

/* Returns its argument if all the results were right. */
static void *convert_with_workers(void *data) {
    const int64_t count = SHARED_COUNT;
    uint16_t *words = data;
    uint8_t *bytes = (uint8_t *)(words + count);
    pv_view src;
    pv_view dst;
    bool is_right = pv_view_dense(&src, bytes, PV_U8, PV_HOST, 1, &count) == PV_OK &&
                    pv_view_dense(&dst, words, PV_U16, PV_HOST, 1, &count) == PV_OK;
    for (int round = 0; is_right && round < 8; round++) {
        memset(bytes, round, SHARED_COUNT);
        is_right = pv_unpack(&dst, &src, &(pv_options){.threads = 3}, NULL) == PV_OK;
        for (int i = 0; i < SHARED_COUNT; i += 97) {
            is_right &= words[i] == round;
        }
    }
    return is_right ? data : NULL;
}

static void threads_share_the_workers(void **state) {
    (void)state;
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        void *memory = pvt_buffer_new(PV_HOST, 3 * (int64_t)SHARED_COUNT, PVT_GUARD_END)->host;
        assert_int_equal(pthread_create(&callers[i], NULL, convert_with_workers, memory), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(callers[i], &result), 0);
        assert_non_null(result);
    }
}

int test_host_threads(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_fill_neighbouring_views),
                                       cmocka_unit_test(threads_share_the_workers)};
    return pvt_run_group_on_backends("threads", tests, PVT_COUNT(tests));
}
