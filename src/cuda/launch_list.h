/* The launches of one job, with copies of their arguments. */
#ifndef PVI_CUDA_LAUNCH_LIST_H
#define PVI_CUDA_LAUNCH_LIST_H

#include "base/bytes.h"
#include "cuda/device/launch.h"

/* A zeroed list is empty. */
typedef struct pvi_launch_list {
    pvi_bytes bytes; /* Each pvi_launch is followed by its arguments. */
} pvi_launch_list;

pv_status pvi_launch_list_add(pvi_launch_list *list, const pvi_launch *launch);

/* Returns the launch after `launch`, or the first for NULL; and NULL at the end. */
pvi_launch *pvi_launch_list_next(const pvi_launch_list *list, const pvi_launch *launch);

void pvi_launch_list_free(pvi_launch_list *list);

#endif
