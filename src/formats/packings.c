/* The table of camera packings, and finding one by its name. */
#include "formats/packings.h"

#include "base/error.h"
#include "base/integers.h"

#include <inttypes.h>
#include <strings.h>

/* clang-format off */
static const pvi_packing packings[] = {
    /*               group          high  low
     * name          pixels  bytes  step  bits  start  step */
    {"raw10",        4,      5,     8,    2,    32,    2},
    {"raw12",        2,      3,     8,    4,    16,    4},
    {"raw14",        4,      7,     8,    6,    32,    6},
    {"mono10packed", 2,      3,     16,   2,    8,     4},
    {"mono12packed", 2,      3,     16,   4,    8,     4},
};
/* clang-format on */

pv_status pvi_find_packing(const pvi_packing **packing, const char *name) {
    PVI_TRY(pvi_require(name, "packing"));
    for (size_t i = 0; i < sizeof packings / sizeof packings[0]; i++) {
        if (strcasecmp(name, packings[i].name) == 0) {
            *packing = &packings[i];
            return PV_OK;
        }
    }
    return PVI_FAIL(PV_ERR_TYPE,
                    "packing is \"%.40s\"; use raw10, raw12, raw14, mono10packed or mono12packed",
                    name);
}

pv_status pvi_packing_row_bytes(const pvi_packing *packing, int64_t width, int64_t *row_bytes) {
    if (width < 0) {
        return PVI_FAIL(PV_ERR_SHAPE, "width is %" PRId64 "; it must be 0 or more", width);
    }
    if (!pvi_mul_fits(pvi_ceil_div(width, packing->group_pixels), packing->group_bytes,
                      row_bytes)) {
        return PVI_FAIL(PV_ERR_RANGE, "width is %" PRId64 "; a row's bytes must fit int64_t",
                        width);
    }
    return PV_OK;
}
