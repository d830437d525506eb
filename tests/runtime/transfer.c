#include "runtime/transfer.h"

#include "view/check.h"

#include <stdlib.h>

static const char *const part_names[] = {"dst",          "src",     "scale", "zero_point",
                                         "global_scale", "clipped", "index", "table"};

static int64_t extent_of(const recipe *how, const layout *shape, int axis) {
    return how->extent[axis] + (shape == &how->dst ? how->padding[axis] : 0);
}

static bool pads(const recipe *how) {
    return (how->padding[0] | how->padding[1] | how->padding[2]) != 0;
}

static int64_t span_bytes(const recipe *how, const layout *shape) {
    if (!shape->dtype) {
        return 0;
    }
    int64_t bits = shape->start_bits + pv_dtype_bits(shape->dtype);
    for (int axis = 0; axis < how->rank; axis++) {
        bits += (extent_of(how, shape, axis) - 1) * pvi_abs(shape->step_bits[axis]);
    }
    return pvi_ceil_div(bits, 8);
}

static pv_view view_in(const pv_buffer *buffer, const recipe *how, const layout *shape) {
    int64_t start_bits = shape->start_bits;
    int64_t extent[MAX_AXES] = {0};
    for (int axis = 0; axis < how->rank; axis++) {
        extent[axis] = extent_of(how, shape, axis);
        start_bits -= (extent[axis] - 1) * pvi_min(shape->step_bits[axis], 0);
    }
    pv_view view;
    assert_ok(pv_view_bits(&view, buffer->memory, buffer->size_bytes, shape->dtype,
                           buffer->view.space, how->rank, extent, shape->step_bits, start_bits));
    view.device = buffer->view.device;
    return view;
}

static bool low_is_dst(const recipe *how) {
    return how->low.dtype && how->op == PV_OP_PACK;
}

static pv_param blocks_of(const recipe *how, const pv_buffer *buffer) {
    pv_param param = {.kind = buffer->memory ? PV_PARAM_VIEW : PV_PARAM_ABSENT};
    if (buffer->memory) {
        param.view = &buffer->view;
        memcpy(param.block, how->block, (size_t)buffer->view.rank * sizeof how->block[0]);
    }
    return param;
}

static pv_job job_on(const recipe *how, const pv_buffer *parts, job_structs *into) {
    const pv_buffer *source = &parts[how->traits & IN_ONE_BUFFER ? DST : SRC];
    into->dst = view_in(&parts[DST], how, &how->dst);
    into->src = view_in(source, how, &how->src);
    into->opt = (pv_options){
        .scale = blocks_of(how, &parts[SCALE]),
        .zero_point = blocks_of(how, &parts[ZERO_POINT]),
        .global_scale = blocks_of(how, &parts[GLOBAL_SCALE]),
        .clipped = parts[CLIPPED].memory ? &parts[CLIPPED].view : NULL,
        .rounding = how->traits & STOCHASTIC ? PV_ROUND_STOCHASTIC : PV_ROUND_EVEN,
        .flags = (how->traits & CONJUGATES ? PV_CONJUGATE : 0) |
                 (how->traits & SPECIALIZES ? PV_SPECIALIZE : 0) | (pads(how) ? PV_PAD : 0) |
                 (how->traits & HAS_MISSING ? PV_MISSING : 0),
        .pad_value = pads(how) ? 5 : 0,
        .src_index = how->traits & TAKES ? &parts[INDEX].view : NULL,
        .dst_index = how->traits & PUTS ? &parts[INDEX].view : NULL,
        .table = how->traits & LOOKS_UP ? &parts[TABLE].view : NULL,
    };
    if (how->low.dtype) {
        into->low = view_in(low_is_dst(how) ? &parts[DST] : source, how, &how->low);
        into->opt.low_bits = &into->low;
    }
    return (pv_job){.op = how->traits & COMPUTES_SCALES ? PV_OP_QUANTIZE_AUTO : how->op,
                    .method = how->traits & WITH_ZERO_POINT ? PV_METHOD_MINMAX : PV_METHOD_ABSMAX,
                    .dst = &into->dst,
                    .src = &into->src,
                    .opt = &into->opt};
}

static pv_status call_on(const recipe *how, const pv_buffer *parts, pv_stream stream) {
    job_structs structs;
    const pv_job job = job_on(how, parts, &structs);
    if (job.op == PV_OP_QUANTIZE_AUTO) {
        return pv_quantize_auto(job.dst, job.src, job.method, job.opt, stream);
    }
    return pv_run(job.op, job.dst, job.src, job.opt, stream);
}

static void add_part(transfer *test, int part, pvi_place place, pv_dtype dtype, int32_t rank,
                     const int64_t *extent) {
    pvt_rng rng = pvt_rng_for(part <= SRC ? test->seed : 1, (uint64_t)part);
    pv_buffer *before = &test->before[part];
    assert_ok(pv_alloc(&test->memory[part], dtype, place.space, place.device, rank, extent, 0));
    assert_ok(pv_alloc(before, dtype, PV_HOST, 0, rank, extent, 0));
    assert_ok(pv_alloc(&test->wanted[part], dtype, PV_HOST, 0, rank, extent, 0));
    pvt_random_bytes(&rng, before->memory, before->size_bytes);
    memcpy(test->wanted[part].memory, before->memory, (size_t)before->size_bytes);
}

static void add_index(transfer *test, pvi_place place) {
    const int64_t steps = test->how->extent[0];
    add_part(test, INDEX, place, PV_I32, 1, &steps);
    int32_t *index = test->before[INDEX].memory;
    pvt_rng rng = {INDEX};
    for (int32_t step = 0; step < steps; step++) {
        const int64_t other = pvt_between(&rng, 0, step);
        index[step] = index[other];
        index[other] = step % 9 == 4 ? -1 : step;
    }
    memcpy(test->wanted[INDEX].memory, index, (size_t)steps * sizeof *index);
}

static void add_parameters(transfer *test, pvi_place place) {
    const recipe *how = test->how;
    int64_t entries[MAX_AXES] = {0};
    if (how->block[0]) {
        for (int axis = 0; axis < how->rank; axis++) {
            entries[axis] = pvi_ceil_div(how->extent[axis], how->block[axis]);
        }
        add_part(test, SCALE, place, how->traits & COMPUTES_SCALES ? PV_F16 : PV_U8, how->rank,
                 entries);
    }
    if (how->traits & WITH_ZERO_POINT) {
        add_part(test, ZERO_POINT, place, how->dst.dtype, how->rank, entries);
    }
    if (how->traits & WITH_GLOBAL_SCALE) {
        add_part(test, GLOBAL_SCALE, place, PV_F32, 0, NULL);
    }
    if (how->traits & COUNTS_CLIPPED) {
        add_part(test, CLIPPED, place, PV_U64, 0, NULL);
    }
    if (how->traits & (TAKES | PUTS)) {
        add_index(test, place);
    }
    if (how->traits & LOOKS_UP) {
        const int64_t codes = (int64_t)1 << pv_dtype_bits(how->src.dtype);
        add_part(test, TABLE, place, how->dst.dtype, 1, &codes);
    }
}

void transfer_begin(transfer *test, const recipe *how, pvi_place dst, pvi_place src) {
    transfer_begin_seeded(test, how, dst, src, 1);
}

void transfer_begin_seeded(transfer *test, const recipe *how, pvi_place dst, pvi_place src,
                           uint64_t seed) {
    const bool on_gpu = dst.space >= PV_DEVICE || src.space >= PV_DEVICE;
    *test = (transfer){
        .how = how, .seed = seed, .device = dst.space >= PV_DEVICE ? dst.device : src.device};
    const int64_t low_bytes = span_bytes(how, &how->low);
    const int64_t src_bytes = pvi_max(span_bytes(how, &how->src), low_is_dst(how) ? 0 : low_bytes);
    int64_t dst_bytes = pvi_max(span_bytes(how, &how->dst), low_is_dst(how) ? low_bytes : 0);
    if (how->traits & IN_ONE_BUFFER) {
        dst_bytes = pvi_max(dst_bytes, src_bytes);
    } else {
        add_part(test, SRC, src, PV_U8, 1, &src_bytes);
    }
    add_part(test, DST, dst, PV_U8, 1, &dst_bytes);
    add_parameters(test, on_gpu ? (pvi_place){PV_DEVICE, test->device} : dst);
    assert_ok(call_on(how, test->wanted, NULL));
    assert_memory_not_equal(test->wanted[DST].memory, test->before[DST].memory, dst_bytes);
    transfer_restore(test);
}

void transfer_end(transfer *test) {
    for (int part = 0; part < PART_COUNT; part++) {
        assert_ok(pv_free(&test->memory[part]));
        assert_ok(pv_free(&test->before[part]));
        assert_ok(pv_free(&test->wanted[part]));
    }
}

void transfer_restore(const transfer *test) {
    for (int part = 0; part < PART_COUNT; part++) {
        const pv_buffer *before = &test->before[part];
        if (before->memory) {
            copy_bytes(test->memory[part].memory, before->memory, before->size_bytes);
        }
    }
    finish_gpus();
}

pv_status transfer_call(const transfer *test, pv_stream stream) {
    return call_on(test->how, test->memory, stream);
}

pv_job transfer_job(const transfer *test, job_structs *into) {
    return job_on(test->how, test->memory, into);
}

static pv_buffer fetch(const pv_buffer *buffer) {
    return new_row(PV_U8, PV_HOST, buffer->size_bytes, buffer->memory);
}

static const char *differing_part(const transfer *test, const pv_buffer *parts) {
    for (int part = 0; part < PART_COUNT; part++) {
        if (!test->memory[part].memory) {
            continue;
        }
        pv_buffer got = fetch(&test->memory[part]);
        const int order = memcmp(got.memory, parts[part].memory, (size_t)got.size_bytes);
        assert_ok(pv_free(&got));
        if (order != 0) {
            return part_names[part];
        }
    }
    return NULL;
}

const char *transfer_wrong_part(const transfer *test) {
    return differing_part(test, test->wanted);
}

const char *transfer_changed_part(const transfer *test) {
    return differing_part(test, test->before);
}

/* With its elements put back as they were, the whole buffer must be as it was. */
bool transfer_kept_padding(const transfer *test) {
    const recipe *how = test->how;
    const pv_buffer *before = &test->before[DST];
    pv_buffer got = fetch(&test->memory[DST]);
    for (int piece = 0; piece <= low_is_dst(how); piece++) {
        const pv_view now = view_in(&got, how, piece ? &how->low : &how->dst);
        const pv_view then = view_in(before, how, piece ? &how->low : &how->dst);
        assert_ok(pv_copy(&now, &then, NULL));
    }
    const int order = memcmp(got.memory, before->memory, (size_t)got.size_bytes);
    assert_ok(pv_free(&got));
    return order == 0;
}

void assert_transfer(const recipe *how, pvi_place dst, pvi_place src) {
    transfer test;
    pv_stream stream;
    const int device_before = current_device();
    transfer_begin(&test, how, dst, src);
    assert_ok(pv_stream_create(&stream, test.device));
    assert_ok(transfer_call(&test, stream));
    assert_int_equal(current_device(), device_before);
    /* A pageable output is complete on return; only its parameters may be on their way. */
    const bool early_ok =
        dst.space != PV_HOST || memcmp(test.memory[DST].memory, test.wanted[DST].memory,
                                       (size_t)test.memory[DST].size_bytes) == 0;
    assert_ok(pv_stream_sync(stream));
    const char *wrong = early_ok ? transfer_wrong_part(&test) : "dst, on return,";
    assert_ok(pv_stream_destroy(stream));
    transfer_end(&test);
    if (wrong) {
        pvt_fail("%s, from %s %d to %s %d: %s is wrong", how->name, pvi_space_name(src.space),
                 src.device, pvi_space_name(dst.space), dst.device, wrong);
    }
}
