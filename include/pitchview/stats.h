/** @file
 * Statistics of an array: its minimum, maximum, mean, deviation and count.
 */
#ifndef PITCHVIEW_STATS_H
#define PITCHVIEW_STATS_H

#include <pitchview/device.h>
#include <pitchview/options.h>

/** @defgroup stats Statistics
 * @{ */

/** Where pv_measure() puts its results. Zero it, and set at least one view.
 *
 * The views have one shape: rank 0 for the whole array, or the source's rank with extent 1 on the
 * axes to reduce and the source's extent on the others. Each has any real type and layout, is
 * stored as by pv_convert(), and must be addressable where the call runs, like a #pv_param. They
 * must not overlap each other or the source. */
typedef struct pv_stats {
    const pv_view *min;   /**< The least value. A zero is stored as +0. */
    const pv_view *max;   /**< The greatest value, likewise. */
    const pv_view *mean;  /**< The arithmetic mean. */
    const pv_view *std;   /**< The population's standard deviation, as NumPy's with `ddof=0`. */
    const pv_view *count; /**< How many values were not left out. */
    uint64_t reserved[3]; /**< Must be zero. */
} pv_stats;

/** Fills the views of `out` in one pass over `src`, which is real. It runs on the GPU if `src` is
 * device or managed memory. Ownership, waiting and errors are as for @ref converting.
 *
 * NaN is left out, and so with #PV_MISSING is the value `missing`, which `src`'s type must hold.
 * Inf counts as it does in NumPy. With nothing to count, the other four are NaN.
 *
 * `min`, `max` and `count` are exact. `mean` and `std` are summed in integers or `f64`, and lose
 * nothing to a large mean. They repeat exactly on one device, with any number of threads, but may
 * differ in the last places between devices.
 *
 * Of the options it takes `levels`, `low_bits`, `missing`, `threads`, #PV_MISSING, #PV_MATH_F64 and
 * #PV_SPECIALIZE, and refuses the others. With levels, `missing` names a code by its integer value.
 */
PV_API pv_status pv_measure(const pv_stats *out, const pv_view *src, const pv_options *opt,
                            pv_stream stream);

/** @} */

#endif
