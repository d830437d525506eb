/* Writes the bytes in which runs of a destination begin and end. */
#ifndef PVI_CUDA_DEVICE_RUN_ENDS_CUH
#define PVI_CUDA_DEVICE_RUN_ENDS_CUH

#include "cuda/device/arithmetic.cuh"

namespace pvi {

/* The bytes whose words are merged atomically: see PVI_RUNS_MERGE_BYTES. It may be empty. */
struct MergedSpan {
    const uint8_t *first;
    const uint8_t *end;
};

PVI_DEVICE MergedSpan merged_span(const pvi_kernel_array &array, bool merges) {
    if (!merges) {
        return {nullptr, nullptr};
    }
    return {live(array.data) + live(array.first_byte), live(array.data) + live(array.end_byte)};
}

/* Writes the bits of a byte that `mask` has, and keeps the others. */
PVI_DEVICE void merge_byte(uint8_t *address, uint32_t bits, uint32_t mask, MergedSpan merged) {
    const uint32_t in_word = low_address(address) % 4;
    uint8_t *word = address - in_word;
    if (mask != 0xff && merged.end && word >= merged.first && word + 4 <= merged.end) {
        return global_merge(word, mask << 8 * in_word, (bits & mask) << 8 * in_word);
    }
    const uint32_t kept = mask == 0xff ? 0 : *address & ~mask;
    *address = static_cast<uint8_t>(kept | (bits & mask));
}

} // namespace pvi

#endif
