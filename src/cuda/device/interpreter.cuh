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
        tables.by_code[thread] = pvi_f32_bits(from_launch(levels[thread]));
    }
    if (conv.action == PVI_QUANTIZE && thread < 2 * count) {
        tables.threshold[thread] =
            thread + 1 < count
                ? pvi_level_threshold(from_launch(levels[thread]), from_launch(levels[thread + 1]))
                : INFINITY;
        tables.level_code[thread] = thread < count ? from_launch(level_codes[thread]) : 0;
    }
}

/* Where a kernel reads the caller's table. One that has a copy overloads this for its context. */
template <class Context>
PVI_DEVICE const uint8_t *table_of(const Context & /*context*/, const pvi_bytecode &bytecode) {
    return in_global(live(bytecode.table));
}

/* A thread's `N` items. `From` and `To` are the widths of the codes if the kernel is compiled for
 * them, which removes the instructions that cannot arise; otherwise either is 0.
 *
 * run() takes a `Context`, which supplies what differs between items:
 * - imaginary() returns a bit for each item that is an imaginary part.
 * - with_param<Which>(use) calls `use` with a function from an item to its parameter.
 * - divide(values, ignores_tiny) divides by the scale.
 * - Only in the tile kernel: ordinals(), append_low_piece(items) and apply_scalar(items). */
template <int N, int From, int To, class Float> struct Fragment {
    static constexpr bool in_f64 = sizeof(Float) == 8;
    static constexpr bool any_width = From == 0;
    using Code = std::conditional_t<in_f64, uint64_t, uint32_t>;

    Code item[N];

    /* Whether a side whose width is `Known` can be between `Least` and `Most` bits wide. */
    template <int Known, int Least, int Most>
    static constexpr bool may_be = Known == 0 || (Least <= Known && Known <= Most);
    static constexpr bool on_integers = !in_f64 && may_be<From, 1, 32>;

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

    PVI_DEVICE void look_up_entries(const uint8_t *table, uint32_t entry_bytes) {
        const auto each_as = [&](auto entry) {
            each([&](int k) {
                item[k] = static_cast<Code>(
                    load<decltype(entry)>(table + word(k) * uint32_t{sizeof entry}));
            });
        };
        if (entry_bytes == 1) {
            each_as(uint8_t{});
        } else if (entry_bytes == 2) {
            each_as(uint16_t{});
        } else if (entry_bytes == 4 || !in_f64) {
            each_as(uint32_t{});
        } else {
            each_as(Code{});
        }
    }

    /* Returns a bit for each item that was clipped, if the bytecode counts. */
    PVI_DEVICE uint32_t offset_integers(const pvi_bytecode &bytecode, uint32_t bits) {
        const auto mask = static_cast<Code>(pvi_mask(static_cast<int>(bits)));
        const auto flip = static_cast<Code>(live(bytecode.sum.flip));
        const auto low = static_cast<Code>(live(bytecode.sum.low));
        const auto high = static_cast<Code>(live(bytecode.sum.high));
        const auto add = static_cast<Code>(live(bytecode.sum.add));
        each([&](int k) { item[k] = (item[k] & mask) ^ flip; });
        const uint32_t clipped =
            bytecode.counts ? items_where([&](int k) { return item[k] - low > high - low; }) : 0;
        each([&](int k) { item[k] = lesser(greater(item[k], low), high) + add; });
        return clipped;
    }

    template <class Integer>
    static PVI_DEVICE Float or_nan(const pvi_bytecode &bytecode, Integer value) {
        return value == static_cast<Integer>(bytecode.conv.missing) ? static_cast<Float>(NAN)
                                                                    : static_cast<Float>(value);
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
        const auto random_bits = static_cast<float>(pvi_random(live(conv.key), ordinal));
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

    /* One comparison with the nearest threshold settles the rank. */
    PVI_DEVICE void to_even_level(const pvi_bytecode &bytecode, const Tables &tables) {
        const auto last = static_cast<float>(bytecode.conv.level_count - 2);
        set_words([&](int k) {
            const float position = (f32(k) - tables.threshold[0]) * bytecode.level_gain;
            const float held = fminf(fmaxf(position, 0), last);
            const uint32_t nearest = pvi_f32_bits(held + 0x1p23F) & 0xff;
            return nearest + (f32(k) > tables.threshold[nearest] ? 1 : 0);
        });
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

    /* One test of the sum spares one for each item. */
    PVI_DEVICE bool may_hold_nan() const {
        float sum = 0;
        each([&](int k) { sum += f32(k); });
        return isnan(sum);
    }

    /* NaN has the code of -0. */
    PVI_DEVICE void to_e2m1(bool has_no_nans) {
        if (!has_no_nans && may_hold_nan()) {
            keep_branch();
            set_words([&](int k) { return isnan(f32(k)) ? 0x80000000 : word(k); });
        }
        set_words([&](int k) { return lifted_e2m1(f32(k)) + (word(k) >> 31) * 8; });
    }

    /* Encodes a float of at most 8 bits. Adding a large power of two makes the f32 adder round at
     * the small float's last place, and leaves the count of such places in the sum's low bits. The
     * code is that count plus the exponent's share: see code_lift. */
    template <bool UnsignedZero>
    PVI_DEVICE void to_small_float(const pvi_bytecode &bytecode, bool has_no_nans) {
        const int bits = To == 0 || To > 8 ? bytecode.conv.to.bits : To;
        const uint32_t field_mask = (1U << (bits - 1)) - 1;
        /* Where zero has no sign, an overflow reaches the sign's bit, and makes NaN. */
        const uint32_t kept = UnsignedZero ? 0xff : field_mask;
        const auto encode = [&](int k) {
            const float magnitude = min_number(fabsf(f32(k)), bytecode.cap);
            const float power = binade(bytecode, magnitude);
            const uint32_t fields = pvi_f32_bits(fmaf(power, bytecode.code_lift, magnitude)) +
                                    (pvi_f32_bits(power) >> bytecode.dropped_bits);
            const uint32_t code = (fields & kept) | (word(k) >> (32 - bits) & ~field_mask);
            return UnsignedZero && (fields & kept) == 0 ? 0 : code;
        };
        if (!has_no_nans && may_hold_nan()) {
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

    /* The compiler sees that packing a pair again does nothing, if it knows the next step. */
    template <int Kind> PVI_DEVICE void to_half() {
        PVI_UNROLL
        for (int k = 0; k < N; k += 2) {
            const uint32_t pair = to_half_pair<Kind>(f32(k), f32(k + 1));
            item[k] = is_compiled ? pair & 0xffff : pair;
            item[k + 1] = pair >> 16;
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

    /* An instruction, and what it runs with. */
    template <class Context> struct Step {
        const pvi_bytecode &bytecode;
        const Tables &tables;
        const Context &context;
        uint32_t operand;
        uint32_t &clipped;

        PVI_DEVICE Float number() const {
            if constexpr (in_f64) {
                return live(bytecode.f64_number[operand]);
            } else {
                return pvi_bits_f32(operand);
            }
        }
    };

    /* The next functions each have a group of the instructions, in the order of pvi_opcode. */

    template <int Opcode, class Context> PVI_DEVICE void run_on_bits(const Step<Context> &step) {
        if constexpr (Opcode == PVI_REVERSE_ITEMS && Context::is_in_tile) {
            reverse_items(step.operand);
        } else if constexpr (Opcode == PVI_SWAP_BYTES && Context::is_in_tile) {
            swap_item_bytes(step.operand);
        } else if constexpr (Opcode == PVI_MASK) {
            set_words<any_width>([&](int k) { return word(k) & step.operand; });
        } else if constexpr (Opcode == PVI_SHIFT_LEFT) {
            set_words<on_integers>([&](int k) { return word(k) << step.operand; });
        } else if constexpr (Opcode == PVI_SHIFT_RIGHT) {
            set_words<on_integers || Context::is_in_tile>(
                [&](int k) { return word(k) >> step.operand; });
        } else if constexpr (Opcode == PVI_APPEND_LOW_PIECE && Context::is_in_tile) {
            step.context.append_low_piece(item);
        } else if constexpr (Opcode == PVI_MARK_IMAGINARY) {
            const uint32_t imaginary = step.context.imaginary();
            set_words<Context::is_in_tile>(
                [&](int k) { return word(k) | (imaginary >> k & 1 ? step.operand : 0); });
        } else if constexpr (Opcode == PVI_LOOK_UP) {
            set_words<may_be<From, 1, 8>>([&](int k) { return step.tables.by_code[word(k)]; });
        } else if constexpr (Opcode == PVI_LOOK_UP_ENTRY && any_width) {
            look_up_entries(table_of(step.context, step.bytecode), step.operand);
        } else if constexpr (Opcode == PVI_FILL_ITEMS && Context::is_in_tile) {
            const uint32_t imaginary = step.context.imaginary();
            const uint64_t *fill = step.bytecode.conv.fill;
            each([&](int k) {
                item[k] = static_cast<Code>(imaginary >> k & 1 ? fill[1] : fill[0]);
            });
        } else if constexpr (Opcode == PVI_SCALAR_FUNCTION && !is_compiled && Context::is_in_tile &&
                             in_f64) {
            step.clipped = step.context.apply_scalar(item);
        }
    }

    template <int Opcode, class Context>
    PVI_DEVICE void run_on_integers(const Step<Context> &step) {
        if constexpr (Opcode == PVI_EXTEND_SIGN) {
            set_words<on_integers>([&](int k) { return extend_sign(k, step.operand); });
        } else if constexpr (Opcode == PVI_FROM_SIGN_BIT) {
            set_words<may_be<From, 1, 1>>([&](int k) { return 2 * word(k) - 1; });
        } else if constexpr (Opcode == PVI_NEGATE_INTEGERS) {
            const uint32_t imaginary = step.context.imaginary();
            set_words<on_integers>(
                [&](int k) { return imaginary >> k & 1 ? 0 - word(k) : word(k); });
        } else if constexpr (Opcode == PVI_SHIFT_RIGHT_SIGNED) {
            set_words<on_integers>([&](int k) { return integer(k) >> step.operand; });
        } else if constexpr (Opcode == PVI_INTEGER_TO_SIGN_BIT) {
            set_words<on_integers && may_be<To, 1, 1>>([&](int k) { return ~word(k) >> 31; });
        } else if constexpr (Opcode == PVI_COUNT_INTEGERS && on_integers) {
            step.clipped = items_where([&](int k) {
                return step.operand ? clamp(step.bytecode, integer(k)) != integer(k)
                                    : word(k) > step.bytecode.integer_high;
            });
        } else if constexpr (Opcode == PVI_CLAMP_SIGNED) {
            set_words<on_integers>([&](int k) { return clamp(step.bytecode, integer(k)); });
        } else if constexpr (Opcode == PVI_CLAMP_UNSIGNED) {
            set_words<on_integers>(
                [&](int k) { return lesser(word(k), step.bytecode.integer_high); });
        } else if constexpr (Opcode == PVI_OFFSET_INTEGERS) {
            step.clipped = offset_integers(step.bytecode, step.operand);
        } else {
            run_decoding<Opcode>(step);
        }
    }

    template <int Opcode, class Context> PVI_DEVICE void run_decoding(const Step<Context> &step) {
        if constexpr (Opcode == PVI_FOLD_LOW_BITS) {
            set_words<may_be<From, 25, 32> && may_be<To, 16, 16>>(
                [&](int k) { return fold_low_bits(k, step.operand); });
        } else if constexpr (Opcode == PVI_FROM_UNSIGNED) {
            set_floats<may_be<From, 1, 32>>([&](int k) { return word(k); });
        } else if constexpr (Opcode == PVI_FROM_MASKED) {
            set_floats<!in_f64 && may_be<From, 1, 16>>([&](int k) {
                return pvi_bits_f32((word(k) & step.operand) | 0x4b000000) -
                       live(step.bytecode.masked_zero);
            });
        } else if constexpr (Opcode == PVI_FROM_SIGNED) {
            set_floats<may_be<From, 1, 32>>([&](int k) { return extend_sign(k, step.operand); });
        } else if constexpr (Opcode == PVI_FROM_UNSIGNED_OR_NAN) {
            set_floats<may_be<From, 1, 32>>([&](int k) { return or_nan(step.bytecode, word(k)); });
        } else if constexpr (Opcode == PVI_FROM_SIGNED_OR_NAN) {
            set_floats<may_be<From, 1, 32>>(
                [&](int k) { return or_nan(step.bytecode, extend_sign(k, step.operand)); });
        } else if constexpr (Opcode == PVI_FROM_F16) {
            set_floats<may_be<From, 16, 16>>([&](int k) { return from_f16(word(k)); });
        } else if constexpr (Opcode == PVI_FROM_BF16) {
            set_floats<may_be<From, 16, 16>>([&](int k) { return pvi_bits_f32(word(k) << 16); });
        } else if constexpr (Opcode == PVI_F32_TO_F64) {
            set_floats<in_f64>([&](int k) { return f32(k); });
        }
    }

    template <int Opcode, class Context> PVI_DEVICE void run_on_floats(const Step<Context> &step) {
        if constexpr (Opcode == PVI_NEGATE_FLOATS) {
            const uint32_t imaginary = step.context.imaginary();
            each([&](int k) { item[k] ^= Code{imaginary >> k & 1} << (8 * sizeof(Code) - 1); });
        } else if constexpr (Opcode == PVI_ADD_NUMBER) {
            set_floats([&](int k) { return as_float(k) + step.number(); });
        } else if constexpr (Opcode == PVI_MULTIPLY_NUMBER) {
            set_floats([&](int k) { return as_float(k) * step.number(); });
        } else if constexpr (Opcode == PVI_DIVIDE_NUMBER) {
            divide([&](Float *values) {
                divide_by<N>(values, step.number(), live(step.bytecode.reciprocal),
                             step.bytecode.ignores_tiny);
            });
        } else if constexpr (Opcode == PVI_MULTIPLY_SCALE) {
            with_param<PVI_SCALE>(step.context, [](Float x, Float scale) { return x * scale; });
        } else if constexpr (Opcode == PVI_DIVIDE_SCALE) {
            divide([&](Float *values) { step.context.divide(values, step.bytecode.ignores_tiny); });
        } else if constexpr (Opcode == PVI_ADD_OFFSET) {
            with_param<PVI_OFFSET>(step.context,
                                   [&](Float x, Float by) { return fma(by, step.number(), x); });
        } else if constexpr (Opcode == PVI_ADD_ZERO_POINT) {
            with_param<PVI_ZERO_POINT>(
                step.context, [&](Float x, Float by) { return fma(by, step.number(), x); });
        } else if constexpr (Opcode == PVI_ADD_ZERO_FRACTION) {
            with_param<PVI_ZERO_POINT>(step.context,
                                       [](Float x, Float z) { return x + (z - floor(z)); });
        } else if constexpr (Opcode == PVI_ADD_ZERO_FLOOR) {
            with_param<PVI_ZERO_POINT>(step.context, [](Float x, Float z) { return x + floor(z); });
        }
    }

    template <int Opcode, class Context> PVI_DEVICE void run_rounding(const Step<Context> &step) {
        if constexpr (Opcode == PVI_ROUND_EVEN) {
            set_floats<may_be<To, 1, 32>>([&](int k) { return rint(as_float(k)); });
        } else if constexpr (Opcode == PVI_ROUND_DOWN) {
            set_floats<may_be<To, 1, 32>>([&](int k) { return floor(as_float(k)); });
        } else if constexpr (Opcode == PVI_ROUND_UP) {
            set_floats<may_be<To, 1, 32>>([&](int k) { return ceil(as_float(k)); });
        } else if constexpr (Opcode == PVI_TRUNCATE) {
            set_floats<may_be<To, 1, 32>>(
                [&](int k) { return trunc(as_float(k) + copysign(step.number(), as_float(k))); });
        } else if constexpr (Opcode == PVI_ROUND_AT_RANDOM && Context::is_in_tile && !in_f64) {
            const auto ordinal = step.context.ordinals();
            set_floats(
                [&](int k) { return round_at_random(step.bytecode.conv, f32(k), ordinal(k)); });
        } else if constexpr (Opcode == PVI_ROUND_FLOAT_AT_RANDOM && Context::is_in_tile &&
                             !in_f64) {
            const auto ordinal = step.context.ordinals();
            set_floats(
                [&](int k) { return round_float_at_random(step.bytecode, f32(k), ordinal(k)); });
        } else if constexpr (Opcode == PVI_COUNT_NANS) {
            step.clipped |= in_f64 ? 0 : items_where([&](int k) { return isnan(f32(k)); });
        } else if constexpr (Opcode == PVI_COUNT_FLOATS) {
            step.clipped |= in_f64 ? 0 : ~items_where([&](int k) {
                return f32(k) >= step.bytecode.clip_low && f32(k) <= step.bytecode.clip_high;
            });
        } else if constexpr (Opcode == PVI_ZERO_NANS) {
            set_floats([&](int k) { return isnan(as_float(k)) ? 0 : as_float(k); });
        }
    }

    template <int Opcode, class Context> PVI_DEVICE void run_encoding(const Step<Context> &step) {
        if constexpr (Opcode == PVI_TO_SIGNED) {
            set_words<may_be<To, 1, 32>>(
                [&](int k) { return clamp(step.bytecode, to_i32(as_float(k))); });
        } else if constexpr (Opcode == PVI_TO_SIGNED_PLUS_NUMBER) {
            set_words<!in_f64 && may_be<To, 1, 16>>([&](int k) {
                return to_signed_plus(step.bytecode, k, static_cast<int32_t>(step.operand));
            });
        } else if constexpr (Opcode == PVI_TO_SIGNED_PLUS_ZERO_POINT && !in_f64 &&
                             may_be<To, 1, 16>) {
            step.context.template with_param<PVI_ZERO_POINT>([&](auto zero_point) {
                set_words(
                    [&](int k) { return to_signed_plus(step.bytecode, k, to_i32(zero_point(k))); });
            });
        } else if constexpr (Opcode == PVI_TO_SIGNED_OR_MISSING) {
            const auto missing = static_cast<int32_t>(step.bytecode.conv.missing);
            set_words<may_be<To, 1, 32>>([&](int k) {
                return isnan(as_float(k)) ? missing : clamp(step.bytecode, to_i32(as_float(k)));
            });
        } else if constexpr (Opcode == PVI_TO_U32) {
            set_words<may_be<To, 32, 32>>([&](int k) { return to_u32(as_float(k)); });
        } else if constexpr (Opcode == PVI_TO_SIGN_BIT) {
            set_words<may_be<To, 1, 1>>([&](int k) { return as_float(k) < 0 ? 0 : UINT32_MAX; });
        } else if constexpr (Opcode == PVI_TO_LEVEL && !in_f64 && may_be<To, 1, 8>) {
            step.operand == PVI_EVEN_LEVELS ? to_even_level(step.bytecode, step.tables)
                                            : to_level(step.tables, step.operand);
        } else {
            run_float_encoding<Opcode>(step);
        }
    }

    template <int Opcode, class Context>
    PVI_DEVICE void run_float_encoding(const Step<Context> &step) {
        if constexpr (Opcode == PVI_F64_TO_F32) {
            set_words<in_f64>([&](int k) { return pvi_f32_bits(static_cast<float>(as_float(k))); });
        } else if constexpr (Opcode == PVI_F64_TO_F32_ODD) {
            set_words<in_f64>([&](int k) { return to_f32_odd(k); });
        } else if constexpr (Opcode == PVI_TO_F16 && may_be<To, 16, 16>) {
            to_half<PV_KIND_F16>();
        } else if constexpr (Opcode == PVI_TO_BF16 && may_be<To, 16, 16>) {
            to_half<PV_KIND_BF16>();
        } else if constexpr (Opcode == PVI_TO_E4M3FN && may_be<To, 8, 8>) {
            to_fp8<PV_KIND_E4M3FN>(step.bytecode);
        } else if constexpr (Opcode == PVI_TO_E5M2 && may_be<To, 8, 8>) {
            to_fp8<PV_KIND_E5M2>(step.bytecode);
        } else if constexpr (Opcode == PVI_TO_E2M1 && may_be<To, 4, 4>) {
            to_e2m1(step.operand != 0);
        } else if constexpr (Opcode == PVI_TO_SMALL_FLOAT && may_be<To, 6, 8>) {
            to_small_float<false>(step.bytecode, step.operand != 0);
        } else if constexpr (Opcode == PVI_TO_SMALL_FNUZ && may_be<To, 8, 8>) {
            to_small_float<true>(step.bytecode, step.operand != 0);
        }
    }

    template <int Known, class Context>
    PVI_DEVICE void run_instruction(const pvi_bytecode &bytecode, const Tables &tables,
                                    const Context &context, uint32_t at, uint32_t &clipped) {
        const pvi_instruction &instruction = bytecode.instruction[at];
        const Step<Context> step = {bytecode, tables, context, live(instruction.operand), clipped};
        jump_to<PVI_OPCODE_COUNT, Known>(instruction.opcode, [&](auto known) {
            constexpr int opcode = decltype(known)::value;
            if constexpr (opcode < PVI_EXTEND_SIGN) {
                run_on_bits<opcode>(step);
            } else if constexpr (opcode < PVI_NEGATE_FLOATS) {
                run_on_integers<opcode>(step);
            } else if constexpr (opcode < PVI_ROUND_EVEN) {
                run_on_floats<opcode>(step);
            } else if constexpr (opcode < PVI_TO_SIGNED) {
                run_rounding<opcode>(step);
            } else {
                run_encoding<opcode>(step);
            }
        });
    }

    template <int... Opcodes, class Context>
    PVI_DEVICE uint32_t run_known(const pvi_bytecode &bytecode, const Tables &tables,
                                  const Context &context) {
        uint32_t clipped = 0;
        [[maybe_unused]] uint32_t at = 0;
        (run_instruction<Opcodes>(bytecode, tables, context, at++, clipped), ...);
        return clipped;
    }

    /* Runs the bytecode, and returns a bit for each item that was clipped. */
    template <class Context>
    PVI_DEVICE uint32_t run(const pvi_bytecode &bytecode, const Tables &tables,
                            const Context &context) {
#ifdef PVI_JOB_OPCODES
        return run_known<PVI_JOB_OPCODES>(bytecode, tables, context);
#else
        uint32_t clipped = 0;
        PVI_NO_UNROLL
        for (uint32_t at = 0; at < bytecode.length; at++) {
            run_instruction<unknown>(bytecode, tables, context, at, clipped);
        }
        return clipped;
#endif
    }
};

} // namespace pvi

#endif
