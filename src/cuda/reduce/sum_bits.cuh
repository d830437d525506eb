/* Counts codes of 1 or 2 bits, whatever they mean. See summing.cuh. */
#ifndef PVI_CUDA_REDUCE_SUM_BITS_CUH
#define PVI_CUDA_REDUCE_SUM_BITS_CUH

#include "cuda/reduce/summing.cuh"

namespace pvi {

/* A counter for each bit of a word. Plane p holds bit p of all 32, and what is carried out of the
 * planes is counted in bytes: byte b of sixteens[k] is for bit 8 * b + k. */
struct BitCounters {
    uint32_t plane[4] = {};
    uint32_t sixteens[8] = {};

    /* Adds two words to a plane, and returns the carries (a carry-save adder). */
    PVI_DEVICE uint32_t add_pair(int p, uint32_t a, uint32_t b) {
        const uint32_t carries = (a & b) | ((a ^ b) & plane[p]);
        plane[p] ^= a ^ b;
        return carries;
    }

    /* Only every `Step`-th bit is counted. It overwrites the words. */
    template <int Step> PVI_DEVICE void add_sixteen(uint32_t (&word)[16]) {
        PVI_UNROLL
        for (int p = 0; p < 4; p++) {
            PVI_UNROLL
            for (int i = 0; i < 8; i++) {
                if (i < 8 >> p) {
                    word[i] = add_pair(p, word[2 * i], word[2 * i + 1]);
                }
            }
        }
        PVI_UNROLL
        for (int k = 0; k < 8; k += Step) {
            sixteens[k] += word[0] >> k & 0x01010101;
        }
    }

    PVI_DEVICE uint16_t count_of(int bit) const {
        uint32_t units = 0;
        PVI_UNROLL
        for (int p = 0; p < 4; p++) {
            units |= (plane[p] >> bit % 8 & 0x01010101) << p;
        }
        const int shift = bit / 8 * 8;
        return static_cast<uint16_t>((sixteens[bit % 8] >> shift & 0xff) * 16 +
                                     (units >> shift & 0xff));
    }
};

template <int Width> struct BitSumming {
    static constexpr int bits = Width;
    static constexpr int vector_bits = pvi_column_vector_bits(PVI_SUMS_BITS, bits);
    static constexpr int chunks_in_flight = 4;
    static constexpr int rows_in_flight = 16;
    static constexpr uint32_t low_bits = bits == 2 ? 0x55555555 : UINT32_MAX;

    /* Entry m counts the codes that have all the bits of m set. */
    template <class Count> struct Counts {
        Count with[1 << bits] = {};
    };
    using Sums = Counts<uint32_t>;
    using Column = Counts<uint16_t>;
    using Total = Sums;

    template <class Count>
    static PVI_DEVICE void add_code(Counts<Count> &sums, const Meaning & /*meaning*/,
                                    uint64_t code) {
        PVI_UNROLL
        for (uint32_t mask = 0; mask < 1 << bits; mask++) {
            sums.with[mask] = static_cast<Count>(sums.with[mask] + ((code & mask) == mask));
        }
    }

    /* Adds two words, whose bits of one kind fill one word between them. It counts no codes. */
    static PVI_DEVICE void add_words(Sums &sums, uint32_t a, uint32_t b) {
        if constexpr (bits == 1) {
            sums.with[1] += count_bits(a) + count_bits(b);
        } else {
            const uint32_t lows = (a & low_bits) | (b << 1 & ~low_bits);
            const uint32_t highs = (a >> 1 & low_bits) | (b & ~low_bits);
            sums.with[1] += count_bits(lows);
            sums.with[2] += count_bits(highs);
            sums.with[3] += count_bits(lows & highs);
        }
    }

    /* Chunks beyond the count are zeros. */
    static PVI_DEVICE void add_chunks(Sums &sums, const Meaning & /*meaning*/,
                                      const ChunkWords (&chunks)[chunks_in_flight], int count) {
        sums.with[0] += static_cast<uint32_t>(count) * (PVI_CHUNK_BITS / bits);
        PVI_UNROLL
        for (int i = 0; i < chunks_in_flight; i++) {
            add_words(sums, chunks[i].word[0], chunks[i].word[1]);
            add_words(sums, chunks[i].word[2], chunks[i].word[3]);
        }
    }

    static PVI_DEVICE void add_edge(Sums &sums, const Meaning & /*meaning*/,
                                    const ChunkWords &chunk, int32_t first, int32_t end) {
        sums.with[0] += static_cast<uint32_t>(end - first) / bits;
        PVI_UNROLL
        for (int j = 0; j < 4; j += 2) {
            add_words(sums, chunk.word[j] & mask_between(first, end, j),
                      chunk.word[j + 1] & mask_between(first, end, j + 1));
        }
    }

    struct Columns {
        BitCounters single;
        BitCounters both;

        /* Rows beyond the count are zeros. */
        PVI_DEVICE void add_rows(const Meaning & /*meaning*/,
                                 Words<vector_bits> (&rows)[rows_in_flight], int /*count*/) {
            uint32_t words[rows_in_flight];
            uint32_t pairs[rows_in_flight];
            PVI_UNROLL
            for (int i = 0; i < rows_in_flight; i++) {
                words[i] = rows[i].word[0];
                pairs[i] = words[i] & words[i] >> 1;
            }
            single.add_sixteen<1>(words);
            if constexpr (bits == 2) {
                both.add_sixteen<2>(pairs);
            }
        }

        PVI_DEVICE Column column(int position, uint32_t rows) const {
            const int bit = position * bits;
            if constexpr (bits == 1) {
                return {{static_cast<uint16_t>(rows), single.count_of(bit)}};
            } else {
                return {{static_cast<uint16_t>(rows), single.count_of(bit),
                         single.count_of(bit + 1), both.count_of(bit)}};
            }
        }
    };

    template <class Count>
    static PVI_DEVICE void absorb(Total &total, const Counts<Count> &counts) {
        PVI_UNROLL
        for (int mask = 0; mask < 1 << bits; mask++) {
            total.with[mask] += counts.with[mask];
        }
    }

    /* How often each code occurs. Taking away the codes with more bits leaves those with exactly
     * the bits of m. */
    static PVI_DEVICE Chunk counts_of(Sums sums) {
        PVI_UNROLL
        for (int bit = 1; bit < 1 << bits; bit *= 2) {
            PVI_UNROLL
            for (int mask = 0; mask < 1 << bits; mask++) {
                sums.with[mask] -= mask & bit ? 0 : sums.with[mask | bit];
            }
        }
        Chunk counts = {};
        PVI_UNROLL
        for (int code = 0; code < 1 << bits; code++) {
            counts.word[code] = sums.with[code];
        }
        return counts;
    }

    static PVI_DEVICE pvi_summary summary_of(const Meaning &meaning, const Sums &sums) {
        const Chunk found = counts_of(sums);
        double counts[1 << bits];
        PVI_UNROLL
        for (int code = 0; code < 1 << bits; code++) {
            counts[code] = found.word[code];
        }
        return pvi_summary_of_counts(counts, meaning.src.values, 1 << bits);
    }
};

} // namespace pvi

#endif
