/* Grids, and the question of who owns a byte, against a visit of every element. */
#include "plan/ownership.h"
#include "unit/groups.h"

enum {
    RANK = 3,
    MOST_BYTES = 1 << 14,
    CASES = 20000
};

static int64_t below(pvt_rng *rng, int64_t end) {
    return pvt_between(rng, 0, end - 1);
}

/* Draws an array whose axes nest, in any order and direction, and a grid over it. */
static pvi_strided_bits draw_array(pvt_rng *rng, pvi_grid *grid, int64_t step[RANK]) {
    pvi_strided_bits array = {below(rng, 2) * below(rng, 8), 1 + below(rng, 12), step};
    int64_t extent[RANK];
    int64_t span = array.width;
    const int first = (int)below(rng, RANK);
    for (int place = 0; place < RANK; place++) {
        const int axis = (first + place) % RANK;
        extent[axis] = 1 + below(rng, 9);
        step[axis] =
            pvi_round_up(span + below(rng, 2) * below(rng, 9), (int64_t)1 << below(rng, 4));
        span += (extent[axis] - 1) * step[axis];
        if (below(rng, 4) == 0) {
            array.start += (extent[axis] - 1) * step[axis];
            step[axis] = -step[axis];
        }
    }
    pvi_grid_begin(grid, RANK, extent);
    for (int axis = 0; axis < RANK; axis++) {
        pvi_grid_set_size(grid, axis, 1 + below(rng, extent[axis]));
    }
    return array;
}

/* Also checks that the boxes cover each element once. */
static bool visit_finds_no_shared_byte(const pvi_grid *grid, pvi_strided_bits array) {
    static int16_t owner[MOST_BYTES];
    memset(owner, 0, sizeof owner);
    bool shared = false;
    int64_t visited = 0;
    for (int64_t number = 0; number < pvi_grid_box_count(grid); number++) {
        pvi_box box;
        int64_t index[RANK] = {0};
        pvi_grid_box(grid, number, &box);
        do {
            int64_t bit = array.start;
            for (int axis = 0; axis < RANK; axis++) {
                bit += (box.first[axis] + index[axis]) * array.step[axis];
            }
            for (int64_t byte = bit / 8; byte <= (bit + array.width - 1) / 8; byte++) {
                shared |= owner[byte] != 0 && owner[byte] != number + 1;
                owner[byte] = (int16_t)(number + 1);
            }
            visited++;
        } while (pvi_next_index(index, box.extent, 0, RANK));
    }
    assert_int_equal(visited, grid->extent[0] * grid->extent[1] * grid->extent[2]);
    return !shared;
}

static void boxes_that_are_said_to_own_their_bytes_do(void **state) {
    (void)state;
    int64_t apart = 0;
    int64_t recognised = 0;
    for (uint64_t number = 0; number < CASES; number++) {
        pvt_rng rng = pvt_rng_for(1, number);
        pvi_grid grid;
        int64_t step[RANK];
        const pvi_strided_bits array = draw_array(&rng, &grid, step);
        const bool truth = visit_finds_no_shared_byte(&grid, array);
        const bool answer = pvi_boxes_own_bytes(&grid, array);
        assert_true(truth || !answer);
        apart += truth;
        recognised += answer;
    }
    /* The answer may be cautious, but not often. */
    assert_true(apart > CASES / 10 && 4 * recognised > 3 * apart);
}

int pvt_test_ownership(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_that_are_said_to_own_their_bytes_do),
    };
    return pvt_run_group("ownership", tests, PVT_COUNT(tests));
}
