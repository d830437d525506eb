/* Sums codes of 16 bits, two at a time. See summing.cuh. */
#ifndef PVI_CUDA_REDUCE_SUM_HALVES_CUH
#define PVI_CUDA_REDUCE_SUM_HALVES_CUH

#include "cuda/reduce/summing.cuh"

namespace pvi {

/* Ranges are found among keys, which are unsigned and in the order of the values. An integer is
 * summed as its key.
 *
 * The sums need no centre. Values that lie close together have at most 16 bits between them, so
 * their squares add up exactly in f64 for as many as a Total holds. */
struct HalfSumming {
    static constexpr int bits = 16;
    static constexpr int vector_bits = pvi_column_vector_bits(PVI_SUMS_HALVES, bits);
    static constexpr int chunks_in_flight = 4;
    static constexpr int rows_in_flight = 8;
    static constexpr uint32_t both = 0x00010001;

    struct Column {
        double sum = 0;
        double squares = 0;
        uint32_t count = 0;
        uint16_t low = UINT16_MAX;
        uint16_t high = 0;
    };
    using Total = Column;

    static PVI_DEVICE uint32_t keys_of(const pvi_dense_source &src, uint32_t word) {
        return word ^ (spread_signs(word, src.halves.sign_selector) | src.flip);
    }

    /* The two halves of a series of words, kept apart. */
    struct Sums {
        double sum[2] = {};
        double squares[2] = {};
        uint32_t counts = 0;
        uint32_t low = UINT32_MAX;
        uint32_t high = 0;

        template <int Count, class Decode>
        PVI_DEVICE void add_decoded(const uint32_t (&words)[Count], Decode decode) {
            keep_branch();
            PVI_UNROLL
            for (int i = 0; i < 2 * Count; i++) {
                const double value = decode(words[i / 2] >> i % 2 * 16);
                sum[i % 2] += value;
                squares[i % 2] = fma(value, value, squares[i % 2]);
            }
        }

        template <int Count>
        PVI_DEVICE void add_moments(const Meaning &meaning, const uint32_t (&words)[Count]) {
            if (meaning.src.blanking.skips_infinity) {
                return;
            }
            if (meaning.from.kind == PV_KIND_F16) {
                add_decoded(words, [](uint32_t code) { return f64_from_f16(code); });
            } else if (meaning.from.kind == PV_KIND_BF16) {
                add_decoded(words, [](uint32_t code) { return double{pvi_bits_f32(code << 16)}; });
            } else {
                const uint32_t flip = meaning.src.flip;
                add_decoded(words, [=](uint32_t code) {
                    return static_cast<double>(static_cast<uint16_t>(code ^ flip));
                });
            }
        }

        /* Takes the range and the count if every code counts, and otherwise returns false. */
        template <int Count>
        PVI_DEVICE bool count_all(const pvi_dense_source &src, const uint32_t (&words)[Count]) {
            uint32_t least = low;
            uint32_t greatest = high;
            PVI_UNROLL
            for (int i = 0; i < Count; i += 2) {
                const uint32_t a = keys_of(src, words[i]);
                const uint32_t b = keys_of(src, words[(i + 1) % Count]);
                least = least_halves(least, a, b);
                greatest = greatest_halves(greatest, a, b);
            }
            const pvi_half_codes &codes = src.halves;
            if (least_halves(least, least, codes.lowest) != codes.lowest ||
                greatest_halves(greatest, greatest, codes.highest) != codes.highest) {
                return false;
            }
            low = least;
            high = greatest;
            counts += Count * both;
            return true;
        }

        /* Takes the range and the count of the halves that count, among those that have a 1 in
         * `wanted`. Returns the word with codes that add nothing in place of the others. */
        PVI_DEVICE uint32_t count_some(const pvi_dense_source &src, uint32_t word,
                                       uint32_t wanted) {
            const pvi_half_codes &codes = src.halves;
            const uint32_t keys = keys_of(src, word);
            const uint32_t raised = greatest_halves(keys, keys, codes.lowest);
            const uint32_t beyond = least_halves(raised, raised, codes.highest) ^ keys;
            const uint32_t unlike = (word ^ codes.missing) & codes.missing_mask;
            wanted &= ~least_halves(beyond, beyond, both) &
                      (least_halves(unlike, unlike, both) | codes.none_missing);
            counts += wanted;
            const uint32_t mask = wanted * 0xffff;
            low = least_halves(low, low, keys | ~mask);
            high = greatest_halves(high, high, keys & mask);
            return (word & mask) | (codes.nothing & ~mask);
        }

        /* `wanted(i)` is as for count_some(), and `wants_all` says that it is always `both`. */
        template <int Count, class Wanted>
        PVI_DEVICE void add(const Meaning &meaning, uint32_t (&words)[Count], bool wants_all,
                            Wanted wanted) {
            if (!wants_all || meaning.src.blanking.has_missing || !count_all(meaning.src, words)) {
                keep_branch();
                PVI_UNROLL
                for (int i = 0; i < Count; i++) {
                    words[i] = count_some(meaning.src, opaque(words[i]), wanted(i));
                }
            }
            add_moments(meaning, words);
        }

        PVI_DEVICE Column column(int half) const {
            const auto of = [&](uint32_t pair) { return static_cast<uint16_t>(pair >> 16 * half); };
            return {sum[half], squares[half], of(counts), of(low), of(high)};
        }
    };

    static PVI_DEVICE void absorb(Total &total, const Column &column) {
        total = {total.sum + column.sum, total.squares + column.squares, total.count + column.count,
                 lesser(total.low, column.low), greater(total.high, column.high)};
    }

    static PVI_DEVICE void absorb(Total &total, const Sums &sums) {
        absorb(total, sums.column(0));
        absorb(total, sums.column(1));
    }

    static PVI_DEVICE void add_code(Column &column, const Meaning &meaning, uint64_t code) {
        Sums one;
        uint32_t word[] = {static_cast<uint32_t>(code)};
        one.add(meaning, word, false, [](int) { return 1U; });
        absorb(column, one);
    }

    static PVI_DEVICE void add_chunks(Sums &sums, const Meaning &meaning,
                                      ChunkWords (&chunks)[chunks_in_flight], int count) {
        const auto all = [](int) { return both; };
        if (count == chunks_in_flight) {
            uint32_t words[4 * chunks_in_flight];
            PVI_UNROLL
            for (int i = 0; i < 4 * chunks_in_flight; i++) {
                words[i] = chunks[i / 4].word[i % 4];
            }
            sums.add(meaning, words, true, all);
            return;
        }
        PVI_NO_UNROLL
        for (; count > 0; count--) {
            sums.add(meaning, chunks[0].word, true, all);
            PVI_UNROLL
            for (int i = 0; i + 2 < chunks_in_flight; i++) {
                chunks[i] = chunks[i + 1];
            }
        }
    }

    static PVI_DEVICE void add_edge(Sums &sums, const Meaning &meaning, ChunkWords chunk,
                                    int32_t first, int32_t end) {
        sums.add(meaning, chunk.word, false,
                 [&](int j) { return mask_between(first, end, j) & both; });
    }

    struct Columns {
        Sums of_word[vector_bits / 32];

        PVI_DEVICE void add_rows(const Meaning &meaning, Words<vector_bits> (&rows)[rows_in_flight],
                                 int count) {
            PVI_UNROLL
            for (int j = 0; j < vector_bits / 32; j++) {
                uint32_t words[rows_in_flight];
                PVI_UNROLL
                for (int i = 0; i < rows_in_flight; i++) {
                    words[i] = rows[i].word[j];
                }
                of_word[j].add(meaning, words, count == rows_in_flight,
                               [&](int i) { return i < count ? both : 0; });
            }
        }

        PVI_DEVICE Column column(int position, uint32_t /*rows*/) const {
            return of_word[position / 2].column(position % 2);
        }
    };

    /* What a key stands for, less the centre of an integer's sums. */
    static PVI_DEVICE double value_of(const Meaning &meaning, uint32_t key) {
        const uint32_t code = key >= 0x8000 ? key ^ 0x8000 : ~key;
        return meaning.from.kind == PV_KIND_F16    ? from_f16(code)
               : meaning.from.kind == PV_KIND_BF16 ? pvi_bits_f32(code << 16)
                                                   : static_cast<float>(key);
    }

    /* The sums move to a centre among the values, which is exact where that matters. */
    static PVI_DEVICE pvi_summary summary_of(const Meaning &meaning, const Total &total) {
        const double centre = meaning.from.family == PVI_SIGNED ? -0x8000 : 0;
        const double low = value_of(meaning, total.low) + centre;
        const double high = value_of(meaning, total.high) + centre;
        return pvi_summary_about({pvi_key_of(low), pvi_key_of(high),
                                  static_cast<double>(total.count), centre, total.sum,
                                  total.squares},
                                 low > 0    ? low
                                 : high < 0 ? high
                                            : 0);
    }
};

} // namespace pvi

#endif
