/* Jobs as text: JSON for the Python benchmarks, and a line for people. */
#include "harness/spec.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LIST_SIZE = 24 * MAX_AXES
};

static const char *list_text(const int64_t *values, int count, char text[LIST_SIZE]) {
    int length = 0;
    text[0] = '\0';
    for (int i = 0; i < count; i++) {
        length += snprintf(text + length, (size_t)(LIST_SIZE - length), "%s%" PRId64, i ? "," : "",
                           values[i]);
    }
    return text;
}

static const char *steps_text(const job_spec *spec, const array_spec *array, char text[LIST_SIZE]) {
    int64_t step_bits[MAX_AXES] = {0};
    spec_steps(spec, array, step_bits);
    return list_text(step_bits, spec_rank(spec), text);
}

static void print_array(const job_spec *spec, const char *key, const array_spec *array) {
    char type[PV_DTYPE_NAME_SIZE];
    char steps[LIST_SIZE];
    if (array->dtype) {
        printf(", \"%s\": {\"dtype\": \"%s\", \"step_bits\": [%s], \"start_bits\": %" PRId64 "}",
               key, pv_dtype_name(array->dtype, type), steps_text(spec, array, steps),
               array->start_bits);
    }
}

static void print_param(const job_spec *spec, const char *key, const param_spec *param) {
    char type[PV_DTYPE_NAME_SIZE];
    char block[LIST_SIZE];
    if (param->dtype) {
        printf(", \"%s\": {\"value\": %.17g, \"dtype\": \"%s\", \"block\": [%s], "
               "\"embedded_step_bits\": %" PRId64 "}",
               key, param->value, pv_dtype_name(param->dtype, type),
               list_text(param->block, spec_rank(spec), block), param->embedded_step_bits);
    } else if (param->value != 0) {
        printf(", \"%s\": {\"value\": %.17g}", key, param->value);
    }
}

static void print_levels(const job_spec *spec) {
    const int count = 1 << pv_dtype_bits(spec_packs(spec) ? spec->dst.dtype : spec->src.dtype);
    for (int code = 0; code < count; code++) {
        printf("%s%.9g", code ? ", " : ", \"levels\": [", spec->levels[code]);
    }
    printf("]");
}

static void print_array_options(const job_spec *spec) {
    char type[PV_DTYPE_NAME_SIZE];
    if (spec->flags & PV_PAD) {
        int64_t extent[MAX_AXES] = {0};
        char list[LIST_SIZE];
        spec_extents(spec, &spec->dst, extent);
        printf(", \"dst_extent\": [%s], \"pad_value\": %.17g",
               list_text(extent, spec_rank(spec), list), spec->pad_value);
    }
    if (spec->index.dtype) {
        printf(", \"%s_index\": \"%s\", \"index_axis\": %d", spec->index.puts ? "dst" : "src",
               pv_dtype_name(spec->index.dtype, type), spec->index.axis);
    }
    if (spec->table) {
        printf(", \"table\": \"%s\"", pv_dtype_name(spec->table, type));
    }
    if (spec->flags & PV_MISSING) {
        printf(", \"missing\": %" PRId64, spec->missing);
    }
}

void spec_print_json(const job_spec *spec) {
    static const char *const ops[] = {"convert", "unpack",        "pack",   "promote", "quantize",
                                      "copy",    "quantize_auto", "decode", "encode",  "fill"};
    static const char *const params[] = {"scale", "zero_point", "offset", "global_scale"};
    char extent[LIST_SIZE];
    printf("{\"name\": \"%s\", \"op\": \"%s\", \"extent\": [%s], \"bytes\": %" PRId64
           ", \"target\": %g, \"method\": %d, \"rounding\": %d, \"flags\": %u",
           spec->name, ops[spec->op], list_text(spec->extent, spec_rank(spec), extent),
           spec_moved_bytes(spec), spec->target, spec->method, spec->rounding, spec->flags);
    print_array(spec, "src", &spec->src);
    print_array(spec, "dst", &spec->dst);
    print_array(spec, "low_bits", &spec->low);
    for (int role = 0; role < PARAM_COUNT; role++) {
        print_param(spec, params[role], &spec->param[role]);
    }
    if (spec->levels) {
        print_levels(spec);
    }
    print_array_options(spec);
    printf("}\n");
}

void spec_describe(const job_spec *spec, char *text, size_t size) {
    char types[2][PV_DTYPE_NAME_SIZE];
    char lists[3][LIST_SIZE];
    snprintf(text, size, "[%s] %s (%s)@%" PRId64 " to %s (%s)@%" PRId64,
             list_text(spec->extent, spec_rank(spec), lists[0]),
             spec->src.dtype ? pv_dtype_name(spec->src.dtype, types[0]) : "nothing",
             steps_text(spec, &spec->src, lists[1]), spec->src.start_bits,
             pv_dtype_name(spec->dst.dtype, types[1]), steps_text(spec, &spec->dst, lists[2]),
             spec->dst.start_bits);
}
