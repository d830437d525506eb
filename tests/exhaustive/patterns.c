/* Every f32 bit pattern into each type of 16 bits or fewer, against the scalar function.
 *
 * A back end converts every pattern, and every result is compared. The scalar function is spared
 * that: among the patterns of one sign it is monotonic, so where two give one code, all between
 * them do, and bisection finds each run of equal codes. PV_NO_RUNS=1 drops that assumption. */
#include "exhaustive/tests.h"

#include "codec/conversion.h"
#include "support/oracle.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_THREADS = 64,
    MAX_TARGETS = 64,
    CPU_CHUNK = 1 << 16, /* stays in the cache */
    GPU_CHUNK = 1 << 22
};

typedef struct target {
    pv_dtype dtype;
    pv_options opt;
} target;

/* Beside each type with no options, the options that have code of their own in a kernel. */
static const target variants[] = {
    {PV_E4M3FN, {.flags = PV_NO_SATURATE}},
    {PV_E5M2, {.flags = PV_NO_SATURATE}},
    {PV_I8, {.flags = PV_SYMMETRIC, .rounding = PV_ROUND_AWAY}},
    {PV_I16, {.rounding = PV_ROUND_ZERO}},
    {PV_I4, {.rounding = PV_ROUND_DOWN}},
    {PV_U8, {.rounding = PV_ROUND_UP}},
    {PV_I8, {.scale = PV_VALUE(14)}},
    {PV_U4, {.scale = PV_VALUE(0.1), .zero_point = PV_VALUE(8)}},
    {PV_E4M3FN, {.scale = PV_VALUE(0.3)}},
    {PV_E2M1, {.scale = PV_VALUE(0.3)}},
    {PV_I8, {.scale = PV_VALUE(14), .rounding = PV_ROUND_UP}},
    {PV_E5M2, {.scale = PV_VALUE(3e-12)}},
    {PV_F16, {.scale = PV_VALUE(3e-39)}},
};

typedef struct job {
    target targets[MAX_TARGETS];
    int target_count;
    int64_t chunk;
    int64_t stride;
    bool no_runs;
    int64_t next_chunk; /* these three are atomic */
    int64_t checked;
    int64_t wrong[MAX_TARGETS];
} job;

/* One chunk's results in one type. */
typedef struct results {
    pv_view view;
    pvi_conversion conv;
    pvi_inputs inputs;
    uint32_t first_pattern;
    bool no_runs;
} results;

static void list_targets(job *work) {
    for (pv_dtype dtype = 0; dtype < PV_COMPLEX; dtype++) {
        if (pv_dtype_is_valid(dtype) && pv_dtype_bits(dtype) <= 16) {
            work->targets[work->target_count++].dtype = dtype;
        }
    }
    for (int i = 0; i < PVT_COUNT(variants); i++) {
        work->targets[work->target_count++] = variants[i];
    }
}

static uint64_t wanted_at(const results *chunk, int64_t index) {
    return pvi_apply(&chunk->conv, &chunk->inputs, chunk->first_pattern + (uint32_t)index).code;
}

static uint64_t got_at(const results *chunk, int64_t index) {
    return pvt_get(&chunk->view, &(pvt_cursor){.index = {index}});
}

/* The end of the run of `code` that holds `first`. */
static int64_t end_of_run(const results *chunk, int64_t first, uint64_t code) {
    int64_t inside = first;
    int64_t outside = chunk->no_runs ? first + 1 : chunk->view.extent[0];
    if (wanted_at(chunk, outside - 1) == code) {
        return outside;
    }
    while (outside - inside > 1) {
        const int64_t middle = (inside + outside) / 2;
        *(wanted_at(chunk, middle) == code ? &inside : &outside) = middle;
    }
    return outside;
}

/* The first index from `first` to `end` that does not hold `code`, or `end`. */
static int64_t first_wrong(const results *chunk, int64_t first, int64_t end, uint64_t code) {
    const pv_dtype dtype = chunk->view.dtype;
    const int64_t bits = pv_dtype_bits(dtype);
    /* Eight elements are whole bytes, so the inside of a run equals itself moved by that many. */
    const int64_t body = pvi_round_up(first, 8);
    const int64_t repeats = (end - body) / 8 - 1;
    const uint8_t *bytes = (const uint8_t *)chunk->view.data + body / 8 * bits;
    const bool periodic = repeats > 0 && memcmp(bytes, bytes + bits, (size_t)(repeats * bits)) == 0;
    const bool is_nan = isnan(pvt_value_of(dtype, code));
    for (int64_t i = first; i < end; i += periodic && i == body + 7 ? 8 * repeats + 1 : 1) {
        const uint64_t got = got_at(chunk, i);
        if (got != code && !(is_nan && isnan(pvt_value_of(dtype, got)))) {
            return i;
        }
    }
    return end;
}

static void check_chunk(job *work, int number, const pv_view *view, uint32_t first_pattern) {
    static const pvi_levels no_levels;
    const target *to = &work->targets[number];
    const pvt_call call = {
        .op = PV_OP_QUANTIZE, .target = to->dtype, .view[PVT_SRC].dtype = PV_F32, .opt = to->opt};
    const results chunk = {
        *view,
        pvt_rule_of(&call),
        {.param = {pvi_nearest_f32(to->opt.scale.value), pvi_nearest_f32(to->opt.zero_point.value)},
         .level_values = no_levels.value,
         .level_codes = no_levels.code},
        first_pattern,
        work->no_runs};
    for (int64_t first = 0, end; first < work->chunk; first = end) {
        const uint64_t code = wanted_at(&chunk, first);
        end = end_of_run(&chunk, first, code);
        const int64_t wrong = first_wrong(&chunk, first, end, code);
        if (wrong == end) {
            continue;
        }
        if (__atomic_fetch_add(&work->wrong[number], 1, __ATOMIC_RELAXED) == 0) {
            char name[PV_DTYPE_NAME_SIZE];
            (void)fprintf(stderr,
                          "f32 0x%08" PRIx64
                          " to %s (flags 0x%x, rounding %d, scale %g) gave 0x%" PRIx64
                          ", not 0x%" PRIx64 "\n",
                          first_pattern + wrong, pv_dtype_name(to->dtype, name), to->opt.flags,
                          to->opt.rounding, to->opt.scale.value, got_at(&chunk, wrong), code);
        }
        return;
    }
    __atomic_fetch_add(&work->checked, work->chunk, __ATOMIC_RELAXED);
}

/* On the CPU the host's two arrays serve, and the GPU's stay empty. */
typedef struct worker {
    job *work;
    pv_buffer patterns;
    pv_buffer codes;
    pv_buffer gpu_patterns;
    pv_buffer gpu_codes;
    pv_stream stream;
    pthread_t thread;
} worker;

static pv_view as_type(const pv_view *codes, pv_dtype dtype) {
    pv_view view = *codes;
    view.dtype = dtype;
    view.pitch[0] = pv_dtype_bits(dtype) / 8;
    view.pitch_bits[0] = (uint8_t)(pv_dtype_bits(dtype) % 8);
    return view;
}

/* The destination is poisoned first, or the last chunk's results would often pass for these. */
static bool convert_chunk(const worker *self, const target *to, const pv_view *codes) {
    pv_options opt = to->opt;
    opt.threads = 1;
    if (!self->gpu_codes.memory) {
        memset(codes->data, PVT_POISON, (size_t)(codes->extent[0] / 8 * pv_dtype_bits(to->dtype)));
        return pv_quantize(codes, &self->patterns.view, &opt, NULL) == PV_OK;
    }
    const pv_view dst = as_type(&self->gpu_codes.view, to->dtype);
    return pv_fill(&self->gpu_codes.view, 0xAAAA, self->stream) == PV_OK &&
           pv_quantize(&dst, &self->gpu_patterns.view, &opt, self->stream) == PV_OK &&
           pv_copy(codes, &dst, self->stream) == PV_OK && pv_stream_sync(self->stream) == PV_OK;
}

static bool run_chunk(const worker *self, uint32_t first_pattern) {
    job *work = self->work;
    uint32_t *patterns = self->patterns.memory;
    for (int64_t i = work->chunk - 1; i >= 0; i--) {
        patterns[i] = first_pattern + (uint32_t)i;
    }
    bool ok = !self->gpu_patterns.memory ||
              pv_copy(&self->gpu_patterns.view, &self->patterns.view, self->stream) == PV_OK;
    for (int number = 0; ok && number < work->target_count; number++) {
        const pv_view codes = as_type(&self->codes.view, work->targets[number].dtype);
        ok = convert_chunk(self, &work->targets[number], &codes);
        if (ok) {
            check_chunk(work, number, &codes, first_pattern);
        }
    }
    return ok;
}

static void *run_worker(void *argument) {
    const worker *self = argument;
    job *work = self->work;
    for (;;) {
        const int64_t first =
            __atomic_fetch_add(&work->next_chunk, work->stride, __ATOMIC_RELAXED) * work->chunk;
        if (first > UINT32_MAX) {
            return NULL;
        }
        if (!run_chunk(self, (uint32_t)first)) {
            (void)fprintf(stderr, "%s\n", pv_last_error());
            return NULL;
        }
    }
}

static void prepare_worker(worker *self, job *work) {
    const bool on_gpu = pvt_space() == PV_DEVICE;
    const pv_space host = on_gpu ? PV_PINNED : PV_HOST;
    *self = (worker){.work = work};
    assert_ok(pv_alloc(&self->patterns, PV_F32, host, 0, 1, &work->chunk, 0));
    assert_ok(pv_alloc(&self->codes, PV_U16, host, 0, 1, &work->chunk, 0));
    if (on_gpu) {
        assert_ok(pv_alloc(&self->gpu_patterns, PV_F32, PV_DEVICE, 0, 1, &work->chunk, 0));
        assert_ok(pv_alloc(&self->gpu_codes, PV_U16, PV_DEVICE, 0, 1, &work->chunk, 0));
        assert_ok(pv_stream_create(&self->stream, 0));
    }
}

static void release_worker(worker *self) {
    assert_ok(pv_free(&self->patterns));
    assert_ok(pv_free(&self->codes));
    assert_ok(pv_free(&self->gpu_patterns));
    assert_ok(pv_free(&self->gpu_codes));
    assert_ok(pv_stream_destroy(self->stream));
}

void every_f32_pattern(void **state) {
    (void)state;
    static job work;
    static worker workers[MAX_THREADS];
    const int64_t threads =
        pvi_min(pvt_env_number("PV_THREADS", sysconf(_SC_NPROCESSORS_ONLN)), MAX_THREADS);
    const time_t start = time(NULL);
    work = (job){.chunk = pvt_space() == PV_DEVICE ? GPU_CHUNK : CPU_CHUNK,
                 .stride = pvi_max(pvt_env_number("PV_STRIDE", 1), 1),
                 .no_runs = pvt_env_number("PV_NO_RUNS", 0) == 1};
    list_targets(&work);
    for (int i = 0; i < threads; i++) {
        prepare_worker(&workers[i], &work);
    }
    for (int i = 0; i < threads; i++) {
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]), 0);
    }
    for (int i = 0; i < threads; i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    }
    for (int i = 0; i < threads; i++) {
        release_worker(&workers[i]);
    }
    const int64_t patterns =
        pvi_ceil_div(((int64_t)1 << 32) / work.chunk, work.stride) * work.chunk;
    print_message("%" PRId64 " patterns into %d targets: %" PRId64 " of %" PRId64
                  " results were in chunks with no fault, in %.0f s\n",
                  patterns, work.target_count, work.checked, patterns * work.target_count,
                  difftime(time(NULL), start));
    assert_int_equal(work.checked, patterns * work.target_count);
}
