/* The benchmark's own checks must be able to fail, and its byte counts must be right. */
#include "harness/batch.h"
#include "harness/check.h"
#include "harness/dense_copy.h"
#include "harness/packets.h"
#include "harness/runner.h"
#include "harness/sectors.h"
#include "suites/batches/draw.h"
#include "suites/suites.h"
#include "support/support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const settings tiny = {.threads = 1, .repeats = 1, .size = 1e-4, .seed = 1};

/* The top bit, since stochastic rounding may change the lowest. */
static void flip_top_bit_of_last(const operand *array) {
    const pv_view *view = &array->view;
    int64_t last[PV_MAX_RANK] = {0};
    for (int axis = 0; axis < view->rank; axis++) {
        last[axis] = view->extent[axis] - 1;
    }
    const bool big = view->dtype & PV_BE;
    const int64_t bit =
        pv_view_offset_bits(view, last) + (big ? 0 : pv_dtype_bits(view->dtype) - 1);
    ((uint8_t *)view->data)[bit >> 3] ^= big ? 0x80 >> (bit & 7) : 1 << (bit & 7);
}

static void expect_verdict(const job *work, bool passes, const char *when) {
    if (check_job(work) != passes) {
        pvt_fail("%s, %s: %s", work->spec->name, when, passes ? last_failure() : "it passed");
    }
}

static void expect_faults_to_be_seen(const suite *group) {
    for (int item = 0; item < group->count; item++) {
        const job_spec spec = group->make(item, &tiny);
        if (spec.op == PV_OP_DECODE) {
            continue;
        }
        job work;
        assert_true(job_prepare(&work, &spec, &tiny));
        expect_verdict(&work, false, "before the call");
        assert_true(job_call(&work));
        expect_verdict(&work, true, "after the call");
        flip_top_bit_of_last(&work.dst);
        expect_verdict(&work, false, "with one wrong bit");
        flip_top_bit_of_last(&work.dst);
        if (spec.op == PV_OP_QUANTIZE_AUTO) {
            flip_top_bit_of_last(&work.param[SCALE]);
            expect_verdict(&work, false, "with a wrong scale");
        }
        if (spec.counts_clipped) {
            memset(work.clipped.view.data, 0, sizeof(uint64_t));
            expect_verdict(&work, false, "with nothing counted as clipped");
        }
        if (spec.index.dtype || spec.table || (spec.flags & PV_MISSING)) {
            work.options.src_index = work.options.dst_index = work.options.table = NULL;
            work.options.flags = 0;
            work.options.missing = work.options.index_axis = 0;
            assert_true(job_call(&work));
            expect_verdict(&work, false, "without its index, table or missing value");
        }
    }
    arenas_release();
}

static void the_check_sees_a_wrong_output(void **state) {
    (void)state;
    expect_faults_to_be_seen(&workloads_suite);
    expect_faults_to_be_seen(&neighbours_suite);
    expect_faults_to_be_seen(&arrays_suite);
}

static void the_check_sees_a_wrong_job_of_a_batch(void **state) {
    (void)state;
    const job_drawer drawers[] = {draw_mixed_cropped, draw_mixed_transposed, draw_computed_scales,
                                  draw_small_odd_copy};
    for (int i = 0; i < COUNT_OF(drawers); i++) {
        batch list;
        const pool_kind kind = i % 2 ? ALLOCATION_PER_ARRAY : ONE_ALLOCATION;
        assert_true(batch_prepare(&list, drawers[i], list_length(&tiny), kind, &tiny));
        assert_false(batch_check(&list));
        assert_true(batch_run_plan(&list));
        assert_true(batch_check(&list));
        flip_top_bit_of_last(&list.jobs[7].dst);
        assert_false(batch_check(&list));
        assert_non_null(strstr(last_failure(), "job 7,"));
        batch_release(&list);
    }
    arenas_release();
}

static void the_check_sees_packets_in_the_wrong_places(void **state) {
    (void)state;
    const job_spec spec = {"", PV_OP_UNPACK, {10, 64}, .src = {PV_CI4}, .dst = {PV_CI8}};
    packets list;
    assert_true(packets_prepare(&list, &spec, &tiny));
    assert_true(packets_run_many(&list));
    assert_true(packets_check(&list));
    void *fourth = list.dst[3];
    list.dst[3] = list.dst[4];
    list.dst[4] = fourth;
    assert_false(packets_check(&list));
    packets_release(&list);
    arenas_release();
}

static void full_batches_are_drawn_as_described(void **state) {
    (void)state;
    const settings full = {.on_gpu = true, .size = 1, .seed = 1};
    assert_int_equal(list_length(&full), 1000);
    int transposed = 0;
    for (int number = 0; number < list_length(&full); number++) {
        const job_spec mixed = draw_mixed(number, &full);
        assert_in_range(spec_moved_bytes(&mixed), 100000, 1000000);
        assert_in_range(draw_small_copy(number, &full).extent[0], 2048, 4096);
        transposed += draw_mixed_transposed(number, &full).dst.order[0] != 0;
    }
    assert_in_range(transposed, 170, 230);
}

static sector_count count_sectors_one_by_one(const job_spec *spec, const array_spec *array) {
    static int covered[1 << 16];
    assert_true(spec_buffer_bytes(spec, array) / SECTOR_BYTES < COUNT_OF(covered));
    memset(covered, 0, sizeof covered);
    int64_t step_bits[MAX_AXES] = {0};
    spec_steps(spec, array, step_bits);
    for (int64_t element = 0; element < spec_count(spec); element++) {
        int64_t bit = array->start_bits;
        int64_t rest = element;
        for (int axis = 0; axis < spec_rank(spec); axis++) {
            bit += rest % spec->extent[axis] * step_bits[axis];
            rest /= spec->extent[axis];
        }
        for (int i = 0; i < pv_dtype_bits(array->dtype); i++) {
            covered[(bit + i) / BYTES(SECTOR_BYTES)]++;
        }
    }
    sector_count count = {0};
    for (int sector = 0; sector < COUNT_OF(covered); sector++) {
        count.touched += covered[sector] != 0;
        count.filled += covered[sector] == BYTES(SECTOR_BYTES);
    }
    return count;
}

static void sectors_are_counted_exactly(void **state) {
    (void)state;
    for (int item = 0; item < layouts_suite.count; item++) {
        const job_spec spec = layouts_suite.make(item, &tiny);
        const sector_count src = count_sectors_one_by_one(&spec, &spec.src);
        const sector_count dst = count_sectors_one_by_one(&spec, &spec.dst);
        assert_int_equal(spec_moved_bytes(&spec), SECTOR_BYTES * (src.touched + dst.touched));
        assert_int_equal(spec_partial_sector_bytes(&spec),
                         SECTOR_BYTES * (dst.touched - dst.filled));
    }
}

static void full_layouts_hold_256_megabytes(void **state) {
    (void)state;
    const settings full = {.on_gpu = true, .size = 1, .seed = 1};
    for (int item = 0; item < layouts_suite.count; item++) {
        const job_spec spec = layouts_suite.make(item, &full);
        assert_in_range(
            max_i64(spec_array_bytes(&spec, &spec.src), spec_array_bytes(&spec, &spec.dst)),
            256000000, 350000000);
    }
}

static job_spec make_numbered(int item, const settings *options) {
    job_spec spec = workload_named("quant_i8", options);
    snprintf(spec.name, sizeof spec.name, "item%d", item);
    return spec;
}

static bool die_at_the_second(result *out, const settings *options) {
    if (strcmp(out->spec.name, "item1") == 0) {
        raise(SIGKILL);
    }
    return measure_against_copy(out, options);
}

static void a_crash_costs_one_item(void **state) {
    (void)state;
    const suite crashing = {"crashing", "a copy", 3, .make = make_numbered,
                            .measure = die_at_the_second};
    const suite *const suites[] = {&crashing};
    char path[] = "/tmp/pitchview-bench-XXXXXX";
    const int file = mkstemp(path);
    assert_true(file >= 0);
    settings options = tiny;
    options.csv_path = path;
    const bool passed = run_suites(suites, 1, &options);
    char csv[1024] = {0};
    const ssize_t length = read(file, csv, sizeof csv - 1);
    close(file);
    unlink(path);
    assert_false(passed);
    assert_true(length > 0);
    assert_non_null(strstr(csv, "item0,passed"));
    assert_non_null(strstr(csv, "item1,failed"));
    assert_non_null(strstr(csv, "item2,passed"));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_check_sees_a_wrong_output),
                                       cmocka_unit_test(the_check_sees_a_wrong_job_of_a_batch),
                                       cmocka_unit_test(the_check_sees_packets_in_the_wrong_places),
                                       cmocka_unit_test(full_batches_are_drawn_as_described),
                                       cmocka_unit_test(a_crash_costs_one_item),
                                       cmocka_unit_test(sectors_are_counted_exactly),
                                       cmocka_unit_test(full_layouts_hold_256_megabytes)};
    return pvt_main(argc, argv, tests, COUNT_OF(tests));
}
