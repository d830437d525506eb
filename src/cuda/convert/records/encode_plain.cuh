/* The kernel that encodes plain records; args.h describes it. A value that has bits in two words is
 * converted for each. */
#ifndef PVI_CUDA_CONVERT_RECORDS_ENCODE_PLAIN_CUH
#define PVI_CUDA_CONVERT_RECORDS_ENCODE_PLAIN_CUH

#include "cuda/convert/records/plain.cuh"

namespace pvi {

/* A thread's word of bytes, in each of its sections. */
template <bool Converts, int Sections, bool All> struct PlainEncoder {
    static constexpr int sections = Sections;
    using Items = Fragment<sections, 0, 0, float>;

    const PlainArgs &args;
    const RecordPlace &at;
    int32_t first_byte; /* The word's place in the row. */
    uint32_t word[sections] = {};
    uint32_t named = 0; /* The bits that belong to values. */
    uint32_t clipped = 0;

    template <class Unit> PVI_DEVICE void load_values(Items &fragment, uint32_t index) const {
        const SectionOffsets<sections, All> in_section(args.grid.values, at);
        const uint8_t *value = at.values + uint64_t{index} * sizeof(Unit);
        fragment.set_words([&](int k) { return int64_t{load<Unit>(in_section(value, k))}; });
    }

    /* The interpreter takes codes, and extends their signs itself. */
    PVI_DEVICE void load_values(Items &fragment, uint32_t index) const {
        const bool is_signed = !Converts && PVI_FIXED(args, has_signs);
        if (PVI_FIXED(args, value_bytes) == 4) {
            load_values<uint32_t>(fragment, index);
        } else if (PVI_FIXED(args, value_bytes) == 2) {
            is_signed ? load_values<int16_t>(fragment, index)
                      : load_values<uint16_t>(fragment, index);
        } else {
            is_signed ? load_values<int8_t>(fragment, index)
                      : load_values<uint8_t>(fragment, index);
        }
    }

    /* Saturates a mixed record's value, and returns a bit for each section where that counts. */
    template <class Lane, class Get>
    PVI_DEVICE uint32_t saturate(pvi_value_field entry, Items &fragment, Get lane) const {
        constexpr auto limit = static_cast<Lane>(UINT64_MAX >> (65 - 8 * sizeof(Lane)));
        const auto high = static_cast<Lane>(UINT32_MAX >> (32 - entry.magnitude_bits));
        const Lane raised = entry.low_place >= 0 ? Lane{1} << entry.low_place : 0;
        const Lane low = entry.low_place == PVI_LOW_IS_ZERO ? 0 : ~high + raised;
        uint32_t changed = 0;
        if (Converts && is_given(args.clipped)) {
            changed = Items::items_where([&](int k) {
                return (lane(k) < low || lane(k) > high) &&
                       !(args.skips_limits && (lane(k) == limit || lane(k) == 0 - limit));
            });
        }
        fragment.set_words([&](int k) {
            return std::is_same_v<Lane, uint32_t> ? lesser(lane(k), high)
                                                  : greater(lesser(lane(k), high), low);
        });
        return changed;
    }

    /* Returns how many of the codes were clipped. */
    PVI_DEVICE uint32_t find_codes(Items &fragment, pvi_value_field entry, uint32_t index,
                                   uint32_t number, uint8_t *shared) const {
        const uint32_t exists = at.left >= sections ? (1U << sections) - 1 : (1U << at.left) - 1;
        if (Converts && PVI_FIXED(args, value_bytes) == 8) {
            const SectionOffsets<sections, All> in_section(args.grid.values, at);
            const uint8_t *value = at.values + uint64_t{index} * 8;
            return count_bits(exists & saturate<int64_t>(entry, fragment, [&](int k) {
                                  return load<int64_t>(in_section(value, k));
                              }));
        }
        load_values(fragment, index);
        uint32_t converted = 0;
        if constexpr (Converts) {
            converted =
                convert_items(fragment, RecordParams<sections>{args, at, number, index}, shared);
        }
        apply_law(args, fragment, [](int law, uint32_t sample) {
            return pvi_compress(law, static_cast<int32_t>(sample));
        });
        uint32_t saturated = 0;
        if (PVI_FIXED(args, saturates) && PVI_FIXED(args, has_signs)) {
            saturated =
                saturate<int32_t>(entry, fragment, [&](int k) { return fragment.integer(k); });
        } else if (PVI_FIXED(args, saturates)) {
            saturated =
                saturate<uint32_t>(entry, fragment, [&](int k) { return fragment.word(k); });
        }
        return count_bits(converted & exists) + count_bits(saturated & exists);
    }

    PVI_DEVICE void add_fields(const pvi_record_table &table, uint32_t number, uint8_t *shared) {
        const uint32_t record_length = 0 - args.record_length.minus_value;
        const auto record_bits = static_cast<int32_t>(8 * (0 - args.record_bytes.minus_value));
        auto record = static_cast<uint32_t>(greater(first_byte, 0));
        const uint32_t byte = take_digit(record, args.record_bytes);
        uint32_t next =
            byte > args.last_field_byte ? args.entry_count : table.encoding.first_field[byte];
        uint32_t first_value = record * record_length;
        int32_t origin = -8 * (static_cast<int32_t>(byte) + lesser(first_byte, 0));
        PVI_NO_UNROLL
        for (;; next++) {
            if (next == args.entry_count) {
                next = 0;
                origin += record_bits;
                first_value += record_length;
            }
            const pvi_value_field entry = read_entry(table.encoding.field[next]);
            const int32_t place = origin + entry.field.first;
            if (place >= PVI_WORD_BITS) {
                return;
            }
            if (first_value + entry.value < at.length) {
                Items fragment;
                const uint32_t count =
                    find_codes(fragment, entry, first_value + entry.value, number, shared);
                const auto mask = static_cast<uint32_t>(
                    uint64_t{UINT32_MAX >> (32 - entry.field.bits)} << (place + 32) >> 32);
                const auto turn = static_cast<uint32_t>(place - entry.field.shift);
                Items::each([&](int k) { word[k] |= rotate_left(fragment.word(k), turn) & mask; });
                named |= mask;
                clipped += entry.counts && place >= 0 ? count : 0;
            }
        }
    }

    template <class Unit> PVI_DEVICE void merge(int32_t byte) {
        const SectionOffsets<sections, All> in_section(args.grid.bytes, at);
        uint8_t *out = at.bytes + (first_byte + byte);
        const auto kept = static_cast<Unit>(~named >> 8 * byte);
        Unit merged[sections];
        Items::each([&](int k) { merged[k] = static_cast<Unit>(word[k] >> 8 * byte); });
        if (kept != 0) {
            Items::each([&](int k) { merged[k] |= load<Unit>(in_section(out, k)) & kept; });
        }
        Items::each([&](int k) {
            if (in_section.has(k)) {
                store(in_section(out, k), merged[k]);
            }
        });
    }

    /* A word that sticks out of the row is written a byte at a time. */
    PVI_DEVICE void write() {
        if (named != 0 && first_byte >= 0 &&
            static_cast<uint32_t>(first_byte) + 4 <= at.row_bytes) {
            merge<uint32_t>(0);
            return;
        }
        PVI_NO_UNROLL
        for (int32_t byte = 0; byte < 4; byte++) {
            if ((named >> 8 * byte & 0xff) != 0) {
                merge<uint8_t>(byte);
            }
        }
    }

    /* The old bytes come while the values are converted. */
    PVI_DEVICE void prefetch_old() const {
        const SectionOffsets<sections, All> in_section(args.grid.bytes, at);
        if (at.unit % (PVI_SECTOR_BITS / PVI_WORD_BITS) == 1) {
            Items::each([&](int k) { prefetch(in_section(at.bytes + first_byte, k)); });
        }
    }
};

template <int Converts> struct EncodePlainKernel {
    using Args = PlainArgs;
    static constexpr int resident_blocks = 4;

    /* The built-in interpreter would run out of registers with more. */
    static constexpr bool is_interpreted = Converts && !is_compiled;
    static constexpr int sections = PVI_RECORD_ITEMS >> is_interpreted;

    /* Returns how many values were clipped. */
    static PVI_DEVICE uint32_t encode(const Args &args, const pvi_record_table &table,
                                      uint32_t number, uint8_t *shared) {
        RecordPlace at(args.grid, number);
        const uint32_t skew = PVI_FIXED(args, may_skew) ? low_address(at.bytes) % 4 : 0;
        const auto first_byte = static_cast<int32_t>(4 * at.unit - skew);
        if (at.left == 0 || first_byte >= static_cast<int32_t>(at.row_bytes)) {
            return 0;
        }
        uint32_t clipped = 0;
        const auto run_rounds = [&](auto all) {
            PVI_NO_UNROLL
            do {
                PlainEncoder<Converts, sections, all.value> encoder = {args, at, first_byte};
                if (PVI_FIXED(args, has_gaps)) {
                    encoder.prefetch_old();
                }
                encoder.add_fields(table, number, shared);
                encoder.write();
                clipped += encoder.clipped;
            } while (is_interpreted && at.skip_sections(args.grid, sections));
        };
        if constexpr (is_interpreted) {
            run_rounds(Constant<0>{});
        } else {
            with_sections<sections>(at, run_rounds);
        }
        return clipped;
    }

    static PVI_DEVICE void run(const Args &args, uint32_t block, uint8_t *shared) {
        const pvi_record_table &table = share_table(args, shared + sizeof(Chunk));
        PerThread<uint32_t> clipped;
        for (const uint32_t thread : Threads()) {
            clipped[thread] = encode(args, table, block * PVI_BLOCK_THREADS + thread, shared);
        }
        if (Converts && is_given(args.clipped)) {
            add_counts(live(args.clipped), reinterpret_cast<uint32_t *>(shared), clipped);
        }
    }
};

template <int Converts> inline constexpr bool has_long_blocks<EncodePlainKernel<Converts>> = true;

} // namespace pvi

#endif
