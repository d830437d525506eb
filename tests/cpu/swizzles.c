/* Jobs that only rearrange bytes, with rows long enough for the kernel that does that. */
#include "base/large.h"
#include "groups.h"
#include "jobs.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CASES = 400
};

static const struct {
    pv_dtype from;
    pv_dtype to;
    uint32_t flags;
} pairs[] = {
    {PV_U8, PV_U8, 0},
    {PV_U8, PV_U8, 0},
    {PV_U16, PV_U16, 0},
    {PV_F32, PV_F32, 0},
    {PV_CI8, PV_CI8, 0},
    {PV_U16 | PV_BE, PV_U16, 0},
    {PV_I24, PV_I24 | PV_BE, 0},
    {PV_U64, PV_U64 | PV_BE, 0},
    {PV_U8, PV_I32, 0},
    {PV_U16, PV_U8, PV_ALIGN_MSB},
    {PV_U8, PV_U16 | PV_BE, PV_ALIGN_MSB},
    {PV_I24 | PV_BE, PV_I32, PV_ALIGN_MSB},
    {PV_I32, PV_I16, PV_ALIGN_MSB},
    {PV_U10, PV_U8, PV_ALIGN_MSB},
    {PV_U12, PV_U16, PV_ALIGN_MSB},
    {PV_U10, PV_U32, 0},
    /* These two saturate or extend a sign, and so must be left to the pipeline. */
    {PV_U16, PV_I16, 0},
    {PV_I8, PV_I16, 0},
};

static int64_t below(pvt_rng *rng, int64_t limit) {
    return pvt_between(rng, 0, limit - 1);
}

/* Lays out rows, pixels and channels: as planes or interleaved, with padded rows. A source may also
 * be flipped, or have gaps between its pixels. A code of 10 or 12 bits has a word of its own. */
static side draw_side(pvt_rng *rng, pv_dtype dtype, const int64_t *extent, bool is_src,
                      bool is_planar) {
    const int64_t bits = pv_dtype_bits(dtype);
    const int64_t unit = bits % 8 == 0 ? bits : 16;
    side drawn = {dtype, {0, unit, unit}, 8 * below(rng, 5) + below(rng, unit - bits + 1)};
    drawn.step[1] *= (is_planar ? 1 : extent[2]) + (is_src && below(rng, 4) == 0);
    drawn.step[0] = drawn.step[1] * extent[1] + 16 * below(rng, 2) * below(rng, 40);
    drawn.step[2] = is_planar ? drawn.step[0] * extent[0] : unit;
    for (int axis = 0; is_src && axis < 3; axis++) {
        drawn.step[axis] *= below(rng, 4) == 0 ? -1 : 1;
    }
    return drawn;
}

static bool swizzles(const job *work) {
    pv_explanation found;
    assert_ok(pv_explain(&found, work->op, &work->dst, &work->src, &work->opt));
    return strcmp(found.kernel, "cpu.swizzle") == 0;
}

/* Returns whether the job took the kernel, at the last and best level. */
static bool check_every_way(job *work, const char *name) {
    pvi_treat_as_large(false);
    assert_as_reference(work, name, (const int[]){1}, 1);
    pvi_treat_as_large(true);
    assert_as_reference(work, name, (const int[]){1, 3}, 2);
    const bool took = swizzles(work);
    pvi_treat_as_large(false);
    return took;
}

static void random_swizzles(void **state) {
    (void)state;
    pvt_rng rng = {1};
    int taken = 0;
    for (int i = 0; i < CASES; i++) {
        const int pair = i % PVT_COUNT(pairs);
        int64_t extent[] = {1 + below(&rng, 7), 60 + below(&rng, i % 7 == 0 ? 9000 : 900),
                            1 + below(&rng, 4)};
        const int64_t planar = below(&rng, 4);
        const side from = draw_side(&rng, pairs[pair].from, extent, true, planar == 0);
        job work = {.op = pv_dtype_bits(pairs[pair].from) > pv_dtype_bits(pairs[pair].to)
                              ? PV_OP_PACK
                          : pairs[pair].flags ? PV_OP_UNPACK
                                              : PV_OP_CONVERT,
                    .src = random_array(from, extent).view,
                    .opt = {.flags = pairs[pair].flags}};
        if (planar != 1 && below(&rng, 4) == 0) {
            extent[2] += 1 + below(&rng, 2);
            work.opt.flags |= PV_PAD;
            work.opt.pad_value = 101;
        }
        const array dst =
            random_array(draw_side(&rng, pairs[pair].to, extent, false, planar == 1), extent);
        work.dst = dst.view;
        work.outputs[0] = dst.buffer;
        taken += check_every_way(&work, "a swizzle");
        pvt_release_buffers();
    }
    assert_true(taken > CASES / 2 || strcmp(pv_isa(), "scalar") == 0);
}

static void bytes_are_swapped_once_in_place(void **state) {
    (void)state;
    const int64_t extent[] = {1, 5, 3001};
    const pv_dtype types[] = {PV_U16, PV_I24, PV_U32, PV_U64};
    for (int i = 0; i < 2 * PVT_COUNT(types); i++) {
        const int64_t bits = pv_dtype_bits(types[i / 2]);
        const array both =
            random_array((side){types[i / 2], {0, 3003 * bits, bits}, i % 2 * 8L}, extent);
        job work = {
            .op = PV_OP_CONVERT, .src = both.view, .dst = both.view, .outputs = {both.buffer}};
        work.dst.dtype |= PV_BE;
        (void)check_every_way(&work, "in place");
        pvt_release_buffers();
    }
}

/* Each row of pixels ends, or starts, against a page that cannot be read. */
static void loads_stay_off_pages_between_rows(void **state) {
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t extent[] = {9, 1001, 3};
    for (int i = 0; i < 8; i++) {
        const int64_t step = i & 1 ? -24 : 24;
        const int64_t start = (i & 2 ? 0 : 8 * (page - 3003)) + (i & 1 ? 24 * 1000 : 0);
        pvt_buffer *pages = pvt_buffer_new(PV_HOST, 17 * page, PVT_GUARD_START);
        const side planes = {PV_U8, {8L * 1001, 8, 8L * 9009}, 0};
        const array dst = random_array(i & 4 ? planes : (side){PV_U8, {0}, 0}, extent);
        job work = {.op = PV_OP_COPY,
                    .src = pvt_view(pages, PV_U8, 3, extent, (const int64_t[]){16 * page, step, -8},
                                    start + 16),
                    .dst = dst.view,
                    .outputs = {dst.buffer}};
        pvt_random_bytes(&(pvt_rng){(uint64_t)i}, pages->host, pages->size_bytes);
        for (int64_t hole = 1; hole < 17; hole += 2) {
            assert_int_equal(mprotect(pages->host + hole * page, (size_t)page, PROT_NONE), 0);
        }
        assert_true(check_every_way(&work, "holes") || strcmp(pv_isa(), "scalar") == 0);
        assert_int_equal(mprotect(pages->host, (size_t)(17 * page), PROT_READ | PROT_WRITE), 0);
        pvt_release_buffers();
    }
}

/* A thread keeps the shuffles of its last call. Each of these differs from the one before in one
 * thing that those depend on, and nothing else runs between them. */
static void shuffles_are_kept_only_for_the_same_pattern(void **state) {
    (void)state;
    static const struct {
        int64_t pixel_step;
        int64_t channel_step;
        int alpha;
    } calls[] = {{3, 1, 255}, {3, 1, 255}, {3, 1, 7}, {4, 1, 7}, {4, -1, 7}, {3, 1, 255}};
    const int64_t width = 4001;
    const array src = random_array((side){PV_U8, {0}, 0}, (const int64_t[]){1, width, 4});
    const array dst = random_array((side){PV_U8, {0}, 0}, (const int64_t[]){1, width, 4});
    for (int i = 0; i < PVT_COUNT(calls); i++) {
        const int64_t first = calls[i].channel_step < 0 ? 2 : 0;
        const job work = {.op = PV_OP_COPY,
                          .src = pvt_view(src.buffer, PV_U8, 3, (const int64_t[]){1, width, 3},
                                          (const int64_t[]){32 * width, 8 * calls[i].pixel_step,
                                                            8 * calls[i].channel_step},
                                          8 * first),
                          .dst = dst.view,
                          .opt = {.flags = PV_PAD, .pad_value = calls[i].alpha}};
        assert_ok(run_job(&work));
        for (int64_t j = 0; j < 4 * width; j++) {
            const int64_t place =
                first + j / 4 * calls[i].pixel_step + j % 4 * calls[i].channel_step;
            assert_int_equal(dst.buffer->host[j],
                             j % 4 == 3 ? calls[i].alpha : src.buffer->host[place]);
        }
        assert_true(swizzles(&work) || strcmp(pv_isa(), "scalar") == 0);
    }
}

int run_swizzle_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_swizzles),
        cmocka_unit_test(bytes_are_swapped_once_in_place),
        cmocka_unit_test(loads_stay_off_pages_between_rows),
        cmocka_unit_test(shuffles_are_kept_only_for_the_same_pattern),
    };
    return pvt_run_group("swizzles", tests, PVT_COUNT(tests));
}
