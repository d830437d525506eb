/* pitchview against ggml's row functions on one thread. ggml is opened at run time, from wherever
 * the loader finds libggml-base and libggml-cpu; without them the items are skipped. */
#include "harness/dense_copy.h"
#include "suites/formats/format_job.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ROW_VALUES = 1536,
    ROW_BATCH = 5000
};

/* ggml's names. The first seven are also encoded. */
static const char *const types[] = {"q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "tq2_0",  "mxfp4",
                                    "q2_K", "q3_K", "q4_K", "q5_K", "q6_K", "iq4_nl", "iq4_xs"};

enum {
    TYPES = COUNT_OF(types),
    ITEMS = TYPES + 7
};

typedef void row_function(const void *from, void *to, int64_t count);

static job_spec make(int item, int64_t rows) {
    const bool encodes = item >= TYPES;
    job_spec spec = {.op = encodes ? PV_OP_ENCODE : PV_OP_DECODE,
                     .extent = {rows, ROW_VALUES},
                     .src.dtype = encodes ? PV_F32 : PV_U8,
                     .dst.dtype = encodes ? PV_U8 : PV_F32,
                     .target = 1};
    snprintf(spec.name, sizeof spec.name, "%s_%s", encodes ? "encode" : "decode",
             types[item % TYPES]);
    return spec;
}

static job_spec make_tensor(int item, const settings *options) {
    return make(item, max_i64((int64_t)bytes_to_move(0, options) / (5L * ROW_VALUES), 2));
}

static job_spec make_row(int item, const settings *options) {
    (void)options;
    return make(item, 1);
}

static row_function *find(const char *library, const char *prefix, const char *type,
                          const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", prefix, type, suffix);
    void *opened = dlopen(library, RTLD_NOW);
    void *symbol = opened ? dlsym(opened, name) : NULL;
    row_function *function = NULL;
    memcpy((void *)&function, (const void *)&symbol, sizeof function);
    return function;
}

typedef struct peer {
    row_function *function;
    const format_job *work;
    region to;
} peer;

static bool call_peer(void *context) {
    const peer *ggml = context;
    const pv_job *call = &ggml->work->call;
    for (int64_t row = 0; row < call->src->extent[0]; row++) {
        ggml->function((const uint8_t *)call->src->data + row * call->src->pitch[0],
                       ggml->to.bytes + row * call->dst->pitch[0], ROW_VALUES);
    }
    return true;
}

static bool run_plan(void *context) {
    return succeeded(pv_plan_run(context, NULL, NULL, NULL));
}

/* The baseline for encoding is ggml's function for this processor. That may round otherwise than
 * its reference, so our bytes are held to the reference's. */
static bool measure(result *out, bool is_row, const settings *options) {
    const char *type = types[out->number % TYPES];
    const bool encodes = out->spec.op == PV_OP_ENCODE;
    row_function *exact = encodes ? find("libggml-base.so.0", "quantize_row_", type, "_ref")
                                  : find("libggml-base.so.0", "dequantize_row_", type, "");
    format_job work;
    peer ggml = {encodes ? find("libggml-cpu.so.0", "quantize_row_", type, "") : exact, &work, {0}};
    if (!exact || !ggml.function || options->on_gpu || options->threads != 1) {
        out->state = SKIPPED;
        snprintf(out->note, sizeof out->note,
                 "this needs ggml in LD_LIBRARY_PATH, and one CPU thread");
        return true;
    }
    pv_plan *plan = NULL;
    const char *format = strcmp(type, "mxfp4") == 0 ? "gguf_mxfp4" : type;
    bool ok = format_job_prepare(&work, &out->spec, format, options) &&
              arena_output(&ggml.to, ARENA_BASELINE_DST, PV_HOST,
                           out->spec.extent[0] * work.call.dst->pitch[0], 0) &&
              succeeded(pv_plan_create_many(&plan, &work.call, 1));
    task both[] = {{call_peer, &ggml, 0},
                   is_row ? (task){run_plan, plan, 0} : (task){format_job_call, &work, 0}};
    const settings longer = is_row ? with_more_repeats(options) : *options;
    ok = ok &&
         time_in_turns(both, 2, is_row ? (int)ceil(ROW_BATCH * options->size) : 1, true, &longer);
    pv_plan_destroy(plan);
    out->bytes = work.moved_bytes;
    out->baseline_seconds = both[0].seconds;
    out->seconds = both[1].seconds;
    ggml.function = exact;
    return ok && call_peer(&ggml) &&
           (memcmp(ggml.to.bytes, work.call.dst->data, (size_t)ggml.to.size_bytes) == 0 ||
            failure("ggml gives other bits"));
}

static bool measure_tensor(result *out, const settings *options) {
    return measure(out, false, options);
}

static bool measure_row(result *out, const settings *options) {
    return measure(out, true, options);
}

int main(int argc, char **argv) {
    static const suite tensor = {.name = "tensor",
                                 .baseline = "ggml, called for each row",
                                 .count = ITEMS,
                                 .make = make_tensor,
                                 .measure = measure_tensor};
    static const suite row = {.name = "row",
                              .baseline = "ggml on 1536 values, against a plan",
                              .count = ITEMS,
                              .make = make_row,
                              .measure = measure_row};
    static const suite *const suites[] = {&tensor, &row};
    return bench_main(argc, argv, suites, COUNT_OF(suites));
}
