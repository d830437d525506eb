/* The caller's floating-point settings change no result, and are left as they were. */
#include "base/large.h"
#include "groups.h"
#include "jobs.h"

#include <fenv.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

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

static void set_environment(int rounding, bool flushes) {
    (void)fesetround(rounding);
    set_control(flushes ? get_control() | flush_bits : get_control() & ~flush_bits);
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
        set_environment(modes[run / 2], true);
        const uint64_t before = get_control();
        const pv_status status = pv_promote(&dst.view, &src.view, &opt, NULL);
        const uint64_t after = get_control();
        set_environment(FE_TONEAREST, false);
        pvi_treat_as_large(false);
        assert_ok(status);
        assert_int_equal(after, before);
        for (size_t i = 0; i < COUNT; i++) {
            assert_memory_equal(dst.buffer->host + 4 * i, &wanted[i % 3], 4);
        }
    }
}

int run_environment_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_settings_change_nothing),
    };
    return pvt_run_group_on_backends("environment", tests, PVT_COUNT(tests));
}
