/* Finds where a step lies. */
#ifndef PVI_CUDA_DEVICE_INDICES_CUH
#define PVI_CUDA_DEVICE_INDICES_CUH

#include "cuda/device/indices.h"
#include "cuda/device/words.cuh"

namespace pvi {

/* A skipped step has position 0 by each index, which must not be used to touch memory. */
struct StepPlace {
    uint32_t by_dst_index;
    uint32_t by_src_index;
    uint32_t number;
    bool is_skipped = false;

    PVI_DEVICE uint32_t read(const pvi_kernel_index &index) {
        if (!is_given(index.data)) {
            return 0;
        }
        const uint8_t *entry = in_global(live(index.data)) + index.pitch * number;
        const HalfChunk words =
            index.is_long ? load<HalfChunk>(entry) : HalfChunk{{load<uint32_t>(entry), 0}};
        const uint32_t low = words.word[0];
        const bool is_inside = (low < live(index.limit)) & (words.word[1] == 0);
        is_skipped |= !is_inside;
        return is_inside ? low : 0;
    }

    PVI_DEVICE StepPlace(const pvi_kernel_indices &indices, uint32_t step)
        : by_dst_index(), by_src_index(), number(step) {
        by_dst_index = read(indices.index[PVI_DST_INDEX]);
        by_src_index = read(indices.index[PVI_SRC_INDEX]);
    }

    PVI_DEVICE uint32_t position(uint32_t kind) const {
        return kind == PVI_DST_INDEX ? by_dst_index : kind == PVI_SRC_INDEX ? by_src_index : number;
    }
};

} // namespace pvi

#endif
