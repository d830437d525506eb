/* The codes of a host view's components, read and written with none of the library's code. */
#ifndef PVT_CODES_H
#define PVT_CODES_H

#include <pitchview/view.h>

/* A walk over the components of a view that is not empty, in row-major order:
 * `pvt_cursor at = {0}; do { ... } while (pvt_advance(&at, view));` */
typedef struct pvt_cursor {
    int64_t index[PV_MAX_RANK];
    int part;       /* 1 for an imaginary component */
    int64_t number; /* of components before this one */
} pvt_cursor;

static inline bool pvt_advance(pvt_cursor *at, const pv_view *view) {
    at->number++;
    at->part = pv_dtype_is_complex(view->dtype) ? 1 - at->part : 0;
    if (at->part == 1) {
        return true;
    }
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (++at->index[axis] < view->extent[axis]) {
            return true;
        }
        at->index[axis] = 0;
    }
    return false;
}

static inline int pvt_code_bits(pv_dtype dtype) {
    return pv_dtype_bits(pv_dtype_component(dtype));
}

static inline int64_t pvt_component_count(const pv_view *view) {
    return pv_view_count(view) * (pv_dtype_is_complex(view->dtype) ? 2 : 1);
}

uint64_t pvt_get(const pv_view *view, const pvt_cursor *at);

/* Bits of `code` above the type's width are dropped. */
void pvt_put(const pv_view *view, const pvt_cursor *at, uint64_t code);

/* It holds every value of every integer type, and their sums. */
__extension__ typedef __int128 pvt_wide;

/* The value of an integer type's code, and the code of a value that the type holds. */
pvt_wide pvt_integer_of(pv_dtype dtype, uint64_t code);
uint64_t pvt_code_of_integer(pv_dtype dtype, pvt_wide value);

pvt_wide pvt_lowest_integer(pv_dtype dtype);
pvt_wide pvt_highest_integer(pv_dtype dtype);

/* Whether the components are `i1`, which has no 0. */
static inline bool pvt_is_sign(pv_dtype dtype) {
    return pv_dtype_kind(dtype) == PV_KIND_INT && pvt_code_bits(dtype) == 1;
}

/* calloc() that aborts where it fails, and takes a count of 0. */
void *pvt_new_zeros(int64_t count, size_t size_bytes);

/* A dense, zeroed view with the extents of `shape`. The caller frees its `data`. */
pv_view pvt_new_array(const pv_view *shape, pv_dtype dtype);

/* The library's scalar codec: a code's value, and the code nearest to a value, saturating. */
double pvt_value_of(pv_dtype dtype, uint64_t code);
uint64_t pvt_code_of(pv_dtype dtype, double value);

#endif
