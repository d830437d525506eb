/* Makes a vector of the destination from units in shared memory, in the permute kernel. Beyond a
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

template <class Spec, int Bits> struct PermuteVector {
    using Tile = PermuteTile<Spec>;
    static constexpr pvi_permute_shape shape = Spec::shape;
    static constexpr int width = shape.to_bits;
    static constexpr int unit_bytes = shape.unit_bytes;
    static constexpr int unit_bits = 8 * unit_bytes;
    static constexpr bool big_endian = shape.dst_big_endian != 0;

    /* The codes of `Count` units. */
    template <int Count, int UnitsBits>
    static PVI_DEVICE auto convert(const pvi_permute_args &args, const uint8_t *shared,
                                   const Words<UnitsBits> &units) {
        typename Tile::template Items<Count> values = {};
        PVI_UNROLL
        for (int k = 0; k < Count; k++) {
            values.item[k] = code_at<unit_bits>(units, k);
        }
        if constexpr (!shape.converts_first) {
            Tile::template convert<Count>(args, shared, values);
        }
        return values;
    }

    /* `row` is the place of the row's first unit, and `position` is in bits from there. */
    static PVI_DEVICE Words<Bits> make(const pvi_permute_args &args, const uint8_t *shared,
                                       const uint8_t *row, int32_t position) {
        constexpr int count = Bits / width;
        constexpr int shift = pvi_permute_log2(width);
        const auto units = load_words<count * unit_bits>(row + (position >> shift) * unit_bytes);
        Words<Bits> vector;
        if constexpr (shape.converts_first && unit_bits == width) {
            vector = units;
        } else if constexpr (shape.converts_first && width < 8) {
            vector = pack_bytes<width>(units);
        } else if constexpr (count == 1) {
            const auto code = convert<1>(args, shared, units).item[0];
            memcpy(&vector, &code, sizeof vector);
        } else {
            vector = pack<width, count>(convert<count>(args, shared, units).item);
        }
        if constexpr (big_endian && width != 8) {
            swap_order<width>(vector);
        }
        return vector;
    }
};

} // namespace pvi

#endif
