/* Makes vectors of the destination from units in shared memory, in the permute kernel. Beyond a
 * row a unit may hold anything, but a byte is still a valid index of the tables. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_VECTORS_CUH
#define PVI_CUDA_CONVERT_PERMUTE_VECTORS_CUH

#include "cuda/convert/permute/place.cuh"

namespace pvi {

/* Packs codes that lie one to a byte. Each step joins neighbouring bytes, and halves the words. */
template <int Width, int Bits> PVI_DEVICE auto pack_bytes(const Words<Bits> &bytes) {
    if constexpr (Width == 8) {
        return bytes;
    } else {
        constexpr uint32_t low = ((1U << Width) - 1) * 0x00010001;
        const auto join = [&](int i) {
            const uint32_t word = i < bytes.count ? bytes.word[i] : 0;
            return (word & low) | (word >> (8 - Width) & ~low);
        };
        Words<Bits / 2> joined;
        PVI_UNROLL
        for (int i = 0; i < joined.count; i++) {
            joined.word[i] = permute_bytes(join(2 * i), join(2 * i + 1), 0x6420);
        }
        return pack_bytes<2 * Width>(joined);
    }
}

/* Loads the bits from any bit of shared memory on. The loads are wide, against bank conflicts. */
template <int Bits> PVI_DEVICE Words<Bits> load_shifted(const uint8_t *shared, uint32_t bit) {
    constexpr int count = Words<Bits>::count;
    constexpr int step = count == 1 ? 1 : 2;
    uint32_t loaded[count + step];
    PVI_UNROLL
    for (int i = 0; i < count + step; i += step) {
        const auto words = load_words<32 * step>(shared + bit / (32 * step) * (4 * step) + 4 * i);
        loaded[i] = words.word[0];
        loaded[i + step - 1] = words.word[step - 1];
    }
    const auto word = [&](int i) {
        return step == 2 && bit & 32 ? loaded[i + step - 1] : loaded[i];
    };
    Words<Bits> words;
    PVI_UNROLL
    for (int i = 0; i < count; i++) {
        words.word[i] = funnel_right(word(i), word(i + 1), bit);
    }
    return words;
}

/* Makes `Count` vectors of `Bits` at once. */
template <class Spec, int Bits, int Count> struct PermuteVectors {
    using Tile = PermuteTile<Spec>;
    static constexpr pvi_permute_form form = Spec::form;
    static constexpr int width = form.to_bits;
    static constexpr int unit_bits = 8 * form.unit_bytes;
    static constexpr int length = Bits / width;
    using Units = Words<length * unit_bits>;

    /* `place` counts bytes of shared memory, or bits if there are planes. */
    static PVI_DEVICE Units load_units(const PermuteArgs &args, const uint8_t *shared,
                                       uint32_t place) {
        if constexpr (form.has_planes) {
            const pvi_permute_affine &affine = args.affine;
            Units units = load_shifted<length * unit_bits>(shared, place);
            PVI_UNROLL
            for (uint32_t &word : units.word) {
                word &= affine.mask;
                if constexpr (form.is_affine) {
                    word = ((word ^ affine.flip) * affine.step + affine.base) ^ affine.flip_result;
                }
            }
            return units;
        } else {
            return load_words<length * unit_bits>(shared + place);
        }
    }

    static PVI_DEVICE void convert(const PermuteArgs &args, const uint8_t *shared,
                                   const Units (&units)[Count], Words<Bits> (&vectors)[Count]) {
        typename Tile::template Items<Count *length> values = {};
        PVI_UNROLL
        for (int i = 0; i < Count * length; i++) {
            values.item[i] = code_at<unit_bits>(units[i / length], i % length);
        }
        Tile::template convert<Count * length>(args, shared, values);
        PVI_UNROLL
        for (int k = 0; k < Count; k++) {
            if constexpr (length == 1) {
                memcpy(&vectors[k], &values.item[k], sizeof vectors[k]);
            } else {
                vectors[k] = pack<width, length>(values.item + k * length);
            }
        }
    }

    static PVI_DEVICE void make(const PermuteArgs &args, const uint8_t *shared,
                                const uint32_t (&places)[Count], Words<Bits> (&vectors)[Count]) {
        Units units[Count];
        PVI_UNROLL
        for (int k = 0; k < Count; k++) {
            units[k] = load_units(args, shared, places[k]);
        }
        if constexpr (form.converts_first || form.is_affine) {
            PVI_UNROLL
            for (int k = 0; k < Count; k++) {
                if constexpr (width < 8) {
                    vectors[k] = pack_bytes<width>(units[k]);
                } else {
                    vectors[k] = units[k];
                }
            }
        } else {
            convert(args, shared, units, vectors);
        }
        swap_orders<width>(PVI_FIXED(args, rows.big_endian), vectors);
    }
};

} // namespace pvi

#endif
