#include "ops/request.h"

#include "base/fpenv.h"

#include <inttypes.h>

pv_status pvi_check_request_list(const pv_job *requests, int64_t count) {
    if (count < 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "count is %" PRId64 "; it must be 0 or more", count);
    }
    return count > 0 ? pvi_require(requests, "jobs") : PV_OK;
}

pv_status pvi_make_job(pvi_job *job, const pv_job *request, int part) {
    if (request->reserved[0] | request->reserved[1] | request->reserved[2]) {
        return PVI_FAIL(
            PV_ERR_ARGUMENT,
            "the job has a reserved word that is not zero; start from `pv_job job = {0}`");
    }
    const bool has_format = request->op == PV_OP_DECODE || request->op == PV_OP_ENCODE;
    if (request->format && !has_format) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "format is set, but op %d takes none", request->op);
    }
    if (pvi_pads(request->opt) && !has_format) {
        return pvi_make_padded_job(job, request, part);
    }
    if (request->op == PV_OP_QUANTIZE_AUTO) {
        return pvi_make_quantize_auto_job(job, request, part);
    }
    if (request->method != 0) {
        return PVI_FAIL(PV_ERR_ARGUMENT, "method is %d, but only PV_OP_QUANTIZE_AUTO takes one",
                        request->method);
    }
    if (has_format) {
        return pvi_make_format_job(job, request, NULL);
    }
    return pvi_make_conversion_job(job, request->op, request->dst, request->src, request->opt);
}

static pv_status make_listed_job(pvi_job *job, const void *context, int64_t index, int part) {
    return pvi_make_job(job, (const pv_job *)context + index, part);
}

pvi_call_list pvi_request_list(const pv_job *requests, int64_t count) {
    return (pvi_call_list){count, "job", make_listed_job, requests};
}

pv_status pvi_run_request(const pv_job *request, pv_stream stream) {
    const pvi_call_list one = pvi_request_list(request, 1);
    const pvi_fpenv saved = pvi_fpenv_enter();
    const pv_status status = pvi_run_call(&one, 0, stream);
    pvi_fpenv_leave(saved);
    return status;
}

/* The member that points to a view, or NULL if there is none. Like strchr(), it drops `const`. */
static const pv_view **view_member(const pv_job *request, int number) {
    pv_options *opt = (pv_options *)request->opt;
    if (number == PVI_DST || number == PVI_SRC) {
        return (const pv_view **)(number == PVI_DST ? &request->dst : &request->src);
    }
    if (!opt || number == PVI_ORDINAL || number == PVI_LAST_OUTPUT) {
        return NULL;
    }
    if (number == PVI_CLIPPED_VIEW) {
        const bool is_ignored = request->op == PV_OP_PROMOTE || request->op == PV_OP_DECODE;
        return is_ignored && !pvi_has_index(opt) ? NULL : &opt->clipped;
    }
    if (number >= PVI_FIRST_LIST) {
        const pv_view **const lists[] = {&opt->dst_index, &opt->src_index, &opt->table};
        return lists[number - PVI_FIRST_LIST];
    }
    pv_param *const params[] = {&opt->scale, &opt->zero_point, &opt->offset, &opt->global_scale};
    return number == PVI_LOW ? &opt->low_bits : &params[number - PVI_FIRST_PARAM]->view;
}

const pv_view *pvi_request_view(const pv_job *request, int number) {
    const pv_view **member = view_member(request, number);
    return member ? *member : NULL;
}

static size_t levels_size(const pv_job *request) {
    return request->opt ? (size_t)request->opt->level_count * sizeof(float) : 0;
}

static size_t format_size(const pv_job *request) {
    return request->format ? strlen(request->format) + 1 : 0;
}

size_t pvi_request_size(const pv_job *request) {
    size_t size = (request->opt ? sizeof(pv_options) : 0) + levels_size(request) +
                  (size_t)pvi_round_up((int64_t)format_size(request), 8);
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        size += pvi_request_view(request, number) ? sizeof(pv_view) : 0;
    }
    return size;
}

/* Copies `size` bytes to `*storage`, and moves that past them. */
static void *store(uint8_t **storage, const void *data, size_t size) {
    void *copy = memcpy(*storage, data, size);
    *storage += size;
    return copy;
}

/* There are at least two levels if any, so every size here but the last is a multiple of 8. */
void pvi_request_copy(pv_job *copy, void *storage, const pv_job *request) {
    uint8_t *next = storage;
    *copy = *request;
    if (request->opt) {
        pv_options *opt = store(&next, request->opt, sizeof *opt);
        opt->levels = opt->levels ? store(&next, opt->levels, levels_size(request)) : NULL;
        opt->flags &= ~(uint32_t)PV_SPECIALIZE; /* No run of a plan compiles anything. */
        copy->opt = opt;
    }
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        const pv_view *view = pvi_request_view(copy, number);
        if (view) {
            *view_member(copy, number) = store(&next, view, sizeof *view);
        }
    }
    copy->format = request->format ? store(&next, request->format, format_size(request)) : NULL;
}

void pvi_request_move(pvi_moved_request *moved, const pv_job *request,
                      const void *const data[PVI_VIEW_COUNT]) {
    moved->request = *request;
    moved->opt = request->opt ? *request->opt : (pv_options){0};
    moved->request.opt = &moved->opt;
    for (int number = 0; number < PVI_VIEW_COUNT; number++) {
        const pv_view *view = data[number] ? pvi_request_view(request, number) : NULL;
        if (view) {
            moved->view[number] = *view;
            moved->view[number].data = (void *)data[number];
            *view_member(&moved->request, number) = &moved->view[number];
        }
    }
}
