/* What the ways of summing dense codes share. There is one type for each pvi_summing, which has
 * - Sums, what a thread keeps of one set of codes, with add_chunks(), and add_edge() for the codes
 *   between two bits of a chunk;
 * - Columns, which keeps a set for each position of a vector and gives it up as a Column, and
 *   add_code() for that;
 * - Total, to which absorb() adds a few of either, and its summary_of().
 *
 * Words are in little-endian order by the time that they get here. */
#ifndef PVI_CUDA_REDUCE_SUMMING_CUH
#define PVI_CUDA_REDUCE_SUMMING_CUH

#include "cuda/device/words.cuh"
#include "cuda/reduce/finish.cuh"

namespace pvi {

using ChunkWords = Words<PVI_CHUNK_BITS>;

/* What the meaning of a code depends on. */
struct Meaning {
    pvi_format from;
    const pvi_dense_source &src;
    const float *values; /* As in pvi_dense_source, but in shared memory. */
};

/* The bits of word `j` of a chunk that lie between two bits of the chunk. */
PVI_DEVICE uint32_t mask_between(int32_t first, int32_t end, int j) {
    const auto below = [&](int32_t bit) {
        return funnel_left_clamped(UINT32_MAX, 0, static_cast<uint32_t>(greater(bit - 32 * j, 0)));
    };
    return below(end) & ~below(first);
}

} // namespace pvi

#endif
