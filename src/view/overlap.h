/* Whether two valid views, neither of them empty, can share bits. */
#ifndef PVI_VIEW_OVERLAP_H
#define PVI_VIEW_OVERLAP_H

#include "view/check.h"

/* Whether two views are certain to share no bit. Layouts that interleave in a way that this cannot
 * prove disjoint give false. */
bool pvi_views_disjoint(const pv_view *a, const pvi_measure *a_measure, const pv_view *b,
                        const pvi_measure *b_measure);

/* Whether two views of equal extents put each element on the same bits, so that one can be
 * converted into the other in place. */
bool pvi_views_coincide(const pv_view *a, const pv_view *b);

#endif
