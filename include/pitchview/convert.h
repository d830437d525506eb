/** @file
 * The conversions, copy and fill.
 */
#ifndef PITCHVIEW_CONVERT_H
#define PITCHVIEW_CONVERT_H

#include <pitchview/device.h>
#include <pitchview/options.h>

/** @defgroup converting Converting, copying and filling
 * `dst` and `src` have equal extents, unless padding or an index says otherwise, and both are
 * complex or neither is. Only the bits of `dst`'s elements change. The views may overlap: the
 * result is as if the inputs were read first. `opt` may be NULL. All memory stays the caller's.
 *
 * **Waiting.** If `src` or `dst` is device or managed memory, the call runs on that GPU in stream
 * order and returns without waiting, so its memory must last until the stream gets there. A
 * pageable (#PV_HOST) operand is done with on return, for which the call may block. Otherwise the
 * call runs on the CPU and is complete on return; with a pinned or managed operand it first waits
 * for the stream.
 *
 * **Errors.** A bad view or option gives #PV_ERR_ARGUMENT, #PV_ERR_TYPE, #PV_ERR_SHAPE or
 * #PV_ERR_RANGE, and nothing is written. Running can give #PV_ERR_NO_DEVICE, #PV_ERR_MEMORY or
 * #PV_ERR_CUDA, and #PV_ERR_UNSUPPORTED for what a CUDA graph cannot capture.
 * @{ */

/** Rounds each element's exact value once to `dst`'s type. Integers saturate. */
PV_API pv_status pv_convert(const pv_view *dst, const pv_view *src, const pv_options *opt,
                            pv_stream stream);

/** pv_convert() from an integer type to one at least as wide. */
PV_API pv_status pv_unpack(const pv_view *dst, const pv_view *src, const pv_options *opt,
                           pv_stream stream);

/** pv_convert() from an integer type to one at most as wide. */
PV_API pv_status pv_pack(const pv_view *dst, const pv_view *src, const pv_options *opt,
                         pv_stream stream);

/** Computes `(x - zero_point) * scale + offset`, then converts. With levels, `x` is
 * `levels[code]`. Each step rounds once, in `f32`, or in `f64` if either type is 64 bits wide.
 * Between integers, whole offsets with no scale are exact. */
PV_API pv_status pv_promote(const pv_view *dst, const pv_view *src, const pv_options *opt,
                            pv_stream stream);

/** The inverse of pv_promote(): `t = (x - offset) / scale`, then `clamp(round(t) + zero_point)`.
 * To a float type, to `i1` or to levels, it converts `t + zero_point`. */
PV_API pv_status pv_quantize(const pv_view *dst, const pv_view *src, const pv_options *opt,
                             pv_stream stream);

/** Copies each element's bits between views of the same type. Only this call spans two GPUs. */
PV_API pv_status pv_copy(const pv_view *dst, const pv_view *src, pv_stream stream);

/** Sets each element to `value`, converted as by pv_convert(). An imaginary part is 0. */
PV_API pv_status pv_fill(const pv_view *dst, double value, pv_stream stream);

/** A conversion chosen at run time: one of #pv_op_code. */
typedef int32_t pv_op;

/** The values of #pv_op. */
enum pv_op_code {
    PV_OP_CONVERT = 0,  /**< pv_convert() */
    PV_OP_UNPACK = 1,   /**< pv_unpack() */
    PV_OP_PACK = 2,     /**< pv_pack() */
    PV_OP_PROMOTE = 3,  /**< pv_promote() */
    PV_OP_QUANTIZE = 4, /**< pv_quantize() */
    /** pv_copy(). Its only options are padding, indices, `threads` and #PV_SPECIALIZE. */
    PV_OP_COPY = 5,
    /** pv_quantize_auto(). It needs a method, so only a #pv_job takes it. */
    PV_OP_QUANTIZE_AUTO = 6,
    PV_OP_DECODE = 7, /**< pv_decode(). It needs a format, so only a #pv_job takes it. */
    PV_OP_ENCODE = 8  /**< pv_encode(), likewise. */
};

/** Does what the function that `op` names does. */
PV_API pv_status pv_run(pv_op op, const pv_view *dst, const pv_view *src, const pv_options *opt,
                        pv_stream stream);

/** The values of pv_explanation::path: the classes of layout. */
enum pv_path {
    PV_PATH_EMPTY = 0,  /**< There are no elements. */
    PV_PATH_ROWS = 1,   /**< Both sides are dense along the same axis. */
    PV_PATH_TILED = 2,  /**< The two sides run along different axes. */
    PV_PATH_GENERAL = 3 /**< One side has gaps between all its elements. */
};

/** How a call would run. */
typedef struct pv_explanation {
    int32_t path;      /**< One of #pv_path. */
    int32_t device;    /**< The GPU that would run it, or -1 for the CPU. */
    int32_t rank;      /**< The axes left after merging. */
    uint8_t staged;    /**< 1 if pageable memory would cross the bus through staging. */
    uint8_t temporary; /**< 1 if overlap would take a full-size temporary. */
    /** 1 if the kernel is compiled for the job. Where that failed for a plan, `reason` says why.
     * pv_explain() assumes that it would succeed. */
    uint8_t compiled;
    uint8_t reserved_bytes[1]; /**< Zero. */
    int64_t row_length;        /**< Components along the innermost merged axis. */
    /** The name of the kernel that does most of the work, such as "gpu.rows" or "cpu.pipeline"; ""
     * if there are no elements. This text and the next are static, and may change in any version.
     */
    const char *kernel;
    const char *reason;   /**< Why no faster kernel takes the job, or "" if there is none. */
    int64_t launches;     /**< Kernel launches on a GPU, before any staging; 0 on the CPU. */
    uint64_t reserved[1]; /**< Zero. */
} pv_explanation;

/** Checks and plans a call as pv_run() would, and reports the plan in `*out`. It touches neither
 * the data nor a GPU, and does not wait. */
PV_API pv_status pv_explain(pv_explanation *out, pv_op op, const pv_view *dst, const pv_view *src,
                            const pv_options *opt);

/** @} */

#endif
