/** @file
 * Views to and from DLPack tensors. It is optional, and needs your own `dlpack.h`, 0.6 or later.
 */
#ifndef PITCHVIEW_DLPACK_H
#define PITCHVIEW_DLPACK_H

#include <pitchview/device.h>
#include <pitchview/view.h>

/* A dlpack.h from another path, such as PyTorch's, serves if it is included first. */
#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/** @defgroup dlpack Sharing arrays through DLPack
 * These functions are inline, in pitchview/dlpack.h. None copies or touches an array's data, and
 * none waits: ordering work on a GPU between the two libraries is up to the caller.
 *
 * A type or device that the other side lacks gives #PV_ERR_TYPE or #PV_ERR_UNSUPPORTED, and a
 * layout that DLPack cannot express #PV_ERR_SHAPE; the message names it. A bad view or shape fails
 * as in pv_view_check(). A call that fails leaves its outputs alone. @ref manual-interop "The
 * manual" lists what crosses.
 * @{ */

/** Called once with its context when the receiver of a tensor is done with the memory. */
typedef void (*pv_release_fn)(void *context);

/** @cond INTERNAL */

__attribute__((format(printf, 2, 3))) static inline void pv_dl_error_(pv_status status,
                                                                      const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pv_set_error(status, message);
}

/* A macro, so that compilers see which value comes back. */
#define PV_DL_FAIL_(status, ...) (pv_dl_error_(status, __VA_ARGS__), (status))

/* The type that a DLPack code and width stand for, or 0. The codes after kDLComplex are numbers
 * because older headers have no names for them. */
static inline pv_dtype pv_dl_type_(int code, int bits) {
    static const struct {
        int code;
        pv_dtype dtype;
    } named[] = {
        {kDLFloat, PV_F16},    {kDLFloat, PV_F32},    {kDLFloat, PV_F64},    {kDLBfloat, PV_BF16},
        {kDLComplex, PV_CF16}, {kDLComplex, PV_CF32}, {kDLComplex, PV_CF64}, {6 /* bool */, PV_U8},
        {10, PV_E4M3FN},       {11, PV_E4M3FNUZ},     {12, PV_E5M2},         {13, PV_E5M2FNUZ},
        {14, PV_E8M0},         {15, PV_E2M3},         {16, PV_E3M2},         {17, PV_E2M1},
    };
    for (size_t i = 0; i < sizeof named / sizeof named[0]; i++) {
        if (named[i].code == code && pv_dtype_bits(named[i].dtype) == bits) {
            return named[i].dtype;
        }
    }
    /* DLPack does not say how 12-bit elements, for one, lie in memory. */
    if (bits > 8 && bits % 8 != 0) {
        return 0;
    }
    if (code == kDLUInt) {
        return pv_uint(bits);
    }
    return code == kDLInt && bits > 1 ? pv_int(bits) : 0;
}

static inline pv_status pv_dl_import_type_(pv_dtype *out, DLDataType type) {
    if (type.code == kDLInt && type.bits == 1) {
        return PV_DL_FAIL_(
            PV_ERR_TYPE,
            "DLPack's int1 holds 0 and -1, and i1 holds -1 and +1; pass the bits as uint1");
    }
    *out = pv_dl_type_(type.code, type.bits);
    if (*out == 0 || type.lanes == 0) {
        return PV_DL_FAIL_(PV_ERR_TYPE, "no type matches DLPack's code %d, bits %d, lanes %d",
                           type.code, type.bits, type.lanes);
    }
    return PV_OK;
}

static inline pv_status pv_dl_export_type_(DLDataType *out, pv_dtype dtype) {
    out->bits = (uint8_t)pv_dtype_bits(dtype);
    out->lanes = 1;
    /* The lowest code wins, so u8 is not exported as bool. */
    for (out->code = 0; out->code < UINT8_MAX; out->code++) {
        if (pv_dl_type_(out->code, out->bits) == dtype) {
            return PV_OK;
        }
    }
    const char *way_out = "convert it to a wider type";
    if (dtype & PV_BE) {
        way_out = "convert it to a little-endian type";
    } else if (pv_dtype_is_complex(dtype)) {
        way_out = "export its components, from pv_view_as_real()";
    } else if (dtype == PV_I1) {
        way_out = "its int1 holds 0 and -1, so reinterpret the bits as u1";
    }
    char name[PV_DTYPE_NAME_SIZE];
    return PV_DL_FAIL_(PV_ERR_TYPE, "DLPack has no %s; %s", pv_dtype_name(dtype, name), way_out);
}

/* For the spaces up to PV_MANAGED. */
static inline DLDeviceType pv_dl_device_type_(pv_space space) {
    static const DLDeviceType cuda[] = {kDLCPU, kDLCUDAHost, kDLCUDA, kDLCUDAManaged};
    static const DLDeviceType hip[] = {kDLCPU, kDLROCMHost, kDLROCM, kDLROCM};
    return space != PV_HOST && strcmp(pv_gpu_platform(), "hip") == 0 ? hip[space] : cuda[space];
}

/* DLPack numbers only device memory. */
static inline DLDevice pv_dl_device_(const pv_view *view) {
    DLDevice device;
    device.device_type = pv_dl_device_type_(view->space);
    const bool is_numbered = device.device_type == kDLCUDA || device.device_type == kDLROCM;
    device.device_id = is_numbered ? view->device : 0;
    return device;
}

static inline pv_status pv_dl_import_device_(pv_view *view, DLDevice device) {
    for (view->space = PV_HOST; view->space <= PV_MANAGED; view->space++) {
        if (pv_dl_device_type_(view->space) == device.device_type) {
            view->device = view->space >= PV_DEVICE ? device.device_id : 0;
            return PV_OK;
        }
    }
    return PV_DL_FAIL_(PV_ERR_UNSUPPORTED, "DLPack device type %d is neither the CPU nor %s",
                       (int)device.device_type,
                       pv_dl_device_type_(PV_DEVICE) == kDLROCM ? "ROCm" : "CUDA");
}

static inline void pv_dl_set_axis_(pv_view *view, int32_t axis, int64_t extent, int64_t step_bits) {
    view->extent[axis] = extent;
    view->pitch[axis] = step_bits >> 3;
    view->pitch_bits[axis] = (uint8_t)(step_bits & 7);
}

/* CuPy 14 divides a negative stride by the item's size as an unsigned number. Multiplied back, such
 * a stride wraps round to the true one; taken as it stands, it would overflow. */
static inline int64_t pv_dl_stride_(int64_t stride, int64_t item_bits) {
    const int64_t item_bytes = item_bits / 8;
    if (stride <= 0 || item_bytes < 2 || (uint64_t)stride > UINT64_MAX / (uint64_t)item_bytes) {
        return stride;
    }
    const uint64_t bytes_back = 0 - (uint64_t)stride * (uint64_t)item_bytes;
    const bool wrapped = bytes_back >> 48 == 0 && bytes_back % (uint64_t)item_bytes == 0;
    return wrapped ? -(int64_t)bytes_back / item_bytes : stride;
}

/* A vector's lanes become a last axis. `padded` rounds each vector up to whole bytes. */
static inline pv_status pv_dl_import_axes_(pv_view *view, const DLTensor *tensor, bool padded) {
    const int lanes = tensor->dtype.lanes;
    const int most_axes = PV_MAX_RANK - (lanes > 1 ? 1 : 0);
    if (tensor->ndim < 0 || tensor->ndim > most_axes) {
        return PV_DL_FAIL_(PV_ERR_SHAPE, "the tensor's ndim is %d; it must be 0 to %d",
                           tensor->ndim, most_axes);
    }
    if (tensor->ndim > 0 && !tensor->shape) {
        return PV_DL_FAIL_(PV_ERR_ARGUMENT, "the tensor's shape is NULL");
    }
    view->rank = tensor->ndim;
    if (lanes > 1) {
        pv_dl_set_axis_(view, view->rank++, lanes, tensor->dtype.bits);
    }
    const int64_t packed_bits = (int64_t)tensor->dtype.bits * lanes;
    const int64_t item_bits = padded ? (packed_bits + 7) / 8 * 8 : packed_bits;
    int64_t step_bits = item_bits;
    for (int32_t axis = tensor->ndim - 1; axis >= 0; axis--) {
        const int64_t inner_extent = axis + 1 < tensor->ndim ? tensor->shape[axis + 1] : 1;
        if (tensor->strides
                ? __builtin_mul_overflow(item_bits, pv_dl_stride_(tensor->strides[axis], item_bits),
                                         &step_bits)
                : __builtin_mul_overflow(step_bits, inner_extent, &step_bits)) {
            return PV_DL_FAIL_(PV_ERR_RANGE, "the tensor's step on axis %d overflows", axis);
        }
        pv_dl_set_axis_(view, axis, tensor->shape[axis], step_bits);
    }
    return PV_OK;
}

static inline pv_status pv_dl_import_(pv_view *out, const DLTensor *tensor, uint32_t flags,
                                      bool padded) {
    if (!out || !tensor) {
        return PV_DL_FAIL_(PV_ERR_ARGUMENT, "%s is NULL", out ? "tensor" : "out");
    }
    pv_view view;
    memset(&view, 0, sizeof view);
    view.flags = flags;
    view.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    pv_status status = pv_dl_import_type_(&view.dtype, tensor->dtype);
    status = status ? status : pv_dl_import_device_(&view, tensor->device);
    status = status ? status : pv_dl_import_axes_(&view, tensor, padded);
    status = status ? status : pv_view_check(&view);
    if (status == PV_OK) {
        *out = view;
    }
    return status;
}

/* The arrays that an exported tensor points to, and how to release its memory. */
typedef struct pv_dl_export_ {
    DLTensor tensor;
    int64_t shape[PV_MAX_RANK];
    int64_t strides[PV_MAX_RANK];
    pv_release_fn release;
    void *context;
} pv_dl_export_;

/* PyTorch has `e2m1` only as pairs that fill a byte. */
static inline bool pv_dl_has_pairs_(const pv_view *view) {
    const int32_t last = view->rank - 1;
    bool has_pairs = view->dtype == PV_E2M1 && last >= 0 && view->extent[last] % 2 == 0 &&
                     pv_view_step_bits(view, last) == 4;
    for (int32_t axis = 0; axis < last; axis++) {
        has_pairs = has_pairs && (view->extent[axis] <= 1 || view->pitch_bits[axis] == 0);
    }
    return has_pairs;
}

static inline pv_status pv_dl_export_axes_(pv_dl_export_ *out, const pv_view *given) {
    pv_view items = *given;
    const pv_view *view = &items;
    if (pv_dl_has_pairs_(given)) {
        out->tensor.dtype.lanes = 2;
        pv_dl_set_axis_(&items, items.rank - 1, items.extent[items.rank - 1] / 2, 8);
    }
    const int32_t bits = pv_dtype_bits(view->dtype) * out->tensor.dtype.lanes;
    if (view->bit_offset != 0) {
        return PV_DL_FAIL_(PV_ERR_SHAPE,
                           "view's bit_offset is %d, but a DLPack tensor starts on a byte",
                           view->bit_offset);
    }
    const bool empty = pv_view_count(view) == 0;
    for (int32_t axis = 0; axis < view->rank; axis++) {
        const int64_t step_bits = pv_view_step_bits(view, axis);
        if (step_bits % bits != 0 && view->extent[axis] > 1 && !empty) {
            return PV_DL_FAIL_(PV_ERR_SHAPE,
                               "view's step on axis %d is %lld bits, but DLPack counts strides in "
                               "elements of %d; copy it to a dense array",
                               axis, (long long)step_bits, bits);
        }
        out->shape[axis] = view->extent[axis];
        out->strides[axis] = step_bits / bits;
    }
    return PV_OK;
}

/* Fills all but the tensor's two pointers, which depend on where the arrays end up. */
static inline pv_status pv_dl_describe_(pv_dl_export_ *out, const pv_view *view,
                                        bool can_say_read_only) {
    memset(out, 0, sizeof *out);
    const pv_status status = pv_view_check(view);
    if (status != PV_OK) {
        return status;
    }
    /* This code is compiled into the program, and a later library may accept more than it knows. */
    if (view->space > PV_MANAGED || (view->flags & ~(uint32_t)PV_READ_ONLY) != 0) {
        return PV_DL_FAIL_(PV_ERR_UNSUPPORTED,
                           "view has space %d and flags 0x%x, which are newer than the headers "
                           "that this program was compiled with",
                           view->space, view->flags);
    }
    if ((view->flags & PV_READ_ONLY) && !can_say_read_only) {
        return PV_DL_FAIL_(PV_ERR_UNSUPPORTED,
                           "view is PV_READ_ONLY, which only DLPack 1's versioned tensor can say; "
                           "use pv_view_to_dlpack(), or clear the flag");
    }
    out->tensor.data = pv_view_count(view) == 0 ? NULL : view->data;
    out->tensor.device = pv_dl_device_(view);
    out->tensor.ndim = view->rank;
    const pv_status typed = pv_dl_export_type_(&out->tensor.dtype, view->dtype);
    return typed ? typed : pv_dl_export_axes_(out, view);
}

/* Allocates a zeroed managed tensor of `size` bytes, and after it the record that it points to. */
static inline pv_status pv_dl_allocate_(void **managed, pv_dl_export_ **record, size_t size,
                                        const pv_view *view, bool can_say_read_only) {
    pv_dl_export_ described;
    const pv_status status = pv_dl_describe_(&described, view, can_say_read_only);
    if (status != PV_OK) {
        return status;
    }
    *managed = calloc(1, size + sizeof described);
    if (!*managed) {
        return PV_DL_FAIL_(PV_ERR_MEMORY, "out of memory for a DLPack tensor's description");
    }
    *record = (pv_dl_export_ *)(void *)((char *)*managed + size);
    **record = described;
    (*record)->tensor.shape = (*record)->shape;
    (*record)->tensor.strides = (*record)->strides;
    return PV_OK;
}

static inline void pv_dl_delete_(void *managed, const pv_dl_export_ *record) {
    if (record->release) {
        record->release(record->context);
    }
    free(managed);
}

static inline void pv_dl_delete_legacy_(DLManagedTensor *managed) {
    pv_dl_delete_(managed, (const pv_dl_export_ *)managed->manager_ctx);
}

#ifdef DLPACK_MAJOR_VERSION
static inline void pv_dl_delete_versioned_(DLManagedTensorVersioned *managed) {
    pv_dl_delete_(managed, (const pv_dl_export_ *)managed->manager_ctx);
}
#endif

/** @endcond */

/** Describes a tensor's memory, which stays its owner's, in `*out`. NULL strides mean row-major. */
static inline pv_status pv_view_from_dltensor(pv_view *out, const DLTensor *tensor) {
    return pv_dl_import_(out, tensor, 0, false);
}

/** Describes a writable view in `*out`, which then points to the caller's `shape` and `strides`.
 * Nothing is allocated. */
static inline pv_status pv_view_to_dltensor(DLTensor *out, int64_t shape[PV_MAX_RANK],
                                            int64_t strides[PV_MAX_RANK], const pv_view *view) {
    if (!out || !shape || !strides) {
        return PV_DL_FAIL_(PV_ERR_ARGUMENT, "%s is NULL", out ? "shape or strides" : "out");
    }
    pv_dl_export_ described;
    const pv_status status = pv_dl_describe_(&described, view, false);
    if (status == PV_OK) {
        memcpy(shape, described.shape, sizeof described.shape);
        memcpy(strides, described.strides, sizeof described.strides);
        *out = described.tensor;
        out->shape = shape;
        out->strides = strides;
    }
    return status;
}

/** pv_view_to_dlpack() for a receiver from before DLPack 1. The view must be writable. */
static inline pv_status pv_view_to_dlpack_legacy(DLManagedTensor **out, const pv_view *view,
                                                 pv_release_fn release, void *context) {
    if (!out) {
        return PV_DL_FAIL_(PV_ERR_ARGUMENT, "out is NULL");
    }
    void *managed = NULL;
    pv_dl_export_ *record = NULL;
    const pv_status status = pv_dl_allocate_(&managed, &record, sizeof **out, view, false);
    if (status == PV_OK) {
        record->release = release;
        record->context = context;
        *out = (DLManagedTensor *)managed;
        (*out)->dl_tensor = record->tensor;
        (*out)->manager_ctx = record;
        (*out)->deleter = pv_dl_delete_legacy_;
    }
    return status;
}

#ifdef DLPACK_MAJOR_VERSION

/** pv_view_from_dltensor() for a versioned tensor, with its read-only and padded flags. The caller
 * still owns the tensor, and calls its deleter when done with the view. It needs DLPack 1. */
static inline pv_status pv_view_from_dlpack(pv_view *out, const DLManagedTensorVersioned *tensor) {
    const uint64_t padded_flag = 4; /* It has had a name only since 1.1. */
    if (!tensor) {
        return PV_DL_FAIL_(PV_ERR_ARGUMENT, "tensor is NULL");
    }
    if (tensor->version.major != DLPACK_MAJOR_VERSION) {
        return PV_DL_FAIL_(PV_ERR_UNSUPPORTED, "the tensor is of DLPack version %u, not %d",
                           tensor->version.major, DLPACK_MAJOR_VERSION);
    }
    const bool read_only = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
    return pv_dl_import_(out, &tensor->dl_tensor, read_only ? PV_READ_ONLY : 0,
                         (tensor->flags & padded_flag) != 0);
}

/** Makes a versioned tensor of a view's memory. It needs DLPack 1.
 * @param out     Receives the tensor. Whoever ends up with it calls its deleter.
 * @param view    The array, whose memory must last until then.
 * @param release Called by the deleter, and not by a call that fails; may be NULL.
 * @param context What `release` is given, such as the #pv_buffer to free.
 * @return The errors of this topic, or #PV_ERR_MEMORY. */
static inline pv_status pv_view_to_dlpack(DLManagedTensorVersioned **out, const pv_view *view,
                                          pv_release_fn release, void *context) {
    if (!out) {
        return PV_DL_FAIL_(PV_ERR_ARGUMENT, "out is NULL");
    }
    void *managed = NULL;
    pv_dl_export_ *record = NULL;
    const pv_status status = pv_dl_allocate_(&managed, &record, sizeof **out, view, true);
    if (status == PV_OK) {
        record->release = release;
        record->context = context;
        *out = (DLManagedTensorVersioned *)managed;
        (*out)->version.major = DLPACK_MAJOR_VERSION;
        (*out)->version.minor = DLPACK_MINOR_VERSION;
        (*out)->flags = (view->flags & PV_READ_ONLY) ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
        (*out)->dl_tensor = record->tensor;
        (*out)->manager_ctx = record;
        (*out)->deleter = pv_dl_delete_versioned_;
    }
    return status;
}

#endif

/** @} */

#endif
