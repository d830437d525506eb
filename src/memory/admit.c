#include "memory/admit.h"

#include "memory/guard.h"
#include "view/check.h"

#include <stdio.h>

/* A job's views are numbered by role, and the counter comes last. */
enum {
    COUNTER = PVI_ROLE_COUNT,
    PLACE_TEXT_BYTES = 40,
    KNOWN_POINTERS = 8
};

static const char *const names[COUNTER + 1] = {
    [PVI_DST] = "dst",
    [PVI_SRC] = "src",
    [PVI_LOW] = "low_bits",
    [PVI_FIRST_PARAM + PVI_SCALE] = "scale",
    [PVI_FIRST_PARAM + PVI_ZERO_POINT] = "zero_point",
    [PVI_FIRST_PARAM + PVI_OFFSET] = "offset",
    [PVI_FIRST_PARAM + PVI_GLOBAL_SCALE] = "global_scale",
    [COUNTER] = "clipped",
};

static const pv_view *view_at(const pvi_job *job, int number) {
    return number == COUNTER ? job->clipped : job->view[number];
}

static const char *place_text(pvi_place place, char text[PLACE_TEXT_BYTES]) {
    if (place.space == PV_DEVICE) {
        (void)snprintf(text, PLACE_TEXT_BYTES, "the device memory of GPU %d", place.device);
    } else {
        (void)snprintf(text, PLACE_TEXT_BYTES, "%s memory",
                       place.space == PV_HOST ? "pageable host" : pvi_space_name(place.space));
    }
    return text;
}

static pv_status refuse_label(const pv_view *view, const char *name, pvi_place found) {
    char said[PLACE_TEXT_BYTES];
    char truth[PLACE_TEXT_BYTES];
    return PVI_FAIL(PV_ERR_ARGUMENT,
                    "%s is labelled as %s, but its data %p is in %s; correct its space and device, "
                    "or call pv_view_locate()",
                    name, place_text((pvi_place){view->space, view->device}, said), view->data,
                    place_text(found, truth));
}

/* Managed memory serves as any other kind, and pinned memory as pageable. */
static bool label_holds(const pv_view *view, pvi_place found) {
    if (found.space == PV_DEVICE) {
        return view->space == PV_DEVICE && view->device == found.device;
    }
    return found.space == view->space || found.space == PV_MANAGED || view->space == PV_HOST;
}

/* Small calls come in loops over the same buffers, so each thread remembers the device pointers
 * that it last found good. An entry that has gone stale can only let a wrong label pass. */
typedef struct known_pointer {
    const void *data;
    int32_t device;
} known_pointer;

static _Thread_local known_pointer known[KNOWN_POINTERS];
static _Thread_local unsigned next_known;

static bool is_known(const pv_view *view) {
    for (int i = 0; i < KNOWN_POINTERS; i++) {
        if (known[i].data == view->data) {
            return view->space == PV_DEVICE && view->device == known[i].device;
        }
    }
    return false;
}

void pvi_forget_pointers(void) {
    memset(known, 0, sizeof known);
}

static pv_status check_label(const pv_view *view, const char *name, pv_stream stream) {
    if (is_known(view)) {
        return PV_OK;
    }
    pvi_place found;
    PVI_TRY(pvi_cuda_locate(view->data, &found));
    if (label_holds(view, found)) {
        if (found.space == PV_DEVICE) {
            known[next_known++ % KNOWN_POINTERS] = (known_pointer){view->data, found.device};
        }
        return PV_OK;
    }
    if (view->space == PV_DEVICE) {
        /* What a graph allocates has no place until the graph runs. */
        bool capturing;
        PVI_TRY(pvi_check_device(view->device));
        PVI_TRY(pvi_cuda_is_capturing(stream, &capturing));
        if (capturing && found.space == PV_HOST) {
            return PV_OK;
        }
    }
    return refuse_label(view, name, found);
}

static pv_status refuse_capture(const pvi_job *job, pv_stream stream, const char *reason) {
    bool capturing;
    PVI_TRY(pvi_cuda_is_capturing(stream, &capturing));
    if (capturing) {
        return PVI_FAIL(PV_ERR_UNSUPPORTED,
                        "the stream is capturing a graph, which cannot hold this %s: %s", job->name,
                        reason);
    }
    return PV_OK;
}

/* Whether there are only dst and src, in pageable memory. */
static bool is_host_pair(const pvi_job *job) {
    return job->plan.roles == (1U << PVI_DST | 1U << PVI_SRC) && !job->clipped &&
           job->view[PVI_DST]->space == PV_HOST && job->view[PVI_SRC]->space == PV_HOST;
}

/* Not inlined, since most small calls skip it. */
__attribute__((noinline)) static pv_status admit_each(const pvi_job *job, pv_stream stream,
                                                      bool *waits) {
    const bool may_ask = pvi_thread_uses_gpu();
    for (int number = 0; number <= COUNTER; number++) {
        const pv_view *view = view_at(job, number);
        pvi_place found = {PV_DEVICE, 0};
        if (view && may_ask && pvi_cuda_is_device_memory(view->data, &found.device)) {
            return refuse_label(view, names[number], found);
        }
        *waits |= view && view->space != PV_HOST;
    }
    *waits = *waits && (stream || pvi_cuda_device_count() > 0);
    return *waits ? refuse_capture(job, stream,
                                   "it runs on the CPU, as neither dst nor src is on a GPU")
                  : PV_OK;
}

pv_status pvi_admit_on_cpu(const pvi_job *job, pv_stream stream, bool *waits) {
    *waits = false;
    return is_host_pair(job) && !pvi_thread_uses_gpu() ? PV_OK : admit_each(job, stream, waits);
}

pv_status pvi_admit_on_gpu(const pvi_job *job, pv_stream stream) {
    bool pageable = false;
    for (int number = 0; number <= COUNTER; number++) {
        const pv_view *view = view_at(job, number);
        if (view) {
            PVI_TRY(check_label(view, names[number], stream));
            pageable |= view->space == PV_HOST;
        }
    }
    if (job->overlaps) {
        return refuse_capture(job, stream, "its views overlap, which takes a temporary");
    }
    if (pageable) {
        return refuse_capture(job, stream, "pageable memory is staged by the CPU; see pv_pin()");
    }
    return pvi_job_spans_gpus(job) ? refuse_capture(job, stream, "it spans two GPUs") : PV_OK;
}
