/* The kernels that pv_explain() and pv_plan_explain() name. The views lie in memory that faults
 * when it is touched, and no GPU is needed. */
#include "unit/groups.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ARRAY_BYTES = 16 << 20,
    ARRAYS = 5
};

static uint8_t *untouchable;

static pv_view array_in(int slot, pv_dtype dtype, pv_space space, int32_t rank,
                        const int64_t *extent) {
    pv_view view;
    assert_ok(pv_view_dense(&view, untouchable + (int64_t)slot * ARRAY_BYTES, dtype, space, rank,
                            extent));
    return view;
}

/* A cube of 128 on each side whose first axis is the dense one. */
static pv_view transposed_cube(int slot, pv_dtype dtype, pv_space space) {
    pv_view view = array_in(slot, dtype, space, 3, LIST(128, 128, 128));
    const int64_t dense = view.pitch[2];
    view.pitch[2] = view.pitch[0];
    view.pitch[0] = dense;
    return view;
}

static void assert_is_filled_in(const pv_explanation *out) {
    assert_non_null(out->kernel);
    assert_non_null(out->reason);
    assert_int_equal(out->reserved_bytes[0] | out->compiled | out->reserved[0], 0);
}

static pv_explanation explain(const pv_view *dst, const pv_view *src) {
    pv_explanation out;
    memset(&out, PVT_POISON, sizeof out);
    assert_ok(pv_explain(&out, PV_OP_CONVERT, dst, src, NULL));
    assert_is_filled_in(&out);
    return out;
}

static pv_explanation explain_plan(const pv_job *jobs, int count) {
    pv_plan *plan;
    pv_explanation out;
    memset(&out, PVT_POISON, sizeof out);
    assert_ok(pv_plan_create_many(&plan, jobs, count));
    assert_ok(pv_plan_explain(&out, plan));
    pv_plan_destroy(plan);
    assert_is_filled_in(&out);
    return out;
}

static void dense_rows_take_the_fastest_gpu_kernel(void **state) {
    (void)state;
    const pv_view dst = array_in(0, PV_F32, PV_DEVICE, 1, LIST(1 << 20));
    const pv_view src = array_in(1, PV_U8, PV_DEVICE, 1, LIST(1 << 20));
    const pv_explanation out = explain(&dst, &src);
    assert_string_equal(out.kernel, "gpu.rows");
    assert_string_equal(out.reason, "");
    assert_int_equal(out.launches, 1);
    assert_int_equal(out.device, 0);
}

static void a_transpose_takes_tiles_and_says_why(void **state) {
    (void)state;
    const pv_view dst = array_in(0, PV_F32, PV_DEVICE, 3, LIST(128, 128, 128));
    const pv_view src = transposed_cube(1, PV_F32, PV_DEVICE);
    const pv_explanation out = explain(&dst, &src);
    assert_string_equal(out.kernel, "gpu.tile");
    assert_string_not_equal(out.reason, "");
    assert_int_equal(out.launches, 1);
}

static void the_flag_to_compile_changes_the_kernel(void **state) {
    (void)state;
    const pv_view dst = array_in(0, PV_F32, PV_DEVICE, 3, LIST(128, 128, 128));
    const pv_view src = transposed_cube(1, PV_F32, PV_DEVICE);
    pv_explanation out;
    assert_ok(pv_explain(&out, PV_OP_CONVERT, &dst, &src, &(pv_options){.flags = PV_SPECIALIZE}));
    assert_string_equal(out.kernel, "gpu.permute");
    assert_int_equal(out.compiled, 1);
}

static void an_empty_call_has_no_kernel(void **state) {
    (void)state;
    for (pv_space space = PV_HOST; space <= PV_MANAGED; space++) {
        const pv_view empty = array_in(0, PV_U8, space, 2, LIST(3, 0));
        const pv_explanation out = explain(&empty, &empty);
        assert_string_equal(out.kernel, "");
        assert_string_equal(out.reason, "");
        assert_int_equal(out.launches, 0);
    }
}

static pv_view draw_view(pvt_rng *rng, int slot, pv_space space, const int64_t *extent) {
    static const pv_dtype types[] = {PV_U1, PV_I4, PV_U8, PV_U12, PV_I16, PV_F16, PV_F32, PV_F64};
    const pv_dtype dtype = PVT_PICK(rng, types);
    const int along = pvt_chance(rng, 75);
    int64_t step_bits[2];
    pv_view view;
    step_bits[along] = (int64_t)pv_dtype_bits(dtype) * (pvt_chance(rng, 80) ? 1 : 3);
    step_bits[1 - along] = step_bits[along] * extent[along] + (pvt_chance(rng, 70) ? 0 : 24);
    assert_ok(pv_view_bits(&view, untouchable + (int64_t)slot * ARRAY_BYTES, ARRAY_BYTES, dtype,
                           space, 2, extent, step_bits,
                           pvt_chance(rng, 80) ? 0 : pvt_between(rng, 1, 40)));
    return view;
}

static void assert_same_explanation(const pv_explanation *got, const pv_explanation *wanted) {
    assert_int_equal(got->path, wanted->path);
    assert_int_equal(got->device, wanted->device);
    assert_int_equal(got->rank, wanted->rank);
    assert_int_equal(got->staged, wanted->staged);
    assert_int_equal(got->temporary, wanted->temporary);
    assert_int_equal(got->row_length, wanted->row_length);
    assert_int_equal(got->launches, wanted->launches);
}

static void every_call_names_a_kernel_of_its_back_end(void **state) {
    (void)state;
    for (int number = 0; number < 1000; number++) {
        pvt_rng rng = pvt_rng_for(1, (uint64_t)number);
        const int64_t extent[] = {pvt_size_between(&rng, 1, 700), pvt_size_between(&rng, 1, 700)};
        const pv_space dst_space = (pv_space)pvt_between(&rng, PV_HOST, PV_MANAGED);
        const pv_space src_space = number % 2 ? dst_space : PV_HOST;
        const pv_view dst = draw_view(&rng, 0, dst_space, extent);
        const pv_view src = draw_view(&rng, 1, src_space, extent);
        const pv_explanation out = explain(&dst, &src);
        const bool on_gpu = dst_space >= PV_DEVICE;
        if (on_gpu ? !pvt_is_gpu_kernel(out.kernel) : strncmp(out.kernel, "cpu.", 4) != 0) {
            pvt_fail("case %d, in space %d, names the kernel \"%s\"", number, dst_space,
                     out.kernel);
        }
        assert_true(on_gpu || out.launches == 0);
        assert_true(strcmp(out.kernel, "gpu.general") != 0 || out.reason[0] != '\0');
        if (dst_space == PV_HOST) {
            const pv_explanation held = explain_plan(&(pv_job){.dst = &dst, .src = &src}, 1);
            assert_same_explanation(&held, &out);
            assert_int_equal(strncmp(held.kernel, "cpu.", 4), 0);
        }
    }
}

static void a_batch_is_explained_by_its_largest_job(void **state) {
    (void)state;
    const pv_view cube = array_in(0, PV_U8, PV_HOST, 3, LIST(128, 128, 128));
    const pv_view turned = transposed_cube(1, PV_U8, PV_HOST);
    /* This job has more bytes than the cube, but fewer components. */
    const pv_view wide[] = {array_in(2, PV_F64, PV_HOST, 1, LIST(1 << 20)),
                            array_in(3, PV_I64, PV_HOST, 1, LIST(1 << 20))};
    const pv_view row = array_in(4, PV_U8, PV_HOST, 1, LIST(100));
    pv_view flipped;
    assert_ok(pv_view_flip(&flipped, &row, 0));
    const pv_job jobs[] = {{.dst = &wide[0], .src = &wide[1]},
                           {.dst = &cube, .src = &turned},
                           {.dst = &row, .src = &flipped}};
    pv_explanation wanted = explain_plan(&jobs[1], 1);
    assert_int_equal(wanted.path, PV_PATH_TILED);
    for (int count = 2; count <= 3; count++) {
        const pv_explanation out = explain_plan(jobs, count);
        wanted.temporary = count == 3;
        assert_same_explanation(&out, &wanted);
        assert_string_equal(out.kernel, wanted.kernel);
        assert_string_equal(out.reason, wanted.reason);
    }
}

static void a_plan_with_parameters_touches_none_of_them(void **state) {
    (void)state;
    const pv_view codes = array_in(0, PV_I4, PV_HOST, 1, LIST(1 << 20));
    const pv_view values = array_in(1, PV_F32, PV_HOST, 1, LIST(1 << 20));
    const pv_view scale = array_in(2, PV_F32, PV_HOST, 0, NULL);
    const pv_view global_scale = array_in(3, PV_F32, PV_HOST, 0, NULL);
    const pv_options opt = {.scale = PV_ARRAY(&scale), .global_scale = PV_ARRAY(&global_scale)};
    const pv_job jobs[] = {{.op = PV_OP_PROMOTE, .dst = &values, .src = &codes, .opt = &opt},
                           {.op = PV_OP_QUANTIZE, .dst = &codes, .src = &values, .opt = &opt},
                           {.op = PV_OP_QUANTIZE_AUTO, .dst = &codes, .src = &values, .opt = &opt}};
    for (int i = 0; i < PVT_COUNT(jobs); i++) {
        assert_int_equal(strncmp(explain_plan(&jobs[i], 1).kernel, "cpu.", 4), 0);
    }
}

int pvt_test_explain(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_rows_take_the_fastest_gpu_kernel),
        cmocka_unit_test(a_transpose_takes_tiles_and_says_why),
        cmocka_unit_test(the_flag_to_compile_changes_the_kernel),
        cmocka_unit_test(an_empty_call_has_no_kernel),
        cmocka_unit_test(every_call_names_a_kernel_of_its_back_end),
        cmocka_unit_test(a_batch_is_explained_by_its_largest_job),
        cmocka_unit_test(a_plan_with_parameters_touches_none_of_them),
    };
    const size_t size_bytes = (size_t)ARRAYS * ARRAY_BYTES;
    untouchable = mmap(NULL, size_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (untouchable == MAP_FAILED) {
        perror("mmap");
        return 1;
    }
    const int failures = pvt_run_group("explanations", tests, PVT_COUNT(tests));
    (void)munmap(untouchable, size_bytes);
    return failures;
}
