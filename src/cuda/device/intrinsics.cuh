/* All that differs between the compilers of the kernels: NVIDIA's, AMD's, and the host's, with
 * which the tests emulate them. Threads, barriers and atomics have a version for a GPU and one for
 * the host. Each single instruction has a version for NVIDIA's chips, and a portable one in plain
 * C++ that the other two compile. */
#ifndef PVI_CUDA_DEVICE_INTRINSICS_CUH
#define PVI_CUDA_DEVICE_INTRINSICS_CUH

#include "cuda/device/args.h"
#include "cuda/device/launch.h"

#include <type_traits>

/* With PVI_PORTABLE_INTRINSICS, an NVIDIA card runs the code that is written for AMD's. */
#if defined(__CUDACC__) && !defined(PVI_PORTABLE_INTRINSICS)
#define PVI_HAS_PTX 1
#else
#define PVI_HAS_PTX 0
#endif

#if PVI_HAS_PTX && defined(__CUDA_ARCH__)
#define PVI_PTX_ARCH __CUDA_ARCH__
#else
#define PVI_PTX_ARCH 0
#endif

#if defined(__HIP__)
#include <hip/hip_fp16.h>
#define PVI_GRID_CONSTANT
#elif defined(__CUDACC__)
#if !PVI_HAS_PTX
#include <cuda_fp16.h>
#endif
#define PVI_GRID_CONSTANT __grid_constant__
#endif

#if PVI_FOR_GPU
#define PVI_DEVICE __device__ __forceinline__
#define PVI_DEVICE_CALL static __device__ __noinline__
#define PVI_DEVICE_DATA __device__ const
#define PVI_UNROLL _Pragma("unroll")
#define PVI_NO_UNROLL _Pragma("unroll 1")
#else
#define PVI_DEVICE inline
#define PVI_DEVICE_CALL static inline
#define PVI_DEVICE_DATA const
#define PVI_UNROLL
#define PVI_NO_UNROLL
#endif

namespace pvi {

/* Whether this is a kernel that is compiled for one job: see constants.cuh. */
#ifdef PVI_JOB_WORDS
constexpr bool is_compiled = true;
#else
constexpr bool is_compiled = false;
#endif

/* What one thread's widest load or store moves. */
struct alignas(16) Chunk {
    uint32_t word[4];
};

struct alignas(8) HalfChunk {
    uint32_t word[2];
};

#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN_WAVEFRONT_SIZE)
static_assert(__AMDGCN_WAVEFRONT_SIZE == PVI_WARP_THREADS, "the build has the wrong warp size");
#elif defined(__CUDACC__)
static_assert(PVI_WARP_THREADS == 32, "the build has the wrong warp size");
#endif

/* Turing holds 1024 threads on a multiprocessor, and some later chips 1536. */
#if __CUDA_ARCH__ == 750
constexpr int most_resident_blocks = 1024 / PVI_BLOCK_THREADS;
#else
constexpr int most_resident_blocks = 1536 / PVI_BLOCK_THREADS;
#endif

/* ---- Threads, barriers and atomics ---- */

#if PVI_FOR_GPU

constexpr uint32_t threads_at_a_time = 1;

PVI_DEVICE uint32_t first_thread() {
    const uint32_t thread = threadIdx.x;
    if constexpr (is_compiled) {
        __builtin_assume(thread < PVI_BLOCK_THREADS);
    }
    return thread;
}

/* Marks a branch that is often skipped, so that the compiler does not compute it regardless. */
PVI_DEVICE void keep_branch() {
    if constexpr (!is_compiled) {
        asm volatile("");
    }
}

PVI_DEVICE void barrier() {
    __syncthreads();
}

/* A variable that a thread keeps across barriers. The emulation has one for each thread. */
template <class T> struct PerThread {
    T value;
    PVI_DEVICE T &operator[](uint32_t) {
        return value;
    }
};

/* The variable of the thread whose number differs in the bits `apart`, within a warp. All its
 * threads must call this. */
template <class T>
PVI_DEVICE T exchange(PerThread<T> &variable, uint32_t /*thread*/, uint32_t apart) {
    uint32_t words[sizeof(T) / 4];
    memcpy(words, &variable.value, sizeof words);
    PVI_UNROLL
    for (uint32_t &word : words) {
#ifdef __HIP__
        word = __shfl_xor(word, static_cast<int>(apart));
#else
        word = __shfl_xor_sync(UINT32_MAX, word, static_cast<int>(apart));
#endif
    }
    T other;
    memcpy(&other, words, sizeof other);
    return other;
}

template <class T> PVI_DEVICE T load(const uint8_t *address) {
    return *reinterpret_cast<const T *>(address);
}

template <class T> PVI_DEVICE void store(uint8_t *address, T value) {
    *reinterpret_cast<T *>(address) = value;
}

PVI_DEVICE void shared_or(uint8_t *word, uint32_t bits) {
    atomicOr(reinterpret_cast<uint32_t *>(word), bits);
}

PVI_DEVICE void shared_and(uint8_t *word, uint32_t bits) {
    atomicAnd(reinterpret_cast<uint32_t *>(word), bits);
}

PVI_DEVICE void shared_add(uint32_t *counter, uint32_t amount) {
    atomicAdd(counter, amount);
}

PVI_DEVICE void global_add(uint64_t *counter, uint64_t amount) {
    atomicAdd(reinterpret_cast<unsigned long long *>(counter), amount);
}

/* Replaces some bits of a word whose other bits other thread blocks write. */
PVI_DEVICE void global_merge(uint8_t *word, uint32_t mask, uint32_t bits) {
    atomicAnd(reinterpret_cast<uint32_t *>(word), ~mask);
    atomicOr(reinterpret_cast<uint32_t *>(word), bits);
}

#else

constexpr uint32_t threads_at_a_time = PVI_BLOCK_THREADS;

inline uint32_t first_thread() {
    return 0;
}

inline void keep_branch() {
}

inline void barrier() {
}

template <class T> struct PerThread {
    T values[PVI_BLOCK_THREADS];
    T &operator[](uint32_t thread) {
        return values[thread];
    }
};

/* Here the other thread may already have changed its variable, to a result that this one wants. */
template <class T> T exchange(PerThread<T> &variable, uint32_t thread, uint32_t apart) {
    if (apart >= PVI_WARP_THREADS) {
        __builtin_trap();
    }
    return variable[thread ^ apart];
}

/* A GPU faults on an address that is not a multiple of the size, so the host does too. */
template <class T> T load(const uint8_t *address) {
    if (reinterpret_cast<uintptr_t>(address) % sizeof(T) != 0) {
        __builtin_trap();
    }
    T value;
    memcpy(&value, address, sizeof value);
    return value;
}

template <class T> void store(uint8_t *address, T value) {
    if (reinterpret_cast<uintptr_t>(address) % sizeof(T) != 0) {
        __builtin_trap();
    }
    memcpy(address, &value, sizeof value);
}

inline void shared_or(uint8_t *word, uint32_t bits) {
    store(word, load<uint32_t>(word) | bits);
}

inline void shared_and(uint8_t *word, uint32_t bits) {
    store(word, load<uint32_t>(word) & bits);
}

inline void shared_add(uint32_t *counter, uint32_t amount) {
    *counter += amount;
}

inline void global_add(uint64_t *counter, uint64_t amount) { // NOLINT(*-non-const-parameter)
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

inline void global_merge(uint8_t *word, uint32_t mask, uint32_t bits) {
    store(word, (load<uint32_t>(word) & ~mask) | bits);
}

#endif

/* ---- Single instructions ---- */

/* Hides from the compiler where a value came from. A bytecode instruction passes its inputs through
 * this, or the compiler would hoist its work out of the interpreter's loop, even for bytecode that
 * lacks it. */
template <class T> PVI_DEVICE T opaque(T value) {
#if PVI_HAS_PTX
    if constexpr (is_compiled) {
        /* There is no such loop. */
    } else if constexpr (std::is_same_v<T, float>) {
        asm volatile("" : "+f"(value));
    } else if constexpr (std::is_same_v<T, double>) {
        asm volatile("" : "+d"(value));
    } else if constexpr (sizeof(T) == 8) {
        asm volatile("" : "+l"(value));
    } else {
        asm volatile("" : "+r"(value));
    }
#elif defined(__HIP_DEVICE_COMPILE__)
    asm volatile("" : "+v"(value));
#endif
    return value;
}

/* Once every thread block has called this, a next launch that may overlap this one starts. */
PVI_DEVICE void allow_next_launch() {
#if PVI_PTX_ARCH >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* Waits for a launch that this one overlaps, if there is one. Some thread must, because the work
 * that follows in the stream waits for the later launch alone. */
PVI_DEVICE void await_previous_launch() {
#if PVI_PTX_ARCH >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#if PVI_HAS_PTX

/* opaque() for an address in shared memory, so that many offsets from it take one addition each. */
template <class Byte> PVI_DEVICE Byte *opaque_shared(Byte *address) {
    const auto offset = static_cast<uint32_t>(__cvta_generic_to_shared(address));
    return static_cast<Byte *>(__cvta_shared_to_generic(opaque(offset)));
}

/* Tells the compiler that an address which it cannot trace is in global memory. */
template <class Byte> PVI_DEVICE Byte *in_global(Byte *address) {
    __builtin_assume(__isGlobal(address));
    return address;
}

/* The byte of global memory that has a number as its address. */
PVI_DEVICE uint8_t *global_at(uint64_t address) {
    return static_cast<uint8_t *>(__cvta_global_to_generic(address));
}

/* Stores to global memory in one instruction. Left to itself, the compiler often splits a wide
 * store to an address that it cannot trace into words, which memory takes far more slowly. */
PVI_DEVICE void store_global(uint8_t *address, Chunk chunk) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(chunk.word[0]),
                 "r"(chunk.word[1]), "r"(chunk.word[2]), "r"(chunk.word[3])
                 : "memory");
}

PVI_DEVICE void store_global(uint8_t *address, HalfChunk half) {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(address), "r"(half.word[0]),
                 "r"(half.word[1])
                 : "memory");
}

/* These load from global memory, and bring the rest of the cache line into L2. */

PVI_DEVICE void load_with_line(const uint8_t *global, uint32_t (&word)[1]) {
    asm volatile("ld.global.L2::128B.u32 %0, [%1];" : "=r"(word[0]) : "l"(global));
}

PVI_DEVICE void load_with_line(const uint8_t *global, uint32_t (&word)[2]) {
    asm volatile("ld.global.L2::128B.v2.u32 {%0, %1}, [%2];"
                 : "=r"(word[0]), "=r"(word[1])
                 : "l"(global));
}

PVI_DEVICE void load_with_line(const uint8_t *global, uint32_t (&word)[4]) {
    asm volatile("ld.global.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])
                 : "l"(global));
}

/* Starts a copy from global to shared memory; finish_copies() and a barrier complete it. */
PVI_DEVICE void start_chunk_copy(uint8_t *shared, const uint8_t *global, bool with_line = false) {
#if PVI_PTX_ARCH >= 800
    const auto place = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    if (with_line) {
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(place), "l"(global)
                     : "memory");
    } else {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(place), "l"(global)
                     : "memory");
    }
#else
    (void)with_line;
    store(shared, load<Chunk>(global));
#endif
}

PVI_DEVICE void finish_copies() {
#if PVI_PTX_ARCH >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* Brings the cache line that holds a byte into L2, without waiting for it. */
PVI_DEVICE void prefetch(const uint8_t *global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

PVI_DEVICE uint32_t multiply_high(uint32_t a, uint32_t b) {
    return __umulhi(a, b);
}

/* sum + pitch * index, for an index below 2^31. Written in C, the compiler would widen the factors
 * first, and then take four instructions. */
PVI_DEVICE int64_t add_product(int64_t sum, int32_t pitch, uint32_t index) {
    if constexpr (is_compiled) {
        return sum + int64_t{pitch} * static_cast<int32_t>(index);
    }
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(pitch), "r"(index));
    return sum;
}

/* The 32 bits of high:low that start `shift` (modulo 32) from its bottom, or from its top. */
PVI_DEVICE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_r(low, high, shift);
}

PVI_DEVICE uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_l(low, high, shift);
}

/* The same, but a shift of over 32 counts as 32. */
PVI_DEVICE uint32_t funnel_right_clamped(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_rc(low, high, shift);
}

PVI_DEVICE uint32_t funnel_left_clamped(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_lc(low, high, shift);
}

/* Byte i of the result is the byte of b:a that nibble i of `selector` numbers. */
PVI_DEVICE uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector) {
    return __byte_perm(a, b, selector);
}

PVI_DEVICE uint32_t count_bits(uint32_t bits) {
    return __popc(bits);
}

/* These two ignore any NaN, even a signalling one, which the C library's do not. */
PVI_DEVICE float min_number(float a, float b) {
    return fminf(a, b);
}

PVI_DEVICE float max_number(float a, float b) {
    return fmaxf(a, b);
}

/* These round to nearest-even, and saturate. NaN gives 0 from f32, and is unspecified from f64. */
PVI_DEVICE int32_t to_i32(float value) {
    return __float2int_rn(value);
}

PVI_DEVICE int32_t to_i32(double value) {
    return __double2int_rn(value);
}

PVI_DEVICE uint32_t to_u32(float value) {
    return __float2uint_rn(value);
}

PVI_DEVICE uint32_t to_u32(double value) {
    return __double2uint_rn(value);
}

/* This one rounds toward zero, and is otherwise the same. */
PVI_DEVICE int32_t truncate_to_i32(float value) {
    return __float2int_rz(value);
}

PVI_DEVICE float f32_toward_zero(double value) {
    return __double2float_rz(value);
}

PVI_DEVICE float from_f16(uint32_t code) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(code)));
    return value;
}

PVI_DEVICE uint32_t to_f16(float value) {
    uint16_t code;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(code) : "f"(value));
    return code;
}

/* Adds the four products of the bytes of two words to a sum. */
PVI_DEVICE uint32_t add_byte_products(uint32_t a, uint32_t b, uint32_t sum) {
    return __dp4a(a, b, sum);
}

/* The least and the greatest in each half of three words. */
PVI_DEVICE uint32_t least_halves(uint32_t a, uint32_t b, uint32_t c) {
    return __vminu2(__vminu2(a, b), c);
}

PVI_DEVICE uint32_t greatest_halves(uint32_t a, uint32_t b, uint32_t c) {
    return __vmaxu2(__vmaxu2(a, b), c);
}

/* The greater in each half of two words, as signed and as unsigned numbers. */
PVI_DEVICE uint32_t greater_signed_halves(uint32_t a, uint32_t b) {
    return __vmaxs2(a, b);
}

PVI_DEVICE uint32_t greater_halves(uint32_t a, uint32_t b) {
    return __vmaxu2(a, b);
}

/* The greater of two values, or NaN if either is. */
PVI_DEVICE float greater_or_nan(float a, float b) {
#if PVI_PTX_ARCH >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return a > b || isnan(a) ? a : b;
#endif
}

/* All ones in each half of a word whose sign bit is set, if `selector` is PVI_SIGNS_OF_HALVES. */
PVI_DEVICE uint32_t spread_signs(uint32_t word, uint32_t selector) {
    asm("prmt.b32 %0, %0, 0, %1;" : "+r"(word) : "r"(selector));
    return word;
}

PVI_DEVICE double f64_from_f16(uint32_t code) {
    double value;
    asm("cvt.f64.f16 %0, %1;" : "=d"(value) : "h"(static_cast<uint16_t>(code)));
    return value;
}

#else

template <class Byte> PVI_DEVICE Byte *opaque_shared(Byte *address) {
    return address;
}

template <class Byte> PVI_DEVICE Byte *in_global(Byte *address) {
    return address;
}

PVI_DEVICE uint8_t *global_at(uint64_t address) {
    return reinterpret_cast<uint8_t *>(address); // NOLINT(performance-no-int-to-ptr)
}

template <class T> PVI_DEVICE void store_global(uint8_t *address, T value) {
    store(address, value);
}

template <int Count>
PVI_DEVICE void load_with_line(const uint8_t *global, uint32_t (&word)[Count]) {
    struct alignas(4 * Count) Whole {
        uint32_t word[Count];
    };
    memcpy(word, load<Whole>(global).word, sizeof word);
}

PVI_DEVICE void start_chunk_copy(uint8_t *shared, const uint8_t *global,
                                 bool /*with_line*/ = false) {
    store(shared, load<Chunk>(global));
}

PVI_DEVICE void finish_copies() {
}

/* The emulation reads the byte, so that the sanitizers check its address. */
PVI_DEVICE void prefetch([[maybe_unused]] const uint8_t *global) {
#if !PVI_FOR_GPU
    (void)*static_cast<const volatile uint8_t *>(global);
#endif
}

PVI_DEVICE uint32_t multiply_high(uint32_t a, uint32_t b) {
    return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}

PVI_DEVICE int64_t add_product(int64_t sum, int32_t pitch, uint32_t index) {
    return sum + int64_t{pitch} * static_cast<int32_t>(index);
}

PVI_DEVICE uint32_t funnel_right(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (shift & 31));
}

PVI_DEVICE uint32_t funnel_left(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((uint64_t{high} << 32 | low) << (shift & 31) >> 32);
}

PVI_DEVICE uint32_t funnel_right_clamped(uint32_t low, uint32_t high, uint32_t shift) {
    return shift < 32 ? funnel_right(low, high, shift) : high;
}

PVI_DEVICE uint32_t funnel_left_clamped(uint32_t low, uint32_t high, uint32_t shift) {
    return shift < 32 ? funnel_left(low, high, shift) : low;
}

PVI_DEVICE uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t result = 0;
    for (uint32_t byte = 0; byte < 4; byte++) {
        const uint32_t chosen = selector >> 4 * byte & 7;
        result |= static_cast<uint32_t>((uint64_t{b} << 32 | a) >> 8 * chosen & 0xff) << 8 * byte;
    }
    return result;
}

PVI_DEVICE uint32_t count_bits(uint32_t bits) {
#if PVI_FOR_GPU
    return __popc(bits);
#else
    return static_cast<uint32_t>(__builtin_popcount(bits));
#endif
}

PVI_DEVICE float min_number(float a, float b) {
    return a < b || isnan(b) ? a : b;
}

PVI_DEVICE float max_number(float a, float b) {
    return a > b || isnan(b) ? a : b;
}

/* Each limit of an integer rounds up to a power of two in f32, and is exact in f64. */
template <class Integer, class Real>
PVI_DEVICE Integer saturated(Real whole, Integer least, Integer most) {
    if (whole >= static_cast<Real>(most)) {
        return most;
    }
    if (whole <= static_cast<Real>(least)) {
        return least;
    }
    return isnan(whole) ? 0 : static_cast<Integer>(whole);
}

PVI_DEVICE int32_t to_i32(float value) {
    return saturated<int32_t>(rintf(value), INT32_MIN, INT32_MAX);
}

PVI_DEVICE int32_t to_i32(double value) {
    return saturated<int32_t>(rint(value), INT32_MIN, INT32_MAX);
}

PVI_DEVICE uint32_t to_u32(float value) {
    return saturated<uint32_t>(rintf(value), 0, UINT32_MAX);
}

PVI_DEVICE uint32_t to_u32(double value) {
    return saturated<uint32_t>(rint(value), 0, UINT32_MAX);
}

PVI_DEVICE int32_t truncate_to_i32(float value) {
    return to_i32(truncf(value));
}

PVI_DEVICE float f32_toward_zero(double value) {
    const auto nearest = static_cast<float>(value);
    return pvi_bits_f32(pvi_f32_bits(nearest) - (fabs(double{nearest}) > fabs(value) ? 1 : 0));
}

#if PVI_FOR_GPU

PVI_DEVICE float from_f16(uint32_t code) {
    return __half2float(__ushort_as_half(static_cast<uint16_t>(code)));
}

/* AMD's compiler would merge a multiplication with this conversion, and then round only once. */
PVI_DEVICE uint32_t to_f16(float value) {
    return __half_as_ushort(__float2half_rn(opaque(value)));
}

#else

constexpr pvi_format f16_format = {PVI_FLOAT_IEEE, 16, 0, 10, 15, PV_KIND_F16};

inline float from_f16(uint32_t code) {
    return static_cast<float>(pvi_float_decode(f16_format, code & 0xffff));
}

inline uint32_t to_f16(float value) {
    return static_cast<uint32_t>(pvi_float_encode(f16_format, value, {}, false).code);
}

#endif

PVI_DEVICE uint32_t spread_signs(uint32_t word, uint32_t selector) {
    return selector == PVI_SIGNS_OF_HALVES ? (word >> 15 & 0x10001) * 0xffff : 0;
}

PVI_DEVICE double f64_from_f16(uint32_t code) {
    return from_f16(code);
}

PVI_DEVICE float greater_or_nan(float a, float b) {
    return a > b || isnan(a) ? a : b;
}

PVI_DEVICE uint32_t add_byte_products(uint32_t a, uint32_t b, uint32_t sum) {
    for (int shift = 0; shift < 32; shift += 8) {
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    }
    return sum;
}

PVI_DEVICE uint32_t greater_halves(uint32_t a, uint32_t b) {
    return ((a > b ? a : b) & 0xffff0000) | ((a << 16 > b << 16 ? a : b) & 0xffff);
}

PVI_DEVICE uint32_t greater_signed_halves(uint32_t a, uint32_t b) {
    constexpr uint32_t signs = 0x80008000;
    return greater_halves(a ^ signs, b ^ signs) ^ signs;
}

PVI_DEVICE uint32_t greatest_halves(uint32_t a, uint32_t b, uint32_t c) {
    return greater_halves(greater_halves(a, b), c);
}

PVI_DEVICE uint32_t least_halves(uint32_t a, uint32_t b, uint32_t c) {
    return ~greatest_halves(~a, ~b, ~c);
}

#endif

PVI_DEVICE uint32_t to_bf16(float value) {
#if PVI_PTX_ARCH >= 800
    uint16_t code;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(code) : "f"(value));
    return code;
#else
    const uint32_t bits = pvi_f32_bits(value);
    return isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

/* Encodes two values as f16 or bf16, the first in the low half. */
template <int Kind> PVI_DEVICE uint32_t to_half_pair(float a, float b) {
#if PVI_PTX_ARCH >= 800
    uint32_t pair;
    if constexpr (Kind == PV_KIND_F16) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(b), "f"(a));
    } else {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(b), "f"(a));
    }
    return pair;
#else
    return Kind == PV_KIND_F16 ? to_f16(a) | to_f16(b) << 16 : to_bf16(a) | to_bf16(b) << 16;
#endif
}

/* Encodes two values as fp8, saturating. It is defined only if has_fp8_instructions. */
template <int Kind> PVI_DEVICE uint32_t to_fp8_pair(float a, float b);

/* Ada has them from CUDA 12.1 on. */
#if PVI_PTX_ARCH >= 900 ||                                                                         \
    (PVI_PTX_ARCH == 890 && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1201)

constexpr bool has_fp8_instructions = true;

template <int Kind> PVI_DEVICE uint32_t to_fp8_pair(float a, float b) {
    uint16_t pair;
    if constexpr (Kind == PV_KIND_E4M3FN) {
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(b), "f"(a));
    } else {
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(b), "f"(a));
    }
    return pair;
}

#else

constexpr bool has_fp8_instructions = false;

#endif

} // namespace pvi

#endif
