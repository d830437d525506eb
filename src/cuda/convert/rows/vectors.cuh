/* Finds, loads and stores a thread's vectors in the aligned row kernels. */
#ifndef PVI_CUDA_CONVERT_ROWS_VECTORS_CUH
#define PVI_CUDA_CONVERT_ROWS_VECTORS_CUH

#include "cuda/convert/rows/args.h"
#include "cuda/device/words.cuh"

namespace pvi {

/* Where a thread's vector of the first section lies. */
struct VectorPlace {
    uint32_t vector; /* Its number within its row. */
    uint32_t row;
    uint32_t plane;
    uint32_t room; /* The indices from there to the end of the axis that has sections. */
    uint8_t *src;  /* What its offsets count from. */
    uint8_t *dst;

    PVI_DEVICE bool has_section(const pvi_row_layout &layout, int section) const {
        return section * live(layout.section_extent) < room;
    }
};

/* In a kernel that is compiled `ForPairs`, each plane is one pair. */
template <bool ForPairs>
PVI_DEVICE VectorPlace find_place(const pvi_row_layout &layout, uint32_t block, uint32_t thread) {
    VectorPlace at = {
        0, 0, block * PVI_BLOCK_THREADS + thread, 0, live(layout.src.data), live(layout.dst.data)};
    const bool is_idle = at.plane >= live(layout.threads);
    at.vector = take_digit(at.plane, live(layout.row_vectors));
    at.row = take_digit(at.plane, live(layout.plane_rows));
    const uint32_t index =
        at.vector * layout.is_cut[0] + at.row * layout.is_cut[1] + at.plane * layout.is_cut[2];
    at.room = is_idle ? 0 : live(layout.cut_extent) - index;
    if constexpr (ForPairs) {
        const uint32_t pair = is_idle ? 0 : at.plane;
        at.src = in_global(layout.pairs.src)[pair] + reinterpret_cast<intptr_t>(at.src);
        at.dst = in_global(layout.pairs.dst)[pair] + reinterpret_cast<intptr_t>(at.dst);
    }
    return at;
}

template <int From, int To, int Items, int Sections> struct RowVectors {
    static constexpr int src_bits = Items * From;
    static constexpr int dst_bits = Items * To;

    template <int Bits>
    static PVI_DEVICE int64_t offset(const pvi_row_array &array, VectorPlace at) {
        const int64_t along = Bits >= 8 ? int64_t{at.vector} * (Bits / 8) : at.vector * Bits / 8;
        return along + array.row_pitch * at.row + array.plane_pitch * at.plane;
    }

    /* Sections that the thread does not have read as zeros. */
    static PVI_DEVICE void read(const pvi_row_layout &layout, VectorPlace at,
                                Words<src_bits> (&words)[Sections]) {
        int64_t byte = offset<src_bits>(layout.src, at);
        PVI_UNROLL
        for (int section = 0; section < Sections;
             section++, byte += live(layout.src.section_pitch)) {
            words[section] = {};
            if (at.has_section(layout, section)) {
                words[section] = load_words<src_bits>(in_global(at.src + byte));
            }
        }
    }

    /* Writes `result(section)` to those of the sections from `First` to before `End` that exist. */
    template <int First = 0, int End = Sections, class Result>
    static PVI_DEVICE void write(const pvi_row_layout &layout, VectorPlace at, Result result) {
        int64_t byte = offset<dst_bits>(layout.dst, at) + First * live(layout.dst.section_pitch);
        PVI_UNROLL
        for (int section = First; section < End;
             section++, byte += live(layout.dst.section_pitch)) {
            const Words<dst_bits> words = result(section);
            if (at.has_section(layout, section)) {
                store_global_words(at.dst + byte, words);
            }
        }
    }
};

} // namespace pvi

#endif
