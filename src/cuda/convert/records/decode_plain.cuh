/* The kernel that decodes plain records into values of `To` bits; args.h describes it. */
#ifndef PVI_CUDA_CONVERT_RECORDS_DECODE_PLAIN_CUH
#define PVI_CUDA_CONVERT_RECORDS_DECODE_PLAIN_CUH

#include "cuda/convert/records/plain.cuh"

namespace pvi {

template <int To> struct DecodePlainKernel {
    using Args = PlainArgs;
    using Items = Fragment<PVI_RECORD_ITEMS, 0, To, float>;
    static constexpr int resident_blocks = 4;
    static constexpr int columns = PVI_WORD_BITS / To;
    static constexpr int sections = PVI_RECORD_ITEMS / columns;

    /* One of a unit's values: its record in the row, and its pieces. */
    struct Column {
        uint32_t record_byte;
        pvi_value_pieces pieces;
    };

    template <bool All>
    static PVI_DEVICE void gather(const Args &args, const pvi_record_table &table,
                                  const RecordPlace &at, const Column (&column)[columns],
                                  Items &fragment) {
        const SectionOffsets<sections, All> in_section(args.grid.bytes, at);
        fragment.set_words([](int) { return 0; });
        PVI_UNROLL
        for (int k = 0; k < columns; k++) {
            const pvi_record_piece *next = table.decoding.piece + column[k].pieces.first;
            const pvi_record_piece *end = next + column[k].pieces.count;
            PVI_NO_UNROLL
            do {
                const pvi_record_piece piece = read_entry(*next);
                const uint32_t mask = rotate_left(piece.mask, piece.turn);
                const uint8_t *byte = at.bytes + (column[k].record_byte + piece.byte);
                PVI_UNROLL
                for (int section = 0; section < sections; section++) {
                    fragment.item[section * columns + k] |=
                        rotate_left(load<uint8_t>(in_section(byte, section)), piece.turn) & mask;
                }
            } while (++next < end);
        }
    }

    static PVI_DEVICE void finish_lanes(const Args &args, const Column (&column)[columns],
                                        Items &fragment) {
        if (PVI_FIXED(args, has_signed_lanes)) {
            fragment.set_words([&](int item) {
                const uint32_t sign = 1U << column[item % columns].pieces.sign & ~1U;
                return ((fragment.word(item) ^ sign) - sign) & args.lane_mask;
            });
        }
        apply_law(args, fragment, [](int law, uint32_t code) { return pvi_expand(law, code); });
    }

    /* For a unit at a row's end, and for lanes of 64 bits. */
    static PVI_DEVICE void store_singly(const Args &args, const RecordPlace &at, int32_t first,
                                        bool is_signed, const Items &fragment) {
        const SectionOffsets<sections, false> in_section(args.grid.values, at);
        const int64_t size = To == 32 ? 8 : To / 8;
        PVI_UNROLL
        for (int item = 0; item < PVI_RECORD_ITEMS; item++) {
            const int32_t index = first + item % columns;
            if (in_section.has(item / columns) && static_cast<uint32_t>(index) < at.length) {
                uint8_t *out = in_section(at.values + index * size, item / columns);
                const uint32_t code = fragment.word(item);
                if constexpr (To == 32) {
                    store(out, HalfChunk{{code, is_signed ? 0 - (code >> 31) : 0}});
                } else {
                    store_words(out, Words<To>{{code}});
                }
            }
        }
    }

    template <bool All>
    static PVI_DEVICE void store_units(const Args &args, const RecordPlace &at, int32_t first,
                                       const Items &fragment) {
        const SectionOffsets<sections, All> in_section(args.grid.values, at);
        uint8_t *out = at.values + int64_t{first} * (To / 8);
        PVI_UNROLL
        for (int section = 0; section < sections; section++) {
            if (in_section.has(section)) {
                store(in_section(out, section),
                      pack<To, columns>(fragment.item + section * columns).word[0]);
            }
        }
    }

    static PVI_DEVICE void decode(const Args &args, const pvi_record_table &table, uint32_t number,
                                  uint8_t *shared) {
        RecordPlace at(args.grid, number);
        const uint32_t skew = PVI_FIXED(args, may_skew) ? low_address(at.values) % 4 / (To / 8) : 0;
        const auto first = static_cast<int32_t>(at.unit * columns - skew);
        if (at.left == 0 || first >= static_cast<int32_t>(at.length)) {
            return;
        }
        Column column[columns];
        PVI_UNROLL
        for (int k = 0; k < columns; k++) {
            uint32_t record = lesser<uint32_t>(greater(first + k, 0), at.length - 1);
            column[k].pieces =
                read_entry(table.decoding.value[take_digit(record, args.record_length)]);
            column[k].record_byte = 0 - record * args.record_bytes.minus_value;
        }
        const bool is_whole =
            To == 32 ? PVI_FIXED(args, value_bytes) == 4
                     : first >= 0 && static_cast<uint32_t>(first) + columns <= at.length;
        PVI_NO_UNROLL
        do {
            Items fragment;
            with_sections<sections>(
                at, [&](auto all) { gather<all.value>(args, table, at, column, fragment); });
            finish_lanes(args, column, fragment);
            convert_items(fragment, RecordParams<columns>{args, at, number, first}, shared);
            if (is_whole) {
                with_sections<sections>(
                    at, [&](auto all) { store_units<all.value>(args, at, first, fragment); });
            } else {
                store_singly(args, at, first, column[0].pieces.sign != 0, fragment);
            }
        } while (at.skip_sections(args.grid, sections));
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        const pvi_record_table &table = share_table(args, shared);
        for (const uint32_t thread : Threads()) {
            decode(args, table, block * PVI_BLOCK_THREADS + thread, shared);
        }
    }
};

template <int To> inline constexpr bool has_long_blocks<DecodePlainKernel<To>> = true;

} // namespace pvi

#endif
