/* Where the pieces of the row kernels lie, and how they are read and written. */
#ifndef PVI_CUDA_KERNELS_PIECES_CUH
#define PVI_CUDA_KERNELS_PIECES_CUH

#include "cuda/kernels/rows.h"
#include "cuda/kernels/words.cuh"

namespace pvi {

struct Place {
    uint32_t piece; /* within its row */
    uint32_t row;
    uint32_t plane;
};

/* Each thread holds `Count` pieces, a block's width apart. */
template <int From, int To, int Count> struct Pieces {
    static constexpr int lanes = PVI_PIECE_LANES(From, To);
    static constexpr int src_bits = lanes * From;
    static constexpr int dst_bits = lanes * To;
    static constexpr uint32_t per_block = Count * PVI_BLOCK_THREADS;

    static uint32_t blocks(const pvi_row_layout &layout) {
        return (layout.pieces + per_block - 1) / per_block;
    }

    static PVI_DEVICE uint32_t number(uint32_t block, uint32_t thread, int which) {
        return block * per_block + which * PVI_BLOCK_THREADS + thread;
    }

    /* A number past the end gives the first piece, so that loads need no branch. */
    static PVI_DEVICE Place place(const pvi_row_layout &layout, uint32_t number) {
        Place at = {0, number < layout.pieces ? number : 0, 0};
        at.piece = take_digit(at.row, layout.row_pieces);
        if (layout.has_planes) {
            at.plane = at.row;
            at.row = take_digit(at.plane, layout.plane_rows);
        }
        return at;
    }

    template <int Bits>
    static PVI_DEVICE int64_t offset(const pvi_row_layout &layout, const int64_t *pitch, Place at) {
        int64_t bytes = pitch[1] * at.row;
        if constexpr (Bits >= 8) {
            bytes += int64_t{at.piece} * (Bits / 8);
        } else {
            bytes += at.piece / (8 / Bits);
        }
        return layout.has_planes ? bytes + pitch[2] * at.plane : bytes;
    }

    static PVI_DEVICE Words<src_bits> read(const pvi_row_layout &layout, Place at) {
        return load_words<src_bits>(layout.src + offset<src_bits>(layout, layout.src_pitch, at));
    }

    static PVI_DEVICE void write(const pvi_row_layout &layout, Place at,
                                 const Words<dst_bits> &words) {
        store_words(layout.dst + offset<dst_bits>(layout, layout.dst_pitch, at), words);
    }
};

} // namespace pvi

#endif
