/* The scenarios of scenarios.h. They keep their own frames small, so that the peak of the stack is
 * the library's. */
#include "stack/scenarios.h"

#include "support/support.h"

#include <pitchview/camera.h>
#include <pitchview/npy.h>

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROWS = 96,
    COLUMNS = 256,
    LARGE_SIDE = 1536
};

static char folder[] = P_tmpdir "/pitchview-stack-XXXXXX";

bool make_scene_folder(void) {
    return mkdtemp(folder) != NULL;
}

void remove_scene_folder(void) {
    DIR *listing = opendir(folder);
    if (listing) {
        for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
            (void)unlinkat(dirfd(listing), entry->d_name, 0);
        }
        (void)closedir(listing);
    }
    (void)rmdir(folder);
}

static bool check(scene *in, pv_status status) {
    if (status != PV_OK && in->error[0] == '\0') {
        (void)snprintf(in->error, sizeof in->error, "%s: %s", pv_status_name(status),
                       pv_last_error());
    }
    return status == PV_OK;
}

/* Makes a host buffer of the same size as an array's, and a view of the array's bytes. */
static bool make_mirror(scene *in, const pv_buffer *array, pv_buffer *mirror, pv_view *bytes) {
    *bytes = (pv_view){.data = array->memory,
                       .dtype = PV_U8,
                       .space = array->view.space,
                       .device = array->view.device,
                       .rank = 1,
                       .extent = {array->size_bytes},
                       .pitch = {1}};
    return check(in, pv_alloc(mirror, PV_U8, PV_HOST, 0, 1, &array->size_bytes, 0));
}

/* An array of seeded bytes. Bit 6 of each is clear, so that no float is NaN. */
static const pv_view *array_of_rank(scene *in, pvi_place place, pv_dtype dtype, int32_t rank,
                                    const int64_t *extent) {
    if (in->array_count == MAX_ARRAYS) {
        abort();
    }
    pv_buffer *array = &in->arrays[in->array_count++];
    pv_buffer mirror;
    pv_view bytes;
    if (check(in, pv_alloc(array, dtype, place.space, place.device, rank, extent, 0)) &&
        make_mirror(in, array, &mirror, &bytes)) {
        pvt_random_bytes(&(pvt_rng){(uint64_t)in->array_count}, mirror.memory, mirror.size_bytes);
        for (int64_t i = 0; i < mirror.size_bytes; i++) {
            ((uint8_t *)mirror.memory)[i] &= 0xBF;
        }
        check(in, pv_copy(&bytes, &mirror.view, NULL));
        check(in, pv_stream_sync(NULL));
        check(in, pv_free(&mirror));
    }
    return &array->view;
}

static const pv_view *matrix(scene *in, pvi_place place, pv_dtype dtype, int64_t rows,
                             int64_t columns) {
    return array_of_rank(in, place, dtype, 2, (const int64_t[]){rows, columns});
}

static const pv_view *output(scene *in, pv_dtype dtype) {
    return matrix(in, in->dst, dtype, ROWS, COLUMNS);
}

static const pv_view *input(scene *in, pv_dtype dtype) {
    return matrix(in, in->src, dtype, ROWS, COLUMNS);
}

/* Parameters lie where the call runs. */
static pvi_place parameter_place(const scene *in) {
    return in->dst.space >= PV_DEVICE ? in->dst : in->src;
}

static pv_view transposed(const pv_view *view) {
    pv_view turned = *view;
    for (int axis = 0; axis < 2; axis++) {
        turned.extent[axis] = view->extent[1 - axis];
        turned.pitch[axis] = view->pitch[1 - axis];
        turned.pitch_bits[axis] = view->pitch_bits[1 - axis];
    }
    return turned;
}

static void readme_example(scene *in) {
    static const pv_options opt = {.scale = PV_VALUE(0.5)};
    check(in, pv_promote(matrix(in, in->dst, PV_F32, 2, 3), matrix(in, in->src, PV_I4, 2, 3), &opt,
                         NULL));
}

static void each_operation(scene *in) {
    static const float levels[] = {-3, -1, 1, 3};
    static const pv_options with_levels = {.levels = levels, .level_count = 4};
    static const pv_options in_f64 = {.scale = PV_VALUE(0.001), .rounding = PV_ROUND_STOCHASTIC};
    check(in, pv_fill(output(in, PV_E4M3FN), 3, NULL));
    check(in, pv_convert(output(in, PV_CF16), input(in, PV_CI16 | PV_BE), NULL, NULL));
    check(in, pv_promote(output(in, PV_BF16), input(in, PV_U2), &with_levels, NULL));
    check(in, pv_quantize(output(in, PV_U2), input(in, PV_F32), &with_levels, NULL));
    check(in, pv_quantize(output(in, PV_I12), input(in, PV_F64), &in_f64, NULL));
}

static void copies(scene *in) {
    const pv_view turned = transposed(matrix(in, in->src, PV_U12, COLUMNS, ROWS));
    check(in, pv_copy(output(in, PV_U16), input(in, PV_U16), NULL));
    check(in, pv_copy(output(in, PV_U12), &turned, NULL));
}

static void large_calls(scene *in) {
    static pv_options opt;
    const pv_view *codes = matrix(in, in->src, PV_I4, LARGE_SIDE, LARGE_SIDE);
    const pv_view turned = transposed(codes);
    for (int threads = 0; threads <= 3; threads += 3) {
        opt = (pv_options){.scale = PV_VALUE(0.25), .threads = threads};
        check(in, pv_promote(matrix(in, in->dst, PV_F16, LARGE_SIDE, LARGE_SIDE),
                             threads ? &turned : codes, &opt, NULL));
    }
}

static void transposes(scene *in) {
    static const pv_dtype pairs[][2] = {
        {PV_F32, PV_F32}, {PV_U8, PV_U1}, {PV_I4, PV_F16}, {PV_CF64, PV_CI8}};
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        const pv_view turned = transposed(matrix(in, in->src, pairs[i][1], COLUMNS, ROWS));
        check(in, pv_convert(output(in, pairs[i][0]), &turned, NULL, NULL));
    }
}

static void computed_scales(scene *in) {
    static pv_options opt;
    const pvi_place place = parameter_place(in);
    const pv_view *src = input(in, PV_BF16);
    const pv_view turned = transposed(matrix(in, in->src, PV_F32, COLUMNS, ROWS));
    opt = (pv_options){.scale = PV_BLOCKS(matrix(in, place, PV_E4M3FN, ROWS, COLUMNS / 16), 1, 16),
                       .global_scale = PV_ARRAY(array_of_rank(in, place, PV_F32, 0, NULL)),
                       .threads = 2};
    check(in, pv_quantize_auto(output(in, PV_E2M1), src, PV_METHOD_ABSMAX, &opt, NULL));
    opt = (pv_options){.scale = PV_ARRAY(matrix(in, place, PV_F32, 1, COLUMNS)),
                       .zero_point = PV_ARRAY(matrix(in, place, PV_U8, 1, COLUMNS))};
    check(in, pv_quantize_auto(output(in, PV_U8), src, PV_METHOD_MINMAX, &opt, NULL));
    opt = (pv_options){.scale =
                           PV_BLOCKS(matrix(in, in->src, PV_E8M0, ROWS / 8, COLUMNS / 32), 8, 32)};
    check(in, pv_compute_scales(&turned, PV_E4M3FN, PV_METHOD_MX, &opt, NULL));
}

static void overlap(scene *in) {
    const pv_view *square = matrix(in, in->dst, PV_U12, ROWS, ROWS);
    const pv_view turned = transposed(square);
    check(in, pv_copy(square, &turned, NULL));
}

static void two_pieces(scene *in) {
    static pv_options opt;
    opt = (pv_options){.low_bits = input(in, PV_U2)};
    check(in, pv_unpack(output(in, PV_U16), input(in, PV_U8), &opt, NULL));
    opt = (pv_options){.low_bits = output(in, PV_U4),
                       .clipped = array_of_rank(in, parameter_place(in), PV_U64, 0, NULL)};
    check(in, pv_pack(output(in, PV_U8), input(in, PV_U16), &opt, NULL));
}

/* The width leaves a last group that is not full. */
static void camera_frames(scene *in) {
    const int64_t width = COLUMNS - 1;
    int64_t row_bytes = 0;
    check(in, pv_camera_row_bytes("raw10", width, &row_bytes, NULL));
    check(in, pv_camera_unpack(matrix(in, in->dst, PV_F32, ROWS, width),
                               matrix(in, in->src, PV_U8, ROWS, row_bytes), "raw10", NULL, NULL));
    check(in, pv_camera_pack(matrix(in, in->dst, PV_U8, ROWS, row_bytes),
                             matrix(in, in->src, PV_U16, ROWS, width), "raw10", NULL, NULL));
}

/* The values are dense rows, and then transposed, which takes two steps. */
static void formats(scene *in) {
    static const char *const names[] = {"q5_1", "record:5:i3-9,u20-24+0-2,u30-39"};
    for (int i = 0; i < PVT_COUNT(names); i++) {
        const pv_view turned = transposed(matrix(in, in->dst, PV_F16, COLUMNS, ROWS));
        const pv_view *bytes = matrix(in, in->src, PV_U8, ROWS, 2L * COLUMNS);
        check(in, pv_decode(output(in, PV_BF16), bytes, names[i], NULL, NULL));
        check(in, pv_decode(&turned, bytes, names[i], NULL, NULL));
        check(in, pv_encode(matrix(in, in->dst, PV_U8, ROWS, 2L * COLUMNS), input(in, PV_F32),
                            names[i], NULL, NULL));
    }
}

/* Destroys a plan once its work is done. */
static void finish_plan(scene *in, pv_plan *plan) {
    pv_explanation explanation;
    check(in, pv_plan_explain(&explanation, plan));
    check(in, pv_stream_sync(NULL));
    pv_plan_destroy(plan);
}

static void padding(scene *in) {
    static pv_options opt;
    const pv_view *src = matrix(in, in->src, PV_BF16, ROWS - 5, COLUMNS - 32);
    opt = (pv_options){.flags = PV_PAD, .pad_value = 1};
    check(in, pv_run(PV_OP_COPY, output(in, PV_BF16), src, &opt, NULL));
    opt.scale = (pv_param)PV_ARRAY(matrix(in, parameter_place(in), PV_F32, ROWS - 5, 1));
    opt.global_scale = (pv_param)PV_ARRAY(array_of_rank(in, parameter_place(in), PV_F32, 0, NULL));
    check(in, pv_quantize_auto(output(in, PV_I4), src, PV_METHOD_ABSMAX, &opt, NULL));
}

/* An index that turns the rows upside down. */
static const pv_view *reversing_index(scene *in) {
    static int32_t rows[ROWS];
    const pv_view *index =
        array_of_rank(in, parameter_place(in), PV_I32, 1, (const int64_t[]){ROWS});
    for (int step = 0; step < ROWS; step++) {
        rows[step] = ROWS - 1 - step;
    }
    const pv_view on_host = {
        .data = rows, .dtype = PV_I32, .rank = 1, .extent = {ROWS}, .pitch = {4}};
    check(in, pv_copy(index, &on_host, NULL));
    check(in, pv_stream_sync(NULL));
    return index;
}

static void indices(scene *in) {
    static pv_options opt[2];
    static pv_job jobs[2];
    const pv_view *index = reversing_index(in);
    const pv_view *square = matrix(in, parameter_place(in), PV_U16, ROWS, ROWS);
    opt[0] = (pv_options){.src_index = index, .index_axis = 1};
    check(in, pv_run(PV_OP_COPY, square, square, &opt[0], NULL));
    opt[0] = (pv_options){.src_index = index};
    opt[1] = (pv_options){.dst_index = index,
                          .scale = PV_ARRAY(matrix(in, parameter_place(in), PV_F32, ROWS, 1))};
    jobs[0] = (pv_job){.op = PV_OP_DECODE,
                       .dst = output(in, PV_F16),
                       .src = input(in, PV_U8),
                       .opt = &opt[0],
                       .format = "q4_0"};
    jobs[1] = (pv_job){.op = PV_OP_QUANTIZE_AUTO,
                       .dst = output(in, PV_E4M3FN),
                       .src = input(in, PV_BF16),
                       .opt = &opt[1]};
    check(in, pv_quantize_auto(jobs[1].dst, jobs[1].src, PV_METHOD_ABSMAX, &opt[1], NULL));
    check(in, pv_run_many(jobs, PVT_COUNT(jobs), NULL));
    pv_plan *plan;
    if (check(in, pv_plan_create_many(&plan, jobs, PVT_COUNT(jobs)))) {
        check(in, pv_plan_run(plan, NULL, NULL, NULL));
        finish_plan(in, plan);
    }
}

static void tables_and_missing_values(scene *in) {
    static pv_options opt;
    opt = (pv_options){
        .table = array_of_rank(in, parameter_place(in), PV_U16, 1, (const int64_t[]){65536})};
    check(in, pv_convert(output(in, PV_U16), input(in, PV_U16), &opt, NULL));
    opt = (pv_options){.scale = PV_VALUE(0.5), .flags = PV_MISSING, .missing = -128};
    check(in, pv_promote(output(in, PV_F32), input(in, PV_I8), &opt, NULL));
    check(in, pv_quantize(output(in, PV_I8), input(in, PV_F32), &opt, NULL));
    opt = (pv_options){.offset = PV_VALUE(0x1p63)};
    check(in, pv_promote(output(in, PV_U64), input(in, PV_I64 | PV_BE), &opt, NULL));
}

static void npy_files(scene *in) {
    char path[sizeof folder + 16];
    (void)snprintf(path, sizeof path, "%s/array.npy", folder);
    const pv_view turned = transposed(input(in, PV_I16));
    check(in, pv_npy_save(path, &turned, NULL));
    check(in, pv_npy_load(&in->arrays[in->array_count++], path, in->dst.space, in->dst.device));
}

static void plans(scene *in) {
    const pv_view turned = transposed(matrix(in, in->src, PV_I16, COLUMNS, ROWS));
    const pv_view *dst = output(in, PV_F32);
    void *const to[] = {output(in, PV_F32)->data, output(in, PV_F32)->data};
    const void *const from[] = {turned.data, input(in, PV_I16)->data};
    pv_explanation explanation;
    pv_plan *plan;
    check(in, pv_explain(&explanation, PV_OP_CONVERT, dst, &turned, NULL));
    if (check(in, pv_plan_create(&plan, PV_OP_CONVERT, dst, &turned, NULL))) {
        check(in, pv_plan_run(plan, NULL, NULL, NULL));
        check(in, pv_plan_run_many(plan, to, from, 2, NULL));
        /* The source now overlaps the destination, and is less aligned than was planned. */
        const pv_bindings moved = {.src = (uint8_t *)dst->data + 1};
        check(in, in->dst.space == in->src.space ? pv_plan_run_with(plan, &moved, NULL) : PV_OK);
        finish_plan(in, plan);
    }
}

static void batches(scene *in) {
    static pv_options opt;
    static pv_view turned[2];
    static pv_job jobs[4];
    const pvi_place place = parameter_place(in);
    const pv_view *src = input(in, PV_BF16);
    const pv_view *square = matrix(in, place, PV_U8, ROWS, ROWS);
    turned[0] = transposed(matrix(in, in->src, PV_U4, COLUMNS, ROWS));
    turned[1] = transposed(square);
    opt = (pv_options){.scale = PV_BLOCKS(matrix(in, place, PV_F16, ROWS, COLUMNS / 32), 1, 32),
                       .global_scale = PV_ARRAY(array_of_rank(in, place, PV_F32, 0, NULL))};
    jobs[0] = (pv_job){.op = PV_OP_CONVERT, .dst = output(in, PV_F32), .src = src};
    jobs[1] = (pv_job){.op = PV_OP_UNPACK, .dst = output(in, PV_U8), .src = &turned[0]};
    jobs[2] = (pv_job){.op = PV_OP_COPY, .dst = square, .src = &turned[1]};
    jobs[3] =
        (pv_job){.op = PV_OP_QUANTIZE_AUTO, .dst = output(in, PV_I4), .src = src, .opt = &opt};
    check(in, pv_run_many(jobs, PVT_COUNT(jobs), NULL));
    /* All the jobs, and then the last one alone. */
    for (int first = 0; first <= 3; first += 3) {
        pv_plan *plan;
        if (check(in, pv_plan_create_many(&plan, &jobs[first], PVT_COUNT(jobs) - first))) {
            check(in, pv_plan_run(plan, NULL, NULL, NULL));
            finish_plan(in, plan);
        }
    }
}

static void batch_of_copies(scene *in) {
    const pv_view *src = input(in, PV_U12);
    const pv_job jobs[] = {{.op = PV_OP_COPY, .dst = output(in, PV_U12), .src = src},
                           {.op = PV_OP_COPY, .dst = output(in, PV_U12), .src = src}};
    check(in, pv_run_many(jobs, PVT_COUNT(jobs), NULL));
}

const scenario scenarios[] = {
    {.name = "the README's example", .run = readme_example},
    {.name = "each operation", .run = each_operation},
    {.name = "copies", .run = copies, .only_copies = true},
    {.name = "large and threaded calls", .run = large_calls, .is_large = true},
    {.name = "transposes", .run = transposes},
    {.name = "computed scales", .run = computed_scales},
    {.name = "overlap", .run = overlap},
    {.name = "two pieces", .run = two_pieces},
    {.name = "camera frames", .run = camera_frames},
    {.name = "formats", .run = formats},
    {.name = "padding", .run = padding},
    {.name = "indices", .run = indices},
    {.name = "tables and missing values", .run = tables_and_missing_values},
    {.name = ".npy files", .run = npy_files},
    {.name = "plans", .run = plans},
    {.name = "batches", .run = batches},
    {.name = "a batch of copies", .run = batch_of_copies, .only_copies = true},
};

const int scenario_count = PVT_COUNT(scenarios);

static void digest_and_free(scene *in, pv_buffer *array) {
    pv_buffer mirror;
    pv_view bytes;
    if (array->memory && make_mirror(in, array, &mirror, &bytes)) {
        check(in, pv_copy(&mirror.view, &bytes, NULL));
        for (int64_t i = 0; i < mirror.size_bytes; i++) {
            in->digest = in->digest * 1000003 + ((const uint8_t *)mirror.memory)[i];
        }
        check(in, pv_free(&mirror));
    }
    check(in, pv_free(array));
}

void *play_scene(void *data) {
    scene *in = data;
    in->scenario->run(in);
    check(in, pv_stream_sync(NULL));
    for (int i = 0; i < in->array_count; i++) {
        digest_and_free(in, &in->arrays[i]);
    }
    return NULL;
}
