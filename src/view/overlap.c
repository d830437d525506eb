/* Proves that two views are disjoint. If their spans intersect they may still interleave, as two
 * fields of an array of structs do. Their positions are then compared modulo a common pitch, or, if
 * there are few elements, pair by pair. */
#include "view/overlap.h"

#include "base/order.h"

/* Up to this many pairs of elements are compared one by one. */
enum {
    MAX_PAIRS = 1024
};

/* The set of bits that a view covers, in a normal form: it starts at its lowest bit, and its steps
 * are positive, the largest first. */
typedef struct footprint {
    int64_t first_bit;
    int64_t width_bits;
    int rank;
    int64_t extent[PV_MAX_RANK];
    int64_t step[PV_MAX_RANK];
} footprint;

static bool is_whole_bytes(const pv_view *view) {
    int sub_byte_bits = view->bit_offset | pv_dtype_bits(view->dtype) % 8;
    for (int axis = 0; axis < view->rank; axis++) {
        sub_byte_bits |= view->extent[axis] > 1 ? view->pitch_bits[axis] : 0;
    }
    return sub_byte_bits == 0;
}

static footprint footprint_of(const pv_view *view, int64_t first_bit) {
    footprint print = {.first_bit = first_bit, .width_bits = pv_dtype_bits(view->dtype)};
    int64_t step[PV_MAX_RANK] = {0};
    int order[PV_MAX_RANK] = {0};
    for (int axis = 0; axis < view->rank; axis++) {
        step[axis] = pvi_abs(pv_view_step_bits(view, axis));
    }
    pvi_order_by_step(order, step, view->rank);
    for (int place = view->rank - 1; place >= 0; place--) {
        const int axis = order[place];
        if (view->extent[axis] > 1 && step[axis] != 0) {
            print.step[print.rank] = step[axis];
            print.extent[print.rank++] = view->extent[axis];
        }
    }
    /* A run with no gaps counts as one large element, whose bytes widen_to_bytes() finds exactly.
     */
    while (print.rank > 0 && print.step[print.rank - 1] <= print.width_bits) {
        print.rank--;
        print.width_bits += (print.extent[print.rank] - 1) * print.step[print.rank];
    }
    return print;
}

/* The span once the axes whose steps are multiples of `pitch` are dropped; 0 drops none. */
static int64_t span_modulo(const footprint *print, int64_t pitch) {
    int64_t span = print->width_bits;
    for (int axis = 0; axis < print->rank; axis++) {
        if (pitch == 0 || print->step[axis] % pitch != 0) {
            span += (print->extent[axis] - 1) * print->step[axis];
        }
    }
    return span;
}

static bool disjoint_modulo(const footprint *a, const footprint *b, int64_t pitch) {
    const int64_t gap = pvi_modulo(b->first_bit - a->first_bit, pitch);
    return span_modulo(a, pitch) <= gap && gap + span_modulo(b, pitch) <= pitch;
}

static bool disjoint_by_some_pitch(const footprint *a, const footprint *b) {
    for (int axis = 0; axis < a->rank; axis++) {
        if (disjoint_modulo(a, b, a->step[axis])) {
            return true;
        }
    }
    return false;
}

static int64_t element_count(const footprint *print) {
    int64_t count = 1;
    for (int axis = 0; axis < print->rank; axis++) {
        count *= print->extent[axis];
    }
    return count;
}

static int64_t element_bit(const footprint *print, int64_t number) {
    int64_t bit = print->first_bit;
    for (int axis = 0; axis < print->rank; axis++) {
        bit += number % print->extent[axis] * print->step[axis];
        number /= print->extent[axis];
    }
    return bit;
}

static bool disjoint_pair_by_pair(const footprint *a, const footprint *b) {
    const int64_t a_count = element_count(a);
    const int64_t b_count = element_count(b);
    if (a_count > MAX_PAIRS / b_count) {
        return false;
    }
    for (int64_t pair = 0; pair < a_count * b_count; pair++) {
        const int64_t gap = element_bit(b, pair / a_count) - element_bit(a, pair % a_count);
        if (gap < a->width_bits && -gap < b->width_bits) {
            return false;
        }
    }
    return true;
}

static void drop_outermost(footprint *print) {
    print->rank--;
    memmove(print->step, print->step + 1, (size_t)print->rank * sizeof print->step[0]);
    memmove(print->extent, print->extent + 1, (size_t)print->rank * sizeof print->extent[0]);
}

/* If both footprints repeat at the same outermost pitch, and one period holds a repeat of each,
 * then comparing that period is enough. This reduces them to it, or returns false. */
static bool reduce_to_one_period(footprint *a, footprint *b) {
    if (a->rank == 0 || b->rank == 0 || a->step[0] != b->step[0]) {
        return false;
    }
    const int64_t pitch = a->step[0];
    drop_outermost(a);
    drop_outermost(b);
    int64_t gap = pvi_modulo(b->first_bit - a->first_bit, pitch);
    if (gap + span_modulo(b, 0) > pitch) {
        gap -= pitch;
    }
    b->first_bit = a->first_bit + gap;
    return pvi_max(span_modulo(a, 0), gap + span_modulo(b, 0)) - pvi_min(gap, 0) <= pitch;
}

static bool footprints_disjoint(footprint a, footprint b) {
    do {
        if (disjoint_by_some_pitch(&a, &b) || disjoint_by_some_pitch(&b, &a) ||
            disjoint_pair_by_pair(&a, &b)) {
            return true;
        }
    } while (reduce_to_one_period(&a, &b));
    return false;
}

/* Grows each element to every byte that it might touch. */
static void widen_to_bytes(footprint *print) {
    int64_t alignment = 8;
    for (int axis = 0; axis < print->rank; axis++) {
        while (print->step[axis] % alignment != 0) {
            alignment /= 2;
        }
    }
    const int64_t earliest = pvi_modulo(print->first_bit, alignment);
    const int64_t before = earliest + 8 - alignment;
    const int64_t after = 7 - pvi_modulo(earliest + print->width_bits - 1, alignment);
    print->first_bit -= before;
    print->width_bits += before + after;
}

/* Tests two views whose spans intersect. It is not inlined, since most small calls skip it. */
__attribute__((noinline)) static bool disjoint_though_interleaved(const pv_view *a,
                                                                  const pvi_measure *a_measure,
                                                                  const pv_view *b,
                                                                  const pvi_measure *b_measure) {
    const uintptr_t a_base = (uintptr_t)a->data;
    const uintptr_t b_base = (uintptr_t)b->data;
    footprint a_print = footprint_of(a, a_measure->first_bit);
    footprint b_print = footprint_of(b, 8 * (int64_t)(b_base - a_base) + b_measure->first_bit);
    if ((a->dtype ^ b->dtype) & PV_BE) {
        /* The two number a byte's bits from opposite ends, so only whole bytes compare. */
        widen_to_bytes(&a_print);
        widen_to_bytes(&b_print);
    }
    return footprints_disjoint(a_print, b_print);
}

bool pvi_views_disjoint(const pv_view *a, const pvi_measure *a_measure, const pv_view *b,
                        const pvi_measure *b_measure) {
    const uintptr_t a_base = (uintptr_t)a->data;
    const uintptr_t b_base = (uintptr_t)b->data;
    if (a_base + (uintptr_t)((a_measure->end_bit + 7) >> 3) <=
            b_base + (uintptr_t)(b_measure->first_bit >> 3) ||
        b_base + (uintptr_t)((b_measure->end_bit + 7) >> 3) <=
            a_base + (uintptr_t)(a_measure->first_bit >> 3)) {
        return true;
    }
    return disjoint_though_interleaved(a, a_measure, b, b_measure);
}

bool pvi_views_coincide(const pv_view *a, const pv_view *b) {
    if (a->data != b->data || a->bit_offset != b->bit_offset ||
        pv_dtype_bits(a->dtype) != pv_dtype_bits(b->dtype)) {
        return false;
    }
    for (int axis = 0; axis < a->rank; axis++) {
        if (a->extent[axis] > 1 && pv_view_step_bits(a, axis) != pv_view_step_bits(b, axis)) {
            return false;
        }
    }
    /* In the other bit order, a component that is not whole bytes lies on other bits. */
    return !((a->dtype ^ b->dtype) & PV_BE) ||
           (is_whole_bytes(a) && pv_dtype_bits(pv_dtype_component(a->dtype)) % 8 == 0);
}
