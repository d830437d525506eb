/* Threads. PV_SOAK_SECONDS lengthens the soak. */
#include "runtime/batch.h"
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
    MIN_ROUNDS = 8,
    PAIRS_EACH = 7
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

/* Each runner has its own pairs and its own stream, and all share the plans. */
typedef struct runner {
    const pv_plan *plan;
    const pv_plan *prepared; /* a batch that every runner may run, since all write the same bytes */
    void *dst[PAIRS_EACH];
    const void *src[PAIRS_EACH];
    pv_job jobs[PAIRS_EACH];
    job_structs structs[PAIRS_EACH];
    pv_status status;
} runner;

static void *run_shared_plans(void *data) {
    runner *self = data;
    pv_stream stream;
    pv_explanation explanation;
    self->status = pv_stream_create(&stream, 0);
    for (int round = 0; round < MIN_ROUNDS && self->status == PV_OK; round++) {
        self->status |= pv_plan_run(self->plan, self->dst[0], self->src[0], stream);
        self->status |= pv_plan_run_many(self->plan, &self->dst[1], &self->src[1], 2, stream);
        self->status |= pv_run_many(&self->jobs[3], 2, stream);
        self->status |= pv_plan_run(self->prepared, NULL, NULL, stream);
        self->status |= pv_plan_explain(&explanation, self->plan);
        pv_plan *own;
        self->status |= pv_plan_create_many(&own, &self->jobs[5], 2);
        self->status |= pv_plan_run(own, NULL, NULL, stream);
        self->status |= pv_stream_sync(stream);
        pv_plan_destroy(own);
    }
    self->status |= pv_stream_destroy(stream);
    return NULL;
}

static void assert_threads_share_plans(pvi_place src) {
    static runner runners[WORKERS];
    const pvi_place device = {PV_DEVICE, 0};
    pthread_t threads[WORKERS];
    batch *pairs = batch_of(PAIRS, "a sliding window", WORKERS * PAIRS_EACH, device, src);
    batch *common = batch_of(PREPARED, "a sliding window", 2, device, src);
    assert_ok(batch_prepare(pairs));
    assert_ok(batch_prepare(common));
    for (int i = 0; i < WORKERS; i++) {
        runner *self = &runners[i];
        self->plan = pairs->plan[0];
        self->prepared = common->plan[0];
        for (int k = 0; k < PAIRS_EACH; k++) {
            self->jobs[k] = transfer_job(&pairs->job[i * PAIRS_EACH + k], &self->structs[k]);
            self->dst[k] = self->structs[k].dst.data;
            self->src[k] = self->structs[k].src.data;
        }
        assert_int_equal(pthread_create(&threads[i], NULL, run_shared_plans, self), 0);
    }
    pv_status status = PV_OK;
    for (int i = 0; i < WORKERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        status |= runners[i].status;
    }
    assert_int_equal(status, PV_OK);
    assert_batch_is_right(pairs);
    assert_batch_is_right(common);
    batch_end(pairs);
    batch_end(common);
}

static void threads_run_one_plan_at_once(void **state) {
    (void)state;
    assert_threads_share_plans((pvi_place){PV_DEVICE, 0});
    assert_threads_share_plans((pvi_place){PV_HOST, 0});
}

int test_threads(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_thread_converts_and_keeps_its_device),
        cmocka_unit_test(threads_soak_neighbouring_views_with_flat_memory),
        cmocka_unit_test(threads_run_one_plan_at_once),
    };
    return pvt_run_group("threads", tests, PVT_COUNT(tests));
}
