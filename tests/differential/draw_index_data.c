/* Random entries for a call's indices. */
#include "differential/trial.h"

#include "base/integers.h"

#include <stdlib.h>

/* A number beyond the positions, on the side of `sign`. Some would be a position if they were cut
 * to 8, 16 or 32 bits, or would wrap around if they were multiplied by a pitch. */
static pvt_wide draw_wild(pv_dtype type, int64_t positions, int sign, pvt_rng *rng) {
    static const int powers[] = {8, 16, 31, 32, 32, 56, 60, 61, 62, 63};
    const pvt_wide nearest = sign < 0 ? -1 : positions;
    const pvt_wide farthest = sign < 0 ? pvt_lowest_integer(type) : pvt_highest_integer(type);
    const pvt_wide power = (pvt_wide)1 << PVT_PICK(rng, powers);
    const pvt_wide choices[] = {nearest, nearest + sign, farthest, farthest,
                                sign * power + pvt_between(rng, 0, positions)};
    const pvt_wide chosen = PVT_PICK(rng, choices);
    return sign * chosen > sign * farthest || sign * chosen < sign * nearest ? farthest : chosen;
}

/* Each position once, in order, backwards or shuffled. */
static int64_t *new_order(int64_t count, pvt_rng *rng) {
    int64_t *order = pvt_new_zeros(count, sizeof *order);
    const int64_t manner = pvt_between(rng, 0, 9);
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = manner < 2 ? i : pvt_between(rng, 0, i);
        order[i] = order[place];
        order[place] = manner == 1 ? count - 1 - i : i;
    }
    return order;
}

/* Most often only one entry is too large, so that a refusal shows that this one was seen. */
static void draw_index(const pvt_call *call, int side, bool with_large, pvt_rng *rng) {
    static const int negative_percents[] = {0, 0, 0, 0, 0, 0, 3, 20, 20, 60, 100};
    const pv_view *index = &call->view[pvt_index_role(side)];
    const pv_dtype type = index->dtype;
    const int64_t positions = call->view[side].extent[call->opt.index_axis];
    const bool holds_large = pvt_highest_integer(type) >= positions;
    const int64_t reach = holds_large ? positions : (int64_t)pvt_highest_integer(type) + 1;
    const int negative_percent =
        pvt_lowest_integer(type) < 0 ? PVT_PICK(rng, negative_percents) : 0;
    const bool repeats = pvt_chance(rng, side == PVT_SRC ? 50 : 15);
    const int64_t large_step = with_large ? pvt_between(rng, 0, index->extent[0] - 1) : -1;
    const int large_percent =
        with_large && pvt_chance(rng, 30) ? (int)pvt_size_between(rng, 1, 60) : 0;
    int64_t *order = new_order(reach, rng);
    for (int64_t step = 0; step < index->extent[0]; step++) {
        pvt_wide value;
        if (holds_large && (step == large_step || pvt_chance(rng, large_percent))) {
            value = draw_wild(type, positions, 1, rng);
        } else if (reach == 0 || pvt_chance(rng, negative_percent)) {
            value = draw_wild(type, positions, -1, rng);
        } else {
            value = order[repeats ? pvt_between(rng, 0, reach - 1) : step % reach];
            value = value == 0 && pvt_is_sign(type) ? -1 : value;
        }
        pvt_put(index, &(pvt_cursor){.index = {step}}, pvt_code_of_integer(type, value));
    }
    free(order);
}

void pvt_draw_index_data(const pvt_call *call, bool with_large, pvt_rng *rng) {
    const pv_view shape = pvt_converted_shape(call);
    for (int side = PVT_DST; side <= PVT_SRC; side++) {
        if (pvt_has(call, pvt_index_role(side))) {
            const bool is_wild = with_large && pv_view_count(&shape) > 0 && pvt_chance(rng, 75);
            draw_index(call, side, is_wild, rng);
        }
    }
}
