/** @file
 * Element types.
 */
#ifndef PITCHVIEW_DTYPE_H
#define PITCHVIEW_DTYPE_H

#include <pitchview/status.h>

#include <stdbool.h>

/** @defgroup types Naming element types
 * Memory is a stream of bits. By default bit 0 is the low bit of byte 0, and an element starts
 * with its lowest bit. With #PV_BE, bit 0 is the high bit of byte 0, and an element starts with its
 * highest bit. Nothing here allocates or waits.
 * @{ */

/** An element type: a constant such as #PV_U8, or the result of pv_uint(), pv_int() or
 * pv_dtype_parse(), combined by `|` with #PV_COMPLEX and #PV_BE. Zero is no type. */
typedef uint32_t pv_dtype;

/** How a component's bits stand for a number; see pv_dtype_kind(). */
enum pv_kind {
    PV_KIND_UINT = 1,      /**< Unsigned integers of 1 to 32, or 64, bits. */
    PV_KIND_INT = 2,       /**< Two's complement integers, and `i1`. */
    PV_KIND_F16 = 3,       /**< IEEE 754 binary16. */
    PV_KIND_BF16 = 4,      /**< bfloat16. */
    PV_KIND_F32 = 5,       /**< IEEE 754 binary32. */
    PV_KIND_F64 = 6,       /**< IEEE 754 binary64. */
    PV_KIND_E4M3FN = 7,    /**< 8 bits; NaN but no Inf. */
    PV_KIND_E5M2 = 8,      /**< 8 bits; NaN and Inf. */
    PV_KIND_E4M3FNUZ = 9,  /**< 8 bits; one NaN, no Inf, no -0. */
    PV_KIND_E5M2FNUZ = 10, /**< 8 bits; one NaN, no Inf, no -0. */
    PV_KIND_E2M3 = 11,     /**< 6 bits; all finite. */
    PV_KIND_E3M2 = 12,     /**< 6 bits; all finite. */
    PV_KIND_E2M1 = 13,     /**< 4 bits; all finite. */
    PV_KIND_E8M0 = 14,     /**< 8 bits; a power of two, or NaN. */
};

/** The common types, and the two modifiers. */
enum pv_dtype_constant {
    PV_COMPLEX = 0x4000, /**< Two adjacent components, real first: the prefix `c`. */
    PV_BE = 0x8000,      /**< Big-endian bits and bytes: the suffix `be`, as in `PV_U12 | PV_BE`. */
    PV_U1 = 0x0101,      /**< `u1` */
    PV_U2 = 0x0102,      /**< `u2` */
    PV_U4 = 0x0104,      /**< `u4` */
    PV_U8 = 0x0108,      /**< `u8` */
    PV_U10 = 0x010a,     /**< `u10` */
    PV_U12 = 0x010c,     /**< `u12` */
    PV_U14 = 0x010e,     /**< `u14` */
    PV_U16 = 0x0110,     /**< `u16` */
    PV_U24 = 0x0118,     /**< `u24` */
    PV_U32 = 0x0120,     /**< `u32` */
    PV_U64 = 0x0140,     /**< `u64` */
    PV_I1 = 0x0201,      /**< `i1`: code 0 is -1 and code 1 is +1 */
    PV_I2 = 0x0202,      /**< `i2` */
    PV_I4 = 0x0204,      /**< `i4` */
    PV_I8 = 0x0208,      /**< `i8` */
    PV_I12 = 0x020c,     /**< `i12` */
    PV_I16 = 0x0210,     /**< `i16` */
    PV_I24 = 0x0218,     /**< `i24` */
    PV_I32 = 0x0220,     /**< `i32` */
    PV_I64 = 0x0240,     /**< `i64` */
    PV_F16 = 0x0310,     /**< `f16` */
    PV_BF16 = 0x0410,    /**< `bf16` */
    PV_F32 = 0x0520,     /**< `f32` */
    PV_F64 = 0x0640,     /**< `f64` */
    PV_E4M3FN = 0x0708,  /**< `e4m3fn` */
    PV_E5M2 = 0x0808,    /**< `e5m2` */
    PV_E4M3FNUZ = 0x0908,            /**< `e4m3fnuz` */
    PV_E5M2FNUZ = 0x0a08,            /**< `e5m2fnuz` */
    PV_E2M3 = 0x0b06,                /**< `e2m3` */
    PV_E3M2 = 0x0c06,                /**< `e3m2` */
    PV_E2M1 = 0x0d04,                /**< `e2m1` */
    PV_E8M0 = 0x0e08,                /**< `e8m0` */
    PV_CU4 = PV_U4 | PV_COMPLEX,     /**< `cu4` */
    PV_CU8 = PV_U8 | PV_COMPLEX,     /**< `cu8` */
    PV_CI1 = PV_I1 | PV_COMPLEX,     /**< `ci1` */
    PV_CI2 = PV_I2 | PV_COMPLEX,     /**< `ci2` */
    PV_CI4 = PV_I4 | PV_COMPLEX,     /**< `ci4` */
    PV_CI8 = PV_I8 | PV_COMPLEX,     /**< `ci8` */
    PV_CI16 = PV_I16 | PV_COMPLEX,   /**< `ci16` */
    PV_CI32 = PV_I32 | PV_COMPLEX,   /**< `ci32` */
    PV_CF16 = PV_F16 | PV_COMPLEX,   /**< `cf16` */
    PV_CBF16 = PV_BF16 | PV_COMPLEX, /**< `cbf16` */
    PV_CF32 = PV_F32 | PV_COMPLEX,   /**< `cf32` */
    PV_CF64 = PV_F64 | PV_COMPLEX,   /**< `cf64` */
};

/** Bytes that hold any type's name and its terminator. */
#define PV_DTYPE_NAME_SIZE 16

/** Returns the unsigned type of `bits` bits (1 to 32, or 64), or 0 for another width. */
PV_INLINE pv_dtype pv_uint(int32_t bits) {
    return (bits >= 1 && bits <= 32) || bits == 64 ? (pv_dtype)(PV_KIND_UINT << 8 | bits) : 0;
}

/** Returns the signed type of `bits` bits (1 to 32, or 64), or 0 for another width. */
PV_INLINE pv_dtype pv_int(int32_t bits) {
    return pv_uint(bits) != 0 ? (pv_dtype)(PV_KIND_INT << 8 | bits) : 0;
}

/** Returns the #pv_kind of a type's components. */
PV_INLINE int32_t pv_dtype_kind(pv_dtype dtype) {
    return (int32_t)(dtype >> 8 & 0x3f);
}

/** Tells whether the components are integers. */
PV_INLINE bool pv_dtype_is_integer(pv_dtype dtype) {
    return pv_dtype_kind(dtype) == PV_KIND_UINT || pv_dtype_kind(dtype) == PV_KIND_INT;
}

/** Tells whether an element has two components. */
PV_INLINE bool pv_dtype_is_complex(pv_dtype dtype) {
    return (dtype & PV_COMPLEX) != 0;
}

/** Returns the type of one component, in the same bit order. */
PV_INLINE pv_dtype pv_dtype_component(pv_dtype dtype) {
    return dtype & ~(pv_dtype)PV_COMPLEX;
}

/** Returns the width of a whole element: 4 for `i4`, 8 for `ci4`. */
PV_INLINE int32_t pv_dtype_bits(pv_dtype dtype) {
    return (int32_t)(dtype & 0xff) * (pv_dtype_is_complex(dtype) ? 2 : 1);
}

/** Tells whether `dtype` is a type that this library knows. */
PV_API bool pv_dtype_is_valid(pv_dtype dtype);

/** Reads a name such as "u12be" or "cf32", in any letter case. NumPy's and ml_dtypes' names
 * ("uint8", "float32", "complex64", "bfloat16", "float8_e4m3fn") work too.
 * @return #PV_ERR_TYPE for an unknown name, leaving `*dtype` alone. */
PV_API pv_status pv_dtype_parse(pv_dtype *dtype, const char *name);

/** Writes a type's name, or "invalid", into the caller's `name`, and returns `name`. */
PV_API const char *pv_dtype_name(pv_dtype dtype, char name[PV_DTYPE_NAME_SIZE]);

/** @} */

#endif
