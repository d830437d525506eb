/* pv_convert() between every two of a set of types, with padded rows on both sides. */
#include "harness/dense_copy.h"
#include "harness/report.h"
#include "suites/suites.h"

static const pv_dtype real_types[] = {PV_I1,          PV_U2,   PV_I4,  PV_U8,  PV_I8,   PV_U10,
                                      PV_U12 | PV_BE, PV_I16,  PV_I24, PV_I32, PV_E2M1, PV_E4M3FN,
                                      PV_F16,         PV_BF16, PV_F32, PV_F64};
static const pv_dtype complex_types[] = {PV_CI4 | PV_BE, PV_CI8, PV_CF16, PV_CF32};

enum {
    REAL_PAIRS = COUNT_OF(real_types) * COUNT_OF(real_types),
    COMPLEX_PAIRS = COUNT_OF(complex_types) * COUNT_OF(complex_types),
    COLUMNS = 8000,
    ROW_ALIGN_BYTES = 64
};

static array_spec padded(pv_dtype dtype) {
    const int64_t lines =
        divide_up((int64_t)COLUMNS * pv_dtype_bits(dtype), BYTES(ROW_ALIGN_BYTES));
    return (array_spec){.dtype = dtype, .step_bits = {(lines + 1) * BYTES(ROW_ALIGN_BYTES)}};
}

static job_spec make(int item, const settings *options) {
    const bool real = item < REAL_PAIRS;
    const pv_dtype *types = real ? real_types : complex_types;
    const int count = real ? COUNT_OF(real_types) : COUNT_OF(complex_types);
    const int pair = real ? item : item - REAL_PAIRS;
    job_spec spec = {.op = PV_OP_CONVERT,
                     .extent = {1024, COLUMNS},
                     .src = padded(types[pair / count]),
                     .dst = padded(types[pair % count])};
    char names[2][PV_DTYPE_NAME_SIZE];
    snprintf(spec.name, sizeof spec.name, "%s:%s", pv_dtype_name(spec.src.dtype, names[0]),
             pv_dtype_name(spec.dst.dtype, names[1]));
    spec_resize(&spec, bytes_to_move(1e9, options));
    return spec;
}

/* Sources go down and destinations across, in the same order, in hundredths of a copy. */
static void print_matrix(const result *results, const pv_dtype *types, int count) {
    char name[PV_DTYPE_NAME_SIZE];
    printf("%-7s", "from\\to");
    for (int to = 0; to < count; to++) {
        printf(" %4.4s", pv_dtype_name(types[to], name));
    }
    for (int pair = 0; pair < count * count; pair++) {
        if (pair % count == 0) {
            printf("\n%-7s", pv_dtype_name(types[pair / count], name));
        }
        if (results[pair].state == PASSED) {
            printf(" %4.0f", 100 * result_ratio(&results[pair]));
        } else {
            printf(" %4s", results[pair].state == FAILED ? "FAIL" : "-");
        }
    }
    printf("\n");
}

static void summarize(const result *results, int count, const settings *options) {
    if (!options->filter) {
        print_matrix(results, real_types, COUNT_OF(real_types));
        print_matrix(results + REAL_PAIRS, complex_types, COUNT_OF(complex_types));
        print_worst(results, count, 10, false);
    }
    print_spread(results, count, result_ratio, options->on_gpu ? 0.85 : 0.7,
                 !options->on_gpu    ? 0.2
                 : options->compiled ? 0.65
                                     : 0.5);
}

const suite pairs_suite = {.name = "pairs",
                           .baseline = "a dense copy",
                           .count = REAL_PAIRS + COMPLEX_PAIRS,
                           .is_sweep = true,
                           .make = make,
                           .measure = measure_against_copy,
                           .summarize = summarize};
