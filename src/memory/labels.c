/* Checks the memory space that a view claims against what CUDA knows of its pointer. */
#include "memory/labels.h"

#include "memory/device_guard.h"
#include "view/check.h"

#include <stdio.h>

enum {
    PLACE_TEXT_BYTES = 40
};

static const char *place_text(pvi_place place, char text[PLACE_TEXT_BYTES]) {
    if (place.space == PV_DEVICE) {
        (void)snprintf(text, PLACE_TEXT_BYTES, "the device memory of GPU %d", place.device);
    } else {
        (void)snprintf(text, PLACE_TEXT_BYTES, "%s memory",
                       place.space == PV_HOST ? "pageable host" : pvi_space_name(place.space));
    }
    return text;
}

pv_status pvi_refuse_label(const pv_view *view, const char *name, pvi_place found) {
    char said[PLACE_TEXT_BYTES];
    char truth[PLACE_TEXT_BYTES];
    return PVI_FAIL(PV_ERR_ARGUMENT,
                    "%s is labelled as %s, but its data %p is in %s; correct its space and device, "
                    "or call pv_view_locate()",
                    name, place_text((pvi_place){view->space, view->device}, said), view->data,
                    place_text(found, truth));
}

/* Whether a label is safe for memory that is really in `found`. Managed memory may be labelled as
 * any kind, and pinned memory as pageable. */
static bool label_holds(const pv_view *view, pvi_place found) {
    if (found.space == PV_DEVICE) {
        return view->space == PV_DEVICE && view->device == found.device;
    }
    return found.space == view->space || found.space == PV_MANAGED || view->space == PV_HOST;
}

/* No answer is kept for a later call: the program may free the memory meanwhile, and its address
 * then serve another kind. */
pv_status pvi_check_label(const pv_view *view, const char *name, pv_stream stream) {
    pvi_place found;
    PVI_TRY(pvi_cuda_locate(view->data, &found));
    if (label_holds(view, found)) {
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
    return pvi_refuse_label(view, name, found);
}

bool pvi_is_labelled_device_memory(const pv_view *view, pvi_met_allocations *met) {
    const unsigned count = sizeof met->last / sizeof met->last[0];
    if (view->space != PV_DEVICE) {
        return false;
    }
    for (unsigned i = 0; i < count; i++) {
        if ((uintptr_t)view->data - met->last[i].first < met->last[i].size) {
            return view->device == met->last[i].device;
        }
    }
    pvi_allocation found = {0};
    if (!pvi_cuda_find_allocation(view->data, &found)) {
        return false;
    }
    met->last[met->next++ % count] = found;
    return view->device == found.device;
}
