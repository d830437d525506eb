/* What a call takes from the heap: one workspace for each thread, and none for a small call. */
#include "base/large.h"
#include "cpu/isa.h"
#include "groups.h"
#include "jobs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int allocations;
static atomic_bool malloc_fails;
static _Atomic(void *) last_block; /* What malloc() last returned, until that is freed. */

/* The linker's --wrap sends the library's allocations here. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *old, size_t size) __asm__("__real_realloc");
void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
int real_posix_memalign(void **out, size_t alignment, size_t size) __asm__("__real_posix_memalign");
void real_free(void *block) __asm__("__real_free");
void wrap_free(void *block) __asm__("__wrap_free");
void *wrap_malloc(size_t size) __asm__("__wrap_malloc");
void *wrap_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *wrap_realloc(void *old, size_t size) __asm__("__wrap_realloc");
void *wrap_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
int wrap_posix_memalign(void **out, size_t alignment, size_t size) __asm__("__wrap_posix_memalign");

void *wrap_malloc(size_t size) {
    allocations++;
    void *block = malloc_fails ? NULL : real_malloc(size);
    last_block = block;
    return block;
}

void wrap_free(void *block) {
    void *expected = block;
    atomic_compare_exchange_strong(&last_block, &expected, NULL);
    real_free(block);
}

void *wrap_calloc(size_t count, size_t size) {
    allocations++;
    return real_calloc(count, size);
}

void *wrap_realloc(void *old, size_t size) {
    allocations++;
    return real_realloc(old, size);
}

void *wrap_aligned_alloc(size_t alignment, size_t size) {
    allocations++;
    return real_aligned_alloc(alignment, size);
}

int wrap_posix_memalign(void **out, size_t alignment, size_t size) {
    allocations++;
    return real_posix_memalign(out, alignment, size);
}

/* A job that needs all of the workspace: it computes scales while it transposes a packed source. */
typedef struct scenario {
    job large;
    pv_view scales;
    pvt_buffer *dst;
    int allocations[3];
    pv_status status[3];
    bool blames_memory;
} scenario;

static void make_scenario(scenario *test) {
    const int64_t extent[] = {1, 256, 256};
    const array dst = random_array((side){PV_I4, {0}, 0}, extent);
    *test = (scenario){
        .large = {.computes_scales = true,
                  .src = random_array((side){PV_U12, {0, 12, 3072}, 0}, extent).view,
                  .dst = dst.view,
                  .opt = {.scale = PV_BLOCKS(&test->scales, 1, 32, 32), .threads = 1}},
        .scales = random_array((side){PV_F16, {0}, 0}, (const int64_t[]){1, 8, 8}).view,
        .dst = dst.buffer,
    };
}

/* A new thread has no workspace yet. */
static void on_new_thread(void *(*steps)(void *), scenario *test) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, steps, test), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void *run_small_then_large(void *context) {
    scenario *test = context;
    static const uint8_t bytes[100];
    static float floats[100];
    const int64_t count = sizeof bytes;
    job small = {.op = PV_OP_CONVERT};
    (void)pv_view_dense(&small.src, bytes, PV_U8, PV_HOST, 1, &count);
    (void)pv_view_dense(&small.dst, floats, PV_F32, PV_HOST, 1, &count);
    for (int i = 0; i < 3; i++) {
        allocations = 0;
        test->status[i] = run_job(i == 0 ? &small : &test->large);
        test->allocations[i] = allocations;
    }
    return NULL;
}

static void a_thread_allocates_once_and_frees_as_it_exits(void **state) {
    (void)state;
    scenario test;
    make_scenario(&test);
    on_new_thread(run_small_then_large, &test);
    for (int i = 0; i < 3; i++) {
        assert_ok(test.status[i]);
        assert_int_equal(test.allocations[i], i == 1);
    }
    assert_null(last_block);
}

static void only_overlap_allocates_again(void **state) {
    (void)state;
    scenario test;
    pv_view flipped;
    make_scenario(&test);
    assert_ok(pv_view_flip(&flipped, &test.large.dst, 2));
    assert_ok(run_job(&test.large));
    allocations = 0;
    assert_ok(pv_convert(&test.large.dst, &test.large.src, NULL, NULL));
    assert_ok(pv_fill(&test.large.dst, 1, NULL));
    assert_int_equal(allocations, 0);
    assert_ok(pv_copy(&flipped, &test.large.dst, NULL));
    assert_int_equal(allocations, 1);
}

static void *run_without_memory(void *context) {
    scenario *test = context;
    malloc_fails = true;
    test->status[0] = run_job(&test->large);
    malloc_fails = false;
    test->blames_memory = strstr(pv_last_error(), "out of host memory") != NULL;
    return NULL;
}

static void without_a_workspace_nothing_is_written(void **state) {
    (void)state;
    scenario test;
    make_scenario(&test);
    const pvt_buffer *before = pvt_buffer_of(PV_HOST, test.dst->host, test.dst->size_bytes);
    on_new_thread(run_without_memory, &test);
    assert_int_equal(test.status[0], PV_ERR_MEMORY);
    assert_true(test.blames_memory);
    assert_memory_equal(test.dst->host, before->host, (size_t)before->size_bytes);
}

/* The caller gets a workspace, and its workers get none. A worker that wakes late finds nothing to
 * do and asks for none, so the job is repeated until one has been refused. */
static void *run_with_starved_workers(void *context) {
    scenario *test = context;
    test->status[0] = run_job(&test->large);
    test->large.opt.threads = 16; /* More than any other test, so some workers are new. */
    pvi_treat_as_large(true);
    allocations = 0;
    malloc_fails = true;
    for (int i = 0; i < 10000 && allocations == 0 && test->status[0] == PV_OK; i++) {
        memset(test->dst->host, PVT_POISON, (size_t)test->dst->size_bytes);
        test->status[0] = run_job(&test->large);
    }
    malloc_fails = false;
    pvi_treat_as_large(false);
    test->allocations[0] = allocations;
    return NULL;
}

static void a_worker_without_one_leaves_its_share(void **state) {
    (void)state;
    if (!PVI_HAVE_THREADS) {
        skip();
    }
    scenario test;
    make_scenario(&test);
    assert_ok(run_job(&test.large));
    const pvt_buffer *wanted = pvt_buffer_of(PV_HOST, test.dst->host, test.dst->size_bytes);
    on_new_thread(run_with_starved_workers, &test);
    assert_ok(test.status[0]);
    assert_true(test.allocations[0] > 0);
    assert_memory_equal(test.dst->host, wanted->host, (size_t)wanted->size_bytes);
}

int run_workspace_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_allocates_once_and_frees_as_it_exits),
        cmocka_unit_test(only_overlap_allocates_again),
        cmocka_unit_test(without_a_workspace_nothing_is_written),
        cmocka_unit_test(a_worker_without_one_leaves_its_share),
    };
    pvt_use_backend(&(const pvt_backend){"default", PV_HOST, PVI_ISA_COUNT - 1});
    return pvt_run_group("workspace", tests, PVT_COUNT(tests));
}
