/* How a kernel is written so that it runs both on a GPU and in the host emulation, and a sum over
 * the threads of a thread block. */
#ifndef PVI_CUDA_DEVICE_THREAD_BLOCK_CUH
#define PVI_CUDA_DEVICE_THREAD_BLOCK_CUH

#include "cuda/device/intrinsics.cuh"

namespace pvi {

/* A kernel is a series of phases, each a loop over Threads(), with barriers between them. On a GPU
 * the loop is the calling thread alone. In the host emulation it is all the thread block's threads,
 * one after another. */
struct Threads {
    struct Iterator {
        uint32_t done;
        PVI_DEVICE uint32_t operator*() const {
            return first_thread() + done;
        }
        PVI_DEVICE void operator++() {
            done++;
        }
        PVI_DEVICE bool operator!=(Iterator other) const {
            return done != other.done;
        }
    };
    static PVI_DEVICE Iterator begin() {
        return {0};
    }
    static PVI_DEVICE Iterator end() {
        return {threads_at_a_time};
    }
};

/* Waits for all threads to add to a total in shared memory, and adds that to a global counter. */
PVI_DEVICE void flush_count(uint64_t *counter, const uint32_t *shared_total) {
    barrier();
    for (const uint32_t thread : Threads()) {
        if (thread == 0 && *shared_total != 0) {
            global_add(counter, *shared_total);
        }
    }
}

/* Adds each thread's count to a counter in global memory, with one global atomic for the thread
 * block. */
PVI_DEVICE void add_counts(uint64_t *counter, uint32_t *shared_total, PerThread<uint32_t> &counts) {
    for (const uint32_t thread : Threads()) {
        if (thread == 0) {
            *shared_total = 0;
        }
    }
    barrier();
    for (const uint32_t thread : Threads()) {
        if (counts[thread] != 0) {
            shared_add(shared_total, counts[thread]);
        }
    }
    flush_count(counter, shared_total);
}

} // namespace pvi

#endif
