/** @file
 * The options of a conversion.
 */
#ifndef PITCHVIEW_OPTIONS_H
#define PITCHVIEW_OPTIONS_H

#include <pitchview/view.h>

/** @defgroup options Scales, rounding and other options
 * @{ */

/** The values of pv_param::kind. */
enum pv_param_kind {
    PV_PARAM_ABSENT = 0, /**< The step that would use it is skipped. */
    PV_PARAM_VALUE = 1,  /**< One number for every element. */
    PV_PARAM_VIEW = 2    /**< An array of numbers. */
};

/** A scale, zero point or offset. Write one with #PV_VALUE, #PV_ARRAY or #PV_BLOCKS. Those are
 * brace initializers, so in C an assignment reads `opt.scale = (pv_param)PV_VALUE(0.5)`.
 *
 * A view is real, of any type, and has rank 0 or the source's rank. On an axis of extent `n` it has
 * one entry, or `ceil(n / block)`. It must be addressable where the call runs; pinned memory serves
 * the CPU and the GPU. An entry applies to both components of a complex element. */
typedef struct pv_param {
    int32_t kind;               /**< One of #pv_param_kind. */
    uint32_t reserved;          /**< Must be zero. */
    double value;               /**< The number, for #PV_PARAM_VALUE; otherwise 0. */
    const pv_view *view;        /**< The array, for #PV_PARAM_VIEW; otherwise NULL. */
    int64_t block[PV_MAX_RANK]; /**< Elements that share an entry, on each axis; 0 means 1. */
} pv_param;

/* clang-format off */
/** Initializes a #pv_param to a number: `.scale = PV_VALUE(0.5)`. */
#define PV_VALUE(number) {PV_PARAM_VALUE, 0, (double)(number), NULL, {0}}

/** Initializes a #pv_param to an array whose axes of extent 1 repeat: `PV_ARRAY(&scales)`. */
#define PV_ARRAY(view) {PV_PARAM_VIEW, 0, 0.0, (view), {0}}

/** Initializes a #pv_param to an array with a block size on each axis:
 * `PV_BLOCKS(&scales, 1, 32)`. The last block on an axis may be short. */
#define PV_BLOCKS(view, ...) {PV_PARAM_VIEW, 0, 0.0, (view), {__VA_ARGS__}}
/* clang-format on */

/** The values of pv_options::rounding. The first five apply to integer destinations. */
enum pv_rounding {
    PV_ROUND_EVEN = 0,      /**< To nearest, ties to even. */
    PV_ROUND_AWAY = 1,      /**< To nearest, ties away from zero. */
    PV_ROUND_ZERO = 2,      /**< Toward zero. */
    PV_ROUND_DOWN = 3,      /**< Toward minus infinity. */
    PV_ROUND_UP = 4,        /**< Toward plus infinity. */
    PV_ROUND_STOCHASTIC = 5 /**< At random, unbiased; also to floats of at most 16 bits. */
};

/** The bits of pv_options::flags. */
enum pv_option_flag {
    /** pv_promote() negates its result's imaginary part, and the other calls their input's. */
    PV_CONJUGATE = 1,
    /** pv_unpack() multiplies by 2^(width difference), and pv_pack() divides and floors. Both
     * types are signed or both unsigned; `i1` counts as 2 bits wide. */
    PV_ALIGN_MSB = 2,
    /** A signed integer clamps to -max..max. */
    PV_SYMMETRIC = 4,
    /** pv_quantize() multiplies by the scale, and pv_promote() divides by it. */
    PV_SCALE_IS_GAIN = 8,
    /** An 8-bit float overflows to Inf where it has one, and otherwise to NaN. */
    PV_NO_SATURATE = 16,
    /** Arithmetic is in `f64`, whatever the types. */
    PV_MATH_F64 = 32,
    /** A call on a GPU compiles a kernel for the job's shape when it first meets that shape, as a
     * plan always does. The bits are the same. Every op takes it; the CPU and batches ignore it. */
    PV_SPECIALIZE = 64,
    /** `dst` may be longer than `src` on any axis, and the rest of it gets pv_options::pad_value.
     * Parameters have `src`'s shape. */
    PV_PAD = 128,
    /** pv_options::missing stands for no data. */
    PV_MISSING = 256
};

/** Options; a zeroed struct, or NULL, means the defaults.
 *
 * The same options take an array through pv_quantize() and back through pv_promote(), so promote
 * ignores those that only shape the writing: the rounding and its seed, `clipped`, #PV_SYMMETRIC
 * and #PV_NO_SATURATE. The struct, the views that it points to and `levels` are copied before a
 * call returns; the data behind those views is read in stream order. */
typedef struct pv_options {
    pv_param scale;        /**< For pv_promote() and pv_quantize(). */
    pv_param zero_point;   /**< Likewise; it may be fractional. */
    pv_param offset;       /**< Likewise. */
    pv_param global_scale; /**< A number or rank-0 view that multiplies `scale`, rounding once. */

    /** The value of each raw code of an integer type of at most 8 bits: finite, in any order, in
     * host memory. Quantizing picks the nearest, the lower of two at a tie, and the lowest code
     * among equal levels. */
    const float *levels;

    /** A second view, unsigned and of the same extents, with the low bits of each code of the
     * packed side: `code = high << n | low`, at most 32 bits in all. The packed side is `src` for
     * unpack and promote, `dst` for pack and quantize, and the narrower one for convert. It is in
     * that side's memory space. */
    const pv_view *low_bits;

    /** A rank-0, aligned `u64` view, addressable like a parameter. The call atomically adds the
     * number of components that were NaN or out of range after rounding. Calls that share a counter
     * at the same time must all run on the CPU, or all on one GPU. */
    const pv_view *clipped;

    uint64_t seed;        /**< Keys stochastic rounding. */
    uint64_t first_index; /**< The first component's index in the whole, for work in chunks. */
    int32_t level_count;  /**< The length of `levels`, which must be 2^bits. */
    int32_t rounding;     /**< One of #pv_rounding. */
    uint32_t flags;       /**< Bits of #pv_option_flag. */
    int32_t threads;      /**< CPU threads: 0 picks by size, and 1 uses the caller's alone. */

    /** With #PV_PAD, what the rest of `dst` is set to, as by pv_fill(); otherwise 0. With
     * #PV_MISSING, NaN gives `missing`. */
    double pad_value;

    /** A rank-1 view of integers, addressable like a parameter. Along `index_axis`, step `k` reads
     * `src` at `src_index[k]` and writes `dst` at `dst_index[k]`. A side with no index has one
     * position for each step. Parameters and `low_bits` have the shape of the packed side, and are
     * indexed as it is; at equal widths, the parameters follow `src`.
     *
     * A negative index skips its step. One that is too large gives #PV_ERR_RANGE on the CPU, before
     * anything is written. A GPU skips that step, and adds 1 to `clipped`, in any op. */
    const pv_view *src_index;

    /** See `src_index`. The steps that it places may not share a byte. Where it repeats, each
     * element gets one of the values. */
    const pv_view *dst_index;

    /** For pv_convert() and pv_promote() from an integer type of at most 16 bits: a real rank-1
     * view of 2^bits entries, addressable like a parameter. `table[raw code]` is converted in place
     * of each source value, as if `src` had the table's type. */
    const pv_view *table;

    /** With #PV_MISSING, the integer that stands for no data; otherwise 0. In an integer `src` it
     * is read as NaN, and NaN is written to an integer `dst` as it. If it is at an end of `dst`'s
     * range, other data clamps short of it. An integer `dst` must hold it, and otherwise `src`
     * must be an integer type that does. For `u64`, its bits are taken. */
    int64_t missing;

    int32_t index_axis;     /**< The axis of the indices, from 0; without them, 0. */
    uint32_t reserved_half; /**< Must be zero. */
    uint64_t reserved[2];   /**< Must be zero. */
} pv_options;

/** @} */

#endif
