/* Threads. PV_SOAK_SECONDS lengthens the soak. */
#include "runtime/aids.h"
#include "runtime/groups.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 6, /* more than there are slots */
    ROWS = 24,
    BAND = 250, /* u12 elements: an odd number of whole bytes */
    MIN_ROUNDS = 8
};

typedef struct newcomer {
    pv_buffer *dst;
    pv_status status;
    int device_before;
    int device_after;
} newcomer;

static void *convert_on_a_new_thread(void *data) {
    newcomer *self = data;
    pv_view src;
    self->device_before = current_device();
    self->status =
        pv_view_dense(&src, (const uint8_t *)"\x21", PV_U4, PV_HOST, 1, self->dst->view.extent);
    self->status |= pv_unpack(&self->dst->view, &src, NULL, NULL);
    self->device_after = current_device();
    return NULL;
}

static void a_new_thread_converts_and_keeps_its_device(void **state) {
    (void)state;
    const int64_t count = 2;
    pv_buffer dst;
    pthread_t thread;
    newcomer other = {.dst = &dst};
    assert_ok(pv_alloc(&dst, PV_U8, PV_DEVICE, pv_device_count() > 1, 1, &count, 0));
    assert_int_equal(current_device(), 0);
    assert_int_equal(pthread_create(&thread, NULL, convert_on_a_new_thread, &other), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(other.status, PV_OK);
    assert_int_equal(other.device_after, other.device_before);
    assert_hex(bytes_of(&dst), "01 02");
    assert_ok(pv_free(&dst));
}

/* Each worker owns a band of columns in one device image, and in one pageable image. */
typedef struct worker {
    int number;
    int64_t seconds;
    pv_view device_band;
    pv_view host_band;
    pv_buffer source[2]; /* pageable and pinned */
    int64_t rounds;
    char failure[256];
} worker;

static uint16_t value_at(const worker *self, int64_t row, int64_t column) {
    return (uint16_t)((self->rounds * 31 + self->number * 577L + row * BAND + column) % 4096);
}

/* Up from either kind of host memory, flipped in place, through stream-ordered memory, and down. */
static pv_status run_round(worker *self, pv_stream stream) {
    const pv_buffer *source = &self->source[(self->rounds + self->number) % 2];
    uint16_t *values = source->memory;
    for (int64_t i = 0; i < (int64_t)ROWS * BAND; i++) {
        values[i] = value_at(self, ROWS - 1 - i / BAND, i % BAND);
    }
    pv_view flipped;
    pv_buffer wide;
    pv_status status = pv_pack(&self->device_band, &source->view, NULL, stream);
    status |= pv_view_flip(&flipped, &self->device_band, 0);
    status |= pv_copy(&self->device_band, &flipped, stream);
    status |= pv_alloc_async(&wide, PV_F32, 0, 2, flipped.extent, 0, stream);
    status |= pv_convert(&wide.view, &self->device_band, NULL, stream);
    status |= pv_convert(&self->host_band, &wide.view, NULL, stream);
    return status | pv_free_async(&wide, stream);
}

static bool band_is_right(const worker *self) {
    for (int64_t row = 0; row < ROWS; row++) {
        const uint8_t *bytes = (uint8_t *)self->host_band.data + row * self->host_band.pitch[0];
        for (int64_t column = 0; column < BAND; column++) {
            const uint8_t *at = bytes + column * 3 / 2;
            if (((at[0] | at[1] << 8) >> column % 2 * 4 & 0xFFF) != value_at(self, row, column)) {
                return false;
            }
        }
    }
    return true;
}

static void *work(void *data) {
    worker *self = data;
    const time_t end = time(NULL) + self->seconds;
    pv_stream stream;
    bool good = pv_stream_create(&stream, 0) == PV_OK;
    for (int done = 0; good && (done < MIN_ROUNDS || time(NULL) < end); done++) {
        good = run_round(self, stream) == PV_OK && band_is_right(self);
        self->rounds++;
    }
    if (pv_stream_sync(stream) != PV_OK || pv_stream_destroy(stream) != PV_OK || !good) {
        (void)snprintf(self->failure, sizeof self->failure, "round %lld is wrong. %s",
                       (long long)self->rounds, pv_last_error());
    }
    return NULL;
}

static void run_workers(worker *workers, int64_t seconds) {
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i].seconds = seconds;
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    for (int i = 0; i < WORKERS; i++) {
        assert_string_equal(workers[i].failure, "");
    }
}

static int64_t device_bytes_in_use(void) {
    size_t free_bytes, total_bytes;
    finish_gpus();
    assert_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    return (int64_t)(total_bytes - free_bytes);
}

static int64_t resident_bytes(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    (void)fclose(file);
    return strtoll(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void threads_soak_neighbouring_views_with_flat_memory(void **state) {
    (void)state;
    static worker workers[WORKERS];
    const int64_t whole[] = {ROWS, (int64_t)WORKERS * BAND};
    const int64_t part[] = {ROWS, BAND};
    pv_buffer on_device, on_host;
    assert_ok(pv_alloc(&on_device, PV_U12, PV_DEVICE, 0, 2, whole, 0));
    assert_ok(pv_alloc(&on_host, PV_U12, PV_HOST, 0, 2, whole, 0));
    for (int i = 0; i < WORKERS; i++) {
        worker *self = &workers[i];
        const int64_t first = (int64_t)i * BAND;
        self->number = i;
        assert_ok(pv_view_slice(&self->device_band, &on_device.view, 1, first, first + BAND, 1));
        assert_ok(pv_view_slice(&self->host_band, &on_host.view, 1, first, first + BAND, 1));
        assert_ok(pv_alloc(&self->source[0], PV_U16, PV_HOST, 0, 2, part, 0));
        assert_ok(pv_alloc(&self->source[1], PV_U16, PV_PINNED, 0, 2, part, 0));
    }
    const int64_t seconds = pvt_env_number("PV_SOAK_SECONDS", 0);
    run_workers(workers, seconds / 5);
    const int64_t device_before = device_bytes_in_use();
    const int64_t host_before = resident_bytes();
    run_workers(workers, seconds - seconds / 5);
    const int64_t device_growth = device_bytes_in_use() - device_before;
    const int64_t host_growth = resident_bytes() - host_before;

    int64_t rounds = 0;
    for (int i = 0; i < WORKERS; i++) {
        rounds += workers[i].rounds;
        assert_ok(pv_free(&workers[i].source[0]));
        assert_ok(pv_free(&workers[i].source[1]));
    }
    assert_ok(pv_free(&on_device));
    assert_ok(pv_free(&on_host));
    (void)printf("%lld rounds; memory grew by %lld KiB on the GPU and %lld KiB on the host\n",
                 (long long)rounds, (long long)device_growth / 1024, (long long)host_growth / 1024);
#ifdef PVT_EMULATED
    assert_int_equal(device_growth, 0);
#else
    /* Only a long soak is held to this: a tool such as a sanitizer has memory of its own. */
    assert_true(seconds == 0 || (device_growth <= 32 << 20 && host_growth <= 32 << 20));
#endif
}

int test_threads(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_thread_converts_and_keeps_its_device),
        cmocka_unit_test(threads_soak_neighbouring_views_with_flat_memory),
    };
    return pvt_run_group("threads", tests, PVT_COUNT(tests));
}
