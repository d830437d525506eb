/* Which pieces a thread takes, in the first phase of the permute kernel. */
#ifndef PVI_CUDA_CONVERT_PERMUTE_CURSOR_CUH
#define PVI_CUDA_CONVERT_PERMUTE_CURSOR_CUH

#include "cuda/convert/permute/place.cuh"

namespace pvi {

/* Where the first piece of a thread's round is. */
struct PermuteCursor {
    int64_t bit;
    int32_t byte;
    int32_t major_room; /* These two are the indices from there to the end of the tile. */
    int32_t stride_room;
    int32_t last; /* The last piece that the thread has in a round. */

    PVI_DEVICE void move(const pvi_permute_cursor_axis &axis, uint32_t steps) {
        bit += axis.bit * steps;
        byte += axis.byte * static_cast<int32_t>(steps);
        major_room -= axis.major_indices * static_cast<int32_t>(steps);
        stride_room -= axis.stride_indices * static_cast<int32_t>(steps);
    }

    PVI_DEVICE PermuteCursor(const PermuteArgs &args, int64_t tile_bit, uint32_t tile_byte,
                             uint32_t number)
        : bit(tile_bit + args.pieces.first_bit),
          byte(static_cast<int32_t>(tile_byte) + args.pieces.first_byte),
          major_room(args.pieces.major_extent), stride_room(args.pieces.stride_extent), last(0) {
        PVI_UNROLL_IF_COMPILED
        for (uint32_t place = 0; place < PVI_FIXED(args, pieces.axes); place++) {
            const pvi_permute_cursor_axis &axis = args.pieces.axis[place];
            const bool is_last = is_compiled && place + 1 == args.pieces.axes;
            move(axis, is_last ? number : take_digit(number, axis.count));
        }
        last = PVI_FIXED(args, pieces.strides) - 1;
        if (PVI_FIXED(args, pieces.may_run_out)) {
            last -= stride_room <= last * args.pieces.stride.stride_indices ? 1 : 0;
        }
    }

    /* Returns false if the thread is done. Its last round repeats some of the one before, so that
     * it has no missing pieces to test for. */
    PVI_DEVICE bool next_round(const PermuteArgs &args) {
        const pvi_permute_cursor_axis &stride = args.pieces.stride;
        const int32_t strides = args.pieces.strides;
        const int32_t round = strides * stride.stride_indices;
        if (!PVI_FIXED(args, pieces.has_rounds) || stride_room <= round) {
            return false;
        }
        const bool is_even = is_compiled && args.pieces.stride_extent % round == 0;
        const uint32_t left =
            quotient(stride_room - round + stride.stride_indices - 1, stride.count);
        move(stride, is_even ? strides : lesser<uint32_t>(left, strides));
        return true;
    }

    /* The strides to piece `k` of the round. A piece that the thread lacks repeats its last. */
    PVI_DEVICE int32_t strides_to(const PermuteArgs &args, int k) const {
        return k == 0 || (is_compiled && k + 1 < args.pieces.strides) ? k : lesser(k, last);
    }

    /* The indices that piece `k` has on the major axis. In a built-in instance, all of a round's
     * have the same. */
    PVI_DEVICE int32_t length(const PermuteArgs &args, int k) const {
        const pvi_permute_pieces &pieces = args.pieces;
        if constexpr (is_compiled) {
            const int32_t step = pieces.stride.major_indices;
            if (pieces.major_extent % pieces.major_length == 0 ||
                (step != 0 && k < pieces.strides - 1)) {
                return pieces.major_length;
            }
            return lesser(major_room - step * strides_to(args, k), pieces.major_length);
        }
        return lesser(major_room, pieces.major_length);
    }
};

} // namespace pvi

#endif
