#include "jobs.h"

#include <stdlib.h>
#include <string.h>

void keep_finite(pvt_buffer *buffer) {
    for (int64_t i = 0; i < buffer->size_bytes; i++) {
        buffer->host[i] &= (buffer->host[i] & 0x30) == 0x30 ? 0xbf : 0xff;
    }
}

array random_array(side layout, const int64_t *extent) {
    static uint64_t seed;
    if (layout.step[2] == 0) {
        layout.step[2] = pv_dtype_bits(layout.dtype);
        layout.step[1] = layout.step[1] ? layout.step[1] : layout.step[2] * extent[2];
    }
    if (layout.step[0] == 0) {
        layout.step[0] = llabs(layout.step[1]) * extent[1];
    }
    int64_t end_bit = layout.start + pv_dtype_bits(layout.dtype);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t last = layout.step[axis] * (extent[axis] - 1);
        layout.start += last < 0 ? -last : 0;
        end_bit += llabs(last);
    }
    pvt_rng rng = {++seed};
    pvt_buffer *buffer = pvt_buffer_new(PV_HOST, (end_bit + 7) / 8, PVT_GUARD_END);
    pvt_random_bytes(&rng, buffer->host, buffer->size_bytes);
    if (!pv_dtype_is_integer(layout.dtype)) {
        keep_finite(buffer);
    }
    return (array){buffer, pvt_view(buffer, layout.dtype, 3, extent, layout.step, layout.start)};
}

pv_status run_job(const job *work) {
    return work->computes_scales
               ? pv_quantize_auto(&work->dst, &work->src, work->method, &work->opt, NULL)
               : pv_run(work->op, &work->dst, &work->src, &work->opt, NULL);
}

typedef struct snapshot {
    const pvt_buffer *copy[3];
} snapshot;

static snapshot take(const job *work) {
    snapshot taken = {{NULL}};
    for (int i = 0; i < 3 && work->outputs[i]; i++) {
        taken.copy[i] =
            pvt_buffer_of(PV_HOST, work->outputs[i]->host, work->outputs[i]->size_bytes);
    }
    return taken;
}

static void run_and_compare(const job *work, const char *name, snapshot before, snapshot wanted) {
    for (int i = 0; i < 3 && before.copy[i]; i++) {
        memcpy(work->outputs[i]->host, before.copy[i]->host, (size_t)before.copy[i]->size_bytes);
    }
    assert_ok(run_job(work));
    for (int i = 0; i < 3 && wanted.copy[i]; i++) {
        if (memcmp(work->outputs[i]->host, wanted.copy[i]->host,
                   (size_t)wanted.copy[i]->size_bytes) != 0) {
            pvt_fail("%s: output %d differs from the reference's at %s, with %d threads", name, i,
                     pv_isa(), work->opt.threads);
        }
    }
}

void assert_as_reference(job *work, const char *name, const int *threads, int thread_count) {
    pvt_backend backends[PVT_MAX_BACKENDS];
    const int backend_count = pvt_list_backends(backends);
    assert_int_equal(backends[0].level, PVT_REFERENCE);
    const snapshot before = take(work);
    pvt_use_backend(&backends[0]);
    assert_ok(run_job(work));
    const snapshot wanted = take(work);
    for (int i = 1; i < backend_count && backends[i].space == PV_HOST; i++) {
        pvt_use_backend(&backends[i]);
        for (int j = 0; j < thread_count; j++) {
            work->opt.threads = threads[j];
            run_and_compare(work, name, before, wanted);
        }
    }
}
