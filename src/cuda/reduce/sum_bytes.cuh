/* Sums integers of 4 or 8 bits, four at a time. See summing.cuh. */
#ifndef PVI_CUDA_REDUCE_SUM_BYTES_CUH
#define PVI_CUDA_REDUCE_SUM_BYTES_CUH

#include "cuda/reduce/summing.cuh"

namespace pvi {

/* Signed codes are summed as unsigned ones, half their range higher. A word of nibbles becomes two
 * words of bytes. Each half of a minimum or a maximum follows a byte in its top 8 bits, whatever
 * lies below those. */
template <int Width> struct ByteSumming {
    static constexpr int bits = Width;
    static constexpr int vector_bits = pvi_column_vector_bits(PVI_SUMS_BYTES, bits);
    static constexpr int chunks_in_flight = 4;
    static constexpr int rows_in_flight = 8;
    static constexpr int layers = 8 / bits;
    static constexpr uint32_t ones = 0x01010101;

    template <class Squares> struct SumsIn {
        Squares squares = 0;
        uint32_t sum = 0;
        uint32_t count = 0;
        uint16_t low = 255;
        uint16_t high = 0;
    };
    using Sums = SumsIn<uint32_t>;
    using Column = Sums;
    using Total = SumsIn<uint64_t>;

    template <class Squares>
    static PVI_DEVICE void absorb(SumsIn<Squares> &total, const Sums &sums) {
        total = {total.squares + sums.squares, total.sum + sums.sum, total.count + sums.count,
                 lesser(total.low, sums.low), greater(total.high, sums.high)};
    }

    /* The codes at one place of each byte. */
    static PVI_DEVICE uint32_t layer_of(uint32_t word, int layer) {
        return word >> layer * bits & ones * ((1U << bits) - 1);
    }

    static PVI_DEVICE void add_code(Sums &sums, const Meaning &meaning, uint64_t code) {
        const uint32_t byte = layer_of(static_cast<uint32_t>(code) ^ meaning.src.flip, 0) & 0xff;
        absorb(sums,
               {byte * byte, byte, 1, static_cast<uint16_t>(byte), static_cast<uint16_t>(byte)});
    }

    struct WordSums {
        uint32_t sum = 0;
        uint32_t squares = 0;
        uint32_t low = UINT32_MAX;
        uint32_t high = 0;

        PVI_DEVICE void add(uint32_t word, uint32_t wanted) {
            PVI_UNROLL
            for (int layer = 0; layer < layers; layer++) {
                const uint32_t raised = layer_of(word | ~wanted, layer);
                const uint32_t bytes = layer_of(word & wanted, layer);
                sum = add_byte_products(bytes, ones, sum);
                squares = add_byte_products(bytes, bytes, squares);
                low = least_halves(low, raised, raised << 8);
                high = greatest_halves(high, bytes, bytes << 8);
            }
        }

        PVI_DEVICE Sums of(int32_t count) const {
            return {squares, sum, static_cast<uint32_t>(count),
                    static_cast<uint16_t>(lesser(low, low << 16) >> 24),
                    static_cast<uint16_t>(greater(high, high << 16) >> 24)};
        }
    };

    static PVI_DEVICE void add_chunks(Sums &sums, const Meaning &meaning,
                                      const ChunkWords (&chunks)[chunks_in_flight], int count) {
        WordSums found;
        PVI_UNROLL
        for (int i = 0; i < chunks_in_flight; i++) {
            PVI_UNROLL
            for (int j = 0; j < 4 && i < count; j++) {
                found.add(chunks[i].word[j] ^ meaning.src.flip, UINT32_MAX);
            }
        }
        absorb(sums, found.of(PVI_CHUNK_BITS / bits * count));
    }

    static PVI_DEVICE void add_edge(Sums &sums, const Meaning &meaning, const ChunkWords &chunk,
                                    int32_t first, int32_t end) {
        WordSums found;
        PVI_UNROLL
        for (int j = 0; j < 4; j++) {
            found.add(chunk.word[j] ^ meaning.src.flip, mask_between(first, end, j));
        }
        absorb(sums, found.of((end - first) / bits));
    }

    /* The even bytes of a word have the first minimum and maximum, and the odd ones the second. */
    struct WordColumns {
        uint32_t sum[4] = {};
        uint32_t squares[4] = {};
        uint32_t low[2] = {UINT32_MAX, UINT32_MAX};
        uint32_t high[2] = {};

        PVI_DEVICE void widen(uint32_t a, uint32_t b) {
            low[0] = least_halves(low[0], a << 8, b << 8);
            high[0] = greatest_halves(high[0], a << 8, b << 8);
            low[1] = least_halves(low[1], a, b);
            high[1] = greatest_halves(high[1], a, b);
        }

        /* Transposes four rows, so that one product sums a column of them. */
        PVI_DEVICE void add_four(const uint32_t *word) {
            PVI_UNROLL
            for (int half = 0; half < 2; half++) {
                const uint32_t upper = permute_bytes(word[0], word[1], half ? 0x7362 : 0x5140);
                const uint32_t lower = permute_bytes(word[2], word[3], half ? 0x7362 : 0x5140);
                PVI_UNROLL
                for (int odd = 0; odd < 2; odd++) {
                    const uint32_t bytes = permute_bytes(upper, lower, odd ? 0x7632 : 0x5410);
                    const int j = 2 * half + odd;
                    sum[j] = add_byte_products(bytes, ones, sum[j]);
                    squares[j] = add_byte_products(bytes, bytes, squares[j]);
                }
            }
        }
    };

    struct Columns {
        WordColumns of_word[vector_bits / 32 * layers];

        /* Rows beyond the count repeat the first for the range, and are zeros for the sums. */
        PVI_DEVICE void add_rows(const Meaning &meaning, Words<vector_bits> (&rows)[rows_in_flight],
                                 int count) {
            PVI_UNROLL
            for (int j = 0; j < vector_bits / 32 * layers; j++) {
                uint32_t word[rows_in_flight];
                const auto fill_up = [&](uint32_t filler) {
                    if (count < rows_in_flight) {
                        keep_branch();
                        PVI_UNROLL
                        for (int i = 1; i < rows_in_flight; i++) {
                            word[i] = i < count ? word[i] : filler;
                        }
                    }
                };
                PVI_UNROLL
                for (int i = 0; i < rows_in_flight; i++) {
                    word[i] = layer_of(rows[i].word[j / layers] ^ meaning.src.flip, j % layers);
                }
                fill_up(word[0]);
                PVI_UNROLL
                for (int i = 0; i < rows_in_flight; i += 2) {
                    of_word[j].widen(word[i], word[i + 1]);
                }
                fill_up(0);
                PVI_UNROLL
                for (int i = 0; i < rows_in_flight; i += 4) {
                    of_word[j].add_four(word + i);
                }
            }
        }

        PVI_DEVICE Column column(int position, uint32_t rows) const {
            const WordColumns &word = of_word[position * bits / 32 * layers + position % layers];
            const int j = position / layers % 4;
            const int shift = j / 2 * 16 + 8;
            return {word.squares[j], word.sum[j], rows,
                    static_cast<uint16_t>(word.low[j % 2] >> shift & 0xff),
                    static_cast<uint16_t>(word.high[j % 2] >> shift & 0xff)};
        }
    };

    static PVI_DEVICE pvi_summary summary_of(const Meaning &meaning, const Total &sums) {
        const double centre = meaning.src.flip != 0 ? -(1 << (bits - 1)) : 0;
        return {pvi_key_of(sums.low + centre),   pvi_key_of(sums.high + centre),
                static_cast<double>(sums.count), centre,
                static_cast<double>(sums.sum),   static_cast<double>(sums.squares)};
    }
};

} // namespace pvi

#endif
