/* NVRTC has no standard headers, though it knows the functions of math.h and string.h. This is the
 * rest of what the kernels take from them, and embed.cmake gives it all their names. */
#ifndef PVI_CUDA_JIT_STANDARD_CUH
#define PVI_CUDA_JIT_STANDARD_CUH

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using intptr_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using uintptr_t = unsigned long;

struct FILE;

#define INT32_MAX 0x7fffffff
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffL
#define UINT32_MAX 0xffffffffU
#define UINT64_MAX 0xffffffffffffffffUL
#define UINT64_C(number) number##UL

#define offsetof(type, member) __INTADDR__(&((type *)0)->member)

#define INFINITY __uint_as_float(0x7f800000)
#define NAN __uint_as_float(0x7fc00000)

namespace std {

template <class A, class B> constexpr bool is_same_v = false;
template <class A> constexpr bool is_same_v<A, A> = true;

template <bool First, class A, class B> struct conditional { using type = A; };

template <class A, class B> struct conditional<false, A, B> { using type = B; };

template <bool First, class A, class B>
using conditional_t = typename conditional<First, A, B>::type;

template <class T, T Value> struct integral_constant { static constexpr T value = Value; };

} // namespace std

#endif
