/* Whether two valid views, neither of them empty, can share bits. */
#ifndef PVI_VIEW_OVERLAP_H
#define PVI_VIEW_OVERLAP_H

#include "view/check.h"

/* True only when it is certain. Layouts that interleave in ways it cannot follow give false. */
bool pvi_views_disjoint(const pv_view *a, const pvi_measure *a_measure, const pv_view *b,
                        const pvi_measure *b_measure);

/* Whether two views of equal extents give each element the same bits, so that it can be converted
 * where it lies. */
bool pvi_views_coincide(const pv_view *a, const pv_view *b);

#endif
