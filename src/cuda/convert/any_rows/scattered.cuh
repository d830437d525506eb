/* Loads components one by one, in the kernel for any rows. A thread keeps an offset for each item
 * of its vector, so rows may be of any length and in any order. A warp's loads still share sectors
 * in the first-level cache. Only a kernel that is compiled for the job loads in this way. */
#ifndef PVI_CUDA_CONVERT_ANY_ROWS_SCATTERED_CUH
#define PVI_CUDA_CONVERT_ANY_ROWS_SCATTERED_CUH

#include "cuda/convert/any_rows/place.cuh"

namespace pvi {

template <int N> struct AnyScattered {
    static constexpr int items = N;
    static constexpr int sections = any_sections<N>;

    const uint8_t *address;
    int32_t offset[N]; /* From there: in bytes for units, and otherwise in bits. */
    uint32_t careful;  /* The sections that must be loaded byte by byte. */
    uint32_t padding;

    static PVI_DEVICE bool counts_bytes(const AnyArgs &args) {
        return PVI_FIXED(args, load) < PVI_ANY_IN_BYTE;
    }

    /* Items outside the usual part repeat one that is inside. */
    PVI_DEVICE AnyScattered(const AnyArgs &args, const AnyPlace &at, AnyState &state)
        : offset(), padding(at.pads(args) ? state.padding : 0) {
        const VectorPart part = at.usual_part(args);
        uint32_t in_row = 0;
        const int64_t first = at.source_bit(args, part.first, in_row);
        const uint32_t shift = (8 * low_address(at.src_data) + static_cast<uint32_t>(first)) % 32;
        const int64_t byte = (first - shift) >> 3;
        int32_t lowest = 0;
        int32_t highest = 0;
        PVI_UNROLL
        for (int k = 0; k < N; k++) {
            const int32_t item = lesser(greater(k, part.first), part.end - 1);
            const int64_t bits = (k ? at.source_bit(args, item, in_row) : first) - 8 * byte;
            offset[k] = static_cast<int32_t>(counts_bytes(args) ? bits >> 3 : bits);
            lowest = lesser(lowest, offset[k]);
            highest = greater(highest, offset[k]);
        }
        address = at.src_data + byte;
        careful = at.irregular(args);
        if (PVI_FIXED(args, may_stray)) {
            careful |= at.strays(args, byte + 4 * (lowest >> 5),
                                 byte + 4 * ((highest + args.src.format.bits + 31) >> 5));
        }
    }

    template <int Load>
    static PVI_DEVICE uint32_t load_item(pvi_format format, const uint8_t *from, int32_t at) {
        const uint32_t spare = 32 - format.bits;
        if constexpr (Load == PVI_ANY_U8) {
            return load<uint8_t>(from + at);
        } else if constexpr (Load == PVI_ANY_U16) {
            return load<uint16_t>(from + at);
        } else if constexpr (Load == PVI_ANY_U32) {
            return load<uint32_t>(from + at);
        } else if constexpr (Load == PVI_ANY_IN_BYTE) {
            const uint32_t shift = format.big_endian ? 8 - format.bits - (at & 7) : at & 7;
            return load<uint8_t>(from + (at >> 3)) >> shift & UINT32_MAX >> spare;
        } else {
            const uint8_t *word = from + 4 * (at >> 5);
            const uint32_t first = load<uint32_t>(word);
            const uint32_t next =
                static_cast<uint32_t>(at & 31) > spare ? load<uint32_t>(word + 4) : 0;
            return format.big_endian ? funnel_left(swap_bytes(next), swap_bytes(first), at) >> spare
                                     : funnel_right(first, next, at) & UINT32_MAX >> spare;
        }
    }

    PVI_DEVICE void read_carefully(const AnyArgs &args, const AnyPlace &at, uint32_t *codes) const {
        PVI_UNROLL
        for (int i = 0; i < N * sections; i++) {
            const VectorPart inside = at.part(args, i / N);
            if ((careful >> i / N & 1) && inside.first <= i % N && i % N < inside.end) {
                codes[i] = static_cast<uint32_t>(load_any_code(
                    address + i / N * live(args.src.section_pitch),
                    int64_t{offset[i % N]} * (counts_bytes(args) ? 8 : 1), args.src.format));
            }
        }
    }

    PVI_DEVICE void read(const AnyArgs &args, const AnyPlace &at, uint32_t *codes) {
        const uint32_t usual = at.exists & ~careful;
        PVI_UNROLL
        for (int i = 0; i < N * sections; i++) {
            const uint8_t *from = address + i / N * live(args.src.section_pitch);
            codes[i] = (usual >> i / N & ~padding >> i % N & 1)
                           ? load_item<PVI_KNOWN(AnyArgs, load)>(args.src.format, in_global(from),
                                                                 offset[i % N])
                           : 0;
        }
        if (careful % (1U << sections) != 0) {
            read_carefully(args, at, codes);
        }
    }

    /* A byte that the first section of the round loads. */
    PVI_DEVICE const uint8_t *some_byte(const AnyArgs &args) const {
        return address + (counts_bytes(args) ? offset[0] : offset[0] >> 3);
    }

    PVI_DEVICE void next_round(const AnyArgs &args) {
        address += sections * live(args.src.section_pitch);
        careful >>= sections;
    }
};

} // namespace pvi

#endif
