/* The kernel that decodes plain records; args.h describes it. */
#ifndef PVI_CUDA_CONVERT_RECORDS_DECODE_PLAIN_CUH
#define PVI_CUDA_CONVERT_RECORDS_DECODE_PLAIN_CUH

#include "cuda/convert/records/plain.cuh"

namespace pvi {

/* A thread's word of lanes, in each section of a round. */
template <bool All> struct PlainDecoder {
    static constexpr int sections = PVI_RECORD_ITEMS;
    using Items = Fragment<sections, 0, 0, float>;

    const PlainArgs &args;
    const RecordPlace &at;
    int32_t
        first; /* The row's value that lane 0 has. Only the lanes from `begin` to `end` exist. */
    uint32_t begin;
    uint32_t end;
    uint32_t word[sections] = {};
    bool is_signed = false;
    uint32_t extension = 0; /* The bits of each signed lane, from its sign to just below its top. */

    template <class Unit>
    PVI_DEVICE void add_piece(const uint8_t *unit, uint32_t turn, uint32_t mask) {
        const SectionOffsets<sections, All> in_section(args.grid.bytes, at);
        Items::each(
            [&](int k) { word[k] |= rotate_left(load<Unit>(in_section(unit, k)), turn) & mask; });
    }

    /* The pieces of neighbouring values follow each other in the table. */
    PVI_DEVICE void gather(const pvi_record_table &table) {
        const uint32_t lane_bits = PVI_FIXED(args, lane_bits);
        const uint32_t record_bytes = 0 - args.record_bytes.minus_value;
        uint32_t record = first + begin;
        uint32_t next = table.decoding.first_piece[take_digit(record, args.record_length)];
        uint32_t record_byte = record * record_bytes;
        uint32_t lane = begin * lane_bits;
        PVI_NO_UNROLL
        do {
            const pvi_record_piece piece = read_entry(table.decoding.piece[next]);
            const uint32_t shift = lane + piece.shift % 32;
            const uint32_t mask = UINT32_MAX >> (32 - piece.bits) << shift;
            const uint8_t *unit = at.bytes + (record_byte + piece.unit * PVI_FIXED(args, grain));
            if (PVI_FIXED(args, grain) == 4) {
                add_piece<uint32_t>(unit, lane + piece.turn, mask);
            } else if (PVI_FIXED(args, grain) == 2) {
                add_piece<uint16_t>(unit, lane + piece.turn, mask);
            } else {
                add_piece<uint8_t>(unit, lane + piece.turn, mask);
            }
            if (PVI_FIXED(args, has_signs) && (piece.shift & PVI_HOLDS_SIGN)) {
                extension += (1U << (lane + lane_bits - 1)) - (mask & ~(mask >> 1));
                is_signed = true;
            }
            lane += piece.shift & PVI_ENDS_VALUE ? lane_bits : 0;
            if (++next == args.entry_count) {
                next = 0;
                record_byte += record_bytes;
            }
        } while (lane < end * lane_bits);
    }

    /* A set sign carries through the bits above it, and no further than its lane's top. */
    PVI_DEVICE void extend_signs() {
        Items::each([&](int k) { word[k] = (word[k] + extension) ^ extension; });
    }

    /* Converts one lane after another. Each result goes no higher than its lane was. */
    template <bool Converts> PVI_DEVICE void convert(uint32_t number, uint8_t *shared) {
        const uint32_t lane_bits = PVI_FIXED(args, lane_bits);
        const uint32_t value_bits = 8 * PVI_FIXED(args, value_bytes);
        PVI_UNROLL_IF_COMPILED
        for (uint32_t lane = 0; lane * lane_bits < PVI_WORD_BITS; lane++) {
            Items fragment;
            fragment.set_words([&](int k) { return word[k] >> lane * lane_bits & args.code_mask; });
            apply_law(args, fragment,
                      [](int law, uint32_t code) { return pvi_expand(law, code) & 0xffff; });
            if constexpr (Converts) {
                const uint32_t column = first + lesser(greater(lane, begin), end - 1);
                convert_items(fragment, RecordParams<sections>{args, at, number, column}, shared);
            }
            const uint32_t mask = UINT32_MAX >> (32 - value_bits) << lane * value_bits;
            Items::each([&](int k) {
                word[k] = (word[k] & ~mask) | (fragment.word(k) << lane * value_bits & mask);
            });
        }
    }

    template <class Unit, class Make> PVI_DEVICE void write(uint32_t lane, Make make) const {
        const SectionOffsets<sections, All> in_section(args.grid.values, at);
        uint8_t *out = at.values + uint64_t{first + lane} * PVI_FIXED(args, value_bytes);
        Items::each([&](int k) {
            if (in_section.has(k)) {
                store(in_section(out, k), static_cast<Unit>(make(word[k])));
            }
        });
    }

    /* A unit that sticks out of the row is written a value at a time. */
    PVI_DEVICE void write() const {
        const uint32_t value_bytes = PVI_FIXED(args, value_bytes);
        const uint32_t count = end - begin == PVI_WORD_BITS / PVI_FIXED(args, lane_bits) ? end : 1;
        if (value_bytes == 8) {
            write<uint64_t>(0, [&](uint32_t lane) {
                return is_signed ? static_cast<int64_t>(static_cast<int32_t>(lane)) : int64_t{lane};
            });
        } else if (count * value_bytes == 4) {
            write<uint32_t>(0, [](uint32_t lanes) { return lanes; });
        } else {
            PVI_NO_UNROLL
            for (uint32_t lane = begin; lane < end; lane += count) {
                const auto shifted = [&](uint32_t lanes) {
                    return lanes >> 8 * lane * value_bytes;
                };
                count *value_bytes == 2 ? write<uint16_t>(lane, shifted)
                                        : write<uint8_t>(lane, shifted);
            }
        }
    }
};

template <int Converts> struct DecodePlainKernel {
    using Args = PlainArgs;
    static constexpr bool is_interpreted = Converts && !is_compiled;
    static constexpr int resident_blocks = is_interpreted ? 3 : 4;

    static PVI_DEVICE void decode(const Args &args, const pvi_record_table &table, uint32_t number,
                                  uint8_t *shared) {
        RecordPlace at(args.grid, number);
        const uint32_t lanes = PVI_WORD_BITS / PVI_FIXED(args, lane_bits);
        const uint32_t skew =
            PVI_FIXED(args, may_skew) ? low_address(at.values) / args.value_bytes % lanes : 0;
        const auto first = static_cast<int32_t>(at.unit * lanes - skew);
        if (at.left == 0 || first >= static_cast<int32_t>(at.length)) {
            return;
        }
        const auto begin = static_cast<uint32_t>(greater(-first, 0));
        const uint32_t end = lesser(lanes, at.length - first);
        const auto run_rounds = [&](auto all) {
            PVI_NO_UNROLL
            do {
                PlainDecoder<all.value> decoder = {args, at, first, begin, end};
                decoder.gather(table);
                if (PVI_FIXED(args, has_signs)) {
                    decoder.extend_signs();
                }
                if (Converts || PVI_FIXED(args, law) != PVI_LINEAR) {
                    decoder.template convert<Converts>(number, shared);
                }
                decoder.write();
            } while (at.skip_sections(args.grid, PVI_RECORD_ITEMS));
        };
        if constexpr (is_interpreted) {
            run_rounds(Constant<0>{});
        } else {
            with_sections<PVI_RECORD_ITEMS>(at, run_rounds);
        }
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        const pvi_record_table &table = share_table(args, shared);
        for (const uint32_t thread : Threads()) {
            decode(args, table, block * PVI_BLOCK_THREADS + thread, shared);
        }
    }
};

template <int Converts> inline constexpr bool has_long_blocks<DecodePlainKernel<Converts>> = true;

} // namespace pvi

#endif
