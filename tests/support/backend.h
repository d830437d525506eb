/* The back ends that a test can run on, and the main functions of test programs. */
#ifndef PVT_BACKEND_H
#define PVT_BACKEND_H

#include "support/asserts.h"

enum {
    PVT_EXIT_SKIPPED = 77, /* the exit status that CTest reports as a skip */
    PVT_REFERENCE = -1,
    PVT_MAX_BACKENDS = 8
};

typedef struct pvt_backend {
    const char *name; /* "reference", an instruction set, or "gpu" */
    pv_space space;   /* where its arrays live: PV_HOST or PV_DEVICE */
    int level;        /* of calls on the CPU: a pvi_isa, or PVT_REFERENCE */
} pvt_backend;

/* Lists the back ends of this machine that the command line asks for, and returns how many. The
 * variable PV_BACKENDS, such as "reference,avx2", narrows them further. */
int pvt_list_backends(pvt_backend list[PVT_MAX_BACKENDS]);

/* Sends later calls on the CPU, from any thread, to a back end's level. */
void pvt_use_backend(const pvt_backend *backend);

/* The one in use, and its space. */
const pvt_backend *pvt_current_backend(void);
pv_space pvt_space(void);

/* The main functions: `return pvt_main(argc, argv, tests, PVT_COUNT(tests));`. They release the
 * test buffers after each test that has no teardown of its own. The command line is
 *
 *     PROGRAM [--cpu | --gpu] [PATTERN]
 *
 * where PATTERN picks tests by name, with * and ?. With neither option, every back end that is
 * present runs. With --gpu and no GPU, the exit status is PVT_EXIT_SKIPPED. */

/* Runs the tests once. */
int pvt_main(int argc, char **argv, const struct CMUnitTest *tests, int count);

/* Runs the tests once on each back end. */
int pvt_main_on_backends(int argc, char **argv, const struct CMUnitTest *tests, int count);

/* For a program with several groups of tests: read the command line, which exits if it is wrong or
 * asks for a GPU that is not there, and then run each group. These return the failures. */
void pvt_read_arguments(int argc, char **argv);
int pvt_run_group(const char *name, const struct CMUnitTest *tests, int count);
int pvt_run_group_on_backends(const char *name, const struct CMUnitTest *tests, int count);

#endif
