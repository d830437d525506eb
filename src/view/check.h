/* Validating a view, and measuring it on the way. */
#ifndef PVI_VIEW_CHECK_H
#define PVI_VIEW_CHECK_H

#include "base/error.h"
#include "base/integers.h"

#include <pitchview/view.h>

/* Bit positions count from the start of the view's `data`. With no elements, both are 0. */
typedef struct pvi_measure {
    int64_t count;
    int64_t first_bit;
    int64_t end_bit;
} pvi_measure;

/* Bit spans stay below this, far beyond any address space, so that sums of a few cannot overflow.
 */
#define PVI_MAX_SPAN_BITS ((int64_t)1 << 60)

/* `name` is how a message calls the view. */
pv_status pvi_view_measure(const pv_view *view, const char *name, pvi_measure *measure);

/* What any view must pass, and also that it is writable and does not overlap itself. */
pv_status pvi_view_measure_output(const pv_view *view, const char *name, pvi_measure *measure);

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
