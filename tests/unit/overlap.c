/* The overlap test, against literal layouts and against marking every bit. */
#include "unit/groups.h"

#include "view/overlap.h"

#include <string.h>

enum {
    ARENA_BYTES = 4096
};

static uint8_t arena[1 << 20];

static pv_view at(pv_dtype dtype, int64_t rows, int64_t columns, int64_t row_bits,
                  int64_t column_bits, int64_t start_bits) {
    pv_view view;
    assert_ok(pv_view_bits(&view, arena, sizeof arena, dtype, PV_HOST, 2,
                           (const int64_t[]){rows, columns},
                           (const int64_t[]){row_bits, column_bits}, start_bits));
    return view;
}

static bool disjoint(pv_view a, pv_view b) {
    pvi_measure a_measure;
    pvi_measure b_measure;
    assert_ok(pvi_view_measure(&a, "a", &a_measure));
    assert_ok(pvi_view_measure(&b, "b", &b_measure));
    return pvi_views_disjoint(&a, &a_measure, &b, &b_measure);
}

static void parts_of_an_image_are_told_apart(void **state) {
    (void)state;
    const pv_view left = at(PV_U8, 500, 100, 1600, 8, 0);
    assert_true(disjoint(left, at(PV_U8, 500, 100, 1600, 8, 800)));
    assert_true(disjoint(left, at(PV_F32, 500, 25, -1600, 32, 499 * 1600 + 800)));
    assert_true(disjoint(left, at(PV_U8, 500, 100, 1600, 8, 499 * 1600 + 800)));
    assert_false(disjoint(left, at(PV_U8, 500, 100, 1600, 8, 792)));
    assert_false(disjoint(left, at(PV_U8, 500, 101, 1600, 8, 800)));
    /* Even and odd columns, and even and odd rows. */
    assert_true(disjoint(at(PV_U4, 500, 100, 1600, 8, 0), at(PV_U4, 500, 100, 1600, 8, 4)));
    assert_true(disjoint(at(PV_U8, 250, 200, 3200, 8, 0), at(PV_U8, 250, 200, 3200, 8, 1600)));
}

static void pieces_of_a_packing_are_told_apart_in_either_order(void **state) {
    (void)state;
    const pv_view high = at(PV_U8, 4000, 4, 40, 8, 0);
    assert_true(disjoint(high, at(PV_U2, 4000, 4, 40, 2, 32)));
    assert_true(disjoint(high, at(PV_U2 | PV_BE, 4000, 4, 40, 2, 32)));
    assert_false(disjoint(high, at(PV_U2 | PV_BE, 4000, 4, 40, 2, 30)));
    /* The low nibble in one order is the high nibble in the other. */
    assert_false(disjoint(at(PV_U4, 500, 4, 64, 8, 0), at(PV_U4 | PV_BE, 500, 4, 64, 8, 4)));
}

static pv_view random_view(pvt_rng *rng, const pv_view *like) {
    static const pv_dtype types[] = {PV_U1, PV_U2, PV_U4, PV_CU4, PV_U8, PV_U10, PV_U16};
    int64_t extent[3];
    int64_t step[3];
    for (int axis = 0; axis < 3; axis++) {
        const bool same = like && pvt_chance(rng, 70);
        const int64_t unit = pvt_chance(rng, 50) ? 8 : 1;
        extent[axis] = same ? like->extent[axis] : pvt_between(rng, 1, 9);
        step[axis] = same ? pv_view_step_bits(like, axis)
                          : pvt_between(rng, -700 >> 2 * axis, 700 >> 2 * axis) / unit * unit;
    }
    const pv_dtype dtype = PVT_PICK(rng, types);
    const int64_t start =
        (int64_t)4 * ARENA_BYTES + (pvt_chance(rng, 30) ? 0 : pvt_between(rng, 0, 200));
    pv_view view;
    assert_ok(pv_view_bits(&view, arena, ARENA_BYTES, pvt_chance(rng, 25) ? dtype | PV_BE : dtype,
                           PV_HOST, 3, extent, step, start));
    return view;
}

/* Sets every bit of a view, and tells whether one was set in `other`. */
static bool mark(const pv_view *view, uint8_t *marks, const uint8_t *other) {
    pv_view moved = *view;
    moved.data = marks + ((uint8_t *)view->data - arena);
    memset(marks, 0, ARENA_BYTES);
    pvt_cursor cursor = {0};
    do {
        pvt_put(&moved, &cursor, UINT64_MAX);
    } while (pvt_advance(&cursor, &moved));
    uint8_t shared = 0;
    for (int i = 0; other && i < ARENA_BYTES; i++) {
        shared |= marks[i] & other[i];
    }
    return shared != 0;
}

static void disjoint_views_never_share_a_bit(void **state) {
    (void)state;
    static uint8_t a_marks[ARENA_BYTES];
    static uint8_t b_marks[ARENA_BYTES];
    pvt_rng rng = {1};
    int apart = 0;
    int proven = 0;
    for (int i = 0; i < 30000; i++) {
        const pv_view a = random_view(&rng, NULL);
        const pv_view b = random_view(&rng, &a);
        mark(&a, a_marks, NULL);
        const bool shared = mark(&b, b_marks, a_marks);
        if (shared && (disjoint(a, b) || disjoint(b, a))) {
            pvt_fail("pair %d shares a bit, but counts as disjoint", i);
        }
        apart += !shared;
        proven += disjoint(a, b);
    }
    /* It may give up on a pair, but a test that always did would pass the check above. */
    assert_in_range(apart, 1000, 29000);
    assert_in_range(proven, apart / 2, apart);
}

static void views_coincide_only_element_for_element(void **state) {
    (void)state;
    const pv_view words = at(PV_F32, 3, 5, 256, 32, 0);
    const pv_view nibbles = at(PV_CI4, 3, 5, 64, 8, 0);
    const struct {
        const pv_view *a;
        pv_view b;
        bool coincide;
    } pairs[] = {
        {&words, at(PV_I32, 3, 5, 256, 32, 0), true},
        {&words, at(PV_I32 | PV_BE, 3, 5, 256, 32, 0), true},
        {&words, at(PV_I16, 3, 5, 256, 32, 0), false},
        {&words, at(PV_I32, 3, 5, 288, 32, 0), false},
        {&words, at(PV_I32, 3, 5, 256, 32, 1), false},
        {&words, at(PV_I32, 3, 5, 256, 32, 32), false},
        {&nibbles, at(PV_CU4, 3, 5, 64, 8, 0), true},
        {&nibbles, at(PV_CI4 | PV_BE, 3, 5, 64, 8, 0), false},
    };
    for (int i = 0; i < PVT_COUNT(pairs); i++) {
        assert_int_equal(pvi_views_coincide(pairs[i].a, &pairs[i].b), pairs[i].coincide);
    }
}

int pvt_test_overlap(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_of_an_image_are_told_apart),
        cmocka_unit_test(pieces_of_a_packing_are_told_apart_in_either_order),
        cmocka_unit_test(disjoint_views_never_share_a_bit),
        cmocka_unit_test(views_coincide_only_element_for_element),
    };
    return pvt_run_group("overlap", tests, PVT_COUNT(tests));
}
