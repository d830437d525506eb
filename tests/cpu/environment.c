/* What a call takes from its caller: no floating-point settings, no heap, and little stack. */
#include "base/large.h"
#include "groups.h"
#include "jobs.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* ---- Rounding mode and flush-to-zero ---- */

#if defined(__x86_64__)

static const uint64_t flush_bits = 0x8040;

static uint64_t get_control(void) {
    return _mm_getcsr();
}

static void set_control(uint64_t control) {
    _mm_setcsr((unsigned)control);
}

#elif defined(__aarch64__)

static const uint64_t flush_bits = 1 << 24;

static uint64_t get_control(void) {
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static void set_control(uint64_t control) {
    __asm__ volatile("msr fpcr, %0" : : "r"(control));
}

#else

static const uint64_t flush_bits = 0;

static uint64_t get_control(void) {
    return (uint64_t)fegetround();
}

static void set_control(uint64_t control) {
    (void)fesetround((int)control);
}

#endif

/* In the threads that OpenMP keeps, too, which a program's own parallel code can leave so. */
static void set_everywhere(int rounding, bool flushes) {
#ifdef _OPENMP
#pragma omp parallel num_threads(3)
#endif
    {
        (void)fesetround(rounding);
        set_control(flushes ? get_control() | flush_bits : get_control() & ~flush_bits);
    }
}

static void the_callers_settings_change_nothing(void **state) {
    (void)state;
    enum {
        COUNT = 30000
    };
    /* 2^-126, 1 + 2^-23 and 1 + 3 * 2^-23, times 3/4: a subnormal, a tie that rounds up, and one
     * that rounds down. */
    static const uint32_t given[] = {0x00800000, 0x3f800001, 0x3f800003};
    static const uint32_t wanted[] = {0x00600000, 0x3f400002, 0x3f400004};
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const int64_t extent[] = {1, 1, COUNT};
    const array src = random_array((side){PV_F32, {0}, 0}, extent);
    const array dst = random_array((side){PV_F32, {0}, 0}, extent);
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(src.buffer->host + 4 * i, &given[i % 3], 4);
    }
    for (int run = 0; run < 6; run++) {
        const pv_options opt = {.scale = PV_VALUE(0.75), .threads = run % 2 ? 3 : 1};
        memset(dst.buffer->host, 0, (size_t)dst.buffer->size_bytes);
        pvi_treat_as_large(run % 2);
        set_everywhere(modes[run / 2], true);
        const uint64_t before = get_control();
        const pv_status status = pv_promote(&dst.view, &src.view, &opt, NULL);
        const uint64_t after = get_control();
        set_everywhere(FE_TONEAREST, false);
        pvi_treat_as_large(false);
        assert_ok(status);
        assert_int_equal(after, before);
        for (size_t i = 0; i < COUNT; i++) {
            assert_memory_equal(dst.buffer->host + 4 * i, &wanted[i % 3], 4);
        }
    }
}

/* ---- The heap and the stack ---- */

static atomic_int allocations;

/* The linker's --wrap sends the library's allocations here. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *old, size_t size) __asm__("__real_realloc");
void *real_aligned_alloc(size_t alignment, size_t size) __asm__("__real_aligned_alloc");
int real_posix_memalign(void **out, size_t alignment, size_t size) __asm__("__real_posix_memalign");
void *wrap_malloc(size_t size) __asm__("__wrap_malloc");
void *wrap_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *wrap_realloc(void *old, size_t size) __asm__("__wrap_realloc");
void *wrap_aligned_alloc(size_t alignment, size_t size) __asm__("__wrap_aligned_alloc");
int wrap_posix_memalign(void **out, size_t alignment, size_t size) __asm__("__wrap_posix_memalign");

void *wrap_malloc(size_t size) {
    allocations++;
    return real_malloc(size);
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

/* The deepest path: it computes scales while it transposes a packed source. */
static job deep_job(pv_view *scales) {
    const int64_t extent[] = {1, 256, 256};
    *scales = random_array((side){PV_F16, {0}, 0}, (const int64_t[]){1, 8, 8}).view;
    return (job){.computes_scales = true,
                 .src = random_array((side){PV_U12, {0, 12, 3072}, 0}, extent).view,
                 .dst = random_array((side){PV_I4, {0}, 0}, extent).view,
                 .opt = {.scale = PV_BLOCKS(scales, 1, 32, 32), .threads = 1}};
}

static void only_overlap_allocates(void **state) {
    (void)state;
    pv_view scales;
    const job work = deep_job(&scales);
    pv_view flipped;
    assert_ok(pv_view_flip(&flipped, &work.dst, 2));
    const int before = allocations;
    assert_ok(run_job(&work));
    assert_ok(pv_convert(&work.dst, &work.src, NULL, NULL));
    assert_ok(pv_fill(&work.dst, 1, NULL));
    assert_int_equal(allocations, before);
    assert_ok(pv_copy(&flipped, &work.dst, NULL));
    assert_int_equal(allocations, before + 1);
}

static void *run_on_thread(void *work) {
    /* Sharing the work out adds frames. */
    job shared = *(const job *)work;
    shared.opt.threads = 2;
    pvi_treat_as_large(true);
    const pv_status status = run_job(&shared);
    pvi_treat_as_large(false);
    return status == PV_OK && run_job(work) == PV_OK ? work : NULL;
}

static void a_stack_of_160_kib_is_enough(void **state) {
    (void)state;
#if defined(PVT_SANITIZED) || !defined(__OPTIMIZE__)
    skip(); /* frames are larger in these builds */
#endif
    pv_view scales;
    job work = deep_job(&scales);
    pthread_attr_t attributes;
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, (size_t)160 * 1024), 0);
    assert_int_equal(pthread_attr_setguardsize(&attributes, (size_t)1024 * 1024), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_on_thread, &work), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_int_equal(pthread_attr_destroy(&attributes), 0);
    assert_ptr_equal(result, &work);
}

int run_environment_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_settings_change_nothing),
        cmocka_unit_test(only_overlap_allocates),
        cmocka_unit_test(a_stack_of_160_kib_is_enough),
    };
    return pvt_run_group_on_backends("environment", tests, PVT_COUNT(tests));
}
