/* Jobs of many tiles, block tiles and parts, which the random tests are too small to reach. */
#include "base/large.h"
#include "groups.h"
#include "jobs.h"

#include <sys/mman.h>
#include <unistd.h>

#define BYTES(count) (8 * (int64_t)(count))

/* Once as its size would have it, and once with streaming stores and threads that share bytes. */
static void check_at_both_sizes(job *work, const char *name) {
    pvi_treat_as_large(false);
    assert_as_reference(work, name, (const int[]){0}, 1);
    pvi_treat_as_large(true);
    assert_as_reference(work, name, (const int[]){1, 3}, 2);
    pvi_treat_as_large(false);
}

typedef struct layout_case {
    const char *name;
    int64_t extent[3];
    side src;
    side dst;
} layout_case;

/* clang-format off */
static const layout_case layouts[] = {
    {"rows that continue in dst", {1, 31, 4001}, {PV_U8, {0, BYTES(4099)}, 24}, {PV_F32, {0}, 32}},
    {"rows that share bytes", {1, 37, 4001}, {PV_F32, {0}, 0}, {PV_U2, {0}, 1}},
    {"rows at every bit", {1, 37, 3001}, {PV_U12 | PV_BE, {0, 36019}, 5}, {PV_U10, {0, 30013}, 3}},
    {"narrow rows", {1, 20011, 6}, {PV_I16, {0, BYTES(16)}, 0}, {PV_I8, {0, BYTES(7)}, 0}},
    {"Q4_0", {5003, 2, 16}, {PV_U4, {144, 4, 8}, 16}, {PV_F16, {0}, 0}},
    {"to Q4_0", {5003, 2, 16}, {PV_F32, {0}, 0}, {PV_U4, {144, 4, 8}, 16}},
    {"v210", {7, 5003, 3}, {PV_U10, {0, 32, 10}, 0}, {PV_U16, {0}, 0}},
    {"to v210", {7, 5003, 3}, {PV_U16, {0}, 0}, {PV_U10, {0, 32, 10}, 0}},
    {"to P010", {1, 23, 5003}, {PV_U8, {0}, 0}, {PV_U10, {0, BYTES(10048), 16}, 6}},
    {"bottom-up BGR", {31, 1501, 3}, {PV_U8, {-BYTES(4504), 24, -8}, 0}, {PV_U8, {0}, 0}},
    {"flipped", {1, 13, 9001}, {PV_I4, {0, 36008, -4}, 0}, {PV_F64, {0}, 0}},
    {"to planar", {3, 23, 1931}, {PV_U8, {8, BYTES(5888), 24}, 0}, {PV_BF16, {0}, 0}},
    {"from planar", {23, 1931, 3}, {PV_U8, {BYTES(1931), 8, BYTES(50000)}, 0}, {PV_U8, {0}, 0}},
    {"transposed f32", {1, 301, 533}, {PV_F32, {0, 32, BYTES(1216)}, 0}, {PV_F32, {0}, 0}},
    {"rotated u16", {1, 301, 533}, {PV_U16, {0, -16, BYTES(608)}, 0}, {PV_U8, {0}, 0}},
    {"corner turn", {1, 301, 333}, {PV_CI4, {0, 8, BYTES(320)}, 0}, {PV_CF16, {0}, 0}},
    {"transposed bits", {1, 403, 533}, {PV_U1, {0, 1, 403}, 0}, {PV_U1, {0}, 3}},
    {"transposed u12", {1, 301, 533}, {PV_U12, {0, 12, 3616}, 0}, {PV_U16, {0}, 0}},
    {"transposed pixels", {201, 233, 3}, {PV_U8, {24, BYTES(608), 8}, 0}, {PV_U8, {0}, 0}},
    {"rotated u10be", {1, 301, 233}, {PV_U10 | PV_BE, {0, -10, 3013}, 5}, {PV_U16, {0}, 0}},
    {"transposed u3be", {1, 301, 233}, {PV_KIND_UINT << 8 | 3 | PV_BE, {0, 3, 905}, 1}, {PV_U8, {0}, 0}},
    {"three columns of nibbles", {3, 41, 733}, {PV_I4, {-4, 52, 2200}, 0}, {PV_I8, {0}, 0}},
    {"few complex columns", {5, 11, 733}, {PV_CI4, {96, -8, 504}, 0}, {PV_CF16, {0}, 0}},
    {"bits in groups", {1, 9, 8004}, {PV_I1, {0, 8011}, 3}, {PV_U2 | PV_BE, {0}, 0}},
    {"bit pairs in groups", {1, 9, 8002}, {PV_U2 | PV_BE, {0}, 0}, {PV_I1, {0, 8009}, 1}},
    {"streamed by 16 bytes", {1, 13, 4004}, {PV_U8, {0, BYTES(4099)}, 0}, {PV_F32, {0, BYTES(16048)}, 0}},
    {"rows that start anywhere in a line", {1, 17, 4003}, {PV_I16, {0}, 0}, {PV_F16, {0, BYTES(8010)}, 0}},
    {"narrowed, then transposed", {3, 301, 133}, {PV_F32, {BYTES(170000), -32, BYTES(1216)}, 0}, {PV_I4 | PV_BE, {0, 537}, 3}},
    {"transposed behind a short axis", {3, 233, 301}, {PV_I16, {16, 64, BYTES(1900)}, 0}, {PV_I24 | PV_BE, {0}, 0}},
    {"reversed axes", {45, 61, 53}, {PV_I16, {16, 720, 43920}, 0}, {PV_I32, {0}, 0}},
};
/* clang-format on */

static void layouts_of_many_tiles(void **state) {
    (void)state;
    for (int i = 0; i < PVT_COUNT(layouts); i++) {
        const array dst = random_array(layouts[i].dst, layouts[i].extent);
        job work = {.op = PV_OP_CONVERT,
                    .src = random_array(layouts[i].src, layouts[i].extent).view,
                    .dst = dst.view,
                    .outputs = {dst.buffer}};
        check_at_both_sizes(&work, layouts[i].name);
        pvt_release_buffers();
    }
}

/* A block of 0 is the whole axis. */
static const int64_t blocks[][3] = {{0, 0, 0},  {1, 1, 0}, {0, 0, 1},   {1, 1, 32}, {1, 1, 16},
                                    {1, 1, 96}, {1, 1, 7}, {0, 8, 128}, {1, 1, 1}};

static array param_array(pv_param *param, pv_dtype dtype, const int64_t *extent,
                         const int64_t *block) {
    int64_t entries[3];
    *param = (pv_param){.kind = PV_PARAM_VIEW};
    for (int axis = 0; axis < 3; axis++) {
        entries[axis] = block[axis] ? (extent[axis] + block[axis] - 1) / block[axis] : 1;
        param->block[axis] = block[axis];
    }
    return random_array((side){dtype, {0}, 0}, entries);
}

static void parameters_across_tiles(void **state) {
    (void)state;
    const int64_t extent[] = {2, 9, 4500};
    for (int i = 0; i < 2 * PVT_COUNT(blocks); i++) {
        const array dst = random_array((side){PV_F16, {0, 0, 0}, 0}, extent);
        job work = {.op = PV_OP_PROMOTE,
                    .src = random_array((side){PV_U4, {0}, 0}, extent).view,
                    .dst = dst.view,
                    .outputs = {dst.buffer}};
        if (i % 2) { /* the blocks then start at the far end */
            assert_ok(pv_view_flip(&work.dst, &dst.view, 2));
        }
        const array scale = param_array(&work.opt.scale, PV_F16, extent, blocks[i / 2]);
        const array zero = param_array(&work.opt.zero_point, PV_U4, extent, blocks[i / 2]);
        work.opt.scale.view = &scale.view;
        work.opt.zero_point.view = &zero.view;
        check_at_both_sizes(&work, "blocks");
        pvt_release_buffers();
    }
}

/* Dense rows merge into one axis, along which each row's pair of entries is then a long block. */
static void parameters_with_a_short_period(void **state) {
    (void)state;
    const int64_t extent[] = {7, 1168, 2};
    const array dst = random_array((side){PV_F32, {0}, 0}, extent);
    job work = {.op = PV_OP_PROMOTE,
                .src = random_array((side){PV_U16, {0}, 0}, extent).view,
                .dst = dst.view,
                .outputs = {dst.buffer}};
    const array scale = param_array(&work.opt.scale, PV_F32, extent, (const int64_t[]){1, 0, 1});
    work.opt.scale.view = &scale.view;
    check_at_both_sizes(&work, "short period");
}

/* The 64 scales are read where they lie, and the last row's four end their buffer. */
static void short_blocks_read_nothing_after_their_scales(void **state) {
    (void)state;
    for (int64_t block = 2; block <= 4; block += 2) {
        const int64_t extent[] = {1, 16, 4 * block};
        const array dst = random_array((side){PV_F32, {0, BYTES(100)}, 0}, extent);
        job work = {.op = PV_OP_PROMOTE,
                    .src = random_array((side){PV_U8, {0}, 0}, extent).view,
                    .dst = dst.view,
                    .outputs = {dst.buffer}};
        const array scale =
            param_array(&work.opt.scale, PV_F32, extent, (const int64_t[]){1, 1, block});
        work.opt.scale.view = &scale.view;
        check_at_both_sizes(&work, "short blocks");
    }
}

static void scales_across_block_tiles(void **state) {
    (void)state;
    const int64_t extent[] = {2, 9, 4512};
    for (int i = 0; i < 2 * PVT_COUNT(blocks); i++) {
        const bool has_zero = i % 2;
        const array dst = random_array((side){has_zero ? PV_U4 : PV_E2M1, {0}, 0}, extent);
        job work = {.computes_scales = true,
                    .method = has_zero ? PV_METHOD_MINMAX : PV_METHOD_MX,
                    .src = random_array((side){has_zero ? PV_F32 : PV_BF16, {0}, 0}, extent).view,
                    .dst = dst.view};
        const array scale =
            param_array(&work.opt.scale, has_zero ? PV_F32 : PV_E8M0, extent, blocks[i / 2]);
        pv_param zero_param;
        const array zero = param_array(&zero_param, PV_U4, extent, blocks[i / 2]);
        work.opt.scale.view = &scale.view;
        if (has_zero) {
            work.opt.zero_point = zero_param;
            work.opt.zero_point.view = &zero.view;
        }
        work.outputs[0] = dst.buffer;
        work.outputs[1] = scale.buffer;
        work.outputs[2] = zero.buffer;
        check_at_both_sizes(&work, has_zero ? "minimum and maximum" : "MX");
        pvt_release_buffers();
    }
}

static void counts_and_random_numbers_across_parts(void **state) {
    (void)state;
    const int64_t extent[] = {1, 41, 3001};
    const array dst = random_array((side){PV_I4, {0}, 0}, extent);
    const array count = random_array((side){PV_U64, {0}, 0}, (const int64_t[]){1, 1, 1});
    const pv_view clipped = pvt_view(count.buffer, PV_U64, 0, NULL, NULL, 0);
    job work = {
        .op = PV_OP_QUANTIZE,
        .src = random_array((side){PV_I16, {0, BYTES(6016)}, 0}, extent).view,
        .dst = dst.view,
        .opt = {.scale = PV_VALUE(3000), .rounding = PV_ROUND_STOCHASTIC, .clipped = &clipped},
        .outputs = {dst.buffer, count.buffer}};
    check_at_both_sizes(&work, "stochastic");
}

static void in_place_across_parts(void **state) {
    (void)state;
    const int64_t extent[] = {1, 41, 3001};
    const pv_dtype types[] = {PV_U4, PV_U12, PV_U16};
    for (int i = 0; i < PVT_COUNT(types); i++) {
        const array both = random_array((side){types[i], {0}, 0}, extent);
        job work = {.op = PV_OP_PROMOTE,
                    .src = both.view,
                    .dst = both.view,
                    .opt = {.scale = PV_VALUE(0.5)},
                    .outputs = {both.buffer}};
        check_at_both_sizes(&work, "in place");
    }
}

/* Each row ends, or starts, against a page that cannot be read, in the middle of the view's span.
 */
static void pages_between_rows_are_not_read(void **state) {
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    const pv_dtype types[] = {PV_U1, PV_U4, PV_U8, PV_U10, PV_U12 | PV_BE, PV_I24, PV_F32};
    const int64_t steps[] = {1, -1, 3};
    for (int i = 0; i < 4 * PVT_COUNT(types) * PVT_COUNT(steps); i++) {
        const pv_dtype type = types[i / 4 % PVT_COUNT(types)];
        const int64_t step = steps[i / 4 / PVT_COUNT(types)] * pv_dtype_bits(type);
        const int64_t extent[] = {1, 9, 203};
        const int64_t row_bits = (step < 0 ? -step : step) * 202 + pv_dtype_bits(type);
        const int64_t start = i % 2 ? 0 : BYTES(page) - (row_bits + 7) / 8 * 8;
        pvt_buffer *pages = pvt_buffer_new(PV_HOST, 17 * page, PVT_GUARD_START);
        const side transposed = {PV_F32, {0, 32, BYTES(36)}, 0};
        const array dst = random_array(i % 4 < 2 ? (side){PV_F32, {0}, 0} : transposed, extent);
        job work = {.op = PV_OP_CONVERT,
                    .src = pvt_view(pages, type, 3, extent,
                                    (const int64_t[]){0, BYTES(2 * page), step},
                                    step < 0 ? start - 202 * step : start),
                    .dst = dst.view,
                    .outputs = {dst.buffer}};
        for (int64_t hole = 1; hole < 17; hole += 2) {
            assert_int_equal(mprotect(pages->host + hole * page, (size_t)page, PROT_NONE), 0);
        }
        check_at_both_sizes(&work, "holes");
        assert_int_equal(mprotect(pages->host, (size_t)(17 * page), PROT_READ | PROT_WRITE), 0);
        pvt_release_buffers();
    }
}

int run_large_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_of_many_tiles),
        cmocka_unit_test(parameters_across_tiles),
        cmocka_unit_test(parameters_with_a_short_period),
        cmocka_unit_test(short_blocks_read_nothing_after_their_scales),
        cmocka_unit_test(scales_across_block_tiles),
        cmocka_unit_test(counts_and_random_numbers_across_parts),
        cmocka_unit_test(in_place_across_parts),
        cmocka_unit_test(pages_between_rows_are_not_read),
    };
    return pvt_run_group("large jobs", tests, PVT_COUNT(tests));
}
