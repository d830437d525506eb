/* From a thread's items to the destination, in the kernel for rows of any width and alignment. */
#ifndef PVI_CUDA_CONVERT_ROWS_ANY_STORE_CUH
#define PVI_CUDA_CONVERT_ROWS_ANY_STORE_CUH

#include "cuda/convert/rows/any_place.cuh"

namespace pvi {

/* Stores those units of a vector whose numbers are from `first` up to `end`. */
template <class Unit>
PVI_DEVICE void store_units(uint8_t *address, const Chunk &vector, int32_t first, int32_t end) {
    constexpr int size = sizeof(Unit);
    const uint32_t wanted = (1U << end) - (1U << first);
    PVI_UNROLL
    for (int i = 0; i < PVI_CHUNK_BITS / 8 / size; i++) {
        if (wanted >> i & 1) {
            store(address + i * size,
                  static_cast<Unit>(vector.word[i * size / 4] >> i * size % 4 * 8));
        }
    }
}

/* Stores the bits of a vector from `first` up to `end`, which lie in one byte, and keeps the rest
 * of that byte. */
PVI_DEVICE void merge_bits(uint8_t *address, const Chunk &vector, int32_t first, int32_t end,
                           bool big_endian) {
    const int32_t byte = first >> 3;
    const uint32_t ones = (1U << (end - first)) - 1;
    const uint32_t mask = ones << (big_endian ? 8 * byte + 8 - end : first & 7);
    const uint32_t bits = permute_bytes(byte < 8 ? vector.word[0] : vector.word[2],
                                        byte < 8 ? vector.word[1] : vector.word[3], byte & 7);
    store(address + byte,
          static_cast<uint8_t>((load<uint8_t>(address + byte) & ~mask) | (bits & mask)));
}

/* For codes of fewer than 8 bits, whose row may begin and end inside a byte. */
PVI_DEVICE_CALL void store_bits(uint8_t *address, Chunk vector, int32_t first, int32_t end,
                                bool big_endian) {
    const int32_t head_end = lesser((first + 7) & -8, end);
    const int32_t tail = greater(end & -8, head_end);
    if (first < head_end) {
        merge_bits(address, vector, first, head_end, big_endian);
    }
    store_units<uint8_t>(address, vector, head_end >> 3, tail >> 3);
    if (tail < end) {
        merge_bits(address, vector, tail, end, big_endian);
    }
}

/* Stores a fragment as the first vectors of a place, each of `N` items. */
template <int N> struct AnyStorer {
    using Args = pvi_any_rows_args;
    static constexpr int sections = PVI_ANY_FRAGMENT_ITEMS / N;

    Chunk vectors[sections];

    /* Packs each section's items with `pack_items`, and stores the vectors that are whole. */
    template <int Width, class Pack>
    PVI_DEVICE void store_whole(const Args &args, const AnyPlace &at, Pack pack_items) {
        if constexpr (N * Width >= 8 && N * Width <= PVI_CHUNK_BITS) {
            Words<N * Width> words[sections];
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                words[k] = pack_items(k);
            }
            swap_orders<Width>(args.dst.big_endian, words);
            const uint32_t whole = at.exists & ~at.partial;
            uint8_t *address = at.dst;
            PVI_UNROLL
            for (int k = 0; k < sections; k++, address += args.dst.section_pitch) {
                if (whole >> k & 1) {
                    store_global_words(address, words[k]);
                }
                PVI_UNROLL
                for (int i = 0; i < words[k].count; i++) {
                    vectors[k].word[i] = words[k].word[i];
                }
            }
        }
    }

    template <int Width>
    PVI_DEVICE void store_codes(const Args &args, const AnyPlace &at, const uint32_t *items) {
        store_whole<Width>(args, at, [&](int k) { return pack<Width, N>(items + k * N); });
    }

    template <int Kind>
    PVI_DEVICE void store_halves(const Args &args, const AnyPlace &at, const uint32_t *items) {
        store_whole<16>(args, at, [&](int k) {
            Words<16 * N> words;
            PVI_UNROLL
            for (int i = 0; i < words.count; i++) {
                words.word[i] = to_half_pair<Kind>(pvi_bits_f32(items[k * N + 2 * i]),
                                                   pvi_bits_f32(items[k * N + 2 * i + 1]));
            }
            return words;
        });
    }

    PVI_DEVICE void store_partial(const Args &args, const AnyPlace &at) const {
        const auto width = static_cast<int32_t>(args.dst.element_bits);
        const auto each = [&](auto store_part) {
            uint8_t *address = at.dst;
            PVI_UNROLL
            for (int k = 0; k < sections; k++, address += args.dst.section_pitch) {
                if (at.partial >> k & 1) {
                    const VectorPart inside = at.part(args, k);
                    store_part(in_global(address), vectors[k], inside.first, inside.end);
                }
            }
        };
        if (width == 32) {
            each([](auto... part) { store_units<uint32_t>(part...); });
        } else if (width == 16) {
            each([](auto... part) { store_units<uint16_t>(part...); });
        } else if (width == 8) {
            each([](auto... part) { store_units<uint8_t>(part...); });
        } else {
            each([&](uint8_t *address, Chunk vector, int32_t first, int32_t end) {
                store_bits(address, vector, first * width, end * width, args.dst.big_endian);
            });
        }
    }

    static PVI_DEVICE void write(const Args &args, const AnyPlace &at, const uint32_t *items) {
        AnyStorer storer = {};
        const uint32_t width = args.dst_item_bits;
        if (N == 4 && width == 32) {
            storer.template store_codes<32>(args, at, items);
        } else if (args.half_kind == PV_KIND_F16) {
            storer.template store_halves<PV_KIND_F16>(args, at, items);
        } else if (args.half_kind == PV_KIND_BF16) {
            storer.template store_halves<PV_KIND_BF16>(args, at, items);
        } else if (width == 16) {
            storer.template store_codes<16>(args, at, items);
        } else if (width == 8) {
            storer.template store_codes<8>(args, at, items);
        } else if (width == 4) {
            storer.template store_codes<4>(args, at, items);
        } else if (N == 4 || width == 2) {
            storer.template store_codes<2>(args, at, items);
        } else {
            storer.template store_codes<1>(args, at, items);
        }
        if (at.partial % (1U << sections) != 0) {
            storer.store_partial(args, at);
        }
    }
};

/* A write to part of a sector that is not in the cache stalls the writes behind it. So the sectors
 * at the ends of rows are fetched while the source arrives. */
PVI_DEVICE void prefetch_row_ends(const pvi_any_rows_args &args, const AnyPlace &at) {
    const uint8_t *address = at.dst;
    PVI_UNROLL
    for (int k = 0; k < PVI_ANY_SECTIONS; k++, address += args.dst.section_pitch) {
        const int32_t start = at.column + k * static_cast<int32_t>(args.section_length);
        if ((at.exists >> k & 1) && (start <= 0 || start + args.vector_length >= args.row_length)) {
            prefetch(address + (greater(-start, 0) << args.skew_shift >> 3));
        }
    }
}

} // namespace pvi

#endif
