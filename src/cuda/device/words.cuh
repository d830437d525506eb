/* Packs codes into 32-bit words, unpacks them, and changes their bit order, all in registers. It
 * also loads and stores such words with the widest aligned accesses. */
#ifndef PVI_CUDA_DEVICE_WORDS_CUH
#define PVI_CUDA_DEVICE_WORDS_CUH

#include "cuda/device/arithmetic.cuh"

namespace pvi {

/* Holds `Bits` bits of a little-endian bit stream. */
template <int Bits> struct Words {
    static constexpr int count = (Bits + 31) / 32;
    uint32_t word[count];
};

/* The widest access that divides `Bits`, in bytes; a part of a byte is read as the whole. */
template <int Bits>
constexpr int access_bytes = Bits % PVI_CHUNK_BITS == 0 ? 16
                             : Bits < 8                 ? 1
                                                        : (Bits & -Bits) / 8;

template <int Bits> PVI_DEVICE Words<Bits> load_words(const uint8_t *address) {
    Words<Bits> words;
    if constexpr (Bits <= 8) {
        words.word[0] = load<uint8_t>(address);
    } else if constexpr (Bits == 16) {
        words.word[0] = load<uint16_t>(address);
    } else if constexpr (Bits == 32) {
        words.word[0] = load<uint32_t>(address);
    } else {
        using Unit = std::conditional_t<Bits == 64, HalfChunk, Chunk>;
        constexpr int unit_words = sizeof(Unit) / 4;
        PVI_UNROLL
        for (int i = 0; i < words.count; i += unit_words) {
            const Unit unit = load<Unit>(address + 4 * i);
            PVI_UNROLL
            for (int j = 0; j < unit_words; j++) {
                words.word[i + j] = unit.word[j];
            }
        }
    }
    return words;
}

/* The same for global memory, of at most a chunk. See load_with_line() for the second argument. */
template <int Bits, bool WithLine>
PVI_DEVICE Words<Bits> load_global_words(const uint8_t *address) {
    if constexpr (WithLine && Bits >= 32) {
        Words<Bits> words;
        load_with_line(address, words.word);
        return words;
    } else {
        return load_words<Bits>(address);
    }
}

/* `address` must be a multiple of access_bytes<Bits>. */
template <int Bits> PVI_DEVICE void store_words(uint8_t *address, const Words<Bits> &words) {
    constexpr int size = access_bytes<Bits>;
    PVI_UNROLL
    for (int byte = 0; byte < Bits / 8; byte += size) {
        const uint32_t *word = &words.word[byte / 4];
        if constexpr (size == 16) {
            store(address + byte, Chunk{{word[0], word[1], word[2], word[3]}});
        } else if constexpr (size == 8) {
            store(address + byte, HalfChunk{{word[0], word[1]}});
        } else if constexpr (size == 4) {
            store(address + byte, word[0]);
        } else if constexpr (size == 2) {
            store(address + byte, static_cast<uint16_t>(word[0] >> byte % 4 * 8));
        } else {
            store(address + byte, static_cast<uint8_t>(word[0] >> byte % 4 * 8));
        }
    }
}

/* The same for global memory. */
template <int Bits> PVI_DEVICE void store_global_words(uint8_t *address, const Words<Bits> &words) {
    constexpr int size = access_bytes<Bits>;
    if constexpr (size < 8) {
        store_words(in_global(address), words);
    } else {
        PVI_UNROLL
        for (int byte = 0; byte < Bits / 8; byte += size) {
            const uint32_t *word = &words.word[byte / 4];
            if constexpr (size == 16) {
                store_global(address + byte, Chunk{{word[0], word[1], word[2], word[3]}});
            } else {
                store_global(address + byte, HalfChunk{{word[0], word[1]}});
            }
        }
    }
}

/* Exchanges each pair of neighbouring fields; `low` masks the lower of each pair. */
PVI_DEVICE uint32_t swap_fields(uint32_t word, uint32_t low, int width) {
    return (word << width & ~low) | (word >> width & low);
}

/* Converts between big-endian and little-endian bit streams, for a `Width` that is a power of
 * two. */
template <int Width, int Bits> PVI_DEVICE void swap_order(Words<Bits> &words) {
    PVI_UNROLL
    for (int i = 0; i < words.count; i++) {
        uint32_t word = words.word[i];
        word = Width <= 4 ? swap_fields(word, 0x0f0f0f0f, 4) : word;
        word = Width <= 2 ? swap_fields(word, 0x33333333, 2) : word;
        word = Width == 1 ? swap_fields(word, 0x55555555, 1) : word;
        word = Width == 16 ? permute_bytes(word, 0, 0x2301) : word;
        words.word[i] = Width >= 32 ? swap_bytes(word) : word;
    }
    if constexpr (Width == 64) {
        PVI_UNROLL
        for (int i = 0; i < words.count; i += 2) {
            const uint32_t held = words.word[i];
            words.word[i] = words.word[i + 1];
            words.word[i + 1] = held;
        }
    }
}

template <int Width, int Bits, int Count>
PVI_DEVICE void swap_orders(bool big_endian, Words<Bits> (&words)[Count]) {
    if (big_endian && Width != 8) {
        PVI_UNROLL
        for (int i = 0; i < Count; i++) {
            swap_order<Width>(words[i]);
        }
    }
}

template <class T, int N> PVI_DEVICE void reverse(T (&values)[N]) {
    PVI_UNROLL
    for (int i = 0; i < N / 2; i++) {
        const T held = values[i];
        values[i] = values[N - 1 - i];
        values[N - 1 - i] = held;
    }
}

/* Extracts `Width` bits from `bit` on. `bit` must be known at compile time once loops are
 * unrolled. */
template <int Width, int Bits> PVI_DEVICE auto field_at(const Words<Bits> &words, int bit) {
    const int first = bit / 32;
    const int shift = bit % 32;
    if constexpr (Width == 64) {
        return uint64_t{words.word[first + 1]} << 32 | words.word[first];
    } else if constexpr (Width == 8 && !is_compiled) {
        /* A compiled kernel does better with the plain form, which merges into the next step. */
        return permute_bytes(words.word[first], 0, 0x4440 + shift / 8);
    } else {
        const uint32_t bits = shift + Width <= 32
                                  ? words.word[first] >> shift
                                  : funnel_right(words.word[first], words.word[first + 1], shift);
        return bits & static_cast<uint32_t>(pvi_mask(Width));
    }
}

/* Extracts code `number` from a bit stream of codes of one width. */
template <int Width, int Bits> PVI_DEVICE auto code_at(const Words<Bits> &words, int number) {
    return field_at<Width>(words, number * Width);
}

/* Packs `Count` codes, dropping whatever each holds above `Width` bits. */
template <int Width, int Count, class Code>
PVI_DEVICE Words<Width * Count> pack(const Code *codes) {
    Words<Width *Count> words = {};
    const auto low = [&](int k) { return static_cast<uint32_t>(codes[k]); };
    if constexpr (Width == 64) {
        PVI_UNROLL
        for (int k = 0; k < Count; k++) {
            words.word[2 * k] = low(k);
            words.word[2 * k + 1] = static_cast<uint32_t>(uint64_t{codes[k]} >> 32);
        }
    } else if constexpr (Width == 16) {
        PVI_UNROLL
        for (int k = 0; k < Count; k += 2) {
            words.word[k / 2] = is_compiled ? (low(k) & 0xffff) | low(k + 1) << 16
                                            : permute_bytes(low(k), low(k + 1), 0x5410);
        }
    } else if constexpr (Width == 8 && Count % 4 == 0) {
        PVI_UNROLL
        for (int k = 0; k < Count; k += 4) {
            words.word[k / 4] = permute_bytes(permute_bytes(low(k), low(k + 1), 0x40),
                                              permute_bytes(low(k + 2), low(k + 3), 0x40), 0x5410);
        }
    } else if constexpr (Width <= 8 && 8 % Width == 0) {
        /* Each code is shifted in from the top, which needs no mask. */
        PVI_UNROLL
        for (int k = 0; k < Count; k++) {
            words.word[k * Width / 32] = funnel_right(words.word[k * Width / 32], low(k), Width);
        }
        words.word[0] >>= Width * Count < 32 ? 32 - Width * Count : 0;
    } else {
        PVI_UNROLL
        for (int k = 0; k < Count; k++) {
            const uint32_t code = low(k) & static_cast<uint32_t>(pvi_mask(Width));
            const int shift = k * Width % 32;
            words.word[k * Width / 32] += code << shift;
            if (shift + Width > 32) {
                words.word[k * Width / 32 + 1] = code >> (32 - shift) % 32;
            }
        }
    }
    return words;
}

/* The mask of a word's bits from `from` to before `to`, counted in the bit stream's order. */
PVI_DEVICE uint32_t range_mask(uint32_t from, uint32_t to, bool big_endian) {
    const uint32_t ones = UINT32_MAX >> (32 - (to - from));
    return big_endian ? swap_bytes(ones << (32 - to)) : ones << from;
}

} // namespace pvi

#endif
