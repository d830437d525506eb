/* From the source to a thread's items, in the kernel for rows of any width and alignment. */
#ifndef PVI_CUDA_CONVERT_ROWS_ANY_LOAD_CUH
#define PVI_CUDA_CONVERT_ROWS_ANY_LOAD_CUH

#include "cuda/convert/rows/any_place.cuh"

namespace pvi {

/* The aligned words that hold one vector: one more than it fills, since it may start inside one. */
using VectorWords = Words<PVI_CHUNK_BITS + 32>;

/* Reads only the bytes from `first` up to `end` of the words at `address`; the rest are zeros. */
PVI_DEVICE_CALL VectorWords load_some_bytes(const uint8_t *address, int32_t first, int32_t end) {
    VectorWords words = {};
    PVI_UNROLL
    for (int byte = 0; byte < 4 * VectorWords::count; byte++) {
        if (byte >= first && byte < end) {
            words.word[byte / 4] |= uint32_t{load<uint8_t>(address + byte)} << byte % 4 * 8;
        }
    }
    return words;
}

/* Loads vectors of `N` items that fill at most `Count` words. */
template <int N, int Count> struct AnyLoader {
    using Args = pvi_any_rows_args;
    static constexpr int sections = PVI_ANY_SECTIONS;
    static constexpr int widest_item = 32 * Count / N;

    Words<32 * (Count + 1)> words[sections];

    /* The sections whose words reach outside the source's span, or onto another page. */
    static PVI_DEVICE uint32_t find_unsafe(const Args &args, const AnyPlace &at, int64_t byte,
                                           uint32_t size) {
        uint32_t unsafe = 0;
        PVI_UNROLL
        for (int k = 0; k < sections; k++, byte += args.src.section_pitch) {
            const uint32_t in_page =
                (low_address(at.src_data) + static_cast<uint32_t>(byte)) % PVI_ANY_PAGE_BYTES;
            const bool crosses_page = (at.partial >> k & 1) && in_page + size > PVI_ANY_PAGE_BYTES;
            unsafe |=
                crosses_page || byte < args.first_byte || byte + size > args.end_byte ? 1U << k : 0;
        }
        return unsafe & at.exists;
    }

    PVI_DEVICE void load_safe(const Args &args, const uint8_t *address, uint32_t wanted,
                              bool spills) {
        constexpr bool fills_an_access = Count == 2 || Count == 4;
        if (fills_an_access && args.loads_vectors) {
            PVI_UNROLL
            for (int k = 0; k < sections; k++, address += args.src.section_pitch) {
                if (wanted >> k & 1) {
                    const auto whole =
                        load_words < fills_an_access ? 32 * Count : 32 > (in_global(address));
                    PVI_UNROLL
                    for (int i = 0; i < whole.count; i++) {
                        words[k].word[i] = whole.word[i];
                    }
                }
            }
            return;
        }
        PVI_UNROLL
        for (int k = 0; k < sections; k++, address += args.src.section_pitch) {
            PVI_UNROLL
            for (int i = 0; i <= Count; i++) {
                if ((wanted >> k & 1) && (i < Count || spills)) {
                    words[k].word[i] = load<uint32_t>(in_global(address) + 4 * i);
                }
            }
        }
    }

    PVI_DEVICE void load_unsafe(const Args &args, const AnyPlace &at, const uint8_t *address,
                                uint32_t wanted, int32_t shift) {
        const auto width = static_cast<int32_t>(args.src.element_bits);
        PVI_UNROLL
        for (int k = 0; k < sections; k++, address += args.src.section_pitch) {
            if (wanted >> k & 1) {
                const VectorPart inside = at.part(args, k);
                const VectorWords some =
                    load_some_bytes(address, (shift + inside.first * width) >> 3,
                                    (shift + inside.end * width + 7) >> 3);
                PVI_UNROLL
                for (int i = 0; i <= Count; i++) {
                    words[k].word[i] = some.word[i];
                }
            }
        }
    }

    /* Leaves each vector as one little-endian number at the start of its words. A big-endian one is
     * at their end, with its last item lowest. */
    PVI_DEVICE void align(const Args &args, uint32_t shift) {
        if (args.src.big_endian) {
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                uint32_t swapped[Count + 1];
                PVI_UNROLL
                for (int i = 0; i <= Count; i++) {
                    swapped[i] = swap_bytes(words[k].word[i]);
                }
                PVI_UNROLL
                for (int i = 0; i < Count; i++) {
                    words[k].word[Count - 1 - i] = funnel_left(swapped[i + 1], swapped[i], shift);
                }
            }
        } else if (!args.loads_vectors) {
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                PVI_UNROLL
                for (int i = 0; i < Count; i++) {
                    words[k].word[i] = funnel_right(words[k].word[i], words[k].word[i + 1], shift);
                }
            }
        }
    }

    template <int Width> PVI_DEVICE void extract(const Args &args, uint32_t *items) const {
        if constexpr (Width > widest_item - 32 / N + 1) {
            if (args.src_item_bits < Width) {
                return extract<Width - 1>(args, items);
            }
        }
        const auto each = [&](auto first_bit) {
            PVI_UNROLL
            for (int i = 0; i < sections * N; i++) {
                items[i] = field_at<Width>(words[i / N], first_bit(i % N));
            }
        };
        if (args.src.big_endian) {
            each([](int item) { return 32 * Count - (item + 1) * Width; });
        } else {
            each([](int item) { return item * Width; });
        }
    }

    static PVI_DEVICE void read(const Args &args, const AnyPlace &at, uint32_t *items) {
        const uint32_t shift =
            (8 * low_address(at.src_data) + static_cast<uint32_t>(at.src_bit)) % 32;
        const int64_t byte = (at.src_bit - shift) >> 3;
        const bool spills = shift + N * args.src_item_bits > 32 * Count;
        uint32_t unsafe = 0;
        if (at.is_near_edge) {
            unsafe = find_unsafe(args, at, byte, 4 * (Count + (spills ? 1 : 0)));
        }
        AnyLoader loader = {};
        loader.load_safe(args, at.src_data + byte, at.exists & ~unsafe, spills);
        if (unsafe != 0) {
            loader.load_unsafe(args, at, at.src_data + byte, unsafe, static_cast<int32_t>(shift));
        }
        loader.align(args, shift);
        loader.template extract<widest_item>(args, items);
    }
};

/* Reads `N` items for each section. Sections that the thread does not have read as zeros. */
template <int N>
PVI_DEVICE void read_any_vectors(const pvi_any_rows_args &args, const AnyPlace &at,
                                 uint32_t *items) {
    const uint32_t bits = N * args.src_item_bits;
    if (bits <= 32) {
        AnyLoader<N, 1>::read(args, at, items);
    } else if (bits <= 64) {
        AnyLoader<N, 2>::read(args, at, items);
    } else if (bits <= 96) {
        AnyLoader<N, 3>::read(args, at, items);
    } else {
        AnyLoader<N, 4>::read(args, at, items);
    }
}

} // namespace pvi

#endif
