/* Runs a trial on each back end, and compares all its memory with what the oracle leaves. */
#include "differential/trial.h"

#include "base/large.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of each region. */
typedef struct image {
    uint8_t *bytes[PVT_ROLE_COUNT];
} image;

static const pvt_trial *running_trial;
static pvt_call running_call;

static pvt_call bind(const pvt_trial *trial, const image *memory, bool gpu_spaces) {
    pvt_call call = trial->call;
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        const int region = trial->region_of[role];
        if (pvt_has(&call, role)) {
            call.view[role].data = memory->bytes[region] + trial->start_byte[role];
            call.view[role].space = gpu_spaces ? trial->region[region].gpu_space : PV_HOST;
        }
    }
    return call;
}

static void copy_image(const pvt_trial *trial, const image *to, const image *from) {
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        if (to->bytes[region] && from->bytes[region]) {
            memcpy(to->bytes[region], from->bytes[region],
                   (size_t)trial->region[region].size_bytes);
        }
    }
}

/* Padding is random, not one value: a kernel that copies src's padding over dst's must show. */
static image random_image(const pvt_trial *trial, pvt_rng *rng) {
    image made = {0};
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        if (trial->region[region].used) {
            made.bytes[region] = malloc((size_t)trial->region[region].size_bytes);
            assert_non_null(made.bytes[region]);
            pvt_random_bytes(rng, made.bytes[region], trial->region[region].size_bytes);
        }
    }
    return made;
}

static void free_image(const image *memory) {
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        free(memory->bytes[region]);
    }
}

/* The first region that differs, or -1. */
static int differing_region(const pvt_trial *trial, const image *a, const image *b) {
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        if (a->bytes[region] && b->bytes[region] &&
            memcmp(a->bytes[region], b->bytes[region], (size_t)trial->region[region].size_bytes) !=
                0) {
            return region;
        }
    }
    return -1;
}

static void print_running(const char *what) {
    (void)fflush(stdout);
    (void)fprintf(stderr, "\n%s on %s%s: %s\n", running_trial->label, pvt_current_backend()->name,
                  running_trial->as_large ? ", treated as large" : "", what);
    pvt_call_print(&running_call);
}

void pvt_trial_report_crash(void) {
    if (running_trial) {
        print_running("it did not finish");
    }
    running_trial = NULL;
}

static void print_code(const char *name, pv_dtype type, uint64_t code) {
    (void)fprintf(stderr, " %s 0x%" PRIx64 " (%.9g)", name, code, pvt_value_of(type, code));
}

static void print_inputs(const pvt_call *before, const pvt_cursor *at) {
    if (pvt_has(before, PVT_SRC)) {
        print_code("from", before->view[PVT_SRC].dtype, pvt_get(&before->view[PVT_SRC], at));
    }
    for (int role = PVT_SCALE; role <= PVT_GLOBAL_SCALE && !pvt_computes_scales(before); role++) {
        if (pvt_has(before, role)) {
            (void)fprintf(stderr, " %s %.9g", pvt_role_names[role],
                          pvt_param_value(before, role, at, true));
        }
    }
}

/* Prints the first few wrong components of one operand, and returns how many there are. */
static int64_t print_wrong_codes(int role, const pvt_call *got, const pvt_call *wanted,
                                 const pvt_call *before) {
    const pv_view *view = &got->view[role];
    int64_t wrong = 0;
    pvt_cursor at = {0};
    for (bool more = pv_view_count(view) > 0; more; more = pvt_advance(&at, view)) {
        const uint64_t right = pvt_get(&wanted->view[role], &at);
        if (pvt_get(view, &at) == right || ++wrong > 3) {
            continue;
        }
        (void)fprintf(stderr, "  %s", pvt_role_names[role]);
        for (int axis = 0; axis < view->rank; axis++) {
            (void)fprintf(stderr, "[%" PRId64 "]", at.index[axis]);
        }
        print_code(at.part ? "imaginary is" : "is", view->dtype, pvt_get(view, &at));
        print_code("not", view->dtype, right);
        if (role == PVT_DST) {
            print_inputs(before, &at);
        }
        (void)fputc('\n', stderr);
    }
    if (wrong > 3) {
        (void)fprintf(stderr, "  and %" PRId64 " more of %" PRId64 "\n", wrong - 3, at.number);
    }
    return wrong;
}

static bool check(const pvt_trial *trial, const image *got, const image *wanted,
                  const image *before) {
    if (differing_region(trial, got, wanted) < 0) {
        return true;
    }
    const pvt_call calls[] = {bind(trial, got, false), bind(trial, wanted, false),
                              bind(trial, before, false)};
    pvt_excuse_nans(&calls[0], &calls[1]);
    const int region = differing_region(trial, got, wanted);
    if (region < 0) {
        return true;
    }
    print_running("wrong result");
    int64_t wrong = 0;
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        if (pvt_has(&trial->call, role)) {
            wrong += print_wrong_codes(role, &calls[0], &calls[1], &calls[2]);
        }
    }
    int64_t byte = 0;
    while (wrong == 0 && got->bytes[region][byte] == wanted->bytes[region][byte]) {
        byte++;
    }
    if (wrong == 0) {
        (void)fprintf(stderr, "  padding at %s.data%+" PRId64 " is %02X, not %02X\n",
                      pvt_role_names[region], byte - trial->start_byte[region],
                      got->bytes[region][byte], wanted->bytes[region][byte]);
    }
    return false;
}

/* Where the library works, and where the test sees the same bytes. */
static void make_buffers(const pvt_trial *trial, bool on_gpu, image *memory, image *mirror) {
    pvt_release_buffers();
    for (int number = 0; number < PVT_ROLE_COUNT; number++) {
        const pvt_region *region = &trial->region[number];
        if (region->used) {
            const pvt_buffer *buffer = pvt_buffer_new(on_gpu ? region->gpu_space : PV_HOST,
                                                      region->size_bytes, region->guard);
            memory->bytes[number] = buffer->data;
            mirror->bytes[number] = buffer->host;
        }
    }
}

static int run_on_backends(const pvt_trial *trial, const image *before, const image *wanted) {
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int count = pvt_list_backends(backends);
    image memory = {0};
    image mirror = {0};
    int failures = 0;
    for (int i = 0; i < count; i++) {
        const bool on_gpu = backends[i].space != PV_HOST;
        pvt_use_backend(&backends[i]);
        if (i == 0 || on_gpu) {
            make_buffers(trial, on_gpu, &memory, &mirror);
        }
        copy_image(trial, &mirror, before);
        running_call = bind(trial, &memory, on_gpu);
        running_trial = trial;
        pvt_push();
        const pv_status status = pvt_call_run(&running_call);
        if (status != PV_OK) {
            print_running(pv_last_error());
        }
        pvt_pull();
        failures += status != PV_OK || !check(trial, &mirror, wanted, before);
    }
    pvt_release_buffers();
    running_trial = NULL;
    return failures;
}

int pvt_trial_run(const pvt_trial *trial) {
    pvt_rng rng = trial->data_rng;
    const image before = random_image(trial, &rng);
    const image wanted = random_image(trial, &rng);
    pvt_call call = bind(trial, &before, false);
    pvt_draw_data(&call, trial->typical, &rng);
    copy_image(trial, &wanted, &before);
    call = bind(trial, &wanted, false);
    pvt_oracle_run(&call);

    pvi_treat_as_large(trial->as_large);
    const int failures = run_on_backends(trial, &before, &wanted);
    free_image(&before);
    free_image(&wanted);
    return failures;
}
