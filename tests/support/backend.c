#include "support/backend.h"

#include "cpu/cpu.h"
#include "cpu/isa.h"
#include "cpu/reference.h"
#include "plan/indices.h"
#include "support/buffers.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool wants_cpu = true;
static bool wants_gpu = true;
static const char *pattern = "*";
static pvt_backend current = {"default", PV_HOST, PVI_ISA_COUNT - 1};

/* The linker's --wrap sends the library's calls of its CPU back end here, so that the public API
 * can reach the reference loops with no switch in the product. Those take no records or indices. */
__typeof__(pvi_cpu_run) real_cpu_run __asm__("__real_pvi_cpu_run");
__typeof__(pvi_cpu_run) wrap_cpu_run __asm__("__wrap_pvi_cpu_run");

__attribute__((noinline)) static void run_padded(const pvi_plan *plan) {
    pvi_plan rows = *plan;
    pvi_plan fill;
    pvi_plan_split_padding(&rows, &fill);
    pvi_reference_run(&rows);
    pvi_reference_run(&fill);
}

pv_status wrap_cpu_run(const pvi_plan *plan, const pvi_scale_config *config) {
    if (current.level != PVT_REFERENCE || plan->record || pvi_plan_is_indexed(plan)) {
        return real_cpu_run(plan, config);
    }
    if (plan->padding != 0) {
        run_padded(plan);
        return PV_OK;
    }
    if (config) {
        pvi_reference_scales(plan, config);
    }
    if (pvi_plan_has(plan, PVI_DST)) {
        pvi_reference_run(plan);
    }
    return PV_OK;
}

int pvt_list_backends(pvt_backend list[PVT_MAX_BACKENDS]) {
    int count = 0;
    if (wants_cpu) {
        list[count++] = (pvt_backend){"reference", PV_HOST, PVT_REFERENCE};
        for (int isa = 0; isa < PVI_ISA_COUNT; isa++) {
            if (pvi_isa_supported((pvi_isa)isa)) {
                list[count++] = (pvt_backend){pvi_isa_name((pvi_isa)isa), PV_HOST, isa};
            }
        }
    }
    if (wants_gpu && pv_device_count() > 0) {
        list[count++] = (pvt_backend){"gpu", PV_DEVICE, PVI_ISA_COUNT - 1};
    }
    const char *names = getenv("PV_BACKENDS");
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!names || strstr(names, list[i].name)) {
            list[kept++] = list[i];
        }
    }
    return kept;
}

void pvt_use_backend(const pvt_backend *backend) {
    current = *backend;
    pvi_isa_cap(backend->level == PVT_REFERENCE ? PVI_ISA_SCALAR : (pvi_isa)backend->level);
}

const pvt_backend *pvt_current_backend(void) {
    return &current;
}

pv_space pvt_space(void) {
    return current.space;
}

void pvt_read_arguments(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--cpu") == 0) {
            wants_gpu = false;
        } else if (strcmp(argv[i], "--gpu") == 0) {
            wants_cpu = false;
        } else if (argv[i][0] != '-') {
            pattern = argv[i];
        } else {
            wants_cpu = wants_gpu = false;
        }
    }
    if (!wants_cpu && !wants_gpu) {
        (void)fprintf(stderr, "usage: %s [--cpu | --gpu] [PATTERN]\n", argv[0]);
        exit(2);
    }
    if (!wants_cpu && pv_device_count() == 0) {
        (void)printf("SKIPPED: there is no GPU, or this build has no CUDA\n");
        exit(PVT_EXIT_SKIPPED);
    }
    pvt_backend backends[PVT_MAX_BACKENDS];
    if (pvt_list_backends(backends) == 0) {
        (void)printf("SKIPPED: PV_BACKENDS names no back end that is here\n");
        exit(PVT_EXIT_SKIPPED);
    }
}

static int release_buffers(void **state) {
    (void)state;
    pvt_release_buffers();
    return 0;
}

int pvt_run_group(const char *name, const struct CMUnitTest *tests, int count) {
    struct CMUnitTest *chosen = calloc((size_t)count, sizeof *chosen);
    if (!chosen) {
        return count;
    }
    size_t kept = 0;
    for (int i = 0; i < count; i++) {
        if (fnmatch(pattern, tests[i].name, 0) == 0) {
            chosen[kept] = tests[i];
            chosen[kept++].teardown_func =
                tests[i].teardown_func ? tests[i].teardown_func : release_buffers;
        }
    }
    int failures = 0;
    if (kept > 0) {
        (void)printf("%s, on the %s back end\n", name, current.name);
        failures = _cmocka_run_group_tests(name, chosen, kept, NULL, NULL);
    }
    free(chosen);
    return failures;
}

int pvt_run_group_on_backends(const char *name, const struct CMUnitTest *tests, int count) {
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int backend_count = pvt_list_backends(backends);
    int failures = 0;
    for (int i = 0; i < backend_count; i++) {
        pvt_use_backend(&backends[i]);
        failures += pvt_run_group(name, tests, count);
    }
    return failures;
}

int pvt_main(int argc, char **argv, const struct CMUnitTest *tests, int count) {
    pvt_read_arguments(argc, argv);
    return pvt_run_group(argv[0], tests, count) != 0;
}

int pvt_main_on_backends(int argc, char **argv, const struct CMUnitTest *tests, int count) {
    pvt_read_arguments(argc, argv);
    return pvt_run_group_on_backends(argv[0], tests, count) != 0;
}
