/* Gives a trial its memory, and compares all of that memory with what the oracle leaves. */
#include "differential/instance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pvt_call pvt_instance_call(const pvt_instance *instance, pvt_image_kind kind) {
    pvt_call call = instance->trial.call;
    for (int role = 0; role < PVT_ROLE_COUNT; role++) {
        const pvt_instance *owner =
            role > PVT_SRC && instance->lender ? instance->lender : instance;
        const int region = owner->trial.region_of[role];
        if (pvt_has(&call, role)) {
            call.view[role].data = owner->image[kind].bytes[region] + owner->trial.start_byte[role];
            call.view[role].space = kind == PVT_MEMORY && owner->on_gpu
                                        ? owner->trial.region[region].gpu_space
                                        : PV_HOST;
        }
    }
    return call;
}

static void copy_image(const pvt_trial *trial, const pvt_image *to, const pvt_image *from) {
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        if (to->bytes[region] && from->bytes[region]) {
            memcpy(to->bytes[region], from->bytes[region],
                   (size_t)trial->region[region].size_bytes);
        }
    }
}

/* Padding is random, not one value: a kernel that copies src's padding over dst's must show. */
static pvt_image random_image(const pvt_trial *trial, pvt_rng *rng) {
    pvt_image made = {0};
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        if (trial->region[region].used) {
            made.bytes[region] = malloc((size_t)trial->region[region].size_bytes);
            assert_non_null(made.bytes[region]);
            pvt_random_bytes(rng, made.bytes[region], trial->region[region].size_bytes);
        }
    }
    return made;
}

static void free_image(const pvt_image *memory) {
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        free(memory->bytes[region]);
    }
}

/* The first region that differs, or -1. */
static int differing_region(const pvt_trial *trial, const pvt_image *a, const pvt_image *b) {
    for (int region = 0; region < PVT_ROLE_COUNT; region++) {
        if (a->bytes[region] && b->bytes[region] &&
            memcmp(a->bytes[region], b->bytes[region], (size_t)trial->region[region].size_bytes) !=
                0) {
            return region;
        }
    }
    return -1;
}

void pvt_instance_report(const pvt_instance *instance, const char *what) {
    const pvt_call call = pvt_instance_call(instance, PVT_MEMORY);
    (void)fflush(stdout);
    (void)fprintf(stderr, "\n%s on %s, %s: %s\n", instance->trial.label,
                  pvt_current_backend()->name, instance->part, what);
    pvt_call_print(&call);
}

static void print_code(const char *name, pv_dtype type, uint64_t code) {
    (void)fprintf(stderr, " %s 0x%" PRIx64 " (%.9g)", name, code, pvt_value_of(type, code));
}

static void print_inputs(const pvt_call *before, const pvt_cursor *at) {
    for (int axis = 0; (before->opt.flags & PV_PAD) && axis < before->view[PVT_SRC].rank; axis++) {
        if (at->index[axis] >= before->view[PVT_SRC].extent[axis]) {
            (void)fprintf(stderr, " in the padding");
            return;
        }
    }
    if (pvt_has_format(before) || pvt_has_index(before)) {
        return;
    }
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

bool pvt_instance_check(const pvt_instance *instance, bool was_refused) {
    const pvt_image_kind right = was_refused ? PVT_BEFORE : PVT_WANTED;
    const pvt_trial *trial = &instance->trial;
    const pvt_image *got = &instance->image[PVT_MIRROR];
    const pvt_image *wanted = &instance->image[right];
    if (differing_region(trial, got, wanted) < 0) {
        return true;
    }
    const pvt_call calls[] = {pvt_instance_call(instance, PVT_MIRROR),
                              pvt_instance_call(instance, right),
                              pvt_instance_call(instance, PVT_BEFORE)};
    if (!was_refused) {
        pvt_excuse_nans(&calls[0], &calls[1]);
        pvt_excuse_repeats(&calls[0], &calls[1], &calls[2]);
        pvt_excuse_clips(&calls[0], &calls[1], instance->doubtful_clips);
    }
    const int region = differing_region(trial, got, wanted);
    if (region < 0) {
        return true;
    }
    pvt_instance_report(instance, was_refused ? "a refusal changed memory" : "wrong result");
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

void pvt_instance_draw(pvt_instance *instance) {
    const pvt_trial *trial = &instance->trial;
    pvt_rng rng = trial->data_rng;
    instance->image[PVT_BEFORE] = random_image(trial, &rng);
    instance->image[PVT_WANTED] = random_image(trial, &rng);
    const pvt_call call = pvt_instance_call(instance, PVT_BEFORE);
    pvt_draw_data(&call, trial->typical, &rng);
    pvt_draw_index_data(&call, trial->with_large_indices, &rng);
    copy_image(trial, &instance->image[PVT_WANTED], &instance->image[PVT_BEFORE]);
}

void pvt_instance_make_buffers(pvt_instance *instance, bool on_gpu) {
    instance->on_gpu = on_gpu;
    for (int number = 0; number < PVT_ROLE_COUNT; number++) {
        const pvt_region *region = &instance->trial.region[number];
        if (region->used) {
            const pvt_buffer *buffer = pvt_buffer_new(on_gpu ? region->gpu_space : PV_HOST,
                                                      region->size_bytes, region->guard);
            instance->image[PVT_MEMORY].bytes[number] = buffer->data;
            instance->image[PVT_MIRROR].bytes[number] = buffer->host;
        }
    }
}

void pvt_instance_reset(const pvt_instance *instance) {
    copy_image(&instance->trial, &instance->image[PVT_MIRROR], &instance->image[PVT_BEFORE]);
}

void pvt_instance_free(const pvt_instance *instance) {
    free_image(&instance->image[PVT_BEFORE]);
    free_image(&instance->image[PVT_WANTED]);
}
