/* Linked into the command over the emulated GPU. PV_FAIL_HOST=N fails the allocation after N
 * others, and PV_FAIL_CUDA=N the CUDA call. If there were not so many, the command says so as it
 * exits. */
#include "emulator/emulator.h"
#include "runtime/failing_host.h"

#include <stdio.h>
#include <stdlib.h>

static int64_t count_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : -1;
}

__attribute__((constructor)) static void arm(void) {
    host_fail_after(count_in("PV_FAIL_HOST"));
    pve_fail_after(count_in("PV_FAIL_CUDA"));
}

__attribute__((destructor)) static void report_if_pending(void) {
    if (host_failure_is_pending() || pve_failure_is_pending()) {
        (void)fputs("nothing left to fail\n", stderr);
    }
    host_fail_after(-1); /* A build for coverage allocates after this. */
}
