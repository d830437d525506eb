/* From the source to a thread's items, in the kernel for rows of any width and alignment. */
#ifndef PVI_CUDA_CONVERT_ROWS_ANY_LOAD_CUH
#define PVI_CUDA_CONVERT_ROWS_ANY_LOAD_CUH

#include "cuda/convert/rows/any_place.cuh"

namespace pvi {

/* Each of a thread's vectors as one little-endian number, at the start of its words. A big-endian
 * one is at the end of the words that it needs, with its last item lowest. */
struct AnyVectors {
    Words<PVI_CHUNK_BITS> section[PVI_ANY_SECTIONS];
};

/* The aligned words that a thread loads. */
struct AnyWords {
    const uint8_t *address; /* Of the first section's. */
    uint32_t shift;         /* The bits of a first word that lie before the vector. */
    uint32_t count;         /* The words that a vector would need if it started on one. */
    bool spills;            /* It reaches into one more. */
};

/* Makes a vector of `Count` words from the one more that hold it. */
template <int Count>
PVI_DEVICE void align_vector(const uint32_t *word, uint32_t shift, bool big_endian,
                             Words<PVI_CHUNK_BITS> &vector) {
    PVI_UNROLL
    for (int i = 0; i < Count; i++) {
        vector.word[i] = big_endian ? funnel_left(swap_bytes(word[Count - i]),
                                                  swap_bytes(word[Count - 1 - i]), shift)
                                    : funnel_right(word[i], word[i + 1], shift);
    }
}

template <int Count>
PVI_DEVICE void load_each_word(uint32_t *word, const uint8_t *address, bool spills) {
    PVI_UNROLL
    for (int i = 0; i <= Count; i++) {
        if (i < Count || spills) {
            word[i] = load<uint32_t>(address + 4 * i);
        }
    }
}

template <int Count>
PVI_DEVICE void read_whole_words(const pvi_any_rows_args &args, const AnyPlace &at,
                                 const AnyWords &wanted, AnyVectors &vectors) {
    uint32_t words[PVI_ANY_SECTIONS][Count + 1] = {};
    const auto each = [&](auto load_section) {
        const uint8_t *address = wanted.address;
        PVI_UNROLL
        for (int k = 0; k < PVI_ANY_SECTIONS; k++, address += args.src.section_pitch) {
            if (at.exists >> k & 1) {
                load_section(words[k], in_global(address));
            }
        }
    };
    constexpr bool fills_an_access = Count == 2 || Count == 4;
    if (fills_an_access && args.loads_vectors) {
        each([](uint32_t *word, const uint8_t *address) {
            const auto whole = load_words<(fills_an_access ? 32 * Count : 32)>(address);
            PVI_UNROLL
            for (int i = 0; i < whole.count; i++) {
                word[i] = whole.word[i];
            }
        });
    } else {
        each([&](uint32_t *word, const uint8_t *address) {
            load_each_word<Count>(word, address, wanted.spills);
        });
    }
    const auto align_all = [&](bool big_endian) {
        PVI_UNROLL
        for (int k = 0; k < PVI_ANY_SECTIONS; k++) {
            align_vector<Count>(words[k], wanted.shift, big_endian, vectors.section[k]);
        }
    };
    args.src.big_endian ? align_all(true) : align_all(false);
}

/* Whether some of the words, which start at `byte`, lie outside the source's span or on a page that
 * their row may not reach. */
PVI_DEVICE bool words_stray(const pvi_any_rows_args &args, const AnyPlace &at,
                            const AnyWords &wanted, int64_t byte) {
    const uint32_t size = 4 * (wanted.count + (wanted.spills ? 1 : 0));
    bool strays = false;
    PVI_NO_UNROLL
    for (int k = 0; k < PVI_ANY_SECTIONS; k++, byte += args.src.section_pitch) {
        const uint32_t in_page =
            (low_address(at.src_data) + static_cast<uint32_t>(byte)) % PVI_ANY_PAGE_BYTES;
        const bool crosses_page = (at.partial >> k & 1) && in_page + size > PVI_ANY_PAGE_BYTES;
        strays |= (at.exists >> k & 1) &&
                  (crosses_page || byte < args.first_byte || byte + size > args.end_byte);
    }
    return strays;
}

/* The slow way for such words, which loads only the bytes that hold components. */
PVI_DEVICE void read_own_bytes(const pvi_any_rows_args &args, const AnyPlace &at,
                               const AnyWords &wanted, AnyVectors &vectors) {
    constexpr int most = PVI_CHUNK_BITS / 32;
    const auto width = static_cast<int32_t>(args.src.element_bits);
    const auto shift = static_cast<int32_t>(wanted.shift);
    /* A big-endian vector is aligned from its last word. */
    const int32_t first_word = args.src.big_endian ? most - static_cast<int32_t>(wanted.count) : 0;
    PVI_NO_UNROLL
    for (int k = 0; k < PVI_ANY_SECTIONS; k++) {
        const uint8_t *address = in_global(wanted.address + k * args.src.section_pitch);
        const VectorPart inside = at.part(args, k);
        const int32_t first = (shift + inside.first * width) >> 3;
        const int32_t end = at.exists >> k & 1 ? (shift + inside.end * width + 7) >> 3 : 0;
        uint32_t words[most + 1] = {};
        PVI_NO_UNROLL
        for (int32_t byte = first; byte < end; byte++) {
            const uint32_t bits = uint32_t{load<uint8_t>(address + byte)} << (byte & 3) * 8;
            PVI_UNROLL
            for (int i = 0; i <= most; i++) {
                words[i] |= first_word + (byte >> 2) == i ? bits : 0;
            }
        }
        vectors = {{vectors.section[1], vectors.section[2], vectors.section[3]}};
        align_vector<most>(words, wanted.shift, args.src.big_endian, vectors.section[3]);
    }
}

/* Sections that the thread does not have read as zeros. */
PVI_DEVICE AnyVectors read_any_vectors(const pvi_any_rows_args &args, const AnyPlace &at) {
    const uint32_t shift = (8 * low_address(at.src_data) + static_cast<uint32_t>(at.src_bit)) % 32;
    const int64_t byte = (at.src_bit - shift) >> 3;
    const uint32_t count = (args.src_vector_bits + 31) / 32;
    const AnyWords wanted = {at.src_data + byte, shift, count,
                             shift + args.src_vector_bits > 32 * count};
    if (at.ahead != 0 && byte >= args.first_byte && byte < args.ahead_end_byte) {
        PVI_UNROLL
        for (int k = 0; k < PVI_ANY_SECTIONS; k++) {
            prefetch(wanted.address + at.ahead + k * args.src.section_pitch);
        }
    }
    AnyVectors vectors = {};
    if (at.is_near_edge && (byte < args.safe_first_byte || byte >= args.safe_end_byte) &&
        words_stray(args, at, wanted, byte)) {
        read_own_bytes(args, at, wanted, vectors);
    } else if (count == 4) {
        read_whole_words<4>(args, at, wanted, vectors);
    } else if (count == 2) {
        read_whole_words<2>(args, at, wanted, vectors);
    } else if (count == 1) {
        read_whole_words<1>(args, at, wanted, vectors);
    } else {
        read_whole_words<3>(args, at, wanted, vectors);
    }
    return vectors;
}

/* Takes a fragment from the first vectors, each of `N` items. */
template <int N> struct AnyExtractor {
    const pvi_any_rows_args &args;
    const AnyVectors &vectors;
    uint32_t *items;

    template <int Width> PVI_DEVICE void extract() const {
        const auto each = [&](auto first_bit) {
            PVI_UNROLL
            for (int i = 0; i < PVI_ANY_FRAGMENT_ITEMS; i++) {
                items[i] = field_at<Width>(vectors.section[i / N], first_bit(i % N));
            }
        };
        if (args.src.big_endian) {
            each([](int item) { return (N * Width + 31) / 32 * 32 - (item + 1) * Width; });
        } else {
            each([](int item) { return item * Width; });
        }
    }

    /* A binary search among the widths from `Least` to `Most` that are not powers of two. */
    template <int Least, int Most> PVI_DEVICE void search() const {
        constexpr int middle = (Least + Most) / 2;
        if constexpr (Least < Most) {
            args.src_vector_bits > N *middle ? search<middle + 1, Most>() : search<Least, middle>();
        } else if constexpr ((Most & (Most - 1)) != 0) {
            extract<Most>();
        } else {
            __builtin_unreachable();
        }
    }

    /* The powers of two come first, since each jump of the search may miss the instruction cache.
     */
    template <int Width = PVI_CHUNK_BITS / N> PVI_DEVICE void run() const {
        if constexpr (Width == 0) {
            search<3, PVI_CHUNK_BITS / N - 1>();
        } else {
            args.src_vector_bits == N *Width ? extract<Width>() : run<Width / 2>();
        }
    }
};

} // namespace pvi

#endif
