/* Moves a fragment between a thread's registers and a shared tile, for codes of any width that
 * start at any bit. fragment_access.c chooses among the ways. */
#ifndef PVI_CUDA_CONVERT_TILE_FRAGMENT_CUH
#define PVI_CUDA_CONVERT_TILE_FRAGMENT_CUH

#include "cuda/convert/tile/args.h"
#include "cuda/device/words.cuh"

namespace pvi {

/* Loads the aligned word that holds `bit`, and the `Count` words after it. Where threads are whole
 * chunks apart it reads chunks, because single words would all fall in a few banks. */
template <int Count>
PVI_DEVICE void load_around(const uint8_t *shared, uint32_t bit, uint32_t (&words)[Count + 1]) {
    if constexpr (Count % 4 == 0) {
        auto all = load_words<32 * (Count + 4)>(shared + bit / PVI_CHUNK_BITS * sizeof(Chunk));
        PVI_UNROLL
        for (int i = 0; i < Count + 2; i++) {
            all.word[i] = bit & 64 ? all.word[i + 2] : all.word[i];
        }
        PVI_UNROLL
        for (int i = 0; i <= Count; i++) {
            words[i] = bit & 32 ? all.word[i + 1] : all.word[i];
        }
    } else {
        PVI_UNROLL
        for (int i = 0; i <= Count; i++) {
            words[i] = load<uint32_t>(shared + bit / 32 * 4 + 4 * i);
        }
    }
}

/* Returns the 32 bits that start at `bit` (modulo 32) of two words that are neighbours in
 * memory. */
template <bool BigEndian>
PVI_DEVICE uint32_t word_from(uint32_t first, uint32_t second, uint32_t bit) {
    return BigEndian ? swap_bytes(funnel_left(swap_bytes(second), swap_bytes(first), bit))
                     : funnel_right(first, second, bit);
}

/* Loads `Bits` bits that start at any bit, as the bytes that memory would hold if they started a
 * byte. */
template <int Bits>
PVI_DEVICE Words<Bits> load_stream(const uint8_t *shared, uint32_t bit, bool big_endian) {
    constexpr int count = Words<Bits>::count;
    uint32_t around[count + 1];
    load_around<count>(shared, bit, around);
    Words<Bits> words;
    if (big_endian && bit % 8 != 0) {
        PVI_UNROLL
        for (int i = 0; i < count; i++) {
            words.word[i] = word_from<true>(around[i], around[i + 1], bit);
        }
    } else {
        PVI_UNROLL
        for (int i = 0; i < count; i++) {
            words.word[i] = word_from<false>(around[i], around[i + 1], bit);
        }
    }
    return words;
}

/* As load_stream(), for one chunk at a `bit` that is a multiple of `UnitBits`. It reads half
 * chunks, which take fewer instructions to put in order than whole ones. */
template <int UnitBits, bool BigEndian>
PVI_DEVICE Words<PVI_CHUNK_BITS> load_chunk(const uint8_t *shared, uint32_t bit) {
    uint32_t all[6];
    PVI_UNROLL
    for (int i = 0; i < 6; i += 2) {
        const auto half = load<HalfChunk>(shared + bit / 64 * 8 + 4 * i);
        all[i] = half.word[0];
        all[i + 1] = half.word[1];
    }
    Words<PVI_CHUNK_BITS> words;
    PVI_UNROLL
    for (int i = 0; i < PVI_CHUNK_BITS / 32; i++) {
        const uint32_t low = bit & 32 ? all[i + 1] : all[i];
        const uint32_t high = bit & 32 ? all[i + 2] : all[i + 1];
        words.word[i] = UnitBits == 32 ? low : word_from<BigEndian>(low, high, bit);
    }
    return words;
}

/* Reverses the bytes of a bit stream. That turns a big-endian stream into a little-endian one with
 * its codes in reverse order. */
template <int Bits> PVI_DEVICE Words<Bits> reverse_bytes(const Words<Bits> &words) {
    Words<Bits> reversed;
    PVI_UNROLL
    for (int i = 0; i < words.count; i++) {
        const int last = Bits / 8 - 1 - 4 * i;
        const uint32_t below = last >= 4 ? words.word[last / 4 - 1] : 0;
        reversed.word[i] = permute_bytes(below, words.word[last / 4], 0x1234 + 0x1111 * (last % 4));
    }
    return reversed;
}

/* Splits a field that starts at `bit` into its part of the first word, and its part of the next. */
PVI_DEVICE HalfChunk split_field(uint32_t field, uint32_t bit, uint32_t bits, bool big_endian) {
    if (big_endian) {
        const uint32_t top = field << (32 - bits);
        return {{swap_bytes(funnel_right(top, 0, bit)), swap_bytes(funnel_right(0, top, bit))}};
    }
    field &= UINT32_MAX >> (32 - bits);
    return {{funnel_left(0, field, bit), funnel_left(field, 0, bit)}};
}

/* Zeroes `bits` bits, with atomics, since other threads write the rest of the first and last
 * words. */
PVI_DEVICE void clear_range(uint8_t *shared, uint32_t bit, uint32_t bits, bool big_endian) {
    PVI_NO_UNROLL
    for (const uint32_t end = bit + bits; bit < end; bit = (bit | 31) + 1) {
        const uint32_t to = lesser(end - bit / 32 * 32, 32U);
        shared_and(shared + bit / 32 * 4, ~range_mask(bit % 32, to, big_endian));
    }
}

/* ORs a bit stream in at any bit, with atomics, since other threads write the rest of its first and
 * last words. */
template <bool BigEndian, int Bits>
PVI_DEVICE void merge_stream(uint8_t *shared, uint32_t bit, const Words<Bits> &words) {
    uint8_t *first = shared + bit / 32 * 4;
    uint32_t carried = 0;
    PVI_UNROLL
    for (int i = 0; i < words.count; i++) {
        const HalfChunk parts =
            split_field(BigEndian ? swap_bytes(words.word[i]) : words.word[i], bit, 32, BigEndian);
        shared_or(first + 4 * i, parts.word[0] | carried);
        carried = parts.word[1];
    }
    if (carried != 0) {
        shared_or(first + 4 * words.count, carried);
    }
}

/* Reads and writes a fragment of `N` items, in any pvi_access_mode. */
template <int N, class Code> struct FragmentIo {
    static constexpr bool in_f64 = sizeof(Code) == 8;

    /* These three describe a mode that moves a bit stream. */
    template <int Mode>
    static constexpr bool is_stream = Mode > PVI_ACCESS_STREAM &&Mode < PVI_ACCESS_ENCODE_F16;
    template <int Mode> static constexpr bool is_big = Mode > PVI_ACCESS_BIG_STREAM;
    template <int Mode,
              int Number = Mode - (is_big<Mode> ? PVI_ACCESS_BIG_STREAM : PVI_ACCESS_STREAM)>
    static constexpr int width_of = Number < 33 ? Number
                                    : in_f64    ? 64
                                                : 1;

    template <class Step> static PVI_DEVICE void each(Step step) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            step(k);
        }
    }

    template <int Width, bool BigEndian>
    static PVI_DEVICE void read_stream(const pvi_access &access, const uint8_t *shared,
                                       uint32_t bit, Code (&codes)[N]) {
        Words<Width * N> words;
        bit = opaque(bit);
        if constexpr (Width * N % PVI_CHUNK_BITS == 0) {
            words = access.in_chunks ? load_words<Width * N>(shared + bit / 8)
                                     : load_stream<Width * N>(shared, bit, BigEndian);
        } else {
            words = load_stream<Width * N>(shared, bit, BigEndian);
        }
        if constexpr (BigEndian) {
            words = reverse_bytes(words);
        }
        each([&](int k) { codes[k] = code_at<Width>(words, BigEndian ? N - 1 - k : k); });
    }

    /* Reads aligned units that hold `Count` items each. */
    template <class Unit, int Count>
    static PVI_DEVICE void read_units(const pvi_access &access, const uint8_t *shared, uint32_t bit,
                                      Code (&codes)[N]) {
        constexpr int width = 8 * sizeof(Unit) / Count;
        const uint8_t *first = opaque_shared(shared + bit / 8);
        PVI_UNROLL
        for (int k = 0; k < N; k += Count) {
            const Unit unit = load<Unit>(first + access.item[k]);
            codes[k] = static_cast<Code>(unit & pvi_mask(width));
            if constexpr (Count == 2) {
                codes[k + 1] = unit >> width;
            }
        }
    }

    static PVI_DEVICE uint32_t read_field(const uint8_t *shared, uint32_t bit, uint32_t bits,
                                          bool big_endian) {
        uint32_t around[2];
        load_around<1>(shared, bit, around);
        return big_endian
                   ? funnel_left(swap_bytes(around[1]), swap_bytes(around[0]), bit) >> (32 - bits)
                   : funnel_right(around[0], around[1], bit) & (UINT32_MAX >> (32 - bits));
    }

    static PVI_DEVICE void read_any(const pvi_access &access, const uint8_t *shared, uint32_t bit,
                                    Code (&codes)[N]) {
        if (in_f64 && access.bits == 64) {
            const uint32_t low = access.big_endian ? 32 : 0;
            each([&](int k) {
                const uint32_t at = bit + access.item[k];
                codes[k] = static_cast<Code>(
                    uint64_t{read_field(shared, at + (32 - low), 32, access.big_endian)} << 32 |
                    read_field(shared, at + low, 32, access.big_endian));
            });
        } else if (access.big_endian) {
            each([&](int k) {
                codes[k] = read_field(shared, bit + access.item[k], access.bits, true);
            });
        } else {
            each([&](int k) {
                codes[k] = read_field(shared, bit + access.item[k], access.bits, false);
            });
        }
    }

    template <bool SamePhase>
    static PVI_DEVICE void read_in_bytes(const pvi_access &access, const uint8_t *shared,
                                         uint32_t bit, Code (&codes)[N]) {
        const uint32_t mirror = access.big_endian ? 8 - access.bits : 0;
        const uint32_t mask = (1U << access.bits) - 1;
        const uint8_t *first = opaque_shared(shared + (SamePhase ? bit / 8 : 0));
        each([&](int k) {
            const uint32_t at = SamePhase ? bit : bit + access.item[k];
            const uint32_t byte =
                load<uint8_t>(SamePhase ? first + access.item[k] : first + at / 8);
            codes[k] = byte >> ((at ^ mirror) & 7) & mask;
        });
    }

    /* Reads items with nothing above their bits. A low piece needs that, because no bytecode masks
     * it afterwards. */
    static PVI_DEVICE void read_exactly(const pvi_access &access, const uint8_t *shared,
                                        uint32_t bit, Code (&codes)[N]) {
        if (access.mode == PVI_ACCESS_IN_BYTE) {
            read_in_bytes<false>(access, shared, bit, codes);
        } else {
            read_any(access, shared, bit, codes);
        }
    }

    template <int Known>
    static PVI_DEVICE void read(const pvi_access &access, const uint8_t *shared, uint32_t bit,
                                Code (&codes)[N]) {
        jump_to<PVI_ACCESS_ENCODE_F16, Known>(access.mode, [&](auto known) {
            constexpr int mode = decltype(known)::value;
            if constexpr (mode == PVI_ACCESS_U8) {
                read_units<uint8_t, 1>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_U16) {
                read_units<uint16_t, 1>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_U32) {
                read_units<uint32_t, 1>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_U64) {
                read_units<Code, 1>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_ANY) {
                read_any(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_PAIRS_U8) {
                read_units<uint8_t, 2>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_PAIRS_U16) {
                read_units<uint16_t, 2>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_PAIRS_U32) {
                read_units<uint32_t, 2>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_SAME_PHASE) {
                read_in_bytes<true>(access, shared, bit, codes);
            } else if constexpr (mode == PVI_ACCESS_IN_BYTE) {
                read_in_bytes<false>(access, shared, bit, codes);
            } else if constexpr (is_stream<mode>) {
                read_stream<width_of<mode>, is_big<mode>>(access, shared, bit, codes);
            }
        });
    }

    template <int Width, bool BigEndian>
    static PVI_DEVICE void write_stream(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                        Code (&codes)[N]) {
        if constexpr (BigEndian) {
            reverse(codes);
        }
        Words<Width *N> words = pack<Width, N>(codes);
        if constexpr (BigEndian) {
            words = reverse_bytes(words);
        }
        if (Width <= PVI_WIDEST_MERGE && access.merges) {
            merge_stream<BigEndian>(shared, bit, words);
        } else {
            store_words(shared + bit / 8, words);
        }
    }

    template <int Kind>
    static PVI_DEVICE void encode_halves(uint8_t *first, const Code (&floats)[N]) {
        Words<16 * N> words;
        PVI_UNROLL
        for (int i = 0; i < words.count; i++) {
            words.word[i] =
                to_half_pair<Kind>(pvi_bits_f32(static_cast<uint32_t>(floats[2 * i])),
                                   pvi_bits_f32(static_cast<uint32_t>(floats[2 * i + 1])));
        }
        store_words(first, words);
    }

    /* Transposes the bytes of SWAR items: byte i of every item goes to row i. */
    template <int Planes>
    static PVI_DEVICE void write_planes(const pvi_access &access, uint8_t *first,
                                        const Code (&codes)[N]) {
        Words<8 * N> planes[Planes];
        const auto word = [&](int k) { return static_cast<uint32_t>(codes[k]); };
        PVI_UNROLL
        for (int k = 0; k < N; k += 4) {
            PVI_UNROLL
            for (int plane = 0; plane < Planes; plane += 2) {
                const uint32_t two_bytes = plane == 0 ? 0x5140 : 0x7362;
                const uint32_t low = permute_bytes(word(k), word(k + 1), two_bytes);
                const uint32_t high = permute_bytes(word(k + 2), word(k + 3), two_bytes);
                planes[plane].word[k / 4] = permute_bytes(low, high, 0x5410);
                planes[plane + 1].word[k / 4] = permute_bytes(low, high, 0x7632);
            }
        }
        PVI_UNROLL
        for (int plane = 0; plane < Planes; plane++) {
            store_words(first + access.item[plane], planes[plane]);
        }
    }

    template <class Unit>
    static PVI_DEVICE void write_units(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                       uint32_t valid, const Code (&codes)[N]) {
        uint8_t *first = opaque_shared(shared + bit / 8);
        each([&](int k) {
            if (valid >> k & 1) {
                store(first + access.item[k], static_cast<Unit>(codes[k]));
            }
        });
    }

    /* Writes one field with atomics, since other threads write the rest of its words. Unless it
     * `Clears` them, the field's bits must be zero already. */
    template <bool Clears>
    static PVI_DEVICE void merge_field(uint8_t *shared, uint32_t bit, uint32_t bits,
                                       bool big_endian, uint32_t field) {
        uint8_t *word = shared + bit / 32 * 4;
        const HalfChunk mask = split_field(UINT32_MAX, bit, bits, big_endian);
        const HalfChunk parts = split_field(field, bit, bits, big_endian);
        if (Clears) {
            shared_and(word, ~mask.word[0]);
        }
        shared_or(word, parts.word[0]);
        if ((Clears ? mask.word[1] : parts.word[1]) != 0) {
            if (Clears) {
                shared_and(word + 4, ~mask.word[1]);
            }
            shared_or(word + 4, parts.word[1]);
        }
    }

    template <bool Clears, bool BigEndian>
    static PVI_DEVICE void merge_fields(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                        uint32_t valid, const Code (&codes)[N]) {
        PVI_NO_UNROLL
        for (uint32_t half = 0; half < (in_f64 && access.bits == 64 ? 2 : 1); half++) {
            const uint32_t first =
                in_f64 && access.bits == 64 && (half == 1) != BigEndian ? bit + 32 : bit;
            each([&](int k) {
                if (valid >> k & 1) {
                    merge_field<Clears>(
                        shared, first + access.item[k], lesser(access.bits, 32U), BigEndian,
                        static_cast<uint32_t>(codes[k] >> (access.shift + 32 * half)));
                }
            });
        }
    }

    /* Joins each `Count` adjacent items into one field, which takes fewer atomics. */
    template <int Count>
    static PVI_DEVICE void merge_joined(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                        uint32_t valid, const Code (&codes)[N]) {
        PVI_UNROLL
        for (int k = 0; k < N; k += Count) {
            uint32_t field = 0;
            PVI_UNROLL
            for (int j = k; j < k + Count; j++) {
                field = funnel_right(field, static_cast<uint32_t>(codes[j] >> access.shift),
                                     access.bits);
            }
            if (valid >> k & 1) {
                const uint32_t bits = Count * access.bits;
                merge_field<false>(shared, bit + access.item[k], bits, false, field >> (32 - bits));
            }
        }
    }

    static PVI_DEVICE void write_any(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                     uint32_t valid, const Code (&codes)[N]) {
        if (access.joined == 4) {
            merge_joined<4>(access, shared, bit, valid, codes);
        } else if (access.joined == 2) {
            merge_joined<2>(access, shared, bit, valid, codes);
        } else if (access.merges && access.big_endian) {
            merge_fields<false, true>(access, shared, bit, valid, codes);
        } else if (access.merges) {
            merge_fields<false, false>(access, shared, bit, valid, codes);
        } else if (access.big_endian) {
            merge_fields<true, true>(access, shared, bit, valid, codes);
        } else {
            merge_fields<true, false>(access, shared, bit, valid, codes);
        }
    }

    /* Writes a fragment in any mode but PVI_ACCESS_ANY. Only the items whose bits are set in
     * `valid` may change what is later stored. If a bit stream is ORed in, the caller has zeroed
     * the other items. */
    template <int Known>
    static PVI_DEVICE void write(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                 uint32_t valid, Code (&codes)[N]) {
        jump_to<PVI_ACCESS_MODES, Known>(access.mode, [&](auto known) {
            constexpr int mode = decltype(known)::value;
            if constexpr (mode == PVI_ACCESS_U8) {
                write_units<uint8_t>(access, shared, bit, valid, codes);
            } else if constexpr (mode == PVI_ACCESS_U16) {
                write_units<uint16_t>(access, shared, bit, valid, codes);
            } else if constexpr (mode == PVI_ACCESS_U32) {
                write_units<uint32_t>(access, shared, bit, valid, codes);
            } else if constexpr (mode == PVI_ACCESS_U64) {
                write_units<Code>(access, shared, bit, valid, codes);
            } else if constexpr (mode == PVI_ACCESS_ENCODE_F16) {
                encode_halves<PV_KIND_F16>(shared + bit / 8, codes);
            } else if constexpr (mode == PVI_ACCESS_ENCODE_BF16) {
                encode_halves<PV_KIND_BF16>(shared + bit / 8, codes);
            } else if constexpr (mode == PVI_ACCESS_2_PLANES) {
                write_planes<2>(access, shared + bit / 8, codes);
            } else if constexpr (mode == PVI_ACCESS_4_PLANES) {
                write_planes<4>(access, shared + bit / 8, codes);
            } else if constexpr (is_stream<mode>) {
                write_stream<width_of<mode>, is_big<mode>>(access, shared, bit, codes);
            } else {
                __builtin_unreachable();
            }
        });
    }
};

} // namespace pvi

#endif
