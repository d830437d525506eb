/* Permuted, flipped and cropped arrays, with the extents at which each way of reading and writing
 * begins: axes of a few, of about a vector, and of more than a tile's rows. */
#include "base/large.h"
#include "groups.h"
#include "jobs.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CASES = 700,
    CASES_WITH_HOLES = 300,
    MOST_ELEMENTS = 40000
};

static const pv_dtype pairs[][2] = {
    {PV_U8, PV_U8},          {PV_U8, PV_F32},         {PV_I16, PV_U10},
    {PV_U16 | PV_BE, PV_U8}, {PV_F16, PV_I1},         {PV_BF16, PV_I1 | PV_BE},
    {PV_F32, PV_I4},         {PV_I1, PV_I8},          {PV_U1 | PV_BE, PV_U8},
    {PV_U2, PV_F32},         {PV_I4 | PV_BE, PV_I8},  {PV_U4, PV_U12 | PV_BE},
    {PV_U12, PV_U16},        {PV_U10 | PV_BE, PV_I4}, {PV_CI4, PV_CF16},
    {PV_CI8, PV_CI4},        {PV_I24, PV_F32},        {PV_F64, PV_F32}};

static void draw_extents(pvt_rng *rng, int64_t *extent) {
    static const int64_t ranges[][2] = {{2, 7}, {2, 15}, {28, 70}, {64, 140}, {500, 600}};
    do {
        for (int axis = 0; axis < 3; axis++) {
            const int64_t *range = ranges[pvt_between(rng, 0, PVT_COUNT(ranges) - 1)];
            extent[axis] = pvt_between(rng, range[0], range[1]);
        }
    } while (extent[0] * extent[1] * extent[2] > MOST_ELEMENTS);
}

/* Lays the axes out in any order, with a few elements between their ends. Returns the slowest. */
static int draw_side(side *drawn, pvt_rng *rng, pv_dtype dtype, const int64_t *extent) {
    const int64_t bits = pv_dtype_bits(dtype);
    const int first = (int)pvt_between(rng, 0, 2);
    const int turn = (int)pvt_between(rng, 1, 2);
    *drawn = (side){dtype, {0}, bits * pvt_between(rng, 0, 9)};
    int64_t step = bits;
    for (int i = 0; i < 3; i++) {
        const int axis = (first + i * turn) % 3;
        drawn->step[axis] = pvt_chance(rng, 25) ? -step : step;
        step *= extent[axis] + (pvt_chance(rng, 60) ? pvt_between(rng, 1, 3) : 0);
    }
    return (first + 2 * turn) % 3;
}

static void check_every_way(pvt_rng *rng, pv_view src, pv_dtype to, const int64_t *extent) {
    side layout;
    (void)draw_side(&layout, rng, to, extent);
    const array dst = random_array(layout, extent);
    job work = {.op = PV_OP_CONVERT, .src = src, .dst = dst.view, .outputs = {dst.buffer}};
    const bool is_large = pvt_chance(rng, 50);
    pvi_treat_as_large(is_large);
    char name[40];
    (void)snprintf(name, sizeof name, "%d bits to %d", (int)pv_dtype_bits(src.dtype),
                   (int)pv_dtype_bits(to));
    assert_as_reference(&work, name, (const int[]){1, 3}, 1 + is_large);
    pvi_treat_as_large(false);
}

static void random_layouts(void **state) {
    (void)state;
    pvt_rng rng = {1};
    for (int i = 0; i < CASES; i++) {
        const pv_dtype *pair = pairs[i % PVT_COUNT(pairs)];
        int64_t extent[3];
        side from;
        draw_extents(&rng, extent);
        (void)draw_side(&from, &rng, pair[0], extent);
        check_every_way(&rng, random_array(from, extent).view, pair[1], extent);
        pvt_release_buffers();
    }
}

/* Each index of the source's slowest axis starts, or ends, against a page that cannot be read. */
static void loads_stay_off_pages_between_planes(void **state) {
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    pvt_rng rng = {2};
    for (int i = 0; i < CASES_WITH_HOLES; i++) {
        const pv_dtype *pair = pairs[i % PVT_COUNT(pairs)];
        int64_t extent[3];
        side from;
        draw_extents(&rng, extent);
        const int slowest = draw_side(&from, &rng, pair[0], extent);
        int64_t start = 0;
        int64_t plane_bits = pv_dtype_bits(pair[0]);
        for (int axis = 0; axis < 3; axis++) {
            const int64_t last = axis == slowest ? 0 : from.step[axis] * (extent[axis] - 1);
            start += last < 0 ? -last : 0;
            plane_bits += last < 0 ? -last : last;
        }
        const int64_t pitch = (plane_bits / (8 * page) + 2) * page;
        start += 8 * page + (pvt_chance(&rng, 50) ? 8 * (pitch - page) - plane_bits : 0);
        from.step[slowest] = 8 * pitch;
        pvt_buffer *pages =
            pvt_buffer_new(PV_HOST, extent[slowest] * pitch + page, PVT_GUARD_START);
        pvt_random_bytes(&rng, pages->host, pages->size_bytes);
        if (!pv_dtype_is_integer(pair[0])) {
            keep_finite(pages);
        }
        for (int64_t hole = 0; hole < pages->size_bytes; hole += pitch) {
            assert_int_equal(mprotect(pages->host + hole, (size_t)page, PROT_NONE), 0);
        }
        check_every_way(&rng, pvt_view(pages, pair[0], 3, extent, from.step, start), pair[1],
                        extent);
        assert_int_equal(mprotect(pages->host, (size_t)pages->size_bytes, PROT_READ | PROT_WRITE),
                         0);
        pvt_release_buffers();
    }
}

int run_layout_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_layouts),
        cmocka_unit_test(loads_stay_off_pages_between_planes),
    };
    return pvt_run_group("layouts", tests, PVT_COUNT(tests));
}
