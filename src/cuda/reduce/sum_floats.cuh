/* Sums codes that are decoded to floats one by one. See summing.cuh. */
#ifndef PVI_CUDA_REDUCE_SUM_FLOATS_CUH
#define PVI_CUDA_REDUCE_SUM_FLOATS_CUH

#include "cuda/reduce/summing.cuh"

namespace pvi {

PVI_DEVICE float least_number(float a, float b) {
    return min_number(a, b);
}

PVI_DEVICE float greatest_number(float a, float b) {
    return max_number(a, b);
}

/* Only `b` may be NaN. */
PVI_DEVICE double least_number(double a, double b) {
    return b < a ? b : a;
}

PVI_DEVICE double greatest_number(double a, double b) {
    return b > a ? b : a;
}

PVI_DEVICE double greater_or_nan(double a, double b) {
    return a > b || isnan(a) ? a : b;
}

/* Where a value is Inf, the sums mean nothing. */
template <class Value> struct ValueSums {
    double sum = 0;
    double squares = 0;
    Value centre = 0; /* One of the first values. */
    Value low = INFINITY;
    Value high = -INFINITY;
    uint32_t count = 0;

    template <int Count> PVI_DEVICE void add_range(const Value (&values)[Count]) {
        PVI_UNROLL
        for (int i = 0; i < Count; i++) {
            /* x * 0 + x turns Inf into NaN. */
            const Value value = fma(values[i], Value{0}, values[i]);
            low = least_number(low, value);
            high = greatest_number(high, value);
        }
    }

    template <int Count> PVI_DEVICE void add_moments(const Value (&values)[Count]) {
        Value greatest = high;
        PVI_UNROLL
        for (int i = 0; i < Count; i++) {
            low = least_number(low, values[i]);
            greatest = greater_or_nan(greatest, values[i]);
        }
        centre = count == 0 ? low : centre;
        const double wide_centre = centre;
        const auto add_one = [&](Value value) {
            const double step = value - wide_centre;
            sum += step;
            squares = fma(step, step, squares);
        };
        if (!isnan(greatest)) {
            high = greatest;
            count += Count;
            PVI_UNROLL
            for (int i = 0; i < Count; i++) {
                add_one(values[i]);
            }
            return;
        }
        keep_branch();
        PVI_UNROLL
        for (int i = 0; i < Count; i++) {
            const Value value = opaque(values[i]);
            high = greatest_number(high, value);
            if (!isnan(value)) {
                add_one(value);
                count++;
            }
        }
    }

    template <int Count> PVI_DEVICE void add(const pvi_blanking &blanking, Value (&values)[Count]) {
        if (blanking.has_missing) {
            keep_branch();
            const auto missing = static_cast<Value>(blanking.missing);
            PVI_UNROLL
            for (int i = 0; i < Count; i++) {
                values[i] = values[i] == missing ? NAN : values[i];
            }
        }
        if (blanking.skips_infinity) {
            keep_branch();
            add_range(values);
        } else {
            add_moments(values);
        }
    }

    /* Where only the range is kept, the count just tells that there is one. */
    PVI_DEVICE pvi_summary summary() const {
        const double counted = greater(count, low <= high ? 1U : 0U);
        return {pvi_key_of(low), pvi_key_of(high), counted, centre, sum, squares};
    }
};

template <int Width, class Value> struct DecodedSumming {
    static constexpr int bits = Width;
    static constexpr int vector_bits =
        pvi_column_vector_bits(sizeof(Value) == 4 ? PVI_SUMS_FLOATS : PVI_SUMS_DOUBLES, bits);
    static constexpr int positions = vector_bits / bits;
    static constexpr int chunks_in_flight = bits == 4 ? 1 : bits == 8 ? 2 : 4;
    static constexpr int rows_in_flight = vector_bits == PVI_CHUNK_BITS ? 4 : 8;
    using Sums = ValueSums<Value>;
    using Column = Sums;
    using Total = pvi_summary;

    /* Where a code lies. */
    struct Place {
        const uint32_t *word;
        int shift;
    };

    template <int Bits> static PVI_DEVICE Place place_of(const Words<Bits> &words, int number) {
        return {&words.word[number * bits / 32], number * bits % 32};
    }

    /* Decodes the code at each of the places that `find` gives. */
    template <int Count, class Find>
    static PVI_DEVICE void decode(const Meaning &meaning, Value (&values)[Count], Find find) {
        const pvi_dense_source &src = meaning.src;
        const auto each = [&](auto value_of) {
            PVI_UNROLL
            for (int i = 0; i < Count; i++) {
                values[i] = value_of(find(i));
            }
        };
        if constexpr (bits <= 8) {
            each([&](Place at) {
                return meaning.values[*at.word >> at.shift & ((1U << bits) - 1)];
            });
        } else if constexpr (sizeof(Value) == 4) {
            each([](Place at) { return pvi_bits_f32(*at.word); });
        } else if constexpr (bits == 32) {
            /* The integer goes into the mantissa of 2^52. */
            constexpr uint64_t lift = uint64_t{0x43300000} << 32;
            each([&](Place at) {
                return pvi_bits_f64(lift | (*at.word ^ src.flip)) - pvi_bits_f64(lift | src.flip);
            });
        } else {
            each([](Place at) { return pvi_bits_f64(uint64_t{at.word[1]} << 32 | at.word[0]); });
        }
    }

    static PVI_DEVICE void add_code(Sums &sums, const Meaning &meaning, uint64_t code) {
        const Words<64> words = {{static_cast<uint32_t>(code), static_cast<uint32_t>(code >> 32)}};
        Value value[1];
        decode(meaning, value, [&](int) { return place_of(words, 0); });
        sums.add(meaning.src.blanking, value);
    }

    static PVI_DEVICE void add_chunks(Sums &sums, const Meaning &meaning,
                                      const ChunkWords (&chunks)[chunks_in_flight], int count) {
        constexpr int items = PVI_CHUNK_BITS / bits;
        constexpr int at_once = items < 16 ? items : 16;
        PVI_UNROLL
        for (int i = 0; i < chunks_in_flight; i++) {
            PVI_UNROLL
            for (int first = 0; first < items && i < count; first += at_once) {
                Value values[at_once];
                decode(meaning, values, [&](int j) { return place_of(chunks[i], first + j); });
                sums.add(meaning.src.blanking, values);
            }
        }
    }

    static PVI_DEVICE void add_edge(Sums &sums, const Meaning &meaning, ChunkWords chunk,
                                    int32_t first, int32_t end) {
        PVI_NO_UNROLL
        for (int32_t bit = first; bit < end; bit += bits) {
            const uint64_t half = bit < 64 ? uint64_t{chunk.word[1]} << 32 | chunk.word[0]
                                           : uint64_t{chunk.word[3]} << 32 | chunk.word[2];
            add_code(sums, meaning, half >> (bit & 63));
        }
    }

    struct Columns {
        Sums sums[positions];

        /* It takes one column at a time, down all the rows. */
        PVI_DEVICE void add_rows(const Meaning &meaning, Words<vector_bits> (&rows)[rows_in_flight],
                                 int count) {
            PVI_UNROLL
            for (int j = 0; j < positions; j++) {
                Value values[rows_in_flight];
                decode(meaning, values, [&](int i) { return place_of(rows[i], j); });
                if (count < rows_in_flight) {
                    keep_branch();
                    PVI_UNROLL
                    for (int i = 1; i < rows_in_flight; i++) {
                        values[i] = i < count ? values[i] : NAN;
                    }
                }
                sums[j].add(meaning.src.blanking, values);
            }
        }

        PVI_DEVICE Column column(int position, uint32_t /*rows*/) const {
            return sums[position];
        }
    };

    static PVI_DEVICE void absorb(Total &total, const Column &column) {
        total = pvi_summary_extend(total, column.summary());
    }

    static PVI_DEVICE pvi_summary summary_of(const Meaning & /*meaning*/, const Total &total) {
        return total;
    }
};

} // namespace pvi

#endif
