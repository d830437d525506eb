/* Assertions that show pv_last_error() or the bytes that differ. Like cmocka's own, they may be
 * used only on the thread that runs the test. */
#ifndef PVT_ASSERTS_H
#define PVT_ASSERTS_H

#include <pitchview/pitchview.h>

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define PVT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Fails the test with a message. Unlike cmocka's fail_msg(), analysers know that it ends there. */
#define pvt_fail(...) pvt_fail_at(__FILE__, __LINE__, __VA_ARGS__)

#define assert_ok(call) pvt_assert_status((call), PV_OK, "", #call, __FILE__, __LINE__)

/* The call gives `status`, and its message holds `words`. */
#define assert_refused(call, status, words)                                                        \
    pvt_assert_status((call), status, words, #call, __FILE__, __LINE__)

/* The call gives `status`, and its message starts with `prefix`, such as "job 3: ". */
#define assert_refused_at(call, status, prefix)                                                    \
    pvt_assert_prefix((call), status, prefix, #call, __FILE__, __LINE__)

/* The bytes at `data` are those written in `hex`, such as "E1 A7". */
#define assert_hex(data, hex) pvt_assert_hex(data, hex, __FILE__, __LINE__)

/* The same number: -0 is not 0, and any NaN is any other. */
#define assert_number(got, wanted) pvt_assert_number(got, wanted, #got, __FILE__, __LINE__)

_Noreturn void pvt_fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void pvt_assert_status(pv_status got, pv_status wanted, const char *words, const char *call,
                       const char *file, int line);
void pvt_assert_prefix(pv_status got, pv_status wanted, const char *prefix, const char *call,
                       const char *file, int line);
void pvt_assert_hex(const void *data, const char *hex, const char *file, int line);
void pvt_assert_number(double got, double wanted, const char *what, const char *file, int line);

bool pvt_same_number(double a, double b);

/* Whether an explanation's `kernel` is one that the GPU back end has. */
bool pvt_is_gpu_kernel(const char *name);

/* Reads text such as "E1 A7" into at most `room` bytes, and returns how many. */
int pvt_parse_hex(uint8_t *bytes, int room, const char *hex);

/* A variable of the environment as a number, in any C base, or `fallback` if it is unset. */
int64_t pvt_env_number(const char *name, int64_t fallback);

#endif
