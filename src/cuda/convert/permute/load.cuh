/* The permute kernel's first phase: from the source to units in shared memory. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_LOAD_CUH
#define PVI_CUDA_CONVERT_PERMUTE_LOAD_CUH

#include "cuda/convert/permute/cursor.cuh"

namespace pvi {

/* Loads those bytes of an aligned word that lie inside a span. */
PVI_DEVICE uint32_t load_inside(const pvi_kernel_array &array, int64_t word) {
    uint32_t bits = 0;
    const int64_t end = lesser(word + 4, live(array.end_byte));
    PVI_NO_UNROLL
    for (int64_t at = greater(word, live(array.first_byte)); at < end; at++) {
        bits |= uint32_t{live(array.data)[at]} << 8 * (at & 3);
    }
    return bits;
}

template <class Spec> struct PermuteLoader {
    using Tile = PermuteTile<Spec>;
    using Unit = typename Tile::Unit;
    static constexpr pvi_permute_form form = Spec::form;
    static constexpr int strides = form.strides;
    static constexpr int items = form.items;
    static constexpr int load_bits = form.load_bits;
    static constexpr int loads = form.loads;
    static constexpr int load_words_each = (load_bits + 31) / 32;

    /* A piece that has been shifted to the start of its words. A big-endian one has its first bits
     * at the top of its first word. */
    using Piece = Words<Spec::piece_bits>;

    static PVI_DEVICE uint32_t align(uint32_t word, uint32_t next, uint32_t shift,
                                     bool big_endian) {
        return big_endian ? funnel_left(swap_bytes(next), swap_bytes(word), shift)
                          : funnel_right(word, next, shift);
    }

    /* The bits from the start of a piece's first load to its end. */
    static PVI_DEVICE uint32_t end_of(const PermuteArgs &args, uint32_t shift, int32_t length) {
        const pvi_permute_pieces &pieces = args.pieces;
        return shift + pieces.bits - (pieces.major_length - length) * pieces.major_bits;
    }

    /* Loads only what holds a part of each piece. In a built-in instance, a stride is whole words.
     */
    static PVI_DEVICE void read(const PermuteArgs &args, const PermuteCursor &at,
                                Piece (&pieces)[strides]) {
        const int64_t stride = args.pieces.stride.bit;
        const bool shifts = is_compiled && stride % load_bits != 0;
        const uint32_t first_shift = static_cast<uint32_t>(at.bit) & args.pieces.shift_mask;
        const uint8_t *first = live(args.src.data) + ((at.bit - first_shift) >> 3);
        uint32_t words[strides][loads * load_words_each + 1] = {};
        uint32_t shift[strides];
        PVI_UNROLL
        for (int k = 0; k < strides; k++) {
            const auto steps = static_cast<uint32_t>(at.strides_to(args, k));
            const uint32_t more = shifts ? static_cast<uint32_t>(stride * steps) % load_bits : 0;
            const uint32_t carry = more ? (first_shift + more) / load_bits : 0;
            const int64_t distance = shifts ? (stride * steps - more) >> 3 : (stride >> 3) * steps;
            const uint8_t *address = first + distance + carry * (load_bits / 8);
            shift[k] = (first_shift + more) % load_bits;
            const uint32_t end = end_of(args, shift[k], at.length(args, k));
            PVI_UNROLL
            for (int i = 0; i < loads; i++) {
                if (i > 0 && end <= static_cast<uint32_t>(i * load_bits)) {
                    continue;
                }
                const auto loaded =
                    load_global_words<load_bits, PVI_KNOWN(PermuteArgs, pieces.fetches_lines) == 1>(
                        in_global(address + i * (load_bits / 8)));
                PVI_UNROLL
                for (int j = 0; j < load_words_each; j++) {
                    words[k][i * load_words_each + j] = loaded.word[j];
                }
            }
        }
        const auto align_all = [&](bool big_endian) {
            PVI_UNROLL
            for (int k = 0; k < strides; k++) {
                PVI_UNROLL
                for (int i = 0; i < Piece::count; i++) {
                    pieces[k].word[i] = align(words[k][i], words[k][i + 1], shift[k], big_endian);
                }
            }
        };
        PVI_FIXED(args, pieces.big_endian) ? align_all(true) : align_all(false);
    }

    /* The slow way, for the few threads whose words may reach outside the source's span. */
    static PVI_DEVICE void read_inside(const PermuteArgs &args, const PermuteCursor &at,
                                       Piece (&pieces)[strides]) {
        constexpr int count = Piece::count;
        uint32_t words[strides * count];
        PVI_NO_UNROLL
        for (int i = 0; i < strides * count; i++) {
            const int64_t bit = at.bit + args.pieces.stride.bit * at.strides_to(args, i / count);
            const uint32_t end = end_of(args, bit & 31, at.length(args, i / count));
            uint64_t pair = 0;
            PVI_NO_UNROLL
            for (uint32_t word = i % count, half = 0; half < 2 && 32 * word < end; word++, half++) {
                pair |= uint64_t{load_inside(args.src, 4 * ((bit >> 5) + word))} << 32 * half;
            }
            words[i] = align(static_cast<uint32_t>(pair), static_cast<uint32_t>(pair >> 32),
                             bit & 31, args.pieces.big_endian);
        }
        PVI_UNROLL
        for (int i = 0; i < strides * count; i++) {
            pieces[i / count].word[i % count] = words[i];
        }
    }

    /* Takes up to 32 bits of an aligned piece. */
    template <int Width, int Bits>
    static PVI_DEVICE uint32_t field(const Words<Bits> &words, int bit, bool big_endian) {
        if (!big_endian) {
            return field_at<Width>(words, bit);
        }
        const uint32_t next = bit % 32 + Width > 32 ? words.word[bit / 32 + 1] : 0;
        return funnel_left(next, words.word[bit / 32], bit % 32) >> (32 - Width);
    }

    /* A kernel that is compiled for the job knows where each item is. */
    template <class Code>
    static PVI_DEVICE void extract_known(const Piece &words, bool big_endian, Code *codes) {
        constexpr int width = Spec::item_width;
        PVI_UNROLL
        for (int i = 0; i < items; i++) {
            const int bit = Spec::item_bit(i);
            if constexpr (width == 64) {
                const int high = big_endian ? 0 : 32;
                codes[i] = Code{field<32>(words, bit + high, big_endian)} << 32 |
                           field<32>(words, bit + 32 - high, big_endian);
            } else {
                codes[i] = field<width>(words, bit, big_endian);
            }
        }
    }

    template <class Code>
    static PVI_DEVICE void extract(const PermuteArgs &args, const Piece (&pieces)[strides],
                                   Code *codes) {
        if constexpr (is_compiled) {
            PVI_UNROLL
            for (int k = 0; k < strides; k++) {
                extract_known(pieces[k], PVI_FIXED(args, pieces.big_endian), codes + k * items);
            }
        } else {
            uint64_t numbers[strides];
            PVI_UNROLL
            for (int k = 0; k < strides; k++) {
                const uint32_t *word = pieces[k].word;
                numbers[k] = args.pieces.big_endian ? uint64_t{word[0]} << 32 | word[1]
                                                    : uint64_t{word[1]} << 32 | word[0];
            }
            PVI_UNROLL
            for (int i = 0; i < strides * items; i++) {
                codes[i] = static_cast<Code>(numbers[i / items] >> args.pieces.item_bit[i % items]);
            }
        }
    }

    static PVI_DEVICE void scatter(const PermuteArgs &args, const PermuteCursor &at,
                                   const Piece (&pieces)[strides], uint8_t *shared) {
        typename Tile::template Items<strides *items> values = {};
        extract(args, pieces, values.item);
        if constexpr (form.converts_first) {
            Tile::template convert<strides * items>(args, shared, values);
        }
        const pvi_permute_pieces &all = reread(args).pieces;
        uint8_t *first[strides];
        PVI_UNROLL
        for (int k = 0; k < strides; k++) {
            first[k] = opaque_shared(shared + at.byte + all.stride.byte * at.strides_to(args, k));
        }
        /* A compiled kernel knows how many items the last piece of a row has. */
        const int32_t rest =
            is_compiled ? (all.major_extent - 1) % all.major_length + 1 : at.length(args, 0);
        const int32_t count = (((rest - 1) >> all.plane_shift) + 1) * all.minor_length;
        PVI_UNROLL
        for (int i = 0; i < items; i++) {
            const int32_t byte = i == 0 ? 0 : opaque(all.item_byte[i]);
            PVI_UNROLL
            for (int k = 0; k < strides; k++) {
                if (i == 0 || i < count ||
                    (is_compiled && at.length(args, k) == all.major_length)) {
                    store(first[k] + byte, static_cast<Unit>(values.item[k * items + i]));
                }
            }
        }
    }

    /* Whether some bits come within a word of either end of the source's span. */
    static PVI_DEVICE bool is_near_edge(const PermuteArgs &args, int64_t lowest, int64_t highest) {
        return (lowest - 32) >> 3 < live(args.src.first_byte) ||
               (highest + 32) >> 3 >= live(args.src.end_byte);
    }

    static PVI_DEVICE void run_round(const PermuteArgs &args, const PermuteCursor &at,
                                     bool may_stray, uint8_t *shared) {
        Piece pieces[strides];
        bool strays = false;
        if constexpr (load_bits == 32) {
            if (PVI_FIXED(args, pieces.may_stray) && may_stray) {
                const int64_t reach = args.pieces.stride.bit * (args.pieces.strides - 1);
                strays = is_near_edge(args, at.bit + pvi_min(reach, 0),
                                      at.bit + pvi_max(reach, 0) + args.pieces.bits);
            }
            if (PVI_FIXED(args, pieces.may_stray) && strays) {
                read_inside(args, at, pieces);
            }
        }
        if (!strays) {
            read(args, at, pieces);
        }
        scatter(args, at, pieces, shared);
    }

    static PVI_DEVICE void run(const PermuteArgs &args, const Tile &tile, uint8_t *shared,
                               uint32_t thread) {
        const uint32_t cursors = PVI_FIXED(args, pieces.cursors);
        const bool may_stray = PVI_FIXED(args, pieces.may_stray) &&
                               is_near_edge(args, tile.src_bit + args.pieces.lowest_bit,
                                            tile.src_bit + args.pieces.highest_bit);
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < cursors; number += PVI_BLOCK_THREADS) {
            PermuteCursor at(args, tile.src_bit, tile.first_byte(args), number);
            PVI_NO_UNROLL
            do {
                run_round(reread(args), at, may_stray, shared);
            } while (at.next_round(args));
            if (is_compiled && cursors <= PVI_BLOCK_THREADS) {
                break;
            }
        }
    }
};

} // namespace pvi

#endif
