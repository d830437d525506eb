/* Sets up, runs and checks a shuffled list of packets. */
#include "harness/packets.h"

#include "harness/check.h"
#include "harness/machine.h"
#include "harness/random.h"

#include <stdlib.h>

enum {
    CHECKED_PACKETS = 400
};

/* Lists the address of each index along axis 0, in a random order (Fisher-Yates, inside out). */
static void list_shuffled(void **addresses, const pv_view *all, uint64_t *state) {
    const int64_t step_bytes = pv_view_step_bits(all, 0) / 8;
    for (int64_t i = 0; i < all->extent[0]; i++) {
        const int64_t place = random_below(state, i + 1);
        addresses[i] = addresses[place];
        addresses[place] = (uint8_t *)all->data + i * step_bytes;
    }
}

static bool keep_first_packet(pv_view *view) {
    const pv_view all = *view;
    return succeeded(pv_view_slice(view, &all, 0, 0, 1, 1));
}

bool packets_prepare(packets *list, const job_spec *all, const settings *options) {
    const size_t count = (size_t)all->extent[0];
    *list = (packets){.spec = *all,
                      .count = all->extent[0],
                      .dst = calloc(count, sizeof *list->dst),
                      .src = calloc(count, sizeof *list->src)};
    job *work = &list->first;
    if (!list->dst || !list->src) {
        failure("out of memory");
        return false;
    }
    if (!job_prepare(work, &list->spec, options)) {
        return false;
    }
    uint64_t state = (uint64_t)options->seed;
    list_shuffled(list->dst, &work->dst.view, &state);
    list_shuffled((void **)list->src, &work->src.view, &state);
    list->spec.extent[0] = 1;
    return keep_first_packet(&work->dst.view) && keep_first_packet(&work->src.view) &&
           succeeded(pv_plan_create(&list->plan, all->op, &work->dst.view, &work->src.view,
                                    &work->options));
}

bool packets_run_many(void *context) {
    const packets *list = context;
    return succeeded(
        pv_plan_run_many(list->plan, list->dst, list->src, list->count, machine_stream()));
}

bool packets_check(const packets *list) {
    const int64_t checked = min_i64(list->count, CHECKED_PACKETS);
    job pair = {.spec = &list->spec, .src = list->first.src, .dst = list->first.dst};
    bool ok = true;
    for (int64_t i = 0; ok && i < checked; i++) {
        const int64_t place = i * (list->count - 1) / max_i64(checked - 1, 1);
        pair.dst.view.data = list->dst[place];
        pair.src.view.data = (void *)list->src[place];
        ok = check_job_briefly(&pair);
    }
    return ok;
}

void packets_release(packets *list) {
    /* A plan must outlive the work that was queued with it, even after a failure. */
    if (machine_stream()) {
        (void)pv_stream_sync(machine_stream());
    }
    pv_plan_destroy(list->plan);
    free((void *)list->src);
    free(list->dst);
}
