/* A request is a pv_job: the arguments of one call, as a value. This is how plans and batches check
 * one, keep a copy of it, and move its arrays. */
#ifndef PVI_OPS_REQUEST_H
#define PVI_OPS_REQUEST_H

#include "ops/call.h"

static inline bool pvi_pads(const pv_options *opt) {
    return opt && (opt->flags & PV_PAD);
}

/* Checks the arguments of pv_run_many() or pv_plan_create_many() that are not jobs. */
pv_status pvi_check_request_list(const pv_job *requests, int64_t count);

/* Checks a request, and makes one of its parts. */
pv_status pvi_make_job(pvi_job *job, const pv_job *request, int part);

/* Checks a request and runs all its parts, in the default floating-point environment. */
pv_status pvi_run_request(const pv_job *request, pv_stream stream);

/* The requests of an array, as a list. */
pvi_call_list pvi_request_list(const pv_job *requests, int64_t count);

/* One of a checked request's views, or NULL if the request has no use for it. */
const pv_view *pvi_request_view(const pv_job *request, int number);

/* The bytes that a copy of a checked request points to. */
size_t pvi_request_size(const pv_job *request);

/* Copies a checked request, with its views, options, levels and format in that much `storage`. */
void pvi_request_copy(pv_job *copy, void *storage, const pv_job *request);

/* A request whose arrays lie elsewhere. It points into itself, and to the original's levels. */
typedef struct pvi_moved_request {
    pv_job request;
    pv_options opt;
    pv_view view[PVI_VIEW_COUNT];
} pvi_moved_request;

/* Copies a checked request, and gives each view the `data` of its number, unless that is NULL. */
void pvi_request_move(pvi_moved_request *moved, const pv_job *request,
                      const void *const data[PVI_VIEW_COUNT]);

#endif
