/* The direct path, whose kernels have no padding to hide in: every length, alignment and tail. */
#include "groups.h"
#include "jobs.h"

static const int64_t lengths[] = {3, 4, 7, 8, 15, 16, 18, 34, 63, 64, 65, 98, 200, 363, 720, 1030};

static int64_t odd_pitch_bits(pv_dtype dtype, int64_t length) {
    return 8 * (((length * pv_dtype_bits(dtype) + 7) / 8 + 2) | 1);
}

/* Each array ends at a guard page, so the length also sets the alignment of its start. */
static void check_rows(pv_op op, pv_dtype from, pv_dtype to, const pv_options *opt) {
    for (int i = 0; i < 2 * PVT_COUNT(lengths); i++) {
        const int64_t extent[] = {1, i % 2 ? 3 : 1, lengths[i / 2]};
        const int64_t src_pitch = odd_pitch_bits(from, extent[2]);
        const int64_t dst_pitch = odd_pitch_bits(to, extent[2]);
        const array dst = random_array((side){to, {0, dst_pitch}, 0}, extent);
        job work = {.op = op,
                    .src = random_array((side){from, {0, -src_pitch}, 0}, extent).view,
                    .dst = dst.view,
                    .opt = *opt,
                    .outputs = {dst.buffer}};
        char name[PV_DTYPE_NAME_SIZE];
        assert_as_reference(&work, pv_dtype_name(from, name), (const int[]){0}, 1);
        pvt_release_buffers();
    }
}

static void every_source_of_the_row_kernels(void **state) {
    (void)state;
    static const pv_dtype sources[] = {PV_U4,          PV_U4 | PV_BE,  PV_I4,  PV_I4 | PV_BE,
                                       PV_U8,          PV_I8,          PV_U16, PV_U16 | PV_BE,
                                       PV_I16,         PV_I16 | PV_BE, PV_I32, PV_I32 | PV_BE,
                                       PV_F32 | PV_BE, PV_F32,         PV_F16, PV_BF16};
    const pv_options options[] = {
        {.threads = 0},
        {.scale = PV_VALUE(-0.3)},
        {.scale = PV_VALUE(0.3), .global_scale = PV_VALUE(0.7), .zero_point = PV_VALUE(2.5)},
        {.offset = PV_VALUE(0.1)},
    };
    for (int i = 0; i < PVT_COUNT(sources); i++) {
        for (int j = 0; j < PVT_COUNT(options); j++) {
            check_rows(PV_OP_PROMOTE, sources[i], PV_F32, &options[j]);
        }
    }
    check_rows(PV_OP_PROMOTE, PV_CI16 | PV_BE, PV_CF32, &options[1]);
}

static void chains_and_copies(void **state) {
    (void)state;
    const pv_options plain = {.threads = 0};
    const pv_options scaled = {.scale = PV_VALUE(0.01)};
    check_rows(PV_OP_QUANTIZE, PV_F32, PV_I8, &scaled);
    check_rows(PV_OP_QUANTIZE, PV_F32, PV_I16 | PV_BE, &scaled);
    check_rows(PV_OP_PROMOTE, PV_I16 | PV_BE, PV_F16, &scaled);
    check_rows(PV_OP_CONVERT, PV_F64 | PV_BE, PV_F64, &plain);
    check_rows(PV_OP_COPY, PV_U12, PV_U12, &plain);
    check_rows(PV_OP_COPY, PV_I16 | PV_BE, PV_I16 | PV_BE, &plain);
}

/* Overlapping vectors at the ends of a row must not convert a component twice. */
static void rows_in_place(void **state) {
    (void)state;
    static const pv_dtype pairs[][2] = {
        {PV_F32, PV_F32}, {PV_I32 | PV_BE, PV_F32}, {PV_F32, PV_I32}, {PV_U8, PV_E4M3FN}};
    for (int i = 0; i < PVT_COUNT(pairs) * PVT_COUNT(lengths); i++) {
        const pv_dtype *pair = pairs[i / PVT_COUNT(lengths)];
        const int64_t extent[] = {1, 1, lengths[i % PVT_COUNT(lengths)]};
        const array both = random_array((side){pair[0], {0}, 0}, extent);
        job work = {.op = PV_OP_PROMOTE,
                    .src = both.view,
                    .dst = both.view,
                    .opt = {.scale = PV_VALUE(0.5)},
                    .outputs = {both.buffer}};
        work.dst.dtype = pair[1];
        assert_as_reference(&work, "in place", (const int[]){0}, 1);
        pvt_release_buffers();
    }
}

int run_direct_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_source_of_the_row_kernels),
        cmocka_unit_test(chains_and_copies),
        cmocka_unit_test(rows_in_place),
    };
    return pvt_run_group("direct path", tests, PVT_COUNT(tests));
}
