/* Validating a view. The same pass measures it: how many elements it has, and which bits they
 * span. */
#ifndef PVI_VIEW_CHECK_H
#define PVI_VIEW_CHECK_H

#include "base/error.h"
#include "base/integers.h"

#include <pitchview/view.h>

/* A view's number of elements, and its span: from its lowest bit to just past its highest, counted
 * from the start of its `data`. With no elements, all three are 0. */
typedef struct pvi_measure {
    int64_t count;
    int64_t first_bit;
    int64_t end_bit;
} pvi_measure;

/* Bit spans stay below this, far beyond any address space, so that sums of a few cannot overflow.
 */
#define PVI_MAX_SPAN_BITS ((int64_t)1 << 60)

/* Checks and measures any view. `name` is what a message calls it. */
pv_status pvi_view_measure(const pv_view *view, const char *name, pvi_measure *measure);

/* The same for a view that is written, which must also be writable and not overlap itself. */
pv_status pvi_view_measure_output(const pv_view *view, const char *name, pvi_measure *measure);

/* Checks a view whose elements the CPU is about to touch. */
pv_status pvi_view_check_on_host(const pv_view *view);

/* Checks such a view and an index, and gives the element's position in bits from `data`. */
pv_status pvi_view_find_element(const pv_view *view, const int64_t *index, int64_t *bit);

pv_status pvi_check_rank(int32_t rank, const char *name);

static inline void pvi_view_set_step(pv_view *view, int axis, int64_t step_bits) {
    view->pitch[axis] = step_bits >> 3;
    view->pitch_bits[axis] = (uint8_t)(step_bits & 7);
}

/* Gives a view of valid type, rank and extents the steps of a dense array. */
pv_status pvi_view_set_dense_steps(pv_view *view);

/* Formats extents as "[2, 3]" into `text`, for messages. */
enum {
    PVI_SHAPE_TEXT_BYTES = 24 * PV_MAX_RANK
};
const char *pvi_shape_text(const pv_view *view, char text[PVI_SHAPE_TEXT_BYTES]);

const char *pvi_space_name(pv_space space);

#endif
