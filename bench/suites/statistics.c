/* pv_measure(), with all five statistics, of matrices whose sizes come from the seed. A name says
 * what each result covers: `all`, each of the `rows` or `columns`, each of a few columns (`cols3`),
 * or each of many short rows (`rows3`). An `_odd` matrix has rows that are not aligned. */
#include "harness/arena.h"
#include "harness/dense_copy.h"
#include "harness/machine.h"
#include "harness/random.h"
#include "suites/suites.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STATISTICS = 5,
    CHECKED_ENTRIES = 3,
    MISSING = 1
};

typedef enum grouping {
    ALL,
    ROWS,
    COLUMNS
} grouping;

typedef struct shape {
    const char *name;
    grouping by;
    int length; /* Of a row; 0 draws an aligned one, and -1 any. */
    bool has_target;
    bool has_missing;
} shape;

static const shape shapes[] = {
    {"all", ALL, -1, true, false},
    {"rows", ROWS, 0, true, false},
    {"rows_odd", ROWS, -1, true, false},
    {"columns", COLUMNS, 0, true, false},
    {"columns_odd", COLUMNS, -1, true, false},
    {"cols2", COLUMNS, 2, true, false},
    {"cols3", COLUMNS, 3, true, false},
    {"cols4", COLUMNS, 4, true, false},
    {"cols100", COLUMNS, 100, true, false},
    {"rows3", ROWS, 3, false, false},
    {"rows100", ROWS, 100, false, false},
    {"all_missing", ALL, -1, false, true},
};

/* The first four have targets. The others take only `all`, `rows` and `columns`. */
static const pv_dtype types[] = {PV_F32,  PV_F16, PV_U8,  PV_U2, PV_F64,
                                 PV_BF16, PV_I32, PV_I16, PV_U4, PV_I1};

enum {
    SHAPES = COUNT_OF(shapes),
    TARGET_TYPES = 4
};

static job_spec make(int item, const settings *options) {
    const shape *how = &shapes[item % SHAPES];
    const bool is_usual = item / SHAPES < TARGET_TYPES;
    job_spec spec = {.op = PV_OP_CONVERT, .src.dtype = types[item / SHAPES]};
    if (!is_usual && how->length != 0 && how != shapes) {
        return spec;
    }
    char type[PV_DTYPE_NAME_SIZE];
    snprintf(spec.name, sizeof spec.name, "%.8s_%s", pv_dtype_name(spec.src.dtype, type),
             how->name);
    uint64_t state = ~((uint64_t)options->seed << 32 | (uint64_t)item);
    const int64_t drawn = random_log_uniform(&state, 1000, 50000);
    spec.extent[1] = how->length > 0   ? how->length
                     : how->length < 0 ? drawn | 1
                                       : drawn / 512 * 512 + 512;
    const double row_bytes = (double)(spec.extent[1] * pv_dtype_bits(spec.src.dtype)) / 8 +
                             (how->by == ROWS ? STATISTICS * (double)sizeof(float) : 0);
    const double bytes = bytes_to_move(1e9, options) * (0.8 + 0.4 * random_unit(&state));
    spec.extent[0] = max_i64((int64_t)(bytes / row_bytes), 2);
    spec.flags = how->has_missing ? PV_MISSING : 0;
    if (is_usual && how->has_target) {
        spec.target = options->on_gpu ? 0.85 : options->threads > 1 ? 0 : 0.7;
    }
    return spec;
}

typedef struct measuring {
    region memory;
    pv_view src;
    pv_view view[STATISTICS];
    pv_stats out;
    pv_options opt;
} measuring;

static bool prepare(measuring *work, const job_spec *spec, grouping by, const settings *options) {
    const pv_space space = options->on_gpu ? PV_DEVICE : PV_HOST;
    const int64_t extent[] = {by == ROWS ? spec->extent[0] : 1,
                              by == COLUMNS ? spec->extent[1] : 1};
    const int64_t out_bytes = extent[0] * extent[1] * (int64_t)sizeof(float);
    const pv_view *view = work->view;
    work->out = (pv_stats){view, view + 1, view + 2, view + 3, view + 4, {0}};
    work->opt = (pv_options){.flags = spec->flags,
                             .missing = spec->flags & PV_MISSING ? MISSING : 0,
                             .threads = options->on_gpu ? 0 : options->threads};
    const pattern_key content = {.dtype = spec->src.dtype, .mean = 3, .deviation = 1};
    region results;
    bool ok = arena_input(&work->memory, ARENA_SRC, space, spec_array_bytes(spec, &spec->src) + 1,
                          content) &&
              arena_output(&results, ARENA_DST, space, STATISTICS * out_bytes, 0xa5) &&
              succeeded(pv_view_dense(&work->src, work->memory.bytes, spec->src.dtype, space, 2,
                                      spec->extent));
    for (int i = 0; ok && i < STATISTICS; i++) {
        ok = succeeded(
            pv_view_dense(&work->view[i], results.bytes + i * out_bytes, PV_F32, space, 2, extent));
    }
    return ok && machine_sync();
}

static bool call(void *context) {
    const measuring *work = context;
    return succeeded(pv_measure(&work->out, &work->src, &work->opt, machine_stream()));
}

/* Elements of the source, by their numbers. */
typedef struct sequence {
    int64_t first;
    int64_t stride;
    int64_t count;
} sequence;

/* The source repeats `period` values, so that many of a sequence's elements stand for all. */
static void expect(long double *wanted, sequence of, const double *values, int64_t period,
                   bool has_missing) {
    long double sum = 0;
    long double squares = 0;
    long double count = 0;
    wanted[0] = INFINITY;
    wanted[1] = -INFINITY;
    for (int64_t i = 0; i < min_i64(of.count, period); i++) {
        const long double value = values[(of.first + i * of.stride) % period];
        const long double times = divide_up(of.count - i, period);
        if (!has_missing || value != MISSING) {
            wanted[0] = value < wanted[0] ? value : wanted[0];
            wanted[1] = value > wanted[1] ? value : wanted[1];
            sum += times * value;
            squares += times * value * value;
            count += times;
        }
    }
    wanted[2] = sum / count;
    wanted[3] = sqrtl(fabsl(squares / count - wanted[2] * wanted[2]));
    wanted[4] = count;
}

static bool check_entry(const measuring *work, grouping by, int64_t entry, const double *values,
                        int64_t period) {
    const int64_t rows = work->src.extent[0];
    const int64_t length = work->src.extent[1];
    const sequence of[] = {
        {0, 1, rows * length}, {entry * length, 1, length}, {entry, length, rows}};
    long double wanted[STATISTICS];
    expect(wanted, of[by], values, period, work->opt.flags & PV_MISSING);
    for (int i = 0; i < STATISTICS; i++) {
        float got = 0;
        if (!machine_copy(work->src.space, &got, (const float *)work->view[i].data + entry,
                          sizeof got)) {
            return false;
        }
        if (!(fabsl(got - wanted[i]) <= 1e-7L * fabsl(wanted[i]) + 1e-9L)) {
            return failure("statistic %d of entry %" PRId64 " is %.9g, and not %.9Lg", i, entry,
                           got, wanted[i]);
        }
    }
    return true;
}

static bool check(const measuring *work, grouping by) {
    const int64_t period = 8 * PATTERN_BYTES / pv_dtype_bits(work->src.dtype);
    const int64_t entries = pv_view_count(work->view);
    double *values = malloc((size_t)period * sizeof *values);
    pv_view codes;
    pv_view exact;
    bool ok = (values || failure("out of memory")) && machine_sync() &&
              succeeded(pv_view_dense(&codes, (void *)work->memory.content->bytes, work->src.dtype,
                                      PV_HOST, 1, &period)) &&
              succeeded(pv_view_dense(&exact, values, PV_F64, PV_HOST, 1, &period)) &&
              succeeded(pv_convert(&exact, &codes, &(pv_options){.threads = 1}, NULL));
    for (int64_t k = 0; ok && values && k < min_i64(entries, CHECKED_ENTRIES); k++) {
        ok =
            check_entry(work, by, (entries - 1) * (CHECKED_ENTRIES - 1 - k) / (CHECKED_ENTRIES - 1),
                        values, period);
    }
    free(values);
    return ok;
}

static bool measure(result *out, const settings *options) {
    const grouping by = shapes[out->number % SHAPES].by;
    measuring work;
    if (!prepare(&work, &out->spec, by, options)) {
        return false;
    }
    if (options->verbose) {
        snprintf(out->note, sizeof out->note, "%" PRId64 " x %" PRId64, out->spec.extent[0],
                 out->spec.extent[1]);
    }
    out->bytes = spec_array_bytes(&out->spec, &out->spec.src) +
                 STATISTICS * pv_view_count(work.view) * (int64_t)sizeof(float);
    return time_against_copy(out, (task){call, &work, 0}, options) && check(&work, by);
}

const suite statistics_suite = {.name = "statistics",
                                .baseline = "a dense copy",
                                .count = COUNT_OF(types) * SHAPES,
                                .make = make,
                                .measure = measure};
