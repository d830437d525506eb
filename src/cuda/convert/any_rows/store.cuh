/* From a round's items to the destination, in the kernel for any rows. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_STORE_CUH
#define PVI_CUDA_CONVERT_ANY_ROWS_STORE_CUH

#include "cuda/convert/any_rows/place.cuh"
#include "cuda/device/run_ends.cuh"

namespace pvi {

/* Stores those bits of a vector that fill only a part of a byte. */
PVI_DEVICE void merge_ends(const AnyArgs &args, uint8_t *address, const uint8_t *vector,
                           VectorPart bits) {
    const int32_t head_end = lesser((bits.first + 7) & -8, bits.end);
    PVI_NO_UNROLL
    for (int is_tail = 0; is_tail < 2; is_tail++) {
        const int32_t first = is_tail ? greater(bits.end & -8, head_end) : bits.first;
        const int32_t end = is_tail ? bits.end : head_end;
        if (first < end) {
            merge_byte(address + (first >> 3), vector[first >> 3],
                       range_mask(first & 7, end - (first & -8), args.dst.format.big_endian),
                       merged_span(args.dst.array, PVI_FIXED(args, merges)));
        }
    }
}

/* Stores a round whose vectors have `N` items. */
template <int N> struct AnyStorer {
    static constexpr int sections = any_sections<N>;

    const AnyArgs &args;
    const AnyPlace &at;
    const uint32_t *items;
    AnyStash &stash;

    /* Stores the vectors that are whole, and sets the others aside. */
    template <int Bits> PVI_DEVICE void store_whole(const Words<Bits> (&words)[sections]) {
        const uint32_t whole = at.exists & ~at.partial;
        uint8_t *address = at.dst;
        PVI_UNROLL
        for (int k = 0; k < sections; k++, address += live(args.dst.section_pitch)) {
            if (whole >> k & 1) {
                store_global_words(address, words[k]);
            }
        }
        if (at.partial % (1U << sections) != 0) {
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                store_words(reinterpret_cast<uint8_t *>(&stash.vectors[k]), words[k]);
            }
        }
    }

    template <int Width, class Pack> PVI_DEVICE void store_packed(Pack pack_section) {
        if constexpr (N * Width >= 8 && N * Width <= PVI_CHUNK_BITS) {
            Words<N * Width> words[sections];
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                words[k] = pack_section(items + k * N);
            }
            swap_orders<Width>(PVI_FIXED(args, dst.format.big_endian), words);
            store_whole(words);
        } else {
            __builtin_unreachable();
        }
    }

    template <int Width> PVI_DEVICE void store_codes() {
        store_packed<Width>([](const uint32_t *codes) { return pack<Width, N>(codes); });
    }

    template <int Kind> PVI_DEVICE void store_halves() {
        store_packed<16>([](const uint32_t *values) {
            Words<16 * N> words;
            PVI_UNROLL
            for (int i = 0; i < words.count; i++) {
                words.word[i] = to_half_pair<Kind>(pvi_bits_f32(values[2 * i]),
                                                   pvi_bits_f32(values[2 * i + 1]));
            }
            return words;
        });
    }

    /* Shifts the codes one by one into 64 bits, up to the vector's end. What lies before the vector
     * then falls out at the other side, or is left there. */
    template <bool BigEndian> PVI_DEVICE void shift_in(Words<64> (&words)[sections]) const {
        const int32_t width = args.dst.format.bits;
        PVI_UNROLL
        for (int i = 0; i < N; i++) {
            const auto room = static_cast<int32_t>(at.phase + args.vector_bits) - i * width;
            const uint32_t taken = lesser(greater(room, 0), width);
            PVI_UNROLL
            for (int k = 0; k < sections; k++) {
                uint32_t *word = words[k].word;
                const uint32_t code = items[k * N + i];
                word[0] = BigEndian ? funnel_left_clamped(word[1], word[0], taken)
                                    : funnel_right_clamped(word[0], word[1], taken);
                word[1] = BigEndian ? funnel_left_clamped(code << (32 - width), word[1], taken)
                                    : funnel_right_clamped(word[1], code, taken);
            }
        }
        if constexpr (BigEndian) {
            swap_orders<32>(true, words);
        }
    }

    template <int Bits> PVI_DEVICE void store_last(const Words<64> (&words)[sections]) {
        Words<Bits> last[sections];
        PVI_UNROLL
        for (int k = 0; k < sections; k++) {
            last[k].word[0] = words[k].word[1] >> (32 - Bits);
        }
        store_whole(last);
    }

    PVI_DEVICE void store_straddling() {
        Words<64> words[sections] = {};
        PVI_FIXED(args, dst.format.big_endian) ? shift_in<true>(words) : shift_in<false>(words);
        const uint32_t bits = PVI_FIXED(args, vector_bits);
        bits == 64   ? store_whole(words)
        : bits == 32 ? store_last<32>(words)
        : bits == 16 ? store_last<16>(words)
                     : store_last<8>(words);
    }

    /* Copies a unit, at some byte of each vector that was set aside, for the sections in `group`.
     */
    template <class Unit> PVI_DEVICE void store_unit(uint32_t group, int32_t byte) const {
        uint8_t *address = in_global(at.dst + byte);
        PVI_UNROLL
        for (int k = 0; k < sections; k++, address += live(args.dst.section_pitch)) {
            if (group >> k & 1) {
                store(address, load<Unit>(reinterpret_cast<uint8_t *>(&stash.vectors[k]) + byte));
            }
        }
    }

    /* Bytes that reach an end of their vector are at most one aligned unit of each size. */
    PVI_DEVICE void store_bytes(uint32_t group, int32_t first, int32_t end) const {
        const auto size = static_cast<int32_t>(PVI_FIXED(args, vector_bits) / 8);
        if (first != 0 && end != size) {
            PVI_NO_UNROLL
            for (int32_t byte = first; byte < end; byte++) {
                store_unit<uint8_t>(group, byte);
            }
            return;
        }
        const int32_t count = end - first;
        const auto store_piece = [&](auto unit) {
            constexpr int32_t bytes = sizeof unit;
            const int32_t larger = count & -2 * bytes;
            if ((!is_compiled || (8 * bytes >= args.end_bits && bytes <= size)) &&
                (count & bytes)) {
                store_unit<decltype(unit)>(group, first == 0 ? larger : size - larger - bytes);
            }
        };
        store_piece(uint64_t{});
        store_piece(uint32_t{});
        store_piece(uint16_t{});
        store_piece(uint8_t{});
    }

    /* Unless the sections lie along the run, the vectors of all of them have the same part. */
    PVI_DEVICE void store_partial() const {
        const int32_t width = args.dst.format.bits;
        const auto phase = static_cast<int32_t>(at.phase);
        uint32_t left = at.partial % (1U << sections);
        PVI_NO_UNROLL
        while (left != 0) {
            const uint32_t group = AnyPlace::is_along_run(args) ? left & -left : left;
            const VectorPart inside =
                at.part(args, static_cast<int>(count_bits(~left & (left - 1))));
            const VectorPart bits = {
                greater(inside.first * width - phase, 0),
                lesser(inside.end * width - phase, static_cast<int32_t>(args.vector_bits))};
            const int32_t first = (bits.first + 7) >> 3;
            left -= group;
            store_bytes(group, first, greater(bits.end >> 3, first));
            if (PVI_FIXED(args, end_bits) == 1) {
                PVI_NO_UNROLL
                for (int k = 0; group >> k != 0; k++) {
                    if (group >> k & 1) {
                        merge_ends(args, in_global(at.dst + k * live(args.dst.section_pitch)),
                                   reinterpret_cast<const uint8_t *>(&stash.vectors[k]), bits);
                    }
                }
            }
        }
    }

    PVI_DEVICE void run() {
        constexpr int known_width = PVI_KNOWN(AnyArgs, dst_item_bits);
        if (PVI_FIXED(args, straddles)) {
            store_straddling();
        } else if (PVI_FIXED(args, half_kind) == PV_KIND_F16) {
            store_halves<PV_KIND_F16>();
        } else if (PVI_FIXED(args, half_kind) == PV_KIND_BF16) {
            store_halves<PV_KIND_BF16>();
        } else {
            jump_to<33, known_width>(args.dst_item_bits, [&](auto known) {
                constexpr int width = decltype(known)::value;
                if constexpr (width != 0 && (width & (width - 1)) == 0) {
                    store_codes<width>();
                } else {
                    __builtin_unreachable();
                }
            });
        }
        store_partial();
    }
};

/* A write to part of a sector that is not in the cache stalls the writes behind it. So a thread
 * first fetches the sectors in which its runs start or end. */
PVI_DEVICE void prefetch_run_ends(const AnyArgs &args, const AnyPlace &at) {
    const auto width = static_cast<int32_t>(args.dst.format.bits);
    const auto phase = static_cast<int32_t>(at.phase);
    /* Where sections lie along the run, only the first has its start, and the last its end. */
    const bool is_along = AnyPlace::is_along_run(args);
    const uint32_t last = is_along ? count_bits(at.exists | 1) - 1 : 0;
    /* `bit` counts from the vector's start, and is the first or the last of its run. */
    const auto prefetch_end = [&](int32_t bit, uint32_t is_last) {
        const uint8_t *byte = at.dst + (bit >> 3) + is_last * last * live(args.dst.section_pitch);
        const bool is_own = static_cast<uint32_t>(bit) < args.vector_bits;
        PVI_NO_UNROLL
        for (uint32_t left = !is_own ? 0 : is_along ? 1 : at.exists; left != 0; left >>= 1) {
            if ((8 * low_address(byte) + (bit & 7) + is_last) % PVI_SECTOR_BITS != 0) {
                prefetch(byte);
            }
            byte += live(args.dst.section_pitch);
        }
    };
    const uint32_t room =
        live(args.run_length) - at.column - last * AnyPlace::section_columns(args);
    if (at.column <= 0) {
        prefetch_end(-at.column * width - phase, 0);
    }
    if (room <= args.vector_length) {
        prefetch_end(static_cast<int32_t>(room) * width - phase - 1, 1);
    }
}

} // namespace pvi

#endif
