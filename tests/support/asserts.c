#include "support/asserts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void pvt_fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fflush(stdout);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    _fail(file, line);
    abort();
}

void pvt_assert_status(pv_status got, pv_status wanted, const char *words, const char *call,
                       const char *file, int line) {
    if (got != wanted) {
        pvt_fail_at(file, line, "%s gave %s, not %s: %s", call, pv_status_name(got),
                    pv_status_name(wanted), got == PV_OK ? "no error" : pv_last_error());
    }
    if (!strstr(pv_last_error(), words)) {
        pvt_fail_at(file, line, "%s says \"%s\", which lacks \"%s\"", call, pv_last_error(), words);
    }
}

void pvt_assert_prefix(pv_status got, pv_status wanted, const char *prefix, const char *call,
                       const char *file, int line) {
    pvt_assert_status(got, wanted, "", call, file, line);
    if (strncmp(pv_last_error(), prefix, strlen(prefix)) != 0) {
        pvt_fail_at(file, line, "%s says \"%s\", which does not start with \"%s\"", call,
                    pv_last_error(), prefix);
    }
}

bool pvt_is_gpu_kernel(const char *name) {
    static const char *const kernels[] = {
        "gpu.rows",          "gpu.any_rows",       "gpu.copy_engine",    "gpu.lookup",
        "gpu.permute",       "gpu.tile",           "gpu.general",        "gpu.fused_scales",
        "gpu.reduce_runs",   "gpu.reduce_columns", "gpu.reduce_general", "gpu.records",
        "gpu.scaled_records"};
    for (int i = 0; i < PVT_COUNT(kernels); i++) {
        if (strcmp(name, kernels[i]) == 0) {
            return true;
        }
    }
    return false;
}

int pvt_parse_hex(uint8_t *bytes, int room, const char *hex) {
    int count = 0;
    for (char *end = NULL; *hex != '\0'; hex = end) {
        const unsigned long byte = strtoul(hex, &end, 16);
        if (end == hex || byte > UINT8_MAX || count == room) {
            pvt_fail("cannot read \"%s\" as at most %d bytes in hex", hex, room);
        }
        bytes[count++] = (uint8_t)byte;
    }
    return count;
}

void pvt_assert_hex(const void *data, const char *hex, const char *file, int line) {
    uint8_t wanted[256];
    const uint8_t *got = data;
    const int count = pvt_parse_hex(wanted, sizeof wanted, hex);
    for (int i = 0; i < count; i++) {
        if (got[i] != wanted[i]) {
            pvt_fail_at(file, line, "byte %d is %02X; wanted %s", i, got[i], hex);
        }
    }
}

bool pvt_same_number(double a, double b) {
    return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

void pvt_assert_number(double got, double wanted, const char *what, const char *file, int line) {
    if (!pvt_same_number(got, wanted)) {
        pvt_fail_at(file, line, "%s is %.17g, not %.17g", what, got, wanted);
    }
}

int64_t pvt_env_number(const char *name, int64_t fallback) {
    const char *text = getenv(name);
    if (!text || *text == '\0') {
        return fallback;
    }
    char *end;
    const int64_t number = strtoll(text, &end, 0);
    if (*end != '\0') {
        pvt_fail("%s is \"%s\"; it must be a whole number", name, text);
    }
    return number;
}
