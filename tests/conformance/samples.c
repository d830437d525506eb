/* Files of other projects, in the folder PV_SAMPLES, must decode to what their own tools give. */
#include "conformance/groups.h"

#include <pitchview/npy.h>

#include <json-c/json.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_SAMPLES = 256
};

static const char *folder;
static json_object *manifest;

static json_object *member(const json_object *object, const char *key) {
    json_object *found = json_object_object_get(object, key);
    if (!found) {
        pvt_fail("an entry of the manifest has no \"%s\"", key);
    }
    return found;
}

static const char *path_of(const char *name) {
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static pvt_buffer *read_file(const char *name) {
    struct stat status;
    if (stat(path_of(name), &status) != 0) {
        pvt_fail("cannot find %s", path_of(name));
    }
    pvt_buffer *buffer = pvt_buffer_new(pvt_space(), status.st_size, PVT_GUARD_END);
    FILE *file = fopen(path_of(name), "rb");
    if (!file) {
        pvt_fail("cannot open %s", path_of(name));
    }
    const size_t size_bytes = fread(buffer->host, 1, (size_t)status.st_size, file);
    (void)fclose(file);
    assert_int_equal(size_bytes, status.st_size);
    return buffer;
}

static pv_dtype read_type(json_object *name) {
    pv_dtype dtype = 0;
    assert_ok(pv_dtype_parse(&dtype, json_object_get_string(name)));
    return dtype;
}

static int32_t read_integers(int64_t numbers[PV_MAX_RANK], const json_object *array) {
    const size_t count = json_object_array_length(array);
    assert_in_range(count, 0, PV_MAX_RANK);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = json_object_get_int64(json_object_array_get_idx(array, i));
    }
    return (int32_t)count;
}

static pv_view read_view(const json_object *entry, const json_object *shape) {
    int64_t extent[PV_MAX_RANK] = {0};
    int64_t step_bits[PV_MAX_RANK] = {0};
    const int32_t rank = read_integers(extent, shape);
    assert_int_equal(read_integers(step_bits, member(entry, "steps_bits")), rank);
    return pvt_view(read_file(json_object_get_string(member(entry, "file"))),
                    read_type(member(entry, "type")), rank, extent, step_bits,
                    8 * json_object_get_int64(member(entry, "start_bytes")));
}

static pv_param read_param(const json_object *entry, const char *key, pv_view *view) {
    const json_object *given = json_object_object_get(entry, key);
    if (!given) {
        return (pv_param){0};
    }
    if (!json_object_is_type(given, json_type_object)) {
        return (pv_param)PV_VALUE(json_object_get_double(given));
    }
    *view = read_view(given, member(entry, "shape"));
    return (pv_param)PV_ARRAY(view);
}

static void read_levels(pv_options *opt, float levels[256], const json_object *array) {
    const size_t count = json_object_array_length(array);
    assert_in_range(count, 2, 256);
    for (size_t i = 0; i < count; i++) {
        levels[i] = (float)json_object_get_double(json_object_array_get_idx(array, i));
    }
    opt->levels = levels;
    opt->level_count = (int32_t)count;
}

static bool equals_file(const pv_view *result, const char *name) {
    pv_buffer expected;
    int64_t size_bytes = 0;
    assert_ok(pv_npy_load(&expected, path_of(name), PV_HOST, 0));
    assert_ok(pv_view_span(&expected.view, NULL, &size_bytes));
    const bool equal = expected.view.dtype == result->dtype && pv_view_is_dense(&expected.view) &&
                       pv_view_count(&expected.view) == pv_view_count(result) &&
                       memcmp(expected.view.data, pvt_bytes(result), (size_t)size_bytes) == 0;
    assert_ok(pv_free(&expected));
    return equal;
}

/* An entry of the manifest as a job. Its members point to each other. */
typedef struct sample {
    const json_object *entry;
    pv_view dst;
    pv_view src;
    pv_view params[3];
    float levels[256];
    pv_options opt;
} sample;

static pv_job read_sample(sample *into, const json_object *entry) {
    into->entry = entry;
    into->opt = (pv_options){.scale = read_param(entry, "scale", &into->params[0]),
                             .zero_point = read_param(entry, "zero_point", &into->params[1]),
                             .offset = read_param(entry, "offset", &into->params[2])};
    if (json_object_object_get(entry, "levels")) {
        read_levels(&into->opt, into->levels, member(entry, "levels"));
    }
    into->src = read_view(entry, member(entry, "shape"));
    into->dst = pvt_array(read_type(member(entry, "to")), into->src.rank, into->src.extent);
    return (pv_job){.op = PV_OP_PROMOTE, .dst = &into->dst, .src = &into->src, .opt = &into->opt};
}

static void run_plain_calls(const pv_job *jobs, int count) {
    for (int i = 0; i < count; i++) {
        assert_ok(pv_promote(jobs[i].dst, jobs[i].src, jobs[i].opt, NULL));
    }
}

static void run_and_destroy(pv_plan *plan, void *dst) {
    assert_ok(pv_plan_run(plan, dst, NULL, NULL));
    assert_ok(pv_stream_sync(NULL));
    pv_plan_destroy(plan);
}

/* Each plan is created for another array, and then moved. */
static void run_plans(const pv_job *jobs, int count) {
    for (int i = 0; i < count; i++) {
        const pv_view *dst = jobs[i].dst;
        const pv_view other = pvt_array(dst->dtype, dst->rank, dst->extent);
        pv_plan *plan;
        assert_ok(pv_plan_create(&plan, jobs[i].op, &other, jobs[i].src, jobs[i].opt));
        run_and_destroy(plan, dst->data);
    }
}

static void run_batch(const pv_job *jobs, int count) {
    assert_ok(pv_run_many(jobs, count, NULL));
}

static void run_prepared_batch(const pv_job *jobs, int count) {
    pv_plan *plan;
    assert_ok(pv_plan_create_many(&plan, jobs, count));
    run_and_destroy(plan, NULL);
}

static void assert_samples_decode(const char *way, void (*run)(const pv_job *jobs, int count)) {
    static sample samples[MAX_SAMPLES];
    static pv_job jobs[MAX_SAMPLES];
    const int count = (int)json_object_array_length(manifest);
    assert_in_range(count, 1, MAX_SAMPLES);
    for (int i = 0; i < count; i++) {
        jobs[i] = read_sample(&samples[i], json_object_array_get_idx(manifest, (size_t)i));
    }
    pvt_push();
    run(jobs, count);
    pvt_pull();
    int right = 0;
    for (int i = 0; i < count; i++) {
        const json_object *entry = samples[i].entry;
        if (equals_file(&samples[i].dst, json_object_get_string(member(entry, "expected")))) {
            right++;
        } else {
            print_error("%s decodes wrongly\n", json_object_get_string(member(entry, "file")));
        }
    }
    pvt_release_buffers();
    print_message("%d of %d files decode bit for bit through %s\n", right, count, way);
    assert_int_equal(right, count);
}

static void sample_files(void **state) {
    (void)state;
    if (!json_object_is_type(manifest, json_type_array)) {
        pvt_fail("%s is not a list of samples", path_of("manifest.json"));
    }
    assert_samples_decode("plain calls", run_plain_calls);
    assert_samples_decode("plans", run_plans);
    assert_samples_decode("one batch", run_batch);
    assert_samples_decode("one prepared batch", run_prepared_batch);
}

int pvt_test_samples(void) {
    folder = getenv("PV_SAMPLES");
    if (!folder || *folder == '\0') {
        print_message("SKIPPED the sample files: PV_SAMPLES is not set\n");
        return -1;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(sample_files)};
    manifest = json_object_from_file(path_of("manifest.json"));
    const int failures = pvt_run_group_on_backends("samples", tests, PVT_COUNT(tests));
    json_object_put(manifest);
    return failures;
}
