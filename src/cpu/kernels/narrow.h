/* Narrows lanes with signed saturation. Unlike the pack operations of simd/, these keep the lanes
 * in order. */
#ifndef PVI_CPU_KERNELS_NARROW_H
#define PVI_CPU_KERNELS_NARROW_H

static inline vi16 narrow_i32(vi32 a, vi32 b) {
    return (vi16)order_halves((vu8)pack_i32(a, b));
}

static inline vi8 narrow_i16(vi16 a, vi16 b) {
    return (vi8)order_halves((vu8)pack_i16(a, b));
}

static inline vi8 narrow_i32_twice(vi32 a, vi32 b, vi32 c, vi32 d) {
    return (vi8)order_quarters((vu8)pack_i16(pack_i32(a, b), pack_i32(c, d)));
}

#endif
