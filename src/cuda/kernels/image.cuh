/* Reading and writing codes at any bit of an image in shared memory. */
#ifndef PVI_CUDA_KERNELS_IMAGE_CUH
#define PVI_CUDA_KERNELS_IMAGE_CUH

#include "cuda/kernels/tiles.h"
#include "cuda/kernels/words.cuh"

namespace pvi {

/* `Count` words from `bit` on, and one more, each aligned to a word. Whole chunks are read where
 * threads are chunks apart, because single words would all fall in a few banks. */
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

/* The bytes that memory would hold if the stream were moved so that `bit` began a byte. */
template <int Bits>
PVI_DEVICE Words<Bits> load_stream(const uint8_t *shared, uint32_t bit, bool big_endian) {
    constexpr int count = Words<Bits>::count;
    if constexpr (Bits % PVI_CHUNK_BITS == 0) {
        if (bit % PVI_CHUNK_BITS == 0) {
            return load_words<Bits>(shared + bit / 8);
        }
    }
    uint32_t around[count + 1];
    load_around<count>(shared, bit, around);
    Words<Bits> words;
    if (big_endian && bit % 8 != 0) {
        PVI_UNROLL
        for (int i = 0; i < count; i++) {
            words.word[i] =
                swap_bytes(funnel_left(swap_bytes(around[i + 1]), swap_bytes(around[i]), bit));
        }
    } else {
        PVI_UNROLL
        for (int i = 0; i < count; i++) {
            words.word[i] = funnel_right(around[i], around[i + 1], bit);
        }
    }
    return words;
}

/* A big-endian stream read backwards is a little-endian one with its codes in reverse order. */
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

/* Calls `action` with a width of `Least` to `Most` as a compile-time constant. */
template <int Least, int Most, class Action>
PVI_DEVICE void bisect_width(int width, Action action) {
    if constexpr (Least == Most) {
        action(std::integral_constant < int, Least == 33 ? 64 : Least > {});
    } else if (width <= (Least + Most) / 2) {
        bisect_width<Least, (Least + Most) / 2>(width, action);
    } else {
        bisect_width<(Least + Most) / 2 + 1, Most>(width, action);
    }
}

/* The lanes of one slot. */
template <int N, class Code> struct Lanes {
    static constexpr bool wide = sizeof(Code) == 8;
    static constexpr int widest = wide ? 33 : N == PVI_MAX_LANES ? 16 : 32; /* 33 stands for 64 */

    template <class Step> static PVI_DEVICE void each(Step step) {
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            step(k);
        }
    }

    static PVI_DEVICE void read_dense(const pvi_access &access, const uint8_t *shared, uint32_t bit,
                                      Code (&codes)[N]) {
        const bool reversed = access.mode == PVI_ACCESS_REVERSED;
        const uint32_t first = reversed ? bit + access.lane[N - 1] : bit;
        bisect_width<1, widest>(access.bits, [&](auto width) {
            constexpr int Width = decltype(width)::value;
            Words<Width *N> words = load_stream<Width * N>(shared, first, access.big_endian);
            if (access.big_endian) {
                words = reverse_bytes(words);
            }
            each([&](int k) { codes[k] = code_at<Width>(words, k); });
        });
        if (reversed != access.big_endian) {
            reverse(codes);
        }
    }

    static PVI_DEVICE void swap_each(int bits, Code (&codes)[N]) {
        each([&](int k) {
            const uint32_t low = swap_bytes(static_cast<uint32_t>(codes[k]));
            codes[k] =
                wide && bits == 64
                    ? static_cast<Code>(uint64_t{low} << 32 |
                                        swap_bytes(static_cast<uint32_t>(uint64_t{codes[k]} >> 32)))
                    : low >> (32 - bits);
        });
    }

    /* Calls `action` with a zero of the unsigned type that has `bits` bits. */
    template <class Action> static PVI_DEVICE void with_unit(int bits, Action action) {
        if (bits == 8) {
            action(uint8_t{});
        } else if (bits == 16 || widest == 16) {
            action(uint16_t{});
        } else if (bits == 32 || !wide) {
            action(uint32_t{});
        } else {
            action(Code{});
        }
    }

    static PVI_DEVICE uint32_t read_field(const uint8_t *shared, uint32_t bit, int bits,
                                          bool big_endian) {
        uint32_t around[2];
        load_around<1>(shared, bit, around);
        return big_endian
                   ? funnel_left(swap_bytes(around[1]), swap_bytes(around[0]), bit) >> (32 - bits)
                   : funnel_right(around[0], around[1], bit) & (UINT32_MAX >> (32 - bits));
    }

    static PVI_DEVICE void read_any(const pvi_access &access, const uint8_t *shared, uint32_t bit,
                                    Code (&codes)[N]) {
        if (wide && access.bits == 64) {
            const uint32_t low = access.big_endian ? 32 : 0;
            each([&](int k) {
                const uint32_t at = bit + access.lane[k];
                codes[k] = static_cast<Code>(
                    uint64_t{read_field(shared, at + (32 - low), 32, access.big_endian)} << 32 |
                    read_field(shared, at + low, 32, access.big_endian));
            });
        } else if (access.big_endian) {
            each([&](int k) {
                codes[k] = read_field(shared, bit + access.lane[k], access.bits, true);
            });
        } else {
            each([&](int k) {
                codes[k] = read_field(shared, bit + access.lane[k], access.bits, false);
            });
        }
    }

    /* For lanes that are not neighbours. */
    static PVI_DEVICE void gather(const pvi_access &access, const uint8_t *shared, uint32_t bit,
                                  Code (&codes)[N]) {
        if (access.mode == PVI_ACCESS_ALIGNED) {
            with_unit(access.bits, [&](auto unit) {
                each([&](int k) {
                    codes[k] = load<decltype(unit)>(shared + (bit / 8 + access.lane[k]));
                });
            });
            if (access.big_endian) {
                swap_each(access.bits, codes);
            }
        } else if (access.mode == PVI_ACCESS_IN_BYTE) {
            const uint32_t mirror = access.big_endian ? 8 - access.bits : 0;
            const uint32_t mask = (1U << access.bits) - 1;
            each([&](int k) {
                const uint32_t at = bit + access.lane[k];
                codes[k] = uint32_t{load<uint8_t>(shared + at / 8)} >> ((at ^ mirror) & 7) & mask;
            });
        } else {
            read_any(access, shared, bit, codes);
        }
    }

    static PVI_DEVICE void write_dense(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                       Code (&codes)[N]) {
        if (access.big_endian) {
            reverse(codes);
        }
        bisect_width<1, widest>(access.bits, [&](auto width) {
            constexpr int Width = decltype(width)::value;
            Words<Width *N> words = pack<Width, N>(codes);
            if (access.big_endian) {
                words = reverse_bytes(words);
            }
            store_words(shared + bit / 8, words);
        });
    }

    /* The bits that a field puts in the word where it starts, and in the next. */
    static PVI_DEVICE HalfChunk spread_field(uint32_t field, uint32_t bit, int bits,
                                             bool big_endian) {
        if (big_endian) {
            const uint32_t top = field << (32 - bits);
            return {{swap_bytes(funnel_right(top, 0, bit)), swap_bytes(funnel_right(0, top, bit))}};
        }
        field &= UINT32_MAX >> (32 - bits);
        return {{funnel_left(0, field, bit), funnel_left(field, 0, bit)}};
    }

    /* Other threads write the rest of these words. The field's bits are zero unless `clears`. */
    static PVI_DEVICE void merge_field(uint8_t *shared, uint32_t bit, int bits, bool big_endian,
                                       bool clears, uint32_t field) {
        uint8_t *word = shared + bit / 32 * 4;
        const bool crosses = bit % 32 + bits > 32;
        if (clears) {
            const HalfChunk mask = spread_field(UINT32_MAX, bit, bits, big_endian);
            shared_and(word, ~mask.word[0]);
            if (crosses) {
                shared_and(word + 4, ~mask.word[1]);
            }
        }
        const HalfChunk parts = spread_field(field, bit, bits, big_endian);
        shared_or(word, parts.word[0]);
        if (crosses) {
            shared_or(word + 4, parts.word[1]);
        }
    }

    /* Writes the lanes whose bits are set in `valid`. */
    static PVI_DEVICE void scatter(const pvi_access &access, uint8_t *shared, uint32_t bit,
                                   uint32_t valid, bool clears, Code (&codes)[N]) {
        if (access.mode == PVI_ACCESS_ALIGNED) {
            if (access.big_endian) {
                swap_each(access.bits, codes);
            }
            with_unit(access.bits, [&](auto unit) {
                each([&](int k) {
                    if (valid >> k & 1) {
                        store(shared + (bit / 8 + access.lane[k]),
                              static_cast<decltype(unit)>(codes[k]));
                    }
                });
            });
            return;
        }
        const int bits = lesser<int>(access.bits, 32);
        PVI_NO_UNROLL
        for (int half = 0; half < (wide && access.bits == 64 ? 2 : 1); half++) {
            const uint32_t first =
                access.bits == 64 && (half == 1) != access.big_endian ? bit + 32 : bit;
            each([&](int k) {
                if (valid >> k & 1) {
                    merge_field(shared, first + access.lane[k], bits, access.big_endian, clears,
                                static_cast<uint32_t>(uint64_t{codes[k]} >> 32 * half));
                }
            });
        }
    }
};

} // namespace pvi

#endif
