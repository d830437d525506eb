/* The permute kernel's first phase: from the source to units in shared memory. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_LOAD_CUH
#define PVI_CUDA_CONVERT_PERMUTE_LOAD_CUH

#include "cuda/convert/permute/place.cuh"

namespace pvi {

/* Loads those bytes of an aligned word that lie inside a span. */
PVI_DEVICE uint32_t load_inside(const pvi_permute_array &array, int64_t word) {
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
    static constexpr pvi_permute_shape shape = Spec::shape;
    static constexpr int width = shape.from_bits;
    static constexpr int strides = shape.strides;
    static constexpr int major_axis = shape.major_axis;
    static constexpr int stride_axis = shape.stride_axis;
    static constexpr int load_bits = shape.load_bits;

    static constexpr int minor_items = shape.minor_axis < 0 ? 1 : shape.piece[shape.minor_axis];
    static constexpr int major_items = shape.piece[major_axis];
    static constexpr int items = minor_items * major_items;
    static constexpr int minor_bits = shape.minor_step < 0 ? -shape.minor_step : shape.minor_step;
    static constexpr int major_bits = shape.major_step < 0 ? -shape.major_step : shape.major_step;
    static constexpr int piece_bits =
        (major_items - 1) * major_bits + (minor_items - 1) * minor_bits + width;

    /* A piece starts at most this far into its first load. */
    static constexpr int most_shift =
        shape.piece_alignment < load_bits ? load_bits - shape.piece_alignment : 0;
    static constexpr int loads = (most_shift + piece_bits + load_bits - 1) / load_bits;
    static constexpr int load_words_each = (load_bits + 31) / 32;

    static constexpr int stride_cursors = shape.stride_cursors;
    static constexpr int stride_indices = stride_cursors * shape.piece[stride_axis];
    static constexpr int stride_tile = shape.tile[stride_axis];
    static constexpr int round_indices = strides * stride_indices;

    /* The units from one item to the next, on an axis of a piece. */
    static constexpr int unit_step(int axis) {
        return axis < 0
                   ? 0
                   : Spec::shape.shared_step[axis] * (pvi_permute_turned(&Spec::shape, axis, 1) -
                                                      pvi_permute_turned(&Spec::shape, axis, 0));
    }

    static constexpr int stride_units =
        unit_step(stride_axis) * stride_indices +
        (stride_axis == major_axis ? shape.piece_padding * stride_cursors : 0);

    /* The product of the threads on the axes from a place in the source's order on. */
    static constexpr uint32_t cursors_from(int first) {
        uint32_t count = 1;
        for (int place = first; place < Spec::shape.rank; place++) {
            count *= pvi_permute_cursors(&Spec::shape, Spec::shape.src_order[place]);
        }
        return count;
    }

    static PVI_DEVICE int64_t stride_bits(const pvi_permute_args &args) {
        constexpr int sign =
            pvi_permute_turned(&shape, stride_axis, 1) - pvi_permute_turned(&shape, stride_axis, 0);
        return args.src.step[stride_axis] * sign * stride_indices;
    }

    /* Where a thread's next piece is. Its indices are counted as pieces take them. */
    struct Cursor {
        int64_t bit;
        int32_t unit;
        int32_t major_room; /* These two are the indices from there to the end of the tile. */
        int32_t stride_room;

        PVI_DEVICE Cursor(const pvi_permute_args &args, const Tile &tile, uint32_t number)
            : bit(tile.src_bit), unit(0), major_room(0), stride_room(0) {
            each_constant<0, shape.rank>([&](auto place) {
                constexpr int axis = shape.src_order[decltype(place)::value];
                constexpr uint32_t count = pvi_permute_cursors(&shape, axis);
                constexpr bool is_last = cursors_from(decltype(place)::value + 1) == 1;
                constexpr int32_t length = shape.tile[axis];
                constexpr int32_t piece = shape.piece[axis];
                constexpr int32_t first = pvi_permute_turned(&shape, axis, 0);
                constexpr int32_t sign = pvi_permute_turned(&shape, axis, 1) - first;
                constexpr int32_t step = shape.shared_step[axis];
                constexpr int32_t padding = axis == major_axis ? shape.piece_padding : 0;
                const auto digit = static_cast<int32_t>(count == 1 ? 0
                                                        : is_last  ? number
                                                                   : take_digit<count>(number));
                bit += args.src.step[axis] * first + args.src.step[axis] * sign * piece * digit;
                unit += step * first + (step * sign * piece + padding) * digit;
                major_room = axis == major_axis ? length - piece * digit : major_room;
                stride_room = axis == stride_axis ? length - piece * digit : stride_room;
            });
        }

        /* Returns false if the thread is done. Its last round repeats some of the one before, so
         * that it has no missing pieces to test for. */
        PVI_DEVICE bool next_round(const pvi_permute_args &args) {
            if (round_indices >= stride_tile || stride_room <= round_indices) {
                return false;
            }
            auto left = static_cast<uint32_t>(stride_room - round_indices + stride_indices - 1);
            (void)take_digit<stride_indices>(left);
            const auto moves = static_cast<int32_t>(
                stride_tile % round_indices == 0 ? strides : lesser<uint32_t>(left, strides));
            bit += stride_bits(args) * moves;
            unit += stride_units * moves;
            stride_room -= stride_indices * moves;
            return true;
        }

        /* The indices that piece `k` has on the major axis; none if it is outside the tile. */
        PVI_DEVICE int32_t length(int k) const {
            constexpr bool has_short_pieces = shape.tile[major_axis] % major_items != 0;
            const int32_t room = stride_room - k * stride_indices;
            const bool is_last = k == strides - 1;
            if (round_indices > stride_tile && is_last && k != 0 && room <= 0) {
                return 0;
            }
            if constexpr (stride_axis == major_axis) {
                return has_short_pieces && is_last ? lesser(room, +major_items) : major_items;
            } else {
                return has_short_pieces ? lesser(major_room, +major_items) : major_items;
            }
        }
    };

    struct Piece {
        uint32_t word[loads * load_words_each + 1];
        uint32_t shift;
    };

    /* The bits from the start of a piece's first load to its end. */
    static PVI_DEVICE uint32_t end_of(uint32_t shift, int32_t length) {
        return shift + piece_bits - (major_items - length) * major_bits;
    }

    /* Loads only what holds a part of each piece. */
    static PVI_DEVICE void read(const pvi_permute_args &args, const Cursor &at,
                                Piece (&pieces)[strides]) {
        const uint32_t first_shift = most_shift ? static_cast<uint32_t>(at.bit) % load_bits : 0;
        const uint8_t *first = live(args.src.data) + ((at.bit - first_shift) >> 3);
        PVI_UNROLL
        for (int k = 0; k < strides; k++) {
            const int64_t distance = stride_bits(args) * k;
            const uint32_t more = static_cast<uint32_t>(distance) % load_bits;
            const uint32_t carry = more ? (first_shift + more) / load_bits : 0;
            const uint8_t *address = first + (distance - more) / 8 + carry * (load_bits / 8);
            const int32_t length = at.length(k);
            Piece &piece = pieces[k] = {{}, (first_shift + more) % load_bits};
            PVI_UNROLL
            for (int i = 0; i < loads; i++) {
                if (length == 0 || (i > 0 && end_of(piece.shift, length) <=
                                                 static_cast<uint32_t>(i * load_bits))) {
                    continue;
                }
                const auto loaded = load_words<load_bits>(in_global(address + i * (load_bits / 8)));
                PVI_UNROLL
                for (int j = 0; j < load_words_each; j++) {
                    piece.word[i * load_words_each + j] = loaded.word[j];
                }
            }
        }
    }

    /* The slow way, for the few threads whose words may reach outside the source's span. */
    static PVI_DEVICE void read_inside(const pvi_permute_args &args, const Cursor &at,
                                       Piece (&pieces)[strides]) {
        uint32_t words[strides * loads];
        PVI_NO_UNROLL
        for (int i = 0; i < strides * loads; i++) {
            const int64_t bit = at.bit + stride_bits(args) * (i / loads);
            const int32_t length = at.length(i / loads);
            const uint32_t done = 32 * (i % loads);
            const bool is_needed = length != 0 && done < end_of(bit & 31, length);
            words[i] = is_needed ? load_inside(args.src, 4 * (bit >> 5) + done / 8) : 0;
        }
        PVI_UNROLL
        for (int k = 0; k < strides; k++) {
            pieces[k] = {
                {}, most_shift ? static_cast<uint32_t>(at.bit + stride_bits(args) * k) % 32 : 0};
            PVI_UNROLL
            for (int i = 0; i < loads; i++) {
                pieces[k].word[i] = words[k * loads + i];
            }
        }
    }

    /* Takes up to 32 bits of a piece that has been shifted to the start of its words. */
    template <int Bits> static PVI_DEVICE uint32_t field(const Words<piece_bits> &words, int bit) {
        if constexpr (shape.src_big_endian) {
            const uint32_t next = bit % 32 + Bits > 32 ? words.word[bit / 32 + 1] : 0;
            return funnel_left(next, words.word[bit / 32], bit % 32) >> (32 - Bits);
        } else {
            const uint32_t next = bit % 32 + Bits > 32 ? words.word[bit / 32 + 1] : 0;
            const uint32_t bits = bit % 32 + Bits > 32
                                      ? funnel_right(words.word[bit / 32], next, bit % 32)
                                      : words.word[bit / 32] >> bit % 32;
            return bits & UINT32_MAX >> (32 - Bits);
        }
    }

    template <class Code> static PVI_DEVICE void extract(const Piece &piece, Code *codes) {
        Words<piece_bits> words;
        PVI_UNROLL
        for (int i = 0; i < words.count; i++) {
            const uint32_t word = piece.word[i];
            const uint32_t next = piece.word[i + 1];
            if constexpr (shape.src_big_endian) {
                words.word[i] = funnel_left(swap_bytes(next), swap_bytes(word), piece.shift);
            } else {
                words.word[i] = most_shift ? funnel_right(word, next, piece.shift) : word;
            }
        }
        PVI_UNROLL
        for (int i = 0; i < items; i++) {
            const int bit = i / minor_items * major_bits + i % minor_items * minor_bits;
            if constexpr (width == 64) {
                constexpr int high = shape.src_big_endian ? 0 : 32;
                codes[i] =
                    Code{field<32>(words, bit + high)} << 32 | field<32>(words, bit + 32 - high);
            } else {
                codes[i] = field<width>(words, bit);
            }
        }
    }

    static PVI_DEVICE void scatter(const pvi_permute_args &args, const Tile &tile, const Cursor &at,
                                   const Piece (&pieces)[strides], uint8_t *shared) {
        constexpr int minor_units = unit_step(shape.minor_axis);
        constexpr int major_units = unit_step(major_axis);
        typename Tile::template Items<strides *items> values = {};
        PVI_UNROLL
        for (int k = 0; k < strides; k++) {
            extract(pieces[k], values.item + k * items);
        }
        if constexpr (shape.converts_first) {
            Tile::template convert<strides * items>(args, shared, values);
        }
        Unit *first = reinterpret_cast<Unit *>(tile.first_unit(shared)) + at.unit;
        PVI_UNROLL
        for (int k = 0; k < strides; k++) {
            const int32_t length = at.length(k);
            PVI_UNROLL
            for (int i = 0; i < items; i++) {
                /* Only the last piece of a row is short, and it lacks a known number of items. */
                constexpr int rest = (shape.tile[major_axis] - 1) % major_items + 1;
                if (i / minor_items < rest ? length != 0 : length == major_items) {
                    first[k * stride_units + i / minor_items * major_units +
                          i % minor_items * minor_units] =
                        static_cast<Unit>(values.item[k * items + i]);
                }
            }
        }
    }

    /* Whether some bits come within a word of either end of the source's span. */
    static PVI_DEVICE bool is_near_edge(const pvi_permute_args &args, int64_t lowest,
                                        int64_t highest) {
        return (lowest - 32) >> 3 < live(args.src.first_byte) ||
               (highest + 32) >> 3 >= live(args.src.end_byte);
    }

    static PVI_DEVICE bool is_near_edge(const pvi_permute_args &args, const Tile &tile) {
        int64_t lowest = tile.src_bit;
        int64_t highest = tile.src_bit + width;
        each_constant<0, shape.rank>([&](auto axis) {
            constexpr int32_t last = shape.tile[decltype(axis)::value] - 1;
            lowest += pvi_min(args.src.step[decltype(axis)::value] * last, 0);
            highest += pvi_max(args.src.step[decltype(axis)::value] * last, 0);
        });
        return is_near_edge(args, lowest, highest);
    }

    static PVI_DEVICE void run_round(const pvi_permute_args &args, const Tile &tile,
                                     const Cursor &at, bool may_stray, uint8_t *shared) {
        Piece pieces[strides];
        bool strays = false;
        if constexpr (shape.may_stray) {
            if (may_stray) {
                const int64_t reach = stride_bits(args) * (strides - 1);
                strays = is_near_edge(args, at.bit + pvi_min(reach, 0),
                                      at.bit + pvi_max(reach, 0) + piece_bits);
            }
            if (strays) {
                read_inside(args, at, pieces);
            }
        }
        if (!strays) {
            read(args, at, pieces);
        }
        scatter(args, tile, at, pieces, shared);
    }

    static PVI_DEVICE void run(const pvi_permute_args &args, const Tile &tile, uint8_t *shared,
                               uint32_t thread) {
        constexpr uint32_t cursors = cursors_from(0);
        const bool may_stray = shape.may_stray && is_near_edge(args, tile);
        PVI_NO_UNROLL
        for (uint32_t number = thread; number < cursors; number += PVI_BLOCK_THREADS) {
            Cursor at(args, tile, number);
            PVI_NO_UNROLL
            do {
                run_round(args, tile, at, may_stray, shared);
            } while (at.next_round(args));
            if (cursors <= PVI_BLOCK_THREADS) {
                break;
            }
        }
    }
};

} // namespace pvi

#endif
