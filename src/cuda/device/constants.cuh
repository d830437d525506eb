/* What lets one kernel source serve both as a built-in instance, whose arguments all come from the
 * launch, and as one that is compiled for a job. live.h has the idea, and cuda/jit/job.cuh the
 * entry point. */
#ifndef PVI_CUDA_DEVICE_CONSTANTS_CUH
#define PVI_CUDA_DEVICE_CONSTANTS_CUH

#include "cuda/device/intrinsics.cuh"
#include "cuda/device/live.h"

namespace pvi {

#ifdef PVI_JOB_WORDS

/* The job's arguments, with the live ones marked. */
alignas(16) PVI_DEVICE_DATA uint32_t job_words[PVI_MAX_ARGS_BYTES / 4] = {PVI_JOB_WORDS};

template <class Args> PVI_DEVICE const Args &job_args() {
    return *reinterpret_cast<const Args *>(job_words);
}

template <uint32_t... Words> constexpr uint32_t word_at(uint32_t byte) {
    constexpr uint32_t words[PVI_MAX_ARGS_BYTES / 4] = {Words...};
    return words[byte / 4] >> byte % 4 * 8;
}

template <uint32_t Byte, uint32_t Size>
constexpr uint32_t constant_at = word_at<PVI_JOB_WORDS>(Byte) & UINT32_MAX >> (32 - 8 * Size);

/* An integer member of a kernel's whole `args`, which is not live. The optimizer would fold it too,
 * but late. This way the code behind a false condition never reaches the optimizer, which saves
 * most of the time that compiling takes. */
#define PVI_FIXED(args, member)                                                                    \
    constant_at<offsetof(decltype(without_const(args)), member), sizeof(args).member>

/* The same as a template's argument. In a built-in instance it is `unknown`. */
#define PVI_KNOWN(Args, member) static_cast<int>(constant_at<offsetof(Args, member), 4>)

template <class T> T without_const(const T &);

/* For a loop over arguments, which are constants only where it is unrolled. */
#define PVI_UNROLL_IF_COMPILED PVI_UNROLL

#else

#define PVI_FIXED(args, member) (args).member
#define PVI_KNOWN(Args, member) unknown
#define PVI_UNROLL_IF_COMPILED PVI_NO_UNROLL

#endif

#if defined(__CUDACC_RTC__)

constexpr bool may_have_marks = true;

/* Reads the launch's own copy of an argument. It names the entry point's parameter, so that the
 * functions on the way here need no second reference to the arguments. */
template <class T> PVI_DEVICE T from_launch(const T &argument) {
    const int64_t offset =
        reinterpret_cast<const uint8_t *>(&argument) - reinterpret_cast<const uint8_t *>(job_words);
    uint64_t place;
    asm("mov.u64 %0, pitchview_job_param_0;" : "=l"(place));
    place += offset;
    std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t> bits;
    if constexpr (sizeof(T) == 8) {
        asm("ld.param.u64 %0, [%1];" : "=l"(bits) : "l"(place));
    } else if constexpr (sizeof(T) == 4) {
        asm("ld.param.u32 %0, [%1];" : "=r"(bits) : "l"(place));
    } else {
        static_assert(sizeof(T) == 1);
        asm("ld.param.u8 %0, [%1];" : "=r"(bits) : "l"(place));
    }
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#elif PVI_FOR_GPU

constexpr bool may_have_marks = false;

template <class T> PVI_DEVICE T from_launch(const T &argument) {
    return argument;
}

#else

/* The emulation can run any instance on marked arguments. This is then the distance in bytes from
 * those to the launch's. */
constexpr bool may_have_marks = true;
inline thread_local uintptr_t launch_distance = 0;

template <class T> T from_launch(const T &argument) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the two copies are separate objects
    return *reinterpret_cast<const T *>(reinterpret_cast<uintptr_t>(&argument) + launch_distance);
}

#endif

/* The value of an argument that may be live. It must be passed where it lies, and not as a copy. */
template <class T> PVI_DEVICE T live(const T &argument) {
    if constexpr (may_have_marks) {
        static_assert(sizeof(T) >= sizeof(uint32_t));
        const bool is_live = *reinterpret_cast<const uint32_t *>(&argument) == PVI_LIVE_WORD;
        return is_live ? from_launch(argument) : argument;
    } else {
        return argument;
    }
}

template <class T> PVI_DEVICE T *live(T *const &address) {
    return is_compiled ? in_global(from_launch(address)) : from_launch(address);
}

/* Whether an argument is not NULL. The compiler folds a constant's words, but not an address. */
template <class T> PVI_DEVICE bool is_given(T *const &address) {
    return is_compiled ? *reinterpret_cast<const uint32_t *>(&address) != 0 : address != nullptr;
}

PVI_DEVICE pvi_divisor live(const pvi_divisor &divisor) {
    return {live(divisor.multiplier), live(divisor.shift), live(divisor.minus_value)};
}

template <int Value> using Constant = std::integral_constant<int, Value>;

/* Stands for a choice that an instance makes at run time. */
constexpr int unknown = -1;

/* clang-format off */
#define PVI_CASE(number)                                                                           \
    case number:                                                                                   \
        if constexpr ((number) < Count) { return run(Constant<(number)>{}); }                      \
        __builtin_unreachable();
#define PVI_8_CASES(first)                                                                         \
    PVI_CASE(first) PVI_CASE((first) + 1) PVI_CASE((first) + 2) PVI_CASE((first) + 3)              \
    PVI_CASE((first) + 4) PVI_CASE((first) + 5) PVI_CASE((first) + 6) PVI_CASE((first) + 7)
/* clang-format on */

/* Calls `run` with `number`, which is below `Count`, as a Constant. The flat switch compiles to one
 * jump. If the number is `Known`, the other cases are not even instantiated, which saves most of
 * the time that compiling for a job would take. */
template <int Count, int Known = unknown, class Run> // NOLINTNEXTLINE(readability-function-*)
PVI_DEVICE void jump_to(uint32_t number, Run run) {
    static_assert(Count <= 88);
    if constexpr (Known != unknown) {
        run(Constant<Known>{});
    } else {
        switch (number) {
            /* clang-format off */
            PVI_8_CASES(0) PVI_8_CASES(8) PVI_8_CASES(16) PVI_8_CASES(24) PVI_8_CASES(32)
            PVI_8_CASES(40) PVI_8_CASES(48) PVI_8_CASES(56) PVI_8_CASES(64) PVI_8_CASES(72)
            PVI_8_CASES(80)
                /* clang-format on */
                default : __builtin_unreachable();
        }
    }
}

} // namespace pvi

#endif
