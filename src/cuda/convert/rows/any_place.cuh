/* Where a thread's vectors lie, in the kernel for rows of any width and alignment. */
#ifndef PVI_CUDA_CONVERT_ROWS_ANY_PLACE_CUH
#define PVI_CUDA_CONVERT_ROWS_ANY_PLACE_CUH

#include "cuda/convert/rows/any_args.h"
#include "cuda/device/words.cuh"

namespace pvi {

/* The components of a vector that are inside its row: those from `first` up to `end`. */
struct VectorPart {
    int32_t first;
    int32_t end;
};

/* A thread's vector of the first section. The others follow at each side's section_pitch. */
struct AnyPlace {
    uint32_t row;
    uint32_t plane;
    int32_t column; /* The index of its first component in the row, which may be negative. */
    const uint8_t *src_data;
    int64_t src_bit; /* From src_data. */
    int64_t ahead;   /* The bytes from there to a vector that is to be prefetched, or 0. */
    uint8_t *dst;
    uint32_t exists;   /* Bit k is set if the vector of section k has any component. */
    uint32_t partial;  /* Likewise, if it has some but not all. */
    bool is_near_edge; /* Some vector is within edge_length of an end of its row. */

    PVI_DEVICE VectorPart part(const pvi_any_rows_args &args, int section) const {
        const int32_t start = column + section * static_cast<int32_t>(args.section_length);
        return {greater(-start, 0), lesser(static_cast<int32_t>(args.row_length) - start,
                                           static_cast<int32_t>(args.vector_length))};
    }

    PVI_DEVICE void find_sections(const pvi_any_rows_args &args) {
        const uint32_t cut_index = args.cut_axis == 0 ? 0 : args.cut_axis == 1 ? row : plane;
        const uint32_t room = args.cut_extent - cut_index;
        exists = 1;
        PVI_UNROLL
        for (uint32_t section = 1; section < PVI_ANY_SECTIONS; section++) {
            exists |= section * args.section_rows < room ? 1U << section : 0;
        }
        const auto edge = static_cast<int32_t>(args.edge_length);
        const auto span =
            static_cast<int32_t>((PVI_ANY_SECTIONS - 1) * args.section_length + args.vector_length);
        partial = 0;
        is_near_edge =
            column < edge || column + span + edge > static_cast<int32_t>(args.row_length);
        if (!is_near_edge) {
            return;
        }
        PVI_UNROLL
        for (int section = 0; section < PVI_ANY_SECTIONS; section++) {
            const VectorPart inside = part(args, section);
            const int32_t count = inside.end - inside.first;
            exists &= count > 0 ? UINT32_MAX : ~(1U << section);
            partial |= count < static_cast<int32_t>(args.vector_length) ? 1U << section : 0;
        }
        partial &= exists;
    }

    /* Moves on by `count` sections, as far as storing is concerned. */
    PVI_DEVICE void skip_sections(const pvi_any_rows_args &args, int count) {
        column += count * static_cast<int32_t>(args.section_length);
        dst += count * args.dst.section_pitch;
        exists >>= count;
        partial >>= count;
    }

    PVI_DEVICE void find_pair(const pvi_any_rows_args &args, uint32_t pair, bool looks_ahead) {
        const uint8_t *const *sources = in_global(args.pairs.src);
        const uint8_t *source = sources[pair];
        ahead = reinterpret_cast<intptr_t>(sources[looks_ahead ? pair + args.ahead_pairs : pair]) -
                reinterpret_cast<intptr_t>(source);
        src_data = source + reinterpret_cast<intptr_t>(src_data);
        dst = in_global(args.pairs.dst)[pair] + reinterpret_cast<intptr_t>(dst);
    }

    /* Threads from `end` on are not worth a prefetch. */
    PVI_DEVICE AnyPlace(const pvi_any_rows_args &args, uint32_t number, uint32_t end)
        : row(0), plane(0), src_data(args.src.data), src_bit(args.src.start), dst(args.dst.data) {
        const bool looks_ahead = number + args.ahead_threads < end;
        ahead = looks_ahead ? args.ahead_bytes : 0;
        uint32_t vector = number;
        int64_t dst_bit = args.dst.start;
        if (args.has_rows) {
            keep_branch();
            vector = take_digit(number, args.row_vectors);
            row = number;
            if (args.has_planes) {
                keep_branch();
                row = take_digit(number, args.plane_rows);
                plane = take_digit(number, args.planes);
                src_bit += args.src.plane_step * plane;
                dst_bit += args.dst.plane_step * plane;
                if (args.pairs.dst) {
                    find_pair(args, number, looks_ahead);
                }
            }
            src_bit += args.src.row_step * row;
            dst_bit += args.dst.row_step * row;
        }
        const uint32_t address_bits = 8 * low_address(dst) + static_cast<uint32_t>(dst_bit);
        const uint32_t skew = (address_bits & args.skew_mask) >> args.skew_shift;
        column = static_cast<int32_t>(vector * args.vector_length - skew);
        src_bit = add_product(src_bit, column, args.src.element_bits);
        dst += add_product(dst_bit, column, args.dst.element_bits) >> 3;
        find_sections(args);
    }
};

} // namespace pvi

#endif
