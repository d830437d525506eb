/* Loads evenly spaced components, in the kernel for any rows. A window is the source's bits for a
 * whole vector, as if its row had no ends. It is loaded as aligned words, and shifted into one
 * little-endian number. A vector that crosses the end of a row is part of each of two windows. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_WINDOWS_CUH
#define PVI_CUDA_CONVERT_ANY_ROWS_WINDOWS_CUH

#include "cuda/convert/any_rows/place.cuh"

namespace pvi {

struct Window {
    const uint8_t *address; /* Of its first word. */
    /* The low five bits count those of that word before the window, which is all that a funnel
     * shift reads. Bit 5 + i is set if word i holds some of the usual part. */
    uint32_t shift;

    PVI_DEVICE bool wants(int word) const {
        return (shift >> (5 + word) & 1) != 0;
    }

    /* The bits that some components cover, from the start of the first word. */
    PVI_DEVICE VectorPart bits_of(const AnyArgs &args, VectorPart part) const {
        const auto length = static_cast<int32_t>(args.vector_length);
        const auto spacing = static_cast<int32_t>(args.spacing);
        const int32_t lowest = args.axis[0].src_step < 0 ? length - part.end : part.first;
        const int32_t first = static_cast<int32_t>(shift % 32) + lowest * spacing;
        return {first, first + (part.end - part.first - 1) * spacing + args.src.format.bits};
    }

    /* Places the window whose component `part.first` is at `bit`. Returns the sections in which its
     * words stray. */
    PVI_DEVICE uint32_t place(const AnyArgs &args, const AnyPlace &at, int64_t bit,
                              VectorPart part) {
        if (at.pads(args) && part.first == part.end) {
            address = at.src_data;
            shift = 0;
            return 0;
        }
        const auto last = static_cast<int32_t>(args.vector_length - 1);
        const int32_t below = args.axis[0].src_step < 0 ? last - part.first : part.first;
        bit -= below * static_cast<int32_t>(args.spacing);
        shift = (8 * low_address(at.src_data) + static_cast<uint32_t>(bit)) & args.shift_mask;
        const int64_t byte = (bit - shift) >> 3;
        const VectorPart bits = bits_of(args, part);
        const int32_t first = bits.first >> 5;
        const int32_t end = (bits.end + 31) >> 5;
        address = at.src_data + byte;
        shift |= (32U << end) - (32U << first);
        return PVI_FIXED(args, may_stray) ? at.strays(args, byte + 4 * first, byte + 4 * end) : 0;
    }

    template <int Count, int Sections>
    PVI_DEVICE void load_usual(const AnyArgs &args, uint32_t usual,
                               uint32_t (&words)[Sections][Count + 1]) const {
        const bool is_whole =
            Count > 1 && PVI_FIXED(args, whole_words) == Count && wants(0) && wants(Count - 1);
        const auto each = [&](auto load_section) {
            const uint8_t *from = address;
            PVI_UNROLL
            for (int k = 0; k < Sections; k++, from += live(args.src.section_pitch)) {
                load_section(words[k], in_global(from), Window{from, usual >> k & 1 ? shift : 0});
            }
        };
        if (is_whole) {
            each([](uint32_t *word, const uint8_t *from, Window part) {
                const auto whole =
                    part.wants(0) ? load_words<32 * Count>(from) : Words<32 * Count>{};
                PVI_UNROLL
                for (int i = 0; i <= Count; i++) {
                    word[i] = i < Count ? whole.word[i % Count] : 0;
                }
            });
        } else {
            each([](uint32_t *word, const uint8_t *from, Window part) {
                PVI_UNROLL
                for (int i = 0; i <= Count; i++) {
                    word[i] = part.wants(i) ? load<uint32_t>(from + 4 * i) : 0;
                }
            });
        }
    }

    /* The slow way, which loads only the bytes that hold components. */
    template <int Count, int Sections>
    PVI_DEVICE void load_carefully(const AnyArgs &args, const AnyPlace &at, uint32_t careful,
                                   VectorPart own, uint32_t (&words)[Sections][Count + 1]) const {
        PVI_NO_UNROLL
        for (int k = 0; k < Sections; k++) {
            const VectorPart inside = at.part(args, k);
            const VectorPart part = {greater(inside.first, own.first), lesser(inside.end, own.end)};
            const VectorPart bits = bits_of(args, part);
            const int32_t end = (careful >> k & 1) && part.first < part.end ? bits.end : INT32_MIN;
            const uint8_t *from = address + k * live(args.src.section_pitch);
            PVI_NO_UNROLL
            for (int32_t bit = bits.first & -8; bit < end;) {
                const bool is_word = bit % 32 == 0 && bit + 24 < end;
                const uint8_t *byte = in_global(from + (bit >> 3));
                const uint32_t loaded =
                    is_word ? load<uint32_t>(byte) : uint32_t{*byte} << bit % 32;
                PVI_UNROLL
                for (int i = 0; i < Sections * (Count + 1); i++) {
                    const bool is_there = k * (Count + 1) + (bit >> 5) == i;
                    words[i / (Count + 1)][i % (Count + 1)] |= is_there ? loaded : 0;
                }
                bit += is_word ? 32 : 8;
            }
        }
    }

    /* Makes each section's number. A big-endian one is left at the top of its words. Of the
     * vector's components, this window has those of `own`. */
    template <int Count, int Sections>
    PVI_DEVICE void read(const AnyArgs &args, const AnyPlace &at, uint32_t careful, VectorPart own,
                         Words<32 * Count> (&numbers)[Sections]) const {
        uint32_t words[Sections][Count + 1];
        load_usual<Count>(args, at.exists & ~careful, words);
        if (careful % (1U << Sections) != 0) {
            load_carefully<Count>(args, at, careful, own, words);
        }
        const auto each = [&](auto align) {
            PVI_UNROLL
            for (int i = 0; i < Sections * Count; i++) {
                numbers[i / Count].word[i % Count] = align(words[i / Count], i % Count);
            }
        };
        if (PVI_FIXED(args, src.format.big_endian)) {
            each([&](const uint32_t *word, int i) {
                return funnel_left(swap_bytes(word[Count - i]), swap_bytes(word[Count - 1 - i]),
                                   shift);
            });
        } else {
            each([&](const uint32_t *word, int i) {
                return funnel_right(word[i], word[i + 1], shift);
            });
        }
    }
};

/* A vector has `N` items, and its window at most `Count` words. */
template <int N, int Count> struct AnyWindows {
    static constexpr int items = N;
    static constexpr int sections = any_sections<N>;
    static constexpr bool has_two = is_compiled || PVI_ANY_CROSSES_ROWS(N, 32 * Count);
    using Numbers = Words<32 * Count>[sections];

    Window window;
    AnyState &state;
    uint32_t careful; /* The sections that must be loaded byte by byte. */

    /* The first component of the second window, which wants nothing if it is absent. To save a
     * register, this lies in the top of the first one's shift. */
    PVI_DEVICE int32_t split() const {
        return static_cast<int32_t>(window.shift >> 16);
    }

    /* Takes the padding off the end of some components of one row. */
    PVI_DEVICE VectorPart with_source(const AnyArgs &args, const AnyPlace &at,
                                      VectorPart part) const {
        if (!at.pads(args)) {
            return part;
        }
        const uint32_t padding = state.padding >> part.first;
        return {part.first,
                lesser(part.end,
                       part.first + static_cast<int32_t>(count_bits(~padding & (padding - 1))))};
    }

    PVI_DEVICE AnyWindows(const AnyArgs &args, const AnyPlace &at, AnyState &kept)
        : window(), state(kept) {
        const VectorPart part = at.usual_part(args);
        uint32_t in_row = 0;
        const int64_t bit = at.source_bit(args, part.first, in_row);
        const bool may_cross = has_two && PVI_FIXED(args, row_length) != 0;
        const int32_t split =
            may_cross ? part.first + static_cast<int32_t>(lesser<uint32_t>(args.row_length - in_row,
                                                                           part.end - part.first))
                      : part.end;
        careful = (PVI_FIXED(args, may_overhang) ? 0 : at.irregular(args)) |
                  window.place(args, at, bit, with_source(args, at, {part.first, split}));
        window.shift |= static_cast<uint32_t>(split) << 16;
        Window second = {window.address, 0};
        if (may_cross && split < part.end) {
            careful |= second.place(args, at, at.source_bit(args, split, in_row),
                                    with_source(args, at, {split, part.end}));
        }
        state.second_bytes = second.address - window.address;
        state.second_shift = second.shift;
    }

    /* Replaces the components from `split` on. */
    PVI_DEVICE void join(const AnyArgs &args, const AnyPlace &at, Numbers &numbers) const {
        const auto before = static_cast<int32_t>(
            (args.axis[0].src_step < 0 ? args.vector_length - split() : split()) * args.spacing);
        const int32_t boundary = args.src.format.big_endian ? 32 * Count - before : before;
        const bool is_below = (args.axis[0].src_step < 0) != (args.src.format.big_endian != 0);
        Numbers second;
        Window{window.address + state.second_bytes, state.second_shift}.read<Count>(
            args, at, careful, with_source(args, at, {split(), PVI_CHUNK_BITS}), second);
        PVI_UNROLL
        for (int i = 0; i < Count; i++) {
            const uint32_t above =
                funnel_left_clamped(0, UINT32_MAX, greater(boundary - 32 * i, 0));
            const uint32_t taken = is_below ? ~above : above;
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                numbers[k].word[i] = (numbers[k].word[i] & ~taken) | (second[k].word[i] & taken);
            }
        }
    }

    /* Moves big-endian numbers down from the top of their words. */
    static PVI_DEVICE void lower(uint32_t spare, Numbers &numbers) {
        PVI_UNROLL
        for (Words<32 * Count> &number : numbers) {
            uint32_t *word = number.word;
            PVI_UNROLL
            for (int i = 0; i < Count; i++) {
                const uint32_t next = i + 1 < Count ? word[(i + 1) % Count] : 0;
                const uint32_t after = i + 2 < Count ? word[(i + 2) % Count] : 0;
                word[i] = spare >= 32 ? funnel_right(next, after, spare)
                                      : funnel_right(word[i], next, spare);
            }
        }
    }

    template <int Width>
    static PVI_DEVICE void extract(const AnyArgs &args, const Numbers &numbers, uint32_t *codes) {
        const auto each = [&](auto first_bit) {
            PVI_UNROLL
            for (int i = 0; i < N * sections; i++) {
                codes[i] = field_at<Width>(numbers[i / N], first_bit(i % N));
            }
        };
        if (PVI_FIXED(args, descending)) {
            each([](int item) { return (N - 1 - item) * Width; });
        } else {
            each([](int item) { return item * Width; });
        }
    }

    PVI_DEVICE void read(const AnyArgs &args, const AnyPlace &at, uint32_t *codes) const {
        Numbers numbers;
        window.template read<Count>(args, at, careful, with_source(args, at, {0, split()}),
                                    numbers);
        if (has_two && PVI_FIXED(args, row_length) != 0 && state.second_shift != 0) {
            join(args, at, numbers);
        }
        const uint32_t spare = 32 * Count - N * PVI_FIXED(args, src_item_bits);
        if (PVI_FIXED(args, src.format.big_endian) && spare != 0) {
            lower(spare, numbers);
        }
        constexpr int most = 32 * Count / N;
        constexpr int least = Count == 4 ? most / 2 + 1 : 1;
        jump_to<most + 1, PVI_KNOWN(AnyArgs, src_item_bits)>(args.src_item_bits, [&](auto width) {
            if constexpr (decltype(width)::value >= least) {
                extract<decltype(width)::value>(args, numbers, codes);
            } else {
                __builtin_unreachable();
            }
        });
    }

    /* A byte that the first section of the round loads, or NULL. */
    PVI_DEVICE const uint8_t *some_byte(const AnyArgs & /*args*/) const {
        return window.wants(0) ? window.address : nullptr;
    }

    PVI_DEVICE void next_round(const AnyArgs &args) {
        window.address += sections * live(args.src.section_pitch);
        careful >>= sections;
        forget(careful, window.address, window.shift);
    }
};

} // namespace pvi

#endif
