#include "cuda/launch_list.h"

#include "base/error.h"

static size_t kept_size(const pvi_launch *launch) {
    return sizeof *launch + (size_t)pvi_round_up(launch->args_bytes, sizeof(uint64_t));
}

pvi_launch *pvi_launch_list_next(const pvi_launch_list *list, const pvi_launch *launch) {
    const size_t at =
        launch ? (size_t)((const uint8_t *)launch - list->bytes.data) + kept_size(launch) : 0;
    return at < list->bytes.size ? (void *)(list->bytes.data + at) : NULL;
}

pv_status pvi_launch_list_add(pvi_launch_list *list, const pvi_launch *launch) {
    const size_t capacity = list->bytes.capacity;
    /* CUDA copies all of a kernel's arguments, even those that this launch does not use. */
    PVI_TRY(pvi_bytes_reserve(&list->bytes, sizeof *launch + PVI_MAX_ARGS_BYTES));
    pvi_launch *kept = (void *)(list->bytes.data + list->bytes.size);
    *kept = *launch;
    kept->args = memcpy(kept + 1, launch->args, launch->args_bytes);
    list->bytes.size += kept_size(launch);
    if (list->bytes.capacity != capacity) {
        /* Growing may have moved the list. */
        for (pvi_launch *moved = NULL; (moved = pvi_launch_list_next(list, moved));) {
            moved->args = moved + 1;
        }
    }
    return PV_OK;
}

void pvi_launch_list_free(pvi_launch_list *list) {
    pvi_bytes_free(&list->bytes);
}
