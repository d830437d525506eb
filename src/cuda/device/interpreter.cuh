/* The interpreter, which runs bytecode (bytecode.h) on a fragment: the items that one thread holds
 * in registers. */
#ifndef PVI_CUDA_DEVICE_INTERPRETER_CUH
#define PVI_CUDA_DEVICE_INTERPRETER_CUH

#include "cuda/device/bytecode.h"
#include "cuda/device/params.cuh"
#include "cuda/device/words.cuh"

namespace pvi {

/* The interpreter's tables, in shared memory. */
struct alignas(16) Tables {
    uint32_t by_code[PVI_MAX_LEVELS]; /* Each source code's value as an f32, or its result. */
    float threshold[PVI_MAX_LEVELS];
    uint8_t level_code[PVI_MAX_LEVELS];
    uint32_t clipped;
};

static_assert(sizeof(Tables) == PVI_TABLES_BYTES);
static_assert(int{PVI_MAX_LEVELS} == PVI_BLOCK_THREADS, "each thread fills one entry");

/* Fills entry `thread` of each table that the conversion uses. */
PVI_DEVICE void fill_tables(const pvi_conversion &conv, const float *levels,
                            const uint8_t *level_codes, Tables &tables, uint32_t thread) {
    const auto count = static_cast<uint32_t>(conv.level_count);
    if (pvi_is_float(conv.from) && conv.from.bits <= 8 && thread >> conv.from.bits == 0) {
        float value[1];
        decode_params(conv.from, {thread}, value);
        tables.by_code[thread] = pvi_f32_bits(value[0]);
    }
    if (conv.action == PVI_PROMOTE && thread < count) {
        tables.by_code[thread] = pvi_f32_bits(levels[thread]);
    }
    if (conv.action == PVI_QUANTIZE && thread < 2 * count) {
        tables.threshold[thread] =
            thread + 1 < count ? pvi_level_threshold(levels[thread], levels[thread + 1]) : INFINITY;
        tables.level_code[thread] = thread < count ? level_codes[thread] : 0;
    }
}

/* A thread's `N` items. `From` and `To` are the widths of the codes if the kernel is compiled for
 * them, which removes the instructions that cannot arise; otherwise they are 0.
 *
 * run() takes a `Context`, which supplies what differs between items:
 * - imaginary() returns a bit for each item that is an imaginary part.
 * - with_param<Which>(use) calls `use` with a function from an item to its parameter.
 * - divide(values) divides by the scale.
 * - Only in the tile kernel: ordinals(), append_low_piece(items) and apply_scalar(items). */
template <int N, int From, int To, class Float> struct Fragment {
    static constexpr bool in_f64 = sizeof(Float) == 8;
    static constexpr bool any_width = From == 0;
    using Code = std::conditional_t<in_f64, uint64_t, uint32_t>;

    Code item[N];

    /* Whether a side whose width is `Known` can be between `Least` and `Most` bits wide. */
    template <int Known, int Least, int Most>
    static constexpr bool may_be = any_width || (Least <= Known && Known <= Most);

    template <class Step> static PVI_DEVICE void each(Step step) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            step(k);
        }
    }

    PVI_DEVICE uint32_t word(int k) const {
        return static_cast<uint32_t>(item[k]);
    }

    PVI_DEVICE int32_t integer(int k) const {
        return static_cast<int32_t>(word(k));
    }

    PVI_DEVICE float f32(int k) const {
        return pvi_bits_f32(word(k));
    }

    PVI_DEVICE Float as_float(int k) const {
        if constexpr (in_f64) {
            return pvi_bits_f64(item[k]);
        } else {
            return f32(k);
        }
    }

    /* Replaces each item k by the 32 bits `result(k)`. It compiles to nothing unless the
     * instruction `Arises`. */
    template <bool Arises = true, class Result> PVI_DEVICE void set_words(Result result) {
        if constexpr (Arises) {
            each([&](int k) { item[k] = static_cast<uint32_t>(result(k)); });
        }
    }

    template <bool Arises = true, class Result> PVI_DEVICE void set_floats(Result result) {
        if constexpr (Arises && in_f64) {
            each([&](int k) { item[k] = pvi_f64_bits(static_cast<double>(result(k))); });
        } else if constexpr (Arises) {
            each([&](int k) { item[k] = pvi_f32_bits(static_cast<float>(result(k))); });
        }
    }

    template <class Test> static PVI_DEVICE uint32_t items_where(Test test) {
        uint32_t found = 0;
        each([&](int k) { found |= test(k) ? 1U << k : 0; });
        return found;
    }

    static PVI_DEVICE Float number(const pvi_bytecode &bytecode, uint32_t operand) {
        if constexpr (in_f64) {
            return bytecode.f64_number[operand];
        } else {
            return pvi_bits_f32(operand);
        }
    }

    PVI_DEVICE int32_t extend_sign(int k, uint32_t operand) const {
        const uint32_t spare = any_width ? operand : 32 - lesser(From, 32);
        return static_cast<int32_t>(word(k) << spare) >> spare;
    }

    static PVI_DEVICE int32_t clamp(const pvi_bytecode &bytecode, int32_t value) {
        const auto high = static_cast<int32_t>(lesser<uint32_t>(bytecode.integer_high, INT32_MAX));
        return lesser(greater(value, bytecode.integer_low), high);
    }

    /* Rounds an item and adds a whole zero point. It clamps before it adds, so that nothing
     * overflows. */
    PVI_DEVICE int32_t to_signed_plus(const pvi_bytecode &bytecode, int k,
                                      int32_t zero_point) const {
        const int32_t high = static_cast<int32_t>(bytecode.integer_high) - zero_point;
        return lesser(greater(to_i32(f32(k)), bytecode.integer_low - zero_point), high) +
               zero_point;
    }

    /* Reverses the items by XOR, with a zero that the compiler cannot see. With plain moves, it
     * would make the copies ahead of the jump, for every instruction. */
    PVI_DEVICE void reverse_items(uint32_t zero) {
        PVI_UNROLL
        for (int k = 0; k < N / 2; k++) {
            const Code difference = item[k] ^ item[N - 1 - k] ^ zero;
            item[k] ^= difference;
            item[N - 1 - k] ^= difference;
        }
    }

    PVI_DEVICE void swap_item_bytes(uint32_t bits) {
        each([&](int k) {
            const uint64_t high = swap_bytes(static_cast<uint32_t>(uint64_t{item[k]} >> 32));
            item[k] = in_f64 && bits == 64
                          ? static_cast<Code>(uint64_t{swap_bytes(word(k))} << 32 | high)
                          : swap_bytes(word(k)) >> (32 - bits);
        });
    }

    /* Folds the bits that f32 would round away into the lowest that it keeps. */
    PVI_DEVICE uint32_t fold_low_bits(int k, bool is_signed) const {
        const uint32_t magnitude = is_signed && integer(k) < 0 ? ~word(k) : word(k);
        return magnitude >> 24 != 0 && (word(k) & 0xff) != 0 ? (word(k) & ~0xffU) | 0x100 : word(k);
    }

    template <class Divide> PVI_DEVICE void divide(Divide divide_all) {
        Float values[N];
        each([&](int k) { values[k] = as_float(k); });
        divide_all(values);
        set_floats([&](int k) { return values[k]; });
    }

    static PVI_DEVICE float round_at_random(const pvi_conversion &conv, float value,
                                            uint64_t ordinal) {
        const float whole = floorf(fabsf(value));
        const auto random_bits = static_cast<float>(pvi_random(conv.key, ordinal));
        const bool up = (fabsf(value) - whole) * (1 << PVI_RANDOM_BITS) > random_bits;
        return copysignf(up ? whole + 1 : whole, value);
    }

    /* The power of two that sets the spacing of the destination's values around a magnitude. */
    static PVI_DEVICE float binade(const pvi_bytecode &bytecode, float magnitude) {
        return max_number(pvi_bits_f32(pvi_f32_bits(magnitude) & 0x7f800000), bytecode.min_normal);
    }

    /* Rounds stochastically to a value of the destination's type, which then encodes exactly. */
    static PVI_DEVICE float round_float_at_random(const pvi_bytecode &bytecode, float value,
                                                  uint64_t ordinal) {
        const float power = binade(bytecode, value);
        const float twice_inverse = pvi_bits_f32(0x7f800000 - pvi_f32_bits(power));
        const float unit = bytecode.rounding_lift * 0x1p-23F;
        const auto half_units = static_cast<float>(1 << bytecode.conv.to.mantissa_bits >> 1);
        const float units =
            round_at_random(bytecode.conv, value * twice_inverse * half_units, ordinal);
        return isfinite(value) ? units * unit * power : value;
    }

    PVI_DEVICE void to_level(const Tables &tables, uint32_t first_half) {
        /* The items are searched in two halves, to use fewer registers. */
        PVI_UNROLL
        for (int first = 0; first < N; first += N / 2) {
            uint32_t place[N / 2] = {};
            PVI_NO_UNROLL
            for (uint32_t half = first_half; half != 0; half /= 2) {
                PVI_UNROLL
                for (int k = 0; k < N / 2; k++) {
                    place[k] += f32(first + k) > tables.threshold[place[k] + half - 1] ? half : 0;
                }
            }
            PVI_UNROLL
            for (int k = 0; k < N / 2; k++) {
                item[first + k] = tables.level_code[place[k]];
            }
        }
    }

    /* Encodes a float of at most 8 bits. Adding a large power of two makes the f32 adder round at
     * the small float's last place, and scaling the result down makes f32's own fields, subnormals
     * included, those of the code. */
    template <bool UnsignedZero>
    PVI_DEVICE void to_small_float(const pvi_bytecode &bytecode, bool has_no_nans) {
        const int spare = 32 - (any_width || To > 8 ? bytecode.conv.to.bits : To);
        const auto encode = [&](int k) {
            const float magnitude = min_number(fabsf(f32(k)), bytecode.cap);
            const float power = binade(bytecode, magnitude);
            const float rounded = fmaf(power, -bytecode.rounding_lift,
                                       fmaf(power, bytecode.rounding_lift, magnitude));
            const uint32_t fields =
                pvi_f32_bits(rounded * bytecode.exponent_drop) * bytecode.to_top;
            return UnsignedZero && fields == 0 ? 0 : (fields | (word(k) & 0x80000000)) >> spare;
        };
        float sum = 0;
        if (!has_no_nans) {
            each([&](int k) { sum += f32(k); });
        }
        if (isnan(sum)) {
            set_words([&](int k) { return isnan(f32(k)) ? bytecode.nan_code : encode(k); });
        } else {
            set_words(encode);
        }
    }

    template <int Kind> PVI_DEVICE void to_fp8(const pvi_bytecode &bytecode) {
        if constexpr (has_fp8_instructions) {
            PVI_UNROLL
            for (int k = 0; k < N; k += 2) {
                const uint32_t pair = to_fp8_pair<Kind>(f32(k), f32(k + 1));
                item[k] = pair;
                item[k + 1] = pair >> 8;
            }
        } else {
            to_small_float<false>(bytecode, false);
        }
    }

    PVI_DEVICE uint32_t to_f32_odd(int k) const {
        const float cut = f32_toward_zero(as_float(k));
        return pvi_f32_bits(cut) | (cut != as_float(k) ? 1 : 0);
    }

    template <int Which, class Context, class Operation>
    PVI_DEVICE void with_param(const Context &context, Operation operation) {
        context.template with_param<Which>([&](auto param) {
            set_floats([&](int k) { return operation(as_float(k), param(k)); });
        });
    }

    /* Runs the bytecode, and returns a bit for each item that was clipped. It is one flat switch,
     * so that each instruction costs one jump. */
    template <class Context> // NOLINTNEXTLINE(readability-function-*): as above
    PVI_DEVICE uint32_t run(const pvi_bytecode &bytecode, const Tables &tables,
                            const Context &context, uint32_t first_instruction = 0) {
        constexpr bool in_tiles = Context::is_in_tile;
        constexpr bool on_integers = !in_f64 && may_be<From, 1, 32>;

        uint32_t clipped = 0;
        PVI_NO_UNROLL
        for (uint32_t at = first_instruction; at < bytecode.length; at++) {
            const uint32_t operand = bytecode.instruction[at].operand;
            const auto given = [&] { return number(bytecode, operand); };
            switch (bytecode.instruction[at].opcode) {
            case PVI_REVERSE_ITEMS:
                if constexpr (in_tiles) {
                    reverse_items(operand);
                }
                break;
            case PVI_SWAP_BYTES:
                if constexpr (in_tiles) {
                    swap_item_bytes(operand);
                }
                break;
            case PVI_MASK:
                set_words<in_tiles>([&](int k) { return word(k) & operand; });
                break;
            case PVI_SHIFT_LEFT:
                set_words<on_integers>([&](int k) { return word(k) << operand; });
                break;
            case PVI_SHIFT_RIGHT:
                set_words<on_integers || in_tiles>([&](int k) { return word(k) >> operand; });
                break;
            case PVI_APPEND_LOW_PIECE:
                if constexpr (in_tiles) {
                    context.append_low_piece(item);
                }
                break;
            case PVI_MARK_IMAGINARY: {
                const uint32_t imaginary = context.imaginary();
                set_words<in_tiles>(
                    [&](int k) { return word(k) | (imaginary >> k & 1 ? operand : 0); });
                break;
            }
            case PVI_LOOK_UP:
                set_words<may_be<From, 1, 8>>([&](int k) { return tables.by_code[word(k)]; });
                break;
            case PVI_FILL_ITEMS:
                if constexpr (in_tiles) {
                    const uint32_t imaginary = context.imaginary();
                    const uint64_t *fill = bytecode.conv.fill;
                    each([&](int k) {
                        item[k] = static_cast<Code>(imaginary >> k & 1 ? fill[1] : fill[0]);
                    });
                }
                break;
            case PVI_SCALAR_FUNCTION:
                if constexpr (in_tiles && in_f64) {
                    clipped = context.apply_scalar(item);
                }
                break;
            case PVI_EXTEND_SIGN:
                set_words<on_integers>([&](int k) { return extend_sign(k, operand); });
                break;
            case PVI_FROM_SIGN_BIT:
                set_words<may_be<From, 1, 1>>([&](int k) { return 2 * word(k) - 1; });
                break;
            case PVI_NEGATE_INTEGERS: {
                const uint32_t imaginary = context.imaginary();
                set_words<on_integers>(
                    [&](int k) { return imaginary >> k & 1 ? 0 - word(k) : word(k); });
                break;
            }
            case PVI_SHIFT_RIGHT_SIGNED:
                set_words<on_integers>([&](int k) { return integer(k) >> operand; });
                break;
            case PVI_INTEGER_TO_SIGN_BIT:
                set_words<on_integers && may_be<To, 1, 1>>([&](int k) { return ~word(k) >> 31; });
                break;
            case PVI_COUNT_INTEGERS:
                if constexpr (on_integers) {
                    clipped = items_where([&](int k) {
                        return operand ? clamp(bytecode, integer(k)) != integer(k)
                                       : word(k) > bytecode.integer_high;
                    });
                }
                break;
            case PVI_CLAMP_SIGNED:
                set_words<on_integers>([&](int k) { return clamp(bytecode, integer(k)); });
                break;
            case PVI_CLAMP_UNSIGNED:
                set_words<on_integers>(
                    [&](int k) { return lesser(word(k), bytecode.integer_high); });
                break;
            case PVI_FOLD_LOW_BITS:
                set_words<may_be<From, 25, 32> && may_be<To, 16, 16>>(
                    [&](int k) { return fold_low_bits(k, operand); });
                break;
            case PVI_FROM_UNSIGNED:
                set_floats<may_be<From, 1, 32>>([&](int k) { return word(k); });
                break;
            case PVI_FROM_MASKED:
                set_floats<!in_f64 && may_be<From, 1, 16>>([&](int k) {
                    return pvi_bits_f32((word(k) & operand) | 0x4b000000) - bytecode.masked_zero;
                });
                break;
            case PVI_FROM_SIGNED:
                set_floats<may_be<From, 1, 32>>([&](int k) { return extend_sign(k, operand); });
                break;
            case PVI_FROM_F16:
                set_floats<may_be<From, 16, 16>>([&](int k) { return from_f16(word(k)); });
                break;
            case PVI_FROM_BF16:
                set_floats<may_be<From, 16, 16>>(
                    [&](int k) { return pvi_bits_f32(word(k) << 16); });
                break;
            case PVI_F32_TO_F64:
                set_floats<in_f64>([&](int k) { return f32(k); });
                break;
            case PVI_NEGATE_FLOATS: {
                const uint32_t imaginary = context.imaginary();
                each([&](int k) { item[k] ^= Code{imaginary >> k & 1} << (8 * sizeof(Code) - 1); });
                break;
            }
            case PVI_ADD_NUMBER:
                set_floats([&](int k) { return as_float(k) + given(); });
                break;
            case PVI_MULTIPLY_NUMBER:
                set_floats([&](int k) { return as_float(k) * given(); });
                break;
            case PVI_DIVIDE_NUMBER:
                divide([&](Float *values) { divide_by<N>(values, given(), bytecode.reciprocal); });
                break;
            case PVI_MULTIPLY_SCALE:
                with_param<PVI_SCALE>(context, [](Float x, Float scale) { return x * scale; });
                break;
            case PVI_DIVIDE_SCALE:
                divide([&](Float *values) { context.divide(values); });
                break;
            case PVI_ADD_OFFSET:
                with_param<PVI_OFFSET>(context,
                                       [&](Float x, Float by) { return fma(by, given(), x); });
                break;
            case PVI_ADD_ZERO_POINT:
                with_param<PVI_ZERO_POINT>(context,
                                           [&](Float x, Float by) { return fma(by, given(), x); });
                break;
            case PVI_ADD_ZERO_FRACTION:
                with_param<PVI_ZERO_POINT>(context,
                                           [](Float x, Float z) { return x + (z - floor(z)); });
                break;
            case PVI_ADD_ZERO_FLOOR:
                with_param<PVI_ZERO_POINT>(context, [](Float x, Float z) { return x + floor(z); });
                break;
            case PVI_ROUND_EVEN:
                set_floats<may_be<To, 1, 32>>([&](int k) { return rint(as_float(k)); });
                break;
            case PVI_ROUND_DOWN:
                set_floats<may_be<To, 1, 32>>([&](int k) { return floor(as_float(k)); });
                break;
            case PVI_ROUND_UP:
                set_floats<may_be<To, 1, 32>>([&](int k) { return ceil(as_float(k)); });
                break;
            case PVI_TRUNCATE:
                set_floats<may_be<To, 1, 32>>(
                    [&](int k) { return trunc(as_float(k) + copysign(given(), as_float(k))); });
                break;
            case PVI_ROUND_AT_RANDOM:
                if constexpr (in_tiles && !in_f64) {
                    const auto ordinal = context.ordinals();
                    set_floats(
                        [&](int k) { return round_at_random(bytecode.conv, f32(k), ordinal(k)); });
                }
                break;
            case PVI_ROUND_FLOAT_AT_RANDOM:
                if constexpr (in_tiles && !in_f64) {
                    const auto ordinal = context.ordinals();
                    set_floats(
                        [&](int k) { return round_float_at_random(bytecode, f32(k), ordinal(k)); });
                }
                break;
            case PVI_COUNT_NANS:
                clipped |= in_f64 ? 0 : items_where([&](int k) { return isnan(f32(k)); });
                break;
            case PVI_COUNT_FLOATS:
                clipped |= in_f64 ? 0 : ~items_where([&](int k) {
                    return f32(k) >= bytecode.clip_low && f32(k) <= bytecode.clip_high;
                });
                break;
            case PVI_ZERO_NANS:
                set_floats([&](int k) { return isnan(as_float(k)) ? 0 : as_float(k); });
                break;
            case PVI_TO_SIGNED:
                set_words<may_be<To, 1, 32>>(
                    [&](int k) { return clamp(bytecode, to_i32(as_float(k))); });
                break;
            case PVI_TO_SIGNED_PLUS_NUMBER:
                set_words<!in_f64 && may_be<To, 1, 16>>([&](int k) {
                    return to_signed_plus(bytecode, k, static_cast<int32_t>(operand));
                });
                break;
            case PVI_TO_SIGNED_PLUS_ZERO_POINT:
                if constexpr (!in_f64 && may_be<To, 1, 16>) {
                    context.template with_param<PVI_ZERO_POINT>([&](auto zero_point) {
                        set_words([&](int k) {
                            return to_signed_plus(bytecode, k, to_i32(zero_point(k)));
                        });
                    });
                }
                break;
            case PVI_TO_U32:
                set_words<may_be<To, 32, 32>>([&](int k) { return to_u32(as_float(k)); });
                break;
            case PVI_TO_SIGN_BIT:
                set_words<may_be<To, 1, 1>>(
                    [&](int k) { return as_float(k) < 0 ? 0 : UINT32_MAX; });
                break;
            case PVI_TO_LEVEL:
                if constexpr (!in_f64 && may_be<To, 1, 8>) {
                    to_level(tables, operand);
                }
                break;
            case PVI_F64_TO_F32:
                set_words<in_f64>(
                    [&](int k) { return pvi_f32_bits(static_cast<float>(as_float(k))); });
                break;
            case PVI_F64_TO_F32_ODD:
                set_words<in_f64>([&](int k) { return to_f32_odd(k); });
                break;
            case PVI_TO_F16:
                set_words<may_be<To, 16, 16>>([&](int k) { return to_f16(f32(k)); });
                break;
            case PVI_TO_BF16:
                set_words<may_be<To, 16, 16>>([&](int k) { return to_bf16(f32(k)); });
                break;
            case PVI_TO_E4M3FN:
                if constexpr (may_be<To, 8, 8>) {
                    to_fp8<PV_KIND_E4M3FN>(bytecode);
                }
                break;
            case PVI_TO_E5M2:
                if constexpr (may_be<To, 8, 8>) {
                    to_fp8<PV_KIND_E5M2>(bytecode);
                }
                break;
            case PVI_TO_SMALL_FLOAT:
                if constexpr (may_be<To, 4, 8>) {
                    to_small_float<false>(bytecode, operand != 0);
                }
                break;
            case PVI_TO_SMALL_FNUZ:
                if constexpr (may_be<To, 8, 8>) {
                    to_small_float<true>(bytecode, operand != 0);
                }
                break;
            default:
                __builtin_unreachable();
            }
        }
        return clipped;
    }
};

} // namespace pvi

#endif
